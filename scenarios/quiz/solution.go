package quiz

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/condition"
	"schedlab/scenarios/command"
	"schedlab/sim"
	"schedlab/sim/format"
)

// noJobsText is the keyword for the empty set of jobs.
const noJobsText = "none"

// An answer is the correct answer of a question, or a student's answer.
type answer struct {
	// jobIDs is set for command.AnswerJobs.
	jobIDs []string
	// number is a time or a duration in seconds, a plain number, or the index of a choice.
	number float64
}

// A Solution is a question with its correct answer in one scenario.
type Solution struct {
	question      Question
	scenario      *scenarios.Scenario
	correctAnswer answer
	// subjectJobID is the job whose reason explains the answer, or "".
	subjectJobID string
}

// Solve simulates scenario as far as the answer of question requires. It returns an error if there is no answer.
func Solve(ctx context.Context, scenario *scenarios.Scenario, question Question) (*Solution, error) {
	expression, err := condition.ParseAt(question.Answer.Expression, question.Position, scenario)
	if err != nil {
		return nil, err
	}
	expressionValue, err := expression.ComputeValue(ctx, scenario, question.At)
	if err != nil {
		return nil, err
	}
	solution := &Solution{question: question, scenario: scenario}
	solution.correctAnswer, err = solution.convertValue(expressionValue)
	if err != nil {
		return nil, fmt.Errorf("%.200s: %w", expression, err)
	}
	jobIDs := slices.Concat(solution.correctAnswer.jobIDs, expression.JobIDs())
	if len(jobIDs) > 0 && !expression.UsesOtherPolicies() {
		solution.subjectJobID = jobIDs[0]
	}
	return solution, nil
}

// convertValue converts expressionValue to an answer. It returns an error if the type does not match the question's
// kind.
func (s *Solution) convertValue(expressionValue condition.Value) (answer, error) {
	number, isNumber := expressionValue.(condition.Number)
	switch answerKind := s.question.Answer.Kind; {
	case math.IsNaN(float64(number)) || math.IsInf(float64(number), 0):
		return answer{}, errors.New("the value is undefined, because a job never starts or never ends")
	case answerKind == command.AnswerJobs:
		return s.convertJobIDs(expressionValue)
	case answerKind == command.AnswerChoice:
		return convertChoice(expressionValue, s.question.Answer.Choices)
	case !isNumber:
		return answer{}, fmt.Errorf("expected a number, not %v", expressionValue)
	case answerKind != command.AnswerNumber && (number < 0 || float64(number) > sim.MaxInputTime.Seconds()):
		return answer{}, fmt.Errorf("%v seconds is not a time from 0 to 1000 years", number)
	}
	return answer{number: float64(number)}, nil
}

func (s *Solution) convertJobIDs(expressionValue condition.Value) (answer, error) {
	jobIDs, isList := expressionValue.(condition.StringList)
	if !isList {
		return answer{}, fmt.Errorf("expected the id of a job in quotes, or a list of ids, not %v", expressionValue)
	}
	for _, jobID := range jobIDs {
		if _, isFound := s.scenario.FindJob(jobID); !isFound {
			return answer{}, s.scenario.NewUnknownJobError(jobID)
		}
	}
	return answer{jobIDs: sortJobIDs(jobIDs)}, nil
}

// sortJobIDs sorts jobIDs in place, and returns them without duplicates.
func sortJobIDs(jobIDs []string) []string {
	slices.Sort(jobIDs)
	return slices.Compact(jobIDs)
}

func convertChoice(value condition.Value, choices []string) (answer, error) {
	choiceIndex := -1
	switch value := value.(type) {
	case condition.Boolean:
		if len(choices) != 2 {
			return answer{}, fmt.Errorf("a bool requires 2 choices, not %d", len(choices))
		}
		choiceIndex = slices.Index([]condition.Boolean{true, false}, value)
	case condition.Number:
		if number := float64(value); number == math.Trunc(number) && number <= float64(len(choices)) && number > 0 {
			choiceIndex = int(number) - 1
		}
	case condition.StringList:
		if len(value) == 1 {
			choiceIndex = findIgnoringCase(choices, value[0])
		}
	}
	if choiceIndex < 0 {
		return answer{}, fmt.Errorf("%v is neither the text of a choice, nor a number from 1 to %d", value,
			len(choices))
	}
	return answer{number: float64(choiceIndex)}, nil
}

// findIgnoringCase returns the index of target in candidates, ignoring letter case, or -1.
func findIgnoringCase(candidates []string, target string) int {
	return slices.IndexFunc(candidates, func(candidate string) bool { return strings.EqualFold(candidate, target) })
}

// String returns the correct answer, rounded if Grade accepts the rounded value.
func (s *Solution) String() string {
	roundedText, exactText := s.formatAnswer(s.correctAnswer, true), s.formatAnswer(s.correctAnswer, false)
	if parsedAnswer, err := s.parseAnswer(roundedText, s.scenario.Model.Clock.Parse); err == nil &&
		s.isCorrect(parsedAnswer) {
		return roundedText
	}
	return exactText
}

func (s *Solution) formatAnswer(sourceAnswer answer, isRounded bool) string {
	clock, duration := s.scenario.Model.Clock, sim.Seconds(sourceAnswer.number)
	switch answerKind := s.question.Answer.Kind; {
	case answerKind == command.AnswerJobs && len(sourceAnswer.jobIDs) == 0:
		return noJobsText
	case answerKind == command.AnswerJobs:
		return format.JoinList(sourceAnswer.jobIDs)
	case answerKind == command.AnswerChoice:
		return s.question.Answer.Choices[int(sourceAnswer.number)]
	case answerKind == command.AnswerNumber || clock.IsUnitless:
		if isRounded {
			return format.FormatDecimal(sourceAnswer.number)
		}
		return fmt.Sprintf("%.12g", sourceAnswer.number)
	case answerKind == command.AnswerTime:
		return clock.Format(duration)
	case isRounded:
		return duration.FormatApproximate()
	}
	return duration.String()
}

// ExplainAnswer returns the simulator's reason for the first job of the answer or of its expression, or "".
func (s *Solution) ExplainAnswer(ctx context.Context) (string, error) {
	job, isFound := s.scenario.FindJob(s.subjectJobID)
	if !isFound {
		return "", nil
	}
	history, err := s.scenario.BuildJobHistory(ctx, job.ID, max(s.question.At, job.Submit))
	if err != nil {
		return "", err
	}
	stateSentence := fmt.Sprintf("Job %s is %s. ", job.ID, history.Outcome.State)
	if job.Submit > s.question.At {
		stateSentence = fmt.Sprintf("After its submission, job %s is %s. ", job.ID, history.Outcome.State)
	}
	return strings.TrimSpace(stateSentence + history.Reason.FormatSentence()), nil
}
