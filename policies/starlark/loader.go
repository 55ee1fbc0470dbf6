// Package starlark runs the policies that users write in Starlark, in a sandbox.
package starlark

import (
	"go.starlark.net/starlark"

	"schedlab/internal/sandbox"
	"schedlab/policies/binding"
	"schedlab/policies/spec"
	"schedlab/sim"
)

// Extension is the file name extension of a script.
const Extension = ".star"

// Specs declares the policy that loads a script, for each model.
func Specs() (specs []spec.Spec) {
	for _, model := range binding.ListModels() {
		specs = append(specs, spec.Spec{
			Name: "script", Model: model.Name, Extension: Extension, Summary: "a custom policy, in Starlark",
			New: func(args *spec.Args) (sim.Policy, error) { return buildPolicy(model, args) },
		})
	}
	return specs
}

func buildPolicy(model binding.Model, args *spec.Args) (sim.Policy, error) {
	source, err := args.ReadFile(args.Name)
	if err != nil {
		return nil, err
	}
	loadFunction, err := compileScript(model, args, source)
	if err != nil {
		return nil, binding.WrapSourceError(err)
	}
	return model.BuildPolicy(args, source, loadFunction)
}

// compileScript compiles source, and returns the loader of its instances.
func compileScript(model binding.Model, args *spec.Args, source string) (binding.Loader, error) {
	file, err := sandbox.Parse(args.Name, source)
	if err != nil {
		return nil, err
	}
	args.CanPrint = sandbox.HasIdentifier(file, "print")
	isReferenced := map[string]bool{}
	for _, signature := range model.Signatures {
		isReferenced[signature.Name] = sandbox.HasIdentifier(file, signature.Name)
	}
	readParamNames := listReadParamNames(file)
	predeclared := starlark.StringDict{"params": binding.BuildParams(args)}
	optimizeQueueAccesses(file, predeclared)
	program, err := sandbox.Compile(file, predeclared)
	if err != nil {
		return nil, err
	}
	if err := binding.ValidateParams(args, source, readParamNames); err != nil {
		return nil, err
	}
	return func(signatures []binding.Signature, handlePrint func(string)) (binding.Function, error) {
		instance, err := program.NewInstance(predeclared, handlePrint)
		if err != nil {
			return nil, err
		}
		function, err := findFunction(instance, signatures)
		if function == nil {
			return nil, err
		}
		for _, signature := range signatures {
			unusedFunction, isDefined := instance.Globals[signature.Name].(*starlark.Function)
			if isDefined && signature.Name != function.Name() && !isReferenced[signature.Name] {
				return nil, sandbox.NewErrorAt(unusedFunction.Position(),
					"%s would have no effect, because %s is defined and does not call it; remove one of the two",
					signature.Name, function.Name())
			}
		}
		function.newTracedInstance = func() (*sandbox.TracedInstance, error) {
			return sandbox.NewTracedInstance(args.Name, source, predeclared)
		}
		return function, nil
	}, nil
}
