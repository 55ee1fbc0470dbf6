package command

import (
	"schedlab/policies"
	"schedlab/sim"
)

// An Effect is the immutable result of parsing a command. It is one of the types in this file.
type Effect interface{ isEffect() }

// The effects of ScopeSimulation.
type (
	// SubmitJob submits Job or, if that is an array, its Tasks.
	SubmitJob struct {
		Job   *sim.Job
		Tasks []sim.Job
	}
	// SwitchPolicy replaces the policy of the machine with a new instance of Policy.
	SwitchPolicy struct{ Policy policies.ConfiguredPolicy }
	// ModifyMachine calls Apply with the machine of a run.
	ModifyMachine struct {
		// JobID is the id of the job that the command refers to, or empty.
		JobID string
		// ValidateJob, if not nil, returns an error if the command is never valid for job.
		ValidateJob func(job *sim.Job) error
		Apply       func(machine sim.Machine) error
	}
)

// The effects of ScopePresentation.
type (
	// Pause stops playback.
	Pause struct{}
	// ShowCaption displays Text.
	ShowCaption struct{ Text string }
	// AskQuestion displays Text, pauses, and hides the decisions at the current time.
	AskQuestion struct {
		Text string
		// Answer is nil if the answer is not checked.
		Answer *AnswerSpec
	}
	// SetComparison runs Policy side by side with the main run. An empty Policy ends the comparison.
	SetComparison struct{ Policy string }
	// SelectJob selects the job JobID.
	SelectJob struct{ JobID string }
	// SelectNode selects the shared node whose name or index is Name.
	SelectNode struct{ Name string }
	// SelectResource divides the chart by the resource Name.
	SelectResource struct{ Name string }
	// ShowView displays the view Name, which is one of ViewNames.
	ShowView struct{ Name string }
	// SetSpeed sets the simulated seconds per wall-clock second. A Factor of 0 selects the automatic speed.
	SetSpeed struct{ Factor float64 }
	// SetZoom sets the visible time span. A Span of sim.Never shows the entire run, and 0 is automatic.
	SetZoom struct{ Span sim.Time }
)

func (SubmitJob) isEffect()      {}
func (SwitchPolicy) isEffect()   {}
func (ModifyMachine) isEffect()  {}
func (Pause) isEffect()          {}
func (ShowCaption) isEffect()    {}
func (AskQuestion) isEffect()    {}
func (SetComparison) isEffect()  {}
func (SelectJob) isEffect()      {}
func (SelectNode) isEffect()     {}
func (SelectResource) isEffect() {}
func (ShowView) isEffect()       {}
func (SetSpeed) isEffect()       {}
func (SetZoom) isEffect()        {}
