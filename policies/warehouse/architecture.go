package warehouse

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/tasks"
	"schedlab/sim/tasks/reason"
)

// An architecture is a set of schedulers with non-zero decision time. Each serves its queue in FIFO order. A decision
// collects claims on slots, and commits them when it ends. The presets differ in the slots that a decision may claim:
// the free slots at its end (monolithic), the free slots at its start (omega), or an offer (mesos).
type architecture struct {
	policyBase
	params     architectureParams
	jobs       jobMap[scheduledJob]
	schedulers []scheduler
	// decisions is keyed by end time, and retries by the time at which a job is requeued.
	decisions sim.EventQueue[*decision]
	retries   sim.EventQueue[tasks.JobHandle]
	// lastClaimByWorker contains the value of commitCount after each worker's last committed claim.
	lastClaimByWorker []uint64
	commitCount       uint64
	// offerTime is the expiry of the offer timer, which is not running if that time has passed.
	offerTime sim.Time
}

type architectureParams struct {
	retryDelay, offerInterval           sim.Time
	minOfferSize                        int
	usesSequenceNumbers, isAllOrNothing bool
}

type scheduler struct {
	// queue may contain jobs that have ended.
	queue []tasks.JobHandle
	// busyUntil is the end of the last decision, which concerns the job currentJobID unless it is a reply to an offer.
	busyUntil    sim.Time
	currentJobID string
	isDeciding   bool
	// runningCount is the number of slots in which the scheduler's jobs run.
	runningCount int
}

type jobPhase uint8

const (
	phaseIdle jobPhase = iota // the job is in no queue, and has no unclaimed task
	phaseQueued
	phaseDeciding
	phaseRetrying
)

type scheduledJob struct {
	schedulerIndex int
	phase          jobPhase
	// unplacedTasks are ready, and are in no decision.
	unplacedTasks []int32
	// progress describes the job's attempts, for its reason.
	progress attemptProgress
}

type attemptProgress struct {
	attemptCount, decidingCount, conflictCount int
	decisionEnd, retryTime                     sim.Time
}

func (j scheduledJob) Clone() scheduledJob {
	j.unplacedTasks = slices.Clone(j.unplacedTasks)
	return j
}

// A decision is immutable once it has begun, so clones share it.
type decision struct {
	id             tasks.DecisionID
	schedulerIndex int
	// attempts has one element, except in a reply to an offer.
	attempts []attempt
	offer    []tasks.SlotCount
	// commitCount is architecture.commitCount at the start of the decision.
	commitCount uint64
}

// An attempt places taskIndexes on workers. If there are fewer workers than tasks, the last tasks remain unplaced.
type attempt struct {
	job                  tasks.JobHandle
	taskIndexes, workers []int32
}

// Clone implements sim.Policy.
func (a *architecture) Clone() sim.Policy {
	policyCopy := *a
	policyCopy.slots = a.slots.Clone()
	policyCopy.jobs = a.jobs.Clone()
	policyCopy.schedulers = slices.Clone(a.schedulers)
	for i := range policyCopy.schedulers {
		policyCopy.schedulers[i].queue = slices.Clone(a.schedulers[i].queue)
	}
	policyCopy.decisions = a.decisions.Clone()
	policyCopy.retries = a.retries.Clone()
	policyCopy.lastClaimByWorker = slices.Clone(a.lastClaimByWorker)
	return &policyCopy
}

// OnAttach implements tasks.Observer.
func (a *architecture) OnAttach(ctx tasks.PolicyContext) {
	a.lastClaimByWorker = make([]uint64, ctx.WorkerCount())
	a.attachSlots(ctx, func(task tasks.TaskHandle) {
		schedulerIndex := a.jobs.findJob(task.Job).schedulerIndex
		a.schedulers[schedulerIndex].runningCount++
	})
}

