package recorded_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/policies/recorded"
	"schedlab/policies/spec"
	"schedlab/scenarios"
	"schedlab/sim"
)

// B waits although it fits, C overtakes B, and D has zero runtime and the same start time as E.
const jobTable = `job_id,submission_time,starting_time,finish_time,requested_number_of_resources
A,0,0,50,2
B,10,40,60,2
C,20,20,30,1
E,25,60,70,4
D,26,60,60,4
`

// openTraceText writes traceText to a temporary file named fileName, and opens it with the policy recorded.
func openTraceText(t *testing.T, fileName, traceText string, settings ...string) *scenarios.Scenario {
	t.Helper()
	tracePath := filepath.Join(t.TempDir(), fileName)
	testkit.RequireNoError(t, os.WriteFile(tracePath, []byte(traceText), 0o644))
	return testkit.OpenScenario(t, tracePath, append([]string{"policy=recorded"}, settings...)...)
}

func openJobTable(t *testing.T, settings ...string) *scenarios.Scenario {
	t.Helper()
	return openTraceText(t, "jobs.csv", jobTable, append([]string{"machine.nodes=4"}, settings...)...)
}

func findReason(t *testing.T, scenario *scenarios.Scenario, jobID string, seconds sim.Time) sim.Words {
	t.Helper()
	history, err := scenario.BuildJobHistory(t.Context(), jobID, seconds*sim.Second)
	testkit.RequireNoError(t, err)
	return history.Reason
}

func assertRecordedStarts(t *testing.T, scenario *scenarios.Scenario) {
	t.Helper()
	var outcomes sim.Outcomes
	_, err := scenario.Simulate(t.Context(), sim.Never, &outcomes)
	testkit.RequireNoError(t, err)
	if len(outcomes) != len(scenario.Trace.Rows) {
		t.Fatalf("%d of %d jobs arrived", len(outcomes), len(scenario.Trace.Rows))
	}
	for _, outcome := range outcomes {
		if expected := max(outcome.Job.TraceRecord.Start, outcome.Job.Submit); outcome.Start != expected {
			t.Errorf("job %s starts at %v, expected %v", outcome.Job.ID, outcome.Start, expected)
		}
	}
}

func TestStartTimesMatchJobTable(t *testing.T) {
	assertRecordedStarts(t, openJobTable(t))
	assertRecordedStarts(t, openJobTable(t, "trace.from=22"))
}

func TestStartTimesMatchPublicTraces(t *testing.T) {
	batsimPath := testkit.RequireSharedFile(t, "traces/batsim/evalys-jobs.csv")
	assertRecordedStarts(t, testkit.OpenScenario(t, batsimPath, "policy=recorded"))
	kthPath := testkit.RequireSharedFile(t, "traces/kth-sp2.swf.gz")
	assertRecordedStarts(t, testkit.OpenScenario(t, kthPath, "policy=recorded", "machine.nodes=104"))
}

func TestReasonsReportMachineState(t *testing.T) {
	for _, testCase := range []struct {
		nodes   string
		seconds sim.Time
		code    sim.ReasonCode
		text    string
	}{
		{
			nodes: "4", seconds: 15, code: "recorded",
			text: "the log starts it at 0:40; it needs 2 nodes, and 2 nodes are free",
		},
		{nodes: "4", seconds: 21, code: "overtaken", text: "1 node is free; C arrived later and is running"},
		{
			nodes: "4", seconds: 40, code: "recorded",
			text: "started at its logged time, with 2 nodes free and 2 other jobs waiting",
		},
		{nodes: "3", seconds: 45, code: "late", text: "the log starts it at 0:40, but here it does not fit"},
		{nodes: "3", seconds: 50, code: "late", text: "started 10s after the log's 0:40"},
	} {
		actual := findReason(t, openJobTable(t, "machine.nodes="+testCase.nodes), "B", testCase.seconds)
		if actual.Code != testCase.code || !strings.Contains(actual.Text, testCase.text) {
			t.Errorf("actual %+v, expected %+v", actual, testCase)
		}
	}
}

func TestReasonsCountNodesOfJobPartition(t *testing.T) {
	scenario := openTraceText(t, "log", `JobID|Partition|Submit|Start|ElapsedRaw|NNodes
1|gpu|1700000000|1700000000|60|1
2|gpu|1700000000|1700000060|60|1
3|cpu|1700000090|1700000090|60|8
`, "trace.partitions=types")
	const expected = "it needs 1 gpu, and 0 gpu are free"
	if actual := findReason(t, scenario, "2", 30); !strings.HasSuffix(actual.Text, expected) {
		t.Errorf("actual %+v, expected the suffix %q", actual, expected)
	}
}

func TestReasonsNameConflictingAdvanceReservation(t *testing.T) {
	scenario := openTraceText(t, "log", "JobID|Submit|Start|ElapsedRaw|NNodes\n1|1700000000|1700000010|60|2\n",
		`event=[{do="lock id=L from=30 until=90"}]`)
	for seconds, expected := range map[sim.Time]string{
		20: "2 nodes are free; with its limit it would overlap lock L at ",
		40: "0 nodes are free; lock L has 2 nodes until ",
	} {
		actual := findReason(t, scenario, "1", seconds)
		if actual.Code != recorded.CodeLate || !strings.Contains(actual.Text, expected) {
			t.Errorf("at %d s: actual %+v, expected %q", seconds, actual, expected)
		}
	}
}

func TestExceededCapacityIsReportedAndMeasured(t *testing.T) {
	scenario := openJobTable(t, "machine.nodes=3")
	const expectedNotice = "4 nodes in use at 0:40, 1 more than the machine has, and exceeds that size for 20s"
	if notices := strings.Join(scenario.Notices, "\n"); !strings.Contains(notices, expectedNotice) {
		t.Errorf("notices %q, expected %q", notices, expectedNotice)
	}
	lateCount := testkit.MeasureMetric(t, scenario, "late_starts")
	maxLateness := testkit.MeasureMetric(t, scenario, "max_lateness")
	if lateCount != 1 || maxLateness != 10 {
		t.Errorf("late_starts = %g, max_lateness = %g; expected 1 and 10", lateCount, maxLateness)
	}
}

func TestOtherPoliciesCannotLoadRecordedSchedule(t *testing.T) {
	env := spec.Env{
		Model:                "batch",
		LoadRecordedSchedule: func() spec.RecordedSchedule { return spec.RecordedSchedule{} },
	}
	registry := policies.Registry{{Name: "other", Model: "batch", New: func(args *spec.Args) (sim.Policy, error) {
		if args.LoadRecordedSchedule != nil {
			t.Error("LoadRecordedSchedule is set for a policy without ReadsRecordedSchedule")
		}
		return &recorded.Replay{}, nil
	}}}
	_, err := registry.BuildPolicy("other", env)
	testkit.RequireNoError(t, err)
}
