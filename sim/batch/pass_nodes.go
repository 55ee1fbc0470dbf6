package batch

import (
	"fmt"
	"math"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/internal/queue"
	"schedlab/sim/resource"
)

// A nodePlan contains the profiles of a pass on a machine with trackedNodes. They correspond to the profiles of the
// Pass.
type nodePlan struct {
	pass                *Pass
	profile             profile.NodeProfile
	committedProfile    profile.NodeProfile
	hasCommittedProfile bool
	// probeRequest is the buffer of canMeetRequirement.
	probeRequest resource.Request
}

func (n *nodePlan) resetProfiles() {
	n.profile.Reset(n.pass.Now(), n.pass.machine.cluster.nodes.table)
	n.hasCommittedProfile = false
}

// getCommittedProfile is Pass.getCommittedProfile for specific nodes.
func (n *nodePlan) getCommittedProfile() *profile.NodeProfile {
	if !n.hasCommittedProfile {
		now := n.pass.Now()
		n.hasCommittedProfile = true
		n.committedProfile.Reset(now, n.pass.machine.cluster.nodes.table)
		for i := range n.pass.decisions {
			if passDecision := &n.pass.decisions[i]; passDecision.kind == startDecision {
				n.committedProfile.Allocate(now, now+passDecision.job.limit, passDecision.placement)
			}
		}
	}
	n.committedProfile.Strategy = n.profile.Strategy
	return &n.committedProfile
}

// listProfiles returns both profiles, for a change that the committed profile cannot derive from the decisions.
func (n *nodePlan) listProfiles() [2]*profile.NodeProfile {
	return [...]*profile.NodeProfile{&n.profile, n.getCommittedProfile()}
}

func (n *nodePlan) fitsNow(job *Job) bool {
	demand, now := job.getDemand(), n.pass.Now()
	return n.profile.Fits(&demand, now, now+job.estimate) &&
		(job.estimate >= job.limit || n.getCommittedProfile().Fits(&demand, now, now+job.limit))
}

// canMeetRequirement reports whether requirement fits now, regardless of suspended jobs.
func (n *nodePlan) canMeetRequirement(requirement queue.Requirement) bool {
	n.probeRequest = resource.Request{
		IsShared: requirement.IsShared, PerTask: requirement.Amount, GPUModels: requirement.GPUModels,
	}
	demand := profile.Demand{Resources: &n.probeRequest, Priority: math.Inf(1)}
	demand.Nodes = int(requirement.TaskCount)
	if !requirement.HasOneTaskPerNode {
		n.probeRequest.Tasks, demand.Nodes = requirement.TaskCount, 1
	}
	if requirement.NodeType != profile.AnyType {
		demand.CountByType = make([]int, len(n.pass.machine.config.Types))
		demand.CountByType[requirement.NodeType] = demand.Nodes
	}
	return n.profile.Fits(&demand, n.pass.Now(), n.pass.Now()+requirement.Duration)
}

func (n *nodePlan) findEarliestSlot(job *Job) Slot {
	demand := job.getDemand()
	startTime, placement := n.profile.FindEarliestStart(&demand, job.estimate)
	return Slot{Job: job, At: startTime, duration: job.estimate, placement: placement}
}

func (n *nodePlan) findSlotAt(job *Job, startTime sim.Time) (slot Slot, fits bool) {
	demand := job.getDemand()
	placement := n.profile.Assign(&demand, startTime, startTime+job.estimate)
	if placement == nil {
		// A policy may reserve a slot in which the job does not fit. Such a slot has an empty placement.
		return Slot{Job: job, At: startTime, duration: job.estimate, placement: new(resource.Placement)}, false
	}
	return Slot{Job: job, At: startTime, duration: job.estimate, placement: placement}, true
}

// assignNow selects the placement of job, avoiding the reservations if possible. It returns nil if job does not fit.
func (n *nodePlan) assignNow(job *Job) *resource.Placement {
	demand, now := job.getDemand(), n.pass.Now()
	if placement := n.profile.Assign(&demand, now, now+job.limit); placement != nil {
		return placement
	}
	if job.estimate < job.limit {
		placement := n.profile.Assign(&demand, now, now+job.estimate)
		if placement != nil && n.canStart(job, placement) {
			return placement
		}
	}
	return n.getCommittedProfile().Assign(&demand, now, now+job.limit)
}

// canStart reports whether placement is free from now for the time limit of job.
func (n *nodePlan) canStart(job *Job, placement *resource.Placement) bool {
	if job.getReservationID() != "" {
		return n.canStartInReservation(job, placement)
	}
	now := n.pass.Now()
	return len(placement.Shares) > 0 && n.getCommittedProfile().CanAllocate(placement, now, now+job.limit)
}

func (n *nodePlan) startJob(job *Job, startReason sim.Reason) {
	placement := n.assignNow(job)
	if placement == nil && n.pass.IsWaiting(job) {
		formattedReason := n.pass.Clock().FormatReason(n.explainMisfit(job))
		n.pass.recordError(fmt.Errorf("job %s cannot start: %s", job.ID(), formattedReason.Text))
		return
	}
	n.recordStart(job, placement, startReason)
}

// recordStart records the decision to start job on placement, and allocates placement in the profiles.
func (n *nodePlan) recordStart(job *Job, placement *resource.Placement, startReason sim.Reason) {
	pass := n.pass
	jobStartInfo := startInfo{reason: startReason}
	if startReason == nil && placement != nil && pass.explainer.IsObserved() {
		jobStartInfo = pass.explainer.classifyPlacedStart(job, placement)
	}
	if pass.markStarted(job) {
		n.allocateStart(job, placement, jobStartInfo)
	}
}

func (n *nodePlan) allocateStart(job *Job, placement *resource.Placement, jobStartInfo startInfo) {
	pass, now := n.pass, n.pass.Now()
	n.profile.Allocate(now, now+job.estimate, placement)
	if n.hasCommittedProfile {
		n.committedProfile.Allocate(now, now+job.limit, placement)
	}
	pass.decisions = append(pass.decisions, decision{
		kind: startDecision, job: job, placement: placement, startInfo: jobStartInfo,
		queueHint: pass.machine.jobs.queue.Hint,
	})
}
