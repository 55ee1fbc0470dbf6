package raster_test

import (
	"math"
	"testing"

	"schedlab/sim"
	"schedlab/sim/view/raster"
)

const (
	laneCount = 70
	rowCount  = 7
	startTime = 1000
)

// generateSpans returns spans in roughly increasing order of time, and their total area in row-microseconds.
func generateSpans() (spans []sim.Span, area float64) {
	rng := sim.NewRandStream(1, "spans")
	for i := range 2000 {
		spanStart, firstLane := sim.Time(startTime+rng.IntN(1+i*1000)), rng.IntN(45)
		lanes := sim.NewNodeRange(firstLane, firstLane+1+rng.IntN(20))
		span := sim.Span{
			From: spanStart, To: spanStart + sim.Time(rng.IntN(1+i*400)),
			Lanes:    lanes.Union(sim.NewNodeRange(66, 67+rng.IntN(3))),
			Activity: sim.Work,
		}
		spans = append(spans, span)
		area += float64(span.To-span.From) * float64(span.Lanes.Len()) * rowCount / laneCount
	}
	return spans, area
}

func TestDensityPreservesAreaWhenColumnsMerge(t *testing.T) {
	const endTime = 3_000_001
	spans, expectedArea := generateSpans()
	density := raster.NewDensity(startTime, startTime, laneCount, rowCount)
	for _, span := range spans {
		density.AddRectangle(span.From, span.To, span.Lanes, raster.Channels{1})
	}
	actualArea := 0.0
	_, columns := density.ComputeMeans(endTime)
	for column, means := range columns {
		duration := min(density.ColumnToTime(column+1), endTime) - density.ColumnToTime(column)
		for _, mean := range means {
			actualArea += mean[0] * float64(duration)
		}
	}
	if math.Abs(actualArea-expectedArea) > 1e-9*expectedArea {
		t.Errorf("area = %v, expected %v", actualArea, expectedArea)
	}
}

func TestRasterAndDensityHaveEqualCoverage(t *testing.T) {
	const endTime = startTime + 2048*raster.MaxDensityColumns
	spans, _ := generateSpans()
	cells := raster.NewAntialiased(raster.Viewport{
		From: startTime, To: endTime, EndLane: laneCount, ColumnCount: raster.MaxDensityColumns, RowCount: rowCount,
	})
	cells.DrawSpans(spans, sim.Never)
	density := raster.NewDensity(startTime, startTime, laneCount, rowCount)
	for _, span := range spans {
		density.AddRectangle(span.From, span.To, span.Lanes, raster.Channels{1})
	}
	_, columns := density.ComputeMeans(endTime)
	for column, means := range columns {
		for row, mean := range means {
			if actual := float64(cells.CellAt(column, row).TotalCoverage); math.Abs(actual-mean[0]) > 1e-3 {
				t.Fatalf("column %d, row %d: Raster has coverage %v, Density has %v", column, row, actual, mean[0])
			}
		}
	}
}

func TestCellStoresDominantJobAndInterruption(t *testing.T) {
	shortJob, longJob := &sim.Job{Index: 0}, &sim.Job{Index: 1}
	lanes := sim.NewNodeRange(0, 1)
	cells := raster.New(raster.Viewport{To: 20, EndLane: 1, ColumnCount: 2, RowCount: 1})
	cells.DrawSpans([]sim.Span{
		{Job: shortJob, Lanes: lanes, From: 0, To: 2, Activity: sim.Work},
		{Job: longJob, Lanes: lanes, From: 2, To: 9, Activity: sim.Work, Interrupted: true},
	}, sim.Never)
	if cell := cells.CellAt(0, 0); cell.Job != longJob || !cell.Interrupted || cells.CellAt(1, 0).Job != nil {
		t.Errorf("cells = %+v, expected only the interrupted longJob, in column 0", cells.Cells)
	}
}
