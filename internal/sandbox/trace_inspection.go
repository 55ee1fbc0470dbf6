package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"schedlab/internal/tracing"
)

// listScriptFrames returns at most maxCount frames of Starlark functions, innermost first.
func (t *TracedInstance) listScriptFrames(maxCount int) (frames []starlark.DebugFrame) {
	for depth := 0; depth < t.thread.CallStackDepth() && len(frames) < maxCount; depth++ {
		frame := t.thread.DebugFrame(depth)
		if _, isScriptFunction := frame.Callable().(*starlark.Function); isScriptFunction {
			frames = append(frames, frame)
		}
	}
	return frames
}

// A localVariable has a nil value before its first assignment.
type localVariable struct {
	name  string
	value starlark.Value
}

// listLocals returns the variables that are in scope in frame. A comprehension's variable shadows a variable of the
// same name.
func (t *TracedInstance) listLocals(frame starlark.DebugFrame) (locals []localVariable) {
	function := frame.Callable().(*starlark.Function)
	addLocal := func(name string, value starlark.Value) {
		locals = slices.DeleteFunc(locals, func(local localVariable) bool { return local.name == name })
		locals = append(locals, localVariable{name, value})
	}
	for i := range function.NumFreeVars() {
		binding, value := function.FreeVar(i)
		addLocal(binding.Name, value)
	}
	for i := range frame.NumLocals() {
		if binding, value := frame.Local(i); t.isInScope(binding, frame) {
			addLocal(binding.Name, unwrapCell(value))
		}
	}
	return locals
}

func (t *TracedInstance) isInScope(binding starlark.Binding, frame starlark.DebugFrame) bool {
	if strings.HasPrefix(binding.Name, hiddenNamePrefix) {
		return false
	}
	function := frame.Callable().(*starlark.Function)
	for _, comprehension := range t.hooks.comprehensions {
		if comprehension.containsPosition(binding.Pos) && !comprehension.containsPosition(function.Position()) {
			return comprehension.containsPosition(frame.Position())
		}
	}
	return true
}

// unwrapCell returns the content of a local variable that a closure has captured, and any other value unchanged.
// DebugFrame.Local returns the interpreter's cell, which has no accessor for its only field.
func unwrapCell(value starlark.Value) starlark.Value {
	if value == nil || value.Type() != "cell" {
		return value
	}
	field := reflect.ValueOf(value).Elem().Field(0)
	content, _ := reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Interface().(starlark.Value)
	return content
}

// ListFrames implements tracing.Call. The innermost frame ends with the value of a function that has just returned.
func (t *TracedInstance) ListFrames() (frames []tracing.Frame) {
	for i, scriptFrame := range t.listScriptFrames(tracing.MaxFrames) {
		frame := tracing.Frame{Function: scriptFrame.Callable().Name(), Line: int(scriptFrame.Position().Line)}
		locals := t.listLocals(scriptFrame)
		if i == 0 {
			frame.Line = cmp.Or(t.call.eventLine, frame.Line)
			locals = append(locals, localVariable{t.call.returnedFrom + "()", t.call.returnedValue})
		}
		for _, local := range locals {
			if local.value != nil {
				frame.Variables = append(frame.Variables, describeVariable(local.name, local.value, t.attributeNames))
			}
		}
		frames = append(frames, frame)
	}
	return frames
}

// Evaluate implements tracing.Call.
func (t *TracedInstance) Evaluate(frameIndex int, expression string) (tracing.Variable, error) {
	value, err := t.evaluateInFrame(frameIndex, expression)
	if err != nil {
		return tracing.Variable{}, err
	}
	var attributeNames []string
	if object, hasAttributes := value.(starlark.HasAttrs); hasAttributes {
		attributeNames = object.AttrNames()
	}
	return describeVariable(expression, value, attributeNames), nil
}

