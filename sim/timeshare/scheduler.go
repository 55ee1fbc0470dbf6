package timeshare

import (
	"errors"
	"slices"

	"schedlab/sim"
	"schedlab/sim/runqueue"
)

// CheckScheduler returns an error if queue, which must be empty, cannot schedule a node. It modifies queue.
func CheckScheduler(queue runqueue.Queue) error {
	if queue.Traits().IsOracle {
		return errors.New("it needs the length of each CPU burst, which is unknown for a process that spins")
	}
	queue.Enqueue(new(newAttributes(0)), runqueue.Arrived, 0)
	if queue.GetRemainingSlice(queue.PopNext(0)) == sim.Never {
		return errors.New("it has no time slice, so a spinning process could hold its processor forever")
	}
	return nil
}

// newAttributes returns the attributes of a process. All processes have equal priority, nice and tickets.
func newAttributes(processID runqueue.ID) runqueue.Process {
	return runqueue.Process{ID: processID, InputIndex: int(processID), Tickets: 100, Period: sim.Never,
		Deadline: sim.Never}
}

// A queueState is the state of a process in its node's runqueue.Queue.
type queueState uint8

const (
	queueAbsent queueState = iota
	queueRunnable
	queueBlocked
)

// A queueEntry is the per-process state of a localScheduler.
type queueEntry struct {
	id             runqueue.ID
	sequenceNumber uint64
	state          queueState
}

// A localScheduler orders the run queue of one node with a CPU scheduling discipline. Processes that become runnable
// remain in node.runQueue until the node is dispatched, which preserves the random order of simultaneous arrivals.
type localScheduler struct {
	queue runqueue.Queue
	// processByID has nil for each free ID.
	processByID  []*process
	lastSequence uint64
	// boostedProcess is the most recently boosted process, which runs next, or nil.
	boostedProcess *process
	// timerTime is the result of NextTimerTime at the last dispatch.
	timerTime sim.Time
}

func (s *localScheduler) Clone(jobs *jobTable) *localScheduler {
	if s == nil {
		return nil
	}
	schedulerCopy := *s
	schedulerCopy.queue, _ = s.queue.Clone().(runqueue.Queue)
	schedulerCopy.processByID = jobs.mapProcesses(s.processByID)
	schedulerCopy.boostedProcess = jobs.mapProcess(s.boostedProcess)
	return &schedulerCopy
}

func (s *localScheduler) enqueueProcess(process *process, cause runqueue.Cause, now sim.Time) {
	if cause == runqueue.Arrived {
		if !slices.Contains(s.processByID, nil) {
			s.processByID = append(s.processByID, nil)
		}
		process.queueEntry.id = runqueue.ID(slices.Index(s.processByID, nil))
		s.processByID[process.queueEntry.id] = process
	}
	if cause != runqueue.Preempted {
		s.lastSequence++
		process.queueEntry.sequenceNumber = s.lastSequence
	}
	process.queueEntry.state = queueRunnable
	attributes := newAttributes(process.queueEntry.id)
	attributes.Sequence = process.queueEntry.sequenceNumber
	s.queue.Enqueue(&attributes, cause, now)
}

// enqueueNewProcesses enqueues the processes of runQueue that have arrived or woken, and reports whether there were
// any.
func (s *localScheduler) enqueueNewProcesses(runQueue []*process, now sim.Time) (hasNewProcess bool) {
	for _, process := range runQueue {
		switch process.queueEntry.state {
		case queueAbsent:
			s.enqueueProcess(process, runqueue.Arrived, now)
		case queueBlocked:
			s.enqueueProcess(process, runqueue.Woken, now)
		case queueRunnable:
			continue
		}
		hasNewProcess = true
	}
	return hasNewProcess
}

func (s *localScheduler) blockProcess(process *process) {
	s.queue.Block(process.queueEntry.id)
	process.queueEntry.state = queueBlocked
}

// removeProcess discards the discipline's state of process, so that process is next enqueued as an arrival.
func (s *localScheduler) removeProcess(process *process) {
	if process.queueEntry.state != queueAbsent {
		s.queue.Remove(process.queueEntry.id)
		s.processByID[process.queueEntry.id] = nil
		process.queueEntry.state = queueAbsent
	}
	if s.boostedProcess == process {
		s.boostedProcess = nil
	}
}

// popProcess dequeues the ready process, regardless of its rank. The order of the other processes is unchanged.
func (s *localScheduler) popProcess(process *process, now sim.Time) {
	var skippedIDs []runqueue.ID
	for processID := s.queue.PopNext(now); processID != process.queueEntry.id; processID = s.queue.PopNext(now) {
		skippedIDs = append(skippedIDs, processID)
	}
	for _, processID := range skippedIDs {
		s.enqueueProcess(s.processByID[processID], runqueue.Preempted, now)
	}
}

