package theory_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios/analysis/theory"
	"schedlab/sim"
)

const mm1Scenario = `
policy = "random"
machine = { model = "tasks", nodes = 1 }
generate = [{ count = 2000, load = 0.8, runtime = "exp(1s)" }]
`

// computePredictions runs scenarioText to its end. overrides is a space-separated list of key=value pairs, in which
// a leading dot abbreviates "generate.0.".
func computePredictions(t *testing.T, scenarioText, overrides string) []theory.Prediction {
	t.Helper()
	assignments := strings.Fields(strings.ReplaceAll(" "+overrides, " .", " generate.0."))
	run, err := testkit.ParseScenario(t, scenarioText, assignments...).Simulate(t.Context(), sim.Never, nil)
	testkit.RequireNoError(t, err)
	return run.Result().Theory
}

// assertViolation checks that prediction has no value, and that its explanation contains expectedText.
func assertViolation(t *testing.T, caseName string, prediction theory.Prediction, expectedText string) {
	t.Helper()
	if actualText := prediction.FormatAssumptions(); prediction.Value != nil ||
		!strings.Contains(actualText, expectedText) {
		t.Errorf("%s: expected no value and the text %q; actual: %s", caseName, expectedText, actualText)
	}
}

func TestMeasurementsMatchFormulas(t *testing.T) {
	for _, testCase := range []struct {
		name string
		// publishedValue is 0 if no value is published.
		publishedValue float64
		overrides      string
	}{
		{name: "M/M/1", publishedValue: 5},
		{name: "processor sharing", publishedValue: 5, overrides: "policy=random:serve=ps"},
		{name: "LAS", publishedValue: 5, overrides: "policy=random:serve=las"},
		{name: "SJF", publishedValue: 2.8822, overrides: "policy=random:serve=sjf"},
		{name: "SRPT", publishedValue: 2.3528, overrides: "policy=random:serve=srpt"},
		{name: "Pollaczek-Khinchine", publishedValue: 3, overrides: ".runtime=1"},
		{name: "processor sharing", publishedValue: 5, overrides: ".runtime=1 policy=random:serve=ps"},
		{name: "LAS", publishedValue: 15, overrides: ".runtime=1 policy=random:serve=las .count=1000000"},
		{name: "Erlang C", publishedValue: 1.7455, overrides: "machine.nodes=4 policy=central"},
		{name: "Erlang C", publishedValue: 1.7455, overrides: "machine.nodes=4 policy=least-work"},
		{name: "fork-join", publishedValue: 7, overrides: "machine.nodes=2 .tasks=2"},
		{
			name:           "power of 2 choices",
			publishedValue: 2.6141,
			overrides:      "machine.nodes=1000 .load=0.9 policy=jsq:d=2 warmup=50",
		},
		{name: "redundancy-2", publishedValue: 1.4101, overrides: "machine.nodes=10 policy=random:copies=2"},
		{
			name:      "M/M/1",
			overrides: "machine.nodes=3 machine.speeds=2 .load=0.5 policy=random:serve=rr,quantum=0.5 .count=100000",
		},
		{name: "Erlang C", overrides: "machine.nodes=5 machine.slots=3 .load=0.6 .count=100000"},
		{name: "SJF", overrides: ".runtime=choice(1,2,9) .load=0.6 policy=central:order=sjf .count=100000"},
		{name: "SRPT", overrides: ".runtime=choice(1,2,9) .load=0.6 policy=random:serve=srpt .count=100000"},
		{name: "LAS", overrides: ".runtime=pareto(1,2.5) .load=0.5 policy=random:serve=las .count=100000"},
		{name: "Pollaczek-Khinchine", overrides: ".runtime=lognormal(1,0.5) .load=0.5 .count=100000"},
		{name: "Pollaczek-Khinchine", overrides: ".runtime=loguniform(1,20) .load=0.5 .count=100000"},
		{name: "Pollaczek-Khinchine", overrides: ".runtime=uniform(1,5) .load=0.5 .count=100000"},
		{name: "Erlang C", overrides: "machine.nodes=1000 .runtime=exp(1ms) .load=0.97 policy=central .count=300000"},
	} {
		t.Run(testCase.name+" "+testCase.overrides, func(t *testing.T) {
			t.Parallel()
			predictions := computePredictions(t, mm1Scenario, ".count=500000 "+testCase.overrides)
			responsePrediction, rows := predictions[0], theory.BuildTable(predictions).Rows
			if responsePrediction.Name != testCase.name || responsePrediction.Value == nil ||
				testCase.publishedValue > 0 && math.Abs(*responsePrediction.Value-testCase.publishedValue) > 1e-4 {
				t.Fatalf("expected %s to predict %v; actual: %v. %s",
					testCase.name, testCase.publishedValue, rows, responsePrediction.FormatAssumptions())
			}
			for _, prediction := range predictions {
				if prediction.Value == nil || math.Abs(*prediction.Measured / *prediction.Value - 1) > 0.03 {
					t.Errorf("%s differs from the measurement by more than 3%%: %v", prediction.Name, rows)
				}
			}
		})
	}
}

