// Package reason defines the typed reasons of the CPU machine.
package reason

import (
	"fmt"
	"math"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/runqueue"
)

// The reason codes.
const (
	CodeReady          sim.ReasonCode = "ready"
	CodeDispatched     sim.ReasonCode = "dispatched"
	CodePreemption     sim.ReasonCode = "preemption"
	CodeSliceExpired   sim.ReasonCode = "quantum-expired"
	CodeContextSwitch  sim.ReasonCode = "context-switch"
	CodeIO             sim.ReasonCode = "io"
	CodeDeadlineMissed sim.ReasonCode = "deadline-missed"
)

// A Process is a job with its key under the current policy.
type Process struct {
	JobID string
	Key   runqueue.Key
}

// FormatKeyValue formats the value of key, without its label.
func FormatKeyValue(key runqueue.Key, clock sim.Clock) string {
	switch {
	case math.IsInf(key.Value, 1):
		return "none"
	case key.IsTime:
		return clock.FormatDuration(sim.Seconds(key.Value))
	}
	return format.FormatDecimal(key.Value)
}

// FormatKey returns "remaining 4", or "" for a policy without keys.
func FormatKey(key runqueue.Key, clock sim.Clock) string {
	if key.Label == "" {
		return ""
	}
	return key.Label + " " + FormatKeyValue(key, clock)
}

// formatComparison compares subjectKey with otherKey, for example "remaining 4 against 7".
func formatComparison(subjectKey, otherKey runqueue.Key, clock sim.Clock) string {
	if subjectKey.Label != otherKey.Label {
		return FormatKey(subjectKey, clock) + " against " + FormatKey(otherKey, clock)
	}
	return FormatKey(subjectKey, clock) + " against " + FormatKeyValue(otherKey, clock)
}

func listKeyFields(fieldName string, key runqueue.Key) sim.ReasonFields {
	if key.Label == "" {
		return nil
	}
	return sim.ReasonFields{sim.NewTextField(fieldName+"_name", key.Label), sim.NewFloatField(fieldName, key.Value)}
}

// Ready is the reason of a process in the ready queue.
type Ready struct {
	Key                  runqueue.Key
	Position, ReadyCount int
	Running              Process
	// SliceEnd is the end of the time slice of Running, or sim.Never.
	SliceEnd     sim.Time
	IsPreemptive bool
}

// Words implements sim.Reason.
func (r Ready) Words(clock sim.Clock) sim.Words {
	reasonText := fmt.Sprintf("it is %s of %s in the ready queue, and %s has the CPU",
		format.FormatOrdinal(r.Position), format.GroupThousands(r.ReadyCount), r.Running.JobID)
	switch {
	case r.SliceEnd != sim.Never:
		reasonText += ", with a time slice until " + clock.Format(r.SliceEnd)
	case !r.IsPreemptive:
		reasonText += " until its burst ends, as the policy does not preempt"
	}
	summary := "ready"
	if r.Key.Label != "" {
		summary += ", " + FormatKey(r.Key, clock)
		reasonText += "; " + formatComparison(r.Key, r.Running.Key, clock)
	}
	return sim.Words{Code: CodeReady, Summary: summary, Text: reasonText}
}

// Fields implements sim.StructuredReason.
func (r Ready) Fields() sim.ReasonFields {
	fields := sim.ReasonFields{
		sim.NewIntField("position", r.Position), sim.NewIntField("ready", r.ReadyCount),
		sim.NewTextField("running_job", r.Running.JobID), sim.NewTimeField("slice_end", r.SliceEnd),
	}
	return append(append(fields, listKeyFields("key", r.Key)...), listKeyFields("running_key", r.Running.Key)...)
}

// Dispatched is the reason for the assignment of an idle CPU to a process.
type Dispatched struct {
	Key             runqueue.Key
	OtherReadyCount int
}

// Words implements sim.Reason.
func (d Dispatched) Words(clock sim.Clock) sim.Words {
	reasonText := "it is the only ready process"
	switch {
	case d.OtherReadyCount == 0:
	case d.Key.Label == "":
		reasonText = fmt.Sprintf("it is the first of %s ready processes", format.GroupThousands(d.OtherReadyCount+1))
	default:
		reasonText = fmt.Sprintf("it is selected from %s ready processes, with %s",
			format.GroupThousands(d.OtherReadyCount+1), FormatKey(d.Key, clock))
	}
	return sim.Words{Code: CodeDispatched, Summary: FormatKey(d.Key, clock), Text: reasonText}
}

