package cpu

import (
	"math"

	"schedlab/sim"
	"schedlab/sim/runqueue"
)

// A keyedQueue runs the process with the minimum key, and breaks ties by sequence number. The key of a ready process is
// constant. It implements fcfs, rr, sjf, srtf, priority without aging, rm and edf.
type keyedQueue struct {
	processTable[struct{}]
	readyHeap rankHeap
	traits    runqueue.Traits
	quantum   sim.Time
	// computeKey returns microseconds if keyFormat.IsTime is set.
	computeKey func(*runqueue.Process) float64
	keyFormat  runqueue.Key
}

func (q *keyedQueue) Clone() sim.Policy {
	queueCopy := *q
	queueCopy.processTable = q.cloneTable()
	queueCopy.readyHeap = q.readyHeap.Clone()
	return &queueCopy
}

func (q *keyedQueue) Traits() runqueue.Traits {
	traits := q.traits
	traits.HasIndependentSlices = !traits.IsPreemptive
	return traits
}

func (q *keyedQueue) getRank(processID runqueue.ID) rank {
	process := &q.entries[processID].Process
	return rank{key: q.computeKey(process), tieBreaker: process.Sequence, id: processID}
}

func (q *keyedQueue) Enqueue(process *runqueue.Process, cause runqueue.Cause, _ sim.Time) {
	q.storeProcess(process, cause)
	q.readyHeap.pushRank(q.getRank(process.ID))
}

func (q *keyedQueue) PopNext(sim.Time) runqueue.ID { return q.markRunning(q.readyHeap.popMin().id) }

func (q *keyedQueue) FindVictim(candidateIDs []runqueue.ID, _ sim.Time) (runqueue.ID, bool) {
	maxRank := findMaxRank(candidateIDs, q.getRank)
	return maxRank.id, len(q.readyHeap.ranks) > 0 && q.readyHeap.ranks[0].key < maxRank.key
}

func (q *keyedQueue) Charge(processID runqueue.ID, duration sim.Time) {
	q.entries[processID].usedSliceTime += duration
	q.entries[processID].RemainingBurst -= duration
}

func (q *keyedQueue) GetRemainingSlice(processID runqueue.ID) sim.Time {
	return q.computeRemainingSlice(processID, q.quantum)
}

func (q *keyedQueue) Remove(processID runqueue.ID) {
	if !q.markStopped(processID) {
		q.readyHeap.removeID(processID)
	}
}

func (q *keyedQueue) ListReady(sim.Time) []runqueue.ID { return listSortedIDs(q.readyHeap.ranks) }

func (q *keyedQueue) GetKey(processID runqueue.ID, _ sim.Time) runqueue.Key {
	key := q.keyFormat
	key.Value = q.getRank(processID).key
	if !key.IsTime {
		return key
	}
	if key.Value >= float64(sim.Never) {
		key.Value = math.Inf(1)
	}
	return newTimeKey(key.Label, key.Value)
}
