package starlark_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/policies/binding"
	"schedlab/policies/starlark"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/sim"
)

const (
	fiveJobScenario = `machine = { nodes = 4 }
job = [
  { id = "A", submit = 0, nodes = 3, runtime = 10, limit = 10 },
  { id = "B", submit = 1, nodes = 2, runtime = 10, limit = 10 },
  { id = "C", submit = 2, nodes = 4, runtime = 10, limit = 10 },
  { id = "D", submit = 3, nodes = 1, runtime = 20, limit = 25 },
  { id = "E", submit = 4, nodes = 1, runtime = 5, limit = 5 },
]`
	highLoadScenario = `machine = { nodes = 16 }
[[generate]]
count = 150
load = 0.95
nodes = "choice(1,2,4,8,12)"
runtime = "exp(10m)"
overestimate = "uniform(1,3)"
user = "choice(ann,bo,cy)"`
	firstFitLoop = "\n  for j in s.queue:\n    if s.fits(j): s.start(j)\n"
)

// formatExampleSetting returns the setting that selects fileName in examples/policies.
func formatExampleSetting(fileName string) string {
	return "policy=" + filepath.Join(testkit.FindModuleRoot(), "examples", "policies", fileName)
}

// parseWithScript embeds source in scenarioText, as a recording does, under the path in policyText.
func parseWithScript(scenarioText, policyText, source string) (*scenarios.Scenario, error) {
	path := policyText[:strings.Index(policyText, starlark.Extension)] + starlark.Extension
	header := config.Table{{Key: "policy", Value: config.NewString(policyText)}}.FormatTOML()
	files := config.Table{{Key: path, Value: config.NewString(source)}}.FormatTOML()
	scenarioTOML := header + scenarioText + "\n[files]\n" + files
	return scenarios.Parse(scenarioTOML, config.Source{Name: "test.toml"}, policies.Builtin())
}

func mustParseWithScript(t *testing.T, scenarioText, source string) *scenarios.Scenario {
	t.Helper()
	scenario, err := parseWithScript(scenarioText, "mine.star", source)
	testkit.RequireNoError(t, err)
	return scenario
}

func simulateStartTimes(t *testing.T, scenario *scenarios.Scenario) []sim.Time {
	t.Helper()
	var outcomes sim.Outcomes
	_, err := scenario.Simulate(t.Context(), sim.Never, &outcomes)
	testkit.RequireNoError(t, err)
	startTimes := make([]sim.Time, len(outcomes))
	for i, outcome := range outcomes {
		startTimes[i] = outcome.Start
	}
	return startTimes
}

func collectNotes(t *testing.T, scenario *scenarios.Scenario) (notes []string) {
	t.Helper()
	_, err := scenario.Simulate(t.Context(), sim.Never, sim.EventFunc(func(event sim.Event) {
		if event.Kind == sim.Note {
			notes = append(notes, event.Format(sim.Clock{}))
		}
	}))
	testkit.RequireNoError(t, err)
	return notes
}

func TestEasyExampleMatchesBuiltinOnKTH(t *testing.T) {
	tracePath := testkit.RequireSharedFile(t, "traces/kth-sp2.swf.gz")
	expected := simulateStartTimes(t, testkit.OpenScenario(t, tracePath, "policy=easy"))
	actual := simulateStartTimes(t, testkit.OpenScenario(t, tracePath, formatExampleSetting("easy.star")))
	if len(expected) != 28481 || !slices.Equal(actual, expected) {
		t.Error("the start times differ")
	}
}

func TestScriptsMatchBuiltinPolicies(t *testing.T) {
	template, err := parseWithScript(highLoadScenario, `C:\labs\week 2\mine.star:depth=3`,
		binding.Batch.FormatTemplate("mine.star"))
	testkit.RequireNoError(t, err)
	parseScript := func(source string) *scenarios.Scenario { return mustParseWithScript(t, highLoadScenario, source) }
	for builtin, scenario := range map[string]*scenarios.Scenario{
		"fcfs":              testkit.ParseScenario(t, highLoadScenario, formatExampleSetting("fcfs.star")),
		"easy":              testkit.ParseScenario(t, highLoadScenario, formatExampleSetting("priority.star")),
		"easy:depth=3":      template,
		"easy:order=sjf":    parseScript("def rank(job, now): return job.limit"),
		"easy:order=widest": parseScript("def rank(job, now): return (-job.nodes, job.submit)"),
		"easy:depth=all": parseScript(`def schedule(s):
  for job in s.queue:
    s.reserve(job, s.earliest(job))
  for job in s.queue:
    if s.fits(job) and s.earliest(job) == s.now:
      s.start(job)`),
	} {
		expected := simulateStartTimes(t, testkit.ParseScenario(t, highLoadScenario, "policy="+builtin))
		if !slices.Equal(simulateStartTimes(t, scenario), expected) {
			t.Errorf("the start times of the script for %s differ from the built-in policy's", builtin)
		}
	}
}

