// Package kube declares the policies kube and borg, which are presets of package framework.
package kube

import (
	"math"
	"slices"

	"schedlab/policies/placement"
	"schedlab/policies/placement/framework"
	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
)

const (
	maxWeight     = 100
	maxScaleCPUs  = 10_000
	maxProduction = 1e15
)

var scoreNames = []string{
	"least-allocated", "most-allocated", "fgd", "best-fit", "dot-product", "gpu-packing", "gpu-clustering", "random",
}

// preemptModes is indexed like the choices of the parameter preempt, which end with "none".
var preemptModes = []batch.PreemptionMode{batch.Requeue, batch.Checkpoint, batch.Cancel}

// Specs declares the package's policies.
func Specs() []spec.Spec {
	plottedMetrics := []string{framework.AllocationMetric, framework.FragmentationMetric}
	return []spec.Spec{
		{
			Name: "kube", Model: "batch", Source: "kube-scheduler 1.37; Weng et al. 2023",
			Summary: "filters and scores every node for each pending pod, and preempts lower priorities",
			Params:  declareParams("least-allocated", "none"), PlottedMetrics: plottedMetrics, New: newScheduler,
		},
		{
			Name: "borg", Model: "batch", Source: "Verma et al. 2015",
			Summary: "kube with best-fit scoring, in which production jobs do not preempt each other",
			Params:  declareParams("best-fit", "10"), PlottedMetrics: plottedMetrics, New: newScheduler,
		},
	}
}

func declareParams(defaultScore, defaultProduction string) []spec.Param {
	return []spec.Param{
		{Name: "score", Default: defaultScore, Choices: scoreNames, Help: "how the feasible nodes are scored"},
		{
			Name: "preempt", Default: "requeue", Choices: []string{"requeue", "checkpoint", "cancel", "none"},
			Help: "the preemption mode for the victims of an unschedulable pod",
		},
		{
			Name: "production", Default: defaultProduction, Choices: []string{"none"},
			Help: "jobs of this priority or more are never preempted",
		},
		{
			Name: "ties", Default: "index", Choices: []string{"index", "shuffled"},
			Help: "the tie-break for equal scores: the lowest node index, or a seeded random node order",
		},
		{Name: "cpu_weight", Default: "1", Help: "the weight of CPUs in least-allocated and most-allocated"},
		{Name: "memory_weight", Default: "1", Help: "the weight of memory in those scores"},
		{Name: "gpu_weight", Default: "0", Help: "the weight of GPUs in those scores"},
		{Name: "cpu_scale", Default: "128", Help: "the CPU count that normalizes the best-fit and dot-product scores"},
		{Name: "gpu_scale", Default: "8", Help: "the GPU count that normalizes those scores and gpu-clustering"},
	}
}

func newScheduler(args *spec.Args) (sim.Policy, error) {
	config := framework.NewConfig(buildScorers(args)...)
	if args.Choice("ties") == 1 {
		config.Scorers = append(config.Scorers, &placement.ShuffledTies{Stream: sim.NewRandStream(args.Seed, "ties")})
		args.DependsOnSeed = true
	}
	if !args.HasValue("production", "none") {
		config.ProtectedPriority = args.Float("production", 0, maxProduction)
	}
	if choiceIndex := args.Choice("preempt"); choiceIndex < len(preemptModes) {
		config.PreemptMode = preemptModes[max(choiceIndex, 0)]
	} else {
		config.ProtectedPriority = math.Inf(-1)
	}
	return framework.New(config), nil
}

func buildScorers(args *spec.Args) []placement.Scorer {
	weights := resource.Vector{
		CPUs:   int64(args.Int("cpu_weight", 0, maxWeight)),
		Memory: int64(args.Int("memory_weight", 0, maxWeight)),
		GPUs:   int64(args.Int("gpu_weight", 0, maxWeight)),
	}
	scale := resource.Vector{
		CPUs: int64(args.Int("cpu_scale", 1, maxScaleCPUs)) * resource.Unit,
		GPUs: int64(args.Int("gpu_scale", 1, resource.MaxDevices)) * resource.Unit,
	}
	balancedScorer := &placement.BalancedAllocation{Weights: weights}
	// The elements are in the order of scoreNames.
	scorers := [][]placement.Scorer{
		{&placement.LeastAllocated{Weights: weights}, balancedScorer},
		{&placement.MostAllocated{Weights: weights}, balancedScorer},
		{placement.FGD{}},
		{&placement.BestFit{Scale: scale}},
		{&placement.DotProduct{Scale: scale}},
		{placement.GPUPacking{}},
		{&placement.GPUClustering{Scale: scale}},
		{&placement.Random{Stream: sim.NewRandStream(args.Seed, "placement")}},
	}
	choiceIndex := max(args.Choice("score"), 0)
	args.DependsOnSeed = choiceIndex == slices.Index(scoreNames, "random")
	return scorers[choiceIndex]
}
