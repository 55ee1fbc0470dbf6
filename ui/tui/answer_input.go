package tui

import (
	"strconv"

	"schedlab/scenarios/command"
	"schedlab/ui/tui/engine"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// answerPrefix begins the command that answers a checked question.
const answerPrefix = "answer "

// acceptAnswer handles enter. It opens the prompt for a checked question, and reveals the answer of an unchecked
// question.
func acceptAnswer(m *Model, currentFrame *frame.Frame) {
	if question := currentFrame.Narration.Question; question != nil {
		openPrompt(m, answerPrefix+question.SelectedJobID)
	} else {
		m.submitRequest(engine.RevealAnswer{})
	}
}

// handleAnswerDigit selects a choice of the open question, or opens the prompt with key. It ignores any other key.
func handleAnswerDigit(m *Model, key string) {
	digit, err := strconv.Atoi(key)
	if err != nil {
		return
	}
	m.awaitFrame(true, func(currentFrame *frame.Frame) {
		switch question := currentFrame.Narration.Question; {
		case question == nil:
		case question.Kind != command.AnswerChoice:
			openPrompt(m, answerPrefix+key)
		case digit >= 1 && digit <= len(question.Choices):
			m.runCommand(answerPrefix + question.Choices[digit-1])
		}
	})
}

// listQuestionHints returns the key hints while a question is open.
func listQuestionHints(currentFrame *frame.Frame) []widget.KeyHint {
	question := currentFrame.Narration.Question
	selectHint := widget.KeyHint{Key: "↑↓", Action: "select a job"}
	revealHint := widget.KeyHint{Key: "→", Action: "reveal"}
	switch {
	case question == nil:
		return []widget.KeyHint{selectHint, {Key: "enter", Action: "reveal"}, {Key: "space", Action: "reveal and play"}}
	case question.Kind == command.AnswerChoice:
		digitRange := "1-" + strconv.Itoa(len(question.Choices))
		return []widget.KeyHint{{Key: digitRange, Action: "answer"}, revealHint, selectHint}
	case question.Kind == command.AnswerJobs:
		return []widget.KeyHint{selectHint, {Key: "enter", Action: "answer, or type ids"}, revealHint}
	}
	return []widget.KeyHint{{Key: "0-9", Action: "type " + describeNumericAnswer(currentFrame)}, revealHint, selectHint}
}

// describeNumericAnswer returns the format of the open question's time, duration or number.
func describeNumericAnswer(currentFrame *frame.Frame) string {
	switch answerKind, clock := currentFrame.Narration.Question.Kind, currentFrame.Clock(); {
	case answerKind == command.AnswerNumber || clock.IsUnitless:
		return "a number"
	case answerKind == command.AnswerDuration:
		return "a duration (90s, 1h5m)"
	case clock.HasDates():
		return "a time of day (14:30)"
	}
	return "a time (90s, 1h5m)"
}
