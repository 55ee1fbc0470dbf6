package batch

import (
	"schedlab/sim"
	"schedlab/sim/resource"
)

// A jobHistory describes the earlier runs of a job that has been evicted. It is immutable: each eviction creates a new
// Job with a new history.
type jobHistory struct {
	// spec is the sim.Job of the first run, to which all events point.
	spec            *sim.Job
	evictionTime    sim.Time
	preemptionCount int
	// lostRunTime is the duration of the runs whose work was lost.
	lostRunTime sim.Time
	// progress is nil if the job restarts from zero.
	progress *jobProgress
}

// jobProgress is the preserved work of a checkpointed or suspended job.
type jobProgress struct {
	firstStart sim.Time
	// runTime is the duration of the runs since firstStart, and nodeSeconds their usage.
	runTime     sim.Time
	nodeSeconds float64
	// workTime is the completed part of a rigid job's runtime. remainingFraction is the remainder of an elastic job's
	// work.
	workTime          sim.Time
	remainingFraction float64
	// pause precedes the work of the next run. addedTime is the sum of the checkpoint costs, which extend the limit.
	pause, addedTime sim.Time
	// suspension is nil for a checkpointed job.
	suspension *suspension
}

// A suspension is the allocation state of a suspended job. The job resumes on placement; retainedPlacement remains
// allocated until then.
type suspension struct{ placement, retainedPlacement *resource.Placement }

// emptyProgress is the progress of a job that starts from zero.
var emptyProgress = jobProgress{remainingFraction: 1}

func (j *Job) hasProgress() bool { return j.history != nil && j.history.progress != nil }

func (j *Job) getProgress() *jobProgress {
	if j.hasProgress() {
		return j.history.progress
	}
	return &emptyProgress
}

// AttainedTime is the total duration of the job's earlier runs whose progress was preserved.
func (j *Job) AttainedTime() sim.Time { return j.getProgress().runTime }

// PreemptionCount is the number of times that the job has been preempted.
func (j *Job) PreemptionCount() int {
	if j.history == nil {
		return 0
	}
	return j.history.preemptionCount
}

// IsSuspended reports whether the job waits to resume on its nodes.
func (j *Job) IsSuspended() bool { return j.getProgress().suspension != nil }

// SuspendedPlacement returns the placement on which a suspended job resumes, and the subset that remains allocated to
// the job. Both are nil for any other job.
func (j *Job) SuspendedPlacement() (placement, retainedPlacement *resource.Placement) {
	if suspension := j.getProgress().suspension; suspension != nil {
		return suspension.placement, suspension.retainedPlacement
	}
	return nil, nil
}

// getWaitingSince returns the time at which the job last began to wait.
func (j *Job) getWaitingSince() sim.Time {
	if j.history == nil {
		return j.spec.Submit
	}
	return j.history.evictionTime
}

// computePriorRunTime returns the duration of all earlier runs of the job.
func (j *Job) computePriorRunTime() sim.Time {
	if j.history == nil {
		return 0
	}
	return j.history.lostRunTime + j.AttainedTime()
}

// buildSuccessor returns the waiting Job that results from an eviction at now. lastRunTime is the duration of the
// evicted run. If progress is nil, that run and all earlier work are lost.
func (j *Job) buildSuccessor(now, lastRunTime sim.Time, progress *jobProgress, config *Config) *Job {
	history := &jobHistory{spec: j.getSpec()}
	if j.history != nil {
		*history = *j.history
	}
	history.evictionTime, history.progress = now, progress
	if progress == nil {
		history.lostRunTime += j.AttainedTime() + lastRunTime
	}
	successor := new(*j.origin)
	successor.origin, successor.history = successor, history
	successor.setSize(successor.nodeCount, config)
	return successor
}

// computeProgress returns the preserved progress if the job stops at now, and restarts with the overhead restartCost.
func (a *Allocation) computeProgress(now, restartCost sim.Time, config *Config) *jobProgress {
	progress := *a.Job.getProgress()
	if !a.Job.hasProgress() {
		progress.firstStart = a.startTime
	}
	progress.runTime += now - a.startTime
	progress.nodeSeconds = a.computeNodeSeconds(now, config)
	progress.workTime += max(now-a.resumeTime, 0)
	progress.remainingFraction = a.RemainingFraction(now)
	progress.pause = max(a.resumeTime-now, 0) + restartCost
	progress.addedTime += restartCost
	progress.suspension = nil
	return &progress
}

// buildTermination returns the termination of a job that ends in finalState after this run.
func (a *Allocation) buildTermination(finalState sim.State) sim.Termination {
	termination := sim.Termination{State: finalState, Start: a.startTime}
	if history := a.Job.history; history != nil {
		termination.LostRunTime = history.lostRunTime
		if progress := history.progress; progress != nil {
			termination.Start = progress.firstStart
			termination.PreemptedTime = a.startTime - progress.firstStart - progress.runTime
		}
	}
	return termination
}
