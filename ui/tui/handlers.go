package tui

import (
	"schedlab/scenarios/command"
	"schedlab/scenarios/replay"
	"schedlab/ui/tui/dialog"
	"schedlab/ui/tui/engine"
	"schedlab/ui/tui/frame"
)

// newRequestHandler returns a handler that submits request.
func newRequestHandler(request engine.Request) handler {
	return handler{executeAction: func(m *Model) { m.submitRequest(request) }}
}

// newBarrierHandler returns a handler that submits request, whose result may open a dialog.
func newBarrierHandler(request engine.Request) handler {
	return handler{executeAction: func(m *Model) { m.awaitRequest(request) }}
}

// newFrameHandler returns a handler that calls openDialog once the frame reflects all earlier input.
func newFrameHandler(openDialog func(*Model, *frame.Frame)) handler {
	return handler{
		executeAction: func(m *Model) {
			m.awaitFrame(true, func(currentFrame *frame.Frame) { openDialog(m, currentFrame) })
		},
		opensTextInput: true,
	}
}

func newPromptHandler(initialText string) handler {
	return handler{executeAction: func(m *Model) { openPrompt(m, initialText) }, opensTextInput: true}
}

func openPrompt(m *Model, initialText string) {
	m.submitRequest(engine.Pause{})
	m.dialog = dialog.NewPrompt(componentHost{m}, &m.history, initialText)
}

// newFormHandler returns a handler that opens the form of commandName, if the machine has that command.
func newFormHandler(commandName string) handler {
	return newFrameHandler(func(m *Model, currentFrame *frame.Frame) {
		host := componentHost{m}
		switch spec, isAvailable := currentFrame.ListCommands().Find(commandName); {
		case !isAvailable:
			host.ShowStatus(engine.FormatUnavailableCommand(commandName))
		case spec.Operand == command.OperandJob && currentFrame.Selection.JobID == "":
			host.ShowStatus(engine.NoSelectionMessage)
		default:
			m.submitRequest(engine.Pause{})
			m.dialog = dialog.NewForm(host, currentFrame, spec)
		}
	})
}

func newPolicyPickerHandler(title, commandName string) handler {
	return newFrameHandler(func(m *Model, currentFrame *frame.Frame) {
		openPicker(m, dialog.NewPolicyPicker(componentHost{m}, currentFrame, title, commandName))
	})
}

func openPicker(m *Model, picker *dialog.Picker) {
	m.submitRequest(engine.Pause{})
	m.dialog = picker
}

func toggleComparison(m *Model, currentFrame *frame.Frame) {
	if currentFrame.HasComparison() {
		m.runCommand("compare off")
	} else {
		openPicker(m, dialog.NewPolicyPicker(componentHost{m}, currentFrame, "Compare side by side with", "compare"))
	}
}

func openBreakpointPicker(m *Model, currentFrame *frame.Frame) {
	openPicker(m, dialog.NewBreakpointPicker(componentHost{m}, currentFrame))
}

func openScenarioPicker(m *Model) {
	const maxListedSessions = 30
	files, _ := replay.ListSavedSessions() // After an error, the picker lists only the lessons.
	var sessions []dialog.SavedSession
	for _, file := range files[:min(len(files), maxListedSessions)] {
		sessions = append(sessions, dialog.SavedSession{
			Path:       file.Path,
			Title:      file.ReadTitle(),
			ModTime:    file.ModTime,
			IsModified: file.IsModified,
		})
	}
	openName := ""
	if m.frame.Scenario != nil {
		openName = m.frame.Scenario.Name
	}
	openPicker(m, dialog.NewCoursePicker(componentHost{m}, openName, sessions))
}

// clearSelection also cancels a task that has not reported progress yet, and restores a maximized pane.
func clearSelection(m *Model) {
	m.client.cancelRequests(m.frame.Generation)
	m.submitRequest(engine.ClearSelection{})
	m.layout.isMaximized = false
}

func toggleEventFilter(m *Model) {
	m.layout.eventLog.ToggleFilter()
	m.layout.focusPane(eventLogPane)
}

func toggleNodeView(m *Model) {
	if !m.frame.HasNodeView() {
		m.status.showMessage(frame.Message{Text: engine.ErrNoResources.Error(), IsError: true}, 0)
		return
	}
	m.layout.toggleNodeView(m.frame)
}

func toggleMaximizedPane(m *Model) { m.layout.isMaximized = !m.layout.isMaximized }

func newFocusHandler(offset int) handler {
	return handler{executeAction: func(m *Model) { m.layout.cycleFocus(m.frame, offset) }}
}

// newScrollHandler returns a handler that scrolls the focused pane. direction is -1 (up) or 1 (down).
func newScrollHandler(direction int) handler {
	const rowsPerPage = 4
	return handler{executeAction: func(m *Model) {
		if m.layout.focus == chartPane {
			m.submitRequest(engine.ScrollLanes{Direction: direction})
		} else {
			m.layout.getPane(m.layout.focus, m.frame).Scroll(rowsPerPage * direction)
		}
	}}
}
