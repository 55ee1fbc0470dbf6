package pane

import (
	"strings"

	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// maxLaneNameWidth is the width to which the name of a lane is truncated beside a chart or a bar.
const maxLaneNameWidth = 12

// A NodeView shows the resources of each node, in the most detailed form that fits: a bar for each resource on its
// own row, a row of bars for each node, or a heat map. It requires a machine with resources.
type NodeView struct{ host Host }

// NewNodeView returns a node view that reports clicks to host.
func NewNodeView(host Host) *NodeView { return &NodeView{host: host} }

// FormatTitle implements Pane.
func (*NodeView) FormatTitle(currentFrame *frame.Frame) string {
	if currentFrame.Nodes != nil && currentFrame.Nodes.Job != nil && currentFrame.Selection.JobID != "" {
		return "What " + currentFrame.Nodes.Job.ID + " lacks"
	}
	return "Resources"
}

// Scroll implements Pane. The content always fits.
func (*NodeView) Scroll(int) {}

// Draw implements Pane.
func (p *NodeView) Draw(ctx *widget.Context, area canvas.Area) int {
	ctx.Query.IncludesNodes = true
	if ctx.Frame.Nodes == nil || area.W < 1 || area.H < 1 {
		return 0
	}
	painter := &nodePainter{Context: ctx, NodeView: ctx.Frame.Nodes, host: p.host, layout: &ctx.Frame.MainRun().Layout}
	painter.totalState = view.SumNodeStates(painter.Nodes)
	painter.nameWidth = measureLaneNameWidth(painter.layout)
	notes := painter.listNotes(true)
	const minBodyHeight = 3
	for _, drawBody := range []func(canvas.Area) (rowCount int){painter.drawResourceRows, painter.drawNodeRows} {
		// Bars may displace all notes except the first.
		if rowCount := drawBody(area.Sub(0, 0, area.W, area.H-min(len(notes), 1))); rowCount > 0 {
			drawNotes(area.Sub(0, rowCount, area.W, area.H-rowCount), notes)
			return 0
		}
	}
	notes = painter.listNotes(false)
	body, _ := area.SplitTop(max(area.H-len(notes), min(area.H, minBodyHeight), area.H*2/3))
	rowCount := painter.drawHeatMap(body)
	drawNotes(area.Sub(0, rowCount, area.W, area.H-rowCount), notes)
	return 0
}

func measureLaneNameWidth(layout *sim.Layout) int {
	width := canvas.MeasureWidth(layout.FormatLane(layout.Lanes - 1))
	for i := 0; i < len(layout.LaneNames) && width < maxLaneNameWidth; i++ {
		width = max(width, len(layout.LaneNames[i]))
	}
	return min(width, maxLaneNameWidth)
}

// A nodePainter stores the inputs of one drawing of a NodeView.
type nodePainter struct {
	*widget.Context
	*view.NodeView
	host       Host
	layout     *sim.Layout
	totalState view.NodeState
	nameWidth  int
}

func (p *nodePainter) isSelected(lane int) bool {
	node := p.Frame.Selection.Node
	return node != nil && node.Lane == lane
}

// listNotes returns the texts below the bars or the heat map, most important first.
func (p *nodePainter) listNotes(hasBars bool) []styledText {
	var notes []styledText
	addNote := func(text string, style canvas.Style) { notes = append(notes, styledText{text, style}) }
	formatKey := func(glyph string) string {
		if hasBars {
			return glyph + " "
		}
		return ""
	}
	if amounts := p.layout.FormatAmounts(p.totalState.Stranded); amounts != "" {
		addNote(strandedGlyph+" stranded: "+amounts, p.Theme.Warning.WithBold())
	}
	if amounts := p.layout.FormatAmounts(p.totalState.Fragmented); amounts != "" {
		addNote(formatKey(fragmentedGlyph)+"fragmented: "+amounts, p.Theme.Warning)
	}
	if p.Job != nil && (hasBars || p.Frame.Selection.JobID != "") {
		request := "whole " + p.layout.Unit + "s"
		if amounts, _ := p.Job.GetResourceRequest(); amounts != nil {
			request = p.layout.FormatAmounts(*amounts)
		}
		addNote(formatKey(missingGlyph)+p.Job.ID+" needs "+request, p.Theme.Error)
	}
	if amounts := p.layout.FormatAmounts(p.totalState.ComputeFree()); amounts != "" {
		addNote(formatKey(freeGlyph)+"total free: "+amounts, p.Theme.Faint)
	}
	return notes
}

// drawNotes draws as many of notes as fit, after a blank row if there is space for it. It wraps a note only if that
// displaces no other note.
func drawNotes(area canvas.Area, notes []styledText) {
	y := min(max(area.H-len(notes)-1, 0), 1)
	for i, note := range notes {
		lines := canvas.WrapText(note.text, area.W)
		if y+len(lines)+len(notes)-i-1 > area.H {
			lines = []string{note.text}
		}
		for _, line := range lines {
			area.DrawText(0, y, line, note.style)
			y++
		}
	}
}

// describeFit returns why the waiting job does not fit on a node, such as "lacks 2 CPUs, 4G". fit must not be feasible.
func describeFit(layout *sim.Layout, fit *view.NodeFit) string {
	var causes []string
	if missingText := layout.FormatAmounts(fit.Missing); missingText != "" {
		causes = append(causes, "lacks "+missingText)
	}
	if fit.Obstacle != "" {
		causes = append(causes, fit.Obstacle)
	}
	return strings.Join(causes, "; ")
}

// formatFitSummary returns the short text beside the bars of node, and its style.
func (p *nodePainter) formatFitSummary(node *view.NodeState) styledText {
	switch {
	case node.Activity != sim.Idle:
		return styledText{node.Activity.String(), p.Theme.Error}
	case p.Job == nil:
		return styledText{node.Note, p.Theme.Faint}
	case node.Fit.IsFeasible():
		return styledText{strings.TrimSuffix("fits, "+node.Fit.Note, ", "), p.Theme.Success}
	}
	return styledText{describeFit(p.layout, &node.Fit), p.Theme.Error}
}
