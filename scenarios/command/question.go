package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"schedlab/scenarios/config"
	"schedlab/sim/format"
)

// An AnswerKind is the value type of a checked question's answer.
type AnswerKind uint8

// The answer kinds.
const (
	AnswerJobs AnswerKind = iota
	AnswerTime
	AnswerDuration
	AnswerNumber
	AnswerChoice
)

const (
	// MaxChoiceCount is the number of digit keys that select a choice.
	MaxChoiceCount         = 9
	defaultAnswerTolerance = 0.01
	quizCommandName        = "quiz"
)

// An AnswerSpec defines the correct answer of a question.
type AnswerSpec struct {
	Kind AnswerKind
	// Expression is in the language of package condition.
	Expression string
	// Choices is nil unless Kind is AnswerChoice.
	Choices []string
	// Tolerance is the accepted relative error of a time, a duration or a number.
	Tolerance float64
}

var quizKeys = config.Keys[AskQuestion]{
	config.BindKey(config.KeyInfo{Name: "ask", Help: "the question"},
		readNarrationText, func(q *AskQuestion) *string { return &q.Text }),
	newExpressionKey("job", AnswerJobs, "an expression for the id of a job, or for a list of ids"),
	newExpressionKey("time", AnswerTime, "an expression for a simulation time"),
	newExpressionKey("duration", AnswerDuration, "an expression for a duration"),
	newExpressionKey("number", AnswerNumber, "an expression for a number"),
	newExpressionKey("choice", AnswerChoice, "an expression for a choice: its number, its text, or True for the first"),
	config.BindKey(config.KeyInfo{Name: "choices", Help: "2 to 9 texts; default yes and no"},
		readChoices, func(q *AskQuestion) *[]string { return &q.Answer.Choices }),
	config.BindKey(config.KeyInfo{Name: "within", Help: "the accepted relative error; default 0.01"},
		config.NewFloatParser(0, 1), func(q *AskQuestion) *float64 { return &q.Answer.Tolerance }),
}

var errAnswerKeyCount = errors.New("exactly one of job, time, duration, number and choice is required")

func newExpressionKey(keyName string, answerKind AnswerKind, help string) config.Key[AskQuestion] {
	setExpression := func(question *AskQuestion, rawValue config.Value) error {
		if question.Answer.Expression != "" {
			return errAnswerKeyCount
		}
		expression, err := rawValue.ParseString()
		question.Answer.Kind, question.Answer.Expression = answerKind,
			strings.TrimSpace(format.SanitizeText(expression))
		return err
	}
	return config.Key[AskQuestion]{KeyInfo: config.KeyInfo{Name: keyName, Help: help}, Set: setExpression}
}

func readNarrationText(rawValue config.Value) (string, error) {
	text, err := rawValue.ParseString()
	return sanitizeLines(text), err
}

// sanitizeLines applies format.SanitizeText to each line of text, and trims it. Line breaks are preserved.
func sanitizeLines(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSpace(format.SanitizeText(line)))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func readChoices(rawValue config.Value) ([]string, error) {
	if choiceCount := len(rawValue.ListItems()); choiceCount < 2 || choiceCount > MaxChoiceCount {
		return nil, fmt.Errorf("expected 2 to %d choices, not %d", MaxChoiceCount, choiceCount)
	}
	var choices []string
	for _, choiceValue := range rawValue.ListItems() {
		choice, err := choiceValue.ParseString()
		if err != nil {
			return nil, err
		}
		choice = strings.TrimSpace(format.SanitizeText(choice))
		isEqual := func(earlierChoice string) bool { return strings.EqualFold(earlierChoice, choice) }
		if choice == "" || slices.ContainsFunc(choices, isEqual) {
			return nil, fmt.Errorf("choice %d, %q, is empty or a duplicate", len(choices)+1, choice)
		}
		choices = append(choices, choice)
	}
	return choices, nil
}

func parseQuiz(_ Environment, cmd *Command) (Effect, error) {
	args, err := config.ParseArgs(cmd.Arguments, cmd.Position)
	if err != nil {
		return nil, err
	}
	if len(args.Positional) > 0 {
		return nil, fmt.Errorf(`%q is not key=value (example: quiz ask="When does B start?" time="start('B')")`,
			args.Positional[0])
	}
	answer := &AnswerSpec{Tolerance: defaultAnswerTolerance}
	question := AskQuestion{Answer: answer}
	if err := quizKeys.ReadTable(&question, args.Fields); err != nil {
		return nil, err
	}
	switch {
	case question.Text == "":
		return nil, errors.New("ask is required: the text of the question")
	case answer.Expression == "":
		return nil, errAnswerKeyCount
	case answer.Choices != nil && answer.Kind != AnswerChoice:
		return nil, errors.New("choices requires choice")
	case args.Fields.Has("within") && (answer.Kind == AnswerChoice || answer.Kind == AnswerJobs):
		return nil, errors.New("within requires time, duration or number")
	case answer.Choices == nil && answer.Kind == AnswerChoice:
		answer.Choices = []string{"yes", "no"}
	}
	return question, nil
}

// ConvertToText returns the command text of rawValue, an element of an event's do list. A table contains the keys of a
// quiz command.
func ConvertToText(rawValue config.Value) string {
	if rawValue.Kind != config.Nested {
		return rawValue.Text
	}
	arguments := []string{quizCommandName}
	for _, field := range rawValue.Table {
		arguments = append(arguments, field.Key+"="+field.Value.FormatInline())
	}
	return strings.Join(arguments, " ")
}
