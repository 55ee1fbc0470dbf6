package tasks

import (
	"iter"
	"slices"

	"schedlab/sim"
)

// An Inspector is a read-only view of a Machine, for explanations. It exposes actual runtimes, so policies have no
// access to it. The returned views are valid until the machine's next step or command.
type Inspector struct{ state *machineState }

// WaitingJobCount returns the number of jobs that have no executing task.
func (i Inspector) WaitingJobCount() int { return int(i.state.jobs.waitingList.length) }

// UnassignedTaskCount returns the number of ready tasks that have no copy.
func (i Inspector) UnassignedTaskCount() int { return i.state.jobs.unassignedTaskCount }

// IterateWaitingJobs yields the waiting jobs in the order in which they began to wait.
func (i Inspector) IterateWaitingJobs() iter.Seq[JobView] {
	return i.iterateJobs(i.state.jobs.waitingList)
}

// IterateRunningJobs yields the running jobs in the order in which they started or resumed.
func (i Inspector) IterateRunningJobs() iter.Seq[JobView] {
	return i.iterateJobs(i.state.jobs.runningList)
}

func (i Inspector) iterateJobs(jobList linkedList) iter.Seq[JobView] {
	return func(yield func(JobView) bool) {
		for recordID := range i.state.jobs.iterateList(jobList) {
			if !yield(JobView{i.state, recordID}) {
				return
			}
		}
	}
}

// FindJob returns the waiting or running job jobID.
func (i Inspector) FindJob(jobID string) (job JobView, ok bool) {
	recordID := i.state.jobs.findByJobID(jobID)
	return JobView{i.state, recordID}, recordID != 0
}

// GetLoad returns the number of entries at worker, queued or not.
func (i Inspector) GetLoad(worker int32) int { return int(i.state.workers.states[worker].load) }

// GetQueueLength returns the number of entries in the queue of worker.
func (i Inspector) GetQueueLength(worker int32) int {
	return int(i.state.workers.states[worker].queue.length)
}

// ListQueue returns the first maxLength entries of the queue of worker, in service order. Under a size-based
// discipline, it returns only the first entry of a queue that is longer than maxLength.
func (i Inspector) ListQueue(worker int32, maxLength int) []EntryView {
	entries := i.state.workers.listQueue(&i.state.entries, worker, maxLength)
	entryViews := make([]EntryView, len(entries))
	for queueIndex, entry := range entries {
		entryViews[queueIndex] = EntryView{i.state, entry}
	}
	return entryViews
}

// GetSlotOccupant returns the entry in a slot of worker. For a free slot, and under a sharing discipline, it returns
// an entry that is neither a task nor a reservation, and has no remaining time.
func (i Inspector) GetSlotOccupant(worker int32, slotIndex int) EntryView {
	return EntryView{i.state, i.state.entries.readByID(i.state.workers.getSlots(worker)[slotIndex])}
}

// A JobView is a read-only view of an active job.
type JobView struct {
	state    *machineState
	recordID int32
}

func (v JobView) record() *jobRecord { return v.state.jobs.readByID(v.recordID) }

// Job returns the submitted job.
func (v JobView) Job() *sim.Job { return v.record().job }

// Detail returns the job's Detail.
func (v JobView) Detail() *Detail { return v.record().detail }

// State returns sim.Waiting or sim.Running.
func (v JobView) State() sim.State { return v.record().state }

// StateTime returns the time at which the job entered its State.
func (v JobView) StateTime() sim.Time { return v.record().activity.stateTime }

// IsLong reports whether the policy classified the job as long.
func (v JobView) IsLong() bool { return v.record().isLong }

// RemainingTaskCount returns the number of tasks that must still finish for the job to complete.
func (v JobView) RemainingTaskCount() int { return int(v.record().remainingTaskCount) }

// GetTaskStage returns the stage of task.
func (v JobView) GetTaskStage(task int32) TaskStage { return v.record().tasks[task].stage }

// IterateReadyTasks yields the tasks in stage TaskReady, in the order in which they became ready. It omits those that
// already had a copy at the last change of policy.
func (v JobView) IterateReadyTasks() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for _, task := range v.record().readyTasks.tasks {
			if v.GetTaskStage(task) == TaskReady && !yield(task) {
				return
			}
		}
	}
}

