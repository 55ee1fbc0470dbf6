package stealing_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

// formatCycle returns a cycle distribution over computeValue(0) to computeValue(length-1).
func formatCycle(length int, computeValue func(i int) int) string {
	values := make([]string, length)
	for i := range values {
		values[i] = strconv.Itoa(computeValue(i))
	}
	return "cycle(" + strings.Join(values, ",") + ")"
}

func formatWorkload(jobCount int, interval, runtime, nodes string) string {
	return fmt.Sprintf("machine.nodes = 1024\ngenerate = [{ count = %d, every = %q, runtime = %q, nodes = %q }]",
		jobCount, interval, runtime, nodes)
}

var (
	largeJobSizes = formatCycle(128, func(i int) int { return 65 + 37*i%128 })

	burstWorkload      = formatWorkload(2000, "0", "1ms", formatCycle(32, func(i int) int { return 1 + 37*i%32 }))
	singleNodeWorkload = formatWorkload(10_000, "0", "100ms", "1")
	saturatedWorkload  = formatWorkload(200, "0", "1s", largeJobSizes)
	steadyWorkload     = formatWorkload(200, "160ms", "1s", largeJobSizes)
	deadlockWorkload   = formatWorkload(2, "0", "10s", "600")
	deepQueueWorkload  = formatWorkload(1000, "0",
		formatCycle(1000, func(i int) int { return 3600 + i }), formatCycle(11, func(i int) int { return 1 << i }))
)

const (
	randomPolicy    = "steal-random:partitions=16"
	monitoredPolicy = "steal-monitored:partitions=16"
	strictPolicy    = "steal-strict:partitions=16"
	singlePolicy    = "one-controller"
)

// A seededTest measures runs with one seed.
type seededTest struct {
	*testing.T
	seed int
}

func runWithSeeds(t *testing.T, seedCount int, runTest func(seededTest)) {
	for seed := 1; seed <= seedCount; seed++ {
		t.Run("seed "+strconv.Itoa(seed), func(t *testing.T) { runTest(seededTest{t, seed}) })
	}
}

func (t seededTest) measureMetric(workload, policy, metric string) float64 {
	t.Helper()
	scenario := testkit.ParseScenario(t, workload, "policy="+policy, "seed="+strconv.Itoa(t.seed))
	return testkit.MeasureMetric(t.T, scenario, metric)
}

// assertExceeds checks that actualValue > factor * baseline.
func (t seededTest) assertExceeds(label string, actualValue, factor, baseline float64) {
	t.Helper()
	if actualValue <= factor*baseline {
		t.Errorf("%s: %g does not exceed %g times %g", label, actualValue, factor, baseline)
	}
}

func TestMoreControllersIncreaseBurstThroughput(t *testing.T) {
	runWithSeeds(t, 3, func(t seededTest) {
		const strict64Policy = "steal-strict:partitions=64"
		measureThroughput := func(policy string) float64 { return t.measureMetric(burstWorkload, policy, "throughput") }
		measureConflicts := func(policy string) float64 { return t.measureMetric(burstWorkload, policy, "conflicts") }
		singleThroughput, monitored64Throughput := measureThroughput(singlePolicy),
			measureThroughput("steal-monitored:partitions=64")
		t.assertExceeds("monitored at 16 vs. one controller", measureThroughput(monitoredPolicy), 6, singleThroughput)
		t.assertExceeds("monitored at 64 vs. one controller", monitored64Throughput, 10, singleThroughput)
		t.assertExceeds("monitored vs. random at 64", monitored64Throughput, 1.7,
			measureThroughput("steal-random:partitions=64"))
		t.assertExceeds("strict at 16 vs. 64", measureThroughput(strictPolicy), 1, measureThroughput(strict64Policy))
		t.assertExceeds("conflicts at 64 vs. 16", measureConflicts(strict64Policy), 2, measureConflicts(strictPolicy))
	})
}

func TestMonitoringReducesWaitUnderSteadyLoad(t *testing.T) {
	runWithSeeds(t, 3, func(t seededTest) {
		measureWait := func(policy string) float64 { return t.measureMetric(steadyWorkload, policy, "mean_wait") }
		monitoredWait := measureWait(monitoredPolicy)
		t.assertExceeds("random's wait", measureWait(randomPolicy), 10, monitoredWait)
		t.assertExceeds("random's wait with equal sleep", measureWait(randomPolicy+",sleep=10ms"), 3, monitoredWait)
		t.assertExceeds("random's empty lookups", t.measureMetric(steadyWorkload, randomPolicy, "empty_lookups"),
			5, t.measureMetric(steadyWorkload, monitoredPolicy, "empty_lookups"))
	})
}

