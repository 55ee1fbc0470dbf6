package study

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"schedlab/scenarios"
	"schedlab/scenarios/command"
	"schedlab/sim"
	"schedlab/sim/format"
)

// A Slice contains the jobs of a trace that were submitted in [From, Until). It is simulated from an empty machine
// until its last job ends.
type Slice struct {
	From, Until sim.Time
	// startRow and endRow are the half-open range of its trace rows.
	startRow, endRow int
}

// splitTrace splits the trace of scenario into periods of sliceLength, starting at the first job. It omits the periods
// in which no job would be measured.
func splitTrace(scenario *scenarios.Scenario, sliceLength sim.Time) ([]Slice, error) {
	hasCommands := slices.ContainsFunc(scenario.Events, func(event scenarios.Event) bool {
		return event.Spec.Scope == command.ScopeSimulation
	})
	switch {
	case scenario.Trace == nil:
		return nil, errors.New("this scenario has no trace to split; for generated jobs, use --seeds")
	case len(scenario.Jobs) > 0 || len(scenario.Generators) > 0 || hasCommands:
		return nil, errors.New("only a trace can be split, and this scenario also has jobs or commands")
	case scenario.Warmup >= sliceLength:
		return nil, fmt.Errorf("warmup=%v applies to each slice, so it must be shorter than the slice length, %v",
			scenario.Warmup, sliceLength)
	}
	rows := scenario.Trace.Rows
	// A job submitted before the time window arrives at the window start, later than Row.Submit.
	getArrivalTime := func(rowIndex int) sim.Time {
		var job sim.Job
		scenario.Trace.FillJob(&job, &rows[rowIndex])
		return job.Submit
	}
	var traceSlices []Slice
	for startRow := 0; startRow < len(rows); {
		startTime := getArrivalTime(startRow) - (getArrivalTime(startRow)-getArrivalTime(0))%sliceLength
		endTime := startTime + sliceLength
		endRow := sort.Search(len(rows), func(rowIndex int) bool { return getArrivalTime(rowIndex) >= endTime })
		if rows[endRow-1].Submit >= startTime+scenario.Warmup {
			traceSlices = append(traceSlices,
				Slice{From: startTime, Until: endTime, startRow: startRow, endRow: endRow})
		}
		startRow = endRow
	}
	sliceCount := len(traceSlices)
	if sliceCount < 2 {
		return nil, fmt.Errorf(
			"the trace has %s of %v, and a confidence interval requires at least 2; use shorter slices",
			format.FormatCount(sliceCount, "slice"), sliceLength)
	}
	// Every slice has the same weight, so a final slice that is less than half full is merged into its predecessor.
	previousSlice, lastSlice := &traceSlices[sliceCount-2], traceSlices[sliceCount-1]
	if sliceCount > 2 && previousSlice.Until == lastSlice.From &&
		getArrivalTime(lastSlice.endRow-1) < lastSlice.From+sliceLength/2 {
		previousSlice.Until = lastSlice.Until
		previousSlice.endRow = lastSlice.endRow
		return traceSlices[:sliceCount-1], nil
	}
	return traceSlices, nil
}

// extractScenario returns a copy of sourceScenario that contains only the slice's trace rows.
func (s *Slice) extractScenario(sourceScenario *scenarios.Scenario) *scenarios.Scenario {
	scenario, log := *sourceScenario, *sourceScenario.Trace
	log.Rows = log.Rows[s.startRow:s.endRow]
	if s.startRow > 0 {
		log.Skipped = nil // The first slice counts the skipped records.
	}
	scenario.Trace = &log
	scenario.Warmup = s.From + sourceScenario.Warmup
	return &scenario
}