func TestEasyExampleHasSameWindowsAndReasonsAsBuiltin(t *testing.T) {
	summarizeSnapshot := func(run *scenarios.Run) (lines []string) {
		snapshot := run.BuildSnapshot("")
		for _, row := range slices.Concat(snapshot.Waiting, snapshot.Running) {
			lines = append(lines, row.Job.ID+" "+string(row.Reason.Words(sim.Clock{}).Code))
		}
		return append(lines, fmt.Sprint(snapshot.Windows))
	}
	builtinRun, err := testkit.ParseScenario(t, highLoadScenario).StartRun(&sim.Outcomes{})
	testkit.RequireNoError(t, err)
	scriptScenario := testkit.ParseScenario(t, highLoadScenario, formatExampleSetting("easy.star"))
	scriptRun, err := scriptScenario.StartRun(&sim.Outcomes{})
	testkit.RequireNoError(t, err)
	for builtinRun.NextEventTime() != sim.Never {
		testkit.RequireNoError(t, errors.Join(builtinRun.Step(), scriptRun.Step()))
		actual, expected := summarizeSnapshot(scriptRun), summarizeSnapshot(builtinRun)
		if !slices.Equal(actual, expected) {
			t.Fatalf("at %v: actual\n%v\nexpected\n%v", builtinRun.Now(), actual, expected)
		}
	}
}

func TestElasticExampleAllocatesEqualShares(t *testing.T) {
	scenario := testkit.ParseScenario(t, `machine = { nodes = 8 }
job = [
  { id = "A", runtime = 800, min_nodes = 1, max_nodes = 8 },
  { id = "B", submit = 10, runtime = 40, min_nodes = 1, max_nodes = 8 },
]`, formatExampleSetting("elastic.star"))
	var actual []string
	_, err := scenario.Simulate(t.Context(), sim.Never, sim.EventFunc(func(event sim.Event) {
		if len(event.Lanes) > 0 {
			actual = append(actual, fmt.Sprint(event.At, " ", event.Job.ID, " ", event.Lanes.Len()))
		}
	}))
	testkit.RequireNoError(t, err)
	if expected := []string{"0s A 8", "10s A 4", "10s B 4", "20s A 8"}; !slices.Equal(actual, expected) {
		t.Errorf("actual %v, expected %v", actual, expected)
	}
}

