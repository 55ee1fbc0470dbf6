package export

import (
	"slices"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/study"
	"schedlab/scenarios/analysis/theory"
	"schedlab/sim"
	"schedlab/ui/export/internal/svg"
)

// The colors of the report's time series.
const (
	utilizationSeries svg.Series = 0
	queueLengthSeries svg.Series = 3
)

// A runPage is the data of the template "run".
type runPage struct {
	pageCommon
	JobCounts                   string
	HeadlineMetrics, AllMetrics sim.Metrics
	ScheduleFigures             []figure
	// WaitFigures and LongestWaits are nil if no job was measured.
	WaitFigures  []figure
	LongestWaits *study.ResultTable
	// Predictions is nil if the result has no theoretical predictions.
	Predictions     *study.ResultTable
	PredictionNotes []string
}

// A reportExporter writes the HTML report of one run.
type reportExporter struct {
	*exportContext
	ganttPanel *ganttPanel
	outcomes   outcomeCollector
	stats      waitStats
	// utilization and queueLength are nil until the first job is submitted.
	utilization []utilizationChart
	queueLength *timeSeries
	// queueSampledUntil is the time up to which queueLength is complete.
	queueSampledUntil sim.Time
	hasAnyJobWaited   bool
}

func newReportExporter(output *exportContext) exporter {
	panel := newGanttPanel(output.runInfo, 1, ChartOptions{Until: output.chartOptions.Until})
	return &reportExporter{exportContext: output, ganttPanel: panel}
}

func (e *reportExporter) RecordSpan(span sim.Span) {
	e.ganttPanel.RecordSpan(span)
	e.outcomes.RecordSpan(span)
	for i := range e.utilization {
		e.utilization[i].addSpan(span)
	}
}

func (e *reportExporter) RecordEvent(event sim.Event) {
	if event.Kind == sim.Submitted && e.queueLength == nil {
		e.utilization, e.queueLength = newUtilizationCharts(e.layout, event.At), newTimeSeries(event.At)
	}
	e.ganttPanel.RecordEvent(event)
	e.sampleQueueLength(event.At)
	if jobEntry := e.outcomes.findEntry(event.Job); jobEntry != nil && event.Measured {
		outcome := jobEntry.buildOutcome()
		outcome.ApplyEvent(event)
		e.stats.addOutcome(outcome)
	}
	e.outcomes.RecordEvent(event)
}

// sampleQueueLength extends e.queueLength to untilTime, with the current number of waiting jobs.
func (e *reportExporter) sampleQueueLength(untilTime sim.Time) {
	if waitingCount := e.outcomes.jobCounts.waitingCount; waitingCount > 0 && untilTime > e.queueSampledUntil {
		e.queueLength.addInterval(e.queueSampledUntil, untilTime, float64(waitingCount))
		e.hasAnyJobWaited = true
	}
	e.queueSampledUntil = untilTime
}

func (e *reportExporter) finishFile() error {
	e.sampleQueueLength(e.run.Now())
	scenario, runResult := e.run.Scenario, e.run.Result()
	metrics := runResult.ListMeasuredMetrics()
	page := runPage{
		pageCommon:      newPageCommon(scenario, e.formatSubtitle(), e.command, e.listNotices(runResult)),
		JobCounts:       runResult.Jobs.String(),
		AllMetrics:      metrics.FilterVisible(),
		ScheduleFigures: e.renderScheduleFigures(),
	}
	for _, name := range study.ListDefaultMetrics(scenario) {
		if metric, isFound := metrics.Find(name); isFound {
			page.HeadlineMetrics = append(page.HeadlineMetrics, metric)
		}
	}
	if len(e.stats.waits) > 0 {
		page.WaitFigures, page.LongestWaits = e.renderWaitFigures(), e.buildLongestWaitsTable()
	}
	if len(runResult.Theory) > 0 {
		table := theory.BuildTable(runResult.Theory)
		page.Predictions = newTextTable("", table.Header, table.Rows)
		page.PredictionNotes = theory.FormatNotes(runResult.Theory)
	}
	return loadPageTemplates().ExecuteTemplate(e.writer, "run", page)
}

func (e *reportExporter) listNotices(runResult scenarios.Result) []string {
	var notices []string
	if runResult.MeasuredJobsChecksum == 0 {
		notices = append(notices, scenarios.NoMeasuredJobsMessage)
	}
	notices = slices.Concat(notices, e.run.Scenario.Notices, e.run.Notices)
	for _, skippedRecords := range runResult.Skipped {
		notices = append(notices, skippedRecords.String())
	}
	return notices
}

// renderScheduleFigures returns the Gantt chart, followed by the non-empty time series on the same time axis.
func (e *reportExporter) renderScheduleFigures() []figure {
	_, endTime := e.ganttPanel.charts[0].computeTimeRange()
	endTime = max(endTime, e.queueSampledUntil)
	gantt := newGanttFigure(1, e.ganttPanel)
	figures := []figure{
		renderFigure("Gantt chart", ganttWidth, func(canvas *svg.Canvas) { gantt.drawPanels(canvas, 8) }),
	}
	area := gantt.area
	for _, chart := range e.utilization {
		area.YAxis = chart.yAxis
		figures = append(figures, renderFigure(chart.title, ganttWidth, func(canvas *svg.Canvas) {
			chart.drawAreaChart(canvas, area, endTime, utilizationSeries)
		}))
	}
	if e.hasAnyJobWaited {
		area.YAxis = svg.Axis{Max: 1, Title: "waiting jobs"}
		figures = append(figures, renderFigure("Queue length", ganttWidth, func(canvas *svg.Canvas) {
			e.queueLength.drawAreaChart(canvas, area, endTime, queueLengthSeries)
		}))
	}
	return figures
}

func (e *reportExporter) renderWaitFigures() []figure {
	figures := []figure{renderFigure("Cumulative distributions", halfFigureWidth, e.stats.drawDistributions)}
	bars, xAxis := e.stats.buildSizeClassBars(e.layout.Unit)
	if len(bars) > 1 && e.stats.longestWaits[0].Wait() > 0 {
		figures = append(figures, renderFigure("Wait by job size", halfFigureWidth, func(canvas *svg.Canvas) {
			canvas.Height = canvas.DrawBarChart(0, bars, xAxis)
		}))
	}
	return figures
}

func (e *reportExporter) buildLongestWaitsTable() *study.ResultTable {
	var userHeader string
	var rows [][]string
	for _, outcome := range e.stats.longestWaits {
		job := outcome.Job
		if job.User != "" {
			userHeader = "user"
		}
		rows = append(rows, []string{
			job.ID, job.User, job.FormatSize(), e.getClock().Format(job.Submit),
			outcome.Wait().FormatApproximate(), outcome.ComputeRunTime().FormatApproximate(),
			outcome.State.String(),
		})
	}
	header := []string{"job", userHeader, "size", "submitted", "wait", "runtime", "state"}
	return newTextTable("Longest waits", header, rows)
}

// newTextTable returns a table whose first two columns are labels. It truncates each cell to halfFigureWidth.
func newTextTable(caption string, header []string, rows [][]string) *study.ResultTable {
	cellRows := make([][]study.Cell, len(rows))
	for i, row := range rows {
		for _, cellText := range row {
			cellRows[i] = append(cellRows[i], study.Cell{Text: svg.TruncateText(cellText, halfFigureWidth)})
		}
	}
	return &study.ResultTable{Caption: caption, Header: header, LabelColumnCount: 2, Groups: [][][]study.Cell{cellRows}}
}
