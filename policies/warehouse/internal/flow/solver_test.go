package flow

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"schedlab/sim"
	"schedlab/sim/tasks"
)

// A referenceTask is the reference model's record of a task, from which the model derives the costs.
type referenceTask struct {
	id                            TaskID
	inputWorkers                  []int32
	estimate, waitTime, sinceTime sim.Time
	worker                        int32
}

type referenceModel struct {
	config  tasks.Config
	options Options
	now     sim.Time
}

func (m *referenceModel) computeCost(task *referenceTask, position int32) (cost sim.Time) {
	if position == Unscheduled {
		wait := task.waitTime
		if task.worker == Unscheduled {
			wait += m.now - task.sinceTime
		}
		return sim.Time(m.options.WaitCost * float64(wait))
	}
	locality := m.config.ComputeLocality(task.inputWorkers, position)
	cost = sim.Time(float64(task.estimate)*(m.config.GetSlowdown(locality)-1)) + sim.Time(locality)
	if position == task.worker {
		cost -= m.now - task.sinceTime
	}
	return cost
}

// findMinCost returns the minimum cost over all assignments of taskList with unscheduledCount unscheduled tasks.
func (m *referenceModel) findMinCost(taskList []*referenceTask, freeCounts []int, unscheduledCount int) sim.Time {
	if len(taskList) == 0 {
		return 0
	}
	task, minCost := taskList[0], sim.Never
	for position := Unscheduled; int(position) < len(freeCounts); position++ {
		capacity := &unscheduledCount
		if position != Unscheduled {
			capacity = &freeCounts[position]
		}
		if *capacity == 0 || !m.options.AllowsPreemption && task.worker != Unscheduled && position != task.worker {
			continue
		}
		*capacity--
		if cost := m.findMinCost(taskList[1:], freeCounts, unscheduledCount); cost != sim.Never {
			minCost = min(minCost, cost+m.computeCost(task, position))
		}
		*capacity++
	}
	return minCost
}

func TestEachSolutionHasTheCostOfBruteForce(t *testing.T) {
	const maxTaskCount = 6
	rapid.Check(t, func(t *rapid.T) {
		sampleInt := func(label string, minValue, maxValue int) int {
			return rapid.IntRange(minValue, maxValue).Draw(t, label)
		}
		config := tasks.Config{WorkerCount: sampleInt("workers", 1, 4), SlotsPerWorker: sampleInt("slots", 1, 2)}
		config.Topology = tasks.Topology{RackCount: sampleInt("racks", 0, config.WorkerCount), RackSlowdown: 1.5,
			RemoteSlowdown: 3}
		options := Options{WaitCost: float64(sampleInt("waitCost", 0, 4)) / 2,
			AllowsPreemption: sampleInt("preempt", 0, 3) > 0}
		model, solver := referenceModel{config: config, options: options}, NewSolver[*referenceTask](config, options)
		workerGenerator := rapid.Int32Range(0, int32(config.WorkerCount-1))
		var taskList []*referenceTask
		for range 12 {
			model.now += sim.Time(sampleInt("elapsed", 0, 5)) * sim.Second
			taskList = slices.DeleteFunc(taskList, func(task *referenceTask) bool {
				hasEnded := sampleInt("end", 0, 3) == 0
				if hasEnded {
					solver.RemoveTask(task.id)
				}
				return hasEnded
			})
			for range sampleInt("arrivals", 0, maxTaskCount-len(taskList)) {
				task := &referenceTask{
					inputWorkers: rapid.SliceOfN(workerGenerator, 0, 2).Draw(t, "input"),
					estimate:     sim.Time(sampleInt("estimate", 1, 20)) * sim.Second, sinceTime: model.now,
					worker: Unscheduled,
				}
				task.id = solver.AddTask(task, task.inputWorkers, task.estimate, model.now)
				taskList = append(taskList, task)
			}
			assertSolutionIsOptimal(t, &model, &solver, taskList)
		}
	})
}

// assertSolutionIsOptimal compares the cost of the solver's solution with findMinCost, and applies the solution to
// taskList.
func assertSolutionIsOptimal(
	t *rapid.T, model *referenceModel, solver *Solver[*referenceTask], taskList []*referenceTask,
) {
	freeCounts := slices.Repeat([]int{model.config.SlotsPerWorker}, model.config.WorkerCount)
	unscheduledCount := max(len(taskList)-model.config.SlotCount(), 0)
	expected := model.findMinCost(taskList, freeCounts, unscheduledCount)
	positionByTask := map[*referenceTask]int32{}
	for _, task := range taskList {
		positionByTask[task] = task.worker
	}
	for _, move := range solver.Solve(model.now) {
		positionByTask[move.Task] = move.To
	}
	var actual sim.Time
	for task, position := range positionByTask {
		actual += model.computeCost(task, position)
		if position == Unscheduled {
			unscheduledCount--
		} else {
			freeCounts[position]--
		}
		if position != task.worker {
			if task.worker == Unscheduled {
				task.waitTime += model.now - task.sinceTime
			}
			task.worker, task.sinceTime = position, model.now
		}
	}
	if actual != expected || unscheduledCount != 0 || slices.Min(freeCounts) < 0 {
		t.Fatalf("cost=%v, expected %v; unused capacities %v and %d", actual, expected, freeCounts, unscheduledCount)
	}
}
