package cpu_test

import (
	"fmt"
	"reflect"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
	"schedlab/sim/runqueue"
)

// An eagerQueue clears HasIndependentSlices, so that each step visits all CPUs.
type eagerQueue struct{ runqueue.Queue }

func (q eagerQueue) Traits() runqueue.Traits {
	traits := q.Queue.Traits()
	traits.HasIndependentSlices = false
	return traits
}

type historySink struct{ records []any }

func (s *historySink) RecordSpan(span sim.Span)    { s.records = append(s.records, span) }
func (s *historySink) RecordEvent(event sim.Event) { s.records = append(s.records, event) }

func TestSkippingInactiveCPUsPreservesHistory(t *testing.T) {
	const scenarioFormat = `seed = %d
machine = { model = "cpu", cpus = %d, context_switch = %d }
generate = [{ count = 60, every = "uniform(0,1)", runtime = "choice(1,4,9,20)", io_every = 5, io_time = 2 }]
event = [{ at = 7, do = "cancel 9" }, { at = 12, do = "cancel 20" }, { at = 13, do = "submit runtime=3" }]`
	for _, policy := range []string{"fcfs", "rr:quantum=2", "sjf", "lottery"} {
		for seed := range 8 {
			scenarioText := fmt.Sprintf(scenarioFormat, seed, 3+4*seed, seed%2)
			scenario := testkit.ParseScenario(t, scenarioText, "policy="+policy)
			var actual, expected historySink
			_, err := scenario.Simulate(t.Context(), sim.Never, &actual)
			testkit.RequireNoError(t, err)

			run, err := scenario.StartRun(&expected)
			testkit.RequireNoError(t, err)
			instance, err := scenario.Policy.NewInstance()
			testkit.RequireNoError(t, err)
			testkit.RequireNoError(t, run.Machine.SetPolicy(policy, eagerQueue{instance.(runqueue.Queue)}))
			testkit.RequireNoError(t, run.RunUntil(t.Context(), sim.Never))
			if !reflect.DeepEqual(actual.records, expected.records) {
				t.Fatalf("%s: the history differs from that of a run that visits all CPUs:\n%s", policy, scenarioText)
			}
		}
	}
}
