package table

import (
	"slices"
	"strings"

	"schedlab/scenarios/trace/internal/column"
)

// A Layout specifies the header position and the delimiter of a table.
type Layout struct {
	// PreambleLineCount is the number of lines above the header.
	PreambleLineCount int
	// Delimiter is empty for fixed-width columns, and " " for any run of whitespace.
	Delimiter string
}

// DetectLayout treats lines[headerIndex] as a header, and returns the table's layout and normalized column names.
func DetectLayout(lines []string, headerIndex int) (Layout, []string) {
	header := lines[headerIndex]
	layout := Layout{PreambleLineCount: headerIndex, Delimiter: DetectDelimiter(header)}
	columnNames := strings.Split(header, layout.Delimiter)
	if len(columnNames) == 1 && headerIndex+1 < len(lines) && isSeparatorLine(lines[headerIndex+1]) {
		layout.Delimiter = ""
		columnNames = strings.Fields(header)
	} else if len(columnNames) == 1 && isWhitespaceHeader(header) {
		layout.Delimiter = " "
		columnNames = strings.Fields(header)
	}
	for i, columnName := range columnNames {
		columnNames[i] = NormalizeName(columnName)
	}
	return layout, columnNames
}

// isWhitespaceHeader reports whether header is a list of column names, rather than a title or one name with spaces.
func isWhitespaceHeader(header string) bool {
	fieldCount, columnNames := 0, strings.Fields(strings.TrimPrefix(header, "#"))
	for _, columnName := range columnNames {
		if column.ParseHeading(columnName).Field() != "" {
			fieldCount++
		}
	}
	return fieldCount >= 2 && 3*fieldCount >= 2*len(columnNames) && column.ParseHeading(header).Field() == ""
}

// DetectDelimiter returns the argument of sacct --delimiter if header is a sacct header, and otherwise the most
// frequent common delimiter in header.
func DetectDelimiter(header string) string {
	isNonLetter := func(char rune) bool { return (char < 'A' || char > 'Z') && (char < 'a' || char > 'z') }
	if columnNames := strings.FieldsFunc(header, isNonLetter); len(columnNames) > 2 &&
		strings.Contains(header, "JobID") {
		separator, _, _ := strings.Cut(strings.TrimPrefix(header, columnNames[0]), columnNames[1])
		if strings.HasPrefix(header, strings.Join(columnNames, separator)) && strings.TrimSpace(separator) != "" {
			return strings.TrimSpace(separator)
		}
	}
	return slices.MaxFunc([]string{",", ";", "\t", "|"}, func(a, b string) int {
		return strings.Count(header, a) - strings.Count(header, b)
	})
}

// isSeparatorLine reports whether line is the row of dashes below a fixed-width header.
func isSeparatorLine(line string) bool {
	return strings.Trim(line, "- \r") == "" && strings.Contains(line, "- -")
}
