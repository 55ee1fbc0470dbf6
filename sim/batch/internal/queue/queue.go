// Package queue implements the wait queue of the batch machine: the eligible jobs, in the policy's order.
package queue

import (
	"iter"
	"slices"

	"schedlab/internal/container"
	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/resource"
)

const (
	chunkCapacity = 64
	// minMeanChunkLength is the mean number of entries in a chunk below which the chunks are repacked.
	minMeanChunkLength = 12
)

// A Mask is a set of partitions, with one bit for each.
type Mask uint64

// AllPartitions is the Mask that matches every job.
const AllPartitions = ^Mask(0)

// NewMask returns the Mask that contains only partition, an index from 0 to 63.
func NewMask(partition uint8) Mask { return 1 << (partition & 63) }

// Job is the constraint on the elements of a Queue.
type Job interface {
	comparable
	// Index is the arrival order, which breaks ties.
	Index() int
	Resources() resource.Request
	CountByType() []int
}

// A Queue is a sorted list of jobs. It is stored in chunks under a tree of summaries, so a search for a job that fits
// runs in logarithmic time in a long queue. The zero Queue is empty, and is sorted by arrival.
type Queue[J Job] struct {
	// computeKey returns the sort key of a job. If it is nil, the key is the job's Index.
	computeKey func(J) float64
	// chunks may contain empty chunks, because deleting a chunk would invalidate the tree.
	chunks []*chunk[J]
	tree   summaryTree
	// summarizesRequirements is set by the first search that tests the Requirements of the jobs.
	summarizesRequirements bool
	// firstChunkIndex is a lower bound of the index of the first chunk that is not empty.
	firstChunkIndex int
	length          int
	// minNodeCount is a lower bound of the node counts of the jobs.
	minNodeCount int32
	// rejectedShapes is the buffer of FindNextStartingBefore.
	rejectedShapes profile.Frontier
	// Hint is the position that Find tests first. Each search sets it to its result, and any value is valid.
	Hint Cursor
}

type chunk[J Job] struct {
	entries []Entry[J]
	// maxKey and maxIndex separate the entries from the entries of the next chunk. They are unused in the last chunk.
	maxKey   float64
	maxIndex int
	summary  summary
}

func newChunk[J Job](entries []Entry[J]) *chunk[J] {
	return &chunk[J]{entries: append(make([]Entry[J], 0, chunkCapacity), entries...)}
}

// endsBefore reports whether a job that has the given sort key and arrival index belongs to a later chunk.
func (c *chunk[J]) endsBefore(sortKey float64, arrivalIndex int) bool {
	return c.maxKey < sortKey || c.maxKey == sortKey && c.maxIndex < arrivalIndex
}

// updateUpperBound sets maxKey and maxIndex from the last entry.
func (c *chunk[J]) updateUpperBound() {
	lastEntry := &c.entries[len(c.entries)-1]
	c.maxKey, c.maxIndex = lastEntry.key, lastEntry.job.Index()
}

// An Entry is a job, with copies of the values that searches read.
type Entry[J Job] struct {
	job       J
	key       float64
	limit     sim.Time
	nodeCount int32
	// IsStarted marks a job that the current pass has started. Searches skip it.
	IsStarted bool
	// isHidden is set by Queue.SetHidden.
	isHidden  bool
	partition uint8
}

func (e *Entry[J]) getShape() profile.Shape {
	return profile.Shape{NodeCount: e.nodeCount, Duration: e.limit}
}

// isSelectable reports whether the job is neither started nor hidden, and is in one of partitions.
func (e *Entry[J]) isSelectable(partitions Mask) bool {
	return !e.IsStarted && !e.isHidden && partitions>>(e.partition&63)&1 != 0
}

// sortsBefore reports whether e precedes a job that has the given sort key and arrival index.
func (e *Entry[J]) sortsBefore(sortKey float64, arrivalIndex int) bool {
	return e.key < sortKey || e.key == sortKey && e.job.Index() < arrivalIndex
}

// A Cursor is a position in a Queue. It is valid until a job is added or removed. The zero Cursor is the head.
type Cursor struct{ chunkIndex, entryIndex int }

// IsBefore reports whether c is closer to the head than otherCursor.
func (c Cursor) IsBefore(otherCursor Cursor) bool {
	return c.chunkIndex < otherCursor.chunkIndex ||
		c.chunkIndex == otherCursor.chunkIndex && c.entryIndex < otherCursor.entryIndex
}

