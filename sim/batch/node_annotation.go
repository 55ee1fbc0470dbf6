package batch

import (
	"schedlab/sim"
	"schedlab/sim/resource"
	"schedlab/sim/view"
)

// AnnotateNodes registers annotateNode, which modifies each node of the node view. It is called after the dry run.
func (e *Explainer) AnnotateNodes(annotateNode view.NodeAnnotator) {
	e.annotations.AnnotateNode = annotateNode
}

// SumStrandedAmounts implements sim.StrandingReporter.
func (m *Machine) SumStrandedAmounts() sim.Amounts {
	return sim.Amounts{resource.GPU: m.stranding.strandedTotal}
}

// ListQueuedJobs returns the eligible jobs in the policy's order, truncated at 20,000. The caller must not modify it.
func (d *DryRun) ListQueuedJobs() []*Job { return d.queuedJobs }

// FindWaitingJob returns the waiting job that has jobID, or nil.
func (d *DryRun) FindWaitingJob(jobID string) *Job { return d.machine.jobs.findWaitingJob(jobID) }

// FindMaxLimit returns the longest time limit that the machine's periods allow for a start now, or sim.Never.
func (d *DryRun) FindMaxLimit() sim.Time {
	return d.machine.config.findMaxLimit(d.machine.Clock, d.machine.Now())
}
