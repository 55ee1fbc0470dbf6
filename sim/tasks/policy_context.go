package tasks

import (
	"fmt"
	"iter"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/tasks/reason"
)

// A PolicyContext provides a policy's queries and decisions. An invalid decision stops the run with a sim.PolicyError.
// Queries with a job or task parameter require an active job, unless they document a result for an ended job.
type PolicyContext struct{ state *machineState }

// WorkerCount returns the number of workers.
func (c PolicyContext) WorkerCount() int { return c.state.config.WorkerCount }

// Rand returns the policy's random stream.
func (c PolicyContext) Rand() *sim.Rand { return &c.state.host.rng }

// Failf stops the run with a sim.PolicyError.
func (c PolicyContext) Failf(formatString string, args ...any) {
	if !c.state.hasFailed() {
		c.state.host.recordError(c.state.WrapPolicyError(fmt.Errorf(formatString, args...)))
	}
}

// CheckProbeLimit stops the run if probeCount exceeds MaxEntries, and reports whether the run continues.
func (c PolicyContext) CheckProbeLimit(probeCount int) bool {
	if probeCount > MaxEntries {
		c.state.reportLimitExceeded("one job requires %s probes, which exceeds the maximum of %s; reduce d",
			format.GroupThousands(probeCount), format.GroupThousands(MaxEntries))
	}
	return !c.state.hasFailed()
}

// GetArrivalIndex returns the job's index in arrival order.
func (c PolicyContext) GetArrivalIndex(job JobHandle) int {
	return c.state.jobs.readActiveRecord(job).job.Index
}

// IsLongJob returns the result of the policy's IsLongJob for job.
func (c PolicyContext) IsLongJob(job JobHandle) bool {
	return c.state.jobs.readActiveRecord(job).isLong
}

// GetMeanEstimate returns the mean of the runtime estimates of the job's tasks.
func (c PolicyContext) GetMeanEstimate(job JobHandle) sim.Time {
	return c.state.jobs.findActiveRecord(job).getMeanEstimate()
}

// GetTaskEstimate returns the runtime estimate of task.
func (c PolicyContext) GetTaskEstimate(task TaskHandle) sim.Time {
	return c.state.jobs.findActiveRecord(task.Job).getTaskEstimate(task.Index)
}

// GetOracleRuntime returns the estimate of task if its job specifies estimates, and otherwise its actual runtime. It
// requires Rules.IsOracle.
func (c PolicyContext) GetOracleRuntime(task TaskHandle) sim.Time {
	if !c.requireRule(c.state.host.rules.IsOracle, "IsOracle", "GetOracleRuntime") {
		return 0
	}
	return c.state.jobs.findActiveRecord(task.Job).getOracleRuntime(int(task.Index))
}

// GetOracleCriticalPath returns the sum of GetOracleRuntime along the longest dependency path that starts with task.
// It requires Rules.IsOracle.
func (c PolicyContext) GetOracleCriticalPath(task TaskHandle) sim.Time {
	if !c.requireRule(c.state.host.rules.IsOracle, "IsOracle", "GetOracleCriticalPath") {
		return 0
	}
	return c.state.jobs.findActiveRecord(task.Job).getOracleCriticalPath(int(task.Index))
}

// NeedsCopy reports whether task is ready and has fewer than Rules.CopyCount copies. It is false if the job has ended.
func (c PolicyContext) NeedsCopy(task TaskHandle) bool {
	record := c.state.jobs.readActiveRecord(task.Job)
	return record != nil && record.needsCopy(task.Index, c.state.host.rules.CopyCount)
}

// FindTaskForWorker returns the first announced task of job that requires a copy and has no copy on worker. ok is false
// if there is no such task, or if job has ended.
func (c PolicyContext) FindTaskForWorker(job JobHandle, worker int32) (task int32, ok bool) {
	record := c.state.jobs.findActiveRecord(job)
	if record == nil {
		return 0, false
	}
	readyList, copyCount := &record.readyTasks, c.state.host.rules.CopyCount
	for readyList.dispatchedCount < readyList.announcedCount &&
		!record.needsCopy(readyList.tasks[readyList.dispatchedCount], copyCount) {
		readyList.dispatchedCount++
	}
	for _, task := range readyList.tasks[readyList.dispatchedCount:readyList.announcedCount] {
		if record.needsCopy(task, copyCount) && !c.state.entries.hasCopyOnWorker(&record.tasks[task], worker) {
			return task, true
		}
	}
	return 0, false
}

