package scenarios_test

import (
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/scenarios/lessons"
	"schedlab/sim"
)

func TestQueryJobsAgreesWithOneReplayForEachQuery(t *testing.T) {
	const maxJobCount = 8
	for _, lessonName := range lessons.ListNames() {
		scenario := testkit.OpenScenario(t, lessonName)
		if jobCount := scenario.NewWorkload().RemainingCount(); jobCount > maxJobCount ||
			scenario.Model.Name != "batch" {
			continue
		}
		run, err := scenario.Simulate(t.Context(), sim.Never, nil)
		testkit.RequireNoError(t, err)
		var queries []scenarios.JobQuery
		for _, job := range scenario.Jobs {
			for _, queryTime := range []sim.Time{sim.Never, run.Now() / 2, 0, 2 * run.Now(), run.Now() / 7} {
				queries = append(queries, scenarios.JobQuery{JobID: job.ID, Time: queryTime, IncludesReason: true})
			}
		}
		statusByQuery, _, err := scenario.QueryJobs(t.Context(), queries)
		testkit.RequireNoError(t, err)
		for _, query := range queries {
			expectedHistory, err := scenario.BuildJobHistory(t.Context(), query.JobID, query.Time)
			testkit.RequireNoError(t, err)
			actualStatus := statusByQuery[query]
			if actualStatus.Outcome.State != expectedHistory.Outcome.State ||
				actualStatus.Reason != expectedHistory.Reason {
				t.Errorf("%s, %+v: got %s, %q; expected %s, %q", lessonName, query,
					actualStatus.Outcome.State, actualStatus.Reason.Text, expectedHistory.Outcome.State,
					expectedHistory.Reason.Text)
			}
		}
	}
}
