package starlark_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/sim"
)

const (
	sharedNodeScenario = `machine = { nodes = 4, cpus = 8, memory = "16G" }
job = [
  { id = "A", submit = 0, runtime = 100, cpus = 3, memory = "2G" },
  { id = "B", submit = 1, runtime = 50, cpus = 6, memory = "9G" },
  { id = "C", submit = 2, runtime = 90, cpus = 2, memory = "4G" },
  { id = "D", submit = 3, runtime = 70, cpus = 8, memory = "1G" },
  { id = "E", submit = 4, runtime = 70, cpus = 8, memory = "1G" },
  { id = "F", submit = 5, runtime = 70, cpus = 5, memory = "1G" },
  { id = "G", submit = 6, runtime = 70, cpus = 4, memory = "1G" },
]`
	priorityScenario = `machine = { nodes = 2 }
job = [
  { id = "A", submit = 0, nodes = 1, runtime = 100, priority = 1 },
  { id = "B", submit = 0, nodes = 1, runtime = 100, priority = 2 },
  { id = "C", submit = 10, nodes = 1, runtime = 20, priority = 3 },
]`
	cyclicWorkerScript = `def select_worker(s, task):
  s.memory["last"] = (s.memory.get("last", -1) + 1) % s.nodes
  return s.memory["last"]`
	cpuScenario = `machine = { model = "cpu" }
generate = [{ count = 200, load = 0.9, runtime = "exp(6)" }]`
	tasksScenario = `machine = { model = "tasks", nodes = 20 }
[[generate]]
count = 3000
load = 0.9
runtime = "exp(1)"`
)

func readExample(t *testing.T, fileName string) string {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(testkit.FindModuleRoot(), "examples", "policies", fileName))
	testkit.RequireNoError(t, err)
	return string(source)
}

func parseWithBuiltin(t *testing.T, scenarioText, policyText string) *scenarios.Scenario {
	t.Helper()
	scenarioTOML := "policy = \"" + policyText + "\"\n" + scenarioText
	scenario, err := scenarios.Parse(scenarioTOML, config.Source{Name: "test.toml"}, policies.Builtin())
	testkit.RequireNoError(t, err)
	return scenario
}

func simulateRunIntervals(t *testing.T, scenario *scenarios.Scenario) (intervals [][2]sim.Time) {
	t.Helper()
	var outcomes sim.Outcomes
	_, err := scenario.Simulate(t.Context(), sim.Never, &outcomes)
	testkit.RequireNoError(t, err)
	for _, outcome := range outcomes {
		intervals = append(intervals, [2]sim.Time{outcome.Start, outcome.End})
	}
	return intervals
}

func TestScriptsOfEachModelMatchBuiltinPolicies(t *testing.T) {
	for _, testCase := range []struct{ scenarioText, source, builtin string }{
		{sharedNodeScenario, readExample(t, "bin_packing.star"), "kube:score=most-allocated"},
		{sharedNodeScenario, readExample(t, "easy.star"), "easy"},
		{cpuScenario, readExample(t, "round_robin.star"), "rr"},
		{cpuScenario, readExample(t, "mlfq.star"), "mlfq"},
		{cpuScenario, "def rank(job, now): return job.remaining", "srtf"},
		{priorityScenario, readExample(t, "preempt.star"), "kube"},
		{tasksScenario, cyclicWorkerScript, "round-robin"},
	} {
		actualIntervals := simulateRunIntervals(t, mustParseWithScript(t, testCase.scenarioText, testCase.source))
		expectedIntervals := simulateRunIntervals(t, parseWithBuiltin(t, testCase.scenarioText, testCase.builtin))
		if !slices.Equal(actualIntervals, expectedIntervals) {
			t.Errorf("%s: starts and ends are %.200s, expected %.200s",
				testCase.builtin, fmt.Sprint(actualIntervals), fmt.Sprint(expectedIntervals))
		}
	}
}

// jsq samples without replacement, and so uses the random stream differently: only the statistics can agree.
func TestTwoChoicesExampleMatchesMeanWaitOfJSQ(t *testing.T) {
	const scenarioText = `machine = { model = "tasks", nodes = 200 }
generate = [{ count = 30000, load = 0.8, runtime = "exp(1)" }]`
	computeMeanWait := func(scenario *scenarios.Scenario) float64 {
		var outcomes sim.Outcomes
		_, err := scenario.Simulate(t.Context(), sim.Never, &outcomes)
		testkit.RequireNoError(t, err)
		var totalWait sim.Time
		for _, outcome := range outcomes {
			totalWait += outcome.Start - outcome.Job.Submit
		}
		return totalWait.Seconds() / float64(len(outcomes))
	}
	actual := computeMeanWait(mustParseWithScript(t, scenarioText, readExample(t, "two_choices.star")))
	expected := computeMeanWait(parseWithBuiltin(t, scenarioText, "jsq:d=2"))
	if math.Abs(actual/expected-1) > 0.05 {
		t.Errorf("the mean wait is %.3f s, expected %.3f s within 5%%", actual, expected)
	}
}

func TestStartOnSelectsNode(t *testing.T) {
	notes := collectNotes(t, mustParseWithScript(t, sharedNodeScenario, `def schedule(s):
  for job in s.queue:
    if s.fits(job, on = [3]):
      s.start(job, on = [3])
      print(job.id, job.cpus, job.memory, [node.free_cpus for node in s.node_list])`))
	if expected := "A 3 2048 [8, 8, 8, 5]"; !strings.Contains(strings.Join(notes, "\n"), expected) {
		t.Errorf("notes are %q, expected %q among them", notes, expected)
	}
}

func TestNodesAreOrderedByIndex(t *testing.T) {
	notes := collectNotes(t, mustParseWithScript(t, sharedNodeScenario, `def schedule(s):
  print([node.index for node in sorted(reversed(s.node_list))], s.node_list[1] == s.node_list[1])`))
	if expected := "[0, 1, 2, 3] True"; !strings.Contains(strings.Join(notes, "\n"), expected) {
		t.Errorf("notes are %q, expected %q among them", notes, expected)
	}
}

func TestInvalidResultsAndArgumentsStopRun(t *testing.T) {
	for _, testCase := range []struct{ scenarioText, source, expected string }{
		{cpuScenario, "def schedule(s): s.start(s.queue[0], time_slice = 0)", "must be positive"},
		{cpuScenario, "def schedule(s): s.preempt(s.queue[0])", "is not in s.running"},
		{cpuScenario, "def schedule(s): s.start(1)", "expected a job of s.queue"},
		{tasksScenario, "def select_worker(s, task): return 20", "expected an index from 0 to 19"},
		{sharedNodeScenario, "def score_node(job, node): pass", "expected a finite number"},
		{sharedNodeScenario, "def schedule(s): s.start(s.queue[0], on = [4])", "expected an index from 0 to 3"},
		{sharedNodeScenario, "def schedule(s): s.preempt(s.queue[0])", "expected a job of s.running"},
		{sharedNodeScenario, "def schedule(s): s.random(0)", "expected a positive integer"},
	} {
		var outcomes sim.Outcomes
		_, err := mustParseWithScript(t, testCase.scenarioText, testCase.source).Simulate(t.Context(), sim.Never,
			&outcomes)
		if err == nil || !strings.Contains(err.Error(), testCase.expected) {
			t.Errorf("%s: error is %v, expected %q", testCase.source, err, testCase.expected)
		}
	}
}
