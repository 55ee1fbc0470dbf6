package reason

import (
	"fmt"

	"schedlab/sim"
)

// The codes of the start conditions that a job's sbatch options specify.
const (
	CodeArrayLimit sim.ReasonCode = "array-limit"
	CodeBeginTime  sim.ReasonCode = "begin-time"
	CodeExitCode   sim.ReasonCode = "exit-code"
)

// UnmetDependency is a Condition of --dependency, such as afterok:7, that is not met.
type UnmetDependency struct {
	Condition, JobID string
	// IsImpossible is true if the condition can never be met.
	IsImpossible bool
}

// Words implements sim.Reason.
func (r UnmetDependency) Words(sim.Clock) sim.Words {
	if r.IsImpossible {
		return sim.Words{
			Code: CodeDependency, Summary: r.Condition + " failed", SlurmName: "DependencyNeverSatisfied",
			Text: "its dependency " + r.Condition + " can never be satisfied",
		}
	}
	return sim.Words{
		Code: CodeDependency, Summary: "after " + r.JobID, SlurmName: "Dependency",
		Text: "its dependency " + r.Condition + " waits for job " + r.JobID,
	}
}

// Fields implements sim.StructuredReason.
func (r UnmetDependency) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("condition", r.Condition), sim.NewTextField("job", r.JobID)}
}

// BeforeBeginTime is the reason of a job that may not start before At.
type BeforeBeginTime struct{ At sim.Time }

// Words implements sim.Reason.
func (r BeforeBeginTime) Words(clock sim.Clock) sim.Words {
	timeText := clock.Format(r.At)
	return sim.Words{
		Code: CodeBeginTime, Summary: "not before " + timeText, Text: "it may not start before " + timeText,
		SlurmName: "BeginTime",
	}
}

// Fields implements sim.StructuredReason.
func (r BeforeBeginTime) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTimeField("eligible_at", r.At)}
}

// ArrayThrottled is the reason of a task whose array allows only MaxRunning tasks at a time.
type ArrayThrottled struct {
	ArrayID    string
	MaxRunning int
}

// Words implements sim.Reason.
func (r ArrayThrottled) Words(sim.Clock) sim.Words {
	return sim.Words{
		Code: CodeArrayLimit, Summary: fmt.Sprintf("array limit %%%d", r.MaxRunning), SlurmName: "JobArrayTaskLimit",
		Text: fmt.Sprintf("array %s runs at most %d at a time, and that many of its tasks are ahead of this one",
			r.ArrayID, r.MaxRunning),
	}
}

// Fields implements sim.StructuredReason.
func (r ArrayThrottled) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("array", r.ArrayID), sim.NewIntField("max_running", r.MaxRunning)}
}

// NonzeroExit is the reason of a job that ran to completion with a nonzero ExitCode.
type NonzeroExit struct{ ExitCode int }

// Words implements sim.Reason.
func (r NonzeroExit) Words(sim.Clock) sim.Words {
	explanation := fmt.Sprintf("exit code %d", r.ExitCode)
	return sim.Words{Code: CodeExitCode, Summary: explanation, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r NonzeroExit) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewIntField("exit_code", r.ExitCode)}
}

// NewRejection returns the reason of a job that is rejected at submission, with the text explanation.
func NewRejection(explanation string) sim.Words {
	return sim.Words{Code: CodeRejected, Summary: "rejected", Text: explanation}
}
