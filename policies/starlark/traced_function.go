package starlark

import (
	"go.starlark.net/starlark"

	"schedlab/internal/sandbox"
	"schedlab/internal/tracing"
	"schedlab/policies/binding"
)

// A tracedFunction is the entry point of an instance with hooks, which reports its calls to tracer.
type tracedFunction struct {
	sandboxedFunction
	tracedInstance *sandbox.TracedInstance
	tracer         tracing.Tracer
}

// WithTracer implements binding.Function. Its first call compiles the script again.
func (f *sandboxedFunction) WithTracer(tracer tracing.Tracer) (binding.Function, error) {
	if f.tracedVariant == nil {
		instance, err := f.newTracedInstance()
		if err != nil {
			return nil, err
		}
		f.tracedVariant = &tracedFunction{
			Function: instance.Globals[f.globalName].(*starlark.Function), instance: instance.Instance,
			globalName: f.globalName, tracedInstance: instance,
		}
	}
	f.tracedVariant.tracer = tracer
	return f.tracedVariant, nil
}

func (f *tracedFunction) Call(args starlark.Tuple) (starlark.Value, error) {
	return f.tracedInstance.TraceCall(f.tracer, f.Function, args)
}
