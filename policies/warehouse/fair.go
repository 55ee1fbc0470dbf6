package warehouse

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/tasks"
	"schedlab/sim/tasks/reason"
)

// fairPolicy is fair sharing with delay scheduling. A slot is offered to the jobs when it becomes free, and an idle
// slot again at each heartbeat and when tasks become ready.
type fairPolicy struct {
	policyBase
	heartbeat heartbeat
	jobs      jobMap[fairJob]
	// queue contains the jobs that have a waiting task, ordered by running task count and then by arrival.
	queue jobQueue
	// freedWorkers has an element for each slot that has become free since the last pass.
	freedWorkers []int32
	hasNewTasks  bool

	// skippedJobs is a reusable buffer.
	skippedJobs []tasks.JobHandle
}

type fairJob struct {
	arrivalIndex, runningCount, waitingCount, skipCount int
	// readyTasks is in the order of announcement. It may contain tasks that have been launched.
	readyTasks []int32
	stages     []taskStage
	// inputs is nil until the job is first offered a slot, so that a long queue uses little memory.
	inputs *replicaIndex
}

type taskStage uint8

const (
	stageUnannounced taskStage = iota
	stageWaiting
	stageLaunched
)

func (j fairJob) Clone() fairJob {
	j.readyTasks = slices.Clone(j.readyTasks)
	j.stages = slices.Clone(j.stages)
	if j.inputs != nil {
		j.inputs = j.inputs.Clone()
	}
	return j
}

// findFirstWaitingTask returns the first task of readyTasks in stageWaiting. It requires a positive waitingCount.
func (j *fairJob) findFirstWaitingTask() int32 {
	for j.stages[j.readyTasks[0]] != stageWaiting {
		j.readyTasks = j.readyTasks[1:]
	}
	return j.readyTasks[0]
}

// Clone implements sim.Policy.
func (p *fairPolicy) Clone() sim.Policy {
	policyCopy := &fairPolicy{policyBase: p.policyBase, heartbeat: p.heartbeat, jobs: p.jobs.Clone(),
		queue: p.queue.Clone()}
	policyCopy.slots = p.slots.Clone()
	return policyCopy
}

// OnAttach implements tasks.Observer.
func (p *fairPolicy) OnAttach(ctx tasks.PolicyContext) {
	p.attachSlots(ctx, func(task tasks.TaskHandle) { p.jobs.findJob(task.Job).runningCount++ })
}

// OnJobArrival implements tasks.Observer.
func (p *fairPolicy) OnJobArrival(ctx tasks.PolicyContext, job tasks.JobHandle) {
	stages := make([]taskStage, ctx.GetJobInfo(job).TaskCount)
	p.jobs.addJob(job, fairJob{arrivalIndex: ctx.GetArrivalIndex(job), stages: stages})
}

// OnCopyEnd implements tasks.Observer.
func (p *fairPolicy) OnCopyEnd(copyEnd tasks.CopyEnd) {
	p.slots.changeFreeCount(copyEnd.Worker, +1)
	p.freedWorkers = append(p.freedWorkers, copyEnd.Worker)
	p.jobs.findJob(copyEnd.Task.Job).runningCount--
	p.updateQueue(copyEnd.Task.Job)
}

// OnJobEnd implements tasks.Observer.
func (p *fairPolicy) OnJobEnd(job tasks.JobHandle) {
	p.jobs.removeJob(job)
	p.queue.removeJob(job)
}

// OnTasksReady implements tasks.Policy.
func (p *fairPolicy) OnTasksReady(_ tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	jobState := p.jobs.findJob(job)
	jobState.readyTasks = append(jobState.readyTasks, readyTasks...)
	jobState.waitingCount += len(readyTasks)
	for _, task := range readyTasks {
		jobState.stages[task] = stageWaiting
	}
	p.updateQueue(job)
	p.hasNewTasks = true
}

