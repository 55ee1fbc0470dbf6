package tasks

import (
	"iter"

	"schedlab/sim"
	"schedlab/sim/tasks/reason"
)

// An entry is a copy of a task, or a reservation: the unit that is sent to a worker, queues there and occupies a slot.
// With its slab links it fills one 64-byte cache line.
type entry struct {
	// remainingTime is the remaining runtime at slotStartTime. In state TaskSharing, it is instead the attained service
	// of the entry's group at which the entry finishes.
	remainingTime sim.Time
	slotStartTime sim.Time
	// timerTime is the expiry time of the entry's valid timer. Timers of the entry with any other expiry time are
	// stale.
	timerTime sim.Time

	recordID, task, worker int32
	// olderCopyID is the previous copy of the same task, or 0.
	olderCopyID int32
	// firstChildID links the entry in a pairing heap.
	firstChildID int32
	// sequenceNumber is the arrival sequence number, used as a tie-breaker. It wraps around, so use compareSequences.
	sequenceNumber uint32

	slotIndex int16
	state     EntryState
	placement reason.Placement
	// copyIndex numbers the copies of a task from 0, and sampleIndex selects the runtime sample.
	copyIndex, sampleIndex uint8
	rejectionCount         uint8
	isLong                 bool
}

func (e *entry) isUsed() bool { return e.state != entryUnused }

// completionTime returns the time at which a running copy finishes unless it is preempted.
func (e *entry) completionTime() sim.Time {
	return min(e.slotStartTime+e.remainingTime, sim.MaxSimulationTime+1)
}

// EntryState is the lifecycle state of a task copy or a reservation.
type EntryState uint8

// Values of EntryState.
const (
	entryUnused    EntryState = iota
	entryWithdrawn            // withdrawn, but a message in flight may still refer to it

	ReservationInFlight
	ReservationQueued
	ReservationRequesting // occupies a slot while it requests a task from the scheduler

	TaskInFlight
	TaskQueued
	TaskGranted // occupies its reservation's slot while the scheduler's reply is in flight
	TaskRunning
	TaskSharing // runs under PS or LAS
	entryStateCount
)

// IsTask reports whether the entry is a copy of a task.
func (s EntryState) IsTask() bool { return s >= TaskInFlight }

// IsReservation reports whether the entry is a reservation that has no task yet.
func (s EntryState) IsReservation() bool {
	return s >= ReservationInFlight && s <= ReservationRequesting
}

// IsInFlight reports whether the entry has not reached its worker.
func (s EntryState) IsInFlight() bool { return s == TaskInFlight || s == ReservationInFlight }

// IsQueued reports whether the entry is in its worker's queue.
func (s EntryState) IsQueued() bool { return s == TaskQueued || s == ReservationQueued }

// IsAwaitingReply reports whether the entry occupies a slot while the scheduler's reply is pending.
func (s EntryState) IsAwaitingReply() bool { return s == ReservationRequesting || s == TaskGranted }

// IsExecuting reports whether the entry is running or sharing a slot.
func (s EntryState) IsExecuting() bool { return s == TaskRunning || s == TaskSharing }

// An entryTable stores the entries, and counts them by state.
type entryTable struct {
	slab[entry]
	countByState       [entryStateCount]int
	lastSequenceNumber uint32
}

func (t *entryTable) Clone() entryTable {
	tableCopy := *t
	tableCopy.slab = t.slab.Clone()
	return tableCopy
}

func (t *entryTable) setState(entry *entry, newState EntryState) {
	t.countByState[entry.state]--
	t.countByState[newState]++
	entry.state = newState
}

// freeEntry releases the withdrawn entry entryID. No message in flight may refer to entryID.
func (t *entryTable) freeEntry(entryID int32) {
	t.setState(t.getByID(entryID), entryUnused)
	t.releaseID(entryID)
}

// iterateCopies yields the read-only copies of task, newest first.
func (t *entryTable) iterateCopies(task *taskRecord) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for entryID := task.newestCopyID; entryID != 0; entryID = t.readByID(entryID).olderCopyID {
			if !yield(t.readByID(entryID)) {
				return
			}
		}
	}
}

// hasCopyOnWorker reports whether a copy of task is at worker, or in flight to it.
func (t *entryTable) hasCopyOnWorker(task *taskRecord, worker int32) bool {
	for entry := range t.iterateCopies(task) {
		if entry.worker == worker {
			return true
		}
	}
	return false
}
