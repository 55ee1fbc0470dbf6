package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"schedlab/scenarios/analysis/debugger"
	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/ui/tui/frame"
)

// debugState is the state of the debugger, including the settings that persist while it is closed.
type debugState struct {
	// session is the session to which the other fields apply.
	session *replay.Session
	// preferredPlayer is the run that the user has last selected. It may be nil, or no longer part of the session.
	preferredPlayer  *replay.Player
	watchExpressions []string
	// reportedErr is the policy error for which the debugger has already opened.
	reportedErr *sim.PolicyError
	// activeCursor is nil while the debugger is closed.
	activeCursor *activeDebugger
	// stopRevision is the last value of frame.Debugger.Revision.
	stopRevision int
}

// An activeDebugger is the position of an open debugger.
type activeDebugger struct {
	*debugger.Debugger
	runIndex int
	// sessionRevision is the Session.Revision for which the position is valid.
	sessionRevision int
	frameIndex      int
	state           *debugger.State
}

// listRunsByPreference returns the run indexes: first the run that the user has selected, and then the runs of scripts.
func (c *controller) listRunsByPreference() []int {
	players := c.getSession().Players()
	computeRank := func(runIndex int) int {
		switch {
		case players[runIndex] == c.debug.preferredPlayer:
			return 0
		case hasScript(players[runIndex]):
			return 1
		}
		return 2
	}
	runIndexes := []int{0, 1}[:len(players)]
	slices.SortStableFunc(runIndexes, func(a, b int) int { return computeRank(a) - computeRank(b) })
	return runIndexes
}

func hasScript(player *replay.Player) bool {
	return len(debugger.ListScriptPaths(player.Scenario())) > 0
}

// A locateFunc moves cursor to a stop, or returns debugger.ErrNoStop.
type locateFunc func(ctx context.Context, cursor *debugger.Debugger) error

// openDebugger shows the stop that locateStop finds in the run at runIndex. After an error, the debugger is unchanged.
func (c *controller) openDebugger(runIndex int, locateStop locateFunc) error {
	c.playback.isPlaying = false
	cursor := debugger.New(c.getSession().Players()[runIndex])
	activeCursor := c.debug.activeCursor
	if activeCursor != nil && activeCursor.runIndex == runIndex &&
		activeCursor.sessionRevision == c.getSession().Revision {
		*cursor = *activeCursor.Debugger
	}
	cursor.Breakpoints, cursor.ReportProgress = c.breakpoint.listLineBreakpoints(), c.loop.newProgressReporter()
	if err := locateStop(c.loop.requestCtx, cursor); err != nil {
		return err
	}
	return c.showStop(activeDebugger{Debugger: cursor, runIndex: runIndex, sessionRevision: c.getSession().Revision})
}

// newProgressReporter returns a debugger.Debugger.ReportProgress that publishes nothing during a short replay.
func (l *eventLoop) newProgressReporter() func(sim.Time) {
	lastReportTime := time.Now()
	return func(reachedTime sim.Time) {
		if l.config.IsRealTime && time.Since(lastReportTime) >= stallThreshold/2 && l.lastFrame.Scenario != nil {
			l.publishReplayProgress(reachedTime)
			lastReportTime = time.Now()
		}
	}
}

// publishReplayProgress sends the previous frame again, with the progress of the debugger's replay. It builds no frame,
// because that may call the policy, which is suspended.
func (l *eventLoop) publishReplayProgress(reachedTime sim.Time) {
	l.watchdog.beginStep(shutdownStallTimeout)
	progressFrame := *l.lastFrame
	progressFrame.Generation++
	progressFrame.Status.Task = &frame.TaskProgress{Label: "Replaying the policy", ReachedTime: reachedTime}
	l.outbox.publishFrame(&progressFrame, nil)
	l.lastFrame, l.lastPublishTime = &progressFrame, time.Now()
}

// showStop inspects the stop of activeCursor, and seeks the session to its time.
func (c *controller) showStop(activeCursor activeDebugger) (err error) {
	activeCursor.ReportProgress = c.loop.newProgressReporter()
	activeCursor.state, err = activeCursor.Inspect(c.loop.requestCtx, activeCursor.frameIndex, c.debug.watchExpressions)
	if err != nil {
		return err
	}
	if stopTime := activeCursor.Summary().At; stopTime != c.getSession().Now() && !c.jumpTo(stopTime) {
		return nil
	}
	c.viewport.isFollowing = true
	c.debug.activeCursor = &activeCursor
	c.debug.stopRevision++
	// A motion into the time of an error must not jump to the failing line.
	c.debug.reportedErr, _ = errors.AsType[*sim.PolicyError](c.document.findRunError())
	c.postError(activeCursor.Stop().ConditionErr)
	return nil
}

