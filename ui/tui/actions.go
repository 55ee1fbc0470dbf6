package tui

import (
	"slices"
	"strings"

	"schedlab/sim"
	"schedlab/ui/tui/dialog"
	"schedlab/ui/tui/engine"
	"schedlab/ui/tui/frame"
)

// An action is the operation that a key triggers while no dialog is open.
type action struct {
	group, help string
	keys        []string
	// hint, if not empty, lists the action in the last row. playingHint, if not empty, replaces it during playback.
	hint, playingHint string
	handler
}

// A handler executes an action. Its flags predict the routing of later keys while the engine is busy.
type handler struct {
	executeAction          func(*Model)
	opensTextInput, isQuit bool
}

func (a action) selectHint(isPlaying bool) string {
	if isPlaying && a.playingHint != "" {
		return a.playingHint
	}
	return a.hint
}

// An actionTable builds the list of actions, group by group.
type actionTable struct {
	actions []action
	group   string
}

// addAction binds the space-separated keys to keyHandler. The returned pointer is valid until the next call.
func (t *actionTable) addAction(keys, help string, keyHandler handler) *action {
	t.actions = append(t.actions, action{group: t.group, keys: strings.Fields(keys), help: help, handler: keyHandler})
	return &t.actions[len(t.actions)-1]
}

// listActions returns the table from which dispatch, the hints, the help and the reference are derived.
func listActions() []action {
	table := &actionTable{}
	table.addTimeActions()
	table.addJobActions()
	table.addTableActions()
	table.addWhatIfActions()
	table.addDebugActions()
	table.addViewActions()
	table.addFileActions()
	return table.actions
}

func (t *actionTable) addTimeActions() {
	newSearchHandler := func(filter engine.EventFilter, isBackward bool) handler {
		return newRequestHandler(engine.FindEvent{Filter: filter, IsBackward: isBackward})
	}
	t.group = "Time"
	togglePlayback := t.addAction("space", "play or pause", newRequestHandler(engine.TogglePlayback{}))
	togglePlayback.hint, togglePlayback.playingHint = "play", "pause"
	t.addAction("right l", "step to the next event", newRequestHandler(engine.StepForward{})).hint = "step"
	t.addAction("left h", "step back", newRequestHandler(engine.StepBack{})).hint = "back"
	t.addAction("]", "play faster", newRequestHandler(engine.ChangeSpeed{IsFaster: true}))
	t.addAction("[", "play slower", newRequestHandler(engine.ChangeSpeed{}))
	t.addAction("g", "go to a time", newPromptHandler("goto "))
	t.addAction("home", "go to the start", newRequestHandler(engine.SeekToStart{}))
	t.addAction("end", "go to the end", newRequestHandler(engine.Seek{To: sim.Never}))
	t.addAction("s", "next start", newSearchHandler(engine.FilterStarts, false))
	t.addAction("S", "previous start", newSearchHandler(engine.FilterStarts, true))
	t.addAction("b", "next backfill", newSearchHandler(engine.FilterBackfills, false))
	t.addAction("B", "previous backfill", newSearchHandler(engine.FilterBackfills, true))
	t.addAction("e", "next event of this job", newSearchHandler(engine.FilterSelectedJob, false))
	t.addAction("E", "its previous event", newSearchHandler(engine.FilterSelectedJob, true))
}

func (t *actionTable) addJobActions() {
	t.group = "Jobs"
	t.addAction("down j", "select the next job", newRequestHandler(engine.MoveSelection{Offset: 1})).hint = "select"
	t.addAction("up k", "select the previous job", newRequestHandler(engine.MoveSelection{Offset: -1}))
	t.addAction("J", "next node or process", newRequestHandler(engine.MoveLaneSelection{Offset: 1}))
	t.addAction("K", "previous node or process", newRequestHandler(engine.MoveLaneSelection{Offset: -1}))
	t.addAction("n", "submit a new job", newFormHandler("submit")).hint = "new job"
	t.addAction("x", "cancel the selected job", newRequestHandler(engine.CancelSelectedJob{}))
	t.addAction("H", "hold or release it", newRequestHandler(engine.ToggleHold{}))
	t.addAction("X", "preempt it", newFormHandler("preempt"))
	t.addAction("R", "resize it", newFormHandler("resize"))
	t.addAction("esc", "clear the selection or filter", handler{executeAction: clearSelection})
}

