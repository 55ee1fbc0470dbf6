package tasks

import (
	"schedlab/sim"
	"schedlab/sim/format"
)

// Detail contains the job fields that are specific to the tasks machine.
type Detail struct {
	// TaskCount is the number of tasks. The job completes when RequiredCount of them have finished.
	TaskCount, RequiredCount int
	// Runtimes contains a single runtime for all tasks, or a runtime per task. If Runtimes is nil, runtimes are sampled
	// from Distribution.
	Runtimes     []sim.Time
	Distribution sim.Distribution
	// SharesSample is true if all tasks use the same sample of Distribution.
	SharesSample bool
	// GeneratorIndex is the job's index in its generator. It determines the position in a cyclic Distribution.
	GeneratorIndex int
	// Resolution, if positive, is the granularity to which each runtime is rounded up.
	Resolution sim.Time
	// Estimates contains a single estimate for all tasks, or an estimate per task. If Estimates is nil, the estimate is
	// the mean actual runtime.
	Estimates []sim.Time
	// Graph is nil if the tasks have no dependencies.
	Graph *Graph
	Input Input
	// Scheduler names the job's scheduler, and DecisionTime is the fixed cost of each attempt to place its tasks.
	Scheduler    string
	DecisionTime sim.Time
}

// GetDetail returns job.Detail. If that is not a *Detail, it returns job.Nodes tasks, each with runtime job.Runtime.
func GetDetail(job *sim.Job) *Detail {
	if detail, ok := job.Detail.(*Detail); ok {
		return detail
	}
	taskCount := min(max(job.Nodes, 1), MaxTasks)
	return &Detail{TaskCount: taskCount, RequiredCount: taskCount, Runtimes: []sim.Time{job.Runtime}}
}

// FormatSize implements sim.Detail.
func (d *Detail) FormatSize(*sim.Job) string {
	if d.HasOptionalTasks() {
		return format.GroupThousands(d.RequiredCount) + " of " + format.GroupThousands(d.TaskCount)
	}
	return format.FormatCount(d.TaskCount, "task")
}

// RuntimeName implements view.RuntimeLabeler.
func (d *Detail) RuntimeName() string {
	if d.TaskCount > 1 {
		return "longest task"
	}
	return "runtime"
}

// HasOptionalTasks reports whether the job completes before all of its tasks have finished.
func (d *Detail) HasOptionalTasks() bool { return d.RequiredCount < d.TaskCount }

// DependsOnSeed reports whether the runtimes or the replicas are random.
func (d *Detail) DependsOnSeed() bool {
	return d.Runtimes == nil && d.Distribution.IsRandom() || d.Input.ReplicaCount > 0
}

// SampleRuntime returns the runtime of task at speed 1, in the job with the given seed. Each copy of a task has its
// own sampleIndex, from 0. The result is a pure function of the arguments, so it is the same under every policy.
func (d *Detail) SampleRuntime(seed uint64, task, sampleIndex int) sim.Time {
	return d.sampleUnroundedRuntime(seed, task, sampleIndex).RoundUp(d.Resolution)
}

func (d *Detail) sampleUnroundedRuntime(seed uint64, task, sampleIndex int) sim.Time {
	if d.Runtimes != nil {
		return d.Runtimes[min(task, len(d.Runtimes)-1)]
	}
	cycleIndex := d.GeneratorIndex*d.TaskCount + task
	if d.SharesSample {
		task, cycleIndex = 0, d.GeneratorIndex
	}
	randStream := sim.NewRandStream(seed, "").Fork(uint64(task)<<8 | uint64(sampleIndex))
	return min(sim.Seconds(d.Distribution.SampleValue(randStream.Float(), cycleIndex)), sim.MaxInputTime)
}

// ComputeWork returns the sum of the task runtimes for seed, in seconds, and the maximum task runtime.
func (d *Detail) ComputeWork(seed uint64) (totalSeconds float64, maxRuntime sim.Time) {
	if d.SharesSample && d.Runtimes == nil || len(d.Runtimes) == 1 {
		runtime := d.SampleRuntime(seed, 0, 0)
		return float64(d.TaskCount) * runtime.Seconds(), runtime
	}
	for task := range d.TaskCount {
		runtime := d.SampleRuntime(seed, task, 0)
		totalSeconds += runtime.Seconds()
		maxRuntime = max(maxRuntime, runtime)
	}
	return totalSeconds, maxRuntime
}

// ComputeMeanWork returns the expected sum of the task runtimes over all seeds, in seconds.
func (d *Detail) ComputeMeanWork() float64 {
	if d.Runtimes == nil {
		return float64(d.TaskCount) * (d.Distribution.Mean() + d.estimateRoundingBias())
	}
	totalSeconds, _ := d.ComputeWork(0)
	return totalSeconds
}

// estimateRoundingBias returns the seconds that Resolution adds to a sample, averaged over evenly spaced quantiles.
func (d *Detail) estimateRoundingBias() (biasSeconds float64) {
	const quantileCount = 240
	if d.Resolution <= 0 {
		return 0
	}
	for i := range quantileCount {
		probability := (float64(i) + 0.5) / quantileCount
		runtime := min(sim.Seconds(d.Distribution.SampleValue(probability, i)), sim.MaxInputTime)
		biasSeconds += (runtime.RoundUp(d.Resolution) - runtime).Seconds() / quantileCount
	}
	return biasSeconds
}

// ComputeMeanEstimate returns the mean of Estimates or, if Estimates is nil, the mean actual runtime for seed.
func (d *Detail) ComputeMeanEstimate(seed uint64) sim.Time {
	sourceDetail := d
	if d.Estimates != nil {
		sourceDetail = &Detail{TaskCount: d.TaskCount, Runtimes: d.Estimates}
	}
	totalSeconds, _ := sourceDetail.ComputeWork(seed)
	return sim.Seconds(totalSeconds / float64(d.TaskCount))
}
