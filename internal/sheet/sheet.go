// Package sheet recognizes the summary rows that spreadsheet users add to a table.
package sheet

import (
	"slices"
	"strings"
)

// summaryLabels are the labels of aggregate rows that are unlikely to be the id of a job or a node.
var summaryLabels = []string{
	"total", "totals", "grand total", "subtotal", "average", "averages", "avg", "median", "stdev", "stddev", "std dev",
}

// HasSummaryLabel reports whether the first non-empty cell is a label like "Total" or "Average runtime:".
func HasSummaryLabel(cells []string) bool {
	for _, cell := range cells {
		if cell == "" {
			continue
		}
		return cell[0] > '9' && slices.ContainsFunc(summaryLabels, func(label string) bool {
			return len(cell) >= len(label) && strings.EqualFold(cell[:len(label)], label) &&
				(len(cell) == len(label) || cell[len(label)] == ' ' || cell[len(label)] == ':')
		})
	}
	return false
}
