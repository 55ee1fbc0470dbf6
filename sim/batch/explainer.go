package batch

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/reason"
	"schedlab/sim/view"
)

// An Explainer receives the reasons and the display data that a policy reports during a pass. Its methods cannot change
// the schedule. Outside a dry run, only LogNote, SetQueueOrder and the reasons of decisions have an effect.
type Explainer struct {
	pass     *Pass
	isDryRun bool
	head     queueHead

	selectedID            string
	reasonByJob           map[*Job]policyReason
	unreservedReasonByJob map[*Job]sim.Reason
	reasonByPartition     map[uint8]sim.Reason
	defaultReason         sim.Reason
	decorateReason        func(*Job, sim.Reason) sim.Reason
	extendShortage        func(*Job, sim.Reason) sim.Reason
	annotations           Annotations
}

// Annotations is the display data that a policy reports in a dry run.
type Annotations struct {
	Panes  []view.Pane
	Bands  []sim.Band
	Status string
	// Properties and Widgets belong to the selected job.
	Properties []view.Property
	Widgets    []view.Widget
	// AreWindowsDisabled is set by Explainer.DisableWindows.
	AreWindowsDisabled bool
	// AnnotateNode is set by Explainer.AnnotateNodes. It may be nil.
	AnnotateNode view.NodeAnnotator
}

// A precedence specifies how a policy's pending reason is combined with the machine's reason: a node shortage or an
// advance reservation.
type precedence uint8

const (
	fallbackPrecedence precedence = iota // the policy's reason is used only if the machine has none
	appendPrecedence                     // the policy's reason follows the machine's reason, if any
	overridePrecedence                   // the policy's reason replaces the machine's reason
)

// A policyReason is the reason that the policy has reported for one job.
type policyReason struct {
	reason     sim.Reason
	precedence precedence
}

// beginDryRun enables the recording of reasons, and of the details of the job selectedID.
func (e *Explainer) beginDryRun(selectedID string) {
	e.isDryRun, e.selectedID = true, selectedID
	e.reasonByJob = map[*Job]policyReason{}
	e.unreservedReasonByJob = map[*Job]sim.Reason{}
	e.reasonByPartition = map[uint8]sim.Reason{}
}

// IsDryRun reports whether the pass runs on a clone only to collect reasons. A dry run can occur at any time.
func (e *Explainer) IsDryRun() bool { return e.isDryRun }

// IsObserved reports whether the reasons of starts and resizes, and notes, are used. If not, a policy can omit them.
func (e *Explainer) IsObserved() bool { return e.isDryRun || e.pass.machine.Sink() != nil }

// IsTraced reports whether the queries of the pass are recorded as the steps of a decision trace.
func (e *Explainer) IsTraced() bool { return e.pass.trace != nil }

// SetReason sets the pending reason of a waiting job, or the status of a running job. It replaces the machine's reason.
func (e *Explainer) SetReason(job *Job, jobReason sim.Reason) {
	e.recordReason(job, policyReason{jobReason, overridePrecedence})
}

// AppendReason sets the reason of the start or resize of job, if this pass has already recorded that decision.
// Otherwise jobReason follows the machine's reason, if any.
func (e *Explainer) AppendReason(job *Job, jobReason sim.Reason) {
	if !e.pass.IsWaiting(job) {
		for i := len(e.pass.decisions) - 1; i >= 0; i-- {
			if passDecision := &e.pass.decisions[i]; passDecision.job.origin == job.origin &&
				passDecision.kind != preemptDecision {
				passDecision.startInfo.reason = jobReason
				return
			}
		}
	}
	e.recordReason(job, policyReason{jobReason, appendPrecedence})
}

func (e *Explainer) recordReason(job *Job, reportedReason policyReason) {
	if trace := e.pass.trace; trace != nil {
		trace.recordStep(traceStep{kind: reasonStep, job: job, reason: reportedReason.reason})
	}
	if e.isDryRun {
		e.reasonByJob[job.origin] = reportedReason
	}
}

// SetFallbackReason sets a pending reason that is used only if neither a node shortage nor an advance reservation
// blocks job. It does not replace a reason from SetReason or AppendReason.
func (e *Explainer) SetFallbackReason(job *Job, jobReason sim.Reason) {
	if e.isDryRun && e.reasonByJob[job.origin].precedence == fallbackPrecedence {
		e.reasonByJob[job.origin] = policyReason{jobReason, fallbackPrecedence}
	}
}

// SetUnreservedReason sets the reason that job has no reservation. Its text follows the job's pending reason.
func (e *Explainer) SetUnreservedReason(job *Job, unreservedReason sim.Reason) {
	if e.isDryRun {
		e.unreservedReasonByJob[job.origin] = unreservedReason
	}
}

// SetDefaultReason is SetFallbackReason for every job that has no other reason.
func (e *Explainer) SetDefaultReason(defaultReason sim.Reason) { e.defaultReason = defaultReason }

// SetBlockingJob is SetDefaultReason for the partition of blockingJob, ahead of which policyName starts no job.
func (e *Explainer) SetBlockingJob(policyName string, blockingJob *Job) {
	if e.isDryRun {
		e.reasonByPartition[blockingJob.partition] = reason.HeadOfLineBlocking{
			FreeNodes:     e.labelIdleNodes(blockingJob.getPartitionNodeType()),
			IsShared:      e.pass.nodePlan != nil,
			PolicyName:    policyName,
			BlockingJobID: blockingJob.ID(),
		}
	}
}

