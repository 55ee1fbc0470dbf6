package site

import "schedlab/sim"

// A TRESType is a trackable resource.
type TRESType uint8

// The trackable resources. Memory is in MiB.
const (
	TRESCPU TRESType = iota
	TRESMemory
	TRESNode
	TRESGPU
	TRESCount
)

// TRESNames contains Slurm's name of each TRESType.
var TRESNames = [TRESCount]string{"cpu", "mem", "node", "gres/gpu"}

// TRES contains an amount of each trackable resource.
type TRES [TRESCount]int64

// TRESWeights contains a weight for each trackable resource.
type TRESWeights [TRESCount]float64

// A Limit is an upper bound. The zero value is no limit.
type Limit struct {
	Max   int64
	IsSet bool
}

// A LimitSet bounds the running jobs of one scope: their number, and the sum of each resource.
type LimitSet struct {
	Jobs Limit
	TRES [TRESCount]Limit
}

// Limits contains the limits of an association or a QOS.
type Limits struct {
	// Group contains GrpJobs and GrpTRES. PerUser.Jobs is also an association's MaxJobs.
	Group, PerUser, PerAccount LimitSet
	// PerJob is MaxTRESPerJob. Its Jobs field is unused.
	PerJob LimitSet
	// MaxWall is 0 for no limit.
	MaxWall sim.Time
}

// RootName is the name of the root account, and the default user of a job.
const RootName = "root"

// An Association is an account, or a user within an account.
type Association struct {
	// User is empty for an account.
	Account, User string
	// Parent is an index into Site.Associations, or -1 for the root.
	Parent int
	Shares int
	// UsesParentShares is set by Fairshare=parent.
	UsesParentShares bool
	Priority         int
	// IsDefault marks the association with the user's DefaultAccount.
	IsDefault bool
	// IsImplicit marks an association that was created for a job, and is not declared in a file.
	IsImplicit bool
	// DefaultQOS and AllowedQOS include inherited values.
	DefaultQOS string
	AllowedQOS []string
	Limits     Limits
}

// DefaultQOSName is the QOS of a job whose association has no DefaultQOS.
const DefaultQOSName = "normal"

// A QOS is a quality of service.
type QOS struct {
	Name     string
	Priority int
	// Preempts lists the QOS names whose jobs this QOS may preempt.
	Preempts    []string
	PreemptMode PreemptMode
	GraceTime   sim.Time
	UsageFactor float64
	// DeniesOnLimit rejects a job whose own request exceeds a limit. OverridesPartitionQOS is the flag OverPartQOS.
	DeniesOnLimit, OverridesPartitionQOS bool
	// OverridesPartitionTime is the flag PartitionTimeLimit.
	OverridesPartitionTime bool
	Limits                 Limits
}