// reportDebuggerError converts a cancellation or debugger.ErrNoStop to a status message, and returns any other error.
func (c *controller) reportDebuggerError(err error, noStopMessage string) error {
	switch {
	case errors.Is(err, context.Canceled):
		c.postStatus(cancelledMessage)
	case errors.Is(err, debugger.ErrNoStop):
		c.postStatus(noStopMessage)
	default:
		return err
	}
	return nil
}

// syncDebugger updates the debugger after a change of the session. It closes the debugger if the time has changed,
// inspects the stop again if the scenario has changed, and opens the debugger at a script's error.
func (c *controller) syncDebugger() {
	session := c.getSession()
	if c.debug.session != session {
		c.debug = debugState{session: session}
	}
	switch activeCursor := c.debug.activeCursor; {
	case activeCursor == nil:
	case c.playback.isPlaying || activeCursor.Summary().At != session.Now() ||
		activeCursor.runIndex >= len(session.Players()):
		c.debug.activeCursor = nil
	case activeCursor.sessionRevision != session.Revision:
		c.debug.activeCursor = nil
		// If the new run has no stop at this time, the debugger remains closed.
		_ = c.openDebugger(activeCursor.runIndex, func(ctx context.Context, cursor *debugger.Debugger) error {
			return cursor.OpenAt(ctx, session.Now(), debugger.SelectIndex(activeCursor.Stop().Index))
		})
		c.debug.reportedErr = nil
	}
	c.openAtScriptError()
}

// openAtScriptError opens the debugger at the error of a script, once each time that the session reaches it.
func (c *controller) openAtScriptError() {
	policyErr, _ := errors.AsType[*sim.PolicyError](c.document.findRunError())
	wasReported := policyErr == c.debug.reportedErr
	c.debug.reportedErr = policyErr
	if policyErr == nil || wasReported || c.loop.config.IsUnattended || c.narration.hidesDecisions() {
		return
	}
	players := c.getSession().Players()
	runIndex := slices.IndexFunc(players, func(player *replay.Player) bool {
		return errors.Is(player.Err(), policyErr)
	})
	failureTime := players[runIndex].LastEventTime()
	if !hasScript(players[runIndex]) {
		return
	}
	err := c.openDebugger(runIndex, func(ctx context.Context, cursor *debugger.Debugger) error {
		return cursor.OpenAt(ctx, failureTime, debugger.FailureStop)
	})
	if err == nil && c.message.Text == policyErr.Error() {
		c.postStatus("") // The debugger shows the error.
	}
}

// buildDebugger returns nil while the debugger is closed.
func buildDebugger(c *controller) *frame.Debugger {
	activeCursor := c.debug.activeCursor
	if activeCursor == nil || activeCursor.sessionRevision != c.getSession().Revision ||
		c.debug.session != c.getSession() {
		return nil
	}
	stopState := activeCursor.state
	debuggerFrame := &frame.Debugger{
		RunIndex: activeCursor.runIndex, Stop: activeCursor.Stop(), Summary: activeCursor.Summary(),
		Revision: c.debug.stopRevision,
		Source:   stopState.Source, Frames: stopState.Frames, FrameIndex: activeCursor.frameIndex,
		Watches: stopState.Evaluations, Output: stopState.Output,
	}
	for _, decision := range stopState.Decisions {
		description := c.document.getClock().FormatReason(decision.Result).Text
		debuggerFrame.Decisions = append(debuggerFrame.Decisions, frame.Decision{Job: decision.Job, Text: description})
	}
	for _, lineBreakpoint := range c.breakpoint.listLineBreakpoints() {
		if stopState.Source != nil {
			debuggerFrame.BreakpointLines = append(debuggerFrame.BreakpointLines,
				lineBreakpoint.ResolveLine(stopState.Source))
		}
	}
	return debuggerFrame
}

// findStopState returns the state at the debugger's stop if the stop is in the run at runIndex, and otherwise nil.
func (d *debugState) findStopState(runIndex int) *debugger.State {
	if d.activeCursor == nil || d.activeCursor.runIndex != runIndex {
		return nil
	}
	return d.activeCursor.state
}
