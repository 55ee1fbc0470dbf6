package engine

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/ui/export"
	"schedlab/ui/tui/jobtable"
)

// buildChartOptions returns the current time, the visible times and lanes, and the filter. At the end of a run that the
// user has not zoomed or panned, the time range is the whole run. The options hide the decisions that an open question
// hides.
func buildChartOptions(c *controller) export.ChartOptions {
	options := export.ChartOptions{Until: c.getSession().Now()}
	endTime, isFinal := c.getSession().LastEventTime()
	if hasEnded := isFinal && options.Until >= endTime; !hasEnded || !c.viewport.isAutomatic ||
		!c.viewport.isFollowing {
		options.From, options.To = c.viewport.startTime, c.viewport.startTime+c.viewport.span
	}
	if laneCount := c.viewport.laneCount; laneCount > 0 {
		firstLane := max(min(c.viewport.firstLane, c.getMainState().layout.Lanes-laneCount), 0)
		options.Lanes = sim.Range{Lo: int32(firstLane), Hi: int32(firstLane + laneCount)}
	}
	options.Filter = buildExportFilter(c.getRunStates())
	if c.narration.hidesDecisions() {
		reversalByPolicy := map[string]decisionReversal{}
		for _, state := range c.getRunStates() {
			reversalByPolicy[state.player.Scenario().Policy.String()] = state.reversal
		}
		options.HideDecisions = func(initialPolicy string, snapshot *view.Snapshot) {
			reversalByPolicy[initialPolicy].revertSnapshot(snapshot)
		}
	}
	return options
}

// buildExportFilter returns the filter of states, or nil if it is empty.
func buildExportFilter(states []*runState) *export.JobFilter {
	filter := &states[0].matcher.filter
	if filter.IsEmpty() {
		return nil
	}
	predicateByPolicy := map[string]func(*sim.Job) bool{}
	for _, state := range states {
		predicateByPolicy[state.player.Scenario().Policy.String()] = state.matcher.buildDetachedPredicate()
	}
	isMatch := func(initialPolicy string, job *sim.Job) bool { return predicateByPolicy[initialPolicy](job) }
	return &export.JobFilter{Text: filter.Text, IsMatch: isMatch}
}

// buildDetachedPredicate returns an equivalent of matchesJob that reads neither the player nor the machine, so that
// another goroutine can call it.
func (m *jobMatcher) buildDetachedPredicate() func(*sim.Job) bool {
	filter, now := m.filter, m.now
	if !filter.DependsOnTime {
		return func(job *sim.Job) bool { return filter.MatchesRow(&jobtable.Row{Job: job}) }
	}
	isMatchByActiveIndex, jobTimes := map[int]bool{}, slices.Clone(m.player.Jobs())
	for jobIndex, row := range m.activeRowByIndex {
		isMatchByActiveIndex[jobIndex] = filter.MatchesRow(row)
	}
	return func(job *sim.Job) bool {
		if isMatch, isActive := isMatchByActiveIndex[job.Index]; isActive {
			return isMatch
		}
		row := jobtable.Row{Job: job}
		if job.Index < len(jobTimes) {
			row = newHistoryRow(job, jobTimes[job.Index], now)
		}
		return filter.MatchesRow(&row)
	}
}
