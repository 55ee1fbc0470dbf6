package dispatch

import (
	"schedlab/sim"
	"schedlab/sim/tasks"
)

// sparrowPlacer implements late binding: it queues reservations at random workers, and binds a task when a reservation
// reaches a slot.
type sparrowPlacer struct {
	placerBase
	// probeRatio is the parameter d: the number of reservations for each copy of a task.
	probeRatio int
	sampler    workerSampler
}

func (p *sparrowPlacer) clonePlacer() placer {
	placerCopy := *p
	placerCopy.sampler = p.sampler.Clone()
	return &placerCopy
}

func (p *sparrowPlacer) OnTasksReady(ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	reservationCount := len(readyTasks) * p.probeRatio * p.copyCount
	if !ctx.CheckProbeLimit(reservationCount) {
		return
	}
	p.sampler.resetSamples(ctx)
	for _, worker := range p.sampler.sampleGroups(ctx, reservationCount, 1) {
		ctx.SendReservation(job, worker, 0)
	}
}

func (p *sparrowPlacer) OnSlotRequest(ctx tasks.PolicyContext, job tasks.JobHandle, worker int32) (int32, bool) {
	return ctx.FindTaskForWorker(job, worker)
}

// hybridPlacer implements Hawk and Eagle. It places long jobs by least estimated work, and short jobs by late binding.
type hybridPlacer struct {
	sparrowPlacer
	longJobPlacer leastWorkPlacer
	// cutoff is the estimate above which a job is long. If it is sim.Never, the cutoff is derived from the running
	// mean, estimateSum / jobCount.
	cutoff                sim.Time
	estimateSum, jobCount float64
	shortPartitionSize    int
	// stealAttemptCount is the number of victims that an idle worker samples.
	stealAttemptCount int
}

const (
	// autoCutoffFactor is the ratio of the cutoff to the mean estimate, under cutoff=auto.
	autoCutoffFactor = 2
	// maxEagleRejections is the number of times that workers may reject a reservation under Eagle.
	maxEagleRejections = 2
	// maxSamplingAttempts bounds the rejection sampling of a worker that is not saturated by long tasks.
	maxSamplingAttempts = 16
)

func (p *hybridPlacer) clonePlacer() placer {
	placerCopy := *p
	placerCopy.sampler = p.sampler.Clone()
	return &placerCopy
}

func (p *hybridPlacer) IsLongJob(ctx tasks.PolicyContext, job tasks.JobHandle) bool {
	estimate := ctx.GetMeanEstimate(job)
	if p.cutoff != sim.Never {
		return estimate > p.cutoff
	}
	p.estimateSum += float64(estimate)
	p.jobCount++
	return float64(estimate) > autoCutoffFactor*p.estimateSum/p.jobCount
}

func (p *hybridPlacer) OnTasksReady(ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	if ctx.IsLongJob(job) {
		p.longJobPlacer.OnTasksReady(ctx, job, readyTasks)
	} else {
		p.sparrowPlacer.OnTasksReady(ctx, job, readyTasks)
	}
}

// OnWorkerIdle samples victims outside the short partition, because only those workers have long tasks.
func (p *hybridPlacer) OnWorkerIdle(ctx tasks.PolicyContext, worker int32) {
	for range p.stealAttemptCount {
		victim := int32(p.shortPartitionSize + ctx.Rand().IntN(ctx.WorkerCount()-p.shortPartitionSize))
		if victim != worker && ctx.StealReservations(worker, victim) {
			return
		}
	}
}

// OnReservationRejected resends the reservation to a worker that is not saturated by long tasks. If sampling finds no
// such worker, or rejectionCount equals maxEagleRejections, it uses the short partition.
func (p *hybridPlacer) OnReservationRejected(ctx tasks.PolicyContext, job tasks.JobHandle, rejectionCount int) {
	var worker int32
	for range maxSamplingAttempts {
		worker = int32(ctx.Rand().IntN(ctx.WorkerCount()))
		if !ctx.IsSaturatedByLongTasks(worker) {
			break
		}
	}
	if p.shortPartitionSize > 0 && (rejectionCount == maxEagleRejections || ctx.IsSaturatedByLongTasks(worker)) {
		worker = int32(ctx.Rand().IntN(p.shortPartitionSize))
	}
	ctx.SendReservation(job, worker, rejectionCount)
}
