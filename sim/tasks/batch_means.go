package tasks

import (
	"math"
	"slices"

	"schedlab/internal/stats"
	"schedlab/sim"
)

const (
	// maxBatchCount is the number of batches at which adjacent pairs are merged.
	maxBatchCount = 32
	// minBatchSize is the minimum batch size for which a confidence interval is computed.
	minBatchSize = 16
)

// A MeanEstimate is a measured mean with its confidence interval.
type MeanEstimate struct {
	SampleCount int
	// Margin is the half-width of the 95% confidence interval of Value. It is NaN if there are too few samples.
	Value, Margin float64
}

// batchMeans estimates a mean and its confidence interval by the method of batch means. Consecutive response times are
// autocorrelated, so an interval that assumed independent samples would be far too small.
type batchMeans struct {
	sampleCount int
	batchSums   [maxBatchCount]float64
	// batchSizeLog2 is the base-2 logarithm of the number of values per batch.
	batchSizeLog2 int
}

func (b *batchMeans) addSample(sample float64) {
	if b.sampleCount>>b.batchSizeLog2 == maxBatchCount {
		for i := range maxBatchCount / 2 {
			b.batchSums[i] = b.batchSums[2*i] + b.batchSums[2*i+1]
		}
		clear(b.batchSums[maxBatchCount/2:])
		b.batchSizeLog2++
	}
	b.batchSums[b.sampleCount>>b.batchSizeLog2] += sample
	b.sampleCount++
}

func (b *batchMeans) batchSize() int { return 1 << b.batchSizeLog2 }

func (b *batchMeans) fullBatchSums() []float64 { return b.batchSums[:b.sampleCount>>b.batchSizeLog2] }

func (b *batchMeans) computeSum() (sampleSum float64) {
	for _, batchSum := range b.batchSums {
		sampleSum += batchSum
	}
	return sampleSum
}

// estimateRatio returns the sum of the samples divided by divisor, with its confidence interval.
func (b *batchMeans) estimateRatio(divisor float64) MeanEstimate {
	sampleSum, sampleCount := b.computeSum(), float64(b.sampleCount)
	return MeanEstimate{
		SampleCount: b.sampleCount,
		Value:       sim.DivideOrZero(sampleSum, divisor),
		Margin:      b.computeMargin(sim.DivideOrZero(sampleSum, sampleCount)) * sim.DivideOrZero(sampleCount, divisor),
	}
}

// computeMargin returns the half-width of the 95% confidence interval of mean, or NaN below minBatchSize.
func (b *batchMeans) computeMargin(mean float64) float64 {
	if b.batchSize() < minBatchSize {
		return math.NaN()
	}
	batchSums := b.fullBatchSums()
	var squareSum, lagProductSum, previousDeviation float64
	for _, batchSum := range batchSums {
		deviation := batchSum/float64(b.batchSize()) - mean
		squareSum += deviation * deviation
		lagProductSum += deviation * previousDeviation
		previousDeviation = deviation
	}
	// In a short run adjacent batches are still correlated, which reduces the effective sample size.
	autocorrelation := max(sim.DivideOrZero(lagProductSum, squareSum), 0)
	batchCount := float64(len(batchSums))
	variance := squareSum / (batchCount - 1) / batchCount * (1 + autocorrelation) / (1 - autocorrelation)
	return stats.ComputeStudentT95(batchCount-1) * math.Sqrt(variance)
}

// computeGrowth returns the mean of the last quarter of the samples divided by the mean of the first quarter, if the
// four quarter means are in ascending order. Otherwise it returns 1.
func (b *batchMeans) computeGrowth() float64 {
	if b.batchSize() < minBatchSize {
		return 1
	}
	batchSums := b.fullBatchSums()
	var quarterMeans [4]float64
	for i := range quarterMeans {
		quarterSums := batchSums[i*len(batchSums)/4 : (i+1)*len(batchSums)/4]
		for _, batchSum := range quarterSums {
			quarterMeans[i] += batchSum / float64(len(quarterSums))
		}
	}
	if quarterMeans[0] == 0 || !slices.IsSorted(quarterMeans[:]) {
		return 1
	}
	return quarterMeans[3] / quarterMeans[0]
}
