// Package table reads a header and rows of cells from delimited or fixed-width text. All tabular trace formats look
// up their columns through Table.FindColumn and Table.FindField.
package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/scenarios/trace/internal/column"
	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/internal/scalar"
	"schedlab/sim/format"
)

// A Column is the index of a cell in each row, or Absent.
type Column int

// Absent is the Column of a name that is missing from the header.
const Absent Column = -1

// GetCell returns cells[c], or "" if c is Absent.
func (c Column) GetCell(cells []string) string {
	if c == Absent {
		return ""
	}
	return cells[c]
}

// A Table is a stream of rows below a header.
type Table struct {
	// Names contains the column names after NormalizeName. RawNames contains them as written in the header.
	Names, RawNames []string
	Headings        []column.Heading
	// Timestamps parses the dates in all columns.
	Timestamps scalar.TimestampParser
	// Delimiter is empty for fixed-width columns.
	Delimiter string

	source  *input.Reader
	readRow rowReader
	// hasFreeText is true if cells may contain unquoted delimiters and line breaks.
	hasFreeText bool
}

// Open reads the header of the table in source. If isQuoted is true, cells may be quoted as in RFC 4180.
func Open(source *input.Reader, layout Layout, isQuoted bool) (*Table, error) {
	for range layout.PreambleLineCount {
		if _, err := source.ReadNextLine(); err != nil {
			return nil, source.WrapError(err)
		}
	}
	table := &Table{source: source, Delimiter: layout.Delimiter}
	table.Timestamps.ReadSample = source.ReadSample
	switch {
	case layout.Delimiter == "":
		table.readRow = newFixedWidthReader(source)
	case layout.Delimiter == " ":
		table.readRow = newWhitespaceReader(source)
	case isQuoted && len(layout.Delimiter) == 1:
		table.readRow = newQuotedReader(source, rune(layout.Delimiter[0]))
	default:
		table.readRow = newUnquotedReader(source, layout.Delimiter)
	}
	header, err := table.readRow()
	if err != nil {
		return nil, source.WrapError(err)
	}
	if layout.Delimiter == " " && len(header) > 1 && header[0] == "#" {
		header = header[1:] // the comment marker of numpy.savetxt
	}
	for _, columnName := range header {
		table.Headings = append(table.Headings, column.ParseHeading(columnName))
		table.RawNames = append(table.RawNames, strings.TrimSpace(columnName))
		table.Names = append(table.Names, NormalizeName(columnName))
	}
	return table, nil
}

// NormalizeName converts a header cell to lower case, removes its quotes, and replaces its spaces with underscores.
func NormalizeName(cell string) string {
	return strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(cell, `"`, "")), "_"))
}

// FindColumn returns the column of the first element of names that is in the header, or Absent. Matching ignores letter
// case, spaces, punctuation and unit suffixes.
func (t *Table) FindColumn(names ...string) Column {
	for _, columnName := range names {
		columnIndex, foldedName := slices.Index(t.Names, columnName), suggest.FoldName(columnName)
		if columnIndex < 0 && t.source.Revision > input.Revision1 {
			columnIndex = slices.IndexFunc(t.Headings, func(heading column.Heading) bool {
				return heading.Name == foldedName || heading.Stem == foldedName
			})
		}
		if columnIndex >= 0 {
			return Column(columnIndex)
		}
	}
	return Absent
}

// FindField returns FindColumn(names...) or, if that is Absent, the first column whose name is a synonym of field.
func (t *Table) FindField(field column.Field, names ...string) Column {
	if columnIndex := t.FindColumn(names...); columnIndex != Absent || t.source.Revision == input.Revision1 {
		return columnIndex
	}
	return Column(slices.IndexFunc(t.Headings, func(heading column.Heading) bool { return heading.Field() == field }))
}

// A RequiredColumn is a mandatory column of a format. Name is used in error messages.
type RequiredColumn struct {
	Name   string
	Column Column
}

// FormatMissingColumns returns "the column A" or "the columns A, B" for the Absent elements of requiredColumns, or ""
// if all are present.
func FormatMissingColumns(requiredColumns []RequiredColumn) string {
	var missingNames []string
	for _, requiredColumn := range requiredColumns {
		if requiredColumn.Column == Absent {
			missingNames = append(missingNames, requiredColumn.Name)
		}
	}
	switch len(missingNames) {
	case 0:
		return ""
	case 1:
		return "the column " + missingNames[0]
	}
	return "the columns " + strings.Join(missingNames, ", ")
}

// VisitRows calls visitCells with the trimmed cells of each row, and adds the line number to any error. It skips blank
// rows, comments and repeated headers. The slice of cells is valid only during the call.
func (t *Table) VisitRows(visitCells func(cells []string) error) error {
	for {
		cells, err := t.readRow()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = t.visitRow(cells, visitCells)
		}
		if err != nil {
			return t.source.WrapError(err)
		}
	}
}

func (t *Table) visitRow(cells []string, visitCells func([]string) error) error {
	cellCount := 0 // the index of the last non-empty cell, plus 1
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
		if cells[i] != "" {
			cellCount = i + 1
		}
	}
	isComment := cellCount == 1 && strings.HasPrefix(cells[0], "#") && len(t.Names) > 1
	isNamed := func(columnName string) bool { return columnName != "" }
	switch {
	case cellCount == 0 || isComment || isRuleRow(cells) || slices.Equal(cells, t.RawNames):
		return nil
	case strings.HasPrefix(cells[0], "#") && (len(cells) < len(t.Names) || cellCount > len(t.Names)):
		return nil // a comment that contains the delimiter
	case len(cells) < len(t.Names) && slices.ContainsFunc(t.Names[len(cells):], isNamed):
		hint := "is the file truncated"
		if t.hasFreeText {
			hint += ", or does a job name contain a line break"
		}
		return fmt.Errorf("%s, but the header has %d; %s?", format.FormatCount(len(cells), "cell"), len(t.Names), hint)
	case cellCount > len(t.Names):
		return fmt.Errorf("%d cells, but the header has %d", cellCount, len(t.Names))
	}
	return visitCells(cells)
}

// isRuleRow reports whether cells are the separator row below the header of a Markdown table.
func isRuleRow(cells []string) bool {
	hasText := func(cell string) bool { return strings.Trim(cell, "-:") != "" }
	return len(cells) > 1 && strings.Contains(cells[1], "--") && !slices.ContainsFunc(cells, hasText)
}

// GetUnit returns the unit in the heading at columnIndex, or "" if columnIndex is Absent.
func (t *Table) GetUnit(columnIndex Column) column.Unit {
	if columnIndex == Absent {
		return ""
	}
	return t.Headings[columnIndex].Unit
}

// WrapCellError prefixes err with the name of the column at columnIndex. It returns nil if err is nil.
func (t *Table) WrapCellError(columnIndex Column, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", t.RawNames[columnIndex], err)
}
