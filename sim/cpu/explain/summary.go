package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/sim/cpu"
	"schedlab/sim/view"
)

const (
	// maxGanttBars is the maximum bar count of a Gantt line, and maxGanttCPUs is the maximum line count.
	maxGanttBars = 60
	maxGanttCPUs = 8
	// timelineWidth is the maximum number of cells of a process's row.
	timelineWidth = 30
	maxTableRows  = 50
)

// BuildSummary returns a Gantt line for each CPU of machine, the per-process table and any schedulability analysis.
func BuildSummary(machine *cpu.Machine) view.RunSummary {
	return view.RunSummary{
		GanttLines: formatGanttLines(machine),
		Widgets:    slices.Concat(buildProcessTable(machine), buildSchedulabilityAnalysis(machine)),
	}
}

// formatGanttLines returns "0 [P1] 4 [P2] 7 [idle] 9 [P1] 30" for each CPU.
func formatGanttLines(machine *cpu.Machine) []string {
	intervals, _ := machine.ListIntervals()
	cpuCount := machine.Layout().Lanes
	var lines []string
	for cpuIndex := range min(cpuCount, maxGanttCPUs) {
		tokens := []string{machine.Clock.Format(0)}
		var lastEndTime sim.Time
		addBar := func(label string, endTime sim.Time) {
			tokens = append(tokens, "["+label+"]", machine.Clock.Format(endTime))
			lastEndTime = endTime
		}
		for _, interval := range intervals {
			if interval.State == cpu.Blocked || int(interval.CPU) != cpuIndex {
				continue
			}
			if len(tokens) > 2*maxGanttBars {
				tokens = append(tokens, "…")
				break
			}
			if interval.From > lastEndTime {
				addBar("idle", interval.From)
			}
			label := interval.Job.ID
			if interval.State == cpu.Switching {
				label = "switch"
			}
			addBar(label, interval.To)
		}
		if cpuCount > 1 {
			tokens = slices.Insert(tokens, 0, "CPU "+strconv.Itoa(cpuIndex)+":")
		}
		lines = append(lines, strings.Join(tokens, " "))
	}
	return lines
}

func buildProcessTable(machine *cpu.Machine) []view.Widget {
	clock := machine.Clock
	records := machine.ListRecords()
	table := view.Table{Header: []string{"process", "arrival", "burst", "completion", "turnaround", "waiting",
		"response"}}
	for _, record := range records[:min(len(records), maxTableRows)] {
		job := record.Job
		completionText, turnaroundText, waitingText, responseText := "–", "–", "–", "–"
		if record.Start != sim.Never {
			responseText = clock.FormatDuration(record.Start - job.Submit)
		}
		switch record.State {
		case sim.Completed:
			completionText = clock.Format(record.End)
			turnaroundText = clock.FormatDuration(record.End - job.Submit)
			waitingText = clock.FormatDuration(record.End - job.Submit - job.Runtime - record.IOTime)
			if record.IsLate {
				completionText = "late " + completionText
			}
		case sim.Cancelled:
			completionText = "cancelled"
		default:
		}
		table.Rows = append(table.Rows, []string{
			job.ID, clock.Format(job.Submit), clock.FormatDuration(job.Runtime), completionText, turnaroundText,
			waitingText,
			responseText,
		})
	}
	if machine.Totals().ArrivedCount > maxTableRows {
		return []view.Widget{table,
			view.Text(fmt.Sprintf("These are the first %d processes; --jobs writes all.", maxTableRows))}
	}
	return []view.Widget{table}
}

// buildTimelines returns a table with a row for each process, up to the current time. Each cell shows the process's
// state at the midpoint of the cell.
func buildTimelines(machine *cpu.Machine) view.Widget {
	intervals, isComplete := machine.ListIntervals()
	if !isComplete {
		return view.Text("The run is too long for a row for each process; the chart shows the whole run.")
	}
	now := machine.Now()
	cellTime := max((now+timelineWidth-1)/timelineWidth, sim.Microsecond)
	if machine.Clock.IsUnitless {
		cellTime = cellTime.RoundUp(sim.Second)
	}
	countCellsBefore := func(simTime sim.Time) int { return int((min(simTime, now) + (cellTime-1)/2) / cellTime) }
	records := machine.ListRecords()
	rows := make([][]rune, min(len(records), maxTableRows))
	fillRow := func(jobIndex int, startTime, endTime sim.Time, glyph rune) {
		if jobIndex >= len(rows) {
			return
		}
		for cellIndex := countCellsBefore(startTime); cellIndex < countCellsBefore(endTime); cellIndex++ {
			rows[jobIndex][cellIndex] = glyph
		}
	}
	for i := range rows {
		rows[i] = []rune(strings.Repeat(" ", countCellsBefore(now)))
		fillRow(i, records[i].Job.Submit, records[i].End, '░')
	}
	for _, interval := range intervals {
		if glyph, ok := glyphByState[interval.State]; ok && interval.Job.Index < len(rows) {
			fillRow(interval.Job.Index, interval.From, min(interval.To, records[interval.Job.Index].End), glyph)
		}
	}
	table := view.Table{Header: []string{"", "█ runs ░ ready · I/O; cell: " + machine.Clock.FormatDuration(cellTime)}}
	for i, row := range rows {
		table.Rows = append(table.Rows, []string{records[i].Job.ID, "|" + string(row)})
	}
	return table
}

var glyphByState = map[cpu.ProcessState]rune{cpu.Running: '█', cpu.Blocked: '·'}
