package batch

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/site"
)

// assignSiteQueues returns the queue index for each of partitions. Higher tiers have lower indexes, so they are scanned
// first. Partitions of one tier that overlap, directly or transitively, share one queue.
func assignSiteQueues(partitions []site.Partition) []uint8 {
	partitionIndexes := make([]int, len(partitions))
	for i := range partitionIndexes {
		partitionIndexes[i] = i
	}
	slices.SortStableFunc(partitionIndexes,
		func(a, b int) int { return cmp.Compare(partitions[b].Tier, partitions[a].Tier) })
	queueIndexes, queueIndex := make([]uint8, len(partitions)), 0
	for ; len(partitionIndexes) > 0; queueIndex++ {
		firstPartition := &partitions[partitionIndexes[0]]
		nodes := sim.NodeSet(nil).Union(firstPartition.Nodes)
		for previousCount := 0; previousCount != len(partitionIndexes); {
			previousCount = len(partitionIndexes)
			partitionIndexes = slices.DeleteFunc(partitionIndexes, func(partitionIndex int) bool {
				otherPartition := &partitions[partitionIndex]
				hasOverlap := otherPartition.Nodes.Subtract(nodes).Len() < otherPartition.Nodes.Len()
				isMerged := otherPartition == firstPartition || otherPartition.Tier == firstPartition.Tier && hasOverlap
				if isMerged {
					queueIndexes[partitionIndex], nodes = uint8(min(queueIndex, defaultPartition)),
						nodes.Union(otherPartition.Nodes)
				}
				return isMerged
			})
		}
	}
	return queueIndexes
}

// findSiteQueue returns the lowest queue index of the partitions of request, which may be nil.
func (c *Config) findSiteQueue(request *site.Request) uint8 {
	if request == nil || len(request.Partitions) == 0 {
		return c.siteQueues[max(c.Site.FindDefaultPartition(), 0)]
	}
	queueIndex := uint8(defaultPartition)
	for _, partitionName := range request.Partitions {
		if partitionIndex := c.Site.FindPartition(partitionName); partitionIndex >= 0 {
			queueIndex = min(queueIndex, c.siteQueues[partitionIndex])
		}
	}
	return queueIndex
}

// GetPartitionAndAccount returns the partition and account names in the job's Slurm request. Each is empty if it is not
// specified.
func (d *Detail) GetPartitionAndAccount() (partition, account string) {
	if d.Submission == nil {
		return "", ""
	}
	if len(d.Submission.Partitions) > 0 {
		partition = d.Submission.Partitions[0]
	}
	return partition, d.Submission.Account
}
