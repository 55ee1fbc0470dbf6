package placement

import (
	"iter"
	"slices"

	"schedlab/sim/resource"
)

// A Cluster is a scheduler's cache of the nodes. It records which nodes have changed, so that a RankCache re-evaluates
// only the changed nodes.
type Cluster struct {
	Nodes []Node
	// Capacity and Free are the totals of all nodes.
	Capacity, Free resource.Vector

	changes       changeList
	removedTasks  []Task
	typicalShapes *TypicalShapes
	// fragmentationSum is the sum of fragmentationByNode, which was computed at fragmentationVersion.
	fragmentationSum     float64
	fragmentationByNode  []int64
	fragmentationVersion int64
}

// NewCluster returns a cluster of idle nodes with nodeSpecs. Fragmentation is measured against typicalShapes.
func NewCluster(nodeSpecs []resource.NodeSpec, typicalShapes *TypicalShapes) *Cluster {
	cluster := &Cluster{Nodes: make([]Node, len(nodeSpecs)), changes: newChangeList(len(nodeSpecs)),
		typicalShapes: typicalShapes}
	typicalByModel := map[string]*TypicalShapes{}
	for nodeIndex := range nodeSpecs {
		nodeSpec := &nodeSpecs[nodeIndex]
		if typicalByModel[nodeSpec.GPUModel] == nil {
			typicalByModel[nodeSpec.GPUModel] = typicalShapes.selectModel(nodeSpec.GPUModel)
		}
		cluster.Nodes[nodeIndex] = Node{
			NodeSpec: nodeSpec, Index: nodeIndex, Free: nodeSpec.Capacity,
			FreeByDevice:  slices.Repeat([]int64{resource.Unit}, nodeSpec.CountDevices()),
			fragmentation: nodeFragmentation{shapes: typicalByModel[nodeSpec.GPUModel]},
		}
		cluster.Capacity = cluster.Capacity.Add(nodeSpec.Capacity)
	}
	cluster.Free = cluster.Capacity
	return cluster
}

// AddTask binds task to the node nodeIndex.
func (c *Cluster) AddTask(nodeIndex int, task Task) {
	c.Nodes[nodeIndex].addTask(task)
	c.Free = c.Free.Subtract(task.Amount)
	c.changes.recordChange(nodeIndex)
}

// RemoveJob removes the tasks of the job with jobIndex from the node nodeIndex, and returns them. The result is
// valid until the next call.
func (c *Cluster) RemoveJob(nodeIndex, jobIndex int) []Task {
	c.removedTasks = c.Nodes[nodeIndex].removeJob(jobIndex, c.removedTasks[:0])
	for i := range c.removedTasks {
		c.Free = c.Free.Add(c.removedTasks[i].Amount)
	}
	c.changes.recordChange(nodeIndex)
	return c.removedTasks
}

// SetFree overwrites the free resources of the node nodeIndex, to account for resources allocated to a suspended job.
func (c *Cluster) SetFree(nodeIndex int, freeAmount resource.Vector, freeByDevice []int16) {
	node := &c.Nodes[nodeIndex]
	c.Free = c.Free.Add(freeAmount).Subtract(node.Free)
	node.Free = freeAmount
	for deviceIndex, deviceFree := range freeByDevice {
		node.FreeByDevice[deviceIndex] = int64(deviceFree)
	}
	node.fragmentation.isValid = false
	c.changes.recordChange(nodeIndex)
}

// SetUnavailable sets Node.IsUnavailable.
func (c *Cluster) SetUnavailable(nodeIndex int, isUnavailable bool) {
	if node := &c.Nodes[nodeIndex]; node.IsUnavailable != isUnavailable {
		node.IsUnavailable = isUnavailable
		c.changes.recordChange(nodeIndex)
	}
}

// ComputeFragmentation returns the total fragmentation of the nodes, in thousandths of a GPU.
func (c *Cluster) ComputeFragmentation() float64 {
	if c.fragmentationByNode == nil {
		c.fragmentationByNode = make([]int64, len(c.Nodes))
	}
	for nodeIndex := range c.changes.listChangedSince(c.fragmentationVersion) {
		weightedFragmentation := c.Nodes[nodeIndex].getWeightedFragmentation()
		c.fragmentationSum += float64(weightedFragmentation - c.fragmentationByNode[nodeIndex])
		c.fragmentationByNode[nodeIndex] = weightedFragmentation
	}
	c.fragmentationVersion = c.changes.version
	return c.fragmentationSum / float64(max(c.typicalShapes.podCount, 1))
}

// A changeList is a doubly linked list of all nodes, in order of their last change.
type changeList struct {
	// entries is indexed by node, and ends with the sentinel, whose olderIndex is the most recently changed node.
	entries []changeEntry
	// version counts the changes. It starts at 1, so every node has changed since version 0.
	version int64
}

type changeEntry struct {
	olderIndex, newerIndex int32
	version                int64
}

func newChangeList(nodeCount int) changeList {
	entries := make([]changeEntry, nodeCount+1)
	for i := range entries {
		entries[i] = changeEntry{
			olderIndex: int32((i + 1) % len(entries)), newerIndex: int32((i + nodeCount) % len(entries)), version: 1,
		}
	}
	entries[nodeCount].version = 0
	return changeList{entries: entries, version: 1}
}

func (l *changeList) recordChange(nodeIndex int) {
	sentinelIndex := int32(len(l.entries) - 1)
	entry, sentinel := &l.entries[nodeIndex], &l.entries[sentinelIndex]
	l.entries[entry.olderIndex].newerIndex = entry.newerIndex
	l.entries[entry.newerIndex].olderIndex = entry.olderIndex
	l.version++
	*entry = changeEntry{olderIndex: sentinel.olderIndex, newerIndex: sentinelIndex, version: l.version}
	l.entries[sentinel.olderIndex].newerIndex = int32(nodeIndex)
	sentinel.olderIndex = int32(nodeIndex)
}

// listChangedSince yields each node that has changed after version, once.
func (l *changeList) listChangedSince(version int64) iter.Seq[int] {
	return func(yield func(int) bool) {
		nodeIndex := l.entries[len(l.entries)-1].olderIndex
		for l.entries[nodeIndex].version > version && yield(int(nodeIndex)) {
			nodeIndex = l.entries[nodeIndex].olderIndex
		}
	}
}
