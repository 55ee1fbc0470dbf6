package machines

import (
	"schedlab/sim"
	"schedlab/sim/tasks"
)

// A detailRounder is an Adapter whose jobs have durations in their Detail.
type detailRounder interface {
	roundDetail(job *sim.Job, resolution sim.Time)
}

// RoundJob rounds the runtimes and the limit of job up to a multiple of resolution, which may be 0.
// ComputeMeanWork then returns the rounded work.
func (m *Model) RoundJob(job *sim.Job, resolution sim.Time) {
	if resolution == 0 {
		return
	}
	job.Runtime = job.Runtime.RoundUp(resolution)
	job.Limit = job.Limit.RoundUp(resolution)
	if rounder, ok := m.Adapter.(detailRounder); ok {
		rounder.roundDetail(job, resolution)
	}
}

func (*tasksAdapter) roundDetail(job *sim.Job, resolution sim.Time) {
	if detail := tasks.GetDetail(job); detail.Resolution != resolution {
		detail = new(*detail) // Generated jobs share their Details.
		detail.Resolution = resolution
		job.Detail = detail
	}
}
