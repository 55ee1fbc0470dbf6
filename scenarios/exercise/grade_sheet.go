package exercise

import (
	"cmp"
	"errors"
	"strings"

	"schedlab/scenarios"
	"schedlab/scenarios/config"
)

// gradeSheet sets answers from the [[expect]] tables of the file at path. It ignores the file's jobs and points, and
// parses each answer separately, so that an invalid answer does not affect the other answers.
func (k *AnswerKey) gradeSheet(path string, answers []Answer) error {
	document, err := scenarios.ReadDocument(path)
	if err != nil {
		return err
	}
	entryTables := document.Table.Get("expect").ListItems()
	if len(entryTables) == 0 {
		return errors.New(path + ": the file has no [[expect]] entries, and therefore no answers")
	}
	defaultPolicy := cmp.Or(document.Table.Get("policy").Text, k.scenario.Policy.String())
	entriesByJobID := map[string][]config.Table{}
	for _, expectEntry := range entryTables {
		jobID := expectEntry.Table.Get("job").Text
		entriesByJobID[jobID] = append(entriesByJobID[jobID], expectEntry.Table)
	}
	for i, question := range k.Questions {
		if !answers[i].IsAsked {
			continue
		}
		var responses []string
		areAllCorrect := true
		for _, expectEntry := range entriesByJobID[question.Job] {
			response := expectEntry.Get(question.answerField)
			if response.Kind != config.Missing && k.matchesQuestion(question, expectEntry, defaultPolicy) {
				responses = append(responses, response.FormatInline())
				areAllCorrect = areAllCorrect && k.isCorrectAnswer(question, response)
			}
		}
		answers[i].Actual = strings.Join(responses, " or ")
		answers[i].IsCorrect = areAllCorrect && len(responses) > 0
	}
	return nil
}

// parseField returns an expectation in which only key is set. If fieldValue is missing or invalid, no field is set.
func (k *AnswerKey) parseField(key string, fieldValue config.Value) scenarios.Expectation {
	parsedExpectation := scenarios.NewExpectation()
	if fieldValue.Kind == config.Missing ||
		k.scenario.ExpectationKeys().ReadTable(&parsedExpectation, config.Table{{Key: key, Value: fieldValue}}) != nil {
		return scenarios.NewExpectation()
	}
	return parsedExpectation
}

// matchesQuestion reports whether expectEntry has the metric, time and policy of question. An entry with no policy key
// refers to defaultPolicy.
func (k *AnswerKey) matchesQuestion(question Question, expectEntry config.Table, defaultPolicy string) bool {
	if !strings.EqualFold(expectEntry.Get("metric").Text, question.Metric) {
		return false
	}
	dependsOnTime := question.answerField == fieldState || question.answerField == fieldReason
	if dependsOnTime && k.parseField("at", expectEntry.Get("at")).At != question.At {
		return false
	}
	policyName, err := k.normalizePolicy(cmp.Or(expectEntry.Get("policy").Text, defaultPolicy))
	return err == nil && policyName == question.Policy.String()
}

func (k *AnswerKey) isCorrectAnswer(question Question, response config.Value) bool {
	actualAnswer := k.parseField(question.answerField, response)
	if question.Metric != "" {
		return question.IsSatisfiedBy(actualAnswer.Value)
	}
	return haveEqualJobFields(actualAnswer, question.Expectation)
}
