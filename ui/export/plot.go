package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"schedlab/scenarios/analysis/study"
	"schedlab/sim"
	"schedlab/ui/export/internal/svg"
)

const (
	plotWidth      = 640
	plotTextMargin = 12
)

// WritePlot writes an SVG plot of c.Metrics[0]. It is a line chart if the values of the first varied key are numbers or
// times. Otherwise each row is a line if the policies plot the metric's progression, and a bar if they do not.
func (c Comparison) WritePlot(ctx context.Context, w io.Writer) error {
	metricName := c.Metrics[0]
	seriesList, err := c.collectSeries(ctx, metricName)
	if err != nil {
		return err
	}
	canvas := &svg.Canvas{Width: plotWidth, Title: metricName + ": " + c.Scenario.Title}
	topY := canvas.DrawHeading(plotTextMargin, c.Scenario.Title, c.FormatSummary())
	if seriesList == nil {
		c.drawMetricPlot(canvas, topY, metricName)
		for _, note := range c.listPlotNotes() {
			canvas.AppendFootnote(plotTextMargin, note)
		}
	} else {
		drawSeriesPlot(canvas, topY, metricName, seriesList)
		if replicationCount := c.FormatReplicationCount(); replicationCount != "" {
			canvas.AppendFootnote(plotTextMargin, "Each line is the first of "+replicationCount+".")
		}
	}
	_, err = io.WriteString(w, canvas.String())
	return err
}

// A dataPoint is the estimate of one metric in one row.
type dataPoint struct {
	study.Estimate
	row *study.Row
}

func (p dataPoint) formatValueLabel() string {
	return strings.TrimSpace(p.String() + " " + p.FormatMargin())
}

func hasExcludedJobs(row *study.Row) bool { return row.SumCounts(countExcludedJobs) > 0 }

func (c Comparison) listPlotNotes() []string {
	var notes []string
	if replicationCount := c.FormatReplicationCount(); replicationCount != "" {
		notes = append(notes, "Means over "+replicationCount+", with 95% intervals.")
	}
	if slices.ContainsFunc(c.Rows(), hasExcludedJobs) {
		notes = append(notes, "Hollow marker: some jobs were rejected or unfinished.")
	}
	return notes
}

// drawMetricPlot draws the plot of metricName below topY, and sets canvas.Height.
func (c Comparison) drawMetricPlot(canvas *svg.Canvas, topY svg.Px, metricName string) {
	var points []dataPoint
	minValue, maxValue := math.Inf(1), math.Inf(-1)
	for _, row := range c.Rows() {
		if estimate, isFound := row.EstimateMean(metricName); isFound {
			points = append(points, dataPoint{Estimate: estimate, row: row})
			minValue, maxValue = min(minValue, estimate.Value), max(maxValue, estimate.Value+estimate.Margin)
		}
	}
	if len(points) == 0 {
		canvas.DrawText(plotTextMargin, topY+10, svg.SecondaryText, "No row has "+metricName+" in all its runs.")
		canvas.Height = topY + 30
		return
	}
	xByText := parseVariedValues(c.Axes)
	metricAxis := newMetricAxis(points[0].Metric, minValue, maxValue, xByText != nil)
	if xByText == nil {
		canvas.Height = canvas.DrawBarChart(topY, c.buildBars(points), metricAxis) + 4
		return
	}
	area := svg.PlotArea{XAxis: newVariedAxis(c.Axes[0], xByText), YAxis: metricAxis}
	canvas.Height = c.drawLineChart(canvas, topY, area, points, xByText) + 4
}

// parseVariedValues maps each value of axes[0] to a number, in seconds for a time. It returns nil unless there are at
// least two values and they are all numbers or all times: among times, the unit of a nonzero number is ambiguous.
func parseVariedValues(axes []study.Axis) map[string]float64 {
	if len(axes) == 0 || len(axes[0].Values) < 2 {
		return nil
	}
	valueByText := map[string]float64{}
	var hasNumbers, hasTimes bool
	for _, valueText := range axes[0].Values {
		numericValue, err := strconv.ParseFloat(valueText, 64)
		if err == nil {
			hasNumbers = hasNumbers || numericValue != 0
		} else {
			duration, err := sim.ParseTime(valueText)
			if err != nil {
				return nil
			}
			numericValue, hasTimes = duration.Seconds(), true
		}
		if hasNumbers && hasTimes || math.IsNaN(numericValue) || math.IsInf(numericValue, 0) {
			return nil
		}
		valueByText[valueText] = numericValue
	}
	return valueByText
}

// newVariedAxis returns an axis with a tick for each value of studyAxis. It is logarithmic if the values span a factor
// of 8 and their median is in the lowest 30% of their range, as for 1, 2, 4, 8, 16.
func newVariedAxis(studyAxis study.Axis, valueByText map[string]float64) svg.Axis {
	const paddingFraction = 0.04
	ticks := make([]svg.Tick, len(studyAxis.Values))
	for i, valueText := range studyAxis.Values {
		ticks[i] = svg.Tick{Value: valueByText[valueText], Label: valueText}
	}
	slices.SortStableFunc(ticks, func(a, b svg.Tick) int { return cmp.Compare(a.Value, b.Value) })
	minValue, maxValue := ticks[0].Value, ticks[len(ticks)-1].Value
	median := (ticks[len(ticks)/2].Value + ticks[(len(ticks)-1)/2].Value) / 2
	if minValue > 0 && maxValue >= 8*minValue && median < minValue+0.3*(maxValue-minValue) {
		padding := math.Pow(maxValue/minValue, paddingFraction)
		return svg.Axis{
			Min: minValue / padding, Max: maxValue * padding, IsLogarithmic: true,
			Ticks: ticks, Title: studyAxis.Key + logScaleSuffix,
		}
	}
	padding := paddingFraction * (maxValue - minValue)
	return svg.Axis{Min: minValue - padding, Max: maxValue + padding, Ticks: ticks, Title: studyAxis.Key}
}

