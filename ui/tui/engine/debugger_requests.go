package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"schedlab/scenarios/analysis/debugger"
)

// maxWatchCount is the number of expressions that the display command can add.
const maxWatchCount = 20

var errDebuggerClosed = errors.New("the debugger is closed: press i to open it")

// The debugger's requests.
var _ = []Request{
	OpenDebugger{}, CloseDebugger{}, SwitchDebuggedRun{}, MoveDebugger{}, SelectStackFrame{}, ToggleLineBreakpoint{},
}

// OpenDebugger pauses at the first stop of the most recent pass or, if that pass has failed, at its error.
type OpenDebugger struct{}

func (OpenDebugger) applyToController(c *controller) error {
	return c.openAtRecentPass(c.listRunsByPreference()[0])
}

func (c *controller) openAtRecentPass(runIndex int) error {
	player, now := c.getSession().Players()[runIndex], c.getSession().Now()
	err := c.openDebugger(runIndex, func(ctx context.Context, cursor *debugger.Debugger) error {
		passTime, isFound := player.FindPreviousEventTime(now + 1)
		switch {
		case c.narration.hidesDecisions():
			return errors.New("the debugger would reveal the answer")
		case player.Err() != nil && passTime == player.LastEventTime():
			return cursor.OpenAt(ctx, passTime, debugger.FailureStop)
		case hasScript(player):
			return cursor.OpenNear(ctx, now)
		case isFound:
			return cursor.OpenAt(ctx, passTime, debugger.FirstStop)
		}
		return debugger.ErrNoStop
	})
	return c.reportDebuggerError(err, "No pass of "+player.CurrentRun().Policy+
		" considered a job at this time. Step to a time with a queue, under a batch policy or a script.")
}

// CloseDebugger returns to the panes.
type CloseDebugger struct{}

func (CloseDebugger) applyToController(c *controller) error {
	c.debug.activeCursor = nil
	return nil
}

// SwitchDebuggedRun opens the debugger in the other run of a comparison.
type SwitchDebuggedRun struct{}

func (SwitchDebuggedRun) applyToController(c *controller) error {
	if c.debug.activeCursor == nil || c.getSession().Comparison == nil {
		c.postStatus("There is only one policy. Type :compare POLICY to run another side by side.")
		return nil
	}
	runIndex := 1 - c.debug.activeCursor.runIndex
	if err := c.openAtRecentPass(runIndex); err != nil || c.debug.activeCursor.runIndex != runIndex {
		return err
	}
	c.debug.preferredPlayer = c.getSession().Players()[runIndex]
	return c.replaceLineBreakpoints(c.breakpoint.listLineBreakpoints())
}

// MoveDebugger moves the open debugger by Motion.
type MoveDebugger struct{ debugger.Motion }

func (r MoveDebugger) applyToController(c *controller) error {
	if c.debug.activeCursor == nil {
		return errDebuggerClosed
	}
	boundary, scope := "last", "run"
	if r.IsBackward {
		boundary = "first"
	}
	if r.Kind > debugger.StepDecision {
		scope = "pass"
	}
	return c.reportDebuggerError(c.moveDebugger(r.Motion), "This is the "+boundary+" such step of the "+scope+".")
}

func (c *controller) moveDebugger(motion debugger.Motion) error {
	return c.openDebugger(c.debug.activeCursor.runIndex, func(ctx context.Context, cursor *debugger.Debugger) error {
		return cursor.Move(ctx, motion)
	})
}

// SelectStackFrame moves the selection by Offset frames toward the entry point.
type SelectStackFrame struct{ Offset int }

func (r SelectStackFrame) applyToController(c *controller) error {
	if c.debug.activeCursor == nil {
		return errDebuggerClosed
	}
	activeCursor := *c.debug.activeCursor
	activeCursor.frameIndex += r.Offset
	if activeCursor.frameIndex < 0 || activeCursor.frameIndex >= len(activeCursor.state.Frames) {
		c.postStatus("The call stack has no frame in that direction.")
		return nil
	}
	return c.reportDebuggerError(c.showStop(activeCursor), "")
}

// printExpression executes the print command.
func printExpression(c *controller, expression string) error {
	activeCursor := c.debug.activeCursor
	if activeCursor == nil {
		return errDebuggerClosed
	}
	if err := debugger.CheckExpression(expression); err != nil {
		return err
	}
	stopState, err := activeCursor.Inspect(c.loop.requestCtx, activeCursor.frameIndex, []string{expression})
	if err != nil {
		return c.reportDebuggerError(err, "")
	}
	evaluation := stopState.Evaluations[0]
	if evaluation.Err != nil {
		return fmt.Errorf("%s: %w", expression, evaluation.Err)
	}
	messageParts := []string{expression, "=", evaluation.Value}
	for _, field := range evaluation.Fields {
		messageParts = append(messageParts, field.Name+"="+field.Value)
	}
	c.postStatus(strings.Join(messageParts, " "))
	return nil
}

// addWatch executes the display command. The expression "off" removes all watches.
func addWatch(c *controller, expression string) error {
	switch err := debugger.CheckExpression(expression); {
	case c.debug.activeCursor == nil:
		return errDebuggerClosed
	case err != nil:
		return err
	case expression == "off":
		c.debug.watchExpressions = nil
	case len(c.debug.watchExpressions) == maxWatchCount:
		return fmt.Errorf("at most %d expressions can be displayed; display off removes them", maxWatchCount)
	case !slices.Contains(c.debug.watchExpressions, expression):
		c.debug.watchExpressions = append(c.debug.watchExpressions, expression)
	}
	return c.reportDebuggerError(c.showStop(*c.debug.activeCursor), "")
}
