package dialog

import (
	"fmt"
	"slices"

	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// drawOverview draws the metrics and the longest jobs on the left of area, and the charts on the right.
func (r *Results) drawOverview(ctx *widget.Context, area canvas.Area) {
	const metricNameWidth, minJobsHeight = 26, 7
	metricsWidth := max(metricNameWidth+(frame.MaxMetricsHeadingWidth+2)*len(ctx.Frame.Runs), area.W/3)
	leftArea, rightArea := area.SplitLeft(min(metricsWidth, area.W*2/3))
	metricsArea, jobsArea := leftArea.SplitTop(min(len(r.results.Metrics.Rows)+3, leftArea.H-minJobsHeight))
	r.drawMetrics(ctx, metricsArea)
	r.drawTable(ctx, jobsArea, "Longest "+r.results.Measure+"s")
	r.drawCharts(ctx, rightArea)
}

func (r *Results) drawMetrics(ctx *widget.Context, area canvas.Area) {
	title, metrics := "Results of the whole run", r.results.Metrics
	if extent := ctx.Frame.Extent; !extent.IsFinal {
		title = "Results up to " + ctx.Frame.Clock().Format(extent.SimulatedUntil)
	}
	if ctx.Frame.Filter.Text != "" {
		title += ", all jobs"
	}
	interior := ctx.DrawBox(area, title, false).InsetRegion(1, 0)
	overflowCount := max(len(metrics.Rows)+1-interior.H, 0)
	r.firstMetricIndex = min(max(r.firstMetricIndex, 0), overflowCount)
	visibleRows := metrics.Rows[min(r.firstMetricIndex, len(metrics.Rows)):]
	ctx.NewFlowLayout(interior, 0).AddTable(view.Table{Header: metrics.Header, Rows: visibleRows})
	if hiddenCount := overflowCount - r.firstMetricIndex; hiddenCount > 0 {
		area.DrawTextRight(area.W-2, area.H-1, fmt.Sprintf(" pgdn: %d more ", hiddenCount), ctx.Theme.Faint)
	}
	ctx.Mouse.AddWheelTarget(area, func(direction int) { r.firstMetricIndex += direction })
}

// A resultChart is one box of the overview. drawContent returns the number of rows that do not fit.
type resultChart struct {
	title       string
	drawContent func(interior canvas.Area) (hiddenRowCount int)
}

// listCharts returns the charts in descending order of importance.
func (r *Results) listCharts(ctx *widget.Context) []resultChart {
	measure := r.results.Measure
	charts := []resultChart{{"Jobs by " + measure + ", up to", func(interior canvas.Area) int {
		drawHistogram(ctx, interior, r.results.Histogram)
		return 0
	}}}
	addBars := func(title string, bars view.Bars) {
		if len(bars) > 0 {
			charts = append(charts, resultChart{title, func(interior canvas.Area) int {
				ctx.NewFlowLayout(interior, 0).AddBars(bars)
				return len(bars) - interior.H
			}})
		}
	}
	addBars("Mean "+measure+" by size", r.results.MeanBySize)
	addBars("Mean "+measure+" by user", r.results.MeanByUser)
	return append(charts, resultChart{"Utilization, whole run", func(interior canvas.Area) int {
		drawRunUtilization(ctx, interior)
		return 0
	}})
}

// drawCharts arranges as many charts as fit in a grid. A chart that is alone in the last row spans its width.
func (r *Results) drawCharts(ctx *widget.Context, area canvas.Area) {
	const minChartWidth, minChartHeight = 40, 6
	columnCount := min(max(area.W/minChartWidth, 1), 2)
	charts := r.listCharts(ctx)
	if len(charts) <= 2 {
		columnCount = 1
	}
	rowCount := min((len(charts)+columnCount-1)/columnCount, max(area.H/minChartHeight, 1))
	for rowIndex, rowCharts := range slices.Collect(slices.Chunk(charts, columnCount))[:rowCount] {
		topY, bottomY := rowIndex*area.H/rowCount, (rowIndex+1)*area.H/rowCount
		for columnIndex, chart := range rowCharts {
			leftX, rightX := columnIndex*area.W/len(rowCharts), (columnIndex+1)*area.W/len(rowCharts)
			box := area.Sub(leftX, topY, rightX-leftX, bottomY-topY)
			ctx.DrawOverflowCount(box, chart.drawContent(ctx.DrawBox(box, chart.title, false).InsetRegion(1, 0)))
		}
	}
}

// drawHistogram draws the first bin, whose bound is 0, and the range from the first to the last non-empty positive bin.
func drawHistogram(ctx *widget.Context, area canvas.Area, histogram []frame.HistogramBin) {
	const maxBinWidth = 10
	positiveBins := histogram[1:]
	for len(positiveBins) > 0 && positiveBins[0].JobCount == 0 {
		positiveBins = positiveBins[1:]
	}
	for len(positiveBins) > 0 && positiveBins[len(positiveBins)-1].JobCount == 0 {
		positiveBins = positiveBins[:len(positiveBins)-1]
	}
	bins := slices.Concat(histogram[:1], positiveBins)
	maxCount := 0.0
	for _, bin := range bins {
		maxCount = max(maxCount, float64(bin.JobCount))
	}
	binWidth, columns := min(area.W/len(bins), maxBinWidth), area.Sub(0, 1, area.W, area.H-2)
	for i, bin := range bins {
		jobCount, label := float64(bin.JobCount), bin.UpperBound.String()
		if bin.UpperBound == sim.Never {
			label = "more"
		}
		column := columns.Sub(i*binWidth, 0, binWidth-1, columns.H)
		widget.DrawColumnChart(column, slices.Repeat([]float64{jobCount}, binWidth), maxCount, ctx.Theme.Accent)
		labels := area.Sub(i*binWidth, 0, max(binWidth-1, 1), area.H)
		labels.DrawText(0, area.H-1, label, ctx.Theme.Faint)
		columnHeight := int(sim.DivideOrZero(jobCount, maxCount)*float64(columns.H) + 0.999)
		labels.DrawText(0, max(columns.H-columnHeight, 0), widget.FormatCompactCount(bin.JobCount), ctx.Theme.Text)
	}
}

func drawRunUtilization(ctx *widget.Context, area canvas.Area) {
	const axisWidth = 5
	currentFrame := ctx.Frame
	chartArea := area.Sub(axisWidth, 0, area.W-axisWidth, area.H-1)
	ctx.Query.RunLoadColumns = chartArea.W
	widget.DrawColumnChart(chartArea, currentFrame.RunLoad.BusyLanes,
		float64(currentFrame.MainRun().Layout.Capacity()), ctx.Theme.Accent)
	area.DrawText(0, 0, "100%", ctx.Theme.Faint)
	area.DrawText(axisWidth, area.H-1, currentFrame.Clock().Format(currentFrame.Extent.Start), ctx.Theme.Faint)
	area.DrawTextRight(area.W, area.H-1, currentFrame.Clock().Format(currentFrame.Extent.SimulatedUntil),
		ctx.Theme.Faint)
}
