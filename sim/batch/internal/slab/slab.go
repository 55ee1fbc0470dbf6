// Package slab allocates small values from larger blocks, to reduce the number of heap allocations.
package slab

const blockSize = 32

// An Allocator allocates values of type T. The zero value is ready to use. It must not be copied after its first use.
type Allocator[T any] struct {
	block          []T
	recycledValues []*T
}

// AllocateSlice returns valueCount zero values.
func (a *Allocator[T]) AllocateSlice(valueCount int) []T {
	if len(a.block) < valueCount {
		a.block = make([]T, max(valueCount, blockSize))
	}
	values := a.block[:valueCount:valueCount]
	a.block = a.block[valueCount:]
	return values
}

// AllocateValue returns a pointer to a zero value. It reuses a recycled value if any exists.
func (a *Allocator[T]) AllocateValue() *T {
	lastIndex := len(a.recycledValues) - 1
	if lastIndex < 0 {
		return &a.AllocateSlice(1)[0]
	}
	value := a.recycledValues[lastIndex]
	a.recycledValues = a.recycledValues[:lastIndex]
	var zeroValue T
	*value = zeroValue
	return value
}

// RecycleValue adds value to the free list of AllocateValue. No other reference to value may remain.
func (a *Allocator[T]) RecycleValue(value *T) { a.recycledValues = append(a.recycledValues, value) }
