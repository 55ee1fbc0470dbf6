package batch

import (
	"errors"
	"fmt"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/freelist"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/resource"
)

// A Strategy selects among the nodes on which a job fits, if the machine has per-node state.
type Strategy = profile.Strategy

// The strategies. Ties are broken by the lowest node index.
const (
	FirstFit = profile.FirstFit // the lowest index
	BestFit  = profile.BestFit  // the minimum remaining free capacity, as a mean fraction of the node's resources
	Spread   = profile.Spread   // the maximum remaining free capacity
)

var errNoNodeState = errors.New("the policy uses the state of each node, so it must implement batch.NodeTracker")

// A Placer provides the queries and decisions of a pass that concern specific nodes. Node and StartOn
// require HasNodeState. The other methods also work on a machine that only counts whole nodes.
type Placer struct{ pass *Pass }

// HasNodeState reports whether the machine tracks each node. It is true under a NodeTracker, and after the first job
// that requests a part of a node or specific nodes. It never reverts to false.
func (p Placer) HasNodeState() bool { return p.pass.nodePlan != nil }

// Config returns the machine's configuration. The caller must not modify it.
func (p Placer) Config() *Config { return p.pass.machine.config }

// SetStrategy sets how Start and Earliest select nodes for the rest of the pass. The default is FirstFit.
func (p Placer) SetStrategy(strategy Strategy) {
	if p.HasNodeState() {
		p.pass.nodePlan.profile.Strategy = strategy
	}
}

func (p Placer) getCommittedProfile() *profile.NodeProfile {
	if !p.HasNodeState() {
		panic(errNoNodeState)
	}
	return p.pass.nodePlan.getCommittedProfile()
}

// Node returns the node at index. The result reflects the starts and preemptions of this pass, but no reservations.
func (p Placer) Node(index int) Node { return Node{p.pass, p.getCommittedProfile(), index} }

// ListIdleNodes returns the nodes that are entirely free after the decisions of this pass so far.
func (p Placer) ListIdleNodes() sim.NodeSet {
	if now := p.pass.Now(); p.HasNodeState() {
		return p.getCommittedProfile().ListIdleNodes(now, now)
	}
	return p.pass.idleNodes.applyDecisions(p.pass).ListNodes()
}

// ListDownNodes returns the nodes that have failed.
func (p Placer) ListDownNodes() sim.NodeSet { return p.pass.machine.cluster.downNodes }

// ListAdvanceReservations returns the pending and active advance reservations. Nodes is nil only for a pending
// reservation that requests a node count, on a machine without per-node state.
func (p Placer) ListAdvanceReservations() (reservations []AdvanceReservation) {
	for _, entry := range p.pass.machine.reservations.entries {
		switch {
		case entry.isActive:
			entry.Nodes = entry.occupiedInterval.nodes
		case p.HasNodeState():
			entry.Nodes = entry.plannedNodes
		}
		reservations = append(reservations, entry.AdvanceReservation)
	}
	return reservations
}

// StartOn starts job on shares, which may differ from its request. The machine selects the devices of a share that has
// GPUs but no devices. If the shares are not free for the job's time limit, StartOn has no effect and returns false. A
// whole-node job is allocated the nodes of shares exclusively. startReason may be nil.
func (p Placer) StartOn(job *Job, shares []resource.Share, startReason sim.Reason) bool {
	p.getCommittedProfile()
	for _, share := range shares {
		if share.Node < 0 || int(share.Node) >= p.pass.NodeCount() || !share.Amount.Covers(resource.Vector{}) {
			p.pass.recordError(fmt.Errorf("job %s cannot start with %v on node %d", job.ID(), share.Amount, share.Node))
			return false
		}
	}
	placement := &resource.Placement{Shares: slices.Clone(shares)}
	slices.SortStableFunc(placement.Shares, func(a, b resource.Share) int { return int(a.Node - b.Node) })
	if !job.detail.Resources.IsShared {
		return p.StartOnNodes(job, profile.ListPlacementNodes(placement), startReason)
	}
	return p.startPlaced(job, placement, startReason)
}