// Advance returns the position that is entryCount entries after c, up to the end of its chunk.
func (c Cursor) Advance(entryCount int) Cursor {
	return Cursor{c.chunkIndex, c.entryIndex + entryCount}
}

// Len returns the number of jobs, including those that are marked as started.
func (q *Queue[J]) Len() int { return q.length }

// computeSortKey returns the key by which job is sorted, and the arrival index that breaks ties.
func (q *Queue[J]) computeSortKey(job J) (sortKey float64, arrivalIndex int) {
	arrivalIndex = job.Index()
	if q.computeKey == nil {
		return float64(arrivalIndex), arrivalIndex
	}
	return q.computeKey(job), arrivalIndex
}

// findPosition returns the position of the first entry that does not sort before key and index.
// The queue must have a chunk.
func (q *Queue[J]) findPosition(sortKey float64, arrivalIndex int) Cursor {
	lowIndex, highIndex := 0, len(q.chunks)-1
	for lowIndex < highIndex {
		middleIndex := (lowIndex + highIndex) / 2
		if q.chunks[middleIndex].endsBefore(sortKey, arrivalIndex) {
			lowIndex = middleIndex + 1
		} else {
			highIndex = middleIndex
		}
	}
	chunkIndex, entries := lowIndex, q.chunks[lowIndex].entries
	lowIndex, highIndex = 0, len(entries)
	for lowIndex < highIndex {
		if middleIndex := (lowIndex + highIndex) / 2; entries[middleIndex].sortsBefore(sortKey, arrivalIndex) {
			lowIndex = middleIndex + 1
		} else {
			highIndex = middleIndex
		}
	}
	return Cursor{chunkIndex, lowIndex}
}

// Find returns the entry of job and sets Hint to its position, or returns nil.
func (q *Queue[J]) Find(job J) *Entry[J] {
	if q.length == 0 {
		return nil
	}
	if q.Hint.chunkIndex < len(q.chunks) {
		if entry := q.matchHint(job); entry != nil {
			return entry
		}
	}
	q.Hint = q.findPosition(q.computeSortKey(job))
	return q.matchHint(job)
}

// matchHint returns the entry at Hint if it contains job, or nil.
func (q *Queue[J]) matchHint(job J) *Entry[J] {
	if entries := q.chunks[q.Hint.chunkIndex].entries; q.Hint.entryIndex < len(entries) &&
		entries[q.Hint.entryIndex].job == job {
		return &entries[q.Hint.entryIndex]
	}
	return nil
}

// Add inserts job, which requests nodeCount nodes for limit in partition.
func (q *Queue[J]) Add(job J, nodeCount int32, limit sim.Time, partition uint8) {
	if len(q.chunks) == 0 {
		q.chunks = []*chunk[J]{newChunk[J](nil)}
	}
	sortKey, arrivalIndex := q.computeSortKey(job)
	targetChunk := q.chunks[len(q.chunks)-1]
	position := Cursor{len(q.chunks) - 1, len(targetChunk.entries)}
	if q.length == 0 ||
		position.entryIndex > 0 && targetChunk.entries[position.entryIndex-1].sortsBefore(sortKey, arrivalIndex) {
		targetChunk.entries = append(targetChunk.entries, Entry[J]{})
	} else {
		position = q.findPosition(sortKey, arrivalIndex)
		targetChunk = q.chunks[position.chunkIndex]
		targetChunk.entries = slices.Insert(targetChunk.entries, position.entryIndex, Entry[J]{})
	}
	entry := &targetChunk.entries[position.entryIndex]
	entry.job, entry.key = job, sortKey
	entry.nodeCount, entry.limit = nodeCount, limit
	entry.partition = partition
	q.minNodeCount = min(q.minNodeCount, nodeCount)
	q.length++
	if len(q.chunks) > 1 {
		q.firstChunkIndex = min(q.firstChunkIndex, position.chunkIndex)
		entry.addToSummary(&targetChunk.summary)
		q.tree.visitAncestors(position.chunkIndex, entry.addToSummary)
	}
	if len(targetChunk.entries) == chunkCapacity {
		q.splitChunk(position)
	}
}

