package batch

import (
	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/resource"
)

// A footprint is the capacity that a running or suspended job uses from now to endTime. It has a placement if the
// machine has per-node state, and otherwise counts. The zero footprint is empty.
type footprint struct {
	counts    profile.Counts
	placement *resource.Placement
	endTime   sim.Time
}

// computeFootprint returns the current footprint of allocation.
func (p *Pass) computeFootprint(allocation *Allocation) footprint {
	if p.nodePlan != nil {
		return footprint{placement: p.machine.cluster.nodes.getPlacement(allocation), endTime: allocation.plannedEnd}
	}
	counts := p.profile.NewCounts()
	p.machine.cluster.pools.AddNodeCounts(counts, allocation.nodes)
	return footprint{counts: counts, endTime: allocation.plannedEnd}
}

// replaceFootprint replaces oldFootprint with newFootprint in both profiles of the pass.
func (p *Pass) replaceFootprint(oldFootprint, newFootprint footprint) {
	if p.nodePlan != nil {
		for _, targetProfile := range p.nodePlan.listProfiles() {
			if oldFootprint.placement != nil {
				targetProfile.Deallocate(0, oldFootprint.endTime, oldFootprint.placement)
			}
			if newFootprint.placement != nil {
				targetProfile.Allocate(0, newFootprint.endTime, newFootprint.placement)
			}
		}
		return
	}
	for _, targetProfile := range [...]*profile.Profile{&p.profile, p.getCommittedProfile()} {
		if oldFootprint.counts != nil {
			targetProfile.DeallocateRunning(oldFootprint.endTime, oldFootprint.counts)
		}
		if newFootprint.counts != nil {
			targetProfile.Allocate(p.Now(), newFootprint.endTime, newFootprint.counts)
		}
	}
}
