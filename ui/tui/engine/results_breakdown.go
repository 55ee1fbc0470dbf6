package engine

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"schedlab/internal/natural"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/view"
	"schedlab/ui/tui/frame"
)

// A jobGroup summarizes the jobs of one user or one size class.
type jobGroup struct {
	name                      string
	jobCount, incompleteCount int
	runs                      [frame.MaxRunCount]durationSummary
}

func (g *jobGroup) countJob(state sim.State) {
	g.jobCount++
	if state != sim.Completed {
		g.incompleteCount++
	}
}

// A durationSummary accumulates the wait or response times of a group's measured jobs in one run.
type durationSummary struct {
	measuredCount          int
	sumSeconds, maxSeconds float64
}

func (s *durationSummary) addDuration(duration sim.Time, isMeasured bool) {
	if isMeasured {
		s.measuredCount++
		s.sumSeconds += duration.Seconds()
		s.maxSeconds = max(s.maxSeconds, duration.Seconds())
	}
}

// computeMeanSeconds returns NaN if no job is measured.
func (s *durationSummary) computeMeanSeconds() float64 {
	return s.sumSeconds / float64(s.measuredCount)
}

// computeMaxSeconds returns NaN if no job is measured.
func (s *durationSummary) computeMaxSeconds() float64 {
	if s.measuredCount == 0 {
		return math.NaN()
	}
	return s.maxSeconds
}

// A breakdownColumn is a numeric column of a breakdown.
type breakdownColumn struct {
	key          string
	getNumber    func(*jobGroup) float64
	formatNumber func(float64) string
}

// A breakdown is a table of job groups. Its first column is the group's name, and has nameKey.
type breakdown struct {
	nameKey string
	groups  []*jobGroup
	// numberColumns starts with the job count and the main run's mean.
	numberColumns []breakdownColumn
}

const meanColumnIndex = 1

// newBreakdown returns the table of the groups in groupByKey. comparisonHeading is empty without a comparison.
func newBreakdown[Key comparable](
	nameKey string, groupByKey map[Key]*jobGroup, measure, comparisonHeading string, clock sim.Clock,
) *breakdown {
	formatCount := func(jobCount float64) string { return format.GroupThousands(int(jobCount)) }
	formatSeconds := func(seconds float64) string {
		if math.IsNaN(seconds) {
			return "-"
		}
		return clock.FormatDuration(sim.Seconds(seconds))
	}
	columns := []breakdownColumn{
		{"jobs", func(group *jobGroup) float64 { return float64(group.jobCount) }, formatCount},
		{"mean " + measure, func(group *jobGroup) float64 { return group.runs[0].computeMeanSeconds() }, formatSeconds},
		{"max " + measure, func(group *jobGroup) float64 { return group.runs[0].computeMaxSeconds() }, formatSeconds},
		{"not completed", func(group *jobGroup) float64 { return float64(group.incompleteCount) }, formatCount},
	}
	if comparisonHeading != "" {
		getMean := func(group *jobGroup) float64 { return group.runs[1].computeMeanSeconds() }
		columns = slices.Insert(columns, meanColumnIndex+1,
			breakdownColumn{"under " + comparisonHeading, getMean, formatSeconds})
	}
	return &breakdown{nameKey: nameKey, groups: slices.Collect(maps.Values(groupByKey)), numberColumns: columns}
}

func (b *breakdown) getMeanKey() string { return b.numberColumns[meanColumnIndex].key }

// listFirstGroups returns the first maxResultRows groups in the order of sort. The default order is by name.
func (b *breakdown) listFirstGroups(sort frame.Sort) []*jobGroup {
	columnIndex := slices.IndexFunc(b.numberColumns,
		func(column breakdownColumn) bool { return column.key == sort.Key })
	slices.SortFunc(b.groups, func(firstGroup, secondGroup *jobGroup) int {
		nameOrder := cmp.Or(natural.Compare(firstGroup.name, secondGroup.name),
			cmp.Compare(firstGroup.name, secondGroup.name))
		order := nameOrder
		if columnIndex >= 0 {
			getNumber := b.numberColumns[columnIndex].getNumber
			order = cmp.Compare(getNumber(firstGroup), getNumber(secondGroup))
		}
		if sort.IsDescending {
			order = -order
		}
		return cmp.Or(order, nameOrder)
	})
	return b.groups[:min(len(b.groups), maxResultRows)]
}

// formatGroupName returns a placeholder for the jobs that have no user.
func formatGroupName(group *jobGroup) string { return cmp.Or(group.name, "(none)") }

func (b *breakdown) buildTable(sort frame.Sort) frame.Table {
	table := frame.Table{RowCount: len(b.groups), Sort: sort}
	table.Columns = []frame.TableColumn{{Key: b.nameKey, Priority: len(b.numberColumns) + 1}}
	for i, column := range b.numberColumns {
		table.Columns = append(table.Columns,
			frame.TableColumn{Key: column.key, IsNumeric: true, Priority: len(b.numberColumns) - i})
	}
	for _, group := range b.listFirstGroups(sort) {
		cells := []string{formatGroupName(group)}
		for _, column := range b.numberColumns {
			cells = append(cells, column.formatNumber(column.getNumber(group)))
		}
		table.Rows = append(table.Rows, frame.TableRow{Cells: cells})
	}
	return table
}

// buildBars returns the main run's mean for each group that has a measured job, in the order of sort.
func (b *breakdown) buildBars(sort frame.Sort) view.Bars {
	var bars view.Bars
	meanColumn := b.numberColumns[meanColumnIndex]
	for _, group := range b.listFirstGroups(sort) {
		if mean := meanColumn.getNumber(group); !math.IsNaN(mean) {
			bars = append(bars, view.Bar{Label: formatGroupName(group), Value: mean,
				Text: meanColumn.formatNumber(mean)})
		}
	}
	return bars
}
