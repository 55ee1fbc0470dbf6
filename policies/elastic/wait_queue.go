package elastic

import (
	"container/heap"
	"slices"

	"schedlab/sim/batch"
)

// A priorityKey orders jobs by descending priority, then by arrival.
type priorityKey struct {
	priority float64
	jobIndex int
}

func newPriorityKey(job *batch.Job) priorityKey { return priorityKey{job.Priority(), job.Index()} }

func (k priorityKey) isBefore(otherKey priorityKey) bool {
	return k.priority > otherKey.priority || k.priority == otherKey.priority && k.jobIndex < otherKey.jobIndex
}

// A queueOrderer defines the order and the minimum start size of the waiting jobs.
type queueOrderer interface {
	batch.Sizer
	// computeQueuePriority returns the queue priority of job. The job with the highest value starts first.
	computeQueuePriority(job *batch.Job) float64
}

func newQueueOrder(orderer queueOrderer) batch.Order {
	return func(job *batch.Job) float64 { return -orderer.computeQueuePriority(job) }
}

type queueEntry struct {
	priorityKey
	job     *batch.Job
	minSize int
}

func newQueueEntry(job *batch.Job, orderer queueOrderer) queueEntry {
	return queueEntry{
		priorityKey: priorityKey{orderer.computeQueuePriority(job), job.Index()},
		job:         job,
		minSize:     orderer.ComputeMinSize(job),
	}
}

// A sizeBucket is a heap of the entries that have the same minSize.
type sizeBucket []queueEntry

func (b sizeBucket) Len() int           { return len(b) }
func (b sizeBucket) Less(i, j int) bool { return b[i].isBefore(b[j].priorityKey) }
func (b sizeBucket) Swap(i, j int)      { b[i], b[j] = b[j], b[i] }

func (b *sizeBucket) Push(entry any) { *b = append(*b, entry.(queueEntry)) }

// Pop returns nil to avoid an allocation. waitQueue reads the root before it calls heap.Pop.
func (b *sizeBucket) Pop() any {
	*b = (*b)[:len(*b)-1]
	return nil
}

// A waitQueue stores the waiting jobs in one heap per minimum size, so the cost of findFirstEntry does not depend on
// the number of jobs.
type waitQueue struct {
	// buckets is sorted by minSize, and contains no empty bucket.
	buckets []sizeBucket
	// deferredEntries contains the entries that are excluded from buckets until restoreDeferredEntries.
	deferredEntries []queueEntry
	// totalMinSize is the sum of minSize over buckets.
	totalMinSize int
}

func (q *waitQueue) Clone() waitQueue {
	queueCopy := *q
	queueCopy.buckets = slices.Clone(q.buckets)
	queueCopy.deferredEntries = slices.Clone(q.deferredEntries)
	for i, bucket := range queueCopy.buckets {
		queueCopy.buckets[i] = slices.Clone(bucket)
	}
	return queueCopy
}

// applyEvents synchronizes q with the machine's queue, except for the jobs that arrived in this pass,
// which the caller adds.
func (q *waitQueue) applyEvents(pass *batch.Pass, orderer queueOrderer) {
	q.restoreDeferredEntries()
	events := pass.Events()
	isStale := events.IsFirstPass()
	for _, departure := range events.Departures() {
		isStale = isStale || departure.Allocation == nil
	}
	if !isStale {
		return
	}
	*q = waitQueue{}
	isNew := map[*batch.Job]bool{}
	for _, job := range events.ArrivedJobs() {
		isNew[job] = true
	}
	for job := range pass.Queue() {
		if !isNew[job] {
			q.addEntry(newQueueEntry(job, orderer))
		}
	}
}

func (q *waitQueue) findBucket(minSize int) (bucketIndex int, isFound bool) {
	return slices.BinarySearchFunc(q.buckets, minSize, func(bucket sizeBucket, targetSize int) int {
		return bucket[0].minSize - targetSize
	})
}

func (q *waitQueue) addEntry(entry queueEntry) {
	bucketIndex, isFound := q.findBucket(entry.minSize)
	if !isFound {
		q.buckets = slices.Insert(q.buckets, bucketIndex, nil)
	}
	q.buckets[bucketIndex] = append(q.buckets[bucketIndex], entry)
	heap.Fix(&q.buckets[bucketIndex], len(q.buckets[bucketIndex])-1)
	q.totalMinSize += entry.minSize
}

// findFirstEntry returns the highest-priority entry whose minSize is at most maxNodes.
func (q *waitQueue) findFirstEntry(maxNodes int) (firstEntry queueEntry, isFound bool) {
	for _, bucket := range q.buckets {
		if bucket[0].minSize > maxNodes {
			break
		}
		if !isFound || bucket[0].isBefore(firstEntry.priorityKey) {
			firstEntry, isFound = bucket[0], true
		}
	}
	return firstEntry, isFound
}

// removeEntry removes entry, which must be a result of findFirstEntry.
func (q *waitQueue) removeEntry(entry queueEntry) {
	bucketIndex, _ := q.findBucket(entry.minSize)
	heap.Pop(&q.buckets[bucketIndex])
	if len(q.buckets[bucketIndex]) == 0 {
		q.buckets = slices.Delete(q.buckets, bucketIndex, bucketIndex+1)
	}
	q.totalMinSize -= entry.minSize
}

// deferEntry stores a removed entry until restoreDeferredEntries.
func (q *waitQueue) deferEntry(entry queueEntry) {
	q.deferredEntries = append(q.deferredEntries, entry)
}

func (q *waitQueue) restoreDeferredEntries() {
	for _, entry := range q.deferredEntries {
		q.addEntry(entry)
	}
	q.deferredEntries = q.deferredEntries[:0]
}

func (q *waitQueue) isEmpty() bool { return len(q.buckets)+len(q.deferredEntries) == 0 }
