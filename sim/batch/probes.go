package batch

import (
	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
)

// The methods in this file are cheap enough for a breakpoint condition to call after every step.

// CountIdleNodes implements sim.CapacityReporter.
func (m *Machine) CountIdleNodes() int { return m.cluster.countIdleNodes(profile.AnyType) }

// FindFittingJob implements sim.CapacityReporter. It returns the first queued job whose resources are free.
func (m *Machine) FindFittingJob() *sim.Job {
	m.disableRecycling()
	if m.cluster.nodes != nil {
		availability := &m.resetSparePass().nodePlan.profile
		for job := range m.jobs.queue.All() {
			if demand := job.getDemand(); availability.Fits(&demand, m.Now(), m.Now()) {
				return job.getSpec()
			}
		}
		return nil
	}
	for job := range m.jobs.queue.FilterByNodeCount(int32(m.CountIdleNodes())) {
		if m.cluster.pools.CanSatisfy(job.getRequest(), m.cluster.idleNodes.Counts()) {
			return job.getSpec()
		}
	}
	return nil
}

// ListReservations implements sim.CapacityReporter, for a machine that has a sink. It returns the reservations of the
// last pass. FeasibleAt is later than At if that pass also allocated the reserved nodes to another job. A pass normally
// skips the reservations that affect no decision. The first call therefore executes a dry run, and disables that
// optimization for later passes.
func (m *Machine) ListReservations() []sim.Reservation {
	lastPass := m.pass
	if m.pass.auditPass == nil {
		m.pass.auditPass = newPass(m)
		lastPass = newDryRun(m, "").pass
	}
	if len(lastPass.reservationLog) == 0 {
		return nil
	}
	auditPass := m.pass.auditPass
	auditPass.reset()
	var reservations []sim.Reservation
	for _, slot := range lastPass.reservationLog.listCurrent() {
		if !auditPass.IsWaiting(slot.Job) || slot.At < m.Now() {
			continue
		}
		feasibleSlot := slot
		if len(lastPass.decisions) > 0 {
			if _, fits := auditPass.FindSlotAt(slot.Job, slot.At); !fits {
				feasibleSlot = auditPass.Earliest(slot.Job)
			}
			auditPass.Reserve(feasibleSlot)
		}
		reservations = append(reservations,
			sim.Reservation{Job: slot.Job.getSpec(), At: slot.At, FeasibleAt: feasibleSlot.At})
	}
	return reservations
}
