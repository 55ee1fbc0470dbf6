package dispatch_test

import (
	"fmt"
	"math"
	"testing"

	"schedlab/internal/testkit"
)

func TestKnownSchedules(t *testing.T) {
	const (
		grahamRuntimes = "runtime = [3, 2, 2, 2, 4, 4, 4, 4, 9]"
		grahamGraph    = ", needs = [[], [], [], [], [3], [3], [3], [3], [0]]"
	)
	for _, testCase := range []struct {
		name, policy, machineKeys, jobKeys string
		makespan, wastedSeconds            float64
	}{
		{
			name: "Graham's graph", policy: "central", machineKeys: "nodes = 3",
			jobKeys: grahamRuntimes + grahamGraph, makespan: 12,
		},
		{
			name: "Graham's graph with one more worker", policy: "central", machineKeys: "nodes = 4",
			jobKeys: grahamRuntimes + grahamGraph, makespan: 15,
		},
		{
			name: "Graham's graph with shorter tasks", policy: "central", machineKeys: "nodes = 3",
			jobKeys: "runtime = [2, 1, 1, 1, 3, 3, 3, 3, 8]" + grahamGraph, makespan: 13,
		},
		{
			name: "Graham's tasks without dependencies", policy: "central", machineKeys: "nodes = 3",
			jobKeys: grahamRuntimes, makespan: 16,
		},
		{
			name: "LPT worst case", policy: "central:order=lpt", machineKeys: "nodes = 4",
			jobKeys: "runtime = [4, 7, 6, 4, 5, 7, 5, 4, 6]", makespan: 15,
		},
		{
			name: "a dispatch adds one delay", policy: "random", machineKeys: "nodes = 2, delay = 1",
			jobKeys: "runtime = 10", makespan: 11,
		},
		{
			name: "a probe adds a round trip", policy: "jsq:d=2", machineKeys: "nodes = 3, delay = 1",
			jobKeys: "runtime = 10", makespan: 13,
		},
		{
			name: "a slot request adds a round trip", policy: "sparrow", machineKeys: "nodes = 2, delay = 1",
			jobKeys: "runtime = 10", makespan: 13,
		},
		{
			name: "a free slot is reported after one delay", policy: "central", machineKeys: "nodes = 1, delay = 1",
			jobKeys: "runtime = [10, 10]", makespan: 23,
		},
		{
			// The slow worker's copy is cancelled at 2s, and its slot immediately starts a copy of the next task.
			name: "a cancelled copy frees its slot", policy: "random:copies=2",
			machineKeys: "nodes = 2, speeds = [1, 0.1]", jobKeys: "runtime = [2, 2]", makespan: 4, wastedSeconds: 4,
		},
		{
			name: "optional tasks are cancelled", policy: "central", machineKeys: "nodes = 2",
			jobKeys: "runtime = [2, 50], enough = 1 }, { runtime = [3, 3]", makespan: 5, wastedSeconds: 2,
		},
		{
			name: "speculative execution", policy: "central:speculate=late",
			machineKeys: "nodes = 2, speeds = [1, 0.1]", jobKeys: "runtime = [2, 2]", makespan: 4, wastedSeconds: 4,
		},
	} {
		scenarioText := fmt.Sprintf("policy = %q\nmachine = { model = 'tasks', %s }\njob = [{ %s }]",
			testCase.policy, testCase.machineKeys, testCase.jobKeys)
		scenario := testkit.ParseScenario(t, scenarioText)
		makespan := testkit.MeasureMetric(t, scenario, "makespan")
		wastedSeconds := testkit.MeasureMetric(t, scenario, "wasted_seconds")
		if makespan != testCase.makespan || wastedSeconds != testCase.wastedSeconds {
			t.Errorf("%s: makespan=%v, wasted_seconds=%v; expected %v and %v",
				testCase.name, makespan, wastedSeconds, testCase.makespan, testCase.wastedSeconds)
		}
	}
}

const sparrowScenario = `
machine = { model = "tasks", nodes = 200, slots = 4, delay = "500us" }
generate = [{ count = 20000, load = 0.8, tasks = 10, runtime = "exp(100ms)", same = true }]
`

// measureMeanOverSeeds returns the mean of the metric over the seeds from 1 to seedCount.
func measureMeanOverSeeds(t *testing.T, scenarioText, policy, metricName string, seedCount int) (metricMean float64) {
	t.Helper()
	for seed := 1; seed <= seedCount; seed++ {
		scenario := testkit.ParseScenario(t, scenarioText, "policy="+policy, fmt.Sprint("seed=", seed))
		metricMean += testkit.MeasureMetric(t, scenario, metricName) / float64(seedCount)
	}
	return metricMean
}

func TestMeanResponseMatchesSparrowSimulator(t *testing.T) {
	for policy, expected := range map[string]float64{
		"random": 0.3939, "jsq:d=2": 0.1445, "batch-sampling": 0.1222, "sparrow": 0.1100, "central": 0.1010,
	} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			actual := measureMeanOverSeeds(t, sparrowScenario, policy, "mean_response", 5)
			if math.Abs(actual/expected-1) > 0.08 {
				t.Errorf("mean_response=%v; expected %v within 8%%", actual, expected)
			}
		})
	}
}

func TestEagleIsStableOnMultiSlotWorkers(t *testing.T) {
	if actual := measureMeanOverSeeds(t, sparrowScenario, "eagle", "mean_response", 1); actual > 0.15 {
		t.Errorf("mean_response=%v for tasks of 0.1s; expected at most 0.15", actual)
	}
}

func TestShortJobResponseDecreasesFromSparrowToHawkToEagle(t *testing.T) {
	const mixedScenario = `
machine = { model = "tasks", nodes = 200, delay = "500us", long = "10s" }
generate = [
  { count = 10000, load = 0.1, tasks = 5, runtime = "uniform(0.5,1.5)" },
  { count = 200, load = 0.8, tasks = 20, runtime = "uniform(50,150)" },
]`
	sparrowResponse := measureMeanOverSeeds(t, mixedScenario, "sparrow", "short_mean_response", 3)
	hawkResponse := measureMeanOverSeeds(t, mixedScenario, "hawk", "short_mean_response", 3)
	eagleResponse := measureMeanOverSeeds(t, mixedScenario, "eagle", "short_mean_response", 3)
	if hawkResponse > sparrowResponse/2 || eagleResponse > hawkResponse*0.8 {
		t.Errorf("short_mean_response is %v under sparrow, %v under hawk and %v under eagle",
			sparrowResponse, hawkResponse, eagleResponse)
	}
}
