package cpu

import (
	"cmp"
	"iter"
	"slices"

	"schedlab/sim"
	"schedlab/sim/runqueue"
)

// Machine implements sim.Machine for the CPU scheduling model.
type Machine struct {
	sim.Core
	config Config
	queue  runqueue.Queue
	traits runqueue.Traits

	processTable processTable
	processors   []processor
	activeCPUs   activeSet
	// busyCount is the number of CPUs whose open span is sim.Work.
	readyCount, busyCount int
	// ioCompletions is ordered by time, and then by order of issue.
	ioCompletions    sim.EventQueue[runqueue.ID]
	deviceFreeTime   sim.Time
	nextCPUEventTime sim.Time
	accounting       accounting
	buffers          stepBuffers
}

// stepBuffers are empty between steps.
type stepBuffers struct{ expiredIDs, stoppedIDs, candidateIDs []runqueue.ID }

var _ sim.Machine = (*Machine)(nil)

// New returns a machine without a policy. SetPolicy must be called before the first Step.
func New(config Config, setup sim.Setup) *Machine {
	m := &Machine{Core: sim.NewCore(setup), config: config, nextCPUEventTime: sim.Never}
	for cpuIndex := range config.CPUCount {
		m.processors = append(m.processors, processor{
			processID: noProcess, loadedJobIndex: -1, openSpan: sim.Span{Lanes: sim.NewNodeRange(cpuIndex, cpuIndex+1)},
		})
	}
	return m
}

// Clone implements sim.Machine.
func (m *Machine) Clone() sim.Machine {
	machineCopy := *m
	machineCopy.Core = m.CloneCore()
	if m.queue != nil {
		machineCopy.queue = m.queue.Clone().(runqueue.Queue)
	}
	machineCopy.processTable = m.processTable.Clone()
	machineCopy.processors = slices.Clone(m.processors)
	machineCopy.activeCPUs = m.activeCPUs.Clone()
	machineCopy.ioCompletions = m.ioCompletions.Clone()
	machineCopy.accounting = m.accounting.Clone()
	machineCopy.buffers = stepBuffers{}
	return &machineCopy
}

// EstimateCloneSize implements sim.Machine.
func (m *Machine) EstimateCloneSize() int { return 3*len(m.processTable.processes) + len(m.processors) }

// NextEventTime implements sim.Machine.
func (m *Machine) NextEventTime() sim.Time {
	return min(m.nextCPUEventTime, m.NextArrivalTime(), m.ioCompletions.NextTime())
}

// Step implements sim.Machine.
func (m *Machine) Step() (err error) {
	defer m.RecoverPolicyPanic(&err)
	if err := m.BeginStep(m.NextEventTime()); err != nil {
		return err
	}
	return scheduler{m}.processEvents()
}

// Submit implements sim.Machine.
func (m *Machine) Submit(job sim.Job) (err error) {
	defer m.RecoverPolicyPanic(&err)
	job.Submit = max(job.Submit, m.Now())
	if program := GetProgram(&job); program.IsPeriodicTask() && program.ReleaseCount == 0 && m.config.Horizon == 0 {
		return sim.RejectCommand("a periodic task requires releases=N, or machine.horizon")
	}
	jobs, err := ExpandPeriodicTasks([]sim.Job{job}, m.config.Horizon)
	if err != nil {
		return sim.RejectCommand("%v", err)
	}
	for _, release := range jobs {
		m.InjectJob(release)
	}
	return scheduler{m}.processEvents()
}

// Cancel implements sim.Machine.
func (m *Machine) Cancel(jobID string) (err error) {
	defer m.RecoverPolicyPanic(&err)
	process := m.processTable.findProcess(jobID)
	if process == nil {
		return sim.RejectInactiveJob(jobID)
	}
	stepScheduler := scheduler{m}
	if process.state == Running || process.state == Switching {
		m.activeCPUs.activateAll(len(m.processors))
	}
	stepScheduler.chargeRunningProcesses()
	switch process.state {
	case Ready:
		m.readyCount--
	case Blocked:
		m.ioCompletions.Remove(process.attributes.ID)
	default:
		cpuIndex := slices.IndexFunc(m.processors,
			func(candidate processor) bool { return candidate.processID == process.attributes.ID })
		m.processors[cpuIndex].processID = noProcess
		m.processors[cpuIndex].openSpan.Interrupted = true
	}
	stepScheduler.endProcess(process, sim.CancelledByCommand)
	return stepScheduler.processEvents()
}

// SetPolicy implements sim.Machine. All processes are enqueued in the new queue as arrivals, running processes first.
func (m *Machine) SetPolicy(policyName string, policy sim.Policy) (err error) {
	queue, err := sim.AssertPolicyType[runqueue.Queue](policy, policyName, "cpu")
	if err != nil {
		return err
	}
	m.SetPolicyName(policyName)
	defer m.RecoverPolicyPanic(&err)
	stepScheduler := scheduler{m}
	m.activeCPUs.activateAll(len(m.processors))
	stepScheduler.chargeRunningProcesses()
	m.queue, m.traits = queue, queue.Traits()
	if _, isDispatcher := queue.(Dispatcher); isDispatcher || m.traits.IsPreemptive {
		m.traits.HasIndependentSlices = false
	}
	if m.CountArrivedJobs() == 0 {
		return nil
	}
	queue.AdvanceTo(m.Now())
	var activeProcesses []*process
	for i := range m.processTable.processes {
		if activeProcess := &m.processTable.processes[i]; activeProcess.state != stateUnused {
			activeProcesses = append(activeProcesses, activeProcess)
		}
	}
	// A blocked process is registered with the queue by an enqueue, a pop and a block. That requires an empty queue, so
	// blocked processes are sorted first.
	slices.SortFunc(activeProcesses, func(a, b *process) int {
		return cmp.Or(cmp.Compare(b.state, a.state), cmp.Compare(a.attributes.Sequence, b.attributes.Sequence))
	})
	m.readyCount = 0
	for _, activeProcess := range activeProcesses {
		previousState := activeProcess.state
		stepScheduler.enqueueProcess(activeProcess, runqueue.Arrived)
		if previousState == Blocked {
			queue.Block(queue.PopNext(m.Now()))
			activeProcess.state = Blocked
			m.readyCount--
		} else if previousState != Ready {
			activeProcess.stopCause = runqueue.Preempted
			m.buffers.stoppedIDs = append(m.buffers.stoppedIDs, activeProcess.attributes.ID)
		}
	}
	for i := range m.processors {
		m.processors[i].processID = noProcess
	}
	return stepScheduler.processEvents()
}

// Layout implements sim.Machine.
func (m *Machine) Layout() sim.Layout {
	return sim.Layout{Lanes: m.config.CPUCount, Unit: "CPU", ResponseName: "turnaround"}
}

// Occupancy implements sim.Machine. Queued counts the ready processes.
func (m *Machine) Occupancy() sim.Occupancy {
	return sim.Occupancy{BusyCount: m.busyCount, QueuedCount: m.readyCount}
}

// ListOpenSpans implements sim.Machine.
func (m *Machine) ListOpenSpans() iter.Seq[sim.Span] {
	return func(yield func(sim.Span) bool) {
		for i := range m.processors {
			span := m.processors[i].openSpan
			span.To = m.Now()
			if span.Job != nil && span.To > span.From && !yield(span) {
				return
			}
		}
	}
}
