package engine

import (
	"slices"

	"github.com/charmbracelet/x/ansi"

	"schedlab/scenarios/analysis/study"
	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/view"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/jobtable"
)

// ResultsViewName is the operand of the view command that computes the results.
const ResultsViewName = "results"

const (
	// maxLongestJobs is the length of Results.LongestJobs.
	maxLongestJobs = 50
	// maxResultRows is the maximum number of rows in each of Results.Tables.
	maxResultRows = 1000
)

// histogramBounds contains the upper bound of each bin of Results.Histogram.
var histogramBounds = []sim.Time{
	0, 100 * sim.Microsecond, sim.Millisecond, 10 * sim.Millisecond, 100 * sim.Millisecond, sim.Second, 10 * sim.Second,
	sim.Minute, 10 * sim.Minute, sim.Hour, 6 * sim.Hour, sim.Day, 7 * sim.Day, sim.Never,
}

// ComputeResults simulates to the end, and sends ResultsComputed. If it is cancelled, the results are partial.
type ComputeResults struct{}

func (ComputeResults) applyToController(c *controller) error {
	if c.narration.hidesDecisions() {
		c.postStatus("The results would reveal the answer.")
		return nil
	}
	c.simulateToEnd()
	return RefreshResults{}.applyToController(c)
}

// RefreshResults sends ResultsComputed for the simulated part of the run, with the current filter and with Sorts.
type RefreshResults struct{ Sorts frame.ResultSorts }

func (r RefreshResults) applyToController(c *controller) error {
	builder := newResultsBuilder(c, r.Sorts)
	players, untilTime := c.getSession().Players(), c.getSession().SimulatedUntil()
	filter := &c.getJobList().filter
	var row jobtable.Row
	for job, jobTimes := range players[0].IterateJobs() {
		row = newHistoryRow(job, jobTimes, max(untilTime, players[0].LastEventTime()))
		if filter.MatchesRow(&row) {
			builder.addJob(&row, jobTimes, players)
		}
	}
	results := builder.buildResults()
	results.Metrics = buildMetricsTable(players)
	c.loop.queueNotification(ResultsComputed{Results: results})
	return nil
}

// buildMetricsTable returns one row for each job count and each metric, and one column for each player.
func buildMetricsTable(players []*replay.Player) view.Table {
	var countRows, metricRows [][]string
	setCell := func(rows *[][]string, name string, playerIndex int, cell, defaultCell string) {
		rowIndex := slices.IndexFunc(*rows, func(row []string) bool { return row[0] == name })
		if rowIndex < 0 {
			rowIndex = len(*rows)
			*rows = append(*rows, append([]string{name}, slices.Repeat([]string{defaultCell}, len(players))...))
		}
		(*rows)[rowIndex][playerIndex+1] = cell
	}
	header := []string{""}
	for playerIndex, player := range players {
		header = append(header, formatPolicyHeading(player))
		runResult := player.FurthestRun().Result()
		jobCounts := runResult.Jobs
		for state, jobCount := range []int{
			sim.Completed: jobCounts.Completed, sim.Killed: jobCounts.Killed, sim.Cancelled: jobCounts.Cancelled,
			sim.Failed: jobCounts.Failed, sim.Rejected: jobCounts.Rejected, sim.Skipped: jobCounts.Skipped,
			sim.Unfinished: jobCounts.Unfinished,
		} {
			if jobCount > 0 || sim.State(state) == sim.Completed {
				setCell(&countRows, sim.State(state).String(), playerIndex, format.GroupThousands(jobCount), "0")
			}
		}
		for _, metric := range runResult.Metrics.FilterVisible() {
			setCell(&metricRows, metric.Name, playerIndex, metric.String(), "-")
		}
	}
	return view.Table{Header: header, Rows: slices.Concat(countRows, metricRows)}
}

func formatPolicyHeading(player *replay.Player) string {
	return ansi.Truncate(study.FormatPolicySequence(player.Scenario(), sim.Never), frame.MaxMetricsHeadingWidth, "…")
}

// A resultsBuilder accumulates the jobs of a run, in memory that is independent of their number.
type resultsBuilder struct {
	schema *jobtable.Schema
	clock  sim.Clock
	sorts  frame.ResultSorts
	// measureKey is jobtable.WaitKey or, if no job has waited, jobtable.ResponseKey.
	measureKey string
	// comparisonHeading is empty without a comparison.
	comparisonHeading                    string
	histogram                            []frame.HistogramBin
	allJobs, incompleteJobs, longestJobs jobtable.TopRows
	groupByUser                          map[string]*jobGroup
	groupBySize                          map[sim.SizeClass]*jobGroup
}

func newResultsBuilder(c *controller, sorts frame.ResultSorts) *resultsBuilder {
	builder := &resultsBuilder{
		schema: c.getJobList().schema, clock: c.document.getClock(), sorts: sorts, measureKey: jobtable.WaitKey,
		groupByUser: map[string]*jobGroup{}, groupBySize: map[sim.SizeClass]*jobGroup{},
	}
	if c.getSession().Main.FurthestRun().Machine.Totals().MeanWait == 0 {
		builder.measureKey = jobtable.ResponseKey
	}
	if comparison := c.getSession().Comparison; comparison != nil {
		builder.comparisonHeading = formatPolicyHeading(comparison)
	}
	for _, upperBound := range histogramBounds {
		builder.histogram = append(builder.histogram, frame.HistogramBin{UpperBound: upperBound})
	}
	newTopRows := func(sort frame.Sort, maxCount int) jobtable.TopRows {
		return jobtable.TopRows{Order: builder.schema.NewOrder(sort, builder.clock), MaxCount: maxCount}
	}
	builder.allJobs = newTopRows(sorts[frame.JobTable], maxResultRows)
	builder.incompleteJobs = newTopRows(sorts[frame.IncompleteJobTable], maxResultRows)
	builder.longestJobs = newTopRows(frame.Sort{Key: builder.measureKey, IsDescending: true}, maxLongestJobs)
	return builder
}

