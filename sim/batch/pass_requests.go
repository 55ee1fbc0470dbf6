package batch

import (
	"iter"

	"schedlab/sim"
	"schedlab/sim/resource"
)

// maxScannedJobs bounds the running time of Pass.ListWorkloadRequests.
const maxScannedJobs = 1_000_000

// ListWorkloadRequests yields the request and the task count of each of the workload's first million jobs, past and
// future. It models a site's historical workload statistics, and exposes no times.
func (p *Pass) ListWorkloadRequests() iter.Seq2[resource.Request, int] {
	return func(yield func(resource.Request, int) bool) {
		workload := p.machine.CloneInitialWorkload()
		var job sim.Job
		for range maxScannedJobs {
			// The run reports an invalid job when it arrives.
			if workload.PeekSubmitTime() == sim.Never || workload.ReadJob(&job) != nil {
				return
			}
			var request resource.Request
			if detail, ok := job.Detail.(*Detail); ok {
				request = detail.Resources
			}
			if !yield(request, request.CountTasks(job.Nodes)) {
				return
			}
		}
	}
}

// A TypeRequest is the part of a job's nodes that must be of one node type.
type TypeRequest struct {
	// Nodes contains all nodes of the type.
	Nodes     sim.NodeSet
	NodeCount int
}

// ListTypeRequests returns the node types that job requests, or nil if it accepts any node type.
func (p Placer) ListTypeRequests(job *Job) (requests []TypeRequest) {
	for nodeType, nodeCount := range job.detail.CountByType {
		if nodeCount > 0 {
			nodes := sim.NodeSet{p.Config().listBands()[nodeType].Lanes}
			requests = append(requests, TypeRequest{Nodes: nodes, NodeCount: nodeCount})
		}
	}
	return requests
}

// StartReason is the reason for which the job started. It is nil if the pass that started it was not observed.
func (a *Allocation) StartReason() sim.Reason { return a.startInfo.reason }
