package tasks

import (
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/tasks/reason"
)

// A jobController admits jobs, completes their tasks as timers expire, and ends them.
type jobController struct{ *machineState }

// admitJob adds the next arrival to the job table.
func (c jobController) admitJob() {
	job := new(sim.Job)
	if err := c.PopArrival(job); err != nil {
		c.host.recordError(err)
		return
	}
	recordID := c.jobs.addJob(job)
	c.accounting.recordArrival(c.jobs.getByID(recordID), c.Now())
	c.classifyJob(recordID)
	const remedyText = "reduce the load or the job count"
	if c.jobs.activeTaskCount > MaxActiveTasks {
		c.reportLimitExceeded("the waiting and running jobs have more than %s tasks; %s",
			format.GroupThousands(MaxActiveTasks), remedyText)
	} else if recordID > MaxActiveJobs {
		c.reportLimitExceeded("more than %s jobs are waiting or running; %s", format.GroupThousands(MaxActiveJobs),
			remedyText)
	}
}

func (c jobController) classifyJob(recordID int32) {
	if c.host.observer != nil {
		c.host.observer.OnJobArrival(c.policyContext(), c.jobs.getHandle(recordID))
	}
	isLong := c.host.policy.IsLongJob(c.policyContext(), c.jobs.getHandle(recordID))
	c.jobs.getByID(recordID).isLong = isLong
	if isLong {
		c.workers.enableLongEntryCounts()
	}
}

// findNextTimerTime discards the leading stale timers, and returns the expiry time of the first valid timer, or
// sim.Never.
func (c jobController) findNextTimerTime() sim.Time {
	for !c.timers.isEmpty() {
		expiryTime, timerTarget := c.timers.getNextExpiryTime(), c.timers.peekTimer()
		if timerTarget < 0 {
			if c.sharing.workers[^timerTarget].timerTime == expiryTime {
				return expiryTime
			}
		} else if entry := c.entries.readByID(timerTarget); entry.state == TaskRunning &&
			entry.timerTime == expiryTime {
			return expiryTime
		}
		c.timers.popTimer()
	}
	return sim.Never
}

// fireTimer handles the expiry of a valid timer. timerTarget is an element of machineState.timers.
func (c jobController) fireTimer(timerTarget int32) {
	if timerTarget < 0 {
		c.processSharingEvents(^timerTarget)
		return
	}
	entry := c.entries.getByID(timerTarget)
	if entry.completionTime() == c.Now() {
		c.completeTask(timerTarget)
		return
	}
	// The entry's quantum has expired.
	entry.timerTime = sim.Never
	c.workers.markDirty(entry.worker)
}

// processSharingEvents applies the completions and group merges of worker that are due, to the nearest microsecond.
func (c jobController) processSharingEvents(worker int32) {
	sharingState := c.sharing.advanceWorker(worker, c.Now())
	sharingState.timerTime = sim.Never
	c.workers.markDirty(worker)
	for {
		event := c.sharing.findNextEvent(&c.entries, sharingState)
		switch {
		case event.delay != 0:
			return
		case event.isMerge:
			sharingState.mergeWithPreviousGroup(&c.entries, event.groupIndex)
		default:
			c.completeTask(sharingState.groups[event.groupIndex].heapRootID)
		}
	}
}

// completeTask ends the task whose copy entryID has finished, and its job if no more tasks are required.
func (c jobController) completeTask(entryID int32) {
	finishedCopy := *c.entries.readByID(entryID) // retireTask frees the entry.
	record := c.jobs.getByID(finishedCopy.recordID)
	if record.detail.Input.IsPresent() && record.job.Submit >= c.Warmup {
		c.accounting.localityCounts[c.computeLocality(&finishedCopy)]++
	}
	c.retireTask(record, finishedCopy.task, entryID)
	record.remainingTaskCount--
	if record.remainingTaskCount == 0 {
		termination := sim.Termination{State: sim.Completed, Reason: c.buildCompletionReason(record, &finishedCopy)}
		c.endJob(finishedCopy.recordID, termination)
		return
	}
	if record.detail.Graph != nil {
		c.reportReadySuccessors(finishedCopy.recordID, finishedCopy.task)
	}
	if c.host.rules.HasStickyReservations && finishedCopy.placement == reason.LateBinding && !finishedCopy.isLong {
		c.renewReservation(&finishedCopy)
	}
}

