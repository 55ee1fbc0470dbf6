package cpu

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/runqueue"
)

// agingValues are the values on which the rank of a ready process depends. A lower value never increases the rank, so
// their minimum over a subtree bounds the ranks in it.
type agingValues struct {
	// sortKey is the burst under hrrn. Under aging, it is the time at which the priority number reaches 0.
	sortKey, readySince sim.Time
	sequence            uint64
}

func (v agingValues) computeMin(otherValues agingValues) agingValues {
	return agingValues{
		sortKey: min(v.sortKey, otherValues.sortKey), readySince: min(v.readySince, otherValues.readySince),
		sequence: min(v.sequence, otherValues.sequence),
	}
}

type agingNode struct {
	values, subtreeMin agingValues
	leftID, rightID    runqueue.ID
	heapKey            uint64
	isLinked           bool
}

// An agingTree is a treap of the ready processes, ordered by sortKey and sequence, for branch-and-bound searches.
type agingTree struct {
	// nodes is indexed by runqueue.ID.
	nodes  []agingNode
	rootID runqueue.ID
}

func newAgingTree() agingTree { return agingTree{rootID: noProcess} }

func (t *agingTree) Clone() agingTree {
	return agingTree{nodes: slices.Clone(t.nodes), rootID: t.rootID}
}

func (t *agingTree) insertProcess(processID runqueue.ID, values agingValues) {
	for int(processID) >= len(t.nodes) {
		rng := sim.Rand{}.Fork(uint64(len(t.nodes)))
		t.nodes = append(t.nodes, agingNode{heapKey: rng.Uint64()})
	}
	node := &t.nodes[processID]
	node.values, node.isLinked = values, true
	t.rootID = t.insertIntoSubtree(t.rootID, processID)
}

// removeProcess has no effect if processID is not in the tree.
func (t *agingTree) removeProcess(processID runqueue.ID) {
	if node := &t.nodes[processID]; node.isLinked {
		node.isLinked = false
		t.rootID = t.removeFromSubtree(t.rootID, processID)
	}
}

func (t *agingTree) isBefore(leftID, rightID runqueue.ID) bool {
	leftValues, rightValues := &t.nodes[leftID].values, &t.nodes[rightID].values
	return cmp.Or(cmp.Compare(leftValues.sortKey, rightValues.sortKey),
		cmp.Compare(leftValues.sequence, rightValues.sequence),
		cmp.Compare(leftID, rightID)) < 0
}

// updateSummary recomputes the subtreeMin of nodeID from its children, and returns nodeID.
func (t *agingTree) updateSummary(nodeID runqueue.ID) runqueue.ID {
	node := &t.nodes[nodeID]
	node.subtreeMin = node.values
	for _, childID := range [...]runqueue.ID{node.leftID, node.rightID} {
		if childID != noProcess {
			node.subtreeMin = node.subtreeMin.computeMin(t.nodes[childID].subtreeMin)
		}
	}
	return nodeID
}

// insertIntoSubtree returns the new root of the subtree at rootID.
func (t *agingTree) insertIntoSubtree(rootID, processID runqueue.ID) runqueue.ID {
	if node := &t.nodes[processID]; rootID == noProcess || node.heapKey > t.nodes[rootID].heapKey {
		node.leftID, node.rightID = t.splitSubtree(rootID, processID)
		return t.updateSummary(processID)
	}
	childID := t.selectChild(rootID, processID)
	*childID = t.insertIntoSubtree(*childID, processID)
	return t.updateSummary(rootID)
}

// removeFromSubtree returns the new root of the subtree at rootID, which must contain processID.
func (t *agingTree) removeFromSubtree(rootID, processID runqueue.ID) runqueue.ID {
	if rootID == processID {
		return t.mergeSubtrees(t.nodes[rootID].leftID, t.nodes[rootID].rightID)
	}
	childID := t.selectChild(rootID, processID)
	*childID = t.removeFromSubtree(*childID, processID)
	return t.updateSummary(rootID)
}

// selectChild returns the link of parentID on whose side processID belongs.
func (t *agingTree) selectChild(parentID, processID runqueue.ID) *runqueue.ID {
	if t.isBefore(processID, parentID) {
		return &t.nodes[parentID].leftID
	}
	return &t.nodes[parentID].rightID
}

// splitSubtree splits the subtree at rootID into the processes before and after boundaryID.
func (t *agingTree) splitSubtree(rootID, boundaryID runqueue.ID) (leftID, rightID runqueue.ID) {
	if rootID == noProcess {
		return noProcess, noProcess
	}
	root := &t.nodes[rootID]
	if t.isBefore(rootID, boundaryID) {
		root.rightID, rightID = t.splitSubtree(root.rightID, boundaryID)
		return t.updateSummary(rootID), rightID
	}
	leftID, root.leftID = t.splitSubtree(root.leftID, boundaryID)
	return leftID, t.updateSummary(rootID)
}

func (t *agingTree) mergeSubtrees(leftID, rightID runqueue.ID) runqueue.ID {
	switch {
	case leftID == noProcess:
		return rightID
	case rightID == noProcess:
		return leftID
	case t.nodes[leftID].heapKey > t.nodes[rightID].heapKey:
		t.nodes[leftID].rightID = t.mergeSubtrees(t.nodes[leftID].rightID, rightID)
		return t.updateSummary(leftID)
	}
	t.nodes[rightID].leftID = t.mergeSubtrees(leftID, t.nodes[rightID].leftID)
	return t.updateSummary(rightID)
}

// searchSubtree calls visitProcess for the processes under rootID, in order. It skips each subtree for whose minimum
// values canPrune returns true.
func (t *agingTree) searchSubtree(
	rootID runqueue.ID, canPrune func(*agingValues) bool, visitProcess func(runqueue.ID),
) {
	for ; rootID != noProcess && !canPrune(&t.nodes[rootID].subtreeMin); rootID = t.nodes[rootID].rightID {
		t.searchSubtree(t.nodes[rootID].leftID, canPrune, visitProcess)
		visitProcess(rootID)
	}
}
