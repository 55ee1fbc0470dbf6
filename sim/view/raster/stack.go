package raster

import (
	"cmp"
	"slices"

	"schedlab/sim"
)

// A Block is one rectangle of a span that shares its lane.
type Block struct {
	Span *sim.Span
	// Top and Bottom are in lanes: 2.5 is the middle of lane 2.
	Top, Bottom float64
}

// StackSpans divides each of the lanes among spans, whose Amounts must not be nil, in proportion to resource. A span
// has a constant offset, which a directly following span of the same job retains. If no free interval is large enough,
// a span has several blocks. A span's blocks do not depend on spans that start later.
func StackSpans(spans []sim.Span, resource *sim.Resource, lanes sim.Range) []Block {
	spansByLane := make([][]*sim.Span, lanes.Len())
	for i := range spans {
		if span := &spans[i]; span.Amounts[resource.Index] > 0 {
			for laneIndex := range span.Lanes.Intersect(sim.NodeSet{lanes}).All() {
				spansByLane[laneIndex-int(lanes.Lo)] = append(spansByLane[laneIndex-int(lanes.Lo)], span)
			}
		}
	}
	var blocks []Block
	for i, laneSpans := range spansByLane {
		laneIndex := int(lanes.Lo) + i
		stack := laneStack{laneIndex: laneIndex, resourceIndex: resource.Index,
			capacity: resource.GetCapacity(laneIndex)}
		blocks = stack.appendBlocks(blocks, laneSpans)
	}
	return blocks
}

// An extent is the range [offset, endOffset) of a lane's resource that is allocated to span.
type extent struct {
	span              *sim.Span
	offset, endOffset int64
}

// A laneStack assigns the extents of one lane, in order of time.
type laneStack struct {
	laneIndex, resourceIndex int
	capacity                 int64
	// activeExtents is in ascending order of offset.
	activeExtents []extent
}

// appendBlocks appends the blocks of spans, which it sorts, to blocks.
func (s *laneStack) appendBlocks(blocks []Block, spans []*sim.Span) []Block {
	slices.SortStableFunc(spans, compareStackOrder)
	for len(spans) > 0 {
		now, startCount := spans[0].From, 1
		for startCount < len(spans) && spans[startCount].From == now {
			startCount++
		}
		newSpans := slices.DeleteFunc(spans[:startCount], s.continueExtents)
		spans = spans[startCount:]
		s.activeExtents = slices.DeleteFunc(s.activeExtents,
			func(activeExtent extent) bool { return activeExtent.span.To <= now })
		for _, span := range newSpans {
			s.allocateExtents(span)
		}
		for _, activeExtent := range s.activeExtents {
			if activeExtent.span.From == now {
				blocks = append(blocks, Block{Span: activeExtent.span, Top: s.convertToLanes(activeExtent.offset),
					Bottom: s.convertToLanes(activeExtent.endOffset)})
			}
		}
	}
	return blocks
}

func (s *laneStack) convertToLanes(amount int64) float64 {
	return float64(s.laneIndex) + float64(amount)/float64(s.capacity)
}

// compareStackOrder orders spans by start, then jobs by arrival, and then the spans without a job, longest first.
func compareStackOrder(a, b *sim.Span) int {
	switch {
	case a.From != b.From:
		return cmp.Compare(a.From, b.From)
	case a.Job != nil && b.Job != nil:
		return cmp.Compare(a.Job.Index, b.Job.Index)
	case a.Job != nil:
		return -1
	case b.Job != nil:
		return 1
	}
	return cmp.Compare(b.To, a.To)
}

// continueExtents transfers to span the extents of its job's preceding span, and reports whether there were any.
func (s *laneStack) continueExtents(span *sim.Span) bool {
	var previousSpan *sim.Span
	for i, activeExtent := range s.activeExtents {
		if previousSpan == nil && s.isContinuation(activeExtent.span, span) {
			previousSpan = activeExtent.span
		}
		if activeExtent.span == previousSpan {
			s.activeExtents[i].span = span
		}
	}
	return previousSpan != nil
}

func (s *laneStack) isContinuation(previousSpan, nextSpan *sim.Span) bool {
	return previousSpan.To == nextSpan.From && previousSpan.Job != nil && nextSpan.Job != nil &&
		previousSpan.Job.Index == nextSpan.Job.Index &&
		previousSpan.Amounts[s.resourceIndex] == nextSpan.Amounts[s.resourceIndex]
}

// getGap returns the free range before the active extent at extentIndex, which may be len(s.activeExtents).
func (s *laneStack) getGap(extentIndex int) (offset, endOffset int64) {
	endOffset = s.capacity
	if extentIndex > 0 {
		offset = s.activeExtents[extentIndex-1].endOffset
	}
	if extentIndex < len(s.activeExtents) {
		endOffset = s.activeExtents[extentIndex].offset
	}
	return offset, endOffset
}

// allocateExtents assigns span the first gap that is large enough (first fit), or else splits span across several gaps.
func (s *laneStack) allocateExtents(span *sim.Span) {
	remainingAmount, firstIndex := span.Amounts[s.resourceIndex], 0
	for extentIndex := range len(s.activeExtents) + 1 {
		if offset, endOffset := s.getGap(extentIndex); endOffset-offset >= remainingAmount {
			firstIndex = extentIndex
			break
		}
	}
	for extentIndex := firstIndex; extentIndex <= len(s.activeExtents) && remainingAmount > 0; extentIndex++ {
		if offset, endOffset := s.getGap(extentIndex); endOffset > offset {
			amount := min(remainingAmount, endOffset-offset)
			s.activeExtents = slices.Insert(s.activeExtents, extentIndex,
				extent{span: span, offset: offset, endOffset: offset + amount})
			remainingAmount -= amount
		}
	}
}
