package engine

import (
	"context"
	"sync"
	"time"

	"schedlab/ui/tui/frame"
)

// A wakeupChannel has capacity 1, so that any number of signalWakeup calls wake the receiver once.
type wakeupChannel chan struct{}

func (c wakeupChannel) signalWakeup() {
	select {
	case c <- struct{}{}:
	default:
	}
}

// A queuedRequest is a request with its context. Both id and ctx are zero for an internal request of the engine.
type queuedRequest struct {
	id      RequestID
	ctx     context.Context
	request Request
}

// An inbox is the engine's unbounded request queue, with the most recent query. Writers never block.
type inbox struct {
	wakeup   wakeupChannel
	mutex    sync.Mutex
	requests []queuedRequest
	lastID   RequestID
	query    frame.Query
}

func newInbox() *inbox { return &inbox{wakeup: make(wakeupChannel, 1)} }

func (in *inbox) pushRequest(ctx context.Context, request Request) RequestID {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.lastID++
	in.requests = append(in.requests, queuedRequest{id: in.lastID, ctx: ctx, request: request})
	in.wakeup.signalWakeup()
	return in.lastID
}

// pushInternalRequest queues a request from one of the engine's background goroutines.
func (in *inbox) pushInternalRequest(request Request) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.requests = append(in.requests, queuedRequest{request: request})
	in.wakeup.signalWakeup()
}

// peekRequest returns the first queued request, or nil.
func (in *inbox) peekRequest() Request {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if len(in.requests) == 0 {
		return nil
	}
	return in.requests[0].request
}

// popRequest removes the first queued request. The queue must not be empty.
func (in *inbox) popRequest() queuedRequest {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	firstRequest := in.requests[0]
	in.requests[0] = queuedRequest{}
	in.requests = in.requests[1:]
	return firstRequest
}

func (in *inbox) setQuery(query frame.Query) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if query != in.query {
		in.query = query
		in.wakeup.signalWakeup()
	}
}

func (in *inbox) getQuery() frame.Query {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return in.query
}

// An outbox stores the update that has not been received yet. A new frame replaces the previous frame, and
// notifications accumulate, so the engine never blocks on a slow receiver.
type outbox struct {
	wakeup wakeupChannel
	mutex  sync.Mutex
	update Update
}

func newOutbox() *outbox {
	return &outbox{wakeup: make(wakeupChannel, 1), update: Update{Frame: &frame.Frame{}}}
}

func (out *outbox) publishFrame(newFrame *frame.Frame, notifications []Notification) {
	out.mutex.Lock()
	defer out.mutex.Unlock()
	out.update.Frame = newFrame
	out.update.Notifications = append(out.update.Notifications, notifications...)
	out.wakeup.signalWakeup()
}

func (out *outbox) setStallDuration(duration time.Duration) {
	out.mutex.Lock()
	defer out.mutex.Unlock()
	if duration != out.update.StallDuration {
		out.update.StallDuration = duration
		out.wakeup.signalWakeup()
	}
}

func (out *outbox) receiveUpdate(ctx context.Context) (Update, error) {
	select {
	case <-ctx.Done():
		return Update{}, ctx.Err()
	case <-out.wakeup:
	}
	out.mutex.Lock()
	defer out.mutex.Unlock()
	update := out.update
	out.update.Notifications = nil
	return update, nil
}
