package batch

import (
	"iter"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/reason"
)

// Machine is the batch machine.
type Machine struct {
	sim.Core
	config *Config
	layout *sim.Layout

	host         policyHost
	jobs         jobTable
	cluster      clusterState
	reservations reservationTable
	accounting   accounting
	stranding    strandingMeter
	events       PassEvents

	// nextPeriodBoundary is the time at which the eligibility of the waiting jobs must next be checked.
	nextPeriodBoundary sim.Time
	// pass is reused by every scheduling pass. Clones do not inherit it.
	pass *Pass
	// sparePass records the decisions that the machine makes without the policy. emptyTable and emptyProfile detect
	// requests that can never fit. All three are built on demand. Clones share only emptyTable, which is immutable.
	sparePass    *Pass
	emptyTable   *profile.NodeTable
	emptyProfile *profile.NodeProfile
	// canRecycleJobs is true while the machine has had no clone, no sink, and only Memoryless policies.
	canRecycleJobs bool
}

var (
	_ sim.Machine          = (*Machine)(nil)
	_ sim.CapacityReporter = (*Machine)(nil)
)

// New returns a machine without a policy. SetPolicy must be called before the first Step.
func New(config Config, setup sim.Setup) *Machine {
	if config.Site != nil && len(config.Site.Partitions) > 1 {
		config.siteQueues = assignSiteQueues(config.Site.Partitions)
	}
	machine := &Machine{
		Core:           sim.NewCore(setup),
		config:         &config,
		layout:         config.buildLayout(),
		accounting:     accounting{capacity: config.SumCapacity()},
		host:           policyHost{wakeTime: sim.Never},
		jobs:           newJobTable(),
		cluster:        clusterState{claimByJob: map[*Job]*nodeClaim{}},
		canRecycleJobs: true,
	}
	machine.pass = newPass(machine)
	reservationController{machine}.newPlanner().replanReservations(sim.NewNodeRange(0, config.Nodes), keepAssignments)
	return machine
}

// Config returns the machine's configuration. The caller must not modify its slices.
func (m *Machine) Config() Config { return *m.config }

// Clone implements sim.Machine.
func (m *Machine) Clone() sim.Machine { return m.cloneMachine() }

func (m *Machine) cloneMachine() *Machine {
	m.disableRecycling()
	clonedMachine := &Machine{
		Core:               m.CloneCore(),
		config:             m.config,
		layout:             m.layout,
		emptyTable:         m.emptyTable,
		stranding:          m.stranding.cloneMeter(),
		host:               m.host.cloneHost(),
		jobs:               m.jobs.cloneTable(),
		cluster:            m.cluster.cloneState(),
		reservations:       m.reservations.cloneTable(),
		accounting:         m.accounting,
		events:             m.events.cloneEvents(),
		nextPeriodBoundary: m.nextPeriodBoundary,
	}
	clonedMachine.pass = newPass(clonedMachine)
	return clonedMachine
}

// disableRecycling must be called before a pointer to a job or an allocation escapes to a clone, a sink or a policy.
// It never writes to a clone, so several goroutines may clone the same checkpoint.
func (m *Machine) disableRecycling() {
	if m.canRecycleJobs {
		m.canRecycleJobs = false
	}
}

// EstimateCloneSize implements sim.Machine.
func (m *Machine) EstimateCloneSize() int {
	cloneSize := m.jobs.countWaitingJobs() + 4*m.cluster.allocations.Len()
	if m.cluster.nodes != nil {
		cloneSize += 3 * m.config.Nodes
	}
	return cloneSize
}

// SetSink implements sim.Machine.
func (m *Machine) SetSink(sink sim.Sink) {
	m.Core.SetSink(sink)
	if sink != nil {
		m.disableRecycling()
	}
}

// emitNote adds note to the event log. job may be nil.
func (m *Machine) emitNote(job *Job, note sim.Reason) {
	event := sim.Event{Kind: sim.Note, Reason: note}
	if job != nil {
		event.Job = job.getSpec()
	}
	m.EmitEvent(event)
}

// NextEventTime implements sim.Machine.
func (m *Machine) NextEventTime() sim.Time { return min(m.findNextStateChange(), m.host.wakeTime) }