func TestStaleViewsIncreaseWait(t *testing.T) {
	runWithSeeds(t, 3, func(t seededTest) {
		staleWait := t.measureMetric(steadyWorkload, monitoredPolicy+",monitor=100ms,poll=200ms", "mean_wait")
		t.assertExceeds("wait with stale views", staleWait,
			5, t.measureMetric(steadyWorkload, monitoredPolicy, "mean_wait"))
	})
}

func TestMonitoringHasNoBenefitWithSaturatedMachineOrStore(t *testing.T) {
	runWithSeeds(t, 3, func(t seededTest) {
		measureWait := func(policy string) float64 { return t.measureMetric(saturatedWorkload, policy, "mean_wait") }
		monitoredWait := measureWait(monitoredPolicy)
		shortSleepWait := measureWait(randomPolicy + ",sleep=10ms")
		singleWait := measureWait(singlePolicy)
		t.assertExceeds("random's wait on a saturated machine", measureWait(randomPolicy), 1.3, monitoredWait)
		t.assertExceeds("monitored's wait vs. random's with equal sleep", monitoredWait, 0.9, shortSleepWait)
		t.assertExceeds("monitored's wait vs. one controller's", monitoredWait, 0.97, singleWait)
		t.assertExceeds("random's wait vs. one controller's", shortSleepWait, 0.97, singleWait)
		t.assertExceeds("random's throughput with a slow store",
			t.measureMetric(singleNodeWorkload, randomPolicy+",store=1ms", "throughput"),
			2, t.measureMetric(singleNodeWorkload, monitoredPolicy+",store=1ms", "throughput"))
	})
}

func TestDeadlockResolvesAndMessageCountIsBounded(t *testing.T) {
	runWithSeeds(t, 2, func(t seededTest) {
		for _, policy := range []string{randomPolicy, monitoredPolicy, strictPolicy, singlePolicy} {
			makespan := t.measureMetric(deadlockWorkload, policy, "makespan")
			t.assertExceeds("40s vs. the makespan under "+policy, 40, 1, makespan)
			messagesPerJob := t.measureMetric(deepQueueWorkload, policy, "messages") / 1000
			t.assertExceeds("5,000 vs. the messages per job under "+policy, 5000, 1, messagesPerJob)
		}
	})
}

func TestAcquisitionIsNotSubjectToIdlePassLimit(t *testing.T) {
	scenario := testkit.ParseScenario(t, "machine.nodes = 8192\njob = [{ nodes = 8192, runtime = 1 }]",
		"policy=steal-random:partitions=8192")
	if lookupCount := testkit.MeasureMetric(t, scenario, "lookups"); lookupCount < 50_000 {
		t.Errorf("lookups = %g, expected at least 50,000", lookupCount)
	}
}

// The expected times, in microseconds: 1 for intake, 20 + 20 at the home partition, 220 + 220 at the remote partition,
// and 3,000 for the launch.
func TestStealingCostsMatchClosedForm(t *testing.T) {
	scenario := testkit.ParseScenario(t, "machine.nodes = 4\njob = [{ nodes = 3, runtime = 1 }]",
		"policy=steal-monitored:partitions=2,intake=1us,store=20us,wire=100us,launch=1ms,monitor=1,poll=1")
	var logLines []string
	run, err := scenario.Simulate(t.Context(), 4*sim.Millisecond, sim.EventFunc(func(event sim.Event) {
		logLines = append(logLines, event.At.String()+" "+event.Format(sim.Clock{}))
	}))
	testkit.RequireNoError(t, err)
	expectedLog := `0s submitted
1us lacks 3 nodes; it queries partition 0, its home
1us c0 → s0: lookup
21us c0 ← s0: 2 free
21us c0 → s0: swap, to take 2 of 2
41us c0 ← s0: swapped; 0 free
41us lacks 1 node; it queries partition 1 (its view, 40us old, shows 2)
41us c0 → s1: lookup
261us c0 ← s1: 2 free
261us c0 → s1: swap, to take 1 of 2
481us c0 ← s1: swapped; 1 free
481us holds its 3 nodes, and controller 0 launches it, which takes 3ms, until 3.481ms
3.481ms started: controller 0 acquired 3 nodes, 1 of them stolen, and launched it, in 3.48ms, ` +
		"of which the launch took 3ms"
	if actualLog := strings.Join(logLines, "\n"); actualLog != expectedLog {
		t.Errorf("actual log:\n%s\nexpected:\n%s", actualLog, expectedLog)
	}
	metrics := run.Machine.Metrics()
	for metricName, expected := range map[string]float64{
		"lookups": 2, "messages": 4, "conflicts": 0, "held_node_seconds": (2*3440 + 3100) / 1e6,
	} {
		if actual, _ := metrics.Find(metricName); sim.Seconds(actual.Value) != sim.Seconds(expected) {
			t.Errorf("%s = %g, expected %g", metricName, actual.Value, expected)
		}
	}
}
