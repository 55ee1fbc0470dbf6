package quiz

import "fmt"

// A Score counts the outcomes of a scenario's checked questions.
type Score struct {
	// AttemptedCount includes the revealed questions.
	QuestionCount, AttemptedCount, CorrectCount int
}

// IsComplete reports whether there are questions, and each has an outcome.
func (s Score) IsComplete() bool { return s.QuestionCount > 0 && s.AttemptedCount >= s.QuestionCount }

// String returns "2 of 3 correct", followed by the number of questions without an outcome.
func (s Score) String() string {
	scoreText := fmt.Sprintf("%d of %d correct", s.CorrectCount, s.QuestionCount)
	if !s.IsComplete() {
		scoreText += fmt.Sprintf(", %d not attempted", s.QuestionCount-s.AttemptedCount)
	}
	return scoreText
}

// addQuestion counts a question. outcome is empty if it has not been attempted.
func (s *Score) addQuestion(outcome Outcome) {
	s.QuestionCount++
	if outcome != "" {
		s.AttemptedCount++
	}
	if outcome == Correct {
		s.CorrectCount++
	}
}
