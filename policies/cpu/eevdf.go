package cpu

import (
	"math"
	"slices"

	"schedlab/sim"
	"schedlab/sim/runqueue"
)

type eevdfState struct {
	virtualClock
	// lag is the mean virtual runtime minus the process's virtual runtime, at the time that it last blocked.
	lag, deadline float64
	// remainingSlice is the CPU time until the virtual runtime reaches deadline.
	remainingSlice sim.Time
	// enqueueEpoch is the queue's epoch at the process's last arrival or wake-up, or 0 after its dispatch.
	enqueueEpoch int64
}

// An eevdf is a simplified Earliest Eligible Virtual Deadline First scheduler. A process is eligible while its
// virtual runtime is at most the weighted mean.
type eevdf struct {
	processTable[eevdfState]
	// deadlineHeap contains the ready processes that were eligible when last evaluated, and vruntimeHeap the ineligible
	// processes.
	deadlineHeap, vruntimeHeap rankHeap
	// weightedSum divided by totalWeight is the mean virtual runtime. idleVruntime is the mean while no process is
	// runnable.
	weightedSum, totalWeight, idleVruntime float64
	// epoch increases whenever preemption has been evaluated.
	epoch     int64
	timeSlice sim.Time
}

func (q *eevdf) Clone() sim.Policy {
	queueCopy := *q
	queueCopy.processTable = q.cloneTable()
	queueCopy.deadlineHeap = q.deadlineHeap.Clone()
	queueCopy.vruntimeHeap = q.vruntimeHeap.Clone()
	return &queueCopy
}

func (*eevdf) Traits() runqueue.Traits { return runqueue.Traits{IsPreemptive: true} }

func (q *eevdf) getMeanVruntime() float64 {
	if q.totalWeight == 0 {
		return q.idleVruntime
	}
	return q.weightedSum / q.totalWeight
}

// isEligible reports whether the virtual runtime of processID is at most the mean, with a tolerance for rounding
// errors.
func (q *eevdf) isEligible(processID runqueue.ID) bool {
	return q.entries[processID].state.getVruntime() <= q.getMeanVruntime()*(1+1e-12)+1e-3
}

// getRank returns the rank of processID. It rounds the deadline to a nanosecond, so that rounding errors do not break
// ties.
func (q *eevdf) getRank(processID runqueue.ID) rank {
	return rank{key: math.Round(q.entries[processID].state.deadline * 1000),
		tieBreaker: q.entries[processID].Sequence, id: processID}
}

func (q *eevdf) getTimeSlice(processID runqueue.ID) sim.Time {
	if processSlice := q.entries[processID].TimeSlice; processSlice > 0 {
		return processSlice
	}
	return q.timeSlice
}

func (q *eevdf) getVirtualSlice(processID runqueue.ID) float64 {
	return float64(q.getTimeSlice(processID)) * defaultWeight / q.entries[processID].state.weight
}

func (q *eevdf) Enqueue(process *runqueue.Process, cause runqueue.Cause, _ sim.Time) {
	processState := &q.storeProcess(process, cause).state
	if cause == runqueue.Arrived || cause == runqueue.Woken {
		processState.virtualClock = newVirtualClock(q.getMeanVruntime()-processState.lag, process.Nice)
		processState.enqueueEpoch = q.epoch + 1
		q.weightedSum += processState.weight * processState.origin
		q.totalWeight += processState.weight
	}
	if cause != runqueue.Preempted {
		processState.remainingSlice = q.getTimeSlice(process.ID)
		processState.deadline = processState.getVruntime() + q.getVirtualSlice(process.ID)
	}
	q.deadlineHeap.pushRank(q.getRank(process.ID))
}

// updateEligibility moves processes between the heaps until the root of deadlineHeap, if any, is the eligible ready
// process with the earliest deadline.
func (q *eevdf) updateEligibility() {
	for len(q.vruntimeHeap.ranks) > 0 && q.isEligible(q.vruntimeHeap.ranks[0].id) {
		q.deadlineHeap.pushRank(q.getRank(q.vruntimeHeap.popMin().id))
	}
	for len(q.deadlineHeap.ranks) > 0 && !q.isEligible(q.deadlineHeap.ranks[0].id) {
		ineligibleRank := q.deadlineHeap.popMin()
		ineligibleRank.key = q.entries[ineligibleRank.id].state.getVruntime()
		q.vruntimeHeap.pushRank(ineligibleRank)
	}
}

// PopNext selects the minimum virtual runtime if no ready process is eligible, which occurs only with several CPUs.
func (q *eevdf) PopNext(sim.Time) runqueue.ID {
	q.updateEligibility()
	sourceHeap := &q.deadlineHeap
	if len(sourceHeap.ranks) == 0 {
		sourceHeap = &q.vruntimeHeap
	}
	processID := sourceHeap.popMin().id
	q.entries[processID].state.enqueueEpoch = 0
	return q.markRunning(processID)
}

// FindVictim returns a victim only if the next process of PopNext has just arrived or woken.
func (q *eevdf) FindVictim(candidateIDs []runqueue.ID, _ sim.Time) (runqueue.ID, bool) {
	q.updateEligibility()
	if len(q.deadlineHeap.ranks) > 0 && q.entries[q.deadlineHeap.ranks[0].id].state.enqueueEpoch > q.epoch {
		if maxRank := findMaxRank(candidateIDs, q.getEffectiveRank); q.deadlineHeap.ranks[0].key < maxRank.key {
			return maxRank.id, true
		}
	}
	q.epoch++
	return 0, false
}

// getEffectiveRank returns the rank of processID, with key +Inf if the process is ineligible.
func (q *eevdf) getEffectiveRank(processID runqueue.ID) rank {
	effectiveRank := q.getRank(processID)
	if !q.isEligible(processID) {
		effectiveRank.key = math.Inf(1)
	}
	return effectiveRank
}

func (q *eevdf) Charge(processID runqueue.ID, duration sim.Time) {
	processState := &q.entries[processID].state
	processState.cpuTime += duration
	processState.remainingSlice -= duration
	q.weightedSum += float64(duration) * defaultWeight
}

func (q *eevdf) GetRemainingSlice(processID runqueue.ID) sim.Time {
	return q.entries[processID].state.remainingSlice
}

func (q *eevdf) Block(processID runqueue.ID) {
	processState := &q.entries[processID].state
	maxLag := 2 * q.getVirtualSlice(processID)
	processState.lag = min(max(q.getMeanVruntime()-processState.getVruntime(), -maxLag), maxLag)
	q.Remove(processID)
}

func (q *eevdf) Remove(processID runqueue.ID) {
	if !q.markStopped(processID) && !q.deadlineHeap.removeID(processID) && !q.vruntimeHeap.removeID(processID) {
		return
	}
	processState := &q.entries[processID].state
	q.idleVruntime = q.getMeanVruntime()
	q.totalWeight -= processState.weight
	q.weightedSum -= processState.weight * processState.getVruntime()
	if q.totalWeight == 0 {
		q.weightedSum = 0
	}
}

func (q *eevdf) ListReady(sim.Time) []runqueue.ID {
	ranks := slices.Concat(q.deadlineHeap.ranks, q.vruntimeHeap.ranks)
	for i := range ranks {
		ranks[i] = q.getEffectiveRank(ranks[i].id)
	}
	return listSortedIDs(ranks)
}

func (q *eevdf) GetKey(processID runqueue.ID, _ sim.Time) runqueue.Key {
	label := "virtual deadline"
	if !q.isEligible(processID) {
		label = "ineligible, with virtual deadline"
	}
	return newTimeKey(label, q.entries[processID].state.deadline)
}
