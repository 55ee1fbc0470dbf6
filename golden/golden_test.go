package golden

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"hash"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/scenarios/lessons"
	"schedlab/sim"
)

var shouldUpdate = flag.Bool("update", false, "rewrite the golden files")

// snapshotInterval is the number of steps between the snapshots whose reason codes and plans are hashed.
const snapshotInterval = 97

// maxSnapshots bounds the cost of a long run.
const maxSnapshots = 40

// policyVariants are the non-default parameter sets that are tested, by workload file.
var policyVariants = map[string][]string{
	"batch": {
		"easy:depth=3", "easy:order=sjf", "slurm:bf_max_job_test=5,bf_resolution=5m",
		"slurm:PriorityWeightAge=100,PriorityWeightFairshare=1000,PriorityWeightJobSize=50",
		"../examples/policies/easy.star", "../examples/policies/predict.star", "../examples/policies/priority.star",
	},
	"elastic": {"elastic:gap=10s", "elastic-gain:error=2", "../examples/policies/elastic.star"},
	"tasks": {
		"jsq:d=2", "random:serve=rr", "random:serve=ps", "random:serve=srpt", "random:copies=2",
		"central:speculate=late", "sparrow:d=3",
	},
	"timeshare": {"sb:spin=1ms", "cosched:wait=block,arrival=interrupt"},
}

// scheduleRecorder is a sink that hashes the events, spans and snapshots of a run, excluding reason texts.
type scheduleRecorder struct {
	clock                             sim.Clock
	eventHash, spanHash, snapshotHash hash.Hash
}

func getJobID(job *sim.Job) string {
	if job == nil {
		return ""
	}
	return job.ID
}

func hashSpan(digest hash.Hash, span sim.Span) {
	_, _ = fmt.Fprintln(digest, getJobID(span.Job), span.Lanes, int64(span.From), int64(span.To),
		span.Activity, span.Interrupted)
}

func (r *scheduleRecorder) RecordSpan(span sim.Span) { hashSpan(r.spanHash, span) }

func (r *scheduleRecorder) RecordEvent(event sim.Event) {
	reasonCode := r.clock.FormatReason(event.Reason).Code
	_, _ = fmt.Fprintln(r.eventHash, int64(event.At), getJobID(event.Job), event.Verb(), event.Lanes, reasonCode,
		event.Measured)
}

func (r *scheduleRecorder) recordSnapshot(run *scenarios.Run) {
	snapshot := run.BuildSnapshot("")
	for _, row := range snapshot.Waiting {
		_, _ = fmt.Fprintln(r.snapshotHash, row.Job.ID, r.clock.FormatReason(row.Reason).Code)
	}
	for _, span := range snapshot.Plan {
		hashSpan(r.snapshotHash, span)
	}
}

// summarizeRun returns the job counts, the metrics and the digests of the scenario's run.
func summarizeRun(t *testing.T, scenario *scenarios.Scenario) string {
	t.Helper()
	recorder := &scheduleRecorder{
		clock: scenario.Model.Clock, eventHash: sha256.New(), spanHash: sha256.New(), snapshotHash: sha256.New(),
	}
	run, err := scenario.StartRun(recorder)
	testkit.RequireNoError(t, err)
	for stepIndex := 0; run.NextEventTime() != sim.Never; stepIndex++ {
		testkit.RequireNoError(t, run.Step())
		if stepIndex < 10 || stepIndex%snapshotInterval == 0 && stepIndex/snapshotInterval < maxSnapshots {
			recorder.recordSnapshot(run)
		}
	}
	runResult := run.Result()
	var summary strings.Builder
	fmt.Fprintf(&summary, "  jobs %v\n", runResult.Jobs)
	fmt.Fprintf(&summary, "  events %.8x spans %.8x snapshots %.8x\n",
		recorder.eventHash.Sum(nil), recorder.spanHash.Sum(nil), recorder.snapshotHash.Sum(nil))
	summary.WriteString(" ")
	for _, metric := range runResult.Metrics {
		fmt.Fprintf(&summary, " %s=%.9g", metric.Name, metric.Value)
	}
	return summary.String() + "\n"
}

func assertMatchesGoldenFile(t *testing.T, goldenName, actualText string) {
	t.Helper()
	path := filepath.Join("testdata", "schedules", goldenName+".txt")
	if *shouldUpdate {
		testkit.RequireNoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testkit.RequireNoError(t, os.WriteFile(path, []byte(actualText), 0o644))
	}
	expectedText, err := os.ReadFile(path)
	testkit.RequireNoError(t, err)
	expectedLines := strings.Split(string(expectedText), "\n")
	actualLines := strings.Split(actualText, "\n")
	if len(actualLines) != len(expectedLines) {
		t.Fatalf("%s: expected %d lines, actual %d:\n%s", path, len(expectedLines), len(actualLines), actualText)
	}
	for i, line := range expectedLines {
		if line != actualLines[i] {
			t.Errorf("%s:%d:\nexpected %s\nactual   %s", path, i+1, line, actualLines[i])
		}
	}
}

func TestLessonsMatchGoldenSchedules(t *testing.T) {
	for _, lessonName := range lessons.ListNames() {
		t.Run(lessonName, func(t *testing.T) {
			t.Parallel()
			assertMatchesGoldenFile(t, "lessons/"+lessonName, summarizeRun(t, testkit.OpenScenario(t, lessonName)))
		})
	}
}

func TestPoliciesMatchGoldenSchedules(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join("testdata", "workloads", "*.toml"))
	testkit.RequireNoError(t, err)
	for _, path := range paths {
		workloadName := strings.TrimSuffix(filepath.Base(path), ".toml")
		t.Run(workloadName, func(t *testing.T) {
			t.Parallel()
			baseScenario := testkit.OpenScenario(t, path)
			var summaries strings.Builder
			policyNames := policies.Builtin().FilterByModel(baseScenario.Model.Name).Names()
			for _, policy := range append(policyNames, policyVariants[workloadName]...) {
				summaries.WriteString(policy + "\n")
				scenario, err := baseScenario.WithSettings(scenarios.Setting{Key: "policy", Value: policy})
				if err == nil {
					_, err = scenario.Simulate(t.Context(), sim.Never, nil)
				}
				if err != nil {
					summaries.WriteString("  unsupported\n")
					continue
				}
				summaries.WriteString(summarizeRun(t, scenario))
			}
			assertMatchesGoldenFile(t, workloadName, summaries.String())
		})
	}
}
