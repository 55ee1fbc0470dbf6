package pane

import (
	"math"

	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/ui/tui/canvas"
)

// The glyphs of the node view. Each has a meaning without colour.
const (
	allocatedGlyph   = "▇"
	freeGlyph        = "·"
	strandedGlyph    = "!"
	fragmentedGlyph  = "░"
	missingGlyph     = "✗"
	unavailableGlyph = "×"
)

// drawResourceRows draws one row for each resource of each node, and returns the row count, or 0 if they do not fit.
func (p *nodePainter) drawResourceRows(area canvas.Area) int {
	const minBarWidth, maxBarWidth, textWidth = 8, 24, 10
	resources := p.layout.Resources
	labelWidth := 0
	for _, resource := range resources {
		labelWidth = max(labelWidth, canvas.MeasureWidth(resource.String()))
	}
	// If there is space, a node's name and summary have their own row. Otherwise the name is left of its first bar.
	const minNoteRows = 2
	labelX, firstBarY := p.nameWidth+2, 0
	if len(p.Nodes)*(len(resources)+1)+minNoteRows <= area.H {
		labelX, firstBarY = 2, 1
	}
	barX, nodeHeight := labelX+labelWidth+1, firstBarY+len(resources)
	barWidth := min((area.W-barX-textWidth-2)/minBarWidth*minBarWidth, maxBarWidth)
	if len(p.Nodes)*nodeHeight > area.H || barWidth < minBarWidth {
		return 0
	}
	for lane := range p.Nodes {
		node, box := &p.Nodes[lane], area.Sub(0, lane*nodeHeight, area.W, nodeHeight)
		p.drawNodeName(box, lane)
		if summary := p.formatFitSummary(node); firstBarY > 0 {
			box.DrawText(p.nameWidth+2, 0, summary.text, summary.style)
		}
		for i := range resources {
			if resource, y := &resources[i], firstBarY+i; node.Capacity[resource.Index] > 0 {
				box.DrawText(labelX, y, resource.String(), p.Theme.Faint)
				p.drawBar(box.Sub(barX, y, barWidth+1, 1), node, resource)
				freeAmountText := p.describeFreeAmount(node, resource)
				box.DrawText(barX+barWidth+2, y, freeAmountText.text, freeAmountText.style)
			}
		}
	}
	return len(p.Nodes) * nodeHeight
}

func (p *nodePainter) describeFreeAmount(node *view.NodeState, resource *sim.Resource) styledText {
	freeAmount := node.ComputeFree()[resource.Index]
	switch {
	case node.Activity != sim.Idle:
		return styledText{node.Activity.String(), p.Theme.Error}
	case freeAmount == 0:
		return styledText{"full", p.Theme.Faint}
	case node.Stranded[resource.Index] == freeAmount:
		return styledText{resource.FormatQuantity(freeAmount) + " stranded", p.Theme.Warning.WithBold()}
	}
	return styledText{resource.FormatQuantity(freeAmount) + " free", p.Theme.Text}
}

// drawNodeRows draws one row of bars for each node, in several columns if necessary. It returns the row count, or 0
// if the nodes do not fit.
func (p *nodePainter) drawNodeRows(area canvas.Area) int {
	const minBarWidth, maxBarWidth, summaryWidth = 3, 8, 14
	resources := p.layout.Resources
	if area.H < 2 {
		return 0
	}
	columnCount := (len(p.Nodes) + area.H - 2) / (area.H - 1)
	columnWidth, rowCount := (area.W+1)/columnCount, (len(p.Nodes)+columnCount-1)/columnCount
	barsWidth := columnWidth - p.nameWidth - 2
	barWidth := min(barsWidth/len(resources)-1, maxBarWidth)
	if barWidth < minBarWidth {
		return 0
	}
	if barWidth < maxBarWidth || barsWidth-len(resources)*(maxBarWidth+1) < summaryWidth/2 {
		barWidth = min(barWidth, max((barsWidth-summaryWidth)/len(resources)-1, maxBarWidth/2))
	}
	getBarX := func(position int) int { return p.nameWidth + 2 + position*(barWidth+1) }
	for lane := range p.Nodes {
		column := area.Sub(lane/rowCount*columnWidth, 0, columnWidth, area.H)
		node, row := &p.Nodes[lane], column.Sub(0, 1+lane%rowCount, column.W, 1)
		p.drawNodeName(row, lane)
		for i := range resources {
			if name := []rune(resources[i].String()); lane%rowCount == 0 {
				if len(name) > barWidth {
					name = name[:minBarWidth]
				}
				column.DrawText(getBarX(i), 0, string(name), p.Theme.Faint)
			}
			p.drawBar(row.Sub(getBarX(i), 0, barWidth+1, 1), node, &resources[i])
		}
		if x := getBarX(len(resources)) + 1; row.W-x >= summaryWidth/2 {
			summary := p.formatFitSummary(node)
			row.DrawText(x, 0, summary.text, summary.style)
		}
	}
	return rowCount + 1
}

