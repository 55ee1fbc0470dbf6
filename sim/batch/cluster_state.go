package batch

import (
	"cmp"
	"maps"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/freelist"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/internal/slab"
)

// clusterState stores the occupancy of each node, and the future changes of free capacity.
type clusterState struct {
	pools *profile.Pools
	// nodes is nil while the machine only counts whole nodes. Otherwise it replaces idleNodes and deltas.
	nodes     *trackedNodes
	idleNodes freelist.List
	// allocations is ordered by actual end time.
	allocations sim.EventQueue[*Allocation]
	// allocationByID is built by the first search among many allocations. Clones do not inherit it.
	allocationByID map[string]*Allocation
	// allocatedCount is the sum of Config.countAllocatedNodes over the allocations. busyCount is the sum of their
	// sizes.
	allocatedCount float64
	busyCount      int
	allocationSlab slab.Allocator[Allocation]

	// deltas contains the future capacity changes caused by allocations and advance reservations.
	deltas               profile.Deltas
	hasReservationDeltas bool
	// lastDecrease is the latest start of a pending advance reservation, or 0.
	lastDecrease sim.Time
	// profileVersion counts the changes of deltas that neither a pass nor the end of a job has caused.
	profileVersion int

	claimByJob map[*Job]*nodeClaim
	outages    []nodeInterval
	downNodes  sim.NodeSet
}

// A nodeInterval is a set of nodes that has been in its current state since startTime.
type nodeInterval struct {
	nodes     sim.NodeSet
	startTime sim.Time
}

// buildSpan returns the span of the interval up to endTime.
func (i nodeInterval) buildSpan(endTime sim.Time, activity sim.Activity, label string) sim.Span {
	return sim.Span{Lanes: i.nodes, From: i.startTime, To: endTime, Activity: activity, Label: label}
}

func (c *clusterState) cloneState() clusterState {
	clonedState := *c
	clonedState.nodes = c.nodes.cloneNodes()
	clonedState.idleNodes = c.idleNodes.Clone()
	clonedState.allocations, clonedState.allocationByID = c.allocations.Clone(), nil
	clonedState.allocationSlab = slab.Allocator[Allocation]{}
	clonedState.deltas = slices.Clone(c.deltas)
	clonedState.claimByJob = maps.Clone(c.claimByJob)
	clonedState.outages = slices.Clone(c.outages)
	return clonedState
}

// rebuildPools recomputes the pools, sets the idle nodes, and resets the deltas to the releases of the allocations. It
// replaces these fields without modifying their old values, so it can be called on a shallow copy.
func (c *clusterState) rebuildPools(config *Config, idleNodes sim.NodeSet, reservations *reservationTable) {
	// Without advance reservations, the pools are the node types, whichever nodes have failed.
	areDeltasValid := !c.hasReservationDeltas && reservations.isEmpty()
	c.hasReservationDeltas = !reservations.isEmpty()
	var nodesByType []sim.NodeSet
	for _, band := range config.listBands() {
		nodesByType = append(nodesByType, sim.NodeSet{band.Lanes}.Subtract(c.downNodes))
	}
	c.profileVersion++
	c.pools, c.lastDecrease = profile.PartitionNodes(nodesByType, reservations.listNamedReservations()), 0
	if c.nodes != nil {
		c.deltas = nil
		c.idleNodes = freelist.New(c.pools, nil)
		c.nodes = c.nodes.rebuildTable(c.listAllocationsByPlannedEnd(), c.downNodes)
		return
	}
	c.idleNodes = freelist.New(c.pools, idleNodes)
	if areDeltasValid {
		return
	}
	c.deltas = make(profile.Deltas, 0, len(c.deltas)+2)
	for _, allocation := range c.listAllocationsByPlannedEnd() {
		c.deltas.AddRelease(allocation.plannedEnd, c.pools, allocation.nodes)
	}
}

// resetProfile resets targetProfile to the allocations and the advance reservations, from now.
func (c *clusterState) resetProfile(targetProfile *profile.Profile, now sim.Time) {
	targetProfile.Reset(now, c.pools, c.idleNodes.Counts(), c.deltas, c.lastDecrease)
}

// buildProfile is resetProfile on a new profile.
func (c *clusterState) buildProfile(now sim.Time) *profile.Profile {
	var availability profile.Profile
	c.resetProfile(&availability, now)
	return &availability
}

// countIdleNodes returns the number of idle nodes of nodeType, which may be profile.AnyType.
func (c *clusterState) countIdleNodes(nodeType int) int {
	if c.nodes == nil {
		return c.pools.SumByType(c.idleNodes.Counts(), nodeType)
	}
	if nodeType == profile.AnyType {
		return c.nodes.table.CountIdleNodes()
	}
	return c.pools.SumByType(c.pools.CountNodes(c.nodes.buildProfile(0).ListIdleNodes(0, 0)), nodeType)
}

