package batch_test

import (
	"encoding/json/v2"
	"regexp"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

func TestReasonFieldsMatchValuesInText(t *testing.T) {
	run, err := testkit.ParseScenario(t, `machine.nodes = 4
job = [
  { id = "A", submit = 0, nodes = 3, runtime = 100, limit = 100 },
  { id = "B", submit = 1, nodes = 4, runtime = 50, limit = 50 },
  { id = "C", submit = 2, nodes = 1, runtime = 20, limit = 120 },
]`).StartRun(nil)
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, run.RunUntil(t.Context(), 2*sim.Second))
	for jobID, expected := range map[string]string{
		"B": `{"required_nodes":4,"free_nodes":1,"reserved_start":100,"reserved_after_job":"A"}`,
		"C": `{"required_nodes":1,"spare_nodes":0,"delayed_job":"B","shadow_time":100,"overlap":22,"free_nodes":1,` +
			`"max_start_limit":98}`,
	} {
		actual, err := json.Marshal(sim.GetReasonFields(run.BuildSnapshot(jobID).Selected.Reason))
		testkit.RequireNoError(t, err)
		if string(actual) != expected {
			t.Errorf("fields of job %s = %s, expected %s", jobID, actual, expected)
		}
	}
}

var numberPattern = regexp.MustCompile(`\b\d`)

func (c *siteTest) assertReasonHasFields(sourceReason sim.Reason) {
	reasonText, fields := formatReason(sourceReason).Text, sim.GetReasonFields(sourceReason)
	if numberPattern.MatchString(reasonText) && len(fields) == 0 {
		c.Fatalf("the reason %q has a number, but no fields", reasonText)
	}
	if _, err := json.Marshal(fields); err != nil { // fails for a duplicate name
		c.Fatalf("the fields of the reason %q are invalid: %v", reasonText, err)
	}
}

func TestEveryReasonWithNumberHasFields(t *testing.T) {
	checkRandomSites(t, 200, func(test *siteTest) {
		var sink recordingSink
		test.runScenario(&sink, func() {
			for _, row := range test.run.BuildSnapshot("").Waiting {
				test.assertReasonHasFields(row.Reason)
			}
		})
		for _, event := range sink.events {
			// Rejected commands and policy switches are logged by the scenario, as constant text.
			if event.Kind != sim.Notice && !strings.HasPrefix(formatReason(event.Reason).Text, "switch to ") {
				test.assertReasonHasFields(event.Reason)
			}
		}
	})
}
