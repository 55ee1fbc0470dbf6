package batch

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/resource"
)

// A RecordedRun contains the placement and the suspensions of a job in a trace. A Job does not expose it to policies.
type RecordedRun struct {
	// Shares is nil if the trace does not record the nodes.
	Shares []resource.Share
	// Suspensions is sorted and disjoint.
	Suspensions []Suspension
}

// A Suspension is an interval in which a job is suspended. Its times are relative to the job's recorded start.
type Suspension struct{ From, Until sim.Time }

// findRecordedPlacement returns the placement that the trace records for job, or nil if it is unknown or not free.
func (n *nodePlan) findRecordedPlacement(job *Job) *resource.Placement {
	placement := &resource.Placement{Shares: slices.Clone(job.detail.Recorded.Shares)}
	slices.SortStableFunc(placement.Shares, func(a, b resource.Share) int { return int(a.Node - b.Node) })
	if !job.detail.Resources.IsShared {
		placement = n.pass.machine.cluster.nodes.table.BuildExclusivePlacement(profile.ListPlacementNodes(placement))
	}
	if !n.canStart(job, placement) {
		return nil
	}
	return placement
}

// beginsOnRecordedNodes reports whether the job is running, on known nodes, when the trace's time window begins.
func (j *Job) beginsOnRecordedNodes() bool {
	return j.spec.TraceRecord.InitialState == sim.Running && j.detail.Recorded.Shares != nil
}
