// Package backfill implements the policies that schedule a queue of rigid jobs against the availability profile.
package backfill

import (
	"schedlab/policies/preemption"
	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/batch"
)

// unlimitedDepth is the reservation depth of depth=all.
const unlimitedDepth = 1_000_000_000

var (
	// placementParam lists its choices in the order of the values of batch.Strategy.
	placementParam = spec.Param{
		Name: "placement", Default: "first-fit", Choices: []string{"first-fit", "best-fit", "spread"},
		Help: "the shared node to select: the lowest index, or the least or the most free capacity",
	}
	preemptParam = preemption.DeclareParam("none")
)

// Specs declares the package's policies.
func Specs() []spec.Spec {
	return []spec.Spec{
		{
			Name: "fcfs", Model: "batch",
			Summary: "first come, first served: no job starts ahead of a job that does not fit",
			Params:  []spec.Param{placementParam, preemptParam},
			New:     newFCFS,
		},
		{
			Name: "sjf", Model: "batch",
			Summary: "shortest limit first: no job starts ahead of a job that does not fit",
			Params:  []spec.Param{placementParam},
			New:     newPresetConstructor(QueueBackfill{Name: "sjf", QueueOrder: computeEstimateKey}),
		},
		{
			Name: "easy", Model: "batch", Source: "Lifka 1995",
			Summary: "reserves for the first blocked job, and backfills the jobs that do not delay it",
			Params: []spec.Param{
				{Name: "depth", Default: "1", Choices: []string{"all"}, Help: "the maximum number of reservations"},
				{
					Name: "order", Default: "fifo", Choices: listOrderNames(),
					Help: "the queue order; ties are broken by arrival",
				},
				{
					Name: "backfill", Default: "queue", Choices: []string{"queue", "shortest"},
					Help: "the order of the backfill candidates",
				},
				placementParam, preemptParam,
			},
			New: newEasy,
		},
		{
			Name: "conservative", Model: "batch", Source: "Mu'alem and Feitelson 2001",
			Summary: "reserves a start for every job on arrival, and only moves it earlier",
			Params:  []spec.Param{placementParam},
			New: func(args *spec.Args) (sim.Policy, error) {
				return &Conservative{Placement: readPlacement(args)}, nil
			},
		},
		{
			Name: "pdc", Model: "batch", Source: "Malinowsky and Öster 1998",
			Summary: "recursive backfill: every blocked job gets a reservation, recomputed in each pass",
			Params:  []spec.Param{placementParam},
			New:     newPresetConstructor(QueueBackfill{Name: "pdc", Depth: unlimitedDepth}),
		},
	}
}

func newPresetConstructor(preset QueueBackfill) func(*spec.Args) (sim.Policy, error) {
	return func(args *spec.Args) (sim.Policy, error) {
		policy := preset
		policy.Placement = readPlacement(args)
		return &policy, nil
	}
}

func readPlacement(args *spec.Args) batch.Strategy {
	return batch.Strategy(args.Choice(placementParam.Name))
}

func newFCFS(args *spec.Args) (sim.Policy, error) {
	policy := &QueueBackfill{Name: "fcfs", Placement: readPlacement(args)}
	policy.PreemptionMode, policy.IsPreemptive = preemption.ReadMode(args)
	return policy, nil
}

func newEasy(args *spec.Args) (sim.Policy, error) {
	policy := &QueueBackfill{
		Name:          "easy",
		Depth:         unlimitedDepth,
		QueueOrder:    queueOrders[args.Choice("order")].computeKey,
		ShortestFirst: args.Choice("backfill") == 1,
		Placement:     readPlacement(args),
	}
	policy.PreemptionMode, policy.IsPreemptive = preemption.ReadMode(args)
	if !args.HasValue("depth", "all") {
		policy.Depth = args.Int("depth", 1, unlimitedDepth)
	}
	return policy, nil
}
