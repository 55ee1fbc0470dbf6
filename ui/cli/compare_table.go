package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"schedlab/scenarios/analysis/study"
)

// formatComparison returns the tables of policyStudy. It omits trailing metrics, down to minMetricCount, until the
// tables fit the terminal's width.
func (c console) formatComparison(policyStudy *study.Study, metrics []string, minMetricCount int) string {
	width, _, err := term.GetSize(c.stdout.Fd())
	isTerminal := err == nil && width > 0
	for len(metrics) > minMetricCount && isTerminal && measureTableWidth(policyStudy.BuildMeansTable(metrics)) > width {
		metrics = metrics[:len(metrics)-1]
	}
	useColor := isTerminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	outputText := joinLines(policyStudy.Scenario.Title + ": " + policyStudy.FormatSummary())
	var notes []string
	for _, table := range []*study.ResultTable{policyStudy.BuildMeansTable(metrics),
		policyStudy.BuildDifferencesTable(metrics)} {
		if table == nil {
			continue
		}
		outputText += "\n"
		if table.Caption != "" {
			outputText += joinLines(table.Caption + ":")
		}
		outputText += formatResultTable(table, useColor)
		notes = append(notes, subtractStrings(table.Notes, notes)...)
	}
	if len(notes) > 0 {
		outputText += "\n" + joinLines(notes...)
	}
	return outputText
}

// subtractStrings returns the elements of candidates that are not in excludedStrings.
func subtractStrings(candidates, excludedStrings []string) []string {
	return slices.DeleteFunc(slices.Clone(candidates),
		func(candidate string) bool { return slices.Contains(excludedStrings, candidate) })
}

func measureTableWidth(table *study.ResultTable) int {
	header, _, _ := strings.Cut(formatResultTable(table, false), "\n")
	return ansi.StringWidth(header) + 1
}

var styleByRating = map[study.Rating]ansi.Style{
	study.Best:   ansi.Style{}.Bold().ForegroundColor(ansi.Green),
	study.Better: ansi.Style{}.ForegroundColor(ansi.Green),
	study.Worse:  ansi.Style{}.ForegroundColor(ansi.Red),
}

// formatResultTable aligns the values, the margins and the ratings of each column.
func formatResultTable(table *study.ResultTable, useColor bool) string {
	rows := formatResultCells(table)
	lines := strings.SplitAfter(formatColumns(rows, table.LabelColumnCount), "\n")
	outputText := lines[0]
	rowIndex := 1
	for groupIndex, group := range table.Groups {
		if groupIndex > 0 && len(group) > 1 {
			outputText += "\n"
		}
		for _, cells := range group {
			if useColor {
				outputText += colorRatedCells(lines[rowIndex], cells, rows[rowIndex])
			} else {
				outputText += lines[rowIndex]
			}
			rowIndex++
		}
	}
	return outputText
}

// formatResultCells returns the header and the rows of table, with each margin padded to the maximum width in its
// column.
func formatResultCells(table *study.ResultTable) [][]string {
	cellRows := slices.Concat(table.Groups...)
	marginWidths := make([]int, len(table.Header))
	for _, cells := range cellRows {
		for i, cell := range cells {
			marginWidths[i] = max(marginWidths[i], ansi.StringWidth(cell.Margin))
		}
	}
	rows := [][]string{nil}
	for _, columnName := range table.Header {
		rows[0] = append(rows[0], columnName+" ")
	}
	for _, cells := range cellRows {
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = cell.Text
			if marginWidths[i] > 0 {
				row[i] += " " + cell.Margin + strings.Repeat(" ", marginWidths[i]-ansi.StringWidth(cell.Margin))
			}
			row[i] += string(cell.Rating)
			if cell.Rating == "" {
				row[i] += " "
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// colorRatedCells styles the cells of line that have a rating. cellTexts contains each cell's formatted text.
func colorRatedCells(line string, cells []study.Cell, cellTexts []string) string {
	styledLine := ""
	for i, cell := range cells {
		if prefix, suffix, isFound := strings.Cut(line, cellTexts[i]); isFound && cell.Rating != "" {
			styledLine += prefix + styleByRating[cell.Rating].Styled(cellTexts[i])
			line = suffix
		}
	}
	return styledLine + line
}
