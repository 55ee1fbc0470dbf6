package tasks

import (
	"iter"
	"slices"

	"schedlab/internal/container"
)

// A slab stores values by id and reuses released ids. Id 0 is a sentinel for "none", and contains the zero value.
// Clones share the values that neither has modified.
type slab[T any] struct {
	nodes   container.PagedArray[slabNode[T]]
	freeIDs []int32
}

// A slabNode is a value with its intrusive links, so a value is in at most one linkedList or heap at a time.
type slabNode[T any] struct {
	value              T
	previousID, nextID int32
}

// A linkedList is a doubly linked list of the values of one slab. The zero linkedList is empty.
type linkedList struct{ headID, tailID, length int32 }

// newSlab returns an empty slab. unshareValue clones the mutable memory that a value refers to. It may be nil.
func newSlab[T any](unshareValue func(*T)) (emptySlab slab[T]) {
	if unshareValue != nil {
		emptySlab.nodes.UnshareElement = func(node *slabNode[T]) { unshareValue(&node.value) }
	}
	emptySlab.nodes.AppendZero()
	return emptySlab
}

// getByID returns a mutable value. The pointer is valid until the end of the step.
func (s *slab[T]) getByID(id int32) *T { return &s.nodes.GetMutable(id).value }

// readByID returns a read-only value, without copying it if it is shared. It may not reflect later modifications.
func (s *slab[T]) readByID(id int32) *T { return &s.nodes.GetReadOnly(id).value }

// getIDLimit returns the exclusive upper bound of the allocated ids.
func (s *slab[T]) getIDLimit() int32 { return s.nodes.Len() }

// allocateID returns an unused id. A reused id may retain its previous value, so that the caller can reuse its slices.
func (s *slab[T]) allocateID() int32 {
	if lastIndex := len(s.freeIDs) - 1; lastIndex >= 0 {
		id := s.freeIDs[lastIndex]
		s.freeIDs = s.freeIDs[:lastIndex]
		return id
	}
	return s.nodes.AppendZero()
}

func (s *slab[T]) releaseID(id int32) {
	s.freeIDs = append(s.freeIDs, id)
	s.nodes.RecordRemoval()
}

// releaseMemory periodically frees the pages in which no value satisfies isUsed. Call it only between steps.
func (s *slab[T]) releaseMemory(isUsed func(*T) bool) {
	if s.nodes.IsReleaseDue() {
		s.nodes.ReleaseUnusedPages(func(node *slabNode[T]) bool { return isUsed(&node.value) })
	}
}

func (s *slab[T]) Clone() slab[T] {
	return slab[T]{nodes: s.nodes.Clone(), freeIDs: slices.Clone(s.freeIDs)}
}

func (s *slab[T]) appendToList(list *linkedList, id int32) {
	node := s.nodes.GetMutable(id)
	node.previousID, node.nextID = list.tailID, 0
	if list.tailID == 0 {
		list.headID = id
	} else {
		s.nodes.GetMutable(list.tailID).nextID = id
	}
	list.tailID = id
	list.length++
}

func (s *slab[T]) removeFromList(list *linkedList, id int32) {
	node := s.nodes.GetReadOnly(id)
	if node.previousID == 0 {
		list.headID = node.nextID
	} else {
		s.nodes.GetMutable(node.previousID).nextID = node.nextID
	}
	if node.nextID == 0 {
		list.tailID = node.previousID
	} else {
		s.nodes.GetMutable(node.nextID).previousID = node.previousID
	}
	list.length--
}

// iterateList yields the ids in list, from its head. The loop body may remove the yielded id.
func (s *slab[T]) iterateList(list linkedList) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for id := list.headID; id != 0; {
			nextID := s.nodes.GetReadOnly(id).nextID
			if !yield(id) {
				return
			}
			id = nextID
		}
	}
}
