// Package conf reads a Slurm site's configuration files: slurm.conf, and the output of `sacctmgr dump` and of `sacctmgr
// -P show qos`.
package conf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/policies/spec"
	"schedlab/sim/format"
)

// A key is one attribute of a T, identified by its Slurm name.
type key[T any] struct {
	// names contains the key's name and its synonyms.
	names    []string
	setValue func(target *T, valueText string) error
}

// bindKey returns a key that stores the result of parseValue in the field that selectField returns. names is a
// space-separated list.
func bindKey[T, V any](names string, parseValue func(string) (V, error), selectField func(*T) *V) key[T] {
	return key[T]{strings.Fields(names), func(target *T, valueText string) (err error) {
		*selectField(target), err = parseValue(valueText)
		return err
	}}
}

// declareUnmodelledKey returns a key that affects scheduling and is reported as not modelled, unless its value is in
// neutralValues.
func declareUnmodelledKey[T any](names string, neutralValues ...string) key[T] {
	return key[T]{strings.Fields(names), func(_ *T, valueText string) error {
		if isUnlimited(valueText) || containsFold(neutralValues, valueText) {
			return nil
		}
		return &unmodelledError{}
	}}
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(candidateName string) bool { return strings.EqualFold(candidateName, name) })
}

// A keyTable lists the attributes of a T that affect scheduling.
type keyTable[T any] []key[T]

func (t keyTable[T]) findKey(keyName string) *key[T] {
	for i := range t {
		if containsFold(t[i].names, keyName) {
			return &t[i]
		}
	}
	return nil
}

// applyFields sets the recognized fields in target, and returns them. It ignores unrecognized fields.
func (t keyTable[T]) applyFields(target *T, fields []Field, notes *noteList) ([]Field, error) {
	var knownFields []Field
	for _, field := range fields {
		key := t.findKey(field.Key)
		if key == nil {
			continue
		}
		err := key.setValue(target, field.Value)
		unmodelledErr, isUnmodelled := errors.AsType[*unmodelledError](err)
		switch {
		case isUnmodelled && len(unmodelledErr.parts) == 0:
			notes.addUnmodelled(field.Key)
			continue
		case isUnmodelled:
			notes.addUnmodelled(field.Key + "=" + strings.Join(unmodelledErr.parts, ","))
		case err != nil:
			return nil, fmt.Errorf("%s: %w", field.Key, err)
		}
		knownFields = append(knownFields, field)
	}
	return knownFields, nil
}

// overrideField sets a user-specified field in target. An unknown or unmodelled key is an error.
func (t keyTable[T]) overrideField(target *T, field Field) error {
	key := t.findKey(field.Key)
	if key == nil {
		var knownNames []string
		for _, key := range t {
			knownNames = append(knownNames, key.names[0])
		}
		return suggest.NewUnknownNameError("key", field.Key, knownNames)
	}
	err := key.setValue(target, field.Value)
	if unmodelledErr, ok := errors.AsType[*unmodelledError](err); ok && len(unmodelledErr.parts) == 0 {
		return fmt.Errorf("%s is not modelled", field.Key)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", field.Key, err)
	}
	return nil
}

// A Field is one Key=Value pair.
type Field struct{ Key, Value string }

// maxNotes is the maximum length of each list of a noteList.
const maxNotes = 100

// A noteList collects the notes about one file.
type noteList struct{ unmodelledNames, sentences []string }

func appendDistinct(notes []string, note string) []string {
	if len(notes) == maxNotes || slices.Contains(notes, note) {
		return notes
	}
	return append(notes, note)
}

func (n *noteList) addUnmodelled(name string) {
	n.unmodelledNames = appendDistinct(n.unmodelledNames, name)
}

func (n *noteList) addSentence(sentence string) { n.sentences = appendDistinct(n.sentences, sentence) }

// reportNotes passes the notes about the file path to env.
func (n *noteList) reportNotes(env spec.Env, path string) {
	for _, sentence := range n.sentences {
		env.ReportNotice(format.SanitizeText(sentence))
	}
	if len(n.unmodelledNames) > 0 {
		env.ReportNotice(format.SanitizeText(
			path + ": the slurm policy does not model, and ignores: " + strings.Join(n.unmodelledNames, ", ")))
	}
}
