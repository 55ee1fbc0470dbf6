package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"schedlab/sim"
	"schedlab/sim/cpu"
	"schedlab/sim/format"
	"schedlab/sim/view"
)

// buildSchedulabilityAnalysis compares Liu and Layland's utilization bound and response-time analysis with the
// measurements. It returns nil unless machine has periodic tasks and one CPU.
func buildSchedulabilityAnalysis(machine *cpu.Machine) []view.Widget {
	tasks := machine.ListPeriodicTasks()
	if len(tasks) == 0 || machine.Layout().Lanes > 1 {
		return nil
	}
	slices.SortStableFunc(tasks, func(a, b cpu.PeriodicTask) int { return cmp.Compare(a.Period, b.Period) })
	clock := machine.Clock
	table := view.Table{Header: []string{"task", "period", "deadline", "rm bound", "max turnaround", "misses"}}
	utilization := 0.0
	for i, task := range tasks {
		utilization += float64(task.Runtime) / float64(task.Period)
		boundText := "over deadline"
		if responseTime := computeWorstResponse(tasks, i); responseTime <= task.Deadline {
			boundText = clock.FormatDuration(responseTime)
		}
		table.Rows = append(table.Rows, []string{
			task.ID, clock.FormatDuration(task.Period), clock.FormatDuration(task.Deadline), boundText,
			clock.FormatDuration(task.MaxTurnaround), strconv.Itoa(task.MissCount),
		})
	}
	taskCount := float64(len(tasks))
	return []view.Widget{table, view.Text(fmt.Sprintf(
		"The tasks need %s of the CPU. With deadlines equal to periods, rm meets all up to %s, and edf up to 100%%. "+
			"The bound is the worst turnaround under rm by response-time analysis, without I/O or switch costs.",
		format.FormatPercent(utilization), format.FormatPercent(taskCount*(math.Pow(2, 1/taskCount)-1))))}
}

// computeWorstResponse returns the worst-case response time of tasks[taskIndex]. It iterates R = C + Σ ⌈R/T⌉ C
// over the other tasks with an equal or shorter period, and returns sim.Never once R exceeds the deadline.
func computeWorstResponse(tasks []cpu.PeriodicTask, taskIndex int) sim.Time {
	const maxIterations = 10_000
	task := tasks[taskIndex]
	responseTime := task.Runtime
	for range maxIterations {
		demand := float64(task.Runtime)
		for i, interferingTask := range tasks {
			if i != taskIndex && interferingTask.Period <= task.Period {
				demand += float64(responseTime.RoundUp(interferingTask.Period)/interferingTask.Period) * float64(
					interferingTask.Runtime)
			}
		}
		if demand > float64(task.Deadline) {
			break
		}
		if sim.Time(demand) == responseTime {
			return responseTime
		}
		responseTime = sim.Time(demand)
	}
	return sim.Never
}
