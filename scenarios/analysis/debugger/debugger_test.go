package debugger_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios/analysis/debugger"
	"schedlab/scenarios/replay"
	"schedlab/sim"
)

const batchScenario = `machine.nodes = 4
job = [
  { id = "A", submit = 0, nodes = 3, runtime = 100 },
  { id = "B", submit = 0, nodes = 4, runtime = 50 },
  { id = "C", submit = 0, nodes = 1, runtime = 20 },
]`

// openScript returns a debugger at the first stop of batchScenario under the script sourceText.
func openScript(t *testing.T, sourceText string) *debugger.Debugger {
	t.Helper()
	t.Chdir(t.TempDir())
	testkit.RequireNoError(t, os.WriteFile("mine.star", []byte(sourceText), 0o600))
	player, err := replay.NewPlayer(testkit.ParseScenario(t, batchScenario, "policy=mine.star"))
	testkit.RequireNoError(t, err)
	player.SeekTo(sim.Day)
	cursor := debugger.New(player)
	testkit.RequireNoError(t, cursor.OpenAt(t.Context(), 0, debugger.FirstStop))
	return cursor
}

func inspectStop(t *testing.T, cursor *debugger.Debugger, expressions ...string) *debugger.State {
	t.Helper()
	state, err := cursor.Inspect(t.Context(), 0, expressions)
	testkit.RequireNoError(t, err)
	return state
}

func formatLocals(state *debugger.State) string {
	var assignments []string
	for _, variable := range state.Frames[0].Variables {
		assignments = append(assignments, variable.Name+"="+variable.Value)
	}
	return strings.Join(assignments, " ")
}

func TestTracingDoesNotChangeSchedule(t *testing.T) {
	const generator = `generate = [{ count = 40, load = 1.3, runtime = "exp(10s)"%s }]` + "\nmachine = { %s }"
	batchText := fmt.Sprintf(generator, `, nodes = "choice(1,2,4,8)"`, "nodes = 8")
	for fileName, scenarioText := range map[string]string{
		"easy.star": batchText, "faulty.star": batchText, "predict.star": batchText, "priority.star": batchText,
		"preempt.star": batchText, "bin_packing.star": batchText,
		"mlfq.star":        fmt.Sprintf(generator, "", `model = "cpu"`),
		"two_choices.star": fmt.Sprintf(generator, ", tasks = 3", `model = "tasks", nodes = 4`),
	} {
		path := filepath.Join(testkit.FindModuleRoot(), "examples", "policies", fileName)
		scenario := testkit.ParseScenario(t, scenarioText, "policy="+path)
		untracedRun, err := scenario.Simulate(t.Context(), sim.Never, nil)
		testkit.RequireNoError(t, err)
		detector := debugger.NewHitDetector([]debugger.Breakpoint{{Path: path, Line: 1, Condition: "len([0] * 9) > 0"}})
		tracedRun, err := scenario.Simulate(t.Context(), sim.Never, detector)
		testkit.RequireNoError(t, err)
		if !slices.Equal(tracedRun.Machine.Metrics(), untracedRun.Machine.Metrics()) {
			t.Errorf("%s: the metrics of the traced run differ", fileName)
		}
		if !detector.PollHit() {
			t.Errorf("%s: its first statement was not traced", fileName)
		}
	}
}

func TestSteppingBackwardVisitsSameStops(t *testing.T) {
	cursor := openScript(t, `def schedule(s):
    """The docstring has no stop."""
    remaining = sorted(s.queue, key = lambda job: job.nodes)
    while remaining:
        job = remaining.pop(0)
        if not s.fits(job): continue
        s.start(job)
`)
	type visit struct {
		at    sim.Time
		index int
		line  int
	}
	listVisits := func(isBackward bool) (visits []visit) {
		for {
			visits = append(visits, visit{cursor.Summary().At, cursor.Stop().Index, cursor.Stop().Line})
			err := cursor.Move(t.Context(), debugger.Motion{Kind: debugger.StepInto, IsBackward: isBackward})
			if errors.Is(err, debugger.ErrNoStop) {
				return visits
			}
			testkit.RequireNoError(t, err)
		}
	}
	forwardVisits, backwardVisits := listVisits(false), listVisits(true)
	var firstPassLines []int
	for _, stop := range forwardVisits {
		if stop.at == 0 {
			firstPassLines = append(firstPassLines, stop.line)
		}
	}
	if expected := []int{3, 3, 3, 3, 4, 5, 6, 7, 4, 5, 6, 7, 4, 5, 6, 4, 4}; !slices.Equal(firstPassLines, expected) {
		t.Errorf("the lines of the first pass are %v, expected %v", firstPassLines, expected)
	}
	slices.Reverse(backwardVisits)
	if !slices.Equal(forwardVisits, backwardVisits) {
		t.Errorf("forward: %v\nbackward: %v", forwardVisits, backwardVisits)
	}
}

