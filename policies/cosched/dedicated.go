package cosched

import (
	"schedlab/sim"
	"schedlab/sim/timeshare"
)

// Dedicated runs one job per node, in arrival order. If it replaces a policy that has placed several jobs on a node, it
// suspends the later jobs until the earlier jobs end.
type Dedicated struct {
	Placer
	exclusiveHooks
	// blockerByJob maps each suspended job to a runnable job that shares a node with it. The map is replaced and
	// never modified, so clones share it.
	blockerByJob map[*timeshare.Job]*timeshare.Job
}

// Clone implements sim.Policy.
func (d *Dedicated) Clone() sim.Policy { return new(*d) }

// Pass implements timeshare.Policy.
func (d *Dedicated) Pass(pass *timeshare.Pass) {
	if pass.IsFirstPass() || len(d.blockerByJob) > 0 && len(pass.EndedAllocations()) > 0 {
		d.resolveConflicts(pass)
	}
	d.startFittingJobs(pass, 1)
}

// resolveConflicts marks each job as runnable unless it shares a node with an earlier runnable job. Background jobs are
// processed last, because they never finish.
func (d *Dedicated) resolveConflicts(pass *timeshare.Pass) {
	d.blockerByJob = map[*timeshare.Job]*timeshare.Job{}
	allocations := pass.ListAllocations()
	ownerByNode := map[int]*timeshare.Job{}
	for _, isBackground := range []bool{false, true} {
		for _, allocation := range allocations {
			if allocation.Job.IsBackground() != isBackground {
				continue
			}
			blockingJob := claimNodes(ownerByNode, allocation)
			pass.SetRunnable(allocation.Job, blockingJob == nil)
			if blockingJob != nil {
				d.blockerByJob[allocation.Job] = blockingJob
			}
		}
	}
}

// claimNodes records the job of allocation in ownerByNode for each of its nodes, and returns nil. If any of the nodes
// already has an owner, it returns that owner and does not modify ownerByNode.
func claimNodes(ownerByNode map[int]*timeshare.Job, allocation timeshare.Allocation) *timeshare.Job {
	for nodeID := range allocation.Nodes.All() {
		if owner := ownerByNode[nodeID]; owner != nil {
			return owner
		}
	}
	for nodeID := range allocation.Nodes.All() {
		ownerByNode[nodeID] = allocation.Job
	}
	return nil
}

// ExplainSuspension implements timeshare.SuspensionExplainer.
func (d *Dedicated) ExplainSuspension(job *timeshare.Job) sim.Reason {
	return nodeConflictReason{blockerID: d.blockerByJob[job].ID()}
}
