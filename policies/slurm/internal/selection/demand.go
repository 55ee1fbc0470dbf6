package selection

import "schedlab/policies/slurm/internal/nodemask"

// A Demand is a job's request in one partition, with every default applied. It is immutable.
type Demand struct {
	// AllowedNodes contains the nodes of the partition that have the job's features and GPU type.
	AllowedNodes       nodemask.Mask
	MinNodes, MaxNodes int
	// Quotas lists the node counts that the job requires from specific sets, as part of MinNodes.
	Quotas []Quota
	// IsCountOnly is true if the job requires MinNodes whole nodes, and the allowed nodes are interchangeable.
	IsCountOnly bool
	// IsExclusive is true if the job is allocated all CPUs and GPUs of each node.
	IsExclusive bool
	// NeedsIdleNodes is set if the CPUs of the job fill MaxNodes of the largest nodes.
	NeedsIdleNodes bool

	// Tasks is the minimum task count. Every selected node has at least one task.
	Tasks, CPUsPerTask int
	// MinNodeCPUs and MaxNodeCPUs bound the offer of one node.
	MinNodeCPUs, MaxNodeCPUs int32
	GPUsPerNode              int32
	TotalGPUs                int
	// The memory requests are in MiB. At most one is set.
	MemoryPerNode, MemoryPerCPU, MemoryPerGPU int32
	UsesAllMemory                             bool
}

// A Quota is a number of nodes from a set.
type Quota struct {
	Nodes nodemask.Mask
	Count int
}

// CountCPUs returns the number of requested CPUs.
func (d *Demand) CountCPUs() int { return d.Tasks * d.CPUsPerTask }

// CountGPUs returns the number of requested GPUs.
func (d *Demand) CountGPUs() int { return max(d.TotalGPUs, int(d.GPUsPerNode)*d.MinNodes) }

// An offer is the resources that one node has available for a job, and the part that the selection has assigned.
type offer struct {
	nodeIndex, cpuCount, gpuCount int32
	assignedCPUs, assignedGPUs    int32
	// weight is the node's Weight in the high bits, and the number of missing GPUs in the low bits.
	weight uint64
}

// computeOffer returns the CPUs and GPUs that node offers with freeAmounts. Both are 0 if node is infeasible.
func (d *Demand) computeOffer(node *Node, freeAmounts Amounts) (cpuCount, gpuCount int32) {
	requiredMemory := d.MemoryPerNode
	if d.UsesAllMemory {
		requiredMemory = node.Capacity.Memory
	}
	cpuCount, gpuCount = freeAmounts.CPUs, freeAmounts.GPUs
	if cpuCount < d.MinNodeCPUs || freeAmounts.Memory < requiredMemory {
		return 0, 0
	}
	if d.MemoryPerGPU > 0 {
		gpuCount = min(gpuCount, freeAmounts.Memory/d.MemoryPerGPU)
	}
	if gpuCount < d.GPUsPerNode || d.TotalGPUs > 0 &&
		(gpuCount == 0 || d.MaxNodes == 1 && int(gpuCount) < d.TotalGPUs) {
		return 0, 0
	}
	if int64(cpuCount)*int64(d.MemoryPerCPU) > int64(freeAmounts.Memory) {
		cpuCount = freeAmounts.Memory / d.MemoryPerCPU
		cpuCount -= cpuCount % node.ThreadsPerCore
	}
	if d.CPUsPerTask > 1 {
		cpuCount -= cpuCount % int32(d.CPUsPerTask)
	}
	if cpuCount < d.MinNodeCPUs {
		return 0, 0
	}
	return min(cpuCount, d.MaxNodeCPUs), gpuCount
}

// computeAmounts returns the allocation on node for taskCount tasks and gpuCount GPUs, out of freeAmounts.
func (d *Demand) computeAmounts(node *Node, freeAmounts Amounts, taskCount, gpuCount int32) Amounts {
	threadsPerCore := node.ThreadsPerCore
	cpuCount := min((taskCount*int32(d.CPUsPerTask)+threadsPerCore-1)/threadsPerCore*threadsPerCore, freeAmounts.CPUs)
	amounts := Amounts{CPUs: cpuCount, GPUs: gpuCount}
	if d.IsExclusive {
		amounts.CPUs, amounts.GPUs = freeAmounts.CPUs, freeAmounts.GPUs
	}
	memory := int64(d.MemoryPerNode) + int64(d.MemoryPerCPU)*int64(amounts.CPUs) + int64(d.MemoryPerGPU)*int64(gpuCount)
	amounts.Memory = int32(min(memory, int64(freeAmounts.Memory)))
	if d.UsesAllMemory {
		amounts.Memory = freeAmounts.Memory
	}
	return amounts
}
