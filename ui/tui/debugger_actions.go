package tui

import (
	"schedlab/scenarios/analysis/debugger"
	"schedlab/ui/tui/engine"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// listDebuggerActions returns the actions that take precedence over listActions while the debugger is open.
func listDebuggerActions() []action {
	table := &actionTable{group: "In the debugger"}
	addMotion := func(forwardKeys, backwardKeys, forwardHelp, backwardHelp string, kind debugger.MotionKind) {
		table.addAction(forwardKeys, forwardHelp, newBarrierHandler(engine.MoveDebugger{Kind: kind}))
		table.addAction(backwardKeys, backwardHelp,
			newBarrierHandler(engine.MoveDebugger{Kind: kind, IsBackward: true}))
	}
	addMotion("n", "N", "next line, over calls", "previous line, over calls", debugger.StepOver)
	addMotion("s", "S", "step into calls", "step back into calls", debugger.StepInto)
	addMotion("o", "O", "step out", "step back out", debugger.StepOut)
	addMotion("right l space", "left h", "next decision", "previous decision", debugger.StepDecision)
	addMotion("pgdown", "pgup", "10 decisions forward", "10 decisions back", debugger.SkipDecisions)
	addMotion("end", "home", "end of this pass", "start of this pass", debugger.RunToBoundary)
	table.addAction("c", "continue to a breakpoint", newBarrierHandler(engine.RunToBreakpoint{}))
	table.addAction("C", "continue backward", newBarrierHandler(engine.RunToBreakpoint{IsBackward: true}))
	table.addAction("down j", "cursor down", newCursorHandler(1))
	table.addAction("up k", "cursor up", newCursorHandler(-1))
	table.addAction("b", "toggle a breakpoint there", handler{executeAction: func(m *Model) {
		toggleLineBreakpoint(m, m.layout.debugger.GetCursorLine(m.frame.Debugger))
	}})
	table.addAction("p", "print an expression", newPromptHandler("print "))
	table.addAction("u", "up to the caller's frame", newBarrierHandler(engine.SelectStackFrame{Offset: 1}))
	table.addAction("d", "down to the callee's frame", newBarrierHandler(engine.SelectStackFrame{Offset: -1}))
	table.addAction("J", "scroll the variables down",
		handler{executeAction: func(m *Model) { m.layout.debugger.ScrollVariables(2) }})
	table.addAction("K", "scroll them up",
		handler{executeAction: func(m *Model) { m.layout.debugger.ScrollVariables(-2) }})
	table.addAction("tab", "debug the other policy", newBarrierHandler(engine.SwitchDebuggedRun{}))
	table.addAction("esc i", "close the debugger", newBarrierHandler(engine.CloseDebugger{}))
	return table.actions
}

func toggleLineBreakpoint(m *Model, line int) {
	m.awaitRequest(engine.ToggleLineBreakpoint{Line: line})
}

// newCursorHandler returns a handler that moves the source cursor by offset, -1 or 1. Without source, it moves by one
// decision.
func newCursorHandler(offset int) handler {
	return handler{executeAction: func(m *Model) {
		if debuggerState := m.frame.Debugger; debuggerState.Source != nil {
			m.layout.debugger.MoveCursor(debuggerState, offset)
		} else {
			m.awaitRequest(engine.MoveDebugger{Kind: debugger.StepDecision, IsBackward: offset < 0})
		}
	}}
}

// listDebuggerHints returns the hints in descending order of importance.
func listDebuggerHints(currentFrame *frame.Frame) (hints []widget.KeyHint) {
	addHint := func(key, description string) { hints = append(hints, widget.KeyHint{Key: key, Action: description}) }
	hasLines := currentFrame.Debugger.Summary.HasLines
	if hasLines {
		addHint("n/s/o", "over/into/out")
		addHint("N", "back")
	}
	addHint("←→", "decision")
	addHint("esc", "close")
	if hasLines {
		addHint("p", "print")
		addHint("u/d", "frame")
		addHint("↑↓", "cursor")
	}
	return hints
}
