package tasks

// A prefetcher reads the memory that the next events will access. On a large machine nearly every event misses the CPU
// cache, and reading a batch in one loop overlaps the cache misses. Prefetching has no effect on the simulation.
type prefetcher struct{ *machineState }

type prefetchState struct {
	// messageCountdown and timerCountdown are the numbers of events until the next batch.
	messageCountdown, timerCountdown int
	// checksum prevents the compiler from eliminating the reads.
	checksum int32
}

const (
	// minPrefetchSlotCount is the minimum slot count at which prefetching is enabled.
	minPrefetchSlotCount = 8192
	prefetchBatchSize    = 48
)

func (p prefetcher) isEnabled() bool { return len(p.workers.entryIDByLane) >= minPrefetchSlotCount }

// prefetchMessages reads the next batch of messages if one is due. Call it before each message delivery.
func (p prefetcher) prefetchMessages() {
	if p.isEnabled() {
		p.readMessageBatch()
	}
}

// prefetchTimers reads the next batch of timers if one is due. Call it before each timer fires.
func (p prefetcher) prefetchTimers() {
	if p.isEnabled() {
		p.readTimerBatch()
	}
}

func (p prefetcher) readMessageBatch() {
	prefetchState := &p.prefetchState
	prefetchState.messageCountdown--
	if prefetchState.messageCountdown > 0 {
		return
	}
	prefetchState.messageCountdown = min(p.network.messages.Len(), prefetchBatchSize)
	entryIDs := make([]int32, 0, prefetchBatchSize)
	for i := range prefetchState.messageCountdown {
		if message := p.network.messages.GetElement(i); message.kind.refersToEntry() {
			entryIDs = append(entryIDs, message.subjectID)
		} else if message.kind == departureReport && p.host.rules.TracksFreeSlots {
			prefetchState.checksum += p.view.freeSlots.workers[message.subjectID].load
		}
	}
	p.readEntries(entryIDs)
}

// readTimerBatch reads the top levels of the timer heap, which contain most of the next timers, and then the queued
// entries that will be assigned the released slots.
func (p prefetcher) readTimerBatch() {
	prefetchState := &p.prefetchState
	prefetchState.timerCountdown--
	if prefetchState.timerCountdown > 0 {
		return
	}
	prefetchState.timerCountdown = prefetchBatchSize / 3
	entryIDs := make([]int32, 0, prefetchBatchSize)
	for _, timerTarget := range p.timers.heap.All() {
		if timerTarget < 0 {
			timerTarget = p.sharing.workers[^timerTarget].peekEntryID()
		}
		entryIDs = append(entryIDs, timerTarget)
		if len(entryIDs) == prefetchBatchSize {
			break
		}
	}
	p.readEntries(entryIDs)
	for i, entryID := range entryIDs {
		entryIDs[i] = p.workers.states[p.entries.readByID(entryID).worker].queue.headID
	}
	p.readEntries(entryIDs)
}

// readEntries reads the memory reachable from entryIDs. Each loop dereferences one level, so that the reads within a
// loop are independent.
func (p prefetcher) readEntries(entryIDs []int32) {
	var checksum int32
	for _, entryID := range entryIDs {
		checksum += p.entries.readByID(entryID).worker
	}
	for _, entryID := range entryIDs {
		entry := p.entries.readByID(entryID)
		record, worker := p.jobs.readByID(entry.recordID), entry.worker
		checksum += p.workers.states[worker].load + p.workers.getSlots(worker)[0]
		checksum += record.referenceCount + record.readyTasks.dispatchedCount
		if p.sharing.workers != nil {
			checksum += p.sharing.workers[worker].peekEntryID() + p.sharing.getSlotTaskCounts(worker)[0]
		}
		if p.host.rules.TracksLoadOrder {
			checksum += p.workers.loadOrder.sortedWorkers[p.workers.loadOrder.positionByWorker[worker]]
		}
	}
	for _, entryID := range entryIDs {
		if record := p.jobs.readByID(p.entries.getByID(entryID).recordID); record.isActive() {
			checksum += record.tasks[0].unfinishedPredecessorCount + int32(record.detail.TaskCount)
		}
	}
	p.prefetchState.checksum += checksum
}
