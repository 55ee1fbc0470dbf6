package widget

import (
	"math"
	"slices"

	ntcanvas "github.com/NimbleMarkets/ntcharts/v2/canvas"
	"github.com/NimbleMarkets/ntcharts/v2/canvas/graph"
	"github.com/NimbleMarkets/ntcharts/v2/sparkline"

	"schedlab/sim/format"
	"schedlab/sim/view"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/theme"
)

// Only this file calls ntcharts. That library allocates gigabytes for a NaN or a point far outside its range, and
// panics at very small sizes, so every value is first normalized to [0, 1].

// clampToUnitInterval maps NaN to 0.
func clampToUnitInterval(value float64) float64 {
	if value > 0 {
		return min(value, 1)
	}
	return 0
}

// copyGlyphs copies the non-blank results of getGlyph to area.
func copyGlyphs(area canvas.Area, getGlyph func(x, y int) rune, style canvas.Style) {
	const blankBraille = 0x2800
	for y := range area.H {
		for x := range area.W {
			if glyph := getGlyph(x, y); glyph > ' ' && glyph != blankBraille {
				area.SetCell(x, y, string(glyph), style)
			}
		}
	}
}

// DrawColumnChart draws one column for each of values, from the left. maxValue corresponds to the height of area.
// Every positive value is visible.
func DrawColumnChart(area canvas.Area, values []float64, maxValue float64, style canvas.Style) {
	area = area.Sub(0, 0, len(values), area.H)
	if area.W < 1 || area.H < 1 {
		return
	}
	chart := sparkline.New(area.W, area.H, sparkline.WithMaxValue(1), sparkline.WithNoAutoMaxValue())
	for _, value := range values[:area.W] {
		height := clampToUnitInterval(value / maxValue)
		if height > 0 {
			height = max(height, 1/float64(8*area.H))
		}
		chart.Push(height)
	}
	chart.DrawColumnsOnly()
	copyGlyphs(area, func(x, y int) rune { return chart.Canvas.Cell(ntcanvas.Point{X: x, Y: y}).Rune }, style)
}

// An axisScale is the value range of one axis.
type axisScale struct {
	minValue, maxValue float64
	isLogarithmic      bool
}

func newAxisScale(isLogarithmic bool) axisScale {
	return axisScale{minValue: math.Inf(1), maxValue: math.Inf(-1), isLogarithmic: isLogarithmic}
}

func (s *axisScale) isValid(value float64) bool {
	return !math.IsNaN(value) && !math.IsInf(value, 0) && (!s.isLogarithmic || value > 0)
}

func (s *axisScale) includeValue(value float64) {
	s.minValue, s.maxValue = min(s.minValue, value), max(s.maxValue, value)
}

func (s *axisScale) normalizeValue(value float64) float64 {
	if s.isLogarithmic {
		return clampToUnitInterval(math.Log(value/s.minValue) / math.Log(s.maxValue/s.minValue))
	}
	return clampToUnitInterval((value - s.minValue) / (s.maxValue - s.minValue))
}

// drawPlot draws the lines of plot, with a legend above them and the limits of both axes.
func drawPlot(colorTheme *theme.Theme, area canvas.Area, plot view.Plot) {
	xScale, yScale := newAxisScale(false), newAxisScale(plot.HasLogYAxis)
	if !plot.HasLogYAxis {
		yScale.includeValue(0)
	}
	filterValidPoints := func(points []view.Point) []view.Point {
		return slices.DeleteFunc(slices.Clone(points), func(point view.Point) bool {
			return !xScale.isValid(point.X) || !yScale.isValid(point.Y)
		})
	}
	for _, line := range plot.Lines {
		for _, point := range filterValidPoints(line.Points) {
			xScale.includeValue(point.X)
			yScale.includeValue(point.Y)
		}
	}
	topLabel, bottomLabel := format.FormatNumber(yScale.maxValue), format.FormatNumber(yScale.minValue)
	margin := max(len(topLabel), len(bottomLabel))
	plotArea := area.Sub(margin+1, 1, area.W-margin-1, area.H-2)
	if plotArea.W < 4 || plotArea.H < 2 || xScale.minValue > xScale.maxValue {
		return
	}
	legendEnd := area.DrawText(0, 0, plot.YLabel, colorTheme.Faint)
	area.DrawTextRight(margin, 1, topLabel, colorTheme.Faint)
	area.DrawTextRight(margin, plotArea.H, bottomLabel, colorTheme.Faint)
	area.Sub(margin, 1, 1, plotArea.H).Fill("│", colorTheme.Border)
	area.DrawText(margin+1, area.H-1, format.FormatNumber(xScale.minValue), colorTheme.Faint)
	area.DrawTextRight(area.W, area.H-1, format.FormatNumber(xScale.maxValue)+" "+plot.XLabel, colorTheme.Faint)
	for i, line := range plot.Lines {
		if line.Name != "" {
			legendEnd = area.DrawText(legendEnd+2, 0, "─ "+line.Name, colorTheme.GetSeriesStyle(i))
		}
		drawPolyline(plotArea, filterValidPoints(line.Points), xScale, yScale, colorTheme.GetSeriesStyle(i))
	}
	for _, point := range filterValidPoints(plot.HighlightedPoints) {
		x := int(xScale.normalizeValue(point.X)*float64(plotArea.W-1) + 0.5)
		y := int((1-yScale.normalizeValue(point.Y))*float64(plotArea.H-1) + 0.5)
		plotArea.SetCell(x, y, "●", colorTheme.Warning.WithBold())
	}
}

// drawPolyline connects points on one Braille grid. The library's line chart would allocate a grid for each segment.
func drawPolyline(area canvas.Area, points []view.Point, xScale, yScale axisScale, style canvas.Style) {
	grid := graph.NewBrailleGrid(area.W, area.H, 0, 1, 0, 1)
	convertPoint := func(point view.Point) ntcanvas.Point {
		normalizedPoint := ntcanvas.Float64Point{X: xScale.normalizeValue(point.X), Y: yScale.normalizeValue(point.Y)}
		return grid.GridPoint(normalizedPoint)
	}
	for i, point := range points {
		for _, gridPoint := range graph.GetLinePoints(convertPoint(points[max(i-1, 0)]), convertPoint(point)) {
			grid.Set(gridPoint)
		}
	}
	glyphs := grid.BraillePatterns()
	copyGlyphs(area, func(x, y int) rune { return glyphs[y][x] }, style)
}
