package cpu

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/runqueue"
)

// noProcess is the processID of an idle processor.
const noProcess runqueue.ID = -1

// A processor is one CPU.
type processor struct {
	processID runqueue.ID
	// loadedJobIndex is the Index of the job whose context is loaded, or -1 before the first dispatch.
	loadedJobIndex int
	// switchEndTime is the end of the context switch, while the process is Switching.
	switchEndTime sim.Time
	// chargedUntil is the time up to which the process has been charged.
	chargedUntil sim.Time
	// openSpan is the span in progress. Its To is unset, and its Job is nil while the processor is idle.
	openSpan sim.Span
}

// An activeSet contains the CPUs that a step visits. Under runqueue.Traits.HasIndependentSlices, a CPU is inactive
// until its next event, so the cost of a step does not depend on the CPU count. Otherwise all CPUs are always active.
type activeSet struct {
	// cpuIndexes is sorted.
	cpuIndexes []int32
	// busyCPUs is keyed by the time of the next event, and idleCPUs by the index. They contain the inactive CPUs.
	busyCPUs, idleCPUs sim.EventQueue[int32]
}

func (a *activeSet) Clone() activeSet {
	return activeSet{cpuIndexes: slices.Clone(a.cpuIndexes), busyCPUs: a.busyCPUs.Clone(), idleCPUs: a.idleCPUs.Clone()}
}

func (a *activeSet) activateAll(cpuCount int) {
	a.busyCPUs.Clear()
	a.idleCPUs.Clear()
	a.cpuIndexes = a.cpuIndexes[:0]
	for cpuIndex := range int32(cpuCount) {
		a.cpuIndexes = append(a.cpuIndexes, cpuIndex)
	}
}

// activateDue activates the CPUs whose next event is at or before now.
func (a *activeSet) activateDue(now sim.Time) {
	previousCount := len(a.cpuIndexes)
	for a.busyCPUs.NextTime() <= now {
		a.cpuIndexes = append(a.cpuIndexes, a.busyCPUs.Pop())
	}
	a.restoreOrder(previousCount)
}

// activateIdle activates the maxCount inactive idle CPUs with the lowest indexes.
func (a *activeSet) activateIdle(maxCount int) {
	previousCount := len(a.cpuIndexes)
	for range min(maxCount, a.idleCPUs.Len()) {
		a.cpuIndexes = append(a.cpuIndexes, a.idleCPUs.Pop())
	}
	a.restoreOrder(previousCount)
}

func (a *activeSet) restoreOrder(sortedCount int) {
	if len(a.cpuIndexes) > max(sortedCount, 1) {
		slices.Sort(a.cpuIndexes)
	}
}

// deactivateCPU makes a CPU inactive until eventTime, which is sim.Never if it is idle. The caller must remove cpuIndex
// from a.cpuIndexes.
func (a *activeSet) deactivateCPU(cpuIndex int32, eventTime sim.Time) {
	if eventTime == sim.Never {
		a.idleCPUs.Add(sim.Time(cpuIndex), cpuIndex)
	} else {
		a.busyCPUs.Add(eventTime, cpuIndex)
	}
}
