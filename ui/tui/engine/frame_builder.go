package engine

import (
	"cmp"
	"maps"
	"slices"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/debugger"
	"schedlab/scenarios/analysis/study"
	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/sim/view/raster"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/jobtable"
)

// A frameBuilder converts the controller's state to frames, and caches the expensive parts.
type frameBuilder struct {
	// openingScenario is the scenario of the frames before the first session has started. It may be nil.
	openingScenario *scenarios.Scenario
	states          []*runState
	stateKey        runStateKey
	rasters         [frame.MaxRunCount]cachedRaster
	histories       [frame.MaxRunCount]historyCache
	jobList         jobList
}

// A cachedRaster is the raster of the previous frame. Frames share it, so it is replaced and never modified.
type cachedRaster struct {
	state *runState
	// stopState is nil if the raster shows the plan of state.
	stopState *debugger.State
	raster    *raster.Raster
	// isExcluded is frame.Chart.IsExcluded. isComplete is false if the filter has not covered all of the history yet.
	isExcluded []bool
	isComplete bool
}

func (b *frameBuilder) buildFrame(c *controller, query frame.Query) *frame.Frame {
	if !c.document.isOpen() {
		return &frame.Frame{Query: query, Scenario: b.openingScenario}
	}
	session, states := c.getSession(), c.getRunStates()
	mainState := states[0]
	startTime, now := session.FirstEventTime(), session.Now()
	c.viewport.followTime(startTime, now)
	newFrame := &frame.Frame{
		Query:           query,
		Scenario:        session.Scenario(),
		Now:             now,
		Status:          buildStatus(c),
		Extent:          c.document.estimateExtent(),
		Narration:       buildNarration(c),
		Queue:           b.jobList.buildQueue(session, mainState, query),
		ClockResolution: mainState.clock.Resolution,
		Filter:          frame.Filter{Text: b.jobList.filter.Text, Keys: b.jobList.schema.ListKeys()},
		Selection:       buildSelection(&c.selection, mainState, query.JobEventCount),
		Panes:           mainState.snapshot.Panes,
	}
	var isEventLogComplete bool
	newFrame.Events, isEventLogComplete = b.buildEventLog(c, query.EventCount)
	newFrame.Filter.IsIncomplete = !isEventLogComplete
	newFrame.Debugger = buildDebugger(c)
	newFrame.Selection.Node = buildNodeDetails(&c.selection, mainState)
	if query.IncludesNodes && mainState.hasNodeView() {
		newFrame.Nodes = mainState.getNodeView(c.selection.jobID != "")
	}
	recentFrom := max(mainState.now-c.viewport.span, min(startTime, mainState.now))
	newFrame.RecentLoad = sampleLoad(session.Main, recentFrom, mainState.now, query.RecentLoadColumns)
	newFrame.RunLoad = sampleLoad(session.Main, startTime, session.SimulatedUntil(), query.RunLoadColumns)
	for runIndex, state := range states {
		run := buildRun(state, c.viewport.laneCount)
		run.Resource = c.viewport.getResource(&state.layout)
		run.Chart = b.buildChart(c, runIndex, query)
		newFrame.Filter.IsIncomplete = newFrame.Filter.IsIncomplete || run.Chart != nil &&
			!b.rasters[runIndex].isComplete
		newFrame.Runs = append(newFrame.Runs, run)
	}
	shareDivergentJobs(newFrame.Runs)
	return newFrame
}

func buildStatus(c *controller) frame.Status {
	status := frame.Status{
		IsPlaying:       c.playback.isPlaying,
		Speed:           c.computeSpeed(),
		IsAtEnd:         c.document.isAtEnd(),
		Err:             c.document.findRunError(),
		HasReloadFailed: c.document.hasReloadFailed,
		MachineStatus:   c.getMainState().snapshot.Status,
	}
	if c.breakpoint != nil {
		status.Breakpoint = c.breakpoint.text
	}
	return status
}

