package theory

import (
	"fmt"
	"math"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/tasks"
)

// systemParameters contains all inputs of the formulas: the workload, the machine, the policy and the measurements.
type systemParameters struct {
	arrivals *arrivalProcess
	config   tasks.Config
	rules    tasks.Rules
	traits   tasks.Traits
	// policyName is used only in messages.
	policyName string
	totals     sim.Totals
	stats      *tasks.Stats
	demand     tasks.Demand
	warmup     sim.Time
	// offeredLoad is the work rate divided by capacity. It excludes redundant copies.
	capacity, offeredLoad float64
}

func newSystemParameters(arrivals *arrivalProcess, machine *tasks.Machine) *systemParameters {
	config := machine.Config()
	capacity := config.ComputeCapacity()
	return &systemParameters{
		arrivals:    arrivals,
		config:      config,
		rules:       machine.Rules(),
		traits:      machine.Traits(),
		policyName:  machine.PolicyName(),
		totals:      machine.Totals(),
		stats:       machine.Stats(),
		demand:      machine.Demand(),
		warmup:      machine.Warmup,
		capacity:    capacity,
		offeredLoad: arrivals.workRate / capacity,
	}
}

// isRandomSplit reports whether each task is assigned to a uniformly random worker, independent of the loads.
func (s *systemParameters) isRandomSplit() bool {
	switch s.traits.Placement {
	case tasks.UndeclaredPlacement:
		return false
	case tasks.RandomPlacement:
		return true
	case tasks.LeastLoadedPlacement, tasks.LateBinding:
		return s.traits.ProbeRatio == 1 || s.config.WorkerCount == 1
	default:
		return s.config.WorkerCount == 1
	}
}

// isEvenSplit reports whether each worker receives an equal fraction of the tasks, independent of the loads.
func (s *systemParameters) isEvenSplit() bool {
	return s.isRandomSplit() || s.traits.Placement == tasks.CyclicPlacement
}

// canCopyTasks reports whether the policy may run more than one copy of a task.
func (s *systemParameters) canCopyTasks() bool {
	return s.rules.CopyCount > 1 || s.traits.IsSpeculative
}

// setMeasurement stores estimate in prediction.
func (s *systemParameters) setMeasurement(prediction *Prediction, estimate tasks.MeanEstimate) {
	if s.stats.StartTime > s.warmup {
		prediction.Since = new(s.stats.StartTime.Seconds())
	}
	if estimate.SampleCount > 0 {
		prediction.Measured = &estimate.Value
	}
	if !math.IsNaN(estimate.Margin) {
		prediction.Interval = &[2]float64{max(estimate.Value-estimate.Margin, 0), estimate.Value + estimate.Margin}
	}
}

// saturationLoad is 1, with a tolerance for the rounding error of a load that was specified as exactly 1.
const saturationLoad = 1 - 1e-9

func (s *systemParameters) assumeStableLoad(prediction *Prediction) {
	description, load := "the machine is overloaded", s.offeredLoad
	// Copies can decrease or increase the load, so the bottleneck is unknown if tasks may be copied.
	if load < saturationLoad && !s.canCopyTasks() {
		description, load = s.findBottleneck()
	}
	prediction.addAssumption("a load below 1", load < saturationLoad, description+", at "+format.FormatNumber(load))
}

// findBottleneck returns the highest effective load under the policy, which may exceed offeredLoad, and a description
// of the overloaded resource.
func (s *systemParameters) findBottleneck() (description string, load float64) {
	taskRate := s.arrivals.taskRate
	meanRuntime := s.arrivals.workRate / taskRate
	computeSlotThroughput := func(speed float64) float64 {
		return 1 / (meanRuntime/speed + s.computeIdleTimePerTask().Seconds())
	}
	if minSpeed, maxSpeed := s.config.SpeedRange(); minSpeed < maxSpeed && s.isEvenSplit() {
		load = taskRate / float64(s.config.SlotCount()) / computeSlotThroughput(minSpeed)
		return "the slowest worker gets an equal share, and is overloaded", load
	}
	maxThroughput := 0.0
	for workerIndex := range s.config.WorkerCount {
		maxThroughput += float64(s.config.SlotsPerWorker) * computeSlotThroughput(s.config.Speed(workerIndex))
	}
	return "with the time that slots wait for messages, the machine is overloaded", taskRate / maxThroughput
}

// computeIdleTimePerTask returns the slot time that messages consume for each task: one round trip under a central
// queue, and one for each reservation under late binding.
func (s *systemParameters) computeIdleTimePerTask() sim.Time {
	roundTripTime := 2 * s.config.MessageDelay
	switch s.traits.Placement {
	case tasks.CentralQueue:
		return roundTripTime
	case tasks.LateBinding:
		return roundTripTime * sim.Time(s.traits.ProbeRatio)
	default:
		return 0
	}
}

func (s *systemParameters) assumeStationaryArrivals(prediction *Prediction) {
	actualCondition := "the generators cover different periods"
	addedJobCount := s.totals.ArrivedCount + s.totals.FutureCount - s.arrivals.jobCount
	changedJobCount := addedJobCount + s.totals.CountByState[sim.Cancelled]
	if changedJobCount > 0 {
		actualCondition = fmt.Sprintf("%s %s added to it or cancelled",
			format.FormatCount(changedJobCount, "job"), format.PluralizeVerb(changedJobCount))
	}
	prediction.addAssumption("one stationary arrival process", s.arrivals.isStationary && changedJobCount == 0,
		actualCondition)
}
