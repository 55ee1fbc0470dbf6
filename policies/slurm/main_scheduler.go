package slurm

import (
	"slices"

	"schedlab/sim"
)

// runMainScheduler starts jobs in queue order. A job that does not fit blocks its partition, whose nodes are then
// excluded from the pass. It returns dueTime, the earliest time at which a full pass could start another job.
func (s *scheduler) runMainScheduler(isFullPass bool) (dueTime sim.Time) {
	dueTime = sim.Never
	if len(s.reservations) > 0 {
		dueTime = s.findReservationConflictTime()
	}
	copy(s.openNodes, s.upNodes)
	clear(s.isClosed)
	openCount, testCount := len(s.partitions), 0
	var closedReservations []string
	for queueIndex := range s.queue.entries {
		record := s.queue.entries[queueIndex].jobRecord
		switch {
		case !s.isEligible(record):
			continue
		case record.suspendedGrant != nil:
			if s.freeState.CanResume(record.suspendedGrant) {
				s.startJob(queueIndex, record.suspendedGrant, false)
			}
			continue
		case s.isClosed[record.partition.index] || slices.Contains(closedReservations, record.request.Reservation):
			s.report.addClosedPartition(s.queue.entries[queueIndex])
			continue
		}
		testCount++
		if testCount > s.settings.Main.QueueDepth+1 && !isFullPass {
			dueTime = s.now
			break
		}
		s.setCandidates(s.candidates, s.openNodes, record, s.now)
		if s.tryStartJob(queueIndex, false) != resultDoesNotFit {
			continue
		}
		s.queue.entries[queueIndex].isUnavailable = s.isUnavailable(record)
		if s.queue.entries[queueIndex].isUnavailable {
			s.report.addUnavailable(record)
			continue
		}
		s.report.addBlocked(record)
		if record.request.Reservation != "" {
			closedReservations = append(closedReservations, record.request.Reservation)
			continue
		}
		s.isClosed[record.partition.index] = true
		s.openNodes.RemoveMask(record.partition.mask)
		openCount--
		if openCount == 0 && s.report == nil && s.queue.suspendedCount == 0 {
			break
		}
	}
	if len(s.victims) > 0 {
		dueTime = s.now
	}
	s.finishRun()
	return dueTime
}

// isUnavailable reports whether record, which does not fit on s.candidates, has the reason ReqNodeNotAvail: enough
// nodes remain in the pass, but the job would not fit even if they were idle.
func (s *scheduler) isUnavailable(record *jobRecord) bool {
	if s.selector.MayFit(&s.emptyState, s.candidates, &record.Demand) ||
		s.openNodes.CountCommon(record.partition.mask) < record.MinNodes {
		return false
	}
	return !slices.ContainsFunc(s.runningJobs.listJobs(), func(run runningJob) bool {
		return (record.IsExclusive || run.record.IsExclusive) && s.candidates.CountNodes(run.grant.Nodes) > 0
	})
}

// findReservationConflictTime returns the next time at which the time limit of a queued job begins to overlap an
// advance reservation.
func (s *scheduler) findReservationConflictTime() sim.Time {
	nextTime := sim.Never
	for i := range s.reservations {
		for _, queueEntry := range s.queue.entries {
			if conflictTime := s.reservations[i].From - queueEntry.timeLimit + 1; conflictTime > s.now {
				nextTime = min(nextTime, conflictTime)
			}
		}
	}
	return nextTime
}
