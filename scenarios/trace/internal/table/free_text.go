package table

import (
	"fmt"
	"slices"
	"strings"

	"schedlab/scenarios/trace/internal/input"
)

// maxExcessCells is the maximum number of cells by which a row may exceed the header. It bounds the cost of
// findBestAssignment.
const maxExcessCells = 200

// FreeText describes the columns of an unquoted table whose cells may contain the delimiter or a line break.
type FreeText struct {
	// Columns is in ascending order.
	Columns []Column
	// ScoreCell returns a plausibility score for cell in the column at columnIndex. The assignment of cells to columns
	// with the highest total score is selected.
	ScoreCell func(columnIndex Column, cell string) int
	// IsRecordStart reports whether cells, an incomplete row, start a new record instead of continuing the previous
	// record.
	IsRecordStart func(cells []string) bool
}

// AllowFreeText enables the reassembly of the cells that freeText describes. The table must be delimited and unquoted.
func (t *Table) AllowFreeText(freeText FreeText) {
	if len(freeText.Columns) > 0 {
		t.hasFreeText = true
		t.readRow = (&freeTextReader{FreeText: freeText, table: t, lineNumber: t.source.Position.Line}).readRow
	}
}

// A freeTextReader has one line of lookahead, because the next line may continue the current row.
type freeTextReader struct {
	FreeText
	table *Table
	// cells is the current row. nextCells and nextErr are the result of reading the line at lineNumber.
	cells, nextCells []string
	nextErr          error
	lineNumber       int
}

func (r *freeTextReader) readAhead() {
	var line string
	line, r.nextErr = readLineText(r.table.source)
	r.nextCells = appendCells(r.nextCells[:0], line, r.table.Delimiter)
	r.lineNumber++
}

func (r *freeTextReader) readRow() ([]string, error) {
	if r.nextCells == nil {
		r.readAhead()
	}
	firstLineNumber, err := r.lineNumber, r.nextErr
	defer func() { r.table.source.Position.Line = firstLineNumber }()
	if err != nil {
		return nil, err
	}
	r.cells, r.nextCells = r.nextCells, r.cells
	for r.readAhead(); r.nextErr == nil && r.isContinued(); r.readAhead() {
		lastCell := &r.cells[len(r.cells)-1]
		*lastCell += " " + r.nextCells[0]
		r.cells = append(r.cells, r.nextCells[1:]...)
		if r.lineNumber-firstLineNumber > maxExcessCells || len(*lastCell) > input.MaxLineBytes {
			return nil, fmt.Errorf("the record continues beyond the limit of %d lines or 1 MB", maxExcessCells)
		}
	}
	return r.mergeExcessCells()
}

// isContinued reports whether nextCells continue the current row after a line break in a free-text cell.
func (r *freeTextReader) isContinued() bool {
	columnCount := len(r.table.Names)
	isBlankOrComment := func(cells []string) bool {
		return len(cells) == 1 && strings.TrimSpace(cells[0]) == "" || strings.HasPrefix(cells[0], "#")
	}
	if len(r.cells) >= columnCount {
		return len(r.nextCells) < columnCount && int(r.Columns[len(r.Columns)-1]) == columnCount-1 &&
			!isBlankOrComment(r.nextCells) && !r.IsRecordStart(r.nextCells)
	}
	lacksOnlyFinalDelimiter := len(r.cells) == columnCount-1 && r.table.Names[columnCount-1] == ""
	if lacksOnlyFinalDelimiter && len(r.nextCells) >= len(r.cells) || isBlankOrComment(r.cells) {
		return false
	}
	endsInFreeText := slices.Contains(r.Columns, Column(len(r.cells)-1))
	return endsInFreeText && (len(r.nextCells) < columnCount || r.Columns[0] == 0)
}

// mergeExcessCells merges cells into the free-text columns until the row has as many cells as the header.
func (r *freeTextReader) mergeExcessCells() ([]string, error) {
	excessCount := len(r.cells) - len(r.table.Names)
	switch {
	case excessCount <= 0:
		return r.cells, nil
	case len(r.Columns) == 1:
		startIndex, endIndex := int(r.Columns[0]), int(r.Columns[0])+excessCount+1
		return slices.Replace(r.cells, startIndex, endIndex,
			strings.Join(r.cells[startIndex:endIndex], r.table.Delimiter)), nil
	case excessCount > maxExcessCells:
		return nil, fmt.Errorf("the row has more than %d cells in excess of the header", maxExcessCells)
	}
	return r.findBestAssignment(excessCount), nil
}

// A cellAssignment assigns a prefix of a row's cells to a prefix of the columns.
type cellAssignment struct {
	cells []string
	score int
}

// findBestAssignment distributes excessCount cells over the free-text columns, by dynamic programming.
func (r *freeTextReader) findBestAssignment(excessCount int) []string {
	// assignments is indexed by the number of excess cells merged into the preceding columns.
	assignments := make([]*cellAssignment, excessCount+1)
	assignments[0] = &cellAssignment{}
	for columnIndex := range len(r.table.Names) {
		isFreeText := slices.Contains(r.Columns, Column(columnIndex))
		extendedAssignments := make([]*cellAssignment, len(assignments))
		for previousMergedCount, prefix := range assignments {
			if prefix == nil {
				continue
			}
			maxMergedCount := previousMergedCount
			if isFreeText {
				maxMergedCount = excessCount
			}
			for mergedCount := previousMergedCount; mergedCount <= maxMergedCount; mergedCount++ {
				fragments := r.cells[columnIndex+previousMergedCount : columnIndex+mergedCount+1]
				cell := strings.Join(fragments, r.table.Delimiter)
				score := prefix.score + r.ScoreCell(Column(columnIndex), strings.TrimSpace(cell))
				if extendedAssignments[mergedCount] == nil || score > extendedAssignments[mergedCount].score {
					cells := append(slices.Clip(prefix.cells), cell)
					extendedAssignments[mergedCount] = &cellAssignment{cells: cells, score: score}
				}
			}
		}
		assignments = extendedAssignments
	}
	return assignments[excessCount].cells
}
