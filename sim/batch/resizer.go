package batch

import (
	"fmt"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/format"
)

// A Resizer provides the queries and decisions of a pass that select and change the sizes of elastic jobs.
type Resizer struct{ pass *Pass }

// SizeJob returns a variant of the waiting job that starts on nodeCount nodes, which must be between its MinNodes
// and MaxNodes.
func (r Resizer) SizeJob(job *Job, nodeCount int) *Job {
	if err := job.validateSize(nodeCount); err != nil {
		r.pass.recordError(err)
		return job
	}
	return job.withSize(nodeCount, r.pass.machine.config)
}

// FindLargestFit returns the waiting job at the largest size from minSize to maxSize that fits now, or nil.
func (r Resizer) FindLargestFit(job *Job, minSize, maxSize int) *Job {
	pass := r.pass
	if job.detail.Resources.IsShared && pass.Fits(job) {
		return job
	}
	for size := min(maxSize, pass.CountFreeNodes()); size >= minSize; {
		sizedJob := r.SizeJob(job, size)
		if pass.Fits(sizedJob) {
			return sizedJob
		}
		if pass.nodePlan != nil {
			size--
			continue
		}
		// A smaller size has a longer runtime, so it cannot exceed the node count that is free for this size's
		// duration.
		minFree := pass.profile.FindMinFree(pass.Now(), pass.Now()+sizedJob.estimate)
		size = min(size-1, max(pass.machine.cluster.pools.SumByType(minFree, profile.AnyType), minSize))
	}
	return nil
}

// ComputeStartupTime returns the startup time of a job on nodeCount nodes. A resize costs the startup time of the old
// size.
func (r Resizer) ComputeStartupTime(nodeCount int) sim.Time {
	return r.pass.machine.config.Startup.Interpolate(nodeCount)
}

// ComputeResumeTime returns the time at which allocation would resume work if it were resized now.
func (r Resizer) ComputeResumeTime(allocation *Allocation) sim.Time {
	return allocation.computeResumeTime(r.pass.Now(), r.pass.machine.config)
}

// CanResize reports whether size nodes are available to allocation until its planned end at that size.
func (r Resizer) CanResize(allocation *Allocation, size int) bool {
	return r.countObtainableNodes(allocation, size) == size
}

// FindMaxGrowth returns the largest size, up to maxSize, to which allocation can grow now, or its current size.
func (r Resizer) FindMaxGrowth(allocation *Allocation, maxSize int) int {
	// A smaller size has a longer runtime, so it cannot exceed the node count that is obtainable at this size.
	for size := min(maxSize, allocation.Job.MaxNodes()); size > allocation.size; {
		obtainableCount := r.countObtainableNodes(allocation, size)
		if obtainableCount == size {
			return size
		}
		size = obtainableCount
	}
	return allocation.size
}

// HasPendingAdvanceReservation reports whether an advance reservation begins later than now. If not, the nodes that are
// free now are free for any duration.
func (r Resizer) HasPendingAdvanceReservation() bool {
	return r.pass.machine.cluster.lastDecrease > r.pass.Now()
}

// Resize changes allocation to size nodes. A job can be resized once in a pass. cause is logged, and may be nil.
func (r Resizer) Resize(allocation *Allocation, size int, cause sim.Reason) {
	pass := r.pass
	if err := allocation.Job.validateSize(size); err != nil || size == allocation.size {
		pass.recordError(err)
		return
	}
	if slices.ContainsFunc(pass.decisions,
		func(passDecision decision) bool { return passDecision.allocation == allocation }) {
		pass.recordError(fmt.Errorf("job %s is resized twice in one pass", allocation.Job.ID()))
		return
	}
	resizedFootprint := r.planFootprint(allocation, size)
	if resizedFootprint.counts.Sum() < size {
		pass.recordError(r.newInsufficientNodesError(allocation, size))
		return
	}
	pass.replaceFootprint(r.pass.computeFootprint(allocation), resizedFootprint)
	pass.decisions = append(pass.decisions, decision{
		kind: resizeDecision, job: allocation.Job, allocation: allocation, counts: resizedFootprint.counts,
		placement: resizedFootprint.placement, startInfo: startInfo{reason: cause},
	})
}

