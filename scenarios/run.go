package scenarios

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"schedlab/policies"
	"schedlab/scenarios/analysis/theory"
	"schedlab/scenarios/command"
	"schedlab/sim"
	"schedlab/sim/view"
)

// progressInterval is the number of steps between two progress reports.
const progressInterval = 256

// A Run is one simulation of a scenario.
type Run struct {
	Scenario *Scenario
	Machine  sim.Machine
	// Policy is the name of the current policy, with its parameters.
	Policy string
	// Notices describes the rejected events, and a stall of the machine.
	Notices []string
	// RejectedEventIndexes contains the indexes in Scenario.Events of the rejected commands that would have changed the
	// machine or the policy, rather than one job.
	RejectedEventIndexes []int

	nextEventIndex int
	hasStepped     bool
	// cloneErr is set after a panic in Clone. Step and ApplyCommand then return it.
	cloneErr error
}

// A stallReporter is a machine that stops if its policy requests wake-ups without making progress.
type stallReporter interface {
	// DescribeStall returns the cause of the stop, or "".
	DescribeStall() string
}

// StartRun returns a run that has not processed the events at time 0. sink may be nil.
func (s *Scenario) StartRun(sink sim.Sink) (*Run, error) {
	setup := sim.Setup{Workload: s.NewWorkload(), Seed: s.Seed, Warmup: s.Warmup, Clock: s.Model.Clock}
	run := &Run{Scenario: s, Machine: s.Model.NewMachine(setup), Policy: s.Policy.String()}
	run.Machine.SetSink(sink)
	return run, installPolicy(run.Machine, s.Policy)
}

// Simulate starts a run, and calls RunUntil with endTime. sink may be nil.
func (s *Scenario) Simulate(ctx context.Context, endTime sim.Time, sink sim.Sink) (*Run, error) {
	run, err := s.StartRun(sink)
	if err != nil {
		return nil, err
	}
	return run, run.RunUntil(ctx, endTime)
}

func installPolicy(machine sim.Machine, policy policies.ConfiguredPolicy) error {
	instance, err := policy.NewInstance()
	if err != nil {
		return err
	}
	return machine.SetPolicy(policy.String(), instance)
}

// Clone returns an independent copy that has no sink.
// If the policy's Clone panics, the copy's next Step returns a sim.PolicyError.
func (r *Run) Clone() (clonedRun *Run) {
	defer func() {
		if panicValue := recover(); panicValue != nil {
			clonedRun = r.recoverFailedClone(sim.NewPanicError(panicValue))
		}
	}()
	clonedRun = new(*r)
	clonedRun.Machine = r.Machine.Clone()
	clonedRun.Notices = slices.Clip(r.Notices)
	clonedRun.RejectedEventIndexes = slices.Clip(r.RejectedEventIndexes)
	return clonedRun
}

// recoverFailedClone handles panicErr, a panic in Machine.Clone. It builds the copy by replaying the scenario, and
// marks both runs as failed, so that repeated calls of r.Clone do not replay repeatedly.
func (r *Run) recoverFailedClone(panicErr error) *Run {
	r.cloneErr = &sim.PolicyError{
		Policy:        r.Policy,
		FormattedTime: r.Scenario.Model.Clock.Format(r.Now()),
		Err:           fmt.Errorf("Clone: %w", panicErr),
	}
	clonedRun, err := r.Scenario.StartRun(nil)
	if err == nil && r.hasStepped {
		_ = clonedRun.RunUntil(context.Background(), r.Now()) // cloneErr takes precedence over an error of the replay.
	}
	clonedRun.cloneErr = r.cloneErr
	return clonedRun
}

// Now returns the simulation time.
func (r *Run) Now() sim.Time { return r.Machine.Now() }

// NextEventTime returns the time of the next step, or sim.Never if the run has ended.
func (r *Run) NextEventTime() sim.Time {
	if events := r.Scenario.Events; r.nextEventIndex < len(events) {
		return min(r.Machine.NextEventTime(), events[r.nextEventIndex].At)
	}
	return r.Machine.NextEventTime()
}

// Step advances to NextEventTime. It processes the machine's events first, and then the scenario's commands.
func (r *Run) Step() error {
	if r.cloneErr != nil {
		return r.cloneErr
	}
	if !r.hasStepped {
		r.hasStepped = true
		if setupCount := r.countSetupEvents(); setupCount > 0 {
			if err := r.applyEvents(setupCount); err != nil || r.NextEventTime() > 0 {
				return err
			}
		}
	}
	events := r.Scenario.Events
	if r.nextEventIndex >= len(events) {
		return r.Machine.Step()
	}
	if commandTime := events[r.nextEventIndex].At; commandTime < r.Machine.NextEventTime() {
		r.Machine.AdvanceTo(commandTime)
	} else if err := r.Machine.Step(); err != nil {
		return err
	}
	return r.applyEvents(len(events))
}

// countSetupEvents returns the number of leading events that a Slurm site applies before its first pass: those at
// time 0 that change the machine, and the presentation commands between them.
func (r *Run) countSetupEvents() (setupCount int) {
	for eventIndex, event := range r.Scenario.Events {
		isSetup := event.Spec.Has(command.ChangesMachine)
		if r.Scenario.Model.Site == nil || event.At > 0 || event.IsInteractive ||
			!isSetup && event.Spec.Scope == command.ScopeSimulation {
			break
		}
		if isSetup {
			setupCount = eventIndex + 1
		}
	}
	return setupCount
}

