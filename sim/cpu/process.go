package cpu

import (
	"slices"

	"schedlab/internal/container"
	"schedlab/sim"
	"schedlab/sim/runqueue"
)

// A ProcessState is the state of an active process.
type ProcessState uint8

// Values of ProcessState.
const (
	stateUnused ProcessState = iota
	Ready
	// Switching means that a CPU is loading the process's context.
	Switching
	Running
	Blocked
)

func (s ProcessState) String() string {
	return [...]string{"done", "ready", "switching", "running", "blocked"}[s]
}

type process struct {
	// attributes contains the actual RemainingBurst, which is hidden from a queue that is not an oracle.
	attributes runqueue.Process
	job        *sim.Job
	program    *Program
	state      ProcessState
	// isReportedRunning is the state according to the events emitted so far.
	isReportedRunning bool
	// stopCause is the cause of the process's last move from a CPU to the ready queue.
	stopCause                 runqueue.Cause
	burstIndex, dispatchCount int
	// startTime is sim.Never until the process first runs. lastEventTime is the time of its last event.
	startTime, lastEventTime sim.Time
	cpuTime, ioTime          sim.Time
	ioEndTime                sim.Time
	// cause is the reason for the last dispatch or preemption. It is set only while there is a sink.
	cause sim.Reason
}

// A processTable stores the active processes, indexed by runqueue.ID.
type processTable struct {
	processes    []process
	freeIDs      []runqueue.ID
	lastSequence uint64
	idByJobID    container.LazyIndex[runqueue.ID]
}

func (t *processTable) Clone() processTable {
	tableCopy := *t
	tableCopy.processes = slices.Clone(t.processes)
	tableCopy.freeIDs = slices.Clone(t.freeIDs)
	tableCopy.idByJobID = container.LazyIndex[runqueue.ID]{}
	return tableCopy
}

func (t *processTable) addProcess(job *sim.Job) *process {
	processID := runqueue.ID(len(t.processes))
	if lastIndex := len(t.freeIDs) - 1; lastIndex >= 0 {
		processID = t.freeIDs[lastIndex]
		t.freeIDs = t.freeIDs[:lastIndex]
	} else {
		t.processes = append(t.processes, process{})
	}
	program := GetProgram(job)
	attributes := runqueue.Process{
		ID: processID, InputIndex: program.InputIndex, Priority: job.Priority,
		Nice: int32(program.Nice), Tickets: int32(program.Tickets), TimeSlice: program.TimeSlice,
		Period: sim.Never, Deadline: sim.Never, RemainingBurst: program.getCPUBurst(0, job.Runtime),
	}
	if program.InputIndex == 0 {
		attributes.InputIndex = MaxReleases + job.Index
	}
	if program.Period > 0 {
		attributes.Period = program.Period
		attributes.Deadline = job.Submit + program.Period
	}
	if program.Deadline > 0 {
		attributes.Deadline = job.Submit + program.Deadline
	}
	t.processes[processID] = process{attributes: attributes, job: job, program: program, startTime: sim.Never,
		lastEventTime: job.Submit}
	t.idByJobID.AddElement(job.ID, processID)
	return &t.processes[processID]
}

func (t *processTable) removeProcess(endedProcess *process) {
	t.freeIDs = append(t.freeIDs, endedProcess.attributes.ID)
	t.idByJobID.RemoveElement(endedProcess.job.ID)
	*endedProcess = process{}
}

// findProcess returns the active process of the job jobID, or nil.
func (t *processTable) findProcess(jobID string) *process {
	if processID, exists := t.idByJobID.FindElement(jobID, t.iterateJobIDs); exists {
		return &t.processes[processID]
	}
	return nil
}

func (t *processTable) iterateJobIDs(yield func(string, runqueue.ID) bool) {
	for i := range t.processes {
		if process := &t.processes[i]; process.state != stateUnused && !yield(process.job.ID, runqueue.ID(i)) {
			return
		}
	}
}
