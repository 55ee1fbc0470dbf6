package batch

import (
	"maps"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/reason"
)

// dependencyTracker stores the final state of each ended job, and the dependents of the jobs that have not ended.
type dependencyTracker struct {
	finalStates    finalStateLog
	dependentsByID map[string][]*Job
	// unmetCountByJob is the number of unmet dependencies of each waiting job.
	unmetCountByJob map[*Job]int
	// thinkTimers contains the jobs whose dependencies have ended, by the end of their think time. It may contain
	// unregistered jobs, but not as its first entry.
	thinkTimers sim.EventQueue[*Job]
}

func (d *dependencyTracker) cloneTracker() dependencyTracker {
	clonedTracker := dependencyTracker{
		finalStates:     d.finalStates.cloneLog(),
		dependentsByID:  maps.Clone(d.dependentsByID),
		unmetCountByJob: maps.Clone(d.unmetCountByJob),
		thinkTimers:     d.thinkTimers.Clone(),
	}
	for jobID, dependents := range clonedTracker.dependentsByID {
		if cap(dependents) > len(dependents) {
			clonedTracker.dependentsByID[jobID] = slices.Clip(dependents)
		}
	}
	return clonedTracker
}

func (d *dependencyTracker) hasUnmetDependencies(job *Job) bool {
	return len(d.unmetCountByJob) > 0 && d.unmetCountByJob[job] > 0
}

// listUnmetDependencies returns the ids of the dependencies of job that have not ended, with After before AfterAny.
func (d *dependencyTracker) listUnmetDependencies(job *Job) []string {
	hasEnded := func(jobID string) bool { return d.finalStates.findState(jobID).IsFinal() }
	return slices.DeleteFunc(slices.Concat(job.detail.After, job.detail.AfterAny), hasEnded)
}

// registerJob records the dependencies of a new job. If a dependency has already failed, it returns the cancellation
// reason.
func (d *dependencyTracker) registerJob(job *Job) sim.Reason {
	if len(job.detail.After)+len(job.detail.AfterAny) == 0 {
		return nil
	}
	for _, jobID := range job.detail.After {
		if finalState := d.finalStates.findState(jobID); finalState.IsFinal() && finalState != sim.Completed {
			return reason.DependencyFailed{JobID: jobID, State: finalState}
		}
	}
	if d.unmetCountByJob == nil {
		d.dependentsByID, d.unmetCountByJob = map[string][]*Job{}, map[*Job]int{}
	}
	for _, jobID := range d.listUnmetDependencies(job) {
		d.dependentsByID[jobID] = append(d.dependentsByID[jobID], job)
		d.unmetCountByJob[job]++
	}
	return nil
}

func (d *dependencyTracker) unregisterJob(job *Job) {
	delete(d.unmetCountByJob, job)
	d.discardStoppedTimers()
}

// recordEnd records the final state of jobID, and removes and returns its dependents.
func (d *dependencyTracker) recordEnd(jobID string, finalState sim.State, now sim.Time) []*Job {
	d.finalStates.appendEnding(jobID, jobEnding{state: finalState, time: now})
	if len(d.dependentsByID) == 0 {
		return nil
	}
	dependents := d.dependentsByID[jobID]
	delete(d.dependentsByID, jobID)
	return dependents
}

// satisfyDependency counts one dependency of job as met.
func (d *dependencyTracker) satisfyDependency(job *Job) {
	d.unmetCountByJob[job]--
	if d.unmetCountByJob[job] == 0 {
		d.unregisterJob(job)
	}
}
