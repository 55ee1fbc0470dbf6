package pane

import (
	"math"

	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/sim/view/raster"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/theme"
	"schedlab/ui/tui/widget"
)

// A gantt draws the cells of one chart. Its x and y are terminal cells, and its rows are raster rows.
type gantt struct {
	theme *theme.Theme
	chart *frame.Chart
	// area is no larger than the raster.
	area          canvas.Area
	nowColumn     int
	selectedJobID string
}

func newGantt(ctx *widget.Context, area canvas.Area, chart *frame.Chart) *gantt {
	ganttChart := &gantt{
		theme:         ctx.Theme,
		chart:         chart,
		area:          area.Sub(0, 0, chart.Raster.ColumnCount, chart.Raster.RowCount/chart.RasterRowsPerCell),
		selectedJobID: ctx.Frame.Selection.JobID,
	}
	ganttChart.nowColumn = ganttChart.getColumn(chart.Now)
	return ganttChart
}

func (g *gantt) getColumn(simulationTime sim.Time) int {
	return int(math.Round(g.chart.Raster.TimeToX(simulationTime)))
}

func (g *gantt) getTopRow(y int) int { return y * g.chart.RasterRowsPerCell }

func (g *gantt) getLane(y int) int { return g.chart.Raster.RowToLane(g.getTopRow(y)) }

// startsLane reports whether every lane has whole terminal rows, and a lane other than the first starts with row y.
func (g *gantt) startsLane(y int) bool {
	hasWholeRows := g.chart.RasterRowsPerCell == 1 && g.chart.Raster.EndLane-g.chart.Raster.FirstLane <= g.area.H
	return hasWholeRows && y > 0 && g.getLane(y) != g.getLane(y-1)
}

// getHalfCells returns the same cell twice if RasterRowsPerCell is 1.
func (g *gantt) getHalfCells(x, y int) (topCell, bottomCell *raster.Cell) {
	return g.chart.Raster.CellAt(x, g.getTopRow(y)), g.chart.Raster.CellAt(x, g.getTopRow(y+1)-1)
}

// getDominantCell returns the top half of a terminal cell, unless the bottom half has more than twice its coverage.
func (g *gantt) getDominantCell(x, y int) *raster.Cell {
	topCell, bottomCell := g.getHalfCells(x, y)
	if bottomCell.TotalCoverage > 2*topCell.TotalCoverage {
		return bottomCell
	}
	return topCell
}

// hasSameTask reports whether the raster cell at column and row has the job and the task of cell. It is true left of
// the chart, so that a clipped job has no left edge.
func (g *gantt) hasSameTask(cell *raster.Cell, column, row int) bool {
	if column < 0 {
		return true
	}
	neighborCell := g.chart.Raster.CellAt(column, row)
	return cell.HasSameJob(neighborCell) && cell.Task == neighborCell.Task
}

func (g *gantt) computeCellStyle(cell *raster.Cell) theme.CellStyle {
	emphasis, divergentJobs := theme.Normal, g.chart.DivergentJobs
	switch {
	case cell.Job == nil || theme.IsAggregate(cell):
	case cell.Job.ID == g.selectedJobID:
		emphasis = theme.Highlighted
	case len(divergentJobs) > 0 && cell.Activity != sim.Reserved && !divergentJobs[cell.Job.Index]:
		emphasis = theme.Muted
	}
	return g.theme.ComputeCellStyle(cell, emphasis)
}

// computeRowStyle returns the style of the raster cell at column and row, which the filter may have excluded.
func (g *gantt) computeRowStyle(column, row int) theme.CellStyle {
	if isExcluded := g.chart.IsExcluded; isExcluded != nil && isExcluded[row*g.chart.Raster.ColumnCount+column] {
		return g.theme.ComputeExcludedStyle()
	}
	cell := g.chart.Raster.CellAt(column, row)
	cellStyle := g.computeCellStyle(cell)
	// A half row has no space for a line between two tasks of one job, so they alternate in brightness.
	if cellStyle.IsSolid && cell.Task > 0 && g.chart.RasterRowsPerCell > 1 && row%2 == 1 {
		cellStyle.HalfCellColor = g.theme.ComputeLaneBorderColor(cellStyle.HalfCellColor)
	}
	return cellStyle
}

