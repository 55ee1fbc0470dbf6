package profile

import (
	"slices"

	"schedlab/sim"
)

// PoolTimelines stores the number of free nodes of each pool as a step function of time. Each pool has only the steps
// at which its own count changes, so the size does not grow with the product of pools and steps.
type PoolTimelines []poolTimeline

// A poolTimeline is sorted by time. Its first step also covers all earlier times.
type poolTimeline []poolStep

type poolStep struct {
	startTime sim.Time
	freeCount int32
}

// NewPoolTimelines returns the timelines that start at now with freeCounts, and then change by deltas.
func NewPoolTimelines(now sim.Time, freeCounts Counts, deltas Deltas) (timelines PoolTimelines) {
	timelines.resetCounts(now, freeCounts)
	timelines.appendDeltas(deltas)
	return timelines
}

// appendDeltas applies deltas, none of which may precede the last step of its pool.
func (t PoolTimelines) appendDeltas(deltas Deltas) {
	for _, poolDelta := range deltas {
		t[poolDelta.pool].appendDelta(poolDelta.time, poolDelta.nodeCount)
	}
}

// resetCounts sets each pool to its constant entry of freeCounts from now, and reuses the memory of t.
func (t *PoolTimelines) resetCounts(now sim.Time, freeCounts Counts) {
	const initialStepCapacity = 4
	timelines := (*t)[:min(len(freeCounts), cap(*t))]
	if missingCount := len(freeCounts) - len(timelines); missingCount > 0 {
		timelines = slices.Grow(timelines, missingCount)
		timelines = slices.AppendSeq(timelines,
			slices.Chunk(make(poolTimeline, missingCount*initialStepCapacity), initialStepCapacity))
	}
	for pool, freeCount := range freeCounts {
		timelines[pool] = append(timelines[pool][:0], poolStep{now, freeCount})
	}
	*t = timelines
}

// Clone returns an independent copy.
func (t PoolTimelines) Clone() (clone PoolTimelines) {
	clone.copyFrom(t)
	return clone
}

// copyFrom overwrites t with an independent copy of source, and reuses the memory of t.
func (t *PoolTimelines) copyFrom(source PoolTimelines) {
	*t = slices.Grow((*t)[:0], len(source))[:len(source)]
	for pool, timeline := range source {
		(*t)[pool] = append((*t)[pool][:0], timeline...)
	}
}

// AppendMinFree appends the minimum number of free nodes of each pool between startTime and endTime to counts.
func (t PoolTimelines) AppendMinFree(counts Counts, startTime, endTime sim.Time) Counts {
	for pool := range t {
		counts = append(counts, t.FindMinFree(pool, startTime, endTime))
	}
	return counts
}

// FindMinFree returns the minimum number of free nodes of pool between startTime and endTime.
func (t PoolTimelines) FindMinFree(pool int, startTime, endTime sim.Time) int32 {
	timeline := t[pool]
	step := timeline.findStep(startTime)
	minFree := timeline[step].freeCount
	for step++; step < len(timeline) && timeline[step].startTime < endTime; step++ {
		minFree = min(minFree, timeline[step].freeCount)
	}
	return minFree
}

// AddNodes adds nodeCount to the free nodes of pool between startTime and endTime, which may be Never.
func (t PoolTimelines) AddNodes(pool int, startTime, endTime sim.Time, nodeCount int32) {
	timeline := &t[pool]
	firstStep := timeline.splitStep(startTime)
	endStep := len(*timeline)
	if endTime < sim.Never {
		endStep = timeline.splitStep(endTime)
	}
	for step := firstStep; step < endStep; step++ {
		(*timeline)[step].freeCount += nodeCount
	}
}

// appendDelta adds nodeCount from simTime on. No step may begin later.
func (t *poolTimeline) appendDelta(simTime sim.Time, nodeCount int32) {
	if lastStep := &(*t)[len(*t)-1]; lastStep.startTime >= simTime {
		lastStep.freeCount += nodeCount
	} else {
		*t = append(*t, poolStep{simTime, lastStep.freeCount + nodeCount})
	}
}

// findStep returns the index of the step that contains simTime.
func (t poolTimeline) findStep(simTime sim.Time) (step int) {
	for remainingCount := len(t); remainingCount > 1; remainingCount -= remainingCount / 2 {
		if middleStep := step + remainingCount/2; t[middleStep].startTime <= simTime {
			step = middleStep
		}
	}
	return step
}

// splitStep inserts a step boundary at simTime, and returns the step's index.
func (t *poolTimeline) splitStep(simTime sim.Time) int {
	step := t.findStep(simTime)
	if (*t)[step].startTime >= simTime {
		return step
	}
	*t = slices.Insert(*t, step+1, poolStep{simTime, (*t)[step].freeCount})
	return step + 1
}

// advanceTo removes the steps that end by now, and merges adjacent equal steps.
func (t *poolTimeline) advanceTo(now sim.Time) {
	futureSteps := slices.Delete(*t, 0, t.findStep(now))
	*t = slices.CompactFunc(futureSteps, func(a, b poolStep) bool { return a.freeCount == b.freeCount })
	(*t)[0].startTime = now
}
