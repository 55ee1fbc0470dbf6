package reason

import (
	"fmt"

	"schedlab/sim"
)

// InitiallyRunning is the start reason of a job that was running when the trace's time window began.
var InitiallyRunning = newStartWords(CodeCarriedOver, "already running",
	" before the trace's time window, and continues")

func newStartWords(code sim.ReasonCode, summary, continuation string) sim.Words {
	return sim.NewVerbWords(code, summary, "started", continuation)
}

// InOrder is the start reason of the first job in the queue.
type InOrder struct{ FreeNodes NodeCount }

// Words implements sim.Reason.
func (r InOrder) Words(sim.Clock) sim.Words {
	verb := "were"
	if r.FreeNodes.Count == 1 {
		verb = "was"
	}
	return newStartWords(sim.CodeInOrder, "first in the queue",
		fmt.Sprintf(": first in the queue, and %s %s free", r.FreeNodes, verb))
}

// Fields implements sim.StructuredReason.
func (r InOrder) Fields() sim.ReasonFields { return r.FreeNodes.listFields("free_nodes") }

// OutOfOrder is the reason of a start ahead of the first job in the queue, which has no reservation.
type OutOfOrder struct{ HeadJobID string }

// Words implements sim.Reason.
func (r OutOfOrder) Words(sim.Clock) sim.Words {
	return newStartWords(CodeOutOfOrder, "ahead of "+r.HeadJobID, " ahead of "+r.HeadJobID+", which has no reservation")
}

// Fields implements sim.StructuredReason.
func (r OutOfOrder) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("head_job", r.HeadJobID)}
}

// BackfillShort is the start reason of a job that ends by ShadowTime, the reservation of the first job in the queue.
type BackfillShort struct {
	HeadJobID              string
	ShadowTime, PlannedEnd sim.Time
}

// Words implements sim.Reason.
func (r BackfillShort) Words(clock sim.Clock) sim.Words {
	shadowTime := clock.Format(r.ShadowTime)
	continuation := fmt.Sprintf(" ahead of %s: it ends by %s, before %s's reservation at %s",
		r.HeadJobID, clock.Format(r.PlannedEnd), r.HeadJobID, shadowTime)
	return newStartWords(CodeBackfillShort, "ends before "+r.HeadJobID+"'s "+shadowTime, continuation)
}

// Fields implements sim.StructuredReason.
func (r BackfillShort) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTextField("head_job", r.HeadJobID),
		sim.NewTimeField("shadow_time", r.ShadowTime), sim.NewTimeField("planned_end", r.PlannedEnd),
	}
}

// BackfillSpare is the start reason of a job that runs past ShadowTime, on nodes that the reservation does not use.
type BackfillSpare struct {
	HeadJobID  string
	ShadowTime sim.Time
	Nodes      NodeCount
}

// Words implements sim.Reason.
func (r BackfillSpare) Words(clock sim.Clock) sim.Words {
	continuation := fmt.Sprintf(" ahead of %s: it runs past %s, on %s that %s does not need",
		r.HeadJobID, clock.Format(r.ShadowTime), r.Nodes, r.HeadJobID)
	return newStartWords(CodeBackfillSpare, "on nodes that "+r.HeadJobID+" spares", continuation)
}

// Fields implements sim.StructuredReason.
func (r BackfillSpare) Fields() sim.ReasonFields {
	return append(r.Nodes.listFields("nodes"),
		sim.NewTextField("head_job", r.HeadJobID), sim.NewTimeField("shadow_time", r.ShadowTime))
}

// DelaysReservation is the reason of a start that delays a reservation. No built-in policy delays a reservation.
type DelaysReservation struct{ ReservationConflict }

// Words implements sim.Reason.
func (r DelaysReservation) Words(clock sim.Clock) sim.Words {
	continuation := fmt.Sprintf(", though it runs %s, and needs %s where %s spare",
		r.formatOverlap(clock), r.Required, r.formatAvailableCount())
	return newStartWords(CodeDelays, "delays "+r.ReservedJobID, continuation)
}

// InOwnLock is the start reason of a job that is assigned to an advance reservation.
type InOwnLock struct{ LockID string }

// Words implements sim.Reason.
func (r InOwnLock) Words(sim.Clock) sim.Words {
	return newStartWords(CodeLock, "in its lock", ": lock "+r.LockID+" reserved these nodes for it")
}

// Fields implements sim.StructuredReason.
func (r InOwnLock) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("lock", r.LockID)}
}
