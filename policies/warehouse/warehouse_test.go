package warehouse_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/sim"
)

func formatScenario(policy, machineKeys, jobs string) string {
	return fmt.Sprintf("policy = %q\nmachine = { model = 'tasks', %s }\njob = [%s]", policy, machineKeys, jobs)
}

func TestKnownSchedules(t *testing.T) {
	const (
		twoSchedulers = `{ scheduler = "slow", decision_time = 10, runtime = 5 },
			{ scheduler = "fast", submit = 1, runtime = 20 }`
		noTaskTime    = ":task_decision_time=0"
		competingJobs = `{ runtime = 1, data = [[0]] }, { runtime = 6, data = [[0]] }`
		lateArrival   = `{ runtime = 10 }, { submit = 1, runtime = 10, data = [[0]] }`
		slowWorker    = "nodes = 2, speeds = [1, 0.1]"
	)
	for _, testCase := range []struct {
		policy, machineKeys, jobs, metric string
		expected                          float64
	}{
		{"monolithic", "nodes = 4", "{ tasks = 4, runtime = 1, decision_time = 2 }", "makespan", 3.02},
		{"monolithic" + noTaskTime, "nodes = 2", twoSchedulers, "scheduler_wait.fast", 9},
		{"monolithic" + noTaskTime, "nodes = 1", "{ tasks = 2, runtime = 2.5 }", "makespan", 5.5},
		// The slow scheduler locks both slots from 1s to 11s, and the next offer follows its reply by 1s.
		{"mesos" + noTaskTime + ",offer_interval=0.75", "nodes = 2", twoSchedulers, "scheduler_wait.fast", 10.5},
		{"omega" + noTaskTime, "nodes = 1", twoSchedulers, "scheduler_wait.fast", 0},
		{"omega" + noTaskTime, "nodes = 1", twoSchedulers, "conflict_fraction.slow", 0.5},
		{"omega" + noTaskTime, "nodes = 1, slots = 2", twoSchedulers, "conflict_fraction.slow", 0},
		{"omega" + noTaskTime + ",conflict=sequence", "nodes = 1, slots = 2", twoSchedulers, "conflict_fraction.slow",
			0.5},

		{"central", "nodes = 4, racks = 2, rack_slowdown = 2, remote_slowdown = 3", "{ runtime = 1, data = [[1]] }",
			"makespan", 2},
		{"central", "nodes = 4, racks = 2, rack_slowdown = 2, remote_slowdown = 3", "{ runtime = 1, data = [[2]] }",
			"makespan", 3},
		{"fair", "nodes = 3", "{ runtime = 1, data = [[2]] }", "local_fraction", 0},
		{"fair:skips=2", "nodes = 3", "{ runtime = 1, data = [[2]] }", "local_fraction", 1},
		// The second task skips worker 1 at 0s, 1s and 2s.
		{"fair:skips=3", "nodes = 2", "{ runtime = 10, data = [[0], [0]] }", "makespan", 13},
		{"fair", "nodes = 2", "{ tasks = 6, runtime = 10 }, { submit = 1, runtime = 10 }", "max_wait", 9},
		// A greedy policy assigns worker 0 to the first job, at a cost of 6s. The flow's cost is 1s.
		{"central", "nodes = 2, remote_slowdown = 2", competingJobs, "makespan", 12},
		{"quincy", "nodes = 2, remote_slowdown = 2", competingJobs, "makespan", 6},
		{"quincy", "nodes = 2, remote_slowdown = 2", lateArrival, "wasted_seconds", 1},
		{"quincy:preempt=false", "nodes = 2, remote_slowdown = 2", lateArrival, "makespan", 21},

		{"mantri", slowWorker, "{ tasks = 2, runtime = 10 }", "makespan", 20},
		// Mantri copies the straggler at 10s, ahead of the waiting tasks.
		{"mantri", slowWorker, "{ tasks = 3, runtime = 10 }", "wasted_seconds", 20},
		{"dolly", "nodes = 40", "{ runtime = 10 }", "wasted_seconds", 10},
		{"dolly", "nodes = 39", "{ runtime = 10 }", "wasted_seconds", 0},
		{"dolly:budget=1", "nodes = 100", "{ tasks = 10, runtime = 1 }", "wasted_seconds", 20},
		{"round-robin:hedge=3", "nodes = 2, speeds = [0.1, 1]", "{ runtime = 2 }", "makespan", 5},
		{"central:hedge=3", "nodes = 2", "{ runtime = 3 }", "wasted_seconds", 0},
	} {
		scenarioText := formatScenario(testCase.policy, testCase.machineKeys, testCase.jobs)
		actual := testkit.MeasureMetric(t, testkit.ParseScenario(t, scenarioText), testCase.metric)
		if math.Abs(actual-testCase.expected) > 1e-9 {
			t.Errorf("%s=%v; expected %v for\n%s", testCase.metric, actual, testCase.expected, scenarioText)
		}
	}
}

