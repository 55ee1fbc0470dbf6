package tasks

import "slices"

type workerState struct {
	// queue contains the entries that have no slot. If workerPool.hasHeapQueues is true, queue.headID is the root of a
	// pairing heap and queue.tailID is unused. Both forms are intrusive, so any entry can be removed directly.
	queue linkedList
	// load is the number of entries at the worker, queued or not.
	load int32
	// isDirty is set while the worker is in workerPool.dirtyWorkers.
	isDirty bool
}

// A workerPool stores the queue, the slots and the load of each worker.
type workerPool struct {
	states         []workerState
	slotsPerWorker int
	// entryIDByLane contains the id of the entry in each slot, or 0. A lane is the machine-wide index of a slot.
	entryIDByLane []int32
	// longEntryCounts contains each worker's number of entries of long jobs. It is nil until a job is classified as
	// long.
	longEntryCounts []int32
	// nonEmptyQueueBitmap has a bit per worker, so that work stealing skips empty queues without a cache miss.
	nonEmptyQueueBitmap []uint64
	// hasHeapQueues is true under a size-based discipline.
	hasHeapQueues bool
	// loadOrder is maintained only under Rules.TracksLoadOrder.
	loadOrder loadIndex
	// dirtyWorkers lists the workers that changed at the current time and must be served. It is empty between steps.
	dirtyWorkers []int32
}

func newWorkerPool(config *Config) workerPool {
	return workerPool{
		states:              make([]workerState, config.WorkerCount),
		slotsPerWorker:      config.SlotsPerWorker,
		entryIDByLane:       make([]int32, config.SlotCount()),
		nonEmptyQueueBitmap: make([]uint64, config.WorkerCount/64+1),
	}
}

func (p *workerPool) Clone() workerPool {
	poolCopy := *p
	poolCopy.states = slices.Clone(p.states)
	poolCopy.entryIDByLane = slices.Clone(p.entryIDByLane)
	poolCopy.longEntryCounts = slices.Clone(p.longEntryCounts)
	poolCopy.nonEmptyQueueBitmap = slices.Clone(p.nonEmptyQueueBitmap)
	poolCopy.loadOrder = p.loadOrder.Clone()
	poolCopy.dirtyWorkers = nil
	return poolCopy
}

// applyRules configures the queues and the load index. Every worker's load must be 0.
func (p *workerPool) applyRules(rules *Rules) {
	p.hasHeapQueues = rules.Discipline.IsSizeBased()
	p.loadOrder = loadIndex{}
	if rules.TracksLoadOrder {
		p.loadOrder = newLoadIndex(len(p.states))
	}
}

// getSlots returns the entry id in each slot of worker, or 0 for a free slot.
func (p *workerPool) getSlots(worker int32) []int32 {
	return p.entryIDByLane[int(worker)*p.slotsPerWorker:][:p.slotsPerWorker]
}

func (p *workerPool) getLane(entry *entry) int {
	return int(entry.worker)*p.slotsPerWorker + int(entry.slotIndex)
}

func (p *workerPool) markDirty(worker int32) {
	if workerState := &p.states[worker]; !workerState.isDirty {
		workerState.isDirty = true
		p.dirtyWorkers = append(p.dirtyWorkers, worker)
	}
}

func (p *workerPool) enableLongEntryCounts() {
	if p.longEntryCounts == nil {
		p.longEntryCounts = make([]int32, len(p.states))
	}
}

func (p *workerPool) countLongEntries(worker int32) int {
	if p.longEntryCounts == nil {
		return 0
	}
	return int(p.longEntryCounts[worker])
}

// isSaturatedByLongTasks reports whether worker has at least one long task for each slot.
func (p *workerPool) isSaturatedByLongTasks(worker int32) bool {
	return p.countLongEntries(worker) >= p.slotsPerWorker
}

func (p *workerPool) hasQueuedEntries(worker int32) bool {
	return p.nonEmptyQueueBitmap[uint32(worker)/64]&(1<<(uint32(worker)%64)) != 0
}

func (p *workerPool) toggleNonEmptyBit(worker int32) {
	p.nonEmptyQueueBitmap[uint32(worker)/64] ^= 1 << (uint32(worker) % 64)
}

func (p *workerPool) enqueueEntry(entries *entryTable, entryID int32) {
	worker := entries.readByID(entryID).worker
	queue := &p.states[worker].queue
	if queue.length == 0 {
		p.toggleNonEmptyBit(worker)
	}
	if p.hasHeapQueues {
		queue.length++
		queue.headID = entries.insertIntoHeap(queue.headID, entryID)
		return
	}
	entries.appendToList(queue, entryID)
}

func (p *workerPool) dequeueEntry(entries *entryTable, entryID int32) {
	worker := entries.readByID(entryID).worker
	queue := &p.states[worker].queue
	if queue.length == 1 {
		p.toggleNonEmptyBit(worker)
	}
	if p.hasHeapQueues {
		queue.length--
		queue.headID = entries.removeFromHeap(queue.headID, entryID)
		return
	}
	entries.removeFromList(queue, entryID)
}

// listQueue returns the first maxLength entries of worker's queue, in service order. Sorting a heap requires all of
// its entries, so for a heap that is longer than maxLength it returns only the root.
func (p *workerPool) listQueue(entries *entryTable, worker int32, maxLength int) (queuedEntries []*entry) {
	queue := p.states[worker].queue
	if p.hasHeapQueues && int(queue.length) > maxLength {
		maxLength = 1
	}
	for entry := range entries.iterateLinked(queue.headID) {
		queuedEntries = append(queuedEntries, entry)
		if len(queuedEntries) == maxLength {
			break
		}
	}
	if p.hasHeapQueues {
		slices.SortFunc(queuedEntries, compareHeapOrder)
	}
	return queuedEntries
}
