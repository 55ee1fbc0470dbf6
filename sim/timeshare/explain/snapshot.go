// Package explain converts the state of a time-shared machine into display data: job rows, panes and job details.
package explain

import (
	"fmt"
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/timeshare"
	"schedlab/sim/view"
)

const (
	// maxJobRows is the maximum length of a snapshot's Waiting list, and of its Running list.
	maxJobRows = 5000
	// maxTableRows limits the rows of a table of nodes or processes.
	maxTableRows = 256
)

// A PaneProvider is a timeshare.Policy that displays its own state.
type PaneProvider interface {
	// BuildPanes returns the policy's panes. It must not modify the policy.
	BuildPanes() []view.Pane
}

// BuildSnapshot returns the display data of machine, with the details of the job selectedID if that job is waiting
// or running. It does not modify machine.
func BuildSnapshot(machine *timeshare.Machine, selectedID string) view.Snapshot {
	inspector := timeshare.NewInspector(machine)
	snapshot := view.Snapshot{QueueLength: machine.Occupancy().QueuedCount, Panes: buildPanes(machine, inspector)}
	snapshot.Waiting, snapshot.Running = buildJobRows(inspector, snapshot.QueueLength, maxJobRows)
	snapshot.ListAllJobs = func() (waiting, running []view.JobRow) {
		return buildJobRows(inspector, machine.Occupancy().QueuedCount, sim.MaxActiveJobs)
	}
	if jobIndex := inspector.FindWaitingJobIndex(selectedID); jobIndex >= 0 {
		snapshot.Selected = buildWaitingDetails(inspector, jobIndex, snapshot.QueueLength)
	}
	for _, group := range inspector.ListRunningJobs() {
		if group.Job().ID == selectedID {
			snapshot.Selected = buildRunningDetails(group)
		}
	}
	if len(snapshot.Running) > 0 {
		snapshot.Status = fmt.Sprintf("%d computing, %d spinning",
			inspector.CountNodesInState(timeshare.CPUCompute), inspector.CountNodesInState(timeshare.CPUSpin))
	}
	return snapshot
}

// buildJobRows returns at most maxRowCount of the queueLength waiting jobs, and as many running jobs.
func buildJobRows(inspector *timeshare.Inspector, queueLength, maxRowCount int) (waiting, running []view.JobRow) {
	for jobIndex := range min(queueLength, maxRowCount) {
		job, waitReason := inspector.InspectWaitingJob(jobIndex)
		waiting = append(waiting, view.JobRow{Job: job, Since: job.Submit, Reason: waitReason})
	}
	for jobIndex, group := range inspector.ListRunningJobs() {
		if jobIndex == maxRowCount {
			break
		}
		running = append(running,
			view.JobRow{Job: group.Job(), Since: group.StartTime(), Reason: group.DiagnoseState()})
	}
	return waiting, running
}

func buildPanes(machine *timeshare.Machine, inspector *timeshare.Inspector) []view.Pane {
	policyPanes, err := buildPolicyPanes(machine, inspector.Policy())
	if err != nil {
		policyPanes = []view.Pane{{Title: "Policy error", Widgets: []view.Widget{view.Text(err.Error())}}}
	}
	panes := append([]view.Pane{buildCPUTimePane(inspector, machine.Clock)}, policyPanes...)
	return append(panes, buildRunQueuePane(inspector, machine.Layout().Lanes))
}

// buildPolicyPanes returns the panes of policy if it is a PaneProvider. It returns a *sim.PolicyError if policy panics.
func buildPolicyPanes(machine *timeshare.Machine, policy timeshare.Policy) (panes []view.Pane, err error) {
	defer machine.RecoverPolicyPanic(&err)
	if paneProvider, ok := policy.(PaneProvider); ok {
		panes = paneProvider.BuildPanes()
	}
	return panes, nil
}

// buildCPUTimePane returns a bar chart of CPU time by state, since the last change of policy or costs.
func buildCPUTimePane(inspector *timeshare.Inspector, clock sim.Clock) view.Pane {
	usage, startTime := inspector.MeasureRecentUsage()
	title := "CPU time by state"
	if startTime > 0 {
		title += ", since " + clock.Format(startTime)
	}
	newBar := func(label string, cpuTime float64) view.Bar {
		fraction := sim.DivideOrZero(cpuTime, usage.SumAll())
		return view.Bar{Label: label, Value: fraction, Text: format.FormatPercent(fraction)}
	}
	return view.Pane{Title: title, Widgets: []view.Widget{view.Bars{
		newBar("compute", usage[timeshare.CPUCompute]),
		newBar("spin", usage[timeshare.CPUSpin]),
		newBar("overhead", usage.SumOverhead()),
		newBar("idle", usage[timeshare.CPUIdle]),
	}}}
}

func buildRunQueuePane(inspector *timeshare.Inspector, nodeCount int) view.Pane {
	// The trailing space in "state " fixes the offset of the last column during playback.
	table := view.Table{Header: []string{"node", "state  ", "running ← queued"}}
	for nodeID := range min(nodeCount, maxTableRows) {
		node := inspector.InspectNode(nodeID)
		table.Rows = append(table.Rows, []string{strconv.Itoa(nodeID), node.State.String(), formatRunQueue(node)})
	}
	return view.Pane{Title: "Run queues (? awaits a message)", Widgets: addTruncationNote(table, nodeCount, "nodes")}
}

// formatRunQueue returns, for example, "B ← A? C": B is running, A and C are queued, and A is stalled.
func formatRunQueue(node timeshare.NodeInfo) string {
	var tokens []string
	if node.RunningJob != nil {
		tokens = append(tokens, node.RunningJob.ID)
	}
	if len(node.RunQueue) > 0 {
		tokens = append(tokens, "←")
	}
	for _, process := range node.RunQueue {
		token := process.Job.ID
		if process.IsStalled {
			token += "?"
		}
		tokens = append(tokens, token)
	}
	return strings.Join(tokens, " ")
}

// addTruncationNote returns table, followed by a note if it has fewer than totalCount rows.
func addTruncationNote(table view.Table, totalCount int, pluralNoun string) []view.Widget {
	if len(table.Rows) == totalCount {
		return []view.Widget{table}
	}
	truncationNote := fmt.Sprintf("Showing the first %d of %s %s.",
		len(table.Rows), format.GroupThousands(totalCount), pluralNoun)
	return []view.Widget{table, view.Text(truncationNote)}
}
