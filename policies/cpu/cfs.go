package cpu

import (
	"math"
	"slices"

	"schedlab/sim"
	"schedlab/sim/runqueue"
)

// weightByNice is Linux's sched_prio_to_weight, from nice -20 to 19.
var weightByNice = [40]float64{
	88761, 71755, 56483, 46273, 36291, 29154, 23254, 18705, 14949, 11916, 9548, 7620, 6100, 4904, 3906, 3121, 2501,
	1991, 1586, 1277, 1024, 820, 655, 526, 423, 335, 272, 215, 172, 137, 110, 87, 70, 56, 45, 36, 29, 23, 18, 15,
}

const defaultWeight = 1024

// A virtualClock is a virtual runtime in microseconds. It sums CPU time as an integer, so that processes with equal CPU
// time tie regardless of the intervals in which they were charged.
type virtualClock struct {
	origin, weight float64
	cpuTime        sim.Time
}

func newVirtualClock(origin float64, nice int32) virtualClock {
	return virtualClock{origin: origin, weight: weightByNice[nice+20]}
}

func (c *virtualClock) getVruntime() float64 {
	return c.origin + float64(c.cpuTime)*defaultWeight/c.weight
}

type cfsState struct {
	virtualClock
	// mayPreempt is set from an arrival or a wake-up until preemption has been evaluated.
	mayPreempt bool
}

// A cfs is a simplified Completely Fair Scheduler: the process with the minimum virtual runtime runs for its weighted
// share of latency.
type cfs struct {
	processTable[cfsState]
	readyHeap                                  rankHeap
	newlyEnqueuedIDs                           []runqueue.ID
	minVruntime, totalWeight                   float64
	latency, minGranularity, wakeupGranularity sim.Time
}

func (q *cfs) Clone() sim.Policy {
	queueCopy := *q
	queueCopy.processTable = q.cloneTable()
	queueCopy.readyHeap = q.readyHeap.Clone()
	queueCopy.newlyEnqueuedIDs = slices.Clone(q.newlyEnqueuedIDs)
	return &queueCopy
}

func (*cfs) Traits() runqueue.Traits { return runqueue.Traits{IsPreemptive: true} }

func (q *cfs) getRank(processID runqueue.ID) rank {
	return rank{key: q.entries[processID].state.getVruntime(), tieBreaker: q.entries[processID].Sequence, id: processID}
}

func (q *cfs) updateMinVruntime() {
	minRunnableVruntime := math.Inf(1)
	if len(q.readyHeap.ranks) > 0 {
		minRunnableVruntime = q.readyHeap.ranks[0].key
	}
	for _, processID := range q.runningIDs {
		minRunnableVruntime = min(minRunnableVruntime, q.entries[processID].state.getVruntime())
	}
	if !math.IsInf(minRunnableVruntime, 1) {
		q.minVruntime = max(q.minVruntime, minRunnableVruntime)
	}
}

func (q *cfs) Enqueue(process *runqueue.Process, cause runqueue.Cause, _ sim.Time) {
	processState := &q.storeProcess(process, cause).state
	if cause == runqueue.Arrived || cause == runqueue.Woken {
		q.updateMinVruntime()
		vruntime := q.minVruntime
		if cause == runqueue.Woken {
			vruntime = max(processState.getVruntime(), q.minVruntime-float64(q.latency)/2)
		}
		*processState = cfsState{virtualClock: newVirtualClock(vruntime, process.Nice), mayPreempt: true}
		q.totalWeight += processState.weight
		q.newlyEnqueuedIDs = append(q.newlyEnqueuedIDs, process.ID)
	}
	q.readyHeap.pushRank(q.getRank(process.ID))
}

func (q *cfs) PopNext(sim.Time) runqueue.ID {
	processID := q.readyHeap.popMin().id
	q.entries[processID].state.mayPreempt = false
	return q.markRunning(processID)
}

func (q *cfs) FindVictim(candidateIDs []runqueue.ID, _ sim.Time) (runqueue.ID, bool) {
	for len(q.newlyEnqueuedIDs) > 0 {
		processState := &q.entries[q.newlyEnqueuedIDs[len(q.newlyEnqueuedIDs)-1]].state
		q.newlyEnqueuedIDs = q.newlyEnqueuedIDs[:len(q.newlyEnqueuedIDs)-1]
		if !processState.mayPreempt {
			continue
		}
		processState.mayPreempt = false
		maxRank := findMaxRank(candidateIDs, q.getRank)
		if maxRank.key-processState.getVruntime() > float64(q.wakeupGranularity) {
			return maxRank.id, true
		}
	}
	return 0, false
}

func (q *cfs) Charge(processID runqueue.ID, duration sim.Time) {
	q.entries[processID].usedSliceTime += duration
	q.entries[processID].state.cpuTime += duration
}

func (q *cfs) GetRemainingSlice(processID runqueue.ID) sim.Time {
	period := max(float64(q.latency), float64(len(q.readyHeap.ranks)+len(q.runningIDs))*float64(q.minGranularity))
	timeSlice := sim.Seconds(period * q.entries[processID].state.weight / q.totalWeight / float64(sim.Second))
	return q.computeRemainingSlice(processID, max(timeSlice, sim.Microsecond))
}

func (q *cfs) Block(processID runqueue.ID) { q.Remove(processID) }

func (q *cfs) Remove(processID runqueue.ID) {
	q.updateMinVruntime()
	if q.markStopped(processID) || q.readyHeap.removeID(processID) {
		q.totalWeight -= q.entries[processID].state.weight
	}
	q.entries[processID].state.mayPreempt = false
}

func (q *cfs) ListReady(sim.Time) []runqueue.ID { return listSortedIDs(q.readyHeap.ranks) }

func (q *cfs) GetKey(processID runqueue.ID, _ sim.Time) runqueue.Key {
	return newTimeKey("vruntime", q.getRank(processID).key)
}
