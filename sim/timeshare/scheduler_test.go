package timeshare_test

import (
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/runqueue"
	"schedlab/sim/timeshare"
)

func TestMLFQRunsArrivalAheadOfDemotedProcess(t *testing.T) {
	scenario := testkit.ParseScenario(t, `
machine = { model = "timeshare", nodes = 1, switch = 0, scheduler = "mlfq:quanta=10ms/1s" }
job = [{ id = "long", work = "100ms", skew = 0 }, { id = "short", submit = "50ms", work = "5ms", skew = 0 }]
`)
	var outcomes sim.Outcomes
	_, err := scenario.Simulate(t.Context(), sim.Never, &outcomes)
	testkit.RequireNoError(t, err)
	endTimeByJobID := map[string]sim.Time{}
	for _, outcome := range outcomes {
		endTimeByJobID[outcome.Job.ID] = outcome.End
	}
	if endTimeByJobID["short"] != 55*sim.Millisecond || endTimeByJobID["long"] != 105*sim.Millisecond {
		t.Errorf("end times %v, expected short at 55ms and long at 105ms", endTimeByJobID)
	}
}

func TestCheckSchedulerRejectsUnsuitablePolicies(t *testing.T) {
	for policyName, expectedCause := range map[string]string{
		"fcfs": "no time slice", "priority": "no time slice", "rm": "no time slice", "edf": "no time slice",
		"sjf": "CPU burst", "srtf": "CPU burst", "hrrn": "CPU burst",
	} {
		policy, err := policies.Builtin().BuildPolicy(policyName, spec.Env{Model: "cpu"})
		testkit.RequireNoError(t, err)
		instance, err := policy.NewInstance()
		testkit.RequireNoError(t, err)
		err = timeshare.CheckScheduler(instance.(runqueue.Queue))
		if err == nil || !strings.Contains(err.Error(), expectedCause) {
			t.Errorf("%s: error %v, expected one that contains %q", policyName, err, expectedCause)
		}
	}
}
