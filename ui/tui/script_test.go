package tui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies/binding"
	"schedlab/ui/tui/engine"
)

func TestScriptIsReloadedRewoundComparedAndRecorded(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "lab.toml", labScenario)
	d := openWorkbench(t, labScenario, 0).runCommand("open lab.toml")
	editScript := func(oldText, newText string) driver {
		writeFile(t, "mine.star", strings.Replace(binding.Batch.FormatTemplate("mine.star"), oldText, newText, 1))
		return d.applyRequest(engine.Reload{})
	}
	editScript("", "").runCommand("policy mine.star").
		runCommand("goto 30").assertContains("mine.star", "would delay B").
		pressKeys("left", "left").assertContains("at 0:10").
		runCommand("goto 30").runCommand("compare fcfs").assertContains("▸ fcfs").runCommand("compare off")

	// Both a syntax error and a runtime error show their line. The corrected script returns to the original time.
	editScript("reserved = 0", "reserved = = 0").assertContains("mine.star:33: syntax error", "at 0:30")
	editScript("reserved = 0", "reserved = 1 // (10 - s.now)").
		assertContains("mine.star:33: floored division by zero", "stopped at 0:10").assertOmits("syntax error")
	editScript(`"depth", 1`, `"depth", 0`).assertContains("at 0:30", "Reloaded", "The first is D: was 2:40, now 0:20")

	recordingPath := filepath.Join(t.TempDir(), "work.toml")
	d.runCommand("save " + recordingPath)
	testkit.RequireNoError(t, os.Remove("mine.star"))
	openWorkbench(t, labScenario, 0).runCommand("open "+recordingPath).
		assertContains("at 0:30", "mine.star", "D backfilled")
}

func TestPresetBreakpointReportsCause(t *testing.T) {
	scriptPath := filepath.Join(testkit.FindModuleRoot(), "examples", "policies", "faulty.star")
	// C and D arrive together, and compete for the only node outside B's reservation.
	scenarioText := strings.NewReplacer(
		`runtime = 60, limit = 60, user = "astro"`, "runtime = 200",
		"nodes = 2", "nodes = 1",
		"submit = 10", "submit = 20",
	).Replace(labScenario)
	openWorkbench(t, scenarioText, 0).runCommand("restart "+scriptPath).runCommand("break delayed").
		assertContains("at 0:20", "job B was reserved for 1:40, and is delayed to 1:50", "Why B waits").
		pressKeys("i", "pgdown").assertContains("D: started, though it runs")
}

func TestChangesAndErrorsOfEitherRunAreReported(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "lab.toml", labScenario)
	writeFile(t, "other.star", binding.Batch.FormatTemplate("mine.star"))
	writeFile(t, "loop.star", "def schedule(s):\n  while True: pass")
	d := openWorkbench(t, labScenario, 0).runCommand("open lab.toml")
	d.runCommand("goto 30").runCommand("compare other.star")
	writeFile(t, "other.star", "def schedule(s): pass")
	d.applyRequest(engine.Reload{}).assertContains("Reloaded: under other.star, 2 jobs so far").
		runCommand("compare off").runCommand("policy loop.star").assertContains("at 0:30: loop.star:2:")
}
