package exercise

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"schedlab/policies/python"
	"schedlab/policies/starlark"
)

// A Grade is the result of grading one file.
type Grade struct {
	File string `json:"file"`
	// Student is empty unless the file was graded against the key of one student.
	Student string `json:"student,omitempty"`
	// EarnedPoints is the sum of the points of the correct Answers, and MaxPoints is the sum for the Answers with
	// IsAsked set.
	EarnedPoints float64 `json:"right"`
	MaxPoints    float64 `json:"of"`
	// Error is the message of the first error that prevented grading, if any.
	Error string `json:"error,omitempty"`
	// Rank begins at 1. It is 0 if there is no ranking, or RankValue is nil.
	Rank int `json:"rank,omitzero"`
	// RankValue is the mean of KeyOptions.RankMetric over all runs. It is nil unless every run measured it.
	RankValue *float64 `json:"rank_value,omitzero"`
	// Answers is parallel to AnswerKey.Questions.
	Answers []Answer `json:"answers"`
}

// An Answer is one file's response to one question.
type Answer struct {
	// Question is Subject, followed by the bounds if several questions have that Subject.
	Question string `json:"question"`
	Subject  string `json:"subject"`
	// IsAsked is false if the question does not apply to a script's policy or to a sheet's seed.
	IsAsked bool    `json:"asked"`
	Points  float64 `json:"points"`
	Actual  string  `json:"given"`
	// MeasuredValue is the metric, or the time in seconds, in the run of a script. It may be nil.
	MeasuredValue *float64 `json:"measured,omitzero"`
	IsCorrect     bool     `json:"right"`
	// Mismatch describes a threshold that a script has missed, as in "mean_wait (expected below 18m, got 19m50s)".
	Mismatch string `json:"mismatch,omitempty"`
}

// IsProgram reports whether the file at path is a Python policy, which runs outside the sandbox.
func IsProgram(path string) bool { return strings.EqualFold(filepath.Ext(path), python.Extension) }

func isScript(path string) bool {
	return IsProgram(path) || strings.EqualFold(filepath.Ext(path), starlark.Extension)
}

// IsPerfect reports whether g has no error, and no incorrect answer that is worth points.
func (g Grade) IsPerfect() bool { return g.Error == "" && g.EarnedPoints == g.MaxPoints }

// sumPoints sets EarnedPoints and MaxPoints from Answers. It rounds them, so that three thirds of a point sum to 1.
func (g *Grade) sumPoints() {
	const resolution = 1e6
	var earnedPoints, maxPoints float64
	for _, answer := range g.Answers {
		if answer.IsAsked {
			maxPoints += answer.Points
		}
		if answer.IsCorrect {
			earnedPoints += answer.Points
		}
	}
	g.EarnedPoints = math.Round(earnedPoints*resolution) / resolution
	g.MaxPoints = math.Round(maxPoints*resolution) / resolution
}

// newBlankGrade returns the grade of path with no correct answer.
func (k *AnswerKey) newBlankGrade(path string) Grade {
	grade := Grade{File: path}
	if exerciseInfo := k.scenario.Exercise; exerciseInfo != nil {
		grade.Student = exerciseInfo.Student
	}
	questionCountBySubject := map[string]int{}
	for _, question := range k.Questions {
		answer := Answer{
			Subject: k.formatSeedPrefix(question.seedIndex) + question.FormatSubject(),
			Points:  question.Points, IsAsked: question.seedIndex == 0,
		}
		if isScript(path) {
			answer.IsAsked = question.Policy.String() == k.targetPolicy
		}
		answer.Question = answer.Subject
		questionCountBySubject[answer.Subject]++
		grade.Answers = append(grade.Answers, answer)
	}
	for i, question := range k.Questions {
		if answer := &grade.Answers[i]; question.Metric != "" && questionCountBySubject[answer.Subject] > 1 {
			answer.Question += " " + question.FormatMetricConstraints()
		}
	}
	grade.sumPoints()
	return grade
}

// NewFailedGrade returns the grade of the file at path, if err prevented grading it.
func (k *AnswerKey) NewFailedGrade(path string, err error) Grade {
	grade := k.newBlankGrade(path)
	grade.Error = err.Error()
	return grade
}

// GradeFile grades the file at path, which is an answer sheet or a policy. A policy is run on the key's jobs.
func (k *AnswerKey) GradeFile(ctx context.Context, path string) Grade {
	grade := k.newBlankGrade(path)
	var err error
	if isScript(path) {
		err = k.gradeScript(ctx, &grade)
	} else {
		err = k.gradeSheet(path, grade.Answers)
	}
	if err != nil {
		// The first line has the position and the cause. A traceback follows it.
		grade.Error, _, _ = strings.Cut(err.Error(), "\n")
	}
	grade.sumPoints()
	return grade
}

// SumGrades combines the grades of one file under the keys keyNames. The result has the first error. If there are
// several keys, each question begins with the name of its key.
func SumGrades(grades []Grade, keyNames []string) Grade {
	totalGrade := Grade{File: grades[0].File}
	var rankValues []*float64
	for i, grade := range grades {
		totalGrade.Student = cmp.Or(totalGrade.Student, grade.Student)
		totalGrade.Error = cmp.Or(totalGrade.Error, grade.Error)
		rankValues = append(rankValues, grade.RankValue)
		for _, answer := range grade.Answers {
			if len(grades) > 1 {
				answer.Question = keyNames[i] + ": " + answer.Question
				answer.Subject = keyNames[i] + ": " + answer.Subject
				if answer.Mismatch != "" {
					answer.Mismatch = keyNames[i] + ": " + answer.Mismatch
				}
			}
			totalGrade.Answers = append(totalGrade.Answers, answer)
		}
	}
	totalGrade.RankValue = computeMean(rankValues)
	totalGrade.sumPoints()
	return totalGrade
}

// computeMean returns the mean of samples, or nil if any sample is nil.
func computeMean(samples []*float64) *float64 {
	if slices.Contains(samples, nil) {
		return nil
	}
	sum := 0.0
	for _, sample := range samples {
		sum += *sample
	}
	return new(sum / float64(len(samples)))
}

// RankGrades sorts grades by RankValue, and sets their ranks. Equal values share a rank, and nil values are last.
func RankGrades(grades []Grade, isDescending bool) {
	computeCost := func(grade Grade) float64 {
		switch {
		case grade.RankValue == nil:
			return math.Inf(1)
		case isDescending:
			return -*grade.RankValue
		}
		return *grade.RankValue
	}
	slices.SortStableFunc(grades, func(a, b Grade) int {
		return cmp.Compare(computeCost(a), computeCost(b))
	})
	for i := range grades {
		switch {
		case grades[i].RankValue == nil:
		case i > 0 && computeCost(grades[i]) == computeCost(grades[i-1]):
			grades[i].Rank = grades[i-1].Rank
		default:
			grades[i].Rank = i + 1
		}
	}
}
