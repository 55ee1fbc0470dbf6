package summary

import (
	"math"
	"slices"

	"schedlab/sim"
)

// A ResourceSummary contains the statistics of the requests for one resource. Amounts are in the unit of its job key.
type ResourceSummary struct {
	Kind sim.ResourceKind `json:"-"`
	// Key is the resource's job key, such as "cpus".
	Key      string  `json:"resource"`
	Capacity float64 `json:"capacity"`
	// Load is the offered load of this resource. An exclusive job is counted with the mean node capacity for each node.
	Load float64 `json:"load"`
	// Requests is the distribution of the amount per node or task, over the shared-node jobs that request the resource.
	Requests Distribution `json:"requests"`
}

// A resourceAccumulator accumulates the jobs of a ResourceSummary.
type resourceAccumulator struct {
	sim.Resource
	requests                    histogram
	nodeCapacity, amountSeconds float64
}

// newResourceAccumulators returns an accumulator for each resource of layout whose key is in jobKeys.
func newResourceAccumulators(layout sim.Layout, jobKeys []string) []resourceAccumulator {
	var accumulators []resourceAccumulator
	for _, resource := range layout.Resources {
		if !slices.Contains(jobKeys, resource.Key()) {
			continue
		}
		accumulator := resourceAccumulator{
			Resource:     resource,
			nodeCapacity: float64(resource.ComputeTotalCapacity()) / float64(layout.Lanes),
		}
		maxCapacity := int64(0)
		for _, capacity := range resource.Capacities {
			maxCapacity = max(maxCapacity, capacity.Amount)
		}
		// The bin bounds start at one unit of the job key, and double.
		for amount := int64(math.Round(1 / resource.ToNumber(1))); ; amount *= 2 {
			amount = min(amount, maxCapacity)
			accumulator.requests.appendBin(resource.ToNumber(amount), "to "+resource.FormatQuantity(amount))
			if amount == maxCapacity {
				break
			}
		}
		accumulator.requests.appendBin(math.Inf(1), "larger")
		accumulators = append(accumulators, accumulator)
	}
	return accumulators
}

func (a *resourceAccumulator) addJob(job *sim.Job, nodeSeconds float64) {
	amounts, copyCount := job.GetResourceRequest()
	if amounts == nil {
		a.amountSeconds += a.nodeCapacity * nodeSeconds
	} else if amount := amounts[a.Index]; amount > 0 {
		a.amountSeconds += float64(amount) * float64(copyCount) * job.Runtime.Seconds()
		a.requests.addValue(a.ToNumber(amount), nodeSeconds)
	}
}

// buildSummary returns the statistics of jobs that arrive within durationSeconds.
func (a *resourceAccumulator) buildSummary(durationSeconds float64) ResourceSummary {
	capacity := a.ComputeTotalCapacity()
	return ResourceSummary{
		Kind:     a.ResourceKind,
		Key:      a.Key(),
		Capacity: a.ToNumber(capacity),
		Load:     sim.DivideOrZero(a.amountSeconds, float64(capacity)*durationSeconds),
		Requests: a.requests.buildDistribution(),
	}
}

// FormatNumber formats amount, which is in the unit of the job key: "6G" for 6144 MiB.
func (s *ResourceSummary) FormatNumber(amount float64) string {
	return s.Kind.FormatQuantity(int64(math.Round(amount / s.Kind.ToNumber(1))))
}

// addResources sets Resources, and rescales the loads of s to the resource with the highest load. It must be called
// after computeLoad.
func (s *Summary) addResources(accumulators []resourceAccumulator) {
	if len(accumulators) == 0 {
		return
	}
	maxLoad := 0.0
	for i := range accumulators {
		s.Resources = append(s.Resources, accumulators[i].buildSummary(s.LastSubmit-s.FirstSubmit))
		maxLoad = max(maxLoad, s.Resources[i].Load)
	}
	for i := range s.LoadOverTime {
		s.LoadOverTime[i] *= sim.DivideOrZero(maxLoad, s.Load)
	}
	s.Load = maxLoad
}