// groupCurves groups points by policy and by the values of every varied key but the first. labels is in order of
// first appearance.
func (c Comparison) groupCurves(points []dataPoint) (labels []string, curveByLabel map[string][]dataPoint) {
	curveByLabel = map[string][]dataPoint{}
	for _, point := range points {
		label := point.row.Policy
		for i := 1; i < len(c.Axes); i++ {
			label += ", " + c.Axes[i].Key + "=" + point.row.Values[i]
		}
		if curveByLabel[label] == nil {
			labels = append(labels, label)
		}
		curveByLabel[label] = append(curveByLabel[label], point)
	}
	return labels, curveByLabel
}

// drawLineChart draws points below topY on the axes of area, and returns the y coordinate below the chart. xByText is
// the result of parseVariedValues.
func (c Comparison) drawLineChart(
	canvas *svg.Canvas, topY svg.Px, area svg.PlotArea, points []dataPoint, xByText map[string]float64,
) svg.Px {
	labels, curveByLabel := c.groupCurves(points)
	legend := make([]svg.LegendEntry, len(labels))
	for i, label := range labels {
		series := svg.Series(i)
		legend[i] = svg.LegendEntry{Label: label, DrawSymbol: func(rect svg.Rect) {
			canvas.StrokePath(fmt.Sprintf("M%v %vH%v", rect.Left-2, rect.CenterY(), rect.Right+2), series)
			canvas.DrawShape(series.FormatMarkerPath(rect.CenterX(), rect.CenterY()), series, false, label)
		}}
	}
	area.Left, area.Right = area.YAxis.MeasureLeftMargin(), canvas.Width-16
	area.Top = canvas.DrawLegend(area.Left, topY, legend) + 12
	area.Bottom = area.Top + 0.45*canvas.Width
	canvas.DrawYAxis(area)
	canvas.DrawXAxis(area)

	for i, label := range labels {
		curve := curveByLabel[label]
		slices.SortStableFunc(curve, func(a, b dataPoint) int {
			return cmp.Compare(xByText[a.row.Values[0]], xByText[b.row.Values[0]])
		})
		// Curves with confidence intervals are offset horizontally, so that their error bars do not overlap.
		var offset svg.Px
		if curve[0].SampleCount > 1 {
			offset = (svg.Px(i) - svg.Px(len(labels)-1)/2) * min(4, 16/svg.Px(len(labels)))
		}
		computeX := func(point dataPoint) svg.Px { return area.ValueToX(xByText[point.row.Values[0]]) + offset }
		c.drawCurve(canvas, area, curve, svg.Series(i), computeX)
	}
	return area.Bottom + svg.XAxisHeight
}

// drawCurve connects the points of curve, and draws a marker and an error bar at each.
func (c Comparison) drawCurve(
	canvas *svg.Canvas, area svg.PlotArea, curve []dataPoint, series svg.Series, computeX func(dataPoint) svg.Px,
) {
	var vertices []string
	for _, point := range curve {
		vertices = append(vertices, fmt.Sprint(computeX(point), " ", area.ValueToY(point.Value)))
	}
	canvas.StrokePath("M"+strings.Join(vertices, "L"), series)
	for _, point := range curve {
		x := computeX(point)
		if point.Margin > 0 {
			canvas.AddMarkup(`<path d="M%v %vh6m-3 0V%vm-3 0h6" fill="none" stroke="%s"/>`,
				x-3, area.ValueToY(point.Value-point.Margin), area.ValueToY(point.Value+point.Margin), series.Color())
		}
		marker := series.FormatMarkerPath(x, area.ValueToY(point.Value))
		tooltip := c.FormatRowLabel(point.row) + ": " + point.formatValueLabel()
		canvas.DrawShape(marker, series, hasExcludedJobs(point.row), tooltip)
	}
}

// buildBars returns a bar for each of points, colored by policy and grouped by the varied values.
func (c Comparison) buildBars(points []dataPoint) []svg.Bar {
	bars := make([]svg.Bar, len(points))
	for i, point := range points {
		bars[i] = svg.Bar{
			Label:       point.row.String(),
			ValueLabel:  point.formatValueLabel(),
			Tooltip:     c.FormatRowLabel(point.row),
			Value:       point.Value,
			Margin:      point.Margin,
			Series:      svg.Series(slices.Index(c.Policies, point.row.Policy)),
			IsHollow:    hasExcludedJobs(point.row),
			StartsGroup: i > 0 && len(c.Policies) > 1 && !slices.Equal(point.row.Values, points[i-1].row.Values),
		}
	}
	return bars
}
