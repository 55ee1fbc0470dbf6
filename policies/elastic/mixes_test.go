package elastic_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

// paperMachine is the machine and the four job classes of the simulator of Bhosale et al.
const paperMachine = `
[machine]
nodes = 60
startup = { 2 = 0.44822, 60 = 8.742578 }
[class]
S = { runtimes = { 2 = 120, 4 = 68, 8 = 39.84 }, rebalance = 0.006 }
M = { runtimes = { 4 = 480, 8 = 268, 16 = 148 }, rebalance = 0.01563 }
L = { runtimes = { 8 = 1960, 16 = 1200, 32 = 760 }, rebalance = 0.181229 }
X = { runtimes = { 16 = 1300, 32 = 750, 60 = 460 }, rebalance = 0.728237 }
`

type meanMetrics struct{ makespan, utilization, wait, response float64 }

// measureMeans runs each of scenarioTexts under policy, and averages the metrics.
func measureMeans(t *testing.T, scenarioTexts []string, policy string) (metricMeans meanMetrics) {
	t.Helper()
	for _, scenarioText := range scenarioTexts {
		run, err := testkit.ParseScenario(t, scenarioText, "policy="+policy).Simulate(t.Context(), sim.Never, nil)
		testkit.RequireNoError(t, err)
		runResult := run.Result()
		if runResult.Jobs.Completed != runResult.Jobs.Read {
			t.Fatalf("%s did not complete every job: %+v", policy, runResult.Jobs)
		}
		computeContribution := func(metricName string) float64 {
			metric, _ := runResult.Metrics.Find(metricName)
			return metric.Value / float64(len(scenarioTexts))
		}
		metricMeans.makespan += computeContribution("makespan")
		metricMeans.utilization += computeContribution("utilization")
		metricMeans.wait += computeContribution("weighted_mean_wait")
		metricMeans.response += computeContribution("weighted_mean_response")
	}
	t.Logf("%s: %.3f", policy, metricMeans)
	return metricMeans
}

func loadPublishedMixes(t *testing.T) (scenarioTexts []string) {
	t.Helper()
	csvBytes, err := os.ReadFile(testkit.RequireSharedFile(t, "reference/elastic/mixes.csv"))
	testkit.RequireNoError(t, err)
	rows, err := csv.NewReader(bytes.NewReader(csvBytes)).ReadAll()
	testkit.RequireNoError(t, err)
	for _, row := range rows[1:] {
		scenarioText := paperMachine
		for i, class := range row[1] {
			scenarioText += fmt.Sprintf("[[job]]\nclass = \"%c\"\npriority = %c\nsubmit = %d\n", class, row[2][i], 90*i)
		}
		scenarioTexts = append(scenarioTexts, scenarioText)
	}
	return scenarioTexts
}

func generateMixes(interarrivalSeconds int) (scenarioTexts []string) {
	for seed := range 30 {
		scenarioTexts = append(scenarioTexts, fmt.Sprintf("seed = %d%s[[generate]]\ncount = 16\nevery = %d\n"+
			"class = \"choice(S,M,L,X)\"\npriority = \"uniform(1,5)\"", 1000+seed, paperMachine, interarrivalSeconds))
	}
	return scenarioTexts
}

func TestPublishedMixesReproduceDocumentedMetrics(t *testing.T) {
	mixes := loadPublishedMixes(t)
	for policy, expected := range map[string]meanMetrics{
		"rigid-min": {makespan: 3796.6, utilization: 0.691, wait: 202.6, response: 1178.3},
		"rigid-max": {makespan: 5186.5, utilization: 0.737, wait: 784.8, response: 1144.4},
		"moldable":  {makespan: 3923.3, utilization: 0.828, wait: 484.1, response: 1073.7},
		"elastic":   {makespan: 3652.1, utilization: 0.939, wait: 414.5, response: 985.2},
	} {
		actual := measureMeans(t, mixes, policy)
		for _, ratio := range []float64{
			actual.makespan / expected.makespan, actual.utilization / expected.utilization,
			actual.wait / expected.wait, actual.response / expected.response,
		} {
			if math.Abs(ratio-1) > 0.005 {
				t.Errorf("%s: actual %v is not within 0.5%% of %v", policy, actual, expected)
			}
		}
	}
}

func TestMarginalGainOutperformsElasticOnPublishedMixes(t *testing.T) {
	mixes := loadPublishedMixes(t)
	gainMetrics, baselineMetrics := measureMeans(t, mixes, "elastic-gain"), measureMeans(t, mixes, "elastic")
	if gainMetrics.wait > baselineMetrics.wait/2 || gainMetrics.makespan > 0.92*baselineMetrics.makespan ||
		gainMetrics.response > 0.92*baselineMetrics.response {
		t.Errorf("elastic-gain: %v, elastic: %v", gainMetrics, baselineMetrics)
	}
}

func TestMarginalGainIsRobustToArrivalRateAndCurveError(t *testing.T) {
	for _, interarrivalSeconds := range []int{0, 30, 60, 150, 240} {
		mixes := generateMixes(interarrivalSeconds)
		exactMetrics := measureMeans(t, mixes, "elastic-gain")
		perturbedMetrics := measureMeans(t, mixes, "elastic-gain:error=2")
		baselineMetrics := measureMeans(t, mixes, "elastic")
		if exactMetrics.wait >= baselineMetrics.wait || exactMetrics.makespan >= baselineMetrics.makespan ||
			exactMetrics.response >= baselineMetrics.response {
			t.Errorf("every=%d: elastic-gain: %v, elastic: %v", interarrivalSeconds, exactMetrics, baselineMetrics)
		}
		if perturbedMetrics == exactMetrics || perturbedMetrics.wait >= baselineMetrics.wait {
			t.Errorf("every=%d: error=2: %v, error=1: %v, elastic: %v", interarrivalSeconds, perturbedMetrics,
				exactMetrics, baselineMetrics)
		}
	}
}

func TestMarginalGainSkipsPlateauInLongRuntimeTable(t *testing.T) {
	var points []string
	for size := 1; size < 100; size++ {
		points = append(points, fmt.Sprint(size, " = 1000"))
	}
	scenarioText := fmt.Sprintf("machine.nodes = 100\n[[job]]\nruntimes = { %s, 100 = 10 }", strings.Join(points, ", "))
	if actual := measureMeans(t, []string{scenarioText}, "elastic-gain"); actual.makespan != 10 {
		t.Errorf("makespan = %v s, expected 10 s, the runtime on 100 nodes", actual.makespan)
	}
}
