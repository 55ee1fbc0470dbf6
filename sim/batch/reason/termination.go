package reason

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/format"
)

// RequestTooLarge is the reason for rejecting a job that requires more nodes than the machine has.
type RequestTooLarge struct{ Shortage }

// Words implements sim.Reason.
func (r RequestTooLarge) Words(sim.Clock) sim.Words {
	explanation := fmt.Sprintf("it needs %s, and the machine has %s", r.Required,
		format.GroupThousands(r.AvailableCount))
	return sim.Words{Code: CodeRejected, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r RequestTooLarge) Fields() sim.ReasonFields { return r.listFields("machine_nodes") }

// LimitTooLong is the reason for rejecting a job whose Limit exceeds the maximum of every period.
type LimitTooLong struct{ Limit sim.Time }

// Words implements sim.Reason.
func (r LimitTooLong) Words(sim.Clock) sim.Words {
	return sim.Words{Code: CodeRejected, Text: fmt.Sprintf("no period admits a limit of %v", r.Limit)}
}

// Fields implements sim.StructuredReason.
func (r LimitTooLong) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTimeField("limit", r.Limit)}
}

// DependencyFailed is the reason for cancelling a job that requires JobID to complete, after JobID ended in State.
type DependencyFailed struct {
	JobID string
	State sim.State
}

// Words implements sim.Reason.
func (r DependencyFailed) Words(sim.Clock) sim.Words {
	outcomeText := "was " + r.State.String()
	if r.State == sim.Failed {
		outcomeText = "failed"
	}
	explanation := fmt.Sprintf("it needs %s to complete, and %s %s", r.JobID, r.JobID, outcomeText)
	return sim.Words{Code: CodeDependency, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r DependencyFailed) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTextField("dependency", r.JobID), sim.NewTextField("dependency_state", r.State.String()),
	}
}

// LimitReached is the reason for killing a job at its time limit.
type LimitReached struct{ Limit sim.Time }

// Words implements sim.Reason.
func (r LimitReached) Words(sim.Clock) sim.Words {
	return sim.Words{Code: CodeLimit, Text: fmt.Sprintf("it reached its limit of %v before it completed", r.Limit)}
}

// Fields implements sim.StructuredReason.
func (r LimitReached) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTimeField("limit", r.Limit)}
}

// NodeFailure is the reason for evicting a job whose FailedNodes failed after it had run for Elapsed.
type NodeFailure struct {
	FailedNodes NodeList
	Elapsed     sim.Time
}

// Words implements sim.Reason.
func (r NodeFailure) Words(sim.Clock) sim.Words {
	explanation := fmt.Sprintf("%s failed after it had run for %s", r.FailedNodes, r.Elapsed.FormatApproximate())
	return sim.Words{Code: CodeFailure, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r NodeFailure) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTextField("failed_nodes", r.FailedNodes.Nodes.String()), sim.NewTimeField("elapsed", r.Elapsed),
	}
}
