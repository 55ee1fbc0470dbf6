package batch

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
)

// A reservationPlanner assigns pools to the pending advance reservations, and rebuilds the cluster state that
// depends on them. It emits no events, so it can also run on a trial copy of the state.
type reservationPlanner struct {
	config  *Config
	now     sim.Time
	cluster *clusterState
	table   *reservationTable
}

// A replanMode specifies how replanReservations handles the pools of the pending reservations.
type replanMode uint8

const (
	// keepAssignments preserves the assigned pools. Pools must only have merged since the last replanReservations.
	keepAssignments replanMode = iota
	// reassignPools recomputes the assigned pools.
	reassignPools
)

// replanReservations repartitions the cluster with the given idleNodes, and adds the reservations to its deltas.
func (p reservationPlanner) replanReservations(idleNodes sim.NodeSet, mode replanMode) {
	cluster, table := p.cluster, p.table
	previousPools := cluster.pools
	cluster.rebuildPools(p.config, idleNodes, table)
	if cluster.nodes != nil {
		p.replanNodes(mode)
		return
	}
	table.nextBoundary = sim.Never
	var pendingEntries []*reservationEntry
	for i := range table.entries {
		entry := &table.entries[i]
		if entry.isActive {
			cluster.deltas.AddRelease(entry.Until, cluster.pools, entry.occupiedInterval.nodes)
			table.nextBoundary = min(table.nextBoundary, entry.Until)
		} else {
			entry.counts = cluster.pools.ConvertCounts(entry.counts, previousPools)
			pendingEntries = append(pendingEntries, entry)
		}
	}
	if mode == reassignPools && len(pendingEntries) > 0 {
		p.assignPools(pendingEntries)
	}
	for _, entry := range pendingEntries {
		for _, poolCount := range entry.counts {
			cluster.deltas.Add(entry.From, poolCount.Pool, -poolCount.NodeCount)
			cluster.deltas.Add(entry.Until, poolCount.Pool, poolCount.NodeCount)
		}
		table.nextBoundary = min(table.nextBoundary, entry.From)
		cluster.lastDecrease = max(cluster.lastDecrease, entry.From)
	}
}

// assignPools sets the counts of pendingEntries, the most constrained first. A reservation of specific nodes has only
// one assignment. The assignment of the other entries is greedy, so it is computed both from zero and from the previous
// counts, and the second result is used if it assigns more nodes.
func (p reservationPlanner) assignPools(pendingEntries []*reservationEntry) {
	cluster := p.cluster
	availability := profile.NewPoolTimelines(p.now, cluster.idleNodes.Counts(), cluster.deltas)
	var unnamedEntries []*reservationEntry
	for _, entry := range pendingEntries {
		if entry.Nodes == nil {
			unnamedEntries = append(unnamedEntries, entry)
			continue
		}
		entry.counts = cluster.pools.CountNodesSparsely(entry.Nodes)
		for i, requestedPoolCount := range entry.counts {
			freeCount := availability.FindMinFree(requestedPoolCount.Pool, entry.From, entry.Until)
			entry.counts[i].NodeCount = max(min(requestedPoolCount.NodeCount, freeCount), 0)
			availability.AddNodes(requestedPoolCount.Pool, entry.From, entry.Until, -entry.counts[i].NodeCount)
		}
	}
	if len(unnamedEntries) == 0 {
		return
	}
	assignments, assignedCount := p.computeAssignments(unnamedEntries, availability.Clone(), false)
	incrementalAssignments, incrementalCount := p.computeAssignments(unnamedEntries, availability, true)
	if incrementalCount > assignedCount {
		assignments = incrementalAssignments
	}
	for i, entry := range unnamedEntries {
		entry.counts = assignments[i].ConvertToSparse()
	}
}