// RunTransaction calls attempt, and rolls back its starts and resizes if it returns false. attempt must record no other
// kind of decision.
func (r Resizer) RunTransaction(attempt func() bool) (isCommitted bool) {
	pass := r.pass
	committedProfile := pass.getCommittedProfile() // built now, so that it records each start of attempt
	decisionCount, trace := len(pass.decisions), pass.trace
	pass.trace = nil
	isCommitted = attempt()
	pass.trace = trace
	if isCommitted {
		return true
	}
	for _, passDecision := range slices.Backward(pass.decisions[decisionCount:]) {
		if passDecision.kind == resizeDecision {
			resizedFootprint := footprint{passDecision.counts, passDecision.placement,
				r.computePlannedEnd(passDecision.allocation, passDecision.counts.Sum())}
			pass.replaceFootprint(resizedFootprint, r.pass.computeFootprint(passDecision.allocation))
			continue
		}
		if pass.nodePlan != nil {
			pass.nodePlan.profile.Deallocate(0, pass.Now()+passDecision.job.estimate, passDecision.placement)
			pass.nodePlan.getCommittedProfile().Deallocate(0, pass.Now()+passDecision.job.limit, passDecision.placement)
		} else {
			pass.profile.DeallocateRunning(pass.Now()+passDecision.job.estimate, passDecision.counts)
			committedProfile.DeallocateRunning(pass.Now()+passDecision.job.limit, passDecision.counts)
		}
		pass.machine.jobs.queue.Find(passDecision.job.origin).IsStarted = false
		pass.explainer.head.rewindSearch()
	}
	pass.decisions, pass.idleNodes.isValid = pass.decisions[:decisionCount], false
	return false
}

// countObtainableNodes returns the number of nodes, up to size, that are available to allocation until its planned end
// at that size.
func (r Resizer) countObtainableNodes(allocation *Allocation, size int) int {
	if !r.HasPendingAdvanceReservation() && allocation.Job.AllowedNodes() == nil {
		return min(size, allocation.size+r.pass.CountFreeNodes())
	}
	return r.planFootprint(allocation, size).counts.Sum()
}

// computePlannedEnd returns the planned end of allocation after a resize to size now.
func (r Resizer) computePlannedEnd(allocation *Allocation, size int) sim.Time {
	return allocation.buildResized(size, r.pass.Now(), r.pass.machine.config).plannedEnd
}

// planFootprint returns the footprint of allocation after a resize to size, with fewer nodes if not all are free.
// It prefers the pools that allocation already uses.
func (r Resizer) planFootprint(allocation *Allocation, size int) footprint {
	if r.pass.nodePlan != nil {
		return r.planNodes(allocation, size)
	}
	resizedFootprint := footprint{counts: r.pass.profile.NewCounts(), endTime: r.computePlannedEnd(allocation, size)}
	if len(resizedFootprint.counts) == 1 && !r.HasPendingAdvanceReservation() {
		resizedFootprint.counts[0] = int32(r.countObtainableNodes(allocation, size))
		return resizedFootprint
	}
	committedProfile, currentFootprint := r.pass.getCommittedProfile(), r.pass.computeFootprint(allocation)
	committedProfile.DeallocateRunning(currentFootprint.endTime, currentFootprint.counts)
	freeCounts, missingCount := committedProfile.FindMinFree(r.pass.Now(), resizedFootprint.endTime), int32(size)
	for _, maxCounts := range [...]profile.Counts{currentFootprint.counts, freeCounts} {
		for pool, assignedCount := range resizedFootprint.counts {
			addedCount := max(min(missingCount, min(maxCounts[pool], freeCounts[pool])-assignedCount), 0)
			resizedFootprint.counts[pool] += addedCount
			missingCount -= addedCount
		}
	}
	committedProfile.Allocate(r.pass.Now(), currentFootprint.endTime, currentFootprint.counts)
	return resizedFootprint
}

// planNodes is planFootprint on a machine with per-node state.
func (r Resizer) planNodes(allocation *Allocation, size int) footprint {
	pass, endTime := r.pass, r.computePlannedEnd(allocation, size)
	committedProfile, currentFootprint := pass.nodePlan.getCommittedProfile(), pass.computeFootprint(allocation)
	committedProfile.Deallocate(0, currentFootprint.endTime, currentFootprint.placement)
	idleNodes := committedProfile.ListIdleNodes(pass.Now(), endTime)
	committedProfile.Allocate(0, currentFootprint.endTime, currentFootprint.placement)
	retainedNodes, _ := idleNodes.Intersect(allocation.nodes).Split(size)
	addedNodes, _ := intersectAllowedNodes(allocation.Job,
		idleNodes.Subtract(allocation.nodes)).Split(size - retainedNodes.Len())
	nodes, cluster := retainedNodes.Union(addedNodes), &pass.machine.cluster
	return footprint{cluster.pools.CountNodes(nodes), cluster.nodes.inventory.BuildExclusivePlacement(nodes), endTime}
}

func (r Resizer) newInsufficientNodesError(allocation *Allocation, size int) error {
	jobID, freeCount := allocation.Job.ID(), r.pass.CountFreeNodes()
	if addedCount := size - allocation.size; addedCount > freeCount {
		return fmt.Errorf("job %s needs %s more to grow to %d, and %d %s free",
			jobID, r.pass.explainer.FormatNodeCount(addedCount), size, freeCount, format.PluralizeVerb(freeCount))
	}
	return fmt.Errorf("job %s would overlap a lock at size %d", jobID, size)
}
