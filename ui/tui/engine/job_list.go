package engine

import (
	"slices"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/jobtable"
)

// maxObservedJobs is the number of jobs of the workload, and of each snapshot, that determine the columns.
const maxObservedJobs = 1000

// A jobList is the filter of the queue, the chart, the events and the results, with the order of the queue.
type jobList struct {
	filter    jobtable.Filter
	sortOrder frame.Sort
	// isApplied is false if filter, sort or the snapshots have changed since applyToStates.
	isApplied bool
	// schema is valid for the session revision schemaRevision. It is nil until the first run state.
	schema         *jobtable.Schema
	schemaRevision int
}

// updateSchema derives the columns from the scenario of session and from the jobs of its mainState. After a change of
// the scenario, it clears a filter that has become invalid.
func (l *jobList) updateSchema(session *replay.Session, mainState *runState) {
	if l.schema == nil || l.schemaRevision != session.Revision {
		l.schema = jobtable.NewSchema(&mainState.layout, mainState.snapshot.JobAttributes, mainState.clock)
		l.schemaRevision = session.Revision
		observedCount := 0
		session.Scenario().FindFirstJob(0, func(job *sim.Job) bool {
			l.schema.ObserveJob(job)
			observedCount++
			return observedCount >= maxObservedJobs
		})
		l.filter, _ = l.schema.ParseFilter(l.filter.Text, mainState.clock)
	}
	for _, rows := range [][]view.JobRow{mainState.snapshot.Waiting, mainState.snapshot.Running} {
		for i := 0; i < len(rows); i += 1 + len(rows)/maxObservedJobs {
			l.schema.ObserveJob(rows[i].Job)
		}
	}
}

// listActiveRows returns the waiting jobs of state, and then its running jobs.
func (l *jobList) listActiveRows(state *runState) []jobtable.Row {
	waitingRows, runningRows := state.snapshot.Waiting, state.snapshot.Running
	isTruncated := len(waitingRows)+len(runningRows) < state.player.CurrentRun().Machine.Totals().CountActive()
	needsAllJobs := !l.filter.IsEmpty() || l.sortOrder.Key != ""
	if isTruncated && needsAllJobs && state.snapshot.ListAllJobs != nil && !state.hidesDecisions {
		waitingRows, runningRows = state.snapshot.ListAllJobs()
	}
	rows := make([]jobtable.Row, 0, len(waitingRows)+len(runningRows))
	for _, row := range waitingRows {
		wait := state.now - row.Since
		if row.PriorRunTime > 0 {
			wait = state.now - row.Job.Submit - row.PriorRunTime
		}
		rows = append(rows, jobtable.Row{Job: row.Job, State: sim.Waiting, Wait: wait, Since: row.Since,
			Reason: row.Reason})
	}
	for _, row := range runningRows {
		wait := row.Since - row.Job.Submit - row.PriorRunTime
		rows = append(rows, jobtable.Row{Job: row.Job, State: sim.Running, Wait: wait, Since: row.Since,
			Reason: row.Reason})
	}
	return rows
}

// applyToStates replaces each of states by a copy with the current filter and sort, unless they are applied. The copy
// shares the snapshot, which is expensive, and its new address invalidates the cached raster.
func (l *jobList) applyToStates(states []*runState) {
	for i := 0; i < len(states) && !l.isApplied; i++ {
		states[i] = new(*states[i])
		states[i].nodeView, states[i].eventScan = nil, eventScan{}
		l.selectRows(states[i])
	}
	l.isApplied = true
}

// selectRows sets state.rows to the matching active jobs, in the order of the sort.
func (l *jobList) selectRows(state *runState) {
	rows := l.listActiveRows(state)
	state.matcher = &jobMatcher{filter: l.filter, player: state.player, now: state.now}
	if l.filter.DependsOnTime {
		state.matcher.indexActiveRows(rows)
		rows = slices.Clone(rows)
	}
	if !l.filter.IsEmpty() {
		matchCount := 0
		for i := range rows {
			if l.filter.MatchesRow(&rows[i]) {
				rows[matchCount] = rows[i]
				matchCount++
			}
		}
		rows = rows[:matchCount]
	}
	order := l.schema.NewOrder(l.sortOrder, state.clock)
	state.rows = order.SortRows(rows)
	if len(state.rows) > 0 {
		l.schema.ObserveJob(state.rows[0].Job) // A filter may select a job that the sample has missed.
	}
}

// selectQueueColumns returns the columns of the queue pane.
func (l *jobList) selectQueueColumns() jobtable.Columns {
	return l.schema.SelectColumns(l.sortOrder.Key,
		jobtable.SubmitKey, jobtable.RuntimeKey, jobtable.ResponseKey, jobtable.StateKey)
}

// queueRowMargin is the number of rows that are formatted beyond the queried rows, so that scrolling requires no new
// frame.
const queueRowMargin = 4

