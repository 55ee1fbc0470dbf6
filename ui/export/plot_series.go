package export

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"schedlab/scenarios/analysis/study"
	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/ui/export/internal/svg"
)

// maxSeriesCount is the number of rows above which a plot shows only the final values of a metric.
const maxSeriesCount = 12

// A metricSeries is the progression of a metric during the first replication of a row, in the unit of its axis.
type metricSeries struct {
	label, xLabel, yLabel string
	points                []view.Point
}

// collectSeries reruns the first replication of each row, and returns the line of metricName from its final panes.
// It returns nil unless the policy of every row plots that metric.
func (c Comparison) collectSeries(ctx context.Context, metricName string) ([]metricSeries, error) {
	rows := c.ListSuccessfulRows()
	if len(rows) > maxSeriesCount || parseVariedValues(c.Axes) != nil {
		return nil, nil
	}
	var seriesList []metricSeries
	for _, row := range rows {
		series, err := c.collectRowSeries(ctx, row, metricName)
		if err != nil || len(series.points) < 2 {
			return nil, err
		}
		seriesList = append(seriesList, series)
	}
	return seriesList, nil
}

func (c Comparison) collectRowSeries(ctx context.Context, row *study.Row, metricName string) (metricSeries, error) {
	variant, err := c.BuildVariant(row.Runs[0])
	if err != nil || !slices.Contains(variant.Policy.Spec.PlottedMetrics, metricName) {
		return metricSeries{}, err
	}
	run, err := variant.Simulate(ctx, sim.Never, nil)
	if err != nil {
		return metricSeries{}, err
	}
	for _, pane := range run.BuildSnapshot("").Panes {
		for _, widget := range pane.Widgets {
			plot, _ := widget.(view.Plot)
			for _, line := range plot.Lines {
				if line.Name == metricName {
					return metricSeries{c.FormatRowLabel(row), plot.XLabel, plot.YLabel, line.Points}, nil
				}
			}
		}
	}
	return metricSeries{}, nil
}

// drawSeriesPlot draws a line for each of seriesList below topY, and sets canvas.Height.
func drawSeriesPlot(canvas *svg.Canvas, topY svg.Px, metricName string, seriesList []metricSeries) {
	var maxX, maxY float64
	legend := make([]svg.LegendEntry, len(seriesList))
	for i, series := range seriesList {
		for _, point := range series.points {
			maxX, maxY = max(maxX, point.X), max(maxY, point.Y)
		}
		legend[i] = svg.LegendEntry{Label: series.label, DrawSymbol: func(rect svg.Rect) {
			canvas.StrokePath(fmt.Sprintf("M%v %vH%v", rect.Left-2, rect.CenterY(), rect.Right+2), svg.Series(i))
		}}
	}
	area := svg.PlotArea{XAxis: newLinearAxis(0, maxX), YAxis: newLinearAxis(0, maxY)}
	area.XAxis.Title = seriesList[0].xLabel
	area.YAxis.Title = formatMetricName(metricName) + " (" + seriesList[0].yLabel + ")"
	area.Left, area.Right = area.YAxis.MeasureLeftMargin(), canvas.Width-16
	area.Top = canvas.DrawLegend(area.Left, topY, legend) + 12
	area.Bottom = area.Top + 0.55*canvas.Width
	canvas.DrawYAxis(area)
	canvas.DrawXAxis(area)
	for i, series := range seriesList {
		vertices := make([]string, len(series.points))
		for j, point := range series.points {
			vertices[j] = fmt.Sprint(area.ValueToX(point.X), " ", area.ValueToY(point.Y))
		}
		canvas.StrokePath("M"+strings.Join(vertices, "L"), svg.Series(i))
	}
	canvas.Height = area.Bottom + svg.XAxisHeight + 4
}
