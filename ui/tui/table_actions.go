package tui

import (
	"slices"

	"schedlab/ui/tui/dialog"
	"schedlab/ui/tui/engine"
	"schedlab/ui/tui/frame"
)

func (t *actionTable) addTableActions() {
	t.group = "Filter and sort"
	t.addAction("/", "filter the jobs", newFrameHandler(openFilterPrompt)).hint = "filter"
	t.addAction("t", "sort by the next column", newSortHandler(false))
	t.addAction("T", "reverse the sort", newSortHandler(true))
	t.addAction("ctrl+f", "go to a job, by id or user", newPromptHandler("find "))
}

// openFilterPrompt does not pause playback, because a filter has no simulation time.
func openFilterPrompt(m *Model, currentFrame *frame.Frame) {
	m.dialog = dialog.NewFilterPrompt(componentHost{m}, currentFrame)
}

// newSortHandler returns a handler that sorts the machine pane if it has the focus, and otherwise the queue.
func newSortHandler(isReversal bool) handler {
	return handler{executeAction: func(m *Model) {
		if m.layout.focus == machinePane && len(m.frame.Panes) > 0 {
			m.layout.machine.CycleSort(isReversal)
			return
		}
		m.layout.activeTab = queuePane
		if m.layout.focus != chartPane || m.layout.isMaximized {
			m.layout.focusPane(queuePane)
		}
		m.submitRequest(engine.CycleQueueSort{IsReversal: isReversal})
	}}
}

func openHelp(m *Model, searchText string) {
	keys := ListKeys()
	if m.frame.Debugger != nil { // The debugger's keys are the last group, and take precedence.
		firstIndex := len(keys) - len(listDebuggerActions())
		keys = slices.Concat(keys[firstIndex:], keys[:firstIndex])
	}
	help := dialog.NewHelp(componentHost{m}, keys)
	help.SetSearch(searchText)
	m.dialog = help
}

func (h componentHost) SortQueue(sort frame.Sort) {
	h.model.submitRequest(engine.SortQueue{Sort: sort})
}

func (h componentHost) PreviewFilter(filterText string) {
	h.model.submitRequest(engine.PreviewFilter{Text: filterText})
}

func (h componentHost) RefreshResults(sorts frame.ResultSorts) {
	h.model.awaitRequest(engine.RefreshResults{Sorts: sorts})
}
