package tui

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/scenarios/lessons"
	"schedlab/scenarios/quiz"
	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/ui/tui/engine"
)

const quizScenario = labScenario + `
[[event]]
at = 10
do = [{ ask = "Does C start?", choice = "start('C') == now" }, "select C", "say It ends before B's reservation."]
[[event]]
at = 20
do = [{ ask = "When does B start?", time = "start('B')" }]
[[event]]
at = 100
do = [{ ask = "Which job starts?", job = "next_started(now)" }, "compare fcfs", "say First line.\nSecond line."]
[[event]]
at = 250
do = ["zoom 1h", "say The end."]
`

// openLesson opens a built-in lesson at its start, on a screen of 80×24.
func openLesson(t *testing.T, lessonName string) driver {
	t.Helper()
	options := Options{At: sim.Never, Width: 80, Height: 24, Profile: colorprofile.NoTTY}
	model, err := New(t.Context(), testkit.OpenScenario(t, lessonName), options)
	testkit.RequireNoError(t, err)
	return driver{t, model}
}

func TestQuestionsShowVerdictsAndScore(t *testing.T) {
	openWorkbench(t, quizScenario, 5*sim.Second).
		pressKeys("right").assertContains("(1/3) Does C start?", "1 yes   2 no", "1-2 answer").
		assertOmits("backfilled").
		pressKeys("space").assertContains("Answer the question first").
		pressKeys("3").assertContains("Does C start?").
		pressKeys("2").assertContains("✗ Incorrect: no. The answer is yes.", "It ends before B's", "Job C: running").
		pressKeys("right", "100", "enter").assertContains(`"100" has no unit`, "When does B start?").
		pressKeys("100s", "enter").assertContains("✓ Correct: 1:40.", "Job B is waiting. Needs 7 nodes").
		runCommand("goto 10").pressKeys("1").assertContains("Correct: yes. Only the first attempt is scored.").
		runCommand("goto 100").pressKeys("esc", "down", "enter").assertContains(":answer B").
		pressKeys("enter").assertContains("Correct: B.", "▌ First line.", "▌ Second line.", "fcfs · mean wait").
		assertOmits("Score").
		pressKeys("end").assertContains("The end.", "Score: 2 of 3 correct.")
}

func TestClickSelectsChoice(t *testing.T) {
	d := openWorkbench(t, quizScenario, 10*sim.Second)
	rowIndex := slices.IndexFunc(d.model.screen.lines,
		func(line string) bool { return strings.Contains(line, "1 yes") })
	d.clickAt(5, rowIndex).assertContains("Correct: yes.")
}

func TestExportHidesDecisionsOfOpenQuestion(t *testing.T) {
	path := filepath.Join(t.TempDir(), "question.svg")
	openLesson(t, "two-backfills").runCommand("goto 8m").runCommand("export " + path)
	content, err := os.ReadFile(path)
	testkit.RequireNoError(t, err)
	for label, isExpected := range map[string]bool{
		"4 waiting jobs": true, "F: size 1, limit 12m": true, "A planned": true, "F planned": false, "reserved": false,
	} {
		if strings.Contains(string(content), label) != isExpected {
			t.Errorf("presence of %q = %v, expected %v", label, !isExpected, isExpected)
		}
	}
}

func TestQuestionListsWaitingJobsWhileRunningJobIsSelected(t *testing.T) {
	openLesson(t, "two-backfills").runCommand("goto 8m").
		assertContains("Which jobs start?", "Job D", " B      6    6m ", " E      2    6m ").
		assertOmits("reason is hidden")
}

func TestQuestionHidesPreemptions(t *testing.T) {
	openLesson(t, "preemption-cascade").runCommand("goto 8m").
		assertContains("Queue 1 · running 2", "total free: 4 CPUs").assertOmits("✗", "lose").
		pressKeys("right").assertContains("✗")
}

func TestComparisonTitleRetainsDistinctParameters(t *testing.T) {
	openLesson(t, "mlfq").runCommand("goto 45").
		assertContains("mlfq:…boost=20 · mean wait", "boost=20: started at 0", "mlfq:…: waiting")
}

