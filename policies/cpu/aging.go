package cpu

import (
	"math"

	"schedlab/sim"
	"schedlab/sim/runqueue"
)

type agingState struct {
	readySince sim.Time
	// frozenKey is the key at the last dispatch, which applies while isRunning is set.
	frozenKey float64
	isRunning bool
}

// An agingQueue is like keyedQueue for a key that decreases while the process is ready. It implements hrrn, and
// priority with aging.
type agingQueue struct {
	processTable[agingState]
	readyTree agingTree
	traits    runqueue.Traits
	quantum   sim.Time
	// agingInterval is the waiting time that decrements the priority value by 1. It is 0 for hrrn.
	agingInterval sim.Time
}

func (q *agingQueue) Clone() sim.Policy {
	queueCopy := *q
	queueCopy.processTable = q.cloneTable()
	queueCopy.readyTree = q.readyTree.Clone()
	return &queueCopy
}

func (q *agingQueue) Traits() runqueue.Traits { return q.traits }

func computeResponseRatio(waitTime, burst sim.Time) float64 {
	burst = max(burst, sim.Microsecond)
	return float64(waitTime+burst) / float64(burst)
}

func (q *agingQueue) getRank(processID runqueue.ID, now sim.Time) rank {
	process := &q.entries[processID]
	processRank := rank{key: process.state.frozenKey, tieBreaker: process.Sequence, id: processID}
	switch waitTime := now - process.state.readySince; {
	case process.state.isRunning:
	case q.agingInterval > 0:
		processRank.key = max(0, process.Priority-float64(waitTime/q.agingInterval))
	default:
		processRank.key = -computeResponseRatio(waitTime, process.RemainingBurst)
	}
	return processRank
}

// computeRankBound returns a lower bound of the ranks of the processes whose values are at least minValues.
func (q *agingQueue) computeRankBound(minValues *agingValues, now sim.Time) rank {
	if q.agingInterval == 0 {
		return rank{key: -computeResponseRatio(now-minValues.readySince, minValues.sortKey),
			tieBreaker: minValues.sequence}
	}
	intervalCount := max(minValues.sortKey-now, 0).RoundUp(q.agingInterval) / q.agingInterval
	return rank{key: float64(intervalCount), tieBreaker: minValues.sequence}
}

// findMinRank returns the minimum rank of the ready processes. Its key is +Inf if no process is ready.
func (q *agingQueue) findMinRank(now sim.Time) rank {
	minRank := rank{key: math.Inf(1)}
	canPrune := func(minValues *agingValues) bool {
		bound := q.computeRankBound(minValues, now)
		return !bound.isBefore(&minRank)
	}
	q.readyTree.searchSubtree(q.readyTree.rootID, canPrune, func(processID runqueue.ID) {
		if processRank := q.getRank(processID, now); processRank.isBefore(&minRank) {
			minRank = processRank
		}
	})
	return minRank
}

// convertIntervals returns the duration of the whole aging intervals in intervalCount, up to sim.MaxSimulationTime.
func (q *agingQueue) convertIntervals(intervalCount float64) sim.Time {
	return sim.Time(min(max(intervalCount, 0), float64(sim.MaxSimulationTime/q.agingInterval))) * q.agingInterval
}

func (q *agingQueue) Enqueue(process *runqueue.Process, cause runqueue.Cause, now sim.Time) {
	q.storeProcess(process, cause).state = agingState{readySince: now}
	values := agingValues{sortKey: process.RemainingBurst, readySince: now, sequence: process.Sequence}
	if q.agingInterval > 0 {
		values.sortKey = now + q.convertIntervals(process.Priority)
	}
	q.readyTree.insertProcess(process.ID, values)
}

func (q *agingQueue) PopNext(now sim.Time) runqueue.ID {
	minRank := q.findMinRank(now)
	q.readyTree.removeProcess(minRank.id)
	q.entries[minRank.id].state = agingState{frozenKey: minRank.key, isRunning: true}
	return q.markRunning(minRank.id)
}

func (q *agingQueue) FindVictim(candidateIDs []runqueue.ID, now sim.Time) (runqueue.ID, bool) {
	maxRank := findMaxRank(candidateIDs, func(processID runqueue.ID) rank { return q.getRank(processID, now) })
	return maxRank.id, q.findMinRank(now).key < maxRank.key
}

// NextTimerTime returns the first time at which the key of a ready process falls below the key of a running process.
func (q *agingQueue) NextTimerTime(now sim.Time) sim.Time {
	timerTime := sim.Never
	for i := 0; q.traits.IsPreemptive && i < len(q.runningIDs); i++ {
		if runningKey := q.entries[q.runningIDs[i]].state.frozenKey; runningKey > 0 {
			timerTime = q.findCrossingTime(runningKey, now, timerTime)
		}
	}
	return timerTime
}

// findCrossingTime returns the first time in (now, maxTime) at which the key of a ready process falls below
// runningKey, or else maxTime.
func (q *agingQueue) findCrossingTime(runningKey float64, now, maxTime sim.Time) sim.Time {
	minTime := maxTime
	maxLead := q.convertIntervals(math.Ceil(runningKey) - 1)
	canPrune := func(minValues *agingValues) bool { return minValues.sortKey-maxLead >= minTime }
	q.readyTree.searchSubtree(q.readyTree.rootID, canPrune, func(processID runqueue.ID) {
		process := &q.entries[processID]
		crossingTime := process.state.readySince + q.convertIntervals(math.Floor(process.Priority-runningKey)+1)
		if crossingTime > now {
			minTime = min(minTime, crossingTime)
		}
	})
	return minTime
}

func (q *agingQueue) GetRemainingSlice(processID runqueue.ID) sim.Time {
	return q.computeRemainingSlice(processID, q.quantum)
}

func (q *agingQueue) Remove(processID runqueue.ID) {
	q.markStopped(processID)
	q.readyTree.removeProcess(processID)
}

func (q *agingQueue) ListReady(now sim.Time) []runqueue.ID {
	var ranks []rank
	q.readyTree.searchSubtree(q.readyTree.rootID, func(*agingValues) bool { return false },
		func(processID runqueue.ID) { ranks = append(ranks, q.getRank(processID, now)) })
	return listSortedIDs(ranks)
}

func (q *agingQueue) GetKey(processID runqueue.ID, now sim.Time) runqueue.Key {
	if q.agingInterval > 0 {
		return runqueue.Key{Label: "priority", Value: q.getRank(processID, now).key}
	}
	return runqueue.Key{Label: "response ratio", Value: -q.getRank(processID, now).key}
}
