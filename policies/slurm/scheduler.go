package slurm

import (
	"slices"

	"schedlab/policies/slurm/internal/limits"
	"schedlab/policies/slurm/internal/nodemask"
	"schedlab/policies/slurm/internal/selection"
	"schedlab/policies/slurm/internal/timetable"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
)

// A scheduler computes the decisions of one pass. Between passes it contains only buffers.
type scheduler struct {
	*controller
	pass *batch.Pass
	now  sim.Time
	// report is nil outside a dry run.
	report *report
	// upNodes omits the failed and the unavailable nodes.
	upNodes      nodemask.Mask
	reservations []batch.AdvanceReservation
	startCount   int
	// victims contains the jobs that the pass has preempted, until finishRun adds them to the queue.
	victims []victim

	selector   *selection.Selector
	trialState selection.State
	// candidates contains the nodes for the job that is being scheduled, and probeNodes is a buffer for
	// findStartableEntry.
	candidates, probeNodes, openNodes nodemask.Mask
	isClosed                          []bool
	backfill                          backfillCycle
}

func newScheduler(slurmController *controller) *scheduler {
	passScheduler := &scheduler{
		controller: slurmController, selector: selection.NewSelector(&slurmController.inventory),
		isClosed: make([]bool, len(slurmController.partitions)),
		upNodes:  slurmController.newMask(nil), candidates: slurmController.newMask(nil),
		probeNodes: slurmController.newMask(nil), openNodes: slurmController.newMask(nil),
	}
	passScheduler.backfill = backfillCycle{scheduler: passScheduler, selectedNodes: slurmController.newMask(nil)}
	return passScheduler
}

func (s *scheduler) beginPass(pass *batch.Pass) {
	s.pass, s.now = pass, pass.Now()
	copy(s.upNodes, s.usableNodes)
	s.upNodes.RemoveNodes(pass.Placer().ListDownNodes())
	s.reservations = pass.Placer().ListAdvanceReservations()
}

// isEligible reports whether record may be tested. An ineligible job blocks no other job.
func (s *scheduler) isEligible(record *jobRecord) bool {
	if record == nil || record.partitionBlock != "" || record.eligibleTime > s.now {
		return false
	}
	if record.rules != nil && record.suspendedGrant == nil {
		_, isViolated := s.findViolation(record)
		return !isViolated
	}
	return true
}

func (s *scheduler) findViolation(record *jobRecord) (limits.Violation, bool) {
	return s.ledger.FindViolation(record.rules, record.tres, record.timeLimit)
}

// setCandidates sets candidates to the members of nodes on which record may run from startTime.
func (s *scheduler) setCandidates(candidates, nodes nodemask.Mask, record *jobRecord, startTime sim.Time) {
	candidates.SetIntersection(nodes, record.AllowedNodes)
	if len(s.reservations) > 0 {
		s.applyReservations(candidates, record, startTime)
	}
	if s.queue.suspendedCount == 0 {
		return
	}
	for _, queueEntry := range s.queue.entries { // A suspended job resumes before any job that could not preempt it.
		if queueEntry.jobRecord != nil && queueEntry.suspendedGrant != nil &&
			!s.mayPreempt(record, queueEntry.jobRecord) {
			candidates.RemoveNodes(queueEntry.suspendedGrant.Nodes)
		}
	}
}

func (s *scheduler) applyReservations(candidates nodemask.Mask, record *jobRecord, startTime sim.Time) {
	for i := range s.reservations {
		switch reservation := &s.reservations[i]; {
		case reservation.ID == record.request.Reservation && startTime < reservation.Until:
			candidates.RemoveNodes(s.listAllNodes().Subtract(reservation.Nodes))
		case reservation.ID == record.request.Reservation:
			clear(candidates)
		case reservation.From < startTime+record.timeLimit && startTime < reservation.Until:
			candidates.RemoveNodes(reservation.Nodes)
		}
	}
}

