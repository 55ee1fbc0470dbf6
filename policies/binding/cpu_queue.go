package binding

import (
	"slices"

	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/cpu"
	"schedlab/sim/runqueue"
)

// A cpuQueue is a runqueue.Queue and a cpu.Dispatcher that delegates its decisions to a script.
type cpuQueue struct {
	pool  *instancePool[*cpuScheduler]
	state *runState
	// readyIDs is in the order in which the processes became ready.
	readyIDs []runqueue.ID
	// readCount is the length of the prefix of readyIDs that readNextReady has returned in this pass.
	readCount int
	entryByID []cpuEntry
	// selectedID is the next result of PopNext, or noSelection for the head of readyIDs.
	selectedID  runqueue.ID
	activeCount int
}

type cpuEntry struct{ burst, readySince, remainingSlice sim.Time }

const noSelection runqueue.ID = -1

func newCPUPolicy(loadedScript *script, function Function, args *spec.Args) sim.Policy {
	args.IsOracle = true // A script can read job.remaining.
	return &cpuQueue{
		pool: newInstancePool(loadedScript, function, newCPUScheduler), state: newRunState(args.Seed),
		selectedID: noSelection,
	}
}

func (q *cpuQueue) Clone() sim.Policy {
	queueCopy := *q
	queueCopy.state = q.state.cloneState()
	queueCopy.readyIDs, queueCopy.entryByID = slices.Clone(q.readyIDs), slices.Clone(q.entryByID)
	return &queueCopy
}

func (*cpuQueue) Traits() runqueue.Traits                                { return runqueue.Traits{IsOracle: true} }
func (*cpuQueue) Block(runqueue.ID)                                      {}
func (*cpuQueue) GetKey(runqueue.ID, sim.Time) runqueue.Key              { return runqueue.Key{} }
func (*cpuQueue) FindVictim([]runqueue.ID, sim.Time) (runqueue.ID, bool) { return 0, false }
func (q *cpuQueue) AdvanceTo(now sim.Time)                               { q.state.wakeups.removeExpired(now) }
func (q *cpuQueue) ListReady(sim.Time) []runqueue.ID                     { return slices.Clone(q.readyIDs) }
func (q *cpuQueue) GetRemainingSlice(processID runqueue.ID) sim.Time {
	return q.entryByID[processID].remainingSlice
}

func (q *cpuQueue) Enqueue(process *runqueue.Process, cause runqueue.Cause, now sim.Time) {
	for int(process.ID) >= len(q.entryByID) {
		q.entryByID = append(q.entryByID, cpuEntry{})
	}
	processEntry := &q.entryByID[process.ID]
	processEntry.readySince = now
	if cause == runqueue.Arrived || cause == runqueue.Woken {
		processEntry.burst = process.RemainingBurst
	}
	if cause == runqueue.Arrived {
		q.activeCount++
	}
	q.readyIDs = append(q.readyIDs, process.ID)
}

func (q *cpuQueue) PopNext(sim.Time) runqueue.ID {
	processID := q.selectedID
	if processID == noSelection {
		processID = q.readyIDs[0]
	}
	q.selectedID = noSelection
	q.removeReady(processID)
	return processID
}

func (q *cpuQueue) removeReady(processID runqueue.ID) {
	readyIndex := slices.Index(q.readyIDs, processID)
	if readyIndex < 0 {
		return
	}
	// Moving the prefix costs no more than the search, so removing the head is O(1).
	copy(q.readyIDs[1:], q.readyIDs[:readyIndex])
	q.readyIDs = q.readyIDs[1:]
	if readyIndex < q.readCount {
		q.readCount--
	}
}

func (q *cpuQueue) readNextReady() runqueue.ID {
	q.readCount++
	return q.readyIDs[q.readCount-1]
}

func (q *cpuQueue) Charge(processID runqueue.ID, duration sim.Time) {
	if processEntry := &q.entryByID[processID]; processEntry.remainingSlice != sim.Never {
		processEntry.remainingSlice -= duration
	}
}

func (q *cpuQueue) Remove(processID runqueue.ID) {
	q.removeReady(processID)
	q.activeCount--
	q.state.wakeups.resetIdleBudget()
}

// NextTimerTime ignores the wake-ups while no process is active, so that a periodic timer does not extend the run.
func (q *cpuQueue) NextTimerTime(sim.Time) sim.Time {
	if len(q.state.wakeups.times) == 0 || q.activeCount == 0 {
		return sim.Never
	}
	return q.state.wakeups.times[0]
}

// Dispatch implements cpu.Dispatcher.
func (q *cpuQueue) Dispatch(pass cpu.Pass) error {
	scheduler, err := q.pool.acquireInstance(pass.Sink())
	if err != nil {
		return err
	}
	defer q.pool.releaseInstance(scheduler)
	if err := scheduler.runPass(q, pass); err != nil {
		return err
	}
	if err := scheduler.validateMemory(); err != nil {
		return err
	}
	wakeups := &q.state.wakeups
	if pass.CountIdleCPUs() < pass.CPUCount() {
		wakeups.resetIdleBudget()
	} else if len(wakeups.times) > 0 {
		wakeups.chargeIdlePass(scheduler.function.StepCount())
	}
	return wakeups.checkIdleBudget()
}
