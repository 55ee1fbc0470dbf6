// Package cosched implements the policies of the time-shared machine: the coscheduling schemes, each a combination of a
// wait strategy and a message notification, and two baselines, gang scheduling and dedicated nodes.
package cosched

import (
	"schedlab/sim"
	"schedlab/sim/timeshare"
)

// NewSpinWait returns the strategy in which a waiting process spins until its time slice ends.
func NewSpinWait() timeshare.WaitStrategy { return timeshare.WaitStrategy{SpinTimeout: sim.Never} }

// NewBlockWait returns the strategy in which a process spins for spinTimeout, then sleeps until its message arrives.
func NewBlockWait(spinTimeout sim.Time) timeshare.WaitStrategy {
	return timeshare.WaitStrategy{SpinTimeout: spinTimeout, IsBlocking: true}
}

// NewYieldWait returns the strategy in which a process spins for spinTimeout, then moves to the tail of the run queue.
func NewYieldWait(spinTimeout sim.Time) timeshare.WaitStrategy {
	return timeshare.WaitStrategy{SpinTimeout: spinTimeout}
}

// NewInterruptNotification returns the notification that boosts the receiver of every message, unless it is running.
func NewInterruptNotification() timeshare.MessageNotification {
	return timeshare.MessageNotification{UsesInterrupts: true}
}

// NewPeriodicNotification returns the notification that polls the mailboxes every period, and preempts a spinning
// process if another process can progress.
func NewPeriodicNotification(period sim.Time) timeshare.MessageNotification {
	return timeshare.MessageNotification{SelectOnTick: findReadyProcess, TickPeriod: period}
}

// findReadyProcess returns the index in queue of the first process whose awaited message has been delivered, or else of
// the first process that awaits no message, or else -1.
func findReadyProcess(queue timeshare.RunQueue) int {
	fallbackIndex := -1
	for queueIndex := range queue.Len() {
		if queue.HasAwaitedMessage(queueIndex) {
			return queueIndex
		}
		if fallbackIndex < 0 && !queue.IsAwaitingMessage(queueIndex) {
			fallbackIndex = queueIndex
		}
	}
	return fallbackIndex
}

// A Scheme starts jobs up to the multiprogramming level. Each node schedules its processes locally with NodeHooks.
type Scheme struct {
	NodeHooks timeshare.Hooks
	Placer
}

// Clone implements sim.Policy.
func (s *Scheme) Clone() sim.Policy { return new(*s) }

// Hooks implements timeshare.Policy.
func (s *Scheme) Hooks() timeshare.Hooks { return s.NodeHooks }

// Pass implements timeshare.Policy.
func (s *Scheme) Pass(pass *timeshare.Pass) { s.startFittingJobs(pass, pass.Occupancy().MaxLoad()) }

// exclusiveHooks provides the hooks of a policy under which a node has at most one runnable process.
type exclusiveHooks struct{}

// Hooks implements timeshare.Policy.
func (exclusiveHooks) Hooks() timeshare.Hooks { return timeshare.Hooks{Wait: NewSpinWait()} }