// OnJobArrival implements tasks.Observer.
func (a *architecture) OnJobArrival(ctx tasks.PolicyContext, job tasks.JobHandle) {
	schedulerIndex := ctx.Schedulers().FindByJob(job)
	for len(a.schedulers) <= schedulerIndex {
		a.schedulers = append(a.schedulers, scheduler{})
	}
	a.jobs.addJob(job, scheduledJob{schedulerIndex: schedulerIndex})
}

// OnCopyEnd implements tasks.Observer.
func (a *architecture) OnCopyEnd(copyEnd tasks.CopyEnd) {
	a.slots.changeFreeCount(copyEnd.Worker, +1)
	a.schedulers[a.jobs.findJob(copyEnd.Task.Job).schedulerIndex].runningCount--
	a.startOfferTimer(copyEnd.Time)
}

// OnJobEnd implements tasks.Observer.
func (a *architecture) OnJobEnd(job tasks.JobHandle) { a.jobs.removeJob(job) }

// OnTasksReady implements tasks.Policy.
func (a *architecture) OnTasksReady(ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	jobState := a.jobs.findJob(job)
	jobState.unplacedTasks = append(jobState.unplacedTasks, readyTasks...)
	if jobState.phase == phaseIdle {
		a.enqueueJob(job, ctx.Now())
	}
}

// getServer returns the scheduler that serves the jobs that specify schedulerIndex.
func (a *architecture) getServer(schedulerIndex int) *scheduler {
	if a.traits.Architecture == tasks.Monolithic {
		return &a.schedulers[0]
	}
	return &a.schedulers[schedulerIndex]
}

func (a *architecture) enqueueJob(job tasks.JobHandle, now sim.Time) {
	jobState := a.jobs.findJob(job)
	jobState.phase = phaseQueued
	server := a.getServer(jobState.schedulerIndex)
	server.queue = append(server.queue, job)
	a.startOfferTimer(now)
}

// hasQueuedJob discards the ended jobs at the head of server's queue, and reports whether any job remains.
func (a *architecture) hasQueuedJob(server *scheduler) bool {
	for len(server.queue) > 0 && a.jobs.findJob(server.queue[0]) == nil {
		server.queue = server.queue[1:]
	}
	return len(server.queue) > 0
}

// RunPass implements tasks.Policy. It repeats while decisions with zero duration are due.
func (a *architecture) RunPass(ctx tasks.PolicyContext) {
	now := ctx.Now()
	for isDue := true; isDue; isDue = a.decisions.NextTime() <= now {
		for a.decisions.NextTime() <= now {
			a.endDecision(ctx, a.decisions.Pop())
		}
		for a.retries.NextTime() <= now {
			if job := a.retries.Pop(); a.jobs.findJob(job) != nil {
				a.enqueueJob(job, now)
			}
		}
		if a.traits.Architecture == tasks.TwoLevel {
			a.runAllocator(ctx)
		} else {
			a.beginDecisions(ctx)
		}
	}
	ctx.ScheduleWakeup(min(a.decisions.NextTime(), a.retries.NextTime()))
}

// beginDecisions begins an attempt for the first queued job of each idle scheduler.
func (a *architecture) beginDecisions(ctx tasks.PolicyContext) {
	for i := range a.schedulers {
		server := &a.schedulers[i]
		if server.isDeciding || !a.hasQueuedJob(server) {
			continue
		}
		newAttempt, duration := a.beginAttempt(ctx, server)
		if a.traits.Architecture == tasks.SharedState {
			newAttempt.workers = a.sampleWorkers(ctx, len(newAttempt.taskIndexes))
			a.releaseWorkers(newAttempt.workers)
		}
		jobState := a.jobs.findJob(newAttempt.job)
		server.isDeciding = true
		server.currentJobID = ctx.GetJobInfo(newAttempt.job).ID
		a.addDecision(ctx, &decision{schedulerIndex: jobState.schedulerIndex, attempts: []attempt{newAttempt}},
			server.currentJobID,
			duration)
	}
}

