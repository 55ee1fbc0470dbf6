package python_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/policies/binding"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/sim"
)

const (
	batchScenario = `machine = { nodes = 16 }
class.rigid = { nodes = "choice(1,2,4,8,12)" }
class.elastic = { min_nodes = 2, max_nodes = 8 }
[[generate]]
count = 60
load = 1.5
class = "choice(rigid,rigid,elastic)"
runtime = "exp(10m)"
overestimate = "uniform(1,3)"
priority = "uniform(1,3)"
user = "choice(a,b)"`
	sharedNodeScenario = `machine = { nodes = 4, cpus = 8, memory = "16G" }
generate = [{ count = 30, every = "exp(40)", cpus = "choice(1,2,6,8)", memory = "2G", runtime = "exp(10m)" }]`
	cpuScenario = `machine = { model = "cpu" }
generate = [{ count = 20, load = 0.9, runtime = "exp(6)" }]`
	tasksScenario = `machine = { model = "tasks", nodes = 8 }
generate = [{ count = 40, load = 0.9, runtime = "exp(1)" }]`
)

// writeScript writes source to a temporary file, and returns its path. Without python3, it skips a test of a .py file.
func writeScript(t *testing.T, fileName, source string) string {
	t.Helper()
	if _, err := exec.LookPath("python3"); err != nil && filepath.Ext(fileName) == ".py" {
		t.Skip("python3 is not installed")
	}
	path := filepath.Join(t.TempDir(), fileName)
	testkit.RequireNoError(t, os.WriteFile(path, []byte(source), 0o600))
	return path
}

// openScenario loads scenarioText as --policy policyText does.
func openScenario(scenarioText, policyText string) (*scenarios.Scenario, error) {
	registry := policies.Builtin()
	registry.AuthorizeProgram(policyText)
	header := config.Table{{Key: "policy", Value: config.NewString(policyText)}}.FormatTOML()
	return scenarios.Parse(header+scenarioText, config.Source{Name: "test.toml"}, registry)
}

// simulateEvents returns the description of each event of the run, including its reason.
func simulateEvents(t *testing.T, scenarioText, policyText string) (descriptions []string, err error) {
	scenario, err := openScenario(scenarioText, policyText)
	if err != nil {
		return nil, err
	}
	_, err = scenario.Simulate(t.Context(), sim.Never, sim.EventFunc(func(event sim.Event) {
		description := fmt.Sprint(event.At, event.Lanes, event.Format(sim.Clock{}))
		if event.Job != nil {
			description += event.Job.ID
		}
		descriptions = append(descriptions, strings.ReplaceAll(description, policyText, "POLICY"))
	}))
	return descriptions, err
}

func assertLanguagesAgree(t *testing.T, scenarioText, source string) {
	t.Helper()
	expectedEvents, err := simulateEvents(t, scenarioText, writeScript(t, "a.star", source))
	testkit.RequireNoError(t, err)
	actualEvents, err := simulateEvents(t, scenarioText, writeScript(t, "a.py", source))
	testkit.RequireNoError(t, err)
	for i := range min(len(actualEvents), len(expectedEvents)) {
		if actualEvents[i] != expectedEvents[i] {
			t.Fatalf("event %d is %q in Python, and %q in Starlark", i, actualEvents[i], expectedEvents[i])
		}
	}
	if len(actualEvents) != len(expectedEvents) || len(actualEvents) == 0 {
		t.Errorf("Python has %d events, and Starlark %d", len(actualEvents), len(expectedEvents))
	}
}

func TestRenamedExamplesMatchStarlark(t *testing.T) {
	scenarioByExample := map[string]string{
		"bin_packing.star": sharedNodeScenario, "two_choices.star": tasksScenario,
		"mlfq.star": cpuScenario, "round_robin.star": cpuScenario,
	}
	paths, err := filepath.Glob(filepath.Join(testkit.FindModuleRoot(), "examples", "policies", "*.star"))
	testkit.RequireNoError(t, err)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := os.ReadFile(path)
			testkit.RequireNoError(t, err)
			scenarioText, hasOwnScenario := scenarioByExample[filepath.Base(path)]
			if !hasOwnScenario {
				scenarioText = batchScenario
			}
			assertLanguagesAgree(t, scenarioText, string(source))
		})
	}
}

