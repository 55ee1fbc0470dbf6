package debugger

import (
	"fmt"

	"schedlab/internal/tracing"
	"schedlab/sim"
)

// discardingSink is a sim.Sink that ignores all spans and events.
type discardingSink struct{}

func (discardingSink) RecordSpan(sim.Span)   {}
func (discardingSink) RecordEvent(sim.Event) {}

// A HitDetector is the sink of a run that finds the steps in which a breakpoint is hit. It requests no decisions, so it
// is faster than a Debugger.
type HitDetector struct {
	callTracker
	isHit bool
}

// NewHitDetector returns a detector of breakpoints.
func NewHitDetector(breakpoints []Breakpoint) *HitDetector {
	return &HitDetector{breakpoints: breakpoints}
}

// TraceEvent implements tracing.Tracer.
func (d *HitDetector) TraceEvent(event tracing.Event) error {
	if event.Kind == tracing.Statement && !d.isHit {
		d.isHit, _ = d.testBreakpoints(event.Line) // The Debugger reports the error when it stops at this line.
	}
	return nil
}

// PollHit reports whether a breakpoint has been hit since the previous call.
func (d *HitDetector) PollHit() bool {
	wasHit := d.isHit
	d.isHit = false
	return wasHit
}

// FindInvalidBreakpoint returns the index of a breakpoint that follows the last statement of the most recently called
// script, with an error that describes it. It returns a nil error if there is none.
func (d *HitDetector) FindInvalidBreakpoint() (int, error) {
	for i, lineNumber := range d.resolvedLines {
		if breakpoint := d.breakpoints[i]; lineNumber == 0 && breakpoint.Path == d.source.Path {
			return i, fmt.Errorf("%s has no statement in a function at or after line %d", breakpoint.Path,
				breakpoint.Line)
		}
	}
	return 0, nil
}
