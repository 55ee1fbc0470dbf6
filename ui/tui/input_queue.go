package tui

import (
	tea "charm.land/bubbletea/v2"

	"schedlab/ui/tui/engine"
	"schedlab/ui/tui/frame"
)

// An inputQueue preserves the order of typed-ahead input. Most keys are dispatched immediately, and their requests wait
// in the engine's queue. If the meaning of the next key depends on the result of a request, such as whether a form has
// closed, that request is a barrier: later input is deferred until it completes.
type inputQueue struct {
	// barrier is nil if input is dispatched immediately.
	barrier          *barrier
	deferredMessages []tea.Msg
}

// A barrier is a pending request behind which input is deferred.
type barrier struct {
	requestID engine.RequestID
	// isTextInput is true if a text dialog is expected to be open after the request.
	isTextInput bool
	// callback, if not nil, runs when the request completes, before the deferred input.
	callback func(*frame.Frame)
}

func (q *inputQueue) popDeferred() tea.Msg {
	msg := q.deferredMessages[0]
	q.deferredMessages = q.deferredMessages[1:]
	return msg
}

func (q *inputQueue) countDeferredKeys() int {
	keyCount := 0
	for _, msg := range q.deferredMessages {
		if _, isKey := msg.(tea.KeyPressMsg); isKey {
			keyCount++
		}
	}
	return keyCount
}

// A routingPrediction is the expected effect of the deferred keys.
type routingPrediction struct {
	// isTextInput is true if the next key would be routed to a text dialog.
	isTextInput bool
	// hasQuitKey is true if a deferred key would quit.
	hasQuitKey bool
}

// predictRouting distinguishes the quit and cancel keys from text, without waiting for a busy engine.
// It assumes that enter and esc close a text dialog, and that the key bindings of currentFrame remain in effect.
func (q *inputQueue) predictRouting(currentFrame *frame.Frame) routingPrediction {
	prediction := routingPrediction{isTextInput: q.barrier != nil && q.barrier.isTextInput}
	for _, msg := range q.deferredMessages {
		key, isKey := msg.(tea.KeyPressMsg)
		if !isKey {
			continue
		}
		if prediction.isTextInput {
			prediction.isTextInput = key.String() != "enter" && key.String() != "esc"
		} else if keyAction, isFound := findAction(currentFrame, key.String()); isFound {
			prediction.isTextInput = keyAction.opensTextInput
			prediction.hasQuitKey = prediction.hasQuitKey || keyAction.isQuit
		}
	}
	return prediction
}
