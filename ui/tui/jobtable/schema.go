package jobtable

import (
	"slices"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/ui/tui/frame"
)

// A Schema contains the columns of one scenario, and records which columns distinguish its jobs.
type Schema struct {
	columns []*Column
	// firstJob is nil until the first call of ObserveJob.
	firstJob *sim.Job
	// hiddenColumns contains the columns that are not informative for any observed job.
	hiddenColumns []*Column
}

// NewSchema returns the columns of a machine with layout and attributes. clock parses the times in a filter.
func NewSchema(layout *sim.Layout, attributes []view.JobAttribute, clock sim.Clock) *Schema {
	schema := &Schema{columns: slices.Concat(listRequestColumns(layout, attributes), listProgressColumns(clock))}
	for _, column := range schema.columns {
		if column.isInformative != nil {
			schema.hiddenColumns = append(schema.hiddenColumns, column)
		}
	}
	return schema
}

// ObserveJob shows the columns for which job is informative. A column that is shown is never hidden again. job is not
// retained.
func (s *Schema) ObserveJob(job *sim.Job) {
	if s.firstJob == nil {
		s.firstJob = new(*job)
	}
	s.hiddenColumns = slices.DeleteFunc(s.hiddenColumns,
		func(column *Column) bool { return column.isInformative(job, s.firstJob) })
}

// IsInformative reports whether the column that has key is shown.
func (s *Schema) IsInformative(key string) bool {
	return !slices.ContainsFunc(s.hiddenColumns, func(column *Column) bool { return column.Key == key })
}

// ListKeys returns the keys of the informative columns.
func (s *Schema) ListKeys() []string {
	var keys []string
	for _, column := range s.SelectColumns("") {
		keys = append(keys, column.Key)
	}
	return keys
}

// FindColumn returns the column, informative or not, whose key or synonym is name.
func (s *Schema) FindColumn(name string) (*Column, error) {
	for _, column := range s.columns {
		if name != "" && (strings.EqualFold(name, column.Key) || strings.EqualFold(name, column.synonym)) {
			return column, nil
		}
	}
	return nil, suggest.NewUnknownNameError("column", name, s.ListKeys())
}

// SelectColumns returns the column that has sortKey, and the informative columns whose key is not in excludedKeys.
func (s *Schema) SelectColumns(sortKey string, excludedKeys ...string) Columns {
	return slices.DeleteFunc(slices.Clone(s.columns), func(column *Column) bool {
		return column.Key != sortKey && (slices.Contains(excludedKeys, column.Key) || !s.IsInformative(column.Key))
	})
}

// DescribeColumn returns the column's form in a frame.
func (c *Column) DescribeColumn() frame.TableColumn {
	return frame.TableColumn{Key: c.Key, IsNumeric: c.getNumber != nil, Priority: c.priority}
}

// Columns is the list of the columns of one table.
type Columns []*Column

// DescribeColumns returns the columns' form in a frame.
func (columns Columns) DescribeColumns() []frame.TableColumn {
	descriptions := make([]frame.TableColumn, len(columns))
	for i, column := range columns {
		descriptions[i] = column.DescribeColumn()
	}
	return descriptions
}

// FormatCells returns the cell of row in each column.
func (columns Columns) FormatCells(row *Row, clock sim.Clock) []string {
	cells := make([]string, len(columns))
	for i, column := range columns {
		cells[i] = column.formatCell(row, clock)
	}
	return cells
}
