package scenarios

import (
	"cmp"
	"context"
	"slices"

	"schedlab/sim"
)

// A JobQuery selects the status of the job JobID after the events at Time. If Time is sim.Never, it selects the
// status at the end of the run.
type JobQuery struct {
	JobID string
	Time  sim.Time
	// IncludesReason requests JobStatus.Reason. For a waiting or running job, that requires a dry run of the policy.
	IncludesReason bool
}

// A JobStatus is the result of a JobQuery.
type JobStatus struct {
	Outcome sim.Outcome
	Reason  sim.Words
}

// QueryJobs evaluates all queries in one simulation. It returns the run, which stops at the latest time of a query.
func (s *Scenario) QueryJobs(ctx context.Context, queries []JobQuery) (map[JobQuery]JobStatus, *Run, error) {
	outcomeByJobID := map[string]*sim.Outcome{}
	recordEvent := func(event sim.Event) {
		if event.Job != nil && outcomeByJobID[event.Job.ID] != nil {
			outcomeByJobID[event.Job.ID].ApplyEvent(event)
		}
	}
	var sink sim.Sink
	for _, query := range queries {
		outcomeByJobID[query.JobID] = &sim.Outcome{Start: sim.Never, End: sim.Never}
		sink = sim.EventFunc(recordEvent)
	}
	run, err := s.StartRun(sink)
	if err != nil {
		return nil, nil, err
	}
	statusByQuery := make(map[JobQuery]JobStatus, len(queries))
	compareTimes := func(a, b JobQuery) int { return cmp.Compare(a.Time, b.Time) }
	for _, query := range slices.SortedStableFunc(slices.Values(queries), compareTimes) {
		// RunUntil(query.At) would also advance the clock, which must remain at the last event after the run has ended.
		for run.hasEventUntil(query.Time) {
			if err := run.RunUntil(ctx, run.NextEventTime()); err != nil {
				return nil, nil, err
			}
		}
		if _, isEvaluated := statusByQuery[query]; !isEvaluated {
			statusByQuery[query] = run.evaluateQuery(query, *outcomeByJobID[query.JobID])
		}
	}
	return statusByQuery, run, nil
}

// evaluateQuery returns the status of a job that has outcome. r must have processed the events up to query.At.
func (r *Run) evaluateQuery(query JobQuery, outcome sim.Outcome) JobStatus {
	history := JobHistory{Job: sim.Job{ID: query.JobID}, Outcome: outcome}
	if query.IncludesReason {
		if hasStalled := r.NextEventTime() == sim.Never && !outcome.State.IsFinal(); hasStalled {
			r = r.Clone() // recordFinalState advances the clock, which would change the metrics of r.
		}
		history.recordFinalState(r, query.Time)
	}
	return JobStatus{Outcome: history.Outcome, Reason: history.Reason}
}