func TestViolatedAssumptionReplacesValue(t *testing.T) {
	for overrides, expectedText := range map[string]string{
		".load=1":                              "overloaded, at 1",
		".tasks=uniform(1,3)":                  "jobs have 1 to 3",
		".runtime=pareto(1,1.5)":               "a finite variance",
		".runtime=cycle(1,2)":                  "follow a cycle",
		".round=1":                             "rounded",
		"machine.delay=1ms":                    "a message takes 1ms",
		"policy=central:order=lpt":             "order=lpt",
		"policy=random:serve=rr .runtime=1":    "the quantum is 100ms",
		"policy=central:order=sjf .estimate=1": "uses estimates",

		"machine.nodes=1000 .load=0.95 .count=30000":            "31.6s of arrivals, and this load requires 1h7m",
		"machine.nodes=4 policy=round-robin":                    "round-robin places tasks differently",
		"machine.nodes=4 policy=jiq":                            "one queue for all slots",
		"machine.nodes=4 policy=central .runtime=1":             "exponential runtimes",
		"machine.nodes=4 policy=central:speculate=late":         "stragglers are copied",
		"machine.nodes=4 policy=least-work machine.slots=2":     "each has 2",
		"machine.nodes=4 policy=jsq:d=2":                        "there are 4, and this load requires 50",
		"machine.nodes=4 policy=random:copies=2,identical=true": "copies are identical",
		"machine.nodes=4 .tasks=2":                              "two workers",
		"machine.nodes=2 .tasks=2 .same=true":                   "same=, needs= or enough=",
	} {
		assertViolation(t, overrides, computePredictions(t, mm1Scenario, overrides)[0], expectedText)
	}
	for scenarioText, expectedText := range map[string]string{
		strings.Replace(mm1Scenario, "load = 0.8", "every = 2", 1):                           "not exponential",
		strings.Replace(mm1Scenario, "nodes = 1", "nodes = 2, speeds = [1, 2]", 1):           "from 1 to 2",
		strings.Replace(mm1Scenario, "}]", "}, { count = 10, load = 0.1, runtime = 1 }]", 1): "different periods",
		mm1Scenario + `event = [{ at = 5, do = "submit runtime=1" }]`:                        "1 job is added",
		mm1Scenario + `event = [{ at = 2400, do = "policy central" }]`:                       "1m40s of arrivals",
	} {
		assertViolation(t, scenarioText, computePredictions(t, scenarioText, "")[0], expectedText)
	}
}

func TestLittlesLawDetectsOverloadAtOfferedLoadBelowOne(t *testing.T) {
	const messageOverload = "wait for messages, the machine is overloaded, at 1.05"
	for overrides, expectedText := range map[string]string{
		".load=0.7 .round=1 .load_before_round=true":        "overloaded, at 1.11",
		".load=0.7 policy=central machine.delay=250ms":      messageOverload,
		".load=0.7 policy=sparrow machine.delay=125ms":      messageOverload,
		".load=0.72 machine.nodes=2 machine.speeds=[1,1.9]": "equal share, and is overloaded, at 1.04",

		".load=0.53 machine.nodes=2 machine.delay=1 policy=central:copies=2": "grows without bound",
	} {
		assertViolation(t, overrides, computePredictions(t, mm1Scenario, ".count=20000 "+overrides)[1], expectedText)
	}
}

func TestBoundsDoNotApplyIfPolicyCanCopyTasks(t *testing.T) {
	scenario := testkit.ParseScenario(t, `
		policy = "central:speculate=late"
		machine = { model = "tasks", nodes = 2 }
		job = [{ tasks = 2, runtime = "exp(10s)" }]`)
	run, err := scenario.Simulate(t.Context(), 0, nil)
	testkit.RequireNoError(t, err)
	assertViolation(t, "before the first copy", run.Result().Theory[1], "no copies")
}

func TestConcurrentGeneratorsFormMixtureDistribution(t *testing.T) {
	predictions := computePredictions(t, `
		machine = { model = "tasks", nodes = 1 }
		generate = [{ count = 3000, load = 0.3, runtime = 1 }, { count = 500, load = 0.2, runtime = 4 }]`, "")
	// The mean runtime is 0.5 ÷ 0.35, and the mean wait is (0.3 × 1 + 0.05 × 16) ÷ 2 ÷ (1 − 0.5).
	const expectedResponse = 0.5/0.35 + 1.1
	if responsePrediction := predictions[0]; responsePrediction.Value == nil ||
		math.Abs(*responsePrediction.Value-expectedResponse) > 1e-6 {
		t.Errorf("expected %v; actual: %v. %s",
			expectedResponse, theory.BuildTable(predictions).Rows, responsePrediction.FormatAssumptions())
	}
}

// An interval that assumed independent response times would have a coverage of about 20%.
func TestConfidenceIntervalsCoverTrueMean(t *testing.T) {
	const runCount, trueMean = 60, 5
	coveredCount := 0
	for seed := range runCount {
		interval := computePredictions(t, mm1Scenario, fmt.Sprint(".count=10000 seed=", seed))[0].Interval
		if interval[0] < trueMean && trueMean < interval[1] {
			coveredCount++
		}
	}
	if coveredCount < runCount*85/100 {
		t.Errorf("%d of %d intervals cover the true mean; expected at least 85%%", coveredCount, runCount)
	}
}

func TestMakespanBoundsOfDependencyGraph(t *testing.T) {
	predictions := computePredictions(t, `
		machine = { model = "tasks", nodes = 3 }
		job = [{ runtime = [3, 2, 2, 2, 4, 4, 4, 4, 9], needs = [[], [], [], [], [3], [3], [3], [3], [0]] }]`, "")
	for i, expectedBound := range []float64{34.0 / 3, 12, 34.0/3 + 8} {
		if bound := predictions[i]; math.Abs(*bound.Value-expectedBound) > 1e-9 || *bound.Measured != 12 {
			t.Errorf("%s: value=%v, measured=%v; expected %v and 12",
				bound.Name, *bound.Value, *bound.Measured, expectedBound)
		}
	}
}
