package slurm

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"schedlab/policies/slurm/internal/selection"
	"schedlab/sim"
	"schedlab/sim/batch/site"
	"schedlab/sim/resource"
)

// A jobShape contains the comparable fields of a job's resource request.
type jobShape struct {
	site.Shape
	// usesWholeNodes marks a job that has a node count and no other request.
	usesWholeNodes bool
	// hasNoMemoryDefault marks a job whose keys request no memory, which means 0 instead of Slurm's default.
	hasNoMemoryDefault bool
}

// A nodeFilter restricts the nodes of a job within its partition.
type nodeFilter struct {
	constraint                  site.Constraint
	allowedNodes, excludedNodes sim.NodeSet
	countByType                 []int
}

func (f *nodeFilter) isEmpty() bool {
	return f.constraint == nil && f.allowedNodes == nil && f.excludedNodes == nil && f.countByType == nil
}

// A demand is a job's request in one partition.
type demand struct {
	selection.Demand
	partition *partition
	// tres is the minimum allocation of the job.
	tres site.TRES
	// allowedCount is the number of allowed nodes.
	allowedCount int
}

// convertResources returns the shape of a job that has the keys nodes, cpus, memory, gpus and tasks.
func convertResources(resources resource.Request, nodeCount int) jobShape {
	shape := jobShape{usesWholeNodes: !resources.IsShared, hasNoMemoryDefault: true}
	shape.MinNodes = nodeCount
	shape.MaxNodes = nodeCount
	shape.GPUType = resources.GPUModels
	if shape.usesWholeNodes {
		return shape
	}
	taskAmounts := convertToAmounts(resources.PerTask)
	shape.CPUsPerTask = int(taskAmounts.CPUs)
	if resources.Tasks == 0 {
		shape.TasksPerNode, shape.GPUsPerNode = 1, int(taskAmounts.GPUs)
		if taskAmounts.Memory > 0 {
			shape.Memory = site.Memory{MiB: int64(taskAmounts.Memory), Scope: site.MemoryPerNode}
		}
		return shape
	}
	shape.Tasks, shape.TotalGPUs = int(resources.Tasks), int(resources.Tasks)*int(taskAmounts.GPUs)
	if taskAmounts.Memory > 0 {
		shape.Memory = site.Memory{MiB: int64(taskAmounts.Memory / max(taskAmounts.CPUs, 1)), Scope: site.MemoryPerCPU}
	}
	if !resources.HasNodeCount {
		shape.MinNodes, shape.MaxNodes = 0, 0
	}
	return shape
}

// buildDemand returns the demand of shape in jobPartition, with the defaults of the partition and the cluster applied.
func (c *cluster) buildDemand(shape jobShape, filter *nodeFilter, jobPartition *partition) *demand {
	jobDemand := &demand{partition: jobPartition}
	jobDemand.MinNodes, jobDemand.CPUsPerTask = max(shape.MinNodes, 1), max(shape.CPUsPerTask, 1)
	jobDemand.MaxNodes = cmp.Or(shape.MaxNodes, shape.Tasks, math.MaxInt32)
	jobDemand.Tasks = cmp.Or(shape.Tasks, jobDemand.MinNodes*max(shape.TasksPerNode, 1))
	jobDemand.GPUsPerNode, jobDemand.TotalGPUs = int32(shape.GPUsPerNode), shape.TotalGPUs
	jobDemand.IsExclusive = shape.IsExclusive || shape.usesWholeNodes || jobPartition.IsExclusive ||
		c.inventory.IsLinear
	if jobDemand.TotalGPUs > 0 {
		jobDemand.MaxNodes = min(jobDemand.MaxNodes, jobDemand.TotalGPUs)
	}
	if jobPartition.MaxNodes >= jobDemand.MinNodes {
		jobDemand.MaxNodes = min(jobDemand.MaxNodes, jobPartition.MaxNodes)
	}
	if c.hasCPUs {
		c.setCPUBounds(jobDemand, &shape)
	} else {
		jobDemand.Tasks = jobDemand.MinNodes
		jobDemand.CPUsPerTask = 1
		jobDemand.MinNodeCPUs = 1
		jobDemand.MaxNodeCPUs = 1
	}
	c.setMemory(jobDemand, &shape)
	c.setAllowedNodes(jobDemand, &shape, filter)
	jobDemand.NeedsIdleNodes = c.hasCPUs && jobDemand.CountCPUs() >= jobDemand.MaxNodes*int(c.maxNodeCPUs)
	jobDemand.tres, jobDemand.allowedCount = c.computeMinTRES(jobDemand), jobDemand.AllowedNodes.Len()
	return jobDemand
}

