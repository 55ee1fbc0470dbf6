package debugger

import (
	"context"
	"errors"

	"schedlab/internal/tracing"
	"schedlab/scenarios"
	"schedlab/sim"
)

// A StopKind is the cause of a Stop.
type StopKind uint8

// The stop kinds.
const (
	// AtStatement precedes a statement, an iteration of a loop, or the body of a lambda.
	AtStatement StopKind = iota
	// AtReturn precedes the return of the script's entry point.
	AtReturn
	// AtDecision follows a decision.
	AtDecision
	// AtFailure follows the error that has stopped the run. It is the last stop of the run.
	AtFailure
)

var stopKindByEventKind = [...]StopKind{
	tracing.Statement: AtStatement, tracing.Lambda: AtStatement, tracing.Return: AtReturn, tracing.Failure: AtFailure,
}

// A Stop is a point in the execution of a policy.
type Stop struct {
	// Index counts the earlier stops at the same simulation time.
	Index int
	Kind  StopKind
	// Location is zero if no script is executing.
	tracing.Location
	// DecisionCount counts the decisions at the same simulation time, up to and including this stop.
	DecisionCount int
	// IsEntry is true at the first stop of a call of the entry point.
	IsEntry bool
	// IsHit is true if a breakpoint matches. ConditionErr is not nil if its condition could not be evaluated.
	IsHit        bool
	ConditionErr error

	// followsReturn is true if the stop belongs to the call that returned at the previous stop.
	followsReturn bool
}

// A Summary describes the stops at one simulation time.
type Summary struct {
	At                       sim.Time
	StopCount, DecisionCount int
	// HasLines is true if a script has reported a statement.
	HasLines bool
	// Err is the error that has stopped the run at this time, or nil.
	Err error
}

// cancellationInterval is the number of events between two checks of a context.
const cancellationInterval = 256

var errAborted = errors.New("the debugger has ended this replay")

// A stopCounter is a tracing.Tracer and a sim.PassSink that numbers the stops of one simulation time.
type stopCounter struct {
	callTracker
	isCancelled func(reachedTime sim.Time) bool
	// visitStop receives each stop while the policy is suspended. It returns false to abort the script.
	visitStop func(Stop) bool
	summary   Summary
	lastStop  Stop
	isEntry   bool
	// isVisiting is set during visitStop and the test of a breakpoint, whose queries are not the policy's decisions.
	isVisiting bool
	isAborted  bool
	// hasLaterDecision is set once a new decision follows the abort. A program without tracing cannot be aborted.
	hasLaterDecision bool
}

func (d *Debugger) newStopCounter(
	ctx context.Context, breakpoints []Breakpoint, visitStop func(Stop) bool,
) *stopCounter {
	isCancelled := func(reachedTime sim.Time) bool {
		if d.ReportProgress != nil {
			d.ReportProgress(reachedTime)
		}
		return ctx.Err() != nil
	}
	return &stopCounter{breakpoints: breakpoints, isCancelled: isCancelled, visitStop: visitStop}
}

// simulateNextTime simulates all steps of run at its next event time. sink must be c, or a type that embeds c.
func (c *stopCounter) simulateNextTime(run *scenarios.Run, sink sim.Sink) Summary {
	c.summary.At = run.NextEventTime()
	run.Machine.SetSink(sink)
	for run.NextEventTime() == c.summary.At && c.summary.Err == nil {
		c.summary.Err = run.Step()
	}
	if c.summary.Err != nil && !c.hasEnded() {
		c.addStop(c.newStopOutsideStatement(AtFailure, true))
	}
	return c.summary
}

func (c *stopCounter) hasEnded() bool { return c.isAborted || c.lastStop.Kind == AtFailure }

// newStopOutsideStatement returns a stop at the location of the active call or, if isContinuation is true, at the
// location of a directly preceding return.
func (c *stopCounter) newStopOutsideStatement(stopKind StopKind, isContinuation bool) Stop {
	switch {
	case c.call != nil:
		return Stop{Kind: stopKind, Location: c.call.Location()}
	case isContinuation && c.lastStop.Kind == AtReturn:
		return Stop{Kind: stopKind, Location: c.lastStop.Location, followsReturn: true}
	}
	return Stop{Kind: stopKind}
}

func (c *stopCounter) addStop(stop Stop) {
	stop.Index, stop.DecisionCount = c.summary.StopCount, c.summary.DecisionCount
	c.summary.StopCount++
	c.isVisiting = true
	if stop.IsHit { // TraceEvent has only matched the event kind.
		stop.IsHit, stop.ConditionErr = c.testBreakpoints(stop.Line)
	}
	c.lastStop = stop
	c.isAborted = !c.visitStop(stop) || stop.Index%cancellationInterval == 0 && c.isCancelled(c.summary.At)
	c.isVisiting = false
}

// BeginCall implements tracing.Tracer.
func (c *stopCounter) BeginCall(call tracing.Call) []int {
	c.callTracker.BeginCall(call)
	c.isEntry = true
	return nil
}

// TraceEvent implements tracing.Tracer.
func (c *stopCounter) TraceEvent(event tracing.Event) error {
	if !c.hasEnded() {
		c.summary.HasLines = true
		c.addStop(Stop{
			Kind: stopKindByEventKind[event.Kind], Location: event.Location,
			IsEntry: c.isEntry, IsHit: event.Kind == tracing.Statement,
		})
		c.isEntry = false
	}
	if c.isAborted {
		return errAborted
	}
	return nil
}

// countDecision adds a stop for a decision, unless it continues the decision of the previous stop.
// It returns false if the decision is not part of the policy's execution.
func (c *stopCounter) countDecision(isContinuation bool) bool {
	switch {
	case c.isVisiting || c.hasLaterDecision || c.lastStop.Kind == AtFailure:
		return false
	case isContinuation && c.lastStop.Kind == AtDecision:
		return true
	case c.isAborted:
		c.hasLaterDecision = true
		return false
	}
	c.summary.DecisionCount++
	c.addStop(c.newStopOutsideStatement(AtDecision, isContinuation))
	return true
}

// SelectDecision implements sim.PassSink.
func (c *stopCounter) SelectDecision(isContinuation bool) bool {
	c.countDecision(isContinuation)
	return false
}

func (*stopCounter) RecordDecision(sim.Decision)  {}
func (*stopCounter) RecordPlan(func() []sim.Span) {}
