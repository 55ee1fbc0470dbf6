package tui

import (
	"flag"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/scenarios/lessons"
	"schedlab/sim"
	"schedlab/ui/tui/engine"
)

var (
	randomInputCount = flag.Int("random.steps", 200, "the number of random inputs for each lesson")
	testsAllLessons  = flag.Bool("random.all", false, "send random input to every lesson, not to one of each topic")
	randomInputSeed  = flag.Uint64("random.seed", 1, "the seed of the random inputs")
)

var randomCommands = []string{
	"goto +1s", "goto +1h", "goto -1m", "goto 100d", "zoom 50us", "zoom 500d", "zoom all", "speed 1d",
	"view machine", "view results", "fail 0-1", "repair 0-1", "lock id=L until=+1h nodes=1",
	"view nodes", "node 1", "resource memory", "submit cpus=1 runtime=5m priority=9",
	"break queued > 2", "break delayed", "say hello", "ask why?", "find 1",
	"submit nodes=2 runtime=0", "submit tasks=3 runtime=1", "submit nodes=2 work=5ms pattern=all",
	"filter", "filter 1", "filter state=waiting", "filter !running waited>1ms", "filter why=e size<=2", "filter zzz",
	"sort why", "sort waited asc", "sort runtime", "sort off", "help", "help zoom", "view running", "view events",
	"answer 1", "answer 5m", `quiz ask=which? job="next_started(now)"`, "compare fcfs", "compare off",
}

// selectLessons returns the first lesson of each topic, which covers every model, or all lessons with -random.all.
func selectLessons() []string {
	var lessonNames []string
	previousTopic := ""
	for _, lesson := range lessons.ListAll() {
		if lesson.Topic != previousTopic || *testsAllLessons {
			lessonNames = append(lessonNames, lesson.Name)
		}
		previousTopic = lesson.Topic
	}
	return lessonNames
}

// pasteCommand runs commandText with three inputs, because each input draws the screen.
func (d driver) pasteCommand(commandText string) {
	d.pressKeys("esc", ":").model.Update(tea.PasteMsg{Content: commandText})
	d.pressKeys("enter")
}

// listRandomKeys returns the keys to sample from. Repeated entries have a higher probability.
func listRandomKeys() []string {
	keys := strings.Fields("enter enter enter tab esc esc down down right right backspace 1 2 t / =")
	for _, keyAction := range listActions() {
		if key := keyAction.keys[0]; key != "o" && !keyAction.isQuit && !strings.Contains(key, "shift") {
			keys = append(keys, key)
		}
	}
	return keys
}

// isolateFiles redirects the files that random keys may save to temporary directories.
func isolateFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
}

func sampleOptions(random *sim.Rand) Options {
	return Options{
		At:      sim.Never,
		Width:   120,
		Height:  36,
		ASCII:   random.IntN(4) == 0,
		Profile: colorprofile.Profile(1 + random.IntN(5)),
	}
}

func TestScreenFitsTerminalUnderRandomInput(t *testing.T) {
	isolateFiles(t)
	keys := listRandomKeys()
	for _, lessonName := range selectLessons() {
		t.Run(lessonName, func(t *testing.T) {
			random := sim.NewRandStream(*randomInputSeed, lessonName)
			model, err := New(t.Context(), testkit.OpenScenario(t, lessonName), sampleOptions(&random))
			testkit.RequireNoError(t, err)
			for range *randomInputCount {
				sendRandomInput(driver{t, model}, &random, keys)
				assertScreenFits(t, model)
			}
		})
	}
}

