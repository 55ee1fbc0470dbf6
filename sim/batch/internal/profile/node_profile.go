package profile

import (
	"schedlab/sim"
	"schedlab/sim/resource"
)

// A Demand is the resource request of a job for a NodeProfile.
type Demand struct {
	Request
	Resources *resource.Request
	// AllowedNodes is nil if every node is allowed.
	AllowedNodes sim.NodeSet
	// Priority must exceed the priority of every job that is suspended on a node.
	Priority float64
}

// CountTasks returns the number of tasks that must be placed.
func (d *Demand) CountTasks() int { return d.Resources.CountTasks(d.Nodes) }

// HasNodeCount reports whether the tasks must use exactly d.Nodes nodes.
func (d *Demand) HasNodeCount() bool { return d.Resources.Tasks == 0 || d.Resources.HasNodeCount }

// CountMaxTasksPerNode returns the maximum number of tasks that may be assigned to one node.
func (d *Demand) CountMaxTasksPerNode() int {
	if d.HasNodeCount() {
		return d.CountTasks() - d.Nodes + 1
	}
	return d.CountTasks()
}

// A NodeProfile is the availability profile of specific nodes: a NodeTable, and copies of the timelines that the
// current pass has changed. Reset initializes it, at a cost that does not depend on the number of nodes.
type NodeProfile struct {
	// Strategy selects among the nodes that fit. Reset sets it to FirstFit.
	Strategy Strategy

	table *NodeTable
	now   sim.Time
	// copies stores the timelines of copiedNodes, and copyNumbers the index of each node's copy plus 1, or 0.
	copies      []timeline
	copiedNodes []int32
	copyNumbers []int32
	// raisedNodes may have more free capacity now than the table's index records.
	raisedNodes    bitset
	hasRaisedNodes bool
	idleCount      int

	candidates   bitset
	offers       []offer
	deviceBuffer [resource.MaxDevices]int16
	sweeps       sweepCache
}

// Reset starts the profile at now with the capacity of table, which it references and does not modify.
func (p *NodeProfile) Reset(now sim.Time, table *NodeTable) {
	if nodeCount := len(table.timelines); len(p.copyNumbers) != nodeCount {
		p.copyNumbers = make([]int32, nodeCount)
		p.raisedNodes, p.candidates = newBitset(nodeCount), newBitset(nodeCount)
	}
	for _, node := range p.copiedNodes {
		p.copyNumbers[node] = 0
	}
	if p.hasRaisedNodes {
		clear(p.raisedNodes)
	}
	if p.table != table {
		p.sweeps = sweepCache{}
	}
	p.copiedNodes, p.hasRaisedNodes = p.copiedNodes[:0], false
	p.table, p.now = table, now
	p.idleCount = table.CountIdleNodes()
	p.Strategy = FirstFit
}

func (p *NodeProfile) getTimeline(node int) *timeline {
	if copyNumber := p.copyNumbers[node]; copyNumber > 0 {
		return &p.copies[copyNumber-1]
	}
	return &p.table.timelines[node]
}

// editTimeline returns the profile's own copy of the timeline of node, with a new version.
func (p *NodeProfile) editTimeline(node int) *timeline {
	if p.copyNumbers[node] == 0 {
		if len(p.copies) == len(p.copiedNodes) {
			p.copies = append(p.copies, timeline{})
		}
		p.copies[len(p.copiedNodes)].copyFrom(&p.table.timelines[node])
		p.copiedNodes = append(p.copiedNodes, int32(node))
		p.copyNumbers[node] = int32(len(p.copiedNodes))
	}
	nodeTimeline := p.getTimeline(node)
	p.table.lastVersion++
	nodeTimeline.version = p.table.lastVersion
	return nodeTimeline
}

// Allocate subtracts placement from the free capacity between startTime and endTime.
func (p *NodeProfile) Allocate(startTime, endTime sim.Time, placement *resource.Placement) {
	p.addUsage(startTime, endTime, placement, 1)
}

// Deallocate reverts an Allocate, of the profile or of its table, with the same arguments.
func (p *NodeProfile) Deallocate(startTime, endTime sim.Time, placement *resource.Placement) {
	p.addUsage(startTime, endTime, placement, -1)
}

func (p *NodeProfile) addUsage(startTime, endTime sim.Time, placement *resource.Placement, sign int) {
	if startTime <= p.now {
		startTime = 0
	}
	for i := range placement.Shares {
		share := &placement.Shares[i]
		nodeTimeline := p.editTimeline(int(share.Node))
		if nodeTimeline.steps[0].allocationWeight == 0 {
			p.idleCount--
		}
		nodeTimeline.addUsage(startTime, endTime, share, placement.IsExclusive, sign)
		if nodeTimeline.steps[0].allocationWeight == 0 {
			p.idleCount++
		}
		if sign < 0 && startTime == 0 {
			p.raisedNodes.setBit(int(share.Node), true)
			p.hasRaisedNodes = true
		}
	}
}

