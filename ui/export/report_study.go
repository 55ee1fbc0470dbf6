package export

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"

	"schedlab/scenarios/analysis/study"
	"schedlab/ui/export/internal/svg"
)

// maxDetailedRows is the row count above which a report has only one plot and the main tables.
const maxDetailedRows = 200

// A comparisonPage is the data of the template "comparison".
type comparisonPage struct {
	pageCommon
	Plots     []figure
	PlotNotes []string
	// Differences is nil if the study has no paired differences.
	Means, Differences *study.ResultTable
	// MetricGroups is nil if the study has more than maxDetailedRows rows.
	MetricGroups []metricGroup
}

// A metricGroup is a table of all the metrics for one group of rows.
type metricGroup struct {
	// Summary lists the group's varied values. It is empty if there is only one group, whose table is not collapsed.
	Summary string
	Table   *study.ResultTable
}

// WriteReport writes the HTML report of c.
func (c Comparison) WriteReport(_ context.Context, w io.Writer) error {
	notices := slices.Concat(c.Scenario.Notices, c.Notices)
	page := comparisonPage{
		pageCommon:  newPageCommon(c.Scenario, c.FormatSummary(), c.Command, notices),
		PlotNotes:   c.listPlotNotes(),
		Means:       c.BuildMeansTable(c.Metrics),
		Differences: c.BuildDifferencesTable(c.Metrics),
	}
	plottedMetrics := c.Metrics[:1]
	if len(c.Rows()) <= maxDetailedRows {
		plottedMetrics = c.Metrics
		meansTable := c.BuildMeansTable(c.ListMetrics().FilterVisible().Names())
		for _, rows := range meansTable.Groups {
			page.MetricGroups = append(page.MetricGroups, transposeGroup(meansTable, rows))
		}
	}
	for _, metricName := range plottedMetrics {
		page.Plots = append(page.Plots, renderFigure(metricName, halfFigureWidth, func(canvas *svg.Canvas) {
			c.drawMetricPlot(canvas, 0, metricName)
		}))
	}
	buffer := bufio.NewWriterSize(w, outputBufferSize)
	if err := loadPageTemplates().ExecuteTemplate(buffer, "comparison", page); err != nil {
		return err
	}
	return buffer.Flush()
}

// transposeGroup converts rows, which is one group of meansTable, to a table with a row for each metric.
func transposeGroup(meansTable *study.ResultTable, rows [][]study.Cell) metricGroup {
	isOnlyGroup := len(meansTable.Groups) == 1
	header := []string{"metric"}
	for _, row := range rows {
		label := row[0].Text
		for columnIndex := 1; columnIndex < meansTable.LabelColumnCount && isOnlyGroup; columnIndex++ {
			label += ", " + row[columnIndex].Text
		}
		header = append(header, label)
	}
	var metricRows [][]study.Cell
	for columnIndex := meansTable.LabelColumnCount; columnIndex < len(meansTable.Header); columnIndex++ {
		metricRow := []study.Cell{{Text: meansTable.Header[columnIndex]}}
		for _, row := range rows {
			metricRow = append(metricRow, row[columnIndex])
		}
		metricRows = append(metricRows, metricRow)
	}
	var variedValues []string
	for columnIndex := 1; columnIndex < meansTable.LabelColumnCount && !isOnlyGroup; columnIndex++ {
		variedValues = append(variedValues, meansTable.Header[columnIndex]+"="+rows[0][columnIndex].Text)
	}
	return metricGroup{
		Summary: strings.Join(variedValues, ", "),
		Table:   &study.ResultTable{Header: header, LabelColumnCount: 1, Groups: [][][]study.Cell{metricRows}},
	}
}
