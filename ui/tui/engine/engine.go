// Package engine runs the workbench's replay session on its own goroutine.
//
// The user interface submits requests, which the engine applies in order, and receives immutable frames. All code
// that can call a policy runs behind this boundary, and no method of Engine waits for it without a context or a
// timeout. A policy that never returns therefore blocks only the engine's goroutine.
package engine

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"schedlab/ui/tui/frame"
)

const (
	// timeSlice is the duration that a long operation runs before it reports progress and checks for cancellation.
	timeSlice = 20 * time.Millisecond
	// frameInterval is the duration between two frames of playback.
	frameInterval = time.Second / 30
	// stallThreshold is the duration after which a step that has not returned is reported in Update.StallDuration.
	stallThreshold = 100 * time.Millisecond
	// shutdownStallTimeout is the duration of one step after which Close abandons the goroutine.
	shutdownStallTimeout = 500 * time.Millisecond
	// shutdownSaveTimeout replaces shutdownStallTimeout during an autosave, which runs no policy code.
	shutdownSaveTimeout = 10 * time.Second
	// shutdownExportTimeout replaces shutdownStallTimeout while a cancelled export removes its temporary file.
	shutdownExportTimeout = 2 * time.Second
)

// Config selects the engine's mode.
type Config struct {
	// IsRealTime enables the features that depend on the wall clock or run without a request: playback ticks, progress
	// frames, prefetching, file watching, background exports and autosave. Without it, the frames are a deterministic
	// function of the requests, and playback advances only by AdvancePlayback.
	IsRealTime bool
	// IsUnattended continues playback past pauses and questions, and disables autosave.
	IsUnattended bool
}

// A RequestID identifies a submitted request. IDs start at 1 and increase; 0 denotes work that the engine started.
type RequestID uint64

// A Request is an operation on the session.
type Request interface {
	// applyToController runs on the engine's goroutine. A non-nil error is sent as a message, and in RequestCompleted.
	applyToController(c *controller) error
}

// The requests that other packages can submit.
var _ = []Request{
	Open{}, Reload{}, Synchronize{},
	TogglePlayback{}, Pause{}, SetPlaying{}, AdvancePlayback{}, ChangeSpeed{},
	StepForward{}, StepBack{}, Seek{}, SeekToStart{}, FindEvent{}, RunToBreakpoint{}, RevealAnswer{},
	SelectJob{}, MoveSelection{}, MoveLaneSelection{}, ClearSelection{},
	PreviewFilter{}, SortQueue{}, CycleQueueSort{}, RefreshResults{},
	ZoomTime{}, ZoomLanes{}, Pan{}, ScrollLanes{}, SetZoom{},
	RunCommand{}, CancelSelectedJob{}, ToggleHold{}, PreviewCommand{}, SubmitForm{}, ComputeResults{},
}

// An Update contains the frame and the notifications that the engine has published since the previous Receive.
type Update struct {
	// Frame is the most recent frame. It is never nil, and it reflects all of Notifications.
	Frame         *frame.Frame
	Notifications []Notification
	// StallDuration is 0, or the time spent so far in a step that has exceeded stallThreshold.
	StallDuration time.Duration
}

// An Engine is the handle of the goroutine that owns a session. Its methods are safe for concurrent use.
type Engine struct {
	inbox    *inbox
	outbox   *outbox
	watchdog *watchdog
	cancel   context.CancelFunc
	// done is closed after the goroutine has set shutdownErr.
	done        chan struct{}
	shutdownErr error
}

// Start starts an engine, which runs until ctx is cancelled or Close is called. The first request must be Open.
func Start(ctx context.Context, config Config) *Engine {
	ctx, cancel := context.WithCancel(ctx)
	startedEngine := &Engine{inbox: newInbox(), outbox: newOutbox(), cancel: cancel, done: make(chan struct{})}
	startedEngine.watchdog = newWatchdog(startedEngine.outbox.setStallDuration)
	loop := newEventLoop(ctx, config, startedEngine)
	go func() {
		defer close(startedEngine.done)
		if err := catchPanic(func() { startedEngine.shutdownErr = loop.runUntilCancelled() }); err != nil {
			startedEngine.outbox.publishFrame(loop.lastFrame, []Notification{Crashed{Err: err}})
		}
	}()
	return startedEngine
}

// catchPanic calls operation, and returns its panic as an error with the stack trace. An uncaught panic on an engine
// goroutine would end the process without restoring the terminal.
func catchPanic(operation func()) (err error) {
	defer func() {
		if panicValue := recover(); panicValue != nil {
			err = fmt.Errorf("panic: %v\n%s", panicValue, debug.Stack())
		}
	}()
	operation()
	return nil
}

// Submit appends request to the engine's queue, and returns without blocking.
//
// A request is always applied. Cancelling ctx stops its long operations, such as a seek or a search, at the end of
// the current time slice. Operations that the engine starts itself use the context of the most recent request.
func (e *Engine) Submit(ctx context.Context, request Request) RequestID {
	return e.inbox.pushRequest(ctx, request)
}

// SetQuery replaces the query for subsequent frames. If query differs from the previous query, the engine sends a
// frame.
func (e *Engine) SetQuery(query frame.Query) { e.inbox.setQuery(query) }

// Receive blocks until the engine has published an update, or ctx is cancelled.
func (e *Engine) Receive(ctx context.Context) (Update, error) { return e.outbox.receiveUpdate(ctx) }

// Close cancels long operations, applies the queued requests, saves the session, and returns the error of that save.
// If a step does not return within shutdownStallTimeout, Close abandons the goroutine and returns nil: every command
// that a frame has shown is already saved.
func (e *Engine) Close() error {
	e.cancel()
	ticker := time.NewTicker(timeSlice)
	defer ticker.Stop()
	for !e.watchdog.hasExceededShutdownTimeout() {
		select {
		case <-e.done:
			return e.shutdownErr
		case <-ticker.C:
		}
	}
	return nil
}
