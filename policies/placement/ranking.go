package placement

// A Rank is the result of evaluating one node, such as a Score. Every feasible Rank is better than an infeasible one.
type Rank[R any] interface {
	comparable
	IsBetterThan(otherRank R) bool
	IsFeasible() bool
}

// FindBestNode evaluates every node of cluster, and returns the first with the best feasible rank, or nil.
func FindBestNode[R Rank[R]](cluster *Cluster, evaluateNode func(*Node) R) (bestNode *Node) {
	var bestRank R
	for i := range cluster.Nodes {
		node := &cluster.Nodes[i]
		if rank := evaluateNode(node); rank.IsFeasible() && (bestNode == nil || rank.IsBetterThan(bestRank)) {
			bestNode, bestRank = node, rank
		}
	}
	return bestNode
}

// maxCachedRanks bounds the memory of a RankCache: its number of keys times the number of nodes.
const maxCachedRanks = 4 << 20

// A RankCache is FindBestNode with a stored rank for each key and node. The zero RankCache is empty.
type RankCache[K comparable, R Rank[R]] struct {
	entryByKey map[K]*cacheEntry[R]
	rankCount  int
}

type cacheEntry[R Rank[R]] struct {
	// ranking is nil until meanInterval is at most the caller's maxInterval.
	ranking *ranking[R]
	// meanInterval is the moving average of the number of node changes between two lookups. lastVersion is the version
	// at the last lookup.
	meanInterval, lastVersion int64
}

// FindBestNode calls evaluateNode only for the nodes that have changed since the last call with key. The result of
// evaluateNode must depend only on key and on the node. isCached is false, and no node is evaluated, while key is new
// or is used less often than once in maxInterval changes.
func (c *RankCache[K, R]) FindBestNode(
	cluster *Cluster, key K, maxInterval int64, evaluateNode func(*Node) R,
) (bestNode *Node, isCached bool) {
	if c.entryByKey == nil || c.rankCount > maxCachedRanks {
		*c = RankCache[K, R]{entryByKey: map[K]*cacheEntry[R]{}}
	}
	entry, version := c.entryByKey[key], cluster.changes.version
	if entry == nil {
		const entrySize = 16 // in ranks, approximately
		c.entryByKey[key] = &cacheEntry[R]{meanInterval: int64(len(cluster.Nodes)), lastVersion: version}
		c.rankCount += entrySize
		return nil, false
	}
	entry.meanInterval += (version - entry.lastVersion - entry.meanInterval) / 4
	entry.lastVersion = version
	if entry.meanInterval > maxInterval {
		return nil, false
	}
	if entry.ranking == nil {
		entry.ranking = &ranking[R]{ranks: make([]R, len(cluster.Nodes)), winners: make([]int32, len(cluster.Nodes))}
		c.rankCount += len(cluster.Nodes)
	}
	return entry.ranking.findBestNode(cluster, evaluateNode), true
}

// GetRanks returns the current rank of each node for key, or nil if they are not stored.
func (c *RankCache[K, R]) GetRanks(cluster *Cluster, key K) []R {
	entry := c.entryByKey[key]
	if entry == nil || entry.ranking == nil || entry.ranking.version != cluster.changes.version {
		return nil
	}
	return entry.ranking.ranks
}

// A ranking is a tournament tree over the nodes of a cluster.
type ranking[R Rank[R]] struct {
	ranks []R
	// winners contains the index of the highest-ranked node below each inner position. Position 1 is the root, the
	// children of position i are 2i and 2i+1, and position len(ranks)+n is the node n.
	winners []int32
	// version is the version of the cluster's changeList at the last update.
	version int64
}

func (r *ranking[R]) findBestNode(cluster *Cluster, evaluateNode func(*Node) R) *Node {
	// Above this number of changes, rebuilding the tree is faster than updating a path for each change.
	isRebuilt := r.version == 0 || cluster.changes.version-r.version > int64(len(r.ranks))
	for nodeIndex := range cluster.changes.listChangedSince(r.version) {
		rank := evaluateNode(&cluster.Nodes[nodeIndex])
		if rank == r.ranks[nodeIndex] {
			continue
		}
		r.ranks[nodeIndex] = rank
		if !isRebuilt {
			r.updatePath(nodeIndex)
		}
	}
	for position := len(r.ranks) - 1; isRebuilt && position > 0; position-- {
		r.winners[position] = r.compareChildren(position)
	}
	r.version = cluster.changes.version
	bestIndex := r.getWinner(1)
	if !r.ranks[bestIndex].IsFeasible() {
		return nil
	}
	return &cluster.Nodes[bestIndex]
}

// updatePath recomputes the winners above nodeIndex, up to the first position that the node's new rank does not affect.
func (r *ranking[R]) updatePath(nodeIndex int) {
	for position := (len(r.ranks) + nodeIndex) / 2; position > 0; position /= 2 {
		winner := r.compareChildren(position)
		if winner == r.winners[position] && int(winner) != nodeIndex {
			return
		}
		r.winners[position] = winner
	}
}

func (r *ranking[R]) getWinner(position int) int32 {
	if position >= len(r.ranks) {
		return int32(position - len(r.ranks))
	}
	return r.winners[position]
}

// compareChildren returns the better of the winners below position, or the lower index on a tie.
func (r *ranking[R]) compareChildren(position int) int32 {
	leftWinner, rightWinner := r.getWinner(2*position), r.getWinner(2*position+1)
	lowerIndex, higherIndex := min(leftWinner, rightWinner), max(leftWinner, rightWinner)
	if r.ranks[higherIndex].IsBetterThan(r.ranks[lowerIndex]) {
		return higherIndex
	}
	return lowerIndex
}
