//go:build unix

package tui_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/internal/testkit/terminal"
	"schedlab/policies"
	"schedlab/ui/cli"
)

// runProgramVariable is the environment variable that selects running the test binary as schedlab.
const runProgramVariable = "SCHEDLAB_TEST_RUN_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(runProgramVariable) != "" {
		os.Exit(cli.Main(policies.Builtin()))
	}
	os.Exit(m.Run())
}

const terminalScenario = `
title = "Lab"
machine.nodes = 4
job = [
  { id = "A", submit = 0, nodes = 3, runtime = 100, limit = 100 },
  { id = "B", submit = 1, nodes = 4, runtime = 50, limit = 50 },
]
`

// endlessScript hashes a tuple with 2^60 paths. The hash runs outside Starlark's step count, and cannot be cancelled.
const endlessScript = `
def schedule(s):
    x = (1,)
    for i in range(60):
        x = (x, x)
    d = {x: 1}
`

// startTerminal runs schedlab with arguments, in a directory with the tests' scenarios and scripts.
func startTerminal(t *testing.T, arguments ...string) *terminal.Terminal {
	t.Helper()
	executable, err := os.Executable()
	testkit.RequireNoError(t, err)
	cmd := exec.CommandContext(t.Context(), executable, arguments...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), runProgramVariable+"=1")
	for name, content := range map[string]string{
		"lab.toml":          terminalScenario,
		"long.toml":         "machine.nodes = 4\ngenerate = [{ count = 10000000, every = 10, runtime = 20 }]",
		"endless.star":      endlessScript,
		"endless-load.star": endlessScript + "schedule(None)\n",
	} {
		testkit.RequireNoError(t, os.WriteFile(filepath.Join(cmd.Dir, name), []byte(content), 0o644))
	}
	return terminal.Start(t, cmd, t.TempDir(), 80, 24)
}

func TestEndlessFirstPassLeavesTerminalResponsive(t *testing.T) {
	for name, quitKeys := range map[string]string{"q": "q", "ctrl+c": "\x03"} {
		t.Run(name, func(t *testing.T) {
			startTerminal(t, "lab.toml", "--policy", "endless.star").WaitForText("Lab").WaitForText("Busy").
				SendKeys("?").WaitForText("Help").
				SendKeys("?:goto 5").WaitForText(":goto 5").
				SendKeys("\r" + quitKeys).AssertExit(0)
		})
	}
}

func TestEndlessScriptLoadLeavesTerminalResponsive(t *testing.T) {
	startTerminal(t, "lab.toml", "--policy", "endless-load.star").WaitForText("Busy: opening the scenario").
		SendKeys("q").AssertExit(0)
}

func TestEndlessPassPreservesLastFrame(t *testing.T) {
	startTerminal(t, "lab.toml", "--at", "5").WaitForText("paused at 0:05").
		SendKeys(":policy endless.star\r").WaitForText("Busy").WaitForText("B reserved").
		SendKeys("rj").WaitForText("1 key queued").
		SendKeys("q").AssertExit(0)
}

func TestEscapeCancelsLongSeek(t *testing.T) {
	startTerminal(t, "long.toml", "--at", "5").WaitForText("paused at 0:05").
		SendKeys("gend\r").WaitForText("esc cancels").
		SendKeys("\x1b").WaitForText("Cancelled.").
		SendKeys("q").AssertExit(0)
}

func TestTypedAheadKeysApplyInOrder(t *testing.T) {
	startTerminal(t, "long.toml", "--at", "5").WaitForText("paused at 0:05").
		SendKeys("g3d\rn4\t7\r:cancel new1\ru").WaitForText("Undone: cancel new1").WaitForText("at 3-00:00:00").
		SendKeys("u").WaitForText("Undone: submit nodes=4 runtime=7").
		SendKeys("q").AssertExit(0)
}
