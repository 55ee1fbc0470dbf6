package raster_test

import (
	"math"
	"slices"
	"testing"

	"schedlab/sim"
	"schedlab/sim/resource"
	"schedlab/sim/view/raster"
)

const laneCapacity = 16

var stackedResource = &sim.Resource{
	ResourceKind: resource.CPU,
	Capacities:   []sim.LaneCapacity{{Lanes: sim.Range{Hi: 1}, Amount: laneCapacity}},
}

// generateSharedSpans returns spans on lane 0, in order of start time, that never exceed laneCapacity.
func generateSharedSpans(seed uint64) (spans []sim.Span) {
	rng := sim.NewRandStream(seed, "shared spans")
	for now := range sim.Time(200) {
		freeAmount := int64(laneCapacity)
		for _, span := range spans {
			if span.To > now {
				freeAmount -= span.Amounts[0]
			}
		}
		if amount := int64(1 + rng.IntN(8)); amount <= freeAmount {
			spans = append(spans, sim.Span{
				Job: &sim.Job{Index: len(spans)}, Lanes: sim.NewNodeRange(0, 1), Activity: sim.Work,
				From: now, To: now + 1 + sim.Time(rng.IntN(12)), Amounts: &sim.Amounts{amount},
			})
		}
	}
	return spans
}

func TestStackedBlocksAreDisjointAndPreserveAmounts(t *testing.T) {
	for seed := range uint64(20) {
		spans := generateSharedSpans(seed)
		blocks := raster.StackSpans(spans, stackedResource, sim.Range{Hi: 1})
		heights := make([]float64, len(spans))
		for i, a := range blocks {
			heights[a.Span.Job.Index] += a.Bottom - a.Top
			for _, b := range blocks[:i] {
				if a.Span.From < b.Span.To && b.Span.From < a.Span.To && a.Top < b.Bottom && b.Top < a.Bottom {
					t.Fatalf("seed %d: %+v overlaps %+v", seed, a, b)
				}
			}
		}
		for i, span := range spans {
			if expected := float64(span.Amounts[0]) / laneCapacity; heights[i] != expected {
				t.Fatalf("seed %d: span %d has height %v, expected %v", seed, i, heights[i], expected)
			}
		}
		earlierBlocks := raster.StackSpans(spans[:len(spans)/2], stackedResource, sim.Range{Hi: 1})
		if !slices.Equal(earlierBlocks, blocks[:len(earlierBlocks)]) {
			t.Fatalf("seed %d: later spans moved the blocks of earlier ones", seed)
		}
	}
}

func TestConsecutiveSpansOfJobHaveEqualOffset(t *testing.T) {
	firstJob, secondJob, lanes := &sim.Job{}, &sim.Job{Index: 1}, sim.NewNodeRange(0, 1)
	blocks := raster.StackSpans([]sim.Span{
		{Job: firstJob, Lanes: lanes, To: 5, Amounts: &sim.Amounts{8}},
		{Job: secondJob, Lanes: lanes, To: 5, Amounts: &sim.Amounts{4}},
		{Job: secondJob, Lanes: lanes, From: 5, To: 9, Amounts: &sim.Amounts{4}},
	}, stackedResource, sim.Range{Hi: 1})
	if len(blocks) != 3 || blocks[2].Top != 0.5 {
		t.Errorf("blocks = %+v, expected the third at offset 0.5", blocks)
	}
}

func TestStackedAndBlendedRastersHaveEqualCoverage(t *testing.T) {
	spans, expectedArea := generateSharedSpans(1), 0.0
	for _, span := range spans {
		expectedArea += float64(span.To-span.From) * float64(span.Amounts[0]) / laneCapacity
	}
	// The spans are blended, stacked, and mostly summed as small spans.
	for _, size := range []struct{ laneCount, rowCount int }{{1, 1}, {1, laneCapacity}, {8, 1}} {
		rowCount := size.rowCount
		cellRaster := raster.New(raster.Viewport{To: 256, EndLane: size.laneCount, ColumnCount: 256,
			RowCount: rowCount})
		cellRaster.Resource = stackedResource
		cellRaster.DrawSpans(spans, sim.Never)
		cellRaster.DrawDeferredSpans()
		actualArea := 0.0
		for _, cell := range cellRaster.Cells {
			actualArea += float64(cell.TotalCoverage) * float64(size.laneCount) / float64(rowCount)
		}
		if math.Abs(actualArea-expectedArea) > 1e-3 {
			t.Errorf("with %d rows, the area is %v, expected %v", rowCount, actualArea, expectedArea)
		}
	}
}
