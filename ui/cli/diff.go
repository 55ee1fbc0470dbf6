package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/diff"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/view"
	"schedlab/ui/export"
	"schedlab/ui/tui"
)

// maxGroupRows limits the text table to one screen. The JSON output lists all groups.
const maxGroupRows = 8

type diffFlags struct {
	*screenFlags
	isJSON, shouldOpenWorkbench bool
	changes                     []string
}

func (a *app) newDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff SCENARIO",
		Short:   "Find the first decision on which two policies diverge, and which jobs gain and lose",
		Args:    requireArgCount(1, 1),
		Example: "  schedlab diff demo --policy easy --policy mine.star --open",
	}
	flags := diffFlags{screenFlags: &screenFlags{scenarioFlags: a.addScenarioFlags(cmd)}}
	cmd.Flags().Lookup("policy").Usage = "a policy, as a `SPEC`; required twice, unless --change is given"
	cmd.Flags().StringArrayVar(&flags.changes, "change", nil,
		"set `KEY=VALUE` of the machine or the policy in the second run only; repeatable")
	cmd.Flags().BoolVar(&flags.isJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&flags.shouldOpenWorkbench, "open", false,
		"then open the workbench side by side, at the divergence")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(flags.policies) > 2 || len(flags.policies) < 2 && flags.changes == nil:
			return errors.New(
				"diff requires two policies, as in --policy easy --policy mine.star, or --change KEY=VALUE")
		case flags.shouldOpenWorkbench && flags.changes != nil:
			return errors.New("--open shows two policies on one machine, so it cannot be combined with --change")
		case flags.shouldOpenWorkbench && !a.hasTerminal():
			return errors.New("--open requires a terminal")
		}
		if len(flags.policies) == 2 {
			flags.options.Compare = flags.policies[1]
			flags.policies = flags.policies[:1]
		}
		return a.runDiff(cmd.Context(), args[0], flags)
	}
	return cmd
}

func (a *app) runDiff(ctx context.Context, name string, flags diffFlags) error {
	firstScenario, options, err := a.openScenarioForScreen(name, flags.screenFlags)
	if err != nil {
		return err
	}
	settings, err := flags.listSecondSettings(options.Compare)
	if err != nil {
		return err
	}
	secondScenario, err := firstScenario.WithSettings(settings...)
	if err != nil {
		return err
	}
	a.printNotices(subtractStrings(secondScenario.Notices, firstScenario.Notices)...)
	// After a policy switch, both runs would have the same policy.
	firstScenario, secondScenario = firstScenario.WithoutPolicySwitches(), secondScenario.WithoutPolicySwitches()
	progress := a.startProgressBar(firstScenario.Title)
	runDiff, err := diff.CompareRuns(ctx, firstScenario, secondScenario, progress.setFraction)
	progress.stopRendering()
	if err != nil {
		return err
	}
	policyNames := getPolicyNames(runDiff)
	if flags.changes != nil && policyNames[0] == policyNames[1] {
		policyNames = [2]string{"unchanged", "changed"}
	}
	for i, policy := range policyNames {
		for _, notice := range runDiff.Runs[i].Notices {
			a.printNotices("under " + policy + ": " + notice)
		}
	}
	if flags.isJSON {
		err = a.printJSON(newDiffJSON(runDiff, policyNames))
	} else {
		err = a.printText(formatDiff(runDiff, policyNames, flags.changes == nil))
	}
	if err != nil || !flags.shouldOpenWorkbench || runDiff.Divergence == nil {
		return err
	}
	options.Select = runDiff.Divergence.Jobs[0].Job.ID
	openFirstScenario := func() (*scenarios.Scenario, sim.Time, error) {
		return firstScenario, runDiff.Divergence.At, nil
	}
	disableUnresponsiveExit()
	return tui.RunInteractive(ctx, openFirstScenario, options)
}

func getPolicyNames(runDiff *diff.Diff) [2]string {
	return [2]string{runDiff.Runs[0].Scenario.Policy.String(), runDiff.Runs[1].Scenario.Policy.String()}
}

func formatDiff(runDiff *diff.Diff, policyNames [2]string, canOpenWorkbench bool) string {
	divergence := runDiff.Divergence
	if divergence == nil {
		return joinLines(fmt.Sprintf(
			"%s and %s do not differ: every job starts and ends at the same time, at the same size (%v).",
			policyNames[0], policyNames[1], runDiff.Runs[0].Result().Jobs))
	}
	clock := runDiff.Runs[0].Scenario.Model.Clock
	outputText := joinLines(fmt.Sprintf("%s and %s first differ at %s.", policyNames[0], policyNames[1],
		clock.Format(divergence.At)))
	for _, divergentJob := range divergence.Jobs {
		properties := view.ListJobProperties(divergentJob.Job, clock)
		outputText += joinLines("", "Job "+divergentJob.Job.ID+": "+formatProperties(properties))
		outputText += formatDivergentJob(divergentJob, policyNames)
	}
	outputText += formatChanges(runDiff, policyNames)
	if !canOpenWorkbench {
		return outputText
	}
	return outputText + joinLines("",
		"To see the divergence side by side, add --open, or run:", "  "+formatWorkbenchCommand(divergence, policyNames))
}

// formatWorkbenchCommand converts this process's command line into one that opens the workbench at divergence.
func formatWorkbenchCommand(divergence *diff.Divergence, policyNames [2]string) string {
	args := slices.DeleteFunc(listArgsWithout("policy"), func(arg string) bool { return arg == "--open" })
	subcommandIndex := slices.Index(args, "diff")
	args = slices.Concat([]string{"schedlab"}, args[:subcommandIndex], args[subcommandIndex+1:])
	return export.QuoteShellArguments(append(args, "--policy", policyNames[0], "--compare", policyNames[1],
		"--at", divergence.At.String(), "--select", divergence.Jobs[0].Job.ID)...)
}

