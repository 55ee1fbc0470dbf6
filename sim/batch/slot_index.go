package batch

import (
	"cmp"
	"slices"

	"schedlab/sim"
)

// A slotIndex indexes the reservations of a log that have not been removed or replaced. It copies no slot, as a log may
// have one for each job of a deep queue.
type slotIndex struct {
	log reservationLog
	// logIndexByJob holds the last entry of each origin.
	logIndexByJob map[*Job]int
	// keys has an element for each reservation, in an unspecified order.
	keys []slotKey
	// keyByEnd holds the first reservation that ends at each time. It is nil until findFirstEndingAt needs it.
	keyByEnd map[sim.Time]slotKey
}

// A slotKey orders reservations by start and then by arrival.
type slotKey struct {
	start              sim.Time
	jobIndex, logIndex int
}

func compareSlotKeys(a, b slotKey) int {
	if a.start != b.start {
		return cmp.Compare(a.start, b.start)
	}
	return a.jobIndex - b.jobIndex
}

func (l reservationLog) buildIndex() *slotIndex {
	index := &slotIndex{log: l, logIndexByJob: make(map[*Job]int, len(l)), keys: make([]slotKey, 0, len(l))}
	for logIndex := range l {
		index.logIndexByJob[l[logIndex].Job.origin] = logIndex
	}
	hasReplacements := len(index.logIndexByJob) < len(l)
	for logIndex := range l {
		slot := &l[logIndex]
		if slot.At != sim.Never && (!hasReplacements || index.logIndexByJob[slot.Job.origin] == logIndex) {
			index.keys = append(index.keys, slotKey{slot.At, slot.Job.Index(), logIndex})
		}
	}
	return index
}

// findSlot returns the reservation of job, which must be an origin.
func (x *slotIndex) findSlot(job *Job) (slot Slot, isReserved bool) {
	if logIndex, isLogged := x.logIndexByJob[job]; isLogged && x.log[logIndex].At != sim.Never {
		return x.log[logIndex], true
	}
	return Slot{}, false
}

// listEarliest returns the first maxCount reservations, in order.
func (x *slotIndex) listEarliest(maxCount int) []Slot {
	// Whenever keys has doubled, it is truncated to maxCount, and its last key then excludes most of the others.
	var keys []slotKey
	lastKey := slotKey{start: sim.Never}
	for _, key := range x.keys {
		if compareSlotKeys(key, lastKey) > 0 {
			continue
		}
		if keys = append(keys, key); len(keys) == 2*maxCount {
			slices.SortFunc(keys, compareSlotKeys)
			keys, lastKey = keys[:maxCount], keys[maxCount-1]
		}
	}
	slices.SortFunc(keys, compareSlotKeys)
	slots := make([]Slot, min(len(keys), maxCount))
	for i := range slots {
		slots[i] = x.log[keys[i].logIndex]
	}
	return slots
}

// findFirst returns the first reservation for which isMatch is true, or nil.
func (x *slotIndex) findFirst(isMatch func(*Slot) bool) (firstSlot *Slot) {
	var firstKey slotKey
	for _, key := range x.keys {
		if slot := &x.log[key.logIndex]; isMatch(slot) && (firstSlot == nil || compareSlotKeys(key, firstKey) < 0) {
			firstSlot, firstKey = slot, key
		}
	}
	return firstSlot
}

// findFirstEndingAt returns the job of the first reservation that ends at endTime, or nil.
func (x *slotIndex) findFirstEndingAt(endTime sim.Time) *Job {
	if x.keyByEnd == nil {
		x.keyByEnd = make(map[sim.Time]slotKey, len(x.keys))
		for _, key := range x.keys {
			slotEnd := x.log[key.logIndex].computeEnd()
			if firstKey, isFound := x.keyByEnd[slotEnd]; !isFound || compareSlotKeys(key, firstKey) < 0 {
				x.keyByEnd[slotEnd] = key
			}
		}
	}
	if key, isFound := x.keyByEnd[endTime]; isFound {
		return x.log[key.logIndex].Job
	}
	return nil
}
