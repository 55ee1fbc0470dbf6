package engine

import "schedlab/ui/tui/frame"

// A Notification reports a one-time occurrence, as opposed to the state in a frame. Notifications are never dropped or
// reordered.
type Notification interface{ isNotification() }

// RequestCompleted is the last notification of a request.
type RequestCompleted struct {
	ID  RequestID
	Err error
}

// MessagePosted replaces the status message. An empty text clears it.
type MessagePosted struct {
	// RequestID is the request that caused the message.
	RequestID RequestID
	Message   frame.Message
}

// SessionOpened reports that a new session has replaced the previous session.
type SessionOpened struct{}

// ViewRequested reports a view command. Name is one of command.ViewNames.
type ViewRequested struct{ Name string }

// ResultsComputed delivers the results of the whole run.
type ResultsComputed struct{ Results *frame.Results }

// PreviewComputed delivers the predicted effect of Command.
type PreviewComputed struct {
	Command string
	Preview frame.Message
}

// FormAccepted reports that SubmitForm has executed its command.
type FormAccepted struct{}

// ConfirmationRequired prompts the user with Question. On confirmation, the user interface submits Request.
type ConfirmationRequired struct {
	Question string
	Request  Request
}

// CaptionShown reports a caption or a question, prefixed with its simulation time.
type CaptionShown struct{ Text string }

// QuitRequested reports a quit command.
type QuitRequested struct{}

// Crashed reports a panic that has ended the engine's goroutine. Pending requests never complete.
type Crashed struct{ Err error }

func (Crashed) isNotification()              {}
func (RequestCompleted) isNotification()     {}
func (MessagePosted) isNotification()        {}
func (SessionOpened) isNotification()        {}
func (ViewRequested) isNotification()        {}
func (ResultsComputed) isNotification()      {}
func (PreviewComputed) isNotification()      {}
func (FormAccepted) isNotification()         {}
func (ConfirmationRequired) isNotification() {}
func (CaptionShown) isNotification()         {}
func (QuitRequested) isNotification()        {}
