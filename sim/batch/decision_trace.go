package batch

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/reason"
)

type traceStepKind uint8

const (
	fitStep      traceStepKind = iota // Pass.Fits returned true
	noFitStep                         // Pass.Fits returned false
	reasonStep                        // the policy reported a reason
	reserveStep                       // the policy reserved a slot
	decisionStep                      // the policy made the next element of Pass.decisions
)

// maxExhaustiveQueries is the number of queries in a traced pass after which a Scan skips the jobs that cannot fit.
const maxExhaustiveQueries = 200

// A traceStep is one call by a policy during a traced pass.
type traceStep struct {
	kind   traceStepKind
	job    *Job
	reason sim.Reason
	// logLength is the length of the pass's reservationLog before the step.
	logLength int
	// decisionCount is the number of elements of Pass.decisions that precede the step.
	decisionCount int
}

// A decisionTrace records the steps of one pass that a sim.PassSink selects.
type decisionTrace struct {
	pass          *Pass
	sink          sim.PassSink
	selectedSteps []traceStep
	// decisionCount is the number of steps of kind decisionStep, and queryCount the number of all other steps.
	decisionCount, queryCount int
	// fittingJob is the origin of the previous step's job if that was a fitStep, and otherwise nil.
	fittingJob *Job
}

// tracePass runs the policy, and sends its steps to sink even if it fails.
func tracePass(pass *Pass, sink sim.PassSink) error {
	trace := &decisionTrace{pass: pass, sink: sink}
	pass.trace = trace
	err := catchPanic(pass.runPolicy)
	pass.trace = nil
	trace.recordNewDecisions()
	replayer := &traceReplayer{pass: pass}
	for _, step := range trace.selectedSteps {
		if decision, isValid := replayer.replayStep(step); isValid {
			sink.RecordDecision(decision)
		}
	}
	sink.RecordPlan(func() []sim.Span {
		replayer.advanceTo(len(pass.decisions), len(pass.reservationLog))
		return replayer.planSpans
	})
	return err
}

// Sink returns the machine's sink. It is nil in a dry run.
func (p *Pass) Sink() sim.Sink { return p.machine.Sink() }

// FlushTrace reports the starts, resizes and preemptions so far to a sim.PassSink, which otherwise receives them at the
// next query. An interpreter calls it after each decision, so that the sink can attribute the decision to a source
// line.
func (p *Pass) FlushTrace() {
	if p.trace != nil {
		p.trace.recordNewDecisions()
	}
}

// isRecording reports whether t, which may be nil, requires a query for each job that a Scan visits.
func (t *decisionTrace) isRecording() bool { return t != nil && t.queryCount < maxExhaustiveQueries }

// recordStep reports step, which is not a decisionStep, after the decisions that precede it.
func (t *decisionTrace) recordStep(step traceStep) {
	t.recordNewDecisions()
	t.queryCount++
	step.decisionCount = t.decisionCount
	t.reportStep(step)
}

func (t *decisionTrace) recordFitTest(job *Job, fits bool) {
	stepKind := noFitStep
	if fits {
		stepKind = fitStep
	}
	t.recordStep(traceStep{kind: stepKind, job: job})
}

// recordNewDecisions reports the decisions made since the last step.
func (t *decisionTrace) recordNewDecisions() {
	for t.decisionCount < len(t.pass.decisions) {
		step := traceStep{kind: decisionStep, job: t.pass.decisions[t.decisionCount].job,
			decisionCount: t.decisionCount}
		t.decisionCount++
		t.reportStep(step)
	}
}

// reportStep stores step if the sink selects it. The sink may query the pass before it returns.
func (t *decisionTrace) reportStep(step traceStep) {
	isSelected := t.sink.SelectDecision(step.kind == decisionStep && step.job.origin == t.fittingJob)
	t.fittingJob = nil
	if step.kind == fitStep {
		t.fittingJob = step.job.origin
	}
	if isSelected {
		step.logLength = len(t.pass.reservationLog)
		t.selectedSteps = append(t.selectedSteps, step)
	}
}

// A traceReplayer applies the decisions of a pass to a clone of the machine, to compute the plan and the reason of each
// step from the state at that step.
type traceReplayer struct {
	pass *Pass
	// machine is nil until the first advanceTo. It has applied the first appliedCount elements of pass.decisions.
	machine            *Machine
	appliedCount       int
	hasInvalidDecision bool
	// lastEventReason is the reason of the last event that machine has emitted.
	lastEventReason sim.Reason
	// dryRun and planSpans represent machine with the first logLength entries of the pass's reservationLog.
	dryRun    *DryRun
	planSpans []sim.Span
	logLength int
}

