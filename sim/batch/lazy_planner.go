package batch

import (
	"schedlab/sim"
	"schedlab/sim/batch/internal/queue"
)

// BackfillWithLazyReservations finishes the scan as if each remaining job, in order, were started if it fits, and
// otherwise reserved at its earliest slot. It creates only the reservations on which a start depends, which are few in
// a long queue. It returns false, and has no effect, if all reservations are required.
func (s *Scan) BackfillWithLazyReservations() bool {
	if s.pass.nodePlan != nil || s.requiresAllReservations() {
		return false
	}
	planner := &s.pass.lazyPlanner
	*planner = lazyPlanner{
		pass: s.pass, queue: &s.pass.machine.jobs.queue, partitions: s.partitions, firstUnreserved: s.nextCursor,
		hiddenRanges: planner.hiddenRanges[:0],
	}
	for job := s.findCandidate(); job != nil; job = s.findCandidate() {
		if planner.findFinalStart(job, s.candidateCursor, s.pass.Now()+sim.Microsecond, 0) != sim.Never {
			s.pass.Start(job)
		}
	}
	for _, hiddenRange := range planner.hiddenRanges {
		planner.queue.SetHidden(hiddenRange.position, hiddenRange.jobCount, false)
	}
	return true
}

// A lazyPlanner reserves jobs out of queue order. The slots equal those of queue order, because a job is reserved or
// started only once no unreserved job ahead of it can start before it ends. Reservations only reduce the capacity, so
// that condition remains true.
type lazyPlanner struct {
	pass       *Pass
	queue      *queue.Queue[*Job]
	partitions queue.Mask
	// Every job ahead of firstUnreserved is reserved or started. hiddenRanges lists the reserved jobs after it.
	firstUnreserved queue.Cursor
	hiddenRanges    []jobRange
}

// A jobRange is a range of consecutive jobs in the queue.
type jobRange struct {
	position queue.Cursor
	jobCount int
}

// findFinalStart reserves the jobs ahead of position on which the earliest start of job depends, and returns that
// start. It returns Never once the start is known to be at or after deadline. The caller has verified that no
// unreserved job ahead of position can start before verifiedUntil.
func (l *lazyPlanner) findFinalStart(job *Job, position queue.Cursor, deadline, verifiedUntil sim.Time) sim.Time {
	availability, cursor := &l.pass.profile, position
	for {
		startTime := availability.FindStartBefore(job.getRequest(), job.limit, deadline)
		if startTime == sim.Never {
			return startTime
		}
		if startTime+job.limit > verifiedUntil {
			cursor, verifiedUntil = l.firstUnreserved, startTime+job.limit
		}
		conflictingJob := l.queue.FindNextStartingBefore(&cursor, l.partitions, availability, verifiedUntil, position)
		if conflictingJob == nil {
			return startTime
		}
		cursor = cursor.Advance(l.reserveIdenticalJobs(conflictingJob, cursor, position, verifiedUntil))
	}
}

// reserveIdenticalJobs reserves job, which is at position, if it starts before deadline, together with the subsequent
// identical jobs before endPosition that fit at the same time. It returns the number of jobs that the caller can skip.
func (l *lazyPlanner) reserveIdenticalJobs(
	job *Job, position, endPosition queue.Cursor, deadline sim.Time,
) (jobCount int) {
	pass := l.pass
	startTime := l.findFinalStart(job, position, deadline, deadline)
	if startTime == sim.Never {
		return 1
	}
	jobCount = 1
	if !pass.profile.HasMultiplePools() {
		jobCount = l.queue.CountIdenticalJobs(position, endPosition)
	}
	counts, jobCount := pass.profile.AllocateCopies(startTime, job.getRequest(), job.limit, jobCount)
	for offset := 0; offset < jobCount && pass.explainer.IsObserved(); offset++ {
		pass.logReservation(pass.newSlot(l.queue.GetJob(position, offset), startTime, counts))
	}
	if l.queue.FindNext(&l.firstUnreserved, l.partitions) == job {
		l.firstUnreserved = position.Advance(jobCount)
	} else {
		l.queue.SetHidden(position, jobCount, true)
		l.hiddenRanges = append(l.hiddenRanges, jobRange{position, jobCount})
	}
	return jobCount
}
