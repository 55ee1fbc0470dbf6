package freelist

import (
	"math"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
)

// Reallocate grows or shrinks currentNodes to counts[pool] nodes of each pool, and returns the new node set. It
// minimizes the number of contiguous ranges, and does not modify currentNodes.
func (l *List) Reallocate(currentNodes sim.NodeSet, counts profile.Counts) sim.NodeSet {
	var nodes sim.NodeSet
	var buffer [32]sim.Range
	for pool, nodeCount := range counts {
		currentInPool := l.pools.FilterNodes(currentNodes, pool)
		resizedNodes := append(sim.NodeSet(buffer[:0]), currentInPool...)
		if addedCount := nodeCount - int32(currentInPool.Len()); addedCount > 0 {
			resizedNodes = l.growNodes(pool, resizedNodes, currentInPool, addedCount)
		} else {
			resizedNodes = l.shrinkNodes(pool, resizedNodes, -addedCount)
		}
		if pool > 0 {
			resizedNodes = resizedNodes.Union(nodes)
		}
		nodes = append(l.rangeSlab.AllocateSlice(len(resizedNodes))[:0], resizedNodes...)
	}
	return nodes
}

// growNodes adds nodeCount idle nodes of pool to nodes, in place. It prefers nodes that are adjacent to currentNodes.
func (l *List) growNodes(pool int, nodes, currentNodes sim.NodeSet, nodeCount int32) sim.NodeSet {
	idleNodes, i := l.nodesByPool[pool], 0
	for _, currentRange := range currentNodes {
		for i < len(idleNodes) && idleNodes[i].Hi < currentRange.Lo {
			i++
		}
		for nodeCount > 0 && i < len(idleNodes) && idleNodes[i].Lo <= currentRange.Hi {
			addedCount := min(nodeCount, idleNodes[i].Hi-idleNodes[i].Lo)
			if idleNodes[i].Hi == currentRange.Lo {
				nodes = insertRange(nodes, sim.Range{Lo: currentRange.Lo - addedCount, Hi: currentRange.Lo})
				idleNodes[i].Hi -= addedCount
			} else {
				nodes = insertRange(nodes, sim.Range{Lo: currentRange.Hi, Hi: currentRange.Hi + addedCount})
				idleNodes[i].Lo += addedCount
			}
			nodeCount -= addedCount
			l.counts[pool] -= addedCount
			if idleNodes[i].Len() == 0 {
				idleNodes = slices.Delete(idleNodes, i, i+1)
			}
		}
	}
	l.nodesByPool[pool] = idleNodes
	if nodeCount > 0 {
		for _, nodeRange := range l.allocateFromPool(pool, nodeCount) {
			nodes = insertRange(nodes, nodeRange)
		}
	}
	return nodes
}

// shrinkNodes releases nodeCount members of nodes to pool, in place: the smallest ranges first, each from its upper
// end.
func (l *List) shrinkNodes(pool int, nodes sim.NodeSet, nodeCount int32) sim.NodeSet {
	l.counts[pool] += nodeCount
	for nodeCount > 0 {
		i := findSmallestRange(nodes)
		releasedRange := sim.Range{Lo: max(nodes[i].Lo, nodes[i].Hi-nodeCount), Hi: nodes[i].Hi}
		l.nodesByPool[pool] = insertRange(l.nodesByPool[pool], releasedRange)
		nodeCount -= int32(releasedRange.Len())
		nodes[i].Hi = releasedRange.Lo
		if nodes[i].Len() == 0 {
			nodes = slices.Delete(nodes, i, i+1)
		}
	}
	return nodes
}

// findSmallestRange returns the index of the last range of minimum length.
func findSmallestRange(nodes sim.NodeSet) (rangeIndex int) {
	minLength := math.MaxInt
	for i, nodeRange := range nodes {
		if nodeRange.Len() <= minLength {
			rangeIndex, minLength = i, nodeRange.Len()
		}
	}
	return rangeIndex
}
