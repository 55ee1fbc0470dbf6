package cli

import (
	"context"

	"github.com/charmbracelet/x/ansi"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/study"
	"schedlab/scenarios/machines"
	"schedlab/sim"
	"schedlab/sim/view"
)

// maxGanttLineJobs is the size of the largest workload for which compare simulates each row again for its Gantt line.
const maxGanttLineJobs = 200

// formatModelSummary returns the Gantt lines and tables that the run's model adds to the result, if any.
func formatModelSummary(run *scenarios.Run) string {
	const wrapWidth = 100
	summarizer, ok := run.Scenario.Model.Adapter.(machines.RunSummarizer)
	if !ok {
		return ""
	}
	summary := summarizer.BuildRunSummary(run.Machine)
	outputText := "\n" + joinLines(summary.GanttLines...)
	for _, widget := range summary.Widgets {
		switch widget := widget.(type) {
		case view.Table:
			outputText += "\n" + formatColumns(append([][]string{widget.Header}, widget.Rows...), 1)
		case view.Text:
			outputText += ansi.Wordwrap(joinLines(string(widget)), wrapWidth, "")
		}
	}
	return outputText
}

// formatGanttLines returns the Gantt lines of the first replication of each row, if the model provides them.
func formatGanttLines(ctx context.Context, policyStudy *study.Study) (string, error) {
	if _, ok := policyStudy.Scenario.Model.Adapter.(machines.RunSummarizer); !ok {
		return "", nil
	}
	var rows [][]string
	for _, row := range policyStudy.ListSuccessfulRows() {
		scenario, err := policyStudy.BuildVariant(row.Runs[0])
		if err != nil {
			return "", err
		}
		summarizer, ok := scenario.Model.Adapter.(machines.RunSummarizer)
		if !ok || scenario.NewWorkload().RemainingCount() > maxGanttLineJobs {
			return "", nil
		}
		run, err := scenario.Simulate(ctx, sim.Never, nil)
		if err != nil {
			return "", err
		}
		label := policyStudy.FormatRowLabel(row)
		for _, line := range summarizer.BuildRunSummary(run.Machine).GanttLines {
			rows = append(rows, []string{label, line})
			label = ""
		}
	}
	if rows == nil {
		return "", nil
	}
	return "\n" + formatColumns(rows, alignAllLeft), nil
}
