package diff_test

import (
	"fmt"
	"slices"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios/analysis/diff"
	"schedlab/sim"
)

func comparePolicies(t *testing.T, scenarioText, firstPolicy, secondPolicy string, settings ...string) *diff.Diff {
	t.Helper()
	firstScenario := testkit.ParseScenario(t, scenarioText, append(settings, "policy="+firstPolicy)...)
	secondScenario := testkit.ParseScenario(t, scenarioText, append(settings, "policy="+secondPolicy)...)
	comparison, err := diff.CompareRuns(t.Context(), firstScenario, secondScenario, func(float64) {})
	testkit.RequireNoError(t, err)
	return comparison
}

func TestDivergenceAndGroupsMatchIndependentRuns(t *testing.T) {
	const scenarioText = `machine = { nodes = 16 }
[[generate]]
count = 80
load = 0.9
nodes = "uniform(1,16)"
runtime = "exp(10m)"
overestimate = "uniform(1,3)"
user = "choice(ann,bo,cy)"`
	for seed := range 20 {
		comparison := comparePolicies(t, scenarioText, "easy", "conservative", fmt.Sprint("seed=", seed))
		var outcomes [2]sim.Outcomes
		for i, run := range comparison.Runs {
			_, err := run.Scenario.Simulate(t.Context(), sim.Never, &outcomes[i])
			testkit.RequireNoError(t, err)
		}
		expectedTime, expectedImprovedCount := sim.Never, 0
		for i, firstOutcome := range outcomes[0] {
			secondOutcome := outcomes[1][i]
			if firstOutcome.Start != secondOutcome.Start {
				expectedTime = min(expectedTime, firstOutcome.Start, secondOutcome.Start)
			}
			if secondOutcome.Start < firstOutcome.Start {
				expectedImprovedCount++
			}
		}
		actualTime := sim.Never
		if comparison.Divergence != nil {
			actualTime = comparison.Divergence.At
		}
		if actualTime != expectedTime {
			t.Errorf("seed %d: divergence is at %v, expected %v", seed, actualTime, expectedTime)
		}
		for _, groups := range [][]diff.Group{{comparison.SummarizeAll()}, comparison.GroupBySize(),
			comparison.GroupByUser()} {
			jobCount, improvedCount := 0, 0
			for _, group := range groups {
				jobCount += group.JobCount
				improvedCount += group.ImprovedCount
			}
			if jobCount != 80 || improvedCount != expectedImprovedCount {
				t.Errorf("seed %d: groups are %+v, expected 80 jobs and %d improved", seed, groups,
					expectedImprovedCount)
			}
		}
	}
}

func TestDivergenceIncludesSizesAndResizes(t *testing.T) {
	for _, testCase := range []struct {
		scenarioText, firstPolicy, secondPolicy string
		expected                                []string
	}{{
		scenarioText: `machine = { nodes = 8 }
job = [{ runtime = 80, min_nodes = 2, max_nodes = 8 }]`,
		firstPolicy: "rigid-min", secondPolicy: "rigid-max", expected: []string{"started 2", "started 8"},
	}, {
		scenarioText: `machine = { nodes = 8 }
job = [{ runtime = 8000, min_nodes = 2, max_nodes = 8 }, { submit = 500, nodes = 2, runtime = 10, priority = 2 }]`,
		firstPolicy: "moldable", secondPolicy: "elastic", expected: []string{"running 0", "resized 6"},
	}, {
		scenarioText: `machine = { model = "timeshare", nodes = 2 }
job = [{ nodes = 2, work = "50ms", grain = "1ms" }, { nodes = 2, work = "50ms", grain = "1ms" }]`,
		firstPolicy: "dedicated", secondPolicy: "gang", expected: []string{"waiting 0", "started 2"},
	}} {
		comparison := comparePolicies(t, testCase.scenarioText, testCase.firstPolicy, testCase.secondPolicy)
		var actualStatuses []string
		for _, status := range comparison.Divergence.Jobs[0].Statuses {
			actualStatuses = append(actualStatuses, fmt.Sprint(status.Verb, " ", status.Nodes))
		}
		if !slices.Equal(actualStatuses, testCase.expected) {
			t.Errorf("%s and %s: statuses are %q, expected %q",
				testCase.firstPolicy, testCase.secondPolicy, actualStatuses, testCase.expected)
		}
	}
}

func TestPlacementOnSharedNodesIsDivergence(t *testing.T) {
	comparison := comparePolicies(t, `machine = { nodes = 2, cpus = 8 }
job = [{ cpus = 4, runtime = 10 }, { id = "B", cpus = 4, runtime = 10 }, { cpus = 8, runtime = 5, submit = 1 }]`,
		"fcfs", "fcfs:placement=spread")
	divergentJob := comparison.Divergence.Jobs[0]
	if divergentJob.Job.ID != "B" || divergentJob.Statuses[0].On != "0" || divergentJob.Statuses[1].On != "1" {
		t.Errorf("divergent job = %+v, expected B on nodes 0 and 1", divergentJob)
	}
	if group := comparison.GroupByRequest()[0]; group.Name != "8c" || group.MeanWaits != [2]float64{0, 9} {
		t.Errorf("first group = %+v, expected 8c with waits of 0 and 9 seconds", group)
	}
}

func TestWaitIncludesPreemptedTime(t *testing.T) {
	comparison := comparePolicies(t, `machine.nodes = 1
job = [{ runtime = 100 }, { runtime = 20, submit = 40, priority = 5 }]`, "fcfs", "fcfs:preempt=checkpoint")
	if waits := comparison.Changes[0].Waits; waits[0] != 0 || waits[1].Seconds() != 20 {
		t.Errorf("waits = %v, expected 0s and 20s", waits)
	}
}
