package tui

import (
	"fmt"
	"testing"

	"schedlab/sim"
)

// In sharedScenario, C lacks memory on n0, which strands its GPUs, and lacks GPUs on n1.
const sharedScenario = `
title = "Shared nodes"
machine = { nodes = 2, cpus = 8, memory = "32G", gpus = 2 }
job = [
  { id = "A", cpus = 4, memory = "28G", runtime = "10m" },
  { id = "B", cpus = 4, memory = "8G", gpus = 2, runtime = "6m" },
  { id = "C", cpus = 2, memory = "16G", gpus = 1, runtime = "4m", submit = "1m" },
]
`

func formatLoadedSharedScenario(nodeCount int) string {
	return fmt.Sprintf(`
title = "Many shared nodes"
machine = { nodes = %d, cpus = 32, memory = "128G", gpus = 4 }
[[generate]]
count = %d
load = 3
round = 1
cpus = "choice(2,8,24)"
memory = "choice(4096,65536)"
gpus = "choice(0,1,2)"
runtime = "uniform(30m,2h)"
`, nodeCount, 5*nodeCount)
}

var sharedGoldenSteps = []goldenStep{
	{"by memory", []string{"v"}},
	{"selected node", []string{"down", "J"}},
	{"without the node view", []string{"N"}},
	{"enlarged node view", []string{":view nodes", "enter", "z"}},
	{"suspended job", []string{
		":cancel C", "enter", ":policy easy:preempt=suspend", "enter",
		":submit cpus=8 runtime=3m priority=5", "enter", ":goto 4m", "enter",
	}},
	{"preempt form", []string{":select A", "enter", "X", "checkpoint"}},
	{"comparison", []string{":compare fcfs", "enter", "N"}},
}

func TestNodeViewExplainsWaitBesideIdleCPUs(t *testing.T) {
	d := openWorkbench(t, sharedScenario, 2*sim.Minute).assertContains("Nodes by CPUs", "stranded: 4 CPUs, 2 GPUs")
	d.runCommand("select C").assertContains("What C lacks", "lacks 12G", "lacks 1 GPU")
	d.pressKeys("J", "J").assertContains("Node n1", "4 CPUs, 8G, 2 GPUs", "reserved 6:00")
	d.runCommand("node n0").assertContains("Node n0", "memory 28G/32G", "For C: lacks 12G.")
	d.runCommand("node n2").assertContains(`"n2" is neither the name of a node nor an index from 0 to 1`)
	d.pressKeys("v").assertContains("Nodes by memory").runCommand("resource GPUS").assertContains("Nodes by GPUs")
	d.pressKeys("N").assertOmits("What C lacks")
}

func TestBackfillWindowsNameAmounts(t *testing.T) {
	d := openWorkbench(t, sharedScenario, 2*sim.Minute).resizeScreen(200, 50)
	d.assertContains("4 CPUs, 24G on n1 for 4m", "4 CPUs, 16G on n1, any length")
	d.runCommand("cancel C").runCommand("submit id=W cpus=8 runtime=1m").assertContains("4 CPUs, 24G on n1 for 4m")
	d.runCommand("submit id=fits cpus=4 memory=24G runtime=4m").assertContains("Job fits: running")
}

func TestPreemptKeyIsUndoneAndRewound(t *testing.T) {
	d := openWorkbench(t, sharedScenario, 2*sim.Minute).runCommand("select B")
	d.pressKeys("X", "requeue", "enter").runCommand("goto 3m").assertContains("✗", "B requeued")
	d.runCommand("goto 1m").assertOmits("requeued")
	d.pressKeys("u").runCommand("goto 3m").assertOmits("requeued")
}

func TestQuestionHidesPlacementInNodeView(t *testing.T) {
	d := openWorkbench(t, sharedScenario+`event = [{ at = "6m", do = "ask Does C start?" }]`, 5*sim.Minute)
	d.pressKeys("right").assertContains("total free: 12 CPUs, 36G, 4 GPUs")
	d.pressKeys("enter").assertContains("total free: 10 CPUs, 20G, 3 GPUs")
}

func TestSharedNodeKeysReportErrorOnWholeNodes(t *testing.T) {
	for _, key := range []string{"v", "N"} {
		openWorkbench(t, labScenario, 0).pressKeys(key).assertContains("requires shared nodes")
	}
}
