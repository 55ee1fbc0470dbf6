package batch

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/reason"
)

// An eviction describes the removal of a running job from its nodes before its end.
type eviction struct {
	// successor is the Job that is requeued after the eviction. If it is nil, the job ends in finalState.
	successor  *Job
	finalState sim.State
	cause      sim.Reason
	// countsAsLostWork adds the job's usage so far to the metric lost_node_seconds.
	countsAsLostWork bool
	isPreemption     bool
	// isEnqueued is true if a pass has already added successor to the queue.
	isEnqueued bool
}

// planPreemption returns the eviction that preempts allocation in mode. cause may be nil.
func (e executor) planPreemption(allocation *Allocation, mode PreemptionMode, cause sim.Reason) *eviction {
	machine, now := e.machine, e.machine.Now()
	plannedEviction := &eviction{finalState: sim.Cancelled, isPreemption: true}
	var progress *jobProgress
	switch mode {
	case Checkpoint:
		progress = allocation.computeProgress(now, machine.config.PreemptCost, machine.config)
	case Suspend:
		progress = allocation.computeProgress(now, 0, machine.config)
		progress.suspension = &suspension{machine.cluster.nodes.getPlacement(allocation),
			buildRetainedPlacement(allocation)}
	default:
		plannedEviction.countsAsLostWork = true
	}
	if mode != Cancel {
		plannedEviction.successor = allocation.Job.buildSuccessor(now, now-allocation.startTime, progress,
			machine.config)
		plannedEviction.successor.history.preemptionCount++
	}
	if mode == Suspend {
		plannedEviction.successor.setSize(allocation.size, machine.config)
	}
	plannedEviction.cause = reason.Preempted{
		Mode: mode.String(), Cause: cause, RunTime: allocation.AttainedTime(now), IsWorkLost: progress == nil,
	}
	return plannedEviction
}

// planFailure returns the eviction of job, which last ran for lastRunTime, after failedNodes failed. The job is
// requeued, or fails if it has NoRequeue.
func (e executor) planFailure(job *Job, lastRunTime sim.Time, failedNodes sim.NodeSet) *eviction {
	machine := e.machine
	cause := reason.NodeFailure{FailedNodes: machine.config.labelNodes(failedNodes),
		Elapsed: job.AttainedTime() + lastRunTime}
	plannedEviction := &eviction{finalState: sim.Failed, cause: cause, countsAsLostWork: true}
	if !job.detail.NoRequeue {
		plannedEviction.successor = job.buildSuccessor(machine.Now(), lastRunTime, nil, machine.config)
	}
	return plannedEviction
}

// evictJob applies eviction to allocation. It is the only code path that stops a running job before its actual end.
func (e executor) evictJob(allocation *Allocation, eviction *eviction) {
	machine, jobState := e.machine, eviction.finalState
	if eviction.countsAsLostWork {
		machine.accounting.lostNodeSeconds += allocation.computeNodeSeconds(machine.Now(), machine.config)
	}
	if eviction.isPreemption {
		machine.accounting.preemptionCount++
	}
	if eviction.successor != nil {
		jobState = sim.Waiting
	}
	machine.cluster.allocations.Remove(allocation)
	isWorkPreserved := eviction.successor != nil && eviction.successor.hasProgress()
	e.releaseAllocation(allocation, jobState,
		spanEnd{isInterrupted: !isWorkPreserved, isPreempted: eviction.isPreemption})
	e.finishEviction(allocation.Job.origin, eviction)
}

// finishEviction ends job, whose resources have been released, or replaces it with eviction.successor.
func (e executor) finishEviction(job *Job, eviction *eviction) {
	machine, successor := e.machine, eviction.successor
	if successor == nil {
		e.endJob(job, sim.Termination{State: eviction.finalState, Reason: eviction.cause})
		return
	}
	event := sim.Event{Kind: sim.Requeued, Job: job.getSpec(), Reason: eviction.cause}
	if successor.hasProgress() {
		event.Kind = sim.Preempted
	}
	machine.EmitEvent(event)
	if successor.IsSuspended() {
		machine.cluster.nodes.addSuspendedJob(successor)
		machine.events.isPlanInvalidated = true
	}
	if !machine.reservations.isEmpty() {
		reservationController(e).cancelJobReservation(job.spec.ID)
	}
	if eviction.isEnqueued {
		machine.stranding.addWaitingJob(successor)
		if !machine.jobs.queue.Find(successor).IsStarted {
			machine.events.arrivedJobs = append(machine.events.arrivedJobs, successor)
		}
		return
	}
	admissionController(e).enqueueJob(successor)
}

