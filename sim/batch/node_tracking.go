package batch

import (
	"math"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/resource"
)

// trackedNodes is the state of each node. A machine counts only whole nodes until a job or the policy depends on
// specific nodes. Declaring resources therefore changes neither the schedule nor the simulation cost of whole-node
// jobs.
type trackedNodes struct {
	table     *profile.NodeTable
	inventory *profile.Inventory
	// allocationsByNode contains the running jobs of each node.
	allocationsByNode [][]*Allocation
	// suspendedJobs is in descending order of priority, with ties by arrival.
	suspendedJobs []*Job
	busyCount     int
}

func newTrackedNodes(config *Config, allocations []*Allocation) *trackedNodes {
	nodes := &trackedNodes{
		inventory:         config.buildInventory(),
		allocationsByNode: make([][]*Allocation, config.Nodes),
	}
	for _, allocation := range allocations {
		nodes.linkAllocation(allocation)
	}
	return nodes
}

// cloneNodes returns an independent copy. t may be nil.
func (t *trackedNodes) cloneNodes() *trackedNodes {
	if t == nil {
		return nil
	}
	clonedNodes := *t
	clonedNodes.table, clonedNodes.suspendedJobs = t.table.Clone(), slices.Clone(t.suspendedJobs)
	clonedNodes.allocationsByNode = make([][]*Allocation, len(t.allocationsByNode))
	allocations := slices.Concat(t.allocationsByNode...)
	for node, nodeAllocations := range t.allocationsByNode {
		clonedNodes.allocationsByNode[node] = slices.Clip(allocations[:len(nodeAllocations)])
		allocations = allocations[len(nodeAllocations):]
	}
	return &clonedNodes
}

// rebuildTable returns a shallow copy of t whose table contains only allocations, the suspended jobs and downNodes.
func (t *trackedNodes) rebuildTable(allocations []*Allocation, downNodes sim.NodeSet) *trackedNodes {
	rebuiltNodes := *t
	rebuiltNodes.table = profile.NewNodeTable(t.inventory, t.table)
	for _, allocation := range allocations {
		rebuiltNodes.table.Allocate(0, allocation.plannedEnd, t.getPlacement(allocation))
	}
	for _, job := range t.suspendedJobs {
		placement, retainedPlacement := job.SuspendedPlacement()
		rebuiltNodes.table.Allocate(0, sim.Never, retainedPlacement)
		rebuiltNodes.updateSuspendedPriorities(placement)
	}
	rebuiltNodes.table.Allocate(0, sim.Never, rebuiltNodes.table.BuildExclusivePlacement(downNodes))
	return &rebuiltNodes
}

// getPlacement returns the placement of allocation, or builds an exclusive placement if the job started before node
// tracking was enabled.
func (t *trackedNodes) getPlacement(allocation *Allocation) *resource.Placement {
	if allocation.placement != nil {
		return allocation.placement
	}
	return t.inventory.BuildExclusivePlacement(allocation.nodes)
}

func (t *trackedNodes) addAllocation(allocation *Allocation) {
	t.table.Allocate(0, allocation.plannedEnd, t.getPlacement(allocation))
	t.linkAllocation(allocation)
}

func (t *trackedNodes) linkAllocation(allocation *Allocation) {
	for node := range allocation.nodes.All() {
		if len(t.allocationsByNode[node]) == 0 {
			t.busyCount++
		}
		t.allocationsByNode[node] = append(t.allocationsByNode[node], allocation)
	}
}

func (t *trackedNodes) removeAllocation(allocation *Allocation) {
	t.table.Deallocate(0, allocation.plannedEnd, t.getPlacement(allocation))
	for node := range allocation.nodes.All() {
		allocationIndex := slices.Index(t.allocationsByNode[node], allocation)
		t.allocationsByNode[node] = slices.Delete(t.allocationsByNode[node], allocationIndex, allocationIndex+1)
		if len(t.allocationsByNode[node]) == 0 {
			t.busyCount--
		}
	}
}

