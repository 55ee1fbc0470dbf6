package export

import (
	"cmp"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/view"
	"schedlab/ui/export/internal/svg"
)

const (
	ganttWidth = 960
	// maxRectangleCount limits the number of vector rectangles in one image, which limits its file size to a few
	// megabytes.
	maxRectangleCount = 10_000
	maxBandLabelWidth = 120
)

// A ganttChart is a sim.Sink that stores spans until they exceed its share of maxRectangleCount, and then rasterizes
// them.
type ganttChart struct {
	runInfo
	options ChartOptions
	// lanes is the range of the lane axis. It is not empty.
	lanes      sim.Range
	isExcluded func(*sim.Job) bool
	// snapshot is nil unless the chart has a plan.
	snapshot *view.Snapshot
	// resource is the resource by which shared lanes are subdivided. It is nil on a machine without resources.
	resource *sim.Resource
	// isResourceUsed is set once a job's span in the time range holds an amount of resource.
	isResourceUsed bool
	// spans is nil if density is not nil.
	spans          []sim.Span
	rectangleCount int
	density        *densityImage
	// startTime is the first submit time, or sim.Never. endTime is the latest end of a span.
	startTime, endTime sim.Time
	// chartCount is the number of charts in the image. They divide its size limits equally.
	chartCount int
	// caption and annotation are drawn above the chart, left and right, if caption is not empty.
	caption, annotation string
}

func (g *ganttChart) RecordEvent(event sim.Event) {
	if event.Kind == sim.Submitted {
		g.startTime = min(g.startTime, event.At)
	}
}

func (g *ganttChart) RecordSpan(span sim.Span) {
	if g.options.HideDecisions != nil && span.To == g.options.Until {
		span.Interrupted, span.Preempted = false, false
	}
	isZoomed := g.lanes.Len() < g.layout.Lanes
	if isZoomed {
		span.Lanes = span.Lanes.Intersect(sim.NodeSet{g.lanes})
	}
	visibleSpan := g.clipSpan(span)
	if span.Activity == sim.Idle || visibleSpan.From > visibleSpan.To {
		return
	}
	g.endTime = max(g.endTime, visibleSpan.To)
	if isZoomed && len(span.Lanes) == 0 {
		return
	}
	if g.resource != nil && span.Job != nil && (span.Amounts == nil || span.Amounts[g.resource.Index] > 0) {
		g.isResourceUsed = true
	}
	if g.density != nil {
		g.density.addSpan(visibleSpan, g.isExcluded(span.Job))
		return
	}
	g.spans = append(g.spans, span)
	g.rectangleCount += countRectangles(span)
	if g.rectangleCount > maxRectangleCount/g.chartCount {
		g.rasterizeSpans()
	}
}

// clipSpan returns span within the time range of g.options. Its From exceeds its To if it is outside that range.
func (g *ganttChart) clipSpan(span sim.Span) sim.Span {
	span.From = max(span.From, g.options.From)
	if g.options.To > 0 {
		span.To = min(span.To, g.options.To)
	}
	return span
}

// rasterizeSpans moves g.spans to g.density. It does nothing if g.density exists.
func (g *ganttChart) rasterizeSpans() {
	if g.density != nil {
		return
	}
	totals := g.run.Machine.Totals()
	g.startTime = min(max(g.startTime, g.options.From), g.endTime)
	g.density = newDensityImage(g.startTime, g.endTime, g.lanes, maxDensityRows/g.chartCount)
	g.density.resource = g.resource
	g.density.colorsByJob = totals.ArrivedCount+totals.FutureCount <= len(jobColors)
	for _, span := range g.spans {
		g.density.addSpan(g.clipSpan(span), g.isExcluded(span.Job))
	}
	g.spans = nil
}

// computeTimeRange returns the range of the time axis. By default it starts at 0, unless g.startTime is after 10% of
// the range.
func (g *ganttChart) computeTimeRange() (startTime, endTime sim.Time) {
	endTime = max(g.endTime, sim.Microsecond)
	if g.endTime == 0 || g.run.NextEventTime() != sim.Never {
		endTime = max(endTime, g.run.Now())
	}
	endTime = cmp.Or(g.options.To, endTime)
	if g.options.From > 0 {
		return g.options.From, max(endTime, g.options.From+sim.Microsecond)
	}
	if g.startTime < endTime && g.startTime > endTime/10 {
		startTime = g.startTime
	}
	return startTime, endTime
}

// computePlotArea returns the horizontal extent and the time axis of g in a column of width, with no height. If hasPlan
// is set, the axis uses the clock's time format, like the pending reasons.
func (g *ganttChart) computePlotArea(width svg.Px, hasPlan bool) svg.PlotArea {
	var area svg.PlotArea
	area.Left = max(64, 36+svg.MeasureText(format.GroupThousands(g.layout.Lanes)))
	if g.resource != nil {
		area.Left = max(area.Left, 36+svg.MeasureText(g.formatLaneLabel(g.layout.Lanes-1)))
	}
	area.Right = width - 16
	for _, band := range g.layout.Bands {
		area.Right = min(area.Right, width-20-min(svg.MeasureText(band.Name), maxBandLabelWidth))
	}
	startTime, endTime := g.computeTimeRange()
	area.XAxis = newTimeAxis(g.getClock(), startTime, endTime, area.Width())
	if hasPlan || g.options.From > 0 || g.getClock().IsUnitless {
		area.XAxis = newClockAxis(g.getClock(), startTime, endTime, area.Width())
	}
	return area
}