func (p *fairPolicy) updateQueue(job tasks.JobHandle) {
	if jobState := p.jobs.findJob(job); jobState.waitingCount > 0 {
		p.queue.setJobKey(job, buildSortKey(jobState.runningCount, jobState.arrivalIndex))
	}
}

// RunPass implements tasks.Policy.
func (p *fairPolicy) RunPass(ctx tasks.PolicyContext) {
	if p.heartbeat.consumeTick(ctx.Now()) || p.hasNewTasks {
		p.offerIdleSlots(ctx)
	} else {
		slices.Sort(p.freedWorkers)
		for _, worker := range p.freedWorkers {
			if p.slots.isFree(worker) {
				p.offerSlot(ctx, worker)
			}
		}
	}
	p.freedWorkers = p.freedWorkers[:0]
	p.hasNewTasks = false
	if p.slots.totalFreeCount > 0 && !p.queue.isEmpty() {
		ctx.ScheduleWakeup(p.heartbeat.computeNextTick(ctx.Now()))
	}
}

func (p *fairPolicy) offerIdleSlots(ctx tasks.PolicyContext) {
	for worker := range p.slots.iterateFreeWorkers() {
		if p.queue.isEmpty() {
			return
		}
		for range p.slots.freeCounts[worker] {
			p.offerSlot(ctx, worker)
		}
	}
}

// offerSlot offers a free slot of worker to the jobs in fair-share order, until a job launches a task.
func (p *fairPolicy) offerSlot(ctx tasks.PolicyContext, worker int32) {
	p.skippedJobs = p.skippedJobs[:0]
	for {
		job, ok := p.queue.popJob()
		if !ok {
			break
		}
		p.skippedJobs = append(p.skippedJobs, job)
		if p.launchOrSkip(ctx, job, worker) {
			break
		}
	}
	for _, job := range p.skippedJobs {
		p.updateQueue(job)
	}
}

// launchOrSkip launches a task of job on worker or increments the job's skipCount, and reports whether a task was
// launched.
func (p *fairPolicy) launchOrSkip(ctx tasks.PolicyContext, job tasks.JobHandle, worker int32) (isLaunched bool) {
	jobState, placement := p.jobs.findJob(job), reason.Local
	if jobState.inputs == nil {
		jobState.inputs = newReplicaIndex(ctx, job)
	}
	task, isLocal := jobState.inputs.findLocalTask(worker, jobState.stages)
	switch {
	case isLocal:
		jobState.skipCount = 0
	case len(jobState.inputs.replicas) == 0:
		task, placement = jobState.findFirstWaitingTask(), reason.FreeSlot
	case jobState.skipCount >= p.traits.MaxSkipCount:
		task, placement = jobState.findFirstWaitingTask(), reason.NonLocal
		if p.traits.MaxSkipCount > 0 && ctx.IsLogging() {
			ctx.EmitNote(job, skipLimitReason{task, worker, jobState.skipCount})
		}
	default:
		jobState.skipCount++
		return false
	}
	jobState.stages[task] = stageLaunched
	jobState.waitingCount--
	jobState.runningCount++
	p.sendTask(ctx, tasks.TaskHandle{Job: job, Index: task}, worker, placement)
	return true
}

// ComputeRank implements tasks.Policy.
func (p *fairPolicy) ComputeRank(_ tasks.PolicyContext, task tasks.TaskHandle) sim.Time {
	jobState := p.jobs.findJob(task.Job)
	return buildSortKey(jobState.runningCount, jobState.arrivalIndex)
}

// ExplainJob implements tasks.JobExplainer.
func (p *fairPolicy) ExplainJob(ctx tasks.PolicyContext, job tasks.JobHandle) sim.Reason {
	jobState := p.jobs.findJob(job)
	if jobState.waitingCount == 0 {
		return nil
	}
	return fairReason{
		waitingCount: jobState.waitingCount, runningCount: jobState.runningCount, freeCount: p.slots.totalFreeCount,
		skipCount: jobState.skipCount, maxSkipCount: p.traits.MaxSkipCount,
		nextOffer: p.heartbeat.computeNextTick(ctx.Now()),
	}
}