// Fields implements sim.StructuredReason.
func (d Dispatched) Fields() sim.ReasonFields {
	return append(sim.ReasonFields{sim.NewIntField("ready", d.OtherReadyCount+1)}, listKeyFields("key", d.Key)...)
}

// Preemption is the reason of both Preemptor and Victim when Preemptor replaces Victim on a CPU.
type Preemption struct{ Preemptor, Victim Process }

// Words implements sim.Reason.
func (p Preemption) Words(clock sim.Clock) sim.Words {
	reasonText := p.Preemptor.JobID + " preempts " + p.Victim.JobID
	if p.Preemptor.Key.Label != "" {
		reasonText += ": " + formatComparison(p.Preemptor.Key, p.Victim.Key, clock)
	}
	return sim.Words{Code: CodePreemption, Summary: "preempts " + p.Victim.JobID, Text: reasonText}
}

// Fields implements sim.StructuredReason.
func (p Preemption) Fields() sim.ReasonFields {
	fields := sim.ReasonFields{sim.NewTextField("preemptor", p.Preemptor.JobID),
		sim.NewTextField("victim", p.Victim.JobID)}
	return append(append(fields, listKeyFields("key", p.Preemptor.Key)...),
		listKeyFields("victim_key", p.Victim.Key)...)
}

// SliceExpired is the reason for a process's return to the ready queue at the end of its time slice.
type SliceExpired struct {
	RemainingBurst sim.Time
	Key            runqueue.Key
}

// Words implements sim.Reason.
func (s SliceExpired) Words(clock sim.Clock) sim.Words {
	reasonText := "its time slice has ended, with " + clock.FormatDuration(s.RemainingBurst) + " of its burst left"
	if s.Key.Label != "" {
		reasonText += "; now " + FormatKey(s.Key, clock)
	}
	return sim.Words{Code: CodeSliceExpired, Summary: "quantum expired", Text: reasonText}
}

// Fields implements sim.StructuredReason.
func (s SliceExpired) Fields() sim.ReasonFields {
	return append(sim.ReasonFields{sim.NewTimeField("remaining", s.RemainingBurst)}, listKeyFields("key", s.Key)...)
}

// ContextSwitch is the reason of a process whose context is being loaded.
type ContextSwitch struct{ EndTime sim.Time }

// Words implements sim.Reason.
func (c ContextSwitch) Words(clock sim.Clock) sim.Words {
	reasonText := "a CPU switches to it until " + clock.Format(c.EndTime)
	return sim.Words{Code: CodeContextSwitch, Summary: "context switch", Text: reasonText}
}

// Fields implements sim.StructuredReason.
func (c ContextSwitch) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTimeField("until", c.EndTime)}
}

// IOWait is the reason of a blocked process.
type IOWait struct{ EndTime sim.Time }

// Words implements sim.Reason.
func (w IOWait) Words(clock sim.Clock) sim.Words {
	endTimeText := " until " + clock.Format(w.EndTime)
	return sim.NewVerbWords(CodeIO, "blocked"+endTimeText, "blocked", " on I/O"+endTimeText)
}

// Fields implements sim.StructuredReason.
func (w IOWait) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTimeField("until", w.EndTime)}
}

// DeadlineMissed is the reason of a process that completes after its deadline.
type DeadlineMissed struct{ Deadline, EndTime sim.Time }

// Words implements sim.Reason.
func (d DeadlineMissed) Words(clock sim.Clock) sim.Words {
	return sim.NewVerbWords(CodeDeadlineMissed, "late", "completed",
		fmt.Sprintf(" %s after its deadline, %s", clock.FormatDuration(d.EndTime-d.Deadline), clock.Format(d.Deadline)))
}

// Fields implements sim.StructuredReason.
func (d DeadlineMissed) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTimeField("deadline", d.Deadline),
		sim.NewTimeField("lateness", d.EndTime-d.Deadline)}
}
