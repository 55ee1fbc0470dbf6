package timeshare

import (
	"schedlab/sim"
	"schedlab/sim/timeshare/reason"
)

// Machine is the time-shared machine. It implements sim.Machine.
type Machine struct {
	sim.Core
	host       policyHost
	jobs       jobTable
	background backgroundTracker
	cluster    cluster
	window     measurementWindow
}

// New returns a machine at time 0. SetPolicy must be called before its first step.
func New(config Config, setup sim.Setup) *Machine {
	m := &Machine{
		Core:   sim.NewCore(setup),
		jobs:   jobTable{runningJobs: map[*Job]*runningJob{}},
		window: measurementWindow{firstArrivalTime: sim.Never},
	}
	m.host.nextPassTime = m.NextArrivalTime()
	m.cluster = newCluster(&m.Core, config)
	return m
}

// Clone implements sim.Machine.
func (m *Machine) Clone() sim.Machine {
	machineCopy := &Machine{
		Core:       m.CloneCore(),
		host:       m.host.Clone(),
		jobs:       m.jobs.Clone(),
		background: m.background.Clone(),
		window:     m.window,
	}
	machineCopy.cluster = m.cluster.Clone(&machineCopy.Core, &machineCopy.jobs)
	return machineCopy
}

// NextEventTime implements sim.Machine.
func (m *Machine) NextEventTime() sim.Time {
	return min(m.cluster.getNextEventTime(), m.host.nextPassTime)
}

// Step implements sim.Machine.
func (m *Machine) Step() error {
	if err := m.BeginStep(m.NextEventTime()); err != nil {
		return err
	}
	return m.processCurrentEvents()
}

// processCurrentEvents handles all events at the current time. It loops because sends and deliveries may have zero
// duration.
func (m *Machine) processCurrentEvents() error {
	for now := m.Now(); m.NextEventTime() <= now; {
		m.cluster.processDueEvents(now)
		if m.host.nextPassTime <= now || len(m.cluster.finishedJobs) > 0 {
			if err := m.scheduleJobs(); err != nil {
				return err
			}
		}
		m.cluster.dispatchDirtyNodes()
	}
	if err := m.cluster.policyErr; err != nil {
		m.cluster.policyErr = nil
		return err
	}
	return nil
}

// finishCommand runs the pass that follows every command, and dispatches the affected nodes.
func (m *Machine) finishCommand() error {
	m.host.nextPassTime = m.Now()
	return m.processCurrentEvents()
}

// Submit implements sim.Machine.
func (m *Machine) Submit(job sim.Job) error {
	if !IsBackgroundJob(&job) {
		m.background.foregroundSubmitTime = max(m.background.foregroundSubmitTime, job.Submit)
	}
	m.InjectJob(job)
	return m.finishCommand()
}

// Cancel implements sim.Machine.
func (m *Machine) Cancel(jobID string) error {
	if runningJob := m.jobs.findRunningJob(jobID); runningJob != nil {
		m.endRunningJob(runningJob, reason.CancelledByCommand)
	} else if queueIndex := m.jobs.findWaitingIndex(jobID); queueIndex >= 0 {
		m.recordTermination(m.jobs.removeWaitingJob(queueIndex), 0, sim.CancelledByCommand)
	} else {
		return sim.RejectInactiveJob(jobID)
	}
	return m.finishCommand()
}

// SetPolicy implements sim.Machine. Jobs retain their nodes, and suspended jobs resume. A sleeping process remains
// blocked until its message is delivered.
func (m *Machine) SetPolicy(policyName string, policy sim.Policy) error {
	typedPolicy, err := sim.AssertPolicyType[Policy](policy, policyName, "timeshare")
	if err != nil {
		return err
	}
	hooks, err := m.loadHooks(policyName, typedPolicy)
	if err != nil {
		return err
	}
	m.SetPolicyName(policyName)
	m.host.policy = typedPolicy
	m.host.isFirstPass = true
	m.cluster.hooks = hooks
	if m.CountArrivedJobs() == 0 {
		return nil
	}
	m.beginReconfiguration()
	m.cluster.restartSpinTimeouts()
	for _, job := range m.jobs.listRunningJobs() {
		m.cluster.setRunnable(job, true)
	}
	return m.finishCommand()
}

// loadHooks returns the validated hooks of policy, which is not installed yet. If policy panics, it returns a
// *sim.PolicyError for policyName.
func (m *Machine) loadHooks(policyName string, policy Policy) (hooks Hooks, err error) {
	defer m.SetPolicyName(m.PolicyName())
	m.SetPolicyName(policyName)
	defer m.RecoverPolicyPanic(&err)
	hooks = policy.Hooks()
	if notification := hooks.Notification; notification.SelectOnTick != nil && notification.TickPeriod <= 0 {
		return hooks, sim.RejectCommand("policy %s: SelectOnTick requires a positive TickPeriod, not %v",
			policyName, notification.TickPeriod)
	}
	if !hooks.Wait.IsBlocking {
		// With a timeout of 0, two processes could yield to each other indefinitely without advancing the clock.
		hooks.Wait.SpinTimeout = max(hooks.Wait.SpinTimeout, sim.Microsecond)
	}
	return hooks, nil
}

// SetCosts is a command that installs costs, the values of the preset presetName. It does not change the durations of
// time slices, overheads and messages in progress.
func (m *Machine) SetCosts(presetName string, costs Costs) error {
	m.EmitEvent(sim.Event{Kind: sim.Note, Reason: reason.CostsChanged{PresetName: presetName}})
	m.beginReconfiguration()
	m.cluster.costs = costs
	return m.finishCommand()
}

// beginReconfiguration charges every node up to now, and restarts the interval of Inspector.MeasureRecentUsage.
func (m *Machine) beginReconfiguration() {
	m.cluster.markAllDirty()
	m.window.usageAtReconfiguration = m.cluster.measureUsage(m.window.firstArrivalTime, m.Now())
	m.window.reconfigurationTime = m.Now()
}

// Layout implements sim.Machine.
func (m *Machine) Layout() sim.Layout {
	return sim.Layout{Lanes: len(m.cluster.nodes), Unit: "processor"}
}

// EstimateCloneSize implements sim.Machine. A node counts as one span, and a process as four.
func (m *Machine) EstimateCloneSize() int {
	const waitingJobsPerSpan = 8
	cloneSize := len(m.jobs.waitingJobs) / waitingJobsPerSpan
	for processCount, nodeCount := range m.cluster.occupancy.nodeCountByLoad {
		cloneSize += (1 + 4*processCount) * nodeCount
	}
	return cloneSize
}

// Occupancy implements sim.Machine. Only a processor in CPUCompute counts as busy.
func (m *Machine) Occupancy() sim.Occupancy {
	return sim.Occupancy{BusyCount: m.cluster.accounting.nodeCountByState[CPUCompute],
		QueuedCount: len(m.jobs.waitingJobs)}
}
