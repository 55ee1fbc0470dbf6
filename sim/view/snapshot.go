// Package view defines the display data that a machine's explain package builds, and that user interfaces render. An
// interface can therefore display any machine and any policy without importing them.
package view

import (
	"schedlab/sim"
	"schedlab/sim/format"
)

// A Snapshot is the state and the plan of a machine at the current simulation time.
type Snapshot struct {
	// Plan contains the future spans: running jobs up to their time limits, reservations and backfill windows.
	Plan    []sim.Span
	Windows []BackfillWindow
	// Waiting is in the policy's order. A machine may truncate both lists to a few hundred rows.
	Waiting, Running []JobRow
	// QueueLength is the number of waiting jobs before truncation. All other active jobs are running.
	QueueLength int
	// ListAllJobs returns Waiting and Running without truncation, for a filter or a sort. It is valid until the
	// machine's next step, and may be nil if the machine truncates neither.
	ListAllJobs func() (waiting, running []JobRow)
	// JobAttributes lists the columns that the machine adds to the job tables.
	JobAttributes []JobAttribute
	// ListTimeMarkers returns the markers between from and to, such as period boundaries. It may be nil.
	ListTimeMarkers func(from, to sim.Time) []TimeMarker
	// Bands, if not empty, overrides the Bands of the machine's Layout.
	Bands []sim.Band
	// Status is a short text for the header: "backfill in 12s".
	Status string
	// Panes are specific to the machine and the policy.
	Panes []Pane
	// BuildNodeView is nil unless the machine has shared nodes. waitingJob, which may be nil, is the job to
	// test on each node.
	BuildNodeView func(waitingJob *sim.Job) *NodeView
	// Selected is nil unless the selected job is waiting or running.
	Selected *JobDetails
}

// A BackfillWindow is idle capacity: a job with at most Nodes nodes and a limit of at most Duration would start now.
type BackfillWindow struct {
	Nodes int
	// Duration is sim.Never if the window is unbounded.
	Duration sim.Time
	// NodeType is empty on a machine with one node type.
	NodeType string
	// Resources, if not empty, is the formatted capacity that is free on each of the nodes: "2 CPUs, 6G".
	Resources string
	// NodeName is the name of the node of a window that has Resources and one node.
	NodeName string
}

// Format returns "3 nodes for 1m", "2 W, any length" or "2 CPUs, 6G on n3 for 12m". unit is the name of a node.
func (w BackfillWindow) Format(unit string) string {
	sizeText := format.FormatCount(w.Nodes, unit)
	switch {
	case w.NodeName != "":
		sizeText = w.Resources + " on " + w.NodeName
	case w.Resources != "":
		sizeText = w.Resources + " on each of " + sizeText
	case w.NodeType != "":
		sizeText = format.GroupThousands(w.Nodes) + " " + w.NodeType
	}
	return sizeText + w.formatDuration()
}

// FormatOnNode returns "2 CPUs, 6G for 12m", for a label on the node of a window that has Resources.
func (w BackfillWindow) FormatOnNode() string { return w.Resources + w.formatDuration() }

func (w BackfillWindow) formatDuration() string {
	if w.Duration >= sim.Never {
		return ", any length"
	}
	return " for " + w.Duration.FormatRoundedDown()
}

// A JobRow is a waiting or running job in a table.
type JobRow struct {
	Job *sim.Job
	// Since is the time at which the job entered its current state.
	Since sim.Time
	// PriorRunTime is the time in which the job ran before Since. It is 0 unless the job was requeued or preempted.
	PriorRunTime sim.Time
	Reason       sim.Reason
}

// A TimeMarker is a labelled time on the chart.
type TimeMarker struct {
	At    sim.Time
	Label string
}
