// Package explain converts the state of a CPU machine into display data.
package explain

import (
	"cmp"
	"slices"
	"strings"

	"schedlab/sim"
	"schedlab/sim/cpu"
	"schedlab/sim/cpu/reason"
	"schedlab/sim/view"
)

// maxRows limits the waiting jobs of a snapshot, and the rows of the ready queue's pane.
const maxRows = 500

// BuildSnapshot returns the display data of machine, with the details of the job selectedID if that job is active.
func BuildSnapshot(machine *cpu.Machine, selectedID string) view.Snapshot {
	snapshot := view.Snapshot{JobAttributes: jobAttributes}
	allProcesses, listErr := listProcesses(machine)
	processes, rowErr := allProcesses.DescribeRange(0, min(allProcesses.CountDispatched()+maxRows, allProcesses.Len()))
	snapshot.ListAllJobs = func() (waiting, running []view.JobRow) {
		processInfos, _ := allProcesses.DescribeRange(0, allProcesses.Len()) // A panic truncates the list.
		return buildJobRows(processInfos, len(processInfos))
	}
	snapshot.Waiting, snapshot.Running = buildJobRows(processes, maxRows)
	snapshot.QueueLength = allProcesses.Len() - len(snapshot.Running)
	snapshot.ListTimeMarkers = func(from, to sim.Time) []view.TimeMarker {
		return listDeadlineMarkers(machine.ListRecords(), &allProcesses, machine.Clock, machine.Now(), from, to)
	}
	selected, selectionErr := describeJob(&allProcesses, selectedID)
	if len(selected) > 0 {
		snapshot.Selected = buildDetails(selected[0], machine.Clock)
	}
	if err := cmp.Or(listErr, rowErr, selectionErr); err != nil {
		snapshot.Status = err.Error()
	} else if slices.ContainsFunc(processes, hasPriorityKey) {
		snapshot.Status = "lower is more urgent"
	}
	snapshot.Panes = []view.Pane{
		{Title: "Processes", Widgets: []view.Widget{buildTimelines(machine)}},
		{Title: "Ready queue", Widgets: buildReadyQueue(processes, machine.Clock)},
		{Title: "Times", Widgets: buildProcessTable(machine)},
	}
	if analysis := buildSchedulabilityAnalysis(machine); analysis != nil {
		snapshot.Panes = append(snapshot.Panes, view.Pane{Title: "Schedulability", Widgets: analysis})
	}
	return snapshot
}

// buildJobRows returns the first maxWaitingCount waiting processes, and all running ones.
func buildJobRows(processes []cpu.ProcessInfo, maxWaitingCount int) (waiting, running []view.JobRow) {
	for _, process := range processes {
		row := view.JobRow{
			Job: process.Job, Since: process.Since, PriorRunTime: process.PriorServiceTime, Reason: process.Reason,
		}
		if process.State == cpu.Running {
			running = append(running, row)
		} else if len(waiting) < maxWaitingCount {
			waiting = append(waiting, row)
		}
	}
	return waiting, running
}

func hasPriorityKey(process cpu.ProcessInfo) bool { return process.Key.Label == "priority" }

func listProcesses(machine *cpu.Machine) (cpu.ProcessList, error) {
	inspector, err := cpu.NewInspector(machine)
	if err != nil {
		return cpu.ProcessList{}, err
	}
	return inspector.ListProcesses()
}

// describeJob returns the process of the job jobID, or an empty slice if that job is not active.
func describeJob(processes *cpu.ProcessList, jobID string) ([]cpu.ProcessInfo, error) {
	for index, job := range processes.IterateJobs() {
		if job.ID == jobID {
			return processes.DescribeRange(index, index+1)
		}
	}
	return nil, nil
}

func buildDetails(process cpu.ProcessInfo, clock sim.Clock) *view.JobDetails {
	jobDetails := &view.JobDetails{Job: process.Job, State: sim.Waiting, Reason: process.Reason}
	addProperty := func(propertyName, valueText string) {
		jobDetails.Properties = append(jobDetails.Properties, view.Property{Name: propertyName, Value: valueText})
	}
	addProperty("burst left", clock.FormatDuration(process.RemainingBurst))
	if process.State == cpu.Running {
		jobDetails.State = sim.Running
		if process.RemainingSlice != sim.Never {
			addProperty("slice left", clock.FormatDuration(process.RemainingSlice))
		}
	}
	if process.Deadline != sim.Never {
		addProperty("due", clock.Format(process.Deadline))
	}
	return jobDetails
}

// buildReadyQueue returns a table with one row for each sequence of ready processes with equal keys, such as an mlfq
// level.
func buildReadyQueue(processes []cpu.ProcessInfo, clock sim.Clock) []view.Widget {
	var keyTexts []string
	var jobIDGroups [][]string
	for _, process := range processes[:min(len(processes), maxRows)] {
		if process.State != cpu.Ready {
			continue
		}
		if keyText := reason.FormatKey(process.Key, clock); len(keyTexts) == 0 || keyTexts[len(keyTexts)-1] != keyText {
			keyTexts = append(keyTexts, keyText)
			jobIDGroups = append(jobIDGroups, nil)
		}
		jobIDGroups[len(jobIDGroups)-1] = append(jobIDGroups[len(jobIDGroups)-1], process.Job.ID)
	}
	if len(keyTexts) == 0 {
		return []view.Widget{view.Text("No process is ready.")}
	}
	table := view.Table{Header: []string{"key", "processes"}}
	for i, keyText := range keyTexts {
		table.Rows = append(table.Rows, []string{keyText, strings.Join(jobIDGroups[i], " ")})
	}
	return []view.Widget{table}
}
