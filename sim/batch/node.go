package batch

import (
	"iter"

	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/resource"
)

// A Node is a view of one node. Its methods read the current state of the pass or the dry run that returned it.
type Node struct {
	pass         *Pass
	availability *profile.NodeProfile
	index        int
}

// Index is the node's index, from 0.
func (n Node) Index() int { return n.index }

// Name is the node's name.
func (n Node) Name() string { return n.pass.machine.config.NodeName(n.index) }

// Capacity is the node's resources.
func (n Node) Capacity() resource.Vector { return n.pass.machine.config.NodeSpec(n.index).Capacity }

// GPUModel is the model of the node's GPUs, or "".
func (n Node) GPUModel() string { return n.pass.machine.config.NodeSpec(n.index).GPUModel }

// Free is the amount that is free now. It is zero if IsExclusive is true.
func (n Node) Free() resource.Vector { return n.availability.GetState(n.index).Free }

// FreeDevices returns the free thousandths of each GPU. The slice is valid until the next decision, and must not be
// modified.
func (n Node) FreeDevices() []int16 { return n.availability.GetState(n.index).Devices }

// IsIdle reports whether no part of the node is allocated.
func (n Node) IsIdle() bool {
	nodeState := n.availability.GetState(n.index)
	return nodeState.IsIdle()
}

// IsExclusive reports whether a whole-node job, an advance reservation or a failure occupies the entire node.
func (n Node) IsExclusive() bool {
	nodeState := n.availability.GetState(n.index)
	return nodeState.IsExclusive()
}

// IsDown reports whether the node has failed.
func (n Node) IsDown() bool { return n.pass.machine.cluster.downNodes.Contains(n.index) }

// IsAvailable reports whether the node is up, and not in an active advance reservation.
func (n Node) IsAvailable() bool {
	for i := range n.pass.machine.reservations.entries {
		if n.pass.machine.reservations.entries[i].occupiedInterval.nodes.Contains(n.index) {
			return false
		}
	}
	return !n.IsDown()
}

// Version is positive, and changes with every modification of the node. It is a key for cached values.
func (n Node) Version() uint64 { return n.availability.GetVersion(n.index) }

// Allocations yields the jobs that were running on the node at the start of the pass, excluding jobs that the pass has
// preempted.
func (n Node) Allocations() iter.Seq[*Allocation] {
	return func(yield func(*Allocation) bool) {
		for _, allocation := range n.pass.machine.cluster.nodes.allocationsByNode[n.index] {
			if !n.pass.isPreempted[allocation] && !yield(allocation) {
				return
			}
		}
	}
}

// CountFittingTasks returns the number of tasks of job that fit on the node from now for the job's time limit. It
// ignores the policy's reservations.
func (n Node) CountFittingTasks(job *Job) int {
	demand, now := job.getDemand(), n.pass.Now()
	return n.availability.CountFittingTasks(&demand, n.index, now, now+job.limit)
}
