package cpu

import (
	"iter"
	"slices"

	"schedlab/sim"
	"schedlab/sim/runqueue"
)

const noProcess runqueue.ID = -1

type mlfqState struct {
	levelIndex, remainingAllotment int
	remainingQuantum               sim.Time
	// boostCount is mlfq.boostCount at the time that the fields above were set. If they differ, a boost has reset the
	// fields.
	boostCount          int64
	previousID, nextID  runqueue.ID
	isLinked, isRunning bool
	// precedesReady is set during FindVictim if the process is ranked before all ready processes.
	precedesReady bool
}

// An mlfqLevel is a doubly linked list. A running process retains its position in the list.
type mlfqLevel struct {
	quantum        sim.Time
	allotment      int
	headID, tailID runqueue.ID
}

// An mlfq is OSTEP's multilevel feedback queue. Level 0 has the highest priority.
type mlfq struct {
	processTable[mlfqState]
	levels []mlfqLevel
	// boostInterval is the period of the priority boost, or 0 if boosts are disabled.
	boostInterval                   sim.Time
	boostCount                      int64
	resetsOnIO, enqueuesWokenAtHead bool
}

func (q *mlfq) Clone() sim.Policy {
	queueCopy := *q
	queueCopy.processTable = q.cloneTable()
	queueCopy.levels = slices.Clone(q.levels)
	return &queueCopy
}

func (*mlfq) Traits() runqueue.Traits {
	return runqueue.Traits{IsPreemptive: true, EnqueuesExpiredFirst: true}
}

func (q *mlfq) setLevel(processState *mlfqState, levelIndex int) {
	processState.levelIndex = levelIndex
	processState.remainingQuantum = q.levels[levelIndex].quantum
	processState.remainingAllotment = q.levels[levelIndex].allotment
	processState.boostCount = q.boostCount
}

// getState returns the state of processID. It applies pending boosts lazily, so that a boost is O(1) per level.
func (q *mlfq) getState(processID runqueue.ID) *mlfqState {
	processState := &q.entries[processID].state
	if processState.boostCount != q.boostCount {
		q.setLevel(processState, 0)
	}
	return processState
}

// endQuantum decrements remainingAllotment of processState, and demotes the process at 0. The process must be unlinked.
func (q *mlfq) endQuantum(processState *mlfqState) {
	processState.remainingAllotment--
	processState.remainingQuantum = q.levels[processState.levelIndex].quantum
	if processState.remainingAllotment == 0 {
		q.setLevel(processState, min(processState.levelIndex+1, len(q.levels)-1))
	}
}

func (q *mlfq) Enqueue(process *runqueue.Process, cause runqueue.Cause, _ sim.Time) {
	q.storeProcess(process, cause)
	processState := q.getState(process.ID)
	processState.isRunning = false
	switch cause {
	case runqueue.Preempted:
		return
	case runqueue.Arrived:
		q.setLevel(processState, 0)
	case runqueue.Expired:
		q.unlinkProcess(process.ID)
		q.endQuantum(processState)
	case runqueue.Woken:
	}
	level := &q.levels[processState.levelIndex]
	previousID, nextID := level.tailID, noProcess
	if cause == runqueue.Woken && q.enqueuesWokenAtHead {
		previousID, nextID = noProcess, level.headID
	}
	q.linkPair(level, previousID, process.ID)
	q.linkPair(level, process.ID, nextID)
	processState.isLinked = true
}

func (q *mlfq) Block(processID runqueue.ID) {
	q.Remove(processID)
	processState := q.getState(processID)
	hasExpired := processState.remainingQuantum <= 0
	if q.resetsOnIO {
		q.setLevel(processState, processState.levelIndex)
	}
	if hasExpired {
		q.endQuantum(processState)
	}
}

func (q *mlfq) Remove(processID runqueue.ID) {
	q.markStopped(processID)
	q.unlinkProcess(processID)
}

