package tui

import (
	"slices"
	"strings"

	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/engine"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/pane"
	"schedlab/ui/tui/widget"
)

// A paneName identifies a focusable pane. It is also the pane's operand of the view command.
type paneName string

const (
	chartPane       paneName = "chart"
	queuePane       paneName = "queue"
	inspectorPane   paneName = "why"
	eventLogPane    paneName = "events"
	utilizationPane paneName = "use"
	machinePane     paneName = "machine"
	nodesPane       paneName = "nodes"
)

// runningViewName is the operand of the view command that scrolls the queue pane to the running jobs.
const runningViewName = "running"

const (
	// largeScreenWidth and largeScreenHeight are the minimum size at which the lower panes are not tabs.
	largeScreenWidth, largeScreenHeight = 100, 32
	// minSidePaneScreenWidth is the minimum width at which the machine pane is beside the chart.
	minSidePaneScreenWidth = 120
	// minNodeViewWidth and maxSidePaneWidth bound the width of the pane beside the chart.
	minNodeViewWidth, maxSidePaneWidth = 36, 62
	// A shared lane has more rows, which are divided among its jobs.
	maxRowsPerLane, maxRowsPerSharedLane = 4, 16
)

// A paneLayout stores the panes and the focus, and divides the screen among the panes.
type paneLayout struct {
	host      componentHost
	queue     *pane.Queue
	eventLog  *pane.EventLog
	inspector *pane.Inspector
	machine   *pane.Machine
	nodeView  *pane.NodeView
	debugger  *pane.Debugger
	focus     paneName
	// activeTab is the most recently focused pane that can be a tab.
	activeTab paneName
	// isMaximized assigns the whole area to the focused pane.
	isMaximized bool
	// isNodeViewHidden assigns the width of the node view to the chart.
	isNodeViewHidden bool
	// lowerHeight is the height below the charts, in the last drawing that was not maximized.
	lowerHeight int
}

func newPaneLayout(host componentHost) paneLayout {
	return paneLayout{
		host:      host,
		queue:     pane.NewQueue(host),
		eventLog:  pane.NewEventLog(host),
		inspector: &pane.Inspector{},
		machine:   &pane.Machine{},
		nodeView:  pane.NewNodeView(host),
		debugger:  pane.NewDebugger(host, func(line int) { toggleLineBreakpoint(host.model, line) }),
		focus:     chartPane,
		activeTab: queuePane,
	}
}

// getPane returns the pane for any name except chartPane. The queue replaces a pane for which currentFrame has no
// content.
func (l *paneLayout) getPane(name paneName, currentFrame *frame.Frame) pane.Pane {
	switch {
	case name == inspectorPane:
		return l.inspector
	case name == eventLogPane:
		return l.eventLog
	case name == utilizationPane:
		return pane.Utilization{}
	case name == machinePane && len(currentFrame.Panes) > 0:
		return l.machine
	case name == nodesPane && currentFrame.HasNodeView():
		return l.nodeView
	}
	return l.queue
}

func (l *paneLayout) focusPane(name paneName) {
	l.focus = name
	l.isNodeViewHidden = l.isNodeViewHidden && name != nodesPane
	if name != chartPane && name != inspectorPane {
		l.activeTab = name
	}
}

// toggleNodeView shows or hides the node view. In a comparison, it is a tab below the charts.
func (l *paneLayout) toggleNodeView(currentFrame *frame.Frame) {
	if l.isNodeViewHidden || currentFrame.HasComparison() && l.activeTab != nodesPane {
		l.focusPane(nodesPane)
		return
	}
	l.isNodeViewHidden = true
	if l.activeTab == nodesPane {
		l.focus, l.activeTab = chartPane, queuePane
	}
}

// cycleFocus moves the focus by offset, -1 or 1, among the panes for which currentFrame has content.
func (l *paneLayout) cycleFocus(currentFrame *frame.Frame, offset int) {
	paneNames := []paneName{chartPane, nodesPane, queuePane, eventLogPane, utilizationPane, machinePane, inspectorPane}
	paneNames = slices.DeleteFunc(paneNames, func(name paneName) bool {
		return name == machinePane && len(currentFrame.Panes) == 0 ||
			name == nodesPane && !l.showsNodeView(currentFrame)
	})
	l.focusPane(paneNames[(slices.Index(paneNames, l.focus)+offset+len(paneNames))%len(paneNames)])
}

