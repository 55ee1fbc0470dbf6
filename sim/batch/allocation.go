package batch

import (
	"math"

	"schedlab/sim"
	"schedlab/sim/resource"
)

// An Allocation is a running job at one size. It is immutable: a resize replaces it with a new Allocation.
type Allocation struct {
	Job   *Job
	nodes sim.NodeSet
	size  int
	// placement is nil if the job started on a machine without per-node state.
	placement *resource.Placement
	// startTime is the start of the job, and allocationStart is the start of this allocation. Work begins at
	// resumeTime.
	startTime, allocationStart, resumeTime sim.Time
	// actualEnd is the job's end time. plannedEnd is the time at which the availability profile releases its nodes.
	actualEnd, plannedEnd sim.Time
	// totalRuntime is the runtime of the entire job at this size.
	totalRuntime sim.Time
	// remainingFraction is the fraction of the work that remains at resumeTime.
	remainingFraction float64
	// priorNodeSeconds is the job's usage before allocationStart.
	priorNodeSeconds        float64
	exceedsLimit, isResized bool
	mayOverrun              bool
	startInfo               startInfo
}

// startInfo describes the start of a job for events and spans. It does not affect the schedule.
type startInfo struct {
	reason        sim.Reason
	borrowedNodes sim.NodeSet
	isBackfilled  bool
}

// StartTime is the time at which the job last started or resumed.
func (a *Allocation) StartTime() sim.Time { return a.startTime }

// Size is the number of allocated nodes.
func (a *Allocation) Size() int { return a.size }

// Nodes is the set of allocated nodes.
func (a *Allocation) Nodes() sim.NodeSet { return a.nodes }

// Placement is the job's amounts on each node, or nil if its nodes are allocated exclusively.
func (a *Allocation) Placement() *resource.Placement {
	if a.placement == nil || a.placement.IsExclusive {
		return nil
	}
	return a.placement
}

// AttainedTime is the job's accumulated runtime at now, including earlier runs whose progress was preserved.
func (a *Allocation) AttainedTime(now sim.Time) sim.Time {
	return a.Job.AttainedTime() + now - a.startTime
}

// RemainingTime is the time from now to PlannedEnd.
func (a *Allocation) RemainingTime(now sim.Time) sim.Time { return a.plannedEnd - now }

// PlannedEnd is the time at which the job's nodes are released in plans.
func (a *Allocation) PlannedEnd() sim.Time { return a.plannedEnd }

// ResumeTime is the end of the job's startup, or of the pause of its last resize.
func (a *Allocation) ResumeTime() sim.Time { return a.resumeTime }

// IsResized reports whether the job has changed size since it started.
func (a *Allocation) IsResized() bool { return a.isResized }

// RemainingFraction is the fraction of an elastic job's work that remains at now. For a rigid job it is 1, because its
// progress would expose its runtime to the policy.
func (a *Allocation) RemainingFraction(now sim.Time) float64 {
	if a.Job.detail.Curve == nil || now <= a.resumeTime {
		return a.remainingFraction
	}
	return max(a.remainingFraction-float64(now-a.resumeTime)/float64(a.totalRuntime), 0)
}

// computeNodeSeconds returns the job's usage from its start to now.
func (a *Allocation) computeNodeSeconds(now sim.Time, config *Config) float64 {
	return a.priorNodeSeconds + config.countAllocatedNodes(a)*(now-a.allocationStart).Seconds()
}

// computeEndTimes sets totalRuntime, actualEnd, plannedEnd and exceedsLimit from the other fields.
func (a *Allocation) computeEndTimes() {
	a.totalRuntime = a.Job.computeRuntime(a.size)
	remainingTime := a.totalRuntime
	if a.remainingFraction < 1 {
		remainingTime = sim.Time(math.Round(a.remainingFraction * float64(remainingTime)))
	} else if a.Job.history != nil {
		remainingTime = a.Job.computeRemainingRuntime(a.size)
	}
	a.actualEnd = min(a.resumeTime+remainingTime, sim.Never)
	switch {
	case a.Job.spec.Limit > 0 && (!a.mayOverrun || a.actualEnd <= a.computeKillTime()):
		a.plannedEnd = a.computeKillTime()
		a.exceedsLimit = a.actualEnd > a.plannedEnd
		a.actualEnd = min(a.actualEnd, a.plannedEnd)
	case a.actualEnd == a.allocationStart:
		a.plannedEnd = a.actualEnd + sim.Second
	default:
		a.plannedEnd = a.actualEnd
	}
}

// computeKillTime returns the time at which the job reaches its time limit. A scaled limit preserves its margin over
// the remaining work, so a resize never causes a kill.
func (a *Allocation) computeKillTime() sim.Time {
	if !a.Job.detail.LimitScales || !a.isResized {
		return a.startTime + a.Job.computeUserLimit(a.size)
	}
	margin := a.Job.computeTotalLimit(a.size) - a.totalRuntime
	return max(a.actualEnd+margin, a.allocationStart+sim.Microsecond)
}

// computeResumeTime returns the end of the pause that a resize at now would cause.
func (a *Allocation) computeResumeTime(now sim.Time, config *Config) sim.Time {
	return max(now, a.resumeTime) + a.Job.detail.RebalanceTime + config.Startup.Interpolate(a.size)
}

// buildResized returns the allocation that replaces a after a resize to nodeCount at now. The caller must set its
// nodes.
func (a *Allocation) buildResized(nodeCount int, now sim.Time, config *Config) Allocation {
	newAllocation := *a
	newAllocation.size, newAllocation.isResized = nodeCount, true
	newAllocation.allocationStart, newAllocation.resumeTime = now, a.computeResumeTime(now, config)
	newAllocation.remainingFraction = a.RemainingFraction(now)
	newAllocation.priorNodeSeconds = a.computeNodeSeconds(now, config)
	newAllocation.computeEndTimes()
	return newAllocation
}

// A spanEnd specifies how the last span of an allocation ends.
type spanEnd struct{ isInterrupted, isPreempted bool }

// appendSpans appends the spans of the allocation up to endTime. endFlags applies to the last span.
func (a *Allocation) appendSpans(spans []sim.Span, endTime sim.Time, endFlags spanEnd) []sim.Span {
	workSpan := sim.Span{
		Job: a.Job.getSpec(), Lanes: a.nodes, From: min(a.resumeTime, endTime), To: endTime,
		Activity: sim.Work, Interrupted: endFlags.isInterrupted, Preempted: endFlags.isPreempted,
	}
	if workSpan.From > a.allocationStart {
		pauseSpan := sim.Span{Job: workSpan.Job, Lanes: a.nodes, From: a.allocationStart, To: workSpan.From,
			Activity: sim.Pause}
		if workSpan.From == endTime {
			pauseSpan.Interrupted, pauseSpan.Preempted = endFlags.isInterrupted, endFlags.isPreempted
		}
		spans = appendPlacedSpans(spans, pauseSpan, a.placement)
	}
	if a.startInfo.isBackfilled {
		workSpan.Activity = sim.Backfill
	}
	if borrowedNodes := a.startInfo.borrowedNodes; len(borrowedNodes) > 0 {
		borrowedSpan := workSpan
		borrowedSpan.Lanes, borrowedSpan.Activity = a.nodes.Intersect(borrowedNodes), sim.Stolen
		workSpan.Lanes = a.nodes.Subtract(borrowedNodes)
		spans = append(spans, borrowedSpan)
	}
	return appendPlacedSpans(spans, workSpan, a.placement)
}
