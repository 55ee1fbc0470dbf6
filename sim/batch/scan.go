package batch

import (
	"iter"

	"schedlab/sim"
	"schedlab/sim/batch/internal/queue"
)

// A Scan iterates over the queue once, in the policy's Order, and skips the jobs that the pass has started.
// While a Scan is in use, the policy may only start jobs and add reservations.
type Scan struct {
	pass       *Pass
	partitions queue.Mask
	// dependentPartitions are the partitions that are scanned later, and may use the same nodes.
	dependentPartitions queue.Mask
	nextCursor          queue.Cursor
	// candidateCursor is at or after nextCursor. No job between the two fits now.
	candidateCursor queue.Cursor
}

// NewScan returns a Scan of all partitions, from the head of the queue.
func (p *Pass) NewScan() Scan { return Scan{pass: p, partitions: queue.AllPartitions} }

// ScanPartitions yields a Scan of each partition. A Scan is valid until the next is yielded.
func (p *Pass) ScanPartitions() iter.Seq[*Scan] {
	return func(yield func(*Scan) bool) {
		var scan Scan
		for remainingMask := queue.Mask(p.PartitionMask()); remainingMask != 0; remainingMask &= remainingMask - 1 {
			scan.pass, scan.partitions = p, remainingMask&-remainingMask
			scan.dependentPartitions = remainingMask & (remainingMask - 1)
			if p.machine.config.siteQueues == nil {
				scan.dependentPartitions &= queue.NewMask(defaultPartition) // Node types are disjoint.
			}
			if !yield(&scan) {
				return
			}
			scan.Rewind()
		}
	}
}

// Rewind returns the scan to the head of the queue. It is required after a preemption.
func (s *Scan) Rewind() { s.nextCursor, s.candidateCursor = queue.Cursor{}, queue.Cursor{} }

// Next returns the next job, or nil.
func (s *Scan) Next() *Job {
	job := s.pass.machine.jobs.queue.FindNext(&s.nextCursor, s.partitions)
	s.nextCursor = s.nextCursor.Advance(1)
	return job
}

// NextFitting returns the next job that fits now, or nil. It is much faster than calling Pass.Fits for each job.
func (s *Scan) NextFitting() *Job {
	for s.pass.trace.isRecording() {
		if job := s.Next(); job == nil || s.pass.Fits(job) {
			return job
		}
	}
	job := s.findCandidate()
	s.nextCursor = s.candidateCursor.Advance(1)
	return job
}

// FindShortestFitting returns the remaining job with the shortest time limit that fits now, or nil.
// Ties are broken by arrival. It does not advance the scan.
func (s *Scan) FindShortestFitting() *Job {
	waitQueue, shortestJob := &s.pass.machine.jobs.queue, s.findCandidate()
	for cursor := s.candidateCursor; shortestJob != nil; {
		cursor = cursor.Advance(1)
		maxLimit := shortestJob.limit
		if waitQueue.IsSortedByArrival() {
			maxLimit-- // ties are broken in favor of the earlier job
		}
		job := s.findNextFitting(&cursor, maxLimit)
		if job == nil {
			break
		}
		if job.limit < shortestJob.limit || compareArrival(job, shortestJob) < 0 {
			shortestJob = job
		}
	}
	return shortestJob
}

// IsExhausted reports whether the rest of the scan can be skipped, because no job that its reservations could delay
// fits now.
func (s *Scan) IsExhausted() bool { return !s.requiresAllReservations() && s.findCandidate() == nil }

// requiresAllReservations reports whether the policy must also create the reservations that affect no start of this
// scan: they are displayed or audited, or may delay a job of a later partition.
func (s *Scan) requiresAllReservations() bool {
	if s.pass.explainer.isDryRun || s.pass.trace.isRecording() || s.pass.auditPass != nil {
		return true
	}
	return s.dependentPartitions != 0 && (&Scan{pass: s.pass, partitions: s.dependentPartitions}).findCandidate() != nil
}

// findCandidate advances candidateCursor to the first remaining job that fits now, and returns that job or nil.
func (s *Scan) findCandidate() *Job {
	if s.candidateCursor.IsBefore(s.nextCursor) {
		s.candidateCursor = s.nextCursor
	}
	return s.findNextFitting(&s.candidateCursor, sim.Never)
}

// findNextFitting advances cursor to the first job that fits now and has a time limit of at most maxLimit.
func (s *Scan) findNextFitting(cursor *queue.Cursor, maxLimit sim.Time) *Job {
	waitQueue := &s.pass.machine.jobs.queue
	if s.pass.nodePlan != nil {
		return waitQueue.FindNextMatching(cursor, s.partitions, maxLimit, s.pass.nodePlan.fitsNow,
			s.pass.nodePlan.canMeetRequirement)
	}
	return waitQueue.FindNextFitting(cursor, s.partitions, &s.pass.profile, maxLimit, (*Job).getRequest)
}
