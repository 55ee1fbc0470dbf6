package simtest_test

import (
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim/simtest"
)

const sharedNodesScenario = `
machine.type = [
  { name = "cpu", nodes = 2, cpus = 16, memory = "32G" },
  { name = "gpu", nodes = 2, cpus = 32, memory = "128G", gpus = 4 },
]
[[generate]]
count = 40
every = "exp(10s)"
runtime = "exp(3m)"
overestimate = "uniform(0.9,4)"
cpus = "choice(1,4,8)"
memory = "choice(1024,8192,16384)"
gpus = "choice(0,0,1,2)"
tasks = "choice(1,1,3)"
priority = "uniform(1,3)"
user = "uniform(1,4)"`

func TestBatchPoliciesConformOnSharedNodes(t *testing.T) {
	for _, policy := range []string{
		"fcfs", "sjf", "easy", "easy:depth=3,placement=best-fit", "conservative", "pdc", "slurm", "elastic", "moldable",
		"easy:preempt=requeue", "easy:preempt=suspend", "easy:preempt=checkpoint", "fcfs:preempt=cancel",
		"kube", "borg", "srtf", "srsf", "tiresias:thresholds=60/300", "drf",
	} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			subject := buildSubject(t, testkit.ParseScenario(t, sharedNodesScenario, "policy="+policy))
			addCommands(&subject)
			simtest.RunSuite(t, subject)
		})
	}
}
