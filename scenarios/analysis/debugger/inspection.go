package debugger

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"schedlab/internal/sandbox"
	"schedlab/internal/tracing"
	"schedlab/sim"
)

// The limits of a State.
const (
	MaxRecentDecisions = 12
	MaxOutputLines     = 100
	// maxOutputLineLength is in bytes.
	maxOutputLineLength = 1000
)

// A State is the state of the policy at a stop.
type State struct {
	// Source is the most recently called script, or nil.
	Source *tracing.Source
	// Frames is empty if no script is executing.
	Frames []tracing.Frame
	// Evaluations has one element for each expression passed to Inspect.
	Evaluations []Evaluation
	// Output contains the last MaxOutputLines lines that the script printed at this simulation time, before the stop.
	Output []string
	// Decisions contains the last MaxRecentDecisions decisions up to the stop, oldest first.
	Decisions []sim.Decision
	// Plan contains the future spans. At a decision, it is the plan before that decision, whose span is
	// HypotheticalSpan.
	Plan             []sim.Span
	HypotheticalSpan *sim.Span
}

// An Evaluation is the result of an expression. If Err is not nil, Variable has only a Name.
type Evaluation struct {
	tracing.Variable
	Err error
}

var errNoFrame = errors.New("no script is executing at this stop")

// Inspect returns the state at the current stop, and evaluates expressions in the frame at frameIndex.
func (d *Debugger) Inspect(ctx context.Context, frameIndex int, expressions []string) (*State, error) {
	stopInspector := &inspector{target: d.Stop(), frameIndex: frameIndex, expressions: expressions}
	stopInspector.stopCounter = d.newStopCounter(ctx, nil, stopInspector.inspectStop)
	run := d.cloneRunBefore(d.Summary().At)
	stopInspector.simulateNextTime(run, stopInspector)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !stopInspector.hasReachedTarget {
		return nil, fmt.Errorf("the policy did not repeat its execution at %s: store all of its state in s.memory, "+
			"and use s.random for random numbers", run.Scenario.Model.Clock.Format(d.Summary().At))
	}
	state := &stopInspector.state
	state.Output = state.Output[max(len(state.Output)-MaxOutputLines, 0):]
	// An error outside a call, or a timeout of a child process, has a line but no frames.
	scriptErr, hasLine := errors.AsType[*sandbox.Error](d.Summary().Err)
	if d.Stop().Kind == AtFailure && len(state.Frames) == 0 && hasLine {
		state.Frames = []tracing.Frame{{Function: filepath.Base(scriptErr.File), Line: scriptErr.Line}}
	}
	switch {
	case !stopInspector.hasPlan:
		state.Plan = run.BuildSnapshot("").Plan
	case stopInspector.target.Kind == AtDecision &&
		stopInspector.lastRecordedNumber == stopInspector.target.DecisionCount:
		decision := state.Decisions[len(state.Decisions)-1]
		state.Plan, state.HypotheticalSpan = decision.Plan, decision.HypotheticalSpan
	}
	return state, nil
}

// An inspector captures the state at target, and then aborts the script, so that the plan has no later decision.
type inspector struct {
	*stopCounter
	target      Stop
	frameIndex  int
	expressions []string

	state                     State
	hasReachedTarget, hasPlan bool
	// selectedNumbers contains the Stop.DecisionCount of each selected decision for which RecordDecision is pending.
	selectedNumbers    []int
	lastRecordedNumber int
}

func (i *inspector) inspectStop(stop Stop) (shouldContinue bool) {
	// A timeout can occur at an earlier statement in each replay.
	i.hasReachedTarget = stop.Index == i.target.Index || stop.Kind == AtFailure && i.target.Kind == AtFailure
	if i.target.followsReturn && stop.Index == i.target.Index-1 || i.hasReachedTarget && !stop.followsReturn {
		i.captureFrames()
	}
	return !i.hasReachedTarget
}

func (i *inspector) captureFrames() {
	i.state.Source = i.source
	if i.call != nil {
		i.state.Frames = i.call.ListFrames()
	}
	i.state.Evaluations = make([]Evaluation, len(i.expressions))
	for expressionIndex, expression := range i.expressions {
		evaluation := Evaluation{Err: errNoFrame}
		if i.call != nil {
			evaluation.Variable, evaluation.Err = i.call.Evaluate(i.frameIndex, expression)
		}
		evaluation.Name = expression
		i.state.Evaluations[expressionIndex] = evaluation
	}
}

// TraceOutput implements tracing.Tracer.
func (i *inspector) TraceOutput(line string) {
	if i.hasReachedTarget || i.isVisiting {
		return
	}
	if len(line) > maxOutputLineLength {
		line = line[:maxOutputLineLength] + "…"
	}
	if len(i.state.Output) == 2*MaxOutputLines {
		i.state.Output = slices.Delete(i.state.Output, 0, MaxOutputLines)
	}
	i.state.Output = append(i.state.Output, line)
}

// SelectDecision implements sim.PassSink.
func (i *inspector) SelectDecision(isContinuation bool) bool {
	if !i.countDecision(isContinuation) {
		return i.selectFollowingDecision()
	}
	if i.summary.DecisionCount <= i.target.DecisionCount-MaxRecentDecisions {
		return false
	}
	i.selectedNumbers = append(i.selectedNumbers, i.summary.DecisionCount)
	return true
}

// selectFollowingDecision selects the first decision after the target, whose plan is the plan at the target. There is
// one if a built-in policy calls the script, and continues its pass after the abort.
func (i *inspector) selectFollowingDecision() bool {
	followingNumber := i.target.DecisionCount + 1
	if !i.isAborted || i.isVisiting || i.hasPlan || slices.Contains(i.selectedNumbers, followingNumber) {
		return false
	}
	i.selectedNumbers = append(i.selectedNumbers, followingNumber)
	return true
}

// RecordDecision implements sim.PassSink. A continuation replaces the decision with the same number.
func (i *inspector) RecordDecision(decision sim.Decision) {
	decisionNumber := i.selectedNumbers[0]
	i.selectedNumbers = i.selectedNumbers[1:]
	if decisionNumber > i.target.DecisionCount {
		i.state.Plan, i.hasPlan = decision.Plan, true
		return
	}
	if decisionNumber == i.lastRecordedNumber {
		i.state.Decisions = i.state.Decisions[:len(i.state.Decisions)-1]
	}
	i.state.Decisions, i.lastRecordedNumber = append(i.state.Decisions, decision), decisionNumber
}

// RecordPlan implements sim.PassSink. It stores the plan of the pass that contains the target.
func (i *inspector) RecordPlan(buildPlan func() []sim.Span) {
	i.selectedNumbers = nil
	// The stop of an error outside the script follows the end of its pass.
	if i.hasReachedTarget && !i.hasPlan || !i.hasReachedTarget && i.target.Kind == AtFailure {
		i.state.Plan, i.hasPlan = buildPlan(), true
	}
}