// AdvanceTo appends the lower levels to level 0, lowest priority first, at each multiple of boostInterval.
func (q *mlfq) AdvanceTo(now sim.Time) {
	if q.boostInterval == 0 || int64(now/q.boostInterval) == q.boostCount {
		return
	}
	q.boostCount = int64(now / q.boostInterval)
	firstLevel := &q.levels[0]
	for i := len(q.levels) - 1; i > 0; i-- {
		if level := &q.levels[i]; level.headID != noProcess {
			q.linkPair(firstLevel, firstLevel.tailID, level.headID)
			firstLevel.tailID = level.tailID
			level.headID, level.tailID = noProcess, noProcess
		}
	}
}

func (q *mlfq) NextTimerTime(now sim.Time) sim.Time {
	if q.boostInterval == 0 || len(q.runningIDs) == 0 {
		return sim.Never
	}
	return (now + 1).RoundUp(q.boostInterval)
}

// listRunnable yields the ready and running processes, in order of level and then of list position.
func (q *mlfq) listRunnable() iter.Seq2[runqueue.ID, *mlfqState] {
	return func(yield func(runqueue.ID, *mlfqState) bool) {
		for i := range q.levels {
			for processID := q.levels[i].headID; processID != noProcess; processID = q.entries[processID].state.nextID {
				if !yield(processID, &q.entries[processID].state) {
					return
				}
			}
		}
	}
}

func (q *mlfq) PopNext(sim.Time) runqueue.ID {
	for processID, processState := range q.listRunnable() {
		if !processState.isRunning {
			processState.isRunning = true
			return q.markRunning(processID)
		}
	}
	return noProcess
}

// FindVictim returns the lowest-priority process of candidateIDs that is ranked after the first ready process.
func (q *mlfq) FindVictim(candidateIDs []runqueue.ID, _ sim.Time) (victimID runqueue.ID, hasVictim bool) {
	for _, processState := range q.listRunnable() {
		if !processState.isRunning {
			for _, candidateID := range candidateIDs {
				if !q.entries[candidateID].state.precedesReady &&
					(!hasVictim || q.getState(candidateID).levelIndex >= q.getState(victimID).levelIndex) {
					victimID, hasVictim = candidateID, true
				}
			}
			break
		}
		processState.precedesReady = true
	}
	for _, processID := range q.runningIDs {
		q.entries[processID].state.precedesReady = false
	}
	return victimID, hasVictim
}

func (q *mlfq) Charge(processID runqueue.ID, duration sim.Time) {
	q.getState(processID).remainingQuantum -= duration
}

func (q *mlfq) GetRemainingSlice(processID runqueue.ID) sim.Time {
	return q.getState(processID).remainingQuantum
}

func (q *mlfq) ListReady(sim.Time) (readyIDs []runqueue.ID) {
	for processID, processState := range q.listRunnable() {
		if !processState.isRunning {
			readyIDs = append(readyIDs, processID)
		}
	}
	return readyIDs
}

func (q *mlfq) GetKey(processID runqueue.ID, _ sim.Time) runqueue.Key {
	key := runqueue.Key{Label: "level"}
	if processState := &q.entries[processID].state; processState.boostCount == q.boostCount {
		key.Value = float64(processState.levelIndex)
	}
	return key
}

// linkPair links secondID as the successor of firstID in level. Either may be noProcess.
func (q *mlfq) linkPair(level *mlfqLevel, firstID, secondID runqueue.ID) {
	if firstID == noProcess {
		level.headID = secondID
	} else {
		q.entries[firstID].state.nextID = secondID
	}
	if secondID == noProcess {
		level.tailID = firstID
	} else {
		q.entries[secondID].state.previousID = firstID
	}
}

func (q *mlfq) unlinkProcess(processID runqueue.ID) {
	if processState := q.getState(processID); processState.isLinked {
		q.linkPair(&q.levels[processState.levelIndex], processState.previousID, processState.nextID)
		processState.isLinked = false
	}
}
