package tui

import (
	"schedlab/sim"
	"schedlab/ui/tui/engine"
	"schedlab/ui/tui/frame"
)

// A componentHost implements pane.Host and dialog.Host. It is the components' only access to the Model.
type componentHost struct{ model *Model }

func (h componentHost) SelectJob(job *sim.Job, lane *int) {
	h.model.submitRequest(engine.SelectJob{Job: job, Lane: lane})
}

func (h componentHost) SelectNode(lane int) { h.model.submitRequest(engine.SelectNode{Lane: lane}) }

func (h componentHost) SeekTo(targetTime sim.Time) {
	h.model.submitRequest(engine.Seek{To: targetTime})
}

func (h componentHost) SeekToJob(job *sim.Job, targetTime sim.Time) {
	h.SeekTo(targetTime) // The seek may run a select cue, so it precedes the selection.
	h.SelectJob(job, nil)
}

func (h componentHost) FocusChart() { h.model.layout.focusPane(chartPane) }

func (h componentHost) PanChart(spanFraction float64, laneCount int) {
	h.model.submitRequest(engine.Pan{SpanFraction: spanFraction, LaneCount: laneCount})
}

func (h componentHost) ZoomTime(factor float64, anchor sim.Time) {
	h.model.submitRequest(engine.ZoomTime{Factor: factor, Anchor: &anchor})
}

func (h componentHost) ZoomLanes(factor float64, anchor int) {
	h.model.submitRequest(engine.ZoomLanes{Factor: factor, Anchor: &anchor})
}

func (h componentHost) CloseDialog() { h.model.dialog = nil }

func (h componentHost) OpenPrompt(initialText string) { openPrompt(h.model, initialText) }

func (h componentHost) RunCommand(commandText string) { h.model.runCommand(commandText) }

func (h componentHost) RunKeyAction(key string) { h.model.runKeyAction(key) }

func (h componentHost) PreviewCommand(commandText string) {
	h.model.submitRequest(engine.PreviewCommand{Text: commandText})
}

func (h componentHost) SubmitForm(commandText string) {
	h.model.awaitRequest(engine.SubmitForm{Text: commandText})
}

func (h componentHost) AwaitFrame(callback func(*frame.Frame)) { h.model.awaitFrame(true, callback) }

func (componentHost) ExpandPath(pathText string) string { return engine.ParsePath(pathText) }

func (h componentHost) ShowStatus(statusText string) {
	h.model.status.showMessage(frame.Message{Text: statusText}, 0)
}