// RaiseSuspendedPriority excludes the jobs of at most priority from the nodes of placement.
func (p *NodeProfile) RaiseSuspendedPriority(placement *resource.Placement, priority float64) {
	for _, share := range placement.Shares {
		nodeTimeline := p.editTimeline(int(share.Node))
		nodeTimeline.suspendedPriority = max(nodeTimeline.suspendedPriority, priority)
	}
}

// GetVersion returns a number that changes whenever the timeline of node changes.
func (p *NodeProfile) GetVersion(node int) uint64 { return p.getTimeline(node).version }

// GetState returns the capacity of node that is free now.
func (p *NodeProfile) GetState(node int) NodeState { return p.getTimeline(node).getState(0) }

// FindMinState returns the capacity of node that remains free between startTime and endTime.
func (p *NodeProfile) FindMinState(node int, startTime, endTime sim.Time) NodeState {
	nodeTimeline := p.getTimeline(node)
	return nodeTimeline.findMinState(nodeTimeline.findStep(startTime), endTime, &p.deviceBuffer)
}

// CountIdleNodes returns the number of nodes that have no allocation now.
func (p *NodeProfile) CountIdleNodes() int { return p.idleCount }

// ListIdleNodes returns the nodes that remain idle between startTime and endTime.
func (p *NodeProfile) ListIdleNodes(startTime, endTime sim.Time) (nodes sim.NodeSet) {
	for node := range p.copyNumbers {
		if state := p.FindMinState(node, startTime, endTime); state.IsIdle() {
			nodes = AppendNode(nodes, int32(node))
		}
	}
	return nodes
}

// IsAllowed reports whether demand may use node, regardless of its free capacity.
func (p *NodeProfile) IsAllowed(demand *Demand, node int) bool {
	return demand.Priority > p.getTimeline(node).suspendedPriority &&
		(demand.AllowedNodes == nil || demand.AllowedNodes.Contains(node)) &&
		(demand.Resources.GPUModels == "" || demand.Resources.AllowsModel(p.table.Specs[node].GPUModel)) &&
		(demand.CountByType == nil || demand.allowsType(int(p.table.TypeByNode[node])))
}

func (d *Demand) allowsType(nodeType int) bool {
	return d.CountByType[nodeType] > 0 || d.countUntypedNodes() > 0
}

func (d *Demand) countUntypedNodes() int {
	untypedCount := d.Nodes
	for _, typedCount := range d.CountByType {
		untypedCount -= typedCount
	}
	return untypedCount
}

// CountFittingTasks returns the number of tasks of demand that fit on node between startTime and endTime.
func (p *NodeProfile) CountFittingTasks(demand *Demand, node int, startTime, endTime sim.Time) int {
	state := p.FindMinState(node, startTime, endTime)
	taskCount := state.CountTasks(demand.Resources, demand.CountMaxTasksPerNode())
	if taskCount > 0 && p.IsAllowed(demand, node) {
		return taskCount
	}
	return 0
}

// Fits reports whether demand can be satisfied between startTime and endTime.
func (p *NodeProfile) Fits(demand *Demand, startTime, endTime sim.Time) bool {
	return p.findCandidates(demand, startTime) && p.selectOffers(demand, startTime, endTime, FirstFit)
}

// Assign selects the nodes and devices of demand between startTime and endTime, or returns nil. It does not allocate
// them.
func (p *NodeProfile) Assign(demand *Demand, startTime, endTime sim.Time) *resource.Placement {
	if !p.findCandidates(demand, startTime) || !p.selectOffers(demand, startTime, endTime, p.Strategy) {
		return nil
	}
	return p.buildPlacement(demand, startTime, endTime)
}

// findCandidates sets p.candidates to a superset of the nodes on which a task of demand fits at startTime. It returns
// false if there are fewer than demand.Nodes.
func (p *NodeProfile) findCandidates(demand *Demand, startTime sim.Time) bool {
	if startTime > p.now {
		copy(p.candidates, p.table.index.nodesAtLevel[resource.CPU][0])
		return true
	}
	return p.table.index.findCandidates(demand.Resources, p.raisedNodes, p.candidates) >= demand.Nodes
}

// FindConflict returns the first time at which demand, if it started now, would no longer fit, or Never.
func (p *NodeProfile) FindConflict(demand *Demand) sim.Time {
	lowerBound, upperBound := p.now, sim.Time(0)
	for node := range p.copyNumbers {
		upperBound = max(upperBound, p.getTimeline(node).lastDecrease)
	}
	upperBound = max(upperBound, p.now)
	if p.Fits(demand, p.now, upperBound+1) {
		return sim.Never
	}
	if !p.Fits(demand, p.now, p.now+1) {
		return p.now
	}
	for lowerBound < upperBound {
		if midpoint := upperBound - (upperBound-lowerBound)/2; p.Fits(demand, p.now, midpoint) {
			lowerBound = midpoint
		} else {
			upperBound = midpoint - 1
		}
	}
	return lowerBound
}
