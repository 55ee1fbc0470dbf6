package tui

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/ui/tui/engine"
)

// helperScript is EASY with a helper function. It is valid in both languages.
const helperScript = `def compute_area(job):
    area = job.nodes * job.limit
    return area

def schedule(s):
    blocked = None
    for job in s.queue:
        area = compute_area(job)
        print("try", job.id, area)
        if s.fits(job):
            s.start(job)
        elif not blocked:
            blocked = job
            s.reserve(job, s.earliest(job))
`

const processScenario = `machine = { model = "cpu" }
job = [{ id = "P1", arrival = 0, burst = 8 }, { id = "P2", arrival = 1, burst = 4 }]`

const taskScenario = `machine = { model = "tasks", nodes = 3, delay = "1ms" }
job = [{ id = "J", submit = 0, tasks = 2, runtime = 10 }, { id = "K", submit = 5, tasks = 2, runtime = 10 }]`

// forEachLanguage calls runTest with the file name of a Starlark script, and of a Python script.
func forEachLanguage(t *testing.T, runTest func(t *testing.T, fileName string)) {
	t.Run("starlark", func(t *testing.T) { runTest(t, "mine.star") })
	t.Run("python", func(t *testing.T) {
		if _, err := exec.LookPath("python3"); err != nil {
			t.Skip("python3 is not installed")
		}
		runTest(t, "mine.py")
	})
}

// openScript opens scenarioText under the script sourceText, paused at startTime, on a screen of 80×24.
func openScript(t *testing.T, scenarioText, fileName, sourceText string, startTime sim.Time) driver {
	t.Helper()
	t.Chdir(t.TempDir())
	writeFile(t, "lab.toml", scenarioText)
	writeFile(t, fileName, sourceText)
	registry := policies.Builtin()
	registry.AuthorizeProgram(fileName)
	settings := []scenarios.Setting{{Key: "policy", Value: fileName}}
	scenario, err := scenarios.Open("lab.toml", registry, settings...)
	testkit.RequireNoError(t, err)
	options := Options{At: startTime, Settings: settings, Width: 80, Height: 24, Profile: colorprofile.NoTTY}
	model, err := New(t.Context(), scenario, options)
	testkit.RequireNoError(t, err)
	return driver{t, model}
}

// assertLines presses each character of keys, and checks the current line after each.
func (d driver) assertLines(keys string, expectedLines ...int) driver {
	d.t.Helper()
	for i, key := range keys {
		d.pressKeys(string(key))
		if debuggerState := d.model.frame.Debugger; debuggerState == nil ||
			debuggerState.GetSelectedFrame().Line != expectedLines[i] {
			d.t.Fatalf("expected line %d after the keys %q:\n%s", expectedLines[i], keys[:i+1], d.getScreen())
		}
	}
	return d
}

func TestDebuggerStepsByLineInBothDirections(t *testing.T) {
	forEachLanguage(t, func(t *testing.T, fileName string) {
		openScript(t, labScenario, fileName, helperScript, 10*sim.Second).
			assertLines("in", 6, 7).runCommand("break 8").assertContains("breakpoint").runCommand("break off").
			assertLines("ss", 2, 3).assertContains("area = 420", "compute_area:3 ← sched", "job = <job B> nodes=7").
			assertLines("ud", 8, 3).
			assertLines("o", 9).assertContains("compute_area() = 420").assertOmits("try B").
			assertLines("n", 10).assertContains("try B 420", "0 of 4 decisions so far").
			assertLines("n", 12).assertContains("B: needs 7 nodes, 4 are free").
			assertLines("NNS", 10, 9, 3).assertLines("OO", 8, 6).
			assertLines("N", 14).assertContains("at 0:05", "returns").
			assertLines("n", 6).assertContains("at 0:10").
			pressKeys("esc").assertContains("Queue 1")
	})
}

func TestDebuggerShowsLineAndPlanOfEachDecision(t *testing.T) {
	forEachLanguage(t, func(t *testing.T, fileName string) {
		openScript(t, labScenario, fileName, helperScript, 10*sim.Second).
			assertLines("il", 6, 10).assertContains("decision 1 of 4").assertOmits("reserved").
			assertLines("l", 14).assertContains("B: reserved for 1:40").
			assertLines("ll", 10, 11).assertContains("decision 4 of 4", "C: started ahead of B").
			assertLines("l", 10).assertContains("at 0:20: decision 1 of").
			assertLines("h", 11).assertContains("at 0:10: decision 4 of 4")
	})
}

func TestLineBreakpointsStopInBothDirections(t *testing.T) {
	forEachLanguage(t, func(t *testing.T, fileName string) {
		d := openScript(t, labScenario, fileName, helperScript, 0).
			runCommand("break "+fileName+":11").assertContains("at 0:00", "●▸11", "<job A>").
			pressKeys(">").assertContains("at 0:10", "<job C>").
			pressKeys("<").assertContains("at 0:00").
			pressKeys("<").assertContains("There is no earlier hit")
		d.runCommand("break "+fileName+`:11 if job.id == "D" and compute_area(job) > 0`).
			assertContains("at 2:40", "<job D>").
			runCommand("print [area, s.now]").assertContains("= [180, 160]").
			runCommand("print job").assertContains("limit=90").
			runCommand("display job.nodes * 2").assertContains("job.nodes * 2 = 4").
			pressKeys("up", "b", "C").assertContains("●▸10").
			pressKeys("b").assertOmits("●▸10").
			runCommand("print s.start(job)").assertContains("would change the run").
			runCommand("break 9 if jbo.id").pressKeys("C").assertContains("cannot evaluate the condition", "jbo").
			runCommand("break other.star:1").assertContains("other.star is not a script of this session")
		d.runCommand("break off").runCommand("break 99").
			assertContains("has no statement in a function at or after line 99").
			runCommand("break 12 if area < 0").assertContains("The whole run has no hit")
	})
}

