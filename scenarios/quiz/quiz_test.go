package quiz_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/scenarios/lessons"
	"schedlab/scenarios/quiz"
)

// baseScenario starts A at 0:00, backfills C and D at 2:00, and starts B at 10:00. The job huge is rejected.
const baseScenario = `
machine.nodes = 5
job = [
  { id = "A", nodes = 3, runtime = "10m", limit = "10m" },
  { id = "B", submit = "1m", nodes = 5, runtime = "5m", limit = "5m" },
  { id = "C", submit = "2m", nodes = 1, runtime = "6m", limit = "6m" },
  { id = "D", submit = "2m", nodes = 1, runtime = "6m", limit = "6m" },
  { id = "huge", nodes = 9, runtime = 1 },
]
`

// formatScenario returns baseScenario with a question at 2:00 that has the keys answerKeys.
func formatScenario(answerKeys string) string {
	return baseScenario + "[[event]]\nat = '2m'\ndo = [{ ask = 'Which?', " + answerKeys + " }]"
}

func solveQuestion(t *testing.T, answerKeys string) (*scenarios.Scenario, *quiz.Solution, error) {
	t.Helper()
	scenario := testkit.ParseScenario(t, formatScenario(answerKeys))
	solution, err := quiz.Solve(t.Context(), scenario, quiz.ListQuestions(scenario)[0])
	return scenario, solution, err
}

func TestGradeAcceptsEquivalentSpellings(t *testing.T) {
	for _, testCase := range []struct{ answerKeys, expected, correct, incorrect, invalid string }{
		{`job = "next_started(now)"`, "C and D", "d c|C,D|c and d|C, D, C", "C|B|none|A C D", "Z|and|,"},
		{`job = "next_started(now + 1)"`, "B", "b", "C", "7"},
		{`job = "[]"`, "none", "None", "A", ""},
		{`time = "start('B')"`, "10:00", "10m|600s|0:10:00|10 min|10m4s", "9m|10m6s|0", "10|soon"},
		{`time = "start('C', policy='fcfs')"`, "15:00", "15m", "2m", "15,0"},
		{`duration = "wait('B')", within = 0.2`, "9m", "9:00|8m|10m", "7m|11m", "9|-1m"},
		{`duration = "response('B')"`, "14m", "840s", "5m", "14"},
		{`duration = "wait('C')"`, "0s", "0|0m", "1s", "none"},
		{`number = "node('C') + queued"`, "4", "4|4.0", "3", "four|nan|inf"},
		{`number = "2880"`, "2880", "2,880|2880%", "2,88", "2 880 0"},
		{`number = "11 / 3"`, "3.67", "3.67|3,67|3.7x", "3.6", "1/3"},
		{`number = "11 / 3", within = 0`, "3.66666666667", "3.6666667", "3.67", ""},
		{`choice = "start('C') == now"`, "yes", "1|Y|YES", "2|n", "3|maybe"},
		{`choice = 1, choices = [2, 1]`, "2", "2", "1", "3"},
		{`choice = "state('A')", choices = ["cancelled", "completed"]`, "completed", "2|com", "ca", "c"},
	} {
		t.Run(testCase.answerKeys, func(t *testing.T) {
			scenario, solution, err := solveQuestion(t, testCase.answerKeys)
			testkit.RequireNoError(t, err)
			if actual := solution.String(); actual != testCase.expected {
				t.Errorf("answer: expected %q, actual %q", testCase.expected, actual)
			}
			answersByOutcome := map[quiz.Outcome]string{
				quiz.Correct: testCase.correct, quiz.Incorrect: testCase.incorrect, "": testCase.invalid,
			}
			for expected, answerTexts := range answersByOutcome {
				for answerText := range strings.SplitSeq(answerTexts, "|") {
					verdict, err := solution.Grade(answerText, scenario.Model.Clock.Parse)
					if verdict.Outcome != expected || (err != nil) != (expected == "") {
						t.Errorf("%q: expected outcome %q, actual %+v, %v", answerText, expected, verdict, err)
					}
				}
			}
		})
	}
}

func TestSolveRejectsQuestionWithoutAnswer(t *testing.T) {
	for answerKeys, expected := range map[string]string{
		`time = "start('huge')"`:                "never starts",
		`time = "start('Z')"`:                   `unknown job "Z"`,
		`time = "start('B'"`:                    "syntax error",
		`time = "-1"`:                           "is not a time",
		`number = "'B'"`:                        "expected a number",
		`number = "metric('mean_wiat')"`:        `did you mean "mean_wait"`,
		`number = "None"`:                       "not NoneType",
		`job = "3"`:                             "expected the id of a job",
		`job = "'Z'"`:                           `unknown job "Z"`,
		`choice = 3`:                            "nor a number from 1 to 2",
		`choice = "True", choices = "a, b, c"`:  "a bool requires 2 choices",
		`choice = "'c'", choices = ["a", "b"]`:  "neither the text of a choice",
		`time = "start('B', policy='no-such')"`: "no-such",
	} {
		if _, _, err := solveQuestion(t, answerKeys); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: expected an error with %q, actual %v", answerKeys, expected, err)
		}
	}
}

