// Package cpu simulates the CPU scheduling of operating systems courses: processes alternate CPU bursts and I/O,
// and one ready queue, whose discipline is a runqueue.Queue, serves all CPUs.
package cpu

import (
	"fmt"
	"strconv"

	"schedlab/sim"
	"schedlab/sim/format"
)

// Size limits of the machine.
const (
	MaxCPUs = 1024
	// MaxReleases is the maximum number of jobs that the periodic tasks release together.
	MaxReleases = 1_000_000
	// MaxDispatches is the maximum number of times that one process is dispatched.
	MaxDispatches = 50_000_000
	// MaxTickets is the maximum ticket count, which ensures a positive stride (10000 ÷ tickets).
	MaxTickets = 10_000
)

// Config contains the parameters of a Machine.
type Config struct {
	CPUCount          int
	ContextSwitchTime sim.Time
	// HasOneDevice is true if I/O requests are served sequentially in FIFO order, and false if they are served in
	// parallel.
	HasOneDevice bool
	// Horizon is the time before which periodic tasks release jobs, or 0 for the hyperperiod.
	Horizon sim.Time
}

// A Program is the sim.Detail of a process. The job's Runtime is the sum of its CPU bursts.
type Program struct {
	// Bursts alternates CPU and I/O times. If it is nil, the process performs IOTime of I/O after each IOInterval of
	// CPU time.
	Bursts             []sim.Time
	IOInterval, IOTime sim.Time
	Nice, Tickets      int
	// Period, Deadline and TimeSlice are 0 if unset. Deadline is relative to the submit time.
	Period, Deadline, TimeSlice sim.Time
	// ReleaseCount is the number of jobs that a periodic task releases, or 0 to release them up to the horizon.
	ReleaseCount int
	// TaskID is the id of the periodic task that released the job.
	TaskID string
	// InputIndex is the job's position in the list of jobs plus 1, or 0 if it is not in that list.
	InputIndex int
}

// FormatSize implements sim.Detail.
func (*Program) FormatSize(*sim.Job) string { return "1" }

// RuntimeName implements view.RuntimeLabeler.
func (*Program) RuntimeName() string { return "CPU time" }

// IsPeriodicTask reports whether the job expands to several releases.
func (p *Program) IsPeriodicTask() bool { return p.Period > 0 && p.ReleaseCount != 1 }

// getCPUBurst returns the length of the CPU burst at burstIndex, for a process with remainingCPUTime in total.
func (p *Program) getCPUBurst(burstIndex int, remainingCPUTime sim.Time) sim.Time {
	switch {
	case p.Bursts != nil:
		return p.Bursts[2*burstIndex]
	case p.IOInterval > 0:
		return min(p.IOInterval, remainingCPUTime)
	}
	return remainingCPUTime
}

// getIOBurst returns the I/O time that follows the CPU burst at burstIndex.
func (p *Program) getIOBurst(burstIndex int) sim.Time {
	if p.Bursts != nil {
		return p.Bursts[2*burstIndex+1]
	}
	return p.IOTime
}

// GetProgram returns the Program of a job of this machine.
func GetProgram(job *sim.Job) *Program { return job.Detail.(*Program) }

// ExpandPeriodicTasks replaces each periodic task in jobs by its releases ID.0, ID.1, … before horizon.
// A horizon of 0 means the hyperperiod.
func ExpandPeriodicTasks(jobs []sim.Job, horizon sim.Time) ([]sim.Job, error) {
	if horizon == 0 {
		horizon = computeHyperperiod(jobs)
	}
	var expandedJobs []sim.Job
	totalReleaseCount := 0
	for _, job := range jobs {
		program := *GetProgram(&job)
		if !program.IsPeriodicTask() {
			expandedJobs = append(expandedJobs, job)
			continue
		}
		taskReleaseCount := program.ReleaseCount
		if taskReleaseCount == 0 {
			taskReleaseCount = int(min((horizon-job.Submit+program.Period-1)/program.Period, MaxReleases+1))
		}
		totalReleaseCount += taskReleaseCount
		switch {
		case taskReleaseCount <= 0:
			return nil, fmt.Errorf("job %.60q: submit=%v is not before the horizon, %v; raise machine.horizon",
				job.ID, job.Submit, horizon)
		case totalReleaseCount > MaxReleases ||
			float64(taskReleaseCount)*float64(program.Period) > float64(sim.MaxInputTime):
			return nil, fmt.Errorf("the periodic tasks release more than %s jobs, or run for over 1000 years, before "+
				"the horizon, which defaults to the hyperperiod; set a smaller machine.horizon",
				format.GroupThousands(MaxReleases))
		}
		program.TaskID, program.ReleaseCount = job.ID, 1
		for releaseIndex := range taskReleaseCount {
			release := job
			release.ID = job.ID + "." + strconv.Itoa(releaseIndex)
			release.Submit += sim.Time(releaseIndex) * program.Period
			release.Detail = &program
			expandedJobs = append(expandedJobs, release)
		}
	}
	return expandedJobs, nil
}

// computeHyperperiod returns the least common multiple of the periods, saturated at sim.MaxSimulationTime.
func computeHyperperiod(jobs []sim.Job) sim.Time {
	hyperperiod := sim.Microsecond
	for i := range jobs {
		program := GetProgram(&jobs[i])
		if !program.IsPeriodicTask() {
			continue
		}
		divisor, remainder := hyperperiod, program.Period
		for remainder != 0 {
			divisor, remainder = remainder, divisor%remainder
		}
		if hyperperiod/divisor > sim.MaxSimulationTime/program.Period {
			return sim.MaxSimulationTime
		}
		hyperperiod = hyperperiod / divisor * program.Period
	}
	return hyperperiod
}
