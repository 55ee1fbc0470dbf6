package timeshare

import "schedlab/sim"

// A CPUState classifies the current activity of a processor.
type CPUState uint8

// CPU states. Time in CPUCompute, CPUSpin and CPUMessage is charged to the running process.
const (
	CPUIdle CPUState = iota
	CPUCompute
	CPUSpin
	CPUMessage
	CPUSwitch
	CPUInterrupt
	cpuStateCount
)

var cpuStateNames = [cpuStateCount]string{"idle", "compute", "spin", "message", "switch", "interrupt"}

func (s CPUState) String() string { return cpuStateNames[s] }

// CPUUsage is CPU time in microseconds, indexed by CPUState.
type CPUUsage [cpuStateCount]float64

// SumOverhead returns the time spent on messages, context switches and interrupts.
func (u CPUUsage) SumOverhead() float64 { return u[CPUMessage] + u[CPUSwitch] + u[CPUInterrupt] }

// SumBusy returns the time spent in all states except CPUIdle.
func (u CPUUsage) SumBusy() float64 { return u[CPUCompute] + u[CPUSpin] + u.SumOverhead() }

// SumAll returns the time spent in all states.
func (u CPUUsage) SumAll() float64 { return u.SumBusy() + u[CPUIdle] }

// cpuAccounting contains the counters that the dispatcher updates.
type cpuAccounting struct {
	// chargedTime sums the CPU time of each node up to its chargedUntil.
	chargedTime      CPUUsage
	nodeCountByState [cpuStateCount]int
	switchCount      int
}

// measureUsage returns the CPU time of all nodes from startTime to endTime. The nodes must have been idle outside
// that interval.
func (c *cluster) measureUsage(startTime, endTime sim.Time) CPUUsage {
	usage := c.accounting.chargedTime
	for i := range c.nodes {
		usage[c.nodes[i].state] += float64(c.core.Now() - c.nodes[i].chargedUntil)
	}
	usage[CPUIdle] = max(float64(len(c.nodes))*float64(endTime-startTime)-usage.SumBusy(), 0)
	return usage
}

// processUsage is the CPU time of a subset of one job's processes.
type processUsage struct {
	cpuTime CPUUsage
	// elapsedTime is the process count times the microseconds since the job started.
	elapsedTime float64
}

// computeFraction returns the fraction of elapsedTime that the processes spent in state.
func (u processUsage) computeFraction(state CPUState) float64 {
	return sim.DivideOrZero(u.cpuTime[state], u.elapsedTime)
}

// measureProcesses returns the usage up to now of processes, a non-empty subslice of one job's processes.
func (c *cluster) measureProcesses(processes []process) processUsage {
	now := c.core.Now()
	usage := processUsage{elapsedTime: float64(len(processes)) * float64(now-processes[0].job.startTime)}
	for i := range processes {
		process := &processes[i]
		for state := CPUCompute; state <= CPUMessage; state++ {
			usage.cpuTime[state] += float64(process.cpuTime[state])
		}
		if node := &c.nodes[process.nodeID]; node.getChargedProcess() == process {
			usage.cpuTime[node.state] += float64(now - node.chargedUntil)
		}
	}
	return usage
}

// A measurementWindow bounds the interval that the CPU metrics cover.
type measurementWindow struct {
	firstArrivalTime, lastEndTime sim.Time
	// reconfigurationTime is the time of the last command that changed the policy or the costs, or 0.
	reconfigurationTime    sim.Time
	usageAtReconfiguration CPUUsage
}

// findMeasurementEnd returns the current time or, if no job is active, the time at which the last job ended.
func (m *Machine) findMeasurementEnd() sim.Time {
	if m.Totals().CountActive() == 0 {
		return m.window.lastEndTime
	}
	return m.Now()
}

// buildComputeUsage converts the compute time in usage, which runningJob accumulated since its start, to a sim.Usage.
func (m *Machine) buildComputeUsage(runningJob *runningJob, usage processUsage) sim.Usage {
	return sim.Usage{
		Job: &runningJob.Job.spec, From: runningJob.startTime, To: m.Now(),
		UnitSeconds: usage.cpuTime[CPUCompute] / 1e6,
	}
}

// Metrics implements sim.Machine.
func (m *Machine) Metrics() sim.Metrics {
	usage := m.cluster.measureUsage(m.window.firstArrivalTime, m.findMeasurementEnd())
	if usage.SumAll() == 0 {
		usage[CPUIdle] = 1 // The fractions must sum to 1 even over an empty interval.
	}
	progress := m.background.endedProgress
	var openUsage []sim.Usage
	for _, runningJob := range m.jobs.listRunningJobs() {
		computeUsage := m.buildComputeUsage(runningJob, m.cluster.measureProcesses(runningJob.processes))
		openUsage = append(openUsage, computeUsage)
		if runningJob.Background {
			progress.addJob(runningJob.Job, computeUsage.UnitSeconds, m.Now())
		}
	}
	newFractionMetric := func(metricName string, cpuTime float64, direction sim.OptimizationDirection) sim.Metric {
		fraction := sim.DivideOrZero(cpuTime, usage.SumAll())
		return sim.Metric{Name: metricName, Value: fraction, Unit: sim.Fraction, Direction: direction}
	}
	return append(m.ComputeCommonMetrics(len(m.cluster.nodes), openUsage...),
		newFractionMetric("share_compute", usage[CPUCompute], sim.Maximize),
		newFractionMetric("share_spin", usage[CPUSpin], sim.Minimize),
		newFractionMetric("share_overhead", usage.SumOverhead(), sim.Minimize),
		newFractionMetric("share_idle", usage[CPUIdle], sim.Neutral),
		sim.Metric{Name: "switches", Value: float64(m.cluster.accounting.switchCount), Direction: sim.Neutral},
		sim.Metric{
			Name: "background_progress", Value: sim.DivideOrZero(progress.computeSeconds, progress.elapsedSeconds),
			Unit: sim.Fraction, Direction: sim.Maximize, OmitIfZero: true,
		},
	)
}
