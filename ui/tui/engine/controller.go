package engine

import (
	"errors"
	"fmt"
	"strings"

	"schedlab/scenarios/quiz"
	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/ui/tui/frame"
)

// A controller contains the components of the workbench's state, and implements the operations that involve several
// components. Only the event loop's goroutine accesses it.
type controller struct {
	loop      *eventLoop
	document  document
	playback  playback
	narration narration
	attempts  quiz.Attempts
	selection selection
	viewport  viewport
	// breakpoint is nil if no breakpoint is set.
	breakpoint *breakpoint
	debug      debugState
	frames     frameBuilder
	watcher    fileWatcher
	exporter   exporter
	// message is the last message that the current request has posted.
	message frame.Message
}

var errNoSession = errors.New("no scenario is open")

func (c *controller) applyRequest(request Request) error {
	c.message = frame.Message{}
	if _, isOpenRequest := request.(Open); !isOpenRequest && !c.document.isOpen() {
		return errNoSession
	}
	err := request.applyToController(c)
	c.postError(err)
	if c.document.isOpen() {
		c.syncDebugger()
		c.viewport.followTime(c.getSession().FirstEventTime(), c.getSession().Now())
	}
	return err
}

func (c *controller) getSession() *replay.Session { return c.document.session }

func (c *controller) postMessage(message frame.Message) {
	c.message = message
	c.loop.queueNotification(MessagePosted{RequestID: c.loop.requestID, Message: message})
}

// postStatus posts a message that is not an error.
func (c *controller) postStatus(text string) { c.postMessage(frame.Message{Text: text}) }

// postError posts err unless it is nil.
func (c *controller) postError(err error) {
	if err != nil {
		c.postMessage(frame.Message{Text: err.Error(), IsError: true})
	}
}

const cancelledMessage = "Cancelled."

// seekTo moves the session to targetTime, or to the end if targetTime is sim.Never, and reports whether the seek has
// finished. If the seek is cancelled, it pauses at the last simulated time.
func (c *controller) seekTo(targetTime sim.Time) bool {
	c.playback.carrySeconds = 0
	taskOutcome := c.loop.runTask(task{
		label:          "Simulating",
		runSlice:       func(shouldStop replay.StopFunc) bool { return c.getSession().SeekTo(targetTime, shouldStop) },
		getReachedTime: c.getSession().SimulatedUntil,
		isSuperseded: func(nextRequest Request) bool {
			switch nextRequest.(type) {
			case Seek, SeekToStart:
				return true
			}
			return false
		},
	})
	if taskOutcome == taskCancelled {
		c.playback.isPlaying = false
		c.getSession().SeekTo(min(c.getSession().SimulatedUntil(), targetTime), replay.NeverStop)
		c.restoreCaption()
		c.postStatus(cancelledMessage)
	}
	return taskOutcome == taskFinished
}

// simulateToEnd simulates the remainder of the run, until it ends or the task is cancelled.
func (c *controller) simulateToEnd() {
	taskOutcome := c.loop.runTask(task{
		label: "Simulating",
		runSlice: func(shouldStop replay.StopFunc) bool {
			return c.getSession().SimulateAhead(sim.Never,
				shouldStop)
		},
		getReachedTime: c.getSession().SimulatedUntil,
	})
	if taskOutcome == taskCancelled {
		c.postStatus(cancelledMessage)
	}
}

// maxSampledSteps is the number of steps that are simulated in advance, to choose a zoom level and a speed.
const maxSampledSteps = 6000

// simulateSample simulates the beginning of session, for viewport.fitToSession.
func (c *controller) simulateSample(session *replay.Session) {
	stepCount := 0
	hasTimedOut := replay.StopAfter(10 * timeSlice)
	session.SimulateAhead(sim.Never, func() bool {
		stepCount++
		return stepCount > maxSampledSteps || c.loop.config.IsRealTime && hasTimedOut() || c.loop.ctx.Err() != nil
	})
}

// handleScenarioChange updates the state that depends on the scenario, after a change at changeTime. It saves the
// session before any frame shows the change.
func (c *controller) handleScenarioChange(changeTime sim.Time) {
	c.selection.job = nil // A submitted job may have shifted Job.Index.
	c.rebuildBreakpoint()
	if err := c.autosaveSession(changeTime); err != nil {
		messageText := strings.TrimSpace(c.message.Text + " Autosave failed: " + err.Error())
		c.postMessage(frame.Message{Text: messageText, IsError: true})
	}
	if c.viewport.isAutomatic && c.viewport.showsWholeRun {
		c.simulateSample(c.getSession())
		c.viewport.fitToSession(c.getSession())
	}
	c.startBackgroundWork()
}

// startBackgroundWork renews the prefetch budget and the set of watched files.
func (c *controller) startBackgroundWork() {
	if !c.loop.config.IsRealTime {
		return
	}
	c.document.prefetchBudget = maxPrefetchDuration
	requestReload := func() { c.loop.inbox.pushInternalRequest(Reload{}) }
	if err := c.watcher.watchScenario(c.document.getScenario(), requestReload); err != nil {
		c.postError(fmt.Errorf("cannot watch the scenario's files for changes: %w", err))
	}
}

// autosaveSession writes the session to the state directory. The saved session opens at resumeTime.
func (c *controller) autosaveSession(resumeTime sim.Time) error {
	if !c.loop.config.IsRealTime || c.loop.config.IsUnattended || !c.document.isOpen() {
		return nil
	}
	c.loop.watchdog.beginStep(shutdownSaveTimeout)
	defer c.loop.watchdog.beginStep(shutdownStallTimeout)
	return c.document.autosave.SaveSession(c.getSession(), resumeTime, c.document.listSettings(), c.attempts.Encode())
}

// shutDown saves the session, and waits for the background goroutines.
func (c *controller) shutDown() error {
	var saveErr error
	if c.document.isOpen() {
		err := c.autosaveSession(c.getSession().Now())
		if err != nil && len(c.document.getScenario().ListInteractiveEvents()) > 0 {
			saveErr = fmt.Errorf("cannot save the session: %w", err)
		}
	}
	c.loop.watchdog.beginStep(shutdownExportTimeout)
	c.exporter.pendingExports.Wait() // A cancelled export removes its temporary file before it returns.
	return errors.Join(c.watcher.closeNotifier(), saveErr)
}
