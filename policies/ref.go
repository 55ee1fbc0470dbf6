package policies

import (
	"fmt"
	"slices"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/policies/spec"
)

const maxParameterCount = 100

// A PolicyRef is a policy's name with its parameters, as in "easy:depth=2".
type PolicyRef struct {
	Spec *spec.Spec
	// Name is the policy's name, or the path of its file.
	Name string
	Args []spec.Arg
}

// String returns text that Registry.ParseRef parses to the same reference.
func (r PolicyRef) String() string {
	if len(r.Args) == 0 {
		return r.Name
	}
	assignments := make([]string, len(r.Args))
	for i, arg := range r.Args {
		assignments[i] = arg.Key + "=" + arg.Value
	}
	return r.Name + ":" + strings.Join(assignments, ",")
}

// WithParameter returns a copy of r in which the parameter paramName is set to paramValue.
func (r PolicyRef) WithParameter(paramName, paramValue string) (PolicyRef, error) {
	if r.Spec.IsNamed() {
		paramIndex, err := suggest.MatchName("parameter", paramName, r.Spec.ParamNames())
		if err != nil {
			return r, fmt.Errorf("policy %s: %w", r.Name, err)
		}
		paramName = r.Spec.Params[paramIndex].Name
	}
	if len(r.Args) >= maxParameterCount {
		return r, fmt.Errorf("policy %s: more than %d parameters", r.Name, maxParameterCount)
	}
	r.Args = slices.DeleteFunc(slices.Clone(r.Args), func(arg spec.Arg) bool { return arg.Key == paramName })
	r.Args = append(r.Args, spec.Arg{Key: paramName, Value: paramValue})
	return r, nil
}

// withParameterText returns a copy of r with the parameters in parameterText, which has the form "key=value,key=value".
func (r PolicyRef) withParameterText(parameterText string) (PolicyRef, error) {
	for assignment := range strings.FieldsFuncSeq(parameterText,
		func(character rune) bool { return character == ',' }) {
		paramName, paramValue, hasValue := strings.Cut(assignment, "=")
		paramName = strings.TrimSpace(paramName)
		if !hasValue || paramName == "" {
			return PolicyRef{}, fmt.Errorf("policy %s: %q is not key=value", r.Name, assignment)
		}
		extendedRef, err := r.WithParameter(paramName, strings.TrimSpace(paramValue))
		if err != nil {
			return PolicyRef{}, err
		}
		if len(extendedRef.Args) == len(r.Args) {
			return PolicyRef{}, fmt.Errorf("policy %s: %s is given twice", r.Name, paramName)
		}
		r = extendedRef
	}
	return r, nil
}
