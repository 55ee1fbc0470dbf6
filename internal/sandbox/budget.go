package sandbox

import (
	"errors"

	"go.starlark.net/starlark"

	"schedlab/sim/format"
)

// MaxSteps is the budget of one pass, or of one evaluation of a condition. A step is one interpreter instruction,
// or one element that a bulk operation creates or reads, so the budget also bounds memory.
const MaxSteps = 20_000_000

// bytesPerStep is the length of text that costs one step.
const bytesPerStep = 4

// ResetBudget restores the full budget of steps, time and memory.
func (in *Instance) ResetBudget() {
	in.thread.Steps = 0
	in.iterationErr = nil
	in.watchdog.resetUsage()
}

// StepCount returns the number of steps since ResetBudget.
func (in *Instance) StepCount() int { return int(in.thread.Steps) }

func cancelAtStepLimit(thread *starlark.Thread) {
	thread.Cancel(newStepLimitError("check for an infinite loop").Error())
}

func newStepLimitError(advice string) error {
	return errors.New("execution exceeds " + format.GroupThousands(MaxSteps) + " steps in one call: " + advice)
}

// ChargeSteps adds stepCount to the executed steps, and returns an error if the total exceeds MaxSteps. Call it before
// the operation that it accounts for.
func (in *Instance) ChargeSteps(stepCount int) error {
	in.thread.Steps += uint64(min(max(stepCount, 0), MaxSteps+1))
	if in.thread.Steps > MaxSteps {
		return newStepLimitError("check for an infinite loop, or a very large range, list or string")
	}
	return nil
}

// chargeTraversal charges the cost of a traversal of value of the given kind.
func (in *Instance) chargeTraversal(kind traversalKind, value starlark.Value) error {
	stepCost, err := measureTraversal(kind, value)
	if err != nil {
		return err
	}
	return in.ChargeSteps(stepCost)
}

// computeBulkCost returns the number of steps charged for creating or reading all of value.
func computeBulkCost(value starlark.Value) int {
	switch value := value.(type) {
	case starlark.Float:
		return 0
	case starlark.Int:
		if _, fitsInt64 := value.Int64(); fitsInt64 {
			return 0
		}
		limbCount := value.BigInt().BitLen() / 64
		return limbCount * limbCount
	case starlark.String:
		return len(value) / bytesPerStep
	case *starlark.Dict, *starlark.Set:
		return 32 + 4*starlark.Len(value)
	case starlark.Sequence:
		return min(max(value.Len(), 0), MaxSteps+1)
	case starlark.Iterable:
		return countElements(value)
	}
	return min(max(starlark.Len(value), 0), MaxSteps+1)
}

// countElements counts an iterable that has no length, such as text.codepoints(), up to MaxSteps+1.
func countElements(iterable starlark.Iterable) (elementCount int) {
	for range starlark.Elements(iterable) {
		elementCount++
		if elementCount > MaxSteps {
			break
		}
	}
	return elementCount
}

// computeRepetitionCost returns the number of steps charged for sequence * multiplier, or 0 if sequence has no length.
func computeRepetitionCost(sequence, multiplier starlark.Value) int {
	length := starlark.Len(sequence)
	if length <= 0 {
		return 0
	}
	repetitionCount, _ := starlark.AsFloat(multiplier)
	return int(min(max(float64(length)*repetitionCount, 0), MaxSteps+1))
}
