package dispatch

import (
	"slices"

	"schedlab/policies/spec"
	"schedlab/sim/tasks"
)

// A preset declares one named policy.
type preset struct {
	name, summary, source string
	// params excludes the parameters that all presets share.
	params []spec.Param
	// isDeterministic is set if the policy does not use its random stream.
	isDeterministic bool
	// isOracle is true if the policy reads actual runtimes for all parameter values.
	isOracle bool
	// fifoOnlyReason, if not empty, explains why serve must be fifo.
	fifoOnlyReason string
	placement      tasks.PlacementKind
	// newPlacer reads the preset's own parameters, and completes the builder's rules and traits.
	newPlacer func(builder *policyBuilder) placer
}

const (
	probeRatioHelp = "the number of probes for each task"
	sparrowSource  = "Ousterhout et al. 2013"

	lateBindingFIFOReason = "the workers queue reservations, which have no task to sort, share or preempt"
)

var (
	probeRatioParam = spec.Param{Name: "d", Default: "2", Help: probeRatioHelp}

	hybridParams = []spec.Param{
		probeRatioParam,
		{
			Name: "cutoff", Default: "auto", Choices: []string{"auto"},
			Help: "a job whose estimate exceeds this is long; auto is twice the running mean of the estimates",
		},
		{Name: "reserve", Default: "0.1", Help: "the fraction of workers that accept no long task (short partition)"},
	}
)

var presets = []preset{
	{
		name:    "central",
		summary: "one queue; a free slot takes the next ready task",
		source:  "Graham 1969",
		params: []spec.Param{{
			Name: "order", Default: "fifo", Choices: tasks.CentralQueueOrderNames,
			Help: "the queue order; sjf uses estimates, and lpt and critical-path are oracles if a job has none",
		}},
		isDeterministic: true,
		fifoOnlyReason:  "tasks are sent only to free slots, so no worker has a queue (order= sorts the central queue)",
		placement:       tasks.CentralQueue,
		newPlacer:       (*policyBuilder).newCentralPlacer,
	},
	{
		name:      "random",
		summary:   "each task to a random worker",
		placement: tasks.RandomPlacement,
		newPlacer: (*policyBuilder).newRandomPlacer,
	},
	{
		name:            "round-robin",
		summary:         "each task to the next worker in cyclic order",
		isDeterministic: true,
		placement:       tasks.CyclicPlacement,
		newPlacer:       (*policyBuilder).newRoundRobinPlacer,
	},
	{
		name:      "jsq",
		summary:   "each task to the least loaded of d random workers",
		source:    "Mitzenmacher 2001",
		params:    []spec.Param{{Name: "d", Default: "all", Choices: []string{"all"}, Help: probeRatioHelp}},
		placement: tasks.LeastLoadedPlacement,
		newPlacer: (*policyBuilder).newShortestQueuePlacer,
	},
	{
		name:      "least-work",
		summary:   "each task to the worker with the least remaining work (an oracle)",
		isOracle:  true,
		placement: tasks.LeastWorkPlacement,
		newPlacer: (*policyBuilder).newLeastWorkPlacer,
	},
	{
		name:      "jiq",
		summary:   "each task to a worker that has reported a free slot, or else to a random one",
		source:    "Lu et al. 2011",
		placement: tasks.OtherPlacement,
		newPlacer: (*policyBuilder).newIdleQueuePlacer,
	},
	{
		name:      "batch-sampling",
		summary:   "probes d workers for each task of a job, and selects the least loaded of all of them",
		source:    sparrowSource,
		params:    []spec.Param{probeRatioParam},
		placement: tasks.LeastLoadedPlacement,
		newPlacer: (*policyBuilder).newBatchSamplingPlacer,
	},
	{
		name:           "sparrow",
		summary:        "probes queue as reservations, and the first to reach free slots get the tasks",
		source:         sparrowSource,
		params:         []spec.Param{probeRatioParam},
		fifoOnlyReason: lateBindingFIFOReason,
		placement:      tasks.LateBinding,
		newPlacer:      (*policyBuilder).newSparrowPlacer,
	},
	{
		name:    "hawk",
		summary: "long jobs centrally, short ones as sparrow; idle workers steal reservations queued behind long tasks",
		source:  "Delgado et al. 2015",
		params: slices.Concat(hybridParams, []spec.Param{
			{Name: "victims", Default: "10", Help: "the number of workers from which an idle worker tries to steal"},
		}),
		fifoOnlyReason: lateBindingFIFOReason,
		placement:      tasks.OtherPlacement,
		newPlacer:      (*policyBuilder).newHawkPlacer,
	},
	{
		name:           "eagle",
		summary:        "as hawk without stealing; workers with long tasks reject probes, and probes are sticky",
		source:         "Delgado et al. 2016",
		params:         hybridParams,
		fifoOnlyReason: lateBindingFIFOReason,
		placement:      tasks.OtherPlacement,
		newPlacer:      (*policyBuilder).newEaglePlacer,
	},
}

// Specs declares the package's policies.
func Specs() []spec.Spec {
	specs := make([]spec.Spec, len(presets))
	for i, preset := range presets {
		specs[i] = spec.Spec{
			Name:          preset.name,
			Model:         "tasks",
			Summary:       preset.summary,
			Source:        preset.source,
			Params:        slices.Concat(preset.params, preset.listSharedParams()),
			DependsOnSeed: !preset.isDeterministic,
			IsOracle:      preset.isOracle,
			New:           preset.newPolicy,
		}
	}
	return specs
}

// listSharedParams returns the parameters that are common to all presets. The choices of serve are the disciplines that
// p supports.
func (p preset) listSharedParams() []spec.Param {
	disciplineNames := tasks.QueueDisciplineNames
	if p.fifoOnlyReason != "" {
		disciplineNames = []string{tasks.FIFO.String()}
	}
	return []spec.Param{
		{
			Name: "serve", Default: "fifo", Choices: disciplineNames,
			Help: "the workers' queue discipline; sjf and srpt are oracles",
		},
		{Name: "quantum", Default: "100ms", Help: "the time slice under serve=rr"},
		{
			Name: "copies", Default: "1",
			Help: "the number of workers that get each task; the first copy to finish cancels the others",
		},
		{
			Name: "hedge", Default: "none", Choices: []string{"none"},
			Help: "a time: a task gets a second copy only if it has not finished that long after the first was sent",
		},
		{
			Name: "identical", Default: "false", Choices: []string{"false", "true"},
			Help: "whether copies have the same runtime, instead of independent samples",
		},
		{
			Name: "speculate", Default: "none", Choices: speculationModeNames,
			Help: "late: a free slot copies the running task that will finish last (an oracle)",
		},
	}
}
