package tui

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/ui/tui/engine"
)

// openBlockedWorkbench returns a real-time workbench that shows its busy indicator, because its OpenFunc blocks. After
// unblockOpen is called, that function returns labScenario at 0:40, and openErr. It requires a synctest bubble.
func openBlockedWorkbench(t *testing.T, openErr error) (d driver, unblockOpen func()) {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	scenario := testkit.ParseScenario(t, labScenario)
	ctx, unblockOpen := context.WithCancel(t.Context())
	openScenario := func() (*scenarios.Scenario, sim.Time, error) {
		<-ctx.Done()
		return scenario, 40 * sim.Second, openErr
	}
	options := Options{Width: 120, Height: 36, Profile: colorprofile.NoTTY}
	model := newModel(t.Context(), openScenario, options, engine.Config{IsRealTime: true})
	t.Cleanup(func() { testkit.RequireNoError(t, model.client.engine.Close()) })
	model.Update(model.receiveUpdate())
	return driver{t, model}.assertContains("Busy: opening the scenario"), unblockOpen
}

func TestTypedAheadKeysMatchSynchronousKeys(t *testing.T) {
	for name, keys := range map[string][]string{
		"form":         {"n", "3", "tab", "30", "enter", "n", "enter", "down"},
		"invalid form": {"n", "q", "enter", "backspace", "2", "enter", "u", "U"},
		"selection":    {"down", "down", "H", "R", "esc", "x", "right", "right", "left"},
		"results":      {"r", "down", "enter", "z"},
		"pass trace":   {"i", "right", "right"},
		"pickers":      {"p", "down", "enter", "c", "fcfs", "enter", "c", "!", "enter"},
		"completion":   {":submit id=Z nodes=8 runtime=1", "enter", ":cancel Z", "tab", "enter"},
		"view command": {":view events", "enter", "tab", "z"},
		"stale error":  {":cancl B", "enter", "right"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				expected := openWorkbench(t, labScenario, 40*sim.Second).pressKeys(keys...).getScreen()
				d, unblockOpen := openBlockedWorkbench(t, nil)
				d.pressKeys(keys...)
				if d.model.shouldQuit() {
					t.Fatal("a q in a text field has quit")
				}
				unblockOpen()
				testkit.RequireNoError(t, d.model.waitUntilIdle())
				if actual := d.getScreen(); actual != expected {
					t.Errorf("expected:\n%s\nactual:\n%s", expected, actual)
				}
			})
		})
	}
}

func TestDialogsOpenWhileEngineIsBlocked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, _ := openBlockedWorkbench(t, nil)
		d.pressKeys("right", "tab", "pgdown", "?").assertContains("Help").
			pressKeys("esc").assertOmits("Help").
			pressKeys(":policy e").assertContains(":policy e").
			pressKeys("esc", "o").assertContains("Lessons · ").
			pressKeys("esc", "n", "12").assertContains("2 keys queued")
	})
}

func TestQuitIsNotDeferredWhileEngineIsBlocked(t *testing.T) {
	for name, keys := range map[string][]string{
		"key":                {"q"},
		"command":            {":quit", "enter"},
		"behind results":     {"r", "down", "q"},
		"behind form":        {"n", "3", "enter", "q"},
		"behind closed form": {"n", "esc", "q"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d, _ := openBlockedWorkbench(t, nil)
				if !d.pressKeys(keys...).model.shouldQuit() {
					t.Errorf("the workbench has not quit:\n%s", d.getScreen())
				}
			})
		})
	}
}

func TestEnginePanicEndsWorkbenchWithError(t *testing.T) {
	openScenario := func() (*scenarios.Scenario, sim.Time, error) { panic("test value") }
	model := newModel(t.Context(), openScenario, Options{}, engine.Config{IsRealTime: true})
	if err := model.waitUntilIdle(); err == nil || !strings.Contains(err.Error(), "test value") || !model.shouldQuit() {
		t.Errorf("expected an exit with the panic's value, actual error %v", err)
	}
}

func TestOpenErrorEndsWorkbench(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		expected := errors.New("invalid scenario")
		d, unblockOpen := openBlockedWorkbench(t, expected)
		d.pressKeys("right", "p", "enter")
		unblockOpen()
		if actual := d.model.waitUntilIdle(); !errors.Is(actual, expected) || !d.model.shouldQuit() {
			t.Errorf("expected an exit with %v, actual error %v", expected, actual)
		}
	})
}

func TestDeferredDebuggerKeysAreNotPredictedAsText(t *testing.T) {
	keys, err := ParseKeys("n q")
	testkit.RequireNoError(t, err)
	queue := inputQueue{deferredMessages: []tea.Msg{keys[0], keys[1]}}
	d := openWorkbench(t, labScenario, 20*sim.Second)
	if queue.predictRouting(d.model.frame).hasQuitKey {
		t.Error("outside the debugger, n opens a form, so q is expected to be text")
	}
	if !queue.predictRouting(d.pressKeys("i").model.frame).hasQuitKey {
		t.Error("in the debugger, n steps, so q is expected to quit")
	}
}
