package workload_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

const jobCount = 20000

func generateJobs(t *testing.T, generatorKeys string, settings ...string) []sim.Job {
	t.Helper()
	scenarioText := fmt.Sprintf("machine.nodes = 16\n[[generate]]\ncount = %d\n%s", jobCount, generatorKeys)
	cursor := testkit.ParseScenario(t, scenarioText, settings...).NewWorkload()
	jobs := make([]sim.Job, cursor.RemainingCount())
	for i := range jobs {
		testkit.RequireNoError(t, cursor.ReadJob(&jobs[i]))
	}
	return jobs
}

func isWithinTolerance(actual, expected float64) bool { return math.Abs(actual/expected-1) < 0.03 }

func TestDistributionsHaveExpectedMeanAndMedian(t *testing.T) {
	for distribution, expectedStats := range map[string]struct{ mean, median float64 }{
		"exp(1m)":           {60, 60 * math.Ln2},
		"uniform(10,30)":    {20, 20},
		"loguniform(10,40)": {30 / math.Log(4), 20},
		"lognormal(10,0.5)": {10 * math.Exp(0.125), 10},
		"pareto(10,3)":      {15, 10 * math.Cbrt(2)},
		"choice(1,2,6)":     {3, 2},
		"cycle(1,2,6)":      {3, 2},
	} {
		var runtimes []float64
		totalRuntime := 0.0
		for _, job := range generateJobs(t, "runtime = '"+distribution+"'") {
			runtimes = append(runtimes, job.Runtime.Seconds())
			totalRuntime += job.Runtime.Seconds()
		}
		slices.Sort(runtimes)
		mean, median := totalRuntime/jobCount, runtimes[jobCount/2]
		if !isWithinTolerance(mean, expectedStats.mean) || !isWithinTolerance(median, expectedStats.median) {
			t.Errorf("%s: mean %g, median %g; expected %+v", distribution, mean, median, expectedStats)
		}
	}
}

func TestIntegerUniformBoundsHaveEqualProbability(t *testing.T) {
	countBySize := map[int]float64{}
	for _, job := range generateJobs(t, "runtime = 1\nnodes = 'uniform(2,4)'") {
		countBySize[job.Nodes]++
	}
	const expectedCount = jobCount / 3.0
	if !isWithinTolerance(countBySize[2], expectedCount) || !isWithinTolerance(countBySize[4], expectedCount) ||
		len(countBySize) != 3 {
		t.Errorf("job count by size = %v, expected %.0f for each of 2, 3 and 4", countBySize, expectedCount)
	}
}

func TestLoadEqualsOfferedFractionOfCapacity(t *testing.T) {
	jobs := generateJobs(t, `load = 0.8
class = 'choice(a,a,b)'
[class]
a = { nodes = 'uniform(1,4)', runtime = 'exp(1m)' }
b = { nodes = 8, runtime = 30 }`)
	totalWork := 0.0
	for _, job := range jobs {
		totalWork += float64(job.Nodes) * job.Runtime.Seconds()
	}
	if load := totalWork / 16 / jobs[len(jobs)-1].Submit.Seconds(); !isWithinTolerance(load, 0.8) {
		t.Errorf("offered load = %g, expected 0.8", load)
	}
}

func TestChangingOneKeyPreservesOtherSamples(t *testing.T) {
	const scenarioKeys = "every = 'exp(5)'\nruntime = 'exp(1m)'"
	hasEqualTimes := func(a, b sim.Job) bool { return a.Submit == b.Submit && a.Runtime == b.Runtime }
	baselineJobs := generateJobs(t, scenarioKeys)
	jobsWithSampledSizes := generateJobs(t, scenarioKeys, "generate.0.nodes=choice(1,2)", "policy=sjf")
	if !slices.EqualFunc(baselineJobs, jobsWithSampledSizes, hasEqualTimes) {
		t.Error("sampling nodes changed the submit times or runtimes")
	}
	if slices.EqualFunc(baselineJobs, generateJobs(t, scenarioKeys, "seed=2"), hasEqualTimes) {
		t.Error("seed=2 generated the same jobs as seed=1")
	}
}

func TestOfferedLoadIncludesRounding(t *testing.T) {
	for _, scenarioKeys := range []string{
		"machine.nodes = 16\n[[generate]]\nruntime = 'exp(2m)'",
		"machine.nodes = 16\n[[generate]]\nruntime = 61\nnodes = 'uniform(1,8)'",
		"machine.nodes = 16\n[[generate]]\nruntime = 'pareto(10,3)'\nnodes = 'choice(1,4)'",
		"machine = {model = 'tasks', nodes = 16}\n[[generate]]\nruntime = 'exp(2m)'\ntasks = 3",
		"machine = {model = 'tasks', nodes = 16}\n[[generate]]\nruntime = [10, 400]",
		"machine = {model = 'timeshare', nodes = 16}\n[[generate]]\nwork = 'exp(2m)'",
	} {
		scenario := testkit.ParseScenario(t,
			fmt.Sprintf("%s\ncount = %d\nload = 0.8\nround = '5m'", scenarioKeys, jobCount))
		var job sim.Job
		totalWork := 0.0
		for cursor := scenario.NewWorkload(); cursor.RemainingCount() > 0; {
			testkit.RequireNoError(t, cursor.ReadJob(&job))
			work, _ := scenario.Model.ComputeSampledWork(&job)
			totalWork += work
		}
		if load := totalWork / 16 / job.Submit.Seconds(); !isWithinTolerance(load, 0.8) {
			t.Errorf("%s: offered load = %g, expected 0.8", scenarioKeys, load)
		}
	}
}
