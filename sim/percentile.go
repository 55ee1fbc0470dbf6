package sim

import (
	"iter"
	"math"
	"slices"
)

// ComputeNearestRank returns the zero-based index of a percentile among valueCount sorted values,
// or -1 if valueCount is 0.
func ComputeNearestRank(percent, valueCount int) int { return (percent*valueCount+99)/100 - 1 }

// SelectPercentiles returns the nearest-rank percentiles of the non-negative values in pages, for ascending percents.
// They are 0 if there are no values.
//
// It iterates twice and copies few values: the first iteration builds a histogram, and the second
// collects only the values of the bins that contain a requested rank.
func SelectPercentiles(pages iter.Seq[[]Time], percents ...int) []Time {
	var histogram [binCount]int32
	valueCount := 0
	for values := range pages {
		for _, value := range values {
			histogram[findBin(value)]++
		}
		valueCount += len(values)
	}
	percentiles := make([]Time, len(percents))
	if valueCount == 0 {
		return percentiles
	}

	var isBinSelected [binCount]bool
	candidateRanks := make([]int, 0, len(percents))
	skippedCount, candidateCount := 0, 0
	for bin, binSize := range histogram[:] {
		for len(candidateRanks) < len(percents) {
			rank := ComputeNearestRank(percents[len(candidateRanks)], valueCount) - skippedCount
			if rank >= candidateCount+int(binSize) {
				break
			}
			candidateRanks = append(candidateRanks, rank)
			isBinSelected[bin] = true
		}
		if isBinSelected[bin] {
			candidateCount += int(binSize)
		} else {
			skippedCount += int(binSize)
		}
	}

	candidates := make([]Time, 0, candidateCount)
	for values := range pages {
		for _, value := range values {
			if isBinSelected[findBin(value)] {
				candidates = append(candidates, value)
			}
		}
	}
	slices.Sort(candidates)
	for i, rank := range candidateRanks {
		percentiles[i] = candidates[rank]
	}
	return percentiles
}

const binCount = 1 << 12

// findBin is monotonic in value: the leading bits of a float divide each power of two into 16 bins.
func findBin(value Time) uint32 { return math.Float32bits(float32(value)) >> 19 % binCount }

// A streamingPercentile maintains one nearest-rank percentile under insertion, in two heaps. lowerHeap contains the
// negated values up to the percentile, and upperHeap contains the larger values.
type streamingPercentile struct {
	percent              int
	lowerHeap, upperHeap EventQueue[struct{}]
}

func (p *streamingPercentile) addValue(value Time) {
	p.upperHeap.Add(value, struct{}{})
	if p.lowerHeap.Len() > 0 {
		moveHeapRoot(&p.lowerHeap, &p.upperHeap)
	}
	rank := ComputeNearestRank(p.percent, p.lowerHeap.Len()+p.upperHeap.Len())
	for p.lowerHeap.Len() <= rank {
		moveHeapRoot(&p.upperHeap, &p.lowerHeap)
	}
}

func (p *streamingPercentile) getValue() Time {
	if p.lowerHeap.Len() == 0 {
		return 0
	}
	return -p.lowerHeap.NextTime()
}

// moveHeapRoot pops the minimum of source and pushes its negation onto destination.
func moveHeapRoot(source, destination *EventQueue[struct{}]) {
	value := source.NextTime()
	source.Pop()
	destination.Add(-value, struct{}{})
}
