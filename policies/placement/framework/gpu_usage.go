package framework

import (
	"slices"

	"schedlab/policies/placement"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/view"
)

// The names of the metrics that a Scheduler adds on a machine with GPUs.
const (
	AllocationMetric    = "gpu_allocation"
	FragmentationMetric = "gpu_fragmentation"
)

// A gpuUsage contains fractions of the total GPU capacity. demand is the request of the running and the pending jobs.
type gpuUsage struct{ demand, allocation, fragmentation float64 }

func measureClusterUsage(demand int64, cluster *placement.Cluster) gpuUsage {
	capacity := float64(cluster.Capacity.GPUs)
	if capacity == 0 {
		return gpuUsage{}
	}
	return gpuUsage{
		demand:        float64(demand) / capacity,
		allocation:    float64(cluster.Capacity.GPUs-cluster.Free.GPUs) / capacity,
		fragmentation: cluster.ComputeFragmentation() / capacity,
	}
}

func (s *Scheduler) measureUsage() gpuUsage {
	if s.cache == nil {
		return s.usage
	}
	return measureClusterUsage(s.cache.computeGPUDemand(), s.cache.cluster)
}

// Metrics implements batch.MetricsProvider. Both metrics describe the current state, not a mean over time.
func (s *Scheduler) Metrics() sim.Metrics {
	usage := s.measureUsage()
	return sim.Metrics{
		{
			Name: AllocationMetric, Value: usage.allocation, Unit: sim.Fraction,
			Direction: sim.Maximize, OmitIfZero: true,
		},
		{Name: FragmentationMetric, Value: usage.fragmentation, Unit: sim.Fraction, OmitIfZero: true},
	}
}

// A usageHistory samples the usage whenever the demand reaches a new maximum.
type usageHistory struct {
	samples []gpuUsage
	// nextDemand is the demand threshold for the next sample, in thousandths of a GPU.
	nextDemand int64
}

func (h usageHistory) Clone() usageHistory {
	h.samples = slices.Clip(h.samples)
	return h
}

// recordDemand appends a sample if demand exceeds the last sampled demand by 1% of the capacity, or of that demand if
// it is greater.
func (h *usageHistory) recordDemand(demand int64, cluster *placement.Cluster) {
	if demand > h.nextDemand {
		h.samples = append(h.samples, measureClusterUsage(demand, cluster))
		h.nextDemand = demand + max(demand, cluster.Capacity.GPUs)/100
	}
}

// buildPane returns a pane with currentUsage, and a plot of the allocation and the fragmentation against the demand.
func (h *usageHistory) buildPane(currentUsage gpuUsage) view.Pane {
	samples := slices.Clip(h.samples)
	if len(samples) == 0 || currentUsage.demand > samples[len(samples)-1].demand {
		samples = append(samples, currentUsage)
	}
	allocationLine, fragmentationLine := view.Line{Name: AllocationMetric}, view.Line{Name: FragmentationMetric}
	for _, sample := range samples {
		demandPercent := 100 * sample.demand
		allocationLine.Points = append(allocationLine.Points, view.Point{X: demandPercent, Y: 100 * sample.allocation})
		fragmentationLine.Points = append(fragmentationLine.Points,
			view.Point{X: demandPercent, Y: 100 * sample.fragmentation})
	}
	summary := "Of all GPUs, " + format.FormatPercent(currentUsage.demand) + " are requested, " +
		format.FormatPercent(currentUsage.allocation) + " allocated and " +
		format.FormatPercent(currentUsage.fragmentation) + " fragmented."
	return view.Pane{Title: "GPU allocation", Widgets: []view.Widget{
		view.Text(summary),
		view.Plot{XLabel: "% of GPUs requested", YLabel: "%", Lines: []view.Line{allocationLine, fragmentationLine}},
	}}
}
