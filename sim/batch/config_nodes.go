package batch

import (
	"slices"
	"strconv"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/resource"
)

// MaxTrackedNodes is the maximum node count of a machine that has resources or suspends jobs.
const MaxTrackedNodes = 1_000_000

// nodeNamePrefix is the prefix of a default node name, which is followed by the node index.
const nodeNamePrefix = "n"

// NodeSpec returns the description of the node at nodeIndex. It is zero on a machine without NodeSpecs.
func (c *Config) NodeSpec(nodeIndex int) resource.NodeSpec {
	if c.NodeSpecs == nil {
		return resource.NodeSpec{}
	}
	return c.NodeSpecs[nodeIndex]
}

// NodeName returns the name of the node at nodeIndex, which defaults to "n" followed by the index.
func (c *Config) NodeName(nodeIndex int) string {
	if nodeName := c.NodeSpec(nodeIndex).Name; nodeName != "" {
		return nodeName
	}
	return nodeNamePrefix + strconv.Itoa(nodeIndex)
}

// SumCapacity returns the resources of all nodes. A resource is declared if its sum is positive.
func (c *Config) SumCapacity() (totalAmount resource.Vector) {
	for i := range c.NodeSpecs {
		totalAmount = totalAmount.Add(c.NodeSpecs[i].Capacity)
	}
	return totalAmount
}

func (c *Config) buildInventory() *profile.Inventory {
	inventory := &profile.Inventory{Specs: c.NodeSpecs}
	if inventory.Specs == nil {
		inventory.Specs = make([]resource.NodeSpec, c.Nodes)
	}
	for nodeType, band := range c.listBands() {
		inventory.TypeByNode = append(inventory.TypeByNode, slices.Repeat([]uint8{uint8(nodeType)},
			band.Lanes.Len())...)
	}
	return inventory
}

// countAllocatedNodes returns the size of allocation in nodes. A shared node counts as the allocated fraction of its
// first declared resource, so the jobs of one node never sum to more than 1.
func (c *Config) countAllocatedNodes(allocation *Allocation) (nodeCount float64) {
	placement := allocation.Placement()
	if placement == nil {
		return float64(allocation.size)
	}
	for i := range placement.Shares {
		share := &placement.Shares[i]
		capacity := c.NodeSpec(int(share.Node)).Capacity
		for _, resourceKind := range [...]resource.Kind{resource.CPU, resource.GPU, resource.Memory} {
			if capacity.GetAmount(resourceKind) > 0 {
				nodeCount += float64(share.Amount.GetAmount(resourceKind)) / float64(capacity.GetAmount(resourceKind))
				break
			}
		}
	}
	return nodeCount
}

// sumAllocatedResources returns the amounts of allocation, summed over its nodes.
func (c *Config) sumAllocatedResources(allocation *Allocation) (totalAmount resource.Vector) {
	if allocation.placement != nil {
		return allocation.placement.Sum()
	}
	for nodeIndex := range allocation.nodes.All() {
		totalAmount = totalAmount.Add(c.NodeSpec(nodeIndex).Capacity)
	}
	return totalAmount
}

// buildLayout returns the lanes of the Gantt chart, with their declared resources.
func (c *Config) buildLayout() *sim.Layout {
	layout := &sim.Layout{Lanes: c.Nodes, Unit: c.getUnit(), LanePrefix: nodeNamePrefix}
	if len(c.Types) > 0 {
		layout.Bands = c.listBands()
	}
	if slices.ContainsFunc(c.NodeSpecs, func(spec resource.NodeSpec) bool { return spec.Name != "" }) {
		for nodeIndex := range c.NodeSpecs {
			layout.LaneNames = append(layout.LaneNames, c.NodeName(nodeIndex))
		}
	}
	totalAmount := c.SumCapacity()
	for _, resourceKind := range resource.Kinds {
		// Slurm's default RealMemory of 1 MiB is a placeholder for a size that is not configured.
		isPlaceholder := resourceKind == resource.Memory && c.Site != nil &&
			totalAmount.GetAmount(resourceKind) == int64(c.Nodes)
		if totalAmount.GetAmount(resourceKind) > 0 && !isPlaceholder {
			laneResource := sim.Resource{ResourceKind: resourceKind, Index: int(resourceKind),
				Capacities: c.listCapacities(resourceKind)}
			layout.Resources = append(layout.Resources, laneResource)
		}
	}
	return layout
}

// listCapacities returns the ranges of nodes that have the same amount of resourceKind.
func (c *Config) listCapacities(resourceKind resource.Kind) (capacities []sim.LaneCapacity) {
	for nodeIndex, spec := range c.NodeSpecs {
		amount := spec.Capacity.GetAmount(resourceKind)
		if len(capacities) == 0 || capacities[len(capacities)-1].Amount != amount {
			capacities = append(capacities, sim.LaneCapacity{Lanes: sim.Range{Lo: int32(nodeIndex)}, Amount: amount})
		}
		capacities[len(capacities)-1].Lanes.Hi = int32(nodeIndex + 1)
	}
	return capacities
}

// ConvertAmounts converts amount to the representation used in spans.
func ConvertAmounts(amount resource.Vector) sim.Amounts {
	return sim.Amounts{resource.CPU: amount.CPUs, resource.Memory: amount.Memory, resource.GPU: amount.GPUs}
}

// appendPlacedSpans appends span once for each distinct per-node amount of placement. If placement is nil or exclusive,
// it appends span unchanged.
func appendPlacedSpans(spans []sim.Span, span sim.Span, placement *resource.Placement) []sim.Span {
	if placement == nil || placement.IsExclusive {
		return append(spans, span)
	}
	if len(placement.Shares) == 1 && len(span.Lanes) == 1 {
		span.Amounts = new(ConvertAmounts(placement.Shares[0].Amount))
		return append(spans, span)
	}
	firstIndex := len(spans)
	for shares := placement.Shares; len(shares) > 0; {
		nodeIndex, totalAmount := shares[0].Node, resource.Vector{}
		for ; len(shares) > 0 && shares[0].Node == nodeIndex; shares = shares[1:] {
			totalAmount = totalAmount.Add(shares[0].Amount)
		}
		amounts := ConvertAmounts(totalAmount)
		spanIndex := slices.IndexFunc(spans[firstIndex:],
			func(otherSpan sim.Span) bool { return *otherSpan.Amounts == amounts })
		if spanIndex < 0 {
			spanIndex, span.Lanes, span.Amounts = len(spans)-firstIndex, nil, new(amounts)
			spans = append(spans, span)
		}
		spans[firstIndex+spanIndex].Lanes = profile.AppendNode(spans[firstIndex+spanIndex].Lanes, nodeIndex)
	}
	return spans
}
