package export

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/view/raster"
	"schedlab/ui/export/internal/svg"
)

// countRectangles returns the approximate number of rectangles required to draw span.
func countRectangles(span sim.Span) int {
	if span.Amounts != nil {
		return span.Lanes.Len()
	}
	return len(span.Lanes)
}

// A spanShape is a span with its non-empty list of rectangles.
type spanShape struct {
	sim.Span
	rects []svg.Rect
}

// listSpanShapes returns the visible spans of g, with the spans on exclusive lanes first.
func (g *ganttChart) listSpanShapes(area svg.PlotArea) []spanShape {
	var shapes, suspensions []spanShape
	var sharedSpans []sim.Span
	for _, span := range g.spans {
		switch {
		case span.Amounts == nil || g.resource == nil:
			shapes = append(shapes, spanShape{span, g.computeSpanRects(area, span)})
		case span.Amounts[g.resource.Index] > 0:
			sharedSpans = append(sharedSpans, span)
		case span.Activity == sim.Suspended:
			suspensions = append(suspensions, spanShape{span, g.computeSuspensionRects(area, span)})
		}
	}
	shapeIndexBySpan := map[*sim.Span]int{}
	if len(sharedSpans) > 0 {
		for _, block := range raster.StackSpans(sharedSpans, g.resource, g.lanes) {
			shapeIndex, isListed := shapeIndexBySpan[block.Span]
			if !isListed {
				shapeIndex, shapes = len(shapes), append(shapes, spanShape{Span: *block.Span})
				shapeIndexBySpan[block.Span] = shapeIndex
			}
			shapes[shapeIndex].rects = append(shapes[shapeIndex].rects, g.computeRect(area, block))
		}
	}
	return slices.Concat(shapes, suspensions)
}

func (g *ganttChart) computeRect(area svg.PlotArea, block raster.Block) svg.Rect {
	return svg.Rect{
		Left: area.ValueToX(float64(block.Span.From)), Right: area.ValueToX(float64(block.Span.To)),
		Top: g.convertLaneToY(area, block.Top), Bottom: g.convertLaneToY(area, block.Bottom),
	}
}

// computeSuspensionRects returns a strip at the bottom of each lane of span, whose amount of g.resource is 0.
func (g *ganttChart) computeSuspensionRects(area svg.PlotArea, span sim.Span) []svg.Rect {
	const stripFraction = 0.2
	var rects []svg.Rect
	for laneIndex := range span.Lanes.All() {
		bottomY := float64(laneIndex + 1)
		strip := raster.Block{Span: &span, Top: bottomY - stripFraction, Bottom: bottomY}
		rects = append(rects, g.computeRect(area, strip))
	}
	return rects
}

// drawLaneBoundaries draws lines between shared lanes that are at least minLaneHeight high.
func (g *ganttChart) drawLaneBoundaries(canvas *svg.Canvas, area svg.PlotArea) {
	const minLaneHeight = 8
	if g.resource == nil || area.Height() < minLaneHeight*svg.Px(g.lanes.Len()) {
		return
	}
	for laneIndex := int(g.lanes.Lo) + 1; laneIndex < int(g.lanes.Hi); laneIndex++ {
		canvas.AddMarkup(`<path d="M%v %vH%v" stroke="%s" stroke-width=".8"/>`,
			area.Left, g.computeLaneY(area, laneIndex), area.Right, svg.SecondaryColor)
	}
}
