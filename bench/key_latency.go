//go:build unix

package main

import (
	"context"
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/ui/tui"
)

// maxKeyLatency is the goal for the CPU time from a key press to its frame.
const maxKeyLatency = 100 * time.Millisecond

// queuedJobCount is the size of the burst in each row of measureKeyLatency.
const queuedJobCount = 30_000

var keyLatencyCases = []struct{ shapeName, policy string }{
	{"batch-burst", "pdc"},
	{"batch-burst", "easy"},
	{"shared-burst", "kube"},
	{"shared-burst", "tiresias"},
	{"tasks-burst", "sparrow"},
	{"tasks-burst", "fair"},
	{"timeshare-burst", "sb"},
	{"cpu-burst", "cfs"},
}

// measureKeyLatency measures the workbench at 200×60, in this process, just after a burst of jobs has arrived.
func (s *suite) measureKeyLatency() {
	s.beginTable(fmt.Sprintf("A key with %d jobs queued", queuedJobCount),
		"run", "step forward", "select the next job", "step back", "goal")
	for _, latencyCase := range keyLatencyCases {
		rowName := latencyCase.shapeName + " --policy " + latencyCase.policy
		if !s.rowFilter.MatchString("latency " + rowName) {
			continue
		}
		path := s.prepareShape(latencyCase.shapeName, queuedJobCount)
		setting := scenarios.Setting{Key: "policy", Value: latencyCase.policy}
		cells, goalText := []string{"`" + rowName + "`"}, maxKeyLatency.String()
		for _, latency := range measureKeys(requireValue(scenarios.Open(path, policies.Builtin(), setting))) {
			cells = append(cells, latency.Round(100*time.Microsecond).String())
			if latency > maxKeyLatency {
				goalText = maxKeyLatency.String() + ", missed"
			}
		}
		s.printRow(append(cells, goalText)...)
	}
}

// measureKeys returns the median CPU time of each column's key, including the frame that shows its result.
func measureKeys(scenario *scenarios.Scenario) []time.Duration {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	options := tui.Options{At: sim.Never, Width: 200, Height: 60, Profile: colorprofile.TrueColor}
	workbench := requireValue(tui.New(ctx, scenario, options))
	var latencies []time.Duration
	for _, keyCode := range []rune{tea.KeyRight, tea.KeyDown, tea.KeyLeft} {
		latencies = append(latencies, measureMedian(func() {}, func() {
			workbench.Update(tea.KeyPressMsg{Code: keyCode})
			workbench.View()
		}))
	}
	return latencies
}
