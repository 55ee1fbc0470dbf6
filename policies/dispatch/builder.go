package dispatch

import (
	"errors"
	"fmt"
	"math"

	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/tasks"
)

// maxSampleCount is the maximum value of the parameter victims, and of the parameter d except under jsq.
const maxSampleCount = 1000

// The values of the parameter speculate.
const (
	noSpeculation = iota
	lateSpeculation
)

var speculationModeNames = []string{noSpeculation: "none", lateSpeculation: "late"}

// A policyBuilder derives a policy's rules, traits and placer from its arguments.
type policyBuilder struct {
	args   *spec.Args
	rules  tasks.Rules
	traits tasks.Traits
}

// newPolicy implements spec.Spec.New.
func (p preset) newPolicy(args *spec.Args) (sim.Policy, error) {
	if p.fifoOnlyReason != "" && !args.HasValue("serve", tasks.FIFO.String()) {
		return nil, fmt.Errorf("serve=%s is not supported: %s", args.Text("serve"), p.fifoOnlyReason)
	}
	isSpeculative := args.Choice("speculate") == lateSpeculation
	builder := &policyBuilder{
		args: args,
		rules: tasks.Rules{
			Discipline:         tasks.QueueDiscipline(args.Choice("serve")),
			Quantum:            args.Time("quantum", sim.Microsecond),
			CopyCount:          args.Int("copies", 1, tasks.MaxCopies),
			HasIdenticalCopies: args.Bool("identical"),
			TracksFreeSlots:    isSpeculative,
			TracksStragglers:   isSpeculative,
		},
		traits: tasks.Traits{Placement: p.placement, IsSpeculative: isSpeculative},
	}
	if err := builder.readHedgeDelay(); err != nil {
		return nil, err
	}
	placer := p.newPlacer(builder)
	if err := builder.validateOptions(); err != nil {
		return nil, err
	}
	builder.rules.IsOracle = builder.rules.IsOracle || builder.rules.RequiresOracle()
	args.IsOracle = builder.rules.IsOracle
	return &policy{placer: placer, rules: builder.rules, traits: builder.traits}, nil
}

// readHedgeDelay configures a delayed second copy instead of an immediate second copy, if the parameter hedge is set.
func (b *policyBuilder) readHedgeDelay() error {
	switch {
	case b.args.HasValue("hedge", "none"):
		return nil
	case b.traits.IsSpeculative:
		return errors.New("hedge conflicts with speculate: both control when a task's second copy is sent")
	case b.args.Has("copies") && b.rules.CopyCount != 2:
		return fmt.Errorf("hedge conflicts with copies=%d: it delays the second of two copies", b.rules.CopyCount)
	}
	b.rules.CopyCount = 1
	b.rules.HedgeDelay = b.args.Time("hedge", sim.Microsecond)
	b.traits.IsSpeculative = true
	return nil
}

// validateOptions rejects combinations of parameters that conflict or have no effect.
func (b *policyBuilder) validateOptions() error {
	args, rules := b.args, &b.rules
	generalWorkerCount := args.Nodes - rules.ShortPartitionSize
	switch {
	case args.Has("quantum") && rules.Discipline != tasks.RoundRobin:
		return fmt.Errorf("quantum requires serve=rr, not serve=%s", rules.Discipline)
	case rules.HasIdenticalCopies && !args.Has("copies") && !b.traits.IsSpeculative:
		return errors.New("identical requires copies, hedge or speculate")
	case rules.TracksStragglers && rules.CopyCount > 1:
		return fmt.Errorf("speculate conflicts with copies=%d: it copies only tasks that have one copy",
			rules.CopyCount)
	case rules.TracksStragglers && rules.Discipline.IsPreemptive():
		return fmt.Errorf("speculate conflicts with serve=%s, under which a task's progress does not predict its end",
			rules.Discipline)
	case rules.HedgeDelay > 0 && generalWorkerCount < 2:
		return fmt.Errorf("hedge requires 2 workers that accept any task, and there is %d", generalWorkerCount)
	case rules.CopyCount > args.Nodes:
		return fmt.Errorf("copies=%d exceeds machine.nodes=%d", rules.CopyCount, args.Nodes)
	case rules.CopyCount > generalWorkerCount:
		return fmt.Errorf("reserve=%s leaves %s for long tasks, which require %d",
			args.Text("reserve"), format.FormatCount(generalWorkerCount, "worker"), rules.CopyCount)
	}
	return nil
}

