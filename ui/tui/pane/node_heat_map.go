package pane

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/view"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/widget"
)

const (
	feasibleGlyph = "+"
	obstacleGlyph = "-"
)

// A nodeGrid maps consecutive nodes to the cells of a heat map, row by row.
type nodeGrid struct{ nodeCount, nodesPerCell, columnCount int }

// newNodeGrid returns the finest grid of nodeCount nodes that fits in width by height cells.
func newNodeGrid(nodeCount, width, height int) nodeGrid {
	const columnMultiple = 5
	columnCount := max(width, 1)
	if width >= 2*columnMultiple {
		columnCount -= width % columnMultiple
	}
	cellCount := columnCount * max(height, 1)
	return nodeGrid{nodeCount, (nodeCount + cellCount - 1) / cellCount, columnCount}
}

func (g nodeGrid) countRows() int {
	nodesPerRow := g.nodesPerCell * g.columnCount
	return (g.nodeCount + nodesPerRow - 1) / nodesPerRow
}

// drawHeatMap draws the resources that the selected waiting job lacks, or else the allocation of each resource. If
// those maps do not fit with one cell for each node, it draws only the map of the chart's resource. It returns the row
// count.
func (p *nodePainter) drawHeatMap(area canvas.Area) int {
	if p.Job != nil && p.Frame.Selection.JobID != "" {
		return p.drawFitMap(area)
	}
	resources := p.layout.Resources
	grid := p.fitGrid(area.W, area.H/len(resources)-1)
	if grid.nodesPerCell > 1 || area.H < 2*len(resources) {
		resources, grid = []sim.Resource{*p.Frame.MainRun().Resource}, p.fitGrid(area.W, area.H-1)
	}
	y := 0
	for _, resource := range resources {
		resourceIndex := resource.Index
		fraction := sim.DivideOrZero(float64(p.totalState.Allocated[resourceIndex]),
			float64(p.totalState.Capacity[resourceIndex]))
		x := area.DrawText(0, y, resource.String()+" "+formatUtilization(fraction), p.Theme.Text.WithBold())
		if grid.nodesPerCell > 1 {
			area.DrawText(x, y, " · "+format.FormatCount(grid.nodesPerCell, p.layout.Unit)+" a cell", p.Theme.Faint)
		}
		p.drawGrid(area.Sub(0, y+1, area.W, grid.countRows()), grid, func(nodes []view.NodeState) styledText {
			return p.selectHeatGlyph(nodes, resourceIndex, len(resources) == 1)
		})
		y += grid.countRows() + 1
	}
	return y
}

func (p *nodePainter) measureIndexWidth() int { return len(format.GroupThousands(len(p.Nodes)-1)) + 1 }

func (p *nodePainter) fitGrid(width, height int) nodeGrid {
	return newNodeGrid(len(p.Nodes), width-p.measureIndexWidth(), height)
}

// drawGrid draws the index of each row's first node, and a glyph for the nodes of each cell.
func (p *nodePainter) drawGrid(area canvas.Area, grid nodeGrid, selectGlyph func([]view.NodeState) styledText) {
	indexArea, cellArea := area.SplitLeft(p.measureIndexWidth())
	cellArea, _ = cellArea.SplitLeft(grid.columnCount)
	for cellIndex := 0; cellIndex*grid.nodesPerCell < grid.nodeCount; cellIndex++ {
		firstLane, x, y := cellIndex*grid.nodesPerCell, cellIndex%grid.columnCount, cellIndex/grid.columnCount
		nodes := p.Nodes[firstLane:min(firstLane+grid.nodesPerCell, grid.nodeCount)]
		if x == 0 {
			indexArea.DrawTextRight(indexArea.W-1, y, format.GroupThousands(firstLane), p.Theme.Faint)
		}
		glyph := selectGlyph(nodes)
		if node := p.Frame.Selection.Node; node != nil && node.Lane/grid.nodesPerCell == cellIndex {
			glyph = styledText{"◆", p.Theme.Selected}
		}
		cellArea.SetCell(x, y, glyph.text, glyph.style)
	}
	p.Mouse.AddTarget(cellArea, widget.MouseHandler{OnClick: func(x, y int) {
		if lane := (y*grid.columnCount + x) * grid.nodesPerCell; lane < grid.nodeCount {
			p.host.SelectNode(lane)
		}
	}})
}

