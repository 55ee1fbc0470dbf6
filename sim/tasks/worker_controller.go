package tasks

import "schedlab/sim"

// A workerController moves entries between a worker's queue and its slots, according to the queue discipline.
type workerController struct{ *machineState }

// changeLoad adds loadDelta, which is 1 or -1, to the load of entry's worker, and marks the worker as dirty.
func (c workerController) changeLoad(entry *entry, loadDelta int32) {
	workerState := &c.workers.states[entry.worker]
	if c.host.rules.TracksLoadOrder {
		c.workers.loadOrder.updateLoad(entry.worker, workerState.load, loadDelta)
	}
	workerState.load += loadDelta
	if entry.isLong {
		c.workers.longEntryCounts[entry.worker] += loadDelta
	}
	if c.host.rules.WorkMeasure == ActualWork {
		c.view.leastWork.setLoad(entry.worker, workerState.load, c.Now())
	}
	c.workers.markDirty(entry.worker)
}

// acceptEntry enqueues an entry that has reached its worker. Under a sharing discipline, the task starts immediately.
func (c workerController) acceptEntry(entryID int32) {
	entry := c.entries.getByID(entryID)
	c.changeLoad(entry, +1)
	c.entries.lastSequenceNumber++
	entry.sequenceNumber = c.entries.lastSequenceNumber
	switch {
	case entry.state == ReservationInFlight:
		c.entries.setState(entry, ReservationQueued)
		c.workers.enqueueEntry(&c.entries, entryID)
	case c.host.rules.Discipline.IsSharing():
		c.sharing.addEntry(&c.entries, entryID, c.Now())
		c.entries.setState(entry, TaskSharing)
		c.activityController().beginExecution(entry)
	default:
		c.entries.setState(entry, TaskQueued)
		c.workers.enqueueEntry(&c.entries, entryID)
	}
}

// serveDirtyWorkers serves the queue of each dirty worker. It runs after all arrivals of the current time, so that the
// queue discipline applies to all arrivals.
func (c workerController) serveDirtyWorkers() {
	for i := 0; i < len(c.workers.dirtyWorkers); i++ { //nolint:intrange // Work stealing appends to dirtyWorkers.
		worker := c.workers.dirtyWorkers[i]
		workerState := &c.workers.states[worker]
		workerState.isDirty = false
		if c.host.rules.Discipline.IsSharing() {
			c.setSharingTimer(worker)
		} else {
			c.serveQueue(workerState, c.workers.getSlots(worker))
		}
		if int(workerState.load) < c.config.SlotsPerWorker {
			c.host.policy.OnWorkerIdle(c.policyContext(), worker)
		}
	}
	c.workers.dirtyWorkers = c.workers.dirtyWorkers[:0]
}

func (c workerController) serveQueue(workerState *workerState, slots []int32) {
	c.fillSlots(workerState, slots)
	switch c.host.rules.Discipline {
	case SRPT:
		c.preemptLongerTasks(workerState, slots)
	case RoundRobin:
		c.rotateTimeSlices(workerState, slots)
	default:
	}
}

// fillSlots moves entries from the head of the queue to the free slots that are not locked by an offer.
func (c workerController) fillSlots(workerState *workerState, slots []int32) {
	for slotIndex := range slots {
		entryID := workerState.queue.headID
		if entryID == 0 || int(workerState.load-workerState.queue.length) >= len(slots) {
			return
		}
		if slots[slotIndex] == 0 &&
			!c.schedulers.isLocked(int(c.entries.readByID(entryID).worker)*len(slots)+slotIndex) {
			c.workers.dequeueEntry(&c.entries, entryID)
			c.assignSlot(entryID, slotIndex)
		}
	}
}

// assignSlot assigns the free slot slotIndex to entryID. A task starts to run, and a reservation requests a task.
func (c workerController) assignSlot(entryID int32, slotIndex int) {
	entry := c.entries.getByID(entryID)
	entry.slotIndex = int16(slotIndex)
	entry.slotStartTime = c.Now()
	c.workers.entryIDByLane[c.workers.getLane(entry)] = entryID
	if entry.state.IsTask() {
		c.startTask(entryID)
		return
	}
	c.entries.setState(entry, ReservationRequesting)
	c.sendMessage(slotRequest, entryID)
}

// startTask starts the task copy entryID, which occupies a slot.
func (c workerController) startTask(entryID int32) {
	entry := c.entries.getByID(entryID)
	c.entries.setState(entry, TaskRunning)
	entry.slotStartTime = c.Now()
	c.activityController().beginExecution(entry)
	c.trackRunningTask(entryID)
}