func TestPickerSearchShowsEachHeadingOnce(t *testing.T) {
	isolateFiles(t)
	screen := openLesson(t, "convoy").pressKeys("o", "gpu").getScreen()
	if headingCount := strings.Count(screen, "Kubernetes and GPUs"); headingCount != 1 {
		t.Errorf("heading count = %d, expected 1 in:\n%s", headingCount, screen)
	}
}

func TestRevealedQuestionScoresZero(t *testing.T) {
	openWorkbench(t, quizScenario, 10*sim.Second).pressKeys("right").assertContains("› Answer: yes.").
		pressKeys("end").assertContains("Score: 0 of 3 correct, 2 not attempted.").
		runCommand("answer 1").assertContains("no checked question is open")
}

func TestAnswerFollowsUserChanges(t *testing.T) {
	d := openWorkbench(t, quizScenario, 15*sim.Second)
	d.runCommand("cancel A").runCommand("goto 20").runCommand("answer 15s").assertContains("Correct: 0:15.").
		pressKeys("u").runCommand("cancel B").runCommand("goto 20").pressKeys("right").
		assertContains("the question has no answer in this run").assertOmits("When does B start?")
}

func TestRestartPreservesOpenQuestion(t *testing.T) {
	openWorkbench(t, quizScenario, 10*sim.Second).runCommand("restart fcfs").assertContains("Does C start?").
		pressKeys("2").assertContains("Correct: no.", "Written without your changes")
}

func TestSeekAppliesCuesAsPlayback(t *testing.T) {
	d := openWorkbench(t, quizScenario, 0)
	getSpan := func() sim.Time {
		grid := d.model.frame.MainRun().Chart.Raster.Viewport
		return grid.To - grid.From
	}
	d.pressKeys("end").assertContains("fcfs · mean wait", "The end.")
	if span := getSpan(); span < sim.Hour {
		t.Errorf("span after end: expected 1h, actual %v", span)
	}
	d.runCommand("goto 20").assertContains("When does B start?", "Job C").assertOmits("fcfs")
	if span := getSpan(); span >= sim.Hour {
		t.Errorf("span before the zoom cue: expected the automatic one, actual %v", span)
	}
	d.runCommand("zoom 2h").runCommand("goto 50")
	if span := getSpan(); span < 2*sim.Hour {
		t.Errorf("span after a seek that crosses no zoom cue: expected the user's 2h, actual %v", span)
	}
}

func TestRecordingPreservesQuestions(t *testing.T) {
	isolateFiles(t)
	openWorkbench(t, quizScenario, 0).runCommand("save quiz.toml").runCommand("open quiz.toml").
		runCommand("goto 100").runCommand("answer b").assertContains("Correct: B.", "▌ Second line.", "fcfs · mean")
}

func TestPickerShowsProgressThatOnlyInteractiveSessionsStore(t *testing.T) {
	isolateFiles(t)
	openLesson(t, "convoy").runCommand("goto 8").pressKeys("17", "enter").assertContains("Correct").
		pressKeys("o").assertContains("Lessons · 0 of", "▸  3 convoy").assertOmits("started")

	scenario := testkit.OpenScenario(t, "convoy")
	openScenario := func() (*scenarios.Scenario, sim.Time, error) { return scenario, 0, nil }
	model := newModel(t.Context(), openScenario, Options{}, engine.Config{IsRealTime: true})
	for _, commandText := range []string{"goto 8", "answer 17", "goto 25", "answer 4"} {
		model.submitRequest(engine.RunCommand{Text: commandText})
	}
	testkit.RequireNoError(t, model.waitUntilIdle())
	testkit.RequireNoError(t, model.client.engine.Close())

	openLesson(t, "convoy").pressKeys("o").assertContains("Lessons · 1 of", "✓ 1/2", "▸  4 sjf-or-srtf").
		pressKeys("overtake process").assertContains("sjf-or-srtf").assertOmits("quantum").
		pressKeys("zz").assertContains(`Nothing matches "overtake processzz"`)
}