// drawContent draws the history, the plan, the hypothetical span, the labels and the now line.
func (g *gantt) drawContent() {
	for y := range g.area.H {
		for x := range g.area.W {
			g.drawCell(x, y)
		}
	}
	for _, marker := range g.listVisibleMarkers() {
		g.drawMarkerLine(g.getColumn(marker.At))
	}
	if g.chart.HypotheticalSpan != nil {
		g.drawHypotheticalSpan(g.chart.HypotheticalSpan)
	} else {
		g.drawLabels()
	}
	g.drawSuspensions()
	for y := range g.area.H {
		style := canvas.Style{Fg: g.theme.Foreground, Bg: g.area.GetStyle(g.nowColumn, y).Bg}
		g.area.SetCell(g.nowColumn, y, "┃", style)
	}
}

func (g *gantt) drawCell(x, y int) {
	topCell, bottomCell := g.getHalfCells(x, y)
	cellStyle := g.computeRowStyle(x, g.getTopRow(y))
	if glyph := selectEndGlyph(topCell); glyph != "" &&
		(g.chart.Raster.IsStacked() || topCell.HasSameContent(bottomCell)) {
		g.area.SetCell(x, y, glyph, g.theme.ComputeLabelStyle(topCell, cellStyle))
		return
	}
	if bottomCell != topCell {
		if bottomStyle := g.computeRowStyle(x, g.getTopRow(y+1)-1); bottomStyle != cellStyle {
			g.drawHalfCells(x, y, cellStyle.HalfCellColor, bottomStyle.HalfCellColor)
			return
		}
	}
	glyph, style := cellStyle.Glyph, cellStyle.Style
	canBlend := g.theme.CanBlend()
	switch isLeftEdge := !g.hasSameTask(topCell, x-1, g.getTopRow(y)); {
	case cellStyle.Glyph == "" && cellStyle.Style.Bg == 0 && g.isLastRowOfLane(y):
		glyph, style = "▁", g.theme.Border
	case g.isBlended(topCell) && !canBlend && topCell.Activity == sim.Planned && topCell.TotalCoverage < 0.75:
		glyph = selectLevelGlyph(float64(topCell.TotalCoverage))
	case !cellStyle.IsSolid || topCell.Job == nil || g.isBlended(topCell) && topCell.Job.ID != g.selectedJobID:
	case topCell.Job.ID == g.selectedJobID && canBlend:
		glyph, style.Fg = g.selectOutlineGlyph(x, y), g.theme.ComputeLabelStyle(topCell, cellStyle).Fg
		if glyph == "" && g.startsLane(y) {
			glyph, style.Fg = "▔", g.theme.ComputeLaneBorderColor(style.Bg)
		}
	case isLeftEdge && canBlend:
		glyph, style.Fg = "▏", g.theme.Background
	case isLeftEdge:
		glyph = "▐"
	case y == 0:
	case canBlend && g.startsLane(y) && g.hasSameTask(topCell, x, y-1):
		glyph, style.Fg = "▔", g.theme.ComputeLaneBorderColor(style.Bg)
	case canBlend && g.startsLane(y) && g.area.GetStyle(x, y-1).Bg == style.Bg:
		glyph, style.Fg = "▔", g.theme.Background
	case !canBlend && glyph == "█" && (g.startsLane(y) || !g.hasSameTask(topCell, x, y-1)):
		glyph = "▇"
	}
	g.area.SetCell(x, y, glyph, style)
}

// outlineGlyphs is indexed by the vertical and the horizontal edge mask of a cell.
// In a mask, bit 0 is the top or left edge, and bit 1 the bottom or right edge.
var outlineGlyphs = [4][4]string{
	{"", "│", "│", "│"},
	{"─", "╭", "╮", "│"},
	{"─", "╰", "╯", "│"},
	{"─", "─", "─", "•"},
}

// selectOutlineGlyph returns the part of the selected job's outline at x and y.
func (g *gantt) selectOutlineGlyph(x, y int) string {
	cell := g.getDominantCell(x, y)
	computeEdgeMask := func(deltaX, deltaY int) int {
		mask := 0
		for bit, sign := range [...]int{-1, 1} {
			neighborX, neighborY := x+sign*deltaX, y+sign*deltaY
			isOutside := neighborX < 0 || neighborY < 0 || neighborY >= g.area.H
			if isOutside || neighborX < g.area.W && !g.hasSameTask(cell, neighborX, g.getTopRow(neighborY)) {
				mask |= 1 << bit
			}
		}
		return mask
	}
	return outlineGlyphs[computeEdgeMask(0, 1)][computeEdgeMask(1, 0)]
}

