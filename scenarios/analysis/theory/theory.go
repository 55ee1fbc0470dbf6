// Package theory compares the measurements of a run of the tasks machine with the predictions of queueing and
// scheduling theory. It selects formulas by the policy's tasks.Traits and tasks.Rules. A formula yields a value only
// if the run satisfies all of its assumptions.
package theory

import (
	"sync"

	"schedlab/scenarios/workload"
	"schedlab/sim"
	"schedlab/sim/tasks"
)

// The values of Prediction.Metric.
const (
	meanResponseMetric  = "mean_response"
	meanJobsMetric      = "mean_jobs"
	makespanMetric      = "makespan"
	localFractionMetric = "local_fraction"
)

// The values of Prediction.Bound.
const (
	lowerBound = "lower"
	upperBound = "upper"
)

// A Prediction is the result of one formula for one metric.
type Prediction struct {
	Name   string `json:"name"`
	Metric string `json:"metric"`
	// Bound is "lower" or "upper" if Value is a bound on the metric, and otherwise empty.
	Bound string `json:"bound,omitempty"`
	// Value is nil if an assumption is violated.
	Value *float64 `json:"value"`
	// Measured is nil until there is a measurement.
	Measured *float64 `json:"measured"`
	// Interval is the 95% confidence interval of a measured mean. It is nil while there are too few samples.
	Interval *[2]float64 `json:"interval,omitempty"`
	// Since is the time of the last change of policy, if Measured covers only the jobs submitted after it.
	Since       *float64             `json:"since,omitempty"`
	Assumptions []string             `json:"assumptions"`
	Violations  []ViolatedAssumption `json:"broken,omitempty"`
}

// A ViolatedAssumption is an assumption that the run does not satisfy, with the actual condition.
type ViolatedAssumption struct {
	Assumption string `json:"assumption"`
	Actual     string `json:"instead"`
}

// addAssumption appends assumption to p.Assumptions and, unless isSatisfied, records a violation with actualCondition.
func (p *Prediction) addAssumption(assumption string, isSatisfied bool, actualCondition string) {
	p.Assumptions = append(p.Assumptions, assumption)
	if !isSatisfied {
		p.Violations = append(p.Violations, ViolatedAssumption{assumption, actualCondition})
	}
}

// withValue returns a copy of p with Value set to predictedValue, unless an assumption is violated.
func (p Prediction) withValue(predictedValue float64) Prediction {
	if len(p.Violations) == 0 {
		p.Value = &predictedValue
	}
	return p
}

// A Predictor computes the predictions for the runs of one scenario. It is safe for concurrent use.
type Predictor struct{ getArrivals func() *arrivalProcess }

// NewPredictor returns the Predictor of a scenario with the given generators. It analyzes them on first use.
func NewPredictor(generators []*workload.Generator) *Predictor {
	return &Predictor{sync.OnceValue(func() *arrivalProcess { return analyzeGenerators(generators) })}
}

// Predict returns the closest formulas for the current state of machine, or nil if it is not a tasks machine.
func (p *Predictor) Predict(machine sim.Machine) (predictions []Prediction) {
	tasksMachine, ok := machine.(*tasks.Machine)
	if !ok {
		return nil
	}
	system := newSystemParameters(p.getArrivals(), tasksMachine)
	hasArrivalRate := system.arrivals.jobRate > 0
	if system.traits.UsesDelayScheduling && len(system.demand.TaskCountByInputClass) > 0 {
		predictions = append(predictions, system.predictLocalFraction(tasksMachine.LocalityCounts()))
	}
	if hasArrivalRate {
		if system.traits.Architecture == tasks.InstantScheduler {
			predictions = append(predictions, system.predictMeanResponse())
		} else {
			predictions = system.predictSchedulerWaits(tasksMachine.SchedulerStats())
		}
		predictions = append(predictions, system.predictMeanJobCount())
	}
	if system.totals.ArrivedCount > 0 && (!hasArrivalRate || system.demand.HasDependencies) {
		predictions = append(predictions, system.predictMakespanBounds()...)
	}
	return predictions
}
