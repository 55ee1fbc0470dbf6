package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/sim"
	"schedlab/sim/format"
)

// A CheckResult is the result of one assertion of an expectation.
type CheckResult struct {
	Position string `json:"place"`
	Policy   string `json:"policy"`
	// Subject identifies the checked value: "job B start", "mean_wait".
	Subject  string `json:"subject"`
	Expected string `json:"expected"`
	Actual   string `json:"got"`
	Passed   bool   `json:"passed"`
	// Explanation is the cause of a failure, if it is known.
	Explanation string `json:"why,omitempty"`
	// MeasuredValue is the actual metric, or the actual time in seconds. It is nil if there is neither.
	MeasuredValue *float64 `json:"-"`
	// IsThreshold is that of the expectation, and JobCounts that of the run. Both are set only for a metric.
	IsThreshold bool      `json:"-"`
	JobCounts   JobCounts `json:"-"`
	// displayExpected and displayActual, if not empty, are Expected and Actual in the unit of the metric.
	displayExpected, displayActual string
}

// FormatMismatch returns the expected and the actual value, as in "expected below 18m, got 19m50s".
func (r CheckResult) FormatMismatch() string {
	return fmt.Sprintf("expected %s, got %s", cmp.Or(r.displayExpected, r.Expected), cmp.Or(r.displayActual, r.Actual))
}

// CheckExpectations evaluates every expectation. It simulates once per policy, and again if an assertion fails.
func (s *Scenario) CheckExpectations(ctx context.Context) ([]CheckResult, error) {
	if len(s.Expectations) == 0 {
		return nil, fmt.Errorf("%s: there is no [[expect]] entry to check", s.Name)
	}
	checkerByPolicy := map[string]*expectationChecker{}
	var allResults []CheckResult
	for _, expectation := range s.Expectations {
		policyName := expectation.Policy.String()
		if checkerByPolicy[policyName] == nil {
			checker, err := newExpectationChecker(ctx, s.WithPolicy(expectation.Policy))
			if err != nil {
				return nil, err
			}
			checkerByPolicy[policyName] = checker
		}
		checkResults, err := checkerByPolicy[policyName].checkExpectation(expectation)
		if err != nil {
			return nil, err
		}
		for _, checkResult := range checkResults {
			checkResult.Position = expectation.Position.String()
			checkResult.Policy = policyName
			allResults = append(allResults, checkResult)
		}
	}
	return allResults, nil
}

// An expectationChecker stores the result of one complete run, and the statuses of the jobs that expectations refer to.
type expectationChecker struct {
	scenario      *Scenario
	runResult     Result
	statusByQuery map[JobQuery]JobStatus
}

// newExpectationChecker simulates scenario for the expectations that have its policy.
func newExpectationChecker(ctx context.Context, scenario *Scenario) (*expectationChecker, error) {
	policyName := scenario.Policy.String()
	jobExpectations := slices.DeleteFunc(slices.Clone(scenario.Expectations), func(expectation Expectation) bool {
		return expectation.Job == "" || expectation.Policy.String() != policyName
	})
	var queries []JobQuery
	for _, expectation := range jobExpectations {
		queries = append(queries, newFinalQuery(expectation), newStateQuery(expectation))
	}
	statusByQuery, run, err := scenario.QueryJobs(ctx, queries)
	if err == nil {
		err = run.RunUntil(ctx, sim.Never)
	}
	if err != nil {
		return nil, err
	}
	checker := &expectationChecker{scenario: scenario, runResult: run.Result(), statusByQuery: statusByQuery}
	return checker, checker.queryFailureReasons(ctx, jobExpectations)
}

// newFinalQuery returns the query for the keys start, end, wait, turnaround and on.
func newFinalQuery(expectation Expectation) JobQuery {
	return JobQuery{JobID: expectation.Job, Time: sim.Never}
}

// newStateQuery returns the query for the keys state and why of expectation.
func newStateQuery(expectation Expectation) JobQuery {
	return JobQuery{JobID: expectation.Job, Time: expectation.At, IncludesReason: expectation.ReasonCode != ""}
}

// queryFailureReasons adds to c.statusByQuery the reasons that explain the failed assertions of jobExpectations.
func (c *expectationChecker) queryFailureReasons(ctx context.Context, jobExpectations []Expectation) error {
	var queries []JobQuery
	for _, expectation := range jobExpectations {
		for _, assertion := range c.listAssertions(expectation) {
			query := assertion.newReasonQuery(expectation.Job)
			if _, isEvaluated := c.statusByQuery[query]; !isEvaluated && !assertion.isSatisfied {
				queries = append(queries, query)
			}
		}
	}
	if len(queries) == 0 {
		return nil
	}
	statusByQuery, _, err := c.scenario.QueryJobs(ctx, queries)
	maps.Copy(c.statusByQuery, statusByQuery)
	return err
}

