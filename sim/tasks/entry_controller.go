package tasks

import (
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/tasks/reason"
)

// maxStealDepth is the number of entries of a victim's queue that work stealing inspects.
const maxStealDepth = 100

// An entryController creates, binds, steals and withdraws entries, and updates the scheduler's view accordingly.
type entryController struct{ *machineState }

// createEntry allocates an entry of the job recordID for worker, and returns its id.
func (c entryController) createEntry(recordID, worker int32, state EntryState) int32 {
	entryID := c.entries.allocateID()
	if entryID == MaxEntries {
		c.reportLimitExceeded("more than %s tasks and reservations exist at once; reduce the load or the job count",
			format.GroupThousands(MaxEntries))
	}
	record, newEntry := c.jobs.getByID(recordID), c.entries.getByID(entryID)
	*newEntry = entry{recordID: recordID, worker: worker, isLong: record.isLong}
	c.entries.setState(newEntry, state)
	record.referenceCount++
	c.view.freeSlots.recordDispatch(worker)
	return entryID
}

// bindTask registers the entry entryID as the newest copy of task.
func (c entryController) bindTask(entryID, task int32, placement reason.Placement) {
	entry := c.entries.getByID(entryID)
	taskRecord := &c.jobs.getByID(entry.recordID).tasks[task]
	if taskRecord.copyCount == 0 {
		c.jobs.unassignedTaskCount--
		if hedgeDelay := c.host.rules.HedgeDelay; hedgeDelay > 0 {
			c.hedges.PushBack(hedgeTimer{c.Now() + hedgeDelay, TaskHandle{c.jobs.getHandle(entry.recordID), task}})
		}
	} else {
		c.accounting.demand.HasCopies = true
	}
	if taskRecord.isHedged && c.host.rules.HedgeDelay > 0 && c.Sink() != nil {
		hedgeReason := reason.Hedged{Task: task, Worker: entry.worker, Delay: c.host.rules.HedgeDelay}
		c.EmitEvent(sim.Event{Kind: sim.Note, Job: c.jobs.readByID(entry.recordID).job, Reason: hedgeReason})
	}
	entry.task = task
	entry.placement = placement
	entry.copyIndex = taskRecord.copyCount
	entry.olderCopyID = taskRecord.newestCopyID
	taskRecord.newestCopyID = entryID
	taskRecord.copyCount++
	if !c.host.rules.HasIdenticalCopies {
		entry.sampleIndex = entry.copyIndex
	}
	entry.remainingTime = c.computeRuntime(entry)
	c.registerWork(entry, entry.remainingTime)
}

// registerWork checks remainingTime against MaxTimeSlices, and adds the task copy to the least-work index.
func (c entryController) registerWork(entry *entry, remainingTime sim.Time) {
	rules := &c.host.rules
	if rules.Discipline == RoundRobin && remainingTime/rules.Quantum > MaxTimeSlices {
		c.reportLimitExceeded("task %d of job %s requires more than %s time slices of quantum=%v; "+
			"increase quantum, or use serve=ps",
			entry.task, c.jobs.readByID(entry.recordID).job.ID, format.GroupThousands(MaxTimeSlices), rules.Quantum)
	}
	if rules.WorkMeasure == ActualWork {
		c.view.leastWork.addTask(entry.worker, remainingTime, c.Now())
	} else if c.isEstimatedLongWork(entry) {
		c.view.leastWork.addEstimatedTask(entry.worker, c.computeEstimate(entry), c.Now())
	}
}

// isEstimatedLongWork reports whether the least-work index counts entry by its estimate.
func (c entryController) isEstimatedLongWork(entry *entry) bool {
	rules := &c.host.rules
	return rules.WorkMeasure == EstimatedLongWork && entry.isLong && entry.state.IsTask() &&
		int(entry.worker) >= rules.ShortPartitionSize
}

// computeEstimate returns the estimated runtime of a task copy on its worker.
func (c entryController) computeEstimate(entry *entry) sim.Time {
	return c.config.scaleRuntime(entry.worker, c.jobs.getByID(entry.recordID).getTaskEstimate(entry.task))
}

// reportDeparture updates the scheduler's view when entry is removed from its worker. ActualWork is updated
// immediately, and the other indexes by a message.
func (c entryController) reportDeparture(entry *entry) {
	if c.host.rules.WorkMeasure == ActualWork && entry.state.IsTask() {
		c.view.leastWork.removeTask(entry.worker, entry.remainingTime, c.Now())
	}
	estimate := noEstimate
	if c.isEstimatedLongWork(entry) {
		estimate = c.computeEstimate(entry)
	}
	if c.host.rules.TracksFreeSlots || estimate != noEstimate {
		report := message{kind: departureReport, subjectID: entry.worker, payload: int64(estimate)}
		c.network.sendMessage(report, c.Now())
	}
}

// withdrawEntry removes the entry entryID in any state, and updates its remainingTime. If a message in flight refers to
// the entry, entryID is freed when that message is delivered.
func (c entryController) withdrawEntry(entryID int32, isInterrupted bool) {
	entry := c.entries.getByID(entryID)
	previousState := entry.state
	switch {
	case previousState == TaskSharing:
		c.workerController().stopSharing(entryID, isInterrupted)
	case previousState == TaskRunning || previousState.IsAwaitingReply():
		c.workerController().releaseSlot(entry, isInterrupted)
	case !previousState.IsInFlight():
		c.workers.dequeueEntry(&c.entries, entryID)
	}
	if !previousState.IsInFlight() {
		c.workerController().changeLoad(entry, -1)
	}
	c.reportDeparture(entry)
	c.entries.setState(entry, entryWithdrawn)
	if !previousState.IsInFlight() && !previousState.IsAwaitingReply() {
		c.entries.freeEntry(entryID)
	}
	c.jobs.releaseReference(entry.recordID)
}

// stealReservations sends to thief the first consecutive reservations that are queued behind a long task of victim,
// and reports whether there were any.
func (c entryController) stealReservations(thief, victim int32) (hasStolen bool) {
	c.network.messageCount += 2 // The request and the reply are instantaneous.
	if !c.workers.hasQueuedEntries(victim) || c.workers.countLongEntries(victim) == 0 {
		return false
	}
	isBehindLongTask := false
	for _, entryID := range c.workers.getSlots(victim) {
		isBehindLongTask = isBehindLongTask || c.entries.readByID(entryID).isLong
	}
	scanDepth := 0
	for entryID := range c.entries.iterateList(c.workers.states[victim].queue) {
		entry := c.entries.getByID(entryID)
		if scanDepth == maxStealDepth || entry.isLong && hasStolen {
			break
		}
		scanDepth++
		isBehindLongTask = isBehindLongTask || entry.isLong
		if isBehindLongTask && entry.state == ReservationQueued {
			c.transferReservation(entryID, thief)
			hasStolen = true
		}
	}
	return hasStolen
}

// transferReservation removes the reservation entryID from its worker's queue, and sends it to the worker thief.
func (c entryController) transferReservation(entryID, thief int32) {
	entry := c.entries.getByID(entryID)
	c.workers.dequeueEntry(&c.entries, entryID)
	c.workerController().changeLoad(entry, -1)
	c.reportDeparture(entry)
	entry.worker = thief
	c.view.freeSlots.recordDispatch(thief)
	c.entries.setState(entry, ReservationInFlight)
	c.sendMessage(entryDispatch, entryID)
	c.accounting.stealCount++
}