func (l *paneLayout) showsNodeView(currentFrame *frame.Frame) bool {
	return currentFrame.HasNodeView() && !l.isNodeViewHidden
}

// showView executes the view command for viewName, which is one of command.ViewNames.
func (l *paneLayout) showView(viewName string, currentFrame *frame.Frame) {
	switch viewName {
	case engine.ResultsViewName: // The dialog opens when the results arrive.
	case runningViewName:
		l.focusPane(queuePane)
		l.queue.ScrollToRunningJobs(currentFrame)
	case string(chartPane):
		l.focus, l.activeTab = chartPane, queuePane
	default:
		l.focusPane(paneName(viewName))
	}
}

// drawPanes draws the charts at the top of body, and the other panes below them.
func (l *paneLayout) drawPanes(ctx *widget.Context, body canvas.Area, isLargeScreen bool) {
	currentFrame := ctx.Frame
	if currentFrame.Debugger != nil {
		l.debugger.Draw(ctx, body)
		return
	}
	if l.isMaximized && l.focus == chartPane {
		pane.DrawCharts(ctx, body, l.host, true)
		return
	} else if l.isMaximized {
		l.drawTabs(ctx, body, l.focus)
		return
	}
	topArea, bottomArea := body.SplitTop(computeChartsHeight(ctx, body.H, isLargeScreen))
	l.lowerHeight = bottomArea.H
	// The first of these panes is beside the chart if there is space, and the others are tabs of the queue.
	var extraPanes []paneName
	if l.showsNodeView(currentFrame) {
		extraPanes = append(extraPanes, nodesPane)
	}
	if len(currentFrame.Panes) > 0 {
		extraPanes = append(extraPanes, machinePane)
	}
	hasSidePane := l.showsNodeView(currentFrame) && body.W >= 2*minNodeViewWidth ||
		len(extraPanes) > 0 && body.W >= minSidePaneScreenWidth && topArea.H >= 10
	if hasSidePane && !currentFrame.HasComparison() {
		var sideArea canvas.Area
		topArea, sideArea = topArea.SplitLeft(topArea.W - min(max(topArea.W*9/25, minNodeViewWidth), maxSidePaneWidth))
		l.drawTabs(ctx, sideArea, extraPanes[0])
		extraPanes = extraPanes[1:]
	}
	pane.DrawCharts(ctx, topArea, l.host, l.focus == chartPane)
	l.drawLowerPanes(ctx, bottomArea, isLargeScreen, extraPanes)
}

func (l *paneLayout) drawLowerPanes(ctx *widget.Context, area canvas.Area, isLargeScreen bool, extraPanes []paneName) {
	queueTabs := append([]paneName{queuePane}, extraPanes...)
	leftArea, rightArea := area.SplitLeft(max(area.W/2, min(44, area.W*3/5)))
	if !isLargeScreen || area.H < 12 {
		tabs := append(queueTabs, eventLogPane, utilizationPane)
		isMachineVisible := l.activeTab == machinePane && slices.Contains(tabs, machinePane)
		isInspectorNeeded := ctx.Frame.Selection.JobID != "" || l.focus == inspectorPane
		if isMachineVisible && !isInspectorNeeded && l.machine.NeedsMoreWidth(ctx.Frame, leftArea.W-4) {
			l.drawTabs(ctx, area, append(tabs, inspectorPane)...)
			return
		}
		l.drawTabs(ctx, leftArea, tabs...)
		l.drawTabs(ctx, rightArea, inspectorPane)
		return
	}
	upperHeight := area.H - max(area.H*2/5, 6)
	upperLeft, lowerLeft := leftArea.SplitTop(upperHeight)
	upperTabs, lowerTabs := queueTabs, []paneName{eventLogPane, utilizationPane}
	// If the chart is too short for a side pane, the machine pane fits above the queue.
	if len(extraPanes) > 0 && upperHeight >= 14 {
		upperTabs, lowerTabs = extraPanes, slices.Insert(lowerTabs, 0, queuePane)
	}
	l.drawTabs(ctx, upperLeft, upperTabs...)
	if l.inspector.NeedsFullHeight(ctx.Frame) {
		l.drawTabs(ctx, lowerLeft, lowerTabs...)
		l.drawTabs(ctx, rightArea, inspectorPane)
		return
	}
	upperRight, lowerRight := rightArea.SplitTop(upperHeight)
	l.drawTabs(ctx, upperRight, inspectorPane)
	l.drawTabs(ctx, lowerLeft, lowerTabs[0])
	l.drawTabs(ctx, lowerRight, lowerTabs[1:]...)
}