func TestErrorOpensDebuggerAtFailingLine(t *testing.T) {
	forEachLanguage(t, func(t *testing.T, fileName string) {
		sourceText := strings.Replace(helperScript, "job.nodes * job.limit", "60 // (job.nodes - 2)", 1)
		d := openScript(t, labScenario, fileName, sourceText, 0).assertOmits("Variables").
			pressKeys("end").assertContains(fileName+":2 · error", "at 0:20", "by zero", "<job D>").
			assertLines("u", 8).assertContains("blocked = <job B>").
			assertLines("SS", 2, 8).
			pressKeys("esc").assertContains("by zero").assertOmits("Variables").
			assertLines("i", 2)
		writeFile(t, fileName, helperScript)
		d.applyRequest(engine.Reload{}).assertOmits("by zero").assertContains("Variables")
	})
}

func TestDebuggerStepsEitherPolicyOfComparison(t *testing.T) {
	openScript(t, labScenario, "mine.star", helperScript, 20*sim.Second).
		runCommand("restart easy").runCommand("compare mine.star").
		pressKeys("i").assertContains("Inside the pass of mine.star", "mine.star:6").
		pressKeys("tab").assertContains("Inside the pass of easy", "decision 1 of").assertOmits("Variables").
		pressKeys("esc", "i").assertContains("Inside the pass of easy").
		runCommand("break mine.star:14").assertContains("Inside the pass of mine.star", "●▸14")
}

func TestDebuggerOnCPUMachine(t *testing.T) {
	const sourceText = "def schedule(s):\n    for job in s.queue[:s.free]:\n        s.start(job, time_slice = 3)\n"
	forEachLanguage(t, func(t *testing.T, fileName string) {
		openScript(t, processScenario, fileName, sourceText, 0).
			runCommand(`break 3 if job.id == "P2"`).assertContains("at 3", "free=1").assertOmits("planned").
			pressKeys("right").assertContains("P2: dispatched on CPU 0 until 6").
			pressKeys("end").assertContains("planned")
	})
}

func TestDebuggerOnTasksMachine(t *testing.T) {
	const sourceText = "def select_worker(s, task):\n    worker = task.index * 2\n    return worker\n"
	forEachLanguage(t, func(t *testing.T, fileName string) {
		openScript(t, taskScenario, fileName, sourceText, 2*sim.Second).
			assertLines("i", 2).assertOmits("planned").
			assertLines("ll", 3, 3).assertContains("J: task 1 is sent to worker 2", "worker = 2", "planned").
			assertLines("l", 3).assertContains("K: task 0 is sent to worker 0")
		openScript(t, taskScenario, fileName, strings.Replace(sourceText, "* 2", "* 7", 1), 0).
			assertContains(fileName+":3 · error", "worker = 7", "from 0 to 2")
	})
}

func TestScreenFitsTerminalUnderRandomDebuggerInput(t *testing.T) {
	d := openScript(t, labScenario, "mine.star", helperScript, 0).runCommand("compare easy")
	keys := strings.Fields("i i i > < x + - space")
	for _, keyAction := range listDebuggerActions() {
		keys = append(keys, keyAction.keys[0])
	}
	random := sim.NewRandStream(*randomInputSeed, "debugger")
	for range *randomInputCount {
		d.pressKeys(keys[random.IntN(len(keys))])
		if d.model.dialog != nil {
			d.pressKeys("job", "enter", "esc")
		}
		if random.IntN(10) == 0 {
			d.resizeScreen(minWidth+random.IntN(100), minHeight+random.IntN(30))
		}
		assertScreenFits(t, d.model)
	}
}

// firstFitProgram implements the protocol in a shell. It starts each job that fits.
const firstFitProgram = `read -r load
echo '{"op": "return", "name": "schedule"}'
while read -r call; do
  echo '{"op": "get", "object": 0, "name": "queue"}'
  read -r queue
  for handle in $(echo "$queue" | grep -o '"_handle":[0-9]*'); do
    echo '{"op": "invoke", "name": "fits", "args": [{'"$handle"'}]}'
    read -r reply
    case "$reply" in '{"value":true'*) echo '{"op": "notify", "name": "start", "args": [{'"$handle"'}]}';; esac
  done
  echo '{"op": "return"}'
done
`

func TestDebuggerStepsCommandPolicyByDecision(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("sh is not installed")
	}
	t.Chdir(t.TempDir())
	writeFile(t, "first_fit.sh", firstFitProgram)
	openWorkbench(t, labScenario, 10*sim.Second).runCommand("restart exec:sh first_fit.sh").
		pressKeys("i").assertContains("at 0:10: decision 1 of 2", "B: needs 7 nodes").
		assertOmits("Variables", "C: started").
		pressKeys("n").assertContains("decision 2 of 2", "C: started ahead of B").
		pressKeys("right").assertContains("at 0:20: decision 1 of").
		pressKeys("N", "home").assertContains("at 0:10: decision 1 of 2").
		runCommand("print s.now").assertContains("no script is executing").
		runCommand("break 3").assertContains("requires a script").
		pressKeys("esc").assertContains("Queue 1 · running 2")
}