// ExtendShortageReason replaces the reason of each job with a node shortage with the result of extendReason, whose
// parameter shortage is the machine's reason. extendReason is called after the pass, when the reason is read.
func (e *Explainer) ExtendShortageReason(extendReason func(job *Job, shortage sim.Reason) sim.Reason) {
	e.extendShortage = extendReason
}

// DecorateReasons replaces the reason of every waiting job, eligible or not, with the result of decorateReason, which
// is called after the pass, when the reason is read.
func (e *Explainer) DecorateReasons(decorateReason func(job *Job, cause sim.Reason) sim.Reason) {
	e.decorateReason = decorateReason
}

// DisableWindows hides the backfill windows, because no job that arrived now would start immediately.
func (e *Explainer) DisableWindows() { e.annotations.AreWindowsDisabled = true }

// SetQueueOrder reports the order in which this pass considers the jobs, if that differs from the policy's Order.
// jobs may be a prefix of that order.
func (e *Explainer) SetQueueOrder(jobs []*Job) { e.head.setOrder(jobs) }

// LogNote adds note to the event log. job may be nil.
func (e *Explainer) LogNote(job *Job, note sim.Reason) { e.pass.machine.emitNote(job, note) }

// SelectedID returns the id of the job whose details the dry run collects, or "".
func (e *Explainer) SelectedID() string { return e.selectedID }

// AddDetails adds properties and widgets to the details of the selected job.
func (e *Explainer) AddDetails(properties []view.Property, widgets ...view.Widget) {
	if e.isDryRun {
		e.annotations.Properties = append(e.annotations.Properties, properties...)
		e.annotations.Widgets = append(e.annotations.Widgets, widgets...)
	}
}

// AddPane adds pane to the screen.
func (e *Explainer) AddPane(pane view.Pane) {
	if e.isDryRun {
		e.annotations.Panes = append(e.annotations.Panes, pane)
	}
}

// SetBands labels ranges of nodes on the chart.
func (e *Explainer) SetBands(bands []sim.Band) { e.annotations.Bands = bands }

// SetStatus sets statusText, a short text for the header of the screen.
func (e *Explainer) SetStatus(statusText string) { e.annotations.Status = statusText }

// FormatNodeCount formats nodeCount with the machine's unit: "3 nodes" or "3 CPUs".
func (e *Explainer) FormatNodeCount(nodeCount int) string {
	return e.pass.machine.config.labelCount(nodeCount, profile.AnyType).String()
}

// labelIdleNodes returns the number of nodes of nodeType that were idle at the start of the pass.
func (e *Explainer) labelIdleNodes(nodeType int) reason.NodeCount {
	machine := e.pass.machine
	return machine.config.labelCount(machine.cluster.countIdleNodes(nodeType), nodeType)
}

// ComputeAvailability compares the request of job with the nodes that are free after this pass's starts so far.
func (e *Explainer) ComputeAvailability(job *Job) reason.Availability {
	machine, request := e.pass.machine, job.getRequest()
	pools, freeCounts := machine.cluster.pools, e.pass.getCommittedProfile().FreeCounts()
	if e.pass.nodePlan != nil {
		freeCounts = pools.CountNodes(e.pass.Placer().ListIdleNodes())
	}
	shortage, hasShortage := pools.FindShortage(request, freeCounts)
	firstType := slices.IndexFunc(request.CountByType, func(nodeCount int) bool { return nodeCount > 0 })
	if !hasShortage && firstType >= 0 {
		shortage = profile.Shortage{
			NodeType: firstType, Required: request.CountByType[firstType],
			Available: pools.SumByType(freeCounts, firstType),
		}
	}
	return reason.Availability{Shortage: machine.config.labelShortage(shortage), Conflict: e.findLockConflict(job)}
}

// findLockConflict returns the advance reservation that prevents job from starting now, or nil.
func (e *Explainer) findLockConflict(job *Job) *reason.LockConflict {
	machine := e.pass.machine
	if machine.reservations.isEmpty() {
		return nil
	}
	if e.pass.nodePlan != nil {
		return e.pass.nodePlan.findLockConflict(e.pass.nodePlan.getCommittedProfile(), job)
	}
	conflictTime, shortage := e.pass.getCommittedProfile().FindConflict(job.getRequest(), profile.Usage{})
	if conflictTime >= machine.Now()+job.limit {
		return nil
	}
	entry := machine.reservations.findLargestAt(conflictTime, machine.Now(), machine.cluster.pools, shortage.NodeType)
	if conflictTime > machine.Now() {
		return &reason.LockConflict{LockID: entry.ID, At: conflictTime, Clock: machine.Clock}
	}
	lockedCount := entry.countOccupiedNodes(machine.cluster.pools, shortage.NodeType)
	if lockedCount == 0 {
		return nil
	}
	return &reason.LockConflict{
		LockID: entry.ID, IsActive: true, LockedNodes: machine.config.labelCount(lockedCount, shortage.NodeType),
		At: entry.Until, Clock: machine.Clock,
	}
}
