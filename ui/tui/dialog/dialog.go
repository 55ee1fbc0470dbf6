// Package dialog contains the modal components of the workbench: the prompt, forms, pickers, help and results. An
// open dialog receives all keys and mouse input. Each dialog owns its state, and executes actions through a Host.
package dialog

import (
	tea "charm.land/bubbletea/v2"

	"schedlab/sim"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// A Dialog is drawn over the panes.
type Dialog interface {
	HandleKey(key tea.KeyPressMsg)
	// Draw receives the whole screen below the header. The last row is for key hints.
	Draw(ctx *widget.Context, area canvas.Area)
}

// A TextDialog is a Dialog with a text input.
type TextDialog interface {
	Dialog
	// HandlePaste inserts the content of paste, which has no control characters, if a text input has the focus.
	HandlePaste(paste tea.PasteMsg)
}

// A PreviewDialog is a Dialog that shows the engine's response to its unsubmitted input.
type PreviewDialog interface {
	Dialog
	// SetPreview shows preview, unless the dialog's input has changed since it requested the preview of inputText.
	SetPreview(inputText string, preview frame.Message)
}

// A Host executes the actions of dialogs. No method waits for the simulator.
type Host interface {
	CloseDialog()
	// OpenPrompt replaces the dialog by a prompt that contains text.
	OpenPrompt(text string)
	// RunCommand executes text as a command.
	RunCommand(text string)
	// RunKeyAction executes the action that key is bound to while no dialog is open.
	RunKeyAction(key string)
	// PreviewCommand requests a call of PreviewDialog.SetPreview for text.
	PreviewCommand(text string)
	// PreviewFilter sets the filter to text if text is valid, and requests a call of PreviewDialog.SetPreview.
	PreviewFilter(text string)
	// RefreshResults requests a call of Results.SetResults, with the current filter and with sorts.
	RefreshResults(sorts frame.ResultSorts)
	// SubmitForm executes text and closes the form or, if text is invalid, updates its preview.
	SubmitForm(text string)
	// SeekToJob selects job, and pauses at targetTime.
	SeekToJob(job *sim.Job, targetTime sim.Time)
	// AwaitFrame calls callback with a frame that reflects all earlier input, and defers later input until then.
	AwaitFrame(callback func(*frame.Frame))
	// ExpandPath converts a typed path to a file system path.
	ExpandPath(text string) string
	ShowStatus(text string)
}

var closeHint = widget.KeyHint{Key: "esc", Action: "close"}
