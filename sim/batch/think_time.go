package batch

import (
	"slices"

	"schedlab/sim"
)

// computeThinkEnd returns the end of the think time of job. All its dependencies must have ended.
func (d *dependencyTracker) computeThinkEnd(job *Job) sim.Time {
	var lastEnd sim.Time
	for _, jobID := range slices.Concat(job.detail.After, job.detail.AfterAny) {
		lastEnd = max(lastEnd, d.finalStates.findEnding(jobID).time)
	}
	return lastEnd + job.detail.ThinkTime
}

// startThinkTimer counts the think time of job as an additional unmet dependency, if all its other dependencies have
// ended.
func (d *dependencyTracker) startThinkTimer(job *Job, now sim.Time) {
	if job.detail.ThinkTime == 0 || len(job.detail.After)+len(job.detail.AfterAny) == 0 || d.hasUnmetDependencies(job) {
		return
	}
	if expiryTime := d.computeThinkEnd(job); expiryTime > now {
		d.thinkTimers.Add(expiryTime, job)
		d.unmetCountByJob[job] = 1
	}
}

// discardStoppedTimers removes the earliest think timers while their jobs have been unregistered.
func (d *dependencyTracker) discardStoppedTimers() {
	for d.thinkTimers.Len() > 0 && !d.hasUnmetDependencies(d.thinkTimers.Peek()) {
		d.thinkTimers.Pop()
	}
}

// getNextExpiry returns the expiry time of the next think timer, or Never.
func (d *dependencyTracker) getNextExpiry() sim.Time { return d.thinkTimers.NextTime() }

// expireThinkTimer releases the job whose think time ends first.
func (c admissionController) expireThinkTimer() {
	dependencies := &c.machine.jobs.dependencies
	job := dependencies.thinkTimers.Peek()
	dependencies.unregisterJob(job)
	c.reevaluateJob(job)
}
