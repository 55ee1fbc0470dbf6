// Package cli implements the command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"schedlab/internal/sandbox"
	"schedlab/policies"
	"schedlab/policies/python"
	"schedlab/sim"
)

// The exit statuses.
const (
	exitSuccess      = 0
	exitFailure      = 1
	exitInvalidInput = 2
	exitInterrupted  = 130
	exitBrokenPipe   = 141
)

// An exitStatusError sets the exit status of a command that has already printed its diagnostics.
type exitStatusError int

func (e exitStatusError) Error() string { return fmt.Sprint("exit status ", int(e)) }

// An app contains the dependencies of every subcommand.
type app struct {
	console
	registry policies.Registry
}

// heapBallastBytes is the size of an allocation that is never written, and so uses no physical memory. It reduces the
// frequency of garbage collection several times in runs with a small live heap. A higher GOGC would also multiply a
// large heap.
const heapBallastBytes = 16 << 20

// Main runs the command line of this process with the policies in registry, and returns the exit status.
func Main(registry policies.Registry) int {
	ctx, stopSignalHandling := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stopSignalHandling()
	// After the default handlers are restored, a second signal terminates the process.
	context.AfterFunc(ctx, stopSignalHandling)
	// A policy's process may hang in a call, which is interrupted only by stopping the process.
	context.AfterFunc(ctx, python.StopProcesses)
	defer python.StopProcesses()
	// With SIGPIPE handled, a broken pipe is a write error, so deferred calls remove the temporary files.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	defer runtime.KeepAlive(make([]byte, heapBallastBytes))
	application := &app{registry: registry, console: console{stdout: os.Stdout, stderr: os.Stderr}}
	sandbox.SetUnresponsiveHandler(func(err error) {
		application.writeStderr(err.Error())
		os.Exit(exitFailure)
	})
	return application.reportError(application.newRootCommand().ExecuteContext(ctx))
}

func (a *app) newRootCommand() *cobra.Command {
	rootCommand := a.newWorkbenchCommand()
	rootCommand.SilenceErrors = true
	rootCommand.SilenceUsage = true
	rootCommand.PersistentPreRun = a.authorizePrograms
	rootCommand.SetFlagErrorFunc(explainFlagError)
	rootCommand.AddCommand(
		a.newRunCommand(),
		a.newCompareCommand(),
		a.newDiffCommand(),
		a.newShrinkCommand(),
		a.newWhyCommand(),
		a.newDescribeCommand(),
		a.newFrameCommand(),
		a.newPlayCommand(),
		a.newCheckCommand(),
		a.newExerciseCommand(),
		a.newScaffoldCommand(),
		a.newListCommand(),
	)
	return rootCommand
}

// reportError prints err, which may be nil, and returns the exit status for it.
func (c console) reportError(err error) int {
	if exitStatus, ok := errors.AsType[exitStatusError](err); ok {
		return int(exitStatus)
	}
	switch {
	case err == nil:
		return exitSuccess
	case errors.Is(err, context.Canceled):
		c.printNotices("interrupted")
		return exitInterrupted
	case errors.Is(err, syscall.EPIPE):
		return exitBrokenPipe
	}
	for line := range strings.Lines(err.Error()) {
		c.writeStderr(truncateMiddle(strings.TrimSuffix(line, "\n")))
	}
	if _, ok := errors.AsType[*sim.PolicyError](err); ok {
		return exitFailure
	}
	return exitInvalidInput
}

// truncateMiddle shortens line, an error that quotes a very long value. It preserves the position at the start of line,
// and the suggested fix at the end.
func truncateMiddle(line string) string {
	const retainedByteCount = 300
	if len(line) <= 3*retainedByteCount {
		return line
	}
	return strings.ToValidUTF8(line[:retainedByteCount]+"…"+line[len(line)-retainedByteCount:], "")
}
