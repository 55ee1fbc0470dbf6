package pane

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/ui/chart"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/theme"
	"schedlab/ui/tui/widget"
)

// ChartOverheadHeight is the number of rows of a chart's borders and time axis.
const ChartOverheadHeight = 3

// DrawCharts divides area among the runs, and draws the Gantt chart of each. If the rows do not divide evenly, the
// first chart has no time axis, and shares the axis of the second.
func DrawCharts(ctx *widget.Context, area canvas.Area, host Host, isFocused bool) {
	height := (area.H + len(ctx.Frame.Runs) - 1) / len(ctx.Frame.Runs)
	missingRowCount := height*len(ctx.Frame.Runs) - area.H
	for runIndex := range ctx.Frame.Runs {
		box := area.Sub(0, runIndex*height-missingRowCount, area.W, height)
		drawChart(ctx, box, height-ChartOverheadHeight, runIndex, host, isFocused)
	}
}

// drawChart draws the Gantt chart of the run at runIndex in box, with rowCount rows above its time axis.
func drawChart(ctx *widget.Context, box canvas.Area, rowCount, runIndex int, host Host, isFocused bool) {
	run := &ctx.Frame.Runs[runIndex]
	title := formatChartTitle(ctx.Frame, run, box.W)
	laneAxis, body := ctx.DrawBox(box, title, isFocused).SplitLeft(measureLaneAxisWidth(run.Layout))
	body, timeAxis := body.SplitTop(rowCount)
	if body.W < 2 || body.H < 1 {
		return
	}
	ctx.Query.Charts[runIndex] = frame.ChartSize{
		ColumnCount:    body.W,
		RowCount:       body.H,
		AllowsHalfRows: ctx.Theme.CanBlend(),
	}
	if run.Chart == nil {
		return
	}
	ganttChart := newGantt(ctx, body, run.Chart)
	ganttChart.drawContent()
	drawLaneAxis(ctx, laneAxis, ganttChart, &run.Layout)
	if run.Resource != nil {
		ctx.Mouse.AddTarget(laneAxis.Sub(0, 0, laneAxis.W, ganttChart.area.H), widget.MouseHandler{
			OnClick: func(_, y int) { host.SelectNode(ganttChart.getLane(y)) },
		})
	}
	drawTimeAxis(ctx, timeAxis, ganttChart)
	drawLegend(box, ganttChart, canvas.MeasureWidth(title)+6)
	drawBackfillWindows(ctx, box, run)
	ctx.Mouse.AddTarget(ganttChart.area, newChartMouseHandler(ganttChart, host))
}

// formatChartTitle names the lanes or, in a comparison, the policy with as many metrics as fit in boxWidth.
func formatChartTitle(currentFrame *frame.Frame, run *frame.Run, boxWidth int) string {
	const titleMargin = 7
	title := widget.Capitalize(run.Layout.Unit) + "s"
	if currentFrame.HasComparison() {
		title = shortenPolicy(currentFrame, run.PolicySequence, boxWidth*2/5)
	}
	if run.Resource != nil {
		title += " by " + run.Resource.String()
	}
	if !currentFrame.HasComparison() || currentFrame.Narration.HidesDecisions {
		return title
	}
	waitText := "mean wait " + formatMean(currentFrame.Clock(), run, run.Totals.MeanWait)
	if run.Totals.CountActive() > 0 && run.Totals.MeasuredJobsChecksum != 0 {
		waitText += " so far"
	}
	for _, metricText := range []string{
		waitText,
		cmp.Or(run.Layout.ResponseName, "response") + " " +
			formatMean(currentFrame.Clock(), run, run.Totals.MeanResponse),
		"utilization " + formatUtilization(run.Utilization),
	} {
		if extendedTitle := title + " · " + metricText; canvas.MeasureWidth(extendedTitle)+titleMargin <= boxWidth {
			title = extendedTitle
		}
	}
	return title
}

// listAxisBands returns the bands of layout, or nil if each lane's name already begins with its band's name.
func listAxisBands(layout *sim.Layout) []sim.Band {
	for _, band := range layout.Bands {
		if !strings.HasPrefix(formatLaneLabel(layout, int(band.Lanes.Lo)), band.Name) || band.Name == "" {
			return layout.Bands
		}
	}
	return nil
}

func measureLaneAxisWidth(layout sim.Layout) int {
	const maxBandNameWidth = 8
	bandWidth := 0
	for _, band := range listAxisBands(&layout) {
		bandWidth = max(bandWidth, min(canvas.MeasureWidth(band.Name), maxBandNameWidth)+2)
	}
	return measureLaneLabelWidth(&layout) + bandWidth + 2
}

