package cpu

import (
	"math"
	"slices"

	"schedlab/sim"
	"schedlab/sim/runqueue"
)

// A lottery assigns each quantum to a ready process with a probability proportional to its tickets.
type lottery struct {
	processTable[lotteryState]
	// hasRemovedHolders is true if readyHolders may contain processes that have been removed.
	hasRemovedHolders bool
	readyHolders      []ticketHolder
	maxTickets        int32
	quantum           sim.Time
	rng               sim.Rand
}

type lotteryState struct{ isRemoved bool }

// A ticketHolder is a ready process. It duplicates the ticket count, so that a rejected sample reads no process entry.
type ticketHolder struct {
	id      runqueue.ID
	tickets int32
}

func (q *lottery) Clone() sim.Policy {
	queueCopy := *q
	queueCopy.processTable = q.cloneTable()
	queueCopy.readyHolders = slices.Clone(q.readyHolders)
	return &queueCopy
}

func (*lottery) Traits() runqueue.Traits { return runqueue.Traits{HasIndependentSlices: true} }

func (q *lottery) Enqueue(process *runqueue.Process, cause runqueue.Cause, _ sim.Time) {
	q.dropRemovedHolders()
	q.storeProcess(process, cause)
	if len(q.readyHolders) == 0 || process.Tickets > q.maxTickets {
		q.maxTickets = process.Tickets
	}
	q.readyHolders = append(q.readyHolders, ticketHolder{id: process.ID, tickets: process.Tickets})
}

// PopNext uses rejection sampling, whose cost does not depend on the length of the queue.
func (q *lottery) PopNext(sim.Time) runqueue.ID {
	q.dropRemovedHolders()
	for {
		readyIndex := q.rng.IntN(len(q.readyHolders))
		if holder := q.readyHolders[readyIndex]; q.rng.IntN(int(q.maxTickets)) < int(holder.tickets) {
			q.readyHolders[readyIndex] = q.readyHolders[len(q.readyHolders)-1]
			q.readyHolders = q.readyHolders[:len(q.readyHolders)-1]
			return q.markRunning(holder.id)
		}
	}
}

func (q *lottery) GetRemainingSlice(processID runqueue.ID) sim.Time {
	return q.computeRemainingSlice(processID, q.quantum)
}

func (q *lottery) Remove(processID runqueue.ID) {
	if !q.markStopped(processID) {
		q.entries[processID].state.isRemoved = true
		q.hasRemovedHolders = true
	}
}

// dropRemovedHolders applies all pending removals in one scan. It preserves the order of readyHolders, which determines
// the results of later samples.
func (q *lottery) dropRemovedHolders() {
	if q.hasRemovedHolders {
		q.hasRemovedHolders = false
		q.readyHolders = slices.DeleteFunc(q.readyHolders,
			func(holder ticketHolder) bool { return q.entries[holder.id].state.isRemoved })
	}
}

func (q *lottery) ListReady(sim.Time) []runqueue.ID {
	ranks := make([]rank, 0, len(q.readyHolders))
	for _, holder := range q.readyHolders {
		if holderEntry := &q.entries[holder.id]; !holderEntry.state.isRemoved {
			ranks = append(ranks, rank{key: -float64(holder.tickets), tieBreaker: holderEntry.Sequence, id: holder.id})
		}
	}
	return listSortedIDs(ranks)
}

func (q *lottery) GetKey(processID runqueue.ID, _ sim.Time) runqueue.Key {
	return runqueue.Key{Label: "tickets", Value: float64(q.entries[processID].Tickets)}
}

// strideNumerator divided by the ticket count is the increment of the pass value per second of CPU time.
const strideNumerator = 10_000

// A stride runs the process with the minimum pass value, and breaks ties by input order. Its per-process state is the
// pass value, in millionths.
type stride struct {
	processTable[float64]
	readyHeap rankHeap
	quantum   sim.Time
}

func (q *stride) Clone() sim.Policy {
	return &stride{processTable: q.cloneTable(), readyHeap: q.readyHeap.Clone(), quantum: q.quantum}
}

func (*stride) Traits() runqueue.Traits { return runqueue.Traits{} }

func (q *stride) Enqueue(process *runqueue.Process, cause runqueue.Cause, _ sim.Time) {
	storedEntry := q.storeProcess(process, cause)
	if cause == runqueue.Arrived || cause == runqueue.Woken {
		minPass := math.Inf(1)
		if len(q.readyHeap.ranks) > 0 {
			minPass = q.readyHeap.ranks[0].key
		}
		for _, processID := range q.runningIDs {
			minPass = min(minPass, q.entries[processID].state)
		}
		if !math.IsInf(minPass, 1) {
			storedEntry.state = max(storedEntry.state, minPass)
		}
	}
	q.readyHeap.pushRank(rank{key: storedEntry.state, tieBreaker: uint64(process.InputIndex), id: process.ID})
}

func (q *stride) PopNext(sim.Time) runqueue.ID { return q.markRunning(q.readyHeap.popMin().id) }

func (q *stride) Charge(processID runqueue.ID, duration sim.Time) {
	processEntry := &q.entries[processID]
	processEntry.usedSliceTime += duration
	processEntry.state += float64(strideNumerator/processEntry.Tickets) * float64(duration)
}

func (q *stride) GetRemainingSlice(processID runqueue.ID) sim.Time {
	return q.computeRemainingSlice(processID, q.quantum)
}

func (q *stride) Remove(processID runqueue.ID) {
	if !q.markStopped(processID) {
		q.readyHeap.removeID(processID)
	}
}

func (q *stride) ListReady(sim.Time) []runqueue.ID { return listSortedIDs(q.readyHeap.ranks) }

func (q *stride) GetKey(processID runqueue.ID, _ sim.Time) runqueue.Key {
	return runqueue.Key{Label: "pass", Value: q.entries[processID].state / float64(sim.Second)}
}
