package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"schedlab/scenarios/exercise"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/ui/export"
)

// maxGradingProcesses bounds the memory of concurrent submissions.
const maxGradingProcesses = 4

// collectGrades returns the total grade of each of paths over all the key sets of grader.
func (a *app) collectGrades(ctx context.Context, grader *grader, paths []string) []exercise.Grade {
	progress := a.startProgressBar("Grading")
	defer progress.stopRendering()
	grades := make([]exercise.Grade, len(paths))
	var claimedCount, finishedCount atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxGradingProcesses) {
		workers.Go(func() {
			for ctx.Err() == nil {
				pathIndex := int(claimedCount.Add(1)) - 1
				if pathIndex >= len(paths) {
					return
				}
				grades[pathIndex] = grader.gradeFile(ctx, paths[pathIndex])
				progress.setFraction(float64(finishedCount.Add(1)) / float64(len(paths)))
			}
		})
	}
	workers.Wait()
	return grades
}

// gradeFiles grades the files and the directories in args. It continues after an invalid file, which scores 0.
func (a *app) gradeFiles(ctx context.Context, args []string, flags *checkFlags) error {
	paths, notices, err := exercise.ListSubmissions(args, flags.keyPaths)
	if err != nil {
		return err
	}
	a.printNotices(notices...)
	grader, err := a.openGrader(ctx, flags)
	if err != nil {
		return err
	}
	if flags.csvPath != "" && export.WouldOverwrite(flags.csvPath, paths) {
		return fmt.Errorf("cannot write %s: the path is among the files to grade; choose another name", flags.csvPath)
	}
	// The path is validated against the inputs of each key set. The last pending file is written.
	var files export.PendingFiles
	for _, keySet := range grader.keySets {
		files.Discard()
		target := export.Target{Path: flags.csvPath, Extension: ".csv"}
		files, err = export.CreatePendingFiles(keySet.Keys[0].Scenario(), target)
		if err != nil {
			return err
		}
		a.printNotices(keySet.ListSubmissionNotices(paths)...)
	}
	defer files.Discard()
	grades := a.collectGrades(ctx, grader, paths)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	rankMetric := grader.rankMetric
	exercise.RankGrades(grades, rankMetric.Direction == sim.Maximize)
	if flags.csvPath != "" {
		writeCSV := func(_ context.Context, w io.Writer) error {
			return export.WriteGradesCSV(w, grades, rankMetric.Name)
		}
		if err := files.WriteAndCommit(ctx, writeCSV); err != nil {
			return err
		}
	}
	if flags.isJSON {
		err = a.printJSON(grades)
	} else {
		err = a.printText(formatGradeTable(grades, rankMetric))
	}
	exitStatus := exitSuccess
	if slices.ContainsFunc(grades, func(grade exercise.Grade) bool { return !grade.IsPerfect() }) {
		exitStatus = exitFailure
	}
	return cmp.Or(err, error(exitStatusError(exitStatus)))
}

// formatGradeTable returns a line for each of grades. rankMetric has no Name if they are not ranked.
func formatGradeTable(grades []exercise.Grade, rankMetric sim.Metric) string {
	hasStudents := slices.ContainsFunc(grades, func(grade exercise.Grade) bool { return grade.Student != "" })
	var rows [][]string
	for _, grade := range grades {
		row := []string{grade.File}
		if hasStudents {
			row = append(row, grade.Student)
		}
		row = append(row, format.FormatDecimal(grade.EarnedPoints)+"/"+format.FormatDecimal(grade.MaxPoints))
		if rankMetric.Name != "" {
			rank, measurement := "-", ""
			if grade.RankValue != nil {
				rankMetric.Value = *grade.RankValue
				rank, measurement = strconv.Itoa(grade.Rank), rankMetric.Name+" "+rankMetric.String()
			}
			row = slices.Concat([]string{rank}, row, []string{measurement})
		}
		rows = append(rows, append(row, cmp.Or(grade.Error, formatIncorrectAnswers(grade))))
	}
	return formatColumns(rows, alignAllLeft)
}

// formatIncorrectAnswers lists the first incorrectly answered questions of grade, or returns "".
func formatIncorrectAnswers(grade exercise.Grade) string {
	const maxListedQuestions = 3
	var questions []string
	for _, answer := range grade.Answers {
		if answer.IsAsked && !answer.IsCorrect {
			questions = append(questions, cmp.Or(answer.Mismatch, answer.Question))
		}
	}
	if questions == nil {
		return ""
	}
	if omittedCount := len(questions) - maxListedQuestions; omittedCount > 0 {
		questions = append(questions[:maxListedQuestions], "and "+format.GroupThousands(omittedCount)+" more")
	}
	return "incorrect: " + strings.Join(questions, ", ")
}
