// Package stealing implements Slurm++: each controller manages a partition of the machine, stores its free nodes in a
// distributed key-value store, and steals nodes from other partitions. The package simulates each message of the
// protocol, on a separate event queue.
package stealing

import (
	"fmt"
	"slices"

	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/format"
)

const (
	maxPartitions = 65_536
	// maxCountParam is the upper bound of the parameters hunters, tries and rounds.
	maxCountParam = 10_000
	// maxDurationParam is the upper bound of every duration parameter.
	maxDurationParam = sim.Hour
	// maxPollsPerDelay bounds the number of monitoring rounds during one sleep or message, and so the cost of a run.
	maxPollsPerDelay = 10_000

	citation = "Wang, Zhou, Qiao, Lang, McClelland and Raicu 2015"
)

// A strategy selects the record from which a job acquires nodes.
type strategy uint8

const (
	strategyRandom strategy = iota
	strategyMonitored
	strategyStrict
)

// controllerCosts contains the processing times of a controller.
type controllerCosts struct {
	intakePerJob  sim.Time
	launchPerNode sim.Time
}

// clusterConfig contains the parameters of the acquisition protocol.
type clusterConfig struct {
	costs          controllerCosts
	strategy       strategy
	partitionCount int
	// maxAcquisitions is the number of concurrent acquisitions per controller (parameter hunters).
	maxAcquisitions int
	// maxFailures is the number of consecutive failures at which an acquisition aborts (parameter tries).
	maxFailures int
	// maxAborts is the number of aborts after which an acquisition parks (parameter rounds).
	maxAborts       int
	networkLatency  sim.Time
	serviceTime     sim.Time
	retryDelay      sim.Time
	monitorInterval sim.Time
	pollInterval    sim.Time
}

// Specs declares the package's policies.
func Specs() []spec.Spec {
	return []spec.Spec{
		{
			Name: "steal-random", Model: "batch", Source: citation, DependsOnSeed: true,
			Summary: "one controller per partition; a job steals its missing nodes from random partitions",
			Params:  listClusterParams("100ms", "4"),
			New:     strategyRandom.buildPolicy,
		},
		{
			Name: "steal-monitored", Model: "batch", Source: citation, DependsOnSeed: true,
			Summary: "one controller per partition; a job steals where a monitor last reported free nodes",
			Params: append(listClusterParams("10ms", "11"),
				spec.Param{Name: "monitor", Default: "10ms", Help: "the monitor's interval between partition counts"},
				spec.Param{Name: "poll", Default: "20ms", Help: "a controller's interval between polls of the monitor"},
			),
			New: strategyMonitored.buildPolicy,
		},
		{
			Name: "steal-strict", Model: "batch", DependsOnSeed: true,
			Summary: "many controllers share one record of all free nodes; a job acquires its nodes atomically",
			Params:  listClusterParams("10ms", "11"),
			New:     strategyStrict.buildPolicy,
		},
		{
			Name: "one-controller", Model: "batch",
			Summary: "first come, first served, by one controller with intake and launch costs",
			Params:  listCostParams(),
			New: func(args *spec.Args) (sim.Policy, error) {
				return &singleController{costs: readCosts(args)}, nil
			},
		},
	}
}

func listCostParams() []spec.Param {
	return []spec.Param{
		{Name: "intake", Default: "1ms", Help: "a controller's time to accept one job"},
		{Name: "launch", Default: "1ms", Help: "a controller's time to launch a job, per node"},
	}
}

func listClusterParams(defaultSleep, defaultTries string) []spec.Param {
	return slices.Concat([]spec.Param{
		{Name: "partitions", Default: "4", Help: "the number of equal node ranges, with one controller each"},
		{Name: "wire", Default: "100us", Help: "the latency of a message between two controllers"},
		{Name: "store", Default: "100us", Help: "a store server's service time for one request"},
	}, listCostParams(), []spec.Param{
		{Name: "hunters", Default: "1", Help: "the number of one controller's jobs that acquire nodes concurrently"},
		{Name: "sleep", Default: defaultSleep, Help: "a job's retry delay after a failure"},
		{Name: "tries", Default: defaultTries, Help: "consecutive failures before a job aborts and releases its nodes"},
		{Name: "rounds", Default: "10", Help: "the number of aborts after which a job parks until it is eligible"},
	})
}

func readDuration(args *spec.Args, paramName string, minDuration sim.Time) sim.Time {
	duration := args.Time(paramName, minDuration)
	if duration > maxDurationParam {
		args.RecordError(paramName,
			fmt.Errorf("%q is too long; the maximum is %v", args.Text(paramName), maxDurationParam))
	}
	return duration
}

func readCosts(args *spec.Args) controllerCosts {
	return controllerCosts{
		intakePerJob:  readDuration(args, "intake", 0),
		launchPerNode: readDuration(args, "launch", 0),
	}
}

func (s strategy) buildPolicy(args *spec.Args) (sim.Policy, error) {
	config := clusterConfig{
		costs:           readCosts(args),
		strategy:        s,
		partitionCount:  args.Int("partitions", 1, maxPartitions),
		maxAcquisitions: args.Int("hunters", 1, maxCountParam),
		maxFailures:     args.Int("tries", 1, maxCountParam),
		maxAborts:       args.Int("rounds", 1, maxCountParam),
		networkLatency:  readDuration(args, "wire", 0),
		serviceTime:     readDuration(args, "store", 0),
		retryDelay:      readDuration(args, "sleep", sim.Microsecond),
	}
	if config.partitionCount > args.Nodes && args.Has("partitions") {
		return nil, fmt.Errorf("partitions: %s is more than the machine's %s; each partition requires a node",
			format.GroupThousands(config.partitionCount), format.FormatCount(args.Nodes, "node"))
	}
	config.partitionCount = min(config.partitionCount, args.Nodes)
	if s == strategyMonitored {
		config.monitorInterval = readDuration(args, "monitor", sim.Microsecond)
		config.pollInterval = readDuration(args, "poll", sim.Microsecond)
		if err := config.validateIntervals(); err != nil {
			return nil, err
		}
	}
	return &cluster{
		config:  config,
		network: network{latency: config.networkLatency, rng: sim.NewRandStream(args.Seed, "stealing")},
	}, nil
}

func (c *clusterConfig) validateIntervals() error {
	maxDelay := max(c.retryDelay, c.networkLatency, c.serviceTime, c.monitorInterval, c.pollInterval)
	minInterval := min(c.monitorInterval, c.pollInterval)
	if maxDelay <= maxPollsPerDelay*minInterval {
		return nil
	}
	return fmt.Errorf(
		"monitor and poll must be at least 1/%s of sleep, wire, store and each other: %v is too short relative to %v",
		format.GroupThousands(maxPollsPerDelay), minInterval, maxDelay)
}

// validateFeature rejects node types, advance reservations and shared nodes, because all four policies select node ids
// directly.
func validateFeature(feature batch.Feature) error {
	if feature == batch.NodeTypes || feature == batch.AdvanceReservations || feature == batch.SharedNodes {
		return fmt.Errorf("its controllers allocate any free node, so it does not support %s (easy does)", feature)
	}
	return nil
}
