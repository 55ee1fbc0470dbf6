package binding

import (
	"schedlab/sim/batch"
)

// A reservationTable stores the reservations of a script in one pass.
type reservationTable struct {
	// slots retains its capacity between passes. A map would allocate each slot.
	slots []batch.Slot
	// slotIndexByJobIndex has an entry for each job that has a reservation.
	slotIndexByJobIndex map[int]int
}

func (t *reservationTable) clearReservations() {
	if len(t.slots) > 0 {
		t.slots = t.slots[:0]
		clear(t.slotIndexByJobIndex)
	}
}

func (t *reservationTable) hasReservations() bool { return len(t.slotIndexByJobIndex) > 0 }

// findSlot returns the reservation of job, or nil.
func (t *reservationTable) findSlot(job *batch.Job) *batch.Slot {
	if slotIndex, isReserved := t.slotIndexByJobIndex[job.Index()]; isReserved {
		return &t.slots[slotIndex]
	}
	return nil
}

func (t *reservationTable) addReservation(pass *batch.Pass, slot batch.Slot) {
	if t.slotIndexByJobIndex == nil {
		t.slotIndexByJobIndex = map[int]int{}
	}
	pass.Reserve(slot)
	t.slotIndexByJobIndex[slot.Job.Index()] = len(t.slots)
	t.slots = append(t.slots, slot)
}

// removeReservation releases the reservation of job, if it exists.
func (t *reservationTable) removeReservation(pass *batch.Pass, job *batch.Job) {
	if slot := t.findSlot(job); slot != nil {
		pass.Unreserve(*slot)
		delete(t.slotIndexByJobIndex, job.Index())
	}
}