func (t *trackedNodes) addSuspendedJob(job *Job) {
	insertIndex, _ := slices.BinarySearchFunc(t.suspendedJobs, job, compareResumeOrder)
	t.suspendedJobs = slices.Insert(t.suspendedJobs, insertIndex, job)
	placement, retainedPlacement := job.SuspendedPlacement()
	t.table.Allocate(0, sim.Never, retainedPlacement)
	t.updateSuspendedPriorities(placement)
}

func (t *trackedNodes) removeSuspendedJob(job *Job) {
	t.suspendedJobs = slices.DeleteFunc(t.suspendedJobs, func(otherJob *Job) bool { return otherJob == job })
	placement, retainedPlacement := job.SuspendedPlacement()
	t.table.Deallocate(0, sim.Never, retainedPlacement)
	t.updateSuspendedPriorities(placement)
}

// updateSuspendedPriorities recomputes the highest priority of a suspended job on each node of placement.
func (t *trackedNodes) updateSuspendedPriorities(placement *resource.Placement) {
	for _, share := range placement.Shares {
		priority := math.Inf(-1)
		if job := t.findSuspendedJob(int(share.Node)); job != nil {
			priority = job.Priority()
		}
		t.table.SetSuspendedPriority(int(share.Node), priority)
	}
}

// findSuspendedJob returns the suspended job that resumes first on node, or nil.
func (t *trackedNodes) findSuspendedJob(node int) *Job {
	for _, job := range t.suspendedJobs {
		if placement, _ := job.SuspendedPlacement(); placement.ContainsNode(node) {
			return job
		}
	}
	return nil
}

// listOccupiedNodes returns the nodes that are at least partly allocated to a running or suspended job.
func (t *trackedNodes) listOccupiedNodes() (nodes sim.NodeSet) {
	for node, allocations := range t.allocationsByNode {
		if len(allocations) > 0 {
			nodes = profile.AppendNode(nodes, int32(node))
		}
	}
	for _, job := range t.suspendedJobs {
		_, retainedPlacement := job.SuspendedPlacement()
		nodes = nodes.Union(profile.ListPlacementNodes(retainedPlacement))
	}
	return nodes
}

// buildProfile returns a new profile of the table, from now.
func (t *trackedNodes) buildProfile(now sim.Time) *profile.NodeProfile {
	var availability profile.NodeProfile
	availability.Reset(now, t.table)
	return &availability
}

// enableNodeTracking creates the machine's per-node state, if it has none. This invalidates the policy's slots.
func (m *Machine) enableNodeTracking() error {
	switch {
	case m.cluster.nodes != nil:
		return nil
	case m.config.Nodes > MaxTrackedNodes:
		return sim.RejectCommand("the state of each node is needed, and machine.nodes=%d exceeds its maximum of %d",
			m.config.Nodes, MaxTrackedNodes)
	}
	m.cluster.nodes = newTrackedNodes(m.config, m.cluster.listAllocationsByPlannedEnd())
	reservationController{m}.invalidatePlan(nil)
	return nil
}

// fitsEmptyMachine reports whether job would fit on the empty machine without excludedNodes.
func (m *Machine) fitsEmptyMachine(job *Job, excludedNodes sim.NodeSet) bool {
	demand := job.getDemand()
	if len(excludedNodes) > 0 {
		demand.AllowedNodes = intersectAllowedNodes(job, sim.NewNodeRange(0, m.config.Nodes).Subtract(excludedNodes))
	}
	return m.resetEmptyProfile().Fits(&demand, 0, sim.Never)
}

// resetEmptyProfile returns the profile of the machine without jobs, advance reservations and failures.
func (m *Machine) resetEmptyProfile() *profile.NodeProfile {
	if m.emptyTable == nil {
		m.emptyTable = profile.NewNodeTable(m.config.buildInventory(), nil)
	}
	if m.emptyProfile == nil {
		m.emptyProfile = new(profile.NodeProfile)
		m.emptyProfile.Reset(0, m.emptyTable)
	}
	return m.emptyProfile
}

// intersectAllowedNodes returns the members of nodes that job is allowed to use. It never returns nil.
func intersectAllowedNodes(job *Job, nodes sim.NodeSet) sim.NodeSet {
	if allowedNodes := job.AllowedNodes(); allowedNodes != nil {
		nodes = nodes.Intersect(allowedNodes)
	}
	return append(sim.NodeSet{}, nodes...)
}
