package tui

import (
	"strings"
	"time"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/ui/tui/engine"
	"schedlab/ui/tui/frame"
)

// A statusLine stores the message above the key hints, and the engine's stall duration.
type statusLine struct {
	message frame.Message
	// messageRequestID is the request that has posted message, or 0.
	messageRequestID engine.RequestID
	// dismissedRequestID is the last request that was submitted before the most recent key.
	dismissedRequestID engine.RequestID
	stallDuration      time.Duration
}

func (s *statusLine) showMessage(message frame.Message, requestID engine.RequestID) {
	s.message = message
	s.messageRequestID = requestID
}

// dismissMessage clears the message after a key. lastRequestID is the last request before that key.
func (s *statusLine) dismissMessage(lastRequestID engine.RequestID) {
	s.showMessage(frame.Message{}, 0)
	s.dismissedRequestID = lastRequestID
}

// expireMessage clears a message that arrived after a typed-ahead key, once a later request has completed.
func (s *statusLine) expireMessage(completedID engine.RequestID) {
	if s.messageRequestID != 0 && s.messageRequestID <= s.dismissedRequestID && s.messageRequestID < completedID {
		s.showMessage(frame.Message{}, 0)
	}
}

// selectMessage returns the busy indicator, or else the message, or else the run's error unless hidesRunError.
func (s *statusLine) selectMessage(currentFrame *frame.Frame, deferredKeyCount int, hidesRunError bool) frame.Message {
	switch {
	case currentFrame.Status.Task != nil || s.stallDuration > 0:
		return frame.Message{Text: s.formatBusyIndicator(currentFrame, deferredKeyCount)}
	case s.message.Text == "" && currentFrame.Status.Err != nil && !hidesRunError:
		return frame.Message{Text: currentFrame.Status.Err.Error(), IsError: true}
	}
	return s.message
}

func (s *statusLine) formatBusyIndicator(currentFrame *frame.Frame, deferredKeyCount int) string {
	var indicatorParts []string
	task := currentFrame.Status.Task
	switch {
	case task == nil && currentFrame.Scenario == nil:
		indicatorParts = append(indicatorParts, "Busy: opening the scenario")
	case task == nil:
		indicatorParts = append(indicatorParts, "Busy: simulating")
	case task.ReachedTime == sim.Never:
		indicatorParts = append(indicatorParts, task.Label+"…")
	default:
		indicatorParts = append(indicatorParts, task.Label+": at "+currentFrame.Clock().Format(task.ReachedTime))
	}
	if s.stallDuration >= time.Second {
		indicatorParts = append(indicatorParts, "no progress for "+s.stallDuration.Truncate(time.Second).String())
	}
	if deferredKeyCount > 0 {
		indicatorParts = append(indicatorParts, format.FormatCount(deferredKeyCount, "key")+" queued")
	}
	if task != nil && s.stallDuration < time.Second {
		indicatorParts = append(indicatorParts, "esc cancels")
	} else {
		indicatorParts = append(indicatorParts, "ctrl+c quits")
	}
	return strings.Join(indicatorParts, " · ")
}
