// Package shrink reduces a workload, by delta debugging, to a few jobs with round numbers for which a condition is
// still true.
package shrink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/condition"
	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/format"
)

const (
	// MaxJobs is the maximum job count of the input workload.
	MaxJobs = 5_000_000
	// MaxResultJobs is the maximum job count of a Result.
	MaxResultJobs = 100_000
	// retryThreshold is the result's job count above which a second search is attempted.
	retryThreshold = 5
)

// The budget guarantees termination even if no job can be removed. It is measured in simulated jobs rather than
// wall-clock time, so that the result is deterministic.
const (
	minBudget    = 2_000_000
	budgetPerJob = 40
	// trialSetupCost is the fixed cost of one trial.
	trialSetupCost = 20
	// entryCost is the cost of one job in a trial that encodes and parses the scenario.
	entryCost = 3
)

// A Result is a minimized scenario.
type Result struct {
	// Text is a self-contained scenario file.
	Text string
	// Jobs contains the job entries of Text.
	Jobs             []config.Table
	OriginalJobCount int
	// IsBudgetExhausted is true if the search stopped early, so a smaller result may exist.
	IsBudgetExhausted bool
}

// A search contains the inputs and the budget of one call of MinimizeScenario.
type search struct {
	ctx                context.Context
	scenario           *scenarios.Scenario
	condition          *condition.Condition
	budget, usedBudget int
	reportProgress     func(fraction float64)
}

