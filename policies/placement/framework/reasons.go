package framework

import (
	"fmt"
	"slices"
	"strings"

	"schedlab/policies/placement"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/format"
)

// The reason codes of the package.
const (
	CodeUnschedulable sim.ReasonCode = "unschedulable"
	CodeScheduled     sim.ReasonCode = "scheduled"
	CodePreempts      sim.ReasonCode = "preempts"
	CodePreempted     sim.ReasonCode = "preempted"
)

// A CauseCount is the number of nodes that one cause excludes. A node may have several causes.
type CauseCount struct {
	Cause     string
	NodeCount int
}

// Unschedulable is the pending reason of a job that has a task with no feasible node.
type Unschedulable struct {
	NodeCount int
	// Causes is in descending order of node count.
	Causes []CauseCount
	// PlacedTaskCount is the number of tasks, out of TaskCount, that were placed before a task failed.
	PlacedTaskCount, TaskCount int
	// FreeTotal is the formatted cluster-wide free amount of a resource that is insufficient on every node, if that
	// total covers the request.
	FreeTotal string
	// HasCandidates is true if a preemptible job of lower priority is running.
	HasCandidates bool
}

// Words implements sim.Reason.
func (r *Unschedulable) Words(sim.Clock) sim.Words {
	causeTexts := make([]string, len(r.Causes))
	for i, causeCount := range r.Causes {
		causeTexts[i] = format.GroupThousands(causeCount.NodeCount) + " " + causeCount.Cause
	}
	reasonWords := sim.Words{Code: CodeUnschedulable, Summary: "no feasible node"}
	// A resource shortage is more informative than a cause that always excludes the same nodes.
	isShortage := func(causeCount CauseCount) bool {
		return slices.Contains(placement.ShortageCauses[:], causeCount.Cause)
	}
	if len(r.Causes) > 0 {
		reasonWords.Summary = r.Causes[max(slices.IndexFunc(r.Causes, isShortage), 0)].Cause
	}
	reasonWords.Text = fmt.Sprintf("0/%d nodes are available: %s", r.NodeCount, strings.Join(causeTexts, ", "))
	if r.PlacedTaskCount > 0 {
		reasonWords.Summary = fmt.Sprintf("%d of %d tasks fit", r.PlacedTaskCount, r.TaskCount)
		reasonWords.Text = fmt.Sprintf("only %d of its %d tasks fit, and a gang starts together; for the next, %s",
			r.PlacedTaskCount, r.TaskCount, reasonWords.Text)
	} else if r.FreeTotal != "" {
		reasonWords.Text += "; the nodes have " + r.FreeTotal + " free in total, but too little on any one"
	}
	if r.HasCandidates {
		reasonWords.Text += "; preempting every job that it may preempt would not make it fit"
	}
	return reasonWords
}

// Fields implements sim.StructuredReason.
func (r *Unschedulable) Fields() sim.ReasonFields {
	fields := sim.ReasonFields{
		sim.NewIntField("nodes", r.NodeCount),
		sim.NewIntField("tasks", r.TaskCount),
		sim.NewIntField("placed_tasks", r.PlacedTaskCount),
	}
	for _, causeCount := range r.Causes {
		fieldSuffix := strings.ToLower(strings.Join(strings.Fields(causeCount.Cause), "_"))
		fields = append(fields, sim.NewIntField("nodes_"+fieldSuffix, causeCount.NodeCount))
	}
	return fields
}

// Scheduled is the reason for a start. For a gang, it describes the first task.
type Scheduled struct {
	NodeName             string
	NodeCount, TaskCount int
	VictimIDs            []string
	// scores is nil if no node passed the filters without preemption.
	scores *scoreTable
}

func newScheduled(attemptState *attempt, cluster *placement.Cluster) *Scheduled {
	startReason := &Scheduled{
		NodeName: cluster.Nodes[attemptState.shares[0].Node].Name, NodeCount: len(cluster.Nodes),
		TaskCount: len(attemptState.shares),
		scores:    attemptState.scoreTable,
	}
	for _, victim := range attemptState.victims {
		startReason.VictimIDs = append(startReason.VictimIDs, victim.Job.ID())
	}
	return startReason
}

// Words implements sim.Reason.
func (r *Scheduled) Words(sim.Clock) sim.Words {
	locationText := " on " + r.NodeName
	if r.TaskCount > 1 {
		locationText = fmt.Sprintf(" with the first of its %d tasks%s", r.TaskCount, locationText)
	}
	if len(r.VictimIDs) > 0 {
		victimsText := format.TruncateList(r.VictimIDs)
		return sim.NewVerbWords(CodePreempts, "preempted "+victimsText, "started",
			locationText+", by preempting "+victimsText+": too few nodes were available otherwise")
	}
	scoreText := format.FormatNumber(r.scores.findMaxScore())
	textSuffix := fmt.Sprintf("%s, which has the highest score, %s; %d/%d nodes were available",
		locationText, scoreText, r.scores.feasibleCount, r.NodeCount)
	return sim.NewVerbWords(CodeScheduled, r.NodeName+" scored "+scoreText, "started", textSuffix)
}

// Fields implements sim.StructuredReason.
func (r *Scheduled) Fields() sim.ReasonFields {
	fields := sim.ReasonFields{sim.NewTextField("node", r.NodeName), sim.NewIntField("victims", len(r.VictimIDs))}
	if r.scores != nil {
		fields = append(fields, sim.NewFloatField("score", r.scores.findMaxScore()),
			sim.NewIntField("feasible_nodes", r.scores.feasibleCount))
	}
	return fields
}

// Preempted is the reason for the preemption of a victim.
type Preempted struct {
	PreemptorID string
	Priority    float64
}

func newPreempted(preemptor *batch.Job) Preempted {
	return Preempted{PreemptorID: preemptor.ID(), Priority: preemptor.Priority()}
}

// Words implements sim.Reason.
func (r Preempted) Words(sim.Clock) sim.Words {
	return sim.Words{
		Code: CodePreempted, Summary: "preempted by " + r.PreemptorID,
		Text: fmt.Sprintf("%s, of priority %s, needed its resources", r.PreemptorID, format.FormatNumber(r.Priority)),
	}
}

// Fields implements sim.StructuredReason.
func (r Preempted) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("preemptor", r.PreemptorID), sim.NewFloatField("priority", r.Priority)}
}