func formatDivergentJob(divergentJob diff.DivergentJob, policyNames [2]string) string {
	var rows [][]string
	for i, jobStatus := range divergentJob.Statuses {
		outputText := jobStatus.Reason.Text
		if jobStatus.On != "" {
			outputText = "on node " + jobStatus.On + ", " + outputText
		} else if otherStatus := divergentJob.Statuses[1-i]; otherStatus.Nodes > 0 && jobStatus.Nodes > 0 {
			outputText = fmt.Sprintf("at size %d, %s", jobStatus.Nodes, outputText)
		}
		rows = append(rows, []string{"", policyNames[i], outputText})
	}
	return formatColumns(rows, alignAllLeft)
}

func formatChanges(runDiff *diff.Diff, policyNames [2]string) string {
	totalGroup := runDiff.SummarizeAll()
	outputText := joinLines("",
		fmt.Sprintf("Against %s, %s ends %s of %s earlier (they gain), and %s later (they lose).",
			policyNames[0], policyNames[1], format.GroupThousands(totalGroup.ImprovedCount),
			format.FormatCount(totalGroup.JobCount, "job"),
			format.GroupThousands(totalGroup.RegressedCount)))
	for i, jobCount := range runDiff.UnpairedCounts {
		if jobCount > 0 {
			outputText += joinLines(
				fmt.Sprintf("That excludes %s that only %s finishes.", format.FormatCount(jobCount, "job"),
					policyNames[i]))
		}
	}
	mostImproved, mostRegressed := runDiff.FindExtremes()
	if mostImproved != nil {
		outputText += joinLines(fmt.Sprintf("Job %s gains most: %s.", mostImproved.Job.ID,
			(-mostImproved.Delay).FormatApproximate()))
	}
	if mostRegressed != nil {
		outputText += joinLines(fmt.Sprintf("Job %s loses most: %s.", mostRegressed.Job.ID,
			mostRegressed.Delay.FormatApproximate()))
	}
	if totalGroup.JobCount == 0 {
		return outputText
	}
	outputText += "\n" + formatGroupTable("size", append(runDiff.GroupBySize(), totalGroup))
	if requestGroups := runDiff.GroupByRequest(); len(requestGroups) > 0 {
		outputText += "\n" + formatLargestGroups("request", requestGroups)
	}
	userGroups := runDiff.GroupByUser()
	if len(userGroups) > 1 || userGroups[0].Name != "" {
		outputText += "\n" + formatLargestGroups("user", userGroups)
	}
	return outputText + formatSiteGroups(runDiff)
}

// formatLargestGroups formats the first maxGroupRows of groups. noun names one group.
func formatLargestGroups(noun string, groups []diff.Group) string {
	outputText := formatGroupTable(noun, groups[:min(len(groups), maxGroupRows)])
	if omittedCount := len(groups) - maxGroupRows; omittedCount > 0 {
		outputText += joinLines(
			fmt.Sprintf("and %s with smaller changes, which --json lists", format.FormatCount(omittedCount, noun)))
	}
	return outputText
}

func formatGroupTable(heading string, groups []diff.Group) string {
	rows := [][]string{{heading, "jobs", "gain", "lose", "mean wait", "becomes", "mean response"}}
	for _, group := range groups {
		responseChange := sim.Seconds(group.MeanDelay).FormatApproximate()
		if group.MeanDelay > 0 {
			responseChange = "+" + responseChange
		}
		rows = append(rows, []string{
			cmp.Or(group.Name, "(none)"),
			format.GroupThousands(group.JobCount),
			format.GroupThousands(group.ImprovedCount),
			format.GroupThousands(group.RegressedCount),
			sim.Seconds(group.MeanWaits[0]).FormatApproximate(),
			sim.Seconds(group.MeanWaits[1]).FormatApproximate(),
			responseChange,
		})
	}
	return formatColumns(rows, 1)
}

type diffJSON struct {
	Policies [2]string `json:"policies"`
	// At is null if the runs never diverge.
	At             *float64           `json:"at"`
	Jobs           []divergentJobJSON `json:"jobs"`
	All            diff.Group         `json:"all"`
	BySize         []diff.Group       `json:"by_size"`
	ByUser         []diff.Group       `json:"by_user"`
	ByRequest      []diff.Group       `json:"by_request,omitempty"`
	ByAccount      []diff.Group       `json:"by_account,omitempty"`
	ByPartition    []diff.Group       `json:"by_partition,omitempty"`
	UnpairedCounts [2]int             `json:"finished_by_one_only"`
}

type divergentJobJSON struct {
	Job      string            `json:"job"`
	Statuses [2]diff.JobStatus `json:"sides"`
}

func newDiffJSON(runDiff *diff.Diff, policyNames [2]string) diffJSON {
	diffDocument := diffJSON{
		Policies:       policyNames,
		ByAccount:      runDiff.GroupByAccount(),
		ByPartition:    runDiff.GroupByPartition(),
		Jobs:           []divergentJobJSON{},
		All:            runDiff.SummarizeAll(),
		BySize:         runDiff.GroupBySize(),
		ByUser:         runDiff.GroupByUser(),
		ByRequest:      runDiff.GroupByRequest(),
		UnpairedCounts: runDiff.UnpairedCounts,
	}
	if runDiff.Divergence != nil {
		diffDocument.At = new(runDiff.Divergence.At.Seconds())
		for _, divergentJob := range runDiff.Divergence.Jobs {
			diffDocument.Jobs = append(diffDocument.Jobs,
				divergentJobJSON{Job: divergentJob.Job.ID, Statuses: divergentJob.Statuses})
		}
	}
	return diffDocument
}
