package batch

import (
	"slices"

	"schedlab/sim"
)

// PassEvents contains the events since the previous pass. Its slices are valid only during the current pass.
type PassEvents struct {
	arrivedJobs        []*Job
	startedAllocations []*Allocation
	resizedAllocations []*Allocation
	departures         []Departure

	isFirstPass            bool
	isTimerPass            bool
	isPlanInvalidated      bool
	isReservationCancelled bool
}

// A Departure is a job that has released its allocation, or has left the queue without starting.
type Departure struct {
	Job *Job
	// Allocation is nil if the job was waiting.
	Allocation *Allocation
	// State is sim.Waiting if the job has become ineligible or has been requeued, and is otherwise final.
	State sim.State
}

func (e *PassEvents) cloneEvents() PassEvents {
	clonedEvents := *e
	clonedEvents.arrivedJobs = slices.Clone(e.arrivedJobs)
	clonedEvents.startedAllocations = slices.Clone(e.startedAllocations)
	clonedEvents.resizedAllocations = slices.Clone(e.resizedAllocations)
	clonedEvents.departures = slices.Clone(e.departures)
	return clonedEvents
}

// resetEvents clears the events, and retains the capacity of the slices.
func (e *PassEvents) resetEvents() {
	e.arrivedJobs, e.departures = e.arrivedJobs[:0], e.departures[:0]
	e.startedAllocations, e.resizedAllocations = e.startedAllocations[:0], e.resizedAllocations[:0]
	e.isFirstPass, e.isTimerPass = false, false
	e.isPlanInvalidated, e.isReservationCancelled = false, false
}

// ArrivedJobs lists the jobs that have been added to the queue.
func (e *PassEvents) ArrivedJobs() []*Job { return e.arrivedJobs }

// StartedAllocations lists the jobs that the previous pass or the machine has started.
func (e *PassEvents) StartedAllocations() []*Allocation { return e.startedAllocations }

// ResizedAllocations lists the allocations that resizes have created. Some may also be in Departures.
func (e *PassEvents) ResizedAllocations() []*Allocation { return e.resizedAllocations }

// Departures lists the jobs that have released their allocations or have left the queue.
func (e *PassEvents) Departures() []Departure { return e.departures }

// IsFirstPass reports whether this is the policy's first pass. Jobs may already be waiting and running.
func (e *PassEvents) IsFirstPass() bool { return e.isFirstPass }

// IsTimerPass reports whether the only cause of this pass is the time requested with Pass.ScheduleWakeup.
func (e *PassEvents) IsTimerPass() bool { return e.isTimerPass }

// IsPlanInvalidated reports whether an advance reservation, a failure, a repair or a resize command has invalidated
// the slots of earlier passes and released all node claims.
func (e *PassEvents) IsPlanInvalidated() bool { return e.isPlanInvalidated }

// HasReleasedCapacity reports whether a job has departed or an advance reservation has been cancelled, so that other
// jobs may fit earlier.
func (e *PassEvents) HasReleasedCapacity() bool {
	return e.isReservationCancelled || len(e.departures) > 0
}
