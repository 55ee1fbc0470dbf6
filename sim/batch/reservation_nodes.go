package batch

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/freelist"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/resource"
)

// This file implements advance reservations on a machine with trackedNodes. On such a machine, a pending reservation is
// assigned specific nodes when it is planned.

// replanNodes adds the reservations to the rebuilt node table.
func (p reservationPlanner) replanNodes(mode replanMode) {
	nodeTable, table := p.cluster.nodes.table, p.table
	table.nextBoundary = sim.Never
	var pendingEntries []*reservationEntry
	for i := range table.entries {
		entry := &table.entries[i]
		if entry.isActive {
			nodeTable.Allocate(0, entry.Until, nodeTable.BuildExclusivePlacement(entry.occupiedInterval.nodes))
			table.nextBoundary = min(table.nextBoundary, entry.Until)
		} else {
			pendingEntries = append(pendingEntries, entry)
		}
	}
	// Reservations of specific nodes are assigned first. In order of start time, a greedy assignment of counts finds a
	// solution if one exists.
	slices.SortStableFunc(pendingEntries, func(a, b *reservationEntry) int {
		return cmp.Or(cmp.Compare(min(len(b.Nodes), 1), min(len(a.Nodes), 1)), cmp.Compare(a.From, b.From))
	})
	availability := p.cluster.nodes.buildProfile(p.now)
	for _, entry := range pendingEntries {
		if mode == reassignPools {
			idleNodes := availability.ListIdleNodes(entry.From, entry.Until)
			entry.plannedNodes = idleNodes.Intersect(entry.Nodes)
			if entry.Nodes == nil {
				entry.plannedNodes = selectIdleNodes(p.cluster.pools, profile.Request(entry.Request), idleNodes)
			}
		}
		entry.counts = p.cluster.pools.CountNodesSparsely(entry.plannedNodes)
		nodeTable.Allocate(entry.From, entry.Until, nodeTable.BuildExclusivePlacement(entry.plannedNodes))
		table.nextBoundary = min(table.nextBoundary, entry.From)
		p.cluster.lastDecrease = max(p.cluster.lastDecrease, entry.From)
	}
}

// selectIdleNodes returns the subset of idleNodes that satisfies as much of request as possible.
func selectIdleNodes(pools *profile.Pools, request profile.Request, idleNodes sim.NodeSet) sim.NodeSet {
	freeList, counts := freelist.New(pools, idleNodes), pools.NewCounts()
	pools.AssignRequest(request, freeList.Counts(), counts)
	return freeList.Allocate(counts)
}

// placeInReservation selects the placement of job on the nodes of the active entry, or returns nil.
func (c reservationController) placeInReservation(entry *reservationEntry, job *Job) *resource.Placement {
	nodes, now := c.machine.cluster.nodes, c.machine.Now()
	availability, demand := nodes.buildProfile(now), job.getDemand()
	availability.Deallocate(now, entry.Until, nodes.table.BuildExclusivePlacement(entry.occupiedInterval.nodes))
	demand.AllowedNodes = intersectAllowedNodes(job, entry.occupiedInterval.nodes)
	return availability.Assign(&demand, now, now+job.limit)
}

// findReleaseTime returns the first time from which the node count of reservation is idle, ignoring the order in which
// nodes are assigned to the reservations.
func (p reservationPlanner) findReleaseTime(reservation AdvanceReservation) sim.Time {
	request, duration := profile.Request(reservation.Request), reservation.Until-reservation.From
	if p.cluster.nodes == nil {
		startTime, _ := p.cluster.buildProfile(p.now).FindEarliestStart(reservation.From, request, duration)
		return startTime
	}
	demand := profile.Demand{Request: request, Resources: new(resource.Request), Priority: sim.Never.Seconds()}
	startTime, _ := p.cluster.nodes.buildProfile(reservation.From).FindEarliestStart(&demand, duration)
	return startTime
}