func (c *cluster) setCPUBounds(jobDemand *demand, shape *jobShape) {
	cpusPerGPU := cmp.Or(shape.CPUsPerGPU, jobDemand.partition.DefaultCPUsPerGPU, c.settings.Select.DefaultCPUsPerGPU)
	if shape.CPUsPerTask == 0 && cpusPerGPU > 0 && jobDemand.CountGPUs() > 0 {
		if jobDemand.TotalGPUs > 0 && jobDemand.MaxNodes > 1 && shape.Tasks == 0 {
			// CPUs are allocated on the same nodes as their GPUs.
			jobDemand.Tasks = max(jobDemand.Tasks, jobDemand.TotalGPUs)
		}
		jobDemand.CPUsPerTask = (cpusPerGPU*jobDemand.CountGPUs() + jobDemand.Tasks - 1) / jobDemand.Tasks
	}
	clampCPUs := func(taskCount int) int32 { return int32(min(taskCount*jobDemand.CPUsPerTask, math.MaxInt32)) }
	jobDemand.MinNodeCPUs, jobDemand.MaxNodeCPUs = clampCPUs(1), math.MaxInt32
	if shape.TasksPerNode > 0 {
		jobDemand.MaxNodeCPUs = clampCPUs(shape.TasksPerNode)
		if jobDemand.Tasks == jobDemand.MinNodes*shape.TasksPerNode {
			jobDemand.MinNodeCPUs = jobDemand.MaxNodeCPUs
		}
	}
	if jobDemand.CountGPUs() > 0 && shape.Tasks > 0 {
		jobDemand.MaxNodeCPUs = min(jobDemand.MaxNodeCPUs, clampCPUs(shape.Tasks))
	}
	if jobDemand.MaxNodes == 1 {
		jobDemand.MinNodeCPUs = clampCPUs(jobDemand.Tasks)
	}
}

func (c *cluster) setMemory(jobDemand *demand, shape *jobShape) {
	memory := shape.Memory
	defaults := []site.Memory{jobDemand.partition.DefaultMemory, c.settings.Select.DefaultMemory}
	for i := 0; i < len(defaults) && memory.Scope == site.MemoryUnset && !shape.hasNoMemoryDefault; i++ {
		if defaults[i].Scope != site.MemoryPerGPU || jobDemand.CountGPUs() > 0 {
			memory = defaults[i]
		}
	}
	switch amount := int32(memory.MiB); {
	case shape.usesWholeNodes:
		jobDemand.UsesAllMemory = true
	case c.settings.Select.IgnoresMemory:
	case memory.Scope == site.MemoryPerCPU:
		jobDemand.MemoryPerCPU = amount
	case memory.Scope == site.MemoryPerGPU:
		jobDemand.MemoryPerGPU = amount
	case amount > 0:
		jobDemand.MemoryPerNode = amount
	default: // Without any default, a job on a cluster defined by a slurm.conf is allocated all memory.
		jobDemand.UsesAllMemory = memory.Scope == site.MemoryPerNode || c.site.Nodes != nil && !shape.hasNoMemoryDefault
	}
}

