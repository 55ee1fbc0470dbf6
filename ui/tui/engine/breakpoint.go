package engine

import (
	"cmp"
	"errors"
	"slices"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/condition"
	"schedlab/scenarios/analysis/debugger"
	"schedlab/scenarios/replay"
	"schedlab/sim"
)

// A breakpoint finds the times at which a condition becomes true, or a script reaches a line, on a separate run.
// A nil breakpoint has no hits, and counts as evaluated for all times.
type breakpoint struct {
	text string
	// Exactly one of condition and lines is set.
	condition *condition.Breakpoint
	lines     *lineBreakpoints
	run       *scenarios.Run
	// wasTrue is the condition's value after the previous step.
	wasTrue bool
	// hits is in ascending order of time.
	hits []breakpointHit
	// err is an error in the evaluation of the condition, or an invalid line.
	err error
	// isStopped is set after an error in the condition or in the run.
	isStopped bool
}

// A breakpointHit is a time at which the condition became true. Only preset conditions set jobID and cause.
type breakpointHit struct {
	hitTime      sim.Time
	jobID, cause string
}

func newBreakpoint(breakpointText string, scenario *scenarios.Scenario) (*breakpoint, error) {
	parsedCondition, err := condition.NewBreakpoint(breakpointText, scenario)
	if err != nil {
		return nil, err
	}
	run, err := scenario.StartRun(parsedCondition)
	if err != nil {
		return nil, err
	}
	return &breakpoint{text: breakpointText, condition: parsedCondition, run: run}, nil
}

// evaluateUntil finds all hits up to untilTime. It returns false if shouldStop has interrupted the search.
func (b *breakpoint) evaluateUntil(untilTime sim.Time, shouldStop replay.StopFunc) bool {
	for b.getEvaluatedTime() < untilTime {
		if shouldStop() {
			return false
		}
		b.evaluateNextStep()
	}
	return true
}

func (b *breakpoint) evaluateNextStep() {
	b.isStopped = b.run.Step() != nil
	if b.lines != nil {
		if b.lines.detector.PollHit() {
			b.hits = append(b.hits, breakpointHit{hitTime: b.run.Now()})
		}
		_, b.err = b.lines.detector.FindInvalidBreakpoint()
		b.isStopped = b.isStopped || b.err != nil
	} else if !b.isStopped {
		b.evaluateCondition()
	}
}

func (b *breakpoint) evaluateCondition() {
	isTrue, err := b.condition.Evaluate(b.run)
	if isTrue && !b.wasTrue {
		jobID, cause := b.condition.Cause()
		b.hits = append(b.hits, breakpointHit{hitTime: b.run.Now(), jobID: jobID, cause: cause})
	}
	b.wasTrue = isTrue
	b.err = err
	b.isStopped = err != nil
}

// getEvaluatedTime returns the time up to which hits is complete.
func (b *breakpoint) getEvaluatedTime() sim.Time {
	if b == nil || b.isStopped || b.run.NextEventTime() == sim.Never {
		return sim.Never
	}
	return b.run.NextEventTime() - 1
}

// countHitsBefore returns the number of hits earlier than limitTime.
func (b *breakpoint) countHitsBefore(limitTime sim.Time) int {
	hitCount, _ := slices.BinarySearchFunc(b.hits, limitTime, func(hit breakpointHit, limitTime sim.Time) int {
		return cmp.Compare(hit.hitTime, limitTime)
	})
	return hitCount
}

// findNextHit returns the first known hit after now.
func (b *breakpoint) findNextHit(now sim.Time) (breakpointHit, bool) {
	if b == nil {
		return breakpointHit{}, false
	}
	if hitIndex := b.countHitsBefore(now + 1); hitIndex < len(b.hits) {
		return b.hits[hitIndex], true
	}
	return breakpointHit{}, false
}

// findPreviousHit returns the last known hit before now.
func (b *breakpoint) findPreviousHit(now sim.Time) (breakpointHit, bool) {
	if hitCount := b.countHitsBefore(now); hitCount > 0 {
		return b.hits[hitCount-1], true
	}
	return breakpointHit{}, false
}

