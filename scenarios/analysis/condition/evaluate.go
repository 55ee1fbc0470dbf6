package condition

import (
	"cmp"
	"context"
	"slices"

	"schedlab/scenarios"
	"schedlab/sim"
)

// EvaluateScenario evaluates the condition against complete runs of scenario, each simulated only as far as the
// result requires. A condition that reads now, free or queued is true if it is true after any step.
func (c *Condition) EvaluateScenario(ctx context.Context, scenario *scenarios.Scenario) (isTrue bool, err error) {
	observerByPolicy := c.useCompleteRuns(ctx, scenario)
	if slices.ContainsFunc(stepVariables, func(variableName string) bool { return c.usedNames[variableName] }) {
		breakpoint := &Breakpoint{condition: c, observer: newRunObserver(c.usedNames)}
		observerByPolicy[""] = breakpoint.observer
		isTrue, err = breakpoint.simulateUntilTrue(ctx, scenario)
	} else {
		isTrue, err = c.evaluateExpression(nil)
	}
	// The interpreter preserves only an error's message, so restore the run's original error to preserve its type.
	for _, observer := range observerByPolicy {
		if err != nil && observer.runErr != nil {
			err = observer.runErr
		}
	}
	return isTrue, cmp.Or(ctx.Err(), err)
}

// useCompleteRuns sets findObserver to start one run of scenario for each policy, and returns the map that holds them.
func (c *Condition) useCompleteRuns(ctx context.Context, scenario *scenarios.Scenario) map[string]*runObserver {
	observerByPolicy := map[string]*runObserver{}
	c.findObserver = func(policyText string) (*runObserver, error) {
		if observer := observerByPolicy[policyText]; observer != nil {
			return observer, nil
		}
		policyScenario := scenario
		if policyText != "" {
			policy, err := c.resolvePolicy(policyText, scenario)
			if err != nil {
				return nil, err
			}
			policyScenario = scenario.WithPolicy(policy)
		}
		observer, err := c.startObservedRun(ctx, policyScenario)
		observerByPolicy[policyText] = observer
		return observer, err
	}
	return observerByPolicy
}

// startObservedRun returns an observer that owns a new run of scenario. The run has a sink only if the condition
// requires events, because a sink slows the simulation.
func (c *Condition) startObservedRun(ctx context.Context, scenario *scenarios.Scenario) (*runObserver, error) {
	observer := newRunObserver(c.usedNames)
	observer.ctx = ctx
	var sink sim.Sink
	for _, function := range functionSpecs {
		if function.requiresEvents && c.usedNames[function.name] {
			sink = observer
		}
	}
	var err error
	observer.run, err = scenario.StartRun(sink)
	return observer, err
}

// simulateUntilTrue runs scenario, and reports whether the breakpoint's condition is true after any step.
func (b *Breakpoint) simulateUntilTrue(ctx context.Context, scenario *scenarios.Scenario) (bool, error) {
	run, err := scenario.StartRun(b)
	if err != nil {
		return false, err
	}
	for run.NextEventTime() != sim.Never {
		if err := run.RunUntil(ctx, run.NextEventTime()); err != nil {
			return false, err
		}
		if isTrue, err := b.Evaluate(run); isTrue || err != nil {
			return isTrue, err
		}
	}
	return false, nil
}
