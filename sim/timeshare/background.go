package timeshare

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/timeshare/reason"
)

// A backgroundTracker determines when background jobs end, because they have no finite runtime.
type backgroundTracker struct {
	// runningJobs lists the running background jobs in start order.
	runningJobs []*Job
	// activeForegroundCount is the number of waiting and running foreground jobs.
	activeForegroundCount int
	// foregroundSubmitTime is the latest submit time of a foreground job found by lookahead or injected by Submit.
	foregroundSubmitTime sim.Time
	// isForegroundExhausted is true if the remaining workload was found to contain no foreground job.
	isForegroundExhausted bool
	endedProgress         backgroundProgress
}

// backgroundProgress contains the numerator and the denominator of the background_progress metric.
type backgroundProgress struct{ computeSeconds, elapsedSeconds float64 }

// addJob adds computeSeconds, and the process-seconds from the submit time of job to now.
func (p *backgroundProgress) addJob(job *Job, computeSeconds float64, now sim.Time) {
	p.computeSeconds += computeSeconds
	p.elapsedSeconds += float64(job.Nodes()) * (now - job.Submit()).Seconds()
}

func (t *backgroundTracker) Clone() backgroundTracker {
	trackerCopy := *t
	trackerCopy.runningJobs = slices.Clone(t.runningJobs)
	return trackerCopy
}

// selectJobToEnd returns the most recently started background job if only background jobs are running, and either a
// foreground job is waiting or no foreground job will arrive. Otherwise it returns nil. runningCount is the number of
// all running jobs.
func (t *backgroundTracker) selectJobToEnd(core *sim.Core, runningCount int) (*Job, reason.EndCause) {
	if len(t.runningJobs) == 0 || runningCount > len(t.runningJobs) {
		return nil, reason.WorkFinished
	}
	newestJob := t.runningJobs[len(t.runningJobs)-1]
	switch {
	case t.activeForegroundCount > 0:
		return newestJob, reason.EvictedForForeground
	case t.hasFutureForegroundJob(core):
		return nil, reason.WorkFinished
	default:
		return newestJob, reason.NoForegroundJobs
	}
}

// hasFutureForegroundJob reports whether a foreground job will arrive. It reads ahead in a clone of the workload,
// and caches the result.
func (t *backgroundTracker) hasFutureForegroundJob(core *sim.Core) bool {
	if t.foregroundSubmitTime > core.Now() {
		return true
	}
	if t.isForegroundExhausted {
		return false
	}
	var job sim.Job
	for workload := core.Workload.Clone(); workload.PeekSubmitTime() != sim.Never; {
		submitTime := workload.PeekSubmitTime()
		err := workload.ReadJob(&job)
		// An unreadable job counts as foreground, so that the run reaches it and reports the error.
		if err != nil || !IsBackgroundJob(&job) {
			t.foregroundSubmitTime = submitTime
			return true
		}
	}
	t.isForegroundExhausted = true
	return false
}
