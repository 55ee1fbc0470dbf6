package queue

import (
	"iter"
	"math"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
)

// MayHaveJobWithAtMostNodes returns false only if every job requests more than nodeCount nodes.
func (q *Queue[J]) MayHaveJobWithAtMostNodes(nodeCount int) bool {
	if q.length == 0 || nodeCount < max(int(q.minNodeCount), 1) {
		return false
	}
	if len(q.chunks) > 1 {
		return true
	}
	minNodeCount, entries := int32(math.MaxInt32), q.chunks[0].entries
	for i := len(entries) - 1; i >= 0; i-- { // The small jobs that arrived earlier have usually started.
		if int(entries[i].nodeCount) <= nodeCount {
			return true
		}
		minNodeCount = min(minNodeCount, entries[i].nodeCount)
	}
	q.minNodeCount = minNodeCount
	return false
}

// FilterByNodeCount yields the jobs that request at most maxNodeCount nodes, in order.
func (q *Queue[J]) FilterByNodeCount(maxNodeCount int32) iter.Seq[J] {
	return func(yield func(J) bool) {
		criteria := filter{partitions: AllPartitions, maxNodeCount: maxNodeCount}
		for cursor := (Cursor{}); cursor.chunkIndex < len(q.chunks); q.skipChunks(&cursor, len(q.chunks), &criteria) {
			for _, entry := range q.chunks[cursor.chunkIndex].entries {
				if entry.nodeCount <= maxNodeCount && !yield(entry.job) {
					return
				}
			}
		}
	}
}

// skipChunks moves cursor to the start of the next chunk that may contain a job that passes criteria, or to endIndex.
func (q *Queue[J]) skipChunks(cursor *Cursor, endIndex int, criteria *filter) {
	*cursor = Cursor{chunkIndex: cursor.chunkIndex + 1}
	if cursor.chunkIndex < endIndex {
		cursor.chunkIndex = min(q.findChunk(cursor.chunkIndex, endIndex, criteria), endIndex)
	}
}

// FindNext advances cursor to the first job at or after it that is in partitions and has not been started.
// It returns that job, or the zero J.
func (q *Queue[J]) FindNext(cursor *Cursor, partitions Mask) (job J) {
	if cursor.chunkIndex < q.firstChunkIndex {
		*cursor = Cursor{chunkIndex: q.firstChunkIndex}
	}
	for cursor.chunkIndex < len(q.chunks) {
		for entries := q.chunks[cursor.chunkIndex].entries; cursor.entryIndex < len(entries); cursor.entryIndex++ {
			if entries[cursor.entryIndex].isSelectable(partitions) {
				q.Hint = *cursor
				return entries[cursor.entryIndex].job
			}
		}
		if nextIndex := cursor.chunkIndex + 1; nextIndex < len(q.chunks) && q.chunks[nextIndex].beginsWith(partitions) {
			*cursor = Cursor{chunkIndex: nextIndex}
		} else {
			q.skipChunks(cursor, len(q.chunks), &filter{partitions: partitions, maxNodeCount: math.MaxInt32})
		}
	}
	return job
}

// beginsWith reports whether the first job of c is in partitions. A sequential scan then requires no summary.
func (c *chunk[J]) beginsWith(partitions Mask) bool {
	return len(c.entries) > 0 && NewMask(c.entries[0].partition)&partitions != 0
}

// FindNextFitting is FindNext for a job that fits now in availability and has a time limit of at most maxLimit.
// It calls getRequest only if availability has multiple pools.
func (q *Queue[J]) FindNextFitting(
	cursor *Cursor, partitions Mask, availability *profile.Profile, maxLimit sim.Time,
	getRequest func(J) profile.Request,
) (job J) {
	freeCount := availability.FreeTotal()
	if freeCount < max(q.minNodeCount, 1) {
		return job
	}
	minima := availability.GetPrefixMinima()
	canFit := func(shape profile.Shape) bool {
		return shape.NodeCount <= freeCount && shape.Duration <= maxLimit &&
			shape.Duration <= minima.FindMaxFreeDuration(shape.NodeCount)
	}
	for cursor.chunkIndex < len(q.chunks) {
		entries := q.chunks[cursor.chunkIndex].entries
		for i := cursor.entryIndex; i < len(entries); i++ {
			if entry := &entries[i]; canFit(entry.getShape()) && entry.isSelectable(partitions) &&
				(!availability.HasMultiplePools() || availability.FitsNow(getRequest(entry.job), entry.limit)) {
				cursor.entryIndex = i
				q.Hint = Cursor{cursor.chunkIndex, i}
				return entry.job
			}
		}
		criteria := filter{partitions: partitions, maxNodeCount: freeCount, canFit: canFit}
		if availability.HasMultiplePools() {
			q.summarizesRequirements = true
			criteria.canMeetRequirement = func(requirement Requirement) bool {
				if requirement.NodeType == profile.AnyType {
					return canFit(profile.Shape{NodeCount: requirement.TaskCount, Duration: requirement.Duration})
				}
				typedCount := availability.CountFreeByType(int(requirement.NodeType), requirement.Duration)
				return int(requirement.TaskCount) <= typedCount
			}
		}
		q.skipChunks(cursor, len(q.chunks), &criteria)
	}
	return job
}

