package explain

import (
	"cmp"

	"schedlab/sim"
	"schedlab/sim/cpu"
	"schedlab/sim/view"
)

// jobAttributes are the columns of a process in the job tables.
var jobAttributes = []view.JobAttribute{
	{Key: "burst", GetDuration: func(job *sim.Job) sim.Time { return job.Runtime }},
	{Key: "deadline", GetDuration: getRelativeDeadline},
	{Key: "nice", GetNumber: func(job *sim.Job) float64 { return float64(getProgram(job).Nice) }},
	{Key: "tickets", GetNumber: func(job *sim.Job) float64 { return float64(getProgram(job).Tickets) }},
}

// emptyProgram is the Program of every job without a cpu.Program detail.
var emptyProgram cpu.Program

func getProgram(job *sim.Job) *cpu.Program {
	if program, isProgram := job.Detail.(*cpu.Program); isProgram {
		return program
	}
	return &emptyProgram
}

// getRelativeDeadline returns the time from the submission of job to its deadline, or 0 if job has no deadline.
func getRelativeDeadline(job *sim.Job) sim.Time {
	return cmp.Or(getProgram(job).Deadline, getProgram(job).Period)
}
