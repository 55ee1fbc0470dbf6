package profile

import (
	"cmp"
	"slices"

	"schedlab/sim"
)

// SparseCounts is Counts without the pools that have no nodes. Each advance reservation of specific nodes adds a pool,
// so storing Counts for each reservation would require quadratic space.
type SparseCounts []PoolCount

// A PoolCount is a number of nodes of one pool.
type PoolCount struct {
	Pool      int
	NodeCount int32
}

// ConvertToSparse returns the positive counts of c.
func (c Counts) ConvertToSparse() (sparseCounts SparseCounts) {
	for pool, nodeCount := range c {
		if nodeCount > 0 {
			sparseCounts = append(sparseCounts, PoolCount{pool, nodeCount})
		}
	}
	return sparseCounts
}

// ConvertToDense returns c with a count for each of pools.
func (c SparseCounts) ConvertToDense(pools *Pools) Counts {
	counts := pools.NewCounts()
	for _, poolCount := range c {
		counts[poolCount.Pool] += poolCount.NodeCount
	}
	return counts
}

// Sum returns the node count over all pools.
func (c SparseCounts) Sum() int { return c.SumByType(nil, AnyType) }

// SumByType returns the node count over the pools that have nodeType, which may be AnyType.
func (c SparseCounts) SumByType(pools *Pools, nodeType int) (nodeCount int) {
	for _, poolCount := range c {
		if nodeType == AnyType || pools.List[poolCount.Pool].NodeType == nodeType {
			nodeCount += int(poolCount.NodeCount)
		}
	}
	return nodeCount
}

// mergeDuplicates sorts c by pool and sums the entries of each pool, in place.
func (c SparseCounts) mergeDuplicates() SparseCounts {
	if len(c) < 2 {
		return c
	}
	slices.SortFunc(c, func(a, b PoolCount) int { return cmp.Compare(a.Pool, b.Pool) })
	mergedCounts := c[:1]
	for _, poolCount := range c[1:] {
		if lastPoolCount := &mergedCounts[len(mergedCounts)-1]; lastPoolCount.Pool == poolCount.Pool {
			lastPoolCount.NodeCount += poolCount.NodeCount
		} else {
			mergedCounts = append(mergedCounts, poolCount)
		}
	}
	return mergedCounts
}

// CountNodesSparsely returns the number of members of nodes in each pool that has any. Failed nodes are in no pool.
func (p *Pools) CountNodesSparsely(nodes sim.NodeSet) (counts SparseCounts) {
	for pool, nodeRange := range p.SplitNodes(nodes) {
		counts = append(counts, PoolCount{pool, int32(nodeRange.Len())})
	}
	return counts.mergeDuplicates()
}

// ConvertCounts converts counts from previousPools to p. It is exact if pools have only merged since.
func (p *Pools) ConvertCounts(counts SparseCounts, previousPools *Pools) (convertedCounts SparseCounts) {
	for _, poolCount := range counts {
		if pool := p.findFirstPool(previousPools.List[poolCount.Pool].Nodes); pool < len(p.List) {
			convertedCounts = append(convertedCounts, PoolCount{pool, poolCount.NodeCount})
		}
	}
	return convertedCounts.mergeDuplicates()
}
