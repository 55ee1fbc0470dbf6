package batch

import (
	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/resource"
)

// Resources is the job's request of CPUs, memory and GPUs.
func (j *Job) Resources() resource.Request { return j.detail.Resources }

// TaskCount is the number of copies of Resources.PerTask. For a whole-node job, it is the node count.
func (j *Job) TaskCount() int { return j.detail.Resources.CountTasks(j.nodeCount) }

// AllowedNodes is the set of nodes that the job may use, or nil if it may use any.
func (j *Job) AllowedNodes() sim.NodeSet { return j.detail.AllowedNodes }

// WithAllowedNodes returns a variant of the job whose allowed nodes are intersected with nodes. It has an effect only
// if Placer.HasNodeState is true.
func (j *Job) WithAllowedNodes(nodes sim.NodeSet) *Job {
	variant := *j
	variant.detail = new(*j.detail)
	variant.detail.AllowedNodes = intersectAllowedNodes(j, nodes)
	return &variant
}

// withResources returns a variant of the job that has request.
func (j *Job) withResources(request resource.Request) *Job {
	variant := *j
	variant.detail = new(*j.detail)
	variant.detail.Resources = request
	return &variant
}

// requiresSpecificNodes reports whether node counts are insufficient to determine if the job fits.
func (j *Job) requiresSpecificNodes() bool {
	detail := j.detail
	return detail.Resources.IsShared || detail.Resources.GPUModels != "" || detail.AllowedNodes != nil
}

func (j *Job) getDemand() profile.Demand {
	return profile.Demand{
		Request: j.getRequest(), Resources: &j.detail.Resources,
		AllowedNodes: j.detail.AllowedNodes, Priority: j.spec.Priority,
	}
}

// convertToWholeNodes converts a new job to an exclusive request for the number of nodes that it would use in
// emptyProfile. If the job does not fit, it returns false, and the request is unchanged.
func (j *Job) convertToWholeNodes(emptyProfile *profile.NodeProfile, config *Config) bool {
	demand := j.getDemand()
	placement := emptyProfile.Assign(&demand, 0, sim.Never)
	if placement == nil {
		return false
	}
	j.detail = new(*j.detail)
	j.detail.Resources, j.detail.AllowedNodes = resource.Request{}, nil
	j.spec.Nodes = profile.ListPlacementNodes(placement).Len()
	j.setSize(j.spec.Nodes, config)
	return true
}
