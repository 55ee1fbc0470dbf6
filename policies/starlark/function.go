package starlark

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"schedlab/internal/sandbox"
	"schedlab/policies/binding"
)

// A sandboxedFunction is a binding.Function of a Starlark script.
type sandboxedFunction struct {
	*starlark.Function
	instance   *sandbox.Instance
	globalName string
	// tracedVariant is nil until WithTracer has called newTracedInstance.
	tracedVariant     *tracedFunction
	newTracedInstance func() (*sandbox.TracedInstance, error)
}

// findFunction returns the first of signatures that instance defines, or nil.
func findFunction(instance *sandbox.Instance, signatures []binding.Signature) (*sandboxedFunction, error) {
	for _, signature := range signatures {
		function, ok := instance.Globals[signature.Name].(*starlark.Function)
		if !ok {
			continue
		}
		if function.NumParams() < len(signature.Params) && !function.HasVarargs() {
			return nil, sandbox.NewErrorAt(function.Position(), "expected the signature %s", signature)
		}
		return &sandboxedFunction{Function: function, instance: instance, globalName: signature.Name}, nil
	}
	return nil, nil
}

func (f *sandboxedFunction) Call(args starlark.Tuple) (starlark.Value, error) {
	return f.instance.Call(f.Function, args)
}

func (f *sandboxedFunction) CallerPosition() syntax.Position { return f.instance.CallerPosition() }
func (f *sandboxedFunction) StepCount() int                  { return f.instance.StepCount() }

func (f *sandboxedFunction) BeginPass(handlePrint func(string)) {
	f.instance.Print = handlePrint
	f.instance.ResetBudget()
}

// Name returns the name of the global, which differs from the name of the definition after `rank = other`.
func (f *sandboxedFunction) Name() string { return f.globalName }
