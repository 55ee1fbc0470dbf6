package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"schedlab/scenarios/lessons"
	"schedlab/scenarios/quiz"
)

// RevealAnswer closes the open question without an attempt, and shows the decisions that it has hidden.
type RevealAnswer struct{}

func (RevealAnswer) applyToController(c *controller) error {
	if c.narration.isQuestionOpen() {
		c.revealAnswer()
	} else {
		c.postStatus("No question is open. Press ? for the keys.")
	}
	return nil
}

// revealAnswer closes the open question. If the user has selected a job for an unchecked question, it reports the job's
// state.
func (c *controller) revealAnswer() {
	narrationState := &c.narration
	if narrationState.question.Answer != nil {
		c.postError(gradeQuestion(c, func(solution *quiz.Solution) (quiz.Verdict, error) {
			return solution.Reveal(), nil
		}))
		return
	}
	narrationState.question = quiz.Question{}
	narrationState.readingDelay = 0
	if state := c.getMainState(); c.selection.revision != narrationState.selectionRevision && state.outcome.Job != nil {
		c.postStatus("You selected " + c.selection.jobID + ", which is " + state.outcome.State.String() + ". " +
			state.formatSelectedReason())
	}
	c.runPendingCues()
}

// answerQuestion executes the answer command. If answerText is invalid, the question remains open.
func answerQuestion(c *controller, answerText string) error {
	if c.narration.question.Answer == nil {
		return errors.New("no checked question is open")
	}
	return gradeQuestion(c, func(solution *quiz.Solution) (quiz.Verdict, error) {
		return solution.Grade(answerText, c.document.parseTime)
	})
}

// gradeQuestion solves the open question for the run with the user's changes, and closes the question with the verdict
// of gradeAnswer.
func gradeQuestion(c *controller, gradeAnswer func(*quiz.Solution) (quiz.Verdict, error)) error {
	question := c.narration.question
	solution, err := quiz.Solve(c.loop.requestCtx, c.document.getScenario(), question)
	if errors.Is(err, context.Canceled) {
		c.postStatus(cancelledMessage)
		return nil
	} else if err != nil {
		c.narration.question = quiz.Question{}
		c.runPendingCues()
		return question.Position.WrapError("the question has no answer in this run", err)
	}
	verdict, err := gradeAnswer(solution)
	if err != nil {
		return err
	}
	var saveErr error
	if c.attempts.RecordOutcome(question, verdict.Outcome) {
		saveErr = errors.Join(saveProgress(c), c.autosaveSession(c.getSession().Now()))
	} else if verdict.Outcome != quiz.Revealed {
		verdict.Text += " Only the first attempt is scored."
	}
	return errors.Join(showVerdict(c, solution, verdict), saveErr)
}

// showVerdict closes the question, and shows verdict above its explanation: the next caption at the current time or,
// without such a caption, the simulator's reason.
func showVerdict(c *controller, solution *quiz.Solution, verdict quiz.Verdict) (err error) {
	narrationState := &c.narration
	narrationState.question = quiz.Question{}
	c.reportCaption(verdict.Text)
	textIndex := slices.IndexFunc(narrationState.pendingCues, hasNarrationText)
	hasCaption := textIndex >= 0 && !isQuestion(narrationState.pendingCues[textIndex])
	if hasCaption || textIndex < 0 {
		c.runPendingCues()
	}
	if !hasCaption {
		narrationState.caption, err = solution.ExplainAnswer(c.loop.requestCtx)
		narrationState.reflectsUserChanges = true
		if narrationState.caption != "" {
			c.reportCaption(narrationState.caption)
		}
	}
	narrationState.verdict = verdict
	narrationState.readingDelay = estimateReadingTime(verdict.Text + narrationState.caption)
	return err
}

// findOpenLesson returns the built-in lesson that is open, or false if the scenario is a file.
func (d *document) findOpenLesson() (lessons.Lesson, bool) {
	scenario := d.getScenario()
	lesson, isFound := lessons.Find(scenario.Name)
	return lesson, isFound && scenario.Path == "" && scenario.TracePath == ""
}

// saveProgress stores the attempts at a built-in lesson, if a user is at the terminal.
func saveProgress(c *controller) error {
	lesson, isLesson := c.document.findOpenLesson()
	if !isLesson || !c.loop.config.IsRealTime || c.loop.config.IsUnattended {
		return nil
	}
	questions := quiz.ListQuestions(c.document.getScenario().WithFirstInteractiveEvents(0))
	if err := quiz.SaveProgress(lesson, questions, &c.attempts); err != nil {
		return fmt.Errorf("cannot save the progress: %w", err)
	}
	return nil
}