// FindNextMatching is FindNext for a job that has a time limit of at most maxLimit, and for which fits is true.
// canMeetRequirement must be monotonic, and true for the Requirement of such a job.
func (q *Queue[J]) FindNextMatching(
	cursor *Cursor, partitions Mask, maxLimit sim.Time, fits func(J) bool, canMeetRequirement func(Requirement) bool,
) (job J) {
	q.summarizesRequirements = true
	criteria := filter{partitions: partitions, maxNodeCount: math.MaxInt32, canMeetRequirement: canMeetRequirement}
	// Calls of fits are costly, so the summary of the first chunk is also tested. A single chunk has no summary.
	if len(q.chunks) > 1 && cursor.chunkIndex < len(q.chunks) && !q.containsMatch(-1, cursor.chunkIndex, &criteria) {
		q.skipChunks(cursor, len(q.chunks), &criteria)
	}
	for ; cursor.chunkIndex < len(q.chunks); q.skipChunks(cursor, len(q.chunks), &criteria) {
		entries := q.chunks[cursor.chunkIndex].entries
		for i := cursor.entryIndex; i < len(entries); i++ {
			if entry := &entries[i]; entry.limit <= maxLimit && entry.isSelectable(partitions) && fits(entry.job) {
				cursor.entryIndex = i
				q.Hint = *cursor
				return entry.job
			}
		}
	}
	return job
}

// FindNextStartingBefore is FindNext for a job before endCursor for which availability has enough nodes, summed over
// all pools, from a time before deadline.
func (q *Queue[J]) FindNextStartingBefore(
	cursor *Cursor, partitions Mask, availability *profile.Profile, deadline sim.Time, endCursor Cursor,
) (job J) {
	// If a shape cannot start before deadline, then neither can a larger shape.
	rejectedShapes := &q.rejectedShapes
	*rejectedShapes = (*rejectedShapes)[:0]
	criteria := filter{partitions: partitions, maxNodeCount: math.MaxInt32, canFit: func(shape profile.Shape) bool {
		if rejectedShapes.FitsWithin(shape) {
			return false
		}
		canStart, rejectedDuration := availability.CanStartBefore(shape.NodeCount, shape.Duration, deadline)
		if !canStart {
			rejectedShapes.AddShape(profile.Shape{NodeCount: shape.NodeCount, Duration: rejectedDuration})
		}
		return canStart
	}}
	for ; cursor.IsBefore(endCursor); q.skipChunks(cursor, endCursor.chunkIndex+1, &criteria) {
		entries := q.chunks[cursor.chunkIndex].entries
		if cursor.chunkIndex == endCursor.chunkIndex {
			entries = entries[:endCursor.entryIndex]
		}
		for ; cursor.entryIndex < len(entries); cursor.entryIndex++ {
			if entry := &entries[cursor.entryIndex]; entry.isSelectable(partitions) &&
				criteria.canFit(entry.getShape()) {
				return entry.job
			}
		}
	}
	return job
}

// CountIdenticalJobs returns the number of consecutive jobs of a chunk, from position up to endCursor, that are
// selectable and have the shape and the partition of the job at position.
func (q *Queue[J]) CountIdenticalJobs(position, endCursor Cursor) (jobCount int) {
	entries := q.chunks[position.chunkIndex].entries
	if position.chunkIndex == endCursor.chunkIndex {
		entries = entries[:endCursor.entryIndex]
	}
	entries = entries[position.entryIndex:]
	shape, partitions := entries[0].getShape(), NewMask(entries[0].partition)
	for jobCount < len(entries) && entries[jobCount].getShape() == shape && entries[jobCount].isSelectable(partitions) {
		jobCount++
	}
	return jobCount
}

// GetJob returns the job that is offset positions after position, in the same chunk.
func (q *Queue[J]) GetJob(position Cursor, offset int) J {
	return q.chunks[position.chunkIndex].entries[position.entryIndex+offset].job
}

// SetHidden sets whether searches skip the jobCount jobs of a chunk from position on.
func (q *Queue[J]) SetHidden(position Cursor, jobCount int, isHidden bool) {
	entries := q.chunks[position.chunkIndex].entries[position.entryIndex:][:jobCount]
	for i := range entries {
		entries[i].isHidden = isHidden
	}
}
