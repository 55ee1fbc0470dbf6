package slurm

import (
	"cmp"
	"math"
	"slices"

	"schedlab/policies/slurm/internal/nodemask"
	"schedlab/policies/slurm/internal/selection"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/site"
	"schedlab/sim/resource"
)

// A cluster is the immutable description of a machine under one set of settings. Clones of the policy share it.
type cluster struct {
	config     batch.Config
	site       *site.Site
	settings   *site.Settings
	inventory  selection.Inventory
	partitions []partition
	// defaultPartition is an index into partitions.
	defaultPartition int
	// usableNodes omits the nodes that the site declares unavailable.
	usableNodes nodemask.Mask
	emptyState  selection.State
	totalCPUs   int64
	maxNodeCPUs int32
	// hasCPUs is false if every job uses exclusive nodes. isUniform is true if all nodes have equal CPUs and weights.
	hasCPUs, isUniform bool
	// maxJobFactor, maxQOSPriority and maxAssociationPriority normalize the priority factors.
	maxJobFactor, maxQOSPriority, maxAssociationPriority int
	// canPreempt[a][b] is true if the QOS at index a may preempt the QOS at index b.
	canPreempt [][]bool
}

type partition struct {
	site.Partition
	index     int
	mask      nodemask.Mask
	totalTRES site.TRES
	// qosIndex is an index into the site's QOS, or -1.
	qosIndex int
}

func newCluster(config batch.Config, settings *site.Settings) *cluster {
	siteCluster := &cluster{config: config, site: cmp.Or(config.Site, &site.Site{}), settings: settings}
	siteCluster.readNodes()
	siteCluster.readPartitions()
	for i := range siteCluster.site.QOS {
		qos := &siteCluster.site.QOS[i]
		siteCluster.maxQOSPriority = max(siteCluster.maxQOSPriority, qos.Priority)
		siteCluster.canPreempt = append(siteCluster.canPreempt, make([]bool, len(siteCluster.site.QOS)))
		for _, declaredName := range qos.Preempts {
			if victimIndex := siteCluster.site.FindQOS(declaredName); victimIndex >= 0 && victimIndex != i {
				siteCluster.canPreempt[i][victimIndex] = true
			}
		}
	}
	for i := range siteCluster.site.Associations {
		siteCluster.maxAssociationPriority = max(siteCluster.maxAssociationPriority,
			siteCluster.site.Associations[i].Priority)
	}
	return siteCluster
}

func (c *cluster) newMask(nodes sim.NodeSet) nodemask.Mask {
	return nodemask.New(c.config.Nodes, nodes)
}

func (c *cluster) listAllNodes() sim.NodeSet { return sim.NewNodeRange(0, c.config.Nodes) }

func (c *cluster) readNodes() {
	c.inventory.NodeCount = c.config.Nodes
	c.usableNodes = c.newMask(c.listAllNodes())
	c.isUniform = true
	c.totalCPUs = int64(c.config.Nodes)
	if c.config.NodeSpecs != nil {
		c.inventory.Nodes, c.totalCPUs = make([]selection.Node, c.config.Nodes), 0
	}
	for i := range c.inventory.Nodes {
		nodeSpec, nodeIndex := c.config.NodeSpec(i), &c.inventory.Nodes[i]
		*nodeIndex = selection.Node{Capacity: convertToAmounts(nodeSpec.Capacity), ThreadsPerCore: 1}
		nodeIndex.HasTypedGPUs = nodeSpec.GPUModel != ""
		c.hasCPUs = c.hasCPUs || nodeIndex.Capacity.CPUs > 0
		nodeIndex.Capacity.CPUs = max(nodeIndex.Capacity.CPUs, 1) // A node without CPUs runs one job at a time.
		if c.site.Nodes != nil {
			declaredNode := &c.site.Nodes[i]
			nodeIndex.ThreadsPerCore, nodeIndex.Weight = int32(declaredNode.ThreadsPerCore), uint32(declaredNode.Weight)
			c.usableNodes.SetNode(int32(i), !declaredNode.IsUnavailable)
		}
		firstNode := &c.inventory.Nodes[0]
		c.isUniform = c.isUniform && nodeIndex.Weight == firstNode.Weight &&
			nodeIndex.Capacity.CPUs == firstNode.Capacity.CPUs
		c.maxNodeCPUs = max(c.maxNodeCPUs, nodeIndex.Capacity.CPUs)
		c.totalCPUs += int64(nodeIndex.Capacity.CPUs)
	}
	selectSettings := &c.settings.Select
	c.inventory.IsLinear = selectSettings.Type == site.SelectLinear || !c.hasCPUs
	c.inventory.PrefersLeastLoaded = selectSettings.PrefersLeastLoaded
	c.inventory.UsesFirstNode = selectSettings.UsesFirstNode
	c.emptyState = selection.NewState(&c.inventory)
}