// findNextStateChange returns the time of the next event other than the policy's wake-up, or Never.
func (m *Machine) findNextStateChange() sim.Time {
	nextTime := min(m.NextArrivalTime(), m.cluster.allocations.NextTime(), m.reservations.nextBoundary)
	nextTime = min(nextTime, m.jobs.dependencies.getNextExpiry(), m.jobs.conditions.findNextTime())
	if len(m.config.Periods) > 0 && !m.host.isStalled() && m.nextPeriodBoundary > m.Now() &&
		(admissionController{m}).isPeriodBoundaryRelevant() {
		nextTime = min(nextTime, m.nextPeriodBoundary)
	}
	return nextTime
}

func (m *Machine) hasRunningOrFutureJobs() bool {
	return m.cluster.allocations.Len() > 0 || m.NextArrivalTime() != sim.Never
}

// Step implements sim.Machine.
func (m *Machine) Step() (err error) {
	defer m.RecoverPolicyPanic(&err)
	nextChange := m.findNextStateChange()
	if err := m.BeginStep(min(nextChange, m.host.wakeTime)); err != nil {
		return err
	}
	m.events.isTimerPass = m.host.wakeTime < nextChange
	return m.processEvents()
}

// processEvents processes the events of the current time, and runs a pass. It repeats while jobs of zero runtime start.
func (m *Machine) processEvents() error {
	for now := m.Now(); ; {
		for m.cluster.allocations.NextTime() <= now {
			executor{m}.finishNextJob()
		}
		if m.reservations.nextBoundary <= now {
			reservationController{m}.processBoundary()
		}
		if len(m.config.Periods) > 0 && m.nextPeriodBoundary <= now {
			m.nextPeriodBoundary = m.config.FindPeriodBoundary(m.Clock, now)
			admissionController{m}.reevaluateAllJobs()
		}
		for m.jobs.dependencies.getNextExpiry() <= now {
			admissionController{m}.expireThinkTimer()
		}
		for m.NextArrivalTime() <= now {
			if err := (admissionController{m}).admitNextJob(); err != nil {
				return err
			}
		}
		if m.jobs.conditions != nil {
			conditionController{m}.releaseJobs()
		}
		if m.reservations.mayLackNodes {
			reservationController{m}.replaceFailedNodes()
		}
		if !m.reservations.isEmpty() {
			reservationController{m}.startReservedJobs()
			reservationController{m}.startReservationMemberJobs()
		}
		isTracked := m.cluster.nodes != nil
		if isTracked {
			executor{m}.resumeJobs(true)
		}
		if err := m.runPass(); err != nil {
			return m.WrapPolicyError(err)
		}
		if isTracked && m.finishTrackedPass() || m.jobs.conditions != nil && (conditionController{m}).releaseJobs() {
			continue
		}
		if m.cluster.allocations.NextTime() > now {
			return nil
		}
	}
}

// finishTrackedPass updates the stranding meter and resumes suspended jobs. It reports whether another pass is
// required.
func (m *Machine) finishTrackedPass() bool {
	if len(m.stranding.shapes) > 0 {
		m.stranding.updateIntegral(m.cluster.nodes.table, &m.Core)
	}
	return executor{m}.resumeJobs(false)
}

// resetSparePass returns a pass over the current state, without modifying the results of the policy's last pass.
func (m *Machine) resetSparePass() *Pass {
	if m.sparePass == nil {
		m.sparePass = newPass(m)
	}
	m.sparePass.reset()
	return m.sparePass
}

// mayStartJob reports whether a Memoryless policy could start a queued job.
func (m *Machine) mayStartJob() bool {
	if m.cluster.nodes != nil || m.host.canPreempt {
		return m.jobs.queue.Len() > 0
	}
	idleCount := m.cluster.idleNodes.Counts().Sum()
	if m.host.isGreedyByArrival && m.isArrivalOnlyChange() {
		return m.events.arrivedJobs[0].nodeCount <= idleCount
	}
	return m.jobs.queue.MayHaveJobWithAtMostNodes(idleCount)
}

// isArrivalOnlyChange reports whether one new job at the tail of a single queue is the only change since the last pass,
// on a machine with one pool.
func (m *Machine) isArrivalOnlyChange() bool {
	events := &m.events
	return len(events.departures) == 0 && len(events.arrivedJobs) == 1 && !events.isFirstPass &&
		events.arrivedJobs[0].Index() == m.CountArrivedJobs()-1 &&
		m.cluster.profileVersion == m.host.lastProfileVersion && !events.isPlanInvalidated &&
		len(m.cluster.pools.List) == 1 && m.config.siteQueues == nil && m.reservations.isEmpty()
}

