// Package frame defines the immutable data that the engine sends to the user interface, and the Query with which the
// user interface requests it. A Frame contains no sim.Reason and no callback: the engine has formatted them, so drawing
// a frame runs no policy code.
package frame

import (
	"schedlab/scenarios"
	"schedlab/scenarios/command"
	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/sim/view/raster"
)

// MaxRunCount is the number of runs in a side-by-side comparison.
const MaxRunCount = 2

// A Query specifies the size-dependent data that is visible. The zero Query requests none of it.
type Query struct {
	// Charts contains the size of each run's Gantt chart.
	Charts [MaxRunCount]ChartSize
	// FirstQueueRow and QueueRowCount delimit the visible rows of Frame.Queue.
	FirstQueueRow, QueueRowCount int
	// IsQueueNarrow requests the short form of a running job's reason.
	IsQueueNarrow bool
	// EventCount and JobEventCount are the number of most recent events in Frame.Events and Selection.Events.
	EventCount, JobEventCount int
	// RecentLoadColumns and RunLoadColumns are the number of samples in Frame.RecentLoad and Frame.RunLoad.
	RecentLoadColumns, RunLoadColumns int
	// IncludesNodes requests Frame.Nodes.
	IncludesNodes bool
}

// ChartSize is the size of a Gantt chart in terminal cells.
type ChartSize struct {
	ColumnCount, RowCount int
	// AllowsHalfRows permits two raster rows in each terminal row, if there are more lanes than rows.
	AllowsHalfRows bool
}

// A Frame is the state of the workbench at one point in time. No field is modified after the engine has sent it.
type Frame struct {
	// Generation increases with each frame that an engine sends.
	Generation uint64
	// Query is the query for which the frame was built.
	Query Query
	// Scenario is nil until the first scenario has been read.
	Scenario *scenarios.Scenario
	Now      sim.Time
	// ClockResolution is the sim.Clock.Resolution of the times on the screen.
	ClockResolution sim.Time
	Filter          Filter
	Status          Status
	Extent          Extent
	// Narration is the visible caption or question.
	Narration Narration
	// Runs contains the main run, then the comparison run if it exists. It is empty until a session has started.
	Runs []Run
	// Debugger is nil unless the debugger is open.
	Debugger *Debugger
	// The remaining fields describe the main run.
	Queue     Queue
	Selection Selection
	// Events is the end of the event log, oldest first.
	Events []Event
	// Panes are specific to the machine and the policy.
	Panes []view.Pane
	// Nodes is nil unless HasNodeView is true and the query requests it.
	Nodes *view.NodeView
	// RecentLoad covers the chart's time span up to Now. RunLoad covers the whole simulated interval.
	RecentLoad, RunLoad LoadSeries
}

// HasSession reports whether the frame contains a run.
func (f *Frame) HasSession() bool { return len(f.Runs) > 0 }

// HasComparison reports whether two runs are shown side by side.
func (f *Frame) HasComparison() bool { return len(f.Runs) > 1 }

// HasResources reports whether jobs can share the machine's lanes.
func (f *Frame) HasResources() bool { return f.HasSession() && f.MainRun().Resource != nil }

// HasNodeView reports whether the machine provides Nodes on request.
func (f *Frame) HasNodeView() bool { return f.HasSession() && f.MainRun().HasNodeView }

// MainRun returns the first run. It requires HasSession.
func (f *Frame) MainRun() *Run { return &f.Runs[0] }

// Clock returns the scenario's time format. It requires a Scenario.
func (f *Frame) Clock() sim.Clock {
	clock := f.Scenario.Model.Clock
	clock.Resolution = f.ClockResolution
	return clock
}

// ListCommands returns the scenario's commands or, without a Scenario, the commands common to all machines.
func (f *Frame) ListCommands() command.Set {
	if f.Scenario == nil {
		return command.NewSet(nil, nil)
	}
	return f.Scenario.ListCommands()
}

// Status is the state of playback and of the engine.
type Status struct {
	IsPlaying bool
	// Speed is in simulated seconds per wall-clock second.
	Speed float64
	// IsAtEnd reports that no event follows Now.
	IsAtEnd bool
	// Err is the error that stopped a run at or before Now, or nil.
	Err error
	// HasReloadFailed reports that the scenario file has an edit that could not be loaded.
	HasReloadFailed bool
	// Breakpoint is the condition or the lines of the current breakpoint, or empty.
	Breakpoint string
	// MachineStatus is the machine's own text for the header.
	MachineStatus string
	// Task is nil unless a cancellable operation is in progress.
	Task *TaskProgress
}

