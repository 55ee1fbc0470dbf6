package sandbox

import (
	"maps"
	"slices"

	"go.starlark.net/starlark"

	"schedlab/internal/tracing"
)

// A TracedInstance is an Instance that reports its execution to a tracing.Tracer. It is compiled separately from the
// script's other instances, which therefore contain no hooks. It implements tracing.Call.
type TracedInstance struct {
	*Instance
	source         *tracing.Source
	attributeNames []string
	hooks          *hookInserter
	// environment contains the library and the predeclared names.
	environment      starlark.StringDict
	expressionByText map[string]*compiledExpression

	// tracer is nil between calls, and during the evaluation of an expression.
	tracer tracing.Tracer
	call   callState
}

// callState is the part of a TracedInstance that is valid for one call of the entry point.
type callState struct {
	// scopes has one element for each active frame of the script, outermost first.
	scopes []*scopeIterator
	// eventLine is the line of the event in progress, or 0.
	eventLine int
	// returnedValue is nil unless returnedFrom has returned since the previous event.
	returnedValue starlark.Value
	returnedFrom  string
	hasFailed     bool
}

// NewTracedInstance compiles sourceText with hooks, and executes its top level without tracing or output.
func NewTracedInstance(fileName, sourceText string, predeclared starlark.StringDict) (*TracedInstance, error) {
	file, err := Parse(fileName, sourceText)
	if err != nil {
		return nil, err
	}
	instance := &TracedInstance{hooks: insertHooks(file), expressionByText: map[string]*compiledExpression{}}
	hookedLines := maps.Clone(instance.hooks.statementLines)
	maps.Copy(hookedLines, instance.hooks.lambdaLines)
	instance.source = &tracing.Source{Path: fileName, Text: sourceText,
		StatementLines: slices.Sorted(maps.Keys(hookedLines))}
	instance.attributeNames = instance.source.ListAttributeNames()
	predeclaredWithHooks := starlark.StringDict{
		statementHookName: newValueMeter(instance.traceStatement),
		lambdaHookName:    newValueMeter(instance.traceLambda),
		returnHookName:    newValueMeter(instance.traceReturn),
		scopeHookName:     &scopeHook{OpaqueValue: "scope", instance: instance},
	}
	maps.Copy(predeclaredWithHooks, predeclared)
	program, err := Compile(file, predeclaredWithHooks)
	if err != nil {
		return nil, err
	}
	if instance.Instance, err = program.NewInstance(predeclaredWithHooks, nil); err != nil {
		return nil, err
	}
	instance.environment = instance.buildLibrary()
	maps.Copy(instance.environment, predeclared)
	return instance, nil
}

// TraceCall is Instance.Call, with the events and the print output also sent to tracer.
func (t *TracedInstance) TraceCall(
	tracer tracing.Tracer, function starlark.Value, args starlark.Tuple,
) (starlark.Value, error) {
	handlePrint := t.Print
	t.Print = func(line string) {
		if t.tracer == nil {
			return
		}
		tracer.TraceOutput(line)
		if handlePrint != nil {
			handlePrint(line)
		}
	}
	t.tracer, t.call = tracer, callState{scopes: t.call.scopes[:0]}
	tracer.BeginCall(t)
	defer func() {
		tracer.EndCall()
		t.tracer, t.Print = nil, handlePrint
	}()
	return t.Call(function, args)
}

// Source implements tracing.Call.
func (t *TracedInstance) Source() *tracing.Source { return t.source }

// Location implements tracing.Call.
func (t *TracedInstance) Location() tracing.Location {
	location := tracing.Location{Line: t.call.eventLine, Depth: len(t.call.scopes)}
	if frames := t.listScriptFrames(1); location.Line == 0 && len(frames) > 0 {
		location.Line = int(frames[0].Position().Line)
	}
	return location
}

func (t *TracedInstance) getInnermostScope() *scopeIterator {
	return t.call.scopes[len(t.call.scopes)-1]
}

func (t *TracedInstance) emitEvent(kind tracing.EventKind, line int) error {
	t.call.eventLine = line
	err := t.tracer.TraceEvent(tracing.Event{Kind: kind, Line: line, Depth: len(t.call.scopes)})
	t.call.eventLine, t.call.returnedValue = 0, nil
	return err
}

func (t *TracedInstance) traceLine(kind tracing.EventKind, line int) (starlark.Value, error) {
	if t.tracer == nil {
		return starlark.None, nil
	}
	t.getInnermostScope().lastLine = line
	return starlark.None, t.emitEvent(kind, line)
}

func (t *TracedInstance) traceStatement(lineLiteral starlark.Value) (starlark.Value, error) {
	line, _ := starlark.AsInt32(lineLiteral)
	return t.traceLine(tracing.Statement, line)
}

func (t *TracedInstance) traceLambda(lineLiteral starlark.Value) (starlark.Value, error) {
	line, _ := starlark.AsInt32(lineLiteral)
	if t.hooks.statementLines[line] {
		return t.traceLine(tracing.Lambda, line)
	}
	return t.traceLine(tracing.Statement, line)
}

func (t *TracedInstance) traceReturn(returnedValue starlark.Value) (starlark.Value, error) {
	if t.tracer == nil {
		return returnedValue, nil
	}
	scope := t.getInnermostScope()
	scope.hasReturned = true
	t.call.returnedValue, t.call.returnedFrom = returnedValue, t.thread.DebugFrame(0).Callable().Name()
	if len(t.call.scopes) > 1 {
		return returnedValue, nil
	}
	return returnedValue, t.emitEvent(tracing.Return, scope.lastLine)
}

// A scopeHook is an iterable of one element. Its iterator is open for the lifetime of one frame.
type scopeHook struct {
	OpaqueValue
	instance *TracedInstance
}

func (s *scopeHook) Iterate() starlark.Iterator {
	instance := s.instance
	if instance.tracer == nil {
		return starlark.Tuple{starlark.None}.Iterate()
	}
	scope := &scopeIterator{instance: instance}
	instance.call.scopes = append(instance.call.scopes, scope)
	return scope
}

type scopeIterator struct {
	instance *TracedInstance
	// lastLine is the line of the frame's most recent event.
	lastLine    int
	hasReturned bool
}

func (s *scopeIterator) Next(element *starlark.Value) bool {
	*element = starlark.None
	return !s.hasReturned
}

// Done emits the Failure event in the innermost frame that ends without a return.
func (s *scopeIterator) Done() {
	instance := s.instance
	if !s.hasReturned && !instance.call.hasFailed {
		instance.call.hasFailed = true
		_ = instance.emitEvent(tracing.Failure, instance.Location().Line) // The call already ends with an error.
	}
	instance.call.scopes = instance.call.scopes[:len(instance.call.scopes)-1]
}
