package dispatch

import (
	"slices"

	"schedlab/sim/tasks"
	"schedlab/sim/tasks/reason"
)

// The placers in this file send each task as soon as it is ready, without probing.

type randomPlacer struct {
	placerBase
	sampler workerSampler
}

func (p *randomPlacer) clonePlacer() placer {
	return &randomPlacer{p.placerBase, p.sampler.Clone()}
}

func (p *randomPlacer) OnTasksReady(ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	p.sampler.resetSamples(ctx)
	for _, taskIndex := range readyTasks {
		workers := p.sampler.sampleGroups(ctx, 1, p.copyCount)
		p.sendCopies(ctx, tasks.TaskHandle{Job: job, Index: taskIndex}, workers, reason.Random)
	}
}

type roundRobinPlacer struct {
	placerBase
	nextWorker int
}

func (p *roundRobinPlacer) clonePlacer() placer { return new(*p) }

func (p *roundRobinPlacer) OnTasksReady(ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	for _, taskIndex := range readyTasks {
		task := tasks.TaskHandle{Job: job, Index: taskIndex}
		if p.isHedging && ctx.HasCopyOnWorker(task, int32(p.nextWorker)) {
			p.nextWorker = (p.nextWorker + 1) % ctx.WorkerCount()
		}
		for range p.copyCount {
			ctx.SendTask(task, int32(p.nextWorker), reason.RoundRobin)
			p.nextWorker = (p.nextWorker + 1) % ctx.WorkerCount()
		}
	}
}

type leastWorkPlacer struct{ placerBase }

func (p *leastWorkPlacer) clonePlacer() placer { return new(*p) }

func (p *leastWorkPlacer) OnTasksReady(ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	for _, taskIndex := range readyTasks {
		task := tasks.TaskHandle{Job: job, Index: taskIndex}
		workers := ctx.FindLeastWorkWorkers(p.copyCount)
		if p.isHedging && ctx.HasCopyOnWorker(task, workers[0]) {
			hasCopy := func(worker int32) bool { return ctx.HasCopyOnWorker(task, worker) }
			workers = slices.DeleteFunc(ctx.FindLeastWorkWorkers(2), hasCopy)[:1]
		}
		p.sendCopies(ctx, task, workers, reason.LeastWork)
	}
}

// idleQueuePlacer implements join-idle-queue: it selects a worker that has reported a free slot, or else a random
// worker.
type idleQueuePlacer struct {
	placerBase
	sampler workerSampler
}

func (p *idleQueuePlacer) clonePlacer() placer {
	return &idleQueuePlacer{p.placerBase, p.sampler.Clone()}
}

func (p *idleQueuePlacer) OnTasksReady(ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	p.sampler.resetSamples(ctx)
	for _, taskIndex := range readyTasks {
		task := tasks.TaskHandle{Job: job, Index: taskIndex}
		for range p.copyCount {
			if worker, ok := ctx.SelectFreeWorker(task); ok {
				ctx.SendTask(task, worker, reason.FreeSlot)
			} else {
				ctx.SendTask(task, p.sampleWorkerWithoutCopy(ctx, task), reason.Random)
			}
		}
	}
}

func (p *idleQueuePlacer) sampleWorkerWithoutCopy(ctx tasks.PolicyContext, task tasks.TaskHandle) int32 {
	for {
		if worker := p.sampler.sampleGroups(ctx, 1, 1)[0]; !ctx.HasCopyOnWorker(task, worker) {
			return worker
		}
	}
}