// applyEvents applies the due events whose index is below endIndex.
func (r *Run) applyEvents(endIndex int) error {
	for r.nextEventIndex < endIndex && r.Scenario.Events[r.nextEventIndex].At <= r.Now() {
		eventIndex := r.nextEventIndex
		err := r.applyNextEvent()
		if rejection, isRejected := errors.AsType[*sim.CommandRejectedError](err); isRejected {
			r.reportRejection(eventIndex, rejection)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) applyNextEvent() error {
	r.nextEventIndex++
	return r.ApplyCommand(r.Scenario.Events[r.nextEventIndex-1].Command)
}

func (r *Run) reportRejection(eventIndex int, rejection *sim.CommandRejectedError) {
	event := r.Scenario.Events[eventIndex]
	message := event.String() + ": " + rejection.Message
	r.Machine.EmitEvent(sim.Event{Kind: sim.Notice, Reason: sim.Words{Text: message}})
	notice := event.Position.Errorf("at %s, %s", r.Scenario.Model.Clock.Format(event.At), message)
	r.Notices = append(r.Notices, notice.Error())
	if event.JobID() == "" || event.Spec.Has(command.ChangesMachine) {
		r.RejectedEventIndexes = append(r.RejectedEventIndexes, eventIndex)
	}
}

// ApplyCommand applies parsedCommand at the current time, and ignores a presentation command. A command that returns a
// sim.CommandRejectedError has no effect.
func (r *Run) ApplyCommand(parsedCommand command.Command) error {
	if r.cloneErr != nil {
		return r.cloneErr
	}
	switch effect := parsedCommand.Effect.(type) {
	case command.SubmitJob:
		return r.submitJobs(effect)
	case command.SwitchPolicy:
		return r.switchPolicy(effect.Policy)
	case command.ModifyMachine:
		return effect.Apply(r.Machine)
	}
	return nil
}

func (r *Run) submitJobs(effect command.SubmitJob) error {
	if effect.Tasks == nil {
		return r.Machine.Submit(*effect.Job)
	}
	for _, task := range effect.Tasks {
		if err := r.Machine.Submit(task); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) switchPolicy(policy policies.ConfiguredPolicy) error {
	r.Machine.EmitEvent(sim.Event{Kind: sim.Note, Reason: sim.Words{Text: "switch to " + policy.String()}})
	err := installPolicy(r.Machine, policy)
	if _, isRejected := errors.AsType[*sim.CommandRejectedError](err); !isRejected {
		r.Policy = policy.String()
	}
	return err
}

// AdoptScenario replaces the run's scenario with extendedScenario, which must differ only by one additional event at
// the current time. It applies that event.
func (r *Run) AdoptScenario(extendedScenario *Scenario) error {
	r.Scenario = extendedScenario
	return r.applyNextEvent()
}

// RunUntil processes all events up to and including endTime. If endTime is sim.Never, it runs to the end.
func (r *Run) RunUntil(ctx context.Context, endTime sim.Time) error {
	return r.RunUntilWithProgress(ctx, endTime, nil)
}

// RunUntilWithProgress is RunUntil with periodic calls of reportProgress, which may be nil.
func (r *Run) RunUntilWithProgress(ctx context.Context, endTime sim.Time, reportProgress func(fraction float64)) error {
	for stepCount := 1; r.hasEventUntil(endTime); stepCount++ {
		if stepCount%progressInterval == 0 && reportProgress != nil {
			reportProgress(r.estimateProgress(endTime))
		}
		if err := r.Step(); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if reporter, ok := r.Machine.(stallReporter); ok {
		if cause := reporter.DescribeStall(); cause != "" && !slices.Contains(r.Notices, cause) {
			r.Notices = append(r.Notices, cause)
		}
	}
	if endTime != sim.Never {
		r.Machine.AdvanceTo(endTime)
	}
	return nil
}

// hasEventUntil reports whether there is an unprocessed event at or before endTime.
func (r *Run) hasEventUntil(endTime sim.Time) bool {
	nextTime := r.NextEventTime()
	return nextTime <= endTime && nextTime != sim.Never
}

// estimateProgress returns the larger of the fraction of ended jobs and the elapsed fraction of endTime.
func (r *Run) estimateProgress(endTime sim.Time) float64 {
	totals := r.Machine.Totals()
	endedCount, jobCount := totals.ArrivedCount-totals.CountActive(), totals.ArrivedCount+totals.FutureCount
	return max(
		sim.DivideOrZero(float64(endedCount), float64(jobCount)),
		sim.DivideOrZero(float64(r.Now()), float64(endTime)),
	)
}

// BuildSnapshot returns the current state, with the details of the job selectedID. It has no side effects.
func (r *Run) BuildSnapshot(selectedID string) view.Snapshot {
	snapshot := r.Scenario.Model.BuildSnapshot(r.Machine, selectedID)
	snapshot.Panes = theory.AddPanes(snapshot.Panes, r.Scenario.predictor.Predict(r.Machine))
	return snapshot
}