func TestLoaderRejectsInvalidQuestionKeys(t *testing.T) {
	for answerKeys, expected := range map[string]string{
		`within = 0.1`:                     "exactly one of job, time",
		`time = 1, number = 1`:             "exactly one of job, time",
		`tme = 1`:                          `did you mean "time"`,
		`time = 1, choices = ["a", "b"]`:   "choices requires choice",
		`choice = 1, within = 0.1`:         "within requires",
		`choice = 1, choices = ["a"]`:      "expected 2 to 9 choices",
		`choice = 1, choices = ["a", "A"]`: "duplicate",
	} {
		_, err := scenarios.Parse(formatScenario(answerKeys), config.Source{Name: "q.toml"}, policies.Builtin())
		if err == nil || !strings.Contains(err.Error(), expected) || !strings.HasPrefix(err.Error(), "q.toml:12") {
			t.Errorf("%s: expected an error at q.toml:12 with %q, actual %v", answerKeys, expected, err)
		}
	}
}

// FuzzQuestion checks that a question's printed answer is graded as correct. The input is its keys, then an answer.
func FuzzQuestion(f *testing.F) {
	seedTexts := []string{
		`job = "next_started(now)"|C and D`, `time = "start('B') / 7", within = 0|1:25.7`,
		`number = "metric('utilization')"|1,000.5%`, `choice = 2, choices = ["a b", 'c"d']|c`, `duration = 1e5|1d`,
	}
	testkit.FuzzText(f, seedTexts, 40, func(t *testing.T, fuzzInput string) {
		answerKeys, answerText, _ := strings.Cut(fuzzInput, "|")
		scenario, err := scenarios.Parse(formatScenario(answerKeys), config.Source{}, policies.Builtin())
		if err != nil {
			return
		}
		for _, question := range quiz.ListQuestions(scenario) {
			solution, err := quiz.Solve(t.Context(), scenario, question)
			if err != nil {
				continue
			}
			_, _ = solution.Grade(answerText, scenario.Model.Clock.Parse) // Any result is valid, except a panic.
			verdict, err := solution.Grade(solution.String(), scenario.Model.Clock.Parse)
			if verdict.Outcome != quiz.Correct {
				t.Errorf("the printed answer %q is not correct: %+v, %v", solution, verdict, err)
			}
		}
	})
}

func TestProgressRetainsCorrectOutcomeAndReplacesInvalidFile(t *testing.T) {
	stateDirectory := t.TempDir()
	t.Setenv("XDG_STATE_HOME", stateDirectory)
	lesson, _ := lessons.Find("convoy")
	questions := []quiz.Question{{Text: "first?"}, {Text: "second?"}, {Text: "third?"}}
	saveAndAssertScore := func(expected string, outcomes ...quiz.Outcome) {
		t.Helper()
		var attempts quiz.Attempts
		for questionIndex, outcome := range outcomes {
			attempts.RecordOutcome(questions[questionIndex], outcome)
		}
		testkit.RequireNoError(t, quiz.SaveProgress(lesson, questions, &attempts))
		if actual := quiz.LoadProgress(lesson).String(); actual != expected {
			t.Errorf("score: expected %q, actual %q", expected, actual)
		}
	}
	saveAndAssertScore("1 of 3 correct, 1 not attempted", quiz.Correct, quiz.Incorrect)
	saveAndAssertScore("2 of 3 correct", quiz.Revealed, quiz.Correct, quiz.Revealed)
	questions = questions[1:]
	saveAndAssertScore("1 of 2 correct")

	path := filepath.Join(stateDirectory, "schedlab", "progress", "convoy.json")
	testkit.RequireNoError(t, os.WriteFile(path, []byte(`{"questions": {"sec`), 0o600))
	saveAndAssertScore("0 of 2 correct, 1 not attempted", quiz.Incorrect)
}

func TestPolicyFileIsRelativeToScenario(t *testing.T) {
	directory := t.TempDir()
	script, err := os.ReadFile(filepath.Join(testkit.FindModuleRoot(), "examples", "policies", "fcfs.star"))
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, os.WriteFile(filepath.Join(directory, "mine.star"), script, 0o600))
	scenarioText := formatScenario(`time = "start('C', policy='mine.star')"`)
	scenario, err := scenarios.Parse(scenarioText, config.Source{Name: "q.toml", Dir: directory}, policies.Builtin())
	testkit.RequireNoError(t, err)
	checkResults, err := quiz.CheckQuestions(t.Context(), scenario)
	if err != nil || len(checkResults) != 1 || checkResults[0].Actual != "15:00" {
		t.Errorf("expected the answer 15:00, actual %+v with error %v", checkResults, err)
	}
}