// setAllowedNodes sets Allowed, Quotas and IsCountOnly.
func (c *cluster) setAllowedNodes(jobDemand *demand, shape *jobShape, filter *nodeFilter) {
	jobDemand.AllowedNodes = slices.Clone(jobDemand.partition.mask)
	jobDemand.AllowedNodes.RemoveNodes(filter.excludedNodes)
	if filter.allowedNodes != nil {
		jobDemand.AllowedNodes.SetIntersection(jobDemand.AllowedNodes, c.newMask(filter.allowedNodes))
	}
	for nodeType, typeNodeCount := range filter.countByType {
		if typeNodeCount == jobDemand.MinNodes {
			jobDemand.AllowedNodes.SetIntersection(jobDemand.AllowedNodes, c.newMask(c.getTypeNodes(nodeType)))
		} else if typeNodeCount > 0 {
			jobDemand.Quotas = append(jobDemand.Quotas,
				selection.Quota{Nodes: c.newMask(c.getTypeNodes(nodeType)), Count: typeNodeCount})
		}
	}
	if filter.constraint != nil || shape.GPUType != "" {
		models := resource.Request{GPUModels: shape.GPUType}
		for nodeIndex := range slices.Clone(jobDemand.AllowedNodes).All() {
			var features []string
			if c.site.Nodes != nil {
				features = c.site.Nodes[nodeIndex].Features
			}
			model := strings.ToLower(c.config.NodeSpec(int(nodeIndex)).GPUModel)
			jobDemand.AllowedNodes.SetNode(nodeIndex, filter.constraint.IsSatisfiedBy(features) &&
				models.AllowsModel(model))
		}
	}
	isInterchangeable := shape.usesWholeNodes && (c.isUniform || c.site.Nodes == nil)
	jobDemand.IsCountOnly = c.inventory.Nodes == nil || isInterchangeable || jobDemand.Quotas != nil
}

func (c *cluster) computeMinTRES(jobDemand *demand) site.TRES {
	nodeCount, cpuCount, gpuCount := int64(jobDemand.MinNodes), int64(jobDemand.CountCPUs()),
		int64(jobDemand.CountGPUs())
	memory := nodeCount*int64(jobDemand.MemoryPerNode) + cpuCount*int64(jobDemand.MemoryPerCPU) +
		gpuCount*int64(jobDemand.MemoryPerGPU)
	return site.TRES{site.TRESCPU: cpuCount, site.TRESMemory: memory, site.TRESNode: nodeCount, site.TRESGPU: gpuCount}
}

// maxCachedDemands bounds the memory of a demandCache.
const maxCachedDemands = 1 << 14

type demandKey struct {
	shape          jobShape
	partitionIndex int
}

// A demandCache shares one demand among the jobs of the same shape. The zero value is empty.
type demandCache struct {
	demandByKey map[demandKey]*demand
	// wholeNodeDemands is a faster index, by partition and node count, for jobs that have only a node count.
	wholeNodeDemands map[[2]int32]*demand
}

func (cache *demandCache) getDemand(
	siteCluster *cluster, shape *jobShape, filter *nodeFilter, jobPartition *partition,
) *demand {
	if cache.demandByKey == nil || len(cache.demandByKey)+len(cache.wholeNodeDemands) >= maxCachedDemands {
		*cache = demandCache{map[demandKey]*demand{}, map[[2]int32]*demand{}}
	}
	buildDemand := func() *demand { return siteCluster.buildDemand(*shape, filter, jobPartition) }
	switch {
	case !filter.isEmpty():
		return buildDemand()
	case shape.usesWholeNodes && shape.GPUType == "":
		return getOrBuildDemand(cache.wholeNodeDemands, [2]int32{int32(jobPartition.index), int32(shape.MinNodes)},
			buildDemand)
	}
	return getOrBuildDemand(cache.demandByKey, demandKey{*shape, jobPartition.index}, buildDemand)
}

func getOrBuildDemand[K comparable](demandByKey map[K]*demand, key K, buildDemand func() *demand) *demand {
	jobDemand := demandByKey[key]
	if jobDemand == nil {
		jobDemand = buildDemand()
		demandByKey[key] = jobDemand
	}
	return jobDemand
}