// splitChunk divides the full chunk into which a job has been inserted at position.
func (q *Queue[J]) splitChunk(position Cursor) {
	sourceChunk, retainedCount := q.chunks[position.chunkIndex], chunkCapacity/2
	if position == (Cursor{len(q.chunks) - 1, chunkCapacity - 1}) {
		retainedCount = chunkCapacity - 1 // In arrival order, jobs are only appended.
	}
	nextChunk := newChunk(sourceChunk.entries[retainedCount:])
	nextChunk.maxKey, nextChunk.maxIndex = sourceChunk.maxKey, sourceChunk.maxIndex
	q.chunks = slices.Insert(q.chunks, position.chunkIndex+1, nextChunk)
	sourceChunk.entries, sourceChunk.summary = sourceChunk.entries[:retainedCount], summary{}
	sourceChunk.updateUpperBound()
	q.tree.discardFrom(position.chunkIndex)
}

// Remove deletes job, which must be in the queue.
func (q *Queue[J]) Remove(job J) {
	entry := *q.Find(job)
	position := q.Hint
	sourceChunk := q.chunks[position.chunkIndex]
	sourceChunk.entries = container.Delete(sourceChunk.entries, position.entryIndex)
	q.length--
	if len(q.chunks) == 1 {
		return
	}
	if entry.isOnFrontier(&sourceChunk.summary) {
		sourceChunk.summary.isTight = false
		q.tree.loosenAncestors(position.chunkIndex)
	}
	for q.firstChunkIndex < len(q.chunks)-1 && len(q.chunks[q.firstChunkIndex].entries) == 0 {
		q.firstChunkIndex++
	}
	if len(q.chunks) > 1+q.length/minMeanChunkLength {
		q.repackChunks()
	}
}

// repackChunks merges adjacent chunks whose total length is at most 3/4 of chunkCapacity. Its cost is amortized over
// the removals.
func (q *Queue[J]) repackChunks() {
	packedChunks := q.chunks[:1]
	for _, sourceChunk := range q.chunks[1:] {
		targetChunk := packedChunks[len(packedChunks)-1]
		if len(targetChunk.entries) == 0 || len(sourceChunk.entries) == 0 ||
			len(targetChunk.entries)+len(sourceChunk.entries) <= chunkCapacity*3/4 {
			targetChunk.entries, targetChunk.summary = append(targetChunk.entries, sourceChunk.entries...), summary{}
			targetChunk.maxKey, targetChunk.maxIndex = sourceChunk.maxKey, sourceChunk.maxIndex
		} else {
			packedChunks = append(packedChunks, sourceChunk)
		}
	}
	clear(q.chunks[len(packedChunks):])
	q.chunks, q.firstChunkIndex = packedChunks, 0
	q.tree.discardFrom(0)
}

// All yields the jobs that are not marked as started, in order.
func (q *Queue[J]) All() iter.Seq[J] {
	return func(yield func(J) bool) {
		var zeroJob J
		for cursor := (Cursor{}); ; cursor.entryIndex++ {
			if job := q.FindNext(&cursor, AllPartitions); job == zeroJob || !yield(job) {
				return
			}
		}
	}
}

// Clone returns an independent copy.
func (q *Queue[J]) Clone() Queue[J] {
	clonedQueue := Queue[J]{computeKey: q.computeKey, length: q.length, minNodeCount: q.minNodeCount}
	for _, sourceChunk := range q.chunks {
		if len(sourceChunk.entries) > 0 {
			clonedQueue.chunks = append(clonedQueue.chunks,
				&chunk[J]{entries: slices.Clone(sourceChunk.entries), maxKey: sourceChunk.maxKey,
					maxIndex: sourceChunk.maxIndex})
		}
	}
	return clonedQueue
}

// SetOrder sorts the queue by ascending computeKey, with ties by arrival. If computeKey is nil, it sorts by arrival.
func (q *Queue[J]) SetOrder(computeKey func(J) float64) {
	sortedQueue := Queue[J]{computeKey: computeKey}
	for _, sourceChunk := range q.chunks {
		for _, entry := range sourceChunk.entries {
			if !entry.IsStarted {
				sortedQueue.Add(entry.job, entry.nodeCount, entry.limit, entry.partition)
			}
		}
	}
	*q = sortedQueue
}

// IsSortedByArrival reports whether the queue has no sort key.
func (q *Queue[J]) IsSortedByArrival() bool { return q.computeKey == nil }
