package exercise

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"schedlab/scenarios"
	"schedlab/sim"
)

// The keys of an [[expect]] table whose value is an answer.
const (
	fieldStart      = "start"
	fieldEnd        = "end"
	fieldWait       = "wait"
	fieldTurnaround = "turnaround"
	fieldNodes      = "on"
	fieldState      = "state"
	fieldReason     = "why"
	fieldValue      = "value"
)

// jobFields lists the keys that assert a property of a job.
var jobFields = []string{fieldStart, fieldEnd, fieldTurnaround, fieldWait, fieldNodes, fieldState, fieldReason}

// selectJobField returns an expectation in which only the key field of source is set.
func selectJobField(source scenarios.Expectation, field string) scenarios.Expectation {
	fieldExpectation := scenarios.NewExpectation()
	switch field {
	case fieldStart:
		fieldExpectation.Start = source.Start
	case fieldEnd:
		fieldExpectation.End = source.End
	case fieldWait:
		fieldExpectation.Wait = source.Wait
	case fieldTurnaround:
		fieldExpectation.Turnaround = source.Turnaround
	case fieldNodes:
		fieldExpectation.Nodes = source.Nodes
	case fieldState:
		fieldExpectation.State = source.State
	case fieldReason:
		fieldExpectation.ReasonCode = source.ReasonCode
	}
	return fieldExpectation
}

// haveEqualJobFields reports whether a and b are equal in all of jobFields.
func haveEqualJobFields(a, b scenarios.Expectation) bool {
	return a.Start == b.Start && a.End == b.End && a.Wait == b.Wait &&
		a.Turnaround == b.Turnaround && slices.Equal(a.Nodes, b.Nodes) &&
		a.State == b.State && strings.EqualFold(a.ReasonCode, b.ReasonCode)
}

// A Question is an expectation that asserts exactly one field. Its Points are set.
type Question struct {
	scenarios.Expectation
	// answerField is the key of the asserted field, such as fieldStart.
	answerField string
	// seedIndex is the offset of the checked run's seed from the key's.
	seedIndex int
}

// FormatSubject names the value that the question is about, as in "easy: B start".
func (q Question) FormatSubject() string {
	switch {
	case q.Metric != "":
		return q.Policy.String() + ": " + q.Metric
	case q.At != sim.Never:
		return fmt.Sprintf("%s: %s %s at %v", q.Policy, q.Job, q.answerField, q.At)
	}
	return fmt.Sprintf("%s: %s %s", q.Policy, q.Job, q.answerField)
}

// splitExpectation returns one question for each field that expectation asserts. The points of expectation are divided
// equally among the questions.
func splitExpectation(expectation scenarios.Expectation) []Question {
	var questions []Question
	if expectation.Metric != "" {
		questions = append(questions, Question{Expectation: expectation, answerField: fieldValue})
	}
	for _, field := range jobFields {
		question := Question{Expectation: selectJobField(expectation, field), answerField: field}
		if haveEqualJobFields(question.Expectation, scenarios.NewExpectation()) {
			continue
		}
		question.Position = expectation.Position
		question.Policy = expectation.Policy
		question.Job = expectation.Job
		if field == fieldState || field == fieldReason {
			question.At = expectation.At
		}
		questions = append(questions, question)
	}
	for i := range questions {
		questions[i].Points = 1
		if !math.IsNaN(expectation.Points) {
			questions[i].Points = expectation.Points / float64(len(questions))
		}
	}
	return questions
}
