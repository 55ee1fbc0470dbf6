package sandbox

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"schedlab/sim/format"
)

// MaxDepth is the maximum nesting of an expression, and of a value that is hashed, formatted or frozen.
const MaxDepth = 10_000

var (
	errTooDeep  = errors.New("a value is nested more than " + format.GroupThousands(MaxDepth) + " levels deep")
	errTooLarge = errors.New("a value has more than " + format.GroupThousands(MaxSteps) +
		" elements, counting each repeated reference")
)

// A traversalKind is a recursive operation of the interpreter. It cannot be cancelled, and visits a value once for each
// reference, so its cost is exponential after `x = (x, x)` in a loop.
type traversalKind int

const (
	// hashing descends only into tuples.
	hashing traversalKind = iota
	// comparing descends to starlark.CompareLimit.
	comparing
	// formatting stops at a cycle.
	formatting
	// freezing visits each mutable container once, and descends into functions.
	freezing
)

// A traversal computes the cost of a traversalKind, and stops as soon as the cost exceeds a limit.
type traversal struct {
	kind     traversalKind
	stepCost int
	// ancestors contains the mutable containers on the path from the root, when formatting.
	ancestors []starlark.Value
	// isVisited is the set of the mutable containers visited so far, when freezing.
	isVisited map[starlark.Value]bool
}

// measureTraversal returns the cost in steps of traversing value, or an error if it exceeds MaxSteps or MaxDepth.
func measureTraversal(kind traversalKind, value starlark.Value) (int, error) {
	measurement := traversal{kind: kind}
	err := measurement.visitValue(value, 0)
	return measurement.stepCost, err
}

// checkTraversal is measureTraversal for an operation that allocates nothing, and so is not charged.
func checkTraversal(kind traversalKind, value starlark.Value) error {
	switch value.(type) {
	case starlark.Tuple, *starlark.List, *starlark.Dict, *starlark.Set:
		_, err := measureTraversal(kind, value)
		return err
	}
	return nil
}

// CheckComparison returns an error if a comparison of value could exceed the limits.
func CheckComparison(value starlark.Value) error { return checkTraversal(comparing, value) }

// FormatValue returns the start of the representation of value, for an error message.
func FormatValue(value starlark.Value) string {
	if _, err := measureTraversal(formatting, value); err != nil {
		return "a " + value.Type()
	}
	return fmt.Sprintf("%.40s", value.String())
}

func (t *traversal) visitValue(value starlark.Value, depth int) error {
	t.stepCost++
	switch {
	case t.stepCost > MaxSteps:
		return errTooLarge
	case depth > MaxDepth:
		return errTooDeep
	case t.kind == comparing && depth > starlark.CompareLimit:
		return nil
	}
	switch value := value.(type) {
	case starlark.String, starlark.Bytes, starlark.Int:
		if t.kind == formatting {
			t.stepCost += computeBulkCost(value)
		} else if t.kind != freezing {
			t.stepCost += computeBulkCost(value) / 64 // Hashing and comparing read many bytes per step.
		}
	case starlark.Tuple:
		return t.visitValues(value, depth+1)
	case *starlark.List, *starlark.Dict, *starlark.Set:
		return t.visitContainer(value.(starlark.Iterable), depth+1)
	case *starlark.Function, *starlark.Builtin:
		if t.kind == freezing {
			return t.visitValues(listCapturedValues(value), depth+1)
		}
	default:
		if t.kind == formatting && value != nil {
			t.stepCost += len(value.String()) / bytesPerStep
		}
	}
	return nil
}

func (t *traversal) visitValues(values []starlark.Value, depth int) error {
	for _, value := range values {
		if err := t.visitValue(value, depth); err != nil {
			return err
		}
	}
	return nil
}

func (t *traversal) visitContainer(container starlark.Iterable, depth int) error {
	switch t.kind {
	case hashing:
		return nil
	case formatting:
		t.stepCost += len(t.ancestors) / 8 // The interpreter also searches the path linearly.
		if slices.Contains(t.ancestors, starlark.Value(container)) {
			return nil
		}
		t.ancestors = append(t.ancestors, container)
		defer func() { t.ancestors = t.ancestors[:len(t.ancestors)-1] }()
	case freezing:
		if t.isVisited[container] {
			return nil
		}
		t.isVisited[container] = true
	case comparing:
	}
	switch container := container.(type) {
	case *starlark.List:
		for i := range container.Len() {
			if err := t.visitValue(container.Index(i), depth); err != nil {
				return err
			}
		}
	case *starlark.Dict:
		for key, value := range container.Entries() {
			if err := t.visitValues([]starlark.Value{key, value}, depth); err != nil {
				return err
			}
		}
	case *starlark.Set:
		for element := range container.Elements() {
			if err := t.visitValue(element, depth); err != nil {
				return err
			}
		}
	}
	return nil
}

// listCapturedValues returns the receiver of a method, or the defaults and free variables of a function.
// An absent value is nil.
func listCapturedValues(callable starlark.Value) (values []starlark.Value) {
	switch callable := callable.(type) {
	case *starlark.Builtin:
		values = append(values, callable.Receiver())
	case *starlark.Function:
		for i := range callable.NumParams() {
			values = append(values, callable.ParamDefault(i))
		}
		for i := range callable.NumFreeVars() {
			_, value := callable.FreeVar(i)
			values = append(values, value)
		}
	}
	return values
}

// freezeGlobals freezes globals, unless that would exceed the limits.
func freezeGlobals(globals starlark.StringDict) error {
	measurement := traversal{kind: freezing, isVisited: map[starlark.Value]bool{}}
	for _, name := range globals.Keys() {
		if err := measurement.visitValue(globals[name], 0); err != nil {
			return fmt.Errorf("global %s: %w", name, err)
		}
	}
	// The order of the traversal above bounds the depth.
	for _, name := range globals.Keys() {
		globals[name].Freeze()
	}
	return nil
}
