package profile

import "schedlab/sim"

// A Shape is the rectangle that a request occupies in a profile.
type Shape struct {
	NodeCount int32
	Duration  sim.Time
}

func (s Shape) fitsWithin(bounds Shape) bool {
	return s.NodeCount <= bounds.NodeCount && s.Duration <= bounds.Duration
}

// A Frontier is the Pareto frontier of a set of shapes: the shapes that no other shape dominates in both dimensions. If
// any shape of the set fits in a gap, a shape on the frontier also fits. It is sorted by ascending NodeCount, and
// therefore by descending Duration.
type Frontier []Shape

// FitsWithin reports whether some shape of f is at most as large as bounds in both dimensions.
func (f Frontier) FitsWithin(bounds Shape) bool {
	for _, shape := range f {
		if shape.NodeCount > bounds.NodeCount {
			break
		}
		if shape.Duration <= bounds.Duration {
			return true
		}
	}
	return false
}

// AddShape adds shape to the set, in place.
func (f *Frontier) AddShape(shape Shape) {
	shapes, firstIndex := *f, 0
	for firstIndex < len(shapes) && shapes[firstIndex].NodeCount < shape.NodeCount {
		firstIndex++
	}
	if firstIndex > 0 && shapes[firstIndex-1].Duration <= shape.Duration ||
		shapes[firstIndex:].FitsWithin(shape) {
		return
	}
	endIndex := firstIndex
	for endIndex < len(shapes) && shapes[endIndex].Duration >= shape.Duration {
		endIndex++
	}
	if endIndex == firstIndex {
		shapes = append(shapes, shape)
		copy(shapes[firstIndex+1:], shapes[firstIndex:])
	} else if endIndex > firstIndex+1 {
		shapes = append(shapes[:firstIndex+1], shapes[endIndex:]...)
	}
	shapes[firstIndex] = shape
	*f = shapes
}

// AddFrontier adds the shapes of source to the set, in place.
func (f *Frontier) AddFrontier(source Frontier) {
	for _, shape := range source {
		f.AddShape(shape)
	}
}
