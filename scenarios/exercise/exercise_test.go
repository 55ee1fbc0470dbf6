package exercise_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios/exercise"
	"schedlab/sim"
)

func TestPoliciesHaveDistinctRoundStartTimes(t *testing.T) {
	for seed, policyNames := range [][]string{
		{"fcfs"},
		{"fcfs", "easy"},
		{"fcfs", "sjf", "easy", "conservative"},
		{"conservative", "pdc"},
		{"easy", "easy:order=priority"},
	} {
		request := exercise.Request{Seed: uint64(seed), NodeCount: 4, JobCount: 6, Policies: policyNames}
		generator, err := exercise.NewGenerator(t.Context(), &exercise.Templates[0], request, policies.Builtin())
		testkit.RequireNoError(t, err)
		generatedExercise, err := generator.Generate(t.Context(), exercise.Student{})
		testkit.RequireNoError(t, err)
		keyText, err := generatedExercise.FormatAnswerKey(t.Context())
		testkit.RequireNoError(t, err)
		key, err := exercise.NewAnswerKey(testkit.ParseScenario(t, keyText), exercise.KeyOptions{})
		testkit.RequireNoError(t, err)
		_, err = key.ValidateAnswers(t.Context())
		testkit.RequireNoError(t, err)
		startsByPolicy, distinctSchedules := map[string]string{}, map[string]bool{}
		for _, question := range key.Questions {
			startsByPolicy[question.Policy.String()] += fmt.Sprint(question.Start, " ")
			if question.Start%(10*sim.Second) != 0 {
				t.Errorf("%s = %v, expected a multiple of 10s", question.FormatSubject(), question.Start)
			}
		}
		for _, startTimes := range startsByPolicy {
			distinctSchedules[startTimes] = true
		}
		if len(distinctSchedules) != len(policyNames) || len(key.Questions) != 6*len(policyNames) {
			t.Errorf("start times = %v, expected a distinct list of 6 for each of %v", startsByPolicy, policyNames)
		}
	}
}

func TestAnswersAreMatchedByQuestion(t *testing.T) {
	key, err := exercise.NewAnswerKey(testkit.ParseScenario(t, `machine = { nodes = 1 }
job = [{ id = "A", runtime = 70 }, { id = "B", runtime = 10 }]
expect = [
  { job = "B", start = 70, end = 80 },
  { job = "B", at = 5, why = "nodes", state = "waiting" },
  { policy = "sjf", job = "B", start = 0 },
  { metric = "mean_wait", value = 35, within = 0.1 },
]`), exercise.KeyOptions{})
	testkit.RequireNoError(t, err)
	for answers, expected := range map[string]float64{
		`{ job = "B", start = "1:10" }, { policy = "EASY", job = "B", end = "1m20s" }`: 2,
		`{ job = "B", start = 70, end = "soon" }`:                                      1,
		`{ job = "B", start = 70 }, { job = "B", start = 0 }`:                          0,
		`{ job = "B", start = 0 }, { policy = "sjf", job = "B", start = 0 }`:           1,
		`{ job = "B", start = "?" }, { job = "A", start = 70 }`:                        0,
		`{ job = "B", at = "5s", why = "Nodes", state = "waiting" }`:                   2,
		`{ job = "B", at = 6, why = "nodes", state = "waiting" }`:                      0,
		`{ metric = "mean_wait", value = 37 }`:                                         1,
		`{ metric = "mean_wait", value = 50, within = 9 }`:                             0,
		`{ metric = "mean_wait", value = "?" }, { metric = "mean_wait", above = 0 }`:   0,
	} {
		path := filepath.Join(t.TempDir(), "answers.toml")
		testkit.RequireNoError(t, os.WriteFile(path, []byte("expect = ["+answers+"]"), 0o644))
		grade := key.GradeFile(t.Context(), path)
		if grade.EarnedPoints != expected || grade.MaxPoints != 6 || grade.Error != "" {
			t.Errorf("grade of %s = %+v, expected %v of 6", answers, grade, expected)
		}
	}
}
