// Package warehouse implements the policies of the tasks machine that dispatch a task only to a free slot, and maintain
// their own cluster state. They are presets of four mechanisms:
//
//	architecture  schedulers with decision latency: monolithic, mesos, omega
//	fairPolicy    fair sharing with delay scheduling: fair
//	flowPolicy    min-cost flow: quincy
//	speculator    a queue with a speculative execution rule: hadoop, late, mantri, dolly, hopper
package warehouse

import (
	"iter"
	"math/bits"
	"slices"

	"schedlab/sim"
	"schedlab/sim/tasks"
	"schedlab/sim/tasks/reason"
)

// A policyBase is embedded in every policy. It stores the rules and traits, and tracks the free slots.
type policyBase struct {
	tasks.NoopPolicy
	rules  tasks.Rules
	traits tasks.Traits
	slots  slotTable
}

// Rules implements tasks.Policy.
func (b *policyBase) Rules() tasks.Rules { return b.rules }

// Traits implements tasks.TraitProvider.
func (b *policyBase) Traits() tasks.Traits { return b.traits }

// attachSlots initializes the slots. It calls visitCopy for each copy that an earlier policy has sent.
func (b *policyBase) attachSlots(ctx tasks.PolicyContext, visitCopy func(task tasks.TaskHandle)) {
	b.slots = newSlotTable(ctx.Config())
	for task, worker := range ctx.IterateCopies() {
		b.slots.changeFreeCount(worker, -1)
		visitCopy(task)
	}
}

func (b *policyBase) sendTask(
	ctx tasks.PolicyContext, task tasks.TaskHandle, worker int32, placement reason.Placement,
) {
	b.slots.changeFreeCount(worker, -1)
	ctx.SendTask(task, worker, placement)
}

// A slotTable counts the free slots, and indexes the workers that have a free slot.
type slotTable struct {
	// freeCounts is negative for a worker at which an earlier policy has queued tasks.
	freeCounts                 []int32
	totalCount, totalFreeCount int
	// freeWorkers is unordered, for random sampling. positions contains the index of each worker in freeWorkers.
	freeWorkers, positions []int32
	// bitmap has a bit for each of freeWorkers, for iteration in index order.
	bitmap []uint64
}

func newSlotTable(config *tasks.Config) slotTable {
	table := slotTable{
		freeCounts: make([]int32, config.WorkerCount),
		totalCount: config.SlotCount(),
		positions:  make([]int32, config.WorkerCount),
		bitmap:     make([]uint64, config.WorkerCount/64+1),
	}
	for worker := range int32(config.WorkerCount) {
		table.changeFreeCount(worker, int32(config.SlotsPerWorker))
	}
	return table
}

func (t *slotTable) Clone() slotTable {
	tableCopy := *t
	tableCopy.freeCounts = slices.Clone(t.freeCounts)
	tableCopy.freeWorkers = slices.Clone(t.freeWorkers)
	tableCopy.positions = slices.Clone(t.positions)
	tableCopy.bitmap = slices.Clone(t.bitmap)
	return tableCopy
}

func (t *slotTable) isFree(worker int32) bool { return t.freeCounts[worker] > 0 }

func (t *slotTable) changeFreeCount(worker, countDelta int32) {
	oldCount := t.freeCounts[worker]
	newCount := oldCount + countDelta
	t.freeCounts[worker] = newCount
	t.totalFreeCount += int(max(newCount, 0) - max(oldCount, 0))
	if (oldCount > 0) == (newCount > 0) {
		return
	}
	t.bitmap[worker/64] ^= 1 << (worker % 64)
	if newCount > 0 {
		t.positions[worker] = int32(len(t.freeWorkers))
		t.freeWorkers = append(t.freeWorkers, worker)
		return
	}
	lastWorker := t.freeWorkers[len(t.freeWorkers)-1]
	t.freeWorkers[t.positions[worker]] = lastWorker
	t.positions[lastWorker] = t.positions[worker]
	t.freeWorkers = t.freeWorkers[:len(t.freeWorkers)-1]
}

