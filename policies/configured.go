package policies

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"schedlab/policies/spec"
	"schedlab/sim"
)

// A ConfiguredPolicy is a policy whose parameters are validated. Its Spec includes the traits that they enable.
type ConfiguredPolicy struct {
	PolicyRef
	prototype sim.Policy
}

// NewInstance returns an independent instance for one run. It returns an error if the policy's Clone panics.
func (p ConfiguredPolicy) NewInstance() (sim.Policy, error) {
	instance, err := callFactory("Clone", func() (sim.Policy, error) { return p.prototype.Clone(), nil })
	if err != nil {
		return nil, fmt.Errorf("policy %s: %w", p, err)
	}
	return instance, nil
}

// BuildPolicy parses policyText like ParseRef, and calls the policy's constructor with env.
func (r Registry) BuildPolicy(policyText string, env spec.Env) (ConfiguredPolicy, error) {
	ref, err := r.ParseRef(policyText, env.Model)
	if err != nil {
		return ConfiguredPolicy{}, err
	}
	if !ref.Spec.ReadsRecordedSchedule {
		env.LoadRecordedSchedule = nil
	}
	args := &spec.Args{Env: env, Spec: ref.Spec, Name: ref.Name, Values: ref.Args}
	prototype, err := callFactory("New", func() (sim.Policy, error) { return ref.Spec.New(args) })
	if err := cmp.Or(args.Err(), err); err != nil {
		return ConfiguredPolicy{}, r.wrapBuildError(ref, err)
	}
	ref.Spec = mergeTraits(*ref.Spec, args)
	return ConfiguredPolicy{PolicyRef: ref, prototype: prototype}, nil
}

// callFactory calls createPolicy, and converts a panic or a nil policy to an error that names functionName.
func callFactory(functionName string, createPolicy func() (sim.Policy, error)) (policy sim.Policy, err error) {
	defer func() {
		if panicValue := recover(); panicValue != nil {
			err = fmt.Errorf("%s: %w", functionName, sim.NewPanicError(panicValue))
		}
	}()
	policy, err = createPolicy()
	if policy == nil && err == nil {
		return nil, fmt.Errorf("%s returned a nil policy", functionName)
	}
	return policy, err
}

// mergeTraits returns a copy of declaredSpec with the traits that the constructor set in args.
func mergeTraits(declaredSpec spec.Spec, args *spec.Args) *spec.Spec {
	declaredSpec.DependsOnSeed = declaredSpec.DependsOnSeed || args.DependsOnSeed
	declaredSpec.Fingerprint += args.Fingerprint
	declaredSpec.CanPrint = declaredSpec.CanPrint || args.CanPrint
	declaredSpec.IsOracle = declaredSpec.IsOracle || args.IsOracle
	return &declaredSpec
}

// wrapBuildError adds the policy's name to err, unless err already has a position in the policy's file.
func (r Registry) wrapBuildError(ref PolicyRef, err error) error {
	if choiceErr, ok := errors.AsType[*spec.UnknownChoiceError](err); ok {
		if hint := r.suggestParameter(choiceErr.Value, ref.Spec.Model); hint != "" {
			choices := strings.Join(choiceErr.Param.Choices, ", ")
			return fmt.Errorf("policy %s: %s accepts %s; %s", ref.Name, choiceErr.Param.Name, choices, hint)
		}
	}
	if _, hasPosition := errors.AsType[*spec.SourceError](err); hasPosition {
		return err
	}
	return fmt.Errorf("policy %s: %w", ref.Name, err)
}
