package theory

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/tasks"
)

// maxRetryFraction is the maximum mean number of retries per job that the M/G/1 model ignores.
const maxRetryFraction = 0.05

// A decisionClass identifies the generated jobs with the same scheduler and the same duration of a scheduling attempt.
type decisionClass struct {
	scheduler    string
	decisionTime sim.Time
	taskCount    int
}

func compareDecisionClasses(a, b decisionClass) int {
	return cmp.Or(
		cmp.Compare(a.scheduler, b.scheduler), cmp.Compare(a.decisionTime, b.decisionTime), a.taskCount-b.taskCount)
}

// predictSchedulerWaits models each scheduler's queue as M/G/1, in which the service is a job's first attempt.
func (s *systemParameters) predictSchedulerWaits(schedulers []tasks.SchedulerStats) (predictions []Prediction) {
	classes := slices.SortedFunc(maps.Keys(s.arrivals.rateByDecisionClass), compareDecisionClasses)
	for i := range schedulers {
		schedulerName := schedulers[i].Name
		if !slices.ContainsFunc(classes, func(class decisionClass) bool { return class.scheduler == schedulerName }) {
			continue
		}
		sharesQueue := func(otherName string) bool {
			return otherName == schedulerName || s.traits.Architecture == tasks.Monolithic
		}
		var load, residualWork float64
		for _, class := range classes {
			if arrivalRate := s.arrivals.rateByDecisionClass[class]; sharesQueue(class.scheduler) {
				duration := class.decisionTime.Seconds() + s.traits.TaskDecisionTime.Seconds()*float64(class.taskCount)
				load += arrivalRate * duration
				residualWork += arrivalRate * duration * duration / 2
			}
		}
		retryFraction := 0.0
		for j := range schedulers {
			if otherScheduler := &schedulers[j]; sharesQueue(otherScheduler.Name) && otherScheduler.AttemptCount > 0 {
				jobCount := max(otherScheduler.EstimateMeanWait().SampleCount, 1)
				retryFraction = max(retryFraction, float64(otherScheduler.AttemptCount)/float64(jobCount)-1)
			}
		}
		prediction := &Prediction{Name: "M/G/1 " + schedulerName, Metric: "scheduler_wait." + schedulerName}
		s.setMeasurement(prediction, schedulers[i].EstimateMeanWait())
		prediction.Since = nil
		prediction.addAssumption("a scheduler load below 1", load < saturationLoad, "it is "+format.FormatNumber(load))
		prediction.addAssumption("that a scheduler needs no offer",
			s.traits.Architecture != tasks.TwoLevel, s.policyName+" waits for offers")
		prediction.addAssumption("few retries", retryFraction <= maxRetryFraction,
			fmt.Sprintf("a job has %s on average", format.FormatNumber(retryFraction)))
		prediction.addAssumption("Poisson arrivals", s.arrivals.isPoisson, "the interarrival times are not exponential")
		s.assumeStationaryArrivals(prediction)
		s.assumeOnePolicy(prediction)
		predictions = append(predictions, prediction.withValue(residualWork/(1-load)))
	}
	return predictions
}

// predictLocalFraction evaluates the closed form of Zaharia et al. for delay scheduling, averaged over the submitted
// tasks.
func (s *systemParameters) predictLocalFraction(counts tasks.LocalityCounts) Prediction {
	prediction := &Prediction{Name: "delay scheduling", Metric: localFractionMetric}
	if counts.Total() > 0 {
		prediction.Measured = new(counts.ComputeFraction(tasks.Local))
	}
	classes := slices.SortedFunc(maps.Keys(s.demand.TaskCountByInputClass), func(a, b tasks.InputClass) int {
		return cmp.Or(a.ReplicaCount-b.ReplicaCount, a.TaskCount-b.TaskCount)
	})
	var localCount, totalCount float64
	for _, class := range classes {
		taskCount := float64(s.demand.TaskCountByInputClass[class])
		totalCount += taskCount
		localCount += taskCount * computeLocalFraction(class, s.config.WorkerCount, s.traits.MaxSkipCount)
	}
	prediction.addAssumption("random replicas", classes[0].ReplicaCount > 0, "a job sets data=")
	prediction.Assumptions = append(prediction.Assumptions,
		"independent offers, so it is too high if the same idle slots are offered repeatedly")
	prediction.addAssumption("that a job's tasks are ready together", !s.demand.HasDependencies, "a job sets needs=")
	s.assumeOnePolicy(prediction)
	return prediction.withValue(localCount / totalCount)
}

// computeLocalFraction returns 1 − (1/N) Σ q^k for k from 1 to N, where q = (1 − R/M)^(D+1) is the probability
// that none of D+1 offers is local for one task. N is class.TaskCount, R class.ReplicaCount, M workerCount and D
// maxSkipCount.
func computeLocalFraction(class tasks.InputClass, workerCount, maxSkipCount int) float64 {
	missProbability := math.Pow(1-float64(class.ReplicaCount)/float64(workerCount), float64(maxSkipCount+1))
	taskCount := float64(class.TaskCount)
	return 1 - sim.DivideOrZero(missProbability*(1-math.Pow(missProbability, taskCount)), (1-missProbability)*taskCount)
}

func (s *systemParameters) assumeOnePolicy(prediction *Prediction) {
	prediction.addAssumption("no change of policy", !s.stats.HasPolicyChanged, "it has changed")
}

// assumeIdealSlots adds a violation for each cause, other than messages, that idles a slot or extends a task.
func (s *systemParameters) assumeIdealSlots(prediction *Prediction) {
	if s.traits.Architecture != tasks.InstantScheduler {
		prediction.addAssumption("instant decisions", false, "schedulers take time, and retry after a delay")
	}
	isLocalitySensitive := s.config.RemoteSlowdown > 1 || s.traits.MaxSkipCount > 0 || s.traits.RestartsTasks
	if isLocalitySensitive && (s.config.HasInputs || len(s.demand.TaskCountByInputClass) > 0) {
		prediction.addAssumption("that a task runs equally well on any worker", false, "tasks have input")
	}
}
