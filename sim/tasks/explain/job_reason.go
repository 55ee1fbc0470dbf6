package explain

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/tasks"
	"schedlab/sim/tasks/reason"
)

// explainJob returns the reason for an active job: a waiting task's reason if the running tasks cannot complete job,
// and otherwise the straggler's. queuePosition is one-based, or 0 if unknown.
func (e *explainer) explainJob(job tasks.JobView, queuePosition int) sim.Reason {
	executingCopies := e.listExecutingCopies(job)
	if len(executingCopies) < job.RemainingTaskCount() {
		if waitReason := e.explainWaitingTasks(job, queuePosition); waitReason != nil {
			return waitReason
		}
	}
	if len(executingCopies) == 0 {
		return reason.ReadyReportInFlight{MessageDelay: e.config.MessageDelay}
	}
	return e.explainStraggler(job, executingCopies)
}

// listExecutingCopies returns the leading copy of each task of job that is executing.
func (e *explainer) listExecutingCopies(job tasks.JobView) (executingCopies []tasks.EntryView) {
	if job.State() != sim.Running {
		return nil
	}
	for task := range int32(job.Detail().TaskCount) {
		if entry, ok := e.findLeadingCopy(job, task); ok && entry.State().IsExecuting() {
			executingCopies = append(executingCopies, entry)
		}
	}
	return executingCopies
}

// explainWaitingTasks returns the reason for the ready task of job that is furthest from executing, or nil if all ready
// tasks are executing.
func (e *explainer) explainWaitingTasks(job tasks.JobView, queuePosition int) sim.Reason {
	var waitingCopies []tasks.EntryView
	for task := range job.IterateReadyTasks() {
		entry, hasCopy := e.findLeadingCopy(job, task)
		if !hasCopy {
			return e.explainUnassignedTask(job, task, queuePosition)
		}
		if !entry.State().IsExecuting() {
			waitingCopies = append(waitingCopies, entry)
		}
		if len(waitingCopies) == e.scanDepth {
			break
		}
	}
	if len(waitingCopies) == 0 {
		return nil
	}
	return e.explainWaitingEntry(slices.MaxFunc(waitingCopies, e.compareProgress))
}

// explainUnassignedTask returns the pending reason of task, which is ready and has no copy.
func (e *explainer) explainUnassignedTask(job tasks.JobView, task int32, queuePosition int) sim.Reason {
	if reservations := job.ListReservations(e.scanDepth); len(reservations) > 0 {
		return e.explainWaitingEntry(slices.MinFunc(reservations, e.compareProgress))
	}
	if workerCount, ok := job.FindPendingProbe(); ok {
		return reason.Probing{WorkerCount: workerCount, RoundTripTime: 2 * e.config.MessageDelay}
	}
	if policyReason := e.explainByPolicy(job); policyReason != nil {
		return policyReason
	}
	return reason.CentralQueue{
		Task:            task,
		JobPosition:     queuePosition,
		QueuedTaskCount: e.UnassignedTaskCount(),
		SlotCount:       e.config.SlotCount(),
		FreeSlotCount:   e.config.SlotCount() - e.busySlotCount,
		MessageDelay:    e.config.MessageDelay,
	}
}

// explainByPolicy returns the policy's own reason for job, or nil.
func (e *explainer) explainByPolicy(job tasks.JobView) sim.Reason {
	policyReason, err := job.ExplainByPolicy()
	e.policyErr = cmp.Or(e.policyErr, err)
	return policyReason
}

// explainWaitingEntry returns the pending reason of entry, which is not executing.
func (e *explainer) explainWaitingEntry(entry tasks.EntryView) sim.Reason {
	switch state, messageDelay := entry.State(), e.config.MessageDelay; {
	case state.IsQueued():
		return e.explainQueuedEntry(entry)
	case state == tasks.ReservationInFlight:
		return reason.ReservationsInFlight{MessageDelay: messageDelay}
	case state == tasks.ReservationRequesting:
		return reason.SlotRequest{Worker: entry.Worker(), RoundTripTime: 2 * messageDelay}
	default:
		return reason.TaskInFlight{Task: entry.Task(), Worker: entry.Worker(), MessageDelay: messageDelay}
	}
}