// formatLaneLabel returns the name of a shared lane, as reasons and backfill windows use it, or else the index.
func formatLaneLabel(layout *sim.Layout, lane int) string {
	if len(layout.Resources) > 0 {
		return ansi.Truncate(format.SanitizeText(layout.FormatLane(lane)), maxLaneNameWidth, "…")
	}
	return strconv.Itoa(lane)
}

func measureLaneLabelWidth(layout *sim.Layout) int {
	if len(layout.Resources) > 0 {
		return measureLaneNameWidth(layout)
	}
	return len(strconv.Itoa(layout.Lanes - 1))
}

// drawLaneAxis draws the lane labels, the bands, and a marker at the selected process or node.
func drawLaneAxis(ctx *widget.Context, axis canvas.Area, ganttChart *gantt, layout *sim.Layout) {
	bands, labelWidth := listAxisBands(layout), measureLaneLabelWidth(layout)
	viewport, selection := ganttChart.chart.Raster.Viewport, &ctx.Frame.Selection
	labelInterval, selectedLane := 1, -1
	if selection.Process != nil {
		selectedLane = selection.ProcessLane
	} else if selection.Node != nil {
		selectedLane = selection.Node.Lane
	}
	if viewport.EndLane-viewport.FirstLane > viewport.RowCount {
		labelInterval = 3
	}
	previousLane, previousBand := -1, -1
	for y := range ganttChart.area.H {
		lane := ganttChart.getLane(y)
		lastLane := max(ganttChart.getLane(y+1)-1, lane)
		if lane != previousLane && y%labelInterval == 0 {
			axis.DrawTextRight(axis.W-1, y, formatLaneLabel(layout, lane), ctx.Theme.Faint)
		}
		if ganttChart.hasTallLanes() {
			axis.SetCell(axis.W-1, y, selectBracketGlyph(lane != previousLane, ganttChart.isLastRowOfLane(y)),
				ctx.Theme.Faint)
		}
		if lane <= selectedLane && selectedLane <= lastLane && lane != previousLane {
			axis.SetCell(axis.W-1, y, "▸", ctx.Theme.Accent.WithBold())
		}
		previousLane = lane
		// A row belongs to the band of its last lane, so that a small final band is visible.
		bandIndex := slices.IndexFunc(bands, func(band sim.Band) bool { return int(band.Lanes.Hi) > lastLane })
		if bandIndex < 0 {
			continue
		}
		bracketX := axis.W - labelWidth - 2
		style := ctx.Theme.GetSeriesStyle(bandIndex % 2)
		axis.SetCell(bracketX, y, "│", style)
		if bandIndex != previousBand {
			axis.Sub(0, y, bracketX, 1).DrawTextRight(bracketX, 0, bands[bandIndex].Name, style.WithBold())
			axis.SetCell(bracketX, y, "┌", style)
		}
		previousBand = bandIndex
	}
}

// An axisLabeler draws the labels that overlap no earlier label.
type axisLabeler struct {
	axis       canvas.Area
	isOccupied []bool
}

func (l *axisLabeler) drawLabel(x int, text string, style canvas.Style) {
	endX := x + canvas.MeasureWidth(text)
	if x < 0 || endX > l.axis.W || slices.Contains(l.isOccupied[max(x-1, 0):endX+1], true) {
		return
	}
	l.axis.DrawText(x, 0, text, style)
	for columnIndex := x; columnIndex < endX; columnIndex++ {
		l.isOccupied[columnIndex] = true
	}
}

// drawTimeAxis labels the current time, the markers and the ticks, in that order of priority.
func drawTimeAxis(ctx *widget.Context, axis canvas.Area, ganttChart *gantt) {
	viewport, clock := ganttChart.chart.Raster.Viewport, ctx.Frame.Clock()
	labeler := &axisLabeler{axis: axis, isOccupied: make([]bool, axis.W+1)}
	nowLabel := "now " + clock.Format(ganttChart.chart.Now)
	switch width := canvas.MeasureWidth(nowLabel) + 2; {
	case ganttChart.nowColumn < 0:
		labeler.drawLabel(0, "← "+nowLabel, ganttChart.theme.Accent)
	case ganttChart.nowColumn >= axis.W:
		labeler.drawLabel(axis.W-width, nowLabel+" →", ganttChart.theme.Accent)
	case ganttChart.nowColumn+width > axis.W:
		labeler.drawLabel(ganttChart.nowColumn-width+1, nowLabel+" ▲", ganttChart.theme.Accent.WithBold())
	default:
		labeler.drawLabel(ganttChart.nowColumn, "▲ "+nowLabel, ganttChart.theme.Accent.WithBold())
	}
	for _, marker := range ganttChart.listVisibleMarkers() {
		labeler.drawLabel(ganttChart.getColumn(marker.At), "┆"+marker.Label, ganttChart.theme.Warning)
	}
	for _, marker := range ganttChart.listVisibleMarkers() {
		firstWord, _, _ := strings.Cut(marker.Label, " ") // The first word may fit where the whole label does not.
		labeler.drawLabel(ganttChart.getColumn(marker.At), "┆"+firstWord, ganttChart.theme.Warning)
	}
	for _, tick := range chart.ListTimeTicks(clock, viewport.From, viewport.To, viewport.ColumnCount) {
		labeler.drawLabel(ganttChart.getColumn(tick.At), "╵"+tick.Label, ganttChart.theme.Faint)
	}
}

