// Package timetable implements the backfill scheduler's table of time slices, which Slurm calls the node space.
package timetable

import (
	"slices"

	"schedlab/policies/slurm/internal/nodemask"
	"schedlab/sim"
)

// A timeSlice is an interval that ends where the next slice begins. Its mask of unreserved nodes is at offset in the
// arena.
type timeSlice struct {
	endTime sim.Time
	offset  int
	// nodeCount is the number of unreserved nodes.
	nodeCount int
}

// A Table stores the unreserved nodes over the backfill window. Adjacent slices have different nodes.
type Table struct {
	startTime sim.Time
	slices    []timeSlice
	arena     nodemask.Mask
	wordCount int
	// CreatedCount is the number of slices that have been created, including slices that were later merged.
	CreatedCount int
}

// Reset reinitializes the table to one slice from startTime to endTime, in which nodes are unreserved.
func (t *Table) Reset(startTime, endTime sim.Time, nodes nodemask.Mask) {
	t.startTime = startTime
	t.wordCount = len(nodes)
	t.CreatedCount = 1
	t.arena = append(t.arena[:0], nodes...)
	t.slices = append(t.slices[:0], timeSlice{endTime: endTime, nodeCount: nodes.Len()})
}

func (t *Table) getNodes(sliceIndex int) nodemask.Mask {
	offset := t.slices[sliceIndex].offset
	return t.arena[offset : offset+t.wordCount]
}

func (t *Table) getStartTime(sliceIndex int) sim.Time {
	if sliceIndex == 0 {
		return t.startTime
	}
	return t.slices[sliceIndex-1].endTime
}