// computeMeasure returns the wait or the response time in jobTimes, and whether the metrics include it.
func (b *resultsBuilder) computeMeasure(jobTimes replay.JobTimes) (duration sim.Time, isMeasured bool) {
	if b.measureKey == jobtable.ResponseKey {
		return jobTimes.End - jobTimes.Submit, jobTimes.IsMeasured
	}
	return jobTimes.Wait, jobTimes.IsMeasured
}

// addJob adds row. jobTimes contains the job's times in players[0].
func (b *resultsBuilder) addJob(row *jobtable.Row, jobTimes replay.JobTimes, players []*replay.Player) {
	b.allJobs.AddRow(row)
	if row.State != sim.Completed {
		b.incompleteJobs.AddRow(row)
	}
	if duration, isMeasured := b.computeMeasure(jobTimes); isMeasured {
		b.longestJobs.AddRow(row)
		binIndex, _ := slices.BinarySearch(histogramBounds, duration)
		b.histogram[binIndex].JobCount++
	}
	sizeClass := sim.ClassifySize(jobtable.GetSize(row.Job))
	if b.groupBySize[sizeClass] == nil {
		b.groupBySize[sizeClass] = &jobGroup{name: sizeClass.String()}
	}
	if b.groupByUser[row.Job.User] == nil {
		b.groupByUser[row.Job.User] = &jobGroup{name: row.Job.User}
	}
	for _, group := range [...]*jobGroup{b.groupBySize[sizeClass], b.groupByUser[row.Job.User]} {
		group.countJob(row.State)
		for runIndex, player := range players {
			if jobs := player.Jobs(); row.Job.Index < len(jobs) {
				group.runs[runIndex].addDuration(b.computeMeasure(jobs[row.Job.Index]))
			}
		}
	}
}

func (b *resultsBuilder) buildResults() *frame.Results {
	results := &frame.Results{Measure: "wait", Histogram: b.histogram}
	otherMeasureKey := jobtable.ResponseKey
	if b.measureKey == jobtable.ResponseKey {
		results.Measure, otherMeasureKey = "response", jobtable.WaitKey
	}
	results.LongestJobs = b.buildJobTable(&b.longestJobs, frame.Sort{Key: b.measureKey, IsDescending: true},
		jobtable.StateKey, jobtable.SubmitKey, otherMeasureKey)
	results.Tables[frame.JobTable] = b.buildJobTable(&b.allJobs, b.sorts[frame.JobTable])
	results.Tables[frame.IncompleteJobTable] = b.buildJobTable(&b.incompleteJobs, b.sorts[frame.IncompleteJobTable])
	userBreakdown := newBreakdown(jobtable.UserKey, b.groupByUser, results.Measure, b.comparisonHeading, b.clock)
	sizeBreakdown := newBreakdown(jobtable.SizeKey, b.groupBySize, results.Measure, b.comparisonHeading, b.clock)
	results.Tables[frame.UserTable] = userBreakdown.buildTable(b.sorts[frame.UserTable])
	results.Tables[frame.SizeTable] = sizeBreakdown.buildTable(b.sorts[frame.SizeTable])
	if b.schema.IsInformative(jobtable.UserKey) || len(b.groupByUser) > 1 {
		results.MeanByUser = userBreakdown.buildBars(frame.Sort{Key: userBreakdown.getMeanKey(), IsDescending: true})
	}
	if b.schema.IsInformative(jobtable.SizeKey) || len(b.groupBySize) > 1 {
		results.MeanBySize = sizeBreakdown.buildBars(frame.Sort{})
	}
	return results
}

// buildJobTable formats jobs, which is in the order of sort, without the columns that have excludedKeys.
// A row refers to the end of a job that has not completed, and otherwise to its submit time.
func (b *resultsBuilder) buildJobTable(jobs *jobtable.TopRows, sort frame.Sort, excludedKeys ...string) frame.Table {
	rows := jobs.ListRows()
	for _, row := range rows {
		b.schema.ObserveJob(row.Job)
	}
	columns := b.schema.SelectColumns(sort.Key, append(excludedKeys, jobtable.ReasonKey)...)
	table := frame.Table{Columns: columns.DescribeColumns(), RowCount: jobs.AddedCount, Sort: sort}
	for i := range table.Columns {
		if column := &table.Columns[i]; column.Key == b.measureKey || column.Key == jobtable.StateKey {
			column.Priority = table.Columns[0].Priority
		}
	}
	for i := range rows {
		row := &rows[i]
		tableRow := frame.TableRow{Job: row.Job, Cells: columns.FormatCells(row, b.clock), At: row.Job.Submit}
		if jobs == &b.incompleteJobs && row.State.IsFinal() {
			tableRow.At = row.Since
		}
		table.Rows = append(table.Rows, tableRow)
	}
	return table
}