func (c *expectationChecker) checkExpectation(expectation Expectation) ([]CheckResult, error) {
	var checkResults []CheckResult
	for _, key := range expectation.blankKeys {
		subject := cmp.Or(expectation.Metric, "job "+expectation.Job) + " " + key
		checkResults = append(checkResults, CheckResult{Subject: subject, Expected: "an answer", Actual: BlankAnswer})
	}
	switch {
	case expectation.Metric == "":
		return append(checkResults, c.checkJob(expectation)...), nil
	case checkResults != nil:
		return checkResults, nil
	}
	return c.checkMetric(expectation)
}

// A jobAssertion compares one property of a job. The job's reason at reasonTime explains a failure.
type jobAssertion struct {
	property, expected, actual string
	isSatisfied                bool
	reasonTime                 sim.Time
	// actualSeconds is nil unless the property is a time that is defined.
	actualSeconds *float64
	// derivation, if not empty, replaces the job's reason as the explanation.
	derivation string
}

func (a jobAssertion) newReasonQuery(jobID string) JobQuery {
	return JobQuery{JobID: jobID, Time: a.reasonTime, IncludesReason: true}
}

func (c *expectationChecker) listAssertions(expectation Expectation) []jobAssertion {
	return append(c.listTimeAssertions(expectation), c.listStateAssertions(expectation)...)
}

func (c *expectationChecker) checkJob(expectation Expectation) []CheckResult {
	var checkResults []CheckResult
	for _, assertion := range c.listAssertions(expectation) {
		checkResult := CheckResult{
			Subject:       "job " + expectation.Job + " " + assertion.property,
			Expected:      assertion.expected,
			Actual:        assertion.actual,
			Passed:        assertion.isSatisfied,
			MeasuredValue: assertion.actualSeconds,
		}
		if !checkResult.Passed {
			checkResult.Explanation = cmp.Or(assertion.derivation,
				c.explainJob(assertion.newReasonQuery(expectation.Job)))
		}
		checkResults = append(checkResults, checkResult)
	}
	return checkResults
}

// newTimeAssertion compares two times or durations. actual is sim.Never if it is undefined.
func newTimeAssertion(property string, expectation, actual sim.Time, formatTime func(sim.Time) string) jobAssertion {
	assertion := jobAssertion{
		property: property, expected: formatTime(expectation), actual: formatTime(actual),
		isSatisfied: expectation == actual, reasonTime: sim.Never,
	}
	if actual != sim.Never {
		assertion.actualSeconds = new(actual.Seconds())
	}
	return assertion
}

// formatExactDuration formats duration without rounding it. sim.Never is the duration of an unfinished job.
func (c *expectationChecker) formatExactDuration(duration sim.Time) string {
	switch {
	case duration == sim.Never:
		return sim.Unfinished.String()
	case c.scenario.Model.Clock.IsUnitless:
		return strconv.FormatFloat(duration.Seconds(), 'f', -1, 64)
	}
	return duration.String()
}

// formatExactTime formats at without rounding it.
func (c *expectationChecker) formatExactTime(at sim.Time) string {
	if clock := c.scenario.Model.Clock; !clock.IsUnitless || at == sim.Never {
		return clock.Format(at)
	}
	return c.formatExactDuration(at)
}

// listDurationAssertions returns the assertions of the keys wait and turnaround.
func (c *expectationChecker) listDurationAssertions(expectation Expectation, outcome sim.Outcome) []jobAssertion {
	wait, turnaround := sim.Never, sim.Never
	var waitDerivation, turnaroundDerivation string
	if outcome.State.IsFinal() {
		wait, turnaround = outcome.Wait(), outcome.End-outcome.Job.Submit
		turnaroundDerivation = fmt.Sprintf("it is submitted at %s, and ends at %s",
			c.formatExactTime(outcome.Job.Submit), c.formatExactTime(outcome.End))
		if c.scenario.Exercise != nil {
			waitDerivation = turnaroundDerivation + ", after a run time of " + c.formatExactDuration(turnaround-wait)
		}
	}
	var assertions []jobAssertion
	if expectation.Wait != sim.Never {
		assertion := newTimeAssertion("wait", expectation.Wait, wait, c.formatExactDuration)
		assertion.reasonTime, assertion.derivation = outcome.Start, waitDerivation
		assertions = append(assertions, assertion)
	}
	if expectation.Turnaround != sim.Never {
		assertion := newTimeAssertion("turnaround", expectation.Turnaround, turnaround, c.formatExactDuration)
		assertion.derivation = turnaroundDerivation
		assertions = append(assertions, assertion)
	}
	return assertions
}

// listTimeAssertions returns the assertions of the keys start, end, wait, turnaround and on.
func (c *expectationChecker) listTimeAssertions(expectation Expectation) []jobAssertion {
	outcome := c.statusByQuery[newFinalQuery(expectation)].Outcome
	var assertions []jobAssertion
	if expectation.Start != sim.Never {
		assertion := newTimeAssertion("start", expectation.Start, outcome.Start, c.formatExactTime)
		assertion.reasonTime = min(expectation.Start, outcome.Start)
		assertions = append(assertions, assertion)
	}
	if expectation.End != sim.Never {
		assertion := newTimeAssertion("end", expectation.End, outcome.End, c.formatExactTime)
		assertion.reasonTime = expectation.End
		assertions = append(assertions, assertion)
	}
	assertions = append(assertions, c.listDurationAssertions(expectation, outcome)...)
	if expectation.Nodes != nil {
		assertions = append(assertions, jobAssertion{
			property: "on", expected: expectation.Nodes.String(), actual: cmp.Or(outcome.Lanes.String(), "no nodes"),
			isSatisfied: slices.Equal(expectation.Nodes, outcome.Lanes), reasonTime: outcome.Start,
		})
	}
	return assertions
}

