//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// resourceUsage is the cost of one process.
type resourceUsage struct {
	cpuTime       time.Duration
	peakMegabytes int64
	hasTimedOut   bool
}

func (u resourceUsage) formatCPUTime() string {
	if u.hasTimedOut {
		return fmt.Sprintf("over %.1f s", u.cpuTime.Seconds())
	}
	return fmt.Sprintf("%.3f s", u.cpuTime.Seconds())
}

func (u resourceUsage) formatPeakMemory() string { return fmt.Sprint(u.peakMegabytes, " MB") }

func divideDurations(numerator, denominator time.Duration) float64 {
	return numerator.Seconds() / denominator.Seconds()
}

// getWorkPath returns the path of the file called name in the work directory.
func (s *suite) getWorkPath(name string) string { return filepath.Join(s.workDirectory, name) }

func (s *suite) buildBinaries() {
	for name, packagePath := range map[string]string{"schedlab": ".", "baseline": "./bench/baseline"} {
		command := exec.Command("go", "build", "-o", s.getWorkPath(name), packagePath)
		command.Stderr = os.Stderr
		requireNoError(command.Run())
	}
}

// measureCommands runs commandLines interleaved, so that all have the same background load. It returns the minimum
// usage of each command, because noise only adds time. It stops repeating if the first command's CPU time reaches
// maxRepeatedTime.
func (s *suite) measureCommands(commandLines ...[]string) []resourceUsage {
	return s.measureCommandsWithin(time.Hour, commandLines...)
}

// measureCommandsWithin is measureCommands with a timeout for each run.
func (s *suite) measureCommandsWithin(timeout time.Duration, commandLines ...[]string) []resourceUsage {
	const maxRepeatedTime = 10 * time.Second
	minUsages := make([]resourceUsage, len(commandLines))
	for iteration := 0; iteration < s.repeatCount && minUsages[0].cpuTime < maxRepeatedTime; iteration++ {
		for i, commandLine := range commandLines {
			usage := s.runCommand(commandLine, timeout)
			if iteration == 0 || usage.cpuTime < minUsages[i].cpuTime {
				minUsages[i] = usage
			}
		}
	}
	return minUsages
}

// runCommand runs commandLine, whose first element names a binary in the work directory, for at most timeout.
func (s *suite) runCommand(commandLine []string, timeout time.Duration) resourceUsage {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, s.getWorkPath(commandLine[0]), commandLine[1:]...)
	command.Stderr = &stderr
	if err := command.Run(); err != nil && ctx.Err() == nil {
		requireNoError(fmt.Errorf("%s: %w\n%s", strings.Join(commandLine, " "), err, &stderr))
	}
	usage := resourceUsage{
		cpuTime:     command.ProcessState.UserTime() + command.ProcessState.SystemTime(),
		hasTimedOut: ctx.Err() != nil,
	}
	if rusage, ok := command.ProcessState.SysUsage().(*syscall.Rusage); ok {
		usage.peakMegabytes = rusage.Maxrss >> 10
		if runtime.GOOS == "darwin" { // Maxrss is in bytes on macOS, and in kilobytes elsewhere
			usage.peakMegabytes >>= 10
		}
	}
	return usage
}
