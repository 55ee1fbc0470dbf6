package cli

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"schedlab/scenarios"
	"schedlab/scenarios/quiz"
	"schedlab/sim/format"
)

type checkFlags struct {
	*scenarioFlags
	isJSON, isGradingChild bool
	keyPaths               []string
	csvPath, rankText      string
	seedCount              int
	allowsPython           bool
}

// A checkReport contains the results of one scenario file.
type checkReport struct {
	File    string                  `json:"file"`
	Passed  bool                    `json:"passed"`
	Error   string                  `json:"error,omitempty"`
	Results []scenarios.CheckResult `json:"expectations"`
	// Questions has one result for each checked question. The Actual field of a result is the answer.
	Questions []scenarios.CheckResult `json:"questions,omitempty"`
	// isSelfCheck is set if the file is an exercise, whose expectations are a student's answers.
	isSelfCheck bool
}

func (a *app) newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check SCENARIO…",
		Short: "Test each scenario's expectations and questions",
		Args:  requireArgCount(1, math.MaxInt),
	}
	flags := &checkFlags{scenarioFlags: a.addScenarioFlags(cmd)}
	cmd.Flags().BoolVar(&flags.isJSON, "json", false, "print JSON")
	cmd.Flags().StringArrayVar(&flags.keyPaths, "key", nil,
		"grade answer sheets or policies against `KEY`, which may be a directory of students' keys; repeatable")
	cmd.Flags().IntVar(&flags.seedCount, "seeds", 1, "with --key, check each policy's thresholds under `N` seeds")
	cmd.Flags().StringVar(&flags.rankText, "rank", "",
		"with --key, rank the policies by the mean of `METRIC`, best first; METRIC:min and METRIC:max set the order")
	cmd.Flags().BoolVar(&flags.allowsPython, allowPythonFlag, false,
		"with --key, run the .py files to grade; they have no sandbox, and run with your privileges")
	cmd.Flags().BoolVar(&flags.isGradingChild, gradingChildFlag, false, "")
	cmd.Flags().Lookup(gradingChildFlag).Hidden = true
	cmd.Flags().StringVar(&flags.csvPath, "csv", "", "with --key, write the grades to `F.csv`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(flags.keyPaths) > 0 && flags.isGradingChild:
			return a.gradeAsChild(cmd.Context(), args[0], flags)
		case len(flags.keyPaths) > 0:
			return a.gradeFiles(cmd.Context(), args, flags)
		}
		for _, flagName := range []string{"csv", "seeds", "rank", allowPythonFlag} {
			if cmd.Flags().Changed(flagName) {
				return fmt.Errorf("--%s applies to grading, so it requires --key", flagName)
			}
		}
		return a.checkFiles(cmd.Context(), args, flags)
	}
	return cmd
}

// checkFiles checks each of paths, continues after an invalid file, and returns the highest exit status of any file.
func (a *app) checkFiles(ctx context.Context, paths []string, flags *checkFlags) error {
	var reports []checkReport
	exitStatus := exitSuccess
	for _, path := range paths {
		report := checkReport{File: path}
		scenario, err := a.openScenario(path, flags.scenarioFlags)
		if err == nil {
			err = report.checkScenario(ctx, scenario)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			report.Error = err.Error()
			exitStatus = max(exitStatus, a.reportError(err))
		case report.countFailures() > 0:
			exitStatus = max(exitStatus, exitFailure)
		default:
			report.Passed = true
		}
		reports = append(reports, report)
		if !flags.isJSON {
			if err := a.printText(report.String()); err != nil {
				return err
			}
		}
	}
	if flags.isJSON {
		if err := a.printJSON(reports); err != nil {
			return err
		}
	}
	return exitStatusError(exitStatus)
}

// checkScenario stores the results of scenario in r. A scenario with checked questions requires no expectation.
func (r *checkReport) checkScenario(ctx context.Context, scenario *scenarios.Scenario) (err error) {
	r.isSelfCheck = scenario.Exercise != nil
	r.Questions, err = quiz.CheckQuestions(ctx, scenario)
	if err == nil && (len(scenario.Expectations) > 0 || len(r.Questions) == 0) {
		r.Results, err = scenario.CheckExpectations(ctx)
	}
	return err
}

func (r checkReport) listResults() []scenarios.CheckResult {
	return slices.Concat(r.Results, r.Questions)
}

func (r checkReport) formatCounts() string {
	countsText := format.FormatCount(len(r.Results), "expectation")
	if len(r.Questions) > 0 {
		countsText += ", " + format.FormatCount(len(r.Questions), "question")
	}
	return countsText
}

func (r checkReport) countFailures() int {
	failureCount := 0
	for _, checkResult := range r.listResults() {
		if !checkResult.Passed {
			failureCount++
		}
	}
	return failureCount
}

// formatMismatch formats the expected and the actual value of a failed assertion.
func (r checkReport) formatMismatch(failure scenarios.CheckResult) string {
	switch {
	case !r.isSelfCheck || failure.IsThreshold:
		return failure.FormatMismatch()
	case failure.Actual == scenarios.BlankAnswer:
		return "not answered yet"
	}
	return fmt.Sprintf("your answer %s, correct answer %s", failure.Expected, failure.Actual)
}

func (r checkReport) String() string {
	switch {
	case r.Error != "":
		return joinLines("ERROR " + r.File)
	case r.Passed:
		return joinLines(fmt.Sprintf("ok    %s (%s)", r.File, r.formatCounts()))
	}
	lines := []string{fmt.Sprintf("FAIL  %s (%d of %d)", r.File, r.countFailures(), len(r.listResults()))}
	for _, checkResult := range r.listResults() {
		if checkResult.Passed {
			continue
		}
		lines = append(lines, fmt.Sprintf("  %s: %s under %s: %s",
			checkResult.Position, checkResult.Subject, checkResult.Policy, r.formatMismatch(checkResult)))
		if checkResult.Explanation != "" {
			lines = append(lines, "    "+checkResult.Explanation)
		}
	}
	return joinLines(lines...)
}
