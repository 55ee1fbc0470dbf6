// Package quiz computes the answers of a scenario's checked questions, grades a student's answers, and stores the
// progress in the built-in lessons.
package quiz

import (
	"context"

	"schedlab/scenarios"
	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/sim"
)

// A Question is an event that prompts for an answer, and defines the correct answer.
type Question struct {
	At       sim.Time
	Position config.Position
	Text     string
	Answer   *command.AnswerSpec
}

// ConvertEvent returns the checked question of event, or false if event has no checked question.
func ConvertEvent(event scenarios.Event) (Question, bool) {
	effect, _ := event.Effect.(command.AskQuestion)
	return Question{At: event.At, Position: event.Position, Text: effect.Text, Answer: effect.Answer},
		effect.Answer != nil
}

// ListQuestions returns the checked questions of scenario, in order of time.
func ListQuestions(scenario *scenarios.Scenario) []Question {
	var questions []Question
	for _, event := range scenario.Events {
		if question, isChecked := ConvertEvent(event); isChecked {
			questions = append(questions, question)
		}
	}
	return questions
}

// CheckQuestions returns one result for each checked question of scenario. A result passes if its question has an
// answer.
func CheckQuestions(ctx context.Context, scenario *scenarios.Scenario) ([]scenarios.CheckResult, error) {
	var checkResults []scenarios.CheckResult
	for _, question := range ListQuestions(scenario) {
		solution, err := Solve(ctx, scenario, question)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		checkResult := scenarios.CheckResult{
			Position: question.Position.String(),
			Policy:   scenario.Policy.String(),
			Subject:  "question at " + scenario.Model.Clock.Format(question.At),
			Expected: "an answer",
			Actual:   "none",
			Passed:   err == nil,
		}
		if err == nil {
			checkResult.Actual = solution.String()
		} else {
			checkResult.Explanation = err.Error()
		}
		checkResults = append(checkResults, checkResult)
	}
	return checkResults, nil
}
