package batch

import (
	"fmt"
	"math"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
)

// maxPlannedDuration is the time limit of a job that never ends. Added to any simulation time, it does not overflow.
const maxPlannedDuration = sim.Never - 1

// A Job is a policy's view of a job, which excludes its real runtime. It is immutable, so clones share it.
type Job struct {
	spec   sim.Job
	detail *Detail
	// origin is the Job that is stored in the queue. Resizer.SizeJob and WithEstimate return variants of it.
	origin *Job
	// history is nil unless the job has been evicted.
	history   *jobHistory
	nodeCount int
	// limit is the duration for which the machine validates a start. estimate is the duration that the policy uses in
	// plans.
	limit, estimate sim.Time
	partition       uint8
}

// initialize derives the other fields from j.spec.
func (j *Job) initialize(config *Config) {
	j.origin, j.detail = j, &emptyDetail
	if detail, ok := j.spec.Detail.(*Detail); ok {
		j.detail = detail
	}
	j.setSize(j.spec.Nodes, config)
	j.partition = config.findPartition(j)
	if j.nodeCount > config.Nodes && j.MinNodes() <= config.Nodes {
		j.setSize(config.Nodes, config)
	}
}

func (j *Job) setSize(nodeCount int, config *Config) {
	j.nodeCount, j.limit = nodeCount, j.computeUserLimit(nodeCount)
	if j.limit == 0 {
		j.limit = min(j.computeStartupTime(nodeCount, config)+j.computeRemainingRuntime(nodeCount), maxPlannedDuration)
	}
	if j.limit == 0 {
		j.limit = sim.Second
	}
	j.estimate = j.limit
}

// withSize returns a variant of the job that starts on nodeCount nodes.
func (j *Job) withSize(nodeCount int, config *Config) *Job {
	if nodeCount == j.nodeCount {
		return j
	}
	variant := *j
	variant.setSize(nodeCount, config)
	return &variant
}

func (j *Job) validateSize(nodeCount int) error {
	switch {
	case nodeCount >= j.MinNodes() && nodeCount <= j.MaxNodes():
		return nil
	case j.MinNodes() == j.MaxNodes():
		return fmt.Errorf("job %s is rigid: its size is %d, and cannot be %d", j.ID(), j.MinNodes(), nodeCount)
	}
	return fmt.Errorf("job %s runs at sizes from %d to %d, not at %d", j.ID(), j.MinNodes(), j.MaxNodes(), nodeCount)
}

// computeRuntime returns the real runtime on nodeCount nodes.
func (j *Job) computeRuntime(nodeCount int) sim.Time {
	if j.detail.Curve != nil {
		return j.detail.Curve.ComputeRuntime(nodeCount)
	}
	return j.spec.Runtime
}

// computeRemainingRuntime returns computeRuntime(nodeCount) minus the job's preserved progress.
func (j *Job) computeRemainingRuntime(nodeCount int) sim.Time {
	runtime := j.computeRuntime(nodeCount)
	switch {
	case !j.hasProgress() || runtime >= sim.Never:
		return runtime
	case j.detail.Curve == nil:
		return runtime - j.history.progress.workTime
	}
	return sim.Time(math.Round(j.history.progress.remainingFraction * float64(runtime)))
}

// computeStartupTime returns the time from a start on nodeCount nodes to the beginning of the work.
func (j *Job) computeStartupTime(nodeCount int, config *Config) sim.Time {
	if j.hasProgress() {
		return j.history.progress.pause
	}
	return config.Startup.Interpolate(nodeCount)
}

// computeUserLimit returns the remainder of the user's time limit for a start on nodeCount nodes, or 0 if there is no
// limit.
func (j *Job) computeUserLimit(nodeCount int) sim.Time {
	limit := j.computeTotalLimit(nodeCount)
	if limit == 0 || !j.hasProgress() {
		return limit
	}
	progress := j.history.progress
	if j.detail.LimitScales {
		margin := limit - j.computeRuntime(nodeCount)
		return max(progress.pause+j.computeRemainingRuntime(nodeCount)+margin, sim.Microsecond)
	}
	return max(limit+progress.addedTime-progress.runTime, sim.Microsecond)
}

// computeTotalLimit returns the user's time limit of the entire job on nodeCount nodes, or 0 if there is none.
func (j *Job) computeTotalLimit(nodeCount int) sim.Time {
	if !j.detail.LimitScales || j.spec.Limit == 0 || nodeCount == j.spec.Nodes {
		return j.spec.Limit
	}
	scale := sim.DivideOrZero(float64(j.computeRuntime(nodeCount)), float64(j.spec.Runtime))
	return max(sim.Seconds(j.spec.Limit.Seconds()*scale), sim.Microsecond)
}

func (j *Job) getRequest() profile.Request {
	return profile.Request{Nodes: j.nodeCount, CountByType: j.detail.CountByType}
}

// getSpec returns the sim.Job that events and spans point to. It is the same for all variants and successors.
func (j *Job) getSpec() *sim.Job {
	if j.history != nil {
		return j.history.spec
	}
	return &j.origin.spec
}

func compareArrival(a, b *Job) int { return a.spec.Index - b.spec.Index }

// ID identifies the job in commands and reasons.
func (j *Job) ID() string { return j.spec.ID }

// User is the user who submitted the job.
func (j *Job) User() string { return j.spec.User }

// Index is the arrival order, from 0.
func (j *Job) Index() int { return j.spec.Index }

// Submit is the submit time.
func (j *Job) Submit() sim.Time { return j.spec.Submit }

// Priority is the job's priority. A greater value is a higher priority.
func (j *Job) Priority() float64 { return j.spec.Priority }

// Nodes is the node count with which the job would start.
func (j *Job) Nodes() int { return j.nodeCount }

// Estimate is the duration that plans use: the time limit or, if the job has no limit, its startup time plus its
// runtime. For a job with preserved progress after a preemption, it is the remainder. WithEstimate overrides it.
func (j *Job) Estimate() sim.Time { return j.estimate }

// Curve is the speedup curve, or nil for a rigid job.
func (j *Job) Curve() *SpeedupCurve { return j.detail.Curve }

// RebalanceTime is the job's own contribution to the pause of each resize.
func (j *Job) RebalanceTime() sim.Time { return j.detail.RebalanceTime }

// MinNodes is the minimum node count on which the job can run.
func (j *Job) MinNodes() int {
	if j.detail.Curve != nil {
		return j.detail.Curve.Min
	}
	return j.spec.Nodes
}

// MaxNodes is the maximum node count on which the job can run.
func (j *Job) MaxNodes() int {
	if j.detail.Curve != nil {
		return j.detail.Curve.Max
	}
	return j.spec.Nodes
}

// FixedLimit is the time limit if it is independent of the node count, and otherwise 0.
func (j *Job) FixedLimit() sim.Time {
	if j.detail.LimitScales {
		return 0
	}
	return j.spec.Limit
}

// WithEstimate returns a variant of the job that is planned for the duration estimate. Its time limit is unchanged.
func (j *Job) WithEstimate(estimate sim.Time) *Job {
	variant := *j
	variant.estimate = min(max(estimate, sim.Microsecond), sim.MaxSimulationTime)
	return &variant
}

// HasCustomEstimate reports whether WithEstimate has set an estimate that differs from the time limit.
func (j *Job) HasCustomEstimate() bool { return j.estimate != j.limit }