// findStartableEntry returns the index of the first entry from firstIndex that might start now without overlapping a
// reservation of table, which may be nil. It returns -1 if there is no such entry.
func (s *scheduler) findStartableEntry(firstIndex int, table *timetable.Table) int {
	idleCount := s.freeState.IdleNodes.CountCommon(s.upNodes)
	canPreempt := s.isPreemptionEnabled()
	if !canPreempt && s.queue.suspendedCount == 0 && s.freeState.OfferingNodes.CountCommon(s.upNodes) == 0 {
		return -1
	}
	// failures caches, by the size of the demand, the time limit from which a demand does not fit.
	var failures [16]struct {
		demand    *demand
		timeLimit sim.Time
	}
	for queueIndex := firstIndex; queueIndex < len(s.queue.entries); queueIndex++ {
		record := s.queue.entries[queueIndex].jobRecord
		switch {
		case record == nil:
			continue
		case record.suspendedGrant != nil:
			if table == nil && s.freeState.CanResume(record.suspendedGrant) {
				return queueIndex
			}
			continue
		case canPreempt && s.hasVictim(record) && s.isEligible(record):
			return queueIndex
		case record.IsExclusive && record.MinNodes > idleCount:
			continue
		}
		failure := &failures[uint(record.Tasks*record.CPUsPerTask+record.partition.index)%uint(len(failures))]
		if failure.demand == record.demand && record.timeLimit >= failure.timeLimit || !s.isEligible(record) {
			continue
		}
		s.setCandidates(s.probeNodes, s.upNodes, record, s.now)
		if table != nil {
			// Only idle nodes are usable, and removing the other nodes enables an earlier return from RemoveReserved.
			if record.IsCountOnly {
				s.probeNodes.Intersect(s.freeState.IdleNodes)
			}
			table.RemoveReserved(s.probeNodes, s.now, s.now+record.timeLimit, record.MinNodes)
		}
		if s.selector.MayFit(&s.freeState, s.probeNodes, &record.Demand) {
			return queueIndex
		}
		if !record.IsCountOnly && !s.selector.MayFit(&s.freeState, record.AllowedNodes, &record.Demand) {
			failure.demand, failure.timeLimit = record.demand, 0
		} else if len(s.reservations) == 0 && s.queue.suspendedCount == 0 {
			// Advance reservations and suspended jobs make the candidates depend on more than the demand.
			failure.demand, failure.timeLimit = record.demand, record.timeLimit
		}
	}
	return -1
}

// findNextEligibleTime returns the next time at which a requeued job may start, or sim.Never.
func (s *scheduler) findNextEligibleTime() sim.Time {
	nextTime := sim.Never
	for i := 0; s.isPreemptionEnabled() && i < len(s.queue.entries); i++ {
		if eligibleTime := s.queue.entries[i].eligibleTime; eligibleTime > s.now {
			nextTime = min(nextTime, eligibleTime)
		}
	}
	return nextTime
}

// startJob starts the entry at queueIndex on grant. It returns false if a limit or the machine rejects grant.
func (s *scheduler) startJob(queueIndex int, grant *selection.Grant, isBackfill bool) bool {
	record := s.queue.entries[queueIndex].jobRecord
	if record.rules != nil && record.suspendedGrant == nil {
		// The grant may exceed the request, as under --exclusive.
		if violation, isViolated := s.ledger.FindViolation(record.rules, s.sumGrant(grant), 0); isViolated {
			s.report.addViolation(record, violation)
			return false
		}
	}
	if explainer := s.pass.Explainer(); explainer.IsObserved() {
		headRecord := record
		if isBackfill {
			headRecord = s.queue.findHead()
		}
		explainer.SetQueueOrder([]*batch.Job{headRecord.job})
	}
	grantCopy := grant.Clone()
	if !s.placeJob(record, &grantCopy) {
		return false
	}
	s.dequeueJobAt(queueIndex)
	s.runningJobs.insertJob(record.job.Index(), s.beginRun(record, grantCopy, s.now))
	s.startCount++
	s.report.addStart(record, isBackfill)
	return true
}

func (s *scheduler) placeJob(record *jobRecord, grant *selection.Grant) bool {
	placer := s.pass.Placer()
	if record.suspendedGrant != nil {
		return s.pass.Preemptor().Resume(record.job)
	}
	if len(grant.Shares) == 0 || !s.hasCPUs {
		grant.Shares = nil
		return placer.StartOnNodes(record.job, grant.Nodes, nil)
	}
	shares := make([]resource.Share, len(grant.Shares))
	for i, share := range grant.Shares {
		shares[i] = resource.Share{Node: share.Node, Tasks: share.Tasks, Amount: convertToVector(share.Amounts)}
	}
	return placer.StartOn(record.job, shares, nil)
}

// A startResult is the outcome of an attempt to start a job now.
type startResult uint8

const (
	resultDoesNotFit startResult = iota
	resultStarted
	// resultRejected means that the job fits, but a limit or the machine rejects its grant.
	resultRejected
)

// tryStartJob starts the entry at queueIndex on s.candidates, by preemption if necessary.
func (s *scheduler) tryStartJob(queueIndex int, isBackfill bool) startResult {
	record := s.queue.entries[queueIndex].jobRecord
	grant := s.selector.Select(&s.freeState, s.candidates, &record.Demand)
	if grant == nil && s.isPreemptionEnabled() {
		grant = s.preemptForJob(record)
	}
	switch {
	case grant == nil:
		return resultDoesNotFit
	case s.startJob(queueIndex, grant, isBackfill):
		return resultStarted
	}
	return resultRejected
}

// finishRun updates the queue after a run of either scheduler.
func (s *scheduler) finishRun() {
	s.queue.compactEntries()
	for _, preemptedJob := range s.victims {
		if preemptedJob.suspendedGrant != nil { // enqueueJob allocates the suspended grant again.
			s.freeState.ReleaseSuspended(preemptedJob.suspendedGrant)
		}
		s.enqueueJob(preemptedJob.job, preemptedJob.eligibleTime, s.now)
	}
	s.victims = slices.Delete(s.victims, 0, len(s.victims))
}
