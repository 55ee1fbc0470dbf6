package cpu

import (
	"fmt"
	"slices"

	"schedlab/sim"
)

// Sink returns the machine's sink, which may be nil.
func (p Pass) Sink() sim.Sink { return p.scheduler.Sink() }

// buildPlan returns the span of each dispatched process, up to the end of its time slice or of its burst.
func (p Pass) buildPlan() (plan []sim.Span) {
	for cpuIndex, cpu := range p.scheduler.processors {
		if cpu.processID == noProcess {
			continue
		}
		dispatchedProcess, startTime := p.scheduler.getProcess(cpu.processID), p.Now()
		if dispatchedProcess.state == Switching {
			startTime = cpu.switchEndTime
		}
		duration := min(dispatchedProcess.attributes.RemainingBurst, p.scheduler.queue.GetRemainingSlice(cpu.processID))
		plan = append(plan, sim.Span{
			Job: dispatchedProcess.job, Lanes: sim.NewNodeRange(cpuIndex, cpuIndex+1),
			From: startTime, To: startTime + duration, Activity: sim.Planned,
		})
	}
	return plan
}

// tracePlan ends the pass for a sim.PassSink.
func (p Pass) tracePlan() {
	if sink, isTraced := p.Sink().(sim.PassSink); isTraced {
		sink.RecordPlan(p.buildPlan)
	}
}

// traceDecision reports the dispatch or the preemption of affectedProcess, on the CPU at cpuIndex, to a sim.PassSink.
func (p Pass) traceDecision(affectedProcess *process, cpuIndex int) {
	sink, isTraced := p.Sink().(sim.PassSink)
	if !isTraced || !sink.SelectDecision(false) {
		return
	}
	decision, clock := sim.Decision{Job: affectedProcess.job, Plan: p.buildPlan()}, p.scheduler.Clock
	description := fmt.Sprintf("removed from CPU %d", cpuIndex)
	spanIndex := slices.IndexFunc(decision.Plan, func(span sim.Span) bool { return span.Job == affectedProcess.job })
	if spanIndex >= 0 {
		decision.HypotheticalSpan = new(decision.Plan[spanIndex])
		decision.Plan = slices.Delete(decision.Plan, spanIndex, spanIndex+1)
		description = fmt.Sprintf("dispatched on CPU %d until %s", cpuIndex, clock.Format(decision.HypotheticalSpan.To))
	}
	cause := clock.FormatReason(affectedProcess.cause)
	if cause.Text != "" {
		description += ": " + cause.Text
	}
	decision.Result = sim.Words{Code: cause.Code, Text: description}
	sink.RecordDecision(decision)
}
