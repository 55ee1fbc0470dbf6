package sim

import "schedlab/sim/resource"

// An Outcome is the state and the times of one job, accumulated from its events.
type Outcome struct {
	Job   *Job
	State State
	// Start is the job's first start time after its last requeue. Start and End are Never until they occur.
	Start, End Time
	// Lanes is the job's allocation at its most recent start or resume.
	Lanes NodeSet
	// Placement contains the resource amounts on each of Lanes. It is nil if the lanes were allocated exclusively.
	Placement *resource.Placement
	// Reason is the reason for the start or, if the job never started, for its end.
	Reason     Reason
	Backfilled bool
	// InterruptionCount is the number of times that the job was requeued or preempted.
	InterruptionCount int32
	// PreemptionCount is the number of events for which IsPreemption is true.
	PreemptionCount int32

	// wait is the sum of the completed waiting intervals, and waitingSince is the start time of the current interval.
	wait, waitingSince Time
	// waitAtStart is the value of wait at Start.
	waitAtStart Time
}

// Wait returns the time in which the job was not running, up to its end or to its most recent start or resume.
func (o Outcome) Wait() Time { return o.wait }

// ComputeWaitAt returns Wait, plus the current waiting interval up to now if the job is waiting.
func (o Outcome) ComputeWaitAt(now Time) Time {
	if o.State == Waiting {
		return o.wait + now - o.waitingSince
	}
	return o.wait
}

// ComputeRunTime returns the time in which an ended job was running, including runs whose work was lost.
func (o Outcome) ComputeRunTime() Time { return o.End - o.Job.Submit - o.wait }

// ComputeKeptRunTime returns the time from Start to End in which the job was running, or Never if Start or End is
// Never.
func (o Outcome) ComputeKeptRunTime() Time {
	if o.Start == Never || o.End == Never {
		return Never
	}
	if o.PreemptionCount == 0 {
		return o.End - o.Start
	}
	return o.End - o.Start - (o.wait - o.waitAtStart)
}

// IsMeasured reports whether the job ended in a state that the metrics include.
func (o Outcome) IsMeasured() bool { return o.State == Completed || o.State == Killed }

// ApplyEvent updates the outcome with an event of its job.
func (o *Outcome) ApplyEvent(event Event) {
	if event.IsPreemption() {
		o.PreemptionCount++
	}
	switch event.Kind {
	case Submitted:
		*o = Outcome{Job: event.Job, State: Waiting, Start: Never, End: Never, waitingSince: event.Job.Submit}
	case Requeued:
		o.setState(Waiting, event.At)
		*o = Outcome{
			Job: event.Job, State: Waiting, Start: Never, End: Never,
			InterruptionCount: o.InterruptionCount + 1, PreemptionCount: o.PreemptionCount,
			wait: o.wait, waitingSince: event.At,
		}
	case Preempted:
		o.setState(Waiting, event.At)
		if !event.IsVoluntary {
			o.InterruptionCount++
		}
	case Started, Backfilled:
		o.setState(Running, event.At)
		o.Start, o.waitAtStart = event.At, o.wait
		o.Lanes, o.Placement = event.Lanes, event.Placement
		o.Reason = event.Reason
		o.Backfilled = event.Kind == Backfilled
	case Resumed:
		o.setState(Running, event.At)
		o.Lanes, o.Placement = event.Lanes, event.Placement
	case Ended:
		o.setState(event.State, event.At)
		o.End = event.At
		if o.IsMeasured() {
			o.wait = event.Wait
		}
		if o.Start == Never {
			o.Reason = event.Reason
		}
	default:
	}
}

func (o *Outcome) setState(state State, eventTime Time) {
	if o.State == Waiting {
		o.wait += eventTime - o.waitingSince
	}
	o.State = state
	o.waitingSince = eventTime
}

// Outcomes is a Sink that stores each job's outcome at the job's Index. It must be attached before the first step.
type Outcomes []Outcome

// RecordSpan implements Sink.
func (*Outcomes) RecordSpan(Span) {}

// RecordEvent implements Sink.
func (o *Outcomes) RecordEvent(event Event) {
	if event.Kind == Submitted {
		*o = append(*o, Outcome{})
	}
	if event.Job != nil {
		(*o)[event.Job.Index].ApplyEvent(event)
	}
}

// CodePreempted is the reason of an event that a preemption causes.
const CodePreempted ReasonCode = "preempted"

// IsPreemption reports whether the event stops its job by a preemption, with or without loss of progress.
func (e *Event) IsPreemption() bool {
	mayLoseWork := e.Kind == Requeued || e.Kind == Ended && e.State == Cancelled
	return e.Kind == Preempted || mayLoseWork && Clock{}.FormatReason(e.Reason).Code == CodePreempted
}