// addAllocation records allocation, whose nodes have already been removed from idleNodes.
func (c *clusterState) addAllocation(allocation *Allocation, config *Config) {
	c.allocations.Add(allocation.actualEnd, allocation)
	if c.nodes != nil {
		c.nodes.addAllocation(allocation)
	} else {
		c.deltas.AddRelease(allocation.plannedEnd, c.pools, allocation.nodes)
	}
	if c.allocationByID != nil {
		c.allocationByID[allocation.Job.spec.ID] = allocation
	}
	c.allocatedCount += config.countAllocatedNodes(allocation)
	c.busyCount += allocation.size
}

// subtractAllocation reverts addAllocation for an allocation that has been removed from allocations.
// It does not add the nodes to idleNodes.
func (c *clusterState) subtractAllocation(allocation *Allocation, config *Config) {
	if c.nodes != nil {
		c.nodes.removeAllocation(allocation)
	} else {
		c.deltas.RemoveRelease(allocation.plannedEnd, c.pools, allocation.nodes)
	}
	if c.allocationByID != nil {
		delete(c.allocationByID, allocation.Job.spec.ID)
	}
	c.allocatedCount -= config.countAllocatedNodes(allocation)
	c.busyCount -= allocation.size
}

// isRunning reports whether allocation is one of the current allocations.
func (c *clusterState) isRunning(allocation *Allocation) bool {
	if c.nodes != nil {
		return slices.Contains(c.nodes.allocationsByNode[allocation.nodes[0].Lo], allocation)
	}
	return c.findAllocation(allocation.Job.spec.ID) == allocation
}

// findAllocation returns the allocation of jobID, or nil.
func (c *clusterState) findAllocation(jobID string) *Allocation {
	if c.allocationByID == nil && c.allocations.Len() >= minIndexedJobCount {
		c.allocationByID = make(map[string]*Allocation, c.allocations.Len())
		for _, allocation := range c.allocations.All() {
			c.allocationByID[allocation.Job.spec.ID] = allocation
		}
	}
	if c.allocationByID != nil {
		return c.allocationByID[jobID]
	}
	return c.scanForAllocation(jobID)
}

// scanForAllocation is findAllocation by linear search. It builds no index, so it may be called on a checkpoint.
func (c *clusterState) scanForAllocation(jobID string) *Allocation {
	for _, allocation := range c.allocations.All() {
		if allocation.Job.spec.ID == jobID {
			return allocation
		}
	}
	return nil
}

// listAllocationsByPlannedEnd returns the allocations sorted by planned end, with ties broken by arrival order.
func (c *clusterState) listAllocationsByPlannedEnd() []*Allocation {
	allocations := make([]*Allocation, 0, c.allocations.Len())
	for _, allocation := range c.allocations.All() {
		allocations = append(allocations, allocation)
	}
	sortByPlannedEnd(allocations)
	return allocations
}

// sortByPlannedEnd sorts allocations in place, with ties in arrival order.
func sortByPlannedEnd(allocations []*Allocation) {
	// Reading the key through the pointer would cause a cache miss in each comparison.
	type sortEntry struct {
		plannedEnd sim.Time
		allocation *Allocation
	}
	sortEntries := make([]sortEntry, len(allocations))
	for i, allocation := range allocations {
		sortEntries[i] = sortEntry{allocation.plannedEnd, allocation}
	}
	slices.SortFunc(sortEntries, func(a, b sortEntry) int {
		if a.plannedEnd != b.plannedEnd {
			return cmp.Compare(a.plannedEnd, b.plannedEnd)
		}
		return compareArrival(a.allocation.Job, b.allocation.Job)
	})
	for i := range sortEntries {
		allocations[i] = sortEntries[i].allocation
	}
}

// beginOutage marks nodes as down from now. The caller must call rebuildPools.
func (c *clusterState) beginOutage(nodes sim.NodeSet, now sim.Time) {
	c.downNodes = c.downNodes.Union(nodes)
	c.outages = append(c.outages, nodeInterval{nodes, now})
}

// endOutage marks nodes as up, and emits the spans of their outages to core. The caller must call rebuildPools.
func (c *clusterState) endOutage(core *sim.Core, nodes sim.NodeSet) {
	for i, outage := range c.outages {
		core.EmitSpan(buildOutageSpan(nodeInterval{outage.nodes.Intersect(nodes), outage.startTime}, core.Now()))
		c.outages[i].nodes = outage.nodes.Subtract(nodes)
	}
	c.outages = slices.DeleteFunc(c.outages, func(outage nodeInterval) bool { return len(outage.nodes) == 0 })
	c.downNodes = c.downNodes.Subtract(nodes)
}

func buildOutageSpan(outage nodeInterval, endTime sim.Time) sim.Span {
	return outage.buildSpan(endTime, sim.Down, sim.Down.String())
}
