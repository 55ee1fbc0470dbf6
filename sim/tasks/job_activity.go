package tasks

import (
	"schedlab/sim"
	"schedlab/sim/tasks/reason"
)

// A jobActivity records when a job runs. A job runs while at least one of its task copies executes, and waits at all
// other times between its submit and its end.
type jobActivity struct {
	// startTime is sim.Never until the job's first task executes.
	startTime sim.Time
	// stateTime is the time at which the job entered its current state.
	stateTime sim.Time
	// preemptedTime is the sum of the waiting intervals after startTime that have ended.
	preemptedTime  sim.Time
	executingCount int32
}

// An activityController moves jobs between the states Waiting and Running, and emits the events of those transitions.
type activityController struct{ *machineState }

// beginExecution starts or resumes the job of entry, unless the job is already running.
func (c activityController) beginExecution(entry *entry) {
	record := c.jobs.getByID(entry.recordID)
	activity := &record.activity
	activity.executingCount++
	if record.state != sim.Waiting {
		return
	}
	isFirstStart := activity.startTime == sim.Never
	if isFirstStart {
		activity.startTime = c.Now()
		c.accounting.usage.addJob(record.job)
	} else {
		activity.preemptedTime += c.Now() - activity.stateTime
	}
	c.jobs.setActiveState(entry.recordID, sim.Running, c.Now())
	if c.Sink() == nil {
		return
	}
	event := sim.Event{Kind: sim.Started, Job: record.job, Lanes: c.laneSets.getLaneSet(c.workers.getLane(entry))}
	if isFirstStart {
		event.Reason = reason.Started{Task: entry.task, Worker: entry.worker, Placement: entry.placement}
	} else {
		event.Kind = sim.Resumed
		event.Reason = reason.Resumed{Task: entry.task, Worker: entry.worker,
			RemainingTime: c.computeRemainingTime(entry)}
	}
	c.EmitEvent(event)
}

// endExecution records that entry no longer executes. Another task of its job may start at the same time, so the
// job's state is updated by suspendStalledJobs.
func (c activityController) endExecution(entry *entry) {
	activity := &c.jobs.getByID(entry.recordID).activity
	activity.executingCount--
	if activity.executingCount == 0 {
		c.jobs.stalledIDs = append(c.jobs.stalledIDs, entry.recordID)
	}
}

// reportPreemption emits the preemption of victim by successorJob. The victim's job enters state Waiting if it has no
// other executing task.
func (c activityController) reportPreemption(victim *entry, successorJob *sim.Job) {
	record := c.jobs.getByID(victim.recordID)
	eventKind := sim.Note
	if record.activity.executingCount == 0 && record.job != successorJob {
		eventKind = sim.Preempted
		c.jobs.setActiveState(victim.recordID, sim.Waiting, c.Now())
	}
	if c.Sink() == nil {
		return
	}
	preemptionReason := reason.Preempted{
		Task: victim.task, Worker: victim.worker, RemainingTime: victim.remainingTime, SuccessorID: successorJob.ID,
	}
	if c.host.rules.Discipline == RoundRobin {
		preemptionReason.Quantum = c.host.rules.Quantum
	}
	c.EmitEvent(sim.Event{Kind: eventKind, Job: record.job, Reason: preemptionReason})
}

// suspendStalledJobs moves the running jobs that have no executing task to the waiting list.
func (c activityController) suspendStalledJobs() {
	for _, recordID := range c.jobs.stalledIDs {
		record := c.jobs.getByID(recordID)
		if record.state != sim.Running || record.activity.executingCount > 0 {
			continue
		}
		c.jobs.setActiveState(recordID, sim.Waiting, c.Now())
		if c.Sink() != nil {
			stallReason := reason.Stalled{RemainingTaskCount: int(record.remainingTaskCount)}
			c.EmitEvent(sim.Event{Kind: sim.Preempted, Job: record.job, Reason: stallReason})
		}
	}
	c.jobs.stalledIDs = c.jobs.stalledIDs[:0]
}

// computePreemptedTime returns the time between the job's start and now in which it did not run. Under PS and LAS a
// task has only a fraction of a slot, so the job's running time is at most usedTime.
func (r *jobRecord) computePreemptedTime(now sim.Time) sim.Time {
	elapsedTime := now - r.activity.startTime
	if r.usedTime >= float64(elapsedTime) {
		return r.activity.preemptedTime
	}
	return max(r.activity.preemptedTime, elapsedTime-sim.Time(r.usedTime))
}

// A slotUsage integrates the number of busy slots after the warm-up, regardless of the final state of the jobs.
type slotUsage struct {
	// firstJob has the earliest submit time of the jobs that have started.
	firstJob *sim.Job
	// slotTime is in microseconds. It covers the time up to updateTime, and last increased at lastBusyTime.
	slotTime                 float64
	updateTime, lastBusyTime sim.Time
}

func (u *slotUsage) addJob(job *sim.Job) {
	if u.firstJob == nil || job.Submit < u.firstJob.Submit {
		u.firstJob = job
	}
}

// advanceTo adds busySlotCount slots for the time from updateTime to now.
func (u *slotUsage) advanceTo(now sim.Time, busySlotCount int) {
	if now <= u.updateTime {
		return
	}
	if busySlotCount > 0 {
		u.slotTime += float64(busySlotCount) * float64(now-u.updateTime)
		u.lastBusyTime = now
	}
	u.updateTime = now
}

// listUsage returns the argument of ComputeCommonMetrics at now. It does not modify u.
func (u slotUsage) listUsage(now, warmup sim.Time, busySlotCount int) []sim.Usage {
	u.advanceTo(now, busySlotCount)
	if u.slotTime == 0 {
		return nil
	}
	return []sim.Usage{{Job: u.firstJob, From: warmup, To: u.lastBusyTime, UnitSeconds: u.slotTime / 1e6}}
}
