// Package elastic implements the policies that select the sizes of malleable jobs, and resize them while they run.
package elastic

import (
	"schedlab/policies/spec"
	"schedlab/sim"
)

const (
	citation = "Bhosale, Chandrasekar, Kale and Kokkila-Schumacher 2025"
	// maxErrorFactor is the upper bound of the parameter error.
	maxErrorFactor = 100
)

// Specs declares the package's policies.
func Specs() []spec.Spec {
	gapParam := spec.Param{
		Name: "gap", Default: "180s",
		Help: "the cooldown: how long a job keeps its size after a start or a resize pause",
	}
	return []spec.Spec{
		{
			Name: "elastic", Model: "batch", Source: citation, Params: []spec.Param{gapParam},
			Summary: "shrinks jobs of lower priority to admit a job, and grows jobs into free nodes",
			New: func(args *spec.Args) (sim.Policy, error) {
				return newPriorityPolicy(anySize, cooldown(args.Time("gap", 0)), args.Nodes), nil
			},
		},
		newBaselineSpec("moldable", "starts each job on as many nodes as are free, and never resizes it", anySize),
		newBaselineSpec("rigid-min", "runs every job at its minimum size, by priority", minSizeOnly),
		newBaselineSpec("rigid-max", "runs every job at its maximum size, by priority", maxSizeOnly),
		{
			Name: "elastic-gain", Model: "batch",
			Summary: "reads each job's speedup curve and progress, and allocates nodes by marginal gain",
			Params: []spec.Param{
				gapParam,
				{Name: "error", Default: "1", Help: "the maximum error factor of its runtime estimates, up or down"},
			},
			New: buildMarginalGainPolicy,
		},
	}
}

func newBaselineSpec(policyName, summary string, sizing startSizing) spec.Spec {
	return spec.Spec{
		Name: policyName, Model: "batch", Summary: summary, Source: citation,
		New: func(args *spec.Args) (sim.Policy, error) {
			return newPriorityPolicy(sizing, infiniteCooldown, args.Nodes), nil
		},
	}
}

func buildMarginalGainPolicy(args *spec.Args) (sim.Policy, error) {
	errorModel := curveErrorModel{
		maxFactor: args.Float("error", 1, maxErrorFactor),
		rng:       sim.NewRandStream(args.Seed, "curves"),
	}
	args.DependsOnSeed = errorModel.maxFactor > 1
	return newMarginalGainPolicy(cooldown(args.Time("gap", 0)), errorModel), nil
}