// buildRun sets every field except Chart. zoomedLaneCount is 0 if all lanes are visible.
func buildRun(state *runState, zoomedLaneCount int) frame.Run {
	currentRun := state.player.CurrentRun()
	run := frame.Run{
		Policy:           currentRun.Policy,
		PolicySequence:   study.FormatPolicySequence(state.player.Scenario(), state.now),
		Layout:           state.layout,
		VisibleLaneCount: min(cmp.Or(zoomedLaneCount, state.layout.Lanes), state.layout.Lanes),
		Occupancy:        currentRun.Machine.Occupancy(),
		Totals:           currentRun.Machine.Totals(),
		HasNodeView:      state.hasNodeView(),
		Utilization:      state.utilization,
		Windows:          state.snapshot.Windows,
		SelectedOutcome:  state.outcome,
		SelectedReason:   state.formatSelectedReason(),
	}
	run.SelectedOutcome.Reason = nil
	return run
}

// buildChart returns nil if query has no size for the run at runIndex.
func (b *frameBuilder) buildChart(c *controller, runIndex int, query frame.Query) *frame.Chart {
	state, chartSize := b.states[runIndex], query.Charts[runIndex]
	if chartSize.ColumnCount < 1 || chartSize.RowCount < 1 {
		return nil
	}
	plan := state.snapshot.Plan
	stopState := c.debug.findStopState(runIndex)
	var hypotheticalSpan *sim.Span
	if stopState != nil {
		plan, hypotheticalSpan = stopState.Plan, stopState.HypotheticalSpan
	} else if details := state.snapshot.Selected; details != nil {
		hypotheticalSpan = details.HypotheticalSpan
	}

	grid, rowsPerCell := c.viewport.computeGrid(c.getSession().FirstEventTime(), &state.layout, chartSize)
	cache, resource := &b.rasters[runIndex], c.viewport.getResource(&state.layout)
	if cache.state != state || cache.stopState != stopState || cache.raster.Viewport != grid ||
		cache.raster.Resource != resource || !cache.isComplete {
		*cache = cachedRaster{state: state, stopState: stopState, raster: raster.New(grid), isComplete: true}
		cache.raster.Resource = resource
		state.player.DrawHistory(cache.raster, state.getHistoryEnd())
		cache.raster.DrawSpans(plan, sim.Never)
		cache.raster.DrawDeferredSpans()
		if !b.jobList.filter.IsEmpty() {
			history := b.histories[runIndex].getHistory(state, c.getSession().Revision)
			cache.isExcluded, cache.isComplete = filterRaster(cache.raster, state, plan, history, c.loop.newSliceStop())
		}
	}
	chart := &frame.Chart{Now: state.now, Raster: cache.raster, IsExcluded: cache.isExcluded,
		RasterRowsPerCell: rowsPerCell}
	if hypotheticalSpan != nil {
		spanCopy := *hypotheticalSpan
		spanCopy.Lanes = slices.Clone(spanCopy.Lanes)
		chart.HypotheticalSpan = &spanCopy
		chart.Collisions = view.FindCollisions(&state.layout, hypotheticalSpan, plan)
	}
	if state.snapshot.ListTimeMarkers != nil {
		chart.Markers = state.snapshot.ListTimeMarkers(grid.From, grid.To)
	}
	if c.getSession().Comparison != nil && !state.hidesDecisions {
		chart.DivergentJobs = findDivergentJobs(c.getSession(), cache.raster)
	}
	return chart
}

// shareDivergentJobs sets DivergentJobs of each chart of runs to the union of their sets, so that both charts mute the
// same jobs.
func shareDivergentJobs(runs []frame.Run) {
	divergentJobs := map[int]bool{}
	for _, run := range runs {
		if run.Chart != nil {
			maps.Copy(divergentJobs, run.Chart.DivergentJobs)
			run.Chart.DivergentJobs = divergentJobs
		}
	}
}

func findDivergentJobs(session *replay.Session, visibleRaster *raster.Raster) map[int]bool {
	divergentJobs := map[int]bool{}
	var previousJob *sim.Job
	for i := range visibleRaster.Cells {
		if job := visibleRaster.Cells[i].Job; job != nil && job != previousJob {
			previousJob = job
			if session.HasJobDiverged(job.Index) {
				divergentJobs[job.Index] = true
			}
		}
	}
	return divergentJobs
}

