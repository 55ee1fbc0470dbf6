package widget

import (
	"slices"

	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
)

const (
	// tableMargin is the width of the cursor and the job's colour, left of the first column.
	tableMargin = 3
	// maxColumnWidth limits every column except a final text column, which extends to the edge.
	maxColumnWidth = 20
	// minFinalTextWidth is the width of a final text column, below which other columns are omitted.
	minFinalTextWidth = 16
)

// A TableView draws the rows of Table from the index FirstRowIndex, below a heading row.
type TableView struct {
	Table         *frame.Table
	FirstRowIndex int
	IsSelected    func(rowIndex int, row *frame.TableRow) bool
	// OnSort receives the sort that a click on a heading selects. It may be nil.
	OnSort     func(frame.Sort)
	OnRowClick func(rowIndex int, row *frame.TableRow)
}

// FormatHeading appends the arrow of sort to key, if the table is sorted by that column.
func FormatHeading(key string, sort frame.Sort) string {
	switch {
	case key != sort.Key:
		return key
	case sort.IsDescending:
		return key + "↓"
	}
	return key + "↑"
}

// A columnLayout is the position of a visible column. columnIndex refers to frame.Table.Columns.
type columnLayout struct{ columnIndex, x, width int }

// Draw draws as many rows as fit in area. Rows that are not in Table.Rows remain blank.
func (v TableView) Draw(ctx *Context, area canvas.Area) {
	table := v.Table
	clampIndex := func(rowIndex int) int { return min(max(rowIndex-table.FirstRowIndex, 0), len(table.Rows)) }
	startIndex := clampIndex(v.FirstRowIndex)
	rows := table.Rows[startIndex:clampIndex(v.FirstRowIndex+max(area.H-1, 0))]
	layouts := layOutColumns(table, rows, area.W)
	for _, layout := range layouts {
		column, style := table.Columns[layout.columnIndex], ctx.Theme.Faint
		headingArea := area.Sub(layout.x, 0, layout.width, 1)
		if column.Key == table.Sort.Key {
			style = ctx.Theme.Accent.WithBold()
		}
		drawTableCell(headingArea, FormatHeading(column.Key, table.Sort), column.IsNumeric, style)
		if v.OnSort != nil {
			ctx.Mouse.AddClickTarget(headingArea, func() { v.OnSort(table.Sort.SelectColumn(column)) })
		}
	}
	for i := range rows {
		row, rowIndex := &rows[i], table.FirstRowIndex+startIndex+i
		line, style := area.Sub(0, 1+rowIndex-v.FirstRowIndex, area.W, 1), ctx.Theme.Text
		if v.IsSelected(rowIndex, row) {
			style = ctx.HighlightRow(line)
		} else if row.IsFaint {
			style = ctx.Theme.Faint
		}
		if row.Job != nil {
			ctx.DrawJobSwatch(line, row.Job, style.Bg)
		}
		for _, layout := range layouts {
			cellArea := line.Sub(layout.x, 0, layout.width, 1)
			drawTableCell(cellArea, row.Cells[layout.columnIndex], table.Columns[layout.columnIndex].IsNumeric, style)
		}
		ctx.Mouse.AddClickTarget(line, func() { v.OnRowClick(rowIndex, row) })
	}
}

func drawTableCell(area canvas.Area, text string, isRightAligned bool, style canvas.Style) {
	if isRightAligned {
		area.DrawTextRight(area.W, 0, text, style)
	} else {
		area.DrawText(0, 0, text, style)
	}
}

// layOutColumns fits the columns of table, whose visible rows are rows, into tableWidth. It omits columns in ascending
// order of priority, but neither the first column nor the sort column.
func layOutColumns(table *frame.Table, rows []frame.TableRow, tableWidth int) []columnLayout {
	const minWidthForDoubleGap = 70
	gap, lastIndex := 1+min(tableWidth/minWidthForDoubleGap, 1), len(table.Columns)-1
	var layouts []columnLayout
	for columnIndex, column := range table.Columns {
		width := canvas.MeasureWidth(FormatHeading(column.Key, table.Sort))
		for _, row := range rows {
			width = max(width, min(canvas.MeasureWidth(row.Cells[columnIndex]), maxColumnWidth, tableWidth/3))
		}
		if columnIndex == lastIndex && !column.IsNumeric {
			width = max(width, min(measureWidestCell(rows, columnIndex), max(minFinalTextWidth, tableWidth/3)))
		}
		layouts = append(layouts, columnLayout{columnIndex: columnIndex, width: width})
	}
	for positionColumns(table, layouts, gap) > tableWidth {
		omittedPosition := findLowestPriority(table, layouts)
		if omittedPosition < 0 {
			break
		}
		layouts = slices.Delete(layouts, omittedPosition, omittedPosition+1)
	}
	if columnCount := len(layouts); columnCount > 0 && !table.Columns[layouts[columnCount-1].columnIndex].IsNumeric {
		layouts[columnCount-1].width = tableWidth - layouts[columnCount-1].x
	}
	return layouts
}

func measureWidestCell(rows []frame.TableRow, columnIndex int) int {
	width := 0
	for _, row := range rows {
		width = max(width, canvas.MeasureWidth(row.Cells[columnIndex]))
	}
	return width
}

// positionColumns sets the x of each of layouts, and returns the total width. A text column is at least two cells from
// a preceding numeric column, because their contents are adjacent.
func positionColumns(table *frame.Table, layouts []columnLayout, gap int) int {
	endX := tableMargin - gap
	for i := range layouts {
		layouts[i].x = endX + gap
		if i > 0 && table.Columns[layouts[i-1].columnIndex].IsNumeric &&
			!table.Columns[layouts[i].columnIndex].IsNumeric {
			layouts[i].x = endX + 2
		}
		endX = layouts[i].x + layouts[i].width
	}
	return endX
}

// findLowestPriority returns the position in layouts of the last omissible column with the lowest priority, or -1.
func findLowestPriority(table *frame.Table, layouts []columnLayout) int {
	lowestPosition, lowestPriority := -1, table.Columns[0].Priority-1
	for position, layout := range layouts {
		if column := table.Columns[layout.columnIndex]; column.Key != table.Sort.Key &&
			column.Priority <= lowestPriority {
			lowestPosition, lowestPriority = position, column.Priority
		}
	}
	return lowestPosition
}
