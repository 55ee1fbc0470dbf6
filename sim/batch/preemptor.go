package batch

import (
	"fmt"
	"math"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/reason"
	"schedlab/sim/resource"
)

// A PreemptionMode specifies how a preempted job is handled.
type PreemptionMode uint8

// The preemption modes.
const (
	// Requeue returns the job to its queue position, to restart from zero.
	Requeue PreemptionMode = iota
	// Checkpoint returns the job to its queue position, to run its remaining work plus Config.PreemptCost on any nodes.
	Checkpoint
	// Suspend releases the job's CPUs, and retains its memory and GPUs until it resumes on the same nodes. A whole-node
	// job retains no resources. A policy that uses Suspend must be a NodeTracker.
	Suspend
	// Cancel ends the job as cancelled.
	Cancel
)

// PreemptionModeNames contains the name of each PreemptionMode.
var PreemptionModeNames = []string{"requeue", "checkpoint", "suspend", "cancel"}

func (m PreemptionMode) String() string { return PreemptionModeNames[m] }

// A Preemptor provides the queries and decisions of a pass that stop running jobs.
type Preemptor struct{ pass *Pass }

// Preempt stops allocation, and frees its resources for the rest of the pass. cause is logged, and may be nil. It
// returns the new Job that represents the preempted job if that job is suspended or requeued, and otherwise nil. This
// pass may restart the returned job. An open Scan must be rewound.
func (p Preemptor) Preempt(allocation *Allocation, mode PreemptionMode, cause sim.Reason) *Job {
	pass, machine := p.pass, p.pass.machine
	if err := p.validateVictim(allocation, mode); err != nil {
		pass.recordError(err)
		return nil
	}
	if pass.isPreempted == nil {
		pass.isPreempted = map[*Allocation]bool{}
	}
	pass.isPreempted[allocation] = true
	p.releaseResources(allocation, mode)
	eviction := executor{machine}.planPreemption(allocation, mode, cause)
	pass.decisions = append(pass.decisions,
		decision{kind: preemptDecision, job: allocation.Job, allocation: allocation, eviction: eviction})
	switch successor := eviction.successor; {
	case mode == Suspend:
		for _, targetProfile := range pass.nodePlan.listProfiles() {
			targetProfile.RaiseSuspendedPriority(machine.cluster.nodes.getPlacement(allocation), successor.Priority())
		}
	case successor == nil || (admissionController{machine}).findBlockCause(successor) != notBlocked:
		return nil
	default:
		machine.jobs.addToQueue(successor)
		eviction.isEnqueued = true
		pass.explainer.head.rewindSearch()
	}
	return eviction.successor
}

func (p Preemptor) validateVictim(allocation *Allocation, mode PreemptionMode) error {
	pass := p.pass
	isResized := func(passDecision decision) bool { return passDecision.allocation == allocation }
	switch {
	case pass.isPreempted[allocation]:
		return fmt.Errorf("job %s is preempted twice in one pass", allocation.Job.ID())
	case allocation.Job.Curve() != nil && slices.ContainsFunc(pass.decisions, isResized):
		return fmt.Errorf("job %s is resized and preempted in one pass", allocation.Job.ID())
	case !pass.machine.cluster.isRunning(allocation):
		return fmt.Errorf("job %s cannot be preempted: it is not running", allocation.Job.ID())
	case mode == Suspend && pass.nodePlan == nil:
		return errNoNodeState
	}
	return nil
}

// releaseResources deallocates, in both profiles, the resources that a preemption of allocation in mode releases.
func (p Preemptor) releaseResources(allocation *Allocation, mode PreemptionMode) {
	p.pass.replaceFootprint(p.pass.computeFootprint(allocation), p.computeRetainedFootprint(allocation, mode))
}

func (p Preemptor) computeRetainedFootprint(allocation *Allocation, mode PreemptionMode) footprint {
	if mode != Suspend || p.pass.nodePlan == nil {
		return footprint{}
	}
	return footprint{placement: buildRetainedPlacement(allocation), endTime: sim.Never}
}

