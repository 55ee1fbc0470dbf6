package frame

import (
	"schedlab/internal/tracing"
	"schedlab/scenarios/analysis/debugger"
	"schedlab/sim"
)

// A Debugger is the state of one run's policy at a stop. The chart of that run shows the plan at the stop.
type Debugger struct {
	RunIndex int
	Stop     debugger.Stop
	Summary  debugger.Summary
	// Revision increases whenever Stop or FrameIndex is set.
	Revision int
	// Source is nil unless the policy is a script.
	Source *tracing.Source
	// BreakpointLines contains the lines of Source that have a breakpoint.
	BreakpointLines []int
	// Frames is the call stack, innermost first. FrameIndex selects the frame of Watches and of the variables pane.
	Frames     []tracing.Frame
	FrameIndex int
	Watches    []debugger.Evaluation
	// Output and Decisions end at the stop.
	Output    []string
	Decisions []Decision
}

// GetSelectedFrame returns the element of Frames at FrameIndex, or a zero frame if no script is executing.
func (d *Debugger) GetSelectedFrame() tracing.Frame {
	if d.FrameIndex < len(d.Frames) {
		return d.Frames[d.FrameIndex]
	}
	return tracing.Frame{}
}

// A Decision is one formatted step of a scheduling pass.
type Decision struct {
	Job  *sim.Job
	Text string
}