func TestTemplatesRunInBothLanguages(t *testing.T) {
	scenarioByModel := map[string]string{"batch": batchScenario, "cpu": cpuScenario, "tasks": tasksScenario}
	for _, model := range binding.ListModels() {
		assertLanguagesAgree(t, scenarioByModel[model.Name], model.FormatTemplate("mine"))
	}
}

func TestCPURankMatchesStarlark(t *testing.T) {
	assertLanguagesAgree(t, cpuScenario, "def rank(job, now): return (job.remaining, job.deadline)")
}

// randomCallsScript calls valid methods in a seeded random order, and prints each result, so that an incorrect
// prefetched result or list change appears in the events.
const randomCallsScript = `def schedule(s):
    waiting, results = list(s.queue), []
    # The bits of one sample replace further calls of s.random, each of which would discard the prefetched results.
    bits = s.random(1 << 60)
    for step in range(8):
        if not waiting:
            break
        action, job = bits % 8, waiting[(bits // 8) % 4 % len(waiting)]
        bits //= 32
        if action < 3:
            results.append([s.fits(peer) for peer in s.queue])
        elif action == 3:
            s.reserve(job, s.earliest(job))
        elif action == 4:
            results.append((s.earliest(job), s.free, OBSERVATION))
        elif action == 5 and bits % 4 == 0:
            results.append(s.fits(job, estimate = 30))
        elif s.fits(job):
            s.explain(job, "step %d" % step)
            s.start(job)
            waiting.remove(job)
    print(results, [job.time_run for job in s.running], [job.runtime for job in s.finished])
    blocked = None
    for job in waiting:
        if s.fits(job):
            s.start(job)
        elif not blocked:
            blocked = job
            s.reserve(job, s.earliest(job))
    if waiting and not s.running:
        s.wake(s.now + 1)
`

func TestRandomCallsMatchStarlark(t *testing.T) {
	// Both languages print integer times identically.
	useIntegerTimes := strings.NewReplacer(`"exp(10m)"`, `"choice(60,300,900)"`, `"exp(40)"`, "40",
		"load = 1.5", "every = 50", `"uniform(1,3)"`, "2", "rigid,elastic", "rigid")
	for _, testCase := range []struct{ scenarioText, observation string }{
		{batchScenario, "0"},
		{sharedNodeScenario, "0"},
		{sharedNodeScenario, "[(node.free_cpus, len(node.jobs)) for node in s.node_list]"},
	} {
		source := strings.Replace(randomCallsScript, "OBSERVATION", testCase.observation, 1)
		assertLanguagesAgree(t, useIntegerTimes.Replace(testCase.scenarioText), source)
	}
}

func TestMemoryRewindsWithConcurrentClones(t *testing.T) {
	scenario, err := openScenario(batchScenario, writeScript(t, "mine.py", `import collections
def schedule(s):
    usage = s.memory.setdefault("usage", collections.Counter())
    usage.update({job.user: job.runtime for job in s.finished})
    for job in sorted(s.queue, key=lambda job: usage[job.user]):
        if s.fits(job):
            s.start(job)`))
	testkit.RequireNoError(t, err)
	completeRun, err := scenario.Simulate(t.Context(), sim.Never, nil)
	testkit.RequireNoError(t, err)
	partialRun, err := scenario.Simulate(t.Context(), completeRun.Now()/3, nil)
	testkit.RequireNoError(t, err)
	runs := []*scenarios.Run{partialRun.Clone(), partialRun.Clone(), partialRun}
	var waitGroup sync.WaitGroup
	for _, run := range runs {
		waitGroup.Go(func() {
			for run.NextEventTime() != sim.Never && run.Step() == nil {
				run.BuildSnapshot("")
			}
			if !reflect.DeepEqual(run.Result(), completeRun.Result()) {
				t.Error("the result of a clone differs from that of an uninterrupted run")
			}
		})
	}
	waitGroup.Wait()
}

