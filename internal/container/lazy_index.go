package container

import (
	"iter"
	"maps"
)

// A LazyIndex maps ids to the elements of another collection. The first FindElement builds it, so it has no cost in a
// run without lookups. The zero LazyIndex is not built; a clone of the collection must reset its copy to that value.
type LazyIndex[T any] struct{ elementByID map[string]T }

// AddElement must be called for each element that is added to the collection.
func (x *LazyIndex[T]) AddElement(elementID string, element T) {
	if x.elementByID != nil {
		x.elementByID[elementID] = element
	}
}

// RemoveElement must be called for each element that is removed from the collection.
func (x *LazyIndex[T]) RemoveElement(elementID string) { delete(x.elementByID, elementID) }

// FindElement returns the element with elementID. allElements must yield the collection.
func (x *LazyIndex[T]) FindElement(elementID string, allElements iter.Seq2[string, T]) (element T, isFound bool) {
	if x.elementByID == nil {
		x.elementByID = maps.Collect(allElements)
	}
	element, isFound = x.elementByID[elementID]
	return element, isFound
}
