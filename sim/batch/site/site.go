// Package site describes a Slurm site and its jobs' requests as plain data: nodes, partitions, settings, accounts
// and QOS. The values are immutable once a machine uses them. The packages under policies/slurm parse them.
package site

import (
	"slices"

	"schedlab/sim"
)

// A Site is the Slurm configuration of a batch machine. Every field may be empty.
type Site struct {
	// Nodes, if not empty, has an element for each node of the machine.
	Nodes      []Node
	Partitions []Partition
	// Settings is nil unless the machine has a slurm.conf or sets one of its keys.
	Settings *Settings
	// Associations is the account tree. Each parent precedes its children, and the first element is the root.
	Associations []Association
	QOS          []QOS
}

// A Node is one host of a NodeName line.
type Node struct {
	Name                 string
	CPUs, ThreadsPerCore int
	MemoryMiB            int64
	GPUs                 int
	// GPUType is empty for untyped GPUs.
	GPUType  string
	Features []string
	// Weight orders node selection: nodes with a lower weight are selected first.
	Weight int
	// IsUnavailable is true for the states DOWN, DRAIN, FAIL and FUTURE.
	IsUnavailable bool
}

// A Partition is a PartitionName line.
type Partition struct {
	Name      string
	Nodes     sim.NodeSet
	IsDefault bool
	// IsDown is true if no job may start in the partition.
	IsDown bool
	// IsExclusive allocates whole nodes to every job.
	IsExclusive     bool
	Tier, JobFactor int
	// MaxTime, DefaultTime and MaxNodes are 0 for no limit.
	MaxTime, DefaultTime sim.Time
	MinNodes, MaxNodes   int
	DefaultMemory        Memory
	DefaultCPUsPerGPU    int
	PreemptMode          PreemptMode
	GraceTime            sim.Time
	// QOS is the name of the QOS whose limits apply to every job of the partition, or is empty.
	QOS                         string
	AllowAccounts, DenyAccounts []string
	AllowQOS, DenyQOS           []string
	// BillingWeights is TRESBillingWeights. If it is zero, billing counts CPUs.
	BillingWeights TRESWeights
}

// NewPartition returns a partition with Slurm's defaults.
func NewPartition(partitionName string, nodes sim.NodeSet) Partition {
	return Partition{Name: partitionName, Nodes: nodes, Tier: 1, JobFactor: 1}
}

// FindPartition returns the index of the partition called partitionName, or -1.
func (s *Site) FindPartition(partitionName string) int {
	for i := range s.Partitions {
		if s.Partitions[i].Name == partitionName {
			return i
		}
	}
	return -1
}

// FindDefaultPartition returns the index of the last partition that is the default, or -1.
func (s *Site) FindDefaultPartition() int {
	for i := len(s.Partitions) - 1; i >= 0; i-- {
		if s.Partitions[i].IsDefault {
			return i
		}
	}
	return -1
}

// FindQOS returns the index of the QOS called qosName, or -1.
func (s *Site) FindQOS(qosName string) int {
	for i := range s.QOS {
		if s.QOS[i].Name == qosName {
			return i
		}
	}
	return -1
}

// A Constraint is a condition on a node's features, in disjunctive normal form. An empty Constraint is always
// satisfied.
type Constraint [][]string

// IsSatisfiedBy reports whether features contains all features of at least one alternative of c.
func (c Constraint) IsSatisfiedBy(features []string) bool {
	isMissing := func(feature string) bool { return !slices.Contains(features, feature) }
	return len(c) == 0 || slices.ContainsFunc(c,
		func(requiredFeatures []string) bool { return !slices.ContainsFunc(requiredFeatures, isMissing) })
}
