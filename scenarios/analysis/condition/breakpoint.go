package condition

import (
	"errors"

	"schedlab/scenarios"
	"schedlab/sim"
)

// A Breakpoint evaluates a condition after each step of one run. It is a sim.Sink, and must receive the events of
// that run from time 0.
type Breakpoint struct {
	condition *Condition
	observer  *runObserver
}

var errRequiresCompleteRun = errors.New(
	"policy= and fails are for shrink, which evaluates complete runs; a breakpoint observes only the current run")

// NewBreakpoint parses conditionText for a run of scenario.
func NewBreakpoint(conditionText string, scenario *scenarios.Scenario) (*Breakpoint, error) {
	condition, err := Parse(conditionText, scenario)
	if err != nil {
		return nil, err
	}
	if len(condition.policyByText) > 0 || condition.usedNames["fails"] {
		return nil, condition.wrapError(errRequiresCompleteRun)
	}
	observer := newRunObserver(condition.usedNames)
	condition.findObserver = func(policyText string) (*runObserver, error) {
		if policyText != "" {
			return nil, errRequiresCompleteRun
		}
		return observer, nil
	}
	// Evaluating once before the first step detects most type errors immediately.
	observer.run, err = scenario.StartRun(nil)
	if err != nil {
		return nil, err
	}
	if _, err := condition.evaluateExpression(observer); err != nil {
		return nil, err
	}
	return &Breakpoint{condition: condition, observer: observer}, nil
}

func (b *Breakpoint) String() string { return b.condition.sourceText }

// RecordSpan implements sim.Sink.
func (*Breakpoint) RecordSpan(sim.Span) {}

// RecordEvent implements sim.Sink.
func (b *Breakpoint) RecordEvent(event sim.Event) { b.observer.RecordEvent(event) }

// Evaluate reports whether the condition is true for run. It must be called after every step. The presets delayed and
// waited are true only at steps where a new job satisfies them.
func (b *Breakpoint) Evaluate(run *scenarios.Run) (bool, error) {
	observer := b.observer
	observer.run = run
	observer.observations = observations{}
	observer.observeStep()
	isTrue, err := b.condition.evaluateExpression(observer)
	observer.previousStepTime = run.Now()
	return isTrue, err
}

// Cause returns the job ID and the description of the observation that triggered a preset at the last step. Either may
// be empty.
func (b *Breakpoint) Cause() (jobID, description string) {
	cause := b.observer.observations.cause
	if cause.job != nil {
		jobID = cause.job.ID
	}
	return jobID, cause.description
}
