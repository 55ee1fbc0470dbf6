package export

import (
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"

	"schedlab/scenarios/exercise"
)

// A gradeColumn identifies a column of the grades CSV. occurrenceIndex is the number of earlier columns with the same
// name.
type gradeColumn struct {
	name            string
	occurrenceIndex int
}

// A gradeColumns is an ordered set of columns, with a cell for each grade.
type gradeColumns struct {
	columns       []gradeColumn
	cellsByColumn map[gradeColumn][]string
	rowCount      int
}

func (c *gradeColumns) setCell(column gradeColumn, rowIndex int, cell string) {
	if c.cellsByColumn[column] == nil {
		c.columns = append(c.columns, column)
		c.cellsByColumn[column] = make([]string, c.rowCount)
	}
	c.cellsByColumn[column][rowIndex] = escapeCSVFormula(cell)
}

// WriteGradesCSV writes a row for each of grades. A column for each question contains the earned points, and is empty
// if the question was not asked. A further column for each subject contains the measured value or the submitted answer.
// rankMetric is empty if the grades are not ranked.
func WriteGradesCSV(w io.Writer, grades []exercise.Grade, rankMetric string) error {
	table := gradeColumns{cellsByColumn: map[gradeColumn][]string{}, rowCount: len(grades)}
	hasStudents := slices.ContainsFunc(grades, func(grade exercise.Grade) bool { return grade.Student != "" })
	for rowIndex, grade := range grades {
		setCell := func(name, cell string) { table.setCell(gradeColumn{name: name}, rowIndex, cell) }
		setCell("file", grade.File)
		setCell("right", formatDecimal(grade.EarnedPoints))
		setCell("of", formatDecimal(grade.MaxPoints))
		setCell("error", grade.Error)
		if hasStudents {
			setCell("student", grade.Student)
		}
		if rankMetric != "" {
			var rank, rankValue string
			if grade.RankValue != nil {
				rank, rankValue = strconv.Itoa(grade.Rank), formatDecimal(*grade.RankValue)
			}
			setCell("rank", rank)
			setCell(rankMetric, rankValue)
		}
		occurrenceByQuestion := map[string]int{}
		for _, answer := range grade.Answers {
			column := gradeColumn{name: answer.Question, occurrenceIndex: occurrenceByQuestion[answer.Question]}
			occurrenceByQuestion[answer.Question]++
			table.setCell(column, rowIndex, formatEarnedPoints(answer))
		}
	}
	for rowIndex, grade := range grades {
		for _, answer := range grade.Answers {
			cell := answer.Actual
			if answer.MeasuredValue != nil {
				cell = formatDecimal(*answer.MeasuredValue)
			}
			table.setCell(gradeColumn{name: answer.Subject + " (value)"}, rowIndex, cell)
		}
	}
	rows := make([][]string, 1+len(grades))
	for _, column := range table.columns {
		rows[0] = append(rows[0], escapeCSVFormula(column.name))
		for rowIndex, cell := range table.cellsByColumn[column] {
			rows[1+rowIndex] = append(rows[1+rowIndex], cell)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func formatEarnedPoints(answer exercise.Answer) string {
	switch {
	case !answer.IsAsked:
		return ""
	case answer.IsCorrect:
		return formatDecimal(math.Round(answer.Points*1e6) / 1e6)
	}
	return "0"
}
