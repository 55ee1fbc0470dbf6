package timeshare

import (
	"iter"
	"math/bits"
	"slices"

	"schedlab/sim"
)

// NodeOccupancy tracks the load of each node, which is the number of jobs allocated to it.
type NodeOccupancy struct {
	loadByNode []uint16
	// nodeCountByLoad has one entry for each load from 0 to the multiprogramming level.
	nodeCountByLoad []int
	// bitmapByLoad has the set of nodes at each load that has occurred, with one bit for each node.
	bitmapByLoad [][]uint64
}

func newNodeOccupancy(config Config) NodeOccupancy {
	occupancy := NodeOccupancy{
		loadByNode:      make([]uint16, config.NodeCount),
		nodeCountByLoad: make([]int, config.MultiprogrammingLevel+1),
	}
	occupancy.nodeCountByLoad[0] = config.NodeCount
	for nodeID := range config.NodeCount {
		occupancy.toggleBit(0, nodeID)
	}
	return occupancy
}

// Clone returns an independent copy.
func (o *NodeOccupancy) Clone() NodeOccupancy {
	occupancyCopy := NodeOccupancy{
		loadByNode: slices.Clone(o.loadByNode), nodeCountByLoad: slices.Clone(o.nodeCountByLoad),
	}
	for _, bitmap := range o.bitmapByLoad {
		occupancyCopy.bitmapByLoad = append(occupancyCopy.bitmapByLoad, slices.Clone(bitmap))
	}
	return occupancyCopy
}

func (o *NodeOccupancy) toggleBit(load, nodeID int) {
	if load == len(o.bitmapByLoad) {
		o.bitmapByLoad = append(o.bitmapByLoad, make([]uint64, (o.NodeCount()+63)/64))
	}
	o.bitmapByLoad[load][nodeID/64] ^= 1 << (nodeID % 64)
}

// IterateNodesAtLoad yields the nodes of nodeRange that have exactly load jobs, in ascending order.
func (o *NodeOccupancy) IterateNodesAtLoad(load int, nodeRange sim.Range) iter.Seq[int] {
	return func(yield func(int) bool) {
		for nodeID := int(nodeRange.Lo); nodeID < int(nodeRange.Hi) && load < len(o.bitmapByLoad); nodeID++ {
			remainingBits := o.bitmapByLoad[load][nodeID/64] >> (nodeID % 64)
			if remainingBits == 0 {
				nodeID |= 63
				continue
			}
			nodeID += bits.TrailingZeros64(remainingBits)
			if nodeID < int(nodeRange.Hi) && !yield(nodeID) {
				return
			}
		}
	}
}

// NodeCount returns the number of nodes in the machine.
func (o *NodeOccupancy) NodeCount() int { return len(o.loadByNode) }

// AllNodes returns the set of all nodes in the machine.
func (o *NodeOccupancy) AllNodes() sim.NodeSet { return sim.NewNodeRange(0, o.NodeCount()) }

// MaxLoad returns the multiprogramming level.
func (o *NodeOccupancy) MaxLoad() int { return len(o.nodeCountByLoad) - 1 }

// NodeLoad returns the number of jobs allocated to the node nodeID.
func (o *NodeOccupancy) NodeLoad(nodeID int) int { return int(o.loadByNode[nodeID]) }

// CountNodesAtLoad returns the number of nodes that have exactly load jobs. load must not exceed MaxLoad.
func (o *NodeOccupancy) CountNodesAtLoad(load int) int { return o.nodeCountByLoad[load] }

// CountNodesBelowLoad returns the number of nodes that have fewer than load jobs. load must not exceed MaxLoad.
func (o *NodeOccupancy) CountNodesBelowLoad(load int) int {
	totalCount := 0
	for _, nodeCount := range o.nodeCountByLoad[:load] {
		totalCount += nodeCount
	}
	return totalCount
}

// adjustLoad adds loadDelta, which is 1 or -1, to the load of the node nodeID, and returns the new load.
func (o *NodeOccupancy) adjustLoad(nodeID, loadDelta int) int {
	load := o.NodeLoad(nodeID) + loadDelta
	o.nodeCountByLoad[load-loadDelta]--
	o.nodeCountByLoad[load]++
	o.loadByNode[nodeID] = uint16(load)
	o.toggleBit(load-loadDelta, nodeID)
	o.toggleBit(load, nodeID)
	return load
}

// hasFullNode reports whether any of nodes is at MaxLoad.
func (o *NodeOccupancy) hasFullNode(nodes sim.NodeSet) bool {
	for nodeID := range nodes.All() {
		if o.NodeLoad(nodeID) == o.MaxLoad() {
			return true
		}
	}
	return false
}
