package profile

import (
	"iter"
	"slices"

	"schedlab/sim"
	"schedlab/sim/resource"
)

// An Inventory is the immutable description of the nodes of a machine.
type Inventory struct {
	Specs []resource.NodeSpec
	// TypeByNode contains the index of each node's type.
	TypeByNode []uint8
}

// BuildExclusiveShare returns the share that covers the entire capacity of node.
func (v *Inventory) BuildExclusiveShare(node int) resource.Share {
	spec := &v.Specs[node]
	return resource.Share{
		Node: int32(node), Tasks: 1, Amount: spec.Capacity, Devices: resource.NewDeviceRange(spec.CountDevices()),
	}
}

// BuildExclusivePlacement returns the placement that allocates nodes exclusively.
func (v *Inventory) BuildExclusivePlacement(nodes sim.NodeSet) *resource.Placement {
	placement := &resource.Placement{Shares: make([]resource.Share, 0, nodes.Len()), IsExclusive: true}
	for node := range nodes.All() {
		placement.Shares = append(placement.Shares, v.BuildExclusiveShare(node))
	}
	return placement
}

// changeLogSize is the number of recent changes that a NodeTable can list.
const changeLogSize = 1024

// A NodeTable is the free capacity of each node over time, after subtracting the running and suspended jobs, the
// advance reservations and the failures. It is the base of a NodeProfile, as Deltas are of a Profile.
type NodeTable struct {
	*Inventory
	timelines []timeline
	index     nodeIndex
	// lastVersion is the greatest version of a timeline of the table or of one of its profiles.
	lastVersion uint64
	// changedNodes is a ring buffer of the nodes of the last of changeCount changes.
	changedNodes [changeLogSize]int32
	changeCount  int
}

// NewNodeTable returns a table of idle nodes. If it replaces previousTable, which may be nil, all nodes count as
// changed.
func NewNodeTable(inventory *Inventory, previousTable *NodeTable) *NodeTable {
	table := &NodeTable{Inventory: inventory, timelines: make([]timeline, len(inventory.Specs))}
	table.changeCount = changeLogSize + 1
	if previousTable != nil {
		table.lastVersion = previousTable.lastVersion
		table.changeCount += previousTable.changeCount
	}
	var maxCapacity resource.Vector
	for _, spec := range inventory.Specs {
		maxCapacity = maxCapacity.Max(spec.Capacity)
	}
	table.index = newNodeIndex(len(inventory.Specs), maxCapacity)
	for node := range table.timelines {
		table.timelines[node] = newTimeline(&inventory.Specs[node])
		table.recordChange(node)
	}
	return table
}

// Clone returns an independent copy. t may be nil.
func (t *NodeTable) Clone() *NodeTable {
	if t == nil {
		return nil
	}
	clonedTable := *t
	clonedTable.index, clonedTable.timelines = t.index.cloneIndex(), slices.Clone(t.timelines)
	stepCount, deviceCount := 0, 0
	for i := range t.timelines {
		stepCount += len(t.timelines[i].steps)
		deviceCount += len(t.timelines[i].devices)
	}
	steps, devices := make([]nodeStep, 0, stepCount), make([]int16, 0, deviceCount)
	for i := range clonedTable.timelines {
		nodeTimeline := &clonedTable.timelines[i]
		steps, devices = append(steps, nodeTimeline.steps...), append(devices, nodeTimeline.devices...)
		nodeTimeline.steps = slices.Clip(steps[len(steps)-len(nodeTimeline.steps):])
		nodeTimeline.devices = slices.Clip(devices[len(devices)-len(nodeTimeline.devices):])
	}
	return &clonedTable
}

func (t *NodeTable) recordChange(node int) {
	nodeTimeline := &t.timelines[node]
	state := nodeTimeline.getState(0)
	t.index.updateNode(node, &state)
	t.lastVersion++
	nodeTimeline.version = t.lastVersion
	t.changedNodes[t.changeCount%changeLogSize] = int32(node)
	t.changeCount++
}

// ChangeCount returns the number of changes so far, for ListChangedNodes.
func (t *NodeTable) ChangeCount() int { return t.changeCount }

// ListChangedNodes yields a superset of the nodes that have changed since ChangeCount returned changeCount.
// For 0, it yields all nodes. A node may be repeated.
func (t *NodeTable) ListChangedNodes(changeCount int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if t.changeCount-changeCount > min(changeLogSize, len(t.timelines)) {
			for node := 0; node < len(t.timelines) && yield(node); node++ {
			}
			return
		}
		for i := changeCount; i < t.changeCount && yield(int(t.changedNodes[i%changeLogSize])); i++ {
		}
	}
}

// Allocate subtracts placement from the free capacity between startTime and endTime. startTime is 0 if the usage has
// begun.
func (t *NodeTable) Allocate(startTime, endTime sim.Time, placement *resource.Placement) {
	t.addUsage(startTime, endTime, placement, 1)
}

// Deallocate reverts an Allocate with the same arguments.
func (t *NodeTable) Deallocate(startTime, endTime sim.Time, placement *resource.Placement) {
	t.addUsage(startTime, endTime, placement, -1)
}

func (t *NodeTable) addUsage(startTime, endTime sim.Time, placement *resource.Placement, sign int) {
	for i := range placement.Shares {
		share := &placement.Shares[i]
		t.timelines[share.Node].addUsage(startTime, endTime, share, placement.IsExclusive, sign)
		t.recordChange(int(share.Node))
	}
}

// SetSuspendedPriority excludes the jobs of at most priority from node. -Inf admits all jobs.
func (t *NodeTable) SetSuspendedPriority(node int, priority float64) {
	t.timelines[node].suspendedPriority = priority
	t.recordChange(node)
}

// GetState returns the capacity of node that is free now.
func (t *NodeTable) GetState(node int) NodeState { return t.timelines[node].getState(0) }

// CountIdleNodes returns the number of nodes that have no allocation.
func (t *NodeTable) CountIdleNodes() int { return t.index.idleCount }

// ListNodesWithGPUs yields a superset of the nodes on which one task can be allocated gpuAmount now.
func (t *NodeTable) ListNodesWithGPUs(gpuAmount int64) iter.Seq[int] {
	return func(yield func(int) bool) {
		level := t.index.computeLevels(resource.Vector{GPUs: gpuAmount})[resource.GPU]
		for wordIndex, word := range t.index.nodesAtLevel[resource.GPU][level] {
			for bit := range listBits(word) {
				if !yield(wordIndex*wordSize + bit) {
					return
				}
			}
		}
	}
}