// findSlice returns the index of the first slice that ends after simTime, or the number of slices.
func (t *Table) findSlice(simTime sim.Time) int {
	lo, hi := 0, len(t.slices)
	for lo < hi {
		if mid := (lo + hi) / 2; t.slices[mid].endTime <= simTime {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// FindBoundaryAfter returns the first boundary between two slices after simTime, or sim.Never.
func (t *Table) FindBoundaryAfter(simTime sim.Time) sim.Time {
	if sliceIndex := t.findSlice(simTime); sliceIndex < len(t.slices)-1 {
		return t.slices[sliceIndex].endTime
	}
	return sim.Never
}

// RemoveReserved removes from candidates the nodes that are reserved at any time in [startTime, endTime]. It may return
// early once fewer than minCount candidates remain.
func (t *Table) RemoveReserved(candidates nodemask.Mask, startTime, endTime sim.Time, minCount int) {
	if sliceIndex := t.findSlice(startTime); t.getStartTime(sliceIndex) <= endTime {
		t.intersectSlices(candidates, sliceIndex, endTime, minCount)
	}
}

// intersectSlices intersects candidates with the slices from firstIndex to the slice that contains endTime, or until
// fewer than minCount candidates remain.
func (t *Table) intersectSlices(candidates nodemask.Mask, firstIndex int, endTime sim.Time, minCount int) {
	for _, slice := range t.slices[firstIndex:] {
		if candidates.Intersect(t.arena[slice.offset:]) < minCount || slice.endTime > endTime {
			return
		}
	}
}

// FindCandidates updates candidates like RemoveReserved, and returns the retry time: the next time at which a node of
// partition might become a candidate, or sim.Never.
func (t *Table) FindCandidates(
	candidates, partition nodemask.Mask, startTime, endTime sim.Time, minCount int,
) (retryTime sim.Time) {
	lastIndex := len(t.slices) - 1
	for sliceIndex := t.findSlice(startTime); sliceIndex <= lastIndex; sliceIndex++ {
		nodes, isBeyondEnd := t.getNodes(sliceIndex), t.getStartTime(sliceIndex) > endTime
		if sliceIndex < lastIndex && hasNewNode(t.getNodes(sliceIndex+1), partition, candidates, nodes) {
			if !isBeyondEnd {
				t.intersectSlices(candidates, sliceIndex, endTime, minCount)
			}
			return t.slices[sliceIndex].endTime
		}
		if isBeyondEnd {
			if sliceIndex+1 < lastIndex {
				return t.slices[sliceIndex+1].endTime
			}
			break
		}
		candidates.SetIntersection(candidates, nodes)
	}
	return sim.Never
}

// FindFirstFit returns the first time, among earliestTime and the later boundaries, from which minCount of allowedNodes
// are unreserved for duration, or sim.Never. It overwrites buffer.
func (t *Table) FindFirstFit(
	buffer, allowedNodes nodemask.Mask, earliestTime, duration sim.Time, minCount int,
) sim.Time {
	startTime, firstIndex := earliestTime, t.findSlice(earliestTime)
	for lastIndex := firstIndex; firstIndex < len(t.slices); {
		// A slice with too few nodes excludes every interval that contains it.
		for t.slices[lastIndex].nodeCount >= minCount && lastIndex < len(t.slices)-1 &&
			t.slices[lastIndex].endTime <= startTime+duration {
			lastIndex++
		}
		// Intersecting in reverse finds the last slice from which the interval fails.
		failedIndex := lastIndex
		if t.slices[lastIndex].nodeCount >= minCount {
			copy(buffer, allowedNodes)
			for buffer.Intersect(t.arena[t.slices[failedIndex].offset:]) >= minCount {
				if failedIndex == firstIndex {
					return startTime
				}
				failedIndex--
			}
		}
		startTime, firstIndex = t.slices[failedIndex].endTime, failedIndex+1
		lastIndex = max(lastIndex, firstIndex)
	}
	return sim.Never
}

// hasNewNode reports whether a node of both nextNodes and partition is missing from candidates or from currentNodes.
func hasNewNode(nextNodes, partition, candidates, currentNodes nodemask.Mask) bool {
	for i, word := range nextNodes {
		if word&partition[i]&^(candidates[i]&currentNodes[i]) != 0 {
			return true
		}
	}
	return false
}

// IsUnreserved reports whether all of nodes are unreserved in [startTime, endTime).
func (t *Table) IsUnreserved(nodes nodemask.Mask, startTime, endTime sim.Time) bool {
	for sliceIndex := t.findSlice(startTime); sliceIndex < len(t.slices); sliceIndex++ {
		if t.getStartTime(sliceIndex) >= endTime {
			break
		}
		for i, word := range t.getNodes(sliceIndex) {
			if nodes[i]&^word != 0 {
				return false
			}
		}
	}
	return true
}

// Reserve reserves nodes in [startTime, endTime), in which they must be unreserved.
func (t *Table) Reserve(nodes nodemask.Mask, startTime, endTime sim.Time) {
	startIndex := t.splitAtTime(startTime)
	endIndex := t.splitAtTime(endTime)
	nodeCount := nodes.Len()
	for sliceIndex := startIndex; sliceIndex < endIndex; sliceIndex++ {
		t.slices[sliceIndex].nodeCount -= nodeCount
		t.getNodes(sliceIndex).RemoveMask(nodes)
	}
	// The slices within the interval all contained nodes, so they still differ from each other.
	t.mergeWithPrevious(endIndex)
	if startIndex < endIndex {
		t.mergeWithPrevious(startIndex)
	}
}

// splitAtTime returns the index of the slice that begins at simTime, and creates that slice if simTime is within the
// table.
func (t *Table) splitAtTime(simTime sim.Time) int {
	sliceIndex := t.findSlice(simTime)
	if sliceIndex == len(t.slices) || t.getStartTime(sliceIndex) >= simTime {
		return sliceIndex
	}
	newSlice := timeSlice{endTime: simTime, offset: len(t.arena), nodeCount: t.slices[sliceIndex].nodeCount}
	t.arena = append(t.arena, t.getNodes(sliceIndex)...)
	t.slices = slices.Insert(t.slices, sliceIndex, newSlice)
	t.CreatedCount++
	return sliceIndex + 1
}

func (t *Table) mergeWithPrevious(sliceIndex int) {
	if sliceIndex > 0 && sliceIndex < len(t.slices) && slices.Equal(t.getNodes(sliceIndex-1), t.getNodes(sliceIndex)) {
		t.slices = slices.Delete(t.slices, sliceIndex-1, sliceIndex)
	}
}
