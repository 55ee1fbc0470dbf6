package pane

import (
	"slices"
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/sim/view/raster"
	"schedlab/ui/tui/canvas"
)

// A labelSlot is a horizontal sequence of width cells with the same content.
type labelSlot struct {
	cell        *raster.Cell
	x, y, width int
}

// A labelKey identifies the content of a slot. jobIndex is -1 for a span without a job.
type labelKey struct {
	jobIndex int
	task     int32
	label    string
}

// A labeledRegion is a contiguous part of a job, which has one label. Its columns are [leftX, rightX).
type labeledRegion struct{ slotIndex, leftX, rightX, lastY int }

// isAdjacentTo reports whether slot continues r. A gap of one column is the line at the current time, or a marker.
func (r labeledRegion) isAdjacentTo(slot labelSlot) bool {
	return r.lastY >= slot.y-1 && slot.x <= r.rightX+1 && slot.x+slot.width >= r.leftX-1
}

// drawLabels labels each contiguous part of a job, each advance reservation and each backfill window once.
func (g *gantt) drawLabels() {
	hypotheticalSpan := g.chart.HypotheticalSpan
	for _, slot := range g.selectLabelSlots() {
		// A shared window and the hypothetical span have the same rows, so their labels would overlap.
		if slot.cell.Activity == sim.Window && hypotheticalSpan != nil && hypotheticalSpan.Amounts != nil &&
			hypotheticalSpan.Lanes.Contains(g.getLane(slot.y)) {
			continue
		}
		for _, label := range g.listLabelCandidates(slot.cell) {
			if canvas.MeasureWidth(label) <= slot.width {
				// A leading space is not drawn, so that the job's left edge remains visible.
				labelText := strings.TrimPrefix(label, " ")
				style := g.theme.ComputeLabelStyle(slot.cell, g.computeCellStyle(slot.cell))
				g.area.DrawText(slot.x+len(label)-len(labelText), slot.y, labelText, style)
				break
			}
		}
	}
}

// selectLabelSlots returns, for each region, the first slot that fits its longest label, or else the widest slot.
func (g *gantt) selectLabelSlots() []labelSlot {
	regionsByKey := map[labelKey][]labeledRegion{}
	var slots []labelSlot
	for y := range g.area.H {
		for x := 0; x < g.area.W; {
			slot := g.measureLabelSlot(x, y)
			x += max(slot.width, 1)
			if slot.width < 2 {
				continue
			}
			key := labelKey{jobIndex: -1, task: g.getLabeledTask(slot.cell), label: slot.cell.Label}
			if slot.cell.Job != nil {
				key.jobIndex = slot.cell.Job.Index
			}
			regions := regionsByKey[key]
			regionIndex := slices.IndexFunc(regions,
				func(candidate labeledRegion) bool { return slot.cell.Job == nil || candidate.isAdjacentTo(slot) })
			if regionIndex < 0 {
				regionsByKey[key] = append(regions, labeledRegion{len(slots), slot.x, slot.x + slot.width, y})
				slots = append(slots, slot)
				continue
			}
			region := &regions[regionIndex]
			region.leftX = min(region.leftX, slot.x)
			region.rightX = max(region.rightX, slot.x+slot.width)
			region.lastY = y
			if selectedSlot := &slots[region.slotIndex]; slot.width > selectedSlot.width &&
				selectedSlot.width < canvas.MeasureWidth(g.listLabelCandidates(slot.cell)[0]) {
				*selectedSlot = slot
			}
		}
	}
	return slots
}

// measureLabelSlot returns the slot that starts at x and y. Its width is 0 if the cell cannot contain a label.
func (g *gantt) measureLabelSlot(x, y int) labelSlot {
	const minDominantCoverage = 0.45
	cell := g.getDominantCell(x, y)
	slot := labelSlot{cell: cell, x: x, y: y}
	if cell.DominantCoverage < minDominantCoverage || cell.Job == nil && cell.Label == "" {
		return slot
	}
	for endX := x; endX < g.area.W && endX != g.nowColumn; endX++ {
		// A job must fill both halves, because the label would hide another job in the other half.
		// In a tall shared lane, most jobs would then have no label.
		topCell, bottomCell := g.getHalfCells(endX, y)
		isFilled := topCell.HasSameContent(cell) &&
			(cell.Job == nil || bottomCell.HasSameContent(cell) || g.hasTallLanes())
		dominantCell := g.getDominantCell(endX, y)
		if !isFilled || g.getLabeledTask(dominantCell) != g.getLabeledTask(cell) || dominantCell.Interrupted ||
			dominantCell.Preempted {
			break
		}
		slot.width++
	}
	return slot
}

// getLabeledTask returns the Task of cell, or 0 if a label would cover the half rows of two tasks.
func (g *gantt) getLabeledTask(cell *raster.Cell) int32 {
	if g.chart.RasterRowsPerCell > 1 {
		return 0
	}
	return cell.Task
}

// listLabelCandidates returns the labels for cell, longest first.
func (g *gantt) listLabelCandidates(cell *raster.Cell) []string {
	if cell.Job == nil {
		return []string{" " + cell.Label + " ", cell.Label}
	}
	taskSuffix := ""
	if g.getLabeledTask(cell) > 0 {
		taskSuffix = "." + strconv.Itoa(int(cell.Task-1))
	}
	jobLabel := cell.Job.ID + taskSuffix
	if cell.Job.ID == g.selectedJobID {
		jobLabel = "▸" + jobLabel
	}
	if g.chart.DivergentJobs[cell.Job.Index] {
		jobLabel += "≠"
	}
	switch activity := cell.Activity; {
	case activity == sim.Backfill:
		return []string{" «" + jobLabel + " backfilled ", " «" + jobLabel + " ", " «" + jobLabel, "«" + jobLabel + " "}
	case activity == sim.Reserved || activity == sim.Hold || activity == sim.Copy || activity == sim.Suspended:
		return []string{" " + jobLabel + " " + activity.String() + " ", " " + jobLabel + " ", " " + jobLabel}
	case taskSuffix != "":
		return []string{" " + jobLabel + " ", " " + jobLabel, " " + taskSuffix}
	}
	return []string{" " + jobLabel + " ", " " + jobLabel}
}