func (t *actionTable) addWhatIfActions() {
	t.group = "What if"
	t.addAction("p", "switch policy", newPolicyPickerHandler("Switch policy now", "policy")).hint = "policy"
	t.addAction("P", "restart under another policy", newPolicyPickerHandler("Restart from time 0 under", "restart"))
	t.addAction("c", "compare side by side", newFrameHandler(toggleComparison)).hint = "compare"
	t.addAction("L", "lock nodes", newFormHandler("lock"))
	t.addAction("F", "fail nodes", newFormHandler("fail"))
	t.addAction("G", "repair nodes", newFormHandler("repair"))
	t.addAction("u", "undo", newRequestHandler(engine.RunCommand{Text: "undo"}))
	t.addAction("U ctrl+r", "redo", newRequestHandler(engine.RunCommand{Text: "redo"}))
}

func (t *actionTable) addDebugActions() {
	t.group = "Debug"
	t.addAction("i", "debug this pass", newBarrierHandler(engine.OpenDebugger{}))
	t.addAction("!", "set a breakpoint", newFrameHandler(openBreakpointPicker))
	t.addAction(">", "next breakpoint hit", newBarrierHandler(engine.RunToBreakpoint{}))
	t.addAction("<", "previous breakpoint hit", newBarrierHandler(engine.RunToBreakpoint{IsBackward: true}))
	t.addAction("m", "log this job only, or all", handler{executeAction: toggleEventFilter})
	t.addAction("enter", "answer a question", newFrameHandler(acceptAnswer))
}

func (t *actionTable) addViewActions() {
	t.group = "View"
	t.addAction("+ =", "zoom in", newRequestHandler(engine.ZoomTime{Factor: 0.5}))
	t.addAction("-", "zoom out", newRequestHandler(engine.ZoomTime{Factor: 2}))
	t.addAction(", shift+left", "pan to earlier", newRequestHandler(engine.Pan{SpanFraction: -0.25}))
	t.addAction(". shift+right", "pan to later", newRequestHandler(engine.Pan{SpanFraction: 0.25}))
	t.addAction("}", "zoom in on nodes", newRequestHandler(engine.ZoomLanes{Factor: 0.5}))
	t.addAction("{", "zoom out from nodes", newRequestHandler(engine.ZoomLanes{Factor: 2.1}))
	t.addAction("pgdown shift+down", "scroll the pane or nodes down", newScrollHandler(1))
	t.addAction("pgup shift+up", "scroll up", newScrollHandler(-1))
	t.addAction("a", "show the whole run", newRequestHandler(engine.SetZoom{Span: sim.Never}))
	t.addAction("f", "follow the run, default zoom", newRequestHandler(engine.SetZoom{}))
	t.addAction("v", "divide by the next resource", newRequestHandler(engine.CycleResource{}))
	t.addAction("N", "show or hide the node view", handler{executeAction: toggleNodeView})
	t.addAction("tab", "next pane", newFocusHandler(1))
	t.addAction("shift+tab", "previous pane", newFocusHandler(-1))
	t.addAction("z", "maximize or restore the pane", handler{executeAction: toggleMaximizedPane})
	t.addAction("r", "results", newBarrierHandler(engine.ComputeResults{})).hint = "results"
}

func (t *actionTable) addFileActions() {
	t.group = "Files"
	scenarioPicker := handler{executeAction: openScenarioPicker, opensTextInput: true}
	t.addAction("o", "open a lesson or a session", scenarioPicker).hint = "lessons"
	t.addAction("w", "save a recording", newPromptHandler("save "))
	t.addAction(":", "type a command", newPromptHandler("")).hint = "command"
	t.addAction("?", "help", handler{executeAction: func(m *Model) { openHelp(m, "") }, opensTextInput: true})
	t.addAction("q", "quit", handler{executeAction: func(m *Model) { m.isQuitting = true }, isQuit: true})
}

// findAction returns the action that key is bound to in currentFrame.
func findAction(currentFrame *frame.Frame, key string) (action, bool) {
	actions := listActions()
	if currentFrame.Debugger != nil {
		actions = append(listDebuggerActions(), actions...)
	}
	for _, keyAction := range actions {
		if slices.Contains(keyAction.keys, key) {
			return keyAction, true
		}
	}
	return action{}, false
}

// keyNameReplacer matches "pgup" and "pgdown" first, so that their suffixes are not replaced by arrows.
var keyNameReplacer = strings.NewReplacer(
	"pgdown", "pgdn", "pgup", "pgup", "right", "→", "left", "←", "down", "↓", "up", "↑",
)

func formatKeyName(key string) string { return keyNameReplacer.Replace(key) }

// ListKeys documents every action, in the order of the help dialog.
func ListKeys() []dialog.KeyDoc {
	var docs []dialog.KeyDoc
	for _, keyAction := range slices.Concat(listActions(), listDebuggerActions()) {
		doc := dialog.KeyDoc{Group: keyAction.group, Help: keyAction.help}
		for _, key := range keyAction.keys {
			doc.Keys = append(doc.Keys, formatKeyName(key))
		}
		docs = append(docs, doc)
	}
	return docs
}