// buildQueue formats only the rows around the queried range, because a reason may be expensive to compute.
func (l *jobList) buildQueue(session *replay.Session, state *runState, query frame.Query) frame.Queue {
	columns := l.selectQueueColumns()
	queue := frame.Queue{Jobs: make([]*sim.Job, len(state.rows)), FirstRunningIndex: len(state.rows)}
	queue.Total.WaitingCount = state.snapshot.QueueLength
	queue.Total.RunningCount = state.player.CurrentRun().Machine.Totals().CountActive() - state.snapshot.QueueLength
	for i, row := range state.rows {
		queue.Jobs[i] = row.Job
		if row.State == sim.Running {
			queue.FirstRunningIndex = min(queue.FirstRunningIndex, i)
			queue.Matching.RunningCount++
		}
	}
	queue.Matching.WaitingCount = len(state.rows) - queue.Matching.RunningCount
	firstIndex := max(min(query.FirstQueueRow, len(state.rows)-query.QueueRowCount)-queueRowMargin, 0)
	queue.Table = frame.Table{
		Columns: columns.DescribeColumns(), FirstRowIndex: firstIndex, RowCount: len(state.rows), Sort: l.sortOrder,
	}
	for i := firstIndex; i < min(firstIndex+query.QueueRowCount+2*queueRowMargin, len(state.rows)); i++ {
		row := &state.rows[i]
		cells := columns.FormatCells(row, state.clock)
		reasonIndex := len(cells) - 1
		cells[reasonIndex] = decorateReason(cells[reasonIndex], row, state, query.IsQueueNarrow)
		if !state.hidesDecisions && session.HasJobDiverged(row.Job.Index) {
			cells[reasonIndex] = "≠ " + cells[reasonIndex]
		}
		queue.Rows = append(queue.Rows, frame.TableRow{Job: row.Job, Cells: cells, IsFaint: row.State == sim.Running})
	}
	return queue
}

// decorateReason returns the queue's text for row, whose reason has summary.
func decorateReason(summary string, row *jobtable.Row, state *runState, isNarrow bool) string {
	switch {
	case row.State == sim.Running && isNarrow && summary != "":
		return "runs · " + summary
	case row.State == sim.Running:
		return strings.TrimSuffix("running "+state.clock.FormatDuration(state.now-row.Since)+" · "+summary, " · ")
	case state.hidesDecisions:
		return "?"
	}
	return summary
}

// getJobList returns the job list, after it has updated its schema.
func (c *controller) getJobList() *jobList {
	c.getRunStates()
	return &c.frames.jobList
}

// setFilter replaces the filter by filterText. It has no effect if filterText is invalid. The text "off" clears the
// filter.
func setFilter(c *controller, filterText string) error {
	activeJobList := c.getJobList()
	if strings.EqualFold(strings.TrimSpace(filterText), "off") {
		filterText = ""
	}
	filter, err := activeJobList.schema.ParseFilter(filterText, c.document.getClock())
	if err != nil {
		return err
	}
	activeJobList.filter = filter
	activeJobList.isApplied = false
	return nil
}

// PreviewFilter applies Text if it is a valid filter, and sends PreviewComputed with any parse error. It is skipped if
// another PreviewFilter directly follows it.
type PreviewFilter struct{ Text string }

func (r PreviewFilter) applyToController(c *controller) error {
	if _, isSuperseded := c.loop.inbox.peekRequest().(PreviewFilter); isSuperseded {
		return nil
	}
	var preview frame.Message
	if err := setFilter(c, r.Text); err != nil {
		preview = frame.Message{Text: err.Error(), IsError: true}
	}
	c.loop.queueNotification(PreviewComputed{Command: r.Text, Preview: preview})
	return nil
}

// setSort executes the sort command. arguments is a column with an optional direction, or "off".
func setSort(c *controller, arguments string) error {
	key, direction, _ := strings.Cut(arguments, " ")
	if strings.EqualFold(arguments, "off") {
		return SortQueue{}.applyToController(c)
	}
	column, err := c.getJobList().schema.FindColumn(key)
	if err != nil {
		return err
	}
	sort := frame.Sort{}.SelectColumn(column.DescribeColumn())
	if direction != "" {
		directionIndex, err := suggest.MatchName("direction", direction, []string{"asc", "desc"})
		if err != nil {
			return err
		}
		sort.IsDescending = directionIndex == 1
	}
	return SortQueue{Sort: sort}.applyToController(c)
}

// SortQueue sets the order of the queue pane.
type SortQueue struct{ Sort frame.Sort }

func (r SortQueue) applyToController(c *controller) error {
	c.frames.jobList.sortOrder = r.Sort
	c.frames.jobList.isApplied = false
	return nil
}

// CycleQueueSort sorts the queue pane by its next column or, if IsReversal is set, in the opposite direction.
type CycleQueueSort struct{ IsReversal bool }

func (r CycleQueueSort) applyToController(c *controller) error {
	activeJobList := c.getJobList()
	columns := activeJobList.selectQueueColumns().DescribeColumns()
	if r.IsReversal {
		return SortQueue{Sort: activeJobList.sortOrder.Reverse(columns)}.applyToController(c)
	}
	return SortQueue{Sort: activeJobList.sortOrder.SelectNextColumn(columns)}.applyToController(c)
}
