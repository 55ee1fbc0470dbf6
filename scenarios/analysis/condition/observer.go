package condition

import (
	"cmp"
	"context"
	"fmt"

	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/sim/format"
)

// A runObserver collects, for one run, the data that the functions of a condition query.
type runObserver struct {
	run       *scenarios.Run
	usedNames map[string]bool
	// ctx is not nil if the observer owns run, and simulates it as far as queries require. Otherwise the caller steps
	// run, and queries refer to its last step.
	ctx    context.Context
	runErr error

	outcomes     outcomeTable
	observations observations
	// starts is in order of time. It is empty unless the expression uses nextStartedName.
	starts []jobStart
	// preemption is the first preemption since the last observeStep.
	preemption observation
	// previousStepTime is the time of the previous evaluation of a breakpoint.
	previousStepTime sim.Time

	// reservedTimes maps sim.Job.Index to the start time reserved under the policy reservingPolicy.
	reservedTimes   map[int]sim.Time
	reservingPolicy string
}

// An observation is an occurrence of a preset condition. The zero value means none. job may be nil.
type observation struct {
	job         *sim.Job
	description string
}

func (o *observation) hasOccurred() bool { return o.description != "" }

// observations contains the first occurrence of each preset since previousStepTime.
type observations struct {
	delayed, idle, preempted, stranded observation
	// cause is the first observation that a query returned.
	cause observation
}

func (o *observations) recordCause(cause observation) { o.cause = cmp.Or(o.cause, cause) }

func newRunObserver(usedNames map[string]bool) *runObserver {
	return &runObserver{
		usedNames:     usedNames,
		outcomes:      outcomeTable{indexByID: map[string]int{}},
		reservedTimes: map[int]sim.Time{},
	}
}

// RecordSpan implements sim.Sink.
func (*runObserver) RecordSpan(sim.Span) {}

// RecordEvent implements sim.Sink.
func (o *runObserver) RecordEvent(event sim.Event) {
	o.outcomes.applyEvent(event)
	if (event.IsStart() || event.Kind == sim.Resumed) && o.usedNames[nextStartedName] {
		o.starts = append(o.starts, jobStart{startTime: event.At, jobID: event.Job.ID})
	}
	if !o.preemption.hasOccurred() && event.IsPreemption() {
		o.preemption = observation{job: event.Job, description: "job " + event.Job.ID + " is preempted"}
	}
}

func (o *runObserver) isRunOwner() bool { return o.ctx != nil }

// simulateUntil calls isDone once. If the observer owns its run, it then steps the run until isDone returns true or
// the run ends.
func (o *runObserver) simulateUntil(isDone func() bool) error {
	for !isDone() && o.isRunOwner() {
		if o.runErr != nil || o.run.NextEventTime() == sim.Never {
			return o.runErr
		}
		o.runErr = o.run.Step()
		if o.runErr == nil {
			o.runErr = o.ctx.Err()
			o.observeStep()
		}
	}
	return nil
}

// simulateToEnd completes the run if the observer owns it.
func (o *runObserver) simulateToEnd() error { return o.simulateUntil(func() bool { return false }) }

// observeStep updates the observations that the condition uses. It must be called after every step.
func (o *runObserver) observeStep() {
	if reporter, ok := o.run.Machine.(sim.CapacityReporter); ok && o.usedNames["delayed"] {
		o.detectDelayedReservation(reporter)
	}
	if o.usedNames["idle"] && !o.observations.idle.hasOccurred() {
		o.observations.idle = o.detectIdleCapacity()
	}
	if o.usedNames["stranded"] && !o.observations.stranded.hasOccurred() {
		o.observations.stranded = o.detectStrandedCapacity()
	}
	o.observations.preempted = cmp.Or(o.observations.preempted, o.preemption)
	o.preemption = observation{}
}

