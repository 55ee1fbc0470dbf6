package queue

import (
	"math/bits"
	"slices"

	"schedlab/sim/batch/internal/profile"
)

// fanoutBits is the base-2 logarithm of the number of children of a node in the summary tree.
const fanoutBits = 5

// A summary bounds the jobs of a chunk or of a range of chunks. The zero summary is unknown, and matches every filter.
type summary struct {
	frontier profile.Frontier
	// requirements is valid if hasRequirements is true.
	requirements    requirementFrontier
	hasRequirements bool
	partitions      Mask
	// isKnown is true if frontier and partitions cover all jobs. isTight is false if they may also cover removed jobs.
	isKnown, isTight bool
}

// A filter selects the jobs of partitions that have at most maxNodeCount nodes, and whose shape passes canFit.
// canFit may be nil, and must be monotonic: if a shape passes, so does every smaller one.
type filter struct {
	partitions   Mask
	maxNodeCount int32
	canFit       func(profile.Shape) bool
	// canMeetRequirement may be nil.
	canMeetRequirement func(Requirement) bool
}

func (s *summary) mayMatch(criteria *filter) bool {
	if !s.isKnown {
		return true
	}
	if s.partitions&criteria.partitions == 0 || criteria.canMeetRequirement != nil && s.hasRequirements &&
		!slices.ContainsFunc(s.requirements, criteria.canMeetRequirement) {
		return false
	}
	for _, shape := range s.frontier {
		if shape.NodeCount > criteria.maxNodeCount {
			break
		}
		if criteria.canFit == nil || criteria.canFit(shape) {
			return true
		}
	}
	return false
}

// addToSummary makes target, unless it is unknown, cover the job of e.
func (e *Entry[J]) addToSummary(target *summary) {
	if !target.isKnown {
		return
	}
	target.frontier.AddShape(e.getShape())
	target.partitions |= NewMask(e.partition)
	if target.hasRequirements {
		target.requirements.addRequirement(e.buildRequirement())
	}
}

// isOnFrontier reports whether removing the job of e may make source loose.
func (e *Entry[J]) isOnFrontier(source *summary) bool {
	return slices.Contains(source.frontier, e.getShape()) ||
		source.hasRequirements && slices.Contains(source.requirements, e.buildRequirement())
}

func (s *summary) resetToEmpty(hasRequirements bool) {
	*s = summary{
		frontier: s.frontier[:0], requirements: s.requirements[:0], hasRequirements: hasRequirements,
		isKnown: true, isTight: true,
	}
}

// A summaryTree stores the levels of summaries above the chunk summaries. Node i of level k covers the chunks from
// i<<((k+1)*fanoutBits). Summaries are computed only when a search reads them, so they add no cost for a policy that
// reads only the head of the queue. A node beyond the length of its level is unknown.
type summaryTree [3][]summary

func computeNodeIndex(level, chunkIndex int) int { return chunkIndex >> ((level + 1) * fanoutBits) }

// visitAncestors calls visitSummary with each stored summary that covers the chunk at chunkIndex.
func (t *summaryTree) visitAncestors(chunkIndex int, visitSummary func(*summary)) {
	for level, nodes := range t {
		if nodeIndex := computeNodeIndex(level, chunkIndex); nodeIndex < len(nodes) {
			visitSummary(&nodes[nodeIndex])
		}
	}
}

func (t *summaryTree) loosenAncestors(chunkIndex int) {
	t.visitAncestors(chunkIndex, func(ancestor *summary) { ancestor.isTight = false })
}

// discardFrom discards the summaries that cover the chunks from chunkIndex on, whose indexes have changed.
func (t *summaryTree) discardFrom(chunkIndex int) {
	for level, nodes := range t {
		t[level] = nodes[:min(len(nodes), computeNodeIndex(level, chunkIndex))]
	}
}

// getSummary returns node nodeIndex of level. Level -1 contains the chunk summaries.
func (q *Queue[J]) getSummary(level, nodeIndex int) *summary {
	if level < 0 {
		return &q.chunks[nodeIndex].summary
	}
	if missingCount := nodeIndex + 1 - len(q.tree[level]); missingCount > 0 {
		q.tree[level] = slices.Concat(q.tree[level], make([]summary, missingCount))
	}
	return &q.tree[level][nodeIndex]
}

// recomputeSummary recomputes node nodeIndex of level from its children, or from its entries if it is a chunk.
func (q *Queue[J]) recomputeSummary(level, nodeIndex int) {
	targetSummary := q.getSummary(level, nodeIndex)
	targetSummary.resetToEmpty(q.summarizesRequirements)
	if level < 0 {
		for i := range q.chunks[nodeIndex].entries {
			q.chunks[nodeIndex].entries[i].addToSummary(targetSummary)
		}
		q.tree.loosenAncestors(nodeIndex)
		return
	}
	lastChildIndex := min((nodeIndex+1)<<fanoutBits-1, computeNodeIndex(level-1, len(q.chunks)-1))
	for childIndex := lastChildIndex; childIndex >= nodeIndex<<fanoutBits; childIndex-- {
		child := q.getSummary(level-1, childIndex)
		if !child.isTight || q.summarizesRequirements && !child.hasRequirements {
			q.recomputeSummary(level-1, childIndex)
		}
		targetSummary.frontier.AddFrontier(child.frontier)
		targetSummary.partitions |= child.partitions
		for _, requirement := range child.requirements {
			targetSummary.requirements.addRequirement(requirement)
		}
	}
	targetSummary.isTight = true
}

// containsMatch reports whether node nodeIndex of level may cover a job that passes criteria.
func (q *Queue[J]) containsMatch(level, nodeIndex int, criteria *filter) bool {
	node := q.getSummary(level, nodeIndex)
	if !node.mayMatch(criteria) {
		return false
	}
	if node.isTight && node.hasRequirements == q.summarizesRequirements {
		return true
	}
	q.recomputeSummary(level, nodeIndex)
	return node.mayMatch(criteria)
}

// findChunk returns the index of the first chunk, from chunkIndex up to endIndex, that may contain a job that passes
// criteria. It returns at least endIndex if there is none.
func (q *Queue[J]) findChunk(chunkIndex, endIndex int, criteria *filter) int {
	for chunkIndex < endIndex {
		level := min(bits.TrailingZeros(uint(chunkIndex)), bits.Len(uint(endIndex-chunkIndex-1))-1) / fanoutBits
		level = min(level, len(q.tree)) - 1
		for q.containsMatch(level, computeNodeIndex(level, chunkIndex), criteria) {
			if level < 0 {
				return chunkIndex
			}
			level--
		}
		chunkIndex += 1 << ((level + 1) * fanoutBits)
	}
	return chunkIndex
}
