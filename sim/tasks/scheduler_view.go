package tasks

import (
	"slices"

	"schedlab/internal/container"
	"schedlab/sim"
)

// A schedulerView is the worker state that is visible to the scheduler. It reflects a dispatch immediately, and a
// departure one message delay later. The machine maintains it instead of the policy, so that it can be rebuilt when the
// policy changes. Each index is maintained only if the Rules enable it.
type schedulerView struct {
	freeSlots  freeSlotIndex
	leastWork  leastWorkIndex
	stragglers stragglerQueue
	// selectionBuffer backs the result of PolicyContext.FindLeastWorkWorkers.
	selectionBuffer []int32
}

// newSchedulerView returns the view of a machine without entries. The caller must call freeSlots.populateQueue.
func newSchedulerView(config *Config, rules *Rules) (newView schedulerView) {
	if rules.TracksFreeSlots {
		newView.freeSlots = freeSlotIndex{
			workers:        make([]reportedWorker, config.WorkerCount),
			slotsPerWorker: int32(config.SlotsPerWorker),
			firstWorker:    int32(rules.ShortPartitionSize),
		}
	}
	switch rules.WorkMeasure {
	case ActualWork:
		newView.leastWork = newLeastWorkIndex(config, 0)
	case EstimatedLongWork:
		newView.leastWork = newLeastWorkIndex(config, rules.ShortPartitionSize)
	default:
	}
	return newView
}

func (v *schedulerView) Clone() schedulerView {
	return schedulerView{
		freeSlots:  v.freeSlots.Clone(),
		leastWork:  v.leastWork.Clone(),
		stragglers: stragglerQueue{heap: v.stragglers.heap.Clone()},
	}
}

// A freeSlotIndex is a FIFO queue of the workers, from firstWorker on, that have a free slot according to their
// reports. A worker that has become full is removed lazily, when it reaches the head.
type freeSlotIndex struct {
	workers                     []reportedWorker
	queue                       container.PagedQueue[int32]
	slotsPerWorker, firstWorker int32
}

type reportedWorker struct {
	// load is the number of entries dispatched to the worker, minus the departures that it has reported.
	load     int32
	isQueued bool
}

func (x *freeSlotIndex) Clone() freeSlotIndex {
	indexCopy := *x
	indexCopy.workers = slices.Clone(x.workers)
	indexCopy.queue = x.queue.Clone()
	return indexCopy
}

// recordDispatch increments the reported load of worker. It has no effect if the index is disabled.
func (x *freeSlotIndex) recordDispatch(worker int32) {
	if x.workers != nil {
		x.workers[worker].load++
	}
}

func (x *freeSlotIndex) recordDeparture(worker int32) {
	x.workers[worker].load--
	x.enqueueIfFree(worker)
}

// populateQueue enqueues every worker that has a free slot, in index order.
func (x *freeSlotIndex) populateQueue() {
	for worker := range x.workers {
		x.enqueueIfFree(int32(worker))
	}
}

func (x *freeSlotIndex) enqueueIfFree(worker int32) {
	if workerState := &x.workers[worker]; !workerState.isQueued && workerState.load < x.slotsPerWorker &&
		worker >= x.firstWorker {
		workerState.isQueued = true
		x.queue.PushBack(worker)
	}
}

// dropFullWorkers removes workers from the head of the queue until the head has a free slot.
func (x *freeSlotIndex) dropFullWorkers() {
	for x.queue.Len() > 0 && x.workers[*x.queue.GetElement(0)].load >= x.slotsPerWorker {
		x.workers[x.queue.PopFront()].isQueued = false
	}
}

// rotateQueue moves the head of the queue to its tail, and returns that worker.
func (x *freeSlotIndex) rotateQueue() int32 {
	worker := x.queue.PopFront()
	x.queue.PushBack(worker)
	return worker
}

// A stragglerQueue contains running entries, latest completion time first. Its elements are invalidated lazily.
type stragglerQueue struct {
	// heap contains entry ids, keyed by their negated completion times.
	heap sim.EventQueue[int32]
}

func (q *stragglerQueue) addEntry(entries *entryTable, jobs *jobTable, entryID int32) {
	// Finished entries never reach the root of the heap, so they are purged when they outnumber the running entries.
	const minPurgeSize = 1024
	if q.heap.Len() > 2*entries.countByState[TaskRunning]+minPurgeSize {
		var validEntries sim.EventQueue[int32]
		for sortKey, candidateID := range q.heap.All() {
			if isOnlyRunningCopy(jobs, entries.getByID(candidateID), -sortKey) {
				validEntries.Add(sortKey, candidateID)
			}
		}
		q.heap = validEntries
	}
	q.heap.Add(-entries.readByID(entryID).completionTime(), entryID)
}

// popEntry removes the first element. The caller must validate it with isOnlyRunningCopy.
func (q *stragglerQueue) popEntry() (entryID int32, completionTime sim.Time) {
	completionTime = -q.heap.NextTime()
	return q.heap.Pop(), completionTime
}

// isOnlyRunningCopy reports whether entry runs until completionTime, and its task has no other copy.
func isOnlyRunningCopy(jobs *jobTable, entry *entry, completionTime sim.Time) bool {
	return entry.state == TaskRunning && entry.completionTime() == completionTime &&
		jobs.getByID(entry.recordID).tasks[entry.task].copyCount == 1
}