// drawLegend lists the visible activities in the top border of box, right of the column minX.
func drawLegend(box canvas.Area, ganttChart *gantt, minX int) {
	var isVisible [sim.Window + 1]bool
	hasTimeLimit, hasPreemption := false, false
	for i := range ganttChart.chart.Raster.Cells {
		cell := &ganttChart.chart.Raster.Cells[i]
		isVisible[cell.Activity] = true
		hasPreemption = hasPreemption || cell.Preempted && !cell.Interrupted
		hasTimeLimit = hasTimeLimit || cell.Activity == sim.Planned && cell.Job != nil && cell.Job.Limit > 0
	}
	isVisible[sim.Suspended] = isVisible[sim.Suspended] || len(ganttChart.chart.Raster.Suspensions) > 0
	endX := box.W - 2
	if name := " ‖ preempted "; hasPreemption && endX-len(name) >= minX {
		endX = box.DrawTextRight(endX, 0, name, ganttChart.theme.Faint)
	}
	for activity := sim.Window; activity > sim.Idle; activity-- {
		name := " " + activity.String() + " "
		if activity == sim.Planned && hasTimeLimit {
			name = " to its limit "
		}
		if !isVisible[activity] || endX-len(name)-3 < minX {
			continue
		}
		endX = box.DrawTextRight(endX, 0, name, ganttChart.theme.Faint) - 2
		cell := theme.NewLegendCell(activity)
		cellStyle := ganttChart.theme.ComputeCellStyle(cell, theme.Normal)
		if activity == sim.Backfill {
			cellStyle.Glyph, cellStyle.Style = "«", ganttChart.theme.ComputeLabelStyle(cell, cellStyle)
		}
		box.SetCell(endX, 0, " ", canvas.Style{})
		box.SetCell(endX+1, 0, cellStyle.Glyph, cellStyle.Style)
	}
}

// drawBackfillWindows lists the windows in the bottom border of box, including the windows that are too small for the
// chart.
func drawBackfillWindows(ctx *widget.Context, box canvas.Area, run *frame.Run) {
	if ctx.Frame.Debugger != nil || len(run.Windows) == 0 {
		return
	}
	var descriptions []string
	for _, window := range run.Windows {
		descriptions = append(descriptions, window.Format(run.Layout.Unit))
	}
	border := box.Sub(0, box.H-1, box.W-2, 1)
	prefix := " could start now: "
	// A window with amounts is long, so the prefix is shortened and later windows are omitted to fit it.
	fitsBorder := func(texts []string) bool {
		return canvas.MeasureWidth(prefix+strings.Join(texts, " · "))+3 <= border.W
	}
	for _, shorterPrefix := range []string{" window: ", " "} {
		if run.Resource != nil && !fitsBorder(descriptions[:1]) {
			prefix = shorterPrefix
		}
	}
	for run.Resource != nil && len(descriptions) > 1 && !fitsBorder(descriptions) {
		descriptions = descriptions[:len(descriptions)-1]
	}
	x := border.DrawText(2, 0, prefix, ctx.Theme.Faint)
	border.DrawText(x, 0, strings.Join(descriptions, " · ")+" ", ctx.Theme.Success)
}

func newChartMouseHandler(ganttChart *gantt, host Host) widget.MouseHandler {
	viewport := ganttChart.chart.Raster.Viewport
	return widget.MouseHandler{
		OnClick: func(x, y int) {
			host.FocusChart()
			if job := ganttChart.getDominantCell(x, y).Job; job != nil {
				host.SelectJob(job, new(ganttChart.getLane(y)))
			}
		},
		OnDrag: func(_, deltaX, deltaY int) {
			lanesPerRow := max((viewport.EndLane-viewport.FirstLane)/ganttChart.area.H, 1)
			host.PanChart(-float64(deltaX)/float64(viewport.ColumnCount), -deltaY*lanesPerRow)
		},
		OnWheel: func(x, y, direction int, hasModifier bool) {
			if factor := math.Pow(1.4, float64(direction)); hasModifier {
				host.ZoomLanes(factor*factor, ganttChart.getLane(y))
			} else {
				host.ZoomTime(factor, viewport.ColumnToTime(x))
			}
		},
	}
}
