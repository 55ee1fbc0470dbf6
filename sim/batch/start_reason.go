package batch

import (
	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/internal/queue"
	"schedlab/sim/batch/reason"
	"schedlab/sim/resource"
)

// queueHead finds the first job of a partition that the pass has not started. It resumes its previous search if the
// partition is the same.
type queueHead struct {
	// orderedJobs is the argument of Explainer.SetQueueOrder. It has precedence over the order of the queue.
	orderedJobs []*Job
	orderIndex  int
	cursor      queue.Cursor
	partition   QueueMask
}

func (h *queueHead) setOrder(jobs []*Job) { h.orderedJobs, h.orderIndex = jobs, 0 }

// rewindSearch restarts the next search from the head of the queue.
func (h *queueHead) rewindSearch() { h.orderIndex, h.cursor = 0, queue.Cursor{} }

// findFirstJob returns the origin of the first waiting job of partition, or nil.
func (h *queueHead) findFirstJob(pass *Pass, partition QueueMask) *Job {
	if h.partition != partition {
		h.partition = partition
		h.rewindSearch()
	}
	for ; h.orderIndex < len(h.orderedJobs); h.orderIndex++ {
		if job := h.orderedJobs[h.orderIndex]; job.Partition() == partition && pass.IsWaiting(job) {
			return job.origin
		}
	}
	return pass.machine.jobs.queue.FindNext(&h.cursor, queue.Mask(partition))
}

// classifyStart derives the start reason of job, which the pass is about to start, and whether it is backfilled.
func (e *Explainer) classifyStart(job *Job) startInfo {
	pass, machine := e.pass, e.pass.machine
	headJob := e.head.findFirstJob(pass, job.Partition())
	if len(pass.reservationLog) > 0 && !pass.profile.FitsNow(job.getRequest(), job.estimate) {
		if conflict, isFound := newProfileConflict(pass, job, profile.Usage{}).findDelayedReservation(); isFound {
			delayReason := reason.DelaysReservation{ReservationConflict: conflict}
			return startInfo{isBackfilled: headJob != job.origin, reason: delayReason}
		}
	}
	if headJob == nil || headJob == job.origin {
		nodeType := job.getPartitionNodeType()
		freeCount := machine.cluster.pools.SumByType(pass.getCommittedProfile().FreeCounts(), nodeType)
		return startInfo{reason: reason.InOrder{FreeNodes: machine.config.labelCount(freeCount, nodeType)}}
	}
	return startInfo{isBackfilled: true, reason: e.buildBackfillReason(job, headJob)}
}

// classifyPlacedStart is classifyStart for a job that starts on placement.
func (e *Explainer) classifyPlacedStart(job *Job, placement *resource.Placement) startInfo {
	pass, config := e.pass, e.pass.machine.config
	headJob := e.head.findFirstJob(pass, job.Partition())
	isBackfilled := headJob != nil && headJob != job.origin
	plannedEnd := pass.Now() + job.estimate
	if len(pass.reservationLog) > 0 && !pass.nodePlan.profile.CanAllocate(placement, pass.Now(), plannedEnd) {
		if delayedSlot, isFound := pass.findOverlappingSlot(job, placement, plannedEnd); isFound {
			overlap := reason.Overlap{ReservedJobID: delayedSlot.Job.ID(), ReservedStart: delayedSlot.At,
				Until: plannedEnd}
			return startInfo{isBackfilled: isBackfilled, reason: reason.OverlapsReservation{Overlap: overlap}}
		}
	}
	labelledPlacement := config.labelPlacement(placement)
	if !isBackfilled {
		return startInfo{reason: reason.PlacedInOrder{Placement: labelledPlacement}}
	}
	startReason := e.buildBackfillReason(job, headJob)
	if spareReason, isSpare := startReason.(reason.BackfillSpare); isSpare && !placement.IsExclusive {
		startReason = reason.BackfillSpareResources{HeadJobID: spareReason.HeadJobID,
			ShadowTime: spareReason.ShadowTime,
			Placement:  labelledPlacement}
	}
	return startInfo{isBackfilled: true, reason: startReason}
}

// buildBackfillReason returns the reason for starting job ahead of headJob.
func (e *Explainer) buildBackfillReason(job, headJob *Job) sim.Reason {
	shadowTime, plannedEnd := e.pass.reservationLog.findStart(headJob), e.pass.Now()+job.estimate
	switch {
	case shadowTime == sim.Never:
		return reason.OutOfOrder{HeadJobID: headJob.ID()}
	case plannedEnd <= shadowTime:
		return reason.BackfillShort{HeadJobID: headJob.ID(), ShadowTime: shadowTime, PlannedEnd: plannedEnd}
	}
	nodes := e.pass.machine.config.labelCount(job.nodeCount, profile.AnyType)
	return reason.BackfillSpare{HeadJobID: headJob.ID(), ShadowTime: shadowTime, Nodes: nodes}
}