// computeHeight returns the height of the plot area.
func (g *ganttChart) computeHeight() svg.Px {
	const wholeLaneHeight, sharedLaneHeight, minHeight, maxHeight = 28, 80, 60, 440
	if g.resource != nil {
		return svg.Px(min(g.lanes.Len()*sharedLaneHeight, maxHeight))
	}
	return svg.Px(min(max(g.lanes.Len()*wholeLaneHeight, minHeight), maxHeight/min(g.chartCount, 2)))
}

// drawCaption draws the caption below topY, and returns the y coordinate of the plot area, below any policy labels.
func (g *ganttChart) drawCaption(canvas *svg.Canvas, area svg.PlotArea, topY svg.Px) svg.Px {
	if g.caption != "" {
		annotation := svg.TruncateText(g.annotation, 0.65*area.Width())
		maxWidth := 0.9 * (area.Width() - svg.MeasureText(annotation))
		canvas.DrawText(area.Left, topY+8, svg.BoldText, svg.TruncateText(g.caption, maxWidth))
		canvas.DrawText(area.Right, topY+8, svg.AlignRight+svg.SecondaryText, annotation)
		topY += 20
	}
	if len(g.listPolicySwitches()) > 0 {
		topY += labelRowHeight
	}
	if g.snapshot != nil {
		topY += labelRowHeight
	}
	return topY
}

// drawChart draws the spans and the axes in area, and returns the legend entries.
func (g *ganttChart) drawChart(canvas *svg.Canvas, area svg.PlotArea) []svg.LegendEntry {
	canvas.FillRect(area.Rect, idleColor.String())
	var legend []svg.LegendEntry
	if g.density != nil {
		_, endTime := g.computeTimeRange()
		legend = g.density.drawImage(canvas, area, endTime)
	} else {
		canvas.DrawVerticalGrid(area)
		legend = g.drawSpans(canvas, area)
	}
	g.drawLaneBoundaries(canvas, area)
	g.drawLaneAxis(canvas, area)
	g.drawPolicySwitches(canvas, area)
	if g.snapshot != nil {
		labelY := area.Top - labelRowHeight*svg.Px(min(len(g.listPolicySwitches()), 1)) - 11
		g.drawTimeMarkers(canvas, area, labelY)
	}
	canvas.DrawXAxis(area)
	return legend
}

// computeLaneY returns the y coordinate of the top edge of the lane laneIndex in area.
func (g *ganttChart) computeLaneY(area svg.PlotArea, laneIndex int) svg.Px {
	return g.convertLaneToY(area, float64(laneIndex))
}

// convertLaneToY is computeLaneY for a fractional position on the lane axis.
func (g *ganttChart) convertLaneToY(area svg.PlotArea, lanePosition float64) svg.Px {
	return area.Top + area.Height()*svg.Px(lanePosition-float64(g.lanes.Lo))/svg.Px(g.lanes.Len())
}

// formatLaneLabel returns the name of laneIndex if lanes are shared, and otherwise its index.
func (g *ganttChart) formatLaneLabel(laneIndex int) string {
	if g.resource != nil {
		return svg.TruncateText(g.layout.FormatLane(laneIndex), maxBandLabelWidth)
	}
	return format.GroupThousands(laneIndex)
}

// drawLaneAxis draws lane labels to the left of area, and the names of the bands to its right.
func (g *ganttChart) drawLaneAxis(canvas *svg.Canvas, area svg.PlotArea) {
	const minLabelSpacing = 27
	maxLabelCount := max(float64(area.Height())/minLabelSpacing, 1)
	step := int(max(roundUpStep(float64(g.lanes.Len())/maxLabelCount), 1))
	for laneIndex := int(g.lanes.Lo); laneIndex < int(g.lanes.Hi); laneIndex += step {
		y := (g.computeLaneY(area, laneIndex) + g.computeLaneY(area, laneIndex+1)) / 2
		canvas.DrawText(area.Left-7, y, svg.AlignRight, g.formatLaneLabel(laneIndex))
	}
	canvas.DrawYAxisTitle(area, g.layout.Unit)
	for _, band := range g.layout.Bands {
		topY := max(g.computeLaneY(area, int(band.Lanes.Lo)), area.Top)
		bottomY := min(g.computeLaneY(area, int(band.Lanes.Hi)), area.Bottom)
		if bottomY-topY < svg.FontSize {
			continue
		}
		canvas.AddMarkup(`<path d="M%v %vh4V%vh-4" fill="none" stroke="%s"/>`,
			area.Right+3, topY+1.5, bottomY-1.5, svg.SecondaryColor)
		label := svg.TruncateText(band.Name, maxBandLabelWidth)
		canvas.DrawText(area.Right+12, (topY+bottomY)/2, svg.SecondaryText, label)
	}
}

// drawPolicySwitches draws a dashed line at each policy switch, and labels each interval that is wide enough.
func (g *ganttChart) drawPolicySwitches(canvas *svg.Canvas, area svg.PlotArea) {
	policySwitches := g.listPolicySwitches()
	if len(policySwitches) == 0 {
		return
	}
	leftX, policy := area.Left, g.run.Scenario.Policy.String()
	drawLabel := func(rightX svg.Px) {
		if rightX-leftX > 5*svg.CharacterWidth {
			canvas.DrawText(leftX+4, area.Top-9, svg.AlignLeft, svg.TruncateText(policy, rightX-leftX-8))
		}
	}
	for _, event := range policySwitches {
		if x := area.ValueToX(float64(event.At)); x >= leftX+1 {
			drawLabel(x)
			canvas.AddMarkup(`<path d="M%v %vV%v" stroke="%s" stroke-dasharray="4 3"/>`,
				x, area.Top-16, area.Bottom, svg.ForegroundColor)
			leftX = x
		}
		policy = event.Arguments
	}
	drawLabel(area.Right)
}
