package python

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"schedlab/sim/format"
)

const (
	// MaxMessageBytes is the maximum length of one line of the protocol.
	MaxMessageBytes = 256 << 20
	maxStderrBytes  = 2000
	// exitTimeout is the maximum time for a process to exit after the end of its input, or to report an interrupt.
	exitTimeout = time.Second
)

// callTimeout limits the loading of a program, and each call of its function. Only tests change it.
var callTimeout = 60 * time.Second

// A process is a child that exchanges JSON lines.
type process struct {
	cmd           *exec.Cmd
	input, output *os.File
	sendBuffer    bytes.Buffer
	scanner       *bufio.Scanner
	stderr        tailBuffer
	timeoutTimer  *time.Timer
	// exitSignal is closed when the child and its descendants have terminated.
	exitSignal chan struct{}

	isTimedOut, isCancelled atomic.Bool
}

func startProcess(command, environment []string) (*process, error) {
	childInput, input, inputErr := openBlockingPipe()
	output, childOutput, outputErr := openBlockingPipe()
	child := &process{
		cmd: exec.Command(command[0], command[1:]...), input: input, output: output, exitSignal: make(chan struct{}),
	}
	child.cmd.Stdin, child.cmd.Stdout = childInput, childOutput
	// WaitDelay bounds the wait for a descendant that has inherited stderr.
	child.cmd.Stderr, child.cmd.WaitDelay = &child.stderr, 100*time.Millisecond
	child.cmd.Env = slices.Concat(environment, os.Environ()) // The user's own value of a variable takes precedence.
	var group *processGroup
	err := cmp.Or(inputErr, outputErr)
	if err == nil {
		group, err = startInGroup(child.cmd)
	}
	if err != nil {
		closeFiles(input, output, childInput, childOutput)
		return nil, err
	}
	child.scanner = bufio.NewScanner(output)
	child.scanner.Buffer(make([]byte, 64<<10), MaxMessageBytes)
	child.timeoutTimer = time.AfterFunc(callTimeout, child.interruptAtTimeout)
	go func() {
		_ = child.cmd.Wait() // describeExit reads the status from cmd.ProcessState.
		group.killProcesses()
		close(child.exitSignal)
		releasePipes(childInput, childOutput)
	}()
	return child, nil
}

// exitMarker is the last byte of the line that releasePipes writes.
const exitMarker = "\x00"

// releasePipes unblocks a read or a write of schedlab after the child has exited, and closes childInput and
// childOutput. Closing alone is insufficient, because a descendant outside the process group may have inherited them.
func releasePipes(childInput, childOutput *os.File) {
	go func() {
		_, _ = childOutput.WriteString(exitMarker + "\n") // The write fails only if the reader is closed.
		closeFiles(childOutput)
	}()
	_, _ = io.Copy(io.Discard, childInput) // The copy ends when stopProcess closes the writer.
	closeFiles(childInput)
}

// closeFiles ignores the errors, because each file is nil, already closed, or a pipe without buffered data.
func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// startTimeout starts the callTimeout timer, which runs until stopTimeout.
func (p *process) startTimeout() { p.timeoutTimer.Reset(callTimeout) }

func (p *process) stopTimeout() { p.timeoutTimer.Stop() }

// interruptAtTimeout sends an interrupt, so that the program can report the line at which it hangs, and then kills the
// program.
func (p *process) interruptAtTimeout() {
	p.isTimedOut.Store(true)
	_ = p.cmd.Process.Signal(os.Interrupt) // Windows has no such signal.
	p.waitOrKill()
}

// waitOrKill waits for the exit of the child, and kills it after exitTimeout.
func (p *process) waitOrKill() {
	select {
	case <-p.exitSignal:
	case <-time.After(exitTimeout):
		_ = p.cmd.Process.Kill() // Kill fails only if the child has exited.
		<-p.exitSignal
	}
}

// stopProcess closes the input of the child, and returns when the child and its descendants have terminated. It may be
// called concurrently with any method.
func (p *process) stopProcess() {
	closeFiles(p.input)
	p.waitOrKill()
	closeFiles(p.output)
}

func (p *process) sendMessage(message *hostMessage) error {
	p.sendBuffer.Reset()
	if err := json.MarshalWrite(&p.sendBuffer, message, lenientOptions); err != nil {
		return err
	}
	p.sendBuffer.WriteByte('\n')
	// A write fails only after stopProcess, and the next receiveMessage then reports the cause.
	_, _ = p.input.Write(p.sendBuffer.Bytes())
	return nil
}

// receiveMessage returns the next message of the child. After an error, the child has terminated.
func (p *process) receiveMessage() (*childMessage, error) {
	if !p.scanner.Scan() || bytes.HasSuffix(p.scanner.Bytes(), []byte(exitMarker)) {
		p.stopProcess()
		return nil, p.describeExit()
	}
	var message childMessage
	if err := json.Unmarshal(p.scanner.Bytes(), &message, lenientOptions); err != nil {
		p.stopProcess()
		return nil, fmt.Errorf("the process wrote %.80q, which is not a JSON message of the protocol; "+
			"write other output to stderr", p.scanner.Text())
	}
	return &message, nil
}

func newTimeoutError() error {
	return fmt.Errorf("execution exceeds %v in one call: check for an infinite loop", callTimeout)
}

// describeExit returns the error for a child that has exited before its reply.
func (p *process) describeExit() error {
	switch {
	case p.isCancelled.Load():
		return context.Canceled
	case p.isTimedOut.Load():
		return newTimeoutError()
	case errors.Is(p.scanner.Err(), bufio.ErrTooLong):
		return fmt.Errorf("the process wrote a line of more than %d MiB", MaxMessageBytes>>20)
	}
	description := "the process exited before it replied (" + p.cmd.ProcessState.String() + ")"
	if stderrTail := strings.TrimSpace(string(p.stderr.content)); stderrTail != "" {
		description += "; its stderr ends with:\n" + sanitizeLines(stderrTail)
	}
	return errors.New(description)
}

// sanitizeLines replaces the control characters of message, except for its line breaks.
func sanitizeLines(message string) string {
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = format.SanitizeText(strings.TrimSuffix(line, "\r"))
	}
	return strings.Join(lines, "\n")
}

// A tailBuffer retains the last maxStderrBytes that were written to it.
type tailBuffer struct{ content []byte }

func (b *tailBuffer) Write(chunk []byte) (int, error) {
	b.content = append(b.content, chunk...)
	b.content = b.content[max(len(b.content)-maxStderrBytes, 0):]
	return len(chunk), nil
}
