package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/diff"
	"schedlab/sim"
	"schedlab/sim/format"
)

// listSecondSettings returns the settings by which the second run of diff differs from the first.
func (f *diffFlags) listSecondSettings(secondPolicy string) (settings []scenarios.Setting, err error) {
	if secondPolicy != "" {
		settings = append(settings, scenarios.Setting{Key: "policy", Value: secondPolicy, Source: "--policy"})
	}
	for _, change := range f.changes {
		key, valueText, hasValue := strings.Cut(change, "=")
		switch {
		case !hasValue:
			return nil, fmt.Errorf("--change: %q is not KEY=VALUE", change)
		case key != "policy" && !strings.HasPrefix(key, "policy.") && !strings.HasPrefix(key, "machine."):
			return nil, fmt.Errorf("--change: %q is not a key of machine or policy; both runs require the same jobs",
				key)
		}
		settings = append(settings, scenarios.Setting{Key: key, Value: valueText, Source: "--change"})
	}
	return settings, nil
}

// formatAgreement returns a table of the differences between the two runs, for each of partitions and for totalGroup.
func formatAgreement(partitions []diff.Group, totalGroup diff.Group) string {
	rows := [][]string{{"partition", "jobs", "start within 1m", "mean wait", "becomes", "error"}}
	for _, group := range append(slices.Clip(partitions[:min(len(partitions), maxGroupRows)]), totalGroup) {
		waitDifference := group.MeanWaits[1] - group.MeanWaits[0]
		errorText := sim.Seconds(waitDifference).FormatApproximate()
		if waitDifference > 0 {
			errorText = "+" + errorText
		}
		if group.MeanWaits[0] > 0 {
			errorText += fmt.Sprintf(" (%+.0f%%)", 100*waitDifference/group.MeanWaits[0])
		}
		rows = append(rows, []string{
			cmp.Or(group.Name, "(default)"),
			format.GroupThousands(group.JobCount),
			fmt.Sprintf("%.1f%%", 100*float64(group.MatchingStartCount)/float64(group.JobCount)),
			sim.Seconds(group.MeanWaits[0]).FormatApproximate(),
			sim.Seconds(group.MeanWaits[1]).FormatApproximate(),
			errorText,
		})
	}
	return formatColumns(rows, 1)
}

// formatSiteGroups formats the tables by account and by partition. If the first run replays a trace, the partition
// table contains the error of the second run.
func formatSiteGroups(runDiff *diff.Diff) (outputText string) {
	if accountGroups := runDiff.GroupByAccount(); accountGroups != nil {
		outputText += "\n" + formatLargestGroups("account", accountGroups)
	}
	partitions := runDiff.GroupByPartition()
	replaysTrace := func(run *scenarios.Run) bool { return run.Scenario.Policy.Spec.ReadsRecordedSchedule }
	switch {
	case slices.ContainsFunc(runDiff.Runs[:], replaysTrace):
		outputText += "\n" + formatAgreement(partitions, runDiff.SummarizeAll())
		if change := runDiff.FindFirstStartMismatch(); change != nil {
			outputText += joinLines(fmt.Sprintf(
				"Job %s is the first whose start differs by more than 1m: it waits %s, then %s.",
				change.Job.ID, change.Waits[0].FormatApproximate(), change.Waits[1].FormatApproximate()))
		}
	case len(partitions) > 1:
		outputText += "\n" + formatLargestGroups("partition", partitions)
	}
	return outputText
}
