//go:build unix

package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/ui/tui"
)

func readProcessCPUTime() time.Duration {
	var usage syscall.Rusage
	requireNoError(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// measureMedian returns the median CPU time of runOperation. prepareSample runs before each sample, and is not
// measured.
func measureMedian(prepareSample, runOperation func()) time.Duration {
	const sampleCount = 15
	runtime.GC()
	samples := make([]time.Duration, sampleCount)
	for i := range samples {
		prepareSample()
		startTime := readProcessCPUTime()
		runOperation()
		samples[i] = readProcessCPUTime() - startTime
	}
	slices.Sort(samples)
	return samples[len(samples)/2]
}

// measureWorkbench measures the workbench at 200×60, in this process, at random simulation times of each run.
func (s *suite) measureWorkbench() {
	if !s.hasPublicTraces() {
		return
	}
	s.beginTable("The workbench, relative to the baseline on kth-sp2",
		"run", "step forward", "at the worst zoom", "step back", "goto", "at the worst zoom", "results")
	names := []string{"kth-sp2", "ricc", "cea-curie", tileName, "shared-nodes", "timeshare-mixed", "tasks-sparrow"}
	for _, name := range names {
		if !s.rowFilter.MatchString("workbench " + name) {
			continue
		}
		path := getScenarioPath(name)
		if nodeCountByTrace[name] > 0 {
			path = s.preparePublicTrace(name)
		}
		baseline := s.measureCommands(s.buildBaselineCommand("kth-sp2"))[0]
		cells := []string{name}
		for _, cpuTime := range measureInteractions(requireValue(scenarios.Open(path, policies.Builtin()))) {
			cells = append(cells, formatRatio(divideDurations(cpuTime, baseline.cpuTime)))
		}
		s.printRow(cells...)
	}
}

// measureInteractions returns the CPU time of each column's interaction, including the frame that shows its result.
func measureInteractions(scenario *scenarios.Scenario) []time.Duration {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	options := tui.Options{At: sim.Never, Width: 200, Height: 60, Profile: colorprofile.TrueColor}
	workbench := requireValue(tui.New(ctx, scenario, options))
	startTime := workbench.Now()
	requireNoError(workbench.RunCommand("goto end"))
	runDuration := workbench.Now() - startTime

	random := sim.NewRandStream(1, "seek times")
	seekRandomly := func() {
		requireNoError(workbench.RunCommand(fmt.Sprint("goto ", startTime+sim.Time(random.IntN(int(runDuration))))))
		workbench.View()
	}
	newKeyPress := func(code rune) func() {
		return func() {
			workbench.Update(tea.KeyPressMsg{Code: code})
			workbench.View()
		}
	}
	measureStep := func(code rune) time.Duration { return measureMedian(seekRandomly, newKeyPress(code)) }
	measureSeek := func() time.Duration { return measureMedian(func() {}, seekRandomly) }

	forwardTime := measureStep(tea.KeyRight)
	backwardTime := measureStep(tea.KeyLeft)
	seekTime := measureSeek()
	var maxForwardTime, maxSeekTime time.Duration
	for zoomSpan := runDuration; zoomSpan > runDuration/5000; zoomSpan /= 4 {
		requireNoError(workbench.RunCommand(fmt.Sprint("zoom ", zoomSpan)))
		maxForwardTime = max(maxForwardTime, measureStep(tea.KeyRight))
		maxSeekTime = max(maxSeekTime, measureSeek())
	}
	resultsTime := measureMedian(newKeyPress(tea.KeyEscape), newKeyPress('r'))
	return []time.Duration{forwardTime, maxForwardTime, backwardTime, seekTime, maxSeekTime, resultsTime}
}
