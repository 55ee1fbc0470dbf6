//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"schedlab/internal/testkit"
	"schedlab/internal/testkit/terminal"
	"schedlab/sim"
)

func startTerminal(t *testing.T, stateDirectory string, args ...string) *terminal.Terminal {
	t.Helper()
	return startInTerminal(t, stateDirectory, exec.CommandContext(t.Context(), "schedlab", args...))
}

func startInTerminal(t *testing.T, stateDirectory string, cmd *exec.Cmd) *terminal.Terminal {
	t.Helper()
	return terminal.Start(t, cmd, stateDirectory, 120, 36)
}

func TestInteractiveSessionCanBeResumed(t *testing.T) {
	t.Parallel()
	stateDirectory := t.TempDir()
	term := startTerminal(t, stateDirectory).WaitForText("playing").SendKeys(" ").
		WaitForText("paused at").SendKeys("g10m\r").WaitForText("paused at 10:00")
	term.SendKeys("n").WaitForText("It would").SendKeys("\r").WaitForText("submit nodes=1")
	term.SendKeys("pconserv\r").WaitForText("policy conservative")
	term.ResizeScreen(40, 10).WaitForText("needs 60×18").ResizeScreen(80, 24).WaitForText("events  use")
	term.SendKeys("q").AssertExit(0)
	startTerminal(t, stateDirectory, "--resume").WaitForText("paused at 10:00").
		WaitForText("conservative").SendKeys("\x03").AssertExit(0)
}

func TestSignalsRestoreTerminal(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		term := startTerminal(t, t.TempDir()).WaitForText("playing")
		testkit.RequireNoError(t, term.Cmd.Process.Signal(signal))
		term.AssertExit(130)
	}
}

func TestSIGKILLLosesNoDisplayedCommand(t *testing.T) {
	t.Parallel()
	random := sim.NewRandStream(1, "kill")
	for range 4 {
		stateDirectory := t.TempDir()
		term := startTerminal(t, stateDirectory, "--at", "5m").WaitForText("paused")
		for i := range 30 {
			term.SendKeys(fmt.Sprintf(":submit id=job%d runtime=1\r", i))
		}
		term.WaitForText("job")
		time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
		testkit.RequireNoError(t, term.Cmd.Process.Kill())
		term.WaitForExit()
		savedPaths, _ := filepath.Glob(filepath.Join(stateDirectory, "schedlab", "*.toml"))
		for i := range 30 {
			if jobID := fmt.Sprint("job", i); strings.Contains(term.ReadScreen(), jobID+" submitted") {
				if _, isFound := testkit.OpenScenario(t, savedPaths[0]).FindJob(jobID); !isFound {
					t.Fatalf("%s was on the screen, and is not in %s", jobID, savedPaths[0])
				}
			}
		}
	}
}

func TestConcurrentWorkbenchesAutosaveSeparately(t *testing.T) {
	t.Parallel()
	stateDirectory := t.TempDir()
	firstTerminal := startTerminal(t, stateDirectory).WaitForText("playing")
	secondTerminal := startTerminal(t, stateDirectory).WaitForText("playing")
	firstTerminal.SendKeys(":policy fcfs\r").WaitForText(": policy fcfs").SendKeys("q").AssertExit(0)
	secondTerminal.SendKeys(":policy sjf\r").WaitForText(": policy sjf").SendKeys("o").SendKeys("with your").
		WaitForText("Earlier sessions").SendKeys("\x03").AssertExit(0)
	if savedPaths, _ := filepath.Glob(filepath.Join(stateDirectory, "schedlab", "*.toml")); len(savedPaths) != 2 {
		t.Fatalf("saved: %v", savedPaths)
	}
}

func TestTraceFromStdinCanBeResumed(t *testing.T) {
	t.Parallel()
	stateDirectory := t.TempDir()
	const script = `printf 'id,nodes,runtime\nalpha,2,60\n' | schedlab - --nodes 4 --at 5`
	pipeCommand := exec.CommandContext(t.Context(), "sh", "-c", script)
	startInTerminal(t, stateDirectory, pipeCommand).WaitForText("alpha").SendKeys(":policy fcfs\r").
		WaitForText(": policy fcfs").SendKeys("q").AssertExit(0)
	startTerminal(t, stateDirectory, "--resume").WaitForText("alpha").WaitForText("fcfs").SendKeys("q").AssertExit(0)
}

func TestResumedSessionReloadsItsFileAndSupportsUndo(t *testing.T) {
	t.Parallel()
	stateDirectory, path := t.TempDir(), filepath.Join(t.TempDir(), "lab.toml")
	writeFile := func(title string) {
		scenarioTOML := "title = '" + title + "'\nmachine.nodes = 2\njob = [{ runtime = 60 }]"
		testkit.RequireNoError(t, os.WriteFile(path, []byte(scenarioTOML), 0o644))
	}
	writeFile("First")
	startTerminal(t, stateDirectory, path, "--at", "5").WaitForText("First").
		SendKeys(":restart sjf\r:submit id=mine runtime=9\r").WaitForText("Job mine").SendKeys("q").AssertExit(0)
	writeFile("Second")
	term := startTerminal(t, stateDirectory, "--resume").WaitForText("Second").WaitForText("sjf").
		WaitForText("mine started")
	writeFile("Thi'rd")
	term.WaitForText("last valid").SendKeys("u").WaitForText("Undone: submit id=mine").WaitForText("not reloaded")
	writeFile("Fourth")
	term.WaitForText("Fourth").SendKeys("q").AssertExit(0)
}

func TestSavingPolicyFileReloadsIt(t *testing.T) {
	t.Parallel()
	scriptPath := filepath.Join(t.TempDir(), "mine.star")
	writeFile := func(source string) { testkit.RequireNoError(t, os.WriteFile(scriptPath, []byte(source), 0o644)) }
	writeFile("def rank(job, now):\n    return job.submit\n")
	scenarioPath := filepath.Join(testkit.FindModuleRoot(), "scenarios/testdata/cases/batch/same-instant.toml")
	term := startTerminal(t, t.TempDir(), scenarioPath, "--policy", scriptPath, "--at",
		"5").WaitForText("paused at 0:05")
	writeFile("def rank(job, now):\n    return job.limit\n")
	term.WaitForText("Reloaded: 2 jobs").WaitForText("paused at 0:05")
	writeFile("def rank(job, now)\n")
	term.WaitForText("run)").SendKeys("q").AssertExit(0)
}
