package tasks

import (
	"slices"

	"schedlab/sim"
)

// A loadIndex maintains the workers in ascending order of load. A load changes by 1 at a time, so an update is one
// swap.
type loadIndex struct {
	sortedWorkers, positionByWorker []int32
	// firstPositionByLoad[n] is the position of the first worker whose load is at least n.
	firstPositionByLoad []int32
}

// newLoadIndex returns the index of workerCount workers with load 0.
func newLoadIndex(workerCount int) loadIndex {
	workers := make([]int32, workerCount)
	for i := range workers {
		workers[i] = int32(i)
	}
	return loadIndex{
		sortedWorkers:       workers,
		positionByWorker:    slices.Clone(workers),
		firstPositionByLoad: []int32{0, int32(workerCount)},
	}
}

func (x *loadIndex) Clone() loadIndex {
	return loadIndex{
		sortedWorkers:       slices.Clone(x.sortedWorkers),
		positionByWorker:    slices.Clone(x.positionByWorker),
		firstPositionByLoad: slices.Clone(x.firstPositionByLoad),
	}
}

func (x *loadIndex) swapPositions(i, j int32) {
	workerI, workerJ := x.sortedWorkers[i], x.sortedWorkers[j]
	x.sortedWorkers[i], x.sortedWorkers[j] = workerJ, workerI
	x.positionByWorker[workerI], x.positionByWorker[workerJ] = j, i
}

// updateLoad repositions worker, whose load changes from oldLoad by delta, which is 1 or -1.
func (x *loadIndex) updateLoad(worker, oldLoad, loadDelta int32) {
	if loadDelta < 0 {
		x.swapPositions(x.positionByWorker[worker], x.firstPositionByLoad[oldLoad])
		x.firstPositionByLoad[oldLoad]++
		return
	}
	if int(oldLoad)+2 == len(x.firstPositionByLoad) {
		x.firstPositionByLoad = append(x.firstPositionByLoad, int32(len(x.sortedWorkers)))
	}
	x.firstPositionByLoad[oldLoad+1]--
	x.swapPositions(x.positionByWorker[worker], x.firstPositionByLoad[oldLoad+1])
}

// sampleAtPosition returns the worker at sortedIndex, with ties broken at random. Calls with sortedIndex 0, 1, 2…
// return distinct workers in ascending order of load.
func (x *loadIndex) sampleAtPosition(sortedIndex int32, rng *sim.Rand) LoadSample {
	nextLoad, _ := slices.BinarySearch(x.firstPositionByLoad, sortedIndex+1)
	tieCount := int(x.firstPositionByLoad[nextLoad] - sortedIndex)
	x.swapPositions(sortedIndex, sortedIndex+int32(rng.IntN(tieCount)))
	return LoadSample{Worker: x.sortedWorkers[sortedIndex], Load: int32(nextLoad - 1)}
}
