package tasks

import (
	"slices"

	"schedlab/sim"
)

// MaxReplicas is the maximum number of workers that store the input data of one task.
const MaxReplicas = 100

// Locality is the distance between a task copy and its input.
type Locality uint8

// Values of Locality, in ascending order of distance.
const (
	Local     Locality = iota // the worker stores the input, or the task has no input
	RackLocal                 // another worker of the same rack stores the input
	Remote
)

func (l Locality) String() string { return [...]string{"local", "rack-local", "remote"}[l] }

// A Topology groups the workers in racks, and defines the cost of reading input from another worker.
type Topology struct {
	// RackCount is 0 if there are no racks. All input of other workers is then remote.
	RackCount int
	// RackSlowdown and RemoteSlowdown are runtime multipliers. A value of 0 is equivalent to 1.
	RackSlowdown, RemoteSlowdown float64
}

// GetSlowdown returns the runtime multiplier for locality.
func (t *Topology) GetSlowdown(locality Locality) float64 {
	return max([...]float64{1, t.RackSlowdown, t.RemoteSlowdown}[locality], 1)
}

// GetRack returns the rack of worker. Racks are consecutive ranges of workers whose sizes differ by at most 1.
func (c *Config) GetRack(worker int32) int { return int(worker) * c.RackCount / c.WorkerCount }

// GetFirstWorker returns the lowest worker index in rack, or WorkerCount if rack is RackCount.
func (c *Config) GetFirstWorker(rackIndex int) int {
	return (rackIndex*c.WorkerCount + c.RackCount - 1) / c.RackCount
}

// ComputeLocality returns the locality on worker of a task whose input is on inputWorkers.
func (c *Config) ComputeLocality(inputWorkers []int32, worker int32) Locality {
	if len(inputWorkers) == 0 || slices.Contains(inputWorkers, worker) {
		return Local
	}
	isInRack := func(inputWorker int32) bool { return c.GetRack(inputWorker) == c.GetRack(worker) }
	if c.RackCount > 0 && slices.ContainsFunc(inputWorkers, isInRack) {
		return RackLocal
	}
	return Remote
}

// An Input specifies the location of the input data of a job's tasks. The zero value denotes no input data.
type Input struct {
	// ReplicaCount, if positive, is the number of distinct random workers that store each task's input.
	ReplicaCount int
	// WorkersByTask, if not nil, lists the workers explicitly.
	WorkersByTask [][]int32
}

// IsPresent reports whether the tasks have input.
func (in *Input) IsPresent() bool { return in.ReplicaCount > 0 || in.WorkersByTask != nil }

// appendWorkers appends the workers that store the input of task to the empty slice workers. The result is a pure
// function of the arguments, so it is the same under every policy.
func (in *Input) appendWorkers(workers []int32, seed uint64, task int32, workerCount int) []int32 {
	if in.WorkersByTask != nil {
		return append(workers, in.WorkersByTask[task]...)
	}
	const replicaStreamIndex = 1 << 40 // This exceeds the stream index of every runtime sample.
	randStream := sim.NewRandStream(seed, "").Fork(replicaStreamIndex + uint64(task))
	for len(workers) < min(in.ReplicaCount, workerCount) {
		if worker := int32(randStream.IntN(workerCount)); !slices.Contains(workers, worker) {
			workers = append(workers, worker)
		}
	}
	return workers
}

// computeLocality returns the locality of a task copy.
func (s *machineState) computeLocality(entry *entry) Locality {
	record := s.jobs.readByID(entry.recordID)
	if !record.detail.Input.IsPresent() {
		return Local
	}
	var workerBuffer [8]int32
	inputWorkers := record.detail.Input.appendWorkers(workerBuffer[:0], record.seed, entry.task, s.config.WorkerCount)
	return s.config.ComputeLocality(inputWorkers, entry.worker)
}

// LocalityCounts contains the number of finished tasks with input, indexed by the Locality of the finished copy.
type LocalityCounts [Remote + 1]int

// Total returns the number of finished tasks with input.
func (c LocalityCounts) Total() int { return c[Local] + c[RackLocal] + c[Remote] }

// ComputeFraction returns the fraction of the tasks that had locality.
func (c LocalityCounts) ComputeFraction(locality Locality) float64 {
	return sim.DivideOrZero(float64(c[locality]), float64(c.Total()))
}

func (c LocalityCounts) computeMetrics(config *Config) (metrics sim.Metrics) {
	if !config.HasInputs && c.Total() == 0 {
		return nil
	}
	metrics = sim.Metrics{
		{Name: "local_fraction", Value: c.ComputeFraction(Local), Unit: sim.Fraction, Direction: sim.Maximize},
	}
	if config.RackCount > 0 {
		metrics = append(metrics, sim.Metric{
			Name: "rack_local_fraction", Value: c.ComputeFraction(RackLocal), Unit: sim.Fraction,
			Direction: sim.Neutral,
		})
	}
	return metrics
}
