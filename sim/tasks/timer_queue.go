package tasks

import (
	"slices"

	"schedlab/sim"
)

// A timerQueue is a two-tier priority queue for hundreds of thousands of timers. Only the earliest few percent are in a
// heap, which fits in the CPU cache. The remaining timers are unsorted, and are partitioned when the heap becomes
// empty. Timers with equal expiry times are popped in insertion order.
type timerQueue[T comparable] struct {
	// heap contains the timers up to heapTimeLimit. It is empty only if overflow is also empty.
	heap          sim.EventQueue[T]
	heapTimeLimit sim.Time
	overflow      []timer[T]
	// lastRefillSize is the length of heap after the last refillHeap.
	lastRefillSize int
}

type timer[T any] struct {
	expiryTime sim.Time
	payload    T
}

const (
	// refillDivisor is the reciprocal of the approximate fraction of overflow that refillHeap moves.
	refillDivisor = 32
	// maxSingleTierSize is the maximum queue length at which all timers remain in the heap.
	maxSingleTierSize = 256
)

func (q *timerQueue[T]) isEmpty() bool { return q.heap.Len() == 0 }

// getNextExpiryTime returns the time of the earliest timer, or sim.Never.
func (q *timerQueue[T]) getNextExpiryTime() sim.Time { return q.heap.NextTime() }

func (q *timerQueue[T]) peekTimer() T { return q.heap.Peek() }

func (q *timerQueue[T]) addTimer(expiryTime sim.Time, payload T) {
	if len(q.overflow) > 0 && expiryTime > q.heapTimeLimit {
		q.overflow = append(q.overflow, timer[T]{expiryTime, payload})
		return
	}
	q.heap.Add(expiryTime, payload)
	if q.heap.Len() > maxSingleTierSize+2*q.lastRefillSize+len(q.overflow)/4 {
		q.spillHeap()
		q.refillHeap()
	}
}

func (q *timerQueue[T]) popTimer() T {
	payload := q.heap.Pop()
	if q.heap.Len() == 0 {
		q.refillHeap()
	}
	return payload
}

// spillHeap moves all timers to the overflow.
func (q *timerQueue[T]) spillHeap() {
	for q.heap.Len() > 0 {
		expiryTime := q.heap.NextTime()
		q.overflow = append(q.overflow, timer[T]{expiryTime, q.heap.Pop()})
	}
}

// refillHeap sets heapTimeLimit to the minimum expiry time in a sample of overflow, and moves the timers that expire by
// heapTimeLimit to the heap.
func (q *timerQueue[T]) refillHeap() {
	q.lastRefillSize = 0
	if len(q.overflow) == 0 {
		return
	}
	q.heapTimeLimit = sim.Never
	for i := 1; i < refillDivisor; i++ {
		q.heapTimeLimit = min(q.heapTimeLimit, q.overflow[i*len(q.overflow)/refillDivisor].expiryTime)
	}
	remainingTimers := q.overflow[:0]
	for _, timer := range q.overflow {
		if timer.expiryTime <= q.heapTimeLimit {
			q.heap.Add(timer.expiryTime, timer.payload)
		} else {
			remainingTimers = append(remainingTimers, timer)
		}
	}
	q.overflow = remainingTimers
	q.lastRefillSize = q.heap.Len()
}

func (q *timerQueue[T]) Clone() timerQueue[T] {
	queueCopy := *q
	queueCopy.heap = q.heap.Clone()
	queueCopy.overflow = slices.Clone(q.overflow)
	return queueCopy
}
