// Package runqueue is the interface between a machine that time-slices CPUs and a scheduling discipline. A Queue stores
// its own copy of each process's attributes, so it depends on no machine.
package runqueue

import "schedlab/sim"

// An ID identifies a process from its arrival until Remove. IDs are small and are reused, so they can index a slice.
type ID int32

// A Process contains the attributes that a discipline may read.
type Process struct {
	ID ID
	// InputIndex is the position in the input, for disciplines that break ties by it.
	InputIndex int
	// Sequence increases with each insertion into the ready queue. A preempted process retains its Sequence.
	Sequence uint64
	// Priority is the static priority. A lower value is a higher priority.
	Priority      float64
	Nice, Tickets int32
	// Period and the absolute Deadline are sim.Never if unset. TimeSlice is 0 if unset.
	Period, Deadline, TimeSlice sim.Time
	// RemainingBurst is the remaining CPU time of the current burst. It is 0 unless Traits.IsOracle is true.
	RemainingBurst sim.Time
}

// A Cause is the transition by which a process becomes ready.
type Cause uint8

// Values of Cause. Expired and Preempted apply to a running process.
const (
	Arrived Cause = iota
	Woken
	Expired
	Preempted
)

// Traits are the constant properties of a Queue.
type Traits struct {
	// IsPreemptive enables FindVictim.
	IsPreemptive bool
	// EnqueuesExpiredFirst enqueues processes whose time slice has ended before the arrivals of the same time.
	EnqueuesExpiredFirst bool
	// IsOracle is true if the discipline reads Process.RemainingBurst.
	IsOracle bool
	// HasIndependentSlices is true if the CPU time of a running process affects no other process, and no other process
	// affects its time slice. A machine may then defer Charge until the process stops. IsPreemptive overrides it.
	HasIndependentSlices bool
}

// A Key is the value by which a discipline ranks a process, for reasons and tables.
type Key struct {
	// Label is the name of Value: "remaining", "priority". It is empty if processes are ranked only by queue order.
	Label string
	// Value is in seconds if IsTime is set. It may be +Inf.
	Value  float64
	IsTime bool
}

// A Queue is a scheduling discipline. A process is running from PopNext until Enqueue, Block or Remove.
// At each time, a machine first charges and blocks, then calls AdvanceTo, then enqueues, and then dispatches.
type Queue interface {
	sim.Policy
	Traits() Traits

	// Enqueue adds process to the ready queue for cause.
	Enqueue(process *Process, cause Cause, now sim.Time)
	// PopNext removes the highest-ranked ready process and marks it as running. The ready queue must not be empty.
	PopNext(now sim.Time) ID
	// FindVictim returns the running process among candidateIDs that the result of PopNext should preempt.
	FindVictim(candidateIDs []ID, now sim.Time) (victimID ID, hasVictim bool)
	// Charge adds duration to the CPU time of the running process id.
	Charge(id ID, duration sim.Time)
	// GetRemainingSlice returns the CPU time until the time slice of a running process ends, or sim.Never.
	GetRemainingSlice(id ID) sim.Time
	// Block marks the running process id as blocked until it is enqueued with cause Woken.
	Block(id ID)
	// Remove deletes the process id, in any state.
	Remove(id ID)

	// AdvanceTo applies the discipline's timers up to now.
	AdvanceTo(now sim.Time)
	// NextTimerTime returns the next time at which the ranking changes without an event, or sim.Never.
	NextTimerTime(now sim.Time) sim.Time

	// ListReady returns the ready processes, highest-ranked first. It does not modify the queue.
	ListReady(now sim.Time) []ID
	// GetKey returns the key of the process id, in any state. It does not modify the queue.
	GetKey(id ID, now sim.Time) Key
}
