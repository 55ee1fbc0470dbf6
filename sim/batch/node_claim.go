package batch

import (
	"maps"
	"slices"

	"schedlab/sim"
)

// A Claimer assigns specific nodes to waiting jobs, for a policy that acquires nodes over simulated time. Claims bypass
// the availability profile, so such a policy must reject AdvanceReservations and NodeTypes.
type Claimer struct{ pass *Pass }

// ListIdleNodes returns the nodes that were idle and unclaimed at the start of the pass.
func (c Claimer) ListIdleNodes() sim.NodeSet { return c.pass.machine.cluster.idleNodes.ListNodes() }

// ClaimNodes adds idle nodes to the claim of a waiting job. The claim is released if the job leaves the queue, if
// the policy is switched, or when PassEvents.IsPlanInvalidated becomes true.
func (c Claimer) ClaimNodes(job *Job, nodes sim.NodeSet) {
	c.pass.decisions = append(c.pass.decisions, decision{kind: claimDecision, job: job.origin, nodes: nodes})
}

// ReleaseClaim releases all nodes that job has claimed.
func (c Claimer) ReleaseClaim(job *Job) {
	c.pass.decisions = append(c.pass.decisions, decision{kind: releaseClaimDecision, job: job.origin})
}

// StartOnClaimedNodes starts job on its claimed nodes. The chart shows borrowedNodes with the activity sim.Stolen.
func (c Claimer) StartOnClaimedNodes(job *Job, borrowedNodes sim.NodeSet, startReason sim.Reason) {
	if c.pass.markStarted(job) {
		jobStartInfo := startInfo{reason: startReason, borrowedNodes: borrowedNodes}
		c.pass.decisions = append(c.pass.decisions,
			decision{kind: startClaimedDecision, job: job, startInfo: jobStartInfo})
	}
}

// ResetIdlePassCount excludes the passes so far from MaxIdlePasses. It is intended for a policy that may require any
// number of passes to acquire nodes, and is guaranteed to start a job eventually.
func (c Claimer) ResetIdlePassCount() { c.pass.machine.host.idlePassCount = 0 }

// A nodeClaim is a linked list of the nodes that a job has claimed, newest first. It is immutable, so clones share it.
type nodeClaim struct {
	nodeInterval
	previous *nodeClaim
}

// listNodes returns the nodes of the entire list. c may be nil.
func (c *nodeClaim) listNodes() sim.NodeSet {
	var ranges []sim.Range
	for ; c != nil; c = c.previous {
		ranges = append(ranges, c.nodes...)
	}
	return sim.MergeRanges(ranges)
}

// visitSpans calls visitSpan with the span of each element of the list, up to endTime. c may be nil.
func (c *nodeClaim) visitSpans(job *Job, endTime sim.Time, visitSpan func(sim.Span)) {
	for ; c != nil; c = c.previous {
		span := c.buildSpan(endTime, sim.Hold, "")
		span.Job = job.getSpec()
		visitSpan(span)
	}
}

// addClaim adds nodes to the claim of job, and reports whether all of them were idle.
func (c *clusterState) addClaim(job *Job, nodes sim.NodeSet, now sim.Time) bool {
	if !c.idleNodes.AllocateExact(nodes) {
		return false
	}
	c.claimByJob[job] = &nodeClaim{nodeInterval{nodes, now}, c.claimByJob[job]}
	return true
}

// removeClaim ends the claim of job, emits its spans to core, and returns its nodes without releasing them.
func (c *clusterState) removeClaim(core *sim.Core, job *Job) sim.NodeSet {
	claim := c.claimByJob[job]
	claim.visitSpans(job, core.Now(), core.EmitSpan)
	delete(c.claimByJob, job)
	return claim.listNodes()
}

func (c *clusterState) releaseClaim(core *sim.Core, job *Job) {
	c.idleNodes.Release(c.removeClaim(core, job))
}

func (c *clusterState) releaseAllClaims(core *sim.Core) {
	for _, job := range c.listClaimingJobs() {
		c.releaseClaim(core, job)
	}
}

// listClaimingJobs returns the jobs that have a claim, in arrival order.
func (c *clusterState) listClaimingJobs() []*Job {
	return slices.SortedFunc(maps.Keys(c.claimByJob), compareArrival)
}
