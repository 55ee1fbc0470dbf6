package timeshare

import (
	"cmp"
	"fmt"
	"slices"

	"schedlab/sim"
	"schedlab/sim/format"
)

// MaxBypassCount is the starvation limit. A run fails when background jobs, which never finish, are scheduled ahead of
// a ready foreground process this many consecutive times.
const MaxBypassCount = 100_000

// markDirty charges the CPU time of node up to now, advances the processes whose phase ends now, and schedules node for
// dispatchNode. It has no effect if node is already dirty.
func (c *cluster) markDirty(node *node) {
	if node.isDirty {
		return
	}
	node.isDirty = true
	c.dirtyNodeIDs = append(c.dirtyNodeIDs, node.id)
	c.chargeElapsedTime(node)
	if process := node.runningProcess; (node.state == CPUCompute || node.state == CPUMessage) &&
		process.remainingTime == 0 {
		c.finishPhase(process)
		if !process.isRunnable() {
			node.blockRunningProcess()
		}
		if process.phase == phaseIO {
			node.enqueueForIO(process)
		}
	}
	for len(node.ioQueue) > 0 && node.ioQueue[0].ioEndTime <= c.core.Now() {
		process := popFront(&node.ioQueue)
		c.advanceStep(process)
		c.wakeProcess(node, process)
	}
}

// chargeElapsedTime charges the time since node.chargedUntil to the state of node and to its running process.
func (c *cluster) chargeElapsedTime(node *node) {
	now := c.core.Now()
	elapsedTime := now - node.chargedUntil
	node.chargedUntil = now
	c.accounting.chargedTime[node.state] += float64(elapsedTime)
	switch node.state {
	case CPUIdle:
	case CPUInterrupt:
		node.pendingInterruptTime -= elapsedTime
	case CPUSwitch:
		node.pendingSwitchTime -= elapsedTime
	default:
		process := node.runningProcess
		process.cpuTime[node.state] += elapsedTime
		process.remainingTime -= elapsedTime
		process.bypassCount = 0
		if node.scheduler != nil {
			node.scheduler.queue.Charge(process.queueEntry.id, elapsedTime)
		}
		node.timeSlice.remainingTime -= elapsedTime
		if node.timeSlice.remainingTime < 0 {
			// With an empty run queue, consecutive time slices have no event between them.
			node.timeSlice.remainingTime = computeFloorMod(node.timeSlice.remainingTime, c.costs.Quantum)
		}
	}
}

// dispatchNode selects the next state of node, which must be dirty, and sets its timer.
func (c *cluster) dispatchNode(node *node) {
	state, duration := c.selectState(node)
	now := c.core.Now()
	deadline := min(now+duration, sim.Never)
	if len(node.ioQueue) > 0 {
		deadline = min(deadline, node.ioQueue[0].ioEndTime)
	}
	if node.scheduler != nil {
		deadline = node.scheduler.limitDeadline(node, state, deadline, now)
	}
	c.accounting.nodeCountByState[node.state]--
	c.accounting.nodeCountByState[state]++
	node.state = state
	node.isDirty = false
	c.timers.setDeadline(node.id, deadline)
	if deadline > now {
		c.updateOpenSpan(node)
	}
}

// selectState performs context switches on node until a process retains the processor. It returns the next state and
// its duration.
func (c *cluster) selectState(node *node) (CPUState, sim.Time) {
	for {
		if node.scheduler != nil {
			c.applyScheduler(node)
		} else if node.runningProcess == nil && len(node.runQueue) > 0 {
			c.switchToProcess(node, popFront(&node.runQueue))
		}
		process := node.runningProcess
		switch {
		case node.pendingInterruptTime > 0:
			return CPUInterrupt, node.pendingInterruptTime
		case node.pendingSwitchTime > 0:
			return CPUSwitch, node.pendingSwitchTime
		case process == nil:
			return CPUIdle, sim.Never
		case process.phase == phaseAwaitMessage && process.hasAwaitedMessage():
			process.job.unreadCounts[process.mailboxIndex]--
			process.receivedCount++
			process.phase = phaseReceive
			process.remainingTime = c.costs.MessageTime
		case process.phase == phaseAwaitMessage && process.remainingTime <= 0 && c.hooks.Wait.IsBlocking:
			process.phase = phaseSleep
			node.blockRunningProcess()
			continue
		}
		state := process.cpuState()
		duration, successor := c.checkPreemption(node, state)
		if successor == nil {
			return state, duration
		}
		if node.scheduler != nil {
			c.replaceSpinner(node, successor)
			continue
		}
		node.descheduleProcess(successor)
		c.switchToProcess(node, successor)
	}
}

