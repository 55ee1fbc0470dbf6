//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/sim/format"
	"schedlab/ui/tui"
)

// loopScript executes two lines in each of params["iterations"] iterations of its first pass.
const loopScript = `def schedule(s):
    total = 0
    for i in range(0 if s.running or s.finished else params["iterations"]):
        total = i
    for job in s.queue:
        if s.fits(job):
            s.start(job)
`

// measureDebuggerLatency measures the CPU time of a step at the start and at the end of a long pass, in this process.
func (s *suite) measureDebuggerLatency() {
	if !s.rowFilter.MatchString("debugger") {
		return
	}
	s.beginTable("A step of the debugger", "lines in the pass", "at its start", "at its end")
	scriptPath := filepath.Join(s.workDirectory, "loop.star")
	requireNoError(os.WriteFile(scriptPath, []byte(loopScript), 0o600))
	for _, lineCount := range []int{10_000, 100_000, 1_000_000} {
		setting := scenarios.Setting{Key: "policy", Value: fmt.Sprintf("%s:iterations=%d", scriptPath, lineCount/2)}
		startLatency, endLatency := measureSteps(requireValue(scenarios.Open("demo", policies.Builtin(), setting)))
		s.printRow(format.GroupThousands(lineCount),
			startLatency.Round(100*time.Microsecond).String(), endLatency.Round(100*time.Microsecond).String())
	}
}

// measureSteps returns the median CPU time of a step at the start, and at the end, of the first pass of scenario.
func measureSteps(scenario *scenarios.Scenario) (startLatency, endLatency time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	workbench := requireValue(tui.New(ctx, scenario, tui.Options{Width: 200, Height: 60}))
	pressKeys := func(sequence string) {
		for _, key := range requireValue(tui.ParseKeys(sequence)) {
			workbench.Update(key)
		}
	}
	pressKeys("i")
	startLatency = measureMedian(func() {}, func() { pressKeys("n") })
	pressKeys("end")
	return startLatency, measureMedian(func() {}, func() { pressKeys("N") })
}
