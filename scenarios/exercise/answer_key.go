package exercise

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"schedlab/internal/suggest"
	"schedlab/scenarios"
	"schedlab/sim"
)

// MaxSeeds is the maximum of KeyOptions.SeedCount.
const MaxSeeds = 1000

// KeyOptions selects the questions of an AnswerKey. The zero value selects every expectation once.
type KeyOptions struct {
	// Policy, if not empty, restricts the key to the questions about that policy.
	Policy string
	// SeedCount is the number of consecutive seeds under which a script is checked against each threshold.
	SeedCount int
	// RankMetric, if not empty, is measured in each run of a script.
	RankMetric string
}

// An AnswerKey is a scenario whose expectations are the questions of a test, with the correct answers.
type AnswerKey struct {
	// Questions is ordered by seed.
	Questions []Question
	scenario  *scenarios.Scenario
	options   KeyOptions
	// targetPolicy is the policy whose questions apply to a student's script.
	targetPolicy string
}

// NewAnswerKey converts the expectations of scenario to questions.
func NewAnswerKey(scenario *scenarios.Scenario, options KeyOptions) (*AnswerKey, error) {
	options.SeedCount = max(options.SeedCount, 1)
	key := &AnswerKey{scenario: scenario, options: options, targetPolicy: scenario.Policy.String()}
	if options.Policy != "" {
		policyName, err := key.normalizePolicy(options.Policy)
		if err != nil {
			return nil, err
		}
		key.targetPolicy = policyName
	}
	for _, expectation := range scenario.Expectations {
		if options.Policy == "" || expectation.Policy.String() == key.targetPolicy {
			key.Questions = append(key.Questions, splitExpectation(expectation)...)
		}
	}
	// An exact answer is valid only under the key's own seed.
	thresholds := slices.DeleteFunc(slices.Clone(key.Questions), func(question Question) bool {
		return !question.IsThreshold() || question.Policy.String() != key.targetPolicy
	})
	for seedIndex := 1; seedIndex < options.SeedCount; seedIndex++ {
		for _, question := range thresholds {
			question.seedIndex = seedIndex
			key.Questions = append(key.Questions, question)
		}
	}
	return key, nil
}

// Scenario returns the scenario that the key was built from.
func (k *AnswerKey) Scenario() *scenarios.Scenario { return k.scenario }

// ValidateAnswers returns an error if the key has no question, or a blank or incorrect answer. A threshold that the
// key's policy does not meet is valid, and produces a notice.
func (k *AnswerKey) ValidateAnswers(ctx context.Context) (notices []string, err error) {
	if len(k.scenario.Expectations) == 0 && k.options.RankMetric != "" {
		return nil, nil
	}
	checkResults, err := k.scenario.CheckExpectations(ctx)
	if err != nil {
		return nil, err
	}
	for _, checkResult := range checkResults {
		mismatchText := fmt.Sprintf("%s under %s: %s",
			checkResult.Subject, checkResult.Policy, checkResult.FormatMismatch())
		switch {
		case checkResult.Passed:
		case checkResult.Actual == scenarios.BlankAnswer:
			return nil, fmt.Errorf(
				"%s: this is a question sheet, with no answer for %s; the key is the file that exercise --key wrote",
				checkResult.Position, checkResult.Subject)
		case checkResult.IsThreshold:
			notices = append(notices,
				checkResult.Position+": the key's policy does not meet this threshold: "+mismatchText)
		default:
			return nil, fmt.Errorf("%s: the answer key fails its own check: %s", checkResult.Position, mismatchText)
		}
	}
	if len(k.Questions) == 0 && k.options.RankMetric == "" {
		return nil, k.newNoQuestionsError()
	}
	return notices, nil
}

// MeasureRankMetric returns KeyOptions.RankMetric under the key's policy, or an error if the run has no such metric.
func (k *AnswerKey) MeasureRankMetric(ctx context.Context) (sim.Metric, error) {
	run, err := k.scenario.Simulate(ctx, sim.Never, nil)
	if err != nil {
		return sim.Metric{}, err
	}
	metrics := run.Machine.Metrics()
	metricIndex, err := suggest.MatchName("metric", k.options.RankMetric, metrics.Names())
	if err != nil {
		return sim.Metric{}, fmt.Errorf("%s: --rank: %w", k.scenario.Name, err)
	}
	return metrics[metricIndex], nil
}

// buildSeedScenario returns the key's scenario with its seed increased by seedIndex.
func (k *AnswerKey) buildSeedScenario(seedIndex int) (*scenarios.Scenario, error) {
	if seedIndex == 0 {
		return k.scenario, nil
	}
	return k.scenario.WithSettings(scenarios.Setting{Key: "seed", Value: k.formatSeed(seedIndex), Source: "--seeds"})
}

func (k *AnswerKey) formatSeed(seedIndex int) string {
	return strconv.FormatUint(k.scenario.Seed+uint64(seedIndex), 10)
}

// formatSeedPrefix returns "seed N: " for seedIndex, or "" if there is only one seed.
func (k *AnswerKey) formatSeedPrefix(seedIndex int) string {
	if k.options.SeedCount == 1 {
		return ""
	}
	return "seed " + k.formatSeed(seedIndex) + ": "
}

// normalizePolicy returns the canonical spelling of policyText.
func (k *AnswerKey) normalizePolicy(policyText string) (string, error) {
	policyRef, err := k.scenario.Registry.ParseRef(policyText, k.scenario.Model.Name)
	if err != nil {
		return "", err
	}
	return policyRef.String(), nil
}

func (k *AnswerKey) newNoQuestionsError() error {
	return fmt.Errorf("%s has no questions about policy %s; select another with --policy",
		k.scenario.Name, k.targetPolicy)
}