func TestResumedSessionRetainsScore(t *testing.T) {
	isolateFiles(t)
	runSession := func(name string, commandTexts ...string) driver {
		openScenario := func() (*scenarios.Scenario, sim.Time, error) {
			scenario, err := scenarios.Open(name, policies.Builtin())
			return scenario, 0, err
		}
		options := Options{Width: 80, Height: 24, Profile: colorprofile.NoTTY}
		model := newModel(t.Context(), openScenario, options, engine.Config{IsRealTime: true})
		for _, commandText := range commandTexts {
			model.submitRequest(engine.RunCommand{Text: commandText})
		}
		testkit.RequireNoError(t, model.waitUntilIdle())
		testkit.RequireNoError(t, model.client.engine.Close())
		return driver{t, model}
	}
	runSession("convoy", "goto 8", "answer 17")
	sessions, err := replay.ListSavedSessions()
	testkit.RequireNoError(t, err)
	runSession(sessions[0].Path, "goto 25", "answer 4", "goto end").assertContains("Score: 1 of 2 correct.")
	runSession("convoy", "goto 25", "answer 4", "goto end").assertContains("Score: 0 of 2 correct, 1 not attempted.")
}

// lessonAnswersPath has one line for each built-in question: the lesson, the answer and the question, between tabs.
var lessonAnswersPath = filepath.Join("testdata", "lesson_answers.tsv")

func formatLessonAnswers(t *testing.T) string {
	t.Helper()
	var lines strings.Builder
	for _, lessonName := range lessons.ListNames() {
		scenario := testkit.OpenScenario(t, lessonName)
		for _, question := range quiz.ListQuestions(scenario) {
			solution, err := quiz.Solve(t.Context(), scenario, question)
			testkit.RequireNoError(t, err)
			fmt.Fprintf(&lines, "%s\t%s\t%s\n", lessonName, solution, strings.ReplaceAll(question.Text, "\n", " "))
		}
	}
	return lines.String()
}

// The explanations are written for the answers in lessonAnswersPath, so review them after running with -update.
func TestGoldenAnswersEarnFullScoreInEveryLesson(t *testing.T) {
	if *shouldUpdateGolden {
		writeFile(t, lessonAnswersPath, formatLessonAnswers(t))
	}
	content, err := os.ReadFile(lessonAnswersPath)
	testkit.RequireNoError(t, err)
	answersByLesson := map[string][]string{}
	for line := range strings.Lines(string(content)) {
		fields := strings.Split(line, "\t")
		answersByLesson[fields[0]] = append(answersByLesson[fields[0]], fields[1])
	}
	for _, lessonName := range lessons.ListNames() {
		t.Run(lessonName, func(t *testing.T) {
			d, answers := openLesson(t, lessonName), answersByLesson[lessonName]
			events, questions := d.model.frame.Scenario.Events, quiz.ListQuestions(d.model.frame.Scenario)
			if len(questions) == 0 || len(questions) != len(answers) {
				t.Fatalf("%d questions and %d answers; expected equal counts above 0", len(questions), len(answers))
			}
			for questionIndex, question := range questions {
				d.seekThroughCaptions(question.At).typeAnswer(answers[questionIndex]).assertContains("✓ Correct")
			}
			if lastCueTime := events[len(events)-1].At; lastCueTime > d.model.Now() {
				d.seekThroughCaptions(lastCueTime)
			}
			d.stepThroughCaptions().assertContains(fmt.Sprintf("Score: %d of %[1]d correct.", len(questions)))
		})
	}
}

// seekThroughCaptions seeks to targetTime, unless that is the current time, and calls stepThroughCaptions.
func (d driver) seekThroughCaptions(targetTime sim.Time) driver {
	if d.model.Now() != targetTime {
		d.applyRequest(engine.Seek{To: targetTime})
	}
	return d.stepThroughCaptions()
}

// stepThroughCaptions closes any dialog, and steps to the next question or the last caption at the current time.
func (d driver) stepThroughCaptions() driver {
	for d.model.dialog != nil || d.model.frame.Narration.HasPendingCues && !d.model.frame.Narration.IsQuestion {
		if d.model.dialog != nil {
			d.pressKeys("esc")
		} else {
			d.pressKeys("right")
		}
	}
	return d
}

// typeAnswer presses the digit of the choice answerText or, for another kind of question, types it at the prompt.
func (d driver) typeAnswer(answerText string) driver {
	d.t.Helper()
	question := d.model.frame.Narration.Question
	if question == nil {
		d.t.Fatalf("no checked question is open:\n%s", d.getScreen())
	}
	if question.Choices != nil {
		return d.pressKeys(strconv.Itoa(slices.Index(question.Choices, answerText) + 1))
	}
	return d.pressKeys("enter", answerText, "enter")
}
