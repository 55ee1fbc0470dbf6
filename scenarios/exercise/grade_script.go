package exercise

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/sim"
)

// gradeScript runs the policy grade.File under each seed, and sets RankValue and the Answers that have IsAsked set.
// It continues after a run that fails, and returns the first error.
func (k *AnswerKey) gradeScript(ctx context.Context, grade *Grade) error {
	policy, err := k.loadStudentScript(grade.File)
	if err != nil {
		return err
	}
	isAsked := func(answer Answer) bool { return answer.IsAsked }
	if !slices.ContainsFunc(grade.Answers, isAsked) && k.options.RankMetric == "" {
		return k.newNoQuestionsError()
	}
	var firstErr error
	rankValues := make([]*float64, k.options.SeedCount)
	for seedIndex := range rankValues {
		rankValues[seedIndex], err = k.gradeRun(ctx, policy, seedIndex, grade.Answers)
		if err != nil {
			err = fmt.Errorf("%s%w", k.formatSeedPrefix(seedIndex), err)
		}
		firstErr = cmp.Or(firstErr, err)
	}
	grade.RankValue = computeMean(rankValues)
	return firstErr
}

// gradeRun sets the answers to the questions of seedIndex from a run of policy, and returns its rank metric, or nil.
func (k *AnswerKey) gradeRun(
	ctx context.Context, policy policies.ConfiguredPolicy, seedIndex int, answers []Answer,
) (rankValue *float64, err error) {
	referenceScenario, err := k.buildSeedScenario(seedIndex)
	if err != nil {
		return nil, err
	}
	scenario := referenceScenario.WithPolicy(policy)
	scenario.Expectations = nil
	var askedAnswers []*Answer
	for i, question := range k.Questions {
		if answers[i].IsAsked && question.seedIndex == seedIndex {
			question.Policy = policy
			scenario.Expectations = append(scenario.Expectations, question.Expectation)
			askedAnswers = append(askedAnswers, &answers[i])
		}
	}
	if k.options.RankMetric != "" {
		measurement := scenarios.NewExpectation()
		measurement.Policy = policy
		measurement.Metric = k.options.RankMetric
		measurement.Above = math.Inf(-1)
		scenario.Expectations = append(scenario.Expectations, measurement)
	}
	if scenario.Expectations == nil {
		return nil, nil
	}
	checkResults, err := scenario.CheckExpectations(ctx)
	if err != nil {
		return nil, err
	}
	metricErr := validateMetrics(ctx, scenario, referenceScenario, checkResults)
	for i, checkResult := range checkResults {
		switch {
		case metricErr != nil && scenario.Expectations[i].Metric != "":
		case i == len(askedAnswers):
			rankValue = checkResult.MeasuredValue
		default:
			answer := askedAnswers[i]
			answer.Actual, answer.MeasuredValue = checkResult.Actual, checkResult.MeasuredValue
			answer.IsCorrect = checkResult.Passed
			if checkResult.IsThreshold && !checkResult.Passed {
				answer.Mismatch = fmt.Sprintf("%s%s (%s)",
					k.formatSeedPrefix(seedIndex), checkResult.Subject, checkResult.FormatMismatch())
			}
		}
	}
	return rankValue, metricErr
}

// validateMetrics returns an error if the metrics of scenario in checkResults exclude unfinished jobs, or more jobs
// cancelled by preemption than in a run of referenceScenario.
func validateMetrics(
	ctx context.Context, scenario, referenceScenario *scenarios.Scenario, checkResults []scenarios.CheckResult,
) error {
	metricIndex := slices.IndexFunc(scenario.Expectations, func(expectation scenarios.Expectation) bool {
		return expectation.Metric != ""
	})
	switch {
	case metricIndex < 0:
		return nil
	case checkResults[metricIndex].JobCounts.Unfinished > 0:
		return fmt.Errorf("%s: %s", scenario.Policy, checkResults[metricIndex].Explanation)
	case checkResults[metricIndex].JobCounts.Cancelled == 0:
		return nil
	}
	victimCount, err := countCancelledVictims(ctx, scenario)
	if err != nil || victimCount == 0 {
		return err
	}
	maxVictimCount, err := countCancelledVictims(ctx, referenceScenario)
	if err != nil || victimCount <= maxVictimCount {
		return err
	}
	return fmt.Errorf(
		"%s: the metrics exclude cancelled jobs, and the policy cancels %d by preemption; the key's policy cancels %d",
		scenario.Policy, victimCount, maxVictimCount)
}

// countCancelledVictims returns the number of jobs that a preemption cancels in a run of scenario.
func countCancelledVictims(ctx context.Context, scenario *scenarios.Scenario) (victimCount int, err error) {
	_, err = scenario.Simulate(ctx, sim.Never, sim.EventFunc(func(event sim.Event) {
		if event.Kind == sim.Ended && event.IsPreemption() {
			victimCount++
		}
	}))
	return victimCount, err
}

// loadStudentScript loads the policy at path from disk, even if the key embeds a solution with the same path.
func (k *AnswerKey) loadStudentScript(path string) (policies.ConfiguredPolicy, error) {
	if k.scenario.Document.Table.Get("files").Table.Has(path) || k.scenario.ListPolicyFiles()[path].Text != "" {
		absolutePath, err := filepath.Abs(path)
		if err != nil {
			return policies.ConfiguredPolicy{}, err
		}
		path = absolutePath
	}
	return k.scenario.BuildPolicy(path)
}