// runPass calls the policy, and applies its decisions.
func (m *Machine) runPass() error {
	if m.events.isFirstPass && m.CountArrivedJobs() == 0 {
		return nil
	}
	if m.canRecycleJobs && m.cluster.allocations.Len() > 0 && !m.mayStartJob() {
		m.clearEvents()
		return nil
	}
	pass := m.pass
	pass.reset()
	var err error
	if sink, isTraced := m.Sink().(sim.PassSink); isTraced {
		err = tracePass(pass, sink)
	} else {
		err = pass.runPolicy()
	}
	if err != nil {
		return err
	}
	m.host.wakeTime, m.host.lastProfileVersion = pass.wakeTime, m.cluster.profileVersion
	m.clearEvents()
	for i := range pass.decisions {
		if err := (executor{m}).applyDecision(&pass.decisions[i]); err != nil {
			return err
		}
	}
	if m.hasRunningOrFutureJobs() {
		m.host.idlePassCount = 0
		return nil
	}
	return m.recordIdlePass()
}

// clearEvents resets the events for the next pass. If canRecycleJobs is true, it recycles the jobs that have run and
// ended, so that a long run without a sink allocates almost no memory.
func (m *Machine) clearEvents() {
	for i := range m.events.departures {
		departure := &m.events.departures[i]
		if m.canRecycleJobs && departure.Allocation != nil && departure.State.IsFinal() {
			m.jobs.jobSlab.RecycleValue(departure.Job)
			m.cluster.allocationSlab.RecycleValue(departure.Allocation)
		}
	}
	m.events.resetEvents()
}

// recordIdlePass counts a pass after which there is no running or future job, and stops the run at MaxIdlePasses.
// DescribeStall and Metrics cannot return a panic of the policy's hooks, so the last pass of a run returns it.
func (m *Machine) recordIdlePass() error {
	m.host.idlePassCount++
	if m.host.isStalled() {
		m.host.wakeTime = sim.Never
		notice, err := m.buildStallNotice()
		if err != nil {
			return err
		}
		m.EmitEvent(sim.Event{Kind: sim.Notice, Reason: notice})
	}
	if m.host.wakeTime != sim.Never {
		return nil
	}
	_, err := m.host.collectMetrics()
	return err
}

func (m *Machine) buildStallNotice() (reason.Stalled, error) {
	location, err := m.host.locateWakeup()
	return reason.Stalled{At: m.Now(), PassCount: MaxIdlePasses, WakeupLocation: location}, err
}

// DescribeStall returns the notice for a run that was stopped after MaxIdlePasses, or "" for any other run.
func (m *Machine) DescribeStall() string {
	if !m.host.isStalled() {
		return ""
	}
	notice, _ := m.buildStallNotice() // recordIdlePass has returned the error
	return notice.Words(m.Clock).Text
}

// Layout implements sim.Machine.
func (m *Machine) Layout() sim.Layout { return *m.layout }

// Occupancy implements sim.Machine.
func (m *Machine) Occupancy() sim.Occupancy {
	occupancy := sim.Occupancy{BusyCount: m.cluster.busyCount, QueuedCount: m.jobs.countWaitingJobs()}
	if nodes := m.cluster.nodes; nodes != nil && nodes.busyCount > 0 {
		occupancy.BusyCount, occupancy.Unallocated = nodes.busyCount,
			max(float64(nodes.busyCount)-m.cluster.allocatedCount,
				0)
	}
	return occupancy
}

// ListOpenSpans implements sim.Machine.
func (m *Machine) ListOpenSpans() iter.Seq[sim.Span] {
	m.disableRecycling()
	return func(yield func(sim.Span) bool) {
		isStopped := false
		visitSpan := func(span sim.Span) {
			if !isStopped && span.To > span.From && len(span.Lanes) > 0 {
				isStopped = !yield(span)
			}
		}
		var spans []sim.Span
		for _, allocation := range m.cluster.allocations.All() {
			spans = allocation.appendSpans(spans[:0], m.Now(), spanEnd{})
			for _, span := range spans {
				visitSpan(span)
			}
		}
		for _, job := range m.pass.Preemptor().ListSuspendedJobs() {
			for _, span := range job.appendSuspendedSpans(spans[:0], job.getWaitingSince(), m.Now()) {
				visitSpan(span)
			}
		}
		for _, job := range m.cluster.listClaimingJobs() {
			m.cluster.claimByJob[job].visitSpans(job, m.Now(), visitSpan)
		}
		for i := range m.reservations.entries {
			visitSpan(m.reservations.entries[i].buildSpan(m.Now()))
		}
		for _, outage := range m.cluster.outages {
			visitSpan(buildOutageSpan(outage, m.Now()))
		}
	}
}
