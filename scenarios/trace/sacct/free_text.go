package sacct

import (
	"slices"
	"strings"

	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/internal/scalar"
	"schedlab/scenarios/trace/internal/table"
	"schedlab/scenarios/trace/record"
)

// Cell scores for a row that can be split in multiple ways. Each magnitude exceeds any sum of the smaller scores.
const (
	scoreInvalid         = -10_000
	scoreKnownUser       = 100
	scoreDelimiterInName = -1
)

// freeTextNames are the columns other than JobName that sacct prints verbatim, without escaping.
var freeTextNames = []string{
	"constraints", "submitline", "comment", "admincomment", "systemcomment", "workdir", "extra", "container",
	"stdin", "stdout", "stderr", "wckey", "licenses",
}

func (r *textReader) describeFreeText(revision input.Revision) table.FreeText {
	freeText := table.FreeText{ScoreCell: r.scoreCell, IsRecordStart: r.isRecordStart}
	for i, heading := range r.rows.Headings {
		isFreeText := revision > input.Revision1 && slices.Contains(freeTextNames, heading.Name)
		if isFreeText || table.Column(i) == r.columns.name {
			freeText.Columns = append(freeText.Columns, table.Column(i))
		}
	}
	if len(freeText.Columns) > 1 {
		r.knownUsers = map[string]bool{}
	}
	return freeText
}

// isJobID reports whether cell has the form of a job id or step id.
func isJobID(cell string) bool {
	jobNumber := record.GetJobNumber(cell)
	return jobNumber != "" && (jobNumber == cell || strings.IndexAny(cell[len(jobNumber):], "_+.") == 0)
}

func (r *textReader) isRecordStart(cells []string) bool {
	return int(r.columns.id) < len(cells) && isJobID(strings.TrimSpace(cells[r.columns.id]))
}

// scoreCell implements table.FreeText.ScoreCell. Cell types and known users take precedence; after those, a delimiter
// is more likely in a constraint or a command line than in a job name.
func (r *textReader) scoreCell(columnIndex table.Column, cell string) int {
	switch {
	case !r.isValidCell(columnIndex, cell):
		return scoreInvalid
	case columnIndex == r.columns.user && r.knownUsers[cell]:
		return scoreKnownUser
	case columnIndex == r.columns.name && strings.Contains(cell, r.rows.Delimiter):
		return scoreDelimiterInName
	}
	return 0
}

func (r *textReader) isValidCell(columnIndex table.Column, cell string) bool {
	var err error
	switch columns := &r.columns; columnIndex {
	case columns.id:
		return isJobID(cell)
	case columns.submit, columns.eligible, columns.start, columns.end:
		var parser scalar.TimestampParser
		_, err = parser.Parse(cell)
		return err == nil || isUnsetTimestamp(cell)
	case columns.state:
		_, err = parseState(cell)
	case columns.elapsed, columns.limit:
		_, err = r.parseLimit(cell)
	case columns.resources.nodes, columns.resources.cpus:
		_, err = parseCount(cell)
	case columns.priority:
		_, err = r.parsePriority(cell)
	case columns.user, columns.partition, columns.qos:
		return !strings.Contains(cell, " ")
	}
	switch r.rows.Headings[columnIndex].Name {
	case "":
		return cell == ""
	case "constraints": // both operands of | are required
		return cell == strings.Trim(cell, "|") && !strings.Contains(cell, "||")
	case "workdir":
		return cell == "" || cell[0] == '/'
	}
	return err == nil
}
