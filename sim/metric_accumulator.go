package sim

import "schedlab/internal/container"

// slowdownThreshold is the minimum runtime in the bounded slowdown. It prevents short jobs from dominating the mean.
const slowdownThreshold = 10 * Second

// reportedPercents are the percentiles in the common metrics.
var reportedPercents = [...]int{50, 95, 99}

// metricAccumulator accumulates the common metrics. Sums of times are float64 microseconds, to avoid overflow.
type metricAccumulator struct {
	waits, responses                     container.AppendLog[Time]
	firstSubmit, lastEnd, maxWait        Time
	waitSum, responseSum, slowdownSum    float64
	weightSum                            float64
	weightedWaitSum, weightedResponseSum float64
	usage                                UsageMeter
	jobsChecksum                         uint64
	// percentileTrackers is nil until EnableStreamingPercentiles is called.
	percentileTrackers *streamingPercentiles
}

type jobSample struct{ wait, response Time }

type streamingPercentiles [len(reportedPercents)]struct{ wait, response streamingPercentile }

func (s *streamingPercentiles) addSample(sample jobSample) {
	for i := range s {
		s[i].wait.addValue(sample.wait)
		s[i].response.addValue(sample.response)
	}
}

func (a *metricAccumulator) Clone() metricAccumulator {
	accumulatorCopy := *a
	accumulatorCopy.waits, accumulatorCopy.responses = a.waits.Clone(), a.responses.Clone()
	accumulatorCopy.percentileTrackers = nil
	return accumulatorCopy
}

func (a *metricAccumulator) addJob(job *Job, termination *Termination, endTime Time) {
	a.firstSubmit = min(a.firstSubmit, job.Submit)
	a.lastEnd = max(a.lastEnd, endTime)
	if job.TraceRecord.InitialState != Future {
		return
	}
	sample := jobSample{wait: termination.computeWait(job), response: endTime - job.Submit}
	a.waits.Append(sample.wait)
	a.responses.Append(sample.response)
	a.maxWait = max(a.maxWait, sample.wait)
	a.waitSum += float64(sample.wait)
	a.responseSum += float64(sample.response)
	runtime := endTime - termination.Start - termination.PreemptedTime
	boundedRuntime := max(runtime, slowdownThreshold)
	a.slowdownSum += float64(max(sample.response, boundedRuntime)) / float64(boundedRuntime)
	a.weightSum += job.Priority
	a.weightedWaitSum += job.Priority * float64(sample.wait)
	a.weightedResponseSum += job.Priority * float64(sample.response)
	a.jobsChecksum += (&Rand{uint64(job.Index)}).Uint64()
	if a.percentileTrackers != nil {
		a.percentileTrackers.addSample(sample)
	}
}

func (a *metricAccumulator) computeMakespan() Time { return max(a.lastEnd-a.firstSubmit, 0) }

func (a *metricAccumulator) computePercentiles() (waits, responses []Time) {
	if a.percentileTrackers == nil {
		percents := reportedPercents[:]
		return SelectPercentiles(a.waits.ListPages(), percents...),
			SelectPercentiles(a.responses.ListPages(), percents...)
	}
	for i := range a.percentileTrackers {
		waits = append(waits, a.percentileTrackers[i].wait.getValue())
		responses = append(responses, a.percentileTrackers[i].response.getValue())
	}
	return waits, responses
}

// EnableStreamingPercentiles updates the percentiles incrementally as jobs end, instead of selecting them from
// all samples on each read. Use it if the metrics are read after every step. Clones do not inherit it.
func (c *Core) EnableStreamingPercentiles() {
	if c.accumulator.percentileTrackers != nil {
		return
	}
	trackers := new(streamingPercentiles)
	for i, percent := range reportedPercents {
		trackers[i].wait.percent = percent
		trackers[i].response.percent = percent
		for wait := range c.accumulator.waits.Backward() {
			trackers[i].wait.addValue(wait)
		}
		for response := range c.accumulator.responses.Backward() {
			trackers[i].response.addValue(response)
		}
	}
	c.accumulator.percentileTrackers = trackers
}

// ComputeCommonMetrics returns the metrics that every machine reports. laneCount is the machine's capacity,
// and openUsage is the usage up to now of the jobs that are still running.
func (c *Core) ComputeCommonMetrics(laneCount int, openUsage ...Usage) Metrics {
	accumulator := &c.accumulator
	jobCount := float64(accumulator.waits.Len())
	makespan := accumulator.computeMakespan().Seconds()
	meter := accumulator.usage
	for _, usage := range openUsage {
		meter.AddUsage(usage, c.Warmup)
	}
	utilization := meter.ComputeUtilization(float64(laneCount))
	waits, responses := accumulator.computePercentiles()
	return Metrics{
		newDurationMetric("makespan", makespan),
		{Name: "utilization", Value: utilization, Unit: Fraction, Direction: Maximize},
		{Name: "throughput", Value: DivideOrZero(jobCount, makespan), Unit: PerSecond, Direction: Maximize},
		newDurationMetric("mean_wait", DivideOrZero(accumulator.waitSum, jobCount*1e6)),
		newDurationMetric("max_wait", accumulator.maxWait.Seconds()),
		newDurationMetric("p50_wait", waits[0].Seconds()),
		newDurationMetric("p95_wait", waits[1].Seconds()),
		newDurationMetric("p99_wait", waits[2].Seconds()),
		newDurationMetric("mean_response", DivideOrZero(accumulator.responseSum, jobCount*1e6)),
		newDurationMetric("p50_response", responses[0].Seconds()),
		newDurationMetric("p95_response", responses[1].Seconds()),
		newDurationMetric("p99_response", responses[2].Seconds()),
		{Name: "mean_bounded_slowdown", Value: DivideOrZero(accumulator.slowdownSum, jobCount)},
		newDurationMetric("weighted_mean_wait", DivideOrZero(accumulator.weightedWaitSum, accumulator.weightSum*1e6)),
		newDurationMetric("weighted_mean_response",
			DivideOrZero(accumulator.weightedResponseSum, accumulator.weightSum*1e6)),
	}
}

func newDurationMetric(name string, seconds float64) Metric {
	return Metric{Name: name, Value: seconds, Unit: Duration}
}
