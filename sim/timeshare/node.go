package timeshare

import (
	"cmp"
	"slices"

	"schedlab/sim"
)

// A node is one processor and its run queue.
type node struct {
	id int
	// runningProcess is the process assigned to the processor. It executes after the pending overheads.
	runningProcess *process
	// loadedProcess is the process whose context is loaded. Resuming it requires no context switch.
	loadedProcess *process
	runQueue      []*process
	// scheduler is nil for the default, round robin.
	scheduler *localScheduler
	// ioQueue contains the processes in phaseIO, in order of ioEndTime.
	ioQueue []*process
	// pendingInterruptTime and pendingSwitchTime are overheads that elapse before runningProcess executes.
	pendingInterruptTime, pendingSwitchTime sim.Time
	timeSlice                               timeSlice
	tick                                    tickTimer
	rng                                     sim.Rand

	state CPUState
	// chargedUntil is the time up to which state has been added to the CPU accounting.
	chargedUntil sim.Time
	isDirty      bool
	openSpan     openSpan
}

// A timeSlice tracks the quantum of a node's running process.
type timeSlice struct {
	remainingTime sim.Time
	// initialLength, if not 0, replaces the quantum for the next time slice. It desynchronizes the nodes.
	initialLength sim.Time
}

// A tickTimer determines when a node's periodic ticks occur.
type tickTimer struct {
	// phase is the offset of the ticks as a fraction of the period.
	phase float64
	// minTickTime is the earliest time of the next tick. It prevents two ticks at one simulation time.
	minTickTime sim.Time
}

// findNextTick returns the time of the first tick at or after now.
func (t *tickTimer) findNextTick(now, period sim.Time) sim.Time {
	startTime := max(now, t.minTickTime)
	return startTime + computeFloorMod(sim.Time(t.phase*float64(period))-startTime, period)
}

// getChargedProcess returns the process that the current CPU time is charged to. It returns nil while the node is idle,
// switches context or handles an interrupt.
func (n *node) getChargedProcess() *process {
	if n.state > CPUMessage {
		return nil
	}
	return n.runningProcess
}

// enqueueAtRandomIndex inserts process into the run queue at a random index, so that nodes are not synchronized.
func (n *node) enqueueAtRandomIndex(process *process) {
	n.runQueue = slices.Insert(n.runQueue, n.rng.IntN(len(n.runQueue)+1), process)
}

// enqueueForIO inserts ioProcess into ioQueue, after all processes with an equal or earlier ioEndTime.
func (n *node) enqueueForIO(ioProcess *process) {
	insertIndex, _ := slices.BinarySearchFunc(n.ioQueue, ioProcess.ioEndTime+1,
		func(queuedProcess *process, endTime sim.Time) int {
			return cmp.Compare(queuedProcess.ioEndTime, endTime)
		})
	n.ioQueue = slices.Insert(n.ioQueue, insertIndex, ioProcess)
}

// descheduleProcess removes process from the processor or from the run queue.
func (n *node) descheduleProcess(process *process) {
	if n.runningProcess == process {
		n.runningProcess = nil
	}
	n.runQueue = removeElement(n.runQueue, process)
	if n.scheduler != nil {
		n.scheduler.removeProcess(process)
	}
}

// blockRunningProcess deschedules runningProcess, which is no longer runnable.
func (n *node) blockRunningProcess() {
	if n.scheduler != nil {
		n.scheduler.blockProcess(n.runningProcess)
	}
	n.runningProcess = nil
}

// removeElement deletes the first occurrence of element from elements, in place.
func removeElement[T comparable](elements []T, element T) []T {
	if index := slices.Index(elements, element); index >= 0 {
		return slices.Delete(elements, index, index+1)
	}
	return elements
}

// popFront removes and returns the first process of queue. It shifts the remaining elements to preserve the capacity.
func popFront(queue *[]*process) *process {
	headProcess := (*queue)[0]
	*queue = slices.Delete(*queue, 0, 1)
	return headProcess
}

// computeFloorMod returns dividend modulo period, in [0, period).
func computeFloorMod(dividend, period sim.Time) sim.Time { return (dividend%period + period) % period }
