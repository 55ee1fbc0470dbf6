package timeshare

import (
	"fmt"

	"slices"

	"schedlab/sim"
)

// A Policy schedules jobs on the time-shared machine. It may also implement SuspensionExplainer, and the
// PaneProvider interface of package explain.
type Policy interface {
	sim.Policy
	// Hooks returns the local scheduling behaviour of every node. SetPolicy calls it once.
	Hooks() Hooks
	// Pass is called after jobs arrive or end, after a command, and at the time requested with Pass.ScheduleWakeup.
	Pass(pass *Pass)
}

// A SuspensionExplainer is a Policy that reports why it has suspended a job.
type SuspensionExplainer interface {
	// ExplainSuspension returns the reason why job is suspended. It must not modify the policy.
	ExplainSuspension(job *Job) sim.Reason
}

// Hooks configure the local scheduler of every node.
type Hooks struct {
	Wait         WaitStrategy
	Notification MessageNotification
}

// A WaitStrategy defines the behaviour of a process until its awaited message is delivered.
type WaitStrategy struct {
	// SpinTimeout is the maximum spin time per time slice before the process yields or blocks. It may be sim.Never.
	SpinTimeout sim.Time
	// IsBlocking is true if the process sleeps after SpinTimeout, until the message's interrupt wakes it. Otherwise the
	// process yields: it moves to the tail of the run queue.
	IsBlocking bool
}

// A MessageNotification defines how a node detects messages for processes that are not running.
type MessageNotification struct {
	// UsesInterrupts is true if each such message raises an interrupt and boosts its receiver.
	UsesInterrupts bool
	// SelectOnTick, if not nil, is evaluated every TickPeriod while the running process spins. It returns the index
	// in queue of the process that preempts it, or -1. It must be a pure function of queue, because the machine
	// skips the ticks at which it returns -1.
	SelectOnTick func(queue RunQueue) int
	TickPeriod   sim.Time
}

// A RunQueue is a read-only view of the processes that wait for one node's processor.
type RunQueue struct{ processes []*process }

// Len returns the number of processes.
func (q RunQueue) Len() int { return len(q.processes) }

// IsAwaitingMessage reports whether the next step of the process at queueIndex is a receive.
func (q RunQueue) IsAwaitingMessage(queueIndex int) bool {
	return q.processes[queueIndex].isAwaitingMessage()
}

// HasAwaitedMessage reports whether the process at queueIndex awaits a message that has been delivered.
func (q RunQueue) HasAwaitedMessage(queueIndex int) bool {
	process := q.processes[queueIndex]
	return process.isAwaitingMessage() && process.hasAwaitedMessage()
}

// A policyHost stores the policy, the inputs of its next pass and the outputs of its last pass.
type policyHost struct {
	policy Policy
	// nextPassTime is the earlier of the next arrival and wakeTime, or the current time after a command.
	nextPassTime sim.Time

	isFirstPass      bool
	endedAllocations []Allocation

	// wakeTime is the earliest time that the last pass passed to ScheduleWakeup, or sim.Never.
	wakeTime   sim.Time
	headReason sim.Reason
}

func (h *policyHost) Clone() policyHost {
	hostCopy := *h
	hostCopy.endedAllocations = slices.Clone(h.endedAllocations)
	if h.policy != nil {
		hostCopy.policy, _ = h.policy.Clone().(Policy)
	}
	return hostCopy
}

// runPass runs one pass of the policy on machine. It returns a *sim.PolicyError for an invalid decision or a panic.
func (h *policyHost) runPass(machine *Machine) (err error) {
	defer machine.RecoverPolicyPanic(&err)
	pass := Pass{machine: machine, isFirstPass: h.isFirstPass, endedAllocations: h.endedAllocations}
	h.isFirstPass = false
	h.endedAllocations = nil
	h.wakeTime = sim.Never
	h.headReason = nil
	h.policy.Pass(&pass)
	if pass.isOverLimit {
		return fmt.Errorf("at %s, %w", machine.Clock.Format(machine.Now()), pass.err)
	}
	if pass.err != nil {
		return machine.WrapPolicyError(pass.err)
	}
	return nil
}
