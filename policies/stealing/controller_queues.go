package stealing

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch"
)

// controllerQueues models a controller's intake queue and launch queue. Both are FIFO with known service times,
// so a job's completion time is computed when it is enqueued.
type controllerQueues struct {
	// pendingJobs contains the jobs that have not begun to acquire nodes. Its elements are immutable, so clones share
	// them.
	pendingJobs     []pendingJob
	intakeBusyUntil sim.Time
	launchBusyUntil sim.Time
}

type pendingJob struct {
	job       *batch.Job
	intakeEnd sim.Time
}

// A launchInterval is the period during which a controller launches one job.
type launchInterval struct{ startTime, endTime sim.Time }

func (l launchInterval) duration() sim.Time { return l.endTime - l.startTime }

func (q *controllerQueues) Clone() controllerQueues {
	queuesCopy := *q
	queuesCopy.pendingJobs = slices.Clip(q.pendingJobs)
	return queuesCopy
}

func (q *controllerQueues) enqueueIntake(job *batch.Job, now sim.Time, costs controllerCosts) {
	q.intakeBusyUntil = max(q.intakeBusyUntil, now) + costs.intakePerJob
	q.pendingJobs = append(q.pendingJobs, pendingJob{job: job, intakeEnd: q.intakeBusyUntil})
}

func (q *controllerQueues) enqueueLaunch(job *batch.Job, now sim.Time, costs controllerCosts) launchInterval {
	startTime := max(q.launchBusyUntil, now)
	q.launchBusyUntil = min(startTime+sim.Time(job.Nodes())*costs.launchPerNode, sim.MaxSimulationTime+1)
	return launchInterval{startTime: startTime, endTime: q.launchBusyUntil}
}

func (q *controllerQueues) removeJobs(jobs map[*batch.Job]bool) {
	isRemoved := func(entry pendingJob) bool { return jobs[entry.job] }
	if slices.ContainsFunc(q.pendingJobs, isRemoved) {
		q.pendingJobs = slices.DeleteFunc(slices.Clone(q.pendingJobs), isRemoved)
	}
}

// collectWithdrawnJobs returns the set of jobs that were removed from the queue without starting, or nil if there are
// none.
func collectWithdrawnJobs(pass *batch.Pass) (withdrawnJobs map[*batch.Job]bool) {
	for _, departure := range pass.Events().Departures() {
		if departure.Allocation != nil {
			continue
		}
		if withdrawnJobs == nil {
			withdrawnJobs = map[*batch.Job]bool{}
		}
		withdrawnJobs[departure.Job] = true
	}
	return withdrawnJobs
}

// requiresReset reports whether the controllers' state is invalid, and must be rebuilt from the machine's state.
func requiresReset(pass *batch.Pass) bool {
	return pass.Events().IsFirstPass() || pass.Events().IsPlanInvalidated()
}

// listIntakeJobs returns the jobs to enqueue in this pass. It omits a job that requires more nodes than are available;
// a repair causes a reset, which enqueues that job.
func listIntakeJobs(pass *batch.Pass) []*batch.Job {
	jobs := pass.Events().ArrivedJobs()
	if requiresReset(pass) {
		jobs = slices.Collect(pass.Queue())
	}
	if len(jobs) == 0 || pass.CountAvailableNodes() >= pass.NodeCount() {
		return jobs
	}
	isTooLarge := func(job *batch.Job) bool { return job.Nodes() > pass.CountAvailableNodes() }
	return slices.DeleteFunc(slices.Clone(jobs), isTooLarge)
}
