package reason

import (
	"fmt"

	"schedlab/sim"
)

// Joined is a Primary reason followed by the text of a Secondary reason. It has the code and the summary of Primary.
type Joined struct{ Primary, Secondary sim.Reason }

// Words implements sim.Reason.
func (r Joined) Words(clock sim.Clock) sim.Words {
	formattedReason := r.Primary.Words(clock)
	formattedReason.Text += "; " + r.Secondary.Words(clock).Text
	return formattedReason
}

// Fields implements sim.StructuredReason.
func (r Joined) Fields() sim.ReasonFields {
	return mergeFields(sim.GetReasonFields(r.Primary), sim.GetReasonFields(r.Secondary))
}

// Reserved is the pending reason Cause, followed by the job's reservation.
type Reserved struct {
	Cause       sim.Reason
	Reservation Reservation
}

// Words implements sim.Reason.
func (r Reserved) Words(clock sim.Clock) sim.Words {
	formattedReason, formattedReservation := r.Cause.Words(clock), r.Reservation.Words(clock)
	formattedReason.Summary = formattedReservation.Summary
	formattedReason.Text += "; " + formattedReservation.Text
	return formattedReason
}

// Fields implements sim.StructuredReason.
func (r Reserved) Fields() sim.ReasonFields {
	return mergeFields(sim.GetReasonFields(r.Cause), r.Reservation.Fields())
}

// ShorterLimitStarts is the pending reason Cause, followed by MaxLimit, the longest time limit with which the job would
// start now.
type ShorterLimitStarts struct {
	Cause    sim.Reason
	MaxLimit sim.Time
}

// Words implements sim.Reason.
func (r ShorterLimitStarts) Words(clock sim.Clock) sim.Words {
	formattedReason := r.Cause.Words(clock)
	formattedReason.Text += fmt.Sprintf(". With a limit of %v or less it would start now", r.MaxLimit)
	return formattedReason
}

// Fields implements sim.StructuredReason.
func (r ShorterLimitStarts) Fields() sim.ReasonFields {
	return mergeFields(sim.GetReasonFields(r.Cause), sim.ReasonFields{sim.NewTimeField("max_start_limit", r.MaxLimit)})
}

// Evaluated is a formatted reason, which references no simulator state.
type Evaluated struct {
	Formatted sim.Words
	Values    sim.ReasonFields
}

// EvaluateReason formats sourceReason, which may be nil, and reads its fields.
func EvaluateReason(sourceReason sim.Reason, clock sim.Clock) Evaluated {
	return Evaluated{clock.FormatReason(sourceReason), sim.GetReasonFields(sourceReason)}
}

// Words implements sim.Reason.
func (r Evaluated) Words(sim.Clock) sim.Words { return r.Formatted }

// Fields implements sim.StructuredReason.
func (r Evaluated) Fields() sim.ReasonFields { return r.Values }