// computeChartsHeight returns about half of bodyHeight, adjusted so that all lanes have the same height.
func computeChartsHeight(ctx *widget.Context, bodyHeight int, isLargeScreen bool) int {
	// minQueueHeight is the height of the borders, the headings and three jobs.
	const maxExtraRows, minQueueHeight = 3, 6
	currentFrame := ctx.Frame
	chartCount, laneCount := len(currentFrame.Runs), currentFrame.MainRun().VisibleLaneCount
	overheadHeight := chartCount * pane.ChartOverheadHeight
	lowerHeight, minLowerHeight := minQueueHeight+1, minQueueHeight+1
	switch {
	case isLargeScreen && chartCount > 1:
		lowerHeight = max(bodyHeight/4, 8)
	case isLargeScreen:
		lowerHeight, minLowerHeight = max(bodyHeight*2/5, 14), 12
	case chartCount > 1:
		lowerHeight, minLowerHeight = minQueueHeight, minQueueHeight-1
		overheadHeight-- // The charts share one time axis.
	}
	rowCount := max((bodyHeight-lowerHeight-overheadHeight)/chartCount, 1)
	maxRowCount := min(rowCount+maxExtraRows, (bodyHeight-minLowerHeight-overheadHeight)/chartCount)
	maxLaneHeight := maxRowsPerLane
	if currentFrame.HasResources() {
		maxLaneHeight = maxRowsPerSharedLane
	}
	roundedUpCount, halfRowsHeight := laneCount*min(rowCount/laneCount+1, maxLaneHeight), (laneCount+1)/2
	switch {
	case roundedUpCount <= maxRowCount:
		rowCount = roundedUpCount
	case laneCount <= rowCount:
		rowCount = laneCount * min(rowCount/laneCount, maxLaneHeight)
	case ctx.Theme.CanBlend() && halfRowsHeight <= max(maxRowCount, rowCount):
		rowCount = halfRowsHeight
	}
	return chartCount*rowCount + overheadHeight
}

// drawTabs draws the active tab of tabs in area, or else the first tab, and lists the other tabs in its top border.
func (l *paneLayout) drawTabs(ctx *widget.Context, area canvas.Area, tabs ...paneName) {
	// titleMargin covers the corners, the focus marker and the spaces around the title.
	const titleMargin = 7
	visibleName := tabs[max(slices.Index(tabs, l.activeTab), 0)]
	visiblePane := l.getPane(visibleName, ctx.Frame)
	otherTabs := slices.DeleteFunc(slices.Clone(tabs), func(name paneName) bool { return name == visibleName })
	title := visiblePane.FormatTitle(ctx.Frame)
	if canvas.MeasureWidth(title)+titleMargin+measureTabsWidth(otherTabs[:min(len(otherTabs), 1)]) > area.W {
		title, _, _ = strings.Cut(title, " · ")
	}
	for len(otherTabs) > 0 && canvas.MeasureWidth(title)+titleMargin+measureTabsWidth(otherTabs) > area.W {
		otherTabs = otherTabs[:len(otherTabs)-1]
	}
	ctx.Mouse.AddClickTarget(area, func() { l.focusPane(visibleName) })
	ctx.Mouse.AddWheelTarget(area, func(direction int) { visiblePane.Scroll(2 * direction) })
	interior := ctx.DrawBox(area, title, l.focus == visibleName)
	x := area.W - 2 - measureTabsWidth(otherTabs)
	for _, name := range otherTabs {
		ctx.Mouse.AddClickTarget(area.Sub(x, 0, len(name)+2, 1), func() { l.focusPane(name) })
		x = area.DrawText(x, 0, " "+string(name)+" ", ctx.Theme.Faint)
	}
	ctx.DrawOverflowCount(area, visiblePane.Draw(ctx, interior.InsetRegion(1, 0)))
}

func measureTabsWidth(tabs []paneName) int {
	width := 0
	for _, name := range tabs {
		width += len(name) + 2
	}
	return width
}
