package tui

import (
	"context"

	"schedlab/scenarios/command"
	"schedlab/ui/tui/dialog"
	"schedlab/ui/tui/engine"
	"schedlab/ui/tui/frame"
)

// An engineClient submits requests, and tracks the pending requests.
type engineClient struct {
	engine *engine.Engine
	// ctx is the parent of requestCtx, which all pending requests share.
	ctx, requestCtx context.Context
	cancel          context.CancelFunc
	lastRequestID   engine.RequestID
	pendingCount    int
	// lastErr is the error of the most recently completed request.
	lastErr error
	// cancelledGeneration is the generation of the frame that was visible at the last cancelRequests.
	cancelledGeneration uint64
}

func startEngineClient(ctx context.Context, config engine.Config) *engineClient {
	client := &engineClient{engine: engine.Start(ctx, config), ctx: ctx}
	client.requestCtx, client.cancel = context.WithCancel(ctx)
	return client
}

func (c *engineClient) submitRequest(request engine.Request) engine.RequestID {
	c.lastRequestID = c.engine.Submit(c.requestCtx, request)
	c.pendingCount++
	return c.lastRequestID
}

func (c *engineClient) isIdle() bool { return c.pendingCount == 0 }

// cancelRequests stops the long operations of all pending requests, and of the engine's own work.
func (c *engineClient) cancelRequests(visibleGeneration uint64) {
	c.cancel()
	c.cancelledGeneration = visibleGeneration
	c.requestCtx, c.cancel = context.WithCancel(c.ctx)
	c.submitRequest(engine.Synchronize{}) // This passes the new context to the engine's own work.
}

// submitRequest queues a request that cannot affect how later input is routed.
func (m *Model) submitRequest(request engine.Request) { m.client.submitRequest(request) }

// awaitRequest queues a request that may open or close a dialog, and defers input until it has completed.
func (m *Model) awaitRequest(request engine.Request) {
	m.input.barrier = &barrier{requestID: m.client.submitRequest(request)}
}

// awaitFrame calls callback as soon as the frame reflects all earlier requests, and defers input until then.
// isTextInput is true if a text dialog is expected to be open afterwards.
func (m *Model) awaitFrame(isTextInput bool, callback func(*frame.Frame)) {
	if m.client.isIdle() {
		callback(m.frame)
		return
	}
	requestID := m.client.submitRequest(engine.Synchronize{})
	m.input.barrier = &barrier{requestID: requestID, isTextInput: isTextInput, callback: callback}
}

// runCommand submits commandText. It handles quit and help itself, because the engine may never reach the request.
func (m *Model) runCommand(commandText string) {
	request := engine.RunCommand{Text: commandText}
	switch parsedCommand, err := m.frame.ListCommands().Split(commandText); {
	case err != nil || parsedCommand.CheckUsage() != nil:
		m.submitRequest(request)
	case parsedCommand.Spec.Request == command.RequestQuit:
		m.isQuitting = true
	case parsedCommand.Spec.Request == command.RequestHelp:
		openHelp(m, parsedCommand.Arguments)
	case canAffectDialogs(parsedCommand.Spec):
		m.awaitRequest(request)
	default:
		m.submitRequest(request)
	}
}

// canAffectDialogs reports whether a command may open or close a dialog or the debugger, or move the focus.
func canAffectDialogs(spec *command.Spec) bool {
	switch spec.Request {
	case command.RequestOpen, command.RequestSave, command.RequestExport, command.RequestAnswer, command.RequestBreak:
		return true
	default:
		return spec.Has(command.Transient)
	}
}

// applyUpdate applies the frame and the notifications of update, and dispatches the input that they unblock.
func (m *Model) applyUpdate(update engine.Update) {
	m.frame = update.Frame
	m.status.stallDuration = update.StallDuration
	for _, notification := range update.Notifications {
		m.applyNotification(notification)
	}
	for m.input.barrier == nil && len(m.input.deferredMessages) > 0 && !m.isQuitting && m.err == nil {
		m.drawScreen() // This updates the mouse targets and the scroll limits.
		m.dispatchInput(m.input.popDeferred())
	}
}

func (m *Model) applyNotification(notification engine.Notification) {
	host := componentHost{m}
	switch notification := notification.(type) {
	case engine.RequestCompleted:
		m.completeRequest(notification)
	case engine.MessagePosted:
		m.status.showMessage(notification.Message, notification.RequestID)
	case engine.SessionOpened:
		m.layout = newPaneLayout(host)
	case engine.ViewRequested:
		if _, isResults := m.dialog.(*dialog.Results); isResults {
			m.dialog = nil
		}
		m.layout.showView(notification.Name, m.frame)
	case engine.ResultsComputed:
		if results, isOpen := m.dialog.(*dialog.Results); isOpen {
			results.SetResults(notification.Results)
		} else {
			m.dialog = dialog.NewResults(host, notification.Results)
		}
	case engine.PreviewComputed:
		if previewDialog, hasPreview := m.dialog.(dialog.PreviewDialog); hasPreview {
			previewDialog.SetPreview(notification.Command, notification.Preview)
		}
	case engine.FormAccepted:
		m.dialog = nil
	case engine.ConfirmationRequired:
		onConfirm := func() { m.submitRequest(notification.Request) }
		m.dialog = dialog.NewConfirmation(host, notification.Question, onConfirm)
	case engine.CaptionShown:
		if m.onCaption != nil {
			m.onCaption(notification.Text)
		}
	case engine.Crashed:
		m.err = notification.Err
	case engine.QuitRequested:
		m.isQuitting = true
	}
}

func (m *Model) completeRequest(completion engine.RequestCompleted) {
	m.client.pendingCount--
	m.client.lastErr = completion.Err
	m.status.expireMessage(completion.ID)
	if completion.ID == firstRequestID && completion.Err != nil {
		m.err = completion.Err
	}
	if completedBarrier := m.input.barrier; completedBarrier != nil && completedBarrier.requestID == completion.ID &&
		m.err == nil {
		m.input.barrier = nil
		if completedBarrier.callback != nil {
			completedBarrier.callback(m.frame)
		}
	}
}

// firstRequestID is the id of the engine.Open that newModel submits.
const firstRequestID engine.RequestID = 1