func (b *policyBuilder) newPlacerBase() placerBase {
	return placerBase{copyCount: b.rules.CopyCount, isHedging: b.rules.HedgeDelay > 0}
}

// readProbeRatio reads the parameter d, and records it in the traits.
func (b *policyBuilder) readProbeRatio() int {
	b.traits.ProbeRatio = b.args.Int("d", 1, maxSampleCount)
	return b.traits.ProbeRatio
}

func (b *policyBuilder) newCentralPlacer() placer {
	queueOrder := tasks.CentralQueueOrder(b.args.Choice("order"))
	b.traits.CentralOrder = queueOrder
	b.rules.TracksFreeSlots = true
	b.rules.IsOracle = queueOrder == tasks.LongestFirst || queueOrder == tasks.CriticalPathFirst
	return &centralPlacer{placerBase: b.newPlacerBase(), order: queueOrder}
}

func (b *policyBuilder) newRandomPlacer() placer { return &randomPlacer{placerBase: b.newPlacerBase()} }

func (b *policyBuilder) newRoundRobinPlacer() placer {
	return &roundRobinPlacer{placerBase: b.newPlacerBase()}
}

func (b *policyBuilder) newLeastWorkPlacer() placer {
	b.rules.WorkMeasure = tasks.ActualWork
	return &leastWorkPlacer{b.newPlacerBase()}
}

func (b *policyBuilder) newIdleQueuePlacer() placer {
	b.rules.TracksFreeSlots = true
	return &idleQueuePlacer{placerBase: b.newPlacerBase()}
}

func (b *policyBuilder) newShortestQueuePlacer() placer {
	probeRatio := b.args.Nodes
	if !b.args.HasValue("d", "all") {
		probeRatio = min(b.args.Int("d", 1, tasks.MaxWorkers), b.args.Nodes)
	}
	probesAllWorkers := probeRatio*b.rules.CopyCount >= b.args.Nodes
	b.traits.ProbeRatio = probeRatio
	b.rules.TracksLoadOrder = probesAllWorkers
	return &shortestQueuePlacer{prober{placerBase: b.newPlacerBase(), probeRatio: probeRatio}, probesAllWorkers}
}

func (b *policyBuilder) newBatchSamplingPlacer() placer {
	return &batchSamplingPlacer{prober{placerBase: b.newPlacerBase(), probeRatio: b.readProbeRatio()}}
}

func (b *policyBuilder) newSparrowPlacer() placer {
	return &sparrowPlacer{placerBase: b.newPlacerBase(), probeRatio: b.readProbeRatio()}
}

func (b *policyBuilder) newHybridPlacer() *hybridPlacer {
	hybridStrategy := &hybridPlacer{
		sparrowPlacer: sparrowPlacer{placerBase: b.newPlacerBase(), probeRatio: b.readProbeRatio()},
		longJobPlacer: leastWorkPlacer{b.newPlacerBase()},
		cutoff:        sim.Never,
	}
	if !b.args.HasValue("cutoff", "auto") {
		hybridStrategy.cutoff = b.args.Time("cutoff", 0)
	}
	hybridStrategy.shortPartitionSize = int(math.Round(b.args.Float("reserve", 0, 1) * float64(b.args.Nodes)))
	b.rules.ShortPartitionSize = hybridStrategy.shortPartitionSize
	b.rules.WorkMeasure = tasks.EstimatedLongWork
	return hybridStrategy
}

func (b *policyBuilder) newHawkPlacer() placer {
	hybridStrategy := b.newHybridPlacer()
	hybridStrategy.stealAttemptCount = b.args.Int("victims", 0, maxSampleCount)
	return hybridStrategy
}

func (b *policyBuilder) newEaglePlacer() placer {
	b.rules.MaxRejections = maxEagleRejections
	b.rules.HasStickyReservations = true
	return b.newHybridPlacer()
}
