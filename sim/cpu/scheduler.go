package cpu

import (
	"fmt"
	"slices"

	"schedlab/sim"
	"schedlab/sim/cpu/reason"
	"schedlab/sim/format"
	"schedlab/sim/runqueue"
)

// A scheduler performs the state transitions of one step.
type scheduler struct{ *Machine }

func (s scheduler) getProcess(processID runqueue.ID) *process {
	return &s.processTable.processes[processID]
}

// processEvents applies the events of the current time, in the order specified in docs/models/cpu.md.
func (s scheduler) processEvents() error {
	now := s.Now()
	s.activeCPUs.activateDue(now)
	s.chargeRunningProcesses()
	s.endBursts()
	s.collectExpiredProcesses()
	if s.traits.EnqueuesExpiredFirst {
		s.enqueueExpiredProcesses()
	}
	s.queue.AdvanceTo(now)
	previousSequence := s.processTable.lastSequence
	for s.NextArrivalTime() <= now {
		if err := s.admitJob(); err != nil {
			return err
		}
	}
	for s.ioCompletions.NextTime() <= now {
		s.enqueueProcess(s.getProcess(s.ioCompletions.Pop()), runqueue.Woken)
	}
	// A newly enqueued process can shorten the time slices of the running processes.
	if s.processTable.lastSequence != previousSequence {
		s.collectExpiredProcesses()
	}
	s.enqueueExpiredProcesses()
	if err := s.dispatchProcesses(); err != nil {
		return err
	}
	s.reportChanges()
	return nil
}

// chargeRunningProcesses charges the processes of the active CPUs up to the current time.
func (s scheduler) chargeRunningProcesses() {
	for _, cpuIndex := range s.activeCPUs.cpuIndexes {
		cpu := &s.processors[cpuIndex]
		elapsedTime := s.Now() - cpu.chargedUntil
		cpu.chargedUntil = s.Now()
		if cpu.processID == noProcess || elapsedTime == 0 {
			continue
		}
		if process := s.getProcess(cpu.processID); process.state == Running {
			process.cpuTime += elapsedTime
			process.attributes.RemainingBurst -= elapsedTime
			s.queue.Charge(cpu.processID, elapsedTime)
		}
	}
}

// endBursts ends the context switches and the CPU bursts that are complete.
func (s scheduler) endBursts() {
	for _, cpuIndex := range s.activeCPUs.cpuIndexes {
		cpu := &s.processors[cpuIndex]
		if cpu.processID == noProcess {
			continue
		}
		switch process := s.getProcess(cpu.processID); {
		case process.state == Switching:
			if cpu.switchEndTime <= s.Now() {
				process.state = Running
			}
		case process.attributes.RemainingBurst > 0:
		case process.cpuTime == process.job.Runtime:
			cpu.processID = noProcess
			s.completeProcess(process)
		default:
			cpu.processID = noProcess
			s.startIO(process)
		}
	}
}

func (s scheduler) startIO(process *process) {
	duration := process.program.getIOBurst(process.burstIndex)
	ioStartTime := s.Now()
	if s.config.HasOneDevice {
		ioStartTime = max(ioStartTime, s.deviceFreeTime)
		s.deviceFreeTime = ioStartTime + duration
	}
	process.state = Blocked
	process.ioTime += duration
	process.ioEndTime = ioStartTime + duration
	process.burstIndex++
	process.attributes.RemainingBurst = process.program.getCPUBurst(process.burstIndex,
		process.job.Runtime-process.cpuTime)
	s.queue.Block(process.attributes.ID)
	s.ioCompletions.Add(process.ioEndTime, process.attributes.ID)
	s.buffers.stoppedIDs = append(s.buffers.stoppedIDs, process.attributes.ID)
	s.accounting.history.recordIO(process.job, s.Now(), process.ioEndTime)
}

func (s scheduler) completeProcess(process *process) {
	now := s.Now()
	termination := sim.Termination{
		State: sim.Completed, Start: process.startTime,
		PreemptedTime: now - process.startTime - process.cpuTime - process.ioTime,
	}
	if now > process.attributes.Deadline {
		termination.Reason = reason.DeadlineMissed{Deadline: process.attributes.Deadline, EndTime: now}
	}
	s.accounting.recordCompletion(process, now, process.job.Submit >= s.Warmup)
	s.endProcess(process, termination)
}

func (s scheduler) endProcess(process *process, termination sim.Termination) {
	s.queue.Remove(process.attributes.ID)
	s.accounting.history.recordEnd(process, s.Now(), termination.State)
	s.EndJob(process.job, termination)
	s.processTable.removeProcess(process)
}

// collectExpiredProcesses deschedules the processes whose time slice has ended, and appends them to expiredIDs.
func (s scheduler) collectExpiredProcesses() {
	for _, cpuIndex := range s.activeCPUs.cpuIndexes {
		cpu := &s.processors[cpuIndex]
		if processID := cpu.processID; processID != noProcess && s.getProcess(processID).state == Running &&
			s.queue.GetRemainingSlice(processID) <= 0 {
			s.buffers.expiredIDs = append(s.buffers.expiredIDs, processID)
			cpu.processID = noProcess
		}
	}
}

