package slurm

import (
	"cmp"
	"slices"

	"schedlab/policies/slurm/internal/limits"
	"schedlab/policies/slurm/internal/selection"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/site"
)

// A jobRecord is a job in one of its partitions. It is immutable, so clones of the policy share it.
type jobRecord struct {
	job     *batch.Job
	request *site.Request
	*demand
	rules limits.Rules
	// suspendedGrant is the allocation in which a suspended job resumes. It is nil for any other job.
	suspendedGrant *selection.Grant
	// timeLimit is the duration that the schedulers assume for the job.
	timeLimit sim.Time
	// queueTime is the time of the submission or the last requeue, and eligibleTime is the earliest start time.
	queueTime, eligibleTime sim.Time
	// associationIndex is an index into the account tree, and qosIndex is an index into the site's QOS, or -1.
	associationIndex, qosIndex int
	// partitionBlock is Slurm's reason if the partition never admits the job.
	partitionBlock slurmReason
}

// An entry is an element of the queue. Its record is nil once the job has started, until the queue is compacted.
type entry struct {
	*jobRecord
	priority int64
	// isUnavailable is set if the job was ReqNodeNotAvail when the main scheduler last tested it.
	isUnavailable bool
}

// A jobQueue contains an entry for each partition of each eligible job, in the order in which Slurm tests them.
type jobQueue struct {
	entries []entry
	// jobCount is the number of distinct jobs, and suspendedCount is the number of suspended jobs.
	jobCount, suspendedCount int
	// removedEnd is the index after the last entry that is marked as removed, or 0.
	removedEnd int
}

func (q *jobQueue) Clone() jobQueue {
	queueCopy := *q
	queueCopy.entries = slices.Clone(q.entries)
	return queueCopy
}

// compareEntries implements Slurm's queue order.
func (c *cluster) compareEntries(a, b entry) int {
	if c.settings.Preemption.Type == site.PreemptByQOS {
		aPreemptsB, bPreemptsA := c.mayPreempt(a.jobRecord, b.jobRecord), c.mayPreempt(b.jobRecord, a.jobRecord)
		if aPreemptsB != bPreemptsA {
			return convertToOrder(aPreemptsB)
		}
	}
	aHasReservation, aIsSuspended := a.request.Reservation != "", a.suspendedGrant != nil
	switch {
	case aHasReservation != (b.request.Reservation != ""):
		return convertToOrder(aHasReservation)
	case a.partition.Tier != b.partition.Tier:
		return b.partition.Tier - a.partition.Tier
	case aIsSuspended != (b.suspendedGrant != nil):
		return convertToOrder(aIsSuspended)
	case a.priority != b.priority:
		return cmp.Compare(b.priority, a.priority)
	case a.queueTime != b.queueTime:
		return cmp.Compare(a.queueTime, b.queueTime)
	}
	return a.job.Index() - b.job.Index()
}

func convertToOrder(isFirst bool) int {
	if isFirst {
		return -1
	}
	return 1
}

// insertEntry inserts newEntry after the entries that compare equal. The queue must be compacted.
func (q *jobQueue) insertEntry(newEntry entry, siteCluster *cluster) {
	queueIndex := len(q.entries)
	if queueIndex > 0 && siteCluster.compareEntries(q.entries[queueIndex-1], newEntry) > 0 {
		queueIndex, _ = slices.BinarySearchFunc(q.entries, newEntry, func(a, b entry) int {
			return cmp.Or(siteCluster.compareEntries(a, b), -1)
		})
	}
	q.entries = slices.Insert(q.entries, queueIndex, newEntry)
}

// removeJobAt marks the entry at queueIndex as removed, and also the other entries of its job.
func (q *jobQueue) removeJobAt(queueIndex int) {
	record := q.entries[queueIndex].jobRecord
	q.entries[queueIndex].jobRecord, q.removedEnd = nil, max(q.removedEnd, queueIndex+1)
	q.jobCount--
	if record.suspendedGrant != nil {
		q.suspendedCount--
	}
	for i := 0; len(record.request.Partitions) > 1 && i < len(q.entries); i++ {
		if otherEntry := &q.entries[i]; otherEntry.jobRecord != nil && otherEntry.job == record.job {
			otherEntry.jobRecord, q.removedEnd = nil, max(q.removedEnd, i+1)
		}
	}
}

// compactEntries deletes the entries that are marked as removed. Jobs start near the head, so it moves the entries that
// precede them.
func (q *jobQueue) compactEntries() {
	headIndex := q.removedEnd
	for i := q.removedEnd - 1; i >= 0; i-- {
		if q.entries[i].jobRecord != nil {
			headIndex--
			q.entries[headIndex] = q.entries[i]
		}
	}
	clear(q.entries[:headIndex])
	if headIndex == len(q.entries) {
		q.entries = q.entries[:0]
	} else {
		q.entries = q.entries[headIndex:]
	}
	q.removedEnd = 0
}

// findHead returns the first job that is still queued, or nil.
func (q *jobQueue) findHead() *jobRecord {
	for _, queueEntry := range q.entries {
		if queueEntry.jobRecord != nil && queueEntry.partitionBlock == "" {
			return queueEntry.jobRecord
		}
	}
	return nil
}
