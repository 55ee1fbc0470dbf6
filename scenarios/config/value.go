// Package config parses the values that users write in a TOML file, a command, a flag or a CSV cell. Each value stores
// its position, so that every error can report the source and line.
package config

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds of value. The zero Value is Missing.
const (
	Missing Kind = iota
	String       // quoted in TOML
	Literal      // an unquoted number, boolean or date, with its original text
	Sampled      // a number that a generator sampled from a distribution
	List
	Nested // a table
)

// A Value is a scalar, a list or a table. Strings and literals are converted identically: "4" is also a valid number.
type Value struct {
	Kind Kind
	// Text is set for a String or a Literal, Number for a Sampled, Items for a List, and Table for a Nested.
	Text     string
	Number   float64
	Items    []Value
	Table    Table
	Position Position
}

// NewString returns a string value with no position.
func NewString(scalarText string) Value { return Value{Kind: String, Text: scalarText} }

// NewNumber returns a numeric literal with no position.
func NewNumber(number float64) Value {
	return Value{Kind: Literal, Text: strconv.FormatFloat(number, 'f', -1, 64)}
}

// GetRawValue returns v unchanged. It is the parser, for BindKey, of a value that is interpreted later.
func (v Value) GetRawValue() (Value, error) { return v, nil }

// ParseString returns the text of a scalar.
func (v Value) ParseString() (string, error) {
	switch v.Kind {
	case List:
		return "", errors.New("expected a single value, not a list")
	case Nested:
		return "", errors.New("expected a single value, not a table")
	case Sampled:
		return strconv.FormatFloat(v.Number, 'f', -1, 64), nil
	default:
		return v.Text, nil
	}
}

// ParseFloat parses a number from minValue to maxValue. A Sampled value is clamped to that range.
func (v Value) ParseFloat(minValue, maxValue float64) (float64, error) {
	if v.Kind == Sampled {
		return min(max(v.Number, minValue), maxValue), nil
	}
	scalarText, err := v.ParseString()
	if err != nil {
		return 0, err
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(scalarText), 64)
	if isInRange := number >= minValue && number <= maxValue; err != nil || !isInRange {
		return 0, fmt.Errorf("%q is not a number from %s to %s", scalarText, formatBound(minValue),
			formatBound(maxValue))
	}
	return number, nil
}

// formatBound formats one end of a range, in exponent notation from 1e15.
func formatBound(bound float64) string {
	switch {
	case math.Abs(bound) >= 1e15:
		return strconv.FormatFloat(bound, 'g', 3, 64)
	case bound >= 1000:
		return format.GroupThousands(int(bound))
	}
	return strconv.FormatFloat(bound, 'f', -1, 64)
}

// ParseInt parses an integer from minValue to maxValue. A Sampled value is clamped and rounded.
func (v Value) ParseInt(minValue, maxValue int) (int, error) {
	number, err := v.ParseFloat(float64(minValue), float64(maxValue))
	if v.Kind <= Literal && (err != nil || number != math.Trunc(number)) {
		return 0, fmt.Errorf("%q is not an integer from %s to %s",
			v.Text, format.GroupThousands(minValue), format.GroupThousands(maxValue))
	}
	return int(math.Round(number)), err
}

// ParseDuration parses a non-negative duration.
func (v Value) ParseDuration() (sim.Time, error) { return v.ParseTime(sim.Clock{}) }

// ParsePositiveDuration parses a duration above 0. A Sampled value is clamped to at least 1 microsecond.
func (v Value) ParsePositiveDuration() (sim.Time, error) {
	duration, err := v.ParseDuration()
	if err == nil && duration == 0 && v.Kind != Sampled {
		return 0, errors.New("must be above 0 (the minimum is 1us)")
	}
	return max(duration, sim.Microsecond), err
}

// ParseTime parses a simulation time or, if clock has an epoch, a date.
func (v Value) ParseTime(clock sim.Clock) (sim.Time, error) {
	if v.Kind == Sampled {
		return min(sim.Seconds(max(v.Number, 0)), sim.MaxInputTime), nil
	}
	scalarText, err := v.ParseString()
	if err != nil {
		return 0, err
	}
	return clock.Parse(scalarText)
}

// ParseBool parses true, yes or 1, or false, no or 0, in any letter case.
func (v Value) ParseBool() (bool, error) {
	scalarText, err := v.ParseString()
	if err != nil {
		return false, err
	}
	switch strings.ToLower(strings.TrimSpace(scalarText)) {
	case "true", "yes", "1":
		return true, nil
	case "false", "no", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", scalarText)
}

// ListItems returns the items of a list. A String is split at its commas, a Missing value has no items, and any other
// value is a list of one item.
func (v Value) ListItems() []Value {
	switch v.Kind {
	case Missing:
		return nil
	case List:
		return v.Items
	case String:
		var elements []Value
		for element := range strings.SplitSeq(v.Text, ",") {
			if scalarText := strings.TrimSpace(element); scalarText != "" {
				elements = append(elements, Value{Kind: String, Text: scalarText, Position: v.Position})
			}
		}
		return elements
	default:
		return []Value{v}
	}
}

// ParseItems applies parseItem to each item of v.ListItems().
func (v Value) ParseItems[T any](parseItem func(Value) (T, error)) ([]T, error) {
	elements := v.ListItems()
	parsedElements := make([]T, len(elements))
	for i, element := range elements {
		var err error
		parsedElements[i], err = parseItem(element)
		if err != nil {
			return nil, err
		}
	}
	return parsedElements, nil
}
