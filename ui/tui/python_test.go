package tui

import (
	"os/exec"
	"strings"
	"testing"

	"schedlab/policies/binding"
	"schedlab/ui/tui/engine"
)

func TestPromptRunsPythonPolicyAndRecordingDoesNot(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	t.Chdir(t.TempDir())
	writeFile(t, "lab.toml", labScenario)
	workbench := openWorkbench(t, labScenario, 0).runCommand("open lab.toml")
	editScript := func(oldText, newText string) driver {
		writeFile(t, "mine.py", strings.Replace(binding.Batch.FormatTemplate("mine.py"), oldText, newText, 1))
		return workbench.applyRequest(engine.Reload{})
	}
	editScript("", "").runCommand("policy mine.py").
		runCommand("goto 30").assertContains("mine.py", "would delay B").
		pressKeys("left", "left").assertContains("at 0:10").runCommand("goto 30")
	editScript("reserved = 0", "reserved = 1 // (10 - s.now)").assertContains("ZeroDivisionError", "stopped at 0:10")
	editScript(`"depth", 1`, `"depth", 0`).assertContains("at 0:30", "Reloaded", "The first is D: was 2:40, now 0:20")

	workbench.runCommand("save work.toml")
	openWorkbench(t, labScenario, 0).runCommand("open work.toml").assertContains("a program has no sandbox")
}
