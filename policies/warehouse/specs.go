package warehouse

import (
	"errors"
	"slices"

	"schedlab/policies/spec"
	"schedlab/policies/warehouse/internal/flow"
	"schedlab/sim"
	"schedlab/sim/tasks"
)

var (
	attemptParams = []spec.Param{
		{Name: "task_decision_time", Default: "5ms", Help: "the time that each unplaced task adds to an attempt"},
		{Name: "retry_delay", Default: "1s", Help: "the time after which a job with unplaced tasks rejoins the queue"},
	}
	heartbeatParam = spec.Param{
		Name: "heartbeat", Default: "1s", Help: "the interval at which idle slots request a task",
	}
	minAgeParam = spec.Param{
		Name: "min_age", Default: "60s", Help: "the time that a task runs before it may be copied",
	}
	identicalParam = spec.Param{
		Name: "identical", Default: "false", Choices: []string{"false", "true"},
		Help: "whether copies have the same runtime, instead of independent samples",
	}
)

// Specs declares the package's policies.
func Specs() []spec.Spec {
	specs := slices.Concat(listArchitectureSpecs(), listLocalitySpecs(), listSpeculationSpecs())
	for i := range specs {
		specs[i].Model = "tasks"
	}
	return specs
}

func listArchitectureSpecs() []spec.Spec {
	const omegaSource = "Schwarzkopf et al. 2013"
	return []spec.Spec{
		{
			Name: "monolithic", Summary: "one scheduler decides on all jobs sequentially, and each decision takes time",
			Source: omegaSource, Params: attemptParams, DependsOnSeed: true,
			New: func(args *spec.Args) (sim.Policy, error) { return newArchitecture(args, tasks.Monolithic), nil },
		},
		{
			Name:    "mesos",
			Summary: "all free slots are locked and offered to the waiting scheduler with the least share",
			Source:  "Hindman et al. 2011", DependsOnSeed: true,
			Params: slices.Concat(attemptParams, []spec.Param{
				{Name: "offer_interval", Default: "1s",
					Help: "the time from an arrival, a reply or a task's end to an offer"},
				{Name: "min_offer", Default: "1", Help: "the number of free slots below which no offer is made"},
			}),
			New: func(args *spec.Args) (sim.Policy, error) {
				policy := newArchitecture(args, tasks.TwoLevel)
				policy.params.offerInterval = args.Time("offer_interval", sim.Microsecond)
				policy.params.minOfferSize = args.Int("min_offer", 1, sim.MaxNodes)
				return policy, nil
			},
		},
		{
			Name:    "omega",
			Summary: "schedulers decide in parallel on copies of the state, and their commits may conflict",
			Source:  omegaSource, DependsOnSeed: true,
			Params: slices.Concat(attemptParams, []spec.Param{
				{
					Name: "conflict", Default: "fit", Choices: []string{"fit", "sequence"},
					Help: "a claim conflicts if its worker is full (fit), or was claimed since the copy (sequence)",
				},
				{
					Name: "commit", Default: "incremental", Choices: []string{"incremental", "all"},
					Help: "after a conflict, incremental keeps the valid claims, and all keeps none",
				},
			}),
			New: func(args *spec.Args) (sim.Policy, error) {
				policy := newArchitecture(args, tasks.SharedState)
				policy.params.usesSequenceNumbers = args.Choice("conflict") == 1
				policy.params.isAllOrNothing = args.Choice("commit") == 1
				return policy, nil
			},
		},
	}
}

func newPolicyBase() policyBase {
	return policyBase{traits: tasks.Traits{Placement: tasks.OtherPlacement}}
}

func newArchitecture(args *spec.Args, kind tasks.Architecture) *architecture {
	policy := &architecture{policyBase: newPolicyBase(), offerTime: -1}
	policy.rules.HasSchedulers = true
	policy.traits.Architecture = kind
	policy.traits.TaskDecisionTime = args.Time("task_decision_time", 0)
	policy.params.retryDelay = args.Time("retry_delay", sim.Microsecond)
	return policy
}

func readHeartbeat(args *spec.Args) heartbeat {
	return heartbeat{interval: args.Time("heartbeat", sim.Microsecond), lastTick: -1}
}

