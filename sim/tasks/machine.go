package tasks

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/format"
)

// A Machine is the sim.Machine of the tasks model.
type Machine struct{ machineState }

// New returns a machine without a policy. Call SetPolicy before the first Step.
func New(config Config, setup sim.Setup) *Machine {
	return &Machine{machineState{
		Core:       sim.NewCore(setup),
		config:     config,
		host:       policyHost{rng: sim.NewRandStream(setup.Seed, "policy"), wakeTime: sim.Never},
		jobs:       jobTable{slab: newSlab((*jobRecord).unshareSlices)},
		entries:    entryTable{slab: newSlab[entry](nil)},
		workers:    newWorkerPool(&config),
		network:    network{messageDelay: config.MessageDelay, probes: newSlab((*probe).unshareSlices)},
		schedulers: newSchedulerTable(&config),
		accounting: newAccounting(&config, setup.Warmup),
		laneSets:   laneSetCache{laneCount: config.SlotCount()},
	}}
}

// Config returns the parameters of the machine.
func (m *Machine) Config() Config { return m.config }

// Rules returns the rules of the current policy.
func (m *Machine) Rules() Rules { return m.host.rules }

// Traits returns the traits of the current policy.
func (m *Machine) Traits() Traits { return m.host.traits }

// Stats returns the current statistics. The next step modifies them.
func (m *Machine) Stats() *Stats { return &m.accounting.stats }

// Demand returns the demand of the jobs that have arrived.
func (m *Machine) Demand() Demand { return m.accounting.demand }

// LocalityCounts returns the localities of the finished tasks that have input.
func (m *Machine) LocalityCounts() LocalityCounts { return m.accounting.localityCounts }

// SchedulerStats returns the measurements of each scheduler. The next step modifies them.
func (m *Machine) SchedulerStats() []SchedulerStats { return m.schedulers.stats }

// Inspector returns a read-only view of the machine.
func (m *Machine) Inspector() Inspector { return Inspector{&m.machineState} }

// Clone implements sim.Machine. If the policy's Clone panics, the clone's next step returns that error.
func (m *Machine) Clone() sim.Machine { return &Machine{m.machineState.Clone()} }

// EstimateCloneSize implements sim.Machine.
func (m *Machine) EstimateCloneSize() int {
	const spansPerJobRecord, tasksPerSpan = 4, 4
	jobTableSize := spansPerJobRecord*int(m.jobs.getIDLimit()) + m.jobs.activeTaskCount/tasksPerSpan
	return int(m.entries.getIDLimit()) + jobTableSize + m.config.SlotCount()
}

// NextEventTime implements sim.Machine.
func (m *Machine) NextEventTime() sim.Time { return min(m.findNextMachineEventTime(), m.host.wakeTime) }

// findNextMachineEventTime returns the time of the next timer, message or arrival. It ignores policy wake-ups.
func (m *Machine) findNextMachineEventTime() sim.Time {
	return min(m.timers.getNextExpiryTime(), m.network.getNextDeliveryTime(), m.NextArrivalTime(),
		m.hedges.getNextExpiryTime())
}

// Step implements sim.Machine.
func (m *Machine) Step() error {
	eventTime := m.findNextMachineEventTime()
	if err := m.BeginStep(min(eventTime, m.host.wakeTime)); err != nil {
		return err
	}
	m.host.idleWakeUpCount++
	if eventTime <= m.Now() {
		m.host.idleWakeUpCount = 0
	} else if m.host.idleWakeUpCount > MaxIdleWakeUps {
		m.reportLimitExceeded(
			"%s has run %s times since the last arrival or task end; increase its heartbeat or retry_delay",
			m.PolicyName(), format.GroupThousands(MaxIdleWakeUps))
	}
	m.integrateUsage()
	return m.processCurrentEvents()
}

// integrateUsage accumulates the busy slot time up to now. Call it before the first state change at a simulation time.
func (m *Machine) integrateUsage() { m.accounting.usage.advanceTo(m.Now(), m.countBusySlots()) }

