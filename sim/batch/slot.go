package batch

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/resource"
)

// A Slot is a planned start of a job, with the pools that it uses.
type Slot struct {
	Job *Job
	// At is sim.Never if the job fits at no time.
	At sim.Time
	// duration is the job's estimate when the slot was found.
	duration sim.Time
	// counts refers to pools, the partition of the nodes when the slot was found.
	counts profile.Counts
	pools  *profile.Pools
	// placement replaces counts on a machine with per-node state, and in a slot from Placer.ReserveNodes, whose
	// shares have no tasks.
	placement *resource.Placement
}

// newGroup returns the group that consists of s.
func (s *Slot) newGroup() profile.Group {
	shape := profile.Shape{NodeCount: int32(s.counts.Sum()), Duration: s.duration}
	return profile.Group{Start: s.At, Shape: shape, Count: 1}
}

// hasSameNodes reports whether s and other, which are slots of one job, differ at most in their start.
func (s *Slot) hasSameNodes(other *Slot) bool {
	return s.duration == other.duration && s.pools == other.pools && s.placement == other.placement &&
		slices.Equal(s.counts, other.counts)
}

func (s *Slot) computeEnd() sim.Time { return min(s.At+s.duration, sim.Never) }

// isDisplayOnly reports whether the slot is from Placer.ReserveNodes.
func (s *Slot) isDisplayOnly() bool {
	return s.placement != nil && len(s.placement.Shares) > 0 && s.placement.Shares[0].Tasks == 0
}

// convertCounts returns the slot's node counts, converted to pools.
func (s *Slot) convertCounts(pools *profile.Pools) profile.Counts {
	if s.placement != nil {
		return pools.CountNodes(profile.ListPlacementNodes(s.placement))
	}
	if s.pools == pools {
		return s.counts
	}
	return pools.ConvertCounts(s.counts.ConvertToSparse(), s.pools).ConvertToDense(pools)
}

// newSlot returns the slot of job at startTime, with the per-pool node counts in counts.
func (p *Pass) newSlot(job *Job, startTime sim.Time, counts profile.Counts) Slot {
	return Slot{Job: job, At: startTime, duration: job.estimate, counts: counts, pools: p.machine.cluster.pools}
}

// A reservationLog lists the reservations of an observed pass, in order. A slot at sim.Never records the removal of
// its job's reservation.
type reservationLog []Slot

func (l *reservationLog) appendSlot(slot Slot) {
	if len(*l) == cap(*l) { // append grows a long slice by only a quarter, and so copies each slot about five times.
		*l = slices.Grow(*l, len(*l))
	}
	*l = append(*l, slot)
}

func (l *reservationLog) appendRemoval(job *Job) { l.appendSlot(Slot{Job: job, At: sim.Never}) }

// findStart returns the start time of the current reservation of job, which must be an origin, or Never.
func (l reservationLog) findStart(job *Job) sim.Time {
	for _, slot := range slices.Backward(l) {
		if slot.Job.origin == job {
			return slot.At
		}
	}
	return sim.Never
}

// findPreviousStart is findStart, but ignores removals.
func (l reservationLog) findPreviousStart(job *Job) sim.Time {
	for _, slot := range slices.Backward(l) {
		if slot.Job.origin == job && slot.At != sim.Never {
			return slot.At
		}
	}
	return sim.Never
}

// listCurrent returns the reservations that have not been removed or replaced, sorted by start and then by arrival.
func (l reservationLog) listCurrent() []Slot { return l.buildIndex().listEarliest(len(l)) }
