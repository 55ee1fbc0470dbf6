package backfill_test

import (
	"fmt"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

func TestQueuePerTypeIsEquivalentToSeparateMachines(t *testing.T) {
	const machineTOML = "machine = {queue_per_type=true, type=[{name='cpu', nodes=16}, {name='gpu', nodes=8}]}\n"
	random := sim.NewRandStream(1, "partitions")
	jobsByType := map[string]string{}
	for i := range 1500 {
		nodeType := []string{"cpu", "cpu", "gpu"}[random.IntN(3)]
		runtime := 1 + random.IntN(600)
		jobsByType[nodeType] += fmt.Sprintf("{id='%s%d', submit=%d, nodes='%d %s', runtime=%d, limit=%d},\n",
			nodeType, i, 60*i, 1+random.IntN(8), nodeType, runtime, runtime*(1+random.IntN(3)))
	}
	simulateStarts := func(policy, jobsTOML string) map[string]sim.Time {
		startByID := map[string]sim.Time{}
		scenario := testkit.ParseScenario(t, machineTOML+"job = ["+jobsTOML+"]", "policy="+policy)
		for _, outcome := range simulateOutcomes(t, scenario) {
			startByID[outcome.Job.ID] = outcome.Start
		}
		return startByID
	}
	for _, policy := range []string{
		"fcfs", "sjf", "easy", "easy:depth=2,backfill=shortest", "pdc", "slurm:bf_interval=-1,default_queue_depth=2000",
	} {
		combinedStarts := simulateStarts(policy, jobsByType["cpu"]+jobsByType["gpu"])
		for _, jobsTOML := range jobsByType {
			for jobID, isolatedStart := range simulateStarts(policy, jobsTOML) {
				if combinedStarts[jobID] != isolatedStart {
					t.Fatalf("%s: %s starts at %v in isolation, and at %v with the other node type",
						policy, jobID, isolatedStart, combinedStarts[jobID])
				}
			}
		}
	}
}
