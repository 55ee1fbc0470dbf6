// Package selection implements Slurm's node selection, for select/linear and select/cons_tres.
package selection

import (
	"slices"

	"schedlab/policies/slurm/internal/nodemask"
	"schedlab/sim"
)

// Amounts is a number of CPUs, of GPUs and of MiB.
type Amounts struct{ CPUs, GPUs, Memory int32 }

// A Node is the constant part of one node.
type Node struct {
	Capacity       Amounts
	ThreadsPerCore int32
	Weight         uint32
	HasTypedGPUs   bool
}

// An Inventory describes the nodes of a machine. It is immutable.
type Inventory struct {
	NodeCount int
	// Nodes is nil if the nodes have no resources. Every Demand must then be IsCountOnly.
	Nodes []Node
	// IsLinear is select/linear, PrefersLeastLoaded is CR_LLN, and UsesFirstNode is enable_one_node_select.
	IsLinear, PrefersLeastLoaded, UsesFirstNode bool
}

// A Share is the part of one node that is allocated to a job.
type Share struct {
	Node, Tasks int32
	Amounts
}

// A Grant is the result of a selection.
type Grant struct {
	Nodes sim.NodeSet
	// Shares is sorted by node. It is empty if the job is allocated all resources of its nodes.
	Shares []Share
}

// Clone returns a copy that does not alias the Selector's buffers.
func (g Grant) Clone() Grant { return Grant{slices.Clone(g.Nodes), slices.Clone(g.Shares)} }

// A State stores the free resources of each node.
type State struct {
	inventory *Inventory
	// IdleNodes contains the nodes whose CPUs are all free, and OfferingNodes the nodes that have a free CPU.
	IdleNodes, OfferingNodes nodemask.Mask
	freeByNode               []Amounts
}

// NewState returns the state in which every node is idle.
func NewState(inventory *Inventory) State {
	allNodes := nodemask.New(inventory.NodeCount, sim.NewNodeRange(0, inventory.NodeCount))
	state := State{inventory: inventory, IdleNodes: allNodes, OfferingNodes: allNodes}
	if inventory.Nodes != nil {
		state.OfferingNodes = slices.Clone(allNodes)
	}
	for i := range inventory.Nodes {
		state.freeByNode = append(state.freeByNode, inventory.Nodes[i].Capacity)
	}
	return state
}

// CopyFrom overwrites s with an independent copy of source, and reuses the buffers of s.
func (s *State) CopyFrom(source *State) {
	s.inventory = source.inventory
	s.IdleNodes = append(s.IdleNodes[:0], source.IdleNodes...)
	if source.freeByNode == nil {
		s.OfferingNodes = s.IdleNodes
		return
	}
	s.OfferingNodes = append(s.OfferingNodes[:0], source.OfferingNodes...)
	s.freeByNode = append(s.freeByNode[:0], source.freeByNode...)
}

// CountBytes returns the approximate size of the data that CopyFrom copies.
func (s *State) CountBytes() int { return 8*len(s.IdleNodes) + 12*len(s.freeByNode) }

// Allocate subtracts grant from the free resources.
func (s *State) Allocate(grant *Grant) {
	if s.freeByNode == nil {
		s.IdleNodes.RemoveNodes(grant.Nodes)
	} else {
		s.addGrant(grant, Amounts{-1, -1, -1})
	}
}

// Release reverts Allocate.
func (s *State) Release(grant *Grant) {
	if s.freeByNode == nil {
		s.IdleNodes.AddNodes(grant.Nodes)
	} else {
		s.addGrant(grant, Amounts{1, 1, 1})
	}
}

// ReleaseAmounts is Release for a grant of one share.
func (s *State) ReleaseAmounts(nodeIndex int32, amounts Amounts) {
	freeAmounts := &s.freeByNode[nodeIndex]
	freeAmounts.CPUs += amounts.CPUs
	freeAmounts.GPUs += amounts.GPUs
	freeAmounts.Memory += amounts.Memory
	s.OfferingNodes.SetNode(nodeIndex, freeAmounts.CPUs > 0)
	s.IdleNodes.SetNode(nodeIndex, freeAmounts.CPUs == s.inventory.Nodes[nodeIndex].Capacity.CPUs)
}

// Suspend releases only the CPUs of grant.
func (s *State) Suspend(grant *Grant) {
	if len(grant.Shares) == 0 {
		s.Release(grant)
	} else {
		s.addGrant(grant, Amounts{CPUs: 1})
	}
}

// RetainSuspended allocates the memory and GPUs that the suspended grant retains. A grant of whole nodes retains
// nothing.
func (s *State) RetainSuspended(grant *Grant) {
	if len(grant.Shares) > 0 {
		s.addGrant(grant, Amounts{GPUs: -1, Memory: -1})
	}
}

// ReleaseSuspended reverts RetainSuspended.
func (s *State) ReleaseSuspended(grant *Grant) {
	if len(grant.Shares) > 0 {
		s.addGrant(grant, Amounts{GPUs: 1, Memory: 1})
	}
}

// CanResume reports whether the CPUs of a suspended grant are free.
func (s *State) CanResume(grant *Grant) bool {
	if len(grant.Shares) == 0 {
		return s.IdleNodes.CountNodes(grant.Nodes) == grant.Nodes.Len()
	}
	return !slices.ContainsFunc(grant.Shares,
		func(share Share) bool { return s.freeByNode[share.Node].CPUs < share.CPUs })
}

// addGrant adds each resource of grant, multiplied by its factor, to the free resources.
func (s *State) addGrant(grant *Grant, factors Amounts) {
	for i := range grant.Shares {
		s.addAmounts(grant.Shares[i].Node, grant.Shares[i].Amounts, factors)
	}
	if len(grant.Shares) == 0 {
		for nodeIndex := range grant.Nodes.All() {
			s.addAmounts(int32(nodeIndex), s.inventory.Nodes[nodeIndex].Capacity, factors)
		}
	}
}

func (s *State) addAmounts(nodeIndex int32, amounts, factors Amounts) {
	s.ReleaseAmounts(nodeIndex,
		Amounts{amounts.CPUs * factors.CPUs, amounts.GPUs * factors.GPUs, amounts.Memory * factors.Memory})
}