// listStateAssertions returns the assertions of the keys state and why.
func (c *expectationChecker) listStateAssertions(expectation Expectation) []jobAssertion {
	status := c.statusByQuery[newStateQuery(expectation)]
	jobState, reasonCode := status.Outcome.State, string(status.Reason.Code)
	if expectation.At == sim.Never && !jobState.IsFinal() {
		jobState = sim.Unfinished
	}
	var assertions []jobAssertion
	if expectation.State != "" {
		assertions = append(assertions, jobAssertion{
			property: "state", expected: expectation.State, actual: jobState.String(),
			isSatisfied: expectation.State == jobState.String(), reasonTime: expectation.At,
		})
	}
	if expectation.ReasonCode != "" {
		assertions = append(assertions, jobAssertion{
			property: "why at " + c.scenario.Model.Clock.Format(expectation.At),
			expected: expectation.ReasonCode, actual: reasonCode,
			isSatisfied: strings.EqualFold(expectation.ReasonCode, reasonCode), reasonTime: expectation.At,
		})
	}
	return assertions
}

// explainJob formats the state and the reason that query selects.
func (c *expectationChecker) explainJob(query JobQuery) string {
	status := c.statusByQuery[query]
	explanation := fmt.Sprintf("it is %s: %s", status.Outcome.State, status.Reason.Text)
	if query.Time == sim.Never {
		return explanation
	}
	return "at " + c.scenario.Model.Clock.Format(query.Time) + " " + explanation
}

func (c *expectationChecker) checkMetric(expectation Expectation) ([]CheckResult, error) {
	metricIndex, err := suggest.MatchName("metric", expectation.Metric, c.runResult.Metrics.Names())
	if err != nil {
		return nil, expectation.Position.WrapError("expect", err)
	}
	actualValue := c.runResult.Metrics[metricIndex].Value
	checkResult := CheckResult{
		Subject:       expectation.Metric,
		Expected:      expectation.FormatMetricConstraints(),
		Actual:        formatMetricValue(actualValue),
		Passed:        expectation.IsSatisfiedBy(actualValue),
		MeasuredValue: &actualValue,
		IsThreshold:   expectation.IsThreshold(),
		JobCounts:     c.runResult.Jobs,
	}
	if expectation.IsThreshold() && c.runResult.Metrics[metricIndex].Unit == sim.Duration {
		checkResult.displayExpected = expectation.formatConstraints(formatSeconds)
		checkResult.displayActual = formatSeconds(expectation.roundMeasurement(actualValue))
	}
	if c.scenario.Exercise != nil && !expectation.IsThreshold() {
		checkResult.Expected = formatMetricValue(expectation.Value)
	}
	if unfinishedCount := c.runResult.Jobs.Unfinished; unfinishedCount > 0 {
		checkResult.Passed, checkResult.MeasuredValue = false, nil
		checkResult.Explanation = format.FormatCount(unfinishedCount, "job") +
			" never finished, and the metrics exclude unfinished jobs"
	}
	return []CheckResult{checkResult}, nil
}

// FormatMetricConstraints formats the keys value, within, above and below, as in "above 1 and below 2".
func (e Expectation) FormatMetricConstraints() string { return e.formatConstraints(formatMetricValue) }

// roundMeasurement rounds seconds to an integer, unless it is below a minute, or the integer would satisfy e.
func (e Expectation) roundMeasurement(seconds float64) float64 {
	if seconds < sim.Minute.Seconds() || e.IsSatisfiedBy(math.Round(seconds)) {
		return seconds
	}
	return math.Round(seconds)
}

// formatSeconds formats seconds as a duration or, outside the range of a duration, as a number.
func formatSeconds(seconds float64) string {
	if seconds >= 0 && seconds <= sim.MaxInputTime.Seconds() {
		return sim.Seconds(seconds).String()
	}
	return formatMetricValue(seconds)
}

func (e Expectation) formatConstraints(formatValue func(float64) string) string {
	var constraints []string
	if !math.IsNaN(e.Value) {
		constraints = append(constraints,
			fmt.Sprintf("%s within %.4g%%", formatValue(e.Value), 100*e.Tolerance))
	}
	if !math.IsNaN(e.Above) {
		constraints = append(constraints, "above "+formatValue(e.Above))
	}
	if !math.IsNaN(e.Below) {
		constraints = append(constraints, "below "+formatValue(e.Below))
	}
	return strings.Join(constraints, " and ")
}

func formatMetricValue(metricValue float64) string {
	return strconv.FormatFloat(metricValue, 'g', 9, 64)
}
