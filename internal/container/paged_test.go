package container_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"schedlab/internal/container"
)

func TestPagedArrayClonesEqualIndependentSlices(t *testing.T) {
	type version struct {
		array    container.PagedArray[[]int]
		expected []int
	}
	unshareElement := func(element *[]int) { *element = slices.Clone(*element) }
	versions := []*version{{array: container.PagedArray[[]int]{UnshareElement: unshareElement}}}
	rng := rand.New(rand.NewPCG(1, 2))
	for stepIndex := 1; stepIndex < 20_000; stepIndex++ {
		current := versions[rng.IntN(len(versions))]
		switch operation := rng.IntN(500); {
		case operation < 200 || len(current.expected) == 0:
			current.array.AppendZero()
			current.expected = append(current.expected, 0)
		case operation == 200:
			versions = append(versions, &version{current.array.Clone(), slices.Clone(current.expected)})
		case operation == 201:
			for index := range len(current.expected) / 2 {
				*current.array.GetMutable(int32(index)), current.expected[index] = nil, 0
			}
			current.array.ReleaseUnusedPages(func(element *[]int) bool { return *element != nil })
		default:
			index := rng.IntN(len(current.expected))
			element := current.array.GetMutable(int32(index))
			*element, current.expected[index] = append((*element)[:0], stepIndex), stepIndex
		}
	}
	for versionIndex, current := range versions {
		actual := make([]int, current.array.Len())
		for index := range actual {
			copy(actual[index:], *current.array.GetReadOnly(int32(index)))
		}
		if !slices.Equal(actual, current.expected) {
			t.Fatalf("version %d is %v; expected %v", versionIndex, actual, current.expected)
		}
	}
}

func TestPagedQueueClonesEqualIndependentSlices(t *testing.T) {
	type version struct {
		queue    container.PagedQueue[int]
		expected []int
	}
	versions, rng, nextValue := []*version{{}}, rand.New(rand.NewPCG(3, 4)), 0
	for range 3000 {
		current := versions[rng.IntN(len(versions))]
		for range rng.IntN(200) {
			nextValue++
			current.queue.PushBack(nextValue)
			current.expected = append(current.expected, nextValue)
		}
		if rng.IntN(100) == 0 {
			versions = append(versions, &version{current.queue.Clone(), slices.Clone(current.expected)})
		}
		for range min(rng.IntN(200), len(current.expected)) {
			tail := *current.queue.GetElement(current.queue.Len() - 1)
			if head := current.queue.PopFront(); head != current.expected[0] ||
				tail != current.expected[len(current.expected)-1] {
				t.Fatalf("the queue is %d ... %d; expected %v", head, tail, current.expected)
			}
			current.expected = current.expected[1:]
		}
	}
}
