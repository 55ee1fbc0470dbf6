package exercise

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"schedlab/sim"
	"schedlab/sim/view/raster"
)

// A textChart is a sim.Sink that stores productive spans, and renders them as a Gantt chart of job letters.
type textChart struct {
	timeResolution sim.Time
	spans          []sim.Span
}

// RecordEvent implements sim.Sink.
func (*textChart) RecordEvent(sim.Event) {}

// RecordSpan implements sim.Sink.
func (c *textChart) RecordSpan(span sim.Span) {
	if span.Activity.IsProductive() {
		c.spans = append(c.spans, span)
	}
}

// CountRowsPerLane returns the number of rows into which a chart of an exercise divides each lane: 1, or the
// capacity of a shared node in the unit of resource, which may be nil.
func CountRowsPerLane(resource *sim.Resource) int {
	const maxRowCount = 8
	if resource == nil {
		return 1
	}
	rowCount := int(resource.ToNumber(resource.GetCapacity(0)))
	for rowCount > maxRowCount {
		rowCount /= 2
	}
	return rowCount
}

// listBlocks divides each lane among the spans by resource. If resource is nil, each span fills its lanes.
func (c *textChart) listBlocks(resource *sim.Resource, laneCount int) []raster.Block {
	if resource != nil {
		return raster.StackSpans(c.spans, resource, sim.Range{Hi: int32(laneCount)})
	}
	var blocks []raster.Block
	for i := range c.spans {
		for _, lanes := range c.spans[i].Lanes {
			blocks = append(blocks, raster.Block{Span: &c.spans[i], Top: float64(lanes.Lo), Bottom: float64(lanes.Hi)})
		}
	}
	return blocks
}

// renderLines returns the rows of each lane of layout, followed by the time axis. A shared lane has a row for each
// unit of the first resource.
func (c *textChart) renderLines(layout sim.Layout) []string {
	const columnsPerTick, maxTickCount, labelWidth = 4, 24, 8
	var endTime sim.Time
	for _, span := range c.spans {
		endTime = max(endTime, span.To)
	}
	tickStep := endTime.RoundUp(maxTickCount*c.timeResolution) / maxTickCount
	convertTimeToColumn := func(chartTime sim.Time) int { return int(chartTime * columnsPerTick / tickStep) }
	var lines []string
	var resource *sim.Resource
	if len(layout.Resources) > 0 {
		resource = &layout.Resources[0]
		lines = append(lines, fmt.Sprintf("%*s a row for each of a node's %s", labelWidth, "", resource))
	}
	rowsPerLane := CountRowsPerLane(resource)
	convertLaneToRow := func(lane float64) int { return int(math.Round(lane * float64(rowsPerLane))) }
	rows := make([][]byte, layout.Lanes*rowsPerLane)
	for rowIndex := range rows {
		rows[rowIndex] = slices.Repeat([]byte{'.'}, convertTimeToColumn(endTime))
	}
	for _, block := range c.listBlocks(resource, layout.Lanes) {
		firstColumn, endColumn := convertTimeToColumn(block.Span.From), convertTimeToColumn(block.Span.To)
		for _, row := range rows[convertLaneToRow(block.Top):convertLaneToRow(block.Bottom)] {
			copy(row[firstColumn:], strings.Repeat(block.Span.Job.ID, endColumn-firstColumn))
		}
	}
	for rowIndex, row := range rows {
		var label string
		if rowIndex%rowsPerLane == 0 {
			label = fmt.Sprint(layout.Unit, " ", rowIndex/rowsPerLane)
		}
		lines = append(lines, fmt.Sprintf("%-*s %s", labelWidth, label, row))
	}
	axisLine := fmt.Sprintf("%-*s ", labelWidth, "time")
	for chartTime := sim.Time(0); chartTime <= endTime; chartTime += tickStep {
		axisLine += fmt.Sprintf("%-*v", columnsPerTick, chartTime.Seconds())
	}
	return append(lines, axisLine)
}
