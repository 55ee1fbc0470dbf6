package sim

// A Decision is one step of a scheduling pass: the policy tested, started, reserved, resized or preempted a job.
type Decision struct {
	Job *Job
	// Result explains the outcome of the decision.
	Result Reason
	// Plan contains the future spans immediately before the decision. Earlier starts of the same pass are Planned
	// spans.
	Plan []Span
	// HypotheticalSpan is the span that the job was tested for or assigned. It may be nil.
	HypotheticalSpan *Span
}

// A PassSink is a Sink that also receives the decisions of each pass, even if the policy then fails.
type PassSink interface {
	Sink
	// SelectDecision is called at each decision, while the policy executes, and reports whether the machine must call
	// RecordDecision for it, which is expensive. isContinuation is set if the decision completes the policy's previous
	// operation: a start after the successful test of the same job, or the result of a function that has returned.
	SelectDecision(isContinuation bool) bool
	// RecordDecision receives the selected decisions in order, no later than the end of their pass.
	// It is not called for an invalid decision, nor for the rest of that pass.
	RecordDecision(Decision)
	// RecordPlan ends a pass. buildPlan returns the future spans after all its decisions, and is valid during the call.
	// A machine whose snapshots show the state within a pass sets no Decision.Plan, and does not call RecordPlan.
	RecordPlan(buildPlan func() []Span)
}
