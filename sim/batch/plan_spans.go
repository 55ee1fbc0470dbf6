package batch

import (
	"schedlab/sim"
	"schedlab/sim/batch/internal/layout"
	"schedlab/sim/batch/internal/profile"
)

// maxReservationSpans is the number of reservations, earliest first, that ListPlanSpans includes.
const maxReservationSpans = 1000

func (d *DryRun) newChart() layout.Chart {
	return layout.Chart{Pools: d.machine.cluster.pools, IdleNodes: &d.machine.cluster.idleNodes}
}

// ListPlanSpans returns the future spans of the allocations, the advance reservations, the starts and reservations
// of the dry run, and the failed nodes.
func (d *DryRun) ListPlanSpans() []sim.Span {
	machine, now := d.machine, d.machine.Now()
	reservedSlots := d.slots.listEarliest(maxReservationSpans)
	// The extra capacity is for reservations and backfill windows.
	spans := make([]sim.Span, 0, len(d.allocations)*9/8+len(reservedSlots))
	for _, allocation := range d.allocations {
		span := sim.Span{
			Job: allocation.Job.getSpec(), Lanes: allocation.nodes, From: now, To: allocation.plannedEnd,
			Activity: sim.Planned,
		}
		spans = appendPlacedSpans(spans, span, allocation.placement)
	}
	for _, job := range d.ListSuspendedJobs() {
		spans = job.appendSuspendedSpans(spans, now, sim.Never)
	}
	var unplacedSpans []layout.UnplacedSpan
	for _, entry := range machine.reservations.entries {
		span := entry.buildSpan(entry.Until)
		span.From = max(entry.From, now)
		switch {
		case entry.isActive:
			spans = append(spans, span)
		case d.HasNodeState():
			span.Lanes = entry.plannedNodes
			spans = append(spans, span)
		default:
			unplacedSpans = append(unplacedSpans, layout.UnplacedSpan{Span: span, Counts: entry.counts})
		}
	}
	var slots []Slot
	for _, decision := range d.pass.decisions {
		if job := decision.job; decision.kind == startDecision && decision.nodes != nil {
			span := sim.Span{Job: job.getSpec(), From: now, To: now + job.estimate, Activity: sim.Reserved}
			span.Lanes = decision.nodes // The policy has selected specific nodes.
			spans = append(spans, span)
		} else if decision.kind == startDecision {
			slots = append(slots, Slot{
				Job: job, At: now, duration: job.estimate,
				counts: decision.counts, pools: machine.cluster.pools, placement: decision.placement,
			})
		}
	}
	var placedSpans []sim.Span
	for _, slot := range append(slots, reservedSlots...) {
		span := sim.Span{Job: slot.Job.getSpec(), From: slot.At, To: slot.computeEnd(), Activity: sim.Reserved}
		if slot.placement != nil {
			span.Lanes = profile.ListPlacementNodes(slot.placement)
			placedSpans = appendPlacedSpans(placedSpans, span, slot.placement)
			continue
		}
		counts := slot.convertCounts(machine.cluster.pools)
		unplacedSpans = append(unplacedSpans, layout.UnplacedSpan{Span: span, Counts: counts.ConvertToSparse()})
	}
	spans = append(d.newChart().PlaceSpans(spans, unplacedSpans), placedSpans...)
	if len(machine.cluster.downNodes) > 0 {
		spans = append(spans, buildOutageSpan(nodeInterval{machine.cluster.downNodes, now}, sim.Never))
	}
	return spans
}

// buildHypotheticalSpan returns the span that job would occupy if it started now.
func (d *DryRun) buildHypotheticalSpan(job *Job) *sim.Span {
	if d.HasNodeState() {
		return d.buildPlacedHypotheticalSpan(job)
	}
	busyNodes := func(yield func(sim.NodeSet) bool) {
		for _, allocation := range d.allocations {
			if !yield(allocation.nodes) {
				return
			}
		}
	}
	claimedNodes, now := d.machine.cluster.claimByJob[job.origin].listNodes(), d.machine.Now()
	lanes := d.newChart().PlaceRequest(job.getRequest(), claimedNodes, busyNodes)
	return &sim.Span{Job: job.getSpec(), Lanes: lanes, From: now, To: now + job.limit, Activity: sim.Planned}
}
