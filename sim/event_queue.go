package sim

import (
	"iter"
	"slices"
)

// An EventQueue is a min-heap of values ordered by time. Values with equal times are popped in insertion order.
// The zero EventQueue is empty.
type EventQueue[T comparable] struct {
	heap         []queueEntry[T]
	lastSequence uint64
}

type queueEntry[T comparable] struct {
	eventTime Time
	sequence  uint64
	value     T
}

func (e *queueEntry[T]) isBefore(otherEntry *queueEntry[T]) bool {
	return e.eventTime < otherEntry.eventTime || e.eventTime == otherEntry.eventTime && e.sequence < otherEntry.sequence
}

// isBeforeBit returns isBefore as 1 or 0. It avoids a branch on the times, which the CPU cannot predict.
func (e *queueEntry[T]) isBeforeBit(otherEntry *queueEntry[T]) int {
	if e.eventTime == otherEntry.eventTime {
		return int((e.sequence - otherEntry.sequence) >> 63)
	}
	return int(uint64(e.eventTime-otherEntry.eventTime) >> 63)
}

// Len returns the number of entries.
func (q *EventQueue[T]) Len() int { return len(q.heap) }

// NextTime returns the time of the earliest entry, or Never if the queue is empty.
func (q *EventQueue[T]) NextTime() Time {
	if len(q.heap) == 0 {
		return Never
	}
	return q.heap[0].eventTime
}

// Peek returns the value of the earliest entry. The queue must not be empty.
func (q *EventQueue[T]) Peek() T { return q.heap[0].value }

// Add inserts value with the key eventTime.
func (q *EventQueue[T]) Add(eventTime Time, value T) {
	q.lastSequence++
	q.heap = append(q.heap, queueEntry[T]{})
	q.siftUp(len(q.heap)-1, queueEntry[T]{eventTime: eventTime, sequence: q.lastSequence, value: value})
}

// Pop removes the earliest entry and returns its value.
func (q *EventQueue[T]) Pop() T {
	value := q.heap[0].value
	q.removeAt(0)
	return value
}

// Remove deletes value by linear search, and reports whether it was present.
func (q *EventQueue[T]) Remove(value T) bool {
	for i := range q.heap {
		if q.heap[i].value == value {
			q.removeAt(i)
			return true
		}
	}
	return false
}

// All yields the entries in heap order, which is deterministic but not sorted.
func (q *EventQueue[T]) All() iter.Seq2[Time, T] {
	return func(yield func(Time, T) bool) {
		for i := range q.heap {
			if !yield(q.heap[i].eventTime, q.heap[i].value) {
				return
			}
		}
	}
}

// Clear removes all entries and retains the allocated capacity.
func (q *EventQueue[T]) Clear() { q.heap = q.heap[:0] }

// Clone returns an independent copy.
func (q *EventQueue[T]) Clone() EventQueue[T] {
	return EventQueue[T]{heap: slices.Clone(q.heap), lastSequence: q.lastSequence}
}

// removeAt is bottom-up deletion: it moves the vacancy at index down to a leaf and sifts the last entry up
// from there, which halves the number of comparisons.
func (q *EventQueue[T]) removeAt(index int) {
	lastIndex := len(q.heap) - 1
	lastEntry := q.heap[lastIndex]
	q.heap[lastIndex] = queueEntry[T]{}
	q.heap = q.heap[:lastIndex]
	if index == lastIndex {
		return
	}
	for childIndex := 2*index + 1; childIndex < lastIndex; childIndex = 2*index + 1 {
		if childIndex+1 < lastIndex {
			childIndex += q.heap[childIndex+1].isBeforeBit(&q.heap[childIndex])
		}
		q.heap[index] = q.heap[childIndex]
		index = childIndex
	}
	q.siftUp(index, lastEntry)
}

func (q *EventQueue[T]) siftUp(index int, entry queueEntry[T]) {
	for parentIndex := (index - 1) / 2; index > 0 &&
		entry.isBefore(&q.heap[parentIndex]); parentIndex = (index - 1) / 2 {
		q.heap[index] = q.heap[parentIndex]
		index = parentIndex
	}
	q.heap[index] = entry
}
