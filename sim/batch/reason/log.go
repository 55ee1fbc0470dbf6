package reason

import (
	"cmp"
	"fmt"

	"schedlab/sim"
	"schedlab/sim/format"
)

// The constant entries of the event log and of the decision trace.
var (
	JobHeld       = sim.Words{Text: "held"}
	JobReleased   = sim.Words{Text: "released"}
	ByCommand     = sim.Words{Text: "by a command"}
	FitsNow       = sim.Words{Code: CodeFits, Summary: "fits now", Text: "it fits now"}
	ClaimReleased = sim.Words{Code: CodeReleases, Text: "releases the nodes that it held"}
)

// Resized is the reason of a resize event. The code and the summary are copied from Cause, which may be nil.
type Resized struct {
	OldSize, NewSize int
	Cause            sim.Reason
}

// Words implements sim.Reason.
func (r Resized) Words(clock sim.Clock) sim.Words {
	formattedCause := clock.FormatReason(r.Cause)
	explanation := fmt.Sprintf("from %d to %d", r.OldSize, r.NewSize)
	if formattedCause.Text != "" {
		explanation += ", " + formattedCause.Text
	}
	return sim.Words{Code: formattedCause.Code, Summary: formattedCause.Summary, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r Resized) Fields() sim.ReasonFields {
	sizeFields := sim.ReasonFields{sim.NewIntField("old_size", r.OldSize), sim.NewIntField("new_size", r.NewSize)}
	return mergeFields(sizeFields, sim.GetReasonFields(r.Cause))
}

// AppliedDecision is the decision trace's entry for a decision whose effect is Event: a start, a resize, or a note
// on a node claim.
type AppliedDecision struct{ Event sim.Event }

// Words implements sim.Reason.
func (r AppliedDecision) Words(clock sim.Clock) sim.Words {
	formattedCause, explanation := clock.FormatReason(r.Event.Reason), r.Event.Format(clock)
	formattedReason := sim.Words{Code: formattedCause.Code, Summary: cmp.Or(formattedCause.Summary, explanation),
		Text: explanation}
	if r.Event.Kind == sim.Resized {
		formattedReason.Code = cmp.Or(formattedReason.Code, CodeResized)
	}
	return formattedReason
}

// Fields implements sim.StructuredReason.
func (r AppliedDecision) Fields() sim.ReasonFields { return sim.GetReasonFields(r.Event.Reason) }

// NodesClaimed is the decision trace's entry for a claim of Nodes.
type NodesClaimed struct{ Nodes sim.NodeSet }

// Words implements sim.Reason.
func (r NodesClaimed) Words(sim.Clock) sim.Words {
	return sim.Words{Code: CodeHolds, Text: "holds nodes " + r.Nodes.String()}
}

// Fields implements sim.StructuredReason.
func (r NodesClaimed) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("nodes", r.Nodes.String())}
}

// NodeStateChanged is the log entry for a failure or a repair of Nodes.
type NodeStateChanged struct {
	Nodes    NodeList
	IsRepair bool
}

// Words implements sim.Reason.
func (r NodeStateChanged) Words(sim.Clock) sim.Words {
	if r.IsRepair {
		return sim.Words{Text: r.Nodes.String() + " repaired"}
	}
	return sim.Words{Text: r.Nodes.String() + " failed"}
}

// Fields implements sim.StructuredReason.
func (r NodeStateChanged) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("nodes", r.Nodes.Nodes.String())}
}

// LockAdded is the log entry for a new advance reservation.
type LockAdded struct {
	LockID string
	// Size is the formatted request: "nodes 0-3" or "72 T and 8 W".
	Size        string
	From, Until sim.Time
}

// Words implements sim.Reason.
func (r LockAdded) Words(clock sim.Clock) sim.Words {
	return sim.Words{
		Text: fmt.Sprintf("lock %s: %s from %s until %s",
			r.LockID, r.Size, clock.Format(r.From), clock.Format(r.Until)),
	}
}

// Fields implements sim.StructuredReason.
func (r LockAdded) Fields() sim.ReasonFields {
	return listLockFields(r.LockID, r.From, r.Until, sim.NewTextField("size", r.Size))
}

// LockBoundary is the log entry for the start or the end of an advance reservation.
type LockBoundary struct {
	LockID string
	IsEnd  bool
}

// Words implements sim.Reason.
func (r LockBoundary) Words(sim.Clock) sim.Words {
	if r.IsEnd {
		return sim.Words{Text: "lock " + r.LockID + " ends"}
	}
	return sim.Words{Text: "lock " + r.LockID + " begins"}
}

// Fields implements sim.StructuredReason.
func (r LockBoundary) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("lock", r.LockID)}
}

// Stalled is the notice for a run that was stopped at time At, after PassCount passes without progress.
type Stalled struct {
	At        sim.Time
	PassCount int
	// WakeupLocation is the source location of the policy's wake-up request, or empty if it is unknown.
	WakeupLocation string
}

// Words implements sim.Reason.
func (r Stalled) Words(clock sim.Clock) sim.Words {
	explanation := fmt.Sprintf("stopped at %s: %s consecutive passes started nothing, with no running or future jobs",
		clock.Format(r.At), format.GroupThousands(r.PassCount))
	if r.WakeupLocation != "" {
		explanation = r.WakeupLocation + ": " + explanation
	}
	return sim.Words{Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r Stalled) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTimeField("stopped_at", r.At), sim.NewIntField("pass_count", r.PassCount)}
}
