package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/study"
	"schedlab/scenarios/analysis/theory"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/ui/export"
)

type runFlags struct {
	isJSON bool
	chartFlags
	// outputPaths is indexed like export.FileFormats. An empty path means that the format is not requested.
	outputPaths [len(export.FileFormats)]string
}

// A runReport is the output of run --json.
type runReport struct {
	scenarios.Result
	// Notes contains the notices that are also printed to stderr.
	Notes []string `json:"notes,omitempty"`
}

func (a *app) newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run SCENARIO",
		Short: "Run to the end, and print a summary",
		Args:  requireArgCount(1, 1),
	}
	commonFlags := a.addScenarioFlags(cmd)
	flags := &runFlags{}
	cmd.Flags().BoolVar(&flags.isJSON, "json", false, "print JSON")
	flags.addChartFlags(cmd, "stop after the events at time `T`; a chart then shows the plan and the waiting jobs")
	for i, fileFormat := range export.FileFormats {
		usage := fmt.Sprintf("write %s to `F%s`", fileFormat.Summary, fileFormat.Extension)
		if fileFormat.IsImage {
			usage += " or F.png"
		}
		cmd.Flags().StringVar(&flags.outputPaths[i], fileFormat.Name, "", usage)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		scenario, err := a.openScenario(args[0], commonFlags)
		if err != nil {
			return err
		}
		return a.runScenario(cmd.Context(), scenario, flags)
	}
	return cmd
}

func (a *app) runScenario(ctx context.Context, scenario *scenarios.Scenario, flags *runFlags) error {
	chartOptions, err := flags.parseChartOptions(scenario)
	if err != nil {
		return err
	}
	progress := a.startProgressBar(scenario.Title)
	request := export.Request{
		Scenario: scenario, ChartOptions: chartOptions, Command: formatCommandLine(), Progress: progress.setFraction,
	}
	for i, path := range flags.outputPaths {
		if path != "" {
			request.Outputs = append(request.Outputs, export.Output{Format: export.FileFormats[i], Path: path})
		}
	}
	var printBuffer scenarios.PrintBuffer
	if scenario.CanPrint() {
		request.Sinks = sim.MultiSink{&printBuffer}
	}
	run, err := request.RunAndWrite(ctx)
	progress.stopRendering()
	a.writeStderr(printBuffer.FormatLines(scenario.Model.Clock)...)
	if err != nil {
		return err
	}
	a.printNotices(run.Notices...)
	if flags.isJSON {
		return a.printJSON(runReport{Result: run.Result(), Notes: slices.Concat(scenario.Notices, run.Notices)})
	}
	return a.printText(formatRunSummary(run))
}

func formatRunSummary(run *scenarios.Run) string {
	runResult := run.Result()
	layout := run.Machine.Layout()
	policyNames := study.FormatPolicySequence(run.Scenario, run.Now())
	outputText := joinLines(
		fmt.Sprintf("%s: %s on %s", run.Scenario.Title, policyNames,
			format.FormatCount(layout.Capacity(), layout.Unit)),
		runResult.Jobs.String())
	for _, skippedRecords := range runResult.Skipped {
		outputText += "  " + skippedRecords.String() + "\n"
	}
	outputText += formatModelSummary(run)
	if runResult.MeasuredJobsChecksum == 0 {
		outputText += "\n" + scenarios.NoMeasuredJobsMessage + "\n"
	}
	var rows [][]string
	for _, metric := range runResult.ListMeasuredMetrics().FilterVisible() {
		rows = append(rows, []string{metric.Name, metric.String()})
	}
	if rows != nil {
		outputText += "\n" + formatColumns(rows, 1)
	}
	return outputText + formatPredictions(runResult.Theory)
}

func formatPredictions(predictions []theory.Prediction) string {
	const wrapWidth = 100
	outputText := ""
	if table := theory.BuildTable(predictions); len(table.Rows) > 0 {
		outputText = "\n" + formatColumns(append([][]string{table.Header}, table.Rows...), 2)
	}
	for _, note := range theory.FormatNotes(predictions) {
		outputText += "\n" + ansi.Wordwrap(note, wrapWidth, "")
	}
	if outputText != "" {
		outputText += "\n"
	}
	return outputText
}