// iterateFreeWorkers yields the workers that have a free slot, in index order. The loop body may fill their slots.
func (t *slotTable) iterateFreeWorkers() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for wordIndex := 0; wordIndex < len(t.bitmap) && t.totalFreeCount > 0; wordIndex++ {
			for word := t.bitmap[wordIndex]; word != 0; word &= word - 1 {
				if worker := int32(wordIndex*64 + bits.TrailingZeros64(word)); t.isFree(worker) && !yield(worker) {
					return
				}
			}
		}
	}
}

// minOutdatedCount is the number of outdated elements that a jobQueue of any length may retain.
const minOutdatedCount = 256

// A jobQueue is a priority queue of jobs whose keys can change. An outdated element is skipped when it is popped.
type jobQueue struct {
	heap sim.EventQueue[queuedJob]
	// versions is indexed by JobHandle.Index. A heap element is valid if its version equals its job's current version.
	versions []uint32
}

type queuedJob struct {
	job     tasks.JobHandle
	version uint32
}

// buildSortKey returns a key that orders jobs by taskCount, which is below 1<<23, and then by arrivalIndex.
func buildSortKey(taskCount, arrivalIndex int) sim.Time {
	return sim.Time(taskCount)<<38 + sim.Time(arrivalIndex)
}

// setJobKey inserts job with sortKey, or updates its key.
func (q *jobQueue) setJobKey(job tasks.JobHandle, sortKey sim.Time) {
	q.removeJob(job)
	q.heap.Add(sortKey, queuedJob{job, q.versions[job.Index()]})
	if q.heap.Len() > len(q.versions)*5/4+minOutdatedCount {
		q.dropOutdatedElements()
	}
}

// dropOutdatedElements rebuilds the heap. The jobs have distinct keys, so their order does not change.
func (q *jobQueue) dropOutdatedElements() {
	oldHeap := q.heap.Clone()
	q.heap.Clear()
	for sortKey, element := range oldHeap.All() {
		if element.version == q.versions[element.job.Index()] {
			q.heap.Add(sortKey, element)
		}
	}
}

func (q *jobQueue) removeJob(job tasks.JobHandle) {
	for len(q.versions) <= job.Index() {
		q.versions = append(q.versions, 0)
	}
	q.versions[job.Index()]++
}

// peekJob returns the job with the lowest key. ok is false if the queue is empty.
func (q *jobQueue) peekJob() (job tasks.JobHandle, ok bool) {
	for q.heap.Len() > 0 {
		if headEntry := q.heap.Peek(); headEntry.version == q.versions[headEntry.job.Index()] {
			return headEntry.job, true
		}
		q.heap.Pop()
	}
	return job, false
}

// popJob removes and returns the job with the lowest key. ok is false if the queue is empty.
func (q *jobQueue) popJob() (job tasks.JobHandle, ok bool) {
	job, ok = q.peekJob()
	if ok {
		q.heap.Pop()
	}
	return job, ok
}

func (q *jobQueue) isEmpty() bool {
	_, ok := q.peekJob()
	return !ok
}

func (q *jobQueue) Clone() jobQueue { return jobQueue{q.heap.Clone(), slices.Clone(q.versions)} }

// A heartbeat ticks at each multiple of interval.
type heartbeat struct {
	interval sim.Time
	// lastTick is the time of the last tick that was consumed.
	lastTick sim.Time
}

// consumeTick reports whether now is a tick, but only on the first call at that time.
func (h *heartbeat) consumeTick(now sim.Time) bool {
	if now%h.interval != 0 || now == h.lastTick {
		return false
	}
	h.lastTick = now
	return true
}

// computeNextTick returns the first tick after now.
func (h *heartbeat) computeNextTick(now sim.Time) sim.Time { return (now + 1).RoundUp(h.interval) }
