package batch

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/reason"
)

// A profileConflict is the first time at which a job that started now would lack nodes in the profile of a pass.
// It is also a lazy reason: the search for the delayed reservation runs only when the reason is read.
type profileConflict struct {
	pass *Pass
	job  *Job
	// conflictTime is sim.Never if there is no conflict.
	conflictTime sim.Time
	shortage     profile.Shortage
	// logLength is the length of the pass's reservationLog when the conflict was found.
	logLength int
}

// newProfileConflict finds the conflict of job, and treats ownReservation, which may be zero, as free.
func newProfileConflict(pass *Pass, job *Job, ownReservation profile.Usage) profileConflict {
	conflictTime, shortage := pass.profile.FindConflict(job.getRequest(), ownReservation)
	return profileConflict{pass: pass, job: job, conflictTime: conflictTime, shortage: shortage,
		logLength: len(pass.reservationLog)}
}

// recordConflict sets the fallback reason of a job for which Pass.Fits is false, from the current profile.
func (e *Explainer) recordConflict(job *Job) {
	if e.pass.nodePlan != nil || job.nodeCount > e.pass.machine.CountIdleNodes() {
		return
	}
	if conflict := newProfileConflict(e.pass, job, profile.Usage{}); conflict.conflictTime != sim.Never {
		e.SetFallbackReason(job, conflict)
	}
}

// findDelayedReservation returns the latest-starting reservation that has nodes of type c.shortage.NodeType at
// c.conflictTime.
func (c profileConflict) findDelayedReservation() (conflict reason.ReservationConflict, isFound bool) {
	var delayedSlot Slot
	pools := c.pass.machine.cluster.pools
	isIgnored := map[*Job]bool{c.job.origin: true}
	for _, slot := range slices.Backward(c.pass.reservationLog[:c.logLength]) {
		if slot.At == sim.Never {
			isIgnored[slot.Job.origin] = true
			continue
		}
		coversConflict := slot.At <= c.conflictTime && c.conflictTime < slot.computeEnd()
		if coversConflict && slot.At >= delayedSlot.At && !isIgnored[slot.Job.origin] &&
			pools.SumByType(slot.convertCounts(pools), c.shortage.NodeType) > 0 {
			delayedSlot = slot
		}
	}
	if delayedSlot.Job == nil {
		return conflict, false
	}
	return reason.ReservationConflict{
		Shortage:      c.pass.machine.config.labelShortage(c.shortage),
		ReservedJobID: delayedSlot.Job.ID(),
		ReservedStart: delayedSlot.At,
		Overlap:       c.pass.Now() + c.job.estimate - delayedSlot.At,
	}, true
}

func (c profileConflict) resolveReason() sim.StructuredReason {
	freeNodes := c.pass.explainer.labelIdleNodes(c.shortage.NodeType)
	if conflict, isFound := c.findDelayedReservation(); isFound {
		return reason.WouldDelay{ReservationConflict: conflict, FreeNodes: freeNodes, ShortageAt: c.conflictTime}
	}
	return reason.BehindStartingJobs{FreeNodes: freeNodes}
}

// Words implements sim.Reason.
func (c profileConflict) Words(clock sim.Clock) sim.Words { return c.resolveReason().Words(clock) }

// Fields implements sim.StructuredReason.
func (c profileConflict) Fields() sim.ReasonFields { return c.resolveReason().Fields() }