func listLocalitySpecs() []spec.Spec {
	const maxSkipCount, maxWaitCost = 1_000_000, 1000
	return []spec.Spec{
		{
			Name:    "fair",
			Summary: "a free slot goes to the job with the fewest running tasks; skips adds delay scheduling",
			Source:  "Zaharia et al. 2010",
			Params: []spec.Param{
				{Name: "skips", Default: "0", Help: "the number of slots without its input that a job declines"},
				heartbeatParam,
			},
			New: func(args *spec.Args) (sim.Policy, error) {
				policy := &fairPolicy{policyBase: newPolicyBase(), heartbeat: readHeartbeat(args)}
				policy.traits.UsesDelayScheduling = true
				policy.traits.MaxSkipCount = args.Int("skips", 0, maxSkipCount)
				return policy, nil
			},
		},
		{
			Name: "quincy", Summary: "a min-cost flow assigns all tasks to slots, at each arrival and end",
			Source: "Isard et al. 2009",
			Params: []spec.Param{
				{
					Name: "preempt", Default: "true", Choices: []string{"false", "true"},
					Help: "whether the flow may kill a running task, to restart it elsewhere or later",
				},
				{Name: "wait_cost", Default: "0.5", Help: "the cost of each second that a task has waited, in seconds"},
			},
			New: func(args *spec.Args) (sim.Policy, error) {
				options := flow.Options{WaitCost: args.Float("wait_cost", 0, maxWaitCost),
					AllowsPreemption: args.Bool("preempt")}
				policy := &flowPolicy{policyBase: newPolicyBase(), options: options}
				policy.traits.RestartsTasks = options.AllowsPreemption
				return policy, nil
			},
		},
	}
}

func listSpeculationSpecs() []spec.Spec {
	const lateSource, minFraction = "Zaharia et al. 2008", 1e-6
	return []spec.Spec{
		newSpeculationSpec(spec.Spec{
			Name:    "hadoop",
			Summary: "as central; an idle slot copies a task whose progress is 0.2 below its job's mean",
			Source:  lateSource, Params: []spec.Param{minAgeParam, heartbeatParam},
		}, func(args *spec.Args) copyRule { return newHadoopRule(args.Time("min_age", 0)) }),
		newSpeculationSpec(spec.Spec{
			Name:    "late",
			Summary: "as central; an idle slot of a fast worker copies the slow task with the most time left",
			Source:  lateSource,
			Params: []spec.Param{
				minAgeParam,
				{Name: "cap", Default: "0.1",
					Help: "the fraction of the slots that copies may fill; at least one slot"},
				heartbeatParam,
			},
		}, func(args *spec.Args) copyRule {
			return newLATERule(args.Time("min_age", 0), max(args.Float("cap", 0, 1), minFraction))
		}),
		newSpeculationSpec(spec.Spec{
			Name:    "mantri",
			Summary: "as central; copies a task, even while others wait, if that is likely to save slot time",
			Source:  "Ananthanarayanan et al. 2010", Params: []spec.Param{heartbeatParam},
		}, func(args *spec.Args) copyRule { return newMantriRule(readHeartbeat(args).interval) }),
		newSpeculationSpec(spec.Spec{
			Name: "dolly", Summary: "as central; clones all tasks of a small job at its start, within a budget",
			Source: "Ananthanarayanan et al. 2013",
			Params: []spec.Param{
				{Name: "p", Default: "0.1", Help: "the assumed probability that a task straggles"},
				{Name: "budget", Default: "0.05", Help: "the fraction of the slots that all clones together may hold"},
				{Name: "ceiling", Default: "0.8", Help: "the utilization under which clones must keep the machine"},
			},
		}, func(args *spec.Args) copyRule {
			return &dollyRule{
				stragglerProbability: args.Float("p", minFraction, 0.99),
				maxCloneFraction:     args.Float("budget", 0, 1),
				maxUtilization:       args.Float("ceiling", 0, 1),
			}
		}),
		newSpeculationSpec(spec.Spec{
			Name: "hopper", Summary: "allocates slots to jobs by virtual size; a job uses its surplus slots for copies",
			Source: "Ren et al. 2015",
			Params: []spec.Param{
				{Name: "beta", Default: "1.6", Help: "the assumed Pareto shape of the runtimes, from 1 to 2"},
			},
		}, func(args *spec.Args) copyRule { return &hopperRule{sizeFactor: 2 / args.Float("beta", 1, 2)} }),
	}
}

// newSpeculationSpec completes declaration as a preset of the speculator, with the rule that newRule builds.
func newSpeculationSpec(declaration spec.Spec, newRule func(*spec.Args) copyRule) spec.Spec {
	hasHeartbeat := slices.Contains(declaration.ParamNames(), heartbeatParam.Name)
	declaration.Params = append(declaration.Params, identicalParam)
	declaration.New = func(args *spec.Args) (sim.Policy, error) {
		if args.Nodes == 1 {
			return nil, errors.New("requires at least 2 workers: the copies of a task run on different workers")
		}
		policy := &speculator{policyBase: newPolicyBase(), rule: newRule(args)}
		policy.rules.HasIdenticalCopies = args.Bool("identical")
		policy.traits.IsSpeculative = true
		if hasHeartbeat {
			policy.heartbeat = readHeartbeat(args)
		}
		return policy, nil
	}
	return declaration
}
