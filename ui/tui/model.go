// Package tui is the workbench: the root Bubble Tea model, which lays out the panes, tracks the focus and routes keys.
//
// The simulator runs on the goroutine of package engine. This package submits requests to it and draws the frames
// that it sends, so the screen responds even if a policy never returns. Frames are independent of the machine model.
package tui

import (
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/dialog"
	"schedlab/ui/tui/engine"
	"schedlab/ui/tui/frame"
)

// MaxSize is the largest number of columns or rows that the workbench draws.
const MaxSize = canvas.MaxSize

// Options configures the workbench.
type Options struct {
	// Settings are applied again when the file is reloaded.
	Settings []scenarios.Setting
	// At is the initial simulation time, unless an OpenFunc returns it. With sim.Never, the workbench opens at the
	// recording's time, or else starts playing.
	At sim.Time
	// Select is the id of the initially selected job, and Compare the comparison policy. Either may be empty.
	Select, Compare string
	// Theme is "dark" or "light", or empty to query the terminal.
	Theme   string
	ASCII   bool
	Profile colorprofile.Profile
	// Keys are pressed in order before RenderFrame returns the screen.
	Keys []tea.KeyPressMsg
	// Width and Height are the screen size until the terminal reports its size.
	Width, Height int
}

// Model is the workbench, as a Bubble Tea model.
type Model struct {
	// ctx is the lifetime of the workbench.
	ctx    context.Context
	config engine.Config
	client *engineClient
	// frame is the most recent frame. It is never nil.
	frame  *frame.Frame
	input  inputQueue
	layout paneLayout
	// dialog is nil if no dialog is open.
	dialog  dialog.Dialog
	history dialog.History
	status  statusLine
	screen  screen
	// onCaption, if not nil, receives each caption and question.
	onCaption  func(string)
	isQuitting bool
	// err is the error that has ended the workbench.
	err error
}

// newModel starts an engine, and submits the request that opens the scenario.
func newModel(ctx context.Context, openScenario OpenFunc, options Options, config engine.Config) *Model {
	m := &Model{
		ctx:    ctx,
		config: config,
		client: startEngineClient(ctx, config),
		frame:  &frame.Frame{},
		screen: newScreen(options),
	}
	m.layout = newPaneLayout(componentHost{m})
	m.submitRequest(engine.Open{
		Load:             openScenario,
		Settings:         options.Settings,
		SelectedJobID:    options.Select,
		ComparisonPolicy: options.Compare,
	})
	return m
}

// Init implements tea.Model.
func (m *Model) Init() tea.Cmd {
	if !m.config.IsRealTime {
		return nil
	}
	if m.screen.options.Theme == "" {
		return tea.Batch(m.receiveUpdate, tea.RequestBackgroundColor)
	}
	return m.receiveUpdate
}

// receiveUpdate is the tea.Cmd that waits for the engine. It runs on another goroutine.
func (m *Model) receiveUpdate() tea.Msg {
	update, err := m.client.engine.Receive(m.ctx)
	if err != nil {
		return nil
	}
	return update
}

// Update implements tea.Model. With a terminal it never blocks; without a terminal, it waits until the engine is idle.
func (m *Model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		switch msg.String() {
		case "ctrl+c":
			m.isQuitting = true
		case "ctrl+z":
			cmd = tea.Suspend
		default:
			m.receiveInput(msg)
		}
	case tea.PasteMsg, tea.MouseMsg:
		m.receiveInput(msg)
	case engine.Update:
		m.applyUpdate(msg)
		cmd = m.receiveUpdate
	case tea.WindowSizeMsg:
		m.screen.setSize(msg.Width, msg.Height)
	case tea.BackgroundColorMsg:
		m.screen.setBackground(msg.IsDark(), canvas.ConvertColor(msg.Color))
	}
	if m.config.IsRealTime {
		m.drawScreen()
	} else if err := m.waitUntilIdle(); err != nil {
		m.isQuitting = true
	}
	if m.shouldQuit() {
		return m, tea.Quit
	}
	return m, cmd
}

// View implements tea.Model. It returns the screen that the last Update has drawn.
func (m *Model) View() tea.View {
	view := tea.NewView(strings.Join(m.screen.lines, "\n"))
	view.AltScreen = true
	view.MouseMode = tea.MouseModeCellMotion
	return view
}

func (m *Model) shouldQuit() bool {
	status := m.frame.Status
	hasPlayedToEnd := m.config.IsUnattended && status.IsAtEnd && !status.IsPlaying && m.client.isIdle()
	hasDeferredQuitKey := m.isBusy() && m.input.predictRouting(m.frame).hasQuitKey
	return m.isQuitting || m.err != nil || hasPlayedToEnd || hasDeferredQuitKey
}

// isBusy reports whether the engine is in a long task, or in a step that has not returned.
func (m *Model) isBusy() bool { return m.frame.Status.Task != nil || m.status.stallDuration > 0 }

// waitUntilIdle applies updates until no request is pending and the frame matches the screen's query. It returns the
// error that has prevented the first session from opening, or the error of m.ctx.
func (m *Model) waitUntilIdle() error {
	for m.err == nil {
		if m.client.isIdle() && m.drawScreen() == m.frame.Query {
			return nil
		}
		update, err := m.client.engine.Receive(m.ctx)
		if err != nil {
			return err
		}
		update.StallDuration = 0
		m.applyUpdate(update)
	}
	return m.err
}

// receiveInput dispatches a key, a paste or a mouse event, or defers it behind a barrier.
func (m *Model) receiveInput(msg tea.Msg) {
	key, isKey := msg.(tea.KeyPressMsg)
	switch {
	case m.input.barrier == nil:
		m.dispatchInput(msg)
	case isKey && key.String() == "esc" && m.isBusy() && !m.input.predictRouting(m.frame).isTextInput:
		m.client.cancelRequests(m.frame.Generation)
	default:
		m.input.deferredMessages = append(m.input.deferredMessages, msg)
	}
}

func (m *Model) dispatchInput(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		m.dispatchKey(msg)
	case tea.PasteMsg:
		if textDialog, isText := m.dialog.(dialog.TextDialog); isText {
			textDialog.HandlePaste(tea.PasteMsg{Content: format.SanitizeText(msg.Content)})
		}
	case tea.MouseMsg:
		m.screen.mouse.DispatchEvent(msg)
	}
}

func (m *Model) dispatchKey(key tea.KeyPressMsg) {
	// If the task has sent no frame since it was cancelled, it is stalled, and esc has its usual meaning.
	if key.String() == "esc" && m.frame.Status.Task != nil && m.frame.Generation != m.client.cancelledGeneration {
		m.client.cancelRequests(m.frame.Generation)
		return
	}
	m.status.dismissMessage(m.client.lastRequestID)
	if m.dialog != nil {
		m.dialog.HandleKey(key)
	} else {
		m.runKeyAction(key.String())
	}
}

func (m *Model) runKeyAction(key string) {
	if keyAction, isFound := findAction(m.frame, key); isFound {
		keyAction.executeAction(m)
	} else {
		handleAnswerDigit(m, key)
	}
}
