package study

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/sim/format"
)

// A ResultTable contains the formatted results of a study, for the terminal or a report.
type ResultTable struct {
	Caption string
	Header  []string
	// LabelColumnCount is the number of leading columns that identify a row. The remaining columns contain values.
	LabelColumnCount int
	// Groups is indexed by group, row and column.
	Groups [][][]Cell
	// Notes explain the ratings, or why there are none.
	Notes []string
}

// A Cell is a label, or a value with the margin of its confidence interval.
type Cell struct {
	Text, Margin string
	Rating       Rating
}

// A Rating is the result of comparing a value with the other rows' values. Its string is the symbol to display.
type Rating string

// Best applies within a group. Better and Worse apply to a difference whose confidence interval excludes 0.
const (
	Best   Rating = "*"
	Better Rating = "✓"
	Worse  Rating = "✗"
)

// roundingTolerance is the relative difference that a change in summation order can cause.
const roundingTolerance = 1e-9

var (
	missingCell = Cell{Text: "-"}
	errorCell   = Cell{Text: "error"}
)

// exclusionColumns count the jobs that the metrics exclude, by final state.
var exclusionColumns = []struct {
	state sim.State
	// isAlwaysShown is true if the column is included even when all its counts are 0.
	isAlwaysShown bool
	getCount      func(*Replication) int
}{
	{state: sim.Rejected, isAlwaysShown: true,
		getCount: func(replication *Replication) int { return replication.Jobs.Rejected }},
	{state: sim.Unfinished, isAlwaysShown: true,
		getCount: func(replication *Replication) int { return replication.Jobs.Unfinished }},
	{state: sim.Failed, getCount: func(replication *Replication) int { return replication.Jobs.Failed }},
	{state: sim.Cancelled, getCount: func(replication *Replication) int { return replication.Jobs.Cancelled }},
	{state: sim.Skipped, getCount: func(replication *Replication) int { return replication.Jobs.Skipped }},
}

// ListDefaultMetrics returns the names of the metrics that a table shows for scenario by default.
func ListDefaultMetrics(scenario *scenarios.Scenario) []string {
	if metricNames := scenario.Model.DefaultMetrics; len(metricNames) > 0 {
		return metricNames
	}
	if scenario.Model.SupportsTraces {
		return []string{"mean_wait", "mean_response", "makespan", "utilization", "p95_wait", "mean_bounded_slowdown"}
	}
	return []string{"mean_response", "makespan", "utilization", "p95_response", "p99_response", "mean_wait"}
}

// SelectDefaultMetrics is ListDefaultMetrics for a completed study. If no job was measured, for example because no job
// ends, it returns the policy's PlottedMetrics, provided that they have values.
func (s *Study) SelectDefaultMetrics() []string {
	hasMeasuredJobs := slices.ContainsFunc(s.Runs,
		func(replication *Replication) bool { return replication.MeasuredJobsChecksum != 0 })
	if !hasMeasuredJobs && len(s.Runs) > 0 {
		variant, err := s.BuildVariant(s.Runs[0])
		if err == nil && len(variant.Policy.Spec.PlottedMetrics) > 0 {
			plottedMetrics := variant.Policy.Spec.PlottedMetrics
			if _, hasValue := s.Runs[0].ListMeasuredMetrics().Find(plottedMetrics[0]); hasValue {
				return plottedMetrics
			}
		}
	}
	return ListDefaultMetrics(s.Scenario)
}