// advanceTo applies the first decisionCount decisions, up to the first invalid decision, and the first logLength
// reservations.
func (r *traceReplayer) advanceTo(decisionCount, logLength int) {
	isPlanStale := r.machine == nil || r.logLength != logLength
	if r.machine == nil {
		r.machine = r.pass.machine.cloneMachine()
		r.machine.SetSink(sim.EventFunc(func(event sim.Event) { r.lastEventReason = event.Reason }))
	}
	for ; r.appliedCount < min(decisionCount, len(r.pass.decisions)) && !r.hasInvalidDecision; r.appliedCount++ {
		r.lastEventReason, isPlanStale = nil, true
		r.hasInvalidDecision = (executor{r.machine}).applyDecision(new(r.pass.decisions[r.appliedCount])) != nil
	}
	if isPlanStale {
		r.machine.host.policy = fixedReservations(r.pass.reservationLog[:logLength].listCurrent())
		r.dryRun, r.logLength = newDryRun(r.machine, ""), logLength
		r.planSpans = r.dryRun.ListPlanSpans()
	}
}

// replayStep converts step to a sim.Decision. isValid is false if step is, or follows, an invalid decision.
func (r *traceReplayer) replayStep(step traceStep) (tracedDecision sim.Decision, isValid bool) {
	r.advanceTo(step.decisionCount, step.logLength)
	if r.hasInvalidDecision || step.kind == decisionStep && step.decisionCount >= len(r.pass.decisions) {
		return tracedDecision, false
	}
	tracedDecision = sim.Decision{Job: step.job.getSpec(), Plan: r.planSpans}
	switch step.kind {
	case decisionStep:
		tracedDecision.Result, tracedDecision.HypotheticalSpan = r.replayDecision(step.decisionCount)
	case reserveStep:
		tracedDecision.Result, tracedDecision.HypotheticalSpan = r.replayReservation(step.logLength)
	default:
		tracedDecision.Result, tracedDecision.HypotheticalSpan = r.replayQuery(step)
	}
	if r.hasInvalidDecision {
		return tracedDecision, false
	}
	tracedDecision.Result = reason.EvaluateReason(tracedDecision.Result, r.machine.Clock)
	return tracedDecision, true
}

// findPlanSpan returns a copy of the span of job in the current plan, or nil.
func (r *traceReplayer) findPlanSpan(job *Job) *sim.Span {
	if i := slices.IndexFunc(r.planSpans, func(span sim.Span) bool { return span.Job == job.getSpec() }); i >= 0 {
		return new(r.planSpans[i])
	}
	return nil
}

// replayQuery returns the result of a fitStep, a noFitStep or a reasonStep.
func (r *traceReplayer) replayQuery(step traceStep) (sim.Reason, *sim.Span) {
	span := r.findPlanSpan(step.job)
	if span == nil || span.Activity != sim.Planned {
		span = r.dryRun.buildHypotheticalSpan(step.job)
	}
	switch step.kind {
	case fitStep:
		return reason.FitsNow, span
	case noFitStep:
		return pendingReason{r.dryRun, step.job}, span
	default:
		return step.reason, span
	}
}

// replayReservation adds the entry at logIndex of the reservation log to the plan.
func (r *traceReplayer) replayReservation(logIndex int) (sim.Reason, *sim.Span) {
	slot := r.pass.reservationLog[logIndex]
	reservation := reason.Reservation{At: slot.At, Release: r.dryRun.findRelease(slot.At)}
	r.advanceTo(r.appliedCount, logIndex+1)
	previousStart := r.pass.reservationLog[:logIndex].findPreviousStart(slot.Job.origin)
	if previousStart != sim.Never {
		return reason.Replanned{Reservation: reservation, PreviousStart: previousStart}, r.findPlanSpan(slot.Job)
	}
	return reservation, r.findPlanSpan(slot.Job)
}

// replayDecision applies the element at decisionIndex of the pass's decisions to the clone.
func (r *traceReplayer) replayDecision(decisionIndex int) (sim.Reason, *sim.Span) {
	passDecision := r.pass.decisions[decisionIndex]
	r.advanceTo(decisionIndex+1, r.logLength)
	event, span := sim.Event{Kind: sim.Started, Reason: r.lastEventReason}, r.findPlanSpan(passDecision.job)
	switch passDecision.kind {
	case resizeDecision:
		event.Kind = sim.Resized
	case preemptDecision:
		event = sim.Event{Kind: sim.Preempted, Reason: passDecision.eviction.cause}
	case claimDecision:
		event = sim.Event{Kind: sim.Note, Reason: reason.NodesClaimed{Nodes: passDecision.nodes}}
		now := r.machine.Now()
		span = &sim.Span{Job: passDecision.job.getSpec(), Lanes: passDecision.nodes, From: now, To: now +
			passDecision.job.limit, Activity: sim.Hold}
	case releaseClaimDecision:
		event = sim.Event{Kind: sim.Note, Reason: reason.ClaimReleased}
	default:
	}
	return reason.AppliedDecision{Event: event}, span
}

// fixedReservations is a policy that only reserves the slots whose jobs are still waiting.
type fixedReservations []Slot

func (f fixedReservations) Clone() sim.Policy { return f }

func (f fixedReservations) Pass(pass *Pass) error {
	for _, slot := range f {
		switch {
		case !pass.IsWaiting(slot.Job):
		case slot.isDisplayOnly():
			pass.logReservation(slot)
		default:
			pass.Reserve(slot)
		}
	}
	return nil
}