// HasCopyOnWorker reports whether a copy of task is at worker, or in flight to it.
func (c PolicyContext) HasCopyOnWorker(task TaskHandle, worker int32) bool {
	return c.state.entries.hasCopyOnWorker(&c.state.jobs.readActiveRecord(task.Job).tasks[task.Index], worker)
}

// IsSaturatedByLongTasks reports whether worker has at least one task of a long job for each of its slots.
func (c PolicyContext) IsSaturatedByLongTasks(worker int32) bool {
	return c.state.workers.isSaturatedByLongTasks(worker)
}

// HasFreeSlot reports whether a worker outside the short partition has a free slot, according to the reports that
// have reached the scheduler. It requires Rules.TracksFreeSlots.
func (c PolicyContext) HasFreeSlot() bool {
	if !c.requireRule(c.state.host.rules.TracksFreeSlots, "TracksFreeSlots", "HasFreeSlot") {
		return false
	}
	freeSlots := &c.state.view.freeSlots
	freeSlots.dropFullWorkers()
	return !c.state.hasFailed() && freeSlots.queue.Len() > 0
}

// SelectFreeWorker returns the first worker in the free-slot queue that has no copy of task, and moves it to the
// tail of that queue. It requires Rules.TracksFreeSlots.
func (c PolicyContext) SelectFreeWorker(task TaskHandle) (worker int32, ok bool) {
	if !c.requireRule(c.state.host.rules.TracksFreeSlots, "TracksFreeSlots", "SelectFreeWorker") {
		return 0, false
	}
	freeSlots := &c.state.view.freeSlots
	for range freeSlots.queue.Len() {
		if !c.HasFreeSlot() {
			break
		}
		worker = freeSlots.rotateQueue()
		if !c.HasCopyOnWorker(task, worker) {
			return worker, true
		}
	}
	return 0, false
}

// FindLeastWorkWorkers returns the workerCount workers with the least remaining work under Rules.WorkMeasure.
// The result is valid until the next call.
func (c PolicyContext) FindLeastWorkWorkers(workerCount int) []int32 {
	if !c.requireRule(c.state.host.rules.WorkMeasure != NoWorkMeasure, "WorkMeasure", "FindLeastWorkWorkers") {
		return nil
	}
	schedulerView := &c.state.view
	schedulerView.selectionBuffer = schedulerView.leastWork.selectWorkers(schedulerView.selectionBuffer[:0],
		workerCount, c.state.Now(), c.Rand())
	return schedulerView.selectionBuffer
}

// IterateStragglers yields the running tasks that have only one copy, latest completion time first. Tasks progress at
// a constant rate, so this equals an extrapolation of their progress. It requires Rules.TracksStragglers.
func (c PolicyContext) IterateStragglers() iter.Seq[TaskHandle] {
	return func(yield func(TaskHandle) bool) {
		if !c.requireRule(c.state.host.rules.TracksStragglers, "TracksStragglers", "IterateStragglers") {
			return
		}
		stragglers := &c.state.view.stragglers
		jobs, entries := &c.state.jobs, &c.state.entries
		var uncopiedIDs []int32
		for shouldContinue := true; shouldContinue && stragglers.heap.Len() > 0; {
			entryID, completionTime := stragglers.popEntry()
			entry := entries.getByID(entryID)
			if !isOnlyRunningCopy(jobs, entry, completionTime) {
				continue
			}
			shouldContinue = yield(TaskHandle{jobs.getHandle(entry.recordID), entry.task})
			if isOnlyRunningCopy(jobs, entries.getByID(entryID), completionTime) {
				uncopiedIDs = append(uncopiedIDs, entryID)
			}
		}
		for _, entryID := range uncopiedIDs {
			stragglers.addEntry(entries, jobs, entryID)
		}
	}
}

// SendTask sends a copy of task to the queue of worker. placement is reported if this copy starts the job.
func (c PolicyContext) SendTask(task TaskHandle, worker int32, placement reason.Placement) {
	if !c.validatePlacement(task, worker) {
		return
	}
	entryController := c.state.entryController()
	entryID := entryController.createEntry(task.Job.recordID, worker, TaskInFlight)
	entryController.bindTask(entryID, task.Index, placement)
	c.state.sendMessage(entryDispatch, entryID)
}

