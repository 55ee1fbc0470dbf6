// Package export writes runs and comparisons to files: tables, charts, traces and reports.
//
// The files of a run are built from its spans and events while it is simulated. The package therefore depends on no
// specific machine or policy, and does not store the run's history.
package export

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/study"
	"schedlab/sim"
)

const outputBufferSize = 1 << 16

// A FileFormat is a format in which a run can be exported.
type FileFormat struct {
	// Name is also the name of the command-line flag that selects the format.
	Name, Extension, Summary string
	// IsImage is set if the format can also be written as PNG.
	IsImage     bool
	newExporter func(*exportContext) exporter
	// writeComparison is nil if the format supports only one run.
	writeComparison func(Comparison, context.Context, io.Writer) error
}

// FileFormats lists every FileFormat.
var FileFormats = [...]FileFormat{
	{Name: "jobs", Extension: ".csv", Summary: "a row for each job", newExporter: newJobsExporter},
	{
		Name: "gantt", Extension: ".svg", Summary: "the Gantt chart", IsImage: true,
		newExporter: newGanttExporter, writeComparison: Comparison.WriteGanttCharts,
	},
	{
		Name: "report", Extension: ".html", Summary: "a report with charts and tables",
		newExporter: newReportExporter, writeComparison: Comparison.WriteReport,
	},
	{Name: "trace", Extension: ".json", Summary: "trace events for Perfetto", newExporter: newTraceEventExporter},
	{
		Name: "swf", Extension: ".swf", Summary: "the schedule in the Standard Workload Format",
		newExporter: newSWFExporter,
	},
}

// selectExtension returns the extension of the content that f writes to path.
func (f FileFormat) selectExtension(path string) string {
	if f.IsImage {
		return SelectImageExtension(path)
	}
	return f.Extension
}

// An exporter receives the history of a run from time 0, and writes one file.
type exporter interface {
	sim.Sink
	// finishFile is called once, after the last event and after the spans that were still open.
	finishFile() error
}

// An Output is a file to write.
type Output struct {
	Format FileFormat
	Path   string
}

// A Request describes one run of a scenario, and the files to export from it.
type Request struct {
	Scenario *scenarios.Scenario
	// ChartOptions.Until applies to all Outputs, and the time range only to a Gantt chart.
	ChartOptions
	Outputs []Output
	// Command is the command line to record in the formats that include it.
	Command string
	// Sinks receive the run's history in addition to the exporters.
	Sinks sim.MultiSink
	// Progress, if not nil, receives the completed fraction of the run.
	Progress func(fraction float64)
}

// WriteFile simulates scenario, and writes path in the format that its extension selects. chartOptions applies to
// images; the other formats contain the whole run. An image or a report also includes the runs of alternatives.
func WriteFile(
	ctx context.Context, path, command string, chartOptions ChartOptions,
	scenario *scenarios.Scenario, alternatives ...*scenarios.Scenario,
) error {
	fileFormat, err := findFileFormat(path)
	if err != nil {
		return err
	}
	if !fileFormat.IsImage {
		chartOptions = ChartOptions{Until: sim.Never}
	}
	if len(alternatives) > 0 && fileFormat.writeComparison != nil {
		comparison := Comparison{
			Study:   study.NewFromScenarios(append([]*scenarios.Scenario{scenario}, alternatives...)...),
			Metrics: study.ListDefaultMetrics(scenario),
			Command: command,
			Chart:   chartOptions,
		}
		return comparison.runAndWrite(ctx, path, fileFormat)
	}
	outputs := []Output{{Format: fileFormat, Path: path}}
	request := Request{Scenario: scenario, ChartOptions: chartOptions, Outputs: outputs, Command: command}
	_, err = request.RunAndWrite(ctx)
	return err
}

func findFileFormat(path string) (FileFormat, error) {
	var extensions []string
	for _, fileFormat := range FileFormats {
		if strings.EqualFold(filepath.Ext(path), fileFormat.selectExtension(path)) {
			return fileFormat, nil
		}
		extensions = append(extensions, fileFormat.Extension)
		if fileFormat.IsImage {
			extensions = append(extensions, PNGExtension)
		}
	}
	return FileFormat{}, fmt.Errorf("%s: the name must end in one of %s, which selects the format",
		path, strings.Join(extensions, ", "))
}

// RunAndWrite simulates r.Scenario and writes r.Outputs. It replaces no file unless the run and all writes succeed.
func (r Request) RunAndWrite(ctx context.Context) (*scenarios.Run, error) {
	var targets []Target
	for _, output := range r.Outputs {
		targets = append(targets, Target{Path: output.Path, Extension: output.Format.selectExtension(output.Path)})
	}
	files, err := CreatePendingFiles(r.Scenario, targets...)
	if err != nil {
		return nil, err
	}
	defer files.Discard()
	run, err := r.Scenario.StartRun(nil)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var abortErr error
	abortRun := func(err error) {
		abortErr = cmp.Or(abortErr, err)
		cancel()
	}
	sinks := slices.Clone(r.Sinks)
	var finalizers []func() error
	for i, output := range r.Outputs {
		writer := bufio.NewWriterSize(abortingWriter{writer: files[i], abortRun: abortRun}, outputBufferSize)
		fileExporter := output.Format.newExporter(&exportContext{
			runInfo: newRunInfo(run), writer: writer, command: r.Command, abortRun: abortRun,
			path: output.Path, chartOptions: r.ChartOptions,
		})
		sinks = append(sinks, fileExporter)
		finalizers = append(finalizers, fileExporter.finishFile, writer.Flush)
	}
	if err := recordRun(ctx, run, r.Until, sinks, r.Progress); err != nil {
		return nil, cmp.Or(abortErr, err)
	}
	for _, finalizeOutput := range finalizers {
		if err := cmp.Or(finalizeOutput(), ctx.Err()); err != nil {
			return nil, cmp.Or(abortErr, err)
		}
	}
	return run, files.Commit()
}

// recordRun simulates run through untilTime, and sends its history to sinks, ending with the spans that are still open.
// If sinks is empty, no sink is attached, so that the machine computes no history.
func recordRun(
	ctx context.Context, run *scenarios.Run, untilTime sim.Time, sinks sim.MultiSink, reportProgress func(float64),
) error {
	if len(sinks) > 0 {
		run.Machine.SetSink(sinks)
	}
	if err := run.RunUntilWithProgress(ctx, untilTime, reportProgress); err != nil {
		return err
	}
	for span := range run.Machine.ListOpenSpans() {
		if span.To > span.From && len(span.Lanes) > 0 {
			sinks.RecordSpan(span)
		}
	}
	return nil
}