// selectHeatGlyph returns the glyph for the allocated fraction of the resource at resourceIndex on nodes, unless at
// least minStrandedFraction is stranded. If isOnlyMap is set, it also marks other stranded resources.
func (p *nodePainter) selectHeatGlyph(nodes []view.NodeState, resourceIndex int, isOnlyMap bool) styledText {
	// minStrandedFraction prevents a small remainder on every node from hiding the allocation.
	const minStrandedFraction = 0.125
	totalState := view.SumNodeStates(nodes)
	if !slices.ContainsFunc(nodes, func(node view.NodeState) bool { return node.Activity == sim.Idle }) {
		totalState.Activity = nodes[0].Activity
	}
	for i, strandedAmount := range totalState.Stranded {
		isSignificant := strandedAmount > 0 &&
			float64(strandedAmount) >= minStrandedFraction*float64(totalState.Capacity[i])
		if isSignificant && (i == resourceIndex || isOnlyMap) {
			return p.selectFreeGlyph(&totalState, i)
		}
	}
	capacity := float64(totalState.Capacity[resourceIndex])
	if capacity == 0 {
		return styledText{}
	} else if totalState.Activity != sim.Idle || totalState.Allocated[resourceIndex] == 0 {
		return p.selectFreeGlyph(&totalState, resourceIndex)
	}
	fraction := float64(totalState.Allocated[resourceIndex]) / capacity
	style := canvas.Style{Fg: p.Theme.Accent.Fg}
	if p.Theme.CanBlend() {
		style.Fg = p.Theme.Background.Blend(style.Fg, float32(0.4+0.6*fraction))
	}
	return styledText{selectLevelGlyph(fraction), style}
}

// A fitClass is a category of view.NodeFit, with its number of nodes.
type fitClass struct {
	styledText
	name      string
	nodeCount int
}

// listFitClasses returns the classes that classifyFit indexes: feasible, each missing resource, and other obstacles.
func (p *nodePainter) listFitClasses() []fitClass {
	newGlyph := func(glyph string, style canvas.Style) styledText {
		return styledText{glyph, style.WithBackground(p.Theme.ComputeTint(style.Fg, 0.25))}
	}
	classes := []fitClass{{styledText: newGlyph(feasibleGlyph, p.Theme.Success.WithBold()), name: "fits"}}
	styles := [sim.MaxResources]canvas.Style{p.Theme.Error, p.Theme.Accent, p.Theme.Warning}
	for _, resource := range p.layout.Resources {
		initial := resource.Key()[:1]
		glyph := newGlyph(initial, styles[resource.Index])
		classes = append(classes, fitClass{styledText: glyph, name: resource.String()})
	}
	return append(classes, fitClass{styledText: styledText{obstacleGlyph, p.Theme.Faint}, name: "other"})
}

// classifyFit returns an index of listFitClasses. Of several missing resources, it selects the resource with the
// largest missing fraction of the node's capacity. A resource that the node does not have counts as the largest.
func (p *nodePainter) classifyFit(node *view.NodeState) int {
	if node.Fit.IsFeasible() {
		return 0
	}
	classIndex, maxFraction := len(p.layout.Resources)+1, 0.0
	for i, resource := range p.layout.Resources {
		fraction := float64(node.Fit.Missing[resource.Index]) / float64(node.Capacity[resource.Index])
		if fraction > maxFraction {
			classIndex, maxFraction = i+1, fraction
		}
	}
	return classIndex
}

// drawFitMap marks each cell with the most common fit class of its nodes, or as feasible if the job fits on any of
// them. It returns the row count.
func (p *nodePainter) drawFitMap(area canvas.Area) int {
	classes := p.listFitClasses()
	for i := range p.Nodes {
		classes[p.classifyFit(&p.Nodes[i])].nodeCount++
	}
	x, y := 0, 0
	for _, class := range classes {
		if class.nodeCount == 0 {
			continue
		}
		legendText := " " + class.name + " " + format.GroupThousands(class.nodeCount)
		if x > 0 && x+1+canvas.MeasureWidth(legendText) > area.W {
			x, y = 0, y+1
		}
		area.SetCell(x, y, class.text, class.style)
		x = area.DrawText(x+1, y, legendText, p.Theme.Text) + 2
	}
	grid := p.fitGrid(area.W, area.H-y-1)
	p.drawGrid(area.Sub(0, y+1, area.W, grid.countRows()), grid, func(nodes []view.NodeState) styledText {
		var nodeCountByClass [sim.MaxResources + 2]int
		for i := range nodes {
			nodeCountByClass[p.classifyFit(&nodes[i])]++
		}
		if nodeCountByClass[0] > 0 {
			return classes[0].styledText
		}
		return classes[slices.Index(nodeCountByClass[:], slices.Max(nodeCountByClass[:]))].styledText
	})
	return y + 1 + grid.countRows()
}
