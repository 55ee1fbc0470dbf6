package tasks

import (
	"slices"

	"schedlab/sim"
)

// Size limits. A run within these limits requires at most 4 GB of address space.
const (
	MaxWorkers = 1_000_000
	// MaxSlots is the maximum slot count of one worker.
	MaxSlots = 1024
	// MaxTasks is the maximum task count of one job.
	MaxTasks = 1_000_000
	// MaxCopies is the maximum copy count of one task.
	MaxCopies = 100
	// MaxEntries is the maximum number of task copies, reservations or probes that exist concurrently.
	MaxEntries = 4_000_000
	// MaxActiveJobs is the maximum number of waiting and running jobs.
	MaxActiveJobs = 1_000_000
	// MaxActiveTasks is the maximum total task count of the waiting and running jobs.
	MaxActiveTasks = 5_000_000
	// MaxTimeSlices is the maximum number of quanta that one task may require under RoundRobin.
	MaxTimeSlices = 1_000_000
	// MaxIdleWakeUps is the maximum number of consecutive steps in which only the policy's timer expires.
	MaxIdleWakeUps = 10_000_000
)

// Config contains the parameters of a Machine.
type Config struct {
	WorkerCount, SlotsPerWorker int
	// MessageDelay is the one-way latency of a message.
	MessageDelay sim.Time
	// Speeds is assigned to the workers cyclically. If it is empty, every worker has speed 1.
	Speeds []float64
	// LongJobCutoff, if positive, enables separate metrics for long jobs (estimate > LongJobCutoff) and short jobs.
	LongJobCutoff sim.Time
	Topology

	// SchedulerNames lists the schedulers of the workload, and HasInputs is true if its tasks have input data. Both
	// determine the machine's lanes and metric names before the first job arrives.
	SchedulerNames []string
	HasInputs      bool
}

// SlotCount returns the total number of slots.
func (c *Config) SlotCount() int { return c.WorkerCount * c.SlotsPerWorker }

// Speed returns the seconds of work that one slot of worker completes per second.
func (c *Config) Speed(worker int) float64 {
	if len(c.Speeds) == 0 {
		return 1
	}
	return c.Speeds[worker%len(c.Speeds)]
}

// SpeedRange returns the speeds of the slowest and the fastest worker.
func (c *Config) SpeedRange() (minSpeed, maxSpeed float64) {
	if len(c.Speeds) == 0 {
		return 1, 1
	}
	assignedSpeeds := c.Speeds[:min(len(c.Speeds), c.WorkerCount)]
	return slices.Min(assignedSpeeds), slices.Max(assignedSpeeds)
}

// ComputeCapacity returns the seconds of work that all slots together complete per second.
func (c *Config) ComputeCapacity() float64 {
	speedSum := 0.0
	for worker := range c.WorkerCount {
		speedSum += c.Speed(worker)
	}
	return speedSum * float64(c.SlotsPerWorker)
}

// scaleRuntime converts a runtime at speed 1 to the runtime on worker.
func (c *Config) scaleRuntime(worker int32, runtime sim.Time) sim.Time {
	if len(c.Speeds) == 0 {
		return runtime
	}
	return sim.Seconds(runtime.Seconds() / c.Speed(int(worker)))
}

// GetLaneRange returns the lanes of the slots of the workers in [firstWorker, endWorker).
func (c *Config) GetLaneRange(firstWorker, endWorker int) sim.Range {
	return sim.Range{Lo: int32(firstWorker * c.SlotsPerWorker), Hi: int32(endWorker * c.SlotsPerWorker)}
}
