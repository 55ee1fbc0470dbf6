package reason

import (
	"schedlab/sim"
)

// A ReleaseKind is the kind of event that frees the nodes for a reservation.
type ReleaseKind uint8

// The release kinds.
const (
	UnknownRelease  ReleaseKind = iota
	JobEnds                     // a running job without a time limit ends
	JobReachesLimit             // a running job reaches its time limit
	LockEnds                    // an advance reservation ends
	ReservationEnds             // the reservation of another waiting job ends
)

// A Release is the event that frees the nodes for a reservation.
type Release struct {
	Kind ReleaseKind
	// ID identifies the job or the advance reservation.
	ID string
}

// formatClause returns ", when A ends", or "" for an UnknownRelease.
func (r Release) formatClause() string {
	switch r.Kind {
	case JobEnds:
		return ", when " + r.ID + " ends"
	case JobReachesLimit:
		return ", when " + r.ID + " reaches its limit"
	case LockEnds:
		return ", when lock " + r.ID + " ends"
	case ReservationEnds:
		return ", when " + r.ID + "'s reservation ends"
	default:
		return ""
	}
}

// A Reservation is the planned start of a waiting job.
type Reservation struct {
	At      sim.Time
	Release Release
	// ExcludingPeriod is the name of the period at time At, if that period does not allow the job's limit.
	ExcludingPeriod string
}

// Words implements sim.Reason.
func (r Reservation) Words(clock sim.Clock) sim.Words {
	startText := clock.Format(r.At)
	explanation := "reserved for " + startText + r.Release.formatClause()
	if r.ExcludingPeriod != "" {
		explanation += ", though by then the " + r.ExcludingPeriod + " period will not admit it"
	}
	return sim.Words{Code: CodeReserved, Summary: "reserved " + startText, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r Reservation) Fields() sim.ReasonFields {
	fields := sim.ReasonFields{sim.NewTimeField("reserved_start", r.At)}
	switch r.Release.Kind {
	case UnknownRelease:
	case LockEnds:
		fields = append(fields, sim.NewTextField("reserved_after_lock", r.Release.ID))
	default:
		fields = append(fields, sim.NewTextField("reserved_after_job", r.Release.ID))
	}
	if r.ExcludingPeriod != "" {
		fields = append(fields, sim.NewTextField("excluding_period", r.ExcludingPeriod))
	}
	return fields
}

// Replanned is a reservation that replaces an earlier reservation at PreviousStart in the same pass.
type Replanned struct {
	Reservation   Reservation
	PreviousStart sim.Time
}

// Words implements sim.Reason.
func (r Replanned) Words(clock sim.Clock) sim.Words {
	formattedReason := r.Reservation.Words(clock)
	if r.PreviousStart == r.Reservation.At {
		formattedReason.Text = "planned again, and still " + formattedReason.Text
	} else {
		formattedReason.Text = "moved from " + clock.Format(r.PreviousStart) + ", and now " + formattedReason.Text
	}
	return formattedReason
}

// Fields implements sim.StructuredReason.
func (r Replanned) Fields() sim.ReasonFields {
	return append(r.Reservation.Fields(), sim.NewTimeField("previous_start", r.PreviousStart))
}
