package cpu

import (
	"iter"
	"slices"

	"schedlab/sim"
	"schedlab/sim/cpu/reason"
	"schedlab/sim/runqueue"
)

// A ProcessInfo is the state of an active process at the current time, for display.
type ProcessInfo struct {
	Job   *sim.Job
	State ProcessState
	Key   runqueue.Key
	// Since is the time at which the process last started or stopped running. PriorServiceTime is its CPU time before
	// Since, plus its accumulated I/O time.
	Since, PriorServiceTime sim.Time
	// RemainingBurst is the remaining CPU time of the current burst. RemainingSlice is set only in state Running.
	RemainingBurst, RemainingSlice sim.Time
	Deadline                       sim.Time
	// Reason is the pending reason, or nil in state Running.
	Reason sim.Reason
}

// An Inspector reads a machine's state at the current time.
type Inspector struct{ machine *Machine }

// NewInspector returns an Inspector of a clone of machine. It charges the clone's running processes, so that keys are
// up to date and machine is not modified.
func NewInspector(machine *Machine) (inspector Inspector, err error) {
	defer machine.RecoverPolicyPanic(&err)
	machineCopy := machine.Clone().(*Machine)
	machineCopy.activeCPUs.activateAll(len(machine.processors))
	scheduler{machineCopy}.chargeRunningProcesses()
	return Inspector{machineCopy}, nil
}

func (i Inspector) describeProcess(processID runqueue.ID) ProcessInfo {
	machine := i.machine
	process := &machine.processTable.processes[processID]
	processInfo := ProcessInfo{
		Job: process.job, State: process.state, Key: machine.queue.GetKey(processID, machine.Now()),
		Since:            process.lastEventTime,
		PriorServiceTime: process.cpuTime + process.ioTime,
		RemainingBurst:   process.attributes.RemainingBurst, Deadline: process.attributes.Deadline,
	}
	if process.state == Blocked {
		processInfo.PriorServiceTime -= min(process.program.getIOBurst(process.burstIndex-1),
			process.ioEndTime-machine.Now())
	}
	if process.state == Running {
		processInfo.PriorServiceTime -= machine.Now() - process.lastEventTime
		processInfo.RemainingSlice = machine.queue.GetRemainingSlice(processID)
	}
	return processInfo
}

// A ProcessList contains the processes on CPUs, then the ready processes in the policy's order, and then the blocked
// processes. It describes a process on demand, because a snapshot displays few of them. The zero ProcessList is empty.
type ProcessList struct {
	inspector  Inspector
	processIDs []runqueue.ID
	// dispatchedInfos describes the leading processes, which are on CPUs.
	dispatchedInfos []ProcessInfo
	// readyReason contains the fields that are common to the reasons of all ready processes.
	readyReason reason.Ready
}

// ListProcesses returns the active processes. It returns an empty list and an error if the policy panics.
func (i Inspector) ListProcesses() (_ ProcessList, err error) {
	machine := i.machine
	defer machine.RecoverPolicyPanic(&err)
	list := ProcessList{inspector: i}
	// Ready processes are compared with the running process whose time slice ends first.
	readyReason := reason.Ready{IsPreemptive: machine.traits.IsPreemptive, ReadyCount: machine.readyCount,
		SliceEnd: sim.Never}
	for _, cpu := range machine.processors {
		if cpu.processID == noProcess {
			continue
		}
		processInfo := i.describeProcess(cpu.processID)
		sliceEnd := min(machine.Now()+processInfo.RemainingSlice, sim.Never)
		if processInfo.State == Switching {
			processInfo.Reason = reason.ContextSwitch{EndTime: cpu.switchEndTime}
			sliceEnd = sim.Never
		}
		if len(list.processIDs) == 0 || sliceEnd < readyReason.SliceEnd {
			readyReason.Running = reason.Process{JobID: processInfo.Job.ID, Key: processInfo.Key}
			readyReason.SliceEnd = sliceEnd
		}
		list.processIDs = append(list.processIDs, cpu.processID)
		list.dispatchedInfos = append(list.dispatchedInfos, processInfo)
	}
	list.readyReason = readyReason
	if machine.readyCount > 0 {
		list.processIDs = append(list.processIDs, machine.queue.ListReady(machine.Now())...)
	}
	for completions := machine.ioCompletions.Clone(); completions.Len() > 0; {
		list.processIDs = append(list.processIDs, completions.Pop())
	}
	for index := range list.processIDs {
		list.getProcess(index) // An invalid id from the policy panics here, where the panic is recovered.
	}
	return list, nil
}

// Len returns the number of processes.
func (l *ProcessList) Len() int { return len(l.processIDs) }

// CountDispatched returns the number of processes that are running or switching.
func (l *ProcessList) CountDispatched() int { return len(l.dispatchedInfos) }

func (l *ProcessList) getProcess(index int) *process {
	return &l.inspector.machine.processTable.processes[l.processIDs[index]]
}

// IterateJobs yields the index and the job of each process.
func (l *ProcessList) IterateJobs() iter.Seq2[int, *sim.Job] {
	return func(yield func(int, *sim.Job) bool) {
		for index := range l.processIDs {
			if !yield(index, l.getProcess(index).job) {
				return
			}
		}
	}
}

// DescribeRange returns the states of the processes in [startIndex, endIndex), or an error if the policy panics.
func (l *ProcessList) DescribeRange(startIndex, endIndex int) (processInfos []ProcessInfo, err error) {
	if startIndex >= endIndex {
		return nil, nil
	}
	defer l.inspector.machine.RecoverPolicyPanic(&err)
	processInfos = make([]ProcessInfo, 0, endIndex-startIndex)
	for index := startIndex; index < endIndex; index++ {
		processInfos = append(processInfos, l.describeAt(index))
	}
	return processInfos, nil
}

func (l *ProcessList) describeAt(index int) ProcessInfo {
	if index < len(l.dispatchedInfos) {
		return l.dispatchedInfos[index]
	}
	processInfo := l.inspector.describeProcess(l.processIDs[index])
	if processInfo.State == Blocked {
		processInfo.Reason = reason.IOWait{EndTime: l.getProcess(index).ioEndTime}
		return processInfo
	}
	readyReason := l.readyReason
	readyReason.Position, readyReason.Key = index-len(l.dispatchedInfos)+1, processInfo.Key
	processInfo.Reason = readyReason
	return processInfo
}

// ListRecords returns the records of the first maxHistoryProcesses processes, in arrival order.
func (m *Machine) ListRecords() []ProcessRecord {
	records := slices.Clone(m.accounting.history.records)
	for i := range m.processTable.processes {
		if process := &m.processTable.processes[i]; process.state != stateUnused && process.job.Index < len(records) {
			records[process.job.Index].Start = process.startTime
		}
	}
	return records
}

// ListIntervals returns the first intervals of the run in the order that they were recorded, and reports whether
// they reach the current time.
func (m *Machine) ListIntervals() (intervals []Interval, isComplete bool) {
	history := &m.accounting.history
	intervals = slices.Collect(history.intervals.Backward())
	slices.Reverse(intervals)
	if history.isFull() {
		return intervals, false
	}
	for span := range m.ListOpenSpans() {
		intervals = append(intervals, newInterval(&span))
	}
	return intervals, true
}

// ListPeriodicTasks returns the periodic tasks that have released a job.
func (m *Machine) ListPeriodicTasks() []PeriodicTask { return slices.Clone(m.accounting.periodicTasks) }