// checkPreemption returns the maximum duration of the running process of node in state. If the process is preempted
// now, it returns the successor from the run queue instead.
func (c *cluster) checkPreemption(node *node, state CPUState) (duration sim.Time, successor *process) {
	duration = node.runningProcess.remainingTime
	if len(node.runQueue) == 0 {
		node.timeSlice.remainingTime = cmp.Or(node.timeSlice.remainingTime, c.costs.Quantum)
		if state == CPUSpin && !c.hooks.Wait.IsBlocking {
			duration = sim.Never // There is no process to yield to.
		}
		return duration, nil
	}
	duration = min(duration, node.timeSlice.remainingTime)
	successorIndex := 0
	if state == CPUSpin && duration > 0 && c.hooks.Notification.SelectOnTick != nil {
		successorIndex = c.callTickHook(node)
		if successorIndex >= 0 && successorIndex < len(node.runQueue) {
			now := c.core.Now()
			duration = min(duration, node.tick.findNextTick(now, c.hooks.Notification.TickPeriod)-now)
			if duration == 0 {
				node.tick.minTickTime = now + 1
			}
		}
	}
	if duration > 0 || state != CPUSpin && node.timeSlice.remainingTime > 0 {
		return duration, nil
	}
	return 0, node.runQueue[successorIndex]
}

// callTickHook returns the run queue index that the policy selects on node. If the hook panics, it sets policyErr and
// returns 0.
func (c *cluster) callTickHook(node *node) int {
	defer c.core.RecoverPolicyPanic(&c.policyErr)
	return c.hooks.Notification.SelectOnTick(RunQueue{node.runQueue})
}

// switchToProcess assigns the processor of node to process, which must not be in the run queue. The previous process
// moves to the tail of the run queue.
func (c *cluster) switchToProcess(node *node, process *process) {
	if node.runningProcess != nil {
		node.runQueue = append(node.runQueue, node.runningProcess)
	}
	if process.job.Background {
		c.detectStarvation(node.runQueue)
	}
	if process != node.loadedProcess {
		node.pendingSwitchTime += c.costs.SwitchTime
		c.accounting.switchCount++
	}
	if process.phase == phaseAwaitMessage {
		process.remainingTime = c.hooks.Wait.SpinTimeout
	}
	node.runningProcess = process
	node.loadedProcess = process
	node.timeSlice = timeSlice{remainingTime: cmp.Or(node.timeSlice.initialLength, c.costs.Quantum)}
}

// detectStarvation records that a background process bypasses the ready foreground processes of runQueue. It sets
// policyErr when any bypassCount reaches MaxBypassCount.
func (c *cluster) detectStarvation(runQueue []*process) {
	for _, process := range runQueue {
		if process.job.Background || process.isStalled() {
			continue
		}
		process.bypassCount++
		if process.bypassCount >= MaxBypassCount && c.policyErr == nil {
			c.policyErr = c.core.WrapPolicyError(fmt.Errorf(
				"job %s starves, so the run would never end: on node %d, background jobs were scheduled ahead of it "+
					"%s times in a row (caused by a job whose I/O time does not exceed machine.switch=%v)",
				process.job.Job.ID(), process.nodeID, format.GroupThousands(MaxBypassCount), c.costs.SwitchTime))
		}
	}
}

// wakeProcess preempts the running process of node with the previously blocked process, or enqueues process if node has
// a localScheduler. It has no effect if process is not runnable.
func (c *cluster) wakeProcess(node *node, process *process) {
	switch {
	case !process.isRunnable():
	case node.scheduler != nil:
		node.runQueue = append(node.runQueue, process)
	default:
		c.switchToProcess(node, process)
	}
}

// boostProcess moves the queued process to the head of the run queue, or to the processor if BoostPreempts is true. A
// blocked process remains blocked.
func (c *cluster) boostProcess(node *node, process *process) {
	if !process.isRunnable() || process == node.runningProcess {
		return
	}
	node.descheduleProcess(process)
	switch {
	case node.scheduler != nil:
		node.runQueue = append(node.runQueue, process)
		node.scheduler.boostedProcess = process
	case c.costs.BoostPreempts:
		c.switchToProcess(node, process)
	default:
		node.runQueue = slices.Insert(node.runQueue, 0, process)
	}
}
