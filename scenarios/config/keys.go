package config

import (
	"slices"
	"strings"

	"schedlab/internal/suggest"
)

// A KeyInfo describes a key for forms, completion and the reference.
type KeyInfo struct {
	Name string
	// Type is the type and the unit of the value, for the reference.
	Type string
	// Help ends with "; default VALUE" if the key has a default, or with "; required".
	Help string
	// Synonyms is a space-separated list of alternative names of a job key in the header of a sheet.
	Synonyms string
	// IsInteger is true if the key's values are integers, so a generator samples integers.
	IsInteger bool
	// IsMemory is true if the arguments of a distribution are amounts of memory instead of durations.
	IsMemory bool
	// AcceptsDistribution is true if the key parses a distribution itself, so a generator must not sample it.
	AcceptsDistribution bool
	// IsTime is true if the key's value is a simulation time, which the workbench accepts relative to the current time.
	IsTime bool
	// FormDefault, if not empty, adds the key to the form for a new job, with this initial value.
	FormDefault string
}

// A Key parses one value into a T.
type Key[T any] struct {
	KeyInfo
	Set func(target *T, value Value) error
}

// BindKey returns a key that converts its value with parseValue, and stores the result in the field that selectField
// returns.
func BindKey[T, V any](keyInfo KeyInfo, parseValue func(Value) (V, error), selectField func(*T) *V) Key[T] {
	return Key[T]{KeyInfo: keyInfo, Set: func(target *T, value Value) (err error) {
		*selectField(target), err = parseValue(value)
		return err
	}}
}

// NewIntParser returns a parser, for BindKey, of integers from minValue to maxValue.
func NewIntParser(minValue, maxValue int) func(Value) (int, error) {
	return func(value Value) (int, error) { return value.ParseInt(minValue, maxValue) }
}

// NewFloatParser returns a parser, for BindKey, of numbers from minValue to maxValue.
func NewFloatParser(minValue, maxValue float64) func(Value) (float64, error) {
	return func(value Value) (float64, error) { return value.ParseFloat(minValue, maxValue) }
}

// NewEnumParser returns a parser, for BindKey, that converts an element of enumNames to its index. noun is used in
// error messages, as in "unknown format".
func NewEnumParser(noun string, enumNames ...string) func(Value) (int, error) {
	return func(value Value) (int, error) {
		enumName, err := value.ParseString()
		if err != nil {
			return 0, err
		}
		return suggest.MatchName(noun, enumName, enumNames)
	}
}

// Keys is the schema of a table: all the keys that it may contain.
type Keys[T any] []Key[T]

// ListKeyInfos returns the description of each key.
func (keys Keys[T]) ListKeyInfos() KeyInfos {
	infos := make(KeyInfos, len(keys))
	for i, key := range keys {
		infos[i] = key.KeyInfo
	}
	return infos
}

// ReadTable parses every field of table into target. An unknown or duplicate key is an error.
func (keys Keys[T]) ReadTable(target *T, table Table) error {
	return keys.ListKeyInfos().VisitFields(table, func(keyIndex int, value Value) error {
		return keys[keyIndex].Set(target, value)
	})
}

// ReadValue is ReadTable for a value that must be a table. It prefixes errors with subject.
func (keys Keys[T]) ReadValue(target *T, subject string, value Value) error {
	table, err := value.ParseTable()
	if err == nil {
		err = keys.ReadTable(target, table)
	}
	return value.Position.WrapError(subject, err)
}

// KeyInfos describes a list of keys.
type KeyInfos []KeyInfo

// ListNames returns the name of each key.
func (infos KeyInfos) ListNames() []string {
	keyNames := make([]string, len(infos))
	for i, keyInfo := range infos {
		keyNames[i] = keyInfo.Name
	}
	return keyNames
}

// VisitFields calls visitField for each field of table, with the index of its key in infos. It adds the position and
// key to any error. An unknown or duplicate key is an error.
func (infos KeyInfos) VisitFields(table Table, visitField func(keyIndex int, value Value) error) error {
	for fieldIndex, field := range table {
		position := field.Value.Position
		keyIndex := slices.IndexFunc(infos,
			func(keyInfo KeyInfo) bool { return strings.EqualFold(keyInfo.Name, field.Key) })
		switch {
		case keyIndex < 0:
			return position.WrapError("", &UnknownKeyError{Key: field.Key, Position: position, KnownKeys: infos})
		case table.findIndex(field.Key) < fieldIndex:
			return position.Errorf("%s is specified twice", infos[keyIndex].Name)
		}
		if err := visitField(keyIndex, field.Value); err != nil {
			return position.WrapError(infos[keyIndex].Name, err)
		}
	}
	return nil
}

// An UnknownKeyError reports a key that is not in the schema of its table.
type UnknownKeyError struct {
	Key       string
	Position  Position
	KnownKeys KeyInfos
}

func (e *UnknownKeyError) Error() string {
	return suggest.NewUnknownNameError("key", e.Key, e.KnownKeys.ListNames()).Error()
}
