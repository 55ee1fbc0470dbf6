package raster

import (
	"iter"

	"schedlab/sim"
)

// MaxDensityColumns is the column count of a Density. At least half of the columns are in use, which still exceeds
// the width of an exported chart in pixels.
const MaxDensityColumns = 2048

// Channels is the value that a Density sums, such as an opacity and three color components.
type Channels [4]float64

// AddScaled adds factor times addend to c.
func (c *Channels) AddScaled(addend *Channels, factor float64) {
	for i := range c {
		c[i] += factor * addend[i]
	}
}

// A Density sums any number of rectangles in constant memory, each weighted by its coverage of each cell. When a
// rectangle ends after the last column, adjacent columns are merged in pairs.
type Density struct {
	rasterizer rasterizer
	// differences is a two-dimensional difference array in column-major order, with one extra row and column. The cost
	// of adding a rectangle is therefore independent of its area.
	differences []Channels
}

// NewDensity returns an empty Density that maps laneCount lanes to rowCount rows, and initially covers [startTime,
// endTime).
func NewDensity(startTime, endTime sim.Time, laneCount, rowCount int) *Density {
	viewport := Viewport{
		From: startTime, To: startTime + MaxDensityColumns,
		EndLane:     laneCount,
		ColumnCount: MaxDensityColumns, RowCount: rowCount,
	}
	for viewport.To < endTime {
		viewport.To += viewport.To - startTime
	}
	return &Density{
		rasterizer:  rasterizer{Viewport: viewport, isAntialiased: true},
		differences: make([]Channels, (MaxDensityColumns+1)*(rowCount+1)),
	}
}

// RowCount returns the number of rows.
func (d *Density) RowCount() int { return d.rasterizer.RowCount }

// ColumnToTime returns the time at the left edge of column.
func (d *Density) ColumnToTime(column int) sim.Time {
	return d.rasterizer.From + sim.Time(column)*d.getColumnDuration()
}

func (d *Density) getColumnDuration() sim.Time {
	return (d.rasterizer.To - d.rasterizer.From) / MaxDensityColumns
}

func (d *Density) getColumn(column int) []Channels {
	stride := d.rasterizer.RowCount + 1
	return d.differences[column*stride : (column+1)*stride]
}

// AddRectangle adds channels to the cells that lanes cover during [startTime, endTime), in proportion to their
// coverage.
func (d *Density) AddRectangle(startTime, endTime sim.Time, lanes sim.NodeSet, channels Channels) {
	d.extendToTime(endTime)
	d.rasterizer.scanRectangle(startTime, endTime, lanes)
	for _, columns := range d.rasterizer.columns {
		leftColumn, rightColumn := d.getColumn(columns.startIndex), d.getColumn(columns.endIndex)
		for _, rows := range d.rasterizer.rows {
			weight := columns.coverage * rows.coverage
			leftColumn[rows.startIndex].AddScaled(&channels, weight)
			leftColumn[rows.endIndex].AddScaled(&channels, -weight)
			rightColumn[rows.startIndex].AddScaled(&channels, -weight)
			rightColumn[rows.endIndex].AddScaled(&channels, weight)
		}
	}
}

// extendToTime doubles the column duration until the columns cover the times before endTime.
func (d *Density) extendToTime(endTime sim.Time) {
	for viewport := &d.rasterizer.Viewport; viewport.To < endTime; viewport.To += viewport.To - viewport.From {
		// The difference at an even column moves to column/2. The difference at an odd column is split between two
		// columns.
		for column := range MaxDensityColumns + 1 {
			sourceColumn := d.getColumn(column)
			lowerColumn, upperColumn := d.getColumn(column/2), d.getColumn((column+1)/2)
			for row, difference := range sourceColumn {
				sourceColumn[row] = Channels{}
				lowerColumn[row].AddScaled(&difference, 0.5)
				upperColumn[row].AddScaled(&difference, 0.5)
			}
		}
	}
}

// ComputeMeans returns the number of columns before endTime, and an iterator over each column's index and its mean
// value by row. The last column ends at endTime. The yielded slice is valid until the next iteration.
func (d *Density) ComputeMeans(endTime sim.Time) (columnCount int, columns iter.Seq2[int, []Channels]) {
	d.extendToTime(endTime)
	duration := d.getColumnDuration()
	columnCount = int((max(endTime-d.rasterizer.From, 1) + duration - 1) / duration)
	return columnCount, func(yield func(int, []Channels) bool) {
		rowSums, rowMeans := make([]Channels, d.RowCount()), make([]Channels, d.RowCount())
		for column := range columnCount {
			elapsedTime := min(max(endTime-d.ColumnToTime(column), 1), duration)
			differences := d.getColumn(column)
			var prefixSum Channels
			clear(rowMeans)
			for row := range rowSums {
				prefixSum.AddScaled(&differences[row], 1)
				rowSums[row].AddScaled(&prefixSum, 1)
				rowMeans[row].AddScaled(&rowSums[row], float64(duration)/float64(elapsedTime))
			}
			if !yield(column, rowMeans) {
				return
			}
		}
	}
}
