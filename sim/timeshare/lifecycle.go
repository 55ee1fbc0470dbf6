package timeshare

import (
	"schedlab/sim"
	"schedlab/sim/timeshare/reason"
)

// scheduleJobs ends the finished jobs, admits the arrivals that are due, and runs the policy. It repeats the pass
// after each background job that it ends.
func (m *Machine) scheduleJobs() error {
	for _, job := range m.cluster.finishedJobs {
		m.endRunningJob(job, reason.WorkFinished)
	}
	m.cluster.finishedJobs = m.cluster.finishedJobs[:0]
	for m.NextArrivalTime() <= m.Now() {
		if err := m.admitArrival(); err != nil {
			return err
		}
	}
	for {
		if err := m.host.runPass(m); err != nil {
			return err
		}
		job, cause := m.background.selectJobToEnd(&m.Core, len(m.jobs.runningJobs))
		if job == nil {
			m.host.nextPassTime = min(m.NextArrivalTime(), m.host.wakeTime)
			return nil
		}
		m.endRunningJob(m.jobs.runningJobs[job], cause)
	}
}

// admitArrival appends the next arrival to the wait queue, or rejects the job if its program or node count is invalid.
func (m *Machine) admitArrival() error {
	job := new(Job)
	if err := m.PopArrival(&job.spec); err != nil {
		return err
	}
	m.window.firstArrivalTime = min(m.window.firstArrivalTime, m.Now())
	job.program, _ = job.spec.Detail.(*Program)
	nodeCount := len(m.cluster.nodes)
	if job.program == nil || job.program.Granularity <= 0 || job.Nodes() < 1 || job.Nodes() > nodeCount {
		m.EndJob(&job.spec, sim.Termination{State: sim.Rejected, Reason: reason.NeverFits{MachineNodeCount: nodeCount}})
		return nil
	}
	if !job.IsBackground() {
		m.background.activeForegroundCount++
	}
	m.jobs.waitingJobs = append(m.jobs.waitingJobs, job)
	m.jobs.jobByID.AddElement(job.ID(), job)
	return nil
}

// startHeadJob starts the first waiting job on nodes, which the caller has validated.
func (m *Machine) startHeadJob(nodes sim.NodeSet, startReason sim.Reason) {
	job := m.jobs.waitingJobs[0]
	m.jobs.waitingJobs = m.jobs.waitingJobs[1:]
	runningJob := newRunningJob(Allocation{Job: job, Nodes: nodes}, m.Now())
	m.jobs.runningJobs[job] = runningJob
	if job.IsBackground() {
		m.background.runningJobs = append(m.background.runningJobs, job)
	}
	m.cluster.addJob(runningJob)
	m.EmitEvent(sim.Event{Kind: sim.Started, Job: &job.spec, Lanes: nodes, Reason: startReason})
}

// endRunningJob releases the nodes of runningJob, and ends it in cause.FinalState.
func (m *Machine) endRunningJob(runningJob *runningJob, cause reason.EndCause) {
	job := runningJob.Job
	m.cluster.removeJob(runningJob, cause.FinalState() == sim.Cancelled)
	delete(m.jobs.runningJobs, job)
	m.background.runningJobs = removeElement(m.background.runningJobs, job)
	m.host.endedAllocations = append(m.host.endedAllocations, runningJob.Allocation)
	usage := m.cluster.measureProcesses(runningJob.processes)
	computeUsage := m.buildComputeUsage(runningJob, usage)
	m.RecordUsage(computeUsage)
	m.recordTermination(job, computeUsage.UnitSeconds, sim.Termination{
		State: cause.FinalState(),
		Start: runningJob.startTime,
		Reason: reason.Ended{
			Cause:           cause,
			HasRun:          usage.elapsedTime > 0,
			ComputeFraction: usage.computeFraction(CPUCompute),
			SpinFraction:    usage.computeFraction(CPUSpin),
		},
		ExcludeFromMetrics: job.IsBackground(),
	})
}

// recordTermination updates the counters for job, which was waiting or running, and emits its end event.
func (m *Machine) recordTermination(job *Job, computeSeconds float64, termination sim.Termination) {
	if job.IsBackground() {
		m.background.endedProgress.addJob(job, computeSeconds, m.Now())
	} else {
		m.background.activeForegroundCount--
	}
	m.window.lastEndTime = m.Now()
	m.jobs.jobByID.RemoveElement(job.ID())
	m.EndJob(&job.spec, termination)
}
