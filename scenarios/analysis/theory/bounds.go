package theory

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/tasks"
)

// The predictions in this file are valid for any runtime distribution.

const (
	// minRunLength is the minimum run length, in mean response times, at which the initial and final transients are
	// negligible.
	minRunLength = 20
	// unstableGrowth is the job count growth that indicates an overload that findBottleneck cannot predict. For linear
	// growth from an empty system, the value is 7.
	unstableGrowth = 4
)

// predictMeanJobCount applies Little's law to the scenario's arrival rate and the measured mean response.
func (s *systemParameters) predictMeanJobCount() Prediction {
	prediction := &Prediction{Name: "Little's law", Metric: meanJobsMetric}
	meanResponse, period := s.stats.EstimateMeanResponse(), s.stats.Period()
	s.setMeasurement(prediction, s.stats.EstimateMeanJobCount())
	if !s.arrivals.jobs.hasOptionalTasks { // Otherwise the offered load includes work that is cancelled.
		s.assumeStableLoad(prediction)
	}
	s.assumeStationaryArrivals(prediction)
	prediction.addAssumption("queues in steady state",
		s.stats.ComputeJobCountGrowth() < unstableGrowth, "the number of jobs grows without bound")
	prediction.addAssumption(fmt.Sprintf("a run of at least %d mean response times", minRunLength),
		meanResponse.SampleCount > 0 && period.Seconds() >= minRunLength*meanResponse.Value,
		"arrivals have been measured for "+period.FormatApproximate())
	return prediction.withValue(s.arrivals.jobRate * meanResponse.Value)
}

// predictMakespanBounds returns the bounds on the makespan of the jobs that have arrived.
func (s *systemParameters) predictMakespanBounds() []Prediction {
	workBound := s.demand.TotalWork / s.capacity
	criticalPath := (s.demand.CriticalPathEnd - s.demand.FirstSubmit).Seconds()
	grahamBound := workBound + (1-1/float64(s.config.SlotCount()))*criticalPath
	return []Prediction{
		s.newMakespanBound("work", lowerBound).withValue(workBound),
		s.newMakespanBound("critical path", lowerBound).withValue(criticalPath),
		s.newGrahamBound().withValue(grahamBound),
	}
}

// newMakespanBound returns a prediction without a value, with the assumptions that all bounds share.
func (s *systemParameters) newMakespanBound(boundName, boundKind string) *Prediction {
	prediction := &Prediction{Name: boundName, Metric: makespanMetric, Bound: boundKind}
	if s.totals.CountActive() == 0 && s.totals.MeasuredJobsChecksum != 0 {
		prediction.Measured = new(s.totals.Makespan.Seconds())
	}
	prediction.addAssumption("that every task is required",
		!s.demand.HasOptionalTasks && s.totals.CountByState[sim.Cancelled] == 0, "a job sets enough=, or is cancelled")
	prediction.addAssumption("no copies", !s.demand.HasCopies && !s.canCopyTasks(), "the policy copies tasks")
	prediction.addAssumption("that every job is measured", s.warmup <= s.demand.FirstSubmit, "warmup excludes some")
	return prediction
}

func (s *systemParameters) newGrahamBound() *Prediction {
	prediction := s.newMakespanBound("Graham", upperBound)
	hasOneQueue := s.traits.Placement == tasks.CentralQueue || s.config.SlotCount() == 1
	prediction.addAssumption("that no slot idles while a task is ready",
		hasOneQueue && s.config.MessageDelay == 0 && !s.stats.HasPolicyChanged,
		"that requires a central queue, no delay and no change of policy")
	s.assumeIdealSlots(prediction)
	minSpeed, maxSpeed := s.config.SpeedRange()
	prediction.addAssumption("equal speeds", minSpeed == maxSpeed, "they differ")
	arrivalPeriod := s.demand.LastSubmit - s.demand.FirstSubmit
	prediction.addAssumption("that jobs arrive together",
		arrivalPeriod == 0, "they arrive over "+arrivalPeriod.FormatApproximate())
	return prediction
}
