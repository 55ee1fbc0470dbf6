package warehouse

import (
	"iter"
	"slices"

	"schedlab/sim"
	"schedlab/sim/tasks"
)

// A sizeTree is a treap of jobs, ordered by unfinished task count and then by arrival. A scan can skip a subtree of
// jobs that have equal counts. The zero sizeTree is empty.
type sizeTree struct {
	// nodes is indexed by tasks.JobHandle.Index. Index 0 is the empty subtree.
	nodes  []sizeNode
	rootID int32
}

type sizeNode struct {
	job             tasks.JobHandle
	arrivalIndex    int
	unfinishedCount int32
	// slotCount is a lower bound on the number of slots that the job occupies, and minSlotCount its minimum over the
	// subtree. subtreeSize is 0 if the job is not in the tree.
	slotCount, minSlotCount, subtreeSize int32
	heapKey                              uint32
	leftID, rightID                      int32
}

func (n *sizeNode) isBefore(other *sizeNode) bool {
	return n.unfinishedCount < other.unfinishedCount ||
		n.unfinishedCount == other.unfinishedCount && n.arrivalIndex < other.arrivalIndex
}

func (t *sizeTree) Clone() sizeTree { return sizeTree{nodes: slices.Clone(t.nodes), rootID: t.rootID} }

// setJob inserts or updates job. It must be called whenever the unfinishedCount or the slotCount of jobState decreases.
func (t *sizeTree) setJob(job tasks.JobHandle, jobState *speculativeJob) {
	if job.Index() < len(t.nodes) && t.nodes[job.Index()].subtreeSize > 0 &&
		int(t.nodes[job.Index()].unfinishedCount) == jobState.unfinishedCount {
		t.lowerSlotCount(int32(job.Index()), int32(jobState.slotCount))
		return
	}
	t.removeJob(job)
	rng := sim.Rand{}.Fork(uint64(jobState.arrivalIndex))
	t.nodes[job.Index()] = sizeNode{
		job: job, unfinishedCount: int32(jobState.unfinishedCount), arrivalIndex: jobState.arrivalIndex,
		slotCount: int32(jobState.slotCount), heapKey: uint32(rng.Uint64()),
	}
	t.rootID = t.insertNode(t.rootID, int32(job.Index()))
}

// lowerSlotCount limits the slotCount of nodeID to maxCount.
func (t *sizeTree) lowerSlotCount(nodeID, maxCount int32) {
	node := &t.nodes[nodeID]
	node.slotCount = min(node.slotCount, maxCount)
	for ancestorID := t.rootID; node.minSlotCount > maxCount; {
		ancestor := &t.nodes[ancestorID]
		ancestor.minSlotCount = min(ancestor.minSlotCount, maxCount)
		ancestorID = ancestor.rightID
		if node.isBefore(ancestor) {
			ancestorID = ancestor.leftID
		}
	}
}

// removeJob has no effect if job is not in the tree.
func (t *sizeTree) removeJob(job tasks.JobHandle) {
	for len(t.nodes) <= job.Index() {
		t.nodes = append(t.nodes, sizeNode{})
	}
	if node := &t.nodes[job.Index()]; node.subtreeSize > 0 {
		t.rootID = t.removeNode(t.rootID, int32(job.Index()))
		node.subtreeSize = 0
	}
}

// updateSummary recomputes the subtree fields of nodeID from its children, and returns nodeID.
func (t *sizeTree) updateSummary(nodeID int32) int32 {
	node := &t.nodes[nodeID]
	node.minSlotCount, node.subtreeSize = node.slotCount, 1
	for _, childID := range [...]int32{node.leftID, node.rightID} {
		if childID != 0 {
			node.minSlotCount = min(node.minSlotCount, t.nodes[childID].minSlotCount)
			node.subtreeSize += t.nodes[childID].subtreeSize
		}
	}
	return nodeID
}

func (t *sizeTree) insertNode(rootID, nodeID int32) (newRootID int32) {
	switch root, node := &t.nodes[rootID], &t.nodes[nodeID]; {
	case rootID == 0 || node.heapKey < root.heapKey:
		node.leftID, node.rightID = t.splitSubtree(rootID, node)
		return t.updateSummary(nodeID)
	case node.isBefore(root):
		root.leftID = t.insertNode(root.leftID, nodeID)
	default:
		root.rightID = t.insertNode(root.rightID, nodeID)
	}
	return t.updateSummary(rootID)
}