func (s scheduler) enqueueExpiredProcesses() {
	for _, processID := range s.buffers.expiredIDs {
		s.stopProcess(s.getProcess(processID), runqueue.Expired)
	}
	s.buffers.expiredIDs = s.buffers.expiredIDs[:0]
}

func (s scheduler) stopProcess(process *process, cause runqueue.Cause) {
	process.stopCause = cause
	s.buffers.stoppedIDs = append(s.buffers.stoppedIDs, process.attributes.ID)
	s.enqueueProcess(process, cause)
}

func (s scheduler) admitJob() error {
	job := new(sim.Job)
	if err := s.PopArrival(job); err != nil {
		return err
	}
	if GetProgram(job).IsPeriodicTask() {
		return fmt.Errorf("job %s: a generator cannot make periodic tasks; list them as [[job]] entries", job.ID)
	}
	s.accounting.history.recordArrival(job)
	s.accounting.findPeriodicTask(job) // The analysis lists a task from its first release on.
	s.enqueueProcess(s.processTable.addProcess(job), runqueue.Arrived)
	return nil
}

func (s scheduler) enqueueProcess(process *process, cause runqueue.Cause) {
	if cause != runqueue.Preempted {
		s.processTable.lastSequence++
		process.attributes.Sequence = s.processTable.lastSequence
	}
	process.state = Ready
	s.readyCount++
	remainingBurst := process.attributes.RemainingBurst
	if !s.traits.IsOracle {
		process.attributes.RemainingBurst = 0
	}
	s.queue.Enqueue(&process.attributes, cause, s.Now())
	process.attributes.RemainingBurst = remainingBurst
}

// dispatchProcesses fills the idle CPUs, lowest first, and then preempts while the policy finds a victim.
func (s scheduler) dispatchProcesses() error {
	if dispatcher, ok := s.queue.(Dispatcher); ok {
		err := dispatcher.Dispatch(Pass{s})
		Pass{s}.tracePlan()
		if err != nil {
			return s.WrapPolicyError(err)
		}
		return nil
	}
	s.activeCPUs.activateIdle(s.readyCount)
	for i := 0; i < len(s.activeCPUs.cpuIndexes) && s.readyCount > 0; i++ {
		if cpu := &s.processors[s.activeCPUs.cpuIndexes[i]]; cpu.processID == noProcess {
			process, err := s.assignNextProcess(cpu)
			if err != nil {
				return err
			}
			if s.Sink() != nil {
				process.cause = s.explainDispatch(process)
			}
		}
	}
	if !s.traits.IsPreemptive {
		return nil
	}
	// Each CPU is preempted at most once in a step, which bounds the loop for any policy.
	candidateIDs := s.buffers.candidateIDs[:0]
	for i := range s.processors {
		if processID := s.processors[i].processID; processID != noProcess && s.getProcess(processID).state == Running {
			candidateIDs = append(candidateIDs, processID)
		}
	}
	s.buffers.candidateIDs = candidateIDs
	for len(candidateIDs) > 0 {
		victimID, hasVictim := s.queue.FindVictim(candidateIDs, s.Now())
		if !hasVictim || s.readyCount == 0 {
			break
		}
		victimIndex := slices.Index(candidateIDs, victimID)
		if victimIndex < 0 {
			return s.WrapPolicyError(fmt.Errorf("FindVictim returned process %d, which is not a candidate", victimID))
		}
		candidateIDs = slices.Delete(candidateIDs, victimIndex, victimIndex+1)
		if err := s.preemptProcess(victimID); err != nil {
			return err
		}
	}
	return nil
}

func (s scheduler) preemptProcess(victimID runqueue.ID) error {
	cpuIndex := slices.IndexFunc(s.processors,
		func(candidate processor) bool { return candidate.processID == victimID })
	victim := s.getProcess(victimID)
	process, err := s.assignNextProcess(&s.processors[cpuIndex])
	if err != nil {
		return err
	}
	if s.Sink() != nil {
		process.cause = reason.Preemption{Preemptor: s.describeProcess(process), Victim: s.describeProcess(victim)}
		victim.cause = process.cause
	}
	s.stopProcess(victim, runqueue.Preempted)
	return nil
}

func (s scheduler) assignNextProcess(cpu *processor) (*process, error) {
	processID := s.queue.PopNext(s.Now())
	if processID < 0 || int(processID) >= len(s.processTable.processes) || s.getProcess(processID).state != Ready {
		return nil, s.WrapPolicyError(fmt.Errorf("PopNext returned process %d, which is not ready", processID))
	}
	process := s.getProcess(processID)
	process.dispatchCount++
	if process.dispatchCount > MaxDispatches {
		return nil, fmt.Errorf("at %s, job %s has been dispatched more than %s times; use a longer quantum or io_every",
			s.Clock.Format(s.Now()), process.job.ID, format.GroupThousands(MaxDispatches))
	}
	s.readyCount--
	process.state = Running
	cpu.processID, cpu.chargedUntil = processID, s.Now()
	if cpu.loadedJobIndex >= 0 && cpu.loadedJobIndex != process.job.Index {
		if s.Now() >= s.Warmup {
			s.accounting.contextSwitchCount++
		}
		if s.config.ContextSwitchTime > 0 {
			process.state = Switching
			cpu.switchEndTime = s.Now() + s.config.ContextSwitchTime
		}
	}
	cpu.loadedJobIndex = process.job.Index
	return process, nil
}