// TestCondition implements tracing.Call.
func (t *TracedInstance) TestCondition(expression string) (bool, error) {
	value, err := t.evaluateInFrame(0, expression)
	return err == nil && bool(value.Truth()), err
}

// A compiledExpression reads each of its free names from environment when function is called.
type compiledExpression struct {
	function    starlark.Value
	freeNames   []string
	environment starlark.StringDict
}

func (t *TracedInstance) compileExpression(expressionText string) (*compiledExpression, error) {
	if expressionProgram := t.expressionByText[expressionText]; expressionProgram != nil {
		return expressionProgram, nil
	}
	const fileName, functionName = "<expression>", "evaluate"
	if _, err := new(syntax.FileOptions).ParseExpr(fileName, expressionText, 0); err != nil {
		syntaxErr, _ := errors.AsType[syntax.Error](err)
		return nil, fmt.Errorf("syntax error: %s", syntaxErr.Msg)
	}
	file, err := Parse(fileName, "def "+functionName+"(): return ("+expressionText+"\n)")
	if err != nil {
		return nil, err
	}
	RewriteBlock(file.Stmts, instrumentNode)
	expressionProgram := &compiledExpression{environment: starlark.StringDict{}}
	program, err := starlark.FileProgram(file, func(name string) bool {
		expressionProgram.environment[name] = nil
		return true
	})
	if err != nil {
		return nil, err
	}
	globals, err := program.Init(new(starlark.Thread), expressionProgram.environment)
	expressionProgram.function, expressionProgram.freeNames = globals[functionName],
		slices.Sorted(maps.Keys(expressionProgram.environment))
	t.expressionByText[expressionText] = expressionProgram
	return expressionProgram, err
}

// evaluateInFrame evaluates expressionText in the frame frameIndex, on a separate step budget, and emits no events.
func (t *TracedInstance) evaluateInFrame(frameIndex int, expressionText string) (starlark.Value, error) {
	expressionProgram, err := t.compileExpression(expressionText)
	if err != nil {
		return nil, err
	}
	frames := t.listScriptFrames(frameIndex + 1)
	if frameIndex >= len(frames) {
		return nil, fmt.Errorf("the call stack has no frame %d", frameIndex)
	}
	locals := t.listLocals(frames[frameIndex])
	for _, name := range expressionProgram.freeNames {
		if expressionProgram.environment[name], err = t.resolveName(name, locals); err != nil {
			return nil, err
		}
	}
	tracer, stepCount := t.tracer, t.thread.Steps
	t.tracer, t.thread.Steps = nil, 0
	defer func() { t.tracer, t.thread.Steps = tracer, stepCount }()
	t.clearStepLimitCancellation()
	defer t.clearStepLimitCancellation()
	value, err := starlark.Call(&t.thread, expressionProgram.function, nil, nil)
	if positionedErr, hasPosition := errors.AsType[*Error](addErrorPosition(err)); hasPosition {
		return nil, errors.New(positionedErr.Message)
	}
	return value, err
}

// clearStepLimitCancellation resets the thread's cancellation, unless the watchdog has cancelled the thread.
func (t *TracedInstance) clearStepLimitCancellation() {
	t.thread.Uncancel()
	if err := t.watchdog.getViolation(); err != nil {
		t.thread.Cancel(err.Error())
	}
}

func (t *TracedInstance) resolveName(name string, locals []localVariable) (starlark.Value, error) {
	if localIndex := slices.IndexFunc(locals,
		func(local localVariable) bool { return local.name == name }); localIndex >= 0 {
		if locals[localIndex].value == nil {
			return nil, fmt.Errorf("%s %w", name, tracing.ErrUnassigned)
		}
		return locals[localIndex].value, nil
	}
	for _, namespace := range []starlark.StringDict{t.Globals, t.environment, starlark.Universe} {
		if value := namespace[name]; value != nil {
			return value, nil
		}
	}
	return nil, fmt.Errorf("undefined: %s", name)
}
