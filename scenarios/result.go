package scenarios

import (
	"slices"
	"strings"

	"schedlab/scenarios/analysis/theory"
	"schedlab/scenarios/trace"
	"schedlab/sim"
	"schedlab/sim/format"
)

// A Result is the summary of a run.
type Result struct {
	// Policy is the run's initial policy.
	Policy  string              `json:"policy"`
	Seed    uint64              `json:"seed"`
	Nodes   int                 `json:"nodes"`
	Jobs    JobCounts           `json:"jobs"`
	Skipped []trace.SkipCount   `json:"skipped_by_cause,omitempty"`
	Metrics sim.Metrics         `json:"metrics"`
	Theory  []theory.Prediction `json:"theory,omitempty"`
	// MeasuredJobsChecksum identifies the set of jobs that the metrics include. It is 0 for the empty set.
	MeasuredJobsChecksum uint64 `json:"-"`
}

// NoMeasuredJobsMessage explains a result whose MeasuredJobsChecksum is 0.
const NoMeasuredJobsMessage = "No job was measured: waits and responses count only the jobs that run to their end, " +
	"after any warmup."

// ListMeasuredMetrics returns Metrics. If no job was measured, it omits the metrics with value 0, which are undefined.
func (r *Result) ListMeasuredMetrics() sim.Metrics {
	if r.MeasuredJobsChecksum != 0 {
		return r.Metrics
	}
	return slices.DeleteFunc(slices.Clone(r.Metrics), func(metric sim.Metric) bool { return metric.Value == 0 })
}

// JobCounts contains the number of jobs in each final state. Read is the sum of the other fields.
type JobCounts struct {
	Read      int `json:"read"`
	Skipped   int `json:"skipped"`
	Rejected  int `json:"rejected"`
	Completed int `json:"completed"`
	Killed    int `json:"killed"`
	Cancelled int `json:"cancelled"`
	Failed    int `json:"failed"`
	// Unfinished counts the jobs that were waiting, running or not yet submitted when the run stopped.
	Unfinished int `json:"unfinished"`
}

// String formats Completed and the other nonzero counts: "5 jobs: 4 completed, 1 killed".
func (c JobCounts) String() string {
	var countTexts []string
	appendCount := func(jobCount int, finalState sim.State) {
		if jobCount > 0 || finalState == sim.Completed {
			countTexts = append(countTexts, format.GroupThousands(jobCount)+" "+finalState.String())
		}
	}
	appendCount(c.Completed, sim.Completed)
	appendCount(c.Killed, sim.Killed)
	appendCount(c.Cancelled, sim.Cancelled)
	appendCount(c.Failed, sim.Failed)
	appendCount(c.Rejected, sim.Rejected)
	appendCount(c.Unfinished, sim.Unfinished)
	appendCount(c.Skipped, sim.Skipped)
	return format.FormatCount(c.Read, "job") + ": " + strings.Join(countTexts, ", ")
}

// Result returns the summary of the run up to the current time.
func (r *Run) Result() Result {
	scenario, totals := r.Scenario, r.Machine.Totals()
	runResult := Result{
		Policy: scenario.Policy.String(),
		Seed:   scenario.Seed,
		Nodes:  scenario.Model.Nodes,
		Jobs: JobCounts{
			Rejected:   totals.CountByState[sim.Rejected],
			Completed:  totals.CountByState[sim.Completed],
			Killed:     totals.CountByState[sim.Killed],
			Cancelled:  totals.CountByState[sim.Cancelled],
			Failed:     totals.CountByState[sim.Failed],
			Unfinished: totals.CountActive() + totals.FutureCount,
		},
		Metrics:              r.Machine.Metrics(),
		Theory:               scenario.predictor.Predict(r.Machine),
		MeasuredJobsChecksum: totals.MeasuredJobsChecksum,
	}
	if scenario.Trace != nil {
		runResult.Skipped = scenario.Trace.Skipped
	}
	for _, skipCount := range runResult.Skipped {
		runResult.Jobs.Skipped += skipCount.Count
	}
	runResult.Jobs.Read = runResult.Jobs.Skipped + totals.ArrivedCount + totals.FutureCount
	return runResult
}
