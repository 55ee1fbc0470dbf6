package frame

import (
	"slices"

	"schedlab/sim"
)

// A Table is a sorted list of formatted rows.
type Table struct {
	Columns []TableColumn
	// Rows contains a consecutive range of the table's RowCount rows, from the index FirstRowIndex.
	Rows                    []TableRow
	FirstRowIndex, RowCount int
	Sort                    Sort
}

// A TableColumn describes one cell of each TableRow.
type TableColumn struct {
	Key string
	// IsNumeric aligns the column to the right, and selects descending order for its first sort.
	IsNumeric bool
	// Priority determines which columns a narrow table omits: the lowest first. It never omits the sort column,
	// nor a column with the priority of the first.
	Priority int
}

// A TableRow has one cell for each TableColumn.
type TableRow struct {
	// Job is nil in a row that summarizes several jobs.
	Job   *sim.Job
	Cells []string
	// IsFaint de-emphasizes the row.
	IsFaint bool
	// At is the simulation time that the row refers to.
	At sim.Time
}

// A Sort is the order of a table. With an empty Key, the table has its default order.
type Sort struct {
	Key          string
	IsDescending bool
}

// SelectColumn returns the sort after a click on column: its first sort or, if s already has its key, the reverse.
func (s Sort) SelectColumn(column TableColumn) Sort {
	if s.Key == column.Key {
		return Sort{Key: s.Key, IsDescending: !s.IsDescending}
	}
	return Sort{Key: column.Key, IsDescending: column.IsNumeric}
}

// SelectNextColumn returns the first sort of the next element of columns. After the last, it returns the zero Sort.
func (s Sort) SelectNextColumn(columns []TableColumn) Sort {
	nextIndex := slices.IndexFunc(columns, func(column TableColumn) bool { return column.Key == s.Key }) + 1
	if nextIndex == len(columns) {
		return Sort{}
	}
	return s.SelectColumn(columns[nextIndex])
}

// Reverse returns the opposite order. The zero Sort becomes descending by columns[0], unless columns is empty.
func (s Sort) Reverse(columns []TableColumn) Sort {
	if s.Key == "" && len(columns) > 0 {
		s.Key = columns[0].Key
	}
	s.IsDescending = !s.IsDescending
	return s
}

// A Queue lists the active jobs that match the filter. By default, the waiting jobs precede the running jobs.
type Queue struct {
	// Table contains the rows around the range that the query requests.
	Table
	// Jobs contains the job of each row. Without a filter and a sort, the machine may have truncated the list.
	Jobs []*sim.Job
	// FirstRunningIndex is the index in Jobs of the first running job, or len(Jobs).
	FirstRunningIndex int
	// Total counts all active jobs, and Matching counts the active jobs that match the filter.
	Total, Matching ActiveJobCounts
}

// ActiveJobCounts contains the number of jobs in each state that is not final.
type ActiveJobCounts struct{ WaitingCount, RunningCount int }

// A Filter describes the filter of the queue, the chart, the events and the results.
type Filter struct {
	// Text is empty if no filter is set.
	Text string
	// Keys lists the scenario's columns, for completion.
	Keys []string
	// IsIncomplete reports that the engine is still searching the history, and will send further frames.
	IsIncomplete bool
}
