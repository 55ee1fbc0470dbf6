package scenarios

import (
	"context"

	"schedlab/sim"
	"schedlab/sim/view"
)

// maxWaitNotes is the maximum number of pending-reason changes in a JobHistory.
const maxWaitNotes = 12

// A JobHistory contains the events and the state of one job, up to a simulation time.
type JobHistory struct {
	Job     sim.Job
	Outcome sim.Outcome
	// TypedReason is the job's pending, start or end reason, and may be nil. Reason is its formatted text.
	TypedReason sim.Reason
	Reason      sim.Words
	Properties  []view.Property
	// Events contains the job's events, and a Note for each sampled change of its pending reason.
	Events []sim.Event
	// PrintBuffer contains the policy's output from the job's submission through the pass that started it.
	PrintBuffer PrintBuffer
}

// BuildJobHistory simulates up to and including endTime, which may be sim.Never, and returns the history of the job
// with id.
func (s *Scenario) BuildJobHistory(ctx context.Context, id string, endTime sim.Time) (*JobHistory, error) {
	job, exists := s.FindJob(id)
	if !exists {
		return nil, s.NewUnknownJobError(id)
	}
	history := &JobHistory{Job: job, Outcome: sim.Outcome{Start: sim.Never, End: sim.Never}}
	run, err := s.StartRun(sim.EventFunc(history.recordEvent))
	if err != nil {
		return nil, err
	}
	sampler := pendingReasonSampler{history: history, run: run}
	for run.hasEventUntil(endTime) && !history.Outcome.State.IsFinal() {
		if err := run.RunUntil(ctx, run.NextEventTime()); err != nil {
			return nil, err
		}
		sampler.observeStep()
	}
	history.recordFinalState(run, endTime)
	return history, nil
}

func (h *JobHistory) recordEvent(event sim.Event) {
	if h.Outcome.State == sim.Waiting {
		h.PrintBuffer.RecordEvent(event)
	}
	if event.Job != nil && event.Job.ID == h.Job.ID {
		h.Job = *event.Job
		h.Events = append(h.Events, event)
		h.Outcome.ApplyEvent(event)
	}
}

// recordFinalState sets the job's reason and properties at endTime.
func (h *JobHistory) recordFinalState(run *Run, endTime sim.Time) {
	h.TypedReason = h.Outcome.Reason
	switch h.Outcome.State {
	case sim.Future:
		h.TypedReason = sim.Words{Code: sim.CodeFuture, Text: "not submitted yet"}
	case sim.Waiting, sim.Running:
		if endTime == sim.Never {
			h.Outcome.State = sim.Unfinished
		} else {
			run.Machine.AdvanceTo(endTime)
		}
		if details := run.inspectJob(h.Job.ID); details != nil {
			h.Properties = details.Properties
			if details.Reason != nil {
				h.TypedReason = details.Reason
			}
		}
	default:
	}
	h.Reason = run.Scenario.Model.Clock.FormatReason(h.TypedReason)
}

// inspectJob returns the details of the job jobID, or nil unless it is waiting or running.
func (r *Run) inspectJob(jobID string) *view.JobDetails {
	return r.Scenario.Model.BuildSnapshot(r.Machine, jobID).Selected
}

// A pendingReasonSampler appends a Note to a history when the waiting job's reason code changes. Each sample requires a
// dry run, and a job may wait for a million steps, so the sampling interval grows geometrically.
type pendingReasonSampler struct {
	history        *JobHistory
	run            *Run
	stepCount      int
	nextSampleStep int
	changeCount    int
	lastCode       sim.ReasonCode
}

func (p *pendingReasonSampler) observeStep() {
	if p.history.Outcome.State != sim.Waiting || p.changeCount == maxWaitNotes {
		return
	}
	p.stepCount++
	if p.stepCount >= p.nextSampleStep {
		p.nextSampleStep = p.stepCount + p.stepCount/16
		p.sampleReason()
	}
}

func (p *pendingReasonSampler) sampleReason() {
	details := p.run.inspectJob(p.history.Job.ID)
	if details == nil {
		return
	}
	formattedReason := p.run.Scenario.Model.Clock.FormatReason(details.Reason)
	if formattedReason.Code == p.lastCode {
		return
	}
	p.lastCode = formattedReason.Code
	p.changeCount++
	if p.isLoggedByPolicy() {
		return
	}
	formattedReason.Text = "waits: " + formattedReason.Text
	reason := sampledReason{formattedReason: formattedReason, fields: sim.GetReasonFields(details.Reason)}
	note := sim.Event{At: p.run.Now(), Kind: sim.Note, Job: details.Job, Reason: reason}
	p.history.Events = append(p.history.Events, note)
}

// isLoggedByPolicy reports whether the job's last event is a coded Note at the current time or with lastCode.
func (p *pendingReasonSampler) isLoggedByPolicy() bool {
	lastEvent := p.history.Events[len(p.history.Events)-1]
	reasonCode := p.run.Scenario.Model.Clock.FormatReason(lastEvent.Reason).Code
	return lastEvent.Kind == sim.Note && reasonCode != "" && (lastEvent.At == p.run.Now() || reasonCode == p.lastCode)
}

// A sampledReason is a sim.StructuredReason that is copied out of a snapshot, so it remains valid as the run advances.
type sampledReason struct {
	formattedReason sim.Words
	fields          sim.ReasonFields
}

func (r sampledReason) Words(sim.Clock) sim.Words { return r.formattedReason }

func (r sampledReason) Fields() sim.ReasonFields { return r.fields }
