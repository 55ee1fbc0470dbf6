package cpu

import (
	"slices"

	"schedlab/sim/runqueue"
)

// A rankHeap is a binary min-heap. It avoids container/heap, whose Push allocates for every decision.
type rankHeap struct {
	ranks []rank
	// indexByID is nil until the first removeID. An element is valid only if ranks has that process at that index.
	indexByID []int32
}

func (h *rankHeap) Clone() rankHeap { return rankHeap{ranks: slices.Clone(h.ranks)} }

func (h *rankHeap) pushRank(processRank rank) {
	h.ranks = append(h.ranks, processRank)
	h.siftUp(len(h.ranks)-1, processRank)
}

func (h *rankHeap) popMin() rank {
	minRank := h.ranks[0]
	h.removeAtIndex(0)
	return minRank
}

// removeID removes the rank of processID, and reports whether it was present.
func (h *rankHeap) removeID(processID runqueue.ID) bool {
	if h.indexByID == nil {
		h.indexByID = []int32{}
		for heapIndex, processRank := range h.ranks {
			h.storeRank(heapIndex, processRank)
		}
	}
	if int(processID) >= len(h.indexByID) {
		return false
	}
	heapIndex := int(h.indexByID[processID])
	isPresent := heapIndex < len(h.ranks) && h.ranks[heapIndex].id == processID
	if isPresent {
		h.removeAtIndex(heapIndex)
	}
	return isPresent
}

func (h *rankHeap) storeRank(heapIndex int, processRank rank) {
	h.ranks[heapIndex] = processRank
	if h.indexByID != nil {
		for int(processRank.id) >= len(h.indexByID) {
			h.indexByID = append(h.indexByID, 0)
		}
		h.indexByID[processRank.id] = int32(heapIndex)
	}
}

func (h *rankHeap) removeAtIndex(heapIndex int) {
	lastRank := h.ranks[len(h.ranks)-1]
	h.ranks = h.ranks[:len(h.ranks)-1]
	ranks := h.ranks
	if heapIndex == len(ranks) {
		return
	}
	for childIndex := 2*heapIndex + 1; childIndex < len(ranks); childIndex = 2*heapIndex + 1 {
		if childIndex+1 < len(ranks) && ranks[childIndex+1].isBefore(&ranks[childIndex]) {
			childIndex++
		}
		h.storeRank(heapIndex, ranks[childIndex])
		heapIndex = childIndex
	}
	h.siftUp(heapIndex, lastRank)
}

func (h *rankHeap) siftUp(heapIndex int, processRank rank) {
	for heapIndex > 0 {
		parentIndex := (heapIndex - 1) / 2
		if !processRank.isBefore(&h.ranks[parentIndex]) {
			break
		}
		h.storeRank(heapIndex, h.ranks[parentIndex])
		heapIndex = parentIndex
	}
	h.storeRank(heapIndex, processRank)
}
