package reason

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/resource"
)

// The constant pending reasons on a machine with per-node state.
var (
	// FitsUnselected is the equivalent of NotSelected.
	FitsUnselected = sim.Words{
		Code: CodePolicy, Summary: "not selected", Text: "it fits, but the policy does not start it",
	}
	// FitsBehindStarts is the equivalent of BehindStartingJobs.
	FitsBehindStarts = sim.Words{
		Code: CodeBehind, Summary: "others start first",
		Text: "its resources are free, but jobs ahead of it start first at the next pass",
	}
)

// A Placement summarizes the nodes and resources allocated to a job.
type Placement struct {
	// Nodes is the name of one node, or a NodeList.
	Nodes string
	// Amount is the total allocation, or zero if the nodes are allocated exclusively.
	Amount resource.Vector
}

// String returns "2 CPUs and 8G of memory on n1", or "all of n1".
func (p Placement) String() string {
	if p.Amount.IsZero() {
		return "all of " + p.Nodes
	}
	return formatAmounts(p.Amount) + " on " + p.Nodes
}

// Fields returns the nodes and the amounts. Memory is in MiB.
func (p Placement) Fields() sim.ReasonFields {
	return append(listAmountFields("", p.Amount), sim.NewTextField("on", p.Nodes))
}

// PlacedInOrder is the start reason of the first job in the queue, on a machine with per-node state.
type PlacedInOrder struct{ Placement }

// Words implements sim.Reason.
func (r PlacedInOrder) Words(sim.Clock) sim.Words {
	return newStartWords(sim.CodeInOrder, "first in the queue", ": first in the queue, with "+r.String())
}

// BackfillSpareResources is the start reason of a job that runs past ShadowTime, on resources that the reservation does
// not use.
type BackfillSpareResources struct {
	HeadJobID  string
	ShadowTime sim.Time
	Placement  Placement
}

// Words implements sim.Reason.
func (r BackfillSpareResources) Words(clock sim.Clock) sim.Words {
	continuation := fmt.Sprintf(" ahead of %s: it runs past %s, with %s that %s does not need",
		r.HeadJobID, clock.Format(r.ShadowTime), r.Placement, r.HeadJobID)
	return newStartWords(CodeBackfillSpare, "beside "+r.HeadJobID+"'s reservation", continuation)
}

// Fields implements sim.StructuredReason.
func (r BackfillSpareResources) Fields() sim.ReasonFields {
	return append(r.Placement.Fields(),
		sim.NewTextField("head_job", r.HeadJobID), sim.NewTimeField("shadow_time", r.ShadowTime))
}

// An Overlap describes a job that runs until Until, on resources that are reserved for ReservedJobID from
// ReservedStart.
type Overlap struct {
	ReservedJobID        string
	ReservedStart, Until sim.Time
}

func (o Overlap) convertToConflict() ReservationConflict {
	return ReservationConflict{
		ReservedJobID: o.ReservedJobID, ReservedStart: o.ReservedStart, Overlap: o.Until - o.ReservedStart,
	}
}

// Fields returns the id, the start and the overlap of the reservation.
func (o Overlap) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTextField("delayed_job", o.ReservedJobID), sim.NewTimeField("shadow_time", o.ReservedStart),
		sim.NewTimeField("overlap", o.Until-o.ReservedStart),
	}
}

// OverlapsReservation is DelaysReservation on a machine with per-node state.
type OverlapsReservation struct{ Overlap }

// Words implements sim.Reason.
func (r OverlapsReservation) Words(clock sim.Clock) sim.Words {
	return newStartWords(CodeDelays, "delays "+r.ReservedJobID,
		", though it runs "+r.convertToConflict().formatOverlap(clock))
}

// WouldDelayOnNode is the reason of a job that fits on NodeName now, but would conflict with a reservation on that
// node.
type WouldDelayOnNode struct {
	Overlap
	NodeName string
	// Required is the job's request of the resource Binding, or zero for a whole-node job. Spare is the unreserved
	// amount.
	Binding         resource.Kind
	Required, Spare int64
}

// Words implements sim.Reason.
func (r WouldDelayOnNode) Words(clock sim.Clock) sim.Words {
	explanation := fmt.Sprintf("it fits on %s now, but it would run %s", r.NodeName,
		r.convertToConflict().formatOverlap(clock))
	if r.Required > 0 {
		explanation += fmt.Sprintf(", which leaves %s of the %s requested",
			r.Binding.FormatQuantity(r.Spare), r.Binding.FormatAmount(r.Required))
	}
	return sim.Words{Code: CodeWouldDelay, Summary: "would delay " + r.ReservedJobID, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r WouldDelayOnNode) Fields() sim.ReasonFields {
	fields := append(r.Overlap.Fields(), sim.NewTextField("node", r.NodeName))
	if r.Required > 0 {
		fields = append(fields,
			sim.NewTextField("resource", r.Binding.Key()), sim.NewFloatField("spare", r.Binding.ToNumber(r.Spare)))
	}
	return fields
}

// LockedResources is the reason of a job that is blocked only by an advance reservation.
type LockedResources struct{ Conflict LockConflict }

// Words implements sim.Reason.
func (r LockedResources) Words(clock sim.Clock) sim.Words {
	conflict := r.Conflict
	explanation := fmt.Sprintf("it fits now, but with its limit it would overlap lock %s at %s", conflict.LockID,
		clock.Format(conflict.At))
	if conflict.IsActive {
		explanation = fmt.Sprintf("it would fit, but lock %s has %s until %s", conflict.LockID, conflict.LockedNodes,
			clock.Format(conflict.At))
	}
	return sim.Words{Code: CodeLock, Summary: "lock " + conflict.LockID, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r LockedResources) Fields() sim.ReasonFields {
	timeFieldName := "lock_start"
	if r.Conflict.IsActive {
		timeFieldName = "lock_end"
	}
	return sim.ReasonFields{sim.NewTextField("lock", r.Conflict.LockID), sim.NewTimeField(timeFieldName, r.Conflict.At)}
}
