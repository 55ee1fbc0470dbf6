package batch

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
)

// MaxAdvanceReservations is the maximum number of advance reservations that are pending or active at the same time.
const MaxAdvanceReservations = 1000

// An AdvanceReservation (a lock, in commands and on the screen) excludes nodes from scheduling between From and Until.
// It reserves Nodes if that is not nil, otherwise any nodes that satisfy Request, otherwise all nodes.
type AdvanceReservation struct {
	ID          string
	From, Until sim.Time
	Nodes       sim.NodeSet
	Request     Request
	// JobID, if not empty, is a job that starts on the reserved nodes. The reservation ends when that job ends.
	JobID string
	// Users lists the users whose jobs may request the reservation, and then run in it.
	Users []string
}

// conflictsWith reports whether r and otherEntry reserve the same node at the same time, even if that node is down.
func (r *AdvanceReservation) conflictsWith(otherEntry reservationEntry) bool {
	return r.From < otherEntry.Until && otherEntry.From < r.Until && len(r.Nodes.Intersect(otherEntry.Nodes)) > 0
}

// formatSize returns "nodes 0-3" or "8 nodes".
func (r *AdvanceReservation) formatSize(config *Config) string {
	if r.Nodes != nil {
		return config.labelNodes(r.Nodes).String()
	}
	return config.formatRequest(r.Request)
}

// A reservationEntry is the state of an advance reservation. While it is pending, it has only counts in the
// availability profile. When it becomes active, it occupies specific nodes.
type reservationEntry struct {
	AdvanceReservation
	counts profile.SparseCounts
	// plannedNodes are the nodes of counts, if the machine has per-node state.
	plannedNodes sim.NodeSet
	isActive     bool
	// hasStartedJob is true once JobID has started. That job's nodes are then not part of occupiedInterval.
	hasStartedJob    bool
	occupiedInterval nodeInterval
}

// buildSpan returns the span of the occupied nodes up to endTime.
func (e *reservationEntry) buildSpan(endTime sim.Time) sim.Span {
	return e.occupiedInterval.buildSpan(endTime, sim.Locked, "lock "+e.ID)
}

// setOccupiedNodes emits the span of the currently occupied nodes to core, and replaces them with nodes.
func (e *reservationEntry) setOccupiedNodes(core *sim.Core, nodes sim.NodeSet) {
	core.EmitSpan(e.buildSpan(core.Now()))
	e.occupiedInterval = nodeInterval{nodes, core.Now()}
}

// countOccupiedNodes returns the number of occupied nodes of nodeType, which may be profile.AnyType.
func (e *reservationEntry) countOccupiedNodes(pools *profile.Pools, nodeType int) int {
	return pools.CountNodesSparsely(e.occupiedInterval.nodes).SumByType(pools, nodeType)
}

// countMissingNodes returns the node deficit of a pending reservation, excluding explicit nodes that are in downNodes.
func (e *reservationEntry) countMissingNodes(downNodes sim.NodeSet) int {
	switch {
	case e.isActive:
		return 0
	case e.Nodes != nil:
		return e.Nodes.Subtract(downNodes).Len() - e.counts.Sum()
	}
	return e.Request.Nodes - e.counts.Sum()
}

// reservationTable stores the pending and active advance reservations, in order of creation.
type reservationTable struct {
	entries []reservationEntry
	// nextBoundary is the next time at which a reservation begins or ends, or Never.
	nextBoundary sim.Time
	// mayLackNodes is true if a node failure may have reduced a reservation below its requested node count.
	mayLackNodes bool
}

func (t *reservationTable) cloneTable() reservationTable {
	clonedTable := *t
	clonedTable.entries = slices.Clone(t.entries)
	return clonedTable
}

func (t *reservationTable) isEmpty() bool { return len(t.entries) == 0 }

// findByJobID returns the reservation of jobID, or nil.
func (t *reservationTable) findByJobID(jobID string) *reservationEntry {
	for i := range t.entries {
		if t.entries[i].JobID == jobID {
			return &t.entries[i]
		}
	}
	return nil
}

// findLargestAt returns the reservation with the most nodes of nodeType. If queryTime is now, it compares the active
// reservations, and otherwise the reservations that begin at queryTime. The table must not be empty.
func (t *reservationTable) findLargestAt(queryTime, now sim.Time, pools *profile.Pools, nodeType int) reservationEntry {
	countNodes := func(entry *reservationEntry) int {
		switch {
		case entry.isActive && queryTime == now:
			return entry.countOccupiedNodes(pools, nodeType)
		case !entry.isActive && queryTime == entry.From:
			return entry.counts.SumByType(pools, nodeType)
		}
		return 0
	}
	largestIndex, maxCount := 0, 0
	for i := range t.entries {
		if nodeCount := countNodes(&t.entries[i]); nodeCount > maxCount {
			largestIndex, maxCount = i, nodeCount
		}
	}
	return t.entries[largestIndex]
}

// listNamedReservations returns the pending reservations of specific nodes, which split the pools.
func (t *reservationTable) listNamedReservations() []profile.NamedReservation {
	var namedReservations []profile.NamedReservation
	for i := range t.entries {
		if entry := &t.entries[i]; !entry.isActive && entry.Nodes != nil {
			namedReservations = append(namedReservations,
				profile.NamedReservation{Nodes: entry.Nodes, From: entry.From})
		}
	}
	return namedReservations
}
