package study

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"schedlab/internal/stats"
	"schedlab/internal/suggest"
	"schedlab/sim"
)

// An Estimate is the mean of a metric over replications.
type Estimate struct {
	sim.Metric
	// Margin is the half-width of the 95% confidence interval, by Student's t. It is 0 if SampleCount is 1.
	Margin      float64
	SampleCount int
}

// computeEstimate returns the mean of samples, with the name, unit and direction of metric.
func computeEstimate(metric sim.Metric, samples []float64) Estimate {
	// Welford's algorithm yields a variance of exactly 0 for equal samples.
	var mean, squaredDeviationSum float64
	for i, sample := range samples {
		deviation := sample - mean
		mean += deviation / float64(i+1)
		squaredDeviationSum += deviation * (sample - mean)
	}
	metric.Value = mean
	estimate := Estimate{Metric: metric, SampleCount: len(samples)}
	if sampleCount := float64(len(samples)); sampleCount > 1 {
		standardError := math.Sqrt(squaredDeviationSum / (sampleCount - 1) / sampleCount)
		estimate.Margin = stats.ComputeStudentT95(sampleCount-1) * standardError
	}
	return estimate
}

// FormatMargin returns Margin in the form "±1m2s", or "" if SampleCount is less than 2.
func (e Estimate) FormatMargin() string {
	if e.SampleCount < 2 {
		return ""
	}
	return "±" + e.FormatValue(e.Margin)
}

// FormatValue formats metricValue in the unit of the metric.
func (e Estimate) FormatValue(metricValue float64) string {
	e.Value = metricValue
	return e.String()
}

// computeCost returns Value, negated if the metric is maximized, or 0 for a neutral metric.
func (e Estimate) computeCost() float64 {
	return e.Value * [...]float64{sim.Minimize: 1, sim.Maximize: -1, sim.Neutral: 0}[e.Direction]
}

// listValues returns the value of metricName in each replication. samples is nil if any replication lacks the metric,
// because it belongs to another policy or because no job was measured.
func (r *Row) listValues(metricName string) (metric sim.Metric, samples []float64) {
	for _, replication := range r.Runs {
		var hasMetric bool
		metric, hasMetric = replication.ListMeasuredMetrics().Find(metricName)
		if !hasMetric {
			return metric, nil
		}
		samples = append(samples, metric.Value)
	}
	return metric, samples
}

// EstimateMean returns the row's mean of the metric metricName, and whether every replication has that metric.
func (r *Row) EstimateMean(metricName string) (Estimate, bool) {
	metric, samples := r.listValues(metricName)
	return computeEstimate(metric, samples), samples != nil
}

// EstimateDifference returns the mean of the paired differences from baseline in the metric metricName. Paired
// replications have the same jobs, so the variance of the workload cancels.
func (r *Row) EstimateDifference(baseline *Row, metricName string) (Estimate, bool) {
	metric, differences := r.listValues(metricName)
	_, baselineValues := baseline.listValues(metricName)
	if differences == nil || len(differences) != len(baselineValues) {
		return Estimate{}, false
	}
	for i := range differences {
		differences[i] -= baselineValues[i]
	}
	return computeEstimate(metric, differences), true
}

// SumCounts returns the sum of getCount over the row's replications.
func (r *Row) SumCounts(getCount func(*Replication) int) int {
	totalCount := 0
	for _, replication := range r.Runs {
		totalCount += getCount(replication)
	}
	return totalCount
}

// explainIncomparability returns the reason that the metrics of rows cannot be ranked, or "" if they can. A policy's
// metrics would be biased by unfinished jobs, or by the nodes of a rejected advance reservation.
func explainIncomparability(rows ...*Row) string {
	rows = filterSuccessfulRows(rows)
	hasMismatch := func(isEqual func(a, b *Replication) bool) bool {
		return slices.ContainsFunc(rows, func(row *Row) bool {
			return !slices.EqualFunc(row.Runs, rows[0].Runs, isEqual)
		})
	}
	switch {
	case hasMismatch(func(a, b *Replication) bool { return a.MeasuredJobsChecksum == b.MeasuredJobsChecksum }):
		return "Runs that finished different jobs are not ranked."
	case hasMismatch(func(a, b *Replication) bool { return slices.Equal(a.RejectedCommands, b.RejectedCommands) }):
		return "Runs in which different locks, failures or other changes took effect are not ranked."
	}
	return ""
}

// CheckMetrics returns an error if an element of metricNames is not a metric of any row. It runs no simulation.
func (s *Study) CheckMetrics(metricNames []string) error {
	isKnown := map[string]bool{}
	isUnknown := func(metricName string) bool { return !isKnown[metricName] }
	for _, row := range s.ListSuccessfulRows() {
		if !slices.ContainsFunc(metricNames, isUnknown) {
			return nil
		}
		variant, err := s.BuildVariant(row.Runs[0])
		if err != nil {
			return err
		}
		run, err := variant.StartRun(nil)
		if err != nil {
			return err
		}
		for _, metric := range run.Machine.Metrics() {
			isKnown[metric.Name] = true
		}
	}
	if unknownIndex := slices.IndexFunc(metricNames, isUnknown); unknownIndex >= 0 {
		knownNames := slices.Sorted(maps.Keys(isKnown))
		return fmt.Errorf("--metric: %w", suggest.NewUnknownNameError("metric", metricNames[unknownIndex], knownNames))
	}
	return nil
}

// ListMetrics returns every metric that any replication has, with its maximum absolute value as Value.
func (s *Study) ListMetrics() sim.Metrics {
	var metrics sim.Metrics
	indexByName := map[string]int{}
	for _, replication := range s.Runs {
		for _, metric := range replication.Metrics {
			metricIndex, isListed := indexByName[metric.Name]
			if !isListed {
				metricIndex = len(metrics)
				indexByName[metric.Name] = metricIndex
				metrics = append(metrics, metric)
			}
			metrics[metricIndex].Value = max(metrics[metricIndex].Value, math.Abs(metric.Value))
		}
	}
	return metrics
}
