// Package sandbox executes Starlark programs without access to files, the network or the clock, within limits of steps,
// time and memory. A builtin cannot be cancelled, so meters and guards bound each call before it executes, and a
// watchdog bounds the total.
package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"schedlab/sim/format"
)

// maxMessageLength is the number of runes at which Error.Message is truncated.
const maxMessageLength = 500

// An Error is a syntax, resolution or evaluation error with its source position.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// NewErrorAt returns an *Error at position, with a message formatted as by fmt.Sprintf.
func NewErrorAt(position syntax.Position, format string, args ...any) error {
	message := []rune(fmt.Sprintf(format, args...))
	if len(message) > maxMessageLength {
		message = append(message[:maxMessageLength], '…')
	}
	return &Error{File: position.Filename(), Line: int(position.Line), Message: string(message)}
}

// Parse parses source in the Starlark dialect that is closest to Python, with while, sets and recursion.
func Parse(fileName, source string) (*syntax.File, error) {
	options := syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}
	file, err := options.Parse(fileName, source, 0)
	if err == nil {
		return file, checkSyntaxDepth(file)
	}
	syntaxErr, ok := errors.AsType[syntax.Error](err)
	if !ok {
		return file, err
	}
	if syntaxErr.Pos.Col == 1 && strings.HasPrefix(syntaxErr.Msg, "got newline") {
		syntaxErr.Pos.Line-- // The parser reports an unexpected newline at the start of the next line.
	}
	lines := strings.Split(source, "\n")
	sourceLine := " " + lines[min(max(int(syntaxErr.Pos.Line), 1), len(lines))-1]
	return nil, NewErrorAt(syntaxErr.Pos, "syntax error: %s%s", syntaxErr.Msg, findHint(sourceLine, syntaxHints))
}

// checkSyntaxDepth rejects a chain such as a + a + a … that would overflow the stack of the compiler.
func checkSyntaxDepth(file *syntax.File) (err error) {
	depth := 0
	syntax.Walk(file, func(node syntax.Node) bool {
		switch {
		case node == nil:
			depth--
		case err != nil:
			return false
		case depth == MaxDepth:
			err = NewErrorAt(syntax.Start(node), "the syntax is nested more than %s levels deep",
				format.GroupThousands(MaxDepth))
			return false
		default:
			depth++
		}
		return true
	})
	return err
}

// A Program is a compiled file. It is immutable, so any number of instances may share it.
type Program struct{ bytecode *starlark.Program }

// Compile instruments file in place, and compiles it. The program may use the library and the names in predeclared.
func Compile(file *syntax.File, predeclared starlark.StringDict) (*Program, error) {
	RewriteBlock(file.Stmts, instrumentNode)
	library := new(Instance).buildLibrary()
	isPredeclared := func(name string) bool { return predeclared.Has(name) || library.Has(name) }
	bytecode, err := starlark.FileProgram(file, isPredeclared)
	if resolveErrs, ok := errors.AsType[resolve.ErrorList](err); ok {
		return nil, NewErrorAt(resolveErrs[0].Pos, "%s", resolveErrs[0].Msg)
	}
	return &Program{bytecode}, err
}

// An Instance is a Program whose top level has been executed. Its globals are frozen.
// It is not safe for concurrent use.
type Instance struct {
	Globals starlark.StringDict
	// Print receives the output of print. It may be nil.
	Print func(text string)

	thread   starlark.Thread
	watchdog watchdog
	// currentCall is reused by each call of a guarded builtin, to avoid an allocation.
	currentCall builtinCall
	// iterationErr is the error that ended the iteration of a keyIterable.
	iterationErr error
}

// NewInstance executes the top level of p. The parameter predeclared must define the names that Compile received.
func (p *Program) NewInstance(predeclared starlark.StringDict, handlePrint func(string)) (*Instance, error) {
	instance := &Instance{Print: handlePrint}
	instance.watchdog.thread, instance.watchdog.fileName = &instance.thread, p.bytecode.Filename()
	instance.thread.OnMaxSteps = cancelAtStepLimit
	instance.thread.SetMaxExecutionSteps(MaxSteps)
	instance.thread.Print = func(_ *starlark.Thread, text string) {
		if instance.Print != nil {
			instance.Print(text)
		}
	}
	instance.thread.Load = func(*starlark.Thread, string) (starlark.StringDict, error) {
		return nil, errors.New("a script cannot load other files")
	}
	environment := instance.buildLibrary()
	maps.Copy(environment, predeclared)
	instance.ResetBudget()
	instance.watchdog.startMonitoring()
	defer instance.watchdog.stopMonitoring()
	globals, err := p.bytecode.Init(&instance.thread, environment)
	if err != nil {
		return nil, addErrorPosition(err)
	}
	if err := freezeGlobals(globals); err != nil {
		return nil, err
	}
	instance.Globals = globals
	return instance, nil
}

// Call calls function with args, on the remaining budget. It charges for comparing the result.
func (in *Instance) Call(function starlark.Value, args starlark.Tuple) (starlark.Value, error) {
	in.watchdog.startMonitoring()
	defer in.watchdog.stopMonitoring()
	returnValue, err := starlark.Call(&in.thread, function, args, nil)
	if err != nil {
		return nil, addErrorPosition(err)
	}
	if returnValue == starlark.None {
		return returnValue, nil
	}
	return returnValue, in.chargeTraversal(comparing, returnValue)
}

// CallerPosition returns the call site of the builtin that is executing.
func (in *Instance) CallerPosition() syntax.Position { return in.thread.CallFrame(1).Pos }

// addErrorPosition converts a *starlark.EvalError to an *Error at the innermost frame that has a source line.
func addErrorPosition(err error) error {
	evalErr, ok := errors.AsType[*starlark.EvalError](err)
	if !ok {
		return err
	}
	message := strings.TrimPrefix(evalErr.Msg, "Starlark computation cancelled: ")
	message += findHint(message, runtimeHints)
	for i := range evalErr.CallStack {
		if position := evalErr.CallStack.At(i).Pos; position.Line > 0 {
			return NewErrorAt(position, "%s", message)
		}
	}
	return err
}

// OpaqueValue is a type name that implements starlark.Value as an unhashable value whose truth is true.
// Other value types embed it.
type OpaqueValue string

func (o OpaqueValue) String() string { return "<" + string(o) + ">" }

// Type implements starlark.Value.
func (o OpaqueValue) Type() string { return string(o) }

// Freeze implements starlark.Value.
func (OpaqueValue) Freeze() {}

// Truth implements starlark.Value.
func (OpaqueValue) Truth() starlark.Bool { return true }

// Hash implements starlark.Value.
func (o OpaqueValue) Hash() (uint32, error) { return 0, errors.New("unhashable type: " + string(o)) }
