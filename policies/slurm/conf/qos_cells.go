package conf

import (
	"encoding/csv"
	"strings"
)

// findQOSSeparator returns the separator of headerLine: that of sacctmgr -P, or one with which a spreadsheet saves it.
func findQOSSeparator(headerLine string) rune {
	if offset := strings.IndexAny(headerLine, "|;,\t"); offset >= 0 {
		return rune(headerLine[offset])
	}
	return '|'
}

// splitCells splits line at separator, and removes quotes and spaces around the cells. columnCount is the length of
// the header, up to which it restores the trailing tabs that splitLines has trimmed.
func splitCells(line string, separator rune, columnCount int) []string {
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma = separator
	cells, err := reader.Read()
	if err != nil { // sacctmgr does not escape a quote in a description.
		cells = strings.Split(line, string(separator))
	}
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	for separator == '\t' && len(cells) < columnCount {
		cells = append(cells, "")
	}
	return cells
}

// quoteCell returns cell in a form that splitCells reads with the separator "|".
func quoteCell(cell string) string {
	if strings.ContainsAny(cell, `|"#`) {
		return `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
	}
	return cell
}
