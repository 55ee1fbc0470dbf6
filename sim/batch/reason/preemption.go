package reason

import (
	"fmt"
	"strings"

	"schedlab/sim"
	"schedlab/sim/resource"
)

// ResumedInPlace is the start reason of a job that was suspended.
var ResumedInPlace = sim.NewVerbWords(CodeResumed, "resumed", "resumed", " on its nodes, which are free again")

// Preempted is the reason of a preemption in Mode, after the job had run for RunTime.
type Preempted struct {
	Mode string
	// Cause is the text that follows "preempted", such as "by a command". It may be nil.
	Cause      sim.Reason
	RunTime    sim.Time
	IsWorkLost bool
}

// Words implements sim.Reason.
func (r Preempted) Words(clock sim.Clock) sim.Words {
	continuation := fmt.Sprintf(" (%s)", r.Mode)
	if causeText := clock.FormatReason(r.Cause).Text; causeText != "" {
		continuation += " " + causeText
	}
	if r.IsWorkLost {
		explanation := fmt.Sprintf("preempted%s; it loses %s of work", continuation, r.RunTime.FormatApproximate())
		return sim.Words{Code: CodePreempted, Summary: "preempted", Text: explanation}
	}
	continuation += fmt.Sprintf("; it keeps %s of work", r.RunTime.FormatApproximate())
	return sim.NewVerbWords(CodePreempted, "preempted", "preempted", continuation)
}

// Fields implements sim.StructuredReason.
func (r Preempted) Fields() sim.ReasonFields {
	fields := sim.ReasonFields{sim.NewTextField("mode", r.Mode), sim.NewTimeField("elapsed", r.RunTime)}
	return mergeFields(fields, sim.GetReasonFields(r.Cause))
}

// HigherPriority is the Cause of a preemption in favor of the job JobID.
type HigherPriority struct {
	JobID                    string
	Priority, VictimPriority float64
}

// Words implements sim.Reason.
func (r HigherPriority) Words(sim.Clock) sim.Words {
	explanation := fmt.Sprintf("by %s, whose priority %g exceeds its %g", r.JobID, r.Priority, r.VictimPriority)
	return sim.Words{Code: CodePreempted, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r HigherPriority) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTextField("preemptor", r.JobID), sim.NewFloatField("preemptor_priority", r.Priority),
	}
}

// StartedByPreemption is the start reason of a job that has preempted VictimIDs.
type StartedByPreemption struct{ VictimIDs []string }

// Words implements sim.Reason.
func (r StartedByPreemption) Words(sim.Clock) sim.Words {
	victimList := formatJobIDs(r.VictimIDs)
	return newStartWords(CodePreempts, "preempted "+victimList, " by preempting "+victimList+", of lower priority")
}

// Fields implements sim.StructuredReason.
func (r StartedByPreemption) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("victims", strings.Join(r.VictimIDs, " "))}
}

// Suspended is the reason of a job that waits to resume on Nodes, where RetainedAmount remains allocated.
type Suspended struct {
	Nodes          NodeList
	RetainedAmount resource.Vector
}

// Words implements sim.Reason.
func (r Suspended) Words(sim.Clock) sim.Words {
	explanation := fmt.Sprintf("it is suspended on %s, and resumes there once it fits", r.Nodes)
	if !r.RetainedAmount.IsZero() {
		explanation += "; it still holds " + r.RetainedAmount.String()
	}
	return sim.Words{Code: CodeSuspended, Summary: "suspended", Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r Suspended) Fields() sim.ReasonFields {
	return append(listAmountFields("kept_", r.RetainedAmount), sim.NewTextField("nodes", r.Nodes.Nodes.String()))
}

// BehindSuspendedJob is the reason of a job that would fit on NodeName, where the suspended job JobID has precedence.
type BehindSuspendedJob struct{ JobID, NodeName string }

// Words implements sim.Reason.
func (r BehindSuspendedJob) Words(sim.Clock) sim.Words {
	explanation := fmt.Sprintf(
		"it would fit on %s, but %s is suspended there, and resumes before any job of its priority or lower",
		r.NodeName, r.JobID)
	return sim.Words{Code: CodeBehind, Summary: "behind " + r.JobID, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r BehindSuspendedJob) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("blocking_job", r.JobID), sim.NewTextField("node", r.NodeName)}
}