// convertToAmounts converts vector to selection.Amounts. It rounds CPUs and GPUs up, because Slurm allocates integers.
func convertToAmounts(vector resource.Vector) selection.Amounts {
	roundUp := func(amount int64) int32 { return int32(min((amount+resource.Unit-1)/resource.Unit, math.MaxInt32)) }
	return selection.Amounts{
		CPUs: roundUp(vector.CPUs), GPUs: roundUp(vector.GPUs), Memory: int32(min(vector.Memory, math.MaxInt32)),
	}
}

func convertToVector(amounts selection.Amounts) resource.Vector {
	return resource.Vector{
		CPUs: int64(amounts.CPUs) * resource.Unit, GPUs: int64(amounts.GPUs) * resource.Unit,
		Memory: int64(amounts.Memory),
	}
}

// getTypeNodes returns the nodes of the node type at typeIndex.
func (c *cluster) getTypeNodes(typeIndex int) sim.NodeSet {
	firstNodeIndex := 0
	for _, nodeType := range c.config.Types[:typeIndex] {
		firstNodeIndex += nodeType.Nodes
	}
	return sim.NewNodeRange(firstNodeIndex, firstNodeIndex+c.config.Types[typeIndex].Nodes)
}

// readPartitions loads the site's partitions. If the site declares none, it creates a partition for each node type
// under QueuePerType, and a partition of all nodes in a lower tier.
func (c *cluster) readPartitions() {
	declaredPartitions := c.site.Partitions
	c.defaultPartition = max(c.site.FindDefaultPartition(), 0)
	if len(declaredPartitions) == 0 {
		for i := 0; c.config.QueuePerType && i < len(c.config.Types); i++ {
			declaredPartitions = append(declaredPartitions,
				site.NewPartition(c.config.Types[i].Name, c.getTypeNodes(i)))
		}
		c.defaultPartition = len(declaredPartitions)
		declaredPartitions = append(declaredPartitions, site.Partition{Nodes: c.listAllNodes(), JobFactor: 1})
	}
	for i := range declaredPartitions {
		newPartition := partition{Partition: declaredPartitions[i], index: i,
			mask: c.newMask(declaredPartitions[i].Nodes)}
		newPartition.qosIndex = c.site.FindQOS(newPartition.QOS)
		newPartition.totalTRES = c.sumGrant(&selection.Grant{Nodes: newPartition.Nodes})
		c.maxJobFactor = max(c.maxJobFactor, newPartition.JobFactor)
		c.partitions = append(c.partitions, newPartition)
	}
}

// sumGrant returns the trackable resources of grant. A node without resources counts as one CPU.
func (c *cluster) sumGrant(grant *selection.Grant) (totalTRES site.TRES) {
	totalTRES[site.TRESNode] = int64(grant.Nodes.Len())
	addAmounts := func(amounts selection.Amounts) {
		totalTRES[site.TRESCPU] += int64(amounts.CPUs)
		totalTRES[site.TRESMemory] += int64(amounts.Memory)
		totalTRES[site.TRESGPU] += int64(amounts.GPUs)
	}
	switch {
	case c.inventory.Nodes == nil:
		totalTRES[site.TRESCPU] = totalTRES[site.TRESNode]
	case len(grant.Shares) == 0:
		for nodeIndex := range grant.Nodes.All() {
			addAmounts(c.inventory.Nodes[nodeIndex].Capacity)
		}
	}
	for i := range grant.Shares {
		addAmounts(grant.Shares[i].Amounts)
	}
	return totalTRES
}

// appendPartitions appends to partitions the distinct partitions in which a job with request and countByType is queued.
func (c *cluster) appendPartitions(
	partitions []*partition, request *site.Request, countByType []int, nodeCount int,
) []*partition {
	for _, declaredName := range request.Partitions {
		if partitionIndex := c.site.FindPartition(declaredName); partitionIndex >= 0 &&
			!slices.Contains(partitions, &c.partitions[partitionIndex]) {
			partitions = append(partitions, &c.partitions[partitionIndex])
		}
	}
	if len(partitions) > 0 {
		return partitions
	}
	if nodeType := slices.Index(countByType, nodeCount); nodeType >= 0 && c.config.QueuePerType &&
		c.site.Partitions == nil {
		return append(partitions, &c.partitions[nodeType])
	}
	return append(partitions, &c.partitions[c.defaultPartition])
}
