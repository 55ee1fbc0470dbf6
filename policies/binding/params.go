package binding

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"schedlab/internal/suggest"
	"schedlab/policies/spec"
)

// BuildParams returns the frozen dict params.
func BuildParams(args *spec.Args) *starlark.Dict {
	params := starlark.NewDict(len(args.Values))
	for _, arg := range args.Values {
		_ = params.SetKey(starlark.String(arg.Key), parseParamValue(arg.Value)) // A string key is always hashable.
	}
	params.Freeze()
	return params
}

// parseParamValue parses valueText as an int, a float or a bool, and otherwise returns it as a string.
func parseParamValue(valueText string) starlark.Value {
	if integer, err := strconv.ParseInt(valueText, 10, 64); err == nil {
		return starlark.MakeInt64(integer)
	}
	if number, err := strconv.ParseFloat(valueText, 64); err == nil && !math.IsNaN(number) {
		return starlark.Float(number)
	}
	if isTrue := strings.EqualFold(valueText, "true"); isTrue || strings.EqualFold(valueText, "false") {
		return starlark.Bool(isTrue)
	}
	return starlark.String(valueText)
}

// ValidateParams returns a spec.UnknownParameterError for the first parameter of args that is not in readNames, the
// keys of params that the script reads. readNames is nil if the keys are unknown, because the script computes a key. A
// parameter that does not occur in source then causes only a notice. The same applies to a script that a recording
// embeds, which must open with its saved parameters.
func ValidateParams(args *spec.Args, source string, readNames []string) error {
	isEmbedded := args.LocateFile != nil && args.LocateFile(args.Name).IsEmbedded
	for _, arg := range args.Values {
		switch {
		case slices.Contains(readNames, arg.Key):
		case readNames == nil || isEmbedded:
			if source != "" && !strings.Contains(source, arg.Key) {
				args.ReportNotice(fmt.Sprintf("%s does not reference the parameter %q", args.Name, arg.Key))
			}
		case len(readNames) == 0:
			return &spec.UnknownParameterError{
				Err: fmt.Errorf("unknown parameter %q; the script reads no key of params", arg.Key),
			}
		default:
			return &spec.UnknownParameterError{Err: suggest.NewUnknownNameError("parameter", arg.Key, readNames)}
		}
	}
	return nil
}