// The model draws frames that lag behind its input while the engine runs. With -race, this also checks that frames
// share no mutable state with the simulator.
func TestRandomInputWithConcurrentEngine(t *testing.T) {
	isolateFiles(t)
	keys := listRandomKeys()
	for _, lessonName := range selectLessons() {
		t.Run(lessonName, func(t *testing.T) {
			random := sim.NewRandStream(*randomInputSeed, lessonName)
			scenario := testkit.OpenScenario(t, lessonName)
			openScenario := func() (*scenarios.Scenario, sim.Time, error) { return scenario, sim.Never, nil }
			model := newModel(t.Context(), openScenario, sampleOptions(&random), engine.Config{IsRealTime: true})
			for range *randomInputCount / 5 {
				sendRandomInput(driver{t, model}, &random, keys)
				if !model.client.isIdle() && random.IntN(2) == 0 {
					model.Update(model.receiveUpdate())
				}
				assertScreenFits(t, model)
			}
			testkit.RequireNoError(t, model.client.engine.Close())
		})
	}
}

func sendRandomInput(d driver, random *sim.Rand, keys []string) {
	modelScreen := &d.model.screen
	mouse := tea.Mouse{X: random.IntN(modelScreen.width + 2), Y: random.IntN(modelScreen.height + 2),
		Button: tea.MouseLeft}
	switch random.IntN(24) {
	case 0:
		d.resizeScreen(50+random.IntN(160), 15+random.IntN(45))
	case 1:
		d.model.Update(tea.MouseClickMsg(mouse))
	case 2:
		d.model.Update(tea.MouseMotionMsg(mouse))
	case 3:
		mouse.Button = tea.MouseWheelUp + tea.MouseButton(random.IntN(2))
		mouse.Mod = tea.ModCtrl * tea.KeyMod(random.IntN(2))
		d.model.Update(tea.MouseWheelMsg(mouse))
	case 4:
		d.model.submitRequest(engine.AdvancePlayback{Elapsed: 3 * time.Second})
		d.model.Update(nil)
	case 5:
		d.pasteCommand(randomCommands[random.IntN(len(randomCommands))])
	case 6:
		d.pasteCommand(samplePolicyCommand(d.model.frame.Scenario, random))
	default:
		d.pressKeys(keys[random.IntN(len(keys))])
	}
}

// samplePolicyCommand returns a command that switches to, or compares with, any policy of the scenario's model.
func samplePolicyCommand(scenario *scenarios.Scenario, random *sim.Rand) string {
	if scenario == nil {
		return "compare off"
	}
	commandNames := []string{"policy", "compare", "restart"}
	policyNames := scenario.Registry.FilterByModel(scenario.Model.Name).Names()
	return commandNames[random.IntN(len(commandNames))] + " " + policyNames[random.IntN(len(policyNames))]
}

// faultTexts lists the screen texts that indicate a formatting error, an undefined number or a recovered panic.
var faultTexts = []string{"%!s(", "%!d(", "%!v(", "%!(", "NaN", "+Inf", "-Inf", "runtime error", "<nil>"}

// assertScreenFits also checks that the engine has not crashed, and that the screen shows no fault.
func assertScreenFits(t *testing.T, model *Model) {
	t.Helper()
	testkit.RequireNoError(t, model.err)
	screenText := model.View().Content
	for _, faultText := range faultTexts {
		if strings.Contains(screenText, faultText) {
			t.Fatalf("unexpected %q on the screen:\n%s", faultText, ansi.Strip(screenText))
		}
	}
	modelScreen := &model.screen
	isValid := len(modelScreen.lines) == modelScreen.height
	for _, line := range modelScreen.lines {
		hasNonASCII := strings.ContainsFunc(line, func(char rune) bool { return char > '~' })
		if ansi.StringWidth(line) > modelScreen.width || modelScreen.options.ASCII && hasNonASCII {
			isValid = false
		}
	}
	if !isValid {
		t.Fatalf("invalid screen for %d×%d with ASCII=%v:\n%s",
			modelScreen.width, modelScreen.height, modelScreen.options.ASCII, model.View().Content)
	}
}

func TestSmallTerminalShowsMinimumSize(t *testing.T) {
	d := openWorkbench(t, labScenario, 0)
	for size := range 3 {
		assertScreenFits(t, d.resizeScreen(size, size).model)
	}
	d.resizeScreen(50, 10).assertContains("schedlab needs 60×18")
}
