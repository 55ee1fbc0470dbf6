package tasks

import "schedlab/sim"

// Rules configure the workers for a policy, and select the indexes that the machine maintains for it.
type Rules struct {
	Discipline QueueDiscipline
	// Quantum is the time slice under RoundRobin.
	Quantum sim.Time
	// CopyCount is the number of copies that the policy sends of each task. A value of 0 is equivalent to 1.
	CopyCount int
	// HasIdenticalCopies is true if all copies of a task use the same runtime sample.
	HasIdenticalCopies bool
	// HedgeDelay, if positive, is the timeout from a task's first copy after which an unfinished task is announced
	// again. The task then requires one more copy.
	HedgeDelay sim.Time
	// HasSchedulers declares that the policy uses the SchedulerContext, and enables the schedulers' metrics.
	HasSchedulers bool
	// ShortPartitionSize is the number of workers, from index 0, that are reserved for short jobs.
	ShortPartitionSize int
	// MaxRejections is the number of times that workers saturated by long tasks may reject one reservation.
	MaxRejections int
	// HasStickyReservations is true if a short job's reservation requests another task when its task finishes.
	HasStickyReservations bool

	// IsOracle declares that the policy reads actual runtimes. It is required by the size-based disciplines, by
	// ActualWork and TracksStragglers, and by PolicyContext.GetOracleRuntime and GetOracleCriticalPath.
	IsOracle bool
	// TracksFreeSlots enables PolicyContext.HasFreeSlot and SelectFreeWorker.
	TracksFreeSlots bool
	// TracksLoadOrder enables PolicyContext.ProbeAllWorkers.
	TracksLoadOrder bool
	// TracksStragglers enables PolicyContext.IterateStragglers.
	TracksStragglers bool
	// WorkMeasure, unless it is NoWorkMeasure, enables PolicyContext.FindLeastWorkWorkers.
	WorkMeasure WorkMeasure
}

// RequiresOracle reports whether the schedule under r depends on the actual runtimes of unfinished tasks.
func (r *Rules) RequiresOracle() bool {
	return r.Discipline.IsSizeBased() || r.WorkMeasure == ActualWork || r.TracksStragglers
}

// validateForMachine returns a sim.CommandRejectedError if r is invalid on a machine of workerCount workers.
func (r *Rules) validateForMachine(policyName string, workerCount int) error {
	maxCopyCount := min(workerCount-r.ShortPartitionSize, MaxCopies)
	switch {
	case r.ShortPartitionSize < 0:
		return sim.RejectCommand("%s: Rules.ShortPartitionSize=%d is negative", policyName, r.ShortPartitionSize)
	case r.CopyCount > maxCopyCount:
		return sim.RejectCommand("%s: Rules.CopyCount=%d exceeds the maximum on this machine, %d",
			policyName, r.CopyCount, maxCopyCount)
	case r.Discipline == RoundRobin && r.Quantum <= 0:
		return sim.RejectCommand("%s: serve=%s requires a positive Rules.Quantum", policyName, r.Discipline)
	case r.RequiresOracle() && !r.IsOracle:
		return sim.RejectCommand("%s: its rules read actual runtimes, which requires Rules.IsOracle", policyName)
	}
	return nil
}

// QueueDiscipline is the order in which a worker serves its tasks.
type QueueDiscipline uint8

// Values of QueueDiscipline.
const (
	FIFO       QueueDiscipline = iota // first in, first out
	RoundRobin                        // one quantum for each task, cyclically
	PS                                // processor sharing
	LAS                               // least attained service
	SJF                               // shortest job first
	SRPT                              // shortest remaining processing time
)

// QueueDisciplineNames contains the name of each QueueDiscipline.
var QueueDisciplineNames = []string{"fifo", "rr", "ps", "las", "sjf", "srpt"}

func (d QueueDiscipline) String() string { return QueueDisciplineNames[d] }

// IsPreemptive reports whether a task that has started can be preempted or slowed down.
func (d QueueDiscipline) IsPreemptive() bool { return d != FIFO && d != SJF }

// IsSizeBased reports whether the service order depends on the actual runtimes.
func (d QueueDiscipline) IsSizeBased() bool { return d == SJF || d == SRPT }

// IsSharing reports whether several tasks run concurrently in one slot.
func (d QueueDiscipline) IsSharing() bool { return d == PS || d == LAS }

// A WorkMeasure defines the remaining work of a worker.
type WorkMeasure uint8

// Values of WorkMeasure.
const (
	NoWorkMeasure     WorkMeasure = iota
	ActualWork                    // the actual remaining runtimes of all tasks
	EstimatedLongWork             // the estimates of long jobs' tasks, outside the short partition
)