// computeAssignments allocates entries in availability, and returns the counts of each entry and their total. It
// assigns the previous counts if reusesPreviousCounts is true, then typed nodes, then untyped nodes.
func (p reservationPlanner) computeAssignments(
	entries []*reservationEntry, availability profile.PoolTimelines, reusesPreviousCounts bool,
) (assignments []profile.Counts, assignedCount int) {
	pools := p.cluster.pools
	for range entries {
		assignments = append(assignments, pools.NewCounts())
	}
	runRound := func(
		selectCounts func(entry *reservationEntry, assignedCounts, freeCounts profile.Counts) profile.Counts,
	) {
		for i, entry := range entries {
			addedCounts := selectCounts(entry, assignments[i], availability.AppendMinFree(nil, entry.From, entry.Until))
			for _, addedPoolCount := range addedCounts.ConvertToSparse() {
				availability.AddNodes(addedPoolCount.Pool, entry.From, entry.Until, -addedPoolCount.NodeCount)
				assignments[i][addedPoolCount.Pool] += addedPoolCount.NodeCount
			}
			assignedCount += addedCounts.Sum()
		}
	}
	assignRequest := func(request profile.Request, freeCounts profile.Counts) profile.Counts {
		counts := pools.NewCounts()
		pools.AssignRequest(request, freeCounts, counts)
		return counts
	}
	if reusesPreviousCounts {
		runRound(func(entry *reservationEntry, _, freeCounts profile.Counts) profile.Counts {
			return entry.counts.ConvertToDense(pools).ClampTo(freeCounts)
		})
	}
	runRound(func(entry *reservationEntry, assignedCounts, freeCounts profile.Counts) profile.Counts {
		typedRequest, _ := pools.SubtractAssigned(profile.Request(entry.Request), assignedCounts)
		return assignRequest(typedRequest, freeCounts)
	})
	runRound(func(entry *reservationEntry, assignedCounts, freeCounts profile.Counts) profile.Counts {
		_, untypedRequest := pools.SubtractAssigned(profile.Request(entry.Request), assignedCounts)
		return assignRequest(untypedRequest, freeCounts)
	})
	return assignments, assignedCount
}

// countMissingNodes returns the total number of nodes that the pending reservations lack.
func (p reservationPlanner) countMissingNodes() (missingCount int) {
	for i := range p.table.entries {
		missingCount += p.table.entries[i].countMissingNodes(p.cluster.downNodes)
	}
	return missingCount
}

// planTrial returns a read-only planner on a copy of the state, with addedEntries and with pools reassigned.
func (p reservationPlanner) planTrial(addedEntries ...reservationEntry) reservationPlanner {
	trialPlanner := p
	trialPlanner.cluster = new(*p.cluster)
	trialPlanner.table = &reservationTable{entries: slices.Concat(p.table.entries, addedEntries)}
	trialPlanner.replanReservations(p.cluster.idleNodes.ListNodes(), reassignPools)
	return trialPlanner
}

// canAddReservation reports whether reservation can be assigned all its nodes without reducing the assignments of the
// other reservations, which may already lack nodes because of failures.
func (p reservationPlanner) canAddReservation(reservation AdvanceReservation) bool {
	if slices.ContainsFunc(p.table.entries, reservation.conflictsWith) {
		return false
	}
	trialPlanner := p.planTrial(reservationEntry{AdvanceReservation: reservation})
	addedEntry := &trialPlanner.table.entries[len(p.table.entries)]
	return addedEntry.countMissingNodes(p.cluster.downNodes) == 0 &&
		trialPlanner.countMissingNodes() <= p.countMissingNodes()
}

// findFeasibleStart returns the earliest start at or after reservation.From for which canAddReservation is true, or
// Never.
func (p reservationPlanner) findFeasibleStart(reservation AdvanceReservation) sim.Time {
	duration, minStart := reservation.Until-reservation.From, reservation.From
	if reservation.Nodes == nil {
		minStart = p.findReleaseTime(reservation)
	}
	for _, allocation := range p.cluster.allocations.All() {
		if len(allocation.nodes.Intersect(reservation.Nodes)) > 0 {
			minStart = max(minStart, allocation.plannedEnd)
		}
	}
	candidateStarts := []sim.Time{minStart}
	for _, entry := range p.table.entries {
		candidateStarts = append(candidateStarts, max(minStart, entry.Until))
	}
	slices.Sort(candidateStarts)
	for _, startTime := range slices.Compact(candidateStarts) {
		reservation.From, reservation.Until = startTime, startTime+duration
		if startTime != sim.Never && p.canAddReservation(reservation) {
			return startTime
		}
	}
	return sim.Never
}

// formatConflict describes the advance reservation or the job that conflicts with reservation, for an error message.
func (p reservationPlanner) formatConflict(reservation AdvanceReservation) string {
	if i := slices.IndexFunc(p.table.entries, reservation.conflictsWith); i >= 0 {
		return "lock " + p.table.entries[i].ID
	}
	for _, allocation := range slices.Backward(p.cluster.listAllocationsByPlannedEnd()) {
		if allocation.plannedEnd > reservation.From && len(allocation.nodes.Intersect(reservation.Nodes)) > 0 {
			return "job " + allocation.Job.ID()
		}
	}
	return "running jobs or other locks"
}
