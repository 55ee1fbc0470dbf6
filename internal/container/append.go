package container

// AppendDoubling is append with a growth factor of 2. The built-in factor of 1.25 copies a large slice five times.
func AppendDoubling[T any](elements []T, element T) []T {
	if len(elements) == cap(elements) {
		elements = append(make([]T, 0, 2*len(elements)+1), elements...)
	}
	return append(elements, element)
}