// trackRunningTask sets the completion timer of a running copy, and adds the copy to the straggler queue.
// Under RoundRobin, rotateTimeSlices sets the timer instead.
func (c workerController) trackRunningTask(entryID int32) {
	entry := c.entries.getByID(entryID)
	entry.timerTime = sim.Never
	if c.host.rules.Discipline != RoundRobin {
		c.setEntryTimer(entryID, entry.completionTime())
	}
	if c.host.rules.TracksStragglers {
		c.view.stragglers.addEntry(&c.entries, &c.jobs, entryID)
	}
}

func (c workerController) setEntryTimer(entryID int32, expiryTime sim.Time) {
	if entry := c.entries.getByID(entryID); entry.timerTime != expiryTime {
		entry.timerTime = expiryTime
		c.timers.addTimer(expiryTime, entryID)
	}
}

// setSharingTimer sets the timer of a sharing worker to its next event.
func (c workerController) setSharingTimer(worker int32) {
	workerState := c.sharing.advanceWorker(worker, c.Now())
	if len(workerState.groups) == 0 {
		workerState.timerTime = sim.Never
		return
	}
	eventTime := min(c.Now()+c.sharing.findNextEvent(&c.entries, workerState).delay, sim.MaxSimulationTime+1)
	if eventTime != workerState.timerTime {
		workerState.timerTime = eventTime
		c.timers.addTimer(eventTime, ^worker)
	}
}

// releaseSlot removes entry from its slot, closes its span and updates its remainingTime.
func (c workerController) releaseSlot(entry *entry, isInterrupted bool) {
	c.closeSpan(entry, isInterrupted)
	c.workers.entryIDByLane[c.workers.getLane(entry)] = 0
	if entry.state == TaskRunning {
		entry.remainingTime -= c.Now() - entry.slotStartTime
		c.activityController().endExecution(entry)
	}
}

// stopSharing is the equivalent of releaseSlot for an entry in state TaskSharing.
func (c workerController) stopSharing(entryID int32, isInterrupted bool) {
	c.closeSpan(c.entries.getByID(entryID), isInterrupted)
	c.sharing.removeEntry(&c.entries, entryID, c.Now())
	c.activityController().endExecution(c.entries.getByID(entryID))
}

// preemptTask moves the running copy entryID to its worker's queue, and releases its slot for the head of the queue.
func (c workerController) preemptTask(entryID int32) {
	entry := c.entries.getByID(entryID)
	c.releaseSlot(entry, false)
	successor := c.entries.getByID(c.workers.states[entry.worker].queue.headID)
	c.activityController().reportPreemption(entry, c.jobs.readByID(successor.recordID).job)
	c.entries.setState(entry, TaskQueued)
	c.workers.enqueueEntry(&c.entries, entryID)
}

// preemptLongerTasks implements SRPT: while the head of the queue would finish before a running task, it preempts the
// running task that finishes last.
func (c workerController) preemptLongerTasks(workerState *workerState, slots []int32) {
	for workerState.queue.headID != 0 {
		victimID := int32(0)
		latestCompletion := c.Now() + c.entries.readByID(workerState.queue.headID).remainingTime
		for _, entryID := range slots {
			entry := c.entries.getByID(entryID)
			if entry.state == TaskRunning && entry.completionTime() > latestCompletion {
				victimID, latestCompletion = entryID, entry.completionTime()
			}
		}
		if victimID == 0 {
			return
		}
		c.preemptTask(victimID)
		c.fillSlots(workerState, slots)
	}
}

// rotateTimeSlices implements RoundRobin: it preempts the tasks whose quantum expires now, and sets the timers. While
// the queue is empty, only completion timers are set.
func (c workerController) rotateTimeSlices(workerState *workerState, slots []int32) {
	now, quantum := c.Now(), c.host.rules.Quantum
	for _, entryID := range slots {
		entry := c.entries.getByID(entryID)
		elapsedTime := now - entry.slotStartTime
		if workerState.queue.headID != 0 && entry.state == TaskRunning && elapsedTime > 0 && elapsedTime%quantum == 0 {
			c.preemptTask(entryID)
			c.fillSlots(workerState, slots)
		}
	}
	for _, entryID := range slots {
		entry := c.entries.getByID(entryID)
		if entry.state != TaskRunning {
			continue
		}
		timerTime := entry.completionTime()
		if workerState.queue.headID != 0 {
			timerTime = min(timerTime, now+quantum-(now-entry.slotStartTime)%quantum)
		}
		c.setEntryTimer(entryID, timerTime)
	}
}
