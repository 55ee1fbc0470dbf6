package widget

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"schedlab/internal/natural"
	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
)

// A TableSorter orders the tables of a FlowLayout. The sort applies to each table that has its key as a heading.
type TableSorter struct {
	Sort frame.Sort
	// Columns contains the distinct headings of the most recent drawing.
	Columns []frame.TableColumn
	Mouse   *MouseRouter
}

// sortRows registers the columns of table, and returns its rows in order.
func (s *TableSorter) sortRows(table view.Table, columns []flowColumn) [][]string {
	for _, column := range columns {
		isRegistered := slices.ContainsFunc(s.Columns,
			func(registeredColumn frame.TableColumn) bool { return registeredColumn.Key == column.Key })
		if column.Key != "" && !isRegistered {
			s.Columns = append(s.Columns, column.TableColumn)
		}
	}
	columnIndex := slices.Index(table.Header, s.Sort.Key)
	if columnIndex < 0 || s.Sort.Key == "" {
		return table.Rows
	}
	return slices.SortedStableFunc(slices.Values(table.Rows), func(leftRow, rightRow []string) int {
		if s.Sort.IsDescending {
			leftRow, rightRow = rightRow, leftRow
		}
		leftCell, rightCell := getCell(leftRow, columnIndex), getCell(rightRow, columnIndex)
		return cmp.Or(cmp.Compare(parseQuantity(leftCell), parseQuantity(rightCell)),
			natural.Compare(leftCell, rightCell))
	})
}

func getCell(row []string, columnIndex int) string {
	if columnIndex < len(row) {
		return row[columnIndex]
	}
	return ""
}

// parseQuantity returns the value of the last word of cell, if it is a number, a percentage or a time. Otherwise it
// returns NaN, which sorts first.
func parseQuantity(cell string) float64 {
	token := strings.ReplaceAll(strings.TrimSuffix(cell[strings.LastIndexByte(cell, ' ')+1:], "%"), ",", "")
	if number, err := strconv.ParseFloat(token, 64); err == nil {
		return number
	}
	if duration, err := sim.ParseTime(token); err == nil {
		return duration.Seconds()
	}
	return math.NaN()
}

// A flowColumn is a column of a view.Table, at columnIndex in its rows.
type flowColumn struct {
	frame.TableColumn
	columnIndex, width int
}

func listFlowColumns(table view.Table, sort frame.Sort) []flowColumn {
	columns := make([]flowColumn, len(table.Header))
	for columnIndex, heading := range table.Header {
		column := flowColumn{columnIndex: columnIndex}
		column.Key, column.IsNumeric = heading, columnIndex < len(columns)-1 || len(table.Rows) > 0
		if heading != "" {
			column.width = canvas.MeasureWidth(FormatHeading(heading, sort))
		}
		for _, row := range table.Rows {
			column.width = max(column.width, canvas.MeasureWidth(getCell(row, columnIndex)))
			column.IsNumeric = column.IsNumeric && isNumeric(getCell(row, columnIndex))
		}
		columns[columnIndex] = column
	}
	return columns
}

// isNumeric reports whether text is a placeholder, or one short word that starts with a digit or a minus sign.
func isNumeric(text string) bool {
	if len(text) < 2 || text == "–" {
		return true
	}
	return len(text) < 14 && (unicode.IsDigit(rune(text[0])) || text[0] == '-') && !strings.Contains(text, " ")
}

// AddTable draws table with its numeric columns right-aligned. A header of empty strings occupies no row. Columns that
// do not fit continue in another table, which repeats the first column.
func (l *FlowLayout) AddTable(table view.Table) {
	var sort frame.Sort
	if l.Sorter != nil {
		sort = l.Sorter.Sort
	}
	columns := listFlowColumns(table, sort)
	if l.Sorter != nil {
		table.Rows = l.Sorter.sortRows(table, columns)
	}
	hasHeadings := strings.Join(table.Header, "") != ""
	for len(columns) > 0 {
		gap, columnCount := 2, len(columns)
		if hasHeadings && countFittingColumns(columns, gap, l.Area.W) < columnCount {
			gap = 1
			columnCount = min(max(countFittingColumns(columns, gap, l.Area.W), 2), columnCount)
		}
		if hasHeadings {
			l.addHeadings(columns[:columnCount], gap, sort)
		}
		for _, row := range table.Rows {
			l.addCells(columns[:columnCount], gap, func(column flowColumn, cellArea canvas.Area) {
				drawTableCell(cellArea, getCell(row, column.columnIndex), column.IsNumeric, l.Theme.Text)
			})
		}
		if columnCount == len(columns) {
			return
		}
		columns = slices.Delete(columns, 1, columnCount)
	}
}

// FitsWidth reports whether AddTable draws table in one part at tableWidth.
func FitsWidth(table view.Table, tableWidth int) bool {
	return countFittingColumns(listFlowColumns(table, frame.Sort{}), 1, tableWidth) == len(table.Header)
}

// countFittingColumns counts a final text column if its beginning fits in tableWidth.
func countFittingColumns(columns []flowColumn, gap, tableWidth int) int {
	const minTruncatedWidth = 10
	endX := -gap
	for i, column := range columns {
		width := column.width
		if i == len(columns)-1 && !column.IsNumeric {
			width = min(width, minTruncatedWidth)
		}
		endX += gap + width
		if endX > tableWidth {
			return i
		}
	}
	return len(columns)
}

func (l *FlowLayout) addHeadings(columns []flowColumn, gap int, sort frame.Sort) {
	l.addCells(columns, gap, func(column flowColumn, cellArea canvas.Area) {
		if column.Key == "" {
			return
		}
		style := l.Theme.Faint
		if column.Key == sort.Key {
			style = l.Theme.Accent.WithBold()
		}
		drawTableCell(cellArea, FormatHeading(column.Key, sort), column.IsNumeric, style)
		if sorter := l.Sorter; sorter != nil {
			sorter.Mouse.AddClickTarget(cellArea, func() { sorter.Sort = sorter.Sort.SelectColumn(column.TableColumn) })
		}
	})
}

// addCells calls drawCell for each of columns in the next row, unless that row is scrolled out of view.
func (l *FlowLayout) addCells(columns []flowColumn, gap int, drawCell func(flowColumn, canvas.Area)) {
	x := 0
	for i := 0; i < len(columns) && l.Y >= 0 && l.Y < l.Area.H; i++ {
		drawCell(columns[i], l.Area.Sub(x, l.Y, columns[i].width, 1))
		x += columns[i].width + gap
	}
	l.Y++
}
