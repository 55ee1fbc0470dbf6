package debugger

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"schedlab/internal/tracing"
	"schedlab/scenarios"
	"schedlab/scenarios/command"
)

// A Breakpoint stops before the first statement at or after Line, if Condition is empty or true.
type Breakpoint struct {
	// Path is the script name as specified in the policy.
	Path      string
	Line      int
	Condition string
}

func (b Breakpoint) String() string {
	location := filepath.Base(b.Path) + ":" + strconv.Itoa(b.Line)
	if b.Condition == "" {
		return location
	}
	return location + " if " + b.Condition
}

// ResolveLine returns the line at which b stops in source, or 0 if there is none.
func (b Breakpoint) ResolveLine(source *tracing.Source) int {
	lineIndex, _ := slices.BinarySearch(source.StatementLines, b.Line)
	if b.Path != source.Path || lineIndex == len(source.StatementLines) {
		return 0
	}
	return source.StatementLines[lineIndex]
}

var (
	// locationPattern matches text that has the form of a source location, and is not a valid run condition.
	locationPattern   = regexp.MustCompile(`^(\d+(\s+if\b.*)?$|[^<>="'()\[\]{}]+\.[A-Za-z]\w*\s*(:|$))`)
	breakpointPattern = regexp.MustCompile(`^(?:(.+?)\s*:\s*)?(\d{1,9})(?:\s+if\b\s*(\S.*))?$`)
)

// IsLocation reports whether operand, the argument of the break command, begins with a file name or a line number.
func IsLocation(operand string) bool { return locationPattern.MatchString(operand) }

// ParseBreakpoint parses operand as "FILE:LINE" or "LINE", optionally followed by "if CONDITION". FILE is the path or
// the base name of an element of scriptPaths, and defaults to the first element.
func ParseBreakpoint(operand string, scriptPaths []string) (Breakpoint, error) {
	match := breakpointPattern.FindStringSubmatch(operand)
	if match == nil {
		return Breakpoint{}, fmt.Errorf("%q is not a breakpoint: expected FILE:LINE, or FILE:LINE if CONDITION",
			operand)
	}
	fileName, condition := match[1], match[3]
	lineNumber, _ := strconv.Atoi(match[2]) // At most 9 digits cannot overflow.
	pathIndex := slices.IndexFunc(scriptPaths, func(path string) bool {
		return fileName == "" || filepath.Clean(path) == filepath.Clean(fileName) || filepath.Base(path) == fileName
	})
	switch {
	case len(scriptPaths) == 0:
		return Breakpoint{}, errors.New(
			"a breakpoint on a line requires a script, and no policy of this session is one")
	case pathIndex < 0:
		return Breakpoint{}, fmt.Errorf("%s is not a script of this session; expected %s",
			fileName, strings.Join(slices.Compact(slices.Clone(scriptPaths)), " or "))
	case lineNumber < 1:
		return Breakpoint{}, errors.New("line numbers start at 1")
	}
	return Breakpoint{Path: scriptPaths[pathIndex], Line: lineNumber, Condition: condition}, CheckExpression(condition)
}

// mutatingCallPattern matches a call of a method of s, a list, a dict or a set that modifies it.
var mutatingCallPattern = regexp.MustCompile(`\.\s*(start|reserve|resize|preempt|explain|wake|random|` +
	`append|extend|insert|pop|popitem|remove|discard|add|clear|update|setdefault|sort|reverse)\s*\(`)

// CheckExpression returns an error if expression calls a method that would change the replayed run.
func CheckExpression(expression string) error {
	if match := mutatingCallPattern.FindStringSubmatch(expression); match != nil {
		return fmt.Errorf("the expression calls %s, which would change the run", match[1])
	}
	return nil
}

// ListScriptPaths returns the names of the scripts among the initial policy of scenario and its policy switches.
func ListScriptPaths(scenario *scenarios.Scenario) (paths []string) {
	if scenario.Policy.Spec.Extension != "" {
		paths = append(paths, scenario.Policy.Name)
	}
	for _, event := range scenario.Events {
		if effect, isSwitch := event.Effect.(command.SwitchPolicy); isSwitch && effect.Policy.Spec.Extension != "" {
			paths = append(paths, effect.Policy.Name)
		}
	}
	return paths
}

// A callTracker is the part of a tracing.Tracer that tracks the active call and tests breakpoints.
type callTracker struct {
	discardingSink
	breakpoints []Breakpoint
	// call is nil between calls. source is the Source of the most recent call.
	call   tracing.Call
	source *tracing.Source
	// resolvedLines contains the result of ResolveLine in source for each of breakpoints.
	resolvedLines []int
}

// BeginCall implements tracing.Tracer. It requires only the lines that have a breakpoint.
func (t *callTracker) BeginCall(call tracing.Call) []int {
	t.call = call
	if source := call.Source(); source != t.source {
		t.source, t.resolvedLines = source, make([]int, len(t.breakpoints))
		for i, breakpoint := range t.breakpoints {
			t.resolvedLines[i] = breakpoint.ResolveLine(source)
		}
	}
	return t.resolvedLines
}

func (t *callTracker) EndCall()         { t.call = nil }
func (*callTracker) TraceOutput(string) {}

// testBreakpoints reports whether a breakpoint on lineNumber is hit. An error in a condition counts as a hit, so that
// the user can inspect the cause. A condition that reads a variable before its first assignment is false.
func (t *callTracker) testBreakpoints(lineNumber int) (isHit bool, conditionErr error) {
	for i, breakpoint := range t.breakpoints {
		if t.resolvedLines[i] != lineNumber {
			continue
		}
		if breakpoint.Condition == "" {
			return true, nil
		}
		isTrue, err := t.call.TestCondition(breakpoint.Condition)
		if err != nil && !errors.Is(err, tracing.ErrUnassigned) {
			return true, fmt.Errorf("cannot evaluate the condition %s: %w", breakpoint.Condition, err)
		} else if isTrue {
			return true, nil
		}
	}
	return false, nil
}
