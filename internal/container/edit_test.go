package container_test

import (
	"slices"
	"testing"

	"schedlab/internal/container"
)

func TestInsertAndDeleteMatchPackageSlices(t *testing.T) {
	var elements []int
	for length := range 30 {
		for index := range length + 1 {
			expected := slices.Insert(slices.Clone(elements), index, -1)
			actual := container.Insert(slices.Clone(elements), index, -1)
			if !slices.Equal(actual, expected) {
				t.Fatalf("Insert at %d: got %v, expected %v", index, actual, expected)
			}
			if actual = container.Delete(actual, index); !slices.Equal(actual, elements) {
				t.Fatalf("Delete at %d: got %v, expected %v", index, actual, elements)
			}
		}
		elements = append(elements, length)
	}
}
