package export

import (
	"context"
	"fmt"
	"io"
	"strings"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/study"
	"schedlab/sim"
	"schedlab/sim/format"
)

// MaxGanttCharts is the maximum number of Gantt charts in one image.
const MaxGanttCharts = 8

// A Comparison exports a study whose replications have been run.
type Comparison struct {
	*study.Study
	// Metrics names the primary metrics. WritePlot plots Metrics[0].
	Metrics []string
	// Command is the command line to record in the formats that include it.
	Command string
	// Chart applies to WriteGanttCharts.
	Chart ChartOptions
}

// runAndWrite runs the replications of c, and writes path in fileFormat.
func (c Comparison) runAndWrite(ctx context.Context, path string, fileFormat FileFormat) error {
	files, err := CreatePendingFiles(c.Scenario, Target{Path: path, Extension: fileFormat.selectExtension(path)})
	if err != nil {
		return err
	}
	defer files.Discard()
	writeContent := func(ctx context.Context, w io.Writer) error { return fileFormat.writeComparison(c, ctx, w) }
	if fileFormat.IsImage {
		writeContent = NewImageWriter(path, writeContent)
	}
	if err := c.RunReplications(ctx, c.Runs, nil, nil); err != nil {
		return err
	}
	return files.WriteAndCommit(ctx, writeContent)
}

// WriteGanttCharts reruns the first replication of each row, and writes their Gantt charts as SVG, side by side and
// with a common time range.
func (c Comparison) WriteGanttCharts(ctx context.Context, w io.Writer) error {
	rows := c.ListSuccessfulRows()
	var panels []*ganttPanel
	for _, row := range rows {
		variant, err := c.BuildVariant(row.Runs[0])
		if err != nil {
			return err
		}
		run, err := variant.StartRun(nil)
		if err != nil {
			return err
		}
		panel := newGanttPanel(newRunInfo(run), len(rows), c.Chart)
		if err := recordRun(ctx, run, c.Chart.Until, panel.MultiSink, nil); err != nil {
			return err
		}
		for _, chart := range panel.charts {
			chart.caption = strings.TrimSuffix(c.FormatRowLabel(row)+": "+chart.caption, ": ")
		}
		if c.Chart.HideDecisions == nil {
			panel.charts[0].annotation = formatAnnotation(run.Result(), c.Metrics[0], c.Chart.Until != sim.Never)
		}
		panels = append(panels, panel)
	}
	subtitle := c.FormatSummary()
	if c.FormatReplicationCount() != "" {
		subtitle += ": the first of them"
	}
	columnCount := selectColumnCount(len(panels))
	if c.Chart.IsStacked {
		columnCount = 1
	}
	svgDocument, err := newGanttFigure(columnCount, panels...).renderImage(c.Scenario.Title, subtitle)
	if err == nil {
		_, err = io.WriteString(w, svgDocument)
	}
	return err
}

// formatAnnotation returns the value of metricName in runResult, and the number of jobs that the value excludes.
// If isPartial is set, the run was stopped, and its unfinished jobs are not counted.
func formatAnnotation(runResult scenarios.Result, metricName string, isPartial bool) string {
	metric, isFound := runResult.ListMeasuredMetrics().Find(metricName)
	var annotation string
	if isFound {
		annotation = fmt.Sprint(formatMetricName(metric.Name), " ", metric)
	}
	switch jobCounts := runResult.Jobs; {
	case isPartial && jobCounts.Unfinished > 0 && isFound:
		annotation += " so far"
	case isPartial && jobCounts.Unfinished > 0:
	case jobCounts.Rejected+jobCounts.Unfinished > 0:
		excludedJobsText := format.FormatCount(jobCounts.Rejected+jobCounts.Unfinished, "job")
		annotation += ", without " + excludedJobsText + " rejected or unfinished"
	}
	return annotation
}

// countExcludedJobs returns the number of rejected and unfinished jobs in replication.
func countExcludedJobs(replication *study.Replication) int {
	return replication.Jobs.Rejected + replication.Jobs.Unfinished
}
