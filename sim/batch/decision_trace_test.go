package batch_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/sim"
)

// A traceSink records the outcome of each job, and the decisions of each pass.
type traceSink struct {
	sim.Outcomes
	passes    [][]sim.Decision
	decisions []sim.Decision
}

func (*traceSink) SelectDecision(bool) bool { return true }
func (s *traceSink) RecordDecision(decision sim.Decision) {
	s.decisions = append(s.decisions, decision)
}

func (s *traceSink) RecordPlan(func() []sim.Span) {
	s.passes, s.decisions = append(s.passes, s.decisions), nil
}

func traceScenario(t *testing.T, scenario *scenarios.Scenario, endTime sim.Time) *traceSink {
	t.Helper()
	var sink traceSink
	_, err := scenario.Simulate(t.Context(), endTime, &sink)
	testkit.RequireNoError(t, err)
	return &sink
}

func TestTraceListsEachDecisionWithItsPlan(t *testing.T) {
	scenario := testkit.OpenScenario(t, "../../scenarios/testdata/cases/batch/spare-once.toml")
	sink := traceScenario(t, scenario, 2*sim.Second)
	var actualDecisions []string
	for _, decision := range sink.passes[len(sink.passes)-1] {
		var planLabels []string
		for _, span := range decision.Plan {
			planLabels = append(planLabels, span.Job.ID+" "+span.Activity.String())
		}
		span := decision.HypotheticalSpan
		actualDecisions = append(actualDecisions, fmt.Sprintf("%s %s at %v on %d, against %s",
			decision.Job.ID, formatReason(decision.Result).Code, span.From, span.Lanes.Len(),
			strings.Join(planLabels, ", ")))
	}
	expectedDecisions := []string{
		"B nodes at 2s on 6, against A planned",
		"B reserved at 1m40s on 6, against A planned",
		"C fits at 2s on 2, against A planned, B reserved",
		"C backfill-spare at 2s on 2, against A planned, B reserved",
		"D would-delay at 2s on 2, against A planned, C planned, B reserved",
	}
	if !slices.Equal(actualDecisions, expectedDecisions) {
		t.Errorf("decisions:\n%s\nexpected:\n%s", strings.Join(actualDecisions, "\n"),
			strings.Join(expectedDecisions, "\n"))
	}
}

func TestTracingDoesNotChangeSchedule(t *testing.T) {
	const scenarioText = `machine.nodes = 16
[[generate]]
count = 40
load = 1.3
nodes = "choice(1,2,4,8,12)"
runtime = "exp(10m)"
overestimate = "uniform(1,3)"`
	for _, policy := range append(policies.Builtin().FilterByModel("batch").Names(), "easy:backfill=shortest") {
		if policy == "recorded" {
			continue // requires recorded start times
		}
		scenario := testkit.ParseScenario(t, scenarioText, "policy="+policy)
		var untracedOutcomes sim.Outcomes
		_, err := scenario.Simulate(t.Context(), sim.Never, &untracedOutcomes)
		testkit.RequireNoError(t, err)
		sink := traceScenario(t, scenario, sim.Never)
		hasDecision := map[string]bool{}
		for _, decision := range slices.Concat(sink.passes...) {
			hasDecision[decision.Job.ID] = true
		}
		for i, expectedOutcome := range untracedOutcomes {
			jobID, actualOutcome := expectedOutcome.Job.ID, sink.Outcomes[i]
			if actualOutcome.Start != expectedOutcome.Start ||
				!slices.Equal(actualOutcome.Lanes, expectedOutcome.Lanes) {
				t.Fatalf("%s: job %s starts at %v when traced, expected %v",
					policy, jobID, actualOutcome.Start, expectedOutcome.Start)
			}
			if expectedOutcome.Start != sim.Never && !hasDecision[jobID] {
				t.Fatalf("%s: job %s starts without a traced decision", policy, jobID)
			}
		}
	}
}

func TestTraceOfDeepQueueIsTruncated(t *testing.T) {
	scenario := testkit.ParseScenario(t, `machine.nodes = 5
generate = [{ count = 1000, every = 0, nodes = 4, runtime = 10 }, { count = 1, every = 0, nodes = 1, runtime = 5 }]`)
	decisions := traceScenario(t, scenario, 0).passes[0]
	if lastID := decisions[len(decisions)-1].Job.ID; len(decisions) > 210 || lastID != "1001" {
		t.Errorf("%d decisions, the last for job %s; expected about 200 queries and both starts", len(decisions),
			lastID)
	}
}
