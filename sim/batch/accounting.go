package batch

import (
	"schedlab/sim"
	"schedlab/sim/resource"
)

// accounting accumulates the metrics that are specific to the batch machine. It is cloned by assignment.
type accounting struct {
	lostNodeSeconds float64
	resizeCount     int
	resizeSeconds   float64
	preemptionCount int
	// capacity is the total over all nodes. usage has one meter for each resource.Kind.
	capacity resource.Vector
	usage    [len(resource.Kinds)]sim.UsageMeter
}

// buildUsage returns the node time of allocation up to now.
func buildUsage(allocation *Allocation, now sim.Time, config *Config) sim.Usage {
	nodeSeconds := config.countAllocatedNodes(allocation) * (now - allocation.allocationStart).Seconds()
	return sim.Usage{Job: &allocation.Job.spec, From: allocation.allocationStart, To: now, UnitSeconds: nodeSeconds}
}

// recordAllocation records the node time and the resource usage of allocation, which ends now for any cause.
func (a *accounting) recordAllocation(allocation *Allocation, config *Config, core *sim.Core) {
	core.RecordUsage(buildUsage(allocation, core.Now(), config))
	if config.NodeSpecs != nil {
		a.recordResources(allocation.Job, allocation.allocationStart, config.sumAllocatedResources(allocation), core)
	}
}

// recordResources records amount as allocated to job from startTime to now.
func (a *accounting) recordResources(job *Job, startTime sim.Time, amount resource.Vector, core *sim.Core) {
	seconds := (core.Now() - startTime).Seconds()
	for _, resourceKind := range resource.Kinds {
		usage := sim.Usage{Job: &job.spec, From: startTime, To: core.Now(),
			UnitSeconds: float64(amount.GetAmount(resourceKind)) * seconds}
		a.usage[resourceKind].AddUsage(usage, core.Warmup)
	}
}

// recordResize records the resize at now from oldAllocation to newAllocation, and the additional pause.
func (a *accounting) recordResize(oldAllocation, newAllocation *Allocation, now sim.Time) {
	a.resizeCount++
	a.resizeSeconds += (newAllocation.resumeTime - max(now, oldAllocation.resumeTime)).Seconds()
}

// utilizationMetricNames contains the utilization metric name of each resource.Kind.
var utilizationMetricNames = [...]string{"cpu_utilization", "memory_utilization", "gpu_utilization"}

func (a *accounting) listMetrics() sim.Metrics {
	metrics := sim.Metrics{
		{Name: "lost_node_seconds", Value: a.lostNodeSeconds, OmitIfZero: true},
		{Name: "resizes", Value: float64(a.resizeCount), Direction: sim.Neutral, OmitIfZero: true},
		{Name: "resize_seconds", Value: a.resizeSeconds, Unit: sim.Duration, Direction: sim.Neutral, OmitIfZero: true},
		{Name: "preemptions", Value: float64(a.preemptionCount), OmitIfZero: true},
	}
	for _, resourceKind := range resource.Kinds {
		if capacity := a.capacity.GetAmount(resourceKind); capacity > 0 {
			metrics = append(metrics, sim.Metric{
				Name:  utilizationMetricNames[resourceKind],
				Value: a.usage[resourceKind].ComputeUtilization(float64(capacity)),
				Unit:  sim.Fraction, Direction: sim.Maximize,
			})
		}
	}
	return metrics
}

// Metrics implements sim.Machine. It omits the metrics of a policy whose Metrics method panics.
func (m *Machine) Metrics() sim.Metrics {
	totals := m.accounting
	openUsage := make([]sim.Usage, 0, m.cluster.allocations.Len())
	for _, allocation := range m.cluster.allocations.All() {
		openUsage = append(openUsage, buildUsage(allocation, m.Now(), m.config))
		if m.config.NodeSpecs != nil {
			totals.recordResources(allocation.Job, allocation.allocationStart,
				m.config.sumAllocatedResources(allocation),
				&m.Core)
		}
	}
	for _, job := range m.pass.Preemptor().ListSuspendedJobs() {
		_, retainedPlacement := job.SuspendedPlacement()
		totals.recordResources(job, job.getWaitingSince(), retainedPlacement.Sum(), &m.Core)
	}
	metrics := append(m.ComputeCommonMetrics(m.config.Nodes, openUsage...), totals.listMetrics()...)
	if m.accounting.capacity.GPUs > 0 {
		metrics = append(metrics, sim.Metric{Name: "stranded_gpu_seconds", Value: m.stranding.computeSeconds(&m.Core)})
	}
	policyMetrics, _ := m.host.collectMetrics() // recordIdlePass returns the error
	return append(metrics, policyMetrics...)
}
