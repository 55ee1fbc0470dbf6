package tasks

import (
	"iter"
	"math/bits"

	"schedlab/sim"
)

// histogramSubBits divides each power of two of the response time into 1<<histogramSubBits bins.
const histogramSubBits = 4

// Stats describe the jobs submitted since the warm-up or the last change of policy. Their size and the cost of
// reading them are independent of the number of jobs.
type Stats struct {
	// StartTime is the start of the measurement.
	StartTime sim.Time
	// HasPolicyChanged is set if the policy changed after the first arrival.
	HasPolicyChanged bool

	responses         batchMeans
	responseHistogram [64 << histogramSubBits]int32

	// jobTimeIntegrals accumulates the integral of activeJobCount between each pair of consecutive arrivals.
	jobTimeIntegrals batchMeans
	// openIntegral is the integral of activeJobCount from lastArrivalTime to updateTime.
	openIntegral                float64
	activeJobCount              int
	updateTime, lastArrivalTime sim.Time
}

func newStats(startTime sim.Time) Stats {
	return Stats{StartTime: startTime, updateTime: startTime, lastArrivalTime: startTime}
}

// restartMeasurement discards the measurements after a change of policy, and sets StartTime to startTime.
func (s *Stats) restartMeasurement(startTime sim.Time) {
	activeJobCount := s.activeJobCount
	*s = newStats(startTime)
	s.activeJobCount = activeJobCount
	s.HasPolicyChanged = true
}

func (s *Stats) changeActiveJobCount(now sim.Time, countDelta int) {
	if now > s.updateTime {
		s.openIntegral += float64(s.activeJobCount) * float64(now-s.updateTime)
		s.updateTime = now
	}
	s.activeJobCount += countDelta
}

func (s *Stats) recordArrival(now sim.Time) {
	s.changeActiveJobCount(now, +1)
	if now >= s.StartTime {
		s.jobTimeIntegrals.addSample(s.openIntegral)
		s.openIntegral = 0
		s.lastArrivalTime = now
	}
}

func (s *Stats) recordResponse(submitTime, endTime sim.Time) {
	if submitTime >= s.StartTime {
		s.responses.addSample(float64(endTime - submitTime))
		s.responseHistogram[findHistogramBin(endTime-submitTime)]++
	}
}

// Period returns the duration from StartTime to the last arrival.
func (s *Stats) Period() sim.Time { return s.lastArrivalTime - s.StartTime }

// ResponseCount returns the number of measured response times.
func (s *Stats) ResponseCount() int { return s.responses.sampleCount }

// computeMeanJobCount returns the Value of EstimateMeanJobCount, without the cost of its margin.
func (s *Stats) computeMeanJobCount() float64 {
	return sim.DivideOrZero(s.jobTimeIntegrals.computeSum(), float64(s.Period()))
}

// EstimateMeanJobCount returns the time average of the number of active jobs over the Period.
func (s *Stats) EstimateMeanJobCount() MeanEstimate {
	return s.jobTimeIntegrals.estimateRatio(float64(s.Period()))
}

// EstimateMeanResponse returns the mean response time, in seconds.
func (s *Stats) EstimateMeanResponse() MeanEstimate {
	return s.responses.estimateRatio(1e6 * float64(s.responses.sampleCount))
}

// ComputeJobCountGrowth returns the ratio of the active job count in the last quarter of the arrivals to the count in
// the first quarter. It returns 1 unless the four quarters are in ascending order.
func (s *Stats) ComputeJobCountGrowth() float64 { return s.jobTimeIntegrals.computeGrowth() }

// IterateResponseHistogram yields the lower bound and the job count of each non-empty bin, in ascending order.
func (s *Stats) IterateResponseHistogram() iter.Seq2[sim.Time, int] {
	return func(yield func(sim.Time, int) bool) {
		for binIndex, jobCount := range s.responseHistogram[:] {
			if jobCount > 0 && !yield(getBinLowerBound(binIndex), int(jobCount)) {
				return
			}
		}
	}
}

func findHistogramBin(responseTime sim.Time) int {
	shift := max(bits.Len64(uint64(responseTime))-histogramSubBits-1, 0)
	return shift<<histogramSubBits + int(responseTime>>shift)
}

func getBinLowerBound(binIndex int) sim.Time {
	shift := max(binIndex>>histogramSubBits-1, 0)
	return sim.Time(binIndex-shift<<histogramSubBits) << shift
}