func (t *sizeTree) removeNode(rootID, nodeID int32) (newRootID int32) {
	switch root := &t.nodes[rootID]; {
	case rootID == nodeID:
		return t.mergeSubtrees(root.leftID, root.rightID)
	case t.nodes[nodeID].isBefore(root):
		root.leftID = t.removeNode(root.leftID, nodeID)
	default:
		root.rightID = t.removeNode(root.rightID, nodeID)
	}
	return t.updateSummary(rootID)
}

// splitSubtree returns the subtrees of the nodes before and after pivot.
func (t *sizeTree) splitSubtree(rootID int32, pivot *sizeNode) (leftID, rightID int32) {
	if rootID == 0 {
		return 0, 0
	}
	root := &t.nodes[rootID]
	if root.isBefore(pivot) {
		root.rightID, rightID = t.splitSubtree(root.rightID, pivot)
		return t.updateSummary(rootID), rightID
	}
	leftID, root.leftID = t.splitSubtree(root.leftID, pivot)
	return leftID, t.updateSummary(rootID)
}

func (t *sizeTree) mergeSubtrees(leftID, rightID int32) (rootID int32) {
	if leftID == 0 || rightID == 0 {
		return leftID + rightID
	}
	left, right := &t.nodes[leftID], &t.nodes[rightID]
	if left.heapKey < right.heapKey {
		left.rightID = t.mergeSubtrees(left.rightID, rightID)
		return t.updateSummary(leftID)
	}
	right.leftID = t.mergeSubtrees(leftID, right.leftID)
	return t.updateSummary(rightID)
}

// iterateSizesBefore yields the unfinished count of each job that precedes job, in order.
func (t *sizeTree) iterateSizesBefore(job tasks.JobHandle) iter.Seq[int] {
	return func(yield func(int) bool) {
		var visitSubtree func(rootID int32) bool
		visitSubtree = func(rootID int32) bool {
			root := &t.nodes[rootID]
			return rootID == 0 || visitSubtree(root.leftID) && root.job != job && yield(int(root.unfinishedCount)) &&
				visitSubtree(root.rightID)
		}
		visitSubtree(t.rootID)
	}
}

// A sizeScan receives the jobs of a sizeTree in order.
type sizeScan struct {
	// skipGroup reports whether to skip the next jobCount jobs. Each has unfinishedCount tasks, and occupies at least
	// minSlotCount slots.
	skipGroup func(jobCount, unfinishedCount, minSlotCount int) bool
	// visitJob receives each job that is not skipped. It returns the job's slot count, and whether to continue.
	visitJob func(job tasks.JobHandle) (slotCount int, shouldContinue bool)
}

// scanJobs runs scan, which must not add or remove jobs.
func (t *sizeTree) scanJobs(scan *sizeScan) {
	if t.rootID != 0 {
		t.scanSubtree(scan, t.rootID, 0, tasks.MaxTasks+1)
	}
}

// scanSubtree scans a subtree whose unfinished counts are in [minCount, maxCount], and reports whether to continue.
func (t *sizeTree) scanSubtree(scan *sizeScan, rootID, minCount, maxCount int32) (shouldContinue bool) {
	root := &t.nodes[rootID]
	if rootID == 0 ||
		minCount == maxCount && scan.skipGroup(int(root.subtreeSize), int(minCount), int(root.minSlotCount)) {
		return true
	}
	shouldContinue = t.scanSubtree(scan, root.leftID, minCount, root.unfinishedCount)
	if shouldContinue && !scan.skipGroup(1, int(root.unfinishedCount), int(root.slotCount)) {
		var slotCount int
		slotCount, shouldContinue = scan.visitJob(root.job)
		root.slotCount = int32(slotCount)
	}
	shouldContinue = shouldContinue && t.scanSubtree(scan, root.rightID, root.unfinishedCount, maxCount)
	t.updateSummary(rootID)
	return shouldContinue
}
