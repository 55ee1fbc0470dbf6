package stealing

import (
	"iter"
	"slices"

	"schedlab/sim"
)

// freeNodeCounts is the number of free nodes in each partition at timestamp. It is immutable, so views share it.
type freeNodeCounts struct {
	byPartition []int32
	timestamp   sim.Time
}

// An observation is the number of free nodes in one partition at timestamp.
type observation struct {
	freeCount int32
	timestamp sim.Time
}

// A partitionView is a controller's cache of free node counts: the result of its last poll, and later updates.
type partitionView struct {
	polledCounts *freeNodeCounts
	// updates is sorted by partition.
	updates []viewUpdate
}

type viewUpdate struct {
	partition int32
	observation
}

func (v *partitionView) updatePartition(partition int32, latestObservation observation) {
	updateIndex, isFound := slices.BinarySearchFunc(v.updates, partition,
		func(update viewUpdate, targetPartition int32) int {
			return int(update.partition - targetPartition)
		})
	if !isFound {
		v.updates = slices.Insert(v.updates, updateIndex, viewUpdate{})
	}
	v.updates[updateIndex] = viewUpdate{partition: partition, observation: latestObservation}
}

// iterateObservations yields each partition with its latest observation.
func (v *partitionView) iterateObservations() iter.Seq2[int32, observation] {
	return func(yield func(int32, observation) bool) {
		updates, pollTime := v.updates, v.polledCounts.timestamp
		for i, freeCount := range v.polledCounts.byPartition {
			latestObservation := observation{freeCount: freeCount, timestamp: pollTime}
			if len(updates) > 0 && updates[0].partition == int32(i) {
				latestObservation, updates = updates[0].observation, updates[1:]
			}
			if !yield(int32(i), latestObservation) {
				return
			}
		}
	}
}

// selectPartition returns an attempt at the best-fit partition for requestedCount nodes or, if no partition has enough,
// at the partition with the most free nodes. It breaks ties with rng, and subtracts requestedCount from the view.
func (v *partitionView) selectPartition(requestedCount int32, now sim.Time, rng *sim.Rand) attempt {
	bestCount, tieCount := int32(0), 0
	for _, latestObservation := range v.iterateObservations() {
		switch freeCount := latestObservation.freeCount; {
		case freeCount == bestCount:
			tieCount++
		case bestCount < requestedCount && freeCount > bestCount, freeCount >= requestedCount && freeCount < bestCount:
			bestCount, tieCount = freeCount, 1
		}
	}
	if bestCount > 0 {
		skipCount := rng.IntN(tieCount)
		for partition, latestObservation := range v.iterateObservations() {
			if latestObservation.freeCount != bestCount {
				continue
			}
			if skipCount > 0 {
				skipCount--
				continue
			}
			latestObservation.freeCount = max(bestCount-requestedCount, 0)
			v.updatePartition(partition, latestObservation)
			viewAge := now - latestObservation.timestamp
			return attempt{recordIndex: partition, isFromView: true, viewFreeCount: bestCount, viewAge: viewAge}
		}
	}
	return attempt{recordIndex: noRecord, isFromView: true, viewAge: now - v.polledCounts.timestamp}
}
