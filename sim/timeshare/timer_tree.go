package timeshare

import "schedlab/sim"

// A timerTree is a tournament tree that stores one deadline per node. The leaves are the second half of the slice, each
// inner element is the minimum of its two children, and ties resolve to the lower node ID. Nearly every message changes
// a node's deadline; an update is O(log n) here, and O(n) in a sim.EventQueue.
type timerTree []sim.Time

func newTimerTree(nodeCount int) timerTree {
	leafCount := 1
	for leafCount < nodeCount {
		leafCount *= 2
	}
	tree := make(timerTree, 2*leafCount)
	for i := range tree {
		tree[i] = sim.Never
	}
	return tree
}

func (t timerTree) earliestDeadline() sim.Time { return t[1] }

// findEarliestNode returns the ID of the node that has the earliest deadline.
func (t timerTree) findEarliestNode() int {
	treeIndex := 1
	for treeIndex < len(t)/2 {
		// The sign bit is 1 if the left child is later than the root. Using it avoids an unpredictable branch.
		treeIndex = 2*treeIndex + int(uint64(t[1]-t[2*treeIndex])>>63)
	}
	return treeIndex - len(t)/2
}

func (t timerTree) setDeadline(nodeID int, deadline sim.Time) {
	for treeIndex := len(t)/2 + nodeID; treeIndex > 0 && t[treeIndex] != deadline; treeIndex /= 2 {
		t[treeIndex] = deadline
		deadline = min(deadline, t[treeIndex^1])
	}
}
