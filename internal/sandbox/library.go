package sandbox

import (
	"fmt"
	"math"

	starlarkmath "go.starlark.net/lib/math"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"schedlab/sim"
)

// buildLibrary returns the predeclared names of every program, which extend or shadow starlark.Universe.
func (in *Instance) buildLibrary() starlark.StringDict {
	library := in.buildMeters()
	library["math"] = starlarkmath.Module
	library["round"] = starlark.NewBuiltin("round", callRound)
	library["seconds"] = starlark.NewBuiltin("seconds", callSeconds)
	library["getattr"] = starlark.NewBuiltin("getattr", in.callGetattr)
	library["sum"] = in.guardBuiltin(starlark.NewBuiltin("sum", in.callSum), chargeElements(1))
	for name, guards := range guardsByFunction {
		library[name] = in.guardBuiltin(starlark.Universe[name].(*starlark.Builtin), guards...)
	}
	return library
}

func (in *Instance) callGetattr(
	thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple,
) (starlark.Value, error) {
	attribute, err := starlark.Universe["getattr"].(*starlark.Builtin).CallInternal(thread, args, kwargs)
	if err != nil {
		return nil, err
	}
	return in.guardMethod(attribute)
}

func (in *Instance) callSum(
	_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple,
) (starlark.Value, error) {
	var iterable starlark.Iterable
	err := starlark.UnpackPositionalArgs("sum", args, kwargs, 1, &iterable)
	if err != nil {
		return nil, err
	}
	var partialSum starlark.Value = starlark.MakeInt(0)
	for element := range starlark.Elements(iterable) {
		if err := in.ChargeSteps(computeBulkCost(partialSum)); err != nil {
			return nil, err
		}
		partialSum, err = starlark.Binary(syntax.PLUS, partialSum, element)
		if err != nil {
			return nil, fmt.Errorf("sum: %w", err)
		}
	}
	return partialSum, nil
}

func callRound(
	_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple,
) (starlark.Value, error) {
	var argument starlark.Value
	var digitCount int
	if err := starlark.UnpackPositionalArgs("round", args, kwargs, 1, &argument, &digitCount); err != nil {
		return nil, err
	}
	number, ok := starlark.AsFloat(argument)
	if !ok {
		return nil, fmt.Errorf("round: expected a number, not %s", argument.Type())
	}
	if len(args) == 1 {
		return starlark.NumberToInt(starlark.Float(math.RoundToEven(number)))
	}
	scale := math.Pow10(digitCount)
	return starlark.Float(math.RoundToEven(number*scale) / scale), nil
}

func callSeconds(
	_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple,
) (starlark.Value, error) {
	var argument starlark.Value
	if err := starlark.UnpackPositionalArgs("seconds", args, kwargs, 1, &argument); err != nil {
		return nil, err
	}
	duration, err := ConvertToTime(argument)
	return ConvertToSeconds(duration), err
}

// ConvertToSeconds returns t in seconds: an int if t has no fractional part, +Inf for sim.Never, and otherwise a float.
func ConvertToSeconds(t sim.Time) starlark.Value {
	switch {
	case t == sim.Never:
		return starlark.Float(math.Inf(1))
	case t%sim.Second == 0:
		return starlark.MakeInt64(int64(t / sim.Second))
	}
	return starlark.Float(t.Seconds())
}

// ConvertToTime converts value, a non-negative number of seconds or a string such as "10m", to a sim.Time.
func ConvertToTime(value starlark.Value) (sim.Time, error) {
	if text, ok := value.(starlark.String); ok {
		return sim.ParseTime(string(text))
	}
	// AsInt32 allocates an error for any other type.
	if _, isInt := value.(starlark.Int); isInt {
		if integerSeconds, err := starlark.AsInt32(value); err == nil && integerSeconds >= 0 {
			return sim.Time(integerSeconds) * sim.Second, nil
		}
	}
	seconds, ok := starlark.AsFloat(value)
	switch {
	case !ok || math.IsNaN(seconds) || seconds < 0:
		return 0, fmt.Errorf("%s is not a time: expected a non-negative number of seconds", FormatValue(value))
	case math.IsInf(seconds, 1):
		return sim.Never, nil
	}
	return sim.Seconds(seconds), nil
}
