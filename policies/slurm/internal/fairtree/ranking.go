package fairtree

import (
	"math"
	"slices"
	"sort"

	"schedlab/sim"
)

// RankUsers sets the Raw usage of each account, and the rank of each user.
func (t *Tree) RankUsers() {
	if !t.areAccountsSummed {
		t.sumAccounts()
	}
	// A new association has no usage, so it belongs near the front.
	t.rootOrder = slices.Insert(t.rootOrder, 0, t.appendSiblings(nil, t.children[0][len(t.rootOrder):])...)
	ranking := ranking{tree: t, rank: t.userCount, nextRank: t.userCount}
	ranking.visitSiblings(t.rootOrder, false)
}

func (t *Tree) sumAccounts() {
	for i := range t.Usage {
		if t.nodes[i].isAccount {
			t.Usage[i].Raw = 0
		}
	}
	for i := len(t.Usage) - 1; i > 0; i-- {
		t.Usage[t.nodes[i].parentIndex].Raw += t.Usage[i].Raw
	}
	t.areAccountsSummed = true
}

// ComputeFactor returns the fair-share factor of a user in the last ranking, from 0 to 1.
func (t *Tree) ComputeFactor(associationIndex int) float64 {
	return sim.DivideOrZero(float64(t.Usage[associationIndex].rank), float64(t.userCount))
}

// ComputeLevelFS returns an association's fraction of its siblings' shares, divided by its fraction of their usage.
// Call RankUsers first.
func (t *Tree) ComputeLevelFS(associationIndex int) float64 {
	child, rawUsage := &t.nodes[associationIndex], t.Usage[associationIndex].Raw
	switch {
	case child.shares == 0 && !child.usesParentShares:
		return 0
	case rawUsage == 0 || child.usesParentShares:
		return math.Inf(1)
	}
	// Rounding to single precision ensures that equal usage ties regardless of the order of summation.
	parentIndex := child.scoringParentIndex
	return float64(float32(child.shares / t.nodes[parentIndex].childShares / (rawUsage / t.Usage[parentIndex].Raw)))
}

// A sibling is an association with its sort key.
type sibling struct {
	levelFS   float64
	index     int32
	isAccount bool
}

// precedes orders by descending levelFS, and users before accounts. The order of other ties has no effect, because
// tied users get one rank, and tied accounts are pooled.
func (s sibling) precedes(other sibling) bool {
	return s.levelFS > other.levelFS || s.levelFS == other.levelFS && !s.isAccount && other.isAccount
}

func (t *Tree) appendSiblings(siblings []sibling, associationIndexes []int) []sibling {
	for _, associationIndex := range associationIndexes {
		siblings = append(siblings,
			sibling{index: int32(associationIndex), isAccount: t.nodes[associationIndex].isAccount})
	}
	return siblings
}

// sortSiblings takes linear time if few siblings have to move towards the end, as do those whose usage has grown.
func sortSiblings(siblings []sibling) {
	const maxInsertions = 256
	insertionCount := 0
	for i := len(siblings) - 2; i >= 0; i-- {
		movedSibling, sortedSiblings := siblings[i], siblings[i+1:]
		if !sortedSiblings[0].precedes(movedSibling) {
			continue
		}
		if insertionCount++; insertionCount > maxInsertions {
			sort.Slice(siblings, func(a, b int) bool { return siblings[a].precedes(siblings[b]) })
			return
		}
		distance := sort.Search(len(sortedSiblings),
			func(j int) bool { return !sortedSiblings[j].precedes(movedSibling) })
		copy(siblings[i:], sortedSiblings[:distance])
		siblings[i+distance] = movedSibling
	}
}

// A ranking is the state of the depth-first traversal.
type ranking struct {
	tree           *Tree
	rank, nextRank int
}

// visitSiblings ranks the users below siblings. If isTied is true, the first user has the same rank as the previous
// user.
func (r *ranking) visitSiblings(siblings []sibling, isTied bool) {
	tree := r.tree
	for i := range siblings {
		siblings[i].levelFS = tree.ComputeLevelFS(int(siblings[i].index))
	}
	sortSiblings(siblings)
	for i := 0; i < len(siblings); i++ {
		levelFS := siblings[i].levelFS
		if i > 0 {
			isTied = siblings[i-1].levelFS == levelFS
		}
		if !siblings[i].isAccount {
			if !isTied {
				r.rank = r.nextRank
			}
			r.nextRank--
			tree.Usage[siblings[i].index].rank = r.rank
			continue
		}
		pooledChildren := tree.appendSiblings(nil, tree.children[siblings[i].index])
		for ; i+1 < len(siblings) && siblings[i+1].levelFS == levelFS; i++ {
			pooledChildren = tree.appendSiblings(pooledChildren, tree.children[siblings[i+1].index])
		}
		r.visitSiblings(pooledChildren, isTied)
	}
}
