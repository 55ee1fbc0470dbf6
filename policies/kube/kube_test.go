package kube_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies/placement"
	"schedlab/policies/placement/framework"
	"schedlab/sim"
)

var deterministicScores = []string{
	"least-allocated", "most-allocated", "fgd", "best-fit", "dot-product", "gpu-packing", "gpu-clustering",
}

// generateCluster returns a random overloaded cluster, and the text of its scenario.
func generateCluster(seed uint64) (*referenceCluster, string) {
	rng := sim.NewRandStream(seed, "cluster")
	sampleOption := func(options ...int) int { return options[rng.IntN(len(options))] }
	reference := &referenceCluster{
		scoreName:         deterministicScores[int(seed)%len(deterministicScores)],
		protectedPriority: sampleOption(0, 3, 100, 100),
	}
	var scenarioBuilder strings.Builder
	fmt.Fprintf(&scenarioBuilder, "policy = \"kube:score=%s,production=%d\"\n", reference.scoreName,
		reference.protectedPriority)
	for entryIndex := range 1 + rng.IntN(7) {
		node := referenceNode{
			cpus: 1000 * sampleOption(8, 32, 96), memory: sampleOption(4096, 10000, 30000),
			gpuCount: sampleOption(0, 1, 2, 8),
		}
		if entryIndex == 0 {
			node = referenceNode{cpus: 64000, memory: 30000, gpuCount: 8} // Every job fits on this node.
		}
		reference.nodes = append(reference.nodes, node)
		fmt.Fprintf(&scenarioBuilder, "[[machine.type]]\nname = \"%c\"\nnodes = 1\ncpus = %d\nmemory = %d\ngpus = %d\n",
			'a'+entryIndex, node.cpus/1000, node.memory, node.gpuCount)
	}
	var shapes []referenceJob
	for range sampleOption(2, 6, 40) {
		shapes = append(shapes, referenceJob{
			cpus: sampleOption(0, 500, 4000, 7000, 16000), memory: sampleOption(0, 1000, 3000, 7000),
			gpus: sampleOption(0, 0, 200, 460, 700, 1000, 2000), taskCount: sampleOption(1, 1, 1, 1, 2, 4),
		})
	}
	submitTime := 0
	for entryIndex := range 70 {
		job := shapes[rng.IntN(len(shapes))]
		submitTime += sampleOption(0, 0, 1, 2)
		job.index, job.submitTime = entryIndex, submitTime
		job.runtime, job.priority = 1+rng.IntN(40), sampleOption(1, 1, 2, 3, 5)
		reference.jobs = append(reference.jobs, &job)
		fmt.Fprintf(&scenarioBuilder, "[[job]]\nsubmit = %d\nruntime = %d\npriority = %d\n", job.submitTime,
			job.runtime, job.priority)
		fmt.Fprintf(&scenarioBuilder, "cpus = \"%dm\"\nmemory = %d\ngpus = %g\ntasks = %d\n",
			job.cpus, job.memory, float64(job.gpus)/1000, job.taskCount)
	}
	return reference, scenarioBuilder.String()
}

func TestRandomWorkloadsMatchReference(t *testing.T) {
	preemptionCount := 0
	for seed := range uint64(56) {
		reference, scenarioText := generateCluster(seed)
		reference.runSimulation()
		preemptionCount += reference.preemptionCount
		var outcomes sim.Outcomes
		_, err := testkit.ParseScenario(t, scenarioText).Simulate(t.Context(), sim.Never, &outcomes)
		testkit.RequireNoError(t, err)
		for i, expected := range reference.jobs {
			actual := outcomes[i]
			if actual.End.Seconds() != float64(expected.endTime) ||
				!slices.Equal(slices.Collect(actual.Lanes.All()), expected.nodes) {
				t.Fatalf("seed %d, score %s: job %s ends at %v on %v; expected %ds on %v",
					seed, reference.scoreName, actual.Job.ID, actual.End, actual.Lanes, expected.endTime,
					expected.nodes)
			}
		}
	}
	if preemptionCount < 200 {
		t.Errorf("the workloads cause only %d preemptions", preemptionCount)
	}
}

func TestGPUAllocationMatchesPublishedMeans(t *testing.T) {
	podTracePath := testkit.RequireSharedFile(t, "traces/gpu/openb_pod_list_default.csv.gz")
	nodeListPath := testkit.RequireSharedFile(t, "traces/gpu/openb_node_list_gpu_node.csv")
	baseScenario := testkit.OpenScenario(t, podTracePath, "machine.file="+nodeListPath, "trace.inflate=1.3")
	// The tolerance applies to one seed. The published values are means of ten seeds.
	for scoreName, expected := range map[string]struct{ percent, tolerance float64 }{
		"fgd": {95.39, 0.5}, "best-fit": {93.08, 0.5}, "dot-product": {90.85, 0.7}, "random": {87.47, 1},
		"gpu-packing": {92, 2}, "gpu-clustering": {91.88, 2},
	} {
		policy, err := baseScenario.BuildPolicy("kube:score=" + scoreName)
		testkit.RequireNoError(t, err)
		run, err := baseScenario.WithPolicy(policy).Simulate(t.Context(), sim.Never, nil)
		testkit.RequireNoError(t, err)
		allocation, _ := run.Result().Metrics.Find("gpu_allocation")
		if math.Abs(100*allocation.Value-expected.percent) > expected.tolerance {
			t.Errorf("%s allocates %.2f%% of the GPUs; expected %+v", scoreName, 100*allocation.Value, expected)
		}
	}
}

// countingScorer counts its calls. A production plugin must be stateless.
type countingScorer struct{ callCount *int }

func (countingScorer) Name() string { return "counting" }

func (countingScorer) Cacheable() {}

func (s countingScorer) Score(*placement.Pod, *placement.Node) float64 {
	*s.callCount++
	return 0
}

func TestCacheableScorerIsCalledOnlyForChangedNodes(t *testing.T) {
	const jobCount = 2000
	run, err := testkit.ParseScenario(t, fmt.Sprintf(`
machine = { nodes = 500, cpus = 4 }
generate = [{ count = %d, every = 1, runtime = 100, cpus = 1 }]`, jobCount)).StartRun(nil)
	testkit.RequireNoError(t, err)
	callCount := 0
	policy := framework.New(framework.NewConfig(countingScorer{&callCount}))
	testkit.RequireNoError(t, run.Machine.SetPolicy("counting", policy))
	testkit.RequireNoError(t, run.RunUntil(t.Context(), sim.Never))
	if completedCount := run.Result().Jobs.Completed; completedCount != jobCount || callCount > 3*jobCount {
		t.Errorf("%d jobs completed with %d calls; expected %d with at most %d",
			completedCount, callCount, jobCount, 3*jobCount)
	}
}
