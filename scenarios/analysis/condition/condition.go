// Package condition compiles the Starlark expressions of breakpoints, questions and the shrink command, and evaluates
// them against runs.
package condition

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"schedlab/internal/sandbox"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
)

// Presets lists the predefined conditions, for completion and pickers.
var Presets = []struct{ Text, Summary string }{
	{"delayed", "a reserved job was delayed"},
	{"idle", "nodes are idle while a job that fits in them waits"},
	{"preempted", "a job is preempted"},
	{"stranded", "free GPUs are on nodes with insufficient CPUs or memory for a waiting job"},
	{"waited 1h", "a job has waited for longer than this"},
}

// stepVariables are the variables whose values depend on the current step, in the parameter order of entryPointName.
var stepVariables = []string{"now", "free", "queued"}

const (
	// entryPointName is the generated Starlark function that returns the value of the expression.
	entryPointName = "evaluate_condition"
	// compareBuiltinName is not a valid identifier, so an expression cannot refer to it.
	compareBuiltinName = "$compare"
)

// A Condition is a compiled expression. It is not safe for concurrent use.
type Condition struct {
	sourceText string
	position   config.Position
	instance   *sandbox.Instance
	// usedNames is the set of variables and functions that the expression refers to.
	usedNames    map[string]bool
	jobIDs       []string
	policyByText map[string]policies.ConfiguredPolicy
	// findObserver returns the observer of the run under a policy= argument, or of the default run for "".
	findObserver func(policyText string) (*runObserver, error)
}

// Parse compiles conditionText, and validates its job, metric and policy names against scenario.
func Parse(conditionText string, scenario *scenarios.Scenario) (*Condition, error) {
	return ParseAt(conditionText, config.Position{}, scenario)
}

// ParseAt is Parse for a conditionText at position. The paths of its policies are relative to that position's file.
func ParseAt(conditionText string, position config.Position, scenario *scenarios.Scenario) (*Condition, error) {
	condition := &Condition{
		position:     position,
		sourceText:   strings.TrimSpace(conditionText),
		usedNames:    map[string]bool{},
		policyByText: map[string]policies.ConfiguredPolicy{},
	}
	if err := condition.compileExpression(scenario); err != nil {
		return nil, condition.wrapError(err)
	}
	return condition, nil
}

func (c *Condition) String() string { return c.sourceText }

// JobIDs returns the job IDs that appear as literals in the condition.
func (c *Condition) JobIDs() []string { return c.jobIDs }

// wrapError prefixes err with the condition's text, and removes its position in the generated source.
func (c *Condition) wrapError(err error) error {
	//nolint:errorlint // A wrapped sandbox.Error comes from a Starlark policy, and must keep its position.
	if sandboxErr, ok := err.(*sandbox.Error); ok {
		err = errors.New(sandboxErr.Message)
	}
	return fmt.Errorf("condition %.200s: %w", c.sourceText, err)
}

// resolvePolicy builds the policy policyText for scenario, and caches it.
func (c *Condition) resolvePolicy(policyText string, scenario *scenarios.Scenario) (policies.ConfiguredPolicy, error) {
	if policy, isCached := c.policyByText[policyText]; isCached {
		return policy, nil
	}
	policy, err := scenario.BuildPolicyAt(policyText, c.position)
	if err == nil {
		c.policyByText[policyText] = policy
	}
	return policy, err
}

// evaluateExpression returns the truth value of callExpression.
func (c *Condition) evaluateExpression(observer *runObserver) (bool, error) {
	returnValue, err := c.callExpression(observer)
	return err == nil && bool(returnValue.Truth()) && !isUnknown(returnValue), err
}

// callExpression returns the value of the expression. observer supplies the stepVariables, and may be nil if the
// expression uses none.
func (c *Condition) callExpression(observer *runObserver) (starlark.Value, error) {
	args := starlark.Tuple{starlark.None, starlark.None, starlark.None}
	if observer != nil {
		args = starlark.Tuple{
			sandbox.ConvertToSeconds(observer.run.Now()),
			starlark.MakeInt(observer.countIdleLanes()),
			starlark.MakeInt(observer.run.Machine.Occupancy().QueuedCount),
		}
	}
	c.instance.ResetBudget()
	returnValue, err := c.instance.Call(c.instance.Globals[entryPointName], args)
	if err != nil {
		return nil, c.wrapError(err)
	}
	if builtin, ok := returnValue.(*starlark.Builtin); ok {
		functionName := builtin.Name()
		return nil, c.wrapError(fmt.Errorf("%s is a function: call it, as in %s", functionName,
			formatUsageExample(functionName)))
	}
	return returnValue, nil
}

// newUnknownValue returns the value of a time that has not occurred, such as the start of a waiting job. It is NaN,
// so it propagates through arithmetic.
func newUnknownValue() starlark.Value { return starlark.Float(math.NaN()) }

func isUnknown(value starlark.Value) bool {
	number, ok := value.(starlark.Float)
	return ok && math.IsNaN(float64(number))
}

// compareValues implements the comparison operators. args contains the operator's token and the two operands. An
// unknown value equals None; every other comparison with an unknown value is false.
func compareValues(
	_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple,
) (starlark.Value, error) {
	token, _ := starlark.AsInt32(args[0])
	operator := syntax.Token(token)
	leftOperand, rightOperand := args[1], args[2]
	if isUnknown(leftOperand) || isUnknown(rightOperand) {
		return starlark.Bool(operator == syntax.EQL &&
			(leftOperand == starlark.None || rightOperand == starlark.None)), nil
	}
	if err := sandbox.CheckComparison(rightOperand); err != nil {
		return nil, err
	}
	isTrue, err := starlark.Compare(operator, leftOperand, rightOperand)
	return starlark.Bool(isTrue), err
}
