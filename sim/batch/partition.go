package batch

import (
	"slices"

	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/internal/queue"
)

// A QueueMask is a set of partitions of the queue. A waiting job blocks only the jobs of its own partition.
// Without Config.QueuePerType or several partitions in Config.Site, all jobs are in the default partition.
type QueueMask uint64

// defaultPartition is scanned last. It shares its bit with the 64th node type, if there is one.
const defaultPartition = MaxNodeTypes - 1

// findPartition returns the queue of the job's site partition, or of its only node type, or else defaultPartition.
func (c *Config) findPartition(job *Job) uint8 {
	if c.siteQueues != nil {
		return c.findSiteQueue(job.detail.Submission)
	}
	request := job.getRequest()
	if nodeType := slices.Index(request.CountByType, request.Nodes); c.QueuePerType && nodeType >= 0 {
		return uint8(nodeType)
	}
	return defaultPartition
}

// Partition is the mask of the partition in which the job waits.
func (j *Job) Partition() QueueMask { return QueueMask(queue.NewMask(j.partition)) }

// getPartitionNodeType returns the node type of the job's partition, or profile.AnyType for the default partition.
func (j *Job) getPartitionNodeType() int {
	if j.partition == defaultPartition || slices.Index(j.detail.CountByType, j.nodeCount) != int(j.partition) {
		return profile.AnyType
	}
	return int(j.partition)
}

// PartitionMask is the mask of all partitions of the machine.
func (p *Pass) PartitionMask() QueueMask {
	config := p.machine.config
	if config.siteQueues != nil {
		return 1<<defaultPartition | (2<<slices.Max(config.siteQueues) - 1)
	}
	if !config.QueuePerType {
		return 1 << defaultPartition
	}
	return 1<<defaultPartition | (1<<len(config.Types) - 1)
}