// processCurrentEvents processes all events at the current time, and returns the first error of the run.
func (m *Machine) processCurrentEvents() error {
	if m.host.wakeTime <= m.Now() {
		m.host.wakeTime = sim.Never
	}
	if err := m.runEventLoop(); err != nil {
		m.host.recordError(err)
	}
	m.activityController().suspendStalledJobs()
	if m.jobs.activeTaskCount == 0 && !m.schedulers.hasOpenDecisions() {
		m.host.wakeTime = sim.Never
	}
	m.jobs.releaseMemory((*jobRecord).isUsed)
	m.entries.releaseMemory((*entry).isUsed)
	m.network.probes.releaseMemory((*probe).isUsed)
	return m.host.err
}

// runEventLoop processes, in order: timers, messages, arrivals, the policy's pass and the workers' queues. It repeats
// while zero-delay messages or zero-length tasks are due. It returns an error only if the policy panics.
func (m *Machine) runEventLoop() (err error) {
	defer m.RecoverPolicyPanic(&err)
	now := m.Now()
	jobController, messageHandler := m.jobController(), m.messageHandler()
	for !m.hasFailed() {
		for jobController.findNextTimerTime() <= now {
			m.prefetcher().prefetchTimers()
			jobController.fireTimer(m.timers.popTimer())
		}
		m.hedges.fireTimers(&m.jobs, now)
		messageHandler.deliverMessages()
		messageHandler.announceReadyTasks()
		for !m.hasFailed() && m.NextArrivalTime() <= now {
			jobController.admitJob()
			messageHandler.announceReadyTasks()
		}
		m.host.policy.RunPass(m.policyContext())
		messageHandler.deliverMessages()
		m.workerController().serveDirtyWorkers()
		if jobController.findNextTimerTime() > now && m.network.getNextDeliveryTime() > now {
			m.host.policy.OnTimeStepEnd(m.policyContext())
			if m.network.getNextDeliveryTime() > now {
				break
			}
		}
	}
	return nil
}

// Submit implements sim.Machine.
func (m *Machine) Submit(job sim.Job) error {
	m.integrateUsage()
	m.InjectJob(job)
	return m.processCurrentEvents()
}

// Cancel implements sim.Machine.
func (m *Machine) Cancel(jobID string) error {
	recordID := m.jobs.findByJobID(jobID)
	if recordID == 0 {
		return sim.RejectInactiveJob(jobID)
	}
	m.integrateUsage()
	m.host.recordError(m.cancelJob(recordID))
	return m.processCurrentEvents()
}

// cancelJob ends the job recordID as cancelled. It returns an error only if the policy panics.
func (m *Machine) cancelJob(recordID int32) (err error) {
	defer m.RecoverPolicyPanic(&err)
	m.jobController().endJob(recordID, sim.CancelledByCommand)
	return nil
}

// Occupancy implements sim.Machine. Queued counts tasks and their copies, not jobs.
func (m *Machine) Occupancy() sim.Occupancy {
	countByState := &m.entries.countByState
	waitingCopyCount := countByState[TaskInFlight] + countByState[TaskQueued] + countByState[TaskGranted]
	return sim.Occupancy{
		BusyCount: m.countBusySlots(),
		QueuedCount: m.jobs.unassignedTaskCount + waitingCopyCount +
			countByState[TaskSharing] - m.sharing.busySlotCount,
	}
}

// Metrics implements sim.Machine.
func (m *Machine) Metrics() sim.Metrics {
	usage := m.accounting.usage.listUsage(m.Now(), m.Warmup, m.countBusySlots())
	return slices.Concat(
		m.ComputeCommonMetrics(m.config.SlotCount(), usage...),
		m.accounting.computeMetrics(m.network.messageCount),
		m.accounting.localityCounts.computeMetrics(&m.config),
		m.schedulers.computeMetrics(m.Warmup),
	)
}
