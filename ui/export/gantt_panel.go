package export

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/ui/export/internal/svg"
)

// A ganttPanel is a sim.Sink that contains the charts of one run: a chart for each resource, or a single chart if the
// machine has no resources.
type ganttPanel struct {
	runInfo
	sim.MultiSink
	charts        []*ganttChart
	options       ChartOptions
	initialPolicy string
	// snapshot is nil unless the run stopped at options.Until with jobs remaining, and addPlans was called.
	snapshot *view.Snapshot
}

// newGanttPanel returns the panel of recordedRun in an image of runCount panels. If the number of charts would exceed
// MaxGanttCharts, the panel shows only the first resource.
func newGanttPanel(recordedRun runInfo, runCount int, options ChartOptions) *ganttPanel {
	initialPolicy := recordedRun.run.Scenario.Policy.String()
	panel := &ganttPanel{runInfo: recordedRun, options: options, initialPolicy: initialPolicy}
	resources := recordedRun.layout.Resources
	if runCount*len(resources) > MaxGanttCharts {
		resources = resources[:1]
	}
	lanes := sim.Range{Lo: options.Lanes.Lo, Hi: min(options.Lanes.Hi, int32(recordedRun.layout.Lanes))}
	if lanes.Len() <= 0 {
		lanes = sim.Range{Hi: int32(recordedRun.layout.Lanes)}
	}
	chartCount := max(len(resources), 1)
	for i := range chartCount {
		chart := &ganttChart{
			runInfo: recordedRun, options: options, lanes: lanes, isExcluded: panel.isExcluded,
			startTime: sim.Never, chartCount: runCount * chartCount,
		}
		if len(resources) > 0 {
			chart.resource, chart.caption = &resources[i], resources[i].String()
		}
		panel.charts, panel.MultiSink = append(panel.charts, chart), append(panel.MultiSink, chart)
	}
	return panel
}

// isExcluded reports whether job, which may be nil, does not match the filter of p.options.
func (p *ganttPanel) isExcluded(job *sim.Job) bool {
	return job != nil && p.options.Filter != nil && !p.options.Filter.IsMatch(p.initialPolicy, job)
}

// drawCharts draws the charts and the wait queue below topY, in the horizontal extent of area. It returns the y
// coordinate below them, and the legend entries.
func (p *ganttPanel) drawCharts(
	canvas *svg.Canvas, area svg.PlotArea, topY svg.Px, hasAxisTitle bool,
) (svg.Px, []svg.LegendEntry) {
	const chartGap = 28
	var legend []svg.LegendEntry
	for i, chart := range p.charts {
		chartArea := area
		chartArea.Top = chart.drawCaption(canvas, area, topY)
		chartArea.Bottom = chartArea.Top + chart.computeHeight()
		topY = chartArea.Bottom + svg.XAxisHeight
		if !hasAxisTitle || i < len(p.charts)-1 {
			chartArea.XAxis.Title = ""
			topY = chartArea.Bottom + chartGap
		}
		legend = mergeLegends(legend, chart.drawChart(canvas, chartArea))
	}
	if p.snapshot != nil {
		topY = p.drawQueue(canvas, area, topY)
	}
	return topY, legend
}

// removeUnusedResources removes the charts of each resource that no span of panels uses. It retains the first chart of
// each panel, and all charts if there is no span.
func removeUnusedResources(panels []*ganttPanel) {
	isUsedByResourceIndex := map[int]bool{}
	for _, panel := range panels {
		for _, chart := range panel.charts {
			if chart.isResourceUsed {
				isUsedByResourceIndex[chart.resource.Index] = true
			}
		}
	}
	if len(isUsedByResourceIndex) == 0 {
		return
	}
	for _, panel := range panels {
		firstChart := panel.charts[0]
		panel.charts = slices.DeleteFunc(panel.charts, func(chart *ganttChart) bool {
			return chart != firstChart && !isUsedByResourceIndex[chart.resource.Index]
		})
	}
}

// addPlans records the plan of each of panels whose run has jobs remaining. All plans extend to the same time.
func addPlans(panels []*ganttPanel) {
	var horizon sim.Time
	for _, panel := range panels {
		totals := panel.run.Machine.Totals()
		if panel.options.Until != sim.Never && totals.CountActive()+totals.FutureCount > 0 {
			panel.snapshot = new(panel.run.BuildSnapshot(""))
			if hideDecisions := panel.options.HideDecisions; hideDecisions != nil {
				hideDecisions(panel.initialPolicy, panel.snapshot)
			}
			horizon = max(horizon, panel.computePlanHorizon())
		}
	}
	for _, panel := range panels {
		if panel.snapshot == nil {
			continue
		}
		for _, chart := range panel.charts {
			chart.addPlan(panel.snapshot, horizon)
		}
	}
}

// computePlanHorizon returns the end of the time axis: the end of the plan with a margin. It truncates the plan at
// maxFutureRatio times the larger of the history and the median planned duration, so that one long time limit
// does not compress the rest of the chart.
func (p *ganttPanel) computePlanHorizon() sim.Time {
	const maxFutureRatio, marginDivisor = 4, 25
	if p.options.To > 0 {
		return p.options.To
	}
	now := p.run.Now()
	startTime, _ := p.charts[0].computeTimeRange()
	pastDuration := max(now-startTime, 0)
	var durations []sim.Time
	for _, span := range p.snapshot.Plan {
		if span.Job != nil && span.To > now && span.To-now < sim.MaxInputTime {
			durations = append(durations, span.To-now)
		}
	}
	futureDuration := pastDuration / 8
	if durations != nil {
		slices.Sort(durations)
		maxDuration := maxFutureRatio * max(pastDuration, durations[(len(durations)-1)/2])
		futureDuration = min(durations[len(durations)-1], maxDuration)
	}
	if pastDuration+futureDuration == 0 {
		futureDuration = sim.Second
	}
	return now + futureDuration + (pastDuration+futureDuration)/marginDivisor
}
