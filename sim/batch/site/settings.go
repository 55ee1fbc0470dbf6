package site

import "schedlab/sim"

// Settings contains the cluster-wide scheduling keys of a slurm.conf.
type Settings struct {
	Main       MainSettings
	Backfill   BackfillSettings
	Select     SelectSettings
	Priority   PrioritySettings
	Preemption PreemptionSettings
	Enforce    Enforcement
	// MaxArraySize is the highest array index, plus 1.
	MaxArraySize int
	// KillsInvalidDependents cancels a job whose dependency can never be satisfied.
	KillsInvalidDependents bool
}

// MainSettings configures the main scheduler.
type MainSettings struct {
	// QueueDepth is default_queue_depth.
	QueueDepth int
	// Interval is sched_interval, or sim.Never if the main scheduler is disabled.
	Interval sim.Time
}

// BackfillSettings contains the bf_ options. A count of 0 means no limit, except for MaxArrayReservations.
type BackfillSettings struct {
	// IsBuiltin is set by SchedulerType=sched/builtin.
	IsBuiltin bool
	// Interval is sim.Never if backfilling is disabled. Window is sim.Never if it is unbounded.
	Interval, Window, Resolution sim.Time
	// MaxSlices is bf_node_space_size. If it is 0, MaxTests applies.
	MaxTests, MaxSlices, MaxArrayReservations        int
	MaxTestsPerUser, MaxTestsPerPartition, MaxStarts int
}

// IsEnabled reports whether backfill cycles run.
func (b *BackfillSettings) IsEnabled() bool { return !b.IsBuiltin && b.Interval != sim.Never }

// SelectType is the node selection plugin.
type SelectType uint8

// The plugins. SelectAutomatic is cons_tres on a machine that declares CPUs, and otherwise linear.
const (
	SelectAutomatic SelectType = iota
	SelectLinear
	SelectConsTRES
)

// SelectSettings configures node selection.
type SelectSettings struct {
	Type SelectType
	// IgnoresMemory is true unless SelectTypeParameters is CR_Memory or CR_*_Memory.
	IgnoresMemory bool
	// PrefersLeastLoaded is CR_LLN, and UsesFirstNode is enable_one_node_select.
	PrefersLeastLoaded, UsesFirstNode bool
	DefaultMemory                     Memory
	DefaultCPUsPerGPU                 int
}

// A Factor is one term of the multifactor priority.
type Factor uint8

// The factors, in the order of sprio's columns.
const (
	FactorAge Factor = iota
	FactorAssociation
	FactorFairShare
	FactorJobSize
	FactorPartition
	FactorQOS
	FactorCount
)

// PrioritySettings contains the Priority keys of a slurm.conf.
type PrioritySettings struct {
	// IsBasic is set by PriorityType=priority/basic, which ignores the weights.
	IsBasic     bool
	Weights     [FactorCount]float64
	TRESWeights TRESWeights
	FavorsSmall bool
	// HalfLife is 0 if usage does not decay.
	MaxAge, HalfLife, CalcPeriod sim.Time
}

// PreemptType is the rule that determines which jobs a job may preempt.
type PreemptType uint8

// The values of PreemptType.
const (
	PreemptNone PreemptType = iota
	PreemptByPartition
	PreemptByQOS
)

// PreemptMode is the action that is applied to a preemption victim.
type PreemptMode uint8

// The preemption modes. PreemptInherit uses the cluster's mode.
const (
	PreemptInherit PreemptMode = iota
	PreemptOff
	PreemptCancel
	PreemptRequeue
	PreemptSuspend
)

// PreemptionSettings configures preemption.
type PreemptionSettings struct {
	Type         PreemptType
	Mode         PreemptMode
	RequeueDelay sim.Time
}

// Enforcement is AccountingStorageEnforce.
type Enforcement struct{ Associations, Limits, QOS bool }

// NewSettings returns Slurm's defaults.
func NewSettings() Settings {
	return Settings{
		Main: MainSettings{QueueDepth: 100, Interval: sim.Minute},
		Backfill: BackfillSettings{
			Interval: 30 * sim.Second, Window: sim.Day, Resolution: sim.Minute, MaxTests: 500, MaxArrayReservations: 20,
		},
		Priority:     PrioritySettings{MaxAge: 7 * sim.Day, HalfLife: 7 * sim.Day, CalcPeriod: 5 * sim.Minute},
		Preemption:   PreemptionSettings{Mode: PreemptOff, RequeueDelay: 2 * sim.Minute},
		MaxArraySize: 1001,
	}
}

// ResolveSettings returns the settings of s, which may be nil. Without a slurm.conf they are Slurm's defaults,
// except that limits are enforced.
func (s *Site) ResolveSettings() Settings {
	if s != nil && s.Settings != nil {
		return *s.Settings
	}
	settings := NewSettings()
	settings.Enforce.Limits = true
	return settings
}
