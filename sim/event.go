package sim

import "schedlab/sim/resource"

// EventKind is the type of an Event.
type EventKind uint8

// The event kinds.
const (
	Submitted EventKind = iota
	Started
	Backfilled // started ahead of a waiting job
	Resized
	Requeued  // stopped with its progress discarded; the next run is a new start
	Preempted // stopped with its progress preserved
	Resumed   // running again after Preempted
	Ended
	Note   // any other log entry, such as an advance reservation or a policy's message
	Notice // a scripted command that was rejected
)

// eventVerbs maps each EventKind that has a constant verb to that verb.
var eventVerbs = [Notice + 1]string{
	Submitted: "submitted", Started: "started", Backfilled: "backfilled", Resized: "resized", Requeued: "requeued",
	Preempted: "preempted", Resumed: "resumed",
}

// An Event is an entry of the event log.
type Event struct {
	At Time
	// Job is nil for an event that concerns the whole machine.
	Job *Job
	// Reason is the cause of the event, or the content of a Note. It may be nil.
	Reason Reason
	// Lanes is the job's allocation after a start, a resume or a resize, if the machine tracks it.
	Lanes NodeSet
	// Placement contains the resource amounts on each of Lanes. It is nil if the lanes are allocated exclusively.
	Placement *resource.Placement
	// Wait is the total time in which the job was not running, in the Ended event of a completed or killed job.
	Wait Time
	Kind EventKind
	// State is the job's final state, in an Ended event.
	State State
	// Measured is set in an Ended event if the wait and response metrics include the job.
	Measured bool
	// IsVoluntary is set in a Preempted event if the job has stopped to wait for I/O.
	IsVoluntary bool
}

// IsStart reports whether the event starts its job.
func (e Event) IsStart() bool { return e.Kind == Started || e.Kind == Backfilled }

// Verb returns the past-tense name of the event: "submitted", "backfilled", "killed". It is empty for a note.
func (e Event) Verb() string {
	if e.Kind == Ended {
		return e.State.String()
	}
	if e.IsVoluntary {
		return "blocked"
	}
	return eventVerbs[e.Kind]
}

// Format returns the event's verb and reason, without its time or its job.
func (e Event) Format(clock Clock) string {
	verb := e.Verb()
	reason := clock.FormatReason(e.Reason)
	switch {
	case verb == "" || reason.Text == "":
		return verb + reason.Text
	case reason.Continuation != "":
		return verb + reason.Continuation
	case e.Kind == Resized:
		return verb + " " + reason.Text
	}
	return verb + ": " + reason.Text
}
