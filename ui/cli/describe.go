package cli

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/summary"
	"schedlab/sim"
	"schedlab/sim/format"
)

func (a *app) newDescribeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "describe SCENARIO",
		Short: "Summarize a workload: load, job sizes, runtimes and time limits",
		Args:  requireArgCount(1, 1),
	}
	flags := a.addScenarioFlags(cmd)
	isJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// describe is used to list a trace's partitions, so it must not require a partition to be selected.
		if scenarios.IsTrace(args[0]) {
			flags.overrides = slices.Insert(flags.overrides, 0, "trace.partitions=auto")
		}
		scenario, err := a.openScenario(args[0], flags)
		if err != nil {
			return err
		}
		workload, err := summary.SummarizeWorkload(cmd.Context(), scenario)
		switch {
		case err != nil:
			return err
		case *isJSON:
			return a.printJSON(workload)
		}
		return a.printText(
			formatOverview(scenario, workload) + formatLoadChart(workload.LoadOverTime) + formatHistograms(workload))
	}
	return cmd
}

func formatOverview(scenario *scenarios.Scenario, workload *summary.Summary) string {
	outputText := scenario.Title + ": " + format.FormatCount(workload.JobCount, "job")
	if workload.UserCount > 0 {
		outputText += " of " + format.FormatCount(workload.UserCount, "user")
	}
	outputText += ", for " + format.FormatCount(workload.NodeCount, workload.Unit) + "\n"
	for _, skippedRecords := range workload.Skipped {
		outputText += "  " + skippedRecords.String() + "\n"
	}
	clock := scenario.Model.Clock
	firstSubmit := sim.Seconds(workload.FirstSubmit)
	lastSubmit := sim.Seconds(workload.LastSubmit)
	if firstSubmit == lastSubmit {
		return outputText + "All arrive at " + clock.FormatFull(firstSubmit) + "\n"
	}
	return outputText + fmt.Sprintf("They arrive over %s, from %s to %s, and offer a load of %s\n",
		(lastSubmit-firstSubmit).FormatApproximate(), clock.FormatFull(firstSubmit), clock.FormatFull(lastSubmit),
		format.FormatPercent(workload.Load)+formatResourceLoads(workload.Resources))
}

// formatResourceLoads returns " (CPUs 40%, memory 90%)", or "" if there are no resources.
func formatResourceLoads(resources []summary.ResourceSummary) string {
	if len(resources) == 0 {
		return ""
	}
	var loads []string
	for _, resource := range resources {
		loads = append(loads, resource.Kind.String()+" "+format.FormatPercent(resource.Load))
	}
	return " (" + strings.Join(loads, ", ") + ")"
}

// formatLoadChart draws a column chart with one column for each time interval.
func formatLoadChart(loads []float64) string {
	const chartHeight, chartWidth, minIntervalCount = 4, 60, 5
	maxLoad := slices.Max(loads)
	if len(loads) < minIntervalCount || maxLoad == 0 {
		return ""
	}
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	outputText := "\nLoad over that time\n"
	for rowIndex := chartHeight - 1; rowIndex >= 0; rowIndex-- {
		line := fmt.Sprintf("  %5.0f%% ┤", 100*maxLoad*float64(rowIndex+1)/chartHeight)
		for _, load := range loads {
			eighthCount := int(math.Round(load/maxLoad*chartHeight*8)) - rowIndex*8
			line += strings.Repeat(string(blocks[min(max(eighthCount, 0), 8)]), chartWidth/len(loads))
		}
		outputText += strings.TrimRight(line, " ") + "\n"
	}
	return outputText
}

func formatHistograms(workload *summary.Summary) string {
	const maxPartitionRows = 12
	formatDuration := func(seconds float64) string { return sim.Seconds(seconds).FormatApproximate() }
	outputText := ""
	addHistogram := func(title string, distribution summary.Distribution, formatValue func(float64) string) {
		if distribution.Max > 0 {
			outputText += fmt.Sprintf("\n%s: median %s, mean %s, p95 %s, max %s\n", title,
				formatValue(distribution.Median),
				formatValue(distribution.Mean), formatValue(distribution.P95), formatValue(distribution.Max))
			outputText += formatBins(distribution.Bins, workload)
		}
	}
	addHistogram("Size in "+workload.Unit+"s", workload.Sizes, format.FormatNumber)
	for _, resource := range workload.Resources {
		addHistogram("Requested "+resource.Kind.String()+" per node or task", resource.Requests, resource.FormatNumber)
	}
	addHistogram("Runtime", workload.Runtimes, formatDuration)
	addHistogram("Runtime as a fraction of the time limit", workload.LimitUsage, format.FormatPercent)
	addHistogram("Recorded wait", workload.RecordedWaits, formatDuration)
	partitions := workload.Partitions
	if len(partitions) > 1 {
		outputText += "\nPartitions\n" + formatBins(partitions[:min(len(partitions), maxPartitionRows)], workload)
	}
	if omittedCount := len(partitions) - maxPartitionRows; omittedCount > 0 {
		outputText += fmt.Sprintf("  and %s with less work, which --json lists\n", format.GroupThousands(omittedCount))
	}
	if len(workload.TopUsers) > 1 {
		outputText += "\nUsers with the most work\n" + formatBins(workload.TopUsers, workload)
	}
	return outputText
}

// formatBins draws two bars for each bin: its fraction of the jobs, and its fraction of the node-seconds.
func formatBins(bins []summary.Bin, workload *summary.Summary) string {
	const barWidth = 20
	computeFractions := func(bin summary.Bin) (jobFraction, workFraction float64) {
		return float64(bin.JobCount) / float64(workload.JobCount),
			sim.DivideOrZero(bin.NodeSeconds, workload.NodeSeconds)
	}
	maxFraction := 0.0
	for _, bin := range bins {
		jobFraction, workFraction := computeFractions(bin)
		maxFraction = max(maxFraction, jobFraction, workFraction)
	}
	formatBar := func(fraction float64) string {
		eighthCount := int(math.Ceil(fraction / maxFraction * barWidth * 8))
		barText := strings.Repeat("█", eighthCount/8) + strings.TrimSpace(string([]rune(" ▏▎▍▌▋▊▉")[eighthCount%8]))
		return fmt.Sprintf("%6s %-*s", format.FormatPercent(fraction), barWidth, barText)
	}
	rows := [][]string{{"", fmt.Sprintf("%-14s", ""), "  jobs", "  work"}}
	for _, bin := range bins {
		jobFraction, workFraction := computeFractions(bin)
		rows = append(rows, []string{"", bin.Label, formatBar(jobFraction), formatBar(workFraction)})
	}
	return formatColumns(rows, alignAllLeft)
}