// setBreakpoint sets the condition or adds the line that breakpointText specifies, and runs to the next hit. The text
// "off" clears all breakpoints.
func setBreakpoint(c *controller, breakpointText string) error {
	if breakpointText == "off" {
		c.breakpoint = nil
		c.postStatus("The breakpoint is cleared.")
		return nil
	}
	if debugger.IsLocation(breakpointText) {
		if err := c.addLineBreakpoint(breakpointText); err != nil {
			return err
		}
		return RunToBreakpoint{}.applyToController(c)
	}
	createdBreakpoint, err := newBreakpoint(breakpointText, c.document.getScenario())
	if err != nil {
		return err
	}
	c.breakpoint = createdBreakpoint
	return RunToBreakpoint{}.applyToController(c)
}

// rebuildBreakpoint restarts the search after a change of the scenario. It clears a breakpoint that is now invalid.
func (c *controller) rebuildBreakpoint() {
	switch {
	case c.breakpoint == nil:
	case c.breakpoint.lines != nil:
		if c.replaceLineBreakpoints(c.breakpoint.lines.locations) != nil {
			c.breakpoint = nil
		}
	default:
		c.breakpoint, _ = newBreakpoint(c.breakpoint.text, c.document.getScenario())
	}
}

// RunToBreakpoint pauses at the next or the previous hit of the breakpoint. At a line, it opens the debugger.
type RunToBreakpoint struct{ IsBackward bool }

func (r RunToBreakpoint) applyToController(c *controller) error {
	activeBreakpoint, now := c.breakpoint, c.getSession().Now()
	if activeBreakpoint == nil {
		c.postStatus("Set a breakpoint first, with !.")
		return nil
	}
	c.playback.isPlaying = false
	if activeBreakpoint.lines != nil {
		if err := c.runToHitAtCurrentTime(r.IsBackward); !errors.Is(err, debugger.ErrNoStop) {
			return c.reportDebuggerError(err, "")
		}
	}
	isResolved := func() bool {
		_, hasNextHit := activeBreakpoint.findNextHit(now)
		return hasNextHit || r.IsBackward && activeBreakpoint.getEvaluatedTime() >= now
	}
	taskOutcome := c.loop.runTask(task{
		label: "Searching for " + activeBreakpoint.text,
		runSlice: func(shouldStop replay.StopFunc) bool {
			return activeBreakpoint.evaluateUntil(sim.Never, func() bool { return isResolved() || shouldStop() }) ||
				isResolved()
		},
		getReachedTime: activeBreakpoint.run.Now,
	})
	findHit := activeBreakpoint.findNextHit
	if r.IsBackward {
		findHit = activeBreakpoint.findPreviousHit
	}
	switch hit, isFound := findHit(now); {
	case taskOutcome == taskCancelled:
		c.postStatus(cancelledMessage)
	case isFound:
		if c.jumpTo(hit.hitTime) {
			c.reportBreakpointHit(hit, r.IsBackward)
		}
	case activeBreakpoint.err != nil:
		c.removeInvalidBreakpoint()
		return activeBreakpoint.err
	default:
		c.postStatus(activeBreakpoint.describeMissingHit(r.IsBackward))
	}
	return nil
}

// describeMissingHit reports that the search in the given direction has found no hit.
func (b *breakpoint) describeMissingHit(isBackward bool) string {
	switch {
	case b.lines == nil && isBackward:
		return "The condition does not become true earlier: " + b.text
	case b.lines == nil:
		return "The condition does not become true again: " + b.text
	case isBackward:
		return "There is no earlier hit of " + b.text + "."
	case len(b.hits) == 0:
		return "The whole run has no hit of " + b.text + "."
	}
	return "There is no later hit of " + b.text + ". Press < for the previous one."
}

// reportBreakpointHit posts the cause of hit and selects its job or, at a line, opens the debugger.
func (c *controller) reportBreakpointHit(hit breakpointHit, isBackward bool) {
	if c.breakpoint.lines != nil {
		err := c.openAtHit(hit.hitTime, isBackward)
		c.postError(c.reportDebuggerError(err, "The script did not reach "+c.breakpoint.text+" again in a replay."))
		return
	}
	c.selection.selectFromScenario(c.document.getScenario(), hit.jobID)
	c.postStatus("Stopped: " + cmp.Or(hit.cause, c.breakpoint.text) +
		". Press > for the next hit, and < for the previous one.")
}
