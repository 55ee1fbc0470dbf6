package reason

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/format"
)

// Reason codes for preemption and resumption.
const (
	CodeQuantumExpired sim.ReasonCode = "quantum"
	CodeDisplaced      sim.ReasonCode = "displaced"
	CodeStalled        sim.ReasonCode = "stalled"
	CodeResumed        sim.ReasonCode = "resumed"
)

// Preempted is the reason for the preemption of a running task.
type Preempted struct {
	Task, Worker  int32
	RemainingTime sim.Time
	// Quantum is the time slice that expired, or 0 if a shorter task caused the preemption.
	Quantum sim.Time
	// SuccessorID is the ID of the job that is assigned the slot.
	SuccessorID string
}

// Words implements sim.Reason.
func (r Preempted) Words(sim.Clock) sim.Words {
	code, cause := CodeDisplaced, "a shorter task of "+r.SuccessorID+" takes the slot"
	if r.Quantum > 0 {
		code, cause = CodeQuantumExpired,
			fmt.Sprintf("its quantum of %v expired, and %s is next", r.Quantum, r.SuccessorID)
	}
	return sim.NewVerbWords(code, "preempted", "preempted", fmt.Sprintf(" on worker %d with %s of task %d left: %s",
		r.Worker, r.RemainingTime.FormatApproximate(), r.Task, cause))
}

// Fields implements sim.StructuredReason.
func (r Preempted) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		newTaskField(r.Task),
		newWorkerField(r.Worker),
		sim.NewTimeField("remaining_time", r.RemainingTime),
		sim.NewTimeField("quantum", r.Quantum),
		sim.NewTextField("successor", r.SuccessorID),
	}
}

// Stalled is the reason for a job's return to state Waiting: its running tasks ended before another task started.
type Stalled struct{ RemainingTaskCount int }

// Words implements sim.Reason.
func (r Stalled) Words(sim.Clock) sim.Words {
	return sim.NewVerbWords(CodeStalled, "between tasks", "preempted",
		" between tasks: it has "+format.FormatCount(r.RemainingTaskCount, "task")+" left, and none is running")
}

// Fields implements sim.StructuredReason.
func (r Stalled) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewIntField("remaining_tasks", r.RemainingTaskCount)}
}

// Resumed is the reason for a previously started job's return to state Running.
type Resumed struct {
	Task, Worker  int32
	RemainingTime sim.Time
}

// Words implements sim.Reason.
func (r Resumed) Words(sim.Clock) sim.Words {
	return sim.NewVerbWords(CodeResumed, "resumed", "resumed", fmt.Sprintf(" on worker %d with %s of task %d left",
		r.Worker, r.RemainingTime.FormatApproximate(), r.Task))
}

// Fields implements sim.StructuredReason.
func (r Resumed) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		newTaskField(r.Task), newWorkerField(r.Worker), sim.NewTimeField("remaining_time", r.RemainingTime),
	}
}
