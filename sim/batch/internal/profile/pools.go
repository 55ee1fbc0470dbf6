package profile

import (
	"iter"
	"sort"

	"schedlab/sim"
)

// AnyType is the node type index that matches nodes of every type.
const AnyType = -1

// A Request is a number of nodes, some of which may be required to have specific types.
type Request struct {
	Nodes int
	// CountByType, if not nil, is the required number of nodes of each type. Its sum is at most Nodes.
	CountByType []int
}

// A Shortage is the part of a request that cannot be satisfied. NodeType is an index, or AnyType.
type Shortage struct{ NodeType, Required, Available int }

// Counts contains a node count for each pool.
type Counts []int32

// Sum returns the node count over all pools.
func (c Counts) Sum() int {
	sum := 0
	for _, nodeCount := range c {
		sum += int(nodeCount)
	}
	return sum
}

// ClampTo returns a copy of c in which each count is between 0 and that pool's entry of limits.
func (c Counts) ClampTo(limits Counts) Counts {
	clampedCounts := make(Counts, len(c))
	for pool, nodeCount := range c {
		clampedCounts[pool] = max(min(nodeCount, limits[pool]), 0)
	}
	return clampedCounts
}

// A Pool is a set of available nodes that are interchangeable for scheduling: they have the same type, and belong to
// the same pending advance reservations of specific nodes.
type Pool struct {
	Nodes    sim.NodeSet
	NodeType int
	// reservedFrom is the start of the first advance reservation that specifies the nodes, or Never.
	reservedFrom sim.Time
}

// Pools is a partition of the available nodes, in allocation order. It is immutable.
type Pools struct {
	List  []Pool
	Sizes Counts
	// ranges covers the nodes of all pools, in ascending order.
	ranges []poolRange
}

type poolRange struct {
	sim.Range
	pool int
}

// SplitNodes yields each range of nodes that lies within one pool, in ascending order, with the index of that pool.
func (p *Pools) SplitNodes(nodes sim.NodeSet) iter.Seq2[int, sim.Range] {
	return func(yield func(int, sim.Range) bool) {
		for _, nodeRange := range nodes {
			i := sort.Search(len(p.ranges), func(i int) bool { return p.ranges[i].Hi > nodeRange.Lo })
			for ; i < len(p.ranges) && p.ranges[i].Lo < nodeRange.Hi; i++ {
				overlap := sim.Range{Lo: max(nodeRange.Lo, p.ranges[i].Lo), Hi: min(nodeRange.Hi, p.ranges[i].Hi)}
				if !yield(p.ranges[i].pool, overlap) {
					return
				}
			}
		}
	}
}

// NewCounts returns a zero count for each pool.
func (p *Pools) NewCounts() Counts { return make(Counts, len(p.List)) }

// FilterNodes returns the members of nodes that belong to pool. nodes must not contain a failed node.
func (p *Pools) FilterNodes(nodes sim.NodeSet, pool int) sim.NodeSet {
	if len(p.List) == 1 {
		return nodes
	}
	return nodes.Intersect(p.List[pool].Nodes)
}

// CountNodes returns the number of members of nodes in each pool.
func (p *Pools) CountNodes(nodes sim.NodeSet) Counts {
	counts := p.NewCounts()
	p.AddNodeCounts(counts, nodes)
	return counts
}

// AddNodeCounts adds the number of members of nodes in each pool to counts.
func (p *Pools) AddNodeCounts(counts Counts, nodes sim.NodeSet) {
	if len(p.List) == 1 {
		counts[0] += int32(nodes.Len())
		return
	}
	for pool, nodeRange := range p.SplitNodes(nodes) {
		counts[pool] += int32(nodeRange.Len())
	}
}

// AssignRequest stores in assignedCounts as much of request as fits in freeCounts, and returns the number of missing
// nodes.
func (p *Pools) AssignRequest(request Request, freeCounts, assignedCounts Counts) (missingCount int) {
	clear(assignedCounts)
	assignNodes := func(remainingCount, nodeType int) int {
		for pool := range p.List {
			if nodeType == AnyType || p.List[pool].NodeType == nodeType {
				nodeCount := max(min(remainingCount, int(freeCounts[pool]-assignedCounts[pool])), 0)
				assignedCounts[pool] += int32(nodeCount)
				remainingCount -= nodeCount
			}
		}
		return remainingCount
	}
	untypedCount := request.Nodes
	for nodeType, nodeCount := range request.CountByType {
		missingCount += assignNodes(nodeCount, nodeType)
		untypedCount -= nodeCount
	}
	return missingCount + assignNodes(untypedCount, AnyType)
}

// SumByType returns the sum of the positive counts of the pools that have nodeType, which may be AnyType.
func (p *Pools) SumByType(counts Counts, nodeType int) int {
	sum := 0
	for pool, nodeCount := range counts {
		if nodeType == AnyType || p.List[pool].NodeType == nodeType {
			sum += max(int(nodeCount), 0)
		}
	}
	return sum
}

// SubtractAssigned returns the part of request that assignedCounts does not satisfy, split into typedRequest, which
// requires specific node types, and untypedRequest.
func (p *Pools) SubtractAssigned(request Request, assignedCounts Counts) (typedRequest, untypedRequest Request) {
	for nodeType, nodeCount := range request.CountByType {
		missingCount := max(nodeCount-p.SumByType(assignedCounts, nodeType), 0)
		typedRequest.Nodes += missingCount
		typedRequest.CountByType = append(typedRequest.CountByType, missingCount)
	}
	return typedRequest, Request{Nodes: max(request.Nodes-assignedCounts.Sum()-typedRequest.Nodes, 0)}
}

// FindShortage returns the first node type for which freeCounts does not satisfy request, or else the totals.
// hasShortage is false if freeCounts satisfies request.
func (p *Pools) FindShortage(request Request, freeCounts Counts) (shortage Shortage, hasShortage bool) {
	for nodeType, requiredCount := range request.CountByType {
		if availableCount := p.SumByType(freeCounts, nodeType); availableCount < requiredCount {
			return Shortage{NodeType: nodeType, Required: requiredCount, Available: availableCount}, true
		}
	}
	availableCount := p.SumByType(freeCounts, AnyType)
	return Shortage{NodeType: AnyType, Required: request.Nodes, Available: availableCount},
		availableCount < request.Nodes
}

// CanSatisfy reports whether freeCounts has enough nodes of each type for request.
func (p *Pools) CanSatisfy(request Request, freeCounts Counts) bool {
	_, hasShortage := p.FindShortage(request, freeCounts)
	return !hasShortage
}

// findFirstPool returns the index of the first pool that contains a member of nodes, or the number of pools.
func (p *Pools) findFirstPool(nodes sim.NodeSet) int {
	firstPool := len(p.List)
	for pool := range p.SplitNodes(nodes) {
		firstPool = min(firstPool, pool)
	}
	return firstPool
}