// beginAttempt removes the first job from server's queue, and returns an attempt for all of its unplaced tasks.
func (a *architecture) beginAttempt(
	ctx tasks.PolicyContext, server *scheduler,
) (newAttempt attempt, duration sim.Time) {
	job := server.queue[0]
	server.queue = server.queue[1:]
	jobState := a.jobs.findJob(job)
	ctx.Schedulers().RecordAttempt(jobState.schedulerIndex, job)
	newAttempt = attempt{job: job, taskIndexes: jobState.unplacedTasks}
	jobState.unplacedTasks = nil
	jobState.phase = phaseDeciding
	jobState.progress.attemptCount++
	jobState.progress.conflictCount = 0
	taskTime := sim.Seconds(a.traits.TaskDecisionTime.Seconds() * float64(len(newAttempt.taskIndexes)))
	return newAttempt, ctx.GetJobInfo(job).DecisionTime + taskTime
}

func (a *architecture) addDecision(ctx tasks.PolicyContext, newDecision *decision, label string, duration sim.Time) {
	endTime := min(ctx.Now()+duration, sim.MaxSimulationTime+1)
	newDecision.id = ctx.Schedulers().BeginDecision(newDecision.schedulerIndex, label, newDecision.offer)
	newDecision.commitCount = a.commitCount
	a.getServer(newDecision.schedulerIndex).busyUntil = endTime
	for _, jobAttempt := range newDecision.attempts {
		progress := &a.jobs.findJob(jobAttempt.job).progress
		progress.decisionEnd = endTime
		progress.decidingCount += len(jobAttempt.taskIndexes)
	}
	a.decisions.Add(endTime, newDecision)
}

// sampleWorkers claims up to slotCount free slots, each on a uniformly random worker with a free slot, and returns the
// workers.
func (a *architecture) sampleWorkers(ctx tasks.PolicyContext, slotCount int) []int32 {
	workers := make([]int32, min(slotCount, a.slots.totalFreeCount))
	for i := range workers {
		workers[i] = a.slots.freeWorkers[ctx.Rand().IntN(len(a.slots.freeWorkers))]
		a.slots.changeFreeCount(workers[i], -1)
	}
	return workers
}

// releaseWorkers frees one slot for each element of workers.
func (a *architecture) releaseWorkers(workers []int32) {
	for _, worker := range workers {
		a.slots.changeFreeCount(worker, +1)
	}
}

// endDecision commits the claims of endedDecision. Each attempt that has a claim is one transaction.
func (a *architecture) endDecision(ctx tasks.PolicyContext, endedDecision *decision) {
	a.getServer(endedDecision.schedulerIndex).isDeciding = false
	for _, offeredSlots := range endedDecision.offer {
		a.slots.changeFreeCount(offeredSlots.Worker, offeredSlots.Count)
	}
	a.startOfferTimer(ctx.Now())
	transactionCount, failedCount := 0, 0
	for _, jobAttempt := range endedDecision.attempts {
		jobState := a.jobs.findJob(jobAttempt.job)
		if jobState == nil {
			continue
		}
		if a.traits.Architecture == tasks.Monolithic {
			jobAttempt.workers = a.sampleWorkers(ctx, len(jobAttempt.taskIndexes))
			a.releaseWorkers(jobAttempt.workers)
		}
		jobState.progress.decidingCount -= len(jobAttempt.taskIndexes)
		jobState.progress.conflictCount = a.commitAttempt(ctx, jobAttempt, endedDecision.commitCount)
		transactionCount += min(len(jobAttempt.workers), 1)
		failedCount += min(jobState.progress.conflictCount, 1)
		if endedDecision.offer == nil {
			a.finishAttempt(ctx, jobAttempt.job, jobAttempt.taskIndexes[len(jobAttempt.workers):])
		}
	}
	ctx.Schedulers().EndDecision(endedDecision.id, transactionCount, failedCount)
}

