package scenarios_test

import (
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

func TestTimeshareRejectsJobsBeyondItsMemoryLimit(t *testing.T) {
	scenario := testkit.ParseScenario(t, `machine = { model = "timeshare", nodes = 4096, mpl = 256 }
generate = [{ count = 256, nodes = 4096, work = "1ms", pattern = "all" }]`)
	_, err := scenario.Simulate(t.Context(), sim.Never, nil)
	if err == nil || !strings.Contains(err.Error(), "250,000,000 pairs") {
		t.Errorf("error = %v, expected the limit of mailboxes", err)
	}
}