// drawHalfCells does not paint an idle half, because the terminal's background may differ from the theme's.
func (g *gantt) drawHalfCells(x, y int, topColor, bottomColor canvas.Color) {
	switch g.theme.Background {
	case topColor:
		g.area.SetCell(x, y, "▄", canvas.Style{Fg: bottomColor})
	case bottomColor:
		g.area.SetCell(x, y, "▀", canvas.Style{Fg: topColor})
	default:
		g.area.SetCell(x, y, "▀", canvas.Style{Fg: topColor, Bg: bottomColor})
	}
}

// listVisibleMarkers returns nil if the markers are so dense that they would hide the jobs.
func (g *gantt) listVisibleMarkers() []view.TimeMarker {
	const minColumnsPerMarker = 4
	if len(g.chart.Markers) > g.area.W/minColumnsPerMarker {
		return nil
	}
	return g.chart.Markers
}

// drawMarkerLine draws a dotted vertical line through column x. It is dark where it crosses a job's colour.
func (g *gantt) drawMarkerLine(x int) {
	for y := 0; y < g.area.H && x >= 0 && x < g.area.W; y++ {
		cell, style := g.getDominantCell(x, y), g.theme.Warning.WithBackground(g.area.GetStyle(x, y).Bg)
		if cell.Activity.IsProductive() && g.theme.CanBlend() {
			style = g.theme.ComputeLabelStyle(cell, g.computeCellStyle(cell))
		}
		g.area.SetCell(x, y, "┆", style)
	}
}

// computeSpanArea returns the cells right of the now line that span covers on lanes. It is at least one cell in size.
func (g *gantt) computeSpanArea(span *sim.Span, lanes sim.Range) canvas.Area {
	viewport, rowsPerCell := g.chart.Raster.Viewport, float64(g.chart.RasterRowsPerCell)
	roundToCell := func(position float64) int { return int(math.Round(min(max(position, -1), canvas.MaxSize+1))) }
	leftX := max(roundToCell(viewport.TimeToX(span.From)), g.nowColumn+1)
	rightX := roundToCell(viewport.TimeToX(span.To))
	topY := roundToCell(viewport.LaneToY(int(lanes.Lo)) / rowsPerCell)
	bottomY := roundToCell(viewport.LaneToY(int(lanes.Hi)) / rowsPerCell)
	if topY == g.area.H && int(lanes.Lo) < viewport.EndLane {
		topY--
	}
	return g.area.Sub(leftX, topY, max(rightX-leftX, 1), max(bottomY-topY, 1))
}

// drawHypotheticalSpan draws span over the plan, marks its collisions however short, and then draws all labels.
func (g *gantt) drawHypotheticalSpan(span *sim.Span) {
	glyph, style := "▒", canvas.Style{Fg: g.theme.GetJobColor(span.Job)}
	if g.theme.CanTint() {
		glyph, style = "┄", style.WithBackground(g.theme.ComputeTint(style.Fg, 0.3))
	}
	var tallestArea canvas.Area
	for _, area := range g.listHypotheticalAreas(span, span) {
		area.Fill(glyph, style)
		if area.H > tallestArea.H {
			tallestArea = area
		}
	}
	collisionStyle := g.theme.Error.WithBackground(g.theme.ComputeTint(g.theme.Error.Fg, 0.12))
	for _, collision := range g.chart.Collisions {
		for _, area := range g.listHypotheticalAreas(span, &collision) {
			area.Fill("╳", collisionStyle)
			if collision.Label != "" && area.H > 1 {
				drawFittingLabel(area, area.H-2, []string{" lacks " + collision.Label + " "}, collisionStyle.WithBold())
			}
		}
	}
	g.drawLabels()
	jobLabel := " " + span.Job.ID
	labels := []string{jobLabel + " if it started now ", jobLabel + " if now ", jobLabel + "? "}
	labelStyle := canvas.Style{Fg: g.theme.Foreground, Bg: style.Bg, Bold: true}
	drawFittingLabel(tallestArea, tallestArea.H-1, labels, labelStyle)
}