func (e *explainer) explainQueuedEntry(entry tasks.EntryView) sim.Reason {
	queuedReason := reason.QueuedAtWorker{
		Task:              entry.Task(),
		Worker:            entry.Worker(),
		IsReservation:     entry.State().IsReservation(),
		IsPreempted:       isPreempted(entry),
		EntriesAheadCount: e.findQueueIndex(entry),
		IdleWorkerCount:   e.idleWorkerCount,
	}
	if blockingEntry := e.findBlockingEntry(entry.Worker()); blockingEntry.State().IsTask() {
		queuedReason.HasBlockingTask = true
		queuedReason.BlockingRuntime = blockingEntry.ComputeRuntime()
		queuedReason.BlockingRemainingTime = blockingEntry.ComputeRemainingTime()
	}
	return queuedReason
}

// explainStraggler returns the reason for the element of executingCopies whose completion is projected to complete job.
func (e *explainer) explainStraggler(job tasks.JobView, executingCopies []tasks.EntryView) sim.Reason {
	slices.SortStableFunc(executingCopies, e.compareProgress)
	entry := executingCopies[min(job.RemainingTaskCount(), len(executingCopies))-1]
	detail := job.Detail()
	straggler := reason.Straggler{
		Task:             entry.Task(),
		Worker:           entry.Worker(),
		CopyIndex:        entry.CopyIndex(),
		Runtime:          entry.ComputeRuntime(),
		RemainingTime:    entry.ComputeRemainingTime(),
		WorkerSpeed:      e.config.Speed(int(entry.Worker())),
		PendingTaskCount: detail.TaskCount - getProgress(job).FinishedCount - len(executingCopies),
		RequiredCount:    detail.RequiredCount,
	}
	if locality := entry.ComputeLocality(); locality != tasks.Local {
		straggler.Locality = locality.String()
		straggler.Slowdown = e.config.GetSlowdown(locality)
	}
	for task := range int32(detail.TaskCount) {
		if job.GetTaskStage(task) == tasks.TaskBlocked {
			straggler.BlockedTaskCount++
		}
	}
	if load := e.GetLoad(entry.Worker()); entry.State() == tasks.TaskSharing && load > e.config.SlotsPerWorker {
		straggler.SharingTaskCount = load - 1
	}
	return straggler
}

// findQueueIndex returns the index of entry in its worker's queue, or -1 if it is beyond scanDepth.
func (e *explainer) findQueueIndex(entry tasks.EntryView) int {
	return slices.Index(e.ListQueue(entry.Worker(), e.scanDepth), entry)
}

// findBlockingEntry returns the occupant of the slot of worker that will be free first.
func (e *explainer) findBlockingEntry(worker int32) tasks.EntryView {
	blockingEntry := e.GetSlotOccupant(worker, 0)
	for slotIndex := 1; slotIndex < e.config.SlotsPerWorker; slotIndex++ {
		occupant := e.GetSlotOccupant(worker, slotIndex)
		if occupant.ComputeRemainingTime() < blockingEntry.ComputeRemainingTime() {
			blockingEntry = occupant
		}
	}
	return blockingEntry
}

// findLeadingCopy returns the copy of task that is closest to completion. Ties resolve to the oldest copy.
func (e *explainer) findLeadingCopy(job tasks.JobView, task int32) (leadingCopy tasks.EntryView, ok bool) {
	for entry := range job.IterateCopies(task) {
		if !ok || e.compareProgress(entry, leadingCopy) <= 0 {
			leadingCopy, ok = entry, true
		}
	}
	return leadingCopy, ok
}

// A progressPhase groups entry states, in ascending order of distance from completion.
type progressPhase int

const (
	phaseExecuting progressPhase = iota
	phaseAwaitingReply
	phaseInFlight
	phaseQueued
)

func getProgressPhase(state tasks.EntryState) progressPhase {
	switch {
	case state.IsExecuting():
		return phaseExecuting
	case state.IsAwaitingReply():
		return phaseAwaitingReply
	case state.IsInFlight():
		return phaseInFlight
	}
	return phaseQueued
}

// compareProgress orders entries by phase. Executing entries are then ordered by remaining time, and queued entries by
// the remaining time of their blocking entries and by arrival.
func (e *explainer) compareProgress(a, b tasks.EntryView) int {
	phaseA, phaseB := getProgressPhase(a.State()), getProgressPhase(b.State())
	switch {
	case phaseA != phaseB:
		return cmp.Compare(phaseA, phaseB)
	case phaseA == phaseExecuting:
		return cmp.Compare(a.ComputeRemainingTime(), b.ComputeRemainingTime())
	case phaseA == phaseQueued:
		blockerA, blockerB := e.findBlockingEntry(a.Worker()), e.findBlockingEntry(b.Worker())
		waitOrder := cmp.Compare(blockerA.ComputeRemainingTime(), blockerB.ComputeRemainingTime())
		return cmp.Or(waitOrder, a.CompareArrival(b))
	}
	return 0
}