func buildSelection(currentSelection *selection, state *runState, eventCount int) frame.Selection {
	details := state.snapshot.Selected
	selectionFrame := frame.Selection{
		JobID:        currentSelection.jobID,
		SubmitTime:   currentSelection.submitTime,
		Revision:     currentSelection.revision,
		HasProcesses: hasProcesses(details),
		Events:       formatEvents(state.jobEvents[max(len(state.jobEvents)-eventCount, 0):], state.clock),
	}
	if details != nil {
		selectionFrame.Details = &frame.Details{Job: details.Job, Properties: details.Properties,
			Widgets: details.Widgets}
	}
	if currentSelection.hasValidProcess(details) {
		if process := details.InspectProcess(currentSelection.processLane); process != nil {
			selectionFrame.ProcessLane = currentSelection.processLane
			selectionFrame.Process = &frame.Details{
				Job:        details.Job,
				Reason:     state.formatSentence(process.Reason),
				Properties: process.Properties,
				Widgets:    process.Widgets,
			}
		}
	}
	if row := findDefaultWaitingJob(state); row != nil && currentSelection.jobID == "" && !state.hidesDecisions {
		selectionFrame.DefaultJob = &frame.Details{
			Job:        row.Job,
			Reason:     state.formatSentence(row.Reason),
			Properties: view.ListJobProperties(row.Job, state.clock),
		}
	}
	return selectionFrame
}

// findDefaultWaitingJob returns the first listed waiting job that shares lanes or fits in the idle lanes, or else the
// first waiting job. It returns nil if the first maxScannedRows rows contain no waiting job.
func findDefaultWaitingJob(state *runState) *jobtable.Row {
	const maxScannedRows = 50
	idleLaneCount := state.layout.Capacity() - state.player.CurrentRun().Machine.Occupancy().BusyCount
	var firstWaitingRow *jobtable.Row
	for i := range min(len(state.rows), maxScannedRows) {
		if row := &state.rows[i]; row.State == sim.Waiting {
			if amounts, _ := row.Job.GetResourceRequest(); amounts != nil || row.Job.Nodes <= idleLaneCount {
				return row
			}
			firstWaitingRow = cmp.Or(firstWaitingRow, row)
		}
	}
	return firstWaitingRow
}

// buildEventLog returns the last eventCount events of the main run that match the filter. isComplete is false if the
// search requires another time slice.
func (b *frameBuilder) buildEventLog(c *controller, eventCount int) (eventLog []frame.Event, isComplete bool) {
	state := c.getMainState()
	var events []sim.Event
	if state.matcher.filter.IsEmpty() {
		events, isComplete = state.player.ListRecentEvents(state.now, eventCount), true
	} else {
		history := b.histories[0].getHistory(state, c.getSession().Revision)
		events, isComplete = state.listMatchingEvents(eventCount, history, c.loop.newSliceStop())
	}
	if state.hidesDecisions {
		events = slices.DeleteFunc(slices.Clone(events), state.isCurrentDecision)
	}
	return formatEvents(events, state.clock), isComplete
}

func formatEvents(events []sim.Event, clock sim.Clock) []frame.Event {
	formattedEvents := make([]frame.Event, len(events))
	for i, event := range events {
		formattedEvents[i] = frame.Event{
			At:    event.At,
			Job:   event.Job,
			Kind:  event.Kind,
			State: event.State,
			Text:  summarizeEvent(event, clock),
		}
	}
	return formattedEvents
}

// summarizeEvent formats event, and abbreviates the reason of a start to its summary.
func summarizeEvent(event sim.Event, clock sim.Clock) string {
	switch reason := clock.FormatReason(event.Reason); {
	case event.Kind == sim.Started && reason.Code == sim.CodeInOrder:
		return event.Verb()
	case event.IsStart() && reason.Summary != "":
		return event.Verb() + ": " + reason.Summary
	}
	return event.Format(clock)
}

// sampleLoad returns the mean load in each of columnCount equal intervals between startTime and endTime.
func sampleLoad(player *replay.Player, startTime, endTime sim.Time, columnCount int) frame.LoadSeries {
	var series frame.LoadSeries
	grid := raster.Viewport{From: startTime, To: endTime, ColumnCount: columnCount}
	for columnIndex := 0; columnIndex < columnCount && grid.ColumnToTime(columnIndex) < endTime; columnIndex++ {
		columnStart := grid.ColumnToTime(columnIndex)
		load := player.ComputeMeanLoad(columnStart, min(max(grid.ColumnToTime(columnIndex+1), columnStart+1), endTime))
		series.BusyLanes = append(series.BusyLanes, load.BusyLanes)
		series.QueuedJobs = append(series.QueuedJobs, load.QueuedJobs)
	}
	return series
}
