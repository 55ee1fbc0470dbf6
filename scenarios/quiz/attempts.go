package quiz

import (
	"cmp"
	"maps"
	"slices"

	"schedlab/scenarios/config"
	"schedlab/sim"
)

// A questionKey identifies a question across reloads of its scenario.
type questionKey struct {
	questionTime sim.Time
	text         string
}

// Attempts stores the outcome of the first attempt at each question. The zero value is ready to use.
type Attempts struct{ outcomeByKey map[questionKey]Outcome }

// RecordOutcome stores outcome and returns true, unless question already has an outcome.
func (a *Attempts) RecordOutcome(question Question, outcome Outcome) bool {
	if a.getOutcome(question) != "" {
		return false
	}
	if a.outcomeByKey == nil {
		a.outcomeByKey = map[questionKey]Outcome{}
	}
	a.outcomeByKey[questionKey{question.At, question.Text}] = outcome
	return true
}

func (a *Attempts) getOutcome(question Question) Outcome {
	return a.outcomeByKey[questionKey{question.At, question.Text}]
}

// ComputeScore counts the outcomes of questions.
func (a *Attempts) ComputeScore(questions []Question) Score {
	var score Score
	for _, question := range questions {
		score.addQuestion(a.getOutcome(question))
	}
	return score
}

// Encode returns the attempts as a list of tables in order of time, or a missing value if there are none.
func (a *Attempts) Encode() config.Value {
	var tables []config.Table
	compareKeys := func(left, right questionKey) int {
		return cmp.Or(cmp.Compare(left.questionTime, right.questionTime), cmp.Compare(left.text, right.text))
	}
	for _, key := range slices.SortedFunc(maps.Keys(a.outcomeByKey), compareKeys) {
		tables = append(tables, config.Table{
			{Key: "at", Value: config.NewString(key.questionTime.String())},
			{Key: "ask", Value: config.NewString(key.text)},
			{Key: "outcome", Value: config.NewString(string(a.outcomeByKey[key]))},
		})
	}
	if tables == nil {
		return config.Value{}
	}
	return config.NewTableList(tables)
}

// DecodeAttempts is the inverse of Encode. It skips an entry whose time is invalid.
func DecodeAttempts(encodedAttempts config.Value) Attempts {
	var attempts Attempts
	for _, entry := range encodedAttempts.ListItems() {
		if questionTime, err := entry.Table.Get("at").ParseDuration(); err == nil {
			question := Question{At: questionTime, Text: entry.Table.Get("ask").Text}
			attempts.RecordOutcome(question, Outcome(entry.Table.Get("outcome").Text))
		}
	}
	return attempts
}
