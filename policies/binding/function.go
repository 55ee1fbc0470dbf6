package binding

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"schedlab/internal/tracing"
)

// A Function is the entry point of one loaded script, in any language. Its arguments and its result are Starlark
// values. It is not used concurrently.
type Function interface {
	Name() string
	Call(args starlark.Tuple) (starlark.Value, error)
	// Position is the source position of the definition, and CallerPosition is the position of the method call in
	// progress.
	Position() syntax.Position
	CallerPosition() syntax.Position
	// BeginPass restores the budget, and directs the script's output to handlePrint, which may be nil.
	BeginPass(handlePrint func(text string))
	// StepCount returns the cost since BeginPass, in interpreter steps.
	StepCount() int
	// WithTracer returns a variant of the function that reports its execution to tracer. It is valid for one pass.
	WithTracer(tracer tracing.Tracer) (Function, error)
}

// A ModuleImporter is a Function whose script has imported other files of its author.
type ModuleImporter interface {
	// ImportedSource returns the concatenated text of those files.
	ImportedSource() string
}

// A Signature declares a function that a script may define.
type Signature struct {
	Name   string   `json:"name"`
	Params []string `json:"params"`
}

func (s Signature) String() string { return "def " + s.Name + "(" + strings.Join(s.Params, ", ") + ")" }

// A Loader executes the top level of a script, and returns the first of signatures that it defines, or else nil.
// handlePrint may be nil.
type Loader func(signatures []Signature, handlePrint func(text string)) (Function, error)

func newMissingFunctionError(signatures []Signature) error {
	definitions := make([]string, len(signatures))
	for i, signature := range signatures {
		definitions[i] = signature.String()
	}
	return fmt.Errorf("it must have %s; `schedlab new policy` writes a template", strings.Join(definitions, " or "))
}
