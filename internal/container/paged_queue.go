package container

import "slices"

const queuePageSize = 128

// A PagedQueue is a FIFO queue. Clones share its full pages, and it frees each page that has been consumed. The zero
// PagedQueue is empty.
type PagedQueue[T any] struct {
	pages []*[queuePageSize]T
	// sparePage is a consumed page that PushBack reuses, or nil.
	sparePage *[queuePageSize]T
	// headIndex is the index of the first element in pages[0].
	headIndex, length uint
	// sharedPageCount is the number of leading pages that a clone may read.
	sharedPageCount uint
}

// Len returns the number of elements.
func (q *PagedQueue[T]) Len() int { return int(q.length) }

// GetElement returns the element at offset from the head, which the caller must not modify.
func (q *PagedQueue[T]) GetElement(offset int) *T {
	index := q.headIndex + uint(offset)
	return &q.pages[index/queuePageSize][index%queuePageSize]
}

// PushBack adds element at the tail.
func (q *PagedQueue[T]) PushBack(element T) {
	index := q.headIndex + q.length
	if index%queuePageSize == 0 {
		if q.sparePage == nil {
			q.sparePage = new([queuePageSize]T)
		}
		q.pages, q.sparePage = append(q.pages, q.sparePage), nil
	}
	q.pages[index/queuePageSize][index%queuePageSize] = element
	q.length++
}

// PopFront removes and returns the element at the head. The queue must not be empty.
func (q *PagedQueue[T]) PopFront() T {
	element := *q.GetElement(0)
	q.length--
	q.headIndex++
	if q.headIndex == queuePageSize {
		q.dropFirstPage()
	}
	return element
}

func (q *PagedQueue[T]) dropFirstPage() {
	if q.sharedPageCount > 0 {
		q.sharedPageCount--
	} else {
		q.sparePage = q.pages[0]
	}
	q.pages[0] = nil
	q.pages, q.headIndex = q.pages[1:], 0
}

// Clone returns an independent copy, in time proportional to the page count.
func (q *PagedQueue[T]) Clone() PagedQueue[T] {
	fullPageCount := (q.headIndex + q.length) / queuePageSize
	if q.sharedPageCount != fullPageCount { // A queue that has not changed since its last Clone is only read.
		q.sharedPageCount = fullPageCount
	}
	queueCopy := *q
	queueCopy.pages, queueCopy.sparePage = slices.Clone(q.pages), nil
	if int(fullPageCount) < len(q.pages) {
		queueCopy.pages[fullPageCount] = new(*q.pages[fullPageCount])
	}
	return queueCopy
}
