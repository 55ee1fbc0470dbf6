package summary

import (
	"fmt"
	"math"
	"slices"

	"schedlab/sim"
	"schedlab/sim/format"
)

// A Distribution contains the statistics of one quantity, over the jobs for which it is defined. Percentiles use the
// nearest-rank method.
type Distribution struct {
	JobCount int     `json:"jobs"`
	Mean     float64 `json:"mean"`
	Median   float64 `json:"p50"`
	P95      float64 `json:"p95"`
	Max      float64 `json:"max"`
	// Bins is in ascending order, and omits the empty bins at both ends.
	Bins []Bin `json:"bins,omitempty"`
}

// A Bin counts the jobs of one class, and sums their work.
type Bin struct {
	Label       string  `json:"label"`
	JobCount    int     `json:"jobs"`
	NodeSeconds float64 `json:"node_seconds"`
}

func (b *Bin) addJob(nodeSeconds float64) {
	b.JobCount++
	b.NodeSeconds += nodeSeconds
}

// A histogram accumulates the values of a Distribution.
type histogram struct {
	bins []Bin
	// upperBounds contains the inclusive upper bound of each bin.
	upperBounds []float64
	samples     []float64
	sampleSum   float64
}

func (h *histogram) appendBin(upperBound float64, label string) {
	h.bins = append(h.bins, Bin{Label: label})
	h.upperBounds = append(h.upperBounds, upperBound)
}

func newSizeHistogram() (sizeHistogram histogram) {
	sizeHistogram.appendBin(1, "1")
	sizeHistogram.appendBin(2, "2")
	for upperBound := 4; upperBound < 2*sim.MaxNodes; upperBound *= 2 {
		sizeHistogram.appendBin(float64(upperBound),
			format.GroupThousands(upperBound/2+1)+"-"+format.GroupThousands(upperBound))
	}
	return sizeHistogram
}

func newTimeHistogram() (timeHistogram histogram) {
	timeHistogram.appendBin(0, "0s")
	for _, upperBound := range []sim.Time{
		10 * sim.Millisecond, 100 * sim.Millisecond, sim.Second, 10 * sim.Second, sim.Minute, 10 * sim.Minute,
		sim.Hour, 4 * sim.Hour, 12 * sim.Hour, sim.Day, 3 * sim.Day, 7 * sim.Day,
	} {
		timeHistogram.appendBin(upperBound.Seconds(), "to "+upperBound.String())
	}
	timeHistogram.appendBin(math.Inf(1), "longer")
	return timeHistogram
}

func newLimitUsageHistogram() (usageHistogram histogram) {
	for _, percent := range []float64{1, 10, 25, 50, 75, 95, 100} {
		usageHistogram.appendBin(percent/100, fmt.Sprintf("to %g%%", percent))
	}
	usageHistogram.appendBin(math.Inf(1), "over")
	return usageHistogram
}

func (h *histogram) findBinIndex(sample float64) int {
	binIndex, _ := slices.BinarySearch(h.upperBounds, sample)
	return binIndex
}

func (h *histogram) addValue(sample, nodeSeconds float64) {
	h.samples = append(h.samples, sample)
	h.sampleSum += sample
	h.bins[h.findBinIndex(sample)].addJob(nodeSeconds)
}

// buildDistribution returns the statistics of the added values. It modifies h, so it may be called only once.
func (h *histogram) buildDistribution() Distribution {
	valueCount := len(h.samples)
	if valueCount == 0 {
		return Distribution{}
	}
	slices.Sort(h.samples)
	getPercentile := func(percent int) float64 { return h.samples[sim.ComputeNearestRank(percent, valueCount)] }
	firstIndex := h.findBinIndex(h.samples[0])
	bins := h.bins[firstIndex : h.findBinIndex(h.samples[valueCount-1])+1]
	// A trace with a resolution of one second has zeros, followed by empty sub-second bins. Omit those bins.
	for h.upperBounds[firstIndex] == 0 && len(bins) > 1 && bins[1].JobCount == 0 {
		bins = slices.Delete(bins, 1, 2)
	}
	return Distribution{
		JobCount: valueCount,
		Mean:     h.sampleSum / float64(valueCount),
		Median:   getPercentile(50),
		P95:      getPercentile(95),
		Max:      getPercentile(100),
		Bins:     bins,
	}
}
