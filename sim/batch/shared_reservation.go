package batch

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/reason"
	"schedlab/sim/batch/site"
	"schedlab/sim/resource"
)

// This file implements the advance reservations that have Users. Such a reservation occupies all its nodes until its
// end, and the jobs that request it with --reservation are allocated within those nodes.

// A NodeSelector is a policy that selects specific nodes for every job. An advance reservation then has specific nodes
// from its creation, and the policy itself starts the jobs that request a reservation.
type NodeSelector interface {
	SelectsNodes()
}

func (h *policyHost) selectsNodes() bool {
	_, ok := h.policy.(NodeSelector)
	return ok
}

// getReservationID returns the ID of the advance reservation that the job requests, or "".
func (j *Job) getReservationID() string {
	if j.detail.Submission == nil {
		return ""
	}
	return j.detail.Submission.Reservation
}

// findRequestedReservation returns the reservation that job requests if the job's user is among its Users, and
// otherwise nil.
func (t *reservationTable) findRequestedReservation(job *Job) *reservationEntry {
	user := cmp.Or(job.spec.User, site.RootName)
	for i := range t.entries {
		if entry := &t.entries[i]; entry.ID == job.getReservationID() && slices.Contains(entry.Users, user) {
			return entry
		}
	}
	return nil
}

func newMissingReservationReason(job *Job) sim.Reason {
	return reason.NewRejection("there is no lock " + job.getReservationID() + " whose users include " +
		cmp.Or(job.spec.User, site.RootName))
}

// isAwaitingNamedReservation reports whether job, which requests a reservation, is excluded from the policy's queue.
func (c reservationController) isAwaitingNamedReservation(job *Job) bool {
	entry := c.machine.reservations.findRequestedReservation(job)
	return entry == nil || !entry.isActive || !c.machine.host.selectsNodes()
}

func (c reservationController) explainNamedReservation(job *Job) sim.Reason {
	entry := c.machine.reservations.findRequestedReservation(job)
	if entry == nil {
		summary := "lock " + job.getReservationID() + " has ended"
		return sim.Words{Code: reason.CodeLock, Summary: summary, Text: "its " + summary,
			SlurmName: "ReservationDeleted"}
	}
	return reason.AwaitingOwnLock{LockID: entry.ID, From: entry.From, Until: entry.Until, IsActive: entry.isActive}
}

// startReservationMemberJobs starts, in arrival order, the jobs that request an active reservation and fit in it.
func (c reservationController) startReservationMemberJobs() {
	machine := c.machine
	isActiveWithUsers := func(entry reservationEntry) bool { return entry.isActive && len(entry.Users) > 0 }
	if machine.host.selectsNodes() || !slices.ContainsFunc(machine.reservations.entries, isActiveWithUsers) {
		return
	}
	for _, job := range machine.jobs.listIneligibleJobs() {
		entry := machine.reservations.findRequestedReservation(job)
		if entry == nil || !entry.isActive || admissionController(c).findBlockCause(job) != blockedByNamedReservation {
			continue
		}
		if placement := c.placeInReservation(entry, job); placement != nil {
			delete(machine.jobs.ineligibleByID, job.spec.ID)
			jobStartInfo := startInfo{reason: reason.InOwnLock{LockID: entry.ID}}
			executor(c).startJob(job, profile.ListPlacementNodes(placement), placement, jobStartInfo)
		}
	}
}

// canStartInReservation is canStart for a job that requests a reservation.
func (n *nodePlan) canStartInReservation(job *Job, placement *resource.Placement) bool {
	machine, now, committedProfile := n.pass.machine, n.pass.Now(), n.getCommittedProfile()
	entry := machine.reservations.findRequestedReservation(job)
	if entry == nil || !entry.isActive {
		return false
	}
	reservedPlacement := machine.cluster.nodes.table.BuildExclusivePlacement(entry.occupiedInterval.nodes)
	committedProfile.Deallocate(now, entry.Until, reservedPlacement)
	defer committedProfile.Allocate(now, entry.Until, reservedPlacement)
	return committedProfile.CanAllocate(placement, now, now+job.limit)
}

// prepareNodeState enables per-node state if the policy, or a new reservation with users, requires it.
func (c reservationController) prepareNodeState(users []string) error {
	if machine := c.machine; len(users) > 0 || machine.host.selectsNodes() && machine.config.Nodes <= MaxTrackedNodes {
		return machine.enableNodeTracking()
	}
	return nil
}
