package dispatch

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/tasks"
	"schedlab/sim/tasks/reason"
)

// A prober is the common part of the placers that probe the workers' loads.
type prober struct {
	placerBase
	// probeRatio is the parameter d: the number of probes for each copy of a task.
	probeRatio int
	sampler    workerSampler

	// The remaining fields are buffers for one probe reply. Between replies, every element of countByWorker is 0.
	countByWorker   []int32
	workersByLoad   sim.EventQueue[int32]
	selectedSamples []tasks.LoadSample
}

func (p *prober) cloneProber() prober {
	return prober{placerBase: p.placerBase, probeRatio: p.probeRatio, sampler: p.sampler.Clone()}
}

func (p *prober) countProbesPerTask() int { return p.probeRatio * p.copyCount }

// probeRandomWorkers probes groupCount groups of groupSize distinct workers.
func (p *prober) probeRandomWorkers(
	ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32, groupCount, groupSize int,
) {
	if ctx.CheckProbeLimit(groupCount * groupSize) {
		p.sampler.resetSamples(ctx)
		ctx.ProbeWorkers(job, readyTasks, p.sampler.sampleGroups(ctx, groupCount, groupSize))
	}
}

func (p *prober) allocateCounts(ctx tasks.PolicyContext) {
	if p.countByWorker == nil {
		p.countByWorker = make([]int32, ctx.WorkerCount())
	}
}

func (p *prober) clearCounts(samples []tasks.LoadSample) {
	for _, sample := range samples {
		p.countByWorker[sample.Worker] = 0
	}
}

// sendToLeastLoaded sends each of readyTasks to the least loaded worker in samples, and increments that worker's load.
// Each sample adds tasksPerSample to its worker's quota. A worker exceeds its quota only if the copies of a task would
// otherwise not have distinct workers.
func (p *prober) sendToLeastLoaded(
	ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32, samples []tasks.LoadSample, tasksPerSample int32,
) {
	const exhaustedQuotaPenalty = 1 << 30 // This exceeds any actual load.
	p.allocateCounts(ctx)
	quotaByWorker := p.countByWorker
	for _, sample := range samples {
		if quotaByWorker[sample.Worker] == 0 {
			p.workersByLoad.Add(sim.Time(sample.Load), sample.Worker)
		}
		quotaByWorker[sample.Worker] += tasksPerSample
	}
	for _, taskIndex := range readyTasks {
		p.selectedSamples = p.selectedSamples[:0]
		for range p.copyCount {
			load := int32(p.workersByLoad.NextTime())
			p.selectedSamples = append(p.selectedSamples,
				tasks.LoadSample{Worker: p.workersByLoad.Pop(), Load: load + 1})
		}
		for _, selectedSample := range p.selectedSamples {
			p.sendCopy(ctx, tasks.TaskHandle{Job: job, Index: taskIndex}, selectedSample.Worker, reason.LeastLoaded)
			quotaByWorker[selectedSample.Worker]--
			if quotaByWorker[selectedSample.Worker] == 0 {
				selectedSample.Load += exhaustedQuotaPenalty
			}
			p.workersByLoad.Add(sim.Time(selectedSample.Load), selectedSample.Worker)
		}
	}
	p.workersByLoad.Clear()
	p.clearCounts(samples)
}

// shortestQueuePlacer implements join-shortest-queue: each task probes a separate sample of workers, or all workers.
type shortestQueuePlacer struct {
	prober
	probesAllWorkers bool
}

func (p *shortestQueuePlacer) clonePlacer() placer {
	return &shortestQueuePlacer{p.cloneProber(), p.probesAllWorkers}
}

func (p *shortestQueuePlacer) OnTasksReady(ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	if p.probesAllWorkers {
		ctx.ProbeAllWorkers(job, readyTasks, len(readyTasks)*p.copyCount)
	} else {
		p.probeRandomWorkers(ctx, job, readyTasks, len(readyTasks), p.countProbesPerTask())
	}
}

func (p *shortestQueuePlacer) OnProbeReply(
	ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32, samples []tasks.LoadSample,
) {
	if p.probesAllWorkers {
		p.sendToLeastLoaded(ctx, job, readyTasks, samples, int32(len(readyTasks)))
		return
	}
	p.allocateCounts(ctx)
	sentCountByWorker, groupSize := p.countByWorker, p.countProbesPerTask()
	for i, taskIndex := range readyTasks {
		taskSamples := samples[i*groupSize:][:groupSize]
		slices.SortStableFunc(taskSamples, func(a, b tasks.LoadSample) int {
			return cmp.Compare(a.Load+sentCountByWorker[a.Worker], b.Load+sentCountByWorker[b.Worker])
		})
		for _, sample := range taskSamples[:p.copyCount] {
			p.sendCopy(ctx, tasks.TaskHandle{Job: job, Index: taskIndex}, sample.Worker, reason.LeastLoaded)
			sentCountByWorker[sample.Worker]++
		}
	}
	p.clearCounts(samples)
}

// batchSamplingPlacer shares the probes of a job among all of its ready tasks.
type batchSamplingPlacer struct{ prober }

func (p *batchSamplingPlacer) clonePlacer() placer { return &batchSamplingPlacer{p.cloneProber()} }

func (p *batchSamplingPlacer) OnTasksReady(ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	p.probeRandomWorkers(ctx, job, readyTasks, len(readyTasks)*p.countProbesPerTask(), 1)
}

func (p *batchSamplingPlacer) OnProbeReply(
	ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32, samples []tasks.LoadSample,
) {
	p.sendToLeastLoaded(ctx, job, readyTasks, samples, 1)
}
