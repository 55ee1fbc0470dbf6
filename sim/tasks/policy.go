package tasks

import "schedlab/sim"

// A Policy assigns each task to a worker. The machine calls its hooks as messages reach the scheduler, and the hooks
// issue decisions through the PolicyContext. Slice arguments are valid only during the call. A panic in a hook stops
// the run with a sim.PolicyError. Embed NoopPolicy to omit the optional hooks.
type Policy interface {
	sim.Policy
	Placer
	// Rules is read once, by SetPolicy.
	Rules() Rules
	// OnTimeStepEnd is called after all other events of a simulation time.
	OnTimeStepEnd(ctx PolicyContext)
}

// A Placer is the part of a Policy that selects workers for ready tasks.
type Placer interface {
	// IsLongJob classifies a job when it arrives, and again after a change of policy.
	IsLongJob(ctx PolicyContext, job JobHandle) bool
	// OnTasksReady receives readyTasks, the tasks of job whose predecessors have finished.
	OnTasksReady(ctx PolicyContext, job JobHandle, readyTasks []int32)
	// OnProbeReply delivers the result of ProbeWorkers or ProbeAllWorkers.
	OnProbeReply(ctx PolicyContext, job JobHandle, readyTasks []int32, samples []LoadSample)
	// OnSlotRequest selects the task, if any, for a reservation of job that has reached a slot of worker.
	OnSlotRequest(ctx PolicyContext, job JobHandle, worker int32) (task int32, ok bool)
	// OnReservationRejected reports a reservation that workers have rejected rejectionCount times.
	OnReservationRejected(ctx PolicyContext, job JobHandle, rejectionCount int)
	// OnWorkerIdle is called when worker has a free slot and an empty queue after an event.
	OnWorkerIdle(ctx PolicyContext, worker int32)
	// RunPass is called after the completions, messages and arrivals of a simulation time.
	RunPass(ctx PolicyContext)
	// ComputeRank returns the sort key of task in the policy's queue, lowest first. Snapshots call it to order the
	// waiting jobs, so it must have no side effects.
	ComputeRank(ctx PolicyContext, task TaskHandle) sim.Time
}

// NoopPolicy implements the optional hooks of Policy with no effect.
type NoopPolicy struct{}

// IsLongJob implements Policy.
func (NoopPolicy) IsLongJob(PolicyContext, JobHandle) bool { return false }

// OnProbeReply implements Policy.
func (NoopPolicy) OnProbeReply(PolicyContext, JobHandle, []int32, []LoadSample) {}

// OnSlotRequest implements Policy.
func (NoopPolicy) OnSlotRequest(PolicyContext, JobHandle, int32) (int32, bool) { return 0, false }

// OnReservationRejected implements Policy.
func (NoopPolicy) OnReservationRejected(PolicyContext, JobHandle, int) {}

// OnWorkerIdle implements Policy.
func (NoopPolicy) OnWorkerIdle(PolicyContext, int32) {}

// RunPass implements Policy.
func (NoopPolicy) RunPass(PolicyContext) {}

// OnTimeStepEnd implements Policy.
func (NoopPolicy) OnTimeStepEnd(PolicyContext) {}

// ComputeRank implements Policy.
func (NoopPolicy) ComputeRank(PolicyContext, TaskHandle) sim.Time { return 0 }

// A JobHandle identifies a job to a policy. A policy may retain it after the job has ended.
type JobHandle struct {
	recordID   int32
	generation uint32
}

// A TaskHandle identifies one task of a job.
type TaskHandle struct {
	Job   JobHandle
	Index int32
}

// A LoadSample is the load of a worker at the time that a probe reached it.
type LoadSample struct{ Worker, Load int32 }
