package framework

import (
	"slices"

	"schedlab/policies/placement"
	"schedlab/sim/resource"
)

// releasedNodes contains the nodes on which a job has released resources since the previous pass. A group that was
// unschedulable in that pass can have become schedulable only on these nodes.
type releasedNodes struct {
	cluster *placement.Cluster
	config  *Config
	nodes   []*placement.Node
	// isReleased is indexed by node.
	isReleased []bool
	// bounds caches results of computeBound. After a start they remain valid upper bounds.
	bounds    []priorityBound
	trialNode placement.TrialNode
}

type priorityBound struct {
	victimLimit float64
	bound       resource.Vector
}

func newReleasedNodes(cluster *placement.Cluster, config *Config) *releasedNodes {
	return &releasedNodes{cluster: cluster, config: config, isReleased: make([]bool, len(cluster.Nodes))}
}

func (r *releasedNodes) addNode(nodeIndex int) {
	r.bounds = r.bounds[:0]
	if !r.isReleased[nodeIndex] {
		r.isReleased[nodeIndex] = true
		r.nodes = append(r.nodes, &r.cluster.Nodes[nodeIndex])
	}
}

func (r *releasedNodes) clearNodes() {
	for _, node := range r.nodes {
		r.isReleased[node.Index] = false
	}
	r.nodes, r.bounds = r.nodes[:0], r.bounds[:0]
}

// computeBound returns an upper bound of the requests that fit on a released node at priority or below. It is negative
// if no node was released.
func (r *releasedNodes) computeBound(priority float64) resource.Vector {
	const maxCachedBounds = 16
	victimLimit := r.config.computeVictimLimit(priority)
	for _, cachedBound := range r.bounds {
		if cachedBound.victimLimit == victimLimit {
			return cachedBound.bound
		}
	}
	bound := resource.Vector{CPUs: -1, Memory: -1, GPUs: -1}
	for _, node := range r.nodes {
		node = removeCandidates(node, victimLimit, &r.trialNode)
		bound = bound.Max(node.Free.WithAmount(resource.GPU, node.ComputeMaxGPURequest()))
	}
	if len(r.bounds) < maxCachedBounds {
		r.bounds = append(r.bounds, priorityBound{victimLimit, bound})
	}
	return bound
}

// canFitShape reports whether one task of shape fits on a released node, with preemption at priority.
func (r *releasedNodes) canFitShape(shape *placement.Shape, priority float64) bool {
	if !r.computeBound(priority).Covers(shape.Amount) {
		return false
	}
	victimLimit := r.config.computeVictimLimit(priority)
	isFeasible := slices.ContainsFunc(r.nodes, func(node *placement.Node) bool {
		return removeCandidates(node, victimLimit, &r.trialNode).Fits(shape)
	})
	if !isFeasible {
		r.bounds = r.bounds[:0]
	}
	return isFeasible
}
