package queue

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/resource"
)

// A Requirement is a relaxation of a job's request: it fits whenever the job does. It omits the
// priority, which matters only beside suspended jobs, because it would enlarge the frontiers of all other runs.
type Requirement struct {
	RequirementClass
	// Amount is what each task needs on a shared node. It is zero for whole nodes.
	Amount    resource.Vector
	TaskCount int32
	Duration  sim.Time
}

// A RequirementClass contains the fields in which two Requirements must be equal to be compared.
type RequirementClass struct {
	GPUModels string
	// NodeType may be profile.AnyType.
	NodeType                    int32
	IsShared, HasOneTaskPerNode bool
}

// buildRequirement returns the Requirement of e. Of several node types it selects the last, which is usually the
// rarest.
func (e *Entry[J]) buildRequirement() Requirement {
	request := e.job.Resources()
	requirement := Requirement{TaskCount: e.nodeCount, Duration: e.limit}
	requirement.RequirementClass = RequirementClass{
		GPUModels: request.GPUModels, NodeType: profile.AnyType, IsShared: request.IsShared, HasOneTaskPerNode: true,
	}
	if request.IsShared {
		requirement.Amount = request.PerTask
	}
	if request.IsShared && request.Tasks > 0 && !request.HasNodeCount {
		requirement.TaskCount, requirement.HasOneTaskPerNode = request.Tasks, false
		return requirement
	}
	for nodeType, nodeCount := range e.job.CountByType() {
		if nodeCount > 0 {
			requirement.TaskCount, requirement.NodeType = int32(nodeCount), int32(nodeType)
		}
	}
	return requirement
}

// isWithin reports whether r fits whenever bounds does.
func (r *Requirement) isWithin(bounds *Requirement) bool {
	return r.Duration <= bounds.Duration && r.TaskCount <= bounds.TaskCount && bounds.Amount.Covers(r.Amount) &&
		r.RequirementClass == bounds.RequirementClass
}

// A requirementFrontier is the Pareto frontier of a set of Requirements. If any member of the set fits, one on the
// frontier does.
type requirementFrontier []Requirement

// addRequirement adds requirement to the set, in place.
func (f *requirementFrontier) addRequirement(requirement Requirement) {
	for i := range *f {
		if (*f)[i].isWithin(&requirement) {
			return
		}
	}
	*f = append(slices.DeleteFunc(*f, func(member Requirement) bool { return requirement.isWithin(&member) }),
		requirement)
}
