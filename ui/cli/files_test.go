//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"schedlab/internal/testkit"
	"schedlab/internal/testkit/terminal"
)

// endlessScenarioPath is a scenario that runs until it is interrupted.
var endlessScenarioPath = filepath.Join(testkit.FindModuleRoot(), "ui/cli/testdata/endless.toml")

// newGuardedDirectory returns a directory that contains old.csv. The test fails unless the directory finally contains
// only that file, unchanged.
func newGuardedDirectory(t *testing.T) string {
	directory := t.TempDir()
	testkit.RequireNoError(t, os.WriteFile(filepath.Join(directory, "old.csv"), []byte("old"), 0o644))
	t.Cleanup(func() {
		files, _ := os.ReadDir(directory)
		content, _ := os.ReadFile(filepath.Join(directory, "old.csv"))
		if len(files) != 1 || string(content) != "old" {
			t.Errorf("the directory contains %v, and old.csv contains %.40q", files, content)
		}
	})
	return directory
}

func newShellCommand(t *testing.T, directory, script string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Dir = directory
	cmd.Env = append(os.Environ(), "ENDLESS="+endlessScenarioPath)
	return cmd
}

func waitForTemporaryFile(t *testing.T, directory string) {
	t.Helper()
	deadline := time.Now().Add(terminal.WaitTimeout)
	for ; time.Now().Before(deadline); time.Sleep(terminal.PollInterval) {
		if files, _ := os.ReadDir(directory); len(files) > 1 {
			return
		}
	}
	t.Fatal("no temporary file was created")
}

func TestSignalLeavesNoPartialFile(t *testing.T) {
	t.Parallel()
	commands := []string{
		`run "$ENDLESS" --jobs old.csv --gantt new.svg`, `compare "$ENDLESS" --csv old.csv --plot new.svg`,
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		for _, command := range commands {
			directory := newGuardedDirectory(t)
			cmd := newShellCommand(t, directory, "exec schedlab "+command)
			testkit.RequireNoError(t, cmd.Start())
			waitForTemporaryFile(t, directory)
			testkit.RequireNoError(t, cmd.Process.Signal(signal))
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
				t.Errorf("%s, on %v: %v", command, signal, err)
			}
		}
	}
}

func TestQuittingWorkbenchLeavesNoPartialFile(t *testing.T) {
	t.Parallel()
	directory := newGuardedDirectory(t)
	session := startTerminal(t, t.TempDir(), endlessScenarioPath).WaitForText("playing")
	session.SendKeys(":export " + filepath.Join(directory, "new.csv") + "\r")
	waitForTemporaryFile(t, directory)
	session.SendKeys("q").AssertExit(0)
}

// A file size limit simulates a full disk.
func TestFailedWriteReplacesNoFile(t *testing.T) {
	t.Parallel()
	for _, testCase := range []struct{ script, expectedSuffix string }{
		{`ulimit -f 8; schedlab run "$ENDLESS" --jobs old.csv`, "cannot write old.csv: file too large\n"},
		{
			"ulimit -f 8; schedlab compare demo --csv old.csv --report new.html",
			"cannot write new.html: file too large\n",
		},
		{"ulimit -f 0; schedlab compare demo --results .", ".json: file too large\n"},
		{"schedlab run demo --jobs old.csv --gantt no/new.svg", "cannot write no/new.svg: no such file or directory\n"},
	} {
		cmd := newShellCommand(t, newGuardedDirectory(t), testCase.script)
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 2 || !strings.HasSuffix(string(output), testCase.expectedSuffix) {
			t.Errorf("%s: %v: %s", testCase.script, err, output)
		}
	}
}

func TestReadOnlyDirectoryIsRejectedBeforeRun(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can write to any directory")
	}
	const script = `chmod a-w .; schedlab run "$ENDLESS" --jobs old.csv; echo $?; chmod u+w .`
	output, _ := newShellCommand(t, newGuardedDirectory(t), script).CombinedOutput()
	if string(output) != "cannot write old.csv: permission denied\n2\n" {
		t.Errorf("unexpected output: %s", output)
	}
}

func TestBrokenPipeExitsWithoutMessage(t *testing.T) {
	t.Parallel()
	const script = `(schedlab run "$ENDLESS" --jobs /dev/stdout --gantt new.svg; echo $? >&2) | head -n 1 >/dev/null`
	output, _ := newShellCommand(t, newGuardedDirectory(t), script).CombinedOutput()
	if string(output) != "141\n" {
		t.Errorf("unexpected output: %s", output)
	}
}

func TestJobTableOnRedirectedStdoutPrecedesSummary(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/dev/stdout", "/dev/fd/1", "out"} {
		output, err := newShellCommand(t, t.TempDir(), "schedlab run demo --jobs "+path+" > out; cat out").Output()
		testkit.RequireNoError(t, err)
		if outputText := string(output); !strings.HasPrefix(outputText, "job_id,") ||
			!strings.Contains(outputText, "\nmean_wait ") {
			t.Errorf("%s: unexpected output %.200q", path, outputText)
		}
	}
}
