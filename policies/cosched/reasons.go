package cosched

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/timeshare/reason"
)

const (
	codeInsufficientNodes sim.ReasonCode = "nodes"
	codePlaced            sim.ReasonCode = "room"
)

// insufficientNodesReason is the wait reason of the head of the queue: too few nodes have fewer than maxLoad jobs.
type insufficientNodesReason struct{ requiredCount, availableCount, maxLoad int }

func (r insufficientNodesReason) Words(sim.Clock) sim.Words {
	constraintText := fmt.Sprintf("with fewer than %d jobs", r.maxLoad)
	if r.maxLoad == 1 {
		constraintText = "with no job"
	}
	return sim.Words{
		Code:    codeInsufficientNodes,
		Summary: "needs " + format.FormatCount(r.requiredCount-r.availableCount, "more node"),
		Text: fmt.Sprintf("it needs %s %s, and there %s %s", format.FormatCount(r.requiredCount, "node"),
			constraintText,
			format.PluralizeVerb(r.availableCount), format.GroupThousands(r.availableCount)),
	}
}

func (r insufficientNodesReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("required_nodes", r.requiredCount),
		sim.NewIntField("available_nodes", r.availableCount),
		sim.NewIntField("max_jobs_per_node", r.maxLoad),
	}
}

// placementReason is the start reason of every job.
type placementReason struct {
	nodes     sim.NodeSet
	placement Placement
	// maxOtherJobCount is the highest load among nodes before the job started.
	maxOtherJobCount int
}

// maxListedRanges is the maximum number of node ranges that a placementReason lists.
const maxListedRanges = 8

var placementDescriptions = [...]string{
	Spread: "the least loaded",
	Pack:   "the most loaded with free capacity",
	Random: "sampled from those with free capacity",
}

func (r placementReason) Words(sim.Clock) sim.Words {
	nodesText := format.FormatCount(r.nodes.Len(), "node")
	if len(r.nodes) <= maxListedRanges {
		nodesText += " (" + r.nodes.String() + ")"
	}
	sharingText := "with no other job"
	if r.maxOtherJobCount > 0 {
		sharingText = "shared with up to " + format.FormatCount(r.maxOtherJobCount, "other job")
	}
	textSuffix := fmt.Sprintf(" on %s, %s, %s", nodesText, placementDescriptions[r.placement], sharingText)
	return sim.NewVerbWords(codePlaced, "had capacity", "started", textSuffix)
}

func (r placementReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("nodes", r.nodes.Len()),
		sim.NewTextField("node_list", r.nodes.String()),
		sim.NewTextField("placement", placementNames[r.placement]),
		sim.NewIntField("max_other_jobs", r.maxOtherJobCount),
	}
}

// inactiveRowReason is the reason of a job that Gang has suspended. Row numbers start at 1.
type inactiveRowReason struct {
	rowNumber, activeRowNumber int
	activationTime             sim.Time
}

func (r inactiveRowReason) Words(clock sim.Clock) sim.Words {
	activationText := clock.Format(r.activationTime)
	return sim.Words{
		Code:    reason.CodeSuspended,
		Summary: "resumes by " + activationText,
		Text: fmt.Sprintf(
			"it is in row %d of the matrix, and every node is running row %d. Its time slice starts by %s",
			r.rowNumber, r.activeRowNumber, activationText),
	}
}

func (r inactiveRowReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("row", r.rowNumber),
		sim.NewIntField("active_row", r.activeRowNumber),
		sim.NewTimeField("resume_time", r.activationTime),
	}
}

// nodeConflictReason is the reason of a job that Dedicated has suspended.
type nodeConflictReason struct{ blockerID string }

func (r nodeConflictReason) Words(sim.Clock) sim.Words {
	return sim.Words{
		Code:    reason.CodeSuspended,
		Summary: "after " + r.blockerID,
		Text: fmt.Sprintf(
			"it is suspended until %s ends: they were placed on the same nodes, and now a node runs one job",
			r.blockerID),
	}
}

func (r nodeConflictReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("blocking_job", r.blockerID)}
}