// evictJobsOnNodes evicts the running and suspended jobs that use any of failedNodes.
func (e executor) evictJobsOnNodes(failedNodes sim.NodeSet) {
	machine := e.machine
	var victims []*Allocation
	for _, allocation := range machine.cluster.allocations.All() {
		if len(allocation.nodes.Intersect(failedNodes)) > 0 {
			victims = append(victims, allocation)
		}
	}
	sortByPlannedEnd(victims)
	for _, victim := range victims {
		e.evictJob(victim, e.planFailure(victim.Job, machine.Now()-victim.startTime,
			victim.nodes.Intersect(failedNodes)))
	}
	for _, job := range slices.Clone(machine.pass.Preemptor().ListSuspendedJobs()) {
		placement, _ := job.SuspendedPlacement()
		if lostNodes := profile.ListPlacementNodes(placement).Intersect(failedNodes); len(lostNodes) > 0 {
			machine.accounting.lostNodeSeconds += job.getProgress().nodeSeconds
			e.endSuspension(job)
			e.finishEviction(job, e.planFailure(job, 0, lostNodes))
		}
	}
}

// endSuspension releases the retained resources of the suspended job, and removes it from the waiting jobs.
func (e executor) endSuspension(job *Job) {
	machine := e.machine
	delete(machine.jobs.ineligibleByID, job.spec.ID)
	machine.cluster.nodes.removeSuspendedJob(job)
	machine.events.isPlanInvalidated = true
	_, retainedPlacement := job.SuspendedPlacement()
	machine.accounting.recordResources(job, job.getWaitingSince(), retainedPlacement.Sum(), &machine.Core)
	if machine.Sink() != nil {
		for _, span := range job.appendSuspendedSpans(nil, job.getWaitingSince(), machine.Now()) {
			machine.EmitSpan(span)
		}
	}
}

// appendSuspendedSpans appends the spans of the suspended job's retained resources, from startTime to endTime.
func (j *Job) appendSuspendedSpans(spans []sim.Span, startTime, endTime sim.Time) []sim.Span {
	placement, retainedPlacement := j.SuspendedPlacement()
	span := sim.Span{Job: j.getSpec(), From: startTime, To: endTime, Activity: sim.Suspended}
	spans = appendPlacedSpans(spans, span, retainedPlacement)
	span.Lanes = profile.ListPlacementNodes(placement).Subtract(profile.ListPlacementNodes(retainedPlacement))
	if len(span.Lanes) > 0 {
		span.Amounts = new(sim.Amounts)
		spans = append(spans, span)
	}
	return spans
}

func compareResumeOrder(a, b *Job) int {
	return cmp.Or(cmp.Compare(b.Priority(), a.Priority()), compareArrival(a, b))
}

// resumeJobs resumes the suspended jobs whose nodes are free, and reports whether any job was resumed. If isBeforePass
// is true, it skips the jobs whose priority is below that of a queued job.
func (e executor) resumeJobs(isBeforePass bool) bool {
	machine := e.machine
	if machine.cluster.nodes == nil || len(machine.cluster.nodes.suspendedJobs) == 0 || machine.host.resumesJobs {
		return false
	}
	pass := machine.resetSparePass()
	var remainingJobs []*Job
	for _, job := range machine.cluster.nodes.suspendedJobs {
		placement, _ := job.SuspendedPlacement()
		hasPrecedence := func(otherJob *Job) bool {
			otherPlacement, _ := otherJob.SuspendedPlacement()
			return otherJob.Priority() > job.Priority() && placement.SharesNodeWith(otherPlacement)
		}
		if slices.ContainsFunc(remainingJobs, hasPrecedence) || !pass.Preemptor().Resume(job) {
			remainingJobs = append(remainingJobs, job)
		} else if isBeforePass && machine.jobs.hasQueuedJobAbove(job.Priority()) {
			pass.decisions = pass.decisions[:len(pass.decisions)-1]
			break
		}
	}
	for i := range pass.decisions {
		e.applyStart(&pass.decisions[i])
	}
	return len(pass.decisions) > 0
}