func TestWakeupsPersistAndFinishedJobsExposeRuntime(t *testing.T) {
	actual := collectNotes(t, mustParseWithScript(t, fiveJobScenario, `def schedule(s):
  if s.now == 0:
    s.wake(7.5)
    s.wake(6)
  if s.now in (6, 7.5):
    print(s.now, [j.id for j in s.queue], [(j.id, j.start) for j in s.running], s.free)
  for j in s.finished:
    if j.id == "D": print(j.runtime, j.limit, j.state)`+firstFitLoop))
	expected := []string{
		`6 ["B", "C", "E"] [("A", 0), ("D", 3)] 0`,
		`7.5 ["B", "C", "E"] [("A", 0), ("D", 3)] 0`,
		"20 25 completed",
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}

func TestShortEstimateAllowsBackfill(t *testing.T) {
	scenarioText := strings.Replace(fiveJobScenario, `"B", submit = 1, nodes = 2`, `"B", submit = 1, nodes = 4`, 1)
	scenario := mustParseWithScript(t, scenarioText, `def schedule(s):
  for j in s.queue:
    if s.fits(j, estimate = min(j.limit, 7) if j.id == "D" else None): s.start(j)
    elif j == s.queue[0]: s.reserve(j, s.earliest(j))`)
	if actual := simulateStartTimes(t, scenario); actual[3] != 3*sim.Second || actual[1] != 23*sim.Second {
		t.Errorf("the start times are %v; expected D at 3s, and B at 23s", actual)
	}
}

func TestExplainSetsSanitizedReason(t *testing.T) {
	scenario := mustParseWithScript(t, fiveJobScenario, `def schedule(s):
  for j in s.queue:
    if j.id == "A":
      s.start(j)
      s.explain(j, "it has top priority")
    else:
      s.explain(j, "over \x1b[31mquota")`)
	for jobID, expected := range map[string]sim.Words{
		"A": {Code: "policy", Text: "it has top priority"},
		"B": {Code: "nodes", Text: "needs 2 nodes, 1 is free; over \uFFFD[31mquota"},
		"D": {Code: "policy", Text: "over \uFFFD[31mquota"},
	} {
		history, err := scenario.BuildJobHistory(t.Context(), jobID, 5*sim.Second)
		testkit.RequireNoError(t, err)
		if history.Reason.Code != expected.Code || history.Reason.Text != expected.Text {
			t.Errorf("job %s: actual %+v, expected %+v", jobID, history.Reason, expected)
		}
	}
}

func TestConcurrentClonesMatchOriginal(t *testing.T) {
	scenario := mustParseWithScript(t, highLoadScenario, `KINDS = ["a"]
def schedule(s):
  if not s.memory:
    used = {}
    s.memory.update(used = used, alias = (used,), seen = set(), kinds = KINDS)
  for j in s.finished:
    s.memory["used"][j.user] = s.memory["used"].get(j.user, 0) + j.runtime
    s.memory["seen"].add(j.id)
  s.wake((s.now // 900 + 1) * 900)
  for j in sorted(s.queue, key = lambda j: s.memory["alias"][0].get(j.user, 0) + len(s.memory["seen"]) % 2 * j.limit):
    if s.fits(j): s.start(j)`)
	completeRun, err := scenario.Simulate(t.Context(), sim.Never, nil)
	testkit.RequireNoError(t, err)
	partialRun, err := scenario.Simulate(t.Context(), completeRun.Now()/2, nil)
	testkit.RequireNoError(t, err)
	var waitGroup sync.WaitGroup
	for range 4 {
		waitGroup.Go(func() {
			partialRun.BuildSnapshot("")
			clonedRun := partialRun.Clone()
			err := clonedRun.RunUntil(t.Context(), sim.Never)
			if err != nil || !reflect.DeepEqual(clonedRun.Result(), completeRun.Result()) {
				t.Errorf("the result of a clone differs from the original's (error: %v)", err)
			}
		})
	}
	waitGroup.Wait()
	if len(completeRun.Notices) > 0 {
		t.Errorf("periodic wake-ups continued after the last job: %v", completeRun.Notices)
	}
}

func TestRuntimeErrorsReportFileLineAndTime(t *testing.T) {
	const stepLimitMessage = "at 0:00: mine.star:3: execution exceeds 20,000,000 steps"
	for _, testCase := range []struct{ body, expected string }{
		{"x = 1\n  while True: x = 1", stepLimitMessage},
		{"x = 1\n  x = list(range(1 << 40))", stepLimitMessage},
		{"x = 1\n  x = max(range(1 << 40))", stepLimitMessage},
		{"x = []\n  x.extend(range(1 << 40))", stepLimitMessage},
		{"x = []\n  x += range(1 << 40)", stepLimitMessage},
		{"x = 1\n  print(*range(1 << 40))", stepLimitMessage},
		{"x = 1\n  x = 900000000 * [0]", stepLimitMessage},
		{"x = [0]\n  x *= 900000000", stepLimitMessage},
		{"x = 'ab'\n  while True: x += x", stepLimitMessage},
		{"x = []\n  while True: x = x + [1]", stepLimitMessage},
		{"x = 3\n  while True: x = x * x", stepLimitMessage},
		{"schedule(s)", "mine.star:2: Starlark stack overflow"},
		{"if s.now == 3: 1 // 0", "at 0:03: mine.star:2: floored division by zero"},
		{"s.start(s.queue[0])\n  s.start(s.queue[0])", "at 0:00: mine.star:3: job A is started twice"},
		{
			"for j in s.queue:\n    s.start(j)",
			"at 0:01: mine.star:3: job B cannot start: it needs 2 nodes, and 1 is free",
		},
		{
			"s.start((s.running + s.queue)[0])",
			"at 0:01: mine.star:2: start: job A is running; expected a job of s.queue",
		},
		{"s.start('A')", "start: expected a job of s.queue, not string"},
		{"s.start(s.queue[0], nodes = 2)", "mine.star:2: job A is rigid"},
		{"s.start(s.queue[0], nodes = 0.5)", "0.5 is not a node count"},
		{"s.resize(s.queue[0], 2)", "job A is waiting; expected a job of s.running"},
		{"s.reserve(s.queue[0], 0)", "at 0:01: mine.star:2: job A cannot be reserved for 0:00, which is in the past"},
		{
			"for j in s.queue: s.reserve(j, 9)",
			"job B cannot be reserved for 0:09: it does not fit then, and its earliest start is 0:19",
		},
		{"s.wake(s.now)", "mine.star:2: a wake-up must be later than now"},
		{"s.wake(float('nan'))", "nan is not a time"},
		{"x = 1\n  s.wake(s.now + 0.000001)", "mine.star:3: the policy has woken 1,000,001 times"},
		{"s.queue[0].runtime", "mine.star:2: a policy cannot read a job's runtime"},
		{"s.queue.sort()", "write jobs = sorted("},
		{"'%.2f' % 1.0", "round(x, 2)"},
		{"'{:.2f}'.format(1.0)", "round(x, 2)"},
		{"s.qeue", "did you mean .queue?"},
		{"params['x'] = 1", "store mutable state in s.memory"},
		{"s.memory['a'] = [s.queue[0]]", "at 0:00: mine.star:1: s.memory contains a job"},
		{"s.memory['a'] = lambda: 1", "s.memory contains a function"},
		{"s.memory[s.now] = [0] * 3000000", "s.memory contains more than 5,000,000 values"},
	} {
		scenario := mustParseWithScript(t, fiveJobScenario, "def schedule(s):\n  "+testCase.body)
		_, err := scenario.Simulate(t.Context(), sim.Never, nil)
		if _, ok := errors.AsType[*sim.PolicyError](err); !ok || !strings.Contains(err.Error(), testCase.expected) {
			t.Errorf("%s\nactual   %v\nexpected %s", testCase.body, err, testCase.expected)
		}
	}
}

func TestInvalidScriptsAreRejectedOnLoad(t *testing.T) {
	for _, testCase := range []struct{ source, expected string }{
		{"def schedule(s)\n  pass", "mine.star:1: syntax error"},
		{"def rank(job, now): return 1\ndef schedule(s): pass", "mine.star:1: rank would have no effect"},
		{"import math", "there is no import"},
		{"def schedule(s):\n  if s is None: pass", "write == None"},
		{"def schedule(s):\n  open('x')", "mine.star:2: undefined: open"},
		{"load('other.star', 'x')", "a script cannot load other files"},
		{"x = 1\nfor i in range(1 << 40): pass", "mine.star:2: execution exceeds"},
		{"x = " + strings.Repeat("(", 100_000), "mine.star:1: syntax error"},
		{"def plan(s): pass", "it must have def schedule(s) or def rank(job, now)"},
		{"def rank(job): return 1", "mine.star:1: expected the signature def rank(job, now)"},
	} {
		_, err := parseWithScript(fiveJobScenario, "mine.star", testCase.source)
		if err == nil || !strings.Contains(err.Error(), testCase.expected) {
			t.Errorf("%.60s\nactual   %v\nexpected %s", testCase.source, err, testCase.expected)
		}
	}
}

func TestUnboundedWakeupsLeaveJobsUnfinished(t *testing.T) {
	scenario := mustParseWithScript(t, fiveJobScenario, "def schedule(s):\n  s.wake(s.now + 1)")
	run, err := scenario.Simulate(t.Context(), sim.Never, nil)
	testkit.RequireNoError(t, err)
	hasExpectedNotice := len(run.Notices) == 1 &&
		strings.HasPrefix(run.Notices[0], "mine.star:2: stopped at 1-03:46:43")
	if !hasExpectedNotice || run.Result().Jobs.Unfinished != 5 {
		t.Errorf("notices %q, job counts %+v", run.Notices, run.Result().Jobs)
	}
}
