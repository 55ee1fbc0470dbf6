package frame

import (
	"schedlab/scenarios/command"
	"schedlab/scenarios/quiz"
)

// Narration is the state of the scenario's captions and questions.
type Narration struct {
	// Text is the caption or, if IsQuestion is set, the question. It may have several lines.
	Text       string
	IsQuestion bool
	// Question is nil unless a checked question is open.
	Question *Question
	// Verdict is the result of the question that Text explains, or the zero value.
	Verdict quiz.Verdict
	// ScoreText is empty until the last caption of a scenario in which a question was attempted.
	ScoreText string
	// IsExpired reports that the caption's time is more than an eighth of the chart's span before Now.
	IsExpired bool
	// HasPendingCues reports that a step shows another cue at the same simulation time.
	HasPendingCues bool
	// HidesDecisions reports that the frame omits the policy's decisions at Now, because a question is open or pending.
	HidesDecisions bool
	// LongestText is the scenario's longest caption or question, and HasCheckedQuestions reports whether a verdict may
	// precede it. They determine the minimum height of the caption area.
	LongestText         string
	HasCheckedQuestions bool
}

// A Question describes the input that a checked question accepts.
type Question struct {
	Kind command.AnswerKind
	// Choices is nil unless Kind is command.AnswerChoice.
	Choices []string
	// SelectedJobID is the job that the user has selected since a question of command.AnswerJobs opened, or "".
	SelectedJobID string
}
