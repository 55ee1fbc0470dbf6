package raster

import (
	"math"

	"schedlab/sim"
)

// A Cell stores the job or label that covers the largest fraction of its area, and its coverage.
type Cell struct {
	Job   *sim.Job
	Label string
	// DominantCoverage is the fraction of the cell that Job or Label covers, TotalCoverage the fraction that any span
	// covers, and WorkCoverage the fraction that productive or planned spans cover.
	DominantCoverage, TotalCoverage, WorkCoverage float32
	// jobNumber is Job.Index + 1, or 0 if Job is nil. Reading it through Job would cause a cache miss for each cell.
	jobNumber int32
	// Task is the span's Task if its job has several tasks and each lane has its own row. Otherwise it is 0.
	Task     int32
	Activity sim.Activity
	// Interrupted and Preempted are copied from a span to the cells of its last column.
	Interrupted, Preempted bool
}

// HasSameContent reports whether c and otherCell have the same activity, and the same job or label.
func (c *Cell) HasSameContent(otherCell *Cell) bool {
	return c.HasSameJob(otherCell) && c.Activity == otherCell.Activity && (c.Job != nil || c.Label == otherCell.Label)
}

// HasSameJob reports whether c and otherCell have the same Job, which may be nil.
func (c *Cell) HasSameJob(otherCell *Cell) bool { return c.jobNumber == otherCell.jobNumber }

// blendCell adds sourceCell, which covers the fraction weight of c.
func (c *Cell) blendCell(sourceCell *Cell, weight float32) {
	c.TotalCoverage += weight * sourceCell.TotalCoverage
	c.WorkCoverage += weight * sourceCell.WorkCoverage
	coverage := weight * sourceCell.DominantCoverage
	switch {
	case c.HasSameContent(sourceCell):
		if coverage > c.DominantCoverage {
			c.Task = sourceCell.Task
		}
		if c.Job == nil { // A Thumbnail omits the job of a cell in which it is too small to be displayed.
			c.Job = sourceCell.Job
		}
		c.DominantCoverage += coverage
	case coverage > c.DominantCoverage:
		c.Job, c.jobNumber = sourceCell.Job, sourceCell.jobNumber
		c.Label = sourceCell.Label
		c.Task = sourceCell.Task
		c.Activity = sourceCell.Activity
		c.DominantCoverage = coverage
		c.Interrupted, c.Preempted = false, false
	}
}

// A Raster is the cells of its embedded Viewport. The zero Raster is ready for Reset.
type Raster struct {
	rasterizer
	// Cells is in row-major order.
	Cells []Cell
	// Resource divides the lanes among the spans that have Amounts. If it is nil, every span fills its lanes.
	Resource *sim.Resource
	// Suspensions contains the suspended spans that cover no cell, because their amount of Resource is 0.
	Suspensions                  []sim.Span
	deferredSpans                []sim.Span
	smallWorkSums, smallPlanSums smallSpanSums
}

// New returns an empty raster in which spans of at least one cell snap to cell boundaries, as a terminal requires.
func New(viewport Viewport) *Raster { return new(Raster).Reset(viewport) }

// NewAntialiased returns an empty raster that preserves fractional edges, for conversion to a Thumbnail.
func NewAntialiased(viewport Viewport) *Raster {
	newRaster := New(viewport)
	newRaster.isAntialiased = true
	return newRaster
}

// Reset clears r, sets its viewport and returns r. It reuses the memory of r.Cells.
func (r *Raster) Reset(viewport Viewport) *Raster {
	r.Viewport = viewport
	r.Suspensions, r.deferredSpans = nil, nil
	r.smallWorkSums, r.smallPlanSums = nil, nil
	r.Cells = append(r.Cells[:0], make([]Cell, viewport.ColumnCount*viewport.RowCount)...)
	return r
}

// CellAt returns the cell at column and row.
func (r *Raster) CellAt(column, row int) *Cell { return &r.Cells[row*r.ColumnCount+column] }

// DrawSpans draws spans, clipped to the times before clipTime.
func (r *Raster) DrawSpans(spans []sim.Span, clipTime sim.Time) {
	for i := range spans {
		r.DrawSpan(&spans[i], clipTime)
	}
}

// DrawSpan draws span, clipped to the times before clipTime.
func (r *Raster) DrawSpan(span *sim.Span, clipTime sim.Time) {
	endTime := min(span.To, clipTime)
	switch {
	case span.From >= r.To || endTime <= span.From || len(span.Lanes) == 0:
	case span.Amounts != nil && r.Resource != nil:
		// A span before r.From still determines the rows of later spans, which must not change as the chart scrolls.
		r.addSharedSpan(span, endTime)
	case endTime > r.From:
		r.scanRectangle(span.From, endTime, span.Lanes)
		r.fillSpan(span, endTime, 1)
	}
}

// fillSpan blends span, which is clipped at endTime, into the fraction coverage of the current rectangle.
func (r *Raster) fillSpan(span *sim.Span, endTime sim.Time, coverage float32) {
	cell := Cell{
		Job: span.Job, Label: span.Label, Activity: span.Activity, DominantCoverage: coverage, TotalCoverage: coverage,
	}
	if span.Job != nil {
		cell.jobNumber = int32(span.Job.Index) + 1
		if span.Job.Nodes > 1 && !r.isAntialiased && r.EndLane-r.FirstLane <= r.RowCount {
			cell.Task = span.Task
		}
	}
	if span.Activity.IsProductive() || span.Activity == sim.Planned {
		cell.WorkCoverage = coverage
	}
	r.fillRectangle(&cell)
	if (span.Interrupted || span.Preempted) && endTime == span.To {
		cell.Interrupted, cell.Preempted = span.Interrupted, span.Preempted
		_, rightX := r.snapInterval(r.TimeToX(span.From), r.TimeToX(endTime))
		r.markSpanEnd(int(math.Ceil(rightX))-1, &cell)
	}
}

// fillRectangle blends sourceCell into each cell of the current rectangle.
func (r *Raster) fillRectangle(sourceCell *Cell) {
	for _, rows := range r.rows {
		for row := rows.startIndex; row < rows.endIndex; row++ {
			cells := r.Cells[row*r.ColumnCount:]
			for _, columns := range r.columns {
				weight := float32(columns.coverage) * float32(rows.coverage)
				for column := columns.startIndex; column < columns.endIndex; column++ {
					cells[column].blendCell(sourceCell, weight)
				}
			}
		}
	}
}

// markSpanEnd copies the end flags of sourceCell to the cells of column in the current rectangle's rows that have the
// same content.
func (r *Raster) markSpanEnd(column int, sourceCell *Cell) {
	if column < 0 || column >= r.ColumnCount {
		return
	}
	for _, rows := range r.rows {
		for row := rows.startIndex; row < rows.endIndex; row++ {
			if cell := r.CellAt(column, row); cell.HasSameContent(sourceCell) {
				cell.Interrupted, cell.Preempted = sourceCell.Interrupted, sourceCell.Preempted
			}
		}
	}
}
