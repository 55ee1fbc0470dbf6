package batch

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/reason"
)

// A JobDiagnosis is the state of one waiting or running job in a dry run.
type JobDiagnosis struct {
	Spec *sim.Job
	Job  *Job
	// Allocation is nil if the job is waiting.
	Allocation *Allocation
	// Size is the node count of a running job, or the minimum node count with which the policy would start a waiting
	// job.
	Size int
	// Reason is the pending reason of a waiting job. For a running job, it is the policy's reason, or nil.
	Reason sim.Reason
	// QueuePosition is the 1-based position among QueueLength eligible jobs. It is 0 if the job is not listed.
	QueuePosition, QueueLength int
	// HypotheticalSpan is the span of an eligible job if it started now, and is nil for any other job.
	HypotheticalSpan *sim.Span
}

// durationDependentCodes lists the pending reasons that a shorter time limit may resolve.
var durationDependentCodes = []sim.ReasonCode{reason.CodeWouldDelay, reason.CodeLock, reason.CodePeriod}

func (d *DryRun) diagnoseRunningJob(allocation *Allocation) *JobDiagnosis {
	job := allocation.Job
	diagnosis := &JobDiagnosis{Spec: job.getSpec(), Job: job, Allocation: allocation, Size: allocation.size}
	err := catchPanic(func() error {
		if reportedReason := d.pass.explainer.reasonByJob[job.origin].reason; reportedReason != nil {
			diagnosis.Reason = reason.EvaluateReason(reportedReason, d.machine.Clock)
		}
		return nil
	})
	if err != nil {
		diagnosis.Reason = reason.NewPolicyFailure(err)
	}
	return diagnosis
}

// diagnoseWaitingJob diagnoses job. sourceMachine is the machine from which the dry run was cloned.
func (d *DryRun) diagnoseWaitingJob(job *Job, sourceMachine *Machine) *JobDiagnosis {
	machine := d.machine
	waitReason := reason.EvaluateReason(pendingReason{d, job}, machine.Clock)
	diagnosis := &JobDiagnosis{
		Spec: job.getSpec(), Job: job, Size: job.nodeCount, Reason: waitReason,
		QueuePosition: slices.Index(d.queuedJobs, job) + 1, QueueLength: d.pass.QueueLength(),
	}
	if slices.Contains(durationDependentCodes, waitReason.Formatted.Code) {
		if maxLimit, isFound := d.findMaxStartLimit(job, sourceMachine); isFound {
			diagnosis.Reason = reason.ShorterLimitStarts{Cause: waitReason, MaxLimit: maxLimit}
		}
	}
	if waitReason.Formatted.Code == reason.CodeResources {
		if smallerRequest, isFound := d.findSmallerRequest(job, sourceMachine); isFound {
			smallerRequest.Cause = waitReason
			diagnosis.Reason = smallerRequest
		}
	}
	err := catchPanic(func() error {
		minimalJob := machine.host.sizeToMinimum(job, machine.config)
		diagnosis.Size = minimalJob.nodeCount
		// The span illustrates a capacity shortage, which does not apply to an ineligible job.
		if (admissionController{machine}).findBlockCause(job) == notBlocked {
			diagnosis.HypotheticalSpan = d.buildHypotheticalSpan(minimalJob)
		}
		return nil
	})
	if err != nil {
		diagnosis.Reason = reason.NewPolicyFailure(err)
	}
	return diagnosis
}

// findMaxStartLimit returns the longest time limit with which job would start now. The limit depends on the policy, so
// it is verified by submitting a copy of job with that limit to a clone of sourceMachine.
func (d *DryRun) findMaxStartLimit(job *Job, sourceMachine *Machine) (maxLimit sim.Time, isFound bool) {
	machine := d.machine
	conflictTime, _ := d.pass.profile.FindConflict(job.getRequest(), profile.Usage{})
	if d.pass.nodePlan != nil {
		conflictTime = d.findNodeConflict(job)
	}
	maxLimit = min(conflictTime-machine.Now(), machine.config.findMaxLimit(machine.Clock, machine.Now()))
	if maxLimit <= 0 || maxLimit >= job.limit {
		return 0, false
	}
	probeJob := job.spec
	probeJob.Limit = maxLimit
	return maxLimit, sourceMachine.wouldStartNow(probeJob)
}

// wouldStartNow reports whether a copy of job that is submitted to a clone of m starts immediately.
func (m *Machine) wouldStartNow(job sim.Job) bool {
	job.ID += "\x00probe"
	trialMachine, isStarted := m.cloneMachine(), false
	trialMachine.SetSink(sim.EventFunc(func(event sim.Event) {
		isStarted = isStarted || event.IsStart() && event.Job.ID == job.ID
	}))
	return trialMachine.Submit(job) == nil && isStarted
}
