package replay

import (
	"iter"

	"schedlab/sim"
)

// A jobCursor reads the jobs of Player.Jobs in arrival order. It reads the workload again, so that the Player need not
// retain the jobs.
type jobCursor struct {
	player    *Player
	workload  sim.Workload
	nextIndex int
	// workloadJob is the storage of the last job that was read from workload.
	workloadJob sim.Job
}

func (p *Player) newJobCursor() *jobCursor {
	return &jobCursor{player: p, workload: p.scenario.NewWorkload()}
}

// readJob returns the next job, which is valid until the next call, with its times. It returns nil after the last job
// that has arrived.
func (c *jobCursor) readJob() (*sim.Job, JobTimes) {
	if c.nextIndex >= len(c.player.jobs) {
		return nil, JobTimes{}
	}
	jobIndex, jobTimes := c.nextIndex, c.player.jobs[c.nextIndex]
	c.nextIndex++
	// At equal submit times, workload jobs arrive before jobs submitted by commands.
	if c.workload.PeekSubmitTime() > jobTimes.Submit {
		return c.player.FindSubmittedJob(jobTimes.Submit, func(job *sim.Job) bool { return job.Index == jobIndex }),
			jobTimes
	}
	if c.workload.ReadJob(&c.workloadJob) != nil {
		return nil, JobTimes{} // An invalid job ends the run before it arrives, so this does not occur.
	}
	c.workloadJob.Index = jobIndex
	return &c.workloadJob, jobTimes
}

// IterateJobs yields each job of Jobs with its times, in arrival order. A job is valid only until the next iteration.
func (p *Player) IterateJobs() iter.Seq2[*sim.Job, JobTimes] {
	return func(yield func(*sim.Job, JobTimes) bool) {
		cursor := p.newJobCursor()
		for {
			if job, jobTimes := cursor.readJob(); job == nil || !yield(job, jobTimes) {
				return
			}
		}
	}
}
