package study

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/stats"
	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/sim"
)

const generatedScenario = `
[machine]
nodes = 8
[[generate]]
count = 40
load = 0.9
nodes = "choice(1,2,4,8)"
runtime = "exp(10m)"
`

// In csvTrace, jobs arrive at 0:10, 0:50, 1:10 and, after a minute without arrivals, 3:20.
const csvTrace = "id,submit,nodes,runtime\nA,10,1,100\nB,50,1,10\nC,70,1,10\nD,200,1,10\n"

func runStudy(t *testing.T, baseScenario *scenarios.Scenario, plan Plan, store *Store) *Study {
	t.Helper()
	study, err := New(baseScenario, plan)
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, study.RunReplications(t.Context(), study.Runs, store, nil))
	return study
}

// writeFile writes content to fileName in directory, and returns the path.
func writeFile(t *testing.T, directory, fileName, content string) string {
	t.Helper()
	path := filepath.Join(directory, fileName)
	testkit.RequireNoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func TestStudentTMatchesPublishedCriticalValues(t *testing.T) {
	criticalValues := map[float64]float64{1: 12.706, 2: 4.303, 9: 2.262, 30: 2.042, 100_000: 1.960}
	for degreesOfFreedom, expected := range criticalValues {
		if actual := stats.ComputeStudentT95(degreesOfFreedom); math.Abs(actual-expected) > 0.0005 {
			t.Errorf("t with %v degrees of freedom is %v, expected %v", degreesOfFreedom, actual, expected)
		}
	}
}

// buildRow returns a row with one replication for each of samples, whose only metric is named "m".
func buildRow(samples ...float64) *Row {
	row := &Row{}
	for _, sample := range samples {
		replication := &Replication{}
		replication.Metrics = sim.Metrics{{Name: "m", Value: sample}}
		row.Runs = append(row.Runs, replication)
	}
	return row
}

func TestPairedDifferencesCancelWorkloadVariance(t *testing.T) {
	baselineRow, alternativeRow := buildRow(100, 500, 900), buildRow(99, 498, 897)
	mean, _ := baselineRow.EstimateMean("m")
	difference, _ := alternativeRow.EstimateDifference(baselineRow, "m")
	// The standard deviations are 400 and 1.
	unitMargin := 4.30265 / math.Sqrt(3)
	if mean.Value != 500 || math.Abs(mean.Margin-400*unitMargin) > 0.01 {
		t.Errorf("mean is %v ± %v, expected 500 ± %v", mean.Value, mean.Margin, 400*unitMargin)
	}
	if difference.Value != -2 || math.Abs(difference.Margin-unitMargin) > 1e-4 {
		t.Errorf("difference is %v ± %v, expected -2 ± %v", difference.Value, difference.Margin, unitMargin)
	}
	rowByRating := map[Rating]*Row{Better: buildRow(98, 498, 897), Worse: buildRow(102, 502, 903), "": alternativeRow}
	for expectedRating, row := range rowByRating {
		if cell := new(ResultTable).buildDifferenceCell(row, baselineRow, "m"); cell.Rating != expectedRating {
			t.Errorf("cell is %+v, expected rating %q", cell, expectedRating)
		}
	}
}

func TestConfidenceIntervalCoverageIs95Percent(t *testing.T) {
	const trialCount = 4000
	random, coveredCount := sim.NewRandStream(1, "cover"), 0
	for range trialCount {
		samples := make([]float64, 5)
		for i := range samples {
			for range 12 { // A sum of 12 uniform samples is approximately normal.
				samples[i] += float64(random.IntN(1001) - 500)
			}
		}
		if estimate := computeEstimate(sim.Metric{}, samples); math.Abs(estimate.Value) <= estimate.Margin {
			coveredCount++
		}
	}
	if coverage := float64(coveredCount) / trialCount; coverage < 0.94 || coverage > 0.96 {
		t.Errorf("coverage is %.3f, expected 0.94 to 0.96", coverage)
	}
}

func TestEachReplicationEqualsStandaloneRun(t *testing.T) {
	loadAxis := Axis{Key: "generate.0.load", Values: []string{"0.5", "1.5"}}
	plan := Plan{Policies: []string{"fcfs", "easy"}, SeedCount: 3, Axes: []Axis{loadAxis}}
	replications := runStudy(t, testkit.ParseScenario(t, generatedScenario, "seed=7"), plan, nil).Runs
	for _, policy := range plan.Policies {
		for _, load := range loadAxis.Values {
			for _, seed := range []string{"7", "8", "9"} {
				settings := []string{"policy=" + policy, "generate.0.load=" + load, "seed=" + seed}
				scenario := testkit.ParseScenario(t, generatedScenario, settings...)
				run, err := scenario.Simulate(t.Context(), sim.Never, nil)
				testkit.RequireNoError(t, err)
				if actualResult, expectedResult := replications[0].Result,
					run.Result(); !reflect.DeepEqual(actualResult, expectedResult) {
					t.Errorf("%v: result is %+v, expected %+v", settings, actualResult, expectedResult)
				}
				replications = replications[1:]
			}
		}
	}
}

func TestParseAxisPreservesCommasInsideValues(t *testing.T) {
	actualAxis, err := ParseAxis(`runtime = uniform(1,2), [3,4] ,"a,b",5`)
	testkit.RequireNoError(t, err)
	expectedAxis := Axis{Key: "runtime", Values: []string{"uniform(1,2)", "[3,4]", `"a,b"`, "5"}}
	if !reflect.DeepEqual(actualAxis, expectedAxis) {
		t.Errorf("axis is %q, expected %q", actualAxis, expectedAxis)
	}
}

func TestSlicesPartitionJobsAndStartOnEmptyMachine(t *testing.T) {
	path := writeFile(t, t.TempDir(), "jobs.csv", csvTrace)
	baseScenario := testkit.OpenScenario(t, path, "machine.nodes=1")
	testkit.RequireNoError(t, os.Remove(path)) // A variant must not reread path.
	var actualSlices [][3]float64
	for _, replication := range runStudy(t, baseScenario, Plan{SliceLength: sim.Minute}, nil).Runs {
		maxWait, _ := replication.Metrics.Find("max_wait")
		actualSlices = append(actualSlices,
			[3]float64{replication.Slice.From.Seconds(), float64(replication.Jobs.Read), maxWait.Value})
	}
	if expectedSlices := [][3]float64{{10, 2, 60}, {70, 1, 0}, {190, 1, 0}}; !slices.Equal(actualSlices,
		expectedSlices) {
		t.Errorf("start time, job count and max_wait are %v, expected %v", actualSlices, expectedSlices)
	}
}

func TestShortFinalSliceIsMergedIntoPredecessor(t *testing.T) {
	for lastSubmit, expectedSliceCount := range map[string]int{"159": 2, "160": 3} {
		path := writeFile(t, t.TempDir(), "jobs.csv", strings.Replace(csvTrace, "200", lastSubmit, 1))
		row := runStudy(t, testkit.OpenScenario(t, path), Plan{SliceLength: sim.Minute}, nil).Rows()[0]
		jobCount := row.SumCounts(func(replication *Replication) int { return replication.Jobs.Completed })
		if len(row.Runs) != expectedSliceCount || jobCount != 4 {
			t.Errorf("last submit %s: %d slices and %d jobs, expected %d and 4",
				lastSubmit, len(row.Runs), jobCount, expectedSliceCount)
		}
	}
}