// commitAttempt sends the tasks whose claims are valid, and returns the number of conflicts. snapshotCommitCount is
// the commitCount of the state on which the claims were made.
func (a *architecture) commitAttempt(ctx tasks.PolicyContext, jobAttempt attempt, snapshotCommitCount uint64) int {
	var conflictIndexes []int
	for i, worker := range jobAttempt.workers {
		if !a.slots.isFree(worker) || a.params.usesSequenceNumbers &&
			a.lastClaimByWorker[worker] > snapshotCommitCount {
			conflictIndexes = append(conflictIndexes, i)
		} else {
			a.slots.changeFreeCount(worker, -1)
		}
	}
	jobState, placement := a.jobs.findJob(jobAttempt.job), reason.Claimed
	if a.traits.Architecture == tasks.TwoLevel {
		placement = reason.Offered
	}
	isAborted := a.params.isAllOrNothing && len(conflictIndexes) > 0
	a.commitCount++
	for i, worker := range jobAttempt.workers {
		_, isConflict := slices.BinarySearch(conflictIndexes, i)
		if !isConflict {
			a.slots.changeFreeCount(worker, +1)
		}
		if isConflict || isAborted {
			jobState.unplacedTasks = append(jobState.unplacedTasks, jobAttempt.taskIndexes[i])
			continue
		}
		a.sendTask(ctx, tasks.TaskHandle{Job: jobAttempt.job, Index: jobAttempt.taskIndexes[i]}, worker, placement)
		a.lastClaimByWorker[worker] = a.commitCount
		a.schedulers[jobState.schedulerIndex].runningCount++
	}
	if len(conflictIndexes) > 0 && ctx.IsLogging() {
		ctx.EmitNote(jobAttempt.job, conflictReason{
			scheduler:  ctx.Schedulers().GetName(jobState.schedulerIndex),
			worker:     jobAttempt.workers[conflictIndexes[0]],
			claimCount: len(jobAttempt.workers), conflictCount: len(conflictIndexes),
			usesSequenceNumbers: a.params.usesSequenceNumbers, isAborted: isAborted,
		})
	}
	return len(conflictIndexes)
}

// finishAttempt returns unclaimedTasks to job. If job has unplaced tasks, it is requeued after the retry delay.
func (a *architecture) finishAttempt(ctx tasks.PolicyContext, job tasks.JobHandle, unclaimedTasks []int32) {
	jobState := a.jobs.findJob(job)
	if len(jobState.unplacedTasks) == 0 {
		jobState.unplacedTasks = slices.Clip(unclaimedTasks) // Clones may share the array, so an append must copy it.
	} else {
		jobState.unplacedTasks = append(jobState.unplacedTasks, unclaimedTasks...)
	}
	jobState.phase = phaseIdle
	if len(jobState.unplacedTasks) > 0 {
		jobState.phase = phaseRetrying
		jobState.progress.retryTime = ctx.Now() + a.params.retryDelay
		a.retries.Add(jobState.progress.retryTime, job)
	}
}

// ExplainJob implements tasks.JobExplainer.
func (a *architecture) ExplainJob(ctx tasks.PolicyContext, job tasks.JobHandle) sim.Reason {
	jobState := a.jobs.findJob(job)
	schedulerName, server, progress := ctx.Schedulers().GetName(jobState.schedulerIndex),
		a.getServer(jobState.schedulerIndex), jobState.progress
	switch {
	case progress.decidingCount > 0:
		return decidingReason{schedulerName, progress.attemptCount, progress.decidingCount, progress.decisionEnd}
	case jobState.phase == phaseRetrying:
		return retryReason{progress.attemptCount, len(jobState.unplacedTasks), progress.conflictCount,
			progress.retryTime}
	case jobState.phase != phaseQueued:
		return nil
	case a.traits.Architecture == tasks.TwoLevel:
		return a.explainOfferWait(ctx, schedulerName)
	}
	const maxScanLength = 1000
	position := slices.Index(server.queue[:min(len(server.queue), maxScanLength)], job) + 1
	if a.traits.Architecture == tasks.Monolithic {
		schedulerName = ""
	}
	return schedulerQueueReason{schedulerName, server.currentJobID, position, server.busyUntil}
}
