package container

// maxLoopLength is the number of elements up to which a loop moves them faster than a call of copy.
const maxLoopLength = 12

// Insert is slices.Insert for one element. It is faster near the end of elements.
func Insert[T any](elements []T, index int, element T) []T {
	elements = append(elements, element)
	if tail := elements[index:]; len(tail) > maxLoopLength {
		copy(tail[1:], tail)
		tail[0] = element
	} else {
		for i := range tail {
			tail[i], element = element, tail[i]
		}
	}
	return elements
}

// Delete is slices.Delete for one element, but does not clear the vacated element. It is faster near the end of
// elements.
func Delete[T any](elements []T, index int) []T {
	if tail := elements[index:]; len(tail) > maxLoopLength {
		copy(tail, tail[1:])
	} else {
		for i := 1; i < len(tail); i++ {
			tail[i-1] = tail[i]
		}
	}
	return elements[:len(elements)-1]
}