// IterateCopies yields the copies of task, newest first.
func (v JobView) IterateCopies(task int32) iter.Seq[EntryView] {
	return func(yield func(EntryView) bool) {
		for entry := range v.state.entries.iterateCopies(&v.record().tasks[task]) {
			if !yield(EntryView{v.state, entry}) {
				return
			}
		}
	}
}

// ListReservations returns at most maxCount of the job's reservations, newest first.
func (v JobView) ListReservations(maxCount int) (reservations []EntryView) {
	isListed := map[int32]bool{}
	for _, entryID := range slices.Backward(v.record().readHistory().reservationIDs) {
		entry := v.state.entries.readByID(entryID)
		if entry.recordID != v.recordID || !entry.state.IsReservation() || isListed[entryID] {
			continue
		}
		isListed[entryID] = true
		reservations = append(reservations, EntryView{v.state, entry})
		if len(reservations) == maxCount {
			break
		}
	}
	return reservations
}

// FindPendingProbe returns the number of workers that the job's probe in flight queries. ok is false if there is none.
func (v JobView) FindPendingProbe() (workerCount int, ok bool) {
	probeID := v.record().readHistory().pendingProbeID
	return v.state.network.probes.readByID(probeID).workerCount, probeID != 0
}

// LastSamples returns a copy of the first MaxRetainedSamples samples of the job's last probe reply.
func (v JobView) LastSamples() []LoadSample {
	return slices.Clone(v.record().readHistory().lastSamples)
}

// ComputeRank returns the policy's rank of the job's first ready task, or 0 if it has none.
// It returns a sim.PolicyError if the policy panics.
func (v JobView) ComputeRank() (rank sim.Time, err error) {
	defer v.state.RecoverPolicyPanic(&err)
	readyTasks := v.record().readyTasks.tasks
	if len(readyTasks) == 0 {
		return 0, nil
	}
	task := TaskHandle{v.state.jobs.getHandle(v.recordID), readyTasks[0]}
	return v.state.host.policy.ComputeRank(v.state.policyContext(), task), nil
}

// ExplainByPolicy returns the job's reason from the policy's JobExplainer, or nil. It returns a sim.PolicyError if the
// policy panics.
func (v JobView) ExplainByPolicy() (policyReason sim.Reason, err error) {
	defer v.state.RecoverPolicyPanic(&err)
	if explainer, ok := v.state.host.policy.(JobExplainer); ok {
		policyReason = explainer.ExplainJob(v.state.policyContext(), v.state.jobs.getHandle(v.recordID))
	}
	return policyReason, nil
}

// ListInputWorkers returns the workers that store the input data of task.
func (v JobView) ListInputWorkers(task int32) []int32 {
	return v.Detail().Input.appendWorkers(nil, v.record().seed, task, v.state.config.WorkerCount)
}

// An EntryView is a read-only view of a task copy or a reservation. Views of the same entry are equal.
type EntryView struct {
	state *machineState
	entry *entry
}

// Job returns the entry's job. It is available even if the job has ended.
func (v EntryView) Job() *sim.Job { return v.state.jobs.readByID(v.entry.recordID).job }

// State returns the entry's state.
func (v EntryView) State() EntryState { return v.entry.state }

// Worker returns the index of the entry's worker.
func (v EntryView) Worker() int32 { return v.entry.worker }

// Task returns the task index of a task copy.
func (v EntryView) Task() int32 { return v.entry.task }

// CopyIndex returns 0 for the first copy of a task, 1 for the second, and so on.
func (v EntryView) CopyIndex() uint8 { return v.entry.copyIndex }

// ComputeLocality returns the distance between a task copy and its input.
func (v EntryView) ComputeLocality() Locality { return v.state.computeLocality(v.entry) }

// TimerTime returns the time at which a running copy finishes or, under RoundRobin, may be preempted.
func (v EntryView) TimerTime() sim.Time { return v.entry.timerTime }

// ComputeRuntime returns the total runtime of a task copy on its worker.
func (v EntryView) ComputeRuntime() sim.Time { return v.state.computeRuntime(v.entry) }

// ComputeRemainingTime returns the remaining runtime of a task copy in a dedicated slot.
func (v EntryView) ComputeRemainingTime() sim.Time { return v.state.computeRemainingTime(v.entry) }

// CompareArrival compares v and otherView by the order of their arrival at workers.
func (v EntryView) CompareArrival(otherView EntryView) int {
	return compareSequences(v.entry.sequenceNumber, otherView.entry.sequenceNumber)
}
