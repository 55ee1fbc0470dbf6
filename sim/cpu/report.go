package cpu

import (
	"schedlab/sim"
	"schedlab/sim/cpu/reason"
	"schedlab/sim/runqueue"
)

// reportChanges emits the events and spans for the net changes of a step, and finds the next CPU event.
// A process that is dispatched again in the step in which it stopped has no event.
func (s scheduler) reportChanges() {
	now := s.Now()
	for _, processID := range s.buffers.stoppedIDs {
		if process := s.getProcess(processID); process.isReportedRunning && process.state != Running {
			s.reportStop(process)
		}
	}
	s.buffers.stoppedIDs = s.buffers.stoppedIDs[:0]
	s.nextCPUEventTime = s.queue.NextTimerTime(now)
	for _, cpuIndex := range s.activeCPUs.cpuIndexes {
		eventTime := s.reportProcessor(&s.processors[cpuIndex])
		s.nextCPUEventTime = min(s.nextCPUEventTime, eventTime)
		if s.traits.HasIndependentSlices {
			s.activeCPUs.deactivateCPU(cpuIndex, eventTime)
		}
	}
	if s.traits.HasIndependentSlices {
		s.activeCPUs.cpuIndexes = s.activeCPUs.cpuIndexes[:0]
		s.nextCPUEventTime = min(s.nextCPUEventTime, s.activeCPUs.busyCPUs.NextTime())
	}
	s.nextCPUEventTime = max(s.nextCPUEventTime, now+sim.Microsecond)
}

// reportProcessor updates the span of cpu and reports its dispatch. It returns the time of the next event of cpu, or
// sim.Never if cpu is idle.
func (s scheduler) reportProcessor(cpu *processor) (eventTime sim.Time) {
	if cpu.processID == noProcess {
		s.updateSpan(cpu, nil, sim.Idle)
		return sim.Never
	}
	process := s.getProcess(cpu.processID)
	if process.state == Switching {
		s.updateSpan(cpu, process.job, sim.Overhead)
		return cpu.switchEndTime
	}
	s.updateSpan(cpu, process.job, sim.Work)
	if !process.isReportedRunning {
		s.reportDispatch(process, cpu)
	}
	return s.Now() + min(process.attributes.RemainingBurst, s.queue.GetRemainingSlice(cpu.processID))
}

func (s scheduler) reportStop(process *process) {
	process.isReportedRunning = false
	process.lastEventTime = s.Now()
	if s.Sink() == nil {
		return
	}
	event := sim.Event{Kind: sim.Preempted, Job: process.job}
	switch {
	case process.state == Blocked:
		event.IsVoluntary = true
		event.Reason = reason.IOWait{EndTime: process.ioEndTime}
	case process.stopCause == runqueue.Expired:
		event.Reason = reason.SliceExpired{RemainingBurst: process.attributes.RemainingBurst,
			Key: s.describeProcess(process).Key}
	default:
		if preemption, ok := process.cause.(reason.Preemption); ok && preemption.Victim.JobID == process.job.ID {
			event.Reason = preemption
		} else if dispatcherWords, isFromDispatcher := process.cause.(sim.Words); isFromDispatcher {
			event.Reason = dispatcherWords
		}
	}
	s.EmitEvent(event)
}

func (s scheduler) reportDispatch(process *process, cpu *processor) {
	eventKind := sim.Resumed
	if process.startTime == sim.Never {
		eventKind = sim.Started
		process.startTime = s.Now()
	}
	process.isReportedRunning = true
	process.lastEventTime = s.Now()
	if s.Sink() != nil {
		s.EmitEvent(sim.Event{Kind: eventKind, Job: process.job, Lanes: cpu.openSpan.Lanes, Reason: process.cause})
	}
}

// updateSpan closes the open span of cpu, unless it continues with the same job and activity.
func (s scheduler) updateSpan(cpu *processor, job *sim.Job, activity sim.Activity) {
	span := &cpu.openSpan
	if span.Job == job && span.Activity == activity {
		return
	}
	span.To = s.Now()
	if span.Job != nil && span.To > span.From {
		if span.Activity == sim.Work {
			s.RecordUsage(buildUsage(span))
		}
		s.accounting.history.recordSpan(span)
		if s.Sink() != nil {
			s.EmitSpan(*span)
		}
	}
	if span.Activity == sim.Work {
		s.busyCount--
	}
	if activity == sim.Work {
		s.busyCount++
	}
	span.Job = job
	span.Activity = activity
	span.From = s.Now()
	span.Interrupted = false
}

func buildUsage(span *sim.Span) sim.Usage {
	return sim.Usage{Job: span.Job, From: span.From, To: span.To, UnitSeconds: (span.To - span.From).Seconds()}
}

func (s scheduler) describeProcess(process *process) reason.Process {
	return reason.Process{JobID: process.job.ID, Key: s.queue.GetKey(process.attributes.ID, s.Now())}
}

// explainDispatch returns the reason for the dispatch of process: its key, and the number of other ready processes.
func (s scheduler) explainDispatch(process *process) sim.Reason {
	return reason.Dispatched{Key: s.describeProcess(process).Key, OtherReadyCount: s.readyCount}
}