func (o *runObserver) detectStrandedCapacity() observation {
	reporter, ok := o.run.Machine.(sim.StrandingReporter)
	if !ok {
		return observation{}
	}
	amounts := reporter.SumStrandedAmounts()
	if amounts == (sim.Amounts{}) {
		return observation{}
	}
	layout := o.run.Machine.Layout()
	return observation{description: "stranded capacity: " + layout.FormatAmounts(amounts)}
}

func (o *runObserver) countIdleLanes() int {
	if reporter, ok := o.run.Machine.(sim.CapacityReporter); ok {
		return reporter.CountIdleNodes()
	}
	return o.run.Machine.Layout().Capacity() - o.run.Machine.Occupancy().BusyCount
}

// detectIdleCapacity returns an observation if lanes are idle while work is queued. On a sim.CapacityReporter, a
// queued job must also fit in the idle nodes.
func (o *runObserver) detectIdleCapacity() observation {
	machine, idleCount := o.run.Machine, o.countIdleLanes()
	if occupancy := machine.Occupancy(); idleCount == 0 && occupancy.Unallocated == 0 || occupancy.QueuedCount == 0 {
		return observation{}
	}
	formatIdleCount := func() string {
		return format.FormatCount(idleCount, machine.Layout().Unit) + " " + format.PluralizeVerb(idleCount) + " idle"
	}
	reporter, ok := machine.(sim.CapacityReporter)
	if !ok {
		return observation{description: formatIdleCount() + " while work waits"}
	}
	job := reporter.FindFittingJob()
	if job == nil {
		return observation{}
	}
	if amounts, _ := job.GetResourceRequest(); amounts != nil {
		return observation{job: job, description: "job " + job.ID + " waits, and it fits in the free resources"}
	}
	description := fmt.Sprintf("%s, and job %s needs only %s", formatIdleCount(), job.ID, job.FormatSize())
	return observation{job: job, description: description}
}

// detectDelayedReservation updates reservedTimes. It records an observation if a reservation was postponed, or if its
// job is still waiting after the reserved time.
func (o *runObserver) detectDelayedReservation(reporter sim.CapacityReporter) {
	if o.reservingPolicy != o.run.Policy {
		o.reservingPolicy = o.run.Policy
		clear(o.reservedTimes)
	}
	delayedIndex, missedTime := -1, sim.Never
	// Select the lowest job index, so that the result does not depend on map order.
	recordDelay := func(jobIndex int, reservedTime sim.Time) {
		if delayedIndex < 0 || jobIndex < delayedIndex {
			delayedIndex, missedTime = jobIndex, reservedTime
		}
	}
	for _, reservation := range reporter.ListReservations() {
		jobIndex, reservedTime := reservation.Job.Index, reservation.At
		if previousTime, ok := o.reservedTimes[jobIndex]; ok {
			reservedTime = min(reservedTime, previousTime)
		}
		o.reservedTimes[jobIndex] = reservation.FeasibleAt
		if reservation.FeasibleAt > reservedTime {
			recordDelay(jobIndex, reservedTime)
		}
	}
	now := o.run.Now()
	for jobIndex, reservedTime := range o.reservedTimes {
		outcome := &o.outcomes.outcomesByIndex[jobIndex]
		if outcome.State == sim.Waiting && reservedTime > now {
			continue
		}
		delete(o.reservedTimes, jobIndex)
		if outcome.State == sim.Waiting || outcome.findWaitEnd(now) > reservedTime {
			recordDelay(jobIndex, reservedTime)
		}
	}
	if delayedIndex < 0 || o.observations.delayed.hasOccurred() {
		return
	}
	job, clock := o.outcomes.outcomesByIndex[delayedIndex].Job, o.run.Scenario.Model.Clock
	description := fmt.Sprintf("job %s was reserved for %s, and is delayed", job.ID, clock.Format(missedTime))
	if newTime, ok := o.reservedTimes[delayedIndex]; ok && newTime != sim.Never {
		description += " to " + clock.Format(newTime)
	}
	o.observations.delayed = observation{job: job, description: description}
}
