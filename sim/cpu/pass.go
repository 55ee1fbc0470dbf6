package cpu

import (
	"fmt"
	"slices"

	"schedlab/sim"
	"schedlab/sim/runqueue"
)

// A Dispatcher is a runqueue.Queue that performs all dispatches and preemptions, and need not be work-conserving.
type Dispatcher interface {
	// Dispatch is called in each step, after the processes of that time have been enqueued.
	Dispatch(pass Pass) error
}

// A Pass provides the queries and decisions of a Dispatcher. It is valid during one call of Dispatch.
type Pass struct{ scheduler scheduler }

// A ProcessView is the state of an active process. Attributes.RemainingBurst is the actual remaining burst time.
type ProcessView struct {
	Job        *sim.Job
	Attributes runqueue.Process
	State      ProcessState
	CPUTime    sim.Time
}

// Now returns the simulation time.
func (p Pass) Now() sim.Time { return p.scheduler.Now() }

// CPUCount returns the number of CPUs.
func (p Pass) CPUCount() int { return len(p.scheduler.processors) }

// GetProcess returns the state of the active process processID.
func (p Pass) GetProcess(processID runqueue.ID) ProcessView {
	activeProcess := p.scheduler.getProcess(processID)
	return ProcessView{Job: activeProcess.job, Attributes: activeProcess.attributes, State: activeProcess.state,
		CPUTime: activeProcess.cpuTime}
}

// CountIdleCPUs returns the number of CPUs that have no process.
func (p Pass) CountIdleCPUs() (idleCount int) {
	for i := range p.scheduler.processors {
		if p.scheduler.processors[i].processID == noProcess {
			idleCount++
		}
	}
	return idleCount
}

// ListRunning returns the IDs of the running processes, in CPU order. It omits processes in a context switch.
func (p Pass) ListRunning() (runningIDs []runqueue.ID) {
	for i := range p.scheduler.processors {
		if processID := p.scheduler.processors[i].processID; processID != noProcess &&
			p.scheduler.getProcess(processID).state == Running {
			runningIDs = append(runningIDs, processID)
		}
	}
	return runningIDs
}

func (p Pass) findProcessor(processID runqueue.ID) int {
	return slices.IndexFunc(p.scheduler.processors,
		func(candidate processor) bool { return candidate.processID == processID })
}

// StartNext dispatches the result of the queue's PopNext on the lowest idle CPU. cause may be nil.
func (p Pass) StartNext(cause sim.Reason) error {
	cpuIndex := p.findProcessor(noProcess)
	if cpuIndex < 0 {
		return fmt.Errorf("none of the %d CPUs is idle", p.CPUCount())
	}
	startedProcess, err := p.scheduler.assignNextProcess(&p.scheduler.processors[cpuIndex])
	if err != nil {
		return err
	}
	startedProcess.cause = cause
	if cause == nil && p.scheduler.Sink() != nil {
		startedProcess.cause = p.scheduler.explainDispatch(startedProcess)
	}
	p.traceDecision(startedProcess, cpuIndex)
	return nil
}

// Preempt moves the running process processID to the ready queue, and records cause as the reason.
func (p Pass) Preempt(processID runqueue.ID, cause sim.Reason) error {
	victim := p.scheduler.getProcess(processID)
	if victim.state != Running {
		return fmt.Errorf("job %s cannot be preempted: it is %s", victim.job.ID, victim.state)
	}
	cpuIndex := p.findProcessor(processID)
	p.scheduler.processors[cpuIndex].processID = noProcess
	victim.cause = cause
	p.scheduler.stopProcess(victim, runqueue.Preempted)
	p.traceDecision(victim, cpuIndex)
	return nil
}

// LogNote appends note to the event log.
func (p Pass) LogNote(note sim.Reason) {
	if p.scheduler.Sink() != nil {
		p.scheduler.EmitEvent(sim.Event{Kind: sim.Note, Reason: note})
	}
}
