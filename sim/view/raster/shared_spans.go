package raster

import "schedlab/sim"

// minStackedRows is the minimum number of rows per lane at which a raster assigns separate rows to each job of a lane.
const minStackedRows = 2

// IsStacked reports whether the jobs that share a lane have separate rows. Otherwise, each job adds its fraction of the
// lane to the coverage of the lane's cells.
func (r *Raster) IsStacked() bool {
	return r.Resource != nil && !r.isAntialiased && r.RowCount >= minStackedRows*(r.EndLane-r.FirstLane)
}

// addSharedSpan draws span, which has Amounts, up to endTime. A stacked raster defers span to DrawDeferredSpans.
func (r *Raster) addSharedSpan(span *sim.Span, endTime sim.Time) {
	if span.Lanes.Search(int32(r.FirstLane)+1) == len(span.Lanes) || int(span.Lanes[0].Lo) >= r.EndLane {
		return
	}
	amount := span.Amounts[r.Resource.Index]
	switch {
	case amount == 0 && span.Activity == sim.Suspended:
		r.Suspensions = append(r.Suspensions, clipSpan(span, endTime))
	case amount == 0:
	case r.IsStacked():
		r.deferredSpans = append(r.deferredSpans, clipSpan(span, endTime))
	case span.Activity != sim.Window && endTime > r.From:
		// The times do not snap to columns: the rounding errors of many spans would add up to visible stripes.
		r.columns = appendCoverage(r.columns[:0], r.TimeToX(span.From), r.TimeToX(endTime), r.ColumnCount)
		for lanes, capacity := range r.Resource.SplitLanes(span.Lanes) {
			r.rows = r.rows[:0]
			r.appendRows(r.LaneToY(int(lanes.Lo)), r.LaneToY(int(lanes.Hi)))
			coverage := float32(amount) / float32(max(capacity, amount))
			if coverageSums := r.findSmallSpanSums(span, coverage*float32(lanes.Len())); coverageSums != nil {
				coverageSums.addRectangle(&r.rasterizer, coverage)
			} else {
				r.fillSpan(span, endTime, coverage)
			}
		}
	}
}

// clipSpan returns a copy of span that ends at or before endTime.
func clipSpan(span *sim.Span, endTime sim.Time) sim.Span {
	clippedSpan := *span
	if endTime < span.To {
		clippedSpan.To = endTime
		clippedSpan.Interrupted, clippedSpan.Preempted = false, false
	}
	return clippedSpan
}

// DrawDeferredSpans draws the spans with Amounts that are stacked or summed. It must follow the last DrawSpan.
func (r *Raster) DrawDeferredSpans() {
	r.blendSums(r.smallWorkSums, sim.Work)
	r.blendSums(r.smallPlanSums, sim.Planned)
	r.smallWorkSums, r.smallPlanSums = nil, nil
	if len(r.deferredSpans) == 0 {
		return
	}
	lanes := sim.Range{Lo: int32(r.FirstLane), Hi: int32(r.EndLane)}
	rowsPerLane := float64(r.RowCount) / float64(lanes.Len())
	for _, block := range StackSpans(r.deferredSpans, r.Resource, lanes) {
		if span := block.Span; span.To > r.From {
			r.scanColumns(span.From, span.To)
			r.rows = r.rows[:0]
			r.appendRows((block.Top-float64(r.FirstLane))*rowsPerLane, (block.Bottom-float64(r.FirstLane))*rowsPerLane)
			r.fillSpan(span, span.To, 1)
		}
	}
	r.deferredSpans = nil
}
