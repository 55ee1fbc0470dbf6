package condition_test

import (
	"fmt"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/scenarios/analysis/condition"
	"schedlab/sim"
)

// fiveJobsPath is a scenario in which easy starts A at 0, D at 3, B and E at 10, and C at 28.
const fiveJobsPath = "../../testdata/cases/batch/three-policies.toml"

// runWithBreakpoint simulates scenario, and calls afterStep with the value of conditionText after each step.
func runWithBreakpoint(
	t *testing.T, scenario *scenarios.Scenario, conditionText string,
	afterStep func(run *scenarios.Run, isTrue bool, causeJobID string),
) {
	t.Helper()
	breakpoint, err := condition.NewBreakpoint(conditionText, scenario)
	testkit.RequireNoError(t, err)
	run, err := scenario.StartRun(breakpoint)
	testkit.RequireNoError(t, err)
	for run.NextEventTime() != sim.Never {
		testkit.RequireNoError(t, run.Step())
		isTrue, err := breakpoint.Evaluate(run)
		testkit.RequireNoError(t, err)
		causeJobID, _ := breakpoint.Cause()
		afterStep(run, isTrue, causeJobID)
	}
}

// assertTriggers compares the triggers of the breakpoint conditionText with expected. Each trigger is a time in
// seconds, followed by the ID of the job that caused it, if any.
func assertTriggers(t *testing.T, scenario *scenarios.Scenario, conditionText, expected string) {
	t.Helper()
	var triggers []string
	runWithBreakpoint(t, scenario, conditionText, func(run *scenarios.Run, isTrue bool, causeJobID string) {
		if isTrue {
			triggers = append(triggers, fmt.Sprint(run.Now().Seconds())+causeJobID)
		}
	})
	if actual := strings.Join(triggers, " "); actual != expected {
		t.Errorf("%s under %v: triggers are %q, expected %q", conditionText, scenario.Policy, actual, expected)
	}
}

func TestBreakpointTriggerTimes(t *testing.T) {
	for _, testCase := range []struct{ policy, text, expected string }{
		{policy: "easy", text: "queued >= 2 and free == 0", expected: "3 4"},
		{policy: "easy", text: `start("C") > 5`, expected: "28 38"},
		{policy: "easy", text: `start("C") - start("B") < 100 or now == 1`, expected: "1 28 38"},
		{policy: "easy", text: `start("B") == None`, expected: "0 1 2 3 4"},
		{policy: "easy", text: `wait("C") > 10 and state("C") == "waiting"`, expected: "15 20"},
		{policy: "easy", text: `metric("p95_wait") > 20`, expected: "38"},
		{policy: "easy", text: "waited 8", expected: "10B 15C"},
		{policy: "easy", text: "idle", expected: ""},
		{policy: "fcfs", text: "idle", expected: "3D 4D 10D"},
		{policy: "fcfs", text: "idle and now > 3", expected: "4D 10D"},
		{policy: "easy", text: "delayed", expected: ""},
		{policy: "conservative", text: "delayed", expected: ""},
		{policy: "easy:order=widest", text: "delayed", expected: "10B"},
		{policy: "easy:order=ljf,depth=all", text: "delayed", expected: "3C"},
	} {
		scenario := testkit.OpenScenario(t, fiveJobsPath, "policy="+testCase.policy)
		assertTriggers(t, scenario, testCase.text, testCase.expected)
	}
}

func TestStreamingPercentilesEqualSelectedPercentiles(t *testing.T) {
	scenario := testkit.ParseScenario(t, `machine = { nodes = 8 }
generate = [{ count = 300, load = 0.9, nodes = "choice(1,2,8)", runtime = "exp(10m)" }]`)
	runWithBreakpoint(t, scenario, `metric("p99_wait") < 0`, func(run *scenarios.Run, _ bool, _ string) {
		expectedMetrics := run.Clone().Machine.Metrics() // A clone does not inherit streaming percentiles.
		for i, actualMetric := range run.Machine.Metrics() {
			if actualMetric != expectedMetrics[i] {
				t.Fatalf("at %v, %s is %v, expected %v", run.Now(), actualMetric.Name, actualMetric.Value,
					expectedMetrics[i].Value)
			}
		}
	})
}

func TestEvaluateScenarioUsesCompleteRuns(t *testing.T) {
	scenario := testkit.OpenScenario(t, fiveJobsPath)
	for conditionText, expected := range map[string]bool{
		`start("C") > start("C", policy="fcfs")`:                                   true,
		`metric("mean_wait") > metric("mean_wait", policy="fcfs")`:                 false,
		`state("C") == "completed" and end("C") == 38 and wait("C") == 26`:         true,
		`idle(policy="fcfs") and not idle`:                                         true,
		`delayed(policy="easy:order=ljf,depth=all") and not delayed`:               true,
		`waited(27, policy="fcfs") or not waited("25s") or not waited(0) or fails`: false,
		"waited 25s":  true,
		"waited 26s":  false,
		"queued == 3": true,
		"queued == 4": false,
	} {
		parsedCondition, err := condition.Parse(conditionText, scenario)
		testkit.RequireNoError(t, err)
		if actual, err := parsedCondition.EvaluateScenario(t.Context(), scenario); actual != expected || err != nil {
			t.Errorf("%s is %v with error %v, expected %v", conditionText, actual, err, expected)
		}
	}
}

func TestNewBreakpointRejectsInvalidConditions(t *testing.T) {
	scenario := testkit.OpenScenario(t, fiveJobsPath)
	for conditionText, expectedError := range map[string]string{
		"":                                    "the expression is empty",
		"free = 0":                            "to compare, write ==",
		"queud > 1":                           "did you mean queued?",
		`now > 5 and wait("Z") > 1`:           `unknown job "Z"`,
		`now > 5 and metric("mean_wiat") > 1`: `did you mean "mean_wait"?`,
		`wait("C", policy="fcfs") > 1`:        "are for shrink",
		"waited soon":                         `"soon" is not a time`,
		"waited":                              "as in waited 1h",
		`free > "a"`:                          "int > string",
		"max(range(1 << 40))":                 "20,000,000 steps",
	} {
		if _, err := condition.NewBreakpoint(conditionText, scenario); err == nil ||
			!strings.Contains(err.Error(), expectedError) {
			t.Errorf("%q: error is %v, expected one that contains %q", conditionText, err, expectedError)
		}
	}
}
