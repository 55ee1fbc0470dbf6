package simtest

import (
	"errors"
	"fmt"
	"slices"

	"schedlab/sim"
)

const (
	// maxStepCount is the step limit at which a run fails as non-terminating.
	maxStepCount = 1_000_000
	// checkpointCount is the number of steps of a run at which a check clones or perturbs it.
	checkpointCount = 6
)

// A runner steps one machine through a Subject's workload and commands. It is the machine's sink.
type runner struct {
	subject          *Subject
	machine          sim.Machine
	nextCommandIndex int
	stepCount        int
	// history contains one formatted line for each event and span since time 0.
	history []string
	events  []sim.Event
	// omitsReasonText is true to format only the code of an event's reason, because the text may contain actual
	// runtimes.
	omitsReasonText bool
}

// newRunner returns a runner at time 0 whose workload is jobs.
func newRunner(subject *Subject, jobs []sim.Job) (*runner, error) {
	setup := sim.Setup{Workload: &sim.JobList{Jobs: jobs}, Seed: subject.Seed}
	testRunner := &runner{subject: subject, machine: subject.NewMachine(setup)}
	testRunner.machine.SetSink(testRunner)
	return testRunner, testRunner.machine.SetPolicy(subject.PolicyName, subject.NewPolicy())
}

// runReference simulates subject to its end, with no clones and no snapshots.
func runReference(subject *Subject) (*runner, error) {
	referenceRun, err := newRunner(subject, subject.Jobs)
	if err != nil {
		return nil, err
	}
	return referenceRun, referenceRun.runToEnd(nil)
}

// Clone returns a runner for a clone of the machine, with a copy of the history so far.
func (r *runner) Clone() *runner {
	runnerCopy := *r
	runnerCopy.machine = r.machine.Clone()
	runnerCopy.history = slices.Clone(r.history)
	runnerCopy.events = slices.Clone(r.events)
	runnerCopy.machine.SetSink(&runnerCopy)
	return &runnerCopy
}

// RecordEvent implements sim.Sink.
func (r *runner) RecordEvent(event sim.Event) {
	reasonWords := sim.Clock{}.FormatReason(event.Reason)
	line := fmt.Sprintf("event at %v: job %q %s, lanes %v, code %q",
		event.At, getJobID(event.Job), event.Verb(), event.Lanes, reasonWords.Code)
	if !r.omitsReasonText {
		line += ": " + reasonWords.Text
	}
	r.history = append(r.history, line)
	r.events = append(r.events, event)
}

// RecordSpan implements sim.Sink.
func (r *runner) RecordSpan(span sim.Span) { r.history = append(r.history, formatSpan(span)) }

func (r *runner) getNextStepTime() sim.Time {
	if r.nextCommandIndex < len(r.subject.Commands) {
		return min(r.machine.NextEventTime(), r.subject.Commands[r.nextCommandIndex].Time)
	}
	return r.machine.NextEventTime()
}

// runStep processes the machine's events at getNextStepTime, and then the commands at that time.
func (r *runner) runStep() error {
	r.stepCount++
	if r.stepCount > maxStepCount {
		return fmt.Errorf("at %v, the run has not ended after %d steps", r.machine.Now(), maxStepCount)
	}
	stepTime := r.getNextStepTime()
	if stepTime < r.machine.NextEventTime() {
		r.machine.AdvanceTo(stepTime)
	} else if err := r.machine.Step(); err != nil {
		return err
	}
	commands := r.subject.Commands
	for ; r.nextCommandIndex < len(commands) && commands[r.nextCommandIndex].Time <= stepTime; r.nextCommandIndex++ {
		if err := ignoreRejection(commands[r.nextCommandIndex].Apply(r.machine)); err != nil {
			return err
		}
	}
	return nil
}

// runUntil processes every step up to and including endTime. It calls checkStep, unless it is nil, after each step.
func (r *runner) runUntil(endTime sim.Time, checkStep func() error) error {
	for r.getNextStepTime() <= endTime && r.getNextStepTime() != sim.Never {
		if err := r.runStep(); err != nil {
			return err
		}
		if checkStep == nil {
			continue
		}
		if err := checkStep(); err != nil {
			return fmt.Errorf("at %v: %w", r.machine.Now(), err)
		}
	}
	return nil
}

func (r *runner) runToEnd(checkStep func() error) error { return r.runUntil(sim.Never, checkStep) }

// listCheckpointTimes returns the times of checkpointCount evenly spaced events of the completed run.
func (r *runner) listCheckpointTimes() []sim.Time {
	var checkpointTimes []sim.Time
	for i := 1; i <= checkpointCount && len(r.events) > 0; i++ {
		checkpointTimes = append(checkpointTimes, r.events[i*len(r.events)/(checkpointCount+1)].At)
	}
	return slices.Compact(checkpointTimes)
}

// buildOutcomes returns the current outcome of each job that has arrived, indexed by sim.Job.Index.
func (r *runner) buildOutcomes() sim.Outcomes {
	var outcomes sim.Outcomes
	for _, event := range r.events {
		outcomes.RecordEvent(event)
	}
	return outcomes
}

// listActiveJobIDs returns the waiting and running jobs, in arrival order.
func (r *runner) listActiveJobIDs() []string {
	var jobIDs []string
	for _, outcome := range r.buildOutcomes() {
		if !outcome.State.IsFinal() {
			jobIDs = append(jobIDs, outcome.Job.ID)
		}
	}
	return jobIDs
}

// ignoreRejection returns nil if err is a sim.CommandRejectedError, and err otherwise.
func ignoreRejection(err error) error {
	if _, isRejection := errors.AsType[*sim.CommandRejectedError](err); isRejection {
		return nil
	}
	return err
}
