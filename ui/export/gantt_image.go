package export

import (
	"fmt"
	"slices"

	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/ui/export/internal/svg"
)

// ChartOptions selects the state, the time range, the lanes and the jobs that a Gantt chart shows.
type ChartOptions struct {
	// Until is the last time to simulate, or sim.Never. If jobs remain at that time, the chart includes the plan.
	Until sim.Time
	// From and To limit the time axis. A value of 0 selects the limit automatically.
	From, To sim.Time
	// Lanes limits the lane axis. The zero Range selects all lanes.
	Lanes sim.Range
	// Filter, if not nil, draws the other jobs in gray, and omits them from the list of waiting jobs.
	Filter *JobFilter
	// IsStacked arranges the runs of a comparison in one column.
	IsStacked bool
	// HideDecisions, if not nil, removes the decisions at Until from the snapshot of the run that has initialPolicy.
	// The chart then shows no metric, and no preemption at Until.
	HideDecisions func(initialPolicy string, snapshot *view.Snapshot)
}

// A JobFilter selects the jobs that a Gantt chart shows in color.
type JobFilter struct {
	// Text describes the filter in the legend.
	Text string
	// IsMatch tests a job of the run that has initialPolicy.
	IsMatch func(initialPolicy string, job *sim.Job) bool
}

// A ganttExporter writes the Gantt chart of one run as an image.
type ganttExporter struct {
	*ganttPanel
	output *exportContext
}

func newGanttExporter(output *exportContext) exporter {
	return ganttExporter{ganttPanel: newGanttPanel(output.runInfo, 1, output.chartOptions), output: output}
}

func (e ganttExporter) finishFile() error {
	svgDocument, err := newGanttFigure(1, e.ganttPanel).renderImage(e.run.Scenario.Title, e.formatSubtitle())
	if err != nil {
		return err
	}
	return writeImage(e.output.writer, e.output.path, svgDocument)
}

// A ganttFigure is a grid of panels with one time range and one legend.
type ganttFigure struct {
	panels      []*ganttPanel
	columnCount int
	// columnWidth includes the lane labels. area is the horizontal extent of each chart, relative to its column.
	columnWidth  svg.Px
	area         svg.PlotArea
	isRasterized bool
}

// selectColumnCount returns the number of columns in which runCount panels best fill a wide slide.
func selectColumnCount(runCount int) int {
	if runCount == 3 || runCount > 4 {
		return 3
	}
	return min(runCount, 2)
}

// newGanttFigure adds the plans to panels, whose runs must have stopped, and aligns their charts. If any chart is
// rasterized, all charts are rasterized.
func newGanttFigure(columnCount int, panels ...*ganttPanel) *ganttFigure {
	const narrowColumnWidth = 560
	figure := &ganttFigure{panels: panels, columnCount: columnCount, columnWidth: ganttWidth}
	if columnCount > 1 {
		figure.columnWidth = narrowColumnWidth
	}
	addPlans(panels)
	removeUnusedResources(panels)
	var charts []*ganttChart
	for _, panel := range panels {
		charts = append(charts, panel.charts...)
	}
	figure.isRasterized = slices.ContainsFunc(charts, func(chart *ganttChart) bool { return chart.density != nil })
	if figure.isRasterized {
		for _, chart := range charts {
			chart.rasterizeSpans()
		}
	}
	figure.area = alignGanttCharts(charts, figure.columnWidth)
	return figure
}

// renderImage returns an SVG document with a heading above the panels, or an error if ChartOptions.From is after
// the end of every run.
func (f *ganttFigure) renderImage(title, subtitle string) (string, error) {
	chart := f.panels[0].charts[0]
	if chart.options.From > 0 && max(chart.endTime, chart.options.To) <= chart.options.From {
		return "", fmt.Errorf("the chart begins at %s, and no job runs after that time",
			chart.getClock().Format(chart.options.From))
	}
	canvas := &svg.Canvas{Width: f.columnWidth * svg.Px(f.columnCount), Title: "Gantt chart: " + title}
	f.drawPanels(canvas, canvas.DrawHeading(f.area.Left, title, subtitle))
	return canvas.String(), nil
}

// drawPanels draws the panels and the legend below topY, and sets canvas.Height.
func (f *ganttFigure) drawPanels(canvas *svg.Canvas, topY svg.Px) {
	canvas.AddMarkup(patternDefinitions)
	var legend []svg.LegendEntry
	for rowPanels := range slices.Chunk(f.panels, f.columnCount) {
		rowTop, isLastRow := topY, slices.Contains(rowPanels, f.panels[len(f.panels)-1])
		for columnIndex, panel := range rowPanels {
			canvas.DrawColumn(f.columnWidth*svg.Px(columnIndex), f.columnWidth, func() {
				bottomY, panelLegend := panel.drawCharts(canvas, f.area, rowTop, isLastRow)
				topY = max(topY, bottomY)
				legend = mergeLegends(legend, panelLegend)
			})
		}
	}
	if f.isRasterized {
		legend = append(legend, canvas.NewSwatch("idle", idleColor.String()))
	} else if len(legend) == 1 && legend[0].Label == sim.Work.String() {
		legend = nil
	}
	if filter := f.panels[0].options.Filter; filter != nil {
		label := svg.TruncateText("does not match "+filter.Text, f.area.Width())
		legend = append(legend, canvas.NewSwatch(label, excludedJobColor.String()))
	}
	canvas.Height = canvas.DrawLegend(f.area.Left, topY, legend) + 4
	if f.isRasterized {
		canvas.AppendFootnote(f.area.Left, "Each pixel blends the colors of all the spans that overlap it.")
	}
}

// mergeLegends appends to legend each of additions whose label is not yet in legend.
func mergeLegends(legend, additions []svg.LegendEntry) []svg.LegendEntry {
	for _, addition := range additions {
		if !slices.ContainsFunc(legend,
			func(legendEntry svg.LegendEntry) bool { return legendEntry.Label == addition.Label }) {
			legend = append(legend, addition)
		}
	}
	return legend
}

// alignGanttCharts sets the time range of charts to their union, and returns the intersection of their plot areas.
func alignGanttCharts(charts []*ganttChart, width svg.Px) svg.PlotArea {
	startTime, endTime, hasPlan := sim.Never, sim.Time(0), false
	for _, chart := range charts {
		startTime, endTime = min(startTime, chart.startTime), max(endTime, chart.endTime)
		hasPlan = hasPlan || chart.snapshot != nil
	}
	commonArea := svg.PlotArea{Rect: svg.Rect{Right: width}}
	for _, chart := range charts {
		chart.startTime, chart.endTime = startTime, endTime
		area := chart.computePlotArea(width, hasPlan)
		commonArea.Left, commonArea.Right = max(commonArea.Left, area.Left), min(commonArea.Right, area.Right)
		commonArea.XAxis = area.XAxis
	}
	return commonArea
}