// TaskProgress describes an operation that requires more than one time slice.
type TaskProgress struct {
	Label string
	// ReachedTime is the simulation time that the operation has reached, or sim.Never if it does not simulate.
	ReachedTime sim.Time
}

// Extent is the time range of the run.
type Extent struct {
	Start, SimulatedUntil sim.Time
	// End is an estimate unless IsFinal is set. It is later than Start, and not earlier than Frame.Now.
	End     sim.Time
	IsFinal bool
}

// A Run is the state of one policy's run at Frame.Now.
type Run struct {
	// Policy is the current policy. PolicySequence also names the earlier policies.
	Policy, PolicySequence string
	// Layout contains the bands that apply at Frame.Now.
	Layout sim.Layout
	// Resource is the element of Layout.Resources that divides the chart, or nil if the machine has no resources.
	Resource    *sim.Resource
	HasNodeView bool
	// VisibleLaneCount is less than Layout.Lanes if the user has zoomed in on lanes.
	VisibleLaneCount int
	Occupancy        sim.Occupancy
	Totals           sim.Totals
	// Utilization is the mean fraction of busy lanes since the start.
	Utilization float64
	Windows     []view.BackfillWindow
	// Chart is nil if the query requests no chart.
	Chart *Chart
	// SelectedOutcome is the history of the selected job in this run. Its Reason is nil; see SelectedReason.
	SelectedOutcome sim.Outcome
	// SelectedReason is the sentence that explains why the selected job waits, started or ended.
	SelectedReason string
}

// A Chart is the content of a Gantt chart.
type Chart struct {
	// Now is earlier than Frame.Now if an error has stopped the run.
	Now sim.Time
	// Raster contains the history up to Now, and the plan after Now.
	Raster *raster.Raster
	// IsExcluded is nil without a filter. Otherwise it marks the elements of Raster.Cells that are empty because the
	// filter excludes their jobs.
	IsExcluded []bool
	// RasterRowsPerCell is 1 or 2.
	RasterRowsPerCell int
	// HypotheticalSpan is the span that the selected waiting job would occupy if it started now, or nil.
	HypotheticalSpan *sim.Span
	// Collisions contains the intersections of HypotheticalSpan with the plan.
	Collisions []sim.Span
	Markers    []view.TimeMarker
	// DivergentJobs is the set of Job.Index of the visible jobs whose times differ between the two runs.
	DivergentJobs map[int]bool
}

// A Selection describes the selected job.
type Selection struct {
	// JobID is empty if no job is selected.
	JobID      string
	SubmitTime sim.Time
	// Revision increases each time that a job is selected, even if it is the same job.
	Revision int
	// Details is nil unless the job is waiting or running.
	Details      *Details
	HasProcesses bool
	// Process is nil unless one process of the job is selected. It runs on ProcessLane.
	Process     *Details
	ProcessLane int
	// Events is the end of the job's history, oldest first.
	Events []Event
	// DefaultJob is the waiting job that is explained while JobID is empty. It may be nil.
	DefaultJob *Details
	// Node is nil unless a shared node is selected.
	Node *NodeDetails
}

// NodeDetails is the inspector's content for a shared node.
type NodeDetails struct {
	Lane  int
	State view.NodeState
	// WaitingJob is the job that State.Fit describes, or nil.
	WaitingJob *sim.Job
	// Spans contains the plan of the node, in order of time. Their Lanes are nil.
	Spans []sim.Span
}

// Details is the inspector's content for a job or a process.
type Details struct {
	Job *sim.Job
	// Reason is a complete sentence, or empty.
	Reason     string
	Properties []view.Property
	Widgets    []view.Widget
}

// An Event is a formatted entry of the event log.
type Event struct {
	At sim.Time
	// Job is nil for an event that concerns the whole machine.
	Job   *sim.Job
	Kind  sim.EventKind
	State sim.State
	// Text omits the time and the job id.
	Text string
}

// A LoadSeries contains the mean number of busy lanes and of queued jobs in consecutive intervals of equal length.
type LoadSeries struct{ BusyLanes, QueuedJobs []float64 }

// A Message is a status text that remains visible until the next key press.
type Message struct {
	Text    string
	IsError bool
}
