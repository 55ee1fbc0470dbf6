package spec

import (
	"fmt"
	"slices"
	"strconv"

	"schedlab/internal/suggest"
	"schedlab/sim"
	"schedlab/sim/format"
)

// An Arg is an unparsed parameter value.
type Arg struct{ Key, Value string }

// Args provides typed getters for the parameters of one policy reference. It records the first error.
type Args struct {
	Env
	Spec *Spec
	// Name is the policy's name, or the path of its file.
	Name string
	// Values contains the parameters that the user set explicitly.
	Values []Arg
	// New sets DependsOnSeed, CanPrint and IsOracle if these parameter values enable the Spec trait of that name.
	DependsOnSeed, CanPrint, IsOracle bool
	// New sets Fingerprint, which becomes Spec.Fingerprint.
	Fingerprint string

	err error
}

// An UnknownChoiceError reports a Value that is not in Param.Choices.
type UnknownChoiceError struct {
	Value string
	Param Param
	error
}

// Err returns the first recorded error.
func (a *Args) Err() error { return a.err }

// RecordError records err, which may be nil, for the parameter paramName.
func (a *Args) RecordError(paramName string, err error) {
	if a.err == nil && err != nil {
		a.err = fmt.Errorf("%s: %w", paramName, err)
	}
}

// Has reports whether the parameter paramName is set explicitly.
func (a *Args) Has(paramName string) bool {
	return slices.ContainsFunc(a.Values, func(arg Arg) bool { return arg.Key == paramName })
}

// HasValue reports whether the value of the parameter paramName is the keyword choice.
func (a *Args) HasValue(paramName, choice string) bool {
	_, err := suggest.MatchName("value", a.Text(paramName), []string{choice})
	return err == nil
}

func (a *Args) findParam(paramName string) Param {
	if paramIndex := slices.Index(a.Spec.ParamNames(), paramName); paramIndex >= 0 {
		return a.Spec.Params[paramIndex]
	}
	return Param{}
}

// Text returns the explicit value of the parameter paramName, or its default.
func (a *Args) Text(paramName string) string {
	for _, arg := range a.Values {
		if arg.Key == paramName {
			return arg.Value
		}
	}
	return a.findParam(paramName).Default
}

// Choice returns the index of the value of paramName in the parameter's Choices.
func (a *Args) Choice(paramName string) int {
	valueText, param := a.Text(paramName), a.findParam(paramName)
	choiceIndex, err := suggest.MatchName("value", valueText, param.Choices)
	if err != nil {
		a.RecordError(paramName, &UnknownChoiceError{Value: valueText, Param: param, error: err})
	}
	return choiceIndex
}

// Bool returns the value of the boolean parameter paramName.
func (a *Args) Bool(paramName string) bool {
	choiceIndex, err := suggest.MatchName("value", a.Text(paramName), []string{"false", "true"})
	a.RecordError(paramName, err)
	return choiceIndex == 1
}

// Int returns the value of paramName as an integer in [minValue, maxValue]. For any other value it records an error and
// returns minValue.
func (a *Args) Int(paramName string, minValue, maxValue int) int {
	parsedValue, err := strconv.Atoi(a.Text(paramName))
	if err == nil && parsedValue >= minValue && parsedValue <= maxValue {
		return parsedValue
	}
	expectedText := fmt.Sprintf("an integer from %d to %s", minValue, format.GroupThousands(maxValue))
	for _, choice := range a.findParam(paramName).Choices {
		expectedText += ", or " + choice
	}
	a.RecordError(paramName, fmt.Errorf("%q is not %s", a.Text(paramName), expectedText))
	return minValue
}

// Float returns the value of paramName as a number in [minValue, maxValue]. For any other value it records an error and
// returns minValue.
func (a *Args) Float(paramName string, minValue, maxValue float64) float64 {
	parsedValue, err := strconv.ParseFloat(a.Text(paramName), 64)
	if err == nil && parsedValue >= minValue && parsedValue <= maxValue {
		return parsedValue
	}
	a.RecordError(paramName, fmt.Errorf("%q is not a number from %g to %g", a.Text(paramName), minValue, maxValue))
	return minValue
}

// Time returns the value of paramName as a duration of at least minValue. For any other value it records an error and
// returns minValue.
func (a *Args) Time(paramName string, minValue sim.Time) sim.Time {
	parsedValue, err := sim.ParseTime(a.Text(paramName))
	if err == nil && parsedValue < minValue {
		err = fmt.Errorf("%q is below the minimum of %v", a.Text(paramName), minValue)
	}
	a.RecordError(paramName, err)
	return max(parsedValue, minValue)
}

// NormalizeValue replaces the explicit value of the parameter paramName by the equivalent normalizedValue, such as a
// value with its unit. The policy's display name then contains normalizedValue.
func (a *Args) NormalizeValue(paramName, normalizedValue string) {
	for i := range a.Values {
		if a.Values[i].Key == paramName {
			a.Values[i].Value = normalizedValue
		}
	}
}