// buildCompletionReason returns nil if there is no sink, or if the job's only task finished as its first copy.
func (c jobController) buildCompletionReason(record *jobRecord, lastCopy *entry) sim.Reason {
	if c.Sink() == nil || record.detail.TaskCount == 1 && lastCopy.copyIndex == 0 {
		return nil
	}
	return reason.Completed{
		Task:          lastCopy.task,
		Worker:        lastCopy.worker,
		CopyIndex:     lastCopy.copyIndex,
		TaskCount:     record.detail.TaskCount,
		RequiredCount: record.detail.RequiredCount,
	}
}

// reportReadySuccessors sends a taskReadyReport for each task whose last unfinished predecessor was finishedTask.
func (c jobController) reportReadySuccessors(recordID, finishedTask int32) {
	record := c.jobs.getByID(recordID)
	for _, successor := range record.detail.Graph.successors[finishedTask] {
		record.tasks[successor].unfinishedPredecessorCount--
		if record.tasks[successor].unfinishedPredecessorCount == 0 {
			record.referenceCount++
			report := message{kind: taskReadyReport, subjectID: recordID, payload: int64(successor)}
			c.network.sendMessage(report, c.Now())
		}
	}
}

// renewReservation creates a reservation for the job of finishedCopy in the slot of finishedCopy.
func (c jobController) renewReservation(finishedCopy *entry) {
	entryID := c.entryController().createEntry(finishedCopy.recordID, finishedCopy.worker, ReservationQueued)
	history := c.jobs.getByID(finishedCopy.recordID).getHistory()
	history.reservationIDs = append(history.reservationIDs, entryID)
	c.workerController().changeLoad(c.entries.getByID(entryID), +1)
	c.workerController().assignSlot(entryID, int(finishedCopy.slotIndex))
}

// retireTask withdraws all copies of task. Each copy other than finishedID, which may be 0, counts as cancelled.
func (c jobController) retireTask(record *jobRecord, task, finishedID int32) {
	taskRecord := &record.tasks[task]
	if taskRecord.stage == TaskReady && taskRecord.copyCount == 0 {
		c.jobs.unassignedTaskCount--
	}
	c.withdrawCopies(record, task, finishedID)
	taskRecord.stage = TaskDone
}

// withdrawCopies withdraws all copies of task like retireTask, but does not change the task's stage.
func (c jobController) withdrawCopies(record *jobRecord, task, finishedID int32) {
	taskRecord := &record.tasks[task]
	for entryID := taskRecord.newestCopyID; entryID != 0; entryID = c.entries.readByID(entryID).olderCopyID {
		isCancelled := entryID != finishedID
		c.entryController().withdrawEntry(entryID, isCancelled)
		entry := c.entries.getByID(entryID)
		usedTime := float64(max(c.computeRuntime(entry)-entry.remainingTime, 0))
		record.usedTime += usedTime
		if isCancelled {
			record.wastedTime += usedTime
			c.network.messageCount++ // The cancellation message is instantaneous.
		}
		if c.host.observer != nil {
			c.host.observer.OnCopyEnd(CopyEnd{
				Task: TaskHandle{c.jobs.getHandle(entry.recordID), task}, Worker: entry.worker,
				CopyCount: int(taskRecord.copyCount), IsOriginal: entry.copyIndex == 0, IsFinished: !isCancelled,
				Time: c.Now(), UsedTime: sim.Time(usedTime),
			})
		}
	}
	taskRecord.newestCopyID = 0
}

// endJob cancels the unfinished tasks of the active job recordID, and records termination.
func (c jobController) endJob(recordID int32, termination sim.Termination) {
	record := c.jobs.getByID(recordID)
	if record.remainingTaskCount > 0 || record.detail.HasOptionalTasks() {
		for task := range record.tasks {
			c.retireTask(record, int32(task), 0)
		}
	}
	c.jobs.markEnded(recordID, termination.State)
	if termination.State == sim.Completed {
		termination.Start = record.activity.startTime
		termination.PreemptedTime = record.computePreemptedTime(c.Now())
	}
	c.EndJob(record.job, termination)
	c.accounting.recordEnd(record, c.Now())
	if c.host.observer != nil {
		c.host.observer.OnJobEnd(c.jobs.getHandle(recordID))
	}
	c.jobs.releaseReference(recordID)
}
