package quiz

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"schedlab/scenarios/command"
	"schedlab/sim"
)

// An Outcome is the result of one attempt at a question.
type Outcome string

// The outcomes. Progress files store these values.
const (
	Correct   Outcome = "correct"
	Incorrect Outcome = "incorrect"
	// Revealed means that the student displayed the answer without an attempt.
	Revealed Outcome = "revealed"
)

// A Verdict is an outcome, with a sentence that states the correct answer.
type Verdict struct {
	Outcome Outcome
	Text    string
}

// A TimeParser parses a simulation time.
type TimeParser func(answerText string) (sim.Time, error)

// Reveal returns the verdict of a question that the student has not attempted.
func (s *Solution) Reveal() Verdict {
	return Verdict{Outcome: Revealed, Text: "Answer: " + s.String() + "."}
}

// Grade compares answerText with the correct answer. It returns an error if answerText is not of the question's
// kind, which does not count as an attempt.
func (s *Solution) Grade(answerText string, parseTime TimeParser) (Verdict, error) {
	parsedAnswer, err := s.parseAnswer(strings.TrimSpace(answerText), parseTime)
	if err != nil {
		return Verdict{}, err
	}
	studentText, correctText := s.formatAnswer(parsedAnswer, false), s.String()
	switch {
	case !s.isCorrect(parsedAnswer):
		verdictText := "Incorrect: " + studentText + ". The answer is " + correctText + "."
		return Verdict{Outcome: Incorrect, Text: verdictText}, nil
	case s.formatAnswer(parsedAnswer, true) != correctText && studentText != correctText:
		verdictText := "Correct: " + studentText + ". The exact answer is " + correctText + "."
		return Verdict{Outcome: Correct, Text: verdictText}, nil
	}
	return Verdict{Outcome: Correct, Text: "Correct: " + correctText + "."}, nil
}

func (s *Solution) isCorrect(parsedAnswer answer) bool {
	// roundingError is half of the clock's resolution, in seconds.
	const roundingError = 5e-7
	spec, expectedAnswer := s.question.Answer, s.correctAnswer
	magnitude := expectedAnswer.number
	switch spec.Kind {
	case command.AnswerJobs:
		return slices.Equal(parsedAnswer.jobIDs, expectedAnswer.jobIDs)
	case command.AnswerChoice:
		return parsedAnswer.number == expectedAnswer.number
	case command.AnswerTime:
		magnitude -= s.question.At.Seconds() // The tolerance does not depend on the origin of the clock.
	default:
	}
	return math.Abs(parsedAnswer.number-expectedAnswer.number) <= spec.Tolerance*math.Abs(magnitude)+roundingError
}

func (s *Solution) parseAnswer(answerText string, parseTime TimeParser) (answer, error) {
	switch spec := s.question.Answer; {
	case spec.Kind == command.AnswerJobs:
		return s.parseJobIDs(answerText)
	case spec.Kind == command.AnswerChoice:
		return parseChoice(answerText, spec.Choices)
	case spec.Kind == command.AnswerNumber || s.scenario.Model.Clock.IsUnitless:
		return parseNumber(answerText)
	case spec.Kind == command.AnswerDuration:
		return parseSeconds(answerText, sim.ParseTime)
	}
	return parseSeconds(answerText, parseTime)
}

// parseJobIDs parses answerText as ids separated by commas, spaces or "and", or as the keyword none.
func (s *Solution) parseJobIDs(answerText string) (answer, error) {
	if answerText == s.formatAnswer(s.correctAnswer, false) {
		return s.correctAnswer, nil // An id may contain a separator.
	}
	if jobID, isFound := s.resolveJobID(answerText); isFound {
		return answer{jobIDs: []string{jobID}}, nil
	}
	if strings.EqualFold(answerText, noJobsText) {
		return answer{}, nil
	}
	var jobIDs []string
	isSeparator := func(char rune) bool { return unicode.IsSpace(char) || strings.ContainsRune(",;&+", char) }
	for token := range strings.FieldsFuncSeq(answerText, isSeparator) {
		if jobID, isFound := s.resolveJobID(token); isFound {
			jobIDs = append(jobIDs, jobID)
		} else if !strings.EqualFold(token, "and") {
			return answer{}, s.scenario.NewUnknownJobError(token)
		}
	}
	if len(jobIDs) == 0 {
		return answer{}, errors.New("expected the ids of jobs, or " + noJobsText)
	}
	return answer{jobIDs: sortJobIDs(jobIDs)}, nil
}

// resolveJobID returns the job id that equals token, preferring an exact match to a case-insensitive match.
func (s *Solution) resolveJobID(token string) (string, bool) {
	candidates := []string{token, strings.ToUpper(token), strings.ToLower(token)}
	if matchIndex := findIgnoringCase(s.correctAnswer.jobIDs, token); matchIndex >= 0 {
		candidates = slices.Insert(candidates, 1, s.correctAnswer.jobIDs[matchIndex])
	}
	for _, candidate := range candidates {
		if _, isFound := s.scenario.FindJob(candidate); isFound {
			return candidate, true
		}
	}
	return "", false
}

// parseChoice parses answerText as the text of a choice, its number, or a unique prefix, in that order of precedence.
func parseChoice(answerText string, choices []string) (answer, error) {
	if choiceIndex := findIgnoringCase(choices, answerText); choiceIndex >= 0 {
		return answer{number: float64(choiceIndex)}, nil
	}
	if number, err := strconv.Atoi(answerText); err == nil && number >= 1 && number <= len(choices) {
		return answer{number: float64(number - 1)}, nil
	}
	var matches []answer
	for choiceIndex, choice := range choices {
		if strings.HasPrefix(strings.ToLower(choice), strings.ToLower(answerText)) {
			matches = append(matches, answer{number: float64(choiceIndex)})
		}
	}
	if len(matches) != 1 {
		return answer{}, fmt.Errorf("%q is not one of the choices: enter a number from 1 to %d", answerText,
			len(choices))
	}
	return matches[0], nil
}

var groupedThousandsPattern = regexp.MustCompile(`^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)

// parseNumber parses answerText, with optional thousands separators or a decimal comma. It ignores the suffixes % and
// ×.
func parseNumber(answerText string) (answer, error) {
	digits := strings.TrimRight(answerText, "%xX× ")
	if groupedThousandsPattern.MatchString(digits) {
		digits = strings.ReplaceAll(digits, ",", "")
	}
	number, err := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return answer{}, fmt.Errorf("%q is not a number (examples: 12, 0.5)", answerText)
	}
	return answer{number: number}, nil
}

// parseSeconds parses answerText with parseTime. A nonzero number without a unit is rejected as ambiguous.
func parseSeconds(answerText string, parseTime TimeParser) (answer, error) {
	if unitlessAnswer, err := parseNumber(answerText); err == nil && unitlessAnswer.number != 0 {
		return answer{}, fmt.Errorf("%q has no unit: enter %[1]sh, %[1]sm, %[1]ss or %[1]sms", answerText)
	}
	parsedTime, err := parseTime(answerText)
	if err == nil && parsedTime == sim.Never {
		err = fmt.Errorf("%q is not a time (examples: 90s, 1h30m, 12:00)", answerText)
	}
	return answer{number: parsedTime.Seconds()}, err
}
