package resource

import (
	"math/bits"
	"slices"
	"strings"
)

// A NodeSpec describes one node. A resource that the node does not have has capacity 0.
type NodeSpec struct {
	// Name may be empty. The node is then named by its index, as in "n3".
	Name     string
	Capacity Vector
	GPUModel string
}

// CountDevices returns the number of GPUs.
func (n *NodeSpec) CountDevices() int { return int(n.Capacity.GPUs / Unit) }

// ModelSeparator separates the models in Request.GPUModels.
const ModelSeparator = "|"

// A Request is the resources that a job requests. It is comparable. The zero Request denotes exclusive nodes.
type Request struct {
	// PerTask is the amount of each task. GPUs below Unit are a share of one device.
	PerTask Vector
	// GPUModels lists the allowed models, joined by ModelSeparator. If it is empty, every node is allowed.
	GPUModels string
	// Tasks is the number of copies of PerTask. If it is 0, the job has one task per node.
	Tasks int32
	// IsShared is false for a job with exclusive nodes. Only GPUModels applies to such a job.
	IsShared bool
	// HasNodeCount is true if the tasks must use exactly the job's node count, and false if any node count is allowed.
	HasNodeCount bool
	// IsExplicit marks, for each Kind, an amount that the user has set.
	IsExplicit [len(Kinds)]bool
}

// CountTasks returns the number of tasks of a job that has nodeCount nodes.
func (r *Request) CountTasks(nodeCount int) int {
	if r.Tasks > 0 {
		return int(r.Tasks)
	}
	return nodeCount
}

// AllowsModel reports whether the job may run on a node whose GPUs are of model. Letter case is ignored.
func (r *Request) AllowsModel(model string) bool {
	if r.GPUModels == "" {
		return true
	}
	for allowedModel := range strings.SplitSeq(r.GPUModels, ModelSeparator) {
		if strings.EqualFold(allowedModel, model) {
			return true
		}
	}
	return false
}

// A DeviceSet is a bit set of the GPUs of one node. Bit i represents device i.
type DeviceSet uint64

// NewDeviceRange returns the set of the first deviceCount devices.
func NewDeviceRange(deviceCount int) DeviceSet { return 1<<deviceCount - 1 }

// Len returns the number of devices.
func (s DeviceSet) Len() int { return bits.OnesCount64(uint64(s)) }

// Contains reports whether deviceIndex is in s.
func (s DeviceSet) Contains(deviceIndex int) bool { return s>>deviceIndex&1 != 0 }

// A Share is the part of one node that is allocated to a job.
type Share struct {
	Node  int32
	Tasks int32
	// Amount is the total of the Tasks. Its GPUs are divided equally among Devices.
	Amount  Vector
	Devices DeviceSet
}

// A Placement is the nodes and amounts of one run of a job. It is immutable after it is passed to the machine.
type Placement struct {
	// Shares is sorted by node. A node has one Share, or a Share for each task that uses a fraction of a GPU.
	Shares []Share
	// IsExclusive is true if the job's nodes are allocated exclusively. Each Share then has the node's capacity.
	IsExclusive bool
}

// Sum returns the total amount on all nodes.
func (p *Placement) Sum() (totalAmount Vector) {
	for i := range p.Shares {
		totalAmount = totalAmount.Add(p.Shares[i].Amount)
	}
	return totalAmount
}

// ContainsNode reports whether p has a share of the node nodeIndex.
func (p *Placement) ContainsNode(nodeIndex int) bool {
	_, isFound := slices.BinarySearchFunc(p.Shares, nodeIndex,
		func(share Share, nodeIndex int) int { return int(share.Node) - nodeIndex })
	return isFound
}

// SharesNodeWith reports whether p and otherPlacement have a node in common.
func (p *Placement) SharesNodeWith(otherPlacement *Placement) bool {
	return slices.ContainsFunc(p.Shares, func(share Share) bool { return otherPlacement.ContainsNode(int(share.Node)) })
}