func TestHopperDividesSlotsByVirtualSize(t *testing.T) {
	for slotCount, expected := range map[int]string{7: "map[A:5 B:2]", 30: "map[A:10 B:20]"} {
		jobs := `{ id = "B", tasks = 8, runtime = 10 }, { id = "A", tasks = 4, runtime = 10 }`
		scenario := testkit.ParseScenario(t, formatScenario("hopper", fmt.Sprint("nodes = ", slotCount), jobs))
		run, err := scenario.Simulate(t.Context(), sim.Second, nil)
		testkit.RequireNoError(t, err)
		slotCountByJob := map[string]int{}
		for span := range run.Machine.ListOpenSpans() {
			slotCountByJob[span.Job.ID]++
		}
		if actual := fmt.Sprint(slotCountByJob); actual != expected {
			t.Errorf("%d slots are divided as %s; expected %s", slotCount, actual, expected)
		}
	}
}

func TestArchitecturesMatchAuthorsSimulator(t *testing.T) {
	const seedCount = 5
	const scenarioText = `
machine = { model = "tasks", nodes = 1000, slots = 4 }
class.batch = { tasks = 10, runtime = "exp(200s)", same = true, scheduler = "batch", decision_time = 0.1 }
class.service = { tasks = 10, runtime = "exp(2000s)", same = true, scheduler = "service", decision_time = 10 }
generate = [
  { count = 20000, every = "exp(1s)", class = "batch" },
  { count = 1000, every = "exp(20s)", class = "service" },
]`
	metricNames := []string{"scheduler_wait.batch", "busyness.service", "conflict_fraction.service"}
	for policy, expectedValues := range map[string][]float64{
		"monolithic":              {7.07},
		"mesos:min_offer=100":     {4.76, 0.494, 0},
		"omega":                   {0.0135, 0.757, 0.350},
		"omega:commit=all":        {0.0135, 0.927, 0.489},
		"omega:conflict=sequence": {0.0135, 0.955, 0.504},
	} {
		means := make([]float64, len(metricNames))
		for seed := 1; seed <= seedCount; seed++ {
			scenario := testkit.ParseScenario(t, scenarioText, "policy="+policy, fmt.Sprint("seed=", seed))
			run, err := scenario.Simulate(t.Context(), sim.Never, nil)
			testkit.RequireNoError(t, err)
			metrics := run.Machine.Metrics()
			for i, metricName := range metricNames {
				metric, _ := metrics.Find(metricName)
				means[i] += metric.Value / seedCount
			}
		}
		for i, expected := range expectedValues {
			if math.Abs(means[i]-expected) > 0.15*expected {
				t.Errorf("%s: %s=%v; expected %v within 15%%", policy, metricNames[i], means[i], expected)
			}
		}
	}
}

func TestMeasurementsMatchClosedForms(t *testing.T) {
	const scenarioText = `
machine = { model = "tasks", nodes = 100 }
generate = [{ count = 5000, every = "exp(1s)", tasks = 20, runtime = "exp(100ms)", replicas = 3, decision_time = 0.2 }]`
	for policy, expected := range map[string]float64{
		"fair": 0.26, "fair:skips=23": 0.95, "fair:skips=50": 0.99, "monolithic": 0.064, "omega": 0.064,
	} {
		run, err := testkit.ParseScenario(t, scenarioText, "policy="+policy).Simulate(t.Context(), sim.Never, nil)
		testkit.RequireNoError(t, err)
		prediction := run.Result().Theory[0]
		if prediction.Value == nil {
			t.Fatalf("%s: %s", policy, prediction.FormatAssumptions())
		}
		if math.Abs(*prediction.Value-expected) > 0.01 || math.Abs(*prediction.Measured/expected-1) > 0.1 {
			t.Errorf("%s: %s is predicted as %v and measured as %v; expected %v",
				policy, prediction.Metric, *prediction.Value, *prediction.Measured, expected)
		}
	}
}

func TestInvalidInputIsRejectedWithItsPosition(t *testing.T) {
	for _, testCase := range []struct{ policy, machineKeys, jobKeys, expected string }{
		{"fair", "nodes = 2", "replicas = 3", `:3: job "1": replicas: 3 exceeds`},
		{"fair", "nodes = 2", "data = [[0], [2]]", "worker 2 is out of range"},
		{"fair", "nodes = 2", "data = [0, 1]", "workers for each task"},
		{"fair", "nodes = 2", "data = [[0]], tasks = 2", "data lists 1"},
		{"fair", "nodes = 2", "data = [[0]], replicas = 1", "cannot be combined"},
		{"fair", "nodes = 2, racks = 3", "tasks = 1", "3 exceeds nodes=2"},
		{"fair", "nodes = 2, rack_slowdown = 2", "tasks = 1", "requires racks"},
		{"omega", "nodes = 2", `scheduler = "a,b"`, "is not a name"},
		{"mesos:min_offer=3", "nodes = 2", "tasks = 1", "no offer would be made"},
		{"late", "nodes = 1", "tasks = 1", "at least 2 workers"},
		{"random:hedge=1,copies=3", "nodes = 3", "tasks = 1", "second of two copies"},
		{"central:hedge=1,speculate=late", "nodes = 3", "tasks = 1", "conflicts with speculate"},
	} {
		scenarioText := formatScenario(testCase.policy, testCase.machineKeys, "{ runtime = 1, "+testCase.jobKeys+" }")
		_, err := scenarios.Parse(scenarioText, config.Source{Name: "test.toml"}, policies.Builtin())
		if err == nil || !strings.Contains(err.Error(), testCase.expected) {
			t.Errorf("error=%v; expected %q for\n%s", err, testCase.expected, scenarioText)
		}
	}
}
