package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"strings"

	"schedlab/scenarios/trace/internal/input"
)

// A rowReader returns the cells of the next row, or io.EOF. It reuses the slice.
type rowReader func() ([]string, error)

func readLineText(source *input.Reader) (string, error) {
	line, err := source.ReadNextLine()
	return string(line), err
}

func newUnquotedReader(source *input.Reader, delimiter string) rowReader {
	var cells []string
	return func() ([]string, error) {
		line, err := readLineText(source)
		cells = appendCells(cells[:0], line, delimiter)
		return cells, err
	}
}

func newWhitespaceReader(source *input.Reader) rowReader {
	return func() ([]string, error) {
		line, err := readLineText(source)
		return strings.Fields(line), err
	}
}

// appendCells splits line at delimiter and appends the cells to cells. It avoids the allocation of strings.Split.
func appendCells(cells []string, line, delimiter string) []string {
	firstByte, startIndex := delimiter[0], 0
	for i := range len(line) {
		if line[i] == firstByte && i >= startIndex && (len(delimiter) == 1 || strings.HasPrefix(line[i:], delimiter)) {
			cells = append(cells, line[startIndex:i])
			startIndex = i + len(delimiter)
		}
	}
	return append(cells, line[startIndex:])
}

func newQuotedReader(source *input.Reader, delimiter rune) rowReader {
	preambleLineCount := source.Position.Line
	quotaReader := &input.QuotaReader{Reader: source, Err: input.ErrLineTooLong}
	reader := csv.NewReader(quotaReader)
	reader.Comma = delimiter
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = delimiter != '\t'
	return func() ([]string, error) {
		quotaReader.RemainingBytes = input.MaxLineBytes
		cells, err := reader.Read()
		if err == nil {
			lineNumber, _ := reader.FieldPos(0)
			source.Position.Line = preambleLineCount + lineNumber
			return cells, nil
		}
		if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			source.Position.Line = preambleLineCount + parseErr.StartLine
			return nil, parseErr.Err
		}
		source.Position.Line++
		return nil, err
	}
}

// A columnRange is the half-open byte range of a fixed-width column.
type columnRange struct{ start, end int }

// findColumnRanges returns the range of each run of dashes in separatorLine.
func findColumnRanges(separatorLine string) []columnRange {
	var columnRanges []columnRange
	for endIndex := 0; strings.Contains(separatorLine[endIndex:], "-"); {
		startIndex := endIndex + strings.IndexByte(separatorLine[endIndex:], '-')
		endIndex = len(separatorLine) - len(strings.TrimLeft(separatorLine[startIndex:], "-"))
		columnRanges = append(columnRanges, columnRange{startIndex, endIndex})
	}
	return columnRanges
}

// newFixedWidthReader splits lines at the gaps in the separator line, because a cell may be blank or contain spaces.
func newFixedWidthReader(source *input.Reader) rowReader {
	var columnRanges []columnRange
	var cells []string
	return func() ([]string, error) {
		line, err := readLineText(source)
		if columnRanges == nil && err == nil {
			var separatorLine string
			separatorLine, err = readLineText(source)
			columnRanges = findColumnRanges(separatorLine)
		}
		cells = cells[:0]
		if err != nil || isSeparatorLine(line) {
			return cells, err
		}
		for _, column := range columnRanges {
			cell := line[min(column.start, len(line)):min(column.end, len(line))]
			switch {
			case column.end < len(line) && line[column.end] != ' ':
				return nil, fmt.Errorf("cell %d is not aligned with the dashes below the header", len(cells)+1)
			case column.end > len(line) && strings.HasPrefix(cell, " ") && strings.TrimSpace(cell) != "":
				return nil, fmt.Errorf("the line ends within cell %d; is the file truncated?", len(cells)+1)
			}
			cells = append(cells, cell)
		}
		return cells, nil
	}
}
