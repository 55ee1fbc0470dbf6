// Package terminal runs a program in a pseudo-terminal, for tests that type keys and read the screen.
package terminal

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"charm.land/cvt"
	"github.com/creack/pty"

	"schedlab/internal/testkit"
)

// WaitTimeout bounds each wait for the program, and PollInterval is the delay between two checks.
const (
	WaitTimeout  = time.Minute
	PollInterval = 2 * time.Millisecond
)

// A Terminal is a running program and the emulator of its screen.
type Terminal struct {
	Cmd *exec.Cmd

	t   *testing.T
	pty *os.File
	// mutex guards screen and rawOutput.
	mutex       sync.Mutex
	screen      *cvt.Emulator
	rawOutput   bytes.Buffer
	closeSignal chan struct{}
}

// Start runs cmd in a terminal of the given size, with stateDirectory as its XDG_STATE_HOME.
func Start(t *testing.T, cmd *exec.Cmd, stateDirectory string, columnCount, rowCount int) *Terminal {
	t.Helper()
	term := &Terminal{Cmd: cmd, t: t, screen: cvt.NewEmulator(columnCount, rowCount), closeSignal: make(chan struct{})}
	cmd.Env = append(cmd.Environ(), "TERM=xterm-256color", "XDG_STATE_HOME="+stateDirectory)
	var err error
	term.pty, err = pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(columnCount), Rows: uint16(rowCount)})
	testkit.RequireNoError(t, err)
	// The emulator blocks on a query until its reply is read.
	go func() { _, _ = io.Copy(term.pty, term.screen) }()
	go func() {
		_, _ = io.Copy(term, term.pty)
		close(term.closeSignal)
	}()
	return term
}

// Write receives the program's output.
func (term *Terminal) Write(output []byte) (int, error) {
	term.mutex.Lock()
	defer term.mutex.Unlock()
	term.rawOutput.Write(output)
	return term.screen.Write(output)
}

// SendKeys writes keys to the program's input.
func (term *Terminal) SendKeys(keys string) *Terminal {
	term.t.Helper()
	_, err := term.pty.WriteString(keys)
	testkit.RequireNoError(term.t, err)
	return term
}

// ReadScreen returns the text on the screen.
func (term *Terminal) ReadScreen() string {
	term.mutex.Lock()
	defer term.mutex.Unlock()
	return term.screen.String()
}

// WaitForText blocks until the screen contains expectedText.
func (term *Terminal) WaitForText(expectedText string) *Terminal {
	term.t.Helper()
	deadline := time.Now().Add(WaitTimeout)
	for !strings.Contains(term.ReadScreen(), expectedText) {
		if time.Now().After(deadline) {
			term.t.Fatalf("timeout: %q is not on the screen:\n%s", expectedText, term.ReadScreen())
		}
		time.Sleep(PollInterval)
	}
	return term
}

// ResizeScreen changes the size of the terminal, which signals the program.
func (term *Terminal) ResizeScreen(columnCount, rowCount int) *Terminal {
	term.mutex.Lock()
	defer term.mutex.Unlock()
	term.screen.Resize(columnCount, rowCount)
	size := pty.Winsize{Cols: uint16(columnCount), Rows: uint16(rowCount)}
	testkit.RequireNoError(term.t, pty.Setsize(term.pty, &size))
	return term
}

// WaitForExit blocks until the program has exited and all its output is on the screen. It returns the exit status.
func (term *Terminal) WaitForExit() int {
	term.t.Helper()
	select {
	case <-term.closeSignal:
	case <-time.After(WaitTimeout):
		term.t.Fatalf("timeout: the program has not exited:\n%s", term.ReadScreen())
	}
	_ = term.Cmd.Wait() // The error only reports the exit status.
	return term.Cmd.ProcessState.ExitCode()
}

// AssertExit checks that the program exits with expectedStatus, and restores the main screen.
func (term *Terminal) AssertExit(expectedStatus int) {
	term.t.Helper()
	actualStatus := term.WaitForExit()
	output := term.rawOutput.String()
	isRestored := strings.LastIndex(output, "\x1b[?1049l") > strings.LastIndex(output, "\x1b[?1049h")
	if actualStatus != expectedStatus || !isRestored {
		term.t.Fatalf("exit status %d, expected %d; screen restored: %v; the output ends with %q",
			actualStatus, expectedStatus, isRestored, output[max(len(output)-300, 0):])
	}
}
