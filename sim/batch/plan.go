package batch

import (
	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
)

// A Plan stores the reservations of a policy between passes, in order of arrival. The zero Plan is empty.
type Plan struct {
	reservations slotList

	// profile is the availability profile at the last Save. It only avoids the cost of reserving each slot again.
	profile profile.Profile
	pools   *profile.Pools
	// profileVersion is the cluster state's profileVersion at the last Save, or 0 if profile is not valid.
	profileVersion int

	compressor *profile.Compressor
}

// Clone returns an independent copy.
func (p *Plan) Clone() Plan {
	clone := Plan{reservations: p.reservations.cloneList(), pools: p.pools, profileVersion: p.profileVersion}
	if p.profileVersion > 0 {
		clone.profile.CopyFrom(&p.profile)
	}
	return clone
}

// Clear removes all reservations. It must precede Restore.
func (p *Plan) Clear() { p.reservations = slotList{} }

// Restore removes the reservations of the jobs that have left the queue, and reserves the other slots in pass. It must
// precede every decision and reservation of pass.
func (p *Plan) Restore(pass *Pass) {
	departures := pass.Events().Departures()
	for _, departure := range departures {
		slot, isReserved := p.reservations.removeJob(departure.Job)
		if isReserved && p.profileVersion > 0 && slot.At != sim.Never {
			p.profile.Deallocate(slot.At, slot.computeEnd(), slot.convertCounts(p.pools))
			p.profile.ReadAllDeltas()
		}
	}
	if p.reservations.isEmpty() || p.profileVersion != pass.machine.cluster.profileVersion || pass.trace != nil {
		for slot := range p.reservations.listSlots() {
			pass.Reserve(slot)
		}
		return
	}
	pass.profile.MoveFrom(&p.profile)
	p.profileVersion = 0
	pass.profile.AdvanceTo(pass.Now())
	for _, departure := range departures {
		if allocation := departure.Allocation; allocation != nil && allocation.plannedEnd > pass.Now() {
			releasedFootprint := pass.computeFootprint(allocation)
			pass.profile.DeallocateRunning(releasedFootprint.endTime, releasedFootprint.counts)
		}
	}
	if pass.explainer.IsObserved() {
		for slot := range p.reservations.listSlots() {
			pass.logReservation(slot)
		}
	}
}

// Reserve reserves slot in pass and in later passes. Its job must not have a reservation.
func (p *Plan) Reserve(pass *Pass, slot Slot) {
	pass.Reserve(slot)
	p.reservations.insertSlot(slot)
}

// Compress moves each reservation, in order, to the earliest time at which it does not conflict with the others.
func (p *Plan) Compress(pass *Pass) {
	if p.reservations.isEmpty() {
		return
	}
	if pass.trace != nil || pass.nodePlan != nil || pass.profile.HasMultiplePools() ||
		p.reservations.hasUnscheduledSlot() {
		p.reservations.updateSlots(func(slot Slot) Slot { return replanSlot(pass, slot) })
		return
	}
	if p.compressor == nil {
		p.compressor = new(profile.Compressor)
	}
	previousGroups := p.reservations.groups
	p.reservations.setGroups(p.compressor.Compress(&pass.profile, previousGroups))
	if pass.explainer.IsObserved() {
		for slot := range p.reservations.listMovedSlots(previousGroups) {
			pass.reservationLog.appendRemoval(slot.Job)
			pass.logReservation(slot)
		}
	}
}

// replanSlot is the general case of Compress for one slot. It supports several pools, nodes and traces.
func replanSlot(pass *Pass, slot Slot) Slot {
	pass.Unreserve(slot)
	if earliestSlot := pass.Earliest(slot.Job); earliestSlot.At <= slot.At {
		slot = earliestSlot
	}
	pass.Reserve(slot)
	return slot
}

// StartDueJobs starts the jobs that are reserved for the current time. It returns the time of the next reservation, or
// Never.
func (p *Plan) StartDueJobs(pass *Pass) (nextStart sim.Time) {
	return p.reservations.removeDueSlots(pass.Now(), pass.StartReserved)
}

// Save stores the profile of pass. It must be the last call of the pass that uses the profile.
func (p *Plan) Save(pass *Pass) {
	if pass.nodePlan != nil || p.reservations.isEmpty() {
		p.profileVersion = 0
		return
	}
	if pass.explainer.isDryRun { // The reasons are derived from the profile after the pass.
		p.profile.CopyFrom(&pass.profile)
	} else {
		p.profile.MoveFrom(&pass.profile)
	}
	p.pools, p.profileVersion = pass.machine.cluster.pools, pass.machine.cluster.profileVersion
}