func (p Placer) startPlaced(job *Job, placement *resource.Placement, startReason sim.Reason) bool {
	if !p.pass.nodePlan.canStart(job, placement) {
		return false
	}
	p.pass.nodePlan.recordStart(job, placement, startReason)
	return true
}

// StartOnNodes starts job with an exclusive allocation of nodes. If nodes are not free for the job's time limit, it has
// no effect and returns false. startReason may be nil.
func (p Placer) StartOnNodes(job *Job, nodes sim.NodeSet, startReason sim.Reason) bool {
	pass := p.pass
	if len(nodes) == 0 || nodes[0].Lo < 0 || int(nodes[len(nodes)-1].Hi) > pass.NodeCount() {
		pass.recordError(fmt.Errorf("job %s cannot start on nodes %q: the machine has nodes 0 to %d",
			job.ID(), nodes, pass.NodeCount()-1))
		return false
	}
	job = job.withSize(nodes.Len(), pass.machine.config)
	if p.HasNodeState() {
		return p.startPlaced(job, pass.machine.cluster.nodes.table.BuildExclusivePlacement(nodes), startReason)
	}
	counts, fits := p.countFreeNodes(nodes, job.limit)
	if decisionCount := len(pass.decisions); fits {
		pass.recordStart(job, counts, startReason)
		if len(pass.decisions) > decisionCount {
			pass.decisions[decisionCount].nodes = slices.Clone(nodes)
		}
	}
	return fits
}

// countFreeNodes returns the per-pool counts of nodes, and whether nodes are idle and remain free for duration.
func (p Placer) countFreeNodes(nodes sim.NodeSet, duration sim.Time) (counts profile.Counts, areFree bool) {
	availability := p.pass.getCommittedProfile()
	if len(nodes.Subtract(p.ListIdleNodes())) > 0 {
		return nil, false
	}
	counts = p.pass.machine.cluster.pools.CountNodes(nodes)
	return counts, slices.Equal(counts, counts.ClampTo(availability.FindMinFree(p.pass.Now(), p.pass.Now()+duration)))
}

// ReserveNodes displays a reservation of nodes for job between startTime and endTime. It does not affect fit queries.
func (p Placer) ReserveNodes(job *Job, startTime, endTime sim.Time, nodes sim.NodeSet) {
	if pass := p.pass; pass.explainer.IsObserved() {
		placement := &resource.Placement{Shares: make([]resource.Share, 0, nodes.Len()), IsExclusive: true}
		for node := range nodes.All() {
			placement.Shares = append(placement.Shares, resource.Share{Node: int32(node)})
		}
		pass.logReservation(Slot{Job: job, At: startTime, duration: endTime - startTime, placement: placement})
	}
}

// An idleNodeTracker applies the decisions of a pass to a copy of the idle nodes, as the executor does later. It allows
// a policy to select specific whole nodes on a machine that has no per-node state.
type idleNodeTracker struct {
	nodes         freelist.List
	isValid       bool
	decisionCount int
}

// applyDecisions returns the idle nodes after the decisions of pass.
func (t *idleNodeTracker) applyDecisions(pass *Pass) *freelist.List {
	if !t.isValid {
		*t = idleNodeTracker{nodes: pass.machine.cluster.idleNodes.Clone(), isValid: true}
	}
	for ; t.decisionCount < len(pass.decisions); t.decisionCount++ {
		switch passDecision := &pass.decisions[t.decisionCount]; passDecision.kind {
		case startDecision:
			passDecision.allocateNodes(&t.nodes)
		case resizeDecision:
			t.nodes.Reallocate(passDecision.allocation.nodes, passDecision.counts)
		case preemptDecision:
			t.nodes.Release(passDecision.allocation.nodes)
		default:
		}
	}
	return &t.nodes
}