// requeueRunningProcess moves the running process of node to its run queue.
func (s *localScheduler) requeueRunningProcess(node *node, cause runqueue.Cause, now sim.Time) {
	s.enqueueProcess(node.runningProcess, cause, now)
	node.runQueue = append(node.runQueue, node.runningProcess)
	node.runningProcess = nil
}

func (s *localScheduler) requeueIfExpired(node *node, now sim.Time) {
	if node.runningProcess != nil && s.queue.GetRemainingSlice(node.runningProcess.queueEntry.id) <= 0 {
		s.requeueRunningProcess(node, runqueue.Expired, now)
	}
}

// applyScheduler updates the running process, the time slice and the order of the run queue of node.
func (c *cluster) applyScheduler(node *node) {
	scheduler, now := node.scheduler, c.core.Now()
	traits := scheduler.queue.Traits()
	if traits.EnqueuesExpiredFirst {
		scheduler.requeueIfExpired(node, now)
	}
	scheduler.queue.AdvanceTo(now)
	hasNewProcess := scheduler.enqueueNewProcesses(node.runQueue, now)
	scheduler.requeueIfExpired(node, now)
	if node.runningProcess != nil && len(node.runQueue) > 0 {
		isPreempted := scheduler.boostedProcess != nil && c.costs.BoostPreempts
		// Only a newly enqueued process or a timer triggers preemption, so a lower-ranked running process continues
		// until then.
		if scheduler.boostedProcess == nil && traits.IsPreemptive && (hasNewProcess || scheduler.timerTime <= now) {
			_, isPreempted = scheduler.queue.FindVictim([]runqueue.ID{node.runningProcess.queueEntry.id}, now)
		}
		if isPreempted {
			scheduler.requeueRunningProcess(node, runqueue.Preempted, now)
		}
	}
	if node.runningProcess == nil && len(node.runQueue) > 0 {
		c.dispatchNextProcess(node)
	}
	if node.runningProcess != nil {
		node.timeSlice.remainingTime = scheduler.queue.GetRemainingSlice(node.runningProcess.queueEntry.id)
	}
	if len(node.runQueue) > 1 {
		for i, processID := range scheduler.queue.ListReady(now) {
			node.runQueue[i] = scheduler.processByID[processID]
		}
	}
	scheduler.timerTime = scheduler.queue.NextTimerTime(now)
}

// dispatchNextProcess assigns the idle processor of node to boostedProcess, or else to the result of queue.PopNext.
func (c *cluster) dispatchNextProcess(node *node) {
	scheduler, now := node.scheduler, c.core.Now()
	nextProcess := scheduler.boostedProcess
	if nextProcess != nil {
		scheduler.popProcess(nextProcess, now)
		scheduler.boostedProcess = nil
	} else {
		nextProcess = scheduler.processByID[scheduler.queue.PopNext(now)]
	}
	if initialLength := node.timeSlice.initialLength; initialLength > 0 {
		// Shorten the first time slice by the fraction that the default scheduler uses, to desynchronize the nodes.
		usedFraction := max(1-float64(initialLength)/float64(c.costs.Quantum), 0)
		scheduler.queue.Charge(nextProcess.queueEntry.id,
			sim.Time(usedFraction*float64(scheduler.queue.GetRemainingSlice(nextProcess.queueEntry.id)-1)))
	}
	node.runQueue = removeElement(node.runQueue, nextProcess)
	c.switchToProcess(node, nextProcess)
}

// replaceSpinner assigns the processor of node to successor, because the running process yields or a tick boosts
// successor.
func (c *cluster) replaceSpinner(node *node, successor *process) {
	scheduler, now := node.scheduler, c.core.Now()
	cause := runqueue.Expired
	if isTick := node.runningProcess.remainingTime > 0; isTick {
		cause = runqueue.Preempted
		scheduler.removeProcess(successor)
	}
	scheduler.requeueRunningProcess(node, cause, now)
	scheduler.boostedProcess = successor
}

// limitDeadline returns the minimum of deadline and the discipline's next scheduling point while node is in state.
func (s *localScheduler) limitDeadline(node *node, state CPUState, deadline, now sim.Time) sim.Time {
	if state != CPUIdle && state <= CPUMessage {
		deadline = min(deadline, now+node.timeSlice.remainingTime)
	}
	return min(deadline, s.timerTime)
}
