//go:build unix

package python_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"schedlab/internal/testkit"
	"schedlab/policies/python"
	"schedlab/sim"
)

// loadReply is the start of a shell program that implements select_worker.
const loadReply = `read -r load; echo '{"op": "return", "name": "select_worker"}'` + "\n"

func writeCommand(t *testing.T, shellSource string) string {
	return "exec:sh '" + writeScript(t, "my program.sh", shellSource) + "'"
}

func TestCommandImplementsProtocol(t *testing.T) {
	command := writeCommand(t, `read -r load
case "$load" in *'"params":{"worker":3}'*) echo '{"op": "return", "name": "select_worker"}';; *) exit 1;; esac
while read -r call; do echo '{"op": "return", "value": 3}'; done`)
	actual, err := simulateEvents(t, tasksScenario, command+":worker=3")
	testkit.RequireNoError(t, err)
	expected, err := simulateEvents(t, tasksScenario, writeScript(t, "a.star", "def select_worker(s, task): return 3"))
	if err != nil || !slices.Equal(actual, expected) {
		t.Errorf("the events differ from those of the Starlark script, with error %v", err)
	}
}

func TestProtocolViolationsReportCause(t *testing.T) {
	for shellSource, expected := range map[string]string{
		"echo hello":                           `wrote "hello", which is not a JSON message`,
		"echo missing library >&2; exit 7":     "(exit status 7); its stderr ends with:\nmissing library",
		loadReply + "read -r call; kill -9 $$": "(signal: killed)",
		loadReply + `read -r call; echo '{"op": "notify", "name": "get_load", "args": [99], "line": 5}'
echo '{"op": "return", "value": 0}'; read -r call`: ":5: get_load: expected an index",
	} {
		_, err := simulateEvents(t, tasksScenario, writeCommand(t, shellSource))
		if !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%q: the error is %v, expected %q", shellSource, err, expected)
		}
	}
}

func TestTimeoutReportsLine(t *testing.T) {
	path := writeScript(t, "mine.py", "import time\ndef select_worker(s, task):\n  time.sleep(1000)")
	scenario, err := openScenario(tasksScenario, path)
	testkit.RequireNoError(t, err)
	python.SetCallTimeout(t, 500*time.Millisecond)
	_, err = scenario.Simulate(t.Context(), sim.Never, nil)
	// On an overloaded machine, the process may be killed before it reports the line.
	if message := fmt.Sprint(err); !strings.Contains(message, "execution exceeds 500ms in one call") ||
		strings.Contains(message, "Traceback") && !strings.Contains(message, "mine.py:3: ") {
		t.Errorf("the error is %v, expected a timeout at mine.py:3", err)
	}
}

// writeHangingCommand returns a command whose first call starts a descendant, and hangs. Both processes open the named
// pipe pipePath, so a reader reaches EOF only when both have terminated.
func writeHangingCommand(t *testing.T) (command, pipePath string) {
	pipePath = filepath.Join(t.TempDir(), "pipe")
	testkit.RequireNoError(t, syscall.Mkfifo(pipePath, 0o600))
	return writeCommand(t, loadReply+"read -r call; trap '' INT TERM HUP; exec 3> '"+pipePath+"'\n"+
		"sleep 1000 & echo started >&3; wait"), pipePath
}

// waitForDescendants calls handleStart when the command of pipePath hangs, and returns when its processes have
// terminated.
func waitForDescendants(t *testing.T, pipePath string, handleStart func()) {
	pipe, err := os.Open(pipePath)
	testkit.RequireNoError(t, err)
	reader := bufio.NewReader(pipe)
	_, err = reader.ReadString('\n')
	testkit.RequireNoError(t, err)
	handleStart()
	_, err = io.ReadAll(reader)
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, pipe.Close())
}

func TestTimeoutKillsDescendants(t *testing.T) {
	command, pipePath := writeHangingCommand(t)
	scenario, err := openScenario(tasksScenario, command)
	testkit.RequireNoError(t, err)
	python.SetCallTimeout(t, 500*time.Millisecond)
	runErrs := make(chan error)
	go func() {
		_, err := scenario.Simulate(t.Context(), sim.Never, nil)
		runErrs <- err
	}()
	waitForDescendants(t, pipePath, func() {})
	if err := <-runErrs; !strings.Contains(fmt.Sprint(err), "execution exceeds 500ms") {
		t.Errorf("the error is %v, expected a timeout", err)
	}
}

func TestKilledParentLeavesNoDescendants(t *testing.T) {
	const commandVariable = "SCHEDLAB_TEST_COMMAND"
	if command := os.Getenv(commandVariable); command != "" {
		_, err := simulateEvents(t, tasksScenario, command)
		t.Fatalf("the run returned %v, expected it to hang", err)
	}
	command, pipePath := writeHangingCommand(t)
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), commandVariable+"="+command)
	testkit.RequireNoError(t, parent.Start())
	waitForDescendants(t, pipePath, func() { testkit.RequireNoError(t, parent.Process.Kill()) })
	if err := parent.Wait(); !strings.Contains(fmt.Sprint(err), "killed") {
		t.Errorf("the parent ended with %v, expected it to be killed", err)
	}
}

func TestIdleProcessesAreBoundedAndRestarted(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	command := writeCommand(t, loadReply+`while read -r call; do echo '{"op": "return", "value": 0}'; done`)
	oldestScenario, err := openScenario(tasksScenario, command)
	testkit.RequireNoError(t, err)
	for range 12 {
		_, err := openScenario(tasksScenario, command)
		testkit.RequireNoError(t, err)
	}
	if processCount := python.CountProcesses(); processCount > 6 {
		t.Errorf("%d processes are running, expected at most 6", processCount)
	}
	_, err = oldestScenario.Simulate(t.Context(), sim.Never, nil)
	testkit.RequireNoError(t, err)
}
