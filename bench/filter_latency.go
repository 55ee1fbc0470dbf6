//go:build unix

package main

import (
	"context"
	"fmt"
	"time"

	"github.com/charmbracelet/colorprofile"

	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/ui/tui"
)

// tableCommands are the commands whose latency measureFilterLatency reports. Each command replaces the previous filter
// or sort.
var tableCommands = []string{"filter 12", "filter state=waiting size<4", "sort job desc", "sort why"}

// measureFilterLatency measures the CPU time of each of tableCommands, with its frame, after a burst of jobs.
func (s *suite) measureFilterLatency() {
	s.beginTable(fmt.Sprintf("A filter or a sort with %d jobs queued", queuedJobCount),
		append([]string{"run"}, tableCommands...)...)
	for _, latencyCase := range keyLatencyCases {
		rowName := latencyCase.shapeName + " --policy " + latencyCase.policy
		if !s.rowFilter.MatchString("filter " + rowName) {
			continue
		}
		path := s.prepareShape(latencyCase.shapeName, queuedJobCount)
		setting := scenarios.Setting{Key: "policy", Value: latencyCase.policy}
		cells := measureTableCommands(requireValue(scenarios.Open(path, policies.Builtin(), setting)))
		s.printRow(append([]string{"`" + rowName + "`"}, cells...)...)
	}
}

func measureTableCommands(scenario *scenarios.Scenario) (cells []string) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	options := tui.Options{At: sim.Never, Width: 200, Height: 60, Profile: colorprofile.TrueColor}
	workbench := requireValue(tui.New(ctx, scenario, options))
	runCommand := func(text string) { requireValue(text, workbench.RunCommand(text)) }
	resetTable := func() {
		runCommand("filter off")
		runCommand("sort off")
	}
	for _, commandText := range tableCommands {
		latency := measureMedian(resetTable, func() { runCommand(commandText) })
		cells = append(cells, latency.Round(100*time.Microsecond).String())
	}
	return cells
}
