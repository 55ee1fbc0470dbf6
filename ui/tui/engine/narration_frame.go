package engine

import (
	"fmt"
	"slices"

	"schedlab/scenarios/command"
	"schedlab/scenarios/quiz"
	"schedlab/sim"
	"schedlab/ui/tui/frame"
)

// outdatedSuffix follows a caption from the scenario file, if the user has changed the run before it.
const outdatedSuffix = " (Written without your changes.)"

func buildNarration(c *controller) frame.Narration {
	narrationState, scenario := &c.narration, c.document.getScenario()
	questions := quiz.ListQuestions(scenario)
	visibleNarration := frame.Narration{
		Text:                narrationState.caption,
		IsQuestion:          narrationState.isQuestionOpen(),
		Verdict:             narrationState.verdict,
		ScoreText:           formatFinalScore(c, questions),
		IsExpired:           c.getSession().Now()-narrationState.shownAt > c.viewport.span/8,
		HasPendingCues:      len(narrationState.pendingCues) > 0,
		HidesDecisions:      narrationState.hidesDecisions(),
		HasCheckedQuestions: len(questions) > 0,
	}
	if visibleNarration.IsQuestion {
		visibleNarration.Text = narrationState.question.Text
	}
	if answer := narrationState.question.Answer; answer != nil {
		visibleNarration.Text = fmt.Sprintf("(%d/%d) %s", slices.Index(questions, narrationState.question)+1,
			len(questions), visibleNarration.Text)
		visibleNarration.Question = &frame.Question{Kind: answer.Kind, Choices: answer.Choices}
		if answer.Kind == command.AnswerJobs && c.selection.revision != narrationState.selectionRevision {
			visibleNarration.Question.SelectedJobID = c.selection.jobID
		}
	}
	if visibleNarration.Text != "" && !narrationState.reflectsUserChanges &&
		c.document.hasUserChanges(narrationState.shownAt) {
		visibleNarration.Text += outdatedSuffix
	}
	for _, event := range scenario.Events {
		if eventText := event.GetNarrationText(); len(eventText) > len(visibleNarration.LongestText) {
			visibleNarration.LongestText = eventText
		}
	}
	if visibleNarration.LongestText != "" && c.document.hasUserChanges(sim.Never) {
		visibleNarration.LongestText += outdatedSuffix
	}
	return visibleNarration
}

// formatFinalScore returns "" while narration remains, if no question was attempted, and in unattended mode.
func formatFinalScore(c *controller, questions []quiz.Question) string {
	score := c.attempts.ComputeScore(questions)
	if score.AttemptedCount == 0 || c.loop.config.IsUnattended || c.narration.isQuestionOpen() {
		return ""
	}
	_, laterEvents := splitEvents(c.document.getScenario(), c.getSession().Now()+1)
	if slices.ContainsFunc(c.narration.pendingCues, hasNarrationText) ||
		slices.ContainsFunc(laterEvents, hasNarrationText) {
		return ""
	}
	scoreText := "Score: " + score.String() + "."
	if _, isLesson := c.document.findOpenLesson(); isLesson && score.IsComplete() {
		scoreText += " Press o for the next lesson."
	}
	return scoreText
}
