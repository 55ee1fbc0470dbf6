// Package freelist tracks the idle nodes of each pool, and selects the specific nodes of an allocation.
// The selection affects only the Gantt chart: the nodes of a pool are interchangeable for scheduling.
package freelist

import (
	"slices"

	"schedlab/internal/container"
	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/internal/slab"
)

// A List is the set of idle nodes, by pool. Unlike other node sets, its sets are modified in place.
type List struct {
	pools       *profile.Pools
	nodesByPool []sim.NodeSet
	counts      profile.Counts
	unionBuffer sim.NodeSet
	rangeSlab   slab.Allocator[sim.Range]
}

// New returns a List that contains nodes, which must all belong to pools.
func New(pools *profile.Pools, nodes sim.NodeSet) List {
	freeList := List{pools: pools, counts: pools.NewCounts(), nodesByPool: make([]sim.NodeSet, len(pools.List))}
	freeList.Release(nodes)
	return freeList
}

// Clone returns an independent copy.
func (l *List) Clone() List { return New(l.pools, l.ListNodes()) }

// Counts returns the number of idle nodes in each pool. The caller must not modify it.
func (l *List) Counts() profile.Counts { return l.counts }

// NodesByPool returns the idle nodes of each pool. It is valid until the list changes.
func (l *List) NodesByPool() []sim.NodeSet { return l.nodesByPool }

// ListNodes returns the idle nodes of all pools.
func (l *List) ListNodes() sim.NodeSet {
	if len(l.nodesByPool) == 1 {
		return append(sim.NodeSet(nil), l.nodesByPool[0]...)
	}
	return sim.MergeRanges(slices.Concat(l.nodesByPool...))
}

// Allocate removes and returns counts[pool] nodes of each pool.
func (l *List) Allocate(counts profile.Counts) sim.NodeSet {
	var nodes sim.NodeSet
	for pool, nodeCount := range counts {
		switch {
		case nodeCount == 0:
		case nodes == nil:
			nodes = l.allocateFromPool(pool, nodeCount)
		default:
			nodes = nodes.Union(l.allocateFromPool(pool, nodeCount))
		}
	}
	return nodes
}

// allocateFromPool allocates the first contiguous range of at least nodeCount nodes, or else the lowest-numbered nodes.
func (l *List) allocateFromPool(pool int, nodeCount int32) sim.NodeSet {
	l.counts[pool] -= nodeCount
	idleNodes := l.nodesByPool[pool]
	for i, nodeRange := range idleNodes {
		if endNode := nodeRange.Lo + nodeCount; endNode <= nodeRange.Hi {
			idleNodes[i].Lo = endNode
			if endNode == nodeRange.Hi {
				l.nodesByPool[pool] = container.Delete(idleNodes, i)
			}
			return append(l.rangeSlab.AllocateSlice(1)[:0], sim.Range{Lo: nodeRange.Lo, Hi: endNode})
		}
	}
	lastIndex := 0
	for ; idleNodes[lastIndex].Hi-idleNodes[lastIndex].Lo < nodeCount; lastIndex++ {
		nodeCount -= idleNodes[lastIndex].Hi - idleNodes[lastIndex].Lo
	}
	nodes := sim.NodeSet(l.rangeSlab.AllocateSlice(lastIndex + 1))
	copy(nodes, idleNodes)
	idleNodes[lastIndex].Lo += nodeCount
	nodes[lastIndex].Hi = idleNodes[lastIndex].Lo
	if idleNodes[lastIndex].Lo == idleNodes[lastIndex].Hi {
		lastIndex++
	}
	l.nodesByPool[pool] = append(idleNodes[:0], idleNodes[lastIndex:]...)
	return nodes
}

// AllocateExact removes the given nodes, and reports whether all were idle. If not, it may have removed some.
func (l *List) AllocateExact(nodes sim.NodeSet) bool {
	removedCount := 0
	for pool := range l.nodesByPool {
		for _, nodeRange := range nodes.Intersect(l.pools.List[pool].Nodes) {
			idleNodes := l.nodesByPool[pool]
			i := idleNodes.Search(nodeRange.Hi)
			if i == len(idleNodes) || idleNodes[i].Lo > nodeRange.Lo {
				return false
			}
			l.nodesByPool[pool] = slices.Replace(idleNodes, i, i+1,
				idleNodes[i:i+1].Subtract(sim.NodeSet{nodeRange})...)
			l.counts[pool] -= nodeRange.Hi - nodeRange.Lo
			removedCount += nodeRange.Len()
		}
	}
	return removedCount == nodes.Len()
}

// Release adds nodes, which must not contain a failed node.
func (l *List) Release(nodes sim.NodeSet) {
	switch {
	case len(l.nodesByPool) > 1:
		for pool, nodeRange := range l.pools.SplitNodes(nodes) {
			l.counts[pool] += int32(nodeRange.Len())
			if l.nodesByPool[pool] == nil {
				l.nodesByPool[pool] = l.rangeSlab.AllocateSlice(1)[:0]
			}
			l.nodesByPool[pool] = insertRange(l.nodesByPool[pool], nodeRange)
		}
	case len(nodes) == 1:
		l.counts[0] += int32(nodes[0].Len())
		l.nodesByPool[0] = insertRange(l.nodesByPool[0], nodes[0])
	case len(nodes) > 1:
		l.counts[0] += int32(nodes.Len())
		previousNodes := l.nodesByPool[0]
		l.nodesByPool[0], l.unionBuffer = previousNodes.AppendUnion(l.unionBuffer[:0], nodes), previousNodes
	}
}

// insertRange adds nodeRange to nodes in place, and merges it with adjacent ranges. nodeRange and nodes must be
// disjoint.
func insertRange(nodes sim.NodeSet, nodeRange sim.Range) sim.NodeSet {
	i := nodes.Search(nodeRange.Lo)
	switch {
	case i == len(nodes) || nodes[i].Lo > nodeRange.Hi:
		return container.Insert(nodes, i, nodeRange)
	case nodes[i].Lo == nodeRange.Hi:
		nodes[i].Lo = nodeRange.Lo
	case i+1 < len(nodes) && nodes[i+1].Lo == nodeRange.Hi:
		nodes[i].Hi = nodes[i+1].Hi
		return container.Delete(nodes, i+1)
	default:
		nodes[i].Hi = nodeRange.Hi
	}
	return nodes
}
