package engine

import (
	"context"
	"time"

	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/ui/tui/frame"
)

// An eventLoop is the engine's goroutine. It schedules requests, playback ticks and prefetching, in that order of
// priority, and publishes the resulting frames.
type eventLoop struct {
	// ctx is the lifetime of the engine, and requestCtx is the context of the most recent request.
	ctx, requestCtx context.Context
	config          Config
	inbox           *inbox
	outbox          *outbox
	watchdog        *watchdog
	controller      *controller

	// requestID is the request being applied, or 0.
	requestID RequestID
	// notifications are published with the next frame.
	notifications   []Notification
	lastFrame       *frame.Frame
	lastPublishTime time.Time
	// lastTickTime is zero while playback is paused.
	lastTickTime time.Time
	// isQueueDiscarded is set when shutdown cancels a task. The queued requests would apply at the wrong time.
	isQueueDiscarded bool
}

func newEventLoop(ctx context.Context, config Config, engine *Engine) *eventLoop {
	loop := &eventLoop{
		ctx:        ctx,
		requestCtx: ctx,
		config:     config,
		inbox:      engine.inbox,
		outbox:     engine.outbox,
		watchdog:   engine.watchdog,
		lastFrame:  &frame.Frame{},
	}
	loop.controller = &controller{loop: loop}
	return loop
}

// runUntilCancelled returns the error of the shutdown, after l.ctx has been cancelled.
func (l *eventLoop) runUntilCancelled() error {
	defer l.watchdog.endStep()
	for {
		l.watchdog.beginStep(shutdownStallTimeout)
		timeUntilTick, isPlaying := l.scheduleTick()
		switch {
		case l.inbox.peekRequest() != nil && !l.isQueueDiscarded:
			l.applyNextRequest()
			// A burst of requests shares frames, so that slow snapshots do not accumulate a backlog.
			if l.inbox.peekRequest() == nil || time.Since(l.lastPublishTime) >= frameInterval {
				l.publishFrame(nil)
			}
		case l.ctx.Err() != nil:
			return l.controller.shutDown()
		case isPlaying && timeUntilTick <= 0:
			elapsedTime := min(time.Since(l.lastTickTime), 4*frameInterval)
			l.lastTickTime = time.Now()
			l.controller.advancePlayback(elapsedTime)
			l.publishFrame(nil)
		case l.inbox.getQuery() != l.lastFrame.Query || l.lastFrame.Filter.IsIncomplete:
			l.publishFrame(nil)
		case l.controller.document.prefetchBudget > 0:
			l.controller.document.prefetchRun(l.newSliceStop())
			l.publishFrame(nil)
		default:
			l.waitForWork(timeUntilTick, isPlaying)
		}
	}
}

// scheduleTick returns the duration until the next playback tick, and whether a tick is scheduled.
func (l *eventLoop) scheduleTick() (time.Duration, bool) {
	if !l.config.IsRealTime || !l.controller.playback.isPlaying {
		l.lastTickTime = time.Time{}
		return 0, false
	}
	if l.lastTickTime.IsZero() {
		l.lastTickTime = time.Now()
	}
	return frameInterval - time.Since(l.lastTickTime), true
}

// waitForWork blocks without a timer unless isPlaying, so that a paused engine uses no CPU.
func (l *eventLoop) waitForWork(timeUntilTick time.Duration, isPlaying bool) {
	l.watchdog.endStep()
	var tickChannel <-chan time.Time
	if isPlaying {
		tickChannel = time.After(timeUntilTick)
	}
	select {
	case <-l.ctx.Done():
	case <-l.inbox.wakeup:
	case <-tickChannel:
	}
}

func (l *eventLoop) applyNextRequest() {
	nextRequest := l.inbox.popRequest()
	if nextRequest.ctx != nil {
		l.requestCtx = nextRequest.ctx
	}
	l.requestID = nextRequest.id
	err := l.controller.applyRequest(nextRequest.request)
	l.requestID = 0
	if nextRequest.id != 0 {
		l.queueNotification(RequestCompleted{ID: nextRequest.id, Err: err})
	}
}

func (l *eventLoop) queueNotification(notification Notification) {
	l.notifications = append(l.notifications, notification)
}

// publishFrame builds a frame, and sends it with the pending notifications. progress may be nil.
func (l *eventLoop) publishFrame(progress *frame.TaskProgress) {
	if l.ctx.Err() != nil {
		return
	}
	newFrame := l.controller.frames.buildFrame(l.controller, l.inbox.getQuery())
	newFrame.Generation = l.lastFrame.Generation + 1
	newFrame.Status.Task = progress
	l.outbox.publishFrame(newFrame, l.notifications)
	l.notifications = nil
	l.lastFrame = newFrame
	l.lastPublishTime = time.Now()
}

func (l *eventLoop) isCancelled() bool { return l.ctx.Err() != nil || l.requestCtx.Err() != nil }

// newSliceStop returns the stop function of one time slice. Without real time, only cancellation ends a slice.
func (l *eventLoop) newSliceStop() replay.StopFunc {
	if l.config.IsRealTime {
		return replay.StopAfter(timeSlice)
	}
	return l.isCancelled
}

// A task is an operation that may require many time slices.
type task struct {
	label string
	// runSlice continues the operation until shouldStop returns true, and reports whether the operation has finished.
	runSlice func(shouldStop replay.StopFunc) bool
	// getReachedTime returns the simulation time for the progress message.
	getReachedTime func() sim.Time
	// isSuperseded, if not nil, reports whether the next request makes the operation unnecessary.
	isSuperseded func(next Request) bool
}

// A taskResult is the reason for which runTask returned.
type taskResult uint8

const (
	taskFinished taskResult = iota
	taskCancelled
	taskSuperseded
)

// runTask runs longTask to completion. The first slice runs even if the request is already cancelled, so that
// cancellation never affects a short operation. Between slices, it applies viewport requests and publishes the
// progress.
func (l *eventLoop) runTask(longTask task) taskResult {
	for !longTask.runSlice(l.newSliceStop()) {
		l.watchdog.beginStep(shutdownStallTimeout)
		l.applyViewportRequests()
		switch {
		case l.isCancelled():
			l.isQueueDiscarded = l.ctx.Err() != nil
			return taskCancelled
		case longTask.isSuperseded != nil && longTask.isSuperseded(l.inbox.peekRequest()):
			return taskSuperseded
		}
		l.publishFrame(&frame.TaskProgress{Label: longTask.label, ReachedTime: longTask.getReachedTime()})
	}
	return taskFinished
}

// applyViewportRequests applies the viewport requests at the head of the queue.
func (l *eventLoop) applyViewportRequests() {
	for l.controller.document.isOpen() {
		request, isViewportRequest := l.inbox.peekRequest().(viewportRequest)
		if !isViewportRequest {
			return
		}
		requestID := l.inbox.popRequest().id
		l.queueNotification(RequestCompleted{ID: requestID, Err: request.applyToController(l.controller)})
	}
}