// MinimizeScenario reduces scenario while the condition conditionText remains true. It calls reportProgress with the
// used fraction of the budget.
func MinimizeScenario(
	ctx context.Context, scenario *scenarios.Scenario, conditionText string, reportProgress func(fraction float64),
) (*Result, error) {
	parsedCondition, err := condition.Parse(conditionText, scenario)
	if err != nil {
		return nil, err
	}
	shrinkSearch := &search{ctx: ctx, scenario: scenario, condition: parsedCondition, reportProgress: reportProgress}
	allJobs, err := shrinkSearch.loadJobs()
	if err != nil {
		return nil, err
	}
	shrinkSearch.budget = max(minBudget, budgetPerJob*len(allJobs))
	jobs := shrinkSearch.removeJobs(allJobs, false)
	if len(jobs) > MaxResultJobs {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("condition %s: %s remain, and a result may have at most %s",
			parsedCondition, format.FormatCount(len(jobs), "job"), format.GroupThousands(MaxResultJobs)))
	}
	bestCandidate := shrinkSearch.simplifyCandidate(newCandidate(scenario, jobs))
	isBudgetExhausted := !shrinkSearch.canContinue()
	// The search may stop in a local minimum. Removing jobs in reverse order usually reaches a different minimum.
	if len(bestCandidate.jobs) > retryThreshold && shrinkSearch.usedBudget < shrinkSearch.budget/4 {
		jobs = shrinkSearch.removeJobs(allJobs, true)
		if shrinkSearch.canContinue() {
			alternativeCandidate := shrinkSearch.simplifyCandidate(newCandidate(scenario, jobs))
			if len(alternativeCandidate.jobs) < len(bestCandidate.jobs) {
				bestCandidate = alternativeCandidate
			}
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	shrinkResult := &Result{
		Text:              shrinkSearch.formatScenario(bestCandidate),
		Jobs:              bestCandidate.jobs,
		OriginalJobCount:  len(allJobs),
		IsBudgetExhausted: isBudgetExhausted,
	}
	return shrinkResult, shrinkSearch.verifyResult(shrinkResult.Text)
}

// loadJobs returns all jobs of the scenario as explicit entries. It returns an error if the condition is false for
// those jobs.
func (s *search) loadJobs() ([]sim.Job, error) {
	scenario := s.scenario
	if scenario.Policy.Spec.ReadsRecordedSchedule {
		return nil, fmt.Errorf("policy %s replays the start times of a trace, and a shrunk scenario has no trace; "+
			"choose another policy", scenario.Policy)
	}
	if scenario.NewWorkload().RemainingCount() > MaxJobs {
		return nil, fmt.Errorf("%s has more than %s jobs; shrink a subset of it",
			scenario.Name, format.GroupThousands(MaxJobs))
	}
	jobs, err := scenario.ExpandJobs()
	if err != nil {
		return nil, err
	}
	isTrue, err := s.condition.EvaluateScenario(s.ctx, scenario.WithJobs(jobs))
	if _, isPolicyError := errors.AsType[*sim.PolicyError](err); isPolicyError {
		return nil, fmt.Errorf("%w\nTo shrink to this failure, use the condition: fails", err)
	}
	if isTrue || err != nil {
		return jobs, err
	}
	if s.isConditionTrue(scenario) {
		return nil, fmt.Errorf("condition %s: true for %s, but false once its jobs are listed explicitly: "+
			"the jobs active at trace.from then count in the metrics, and per-job random values are resampled",
			s.condition, scenario.Name)
	}
	return nil, fmt.Errorf("condition %s: false for %s; shrink requires a condition that is initially true",
		s.condition, scenario.Name)
}

// formatScenario returns bestCandidate as a scenario file with embedded policy files.
func (s *search) formatScenario(bestCandidate candidate) string {
	title := fmt.Sprintf("%s, shrunk to %s", s.scenario.Title, format.FormatCount(len(bestCandidate.jobs), "job"))
	header := config.Table{
		{Key: "title", Value: config.NewString(title)},
		{Key: "about", Value: config.NewString("This condition is true: " + s.condition.String())},
	}
	return s.scenario.EmbedPolicyFiles(append(header, bestCandidate.buildDocument()...)).FormatTOML()
}

// verifyResult parses scenarioText, the output file, and verifies that the condition is true for the parsed scenario.
func (s *search) verifyResult(scenarioText string) error {
	scenario, err := scenarios.Parse(scenarioText, config.Source{Name: "the shrunk scenario"}, s.scenario.Registry)
	if err != nil {
		return err
	}
	parsedCondition, err := condition.Parse(s.condition.String(), scenario)
	if err != nil {
		return err
	}
	isTrue, err := parsedCondition.EvaluateScenario(s.ctx, scenario)
	if err == nil && !isTrue {
		return fmt.Errorf("condition %s: false after the jobs are written as TOML; it may depend on rounding",
			parsedCondition)
	}
	return err
}

func (s *search) canContinue() bool { return s.usedBudget <= s.budget && s.ctx.Err() == nil }

// consumeBudget adds cost and trialSetupCost to usedBudget. If the search must stop, it returns false and leaves
// usedBudget unchanged.
func (s *search) consumeBudget(cost int) bool {
	if !s.canContinue() {
		return false
	}
	s.usedBudget += cost + trialSetupCost
	s.reportProgress(float64(s.usedBudget) / float64(s.budget))
	return true
}

// isConditionTrue evaluates the condition for scenario. A simulation or evaluation error counts as false.
func (s *search) isConditionTrue(scenario *scenarios.Scenario) bool {
	isTrue, err := s.condition.EvaluateScenario(s.ctx, scenario)
	return isTrue && err == nil
}

// removeJobs is the first stage of the search. It only removes jobs, so no encoding or parsing is required. It tries
// the latest jobs first, or the earliest jobs if isEarliestFirst is true.
func (s *search) removeJobs(jobs []sim.Job, isEarliestFirst bool) []sim.Job {
	requiredIDs := slices.Clone(s.condition.JobIDs())
	for _, event := range s.scenario.Events {
		if event.Spec.Scope == command.ScopeSimulation {
			requiredIDs = append(requiredIDs, event.JobID())
		}
	}
	// reorderJobs converts between arrival order and search order. It is its own inverse.
	reorderJobs := func(jobs []sim.Job) []sim.Job {
		if isEarliestFirst {
			jobs = slices.Clone(jobs)
			slices.Reverse(jobs)
		}
		return jobs
	}
	canRemove := func(remainingJobs, removedJobs []sim.Job) bool {
		return len(remainingJobs) > 0 && !s.hasRequiredJob(removedJobs, remainingJobs, requiredIDs) &&
			s.isConditionTrue(s.scenario.WithJobs(reorderJobs(remainingJobs)))
	}
	return reorderJobs(removeChunks(reorderJobs(jobs), s.consumeBudget, canRemove))
}

// hasRequiredJob reports whether a job in removedJobs is listed in requiredIDs, or is a dependency of a job in
// remainingJobs.
func (s *search) hasRequiredJob(removedJobs, remainingJobs []sim.Job, requiredIDs []string) bool {
	isRequired := map[string]bool{}
	for _, id := range requiredIDs {
		isRequired[id] = true
	}
	for i := 0; i < len(remainingJobs) && s.scenario.Model.SupportsDependencies; i++ {
		for _, id := range s.scenario.Model.ListDependencies(&remainingJobs[i]) {
			isRequired[id] = true
		}
	}
	return slices.ContainsFunc(removedJobs, func(job sim.Job) bool { return isRequired[job.ID] })
}

// removeChunks removes contiguous chunks of elements, last chunk first, and halves the chunk length after each sweep.
// It stops when canRemove rejects every single element, or when consumeBudget rejects a trial of remainingCount
// elements.
func removeChunks[T any](
	elements []T, consumeBudget func(remainingCount int) bool, canRemove func(remainder, chunk []T) bool,
) []T {
	for chunkLength := (len(elements) + 1) / 2; chunkLength > 0; {
		previousCount := len(elements)
		for endIndex := len(elements); endIndex > 0; endIndex -= chunkLength {
			startIndex := max(endIndex-chunkLength, 0)
			if !consumeBudget(len(elements) - (endIndex - startIndex)) {
				return elements
			}
			remainingElements := slices.Concat(elements[:startIndex], elements[endIndex:])
			if canRemove(remainingElements, elements[startIndex:endIndex]) {
				elements = remainingElements
			}
		}
		if chunkLength > 1 || len(elements) == previousCount {
			chunkLength /= 2
		}
	}
	return elements
}