// FormatSummary describes a completed study in one line: "3 policies on 16 nodes, 60 jobs, 10 seeds". It omits the
// machine size and the job count if they differ between rows.
func (s *Study) FormatSummary() string {
	runs, rows := s.listSuccessfulRuns(), s.ListSuccessfulRows()
	firstRun := runs[0]
	summary := fmt.Sprintf("%d policies", len(s.Policies))
	if len(s.Policies) == 1 {
		summary = s.Policies[0]
	}
	if !slices.ContainsFunc(runs, func(otherRun *Replication) bool { return otherRun.Machine != firstRun.Machine }) {
		summary += " on " + firstRun.Machine
	}
	countJobs := func(replication *Replication) int { return replication.Jobs.Read - replication.Jobs.Skipped }
	jobCount := firstRun.Row.SumCounts(countJobs)
	if !slices.ContainsFunc(rows, func(row *Row) bool { return row.SumCounts(countJobs) != jobCount }) {
		if s.SliceLength <= 0 {
			jobCount = countJobs(firstRun)
		}
		summary += ", " + format.FormatCount(jobCount, "job")
	}
	switch {
	case s.SliceLength > 0:
		return summary + fmt.Sprintf(", in slices of %v", s.SliceLength)
	case s.SeedCount > 1:
		return summary + ", " + format.FormatCount(s.SeedCount, "seed")
	}
	return summary
}

// FormatReplicationCount returns the sample size of each mean, for example "10 seeds", or "" for a single run.
func (s *Study) FormatReplicationCount() string {
	replicationCount := len(s.Runs[0].Row.Runs)
	switch {
	case slices.ContainsFunc(s.Rows(), func(row *Row) bool { return len(row.Runs) != replicationCount }):
		return "slices"
	case s.SliceLength > 0:
		return format.FormatCount(replicationCount, "slice")
	case replicationCount > 1:
		return format.FormatCount(replicationCount, "seed")
	}
	return ""
}

// newResultTable returns a table whose columns are the policy, the axes and metricNames.
func (s *Study) newResultTable(metricNames []string) *ResultTable {
	table := &ResultTable{Header: []string{"policy"}, LabelColumnCount: 1 + len(s.Axes)}
	for _, axis := range s.Axes {
		table.Header = append(table.Header, axis.Key)
	}
	table.Header = append(table.Header, metricNames...)
	return table
}

func (replication *Row) buildLabelCells() []Cell {
	cells := []Cell{{Text: replication.Policy}}
	for _, axisValue := range replication.Values {
		cells = append(cells, Cell{Text: axisValue})
	}
	return cells
}

func (t *ResultTable) addNote(note string) {
	if !slices.Contains(t.Notes, note) {
		t.Notes = append(t.Notes, note)
	}
}

// BuildMeansTable returns each row's means of metricNames, and its counts of the jobs that the metrics exclude.
func (s *Study) BuildMeansTable(metricNames []string) *ResultTable {
	table := s.newResultTable(metricNames)
	if replicationCount := s.FormatReplicationCount(); replicationCount != "" {
		table.Caption = "Means over " + replicationCount + ", with 95% intervals; counts of jobs are sums"
	}
	hasEmptyRun := slices.ContainsFunc(s.listSuccessfulRuns(),
		func(r *Replication) bool { return r.MeasuredJobsChecksum == 0 })
	var countGetters []func(*Replication) int
	for _, column := range exclusionColumns {
		hasExcludedJobs := func(replication *Replication) bool { return column.getCount(replication) > 0 }
		if column.isAlwaysShown || slices.ContainsFunc(s.Runs, hasExcludedJobs) {
			table.Header = append(table.Header, column.state.String())
			countGetters = append(countGetters, column.getCount)
		}
	}
	for _, group := range s.Groups {
		cellsByRow := make([][]Cell, len(group))
		for i, row := range group {
			cellsByRow[i] = row.buildLabelCells()
		}
		for _, metricName := range metricNames {
			for i, cell := range table.buildMeanColumn(group, metricName) {
				cellsByRow[i] = append(cellsByRow[i], cell)
				if hasEmptyRun && cell == missingCell {
					table.addNote(missingCell.Text +
						" marks a row with a run that measured no job: none ran to its end, after any warmup.")
				}
			}
		}
		for i, row := range group {
			for _, getCount := range countGetters {
				cellsByRow[i] = append(cellsByRow[i], Cell{Text: format.GroupThousands(row.SumCounts(getCount))})
			}
			if row.Err != nil {
				table.markFailedRow(cellsByRow[i][table.LabelColumnCount:], row.Err)
			}
		}
		table.Groups = append(table.Groups, cellsByRow)
	}
	return table
}

