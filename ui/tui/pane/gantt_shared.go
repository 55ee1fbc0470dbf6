package pane

import (
	"math"

	"schedlab/sim"
	"schedlab/sim/view/raster"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/theme"
)

// hasTallLanes reports whether jobs share lanes, and each lane has at least two terminal rows.
func (g *gantt) hasTallLanes() bool {
	chartRaster := g.chart.Raster
	return chartRaster.Resource != nil && g.area.H >= 2*(chartRaster.EndLane-chartRaster.FirstLane)
}

// isLastRowOfLane reports whether a lane of several terminal rows ends with the row y.
func (g *gantt) isLastRowOfLane(y int) bool {
	return g.hasTallLanes() && g.getLane(y+1) != g.getLane(y)
}

// selectEndGlyph returns the marker of a span that ends abnormally in cell, or "".
func selectEndGlyph(cell *raster.Cell) string {
	switch {
	case theme.IsAggregate(cell):
		return ""
	case cell.Interrupted:
		return "✗"
	case cell.Preempted:
		return "‖"
	}
	return ""
}

// drawSuspensions marks, in the last row of each of their lanes, the suspended jobs that cover no cell.
func (g *gantt) drawSuspensions() {
	chartRaster := g.chart.Raster
	if chartRaster.EndLane-chartRaster.FirstLane > g.area.H {
		return
	}
	visibleLanes := sim.NewNodeRange(chartRaster.FirstLane, chartRaster.EndLane)
	for _, span := range chartRaster.Suspensions {
		leftX, rightX := max(g.getColumn(span.From), 0), g.getColumn(min(span.To, chartRaster.To))
		if span.From >= g.chart.Now {
			leftX = max(leftX, g.nowColumn+1)
		}
		cell := theme.NewLegendCell(sim.Suspended)
		cell.Job = span.Job
		cellStyle := g.theme.ComputeCellStyle(cell, theme.Normal)
		for lane := range span.Lanes.Intersect(visibleLanes).All() {
			lastRow := int(math.Round(chartRaster.LaneToY(lane+1)))/g.chart.RasterRowsPerCell - 1
			line := g.area.Sub(leftX, lastRow, rightX-leftX, 1)
			line.Fill(cellStyle.Glyph, cellStyle.Style)
			labels := []string{" " + span.Job.ID + " suspended ", " " + span.Job.ID + " "}
			drawFittingLabel(line.Sub(1, 0, line.W-1, 1), 0, labels, g.theme.ComputeLabelStyle(cell, cellStyle))
		}
	}
}

// drawFittingLabel draws the first of labels that is narrower than area on its row y.
func drawFittingLabel(area canvas.Area, y int, labels []string, style canvas.Style) {
	for _, label := range labels {
		if canvas.MeasureWidth(label) < area.W {
			area.DrawText(0, y, label, style)
			return
		}
	}
}

// listHypotheticalAreas returns the cells that span covers on the lanes of subspan. On a tall shared lane, they are the
// bottom rows, in proportion to the amount of the chart's resource.
func (g *gantt) listHypotheticalAreas(span, subspan *sim.Span) []canvas.Area {
	var areas []canvas.Area
	chartRaster := g.chart.Raster
	if span.Amounts == nil || !g.hasTallLanes() {
		for _, lanes := range subspan.Lanes {
			areas = append(areas, g.computeSpanArea(subspan, lanes))
		}
		return areas
	}
	for lane := range subspan.Lanes.Intersect(sim.NewNodeRange(chartRaster.FirstLane, chartRaster.EndLane)).All() {
		area := g.computeSpanArea(subspan, sim.Range{Lo: int32(lane), Hi: int32(lane) + 1})
		fraction := sim.DivideOrZero(float64(span.Amounts[chartRaster.Resource.Index]),
			float64(chartRaster.Resource.GetCapacity(lane)))
		height := max(int(math.Round(fraction*float64(area.H))), 1)
		areas = append(areas, area.Sub(0, area.H-height, area.W, height))
	}
	return areas
}

// selectBracketGlyph returns one row of the bracket that spans a tall lane.
func selectBracketGlyph(isFirstRow, isLastRow bool) string {
	switch {
	case isFirstRow:
		return "┌"
	case isLastRow:
		return "└"
	}
	return "│"
}

// isBlended reports whether cell represents several jobs of a shared lane, or a fraction of a lane, and therefore has
// no edges.
func (g *gantt) isBlended(cell *raster.Cell) bool {
	const minSolidCoverage = 0.9
	return g.chart.Raster.Resource != nil && !g.chart.Raster.IsStacked() && cell.DominantCoverage < minSolidCoverage
}
