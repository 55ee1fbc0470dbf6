// Package raster converts the spans of a Gantt chart to a grid of cells. One rasterizer computes the fraction of each
// cell that a span covers. A [Raster] uses that coverage to store the dominant job of each cell, for the terminal and
// for thumbnails. A [Density] uses it to sum colors or counts over a run of unknown duration, for exported images.
package raster

import (
	"math"

	"schedlab/sim"
)

// A Viewport maps the times [From, To) and the lanes [FirstLane, EndLane) to ColumnCount by RowCount cells.
type Viewport struct {
	From, To              sim.Time
	FirstLane, EndLane    int
	ColumnCount, RowCount int
}

// TimeToX converts simTime to a horizontal coordinate, in columns.
func (v Viewport) TimeToX(simTime sim.Time) float64 {
	return float64(simTime-v.From) * float64(v.ColumnCount) / float64(v.To-v.From)
}

// LaneToY converts the top edge of lane to a vertical coordinate, in rows.
func (v Viewport) LaneToY(lane int) float64 {
	return float64(lane-v.FirstLane) * float64(v.RowCount) / float64(v.EndLane-v.FirstLane)
}

// ColumnToTime returns the time at the left edge of column.
func (v Viewport) ColumnToTime(column int) sim.Time {
	return v.From + sim.Time(float64(column)*float64(v.To-v.From)/float64(v.ColumnCount))
}

// RowToLane returns the first lane of row.
func (v Viewport) RowToLane(row int) int {
	return v.FirstLane + row*(v.EndLane-v.FirstLane)/v.RowCount
}

// A cellRange is the cells [startIndex, endIndex) along one axis, each of which is covered by the fraction coverage.
type cellRange struct {
	startIndex, endIndex int
	coverage             float64
}

// A rasterizer computes the coverage of one rectangle at a time. The coverage of a cell is the product of the
// coverages of its column and its row.
type rasterizer struct {
	Viewport
	// isAntialiased preserves fractional edges. If it is false, intervals of at least one cell snap to cell boundaries.
	isAntialiased bool
	// columns and rows describe the current rectangle, in increasing order. Their memory is reused.
	columns, rows []cellRange
}

// scanRectangle sets r.columns and r.rows to the cells that lanes cover during [startTime, endTime).
func (r *rasterizer) scanRectangle(startTime, endTime sim.Time, lanes sim.NodeSet) {
	r.scanColumns(startTime, endTime)
	r.rows = r.rows[:0]
	for _, laneRange := range lanes {
		r.appendRows(r.LaneToY(int(laneRange.Lo)), r.LaneToY(int(laneRange.Hi)))
	}
}

func (r *rasterizer) scanColumns(startTime, endTime sim.Time) {
	leftX, rightX := r.snapInterval(r.TimeToX(startTime), r.TimeToX(endTime))
	r.columns = appendCoverage(r.columns[:0], leftX, rightX, r.ColumnCount)
}

func (r *rasterizer) appendRows(topY, bottomY float64) {
	topY, bottomY = r.snapInterval(topY, bottomY)
	r.rows = appendCoverage(r.rows, topY, bottomY, r.RowCount)
}

func (r *rasterizer) snapInterval(start, end float64) (snappedStart, snappedEnd float64) {
	if r.isAntialiased || end-start < 1 {
		return start, end
	}
	return math.Round(start), math.Round(end)
}

// appendCoverage clips [start, end) to cellCount cells and appends at most three ranges: the first cell, the
// interior cells and the last cell. The interval must not begin before the last cell of ranges; if it begins in that
// cell, the two coverages are summed.
func appendCoverage(ranges []cellRange, start, end float64, cellCount int) []cellRange {
	start, end = max(start, 0), min(end, float64(cellCount))
	if start >= end {
		return ranges
	}
	firstIndex, lastIndex := int(start), int(math.Ceil(end))-1
	firstCoverage := min(end, float64(firstIndex+1)) - start
	if rangeCount := len(ranges); rangeCount > 0 && ranges[rangeCount-1].startIndex == firstIndex {
		ranges[rangeCount-1].coverage += firstCoverage
	} else {
		ranges = append(ranges, cellRange{startIndex: firstIndex, endIndex: firstIndex + 1, coverage: firstCoverage})
	}
	if lastIndex > firstIndex+1 {
		ranges = append(ranges, cellRange{startIndex: firstIndex + 1, endIndex: lastIndex, coverage: 1})
	}
	if lastIndex > firstIndex {
		ranges = append(ranges, cellRange{startIndex: lastIndex, endIndex: lastIndex + 1,
			coverage: end - float64(lastIndex)})
	}
	return ranges
}