// SendReservation sends a reservation of job to the queue of worker. rejectionCount is the number of times that it has
// been rejected. It has no effect if the job has ended.
func (c PolicyContext) SendReservation(job JobHandle, worker int32, rejectionCount int) {
	record, rules := c.state.jobs.findActiveRecord(job), &c.state.host.rules
	if record == nil || !c.validateWorker(worker) {
		return
	}
	if rules.Discipline != FIFO {
		c.Failf("SendReservation requires serve=%s, not serve=%s: a reservation has no runtime", FIFO, rules.Discipline)
		return
	}
	entryID := c.state.entryController().createEntry(job.recordID, worker, ReservationInFlight)
	c.state.entries.getByID(entryID).rejectionCount = uint8(min(rejectionCount, rules.MaxRejections))
	history := record.getHistory()
	history.reservationIDs = append(history.reservationIDs, entryID)
	c.state.sendMessage(entryDispatch, entryID)
}

// ProbeWorkers queries the loads of workers. OnProbeReply receives readyTasks, and the samples in the order of workers.
// It has no effect if the job has ended.
func (c PolicyContext) ProbeWorkers(job JobHandle, readyTasks, workers []int32) {
	if c.state.jobs.readActiveRecord(job) == nil {
		return
	}
	for _, worker := range workers {
		if !c.validateWorker(worker) {
			return
		}
	}
	probe := c.sendProbe(job, readyTasks, len(workers))
	for _, worker := range workers {
		probe.samples = append(probe.samples, LoadSample{Worker: worker})
	}
}

// ProbeAllWorkers queries the loads of all workers. OnProbeReply receives readyTasks and the sampleCount lowest loads,
// with ties in random order. It requires Rules.TracksLoadOrder.
func (c PolicyContext) ProbeAllWorkers(job JobHandle, readyTasks []int32, sampleCount int) {
	isActive := c.state.jobs.readActiveRecord(job) != nil
	if isActive && c.requireRule(c.state.host.rules.TracksLoadOrder, "TracksLoadOrder", "ProbeAllWorkers") {
		c.sendProbe(job, readyTasks, c.WorkerCount()).leastLoadedCount = min(sampleCount, c.WorkerCount())
	}
}

func (c PolicyContext) sendProbe(job JobHandle, readyTasks []int32, workerCount int) *probe {
	probeID := c.state.network.sendProbe(job, readyTasks, workerCount, c.state.Now())
	c.state.jobs.getByID(job.recordID).getHistory().pendingProbeID = probeID
	return c.state.network.probes.getByID(probeID)
}

// StealReservations sends to the worker thief the first consecutive reservations that are queued behind a long task of
// the worker victim, and reports whether there were any.
func (c PolicyContext) StealReservations(thief, victim int32) bool {
	return c.validateWorker(thief) && c.validateWorker(victim) &&
		c.state.entryController().stealReservations(thief, victim)
}

// requireRule stops the run if isEnabled is false, with an error that names methodName and ruleName. It returns
// isEnabled.
func (c PolicyContext) requireRule(isEnabled bool, ruleName, methodName string) bool {
	if !isEnabled {
		c.Failf("%s requires Rules.%s", methodName, ruleName)
	}
	return isEnabled
}

// validateWorker stops the run if worker is out of range, and reports whether the run continues.
func (c PolicyContext) validateWorker(worker int32) bool {
	if worker < 0 || int(worker) >= c.WorkerCount() {
		c.Failf("worker %d is out of range: the machine has %d workers", worker, c.WorkerCount())
	}
	return !c.state.hasFailed()
}

// validatePlacement stops the run if a copy of task cannot be placed on worker, and reports whether the run continues.
func (c PolicyContext) validatePlacement(task TaskHandle, worker int32) bool {
	var violation string
	record := c.state.jobs.readActiveRecord(task.Job)
	switch {
	case !c.validateWorker(worker):
		return false
	case record == nil:
		c.Failf("cannot place task %d on worker %d: its job has ended", task.Index, worker)
		return false
	case task.Index < 0 || int(task.Index) >= len(record.tasks):
		violation = "the task index is out of range"
	case record.tasks[task.Index].stage != TaskReady:
		violation = "the task is blocked or has finished"
	case record.tasks[task.Index].copyCount >= MaxCopies:
		violation = "the task has the maximum number of copies"
	case c.state.entries.hasCopyOnWorker(&record.tasks[task.Index], worker):
		violation = "the worker already has a copy of the task"
	case record.isLong && int(worker) < c.state.host.rules.ShortPartitionSize:
		violation = "the job is long, and the worker is in the short partition"
	default:
		return true
	}
	c.Failf("cannot place task %d of job %s on worker %d: %s", task.Index, record.job.ID, worker, violation)
	return false
}
