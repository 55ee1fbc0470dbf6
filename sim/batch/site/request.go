package site

import "schedlab/sim"

// A Request contains the sbatch options of a job. A zero field is an unset option.
type Request struct {
	// Options is the text that the request was parsed from, if any.
	Options string
	Shape
	// Partitions is empty for the default partition.
	Partitions   []string
	Account, QOS string
	// Reservation is the id of the advance reservation in which the job runs.
	Reservation string
	Constraint  Constraint
	// RequiredNodes is --nodelist and ExcludedNodes is --exclude.
	RequiredNodes, ExcludedNodes sim.NodeSet
	Nice                         int
	// FixedPriority, if positive, replaces the priority that Slurm computes.
	FixedPriority int64
	// BeginDelay is the interval from the submit time to the earliest start time.
	BeginDelay   sim.Time
	IsHeld       bool
	Dependencies Dependencies
	// Array is nil unless the job is an array, or one of its tasks.
	Array *Array
	// ArrayID and ArrayIndex identify a task: 7 and 3 in the job id 7_3.
	ArrayID    string
	ArrayIndex int
}

// A Shape contains the resource options of a Request.
type Shape struct {
	// MinNodes and MaxNodes are the bounds of -N.
	MinNodes, MaxNodes               int
	Tasks, TasksPerNode, CPUsPerTask int
	Memory                           Memory
	// GPUsPerNode is --gres or --gpus-per-node, and TotalGPUs is --gpus.
	GPUsPerNode, TotalGPUs, CPUsPerGPU int
	GPUType                            string
	IsExclusive                        bool
}

// MemoryScope is the unit for which a Memory is requested.
type MemoryScope uint8

// The scopes. With MemoryPerNode, 0 MiB requests all memory of each node.
const (
	MemoryUnset MemoryScope = iota
	MemoryPerNode
	MemoryPerCPU
	MemoryPerGPU
)

// Memory is a memory request, or a default memory request.
type Memory struct {
	MiB   int64
	Scope MemoryScope
}

// An Array is the value of --array.
type Array struct {
	// Indexes is in ascending order.
	Indexes []int
	// MaxRunning is the concurrency limit after %, or 0.
	MaxRunning int
}

// DependencyType is the condition that a Dependency requires of another job.
type DependencyType uint8

// The types of --dependency.
const (
	After DependencyType = iota
	AfterAny
	AfterOK
	AfterNotOK
	AfterCorresponding
	Singleton
)

// DependencyTypeNames contains the name of each DependencyType.
var DependencyTypeNames = []string{"after", "afterany", "afterok", "afternotok", "aftercorr", "singleton"}

// A Dependency is one condition of --dependency.
type Dependency struct {
	Type DependencyType
	// JobID identifies a job, or all tasks of an array. It is empty for Singleton.
	JobID string
	// Delay is the +minutes suffix of After.
	Delay sim.Time
}

// Dependencies is the value of --dependency.
type Dependencies struct {
	List []Dependency
	// IsAnySufficient is set by the separator "?".
	IsAnySufficient bool
}
