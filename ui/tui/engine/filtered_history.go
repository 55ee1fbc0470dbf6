package engine

import (
	"slices"

	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/sim/view/raster"
	"schedlab/ui/tui/jobtable"
)

// A jobMatcher applies a filter to any job of a run, in the state that the job has at the time now.
type jobMatcher struct {
	filter jobtable.Filter
	player *replay.Player
	now    sim.Time
	// activeRowByIndex maps Job.Index to a waiting or running job. It is nil unless the filter depends on time.
	activeRowByIndex map[int]*jobtable.Row
	// scratchRow avoids one allocation for each match.
	scratchRow jobtable.Row
}

func (m *jobMatcher) indexActiveRows(rows []jobtable.Row) {
	m.activeRowByIndex = make(map[int]*jobtable.Row, len(rows))
	for i := range rows {
		m.activeRowByIndex[rows[i].Job.Index] = &rows[i]
	}
}

// findRow returns the row of job, which is valid until the next call.
func (m *jobMatcher) findRow(job *sim.Job) *jobtable.Row {
	m.scratchRow = jobtable.Row{Job: job}
	if !m.filter.DependsOnTime {
		return &m.scratchRow
	}
	if row := m.activeRowByIndex[job.Index]; row != nil {
		return row
	}
	if jobs := m.player.Jobs(); job.Index < len(jobs) {
		m.scratchRow = newHistoryRow(job, jobs[job.Index], m.now)
	}
	return &m.scratchRow
}

func (m *jobMatcher) matchesJob(job *sim.Job) bool { return m.filter.MatchesRow(m.findRow(job)) }

func (m *jobMatcher) matchesEvent(event sim.Event) bool {
	return event.Job != nil && m.filter.MatchesEvent(m.findRow(event.Job), event.Verb())
}

// newHistoryRow returns the row of job at the time now, computed from jobTimes.
func newHistoryRow(job *sim.Job, jobTimes replay.JobTimes, now sim.Time) jobtable.Row {
	row := jobtable.Row{Job: job, State: sim.Waiting, Wait: min(jobTimes.Start, jobTimes.End, now) - jobTimes.Submit}
	switch {
	case jobTimes.End <= now:
		row.State, row.Since = jobTimes.FinalState, jobTimes.End
		if jobTimes.IsMeasured {
			row.Wait = jobTimes.Wait
		}
	case jobTimes.Start <= now:
		row.State, row.Since = sim.Running, jobTimes.Start
	}
	return row
}

// A historyCache stores the thumbnails of one run's matching jobs between frames.
type historyCache struct {
	key     historyKey
	history *replay.FilteredHistory
}

// A historyKey contains all inputs of the set of matching jobs. now is 0 unless the filter depends on time.
type historyKey struct {
	player          *replay.Player
	sessionRevision int
	filterText      string
	now             sim.Time
}

// getHistory returns the history of the jobs that match in state.
func (c *historyCache) getHistory(state *runState, sessionRevision int) *replay.FilteredHistory {
	key := historyKey{player: state.player, sessionRevision: sessionRevision, filterText: state.matcher.filter.Text}
	if state.matcher.filter.DependsOnTime {
		key.now = state.now
	}
	if key != c.key {
		*c = historyCache{key: key, history: state.player.NewFilteredHistory(state.matcher.matchesJob)}
	}
	return c.history
}

// filterRaster replaces the cells of targetRaster, which contains the history of state and plan, by the cells of the
// matching jobs. It returns a mask of the cells that contain only other jobs. isComplete is false if shouldStop has
// interrupted it.
func filterRaster(
	targetRaster *raster.Raster, state *runState, plan []sim.Span, history *replay.FilteredHistory,
	shouldStop replay.StopFunc,
) (isExcluded []bool, isComplete bool) {
	const minVisibleCoverage = 0.02
	// The rows of a stacked job depend on the other jobs of its lane, so a stacked raster is not drawn again.
	var matchRaster *raster.Raster
	isComplete = true
	if !targetRaster.IsStacked() {
		matchRaster = raster.New(targetRaster.Viewport)
		matchRaster.Resource = targetRaster.Resource
		isComplete = history.DrawHistory(matchRaster, state.now, shouldStop)
		history.DrawSpans(matchRaster, plan, sim.Never)
		matchRaster.DrawDeferredSpans()
	}
	isExcluded = make([]bool, len(targetRaster.Cells))
	for i := range targetRaster.Cells {
		switch cell := &targetRaster.Cells[i]; {
		case cell.Job == nil && cell.WorkCoverage == 0:
		case matchRaster == nil && (cell.Job == nil || state.matcher.matchesJob(cell.Job)):
		case matchRaster != nil && matchRaster.Cells[i].TotalCoverage > 0:
			*cell = amplifyCoverage(matchRaster.Cells[i])
		default:
			isExcluded[i] = cell.TotalCoverage >= minVisibleCoverage
			*cell = raster.Cell{}
		}
	}
	targetRaster.Suspensions = slices.DeleteFunc(targetRaster.Suspensions,
		func(span sim.Span) bool { return !state.matcher.matchesJob(span.Job) })
	return isExcluded, isComplete
}

// amplifyCoverage returns cell with a minimum coverage, so that a single matching job is visible at any zoom.
func amplifyCoverage(cell raster.Cell) raster.Cell {
	const minCoverage = 0.12
	factor := max(minCoverage/cell.TotalCoverage, 1)
	cell.TotalCoverage *= factor
	cell.DominantCoverage *= factor
	cell.WorkCoverage *= factor
	return cell
}

// An eventScan collects the events that match a filter, from the current time backward.
type eventScan struct {
	search replay.EventSearch
	// events is in descending order of time.
	events     []sim.Event
	isFinished bool
}

// listMatchingEvents returns the last eventCount events of s that match its filter, oldest first. If shouldStop
// interrupts the scan, isComplete is false, and another call continues it.
func (s *runState) listMatchingEvents(
	eventCount int, history *replay.FilteredHistory, shouldStop replay.StopFunc,
) (events []sim.Event, isComplete bool) {
	scan := &s.eventScan
	if scan.search.Match == nil {
		scan.search = replay.EventSearch{From: s.now + 1, IsBackward: true, Match: func(event sim.Event) bool {
			if s.matcher.matchesEvent(event) {
				scan.events = append(scan.events, event)
			}
			return false
		}}
	}
	scan.isFinished = scan.isFinished || s.player.ContinueSearch(&scan.search, func() bool {
		if len(scan.events) < eventCount && !s.matcher.filter.SearchesVerbs() {
			history.SkipUnmatchedSegments(&scan.search, shouldStop)
		}
		return len(scan.events) >= eventCount || shouldStop()
	})
	events = slices.Clone(scan.events[:min(len(scan.events), eventCount)])
	slices.Reverse(events)
	return events, scan.isFinished || len(events) == eventCount
}