func TestFailureShowsCapturedAndComprehensionVariables(t *testing.T) {
	cursor := openScript(t, `def schedule(s):
    divisor, cycle = 4, []
    get_divisor = lambda: divisor
    sizes = [job.nodes for job in s.queue]
    cycle.append(cycle)
    return [get_divisor() // (size - divisor) for size in sizes]
`)
	testkit.RequireNoError(t, cursor.OpenAt(t.Context(), 0, debugger.FailureStop))
	state := inspectStop(t, cursor, "size * divisor", "job", "[x for x in range(1 << 40)]", "1 +", "sizes")
	locals := formatLocals(state)
	for _, expected := range []string{"divisor=4", "size=4", "sizes=[3, 4, 1]", "[[[[… (length 1)"} {
		if !strings.Contains(locals, expected) || strings.Contains(locals, "job=") {
			t.Errorf("the locals are %s; expected %s, and no job", locals, expected)
		}
	}
	for i, expected := range []string{"16", "undefined: job", "steps", "syntax error", "[3, 4, 1]"} {
		evaluation := state.Evaluations[i]
		if actual := fmt.Sprint(evaluation.Value, evaluation.Err); !strings.Contains(actual, expected) {
			t.Errorf("%s evaluates to %s, expected %s", evaluation.Name, actual, expected)
		}
	}
}

func TestPlanAtScoreCallOmitsLaterStarts(t *testing.T) {
	cursor := openScript(t, "def score_node(job, node):\n    return node.index\n")
	for _, expectedCount := range []int{0, 1} {
		plannedJobs := map[string]bool{}
		for _, span := range inspectStop(t, cursor).Plan {
			if span.Activity == sim.Planned {
				plannedJobs[span.Job.ID] = true
			}
		}
		if len(plannedJobs) != expectedCount {
			t.Errorf("stop %d plans %v, expected %d jobs", cursor.Stop().Index, plannedJobs, expectedCount)
		}
		testkit.RequireNoError(t, cursor.Move(t.Context(), debugger.Motion{Kind: debugger.StepDecision}))
		testkit.RequireNoError(t, cursor.Move(t.Context(), debugger.Motion{Kind: debugger.StepOver}))
	}
}

func TestLongPassHasBoundedStateAndIsCancellable(t *testing.T) {
	cursor := openScript(t, `def schedule(s):
    for i in range(20000 if s.now == 0 else 0):
        print(i, s.fits(s.queue[0]))
`)
	lastStop := debugger.Motion{Kind: debugger.RunToBoundary}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := cursor.Move(ctx, lastStop); !errors.Is(err, context.Canceled) || cursor.Stop().Index != 0 {
		t.Fatalf("a cancelled motion returned %v at stop %d", err, cursor.Stop().Index)
	}
	testkit.RequireNoError(t, cursor.Move(t.Context(), lastStop))
	state := inspectStop(t, cursor)
	if len(state.Output) != debugger.MaxOutputLines || state.Output[len(state.Output)-1] != "19999 True" ||
		len(state.Decisions) != debugger.MaxRecentDecisions || cursor.Stop().DecisionCount != 20000 {
		t.Errorf("%d lines of output and %d decisions at %+v", len(state.Output), len(state.Decisions), cursor.Stop())
	}
}

func TestLocationsAreDistinguishedFromConditions(t *testing.T) {
	for text, expected := range map[string]string{
		"12": "mine.star:12", "mine.star : 12": "mine.star:12", `week 2/mine.star:3  if x`: "mine.star:3 if x",
		"mine.star": "not a breakpoint", "mine.star:x": "not a breakpoint", "mine.star:3 if": "not a breakpoint",
		"mine.star:0": "start at 1", "mine.star:3 if s.start(job)": "would change the run",
		"queued > 10": "", "10 < queued": "", "now > 1.5": "", `wait("a.b:1") > 0`: "", "now > math.pi": "",
	} {
		actual := ""
		if debugger.IsLocation(text) {
			parsed, err := debugger.ParseBreakpoint(text, []string{"week 2/mine.star"})
			actual = fmt.Sprint(parsed, err)
		}
		if !strings.Contains(actual, expected) || (actual == "") != (expected == "") {
			t.Errorf("%s gives %q, expected %q", text, actual, expected)
		}
	}
}

func FuzzParseBreakpoint(f *testing.F) {
	testkit.FuzzText(f, []string{`mine.star:12 if job.id == "C"`, "7"}, 200, func(t *testing.T, text string) {
		scriptPaths := []string{"mine.star"}
		if parsed, err := debugger.ParseBreakpoint(text, scriptPaths); err == nil {
			reparsed, err := debugger.ParseBreakpoint(parsed.String(), scriptPaths)
			if err != nil || reparsed != parsed {
				t.Errorf("%q is formatted as %q, which gives %v, %v", text, parsed, reparsed, err)
			}
		}
	})
}