// buildRetainedPlacement returns the memory and GPUs that allocation retains while it is suspended.
func buildRetainedPlacement(allocation *Allocation) *resource.Placement {
	retainedPlacement := new(resource.Placement)
	if placement := allocation.Placement(); placement != nil {
		for _, share := range placement.Shares {
			share.Amount.CPUs = 0
			if !share.Amount.IsZero() {
				retainedPlacement.Shares = append(retainedPlacement.Shares, share)
			}
		}
	}
	return retainedPlacement
}

// FindMinRunningPriority returns the lowest priority of a job that was running at the start of the pass, or +Inf.
func (p Preemptor) FindMinRunningPriority() float64 {
	minPriority := math.Inf(1)
	for _, allocation := range p.pass.machine.cluster.allocations.All() {
		minPriority = min(minPriority, allocation.Job.spec.Priority)
	}
	return minPriority
}

// ListSuspendedJobs returns the jobs that were suspended at the start of the pass, by descending priority.
// The caller must not modify the result.
func (p Preemptor) ListSuspendedJobs() []*Job {
	if nodes := p.pass.machine.cluster.nodes; nodes != nil {
		return nodes.suspendedJobs
	}
	return nil
}

// Resume continues the suspended job on its nodes. If the nodes are not free for its remaining time limit, Resume has
// no effect and returns false. The machine calls it unless the policy is a Resumer.
func (p Preemptor) Resume(job *Job) bool {
	pass := p.pass
	isResumed := func(passDecision decision) bool {
		return passDecision.kind == startDecision &&
			passDecision.job == job
	}
	if !job.IsSuspended() || slices.ContainsFunc(pass.decisions, isResumed) {
		pass.recordError(fmt.Errorf("job %s cannot resume: it is not suspended", job.ID()))
		return false
	}
	placement, retainedPlacement := job.SuspendedPlacement()
	retainedFootprint := footprint{placement: retainedPlacement, endTime: sim.Never}
	pass.replaceFootprint(retainedFootprint, footprint{})
	if !pass.nodePlan.canStart(job, placement) {
		pass.replaceFootprint(footprint{}, retainedFootprint)
		return false
	}
	pass.nodePlan.allocateStart(job, placement, startInfo{reason: reason.ResumedInPlace})
	return true
}

// BeginTrial returns a Trial of preemptions in mode. The pass must make no decision until the Trial is closed.
func (p Preemptor) BeginTrial(mode PreemptionMode) *Trial { return &Trial{preemptor: p, mode: mode} }

// A Trial is a tentative set of victims. Until it is closed, the queries of the pass and of its Nodes treat the
// victims' resources as free.
type Trial struct {
	preemptor Preemptor
	mode      PreemptionMode
	victims   []*Allocation
}

// Remove adds allocation, which must be running and not a victim, to the victims.
func (t *Trial) Remove(allocation *Allocation) {
	t.victims = append(t.victims, allocation)
	t.preemptor.releaseResources(allocation, t.mode)
}

// Restore reverts Remove.
func (t *Trial) Restore(allocation *Allocation) {
	for i, victim := range slices.Backward(t.victims) {
		if victim == allocation {
			pass := t.preemptor.pass
			t.victims = slices.Delete(t.victims, i, i+1)
			pass.replaceFootprint(t.preemptor.computeRetainedFootprint(allocation, t.mode),
				pass.computeFootprint(allocation))
			return
		}
	}
}

// Fits is Pass.Fits, but records no reason and no entry in the decision trace.
func (t *Trial) Fits(job *Job) bool { return t.preemptor.pass.fitsNow(job) }

// Close restores all victims, and returns them in the order of their removal.
func (t *Trial) Close() []*Allocation {
	victims := slices.Clone(t.victims)
	for _, victim := range slices.Backward(victims) {
		t.Restore(victim)
	}
	return victims
}
