package backfill_test

import (
	"compress/gzip"
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/sim"
)

func simulateOutcomes(t *testing.T, scenario *scenarios.Scenario) (outcomes sim.Outcomes) {
	t.Helper()
	_, err := scenario.Simulate(t.Context(), sim.Never, &outcomes)
	testkit.RequireNoError(t, err)
	return outcomes
}

func openTrace(t *testing.T, traceName string, settings ...string) *scenarios.Scenario {
	t.Helper()
	return testkit.OpenScenario(t, testkit.RequireSharedFile(t, "traces/"+traceName+".swf.gz"), settings...)
}

func TestStartTimesOnKTHMatchReference(t *testing.T) {
	file, err := os.Open(testkit.RequireSharedFile(t, "reference/batch/kth-sp2-starts.csv.gz"))
	testkit.RequireNoError(t, err)
	defer func() { testkit.RequireNoError(t, file.Close()) }()
	gzipReader, err := gzip.NewReader(file)
	testkit.RequireNoError(t, err)
	rows, err := csv.NewReader(gzipReader).ReadAll()
	testkit.RequireNoError(t, err)

	columnByPolicy := map[string]int{}
	for i, policy := range rows[0][1:] {
		columnByPolicy[policy] = i + 1
	}
	columnByPolicy["pdc"] = columnByPolicy["easy:depth=all"]
	for policy, columnIndex := range columnByPolicy {
		startByID := map[string]string{}
		for _, outcome := range simulateOutcomes(t, openTrace(t, "kth-sp2", "policy="+policy)) {
			startByID[outcome.Job.ID] = strconv.FormatFloat(outcome.Start.Seconds(), 'f', -1, 64)
		}
		for _, row := range rows[1:] {
			if startByID[row[0]] != row[columnIndex] {
				t.Fatalf("%s: job %s starts at %s, expected %s", policy, row[0], startByID[row[0]], row[columnIndex])
			}
		}
	}
}

func TestEasyMeanWaitOnEachTrace(t *testing.T) {
	for traceName, expectedMeanWait := range map[string]float64{
		"kth-sp2": 6834.587, "ctc-sp2": 13943.129, "nasa-ipsc": 1.738,
		"llnl-atlas": 7.953, "ricc": 22182.521, "cea-curie": 1308.035,
	} {
		actualMeanWait := testkit.MeasureMetric(t, openTrace(t, traceName), "mean_wait")
		if math.Abs(actualMeanWait-expectedMeanWait) > 0.0005 {
			t.Errorf("%s: mean_wait = %.3f, expected %.3f", traceName, actualMeanWait, expectedMeanWait)
		}
	}
}

func TestPDCReducesLargeJobWaitAndIncreasesMeanWait(t *testing.T) {
	for _, testCase := range []struct {
		policy        string
		minNodes      int
		expectedHours float64
	}{
		{policy: "easy", minNodes: 64, expectedHours: 14.48},
		{policy: "pdc", minNodes: 64, expectedHours: 12.60},
		{policy: "easy", minNodes: 1, expectedHours: 1.90},
		{policy: "pdc", minNodes: 1, expectedHours: 2.20},
	} {
		var totalHours, jobCount float64
		for _, outcome := range simulateOutcomes(t, openTrace(t, "kth-sp2", "policy="+testCase.policy)) {
			if outcome.Job.Nodes >= testCase.minNodes {
				totalHours += outcome.Wait().Seconds() / 3600
				jobCount++
			}
		}
		if actualHours := totalHours / jobCount; math.Abs(actualHours-testCase.expectedHours) > 0.005 {
			t.Errorf("%+v: the mean wait is %.3f hours", testCase, actualHours)
		}
	}
}