func TestDryRunHasSameReasonsAsStarlark(t *testing.T) {
	listReasons := func(fileName string) (reasons []string) {
		scenario, err := openScenario(batchScenario, writeScript(t, fileName, binding.Batch.FormatTemplate(fileName)))
		testkit.RequireNoError(t, err)
		run, err := scenario.Simulate(t.Context(), 2*sim.Hour, nil)
		testkit.RequireNoError(t, err)
		for _, row := range run.BuildSnapshot("").Waiting {
			reasons = append(reasons, sim.Clock{}.FormatReason(row.Reason).Text)
		}
		return reasons
	}
	if actual, expected := listReasons("a.py"), listReasons("a.star"); len(actual) == 0 ||
		!slices.Equal(actual, expected) {
		t.Errorf("the reasons are %q, expected %q", actual, expected)
	}
}

func TestScenarioCannotRunProgram(t *testing.T) {
	markerPath := filepath.Join(t.TempDir(), "marker")
	path := writeScript(t, "mine.py", "open(r'"+markerPath+"', 'w')")
	registry := policies.Builtin()
	registry.AuthorizeProgram("exec:touch")
	registry.AuthorizeProgram("mine.py")
	for _, policyText := range []string{path, "exec:python3 " + path, "exec:touch " + markerPath} {
		header := config.Table{{Key: "policy", Value: config.NewString(policyText)}}.FormatTOML()
		_, err := scenarios.Parse(header+batchScenario, config.Source{Name: "test.toml"}, registry)
		if _, statErr := os.Stat(markerPath); statErr == nil || !strings.Contains(fmt.Sprint(err), "--allow-program") {
			t.Errorf("%s: the error is %v, and the marker's is %v; expected a rejection", policyText, err, statErr)
		}
	}
}

func TestFailuresReportCause(t *testing.T) {
	for _, testCase := range []struct {
		source, params, expected string
		isPolicyError            bool
	}{
		{
			source:        "def divide(): return 1 / 0\ndef schedule(s):\n  divide()",
			expected:      "mine.py:1: ZeroDivisionError: division by zero\nTraceback (most recent call last):",
			isPolicyError: true,
		},
		{source: "import os\ndef schedule(s): os._exit(3)", expected: "(exit status 3)", isPolicyError: true},
		{source: "def schedule(s):\n  s.start(1)", expected: "mine.py:2: start: expected a job", isPolicyError: true},
		{source: "def schedule(s): s.memory[0] = s.queue[0]", expected: "store job.id", isPolicyError: true},
		{source: "def schedule(s): s.qeue", expected: `did you mean "queue"`, isPolicyError: true},
		{source: "\ndef schedule(s:", expected: "mine.py:2: SyntaxError"},
		{source: "def schedule(s): s.queue[0].age = 1", expected: "cannot assign to .age", isPolicyError: true},
		{source: "def schedule(s): pass\ndef rank(job, now): pass", expected: "rank would have no effect"},
		{source: "x = 1", expected: "it must have def schedule(s)"},
		{source: "def schedule(s): params['depth']", params: ":dpeth=1", expected: `did you mean "depth"`},
	} {
		_, err := simulateEvents(t, batchScenario, writeScript(t, "mine.py", testCase.source)+testCase.params)
		_, isPolicyError := errors.AsType[*sim.PolicyError](err)
		if !strings.Contains(fmt.Sprint(err), testCase.expected) || isPolicyError != testCase.isPolicyError {
			t.Errorf("%q: the error is %v (%[2]T), expected %q", testCase.source, err, testCase.expected)
		}
	}
}
