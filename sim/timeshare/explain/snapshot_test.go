package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
	"schedlab/sim/view"
)

// In scenarioText, A computes until 1020us and sends until 1025us, and its messages arrive at 1525us. B shares
// node 0 with A, and C waits for capacity.
const scenarioText = `
machine = { model = "timeshare", nodes = 2, mpl = 2, quantum = "1s", latency = "500us" }
job = [
  { id = "A", nodes = 2, pattern = "butterfly", work = "1ms", skew = 0 },
  { id = "B", submit = "100us", work = "2ms", skew = 0 },
  { id = "C", submit = "200us", nodes = 2, work = "1ms" },
]`

// buildSnapshotAt1100us returns the snapshot of scenarioText under policy at 1100us, with selectedID selected.
func buildSnapshotAt1100us(t *testing.T, policy, selectedID string) view.Snapshot {
	t.Helper()
	run, err := testkit.ParseScenario(t, scenarioText, "policy="+policy).Simulate(t.Context(), 1100, nil)
	testkit.RequireNoError(t, err)
	return run.BuildSnapshot(selectedID)
}

func assertFormatsAs(t *testing.T, description string, actualValue any, expected string) {
	t.Helper()
	if actual := fmt.Sprint(actualValue); actual != expected {
		t.Errorf("%s is %s, expected %s", description, actual, expected)
	}
}

func formatFields(reason sim.Reason) string {
	var fieldTexts []string
	for _, field := range sim.GetReasonFields(reason) {
		fieldTexts = append(fieldTexts, fmt.Sprintf("%s=%v", field.Name, field.Number))
	}
	return strings.Join(fieldTexts, " ")
}

func TestRunningJobDetails(t *testing.T) {
	jobDetails := buildSnapshotAt1100us(t, "local", "A").Selected
	assertFormatsAs(t, "reason", jobDetails.Reason.Words(sim.Clock{}).Text,
		"rank 0 is spinning for a message from rank 1, which has sent it: it arrives in 425us. "+
			"All its processes are spinning")
	assertFormatsAs(t, "reason fields", formatFields(jobDetails.Reason),
		"rank=0 node=0 processes_in_state=2 processes=2 sender_rank=1 sender_node=1 delivery_delay=0.000425")
	assertFormatsAs(t, "properties", jobDetails.Properties, "[{on 0-1} {pattern butterfly, grain 10ms} {round 1 of 1} "+
		"{computed 90.9%} {spun 6.8%} {messages 2 sent, 0 received}]")
	assertFormatsAs(t, "process table", jobDetails.Widgets[0].(view.Table).Rows,
		"[[0 0 spinning 1: in 425us 0 1] [1 1 spinning 0: in 425us 0 1]]")
	assertFormatsAs(t, "peer table", jobDetails.InspectProcess(1).Widgets[0].(view.Table).Rows,
		"[[0 1 due in 425us 1 due in 425us spinning]]")
}

func TestWaitingJobDetails(t *testing.T) {
	jobDetails := buildSnapshotAt1100us(t, "local", "C").Selected
	assertFormatsAs(t, "reason fields", formatFields(jobDetails.Reason),
		"required_nodes=2 available_nodes=1 max_jobs_per_node=2")
	assertFormatsAs(t, "properties", jobDetails.Properties, "[{place 1st of 1} {pattern none, grain 10ms}]")
}

func TestSnapshotIncludesPolicyPanes(t *testing.T) {
	var titles []string
	for _, pane := range buildSnapshotAt1100us(t, "gang", "").Panes {
		titles = append(titles, pane.Title)
	}
	expected := []string{"CPU time by state", "Gang matrix", "Run queues (? awaits a message)"}
	if !slices.Equal(titles, expected) {
		t.Errorf("pane titles are %q, expected %q", titles, expected)
	}
}
