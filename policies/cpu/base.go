package cpu

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/runqueue"
)

// An entry is a process with its discipline-specific State.
type entry[State any] struct {
	runqueue.Process
	state State
	// usedSliceTime is the CPU time since the process was last dispatched.
	usedSliceTime sim.Time
	// runningIndex is the index in processTable.runningIDs. It is stale if the process is not running.
	runningIndex int32
}

// A processTable stores the state that is common to all disciplines, and provides default Queue methods.
type processTable[State any] struct {
	entries    []entry[State]
	runningIDs []runqueue.ID
}

func (t *processTable[State]) cloneTable() processTable[State] {
	return processTable[State]{entries: slices.Clone(t.entries), runningIDs: slices.Clone(t.runningIDs)}
}

// storeProcess copies process into its entry, and returns the entry. It resets the entry if cause is runqueue.Arrived,
// and otherwise preserves its state.
func (t *processTable[State]) storeProcess(process *runqueue.Process, cause runqueue.Cause) *entry[State] {
	for int(process.ID) >= len(t.entries) {
		t.entries = append(t.entries, entry[State]{})
	}
	t.markStopped(process.ID)
	storedEntry := &t.entries[process.ID]
	if cause == runqueue.Arrived {
		*storedEntry = entry[State]{}
	}
	storedEntry.Process = *process
	return storedEntry
}

func (t *processTable[State]) markRunning(processID runqueue.ID) runqueue.ID {
	t.entries[processID].usedSliceTime = 0
	t.entries[processID].runningIndex = int32(len(t.runningIDs))
	t.runningIDs = append(t.runningIDs, processID)
	return processID
}

// markStopped removes processID from runningIDs, and reports whether it was present.
func (t *processTable[State]) markStopped(processID runqueue.ID) bool {
	runningIndex, lastIndex := t.entries[processID].runningIndex, int32(len(t.runningIDs)-1)
	if runningIndex > lastIndex || t.runningIDs[runningIndex] != processID {
		return false
	}
	lastID := t.runningIDs[lastIndex]
	t.runningIDs[runningIndex], t.entries[lastID].runningIndex = lastID, runningIndex
	t.runningIDs = t.runningIDs[:lastIndex]
	return true
}

// computeRemainingSlice returns quantum minus the usedSliceTime of processID, or sim.Never if quantum is sim.Never.
func (t *processTable[State]) computeRemainingSlice(processID runqueue.ID, quantum sim.Time) sim.Time {
	if quantum == sim.Never {
		return sim.Never
	}
	return quantum - t.entries[processID].usedSliceTime
}

func (t *processTable[State]) Charge(processID runqueue.ID, duration sim.Time) {
	t.entries[processID].usedSliceTime += duration
}

func (t *processTable[State]) Block(processID runqueue.ID) { t.markStopped(processID) }

func (*processTable[State]) FindVictim([]runqueue.ID, sim.Time) (runqueue.ID, bool) { return 0, false }

func (*processTable[State]) AdvanceTo(sim.Time) {}

func (*processTable[State]) NextTimerTime(sim.Time) sim.Time { return sim.Never }

// A rank orders processes by key, and then by tieBreaker. The process with the minimum rank runs first.
type rank struct {
	key        float64
	tieBreaker uint64
	id         runqueue.ID
}

func (r *rank) isBefore(otherRank *rank) bool {
	return r.key < otherRank.key || r.key == otherRank.key && r.tieBreaker < otherRank.tieBreaker
}

func compareRanks(a, b rank) int {
	if a.key != b.key {
		return cmp.Compare(a.key, b.key)
	}
	return cmp.Compare(a.tieBreaker, b.tieBreaker)
}

// findMaxRank returns the maximum rank among candidateIDs, which must not be empty.
func findMaxRank(candidateIDs []runqueue.ID, getRank func(runqueue.ID) rank) rank {
	maxRank := getRank(candidateIDs[0])
	for _, processID := range candidateIDs[1:] {
		if candidateRank := getRank(processID); maxRank.isBefore(&candidateRank) {
			maxRank = candidateRank
		}
	}
	return maxRank
}

func listSortedIDs(ranks []rank) []runqueue.ID {
	sortedRanks, sortedIDs := slices.Clone(ranks), make([]runqueue.ID, len(ranks))
	slices.SortFunc(sortedRanks, compareRanks)
	for i, processRank := range sortedRanks {
		sortedIDs[i] = processRank.id
	}
	return sortedIDs
}

// newTimeKey returns a key for a time in microseconds.
func newTimeKey(label string, microseconds float64) runqueue.Key {
	return runqueue.Key{Label: label, Value: microseconds / float64(sim.Second), IsTime: true}
}
