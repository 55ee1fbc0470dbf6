// Package policies provides the registry of scheduling policies, and parses references to them.
package policies

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/policies/spec"
)

// A Registry lists policies. Its key is the model together with the name or the file extension, so several
// models may register the same name. If a key is repeated, the first entry applies.
// A Go program adds its own policies by appending to Builtin.
type Registry []spec.Spec

// FilterByModel returns the named policies of model, or of all models if model is "".
func (r Registry) FilterByModel(model string) Registry {
	return slices.DeleteFunc(slices.Clone(r), func(policySpec spec.Spec) bool {
		return !policySpec.IsNamed() || model != "" && policySpec.Model != model
	})
}

// Names returns the distinct policy names, in registration order.
func (r Registry) Names() []string {
	names := make([]string, 0, len(r))
	for i := range r {
		if !slices.Contains(names, r[i].Name) {
			names = append(names, r[i].Name)
		}
	}
	return names
}

// ParseRef parses "name", "name:key=value,key=value" or "path.star:key=value" as a policy of model.
func (r Registry) ParseRef(policyText, model string) (PolicyRef, error) {
	policyText = strings.TrimSpace(policyText)
	ref, parameterText, isFound := r.findRef(policyText,
		func(policySpec *spec.Spec) bool { return policySpec.Model == model })
	if !isFound {
		return PolicyRef{}, r.newLookupError(policyText, model)
	}
	return ref.withParameterText(parameterText)
}

// findRef resolves the start of policyText among the specs that satisfy isEligible. Names have precedence over
// extensions.
func (r Registry) findRef(
	policyText string, isEligible func(*spec.Spec) bool,
) (ref PolicyRef, parameterText string, isFound bool) {
	policyName, parameterText, _ := strings.Cut(policyText, ":")
	policyName = strings.TrimSpace(policyName)
	for i := range r {
		if policySpec := &r[i]; isEligible(policySpec) && policySpec.IsNamed() &&
			strings.EqualFold(policySpec.Name, policyName) {
			return PolicyRef{Spec: policySpec, Name: policySpec.Name}, parameterText, true
		}
	}
	// A prefix takes precedence over an extension, because a command line may end in the name of a script.
	hasPrefix := slices.ContainsFunc(r, func(policySpec spec.Spec) bool {
		return policySpec.Prefix != "" && findNameEnd(policyText, &policySpec) >= 0
	})
	for i := range r {
		policySpec := &r[i]
		if endIndex := findNameEnd(policyText, policySpec); endIndex >= 0 && isEligible(policySpec) &&
			hasPrefix == (policySpec.Prefix != "") {
			return PolicyRef{Spec: policySpec, Name: policyText[:endIndex]},
				strings.TrimPrefix(policyText[endIndex:], ":"), true
		}
	}
	return PolicyRef{}, "", false
}

// trailingParametersPattern matches the parameters at the end of a command line, as in "exec:./mine -v:depth=2".
var trailingParametersPattern = regexp.MustCompile(`:\w+=\S*$`)

// findNameEnd returns the length of the name in text, if that matches the Prefix or the Extension of s, or else -1.
func findNameEnd(policyText string, policySpec *spec.Spec) int {
	switch {
	case policySpec.Extension != "":
		return findPathEnd(policyText, policySpec.Extension)
	case policySpec.Prefix == "" || !strings.HasPrefix(policyText, policySpec.Prefix):
		return -1
	}
	return len(policyText) - len(trailingParametersPattern.FindString(policyText[len(policySpec.Prefix):]))
}

// AuthorizeProgram lets the program that policyText names, if any, run as a policy of r and of all copies of r.
// policyText must come from the user, never from a scenario or a recording.
func (r Registry) AuthorizeProgram(policyText string) {
	ref, _, isFound := r.findRef(strings.TrimSpace(policyText), func(*spec.Spec) bool { return true })
	if isFound && ref.Spec.Authorize != nil {
		ref.Spec.Authorize(ref.Name)
	}
}

// findPathEnd returns the length of the longest prefix of policyText that ends in extension and is followed by a colon
// or the end of policyText, or -1. The path itself may contain colons.
func findPathEnd(policyText, extension string) int {
	for endIndex := len(policyText); endIndex >= len(extension); {
		if strings.EqualFold(policyText[endIndex-len(extension):endIndex], extension) {
			return endIndex
		}
		endIndex = strings.LastIndexByte(policyText[:endIndex], ':')
	}
	return -1
}

// newLookupError returns the error for policyText, which matches no policy of model.
func (r Registry) newLookupError(policyText, model string) error {
	availableNames := r.FilterByModel(model).Names()
	if ref, _, isFound := r.findRef(policyText, func(*spec.Spec) bool { return true }); isFound {
		hint := cmp.Or(r.suggestParameter(ref.Name, model), fmt.Sprintf("set model = %q in [machine]", ref.Spec.Model))
		return fmt.Errorf("%s is a policy of the %s machine, and this is a %s machine; %s (or choose from %s)",
			ref.Name, ref.Spec.Model, model, hint, strings.Join(availableNames, ", "))
	}
	policyName, _, _ := strings.Cut(policyText, ":")
	if endIndex := strings.IndexAny(policyName, " ,(="); endIndex > 0 &&
		slices.Contains(r.Names(), policyName[:endIndex]) {
		return fmt.Errorf("policy %q: a colon must precede the parameters, as in %s:key=value,key=value",
			policyText, policyName[:endIndex])
	}
	if hint := r.suggestParameter(policyName, model); hint != "" {
		return fmt.Errorf("unknown policy %q; %s", policyName, hint)
	}
	return suggest.NewUnknownNameError("policy", policyName, availableNames)
}

// suggestParameter returns a hint that names a parameter of a policy of model that accepts paramValue, or "".
func (r Registry) suggestParameter(paramValue, model string) string {
	paramValue = strings.ToLower(paramValue)
	for _, policySpec := range r.FilterByModel(model) {
		for _, param := range policySpec.Params {
			if paramValue != param.Default && slices.Contains(param.Choices, paramValue) {
				return fmt.Sprintf("%s is a value of %s, as in %s:%[2]s=%[1]s", paramValue, param.Name, policySpec.Name)
			}
		}
	}
	return ""
}
