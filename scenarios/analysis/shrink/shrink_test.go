package shrink_test

import (
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/scenarios/analysis/shrink"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/view"
)

const highLoadScenario = `machine = { nodes = 32 }
[[generate]]
count = 400
round = 1
load = 0.95
nodes = "uniform(1,24)"
runtime = "exp(10m)"
overestimate = "uniform(1,3)"
user = "choice(ann,bo)"`

func minimizeScenario(t *testing.T, scenario *scenarios.Scenario, conditionText string) *shrink.Result {
	t.Helper()
	shrinkResult, err := shrink.MinimizeScenario(t.Context(), scenario, conditionText, func(float64) {})
	testkit.RequireNoError(t, err)
	return shrinkResult
}

func TestFaultyPolicyShrinksToAtMostSixJobs(t *testing.T) {
	policySetting := "policy=" + filepath.Join(testkit.FindModuleRoot(), "examples", "policies", "faulty.star")
	for _, seed := range []string{"1", "2", "3", "4"} {
		scenario := testkit.ParseScenario(t, highLoadScenario, policySetting, "seed="+seed)
		shrinkResult := minimizeScenario(t, scenario, `metric("mean_wait") != metric("mean_wait", policy="easy")`)
		faultyWait := testkit.MeasureMetric(t, testkit.ParseScenario(t, shrinkResult.Text), "mean_wait")
		easyWait := testkit.MeasureMetric(t, testkit.ParseScenario(t, shrinkResult.Text, "policy=easy"), "mean_wait")
		if len(shrinkResult.Jobs) > 6 || faultyWait == easyWait {
			t.Errorf("seed %s: expected at most 6 jobs and different mean waits, result:\n%s", seed, shrinkResult.Text)
		}
	}
}

func TestResultContainsOnlyRequiredEntries(t *testing.T) {
	scenario := testkit.ParseScenario(t, `warmup = 1
machine = { nodes = 4 }
job = [
  { id = "A", submit = 17, nodes = 3, runtime = 613, user = "ann" },
  { id = "B", submit = 29, nodes = 1, runtime = 47 },
  { id = "C", submit = 31, nodes = 1, runtime = 13, after = ["A"], priority = 3 },
  { id = "D", submit = 43, nodes = 1, runtime = 71 },
]
event = [{ at = 30, do = "say hello" }, { at = 35, do = "cancel B" }, { at = 50, do = "cancel D" }]
expect = [{ job = "A", start = 17 }]`)
	shrinkResult := minimizeScenario(t, scenario,
		`wait("C") > 0 and state("D") == "cancelled" and metric("max_wait") > 0`)
	for _, unexpectedText := range []string{`"B"`, "cancel B", "hello", "ann", "priority", "warmup", "expect"} {
		if strings.Contains(shrinkResult.Text, unexpectedText) {
			t.Errorf("result contains %s:\n%s", unexpectedText, shrinkResult.Text)
		}
	}
	if !strings.Contains(shrinkResult.Text, "cancel D") {
		t.Errorf("result lacks the command cancel D:\n%s", shrinkResult.Text)
	}
}

func TestTimeshareAndTasksScenariosShrink(t *testing.T) {
	for _, testCase := range []struct{ scenarioText, conditionText string }{
		{`machine = { model = "timeshare", nodes = 4 }
generate = [{ count = 12, every = "exp(20ms)", nodes = "choice(2,4)", work = "exp(50ms)", grain = "1ms" }]`,
			`metric("mean_response", policy="gang") != metric("mean_response", policy="dedicated")`},
		{`machine = { model = "tasks", nodes = 4 }
generate = [{ count = 50, load = 0.9, tasks = 3, runtime = "exp(1s)" }]`, `metric("max_wait") > 0`},
	} {
		shrinkResult := minimizeScenario(t, testkit.ParseScenario(t, testCase.scenarioText), testCase.conditionText)
		if len(shrinkResult.Jobs) > 3 {
			t.Errorf("result has %d jobs, expected at most 3:\n%s", len(shrinkResult.Jobs), shrinkResult.Text)
		}
	}
}

func TestJobEncodingRoundTrips(t *testing.T) {
	scenario := testkit.ParseScenario(t, `machine = { type = [{ name = "T", nodes = 6 }, { name = "W", nodes = 2 }] }
job = [
  { nodes = "2T1W", runtime = 0.25, limit = "1h", requeue = false, user = "007", name = 'a "b"', priority = 2.5 },
  { runtimes = { 2 = 120, 4 = 68 }, nodes = 3, rebalance = 5, after = ["1"] },
  { runtime = 100, min_nodes = 2, max_nodes = 8, serial = 0.1, overestimate = 1.5, after_any = ["1", "2"] },
]`)
	for _, expectedJob := range scenario.Jobs {
		encodedJob := scenario.NewJobEncoder()(&expectedJob)
		document, err := config.ParseTOML([]byte(encodedJob.FormatTOML()), nil)
		testkit.RequireNoError(t, err)
		actualJob, err := scenario.Model.ReadJob(document.Table, nil)
		testkit.RequireNoError(t, err)
		actualJob.Seed = expectedJob.Seed
		if !reflect.DeepEqual(view.ListJobProperties(&actualJob, sim.Clock{}),
			view.ListJobProperties(&expectedJob, sim.Clock{})) ||
			actualJob.Runtime != expectedJob.Runtime || actualJob.Limit != expectedJob.Limit ||
			!reflect.DeepEqual(scenario.NewJobEncoder()(&actualJob), encodedJob) {
			t.Errorf("decoded job is %+v, expected %+v", actualJob, expectedJob)
		}
	}
}

func TestBudgetStopsSearchWithNoRemovableJob(t *testing.T) {
	scenario := testkit.ParseScenario(t, `machine = { nodes = 4 }
generate = [{ count = 2000, every = 10, runtime = 7 }]`)
	shrinkResult := minimizeScenario(t, scenario, `metric("throughput") * metric("makespan") > 1999.5`)
	if !shrinkResult.IsBudgetExhausted || len(shrinkResult.Jobs) != 2000 {
		t.Errorf("result has %d jobs and IsBudgetExhausted=%v, expected 2000 and true",
			len(shrinkResult.Jobs), shrinkResult.IsBudgetExhausted)
	}
}

func TestContextCancellationStopsSearch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	trialCount := 0
	_, err := shrink.MinimizeScenario(ctx, testkit.ParseScenario(t, highLoadScenario), "waited 1h", func(float64) {
		trialCount++
		cancel()
	})
	if !errors.Is(err, context.Canceled) || trialCount != 1 {
		t.Errorf("error is %v after %d trials, expected context.Canceled after 1", err, trialCount)
	}
}

func TestSharedNodeScenarioShrinksToRoundRequests(t *testing.T) {
	scenario := testkit.ParseScenario(t, `machine = { nodes = 1, cpus = 8, memory = "32G", gpus = 2 }
job = [
  { cpus = "1500m", memory = "29100M", runtime = 77 },
  { cpus = 3, runtime = 19 },
  { cpus = "500m", memory = "7300M", gpus = 0.35, runtime = 31, submit = 9 },
]`)
	shrinkResult := minimizeScenario(t, scenario, "stranded")
	if len(shrinkResult.Jobs) != 2 || strings.Contains(shrinkResult.Text, `M"`) ||
		strings.Contains(shrinkResult.Text, `m"`) {
		t.Errorf("expected 2 jobs with whole CPUs and gigabytes:\n%s", shrinkResult.Text)
	}
}