// markFailedRow overwrites valueCells for a row that failed with err, and adds err as a note.
func (t *ResultTable) markFailedRow(valueCells []Cell, err error) {
	for i := range valueCells {
		valueCells[i] = missingCell
	}
	valueCells[0] = errorCell
	if len(t.Notes) < maxNotices {
		t.addNote(errorCell.Text + ": " + err.Error())
	}
}

// buildMeanColumn returns the mean of metricName for each row of group. Cells with the same text as the best mean are
// rated Best, unless all cells are equal.
func (t *ResultTable) buildMeanColumn(group []*Row, metricName string) []Cell {
	cells := make([]Cell, len(group))
	var bestMean Estimate
	for i, row := range group {
		cells[i] = missingCell
		if mean, hasMetric := row.EstimateMean(metricName); hasMetric {
			cells[i] = Cell{Text: mean.String(), Margin: mean.FormatMargin()}
			if bestMean.SampleCount == 0 || mean.computeCost() < bestMean.computeCost() {
				bestMean = mean
			}
		}
	}
	if explanation := explainIncomparability(group...); explanation != "" {
		t.addNote(explanation)
		return cells
	}
	bestText := bestMean.String()
	hasWorseCell := slices.ContainsFunc(cells, func(cell Cell) bool {
		return cell != missingCell && cell.Text != bestText
	})
	for i, cell := range cells {
		if hasWorseCell && bestMean.Direction != sim.Neutral && cell.Text == bestText {
			cells[i].Rating = Best
			t.addNote(string(Best) + " marks the best value.")
		}
	}
	return cells
}

// BuildDifferencesTable returns the paired differences in metricNames between each row and the first row of its
// group. It returns nil if a row has only one replication or a group has only one row.
func (s *Study) BuildDifferencesTable(metricNames []string) *ResultTable {
	replicationCount := s.FormatReplicationCount()
	if replicationCount == "" || len(s.Groups[0]) < 2 {
		return nil
	}
	table := s.newResultTable(metricNames)
	baselineLabel := s.Policies[0]
	if len(s.Policies) == 1 {
		baselineLabel = strings.TrimPrefix(s.FormatRowLabel(s.Groups[0][0]), baselineLabel+", ")
	}
	table.Caption = fmt.Sprintf("Differences from %s, paired over %s, with 95%% intervals",
		baselineLabel, replicationCount)
	table.addNote(fmt.Sprintf(
		"%s better, %s worse: the interval excludes 0. An unmarked difference is not significant.", Better, Worse))
	for _, group := range s.Groups {
		var cellsByRow [][]Cell
		for _, row := range group[1:] {
			cells := row.buildLabelCells()
			for _, metricName := range metricNames {
				cells = append(cells, table.buildDifferenceCell(row, group[0], metricName))
			}
			cellsByRow = append(cellsByRow, cells)
		}
		table.Groups = append(table.Groups, cellsByRow)
	}
	return table
}

func (t *ResultTable) buildDifferenceCell(row, baseline *Row, metricName string) Cell {
	difference, isPaired := row.EstimateDifference(baseline, metricName)
	if !isPaired {
		return missingCell
	}
	baselineMean, _ := baseline.EstimateMean(metricName)
	if math.Abs(difference.Value)+difference.Margin <= roundingTolerance*math.Abs(baselineMean.Value) {
		difference.Value, difference.Margin = 0, 0
	}
	cell := Cell{Text: difference.FormatValue(math.Abs(difference.Value)), Margin: difference.FormatMargin()}
	if difference.Value > 0 {
		cell.Text = "+" + cell.Text
	} else if difference.Value < 0 {
		cell.Text = "-" + cell.Text
	}
	switch explanation := explainIncomparability(row, baseline); {
	case explanation != "":
		t.addNote(explanation)
	case difference.computeCost() < -difference.Margin:
		cell.Rating = Better
	case difference.computeCost() > difference.Margin:
		cell.Rating = Worse
	}
	return cell
}