// drawNodeName draws the name of lane at the top left of area, and registers area as a click target that selects lane.
func (p *nodePainter) drawNodeName(area canvas.Area, lane int) {
	style := p.Theme.Text
	if p.Job != nil && p.Nodes[lane].Fit.IsFeasible() {
		style = p.Theme.Success
	}
	if p.Nodes[lane].Fit.Obstacle != "" {
		area.SetCell(p.nameWidth, 0, missingGlyph, p.Theme.Error.WithBold())
	}
	if p.isSelected(lane) {
		style = p.Theme.Selected
		area.SetCell(p.nameWidth, 0, "◂", p.Theme.Accent.WithBold())
	}
	area.Sub(0, 0, p.nameWidth, 1).DrawText(0, 0, p.layout.FormatLane(lane), style)
	p.Mouse.AddClickTarget(area, func() { p.host.SelectNode(lane) })
}

// drawBar draws one resource of node in area, except its last cell. That cell marks a missing amount.
func (p *nodePainter) drawBar(area canvas.Area, node *view.NodeState, resource *sim.Resource) {
	resourceIndex := resource.Index
	bar, marker := area.SplitLeft(area.W - 1)
	style, freeSymbol := canvas.Style{Fg: p.Theme.Accent.Fg}, p.selectFreeGlyph(node, resourceIndex)
	if node.Fit.Missing[resourceIndex] > 0 {
		if p.Frame.Selection.JobID != "" {
			style.Fg = p.Theme.Error.Fg
		}
		marker.SetCell(0, 0, missingGlyph, p.Theme.Error.WithBold())
	}
	if node.Capacity[resourceIndex] == 0 {
		return
	}
	fractions := node.Devices
	if resourceIndex != p.DeviceResource || len(fractions) == 0 || len(fractions) > bar.W {
		fractions = []float32{float32(node.Allocated[resourceIndex]) / float32(node.Capacity[resourceIndex])}
	}
	width := bar.W / len(fractions)
	gap := 0
	if len(fractions) > 1 && width > 2 {
		gap = 1
	}
	for i, fraction := range fractions {
		drawGauge(bar.Sub(i*width, 0, width-gap, 1), float64(fraction), style, freeSymbol)
	}
}

// selectFreeGlyph returns the appearance of the free amount of the resource at resourceIndex.
func (p *nodePainter) selectFreeGlyph(node *view.NodeState, resourceIndex int) styledText {
	switch {
	case node.Activity != sim.Idle:
		return styledText{unavailableGlyph, p.Theme.Error}
	case node.Stranded[resourceIndex] > 0:
		style := p.Theme.Warning.WithBold()
		return styledText{strandedGlyph, style.WithBackground(p.Theme.ComputeTint(style.Fg, 0.25))}
	case node.Fragmented[resourceIndex] > 0:
		return styledText{fragmentedGlyph, p.Theme.Warning}
	}
	return styledText{freeGlyph, p.Theme.Faint}
}

// drawGauge fills fraction of area from the left, and the remainder with freeSymbol. In an area of several cells, each
// nonzero part occupies at least one cell.
func drawGauge(area canvas.Area, fraction float64, style canvas.Style, freeSymbol styledText) {
	area.Fill(freeSymbol.text, freeSymbol.style)
	filledCount := int(math.Round(fraction * float64(area.W)))
	if fraction > 0 && fraction < 1 {
		if area.W == 1 {
			area.Fill(selectLevelGlyph(fraction), style)
			return
		}
		filledCount = min(max(filledCount, 1), area.W-1)
	}
	area.Sub(0, 0, filledCount, 1).Fill(allocatedGlyph, style)
}

// levelGlyphs is in ascending order of height. The last glyph is not a full block, so that adjacent rows remain
// distinct.
var levelGlyphs = [...]string{"▁", "▂", "▃", "▄", "▅", "▆", "▇"}

// selectLevelGlyph returns a block whose height is proportional to fraction. Only 1 has the full height.
func selectLevelGlyph(fraction float64) string {
	return levelGlyphs[int(min(max(fraction, 0), 1)*float64(len(levelGlyphs)-1))]
}
