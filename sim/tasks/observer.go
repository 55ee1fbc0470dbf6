package tasks

import (
	"iter"

	"schedlab/sim"
)

// An Observer is a Policy that maintains its own copy of the cluster state. It is notified of each change immediately,
// regardless of the message delay.
type Observer interface {
	// OnAttach is called once, when the policy is installed. OnJobArrival has been called for the active jobs, and
	// PolicyContext.IterateCopies yields the copies that earlier policies have sent.
	OnAttach(ctx PolicyContext)
	// OnJobArrival is called before the first OnTasksReady call for job.
	OnJobArrival(ctx PolicyContext, job JobHandle)
	// OnCopyEnd and OnJobEnd are called during a state transition of the machine, so they receive no PolicyContext.
	OnCopyEnd(copyEnd CopyEnd)
	OnJobEnd(job JobHandle)
}

// A CopyEnd reports that a task copy has finished, or has been cancelled or killed.
type CopyEnd struct {
	Task   TaskHandle
	Worker int32
	// CopyCount is the number of copies that the task had.
	CopyCount int
	// IsOriginal is true for the task's first copy.
	IsOriginal, IsFinished bool
	// Time is the current time, and UsedTime the time for which the copy ran.
	Time, UsedTime sim.Time
}

// A ConfigValidator is a Policy whose valid parameter values depend on the machine's Config.
type ConfigValidator interface {
	// ValidateConfig returns an error if the policy's parameters are invalid for config. SetPolicy then rejects the
	// policy.
	ValidateConfig(config *Config) error
}

// A JobExplainer is a Policy that provides its own reasons.
type JobExplainer interface {
	// ExplainJob returns the pending reason of the unplaced tasks of job or, if there are none, a note on its running
	// tasks. It may return nil, and must have no side effects.
	ExplainJob(ctx PolicyContext, job JobHandle) sim.Reason
}

// Index returns a small integer that is unique among the active jobs, for indexing a policy's own table.
func (h JobHandle) Index() int { return int(h.recordID) }

// JobInfo contains the job properties that are visible to every policy.
type JobInfo struct {
	ID string
	// UnfinishedCount is the number of tasks that have not finished, out of TaskCount.
	TaskCount, UnfinishedCount int
	DecisionTime               sim.Time
	HasInput                   bool
}

// GetJobInfo returns the properties of job.
func (c PolicyContext) GetJobInfo(job JobHandle) JobInfo {
	record := c.state.jobs.readActiveRecord(job)
	detail := record.detail
	return JobInfo{
		ID:              record.job.ID,
		TaskCount:       detail.TaskCount,
		UnfinishedCount: detail.TaskCount - detail.RequiredCount + int(record.remainingTaskCount),
		DecisionTime:    detail.DecisionTime,
		HasInput:        detail.Input.IsPresent(),
	}
}

// Now returns the simulation time.
func (c PolicyContext) Now() sim.Time { return c.state.Now() }

// Config returns the parameters of the machine, which the policy must not modify.
func (c PolicyContext) Config() *Config { return &c.state.config }

// ScheduleWakeup requests a call of RunPass at wakeTime. Only the earliest request is stored, and it is discarded when
// no job is active, so a policy must repeat its request in each pass.
func (c PolicyContext) ScheduleWakeup(wakeTime sim.Time) {
	c.state.host.wakeTime = min(c.state.host.wakeTime, max(wakeTime, c.Now()+sim.Microsecond))
}

// IsLogging reports whether EmitNote has an effect, so that a policy can skip building the reason.
func (c PolicyContext) IsLogging() bool { return c.state.Sink() != nil }

// EmitNote appends note to the event log, for job. If job is not active, the event applies to the whole machine.
func (c PolicyContext) EmitNote(job JobHandle, note sim.Reason) {
	event := sim.Event{Kind: sim.Note, Reason: note}
	if record := c.state.jobs.readActiveRecord(job); record != nil {
		event.Job = record.job
	}
	c.state.EmitEvent(event)
}

// ListInputWorkers returns the workers that store the input of task. It reuses the capacity of buffer.
func (c PolicyContext) ListInputWorkers(task TaskHandle, buffer []int32) []int32 {
	record := c.state.jobs.readActiveRecord(task.Job)
	return record.detail.Input.appendWorkers(buffer[:0], record.seed, task.Index, c.WorkerCount())
}

// IterateCopies yields the task and the worker of each copy that is in flight, queued or running.
func (c PolicyContext) IterateCopies() iter.Seq2[TaskHandle, int32] {
	return func(yield func(TaskHandle, int32) bool) {
		for entryID := range c.state.entries.getIDLimit() {
			entry := c.state.entries.readByID(entryID)
			if entry.state.IsTask() &&
				!yield(TaskHandle{c.state.jobs.getHandle(entry.recordID), entry.task}, entry.worker) {
				return
			}
		}
	}
}

// CountCopies returns the number of copies of task that are in flight, queued or running.
func (c PolicyContext) CountCopies(task TaskHandle) int {
	record := c.state.jobs.readActiveRecord(task.Job)
	if record == nil || record.tasks[task.Index].stage != TaskReady {
		return 0
	}
	return int(record.tasks[task.Index].copyCount)
}

// A ProgressReport describes a running copy. A copy progresses at a constant rate, so RemainingTime is exact.
type ProgressReport struct {
	Worker                     int32
	ElapsedTime, RemainingTime sim.Time
}

// ComputeProgress returns the completed fraction of the copy, from 0 to 1.
func (r ProgressReport) ComputeProgress() float64 {
	return sim.DivideOrZero(float64(r.ElapsedTime), float64(r.ElapsedTime+r.RemainingTime))
}

// ListProgressReports returns a report for each running copy of task that has made progress. It reuses the capacity
// of buffer.
func (c PolicyContext) ListProgressReports(task TaskHandle, buffer []ProgressReport) []ProgressReport {
	reports := buffer[:0]
	for entry := range c.state.entries.iterateCopies(&c.state.jobs.readActiveRecord(task.Job).tasks[task.Index]) {
		if elapsedTime := c.Now() - entry.slotStartTime; entry.state == TaskRunning && elapsedTime > 0 {
			reports = append(reports, ProgressReport{entry.worker, elapsedTime, entry.completionTime() - c.Now()})
		}
	}
	return reports
}

// KillTask cancels all copies of task, which must have been announced to this policy. Their progress is discarded, and
// the policy must send the task again.
func (c PolicyContext) KillTask(task TaskHandle) {
	if c.CountCopies(task) == 0 {
		c.Failf("cannot kill task %d: the task has no copy", task.Index)
		return
	}
	record := c.state.jobs.getByID(task.Job.recordID)
	c.state.jobController().withdrawCopies(record, task.Index, 0)
	record.tasks[task.Index].copyCount = 0
	c.state.jobs.unassignedTaskCount++
}
