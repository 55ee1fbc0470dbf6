package cosched

import (
	"errors"

	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/timeshare"
)

const coschedulingSource = "Choi, Agarwal, Kim, Das and Yoo 2007"

var (
	waitParam = spec.Param{
		Name: "wait", Default: "spin", Choices: []string{"spin", "block", "yield"},
		Help: "the wait strategy of a process until its message arrives",
	}
	arrivalParam = spec.Param{
		Name: "arrival", Default: "none", Choices: []string{"none", "interrupt", "periodic"},
		Help: "how a node detects that a message has arrived",
	}
	spinParam = spec.Param{
		Name: "spin", Default: "200us", Help: "how long a process spins before it blocks or yields",
	}
	periodParam = spec.Param{
		Name: "period", Default: "10ms", Help: "the interval at which a node polls its mailboxes",
	}
	placementParam = spec.Param{
		Name: "placement", Default: "spread", Choices: placementNames,
		Help: "the nodes to select: the least loaded, the most loaded, or a random sample",
	}
)

// Specs declares the package's policies.
func Specs() []spec.Spec {
	return []spec.Spec{
		completeSchemeSpec(spec.Spec{
			Name:    "local",
			Summary: "each node schedules independently, and a waiting process spins until its time slice ends",
		}, func(*spec.Args) timeshare.Hooks { return timeshare.Hooks{Wait: NewSpinWait()} }),
		completeSchemeSpec(spec.Spec{
			Name: "dcs", Source: coschedulingSource,
			Summary: "dynamic coscheduling: each message causes an interrupt, and boosts its receiver",
		}, func(*spec.Args) timeshare.Hooks {
			return timeshare.Hooks{Wait: NewSpinWait(), Notification: NewInterruptNotification()}
		}),
		completeSchemeSpec(spec.Spec{
			Name: "sb", Source: coschedulingSource, Params: []spec.Param{spinParam},
			Summary: "spin-block: a waiting process spins briefly, and then sleeps until its message arrives",
		}, func(args *spec.Args) timeshare.Hooks {
			return timeshare.Hooks{Wait: NewBlockWait(readSpinTimeout(args))}
		}),
		completeSchemeSpec(spec.Spec{
			Name: "pb", Source: coschedulingSource, Params: []spec.Param{periodParam},
			Summary: "periodic boost: at each tick, a process that can progress preempts a spinning one",
		}, func(args *spec.Args) timeshare.Hooks {
			return timeshare.Hooks{Wait: NewSpinWait(), Notification: NewPeriodicNotification(readTickPeriod(args))}
		}),
		completeSchemeSpec(spec.Spec{
			Name: "cosched", Source: coschedulingSource,
			Params:  []spec.Param{waitParam, arrivalParam, spinParam, periodParam},
			Summary: "any wait strategy, combined with any message notification",
		}, readCustomHooks),
		completeSpec(spec.Spec{
			Name: "gang", Source: "Ousterhout 1982",
			Summary: "all nodes switch jobs together each quantum, so a job's processes always run at the same time",
		}, func(_ *spec.Args, placer Placer) sim.Policy { return &Gang{Placer: placer} }),
		completeSpec(spec.Spec{
			Name: "dedicated", Summary: "no time sharing: one job per node, in order of arrival",
		}, func(_ *spec.Args, placer Placer) sim.Policy { return &Dedicated{Placer: placer} }),
	}
}

// completeSpec adds the model, the placement parameter and a constructor that calls buildPolicy to policySpec.
func completeSpec(policySpec spec.Spec, buildPolicy func(*spec.Args, Placer) sim.Policy) spec.Spec {
	policySpec.Model = "timeshare"
	policySpec.Params = append(policySpec.Params, placementParam)
	policySpec.New = func(args *spec.Args) (sim.Policy, error) {
		return buildPolicy(args, Placer{
			Placement:    Placement(args.Choice("placement")),
			RandomStream: sim.NewRandStream(args.Seed, "placement"),
		}), nil
	}
	return policySpec
}

// completeSchemeSpec calls completeSpec with a constructor for a Scheme with the hooks from buildHooks.
func completeSchemeSpec(policySpec spec.Spec, buildHooks func(*spec.Args) timeshare.Hooks) spec.Spec {
	return completeSpec(policySpec, func(args *spec.Args, placer Placer) sim.Policy {
		return &Scheme{NodeHooks: buildHooks(args), Placer: placer}
	})
}

func readSpinTimeout(args *spec.Args) sim.Time { return args.Time("spin", 0) }

func readTickPeriod(args *spec.Args) sim.Time { return args.Time("period", sim.Microsecond) }

// readCustomHooks returns the hooks that the wait and arrival parameters select. It rejects a spin or period
// parameter that those hooks would not use.
func readCustomHooks(args *spec.Args) timeshare.Hooks {
	spinTimeout, tickPeriod := readSpinTimeout(args), readTickPeriod(args)
	waitStrategies := []timeshare.WaitStrategy{NewSpinWait(), NewBlockWait(spinTimeout), NewYieldWait(spinTimeout)}
	notifications := []timeshare.MessageNotification{
		{}, NewInterruptNotification(), NewPeriodicNotification(tickPeriod),
	}
	hooks := timeshare.Hooks{Wait: waitStrategies[args.Choice("wait")],
		Notification: notifications[args.Choice("arrival")]}
	if args.Has("period") && !args.HasValue("arrival", "periodic") {
		args.RecordError("period", errors.New("requires arrival=periodic"))
	}
	if args.Has("spin") && args.HasValue("wait", "spin") {
		args.RecordError("spin", errors.New("requires wait=block or wait=yield"))
	}
	return hooks
}
