package condition_test

import (
	"testing"

	"schedlab/internal/testkit"
)

// In sharedScenario, GPUs are free while G waits for CPUs, and U may preempt A from 40 to 60.
const sharedScenario = `
machine = { nodes = 1, cpus = 8, gpus = 2 }
job = [
  { id = "A", cpus = 7, runtime = 100 },
  { id = "U", cpus = 8, runtime = 20, submit = 40, priority = 5 },
  { id = "G", cpus = 2, gpus = 1, runtime = 10, submit = 70 },
  { id = "S", cpus = 1, runtime = 500, submit = 80 },
]`

func TestBreakpointsOnSharedNodes(t *testing.T) {
	for _, testCase := range []struct{ policy, text, expected string }{
		{policy: "fcfs:preempt=requeue", text: "preempted", expected: "40A"},
		{policy: "fcfs:preempt=suspend", text: "preempted", expected: "40A"},
		{policy: "fcfs:preempt=cancel", text: `preemptions("A") == 1 and now < 60`, expected: "40"},
		{policy: "fcfs", text: "preempted", expected: ""},
		{policy: "fcfs:preempt=checkpoint", text: `wait("A") == 20 and now <= 70`, expected: "60 70"},
		{policy: "fcfs:preempt=suspend", text: "waited 15", expected: "60A 120G"},
		{policy: "fcfs:preempt=suspend", text: "stranded", expected: "70 80"},
		{policy: "fcfs:preempt=suspend", text: "idle", expected: "80S"},
	} {
		scenario := testkit.ParseScenario(t, sharedScenario, "policy="+testCase.policy)
		assertTriggers(t, scenario, testCase.text, testCase.expected)
	}
}
