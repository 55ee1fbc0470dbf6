package view

import "schedlab/sim"

// A NodeView is the state of the resources of each lane. The machine's Layout names the lanes and the resources.
type NodeView struct {
	// Nodes is indexed by lane.
	Nodes []NodeState
	// DeviceResource is the index in sim.Amounts of the resource that NodeState.Devices divides.
	DeviceResource int
	// Job is the waiting job that each NodeState.Fit describes, or nil.
	Job *sim.Job
}

// A NodeState is one lane of a NodeView.
type NodeState struct {
	Capacity, Allocated sim.Amounts
	// Stranded is free capacity that a waiting job cannot use because the node lacks another requested resource.
	// Fragmented is free capacity that is smaller than the requests of the waiting jobs. They are disjoint.
	Stranded, Fragmented sim.Amounts
	// Devices contains the allocated fraction of each device, such as a GPU, from 0 to 1.
	Devices []float32
	// Activity is sim.Down or sim.Locked if the node is unavailable, and otherwise sim.Idle.
	Activity sim.Activity
	// Note is a short text, such as the node's GPU model.
	Note string
	Fit  NodeFit
}

// ComputeFree returns the capacity that is not allocated.
func (n *NodeState) ComputeFree() sim.Amounts { return n.Capacity.Subtract(n.Allocated) }

// A NodeFit explains whether one node or task of a waiting job fits on a node now.
type NodeFit struct {
	// Missing is the amount by which the request exceeds the node's free capacity.
	Missing sim.Amounts
	// Obstacle is a short name for any other cause that excludes the node: "reserved", "GPU model", "taint".
	Obstacle string
	// Note is a policy's annotation of a feasible node, such as its score.
	Note string
}

// IsFeasible reports whether the node satisfies the request.
func (f *NodeFit) IsFeasible() bool { return f.Missing == sim.Amounts{} && f.Obstacle == "" }

// A NodeAnnotator is a policy's callback that updates the state of a lane, such as its Fragmented capacity or its Fit.
// waitingJobIndex is the Index of NodeView.Job, or -1; passing the job would expose its actual runtime.
type NodeAnnotator func(laneIndex, waitingJobIndex int, state *NodeState)

// NewNodeView returns the capacities of layout's lanes, and the amounts allocated to the spans of plan at now.
func NewNodeView(layout *sim.Layout, plan []sim.Span, now sim.Time) *NodeView {
	nodes := make([]NodeState, layout.Lanes)
	for _, resource := range layout.Resources {
		for _, capacity := range resource.Capacities {
			for laneIndex := capacity.Lanes.Lo; laneIndex < capacity.Lanes.Hi; laneIndex++ {
				nodes[laneIndex].Capacity[resource.Index] = capacity.Amount
			}
		}
	}
	for i := range plan {
		span := &plan[i]
		if span.From > now || span.Activity == sim.Window || span.Activity == sim.Reserved {
			continue
		}
		for laneIndex := range span.Lanes.All() {
			if node := &nodes[laneIndex]; span.Job == nil {
				node.Activity = max(node.Activity, span.Activity)
			} else {
				node.Allocated = node.Allocated.Add(getAllocatedAmounts(span, node.Capacity))
			}
		}
	}
	return &NodeView{Nodes: nodes}
}

// SumNodeStates returns a NodeState whose amounts are the sums over nodes.
func SumNodeStates(nodes []NodeState) NodeState {
	var totalState NodeState
	for i := range nodes {
		totalState.Capacity = totalState.Capacity.Add(nodes[i].Capacity)
		totalState.Allocated = totalState.Allocated.Add(nodes[i].Allocated)
		totalState.Stranded = totalState.Stranded.Add(nodes[i].Stranded)
		totalState.Fragmented = totalState.Fragmented.Add(nodes[i].Fragmented)
	}
	return totalState
}
