// Package layout assigns chart lanes to the parts of a plan that the scheduler only counts by pool: reservations,
// and the hypothetical start of a waiting job. Snapshots and decision traces both use it.
package layout

import (
	"cmp"
	"iter"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/freelist"
	"schedlab/sim/batch/internal/profile"
)

// A Chart is the current state of the nodes. Its methods do not modify it.
type Chart struct {
	Pools     *profile.Pools
	IdleNodes *freelist.List
}

// An UnplacedSpan is a span without lanes, with the number of nodes that it requires from each pool.
type UnplacedSpan struct {
	Span   sim.Span
	Counts profile.SparseCounts
}

// PlaceSpans assigns lanes to unplacedSpans in order of start time, and appends them to spans, which occupy their lanes
// now. Each span is assigned the most recently released nodes, so that idle nodes remain idle for as long as possible,
// and the backfill windows are contiguous on the chart.
func (c Chart) PlaceSpans(spans []sim.Span, unplacedSpans []UnplacedSpan) []sim.Span {
	if len(unplacedSpans) == 0 {
		return spans
	}
	slices.SortStableFunc(unplacedSpans, func(a, b UnplacedSpan) int { return cmp.Compare(a.Span.From, b.Span.From) })
	var spanIndexByEnd sim.EventQueue[int]
	for i, span := range spans {
		spanIndexByEnd.Add(span.To, i)
	}
	stacks := make([]nodeStack, len(c.Pools.List))
	for pool, idleNodes := range c.IdleNodes.NodesByPool() {
		stacks[pool] = nodeStack{idleNodes}
	}
	for _, unplacedSpan := range unplacedSpans {
		span := unplacedSpan.Span
		for spanIndexByEnd.NextTime() <= span.From {
			releasedNodes := spans[spanIndexByEnd.Pop()].Lanes
			nodesByPool := map[int]sim.NodeSet{}
			for pool, nodeRange := range c.Pools.SplitNodes(releasedNodes) {
				nodesByPool[pool] = append(nodesByPool[pool], nodeRange)
			}
			for pool, nodes := range nodesByPool { // Each stack is appended to once, so the order is irrelevant.
				stacks[pool] = append(stacks[pool], nodes)
			}
		}
		var lanes []sim.Range
		for _, poolCount := range unplacedSpan.Counts {
			lanes = stacks[poolCount.Pool].popNodes(lanes, int(poolCount.NodeCount))
		}
		span.Lanes = sim.MergeRanges(lanes)
		spanIndexByEnd.Add(span.To, len(spans))
		spans = append(spans, span)
	}
	return spans
}

// A nodeStack stores the free nodes of a pool in the order of their release.
type nodeStack []sim.NodeSet

// popNodes removes up to nodeCount nodes from the top of the stack, and appends them to lanes.
func (s *nodeStack) popNodes(lanes []sim.Range, nodeCount int) []sim.Range {
	for nodeCount > 0 && len(*s) > 0 {
		topIndex := len(*s) - 1
		poppedNodes, remainingNodes := (*s)[topIndex].Split(nodeCount)
		lanes, nodeCount = append(lanes, poppedNodes...), nodeCount-poppedNodes.Len()
		(*s)[topIndex] = remainingNodes
		if len(remainingNodes) == 0 {
			*s = (*s)[:topIndex]
		}
	}
	return lanes
}

// PlaceRequest returns the lanes on which to show a waiting job as if it started now. It uses claimedNodes, then
// the idle nodes with the longest backfill windows, then busyNodes, which yields the allocations by planned end.
func (c Chart) PlaceRequest(
	request profile.Request, claimedNodes sim.NodeSet, busyNodes iter.Seq[sim.NodeSet],
) sim.NodeSet {
	requiredCounts := c.Pools.NewCounts()
	if c.Pools.AssignRequest(request, c.IdleNodes.Counts(), requiredCounts) > 0 {
		c.Pools.AssignRequest(request, c.Pools.Sizes, requiredCounts)
	}
	// Nodes can be claimed only on a machine with one pool.
	lanes := claimedNodes
	requiredCounts[0] -= int32(lanes.Len())
	for pool, nodeCount := range requiredCounts {
		_, idleNodes := c.IdleNodes.NodesByPool()[pool].Split(int(c.IdleNodes.Counts()[pool] - nodeCount))
		lanes = append(lanes, idleNodes...)
		missingCount := int(nodeCount) - idleNodes.Len()
		for nodes := range busyNodes {
			if missingCount <= 0 {
				break
			}
			selectedNodes, _ := c.Pools.FilterNodes(nodes, pool).Split(missingCount)
			lanes, missingCount = append(lanes, selectedNodes...), missingCount-selectedNodes.Len()
		}
		selectedNodes, _ := c.Pools.List[pool].Nodes.Subtract(sim.MergeRanges(lanes)).Split(missingCount)
		lanes = append(lanes, selectedNodes...)
	}
	return sim.MergeRanges(lanes)
}
