package sim_test

import (
	"encoding/json/v2"
	"testing"

	"schedlab/sim"
)

func TestReasonFieldsMarshalInOrder(t *testing.T) {
	actual, err := json.Marshal(sim.ReasonFields{
		sim.NewTextField("job", `B"`), sim.NewIntField("free_nodes", 3),
		sim.NewTimeField("start", 1500*sim.Millisecond), sim.NewTimeField("end", sim.Never),
	})
	const expected = `{"job":"B\"","free_nodes":3,"start":1.5,"end":null}`
	if err != nil || string(actual) != expected {
		t.Errorf("actual %s, %v; expected %s", actual, err, expected)
	}
}

func TestEventVerbReplacesReasonVerb(t *testing.T) {
	backfill := sim.NewVerbWords("backfill", "", "started", " ahead of B")
	for expected, event := range map[string]sim.Event{
		"backfilled ahead of B": {Kind: sim.Backfilled, Reason: backfill},
		"started: it is oldest": {Kind: sim.Started, Reason: sim.Words{Text: "it is oldest"}},
		"killed":                {Kind: sim.Ended, State: sim.Killed},
	} {
		if actual := event.Format(sim.Clock{}); actual != expected {
			t.Errorf("actual %q, expected %q", actual, expected)
		}
	}
}
