package raster

import "schedlab/sim"

// maxSmallCoverage is the maximum fraction of a row's height at which a span is drawn without its job.
const maxSmallCoverage = 1.0 / 16

// smallSpanSums sums the coverage of small spans of one activity, at a cost that is independent of their duration. It
// contains a difference array for each row, with one extra column.
type smallSpanSums []float64

// findSmallSpanSums returns the sums for span, which covers the height of coverage lanes. It returns nil if span
// must be drawn individually.
func (r *Raster) findSmallSpanSums(span *sim.Span, coverage float32) smallSpanSums {
	isSmall := coverage*float32(r.RowCount) <= maxSmallCoverage*float32(r.EndLane-r.FirstLane)
	coverageSums := &r.smallWorkSums
	switch {
	case !isSmall || r.EndLane-r.FirstLane <= r.RowCount:
		return nil
	case span.Activity == sim.Planned:
		coverageSums = &r.smallPlanSums
	case !span.Activity.IsProductive():
		return nil
	}
	if *coverageSums == nil {
		*coverageSums = make(smallSpanSums, r.RowCount*(r.ColumnCount+1))
	}
	return *coverageSums
}

// addRectangle adds the fraction coverage of the current rectangle of scanner.
func (sums smallSpanSums) addRectangle(scanner *rasterizer, coverage float32) {
	for _, rows := range scanner.rows {
		for row := rows.startIndex; row < rows.endIndex; row++ {
			differences := sums[row*(scanner.ColumnCount+1):]
			for _, columns := range scanner.columns {
				weight := float64(coverage) * rows.coverage * columns.coverage
				differences[columns.startIndex] += weight
				differences[columns.endIndex] -= weight
			}
		}
	}
}

// blendSums blends coverageSums, which may be nil, into the cells as spans of activity with no dominant job.
func (r *Raster) blendSums(coverageSums smallSpanSums, activity sim.Activity) {
	const roundingError = 1e-9
	sourceCell := Cell{Activity: activity, DominantCoverage: maxSmallCoverage, TotalCoverage: 1, WorkCoverage: 1}
	for row := 0; row < r.RowCount && coverageSums != nil; row++ {
		coverage := 0.0
		for column, difference := range coverageSums[row*(r.ColumnCount+1):][:r.ColumnCount] {
			coverage += difference
			if coverage > roundingError {
				r.CellAt(column, row).blendCell(&sourceCell, float32(coverage))
			}
		}
	}
}
