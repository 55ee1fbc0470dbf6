// Package tracing is the interface between a script's interpreter and the debugger. It is independent of the script's
// language and of the machine model.
package tracing

import (
	"errors"
	"regexp"

	"schedlab/sim"
)

// The limits of an inspection.
const (
	// MaxFrames is the number of innermost frames that Call.ListFrames returns.
	MaxFrames = 50
	// MaxValueLength is the number of bytes at which a formatted value is truncated.
	MaxValueLength = 400
)

// A Tracer is a sim.Sink that also receives the execution of scripts. A script executes with instrumentation only while
// its machine's sink is a Tracer.
type Tracer interface {
	sim.Sink
	// BeginCall is called before a script's entry point. call is valid until EndCall. If requiredLines is not nil, the
	// interpreter may omit the events of all other lines.
	BeginCall(call Call) (requiredLines []int)
	// TraceEvent is called while the script is suspended. A non-nil result aborts the call with that error.
	TraceEvent(event Event) error
	// TraceOutput receives one line of print output.
	TraceOutput(line string)
	EndCall()
}

// An EventKind is the cause of an Event.
type EventKind uint8

// The event kinds.
const (
	// Statement precedes the first statement of a line, and each iteration of a loop.
	Statement EventKind = iota
	// Lambda precedes the body of a lambda on a line that also has a Statement event.
	Lambda
	// Return precedes the return of the entry point.
	Return
	// Failure follows an error that ends the call. The frames show the state at the error.
	Failure
)

// An Event is a point of execution at which the debugger can stop.
type Event struct {
	Kind EventKind
	Location
}

// A Location is the line and the depth of the innermost frame. The entry point has Depth 1.
type Location struct{ Line, Depth int }

// A Call provides the state of a suspended script.
type Call interface {
	Source() *Source
	Location() Location
	// ListFrames returns at most MaxFrames frames, innermost first.
	ListFrames() []Frame
	// Evaluate evaluates expression in the frame at frameIndex of ListFrames, and formats all fields of the result.
	Evaluate(frameIndex int, expression string) (Variable, error)
	// TestCondition returns the truth value of expression in the innermost frame.
	TestCondition(expression string) (bool, error)
}

// ErrUnassigned is wrapped by the error of an expression that reads a local variable before its first assignment.
var ErrUnassigned = errors.New("is not assigned yet")

// A Frame is one function call of a script.
type Frame struct {
	Function string `json:"function"`
	Line     int    `json:"line"`
	// Variables is in order of declaration.
	Variables []Variable `json:"variables"`
}

// A Variable is a formatted value. Fields contains the attributes of a host object, such as a job.
type Variable struct {
	Name   string     `json:"name"`
	Value  string     `json:"value"`
	Fields []Variable `json:"fields"`
}

// A Source is the immutable text of a script.
type Source struct {
	Path, Text string
	// StatementLines contains the line numbers that have Statement events, in ascending order.
	StatementLines []int
}

var attributePattern = regexp.MustCompile(`\.([a-z_]+)`)

// defaultAttributes identify a job or a task, or state its size. They are listed even if a script does not read them.
const defaultAttributes = " .nodes .limit .remaining .job .index"

// ListAttributeNames returns the distinct names that follow a period in s.Text, in order of their first occurrence, and
// then defaultAttributes. A Variable of a Frame has only these fields. It omits id, which is part of a job's value.
func (s *Source) ListAttributeNames() (attributeNames []string) {
	isListed := map[string]bool{"id": true}
	for _, match := range attributePattern.FindAllStringSubmatch(s.Text+defaultAttributes, -1) {
		if attributeName := match[1]; !isListed[attributeName] {
			isListed[attributeName] = true
			attributeNames = append(attributeNames, attributeName)
		}
	}
	return attributeNames
}
