package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"sort"

	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/sim"
)

// An Event is a command with its simulation time.
type Event struct {
	At sim.Time
	command.Command
	// IsInteractive is true for a command that was issued in the workbench. Its key in a recording is live.
	IsInteractive bool
}

// WithCommand returns a copy of s with commandText as an interactive command at eventTime, after the existing events at
// that time.
func (s *Scenario) WithCommand(eventTime sim.Time, commandText string) (*Scenario, Event, error) {
	parsedCommand, err := s.Model.Commands.Parse(commandText, config.Position{}, newSilentResolver(s))
	if err != nil {
		return nil, Event{}, err
	}
	if !parsedCommand.Spec.Has(command.AllowsFutureJob) || s.hasJob(parsedCommand.JobID()) {
		if err := s.validateJobReference(parsedCommand); err != nil {
			return nil, Event{}, fmt.Errorf("%s: %w", parsedCommand.Spec.Name, err)
		}
	}
	clonedScenario := *s
	if job := parsedCommand.SubmittedJob(); job != nil {
		clonedScenario.explicitJobByID = maps.Clone(s.explicitJobByID)
		for _, submittedJob := range parsedCommand.ListSubmittedJobs() {
			clonedScenario.explicitJobByID[submittedJob.ID] = submittedJob
		}
		// The other jobs are valid, so a new cycle or unknown id must be reachable from a submitted job.
		search := newDependencySearch(&clonedScenario.JobSet)
		for _, submittedJob := range parsedCommand.ListSubmittedJobs() {
			if err := search.visitJob(submittedJob); err != nil {
				return nil, Event{}, err
			}
		}
	}
	event := Event{At: eventTime, Command: parsedCommand, IsInteractive: true}
	insertIndex := sort.Search(len(s.Events), func(i int) bool { return s.Events[i].At > eventTime })
	clonedScenario.Events = slices.Insert(slices.Clone(s.Events), insertIndex, event)
	return &clonedScenario, event, nil
}

// ListInteractiveEvents returns the events that were issued in the workbench.
func (s *Scenario) ListInteractiveEvents() []Event {
	return slices.DeleteFunc(slices.Clone(s.Events), func(event Event) bool { return !event.IsInteractive })
}

// WithoutInteractiveEventsAfter returns a copy of s without the interactive events that are later than cutoffTime.
func (s *Scenario) WithoutInteractiveEventsAfter(cutoffTime sim.Time) *Scenario {
	return s.filterEvents(func(event Event) bool { return !event.IsInteractive || event.At <= cutoffTime })
}

// WithFirstInteractiveEvents returns a copy of s that retains only the first eventCount interactive events.
func (s *Scenario) WithFirstInteractiveEvents(eventCount int) *Scenario {
	interactiveCount := 0
	return s.filterEvents(func(event Event) bool {
		if !event.IsInteractive {
			return true
		}
		interactiveCount++
		return interactiveCount <= eventCount
	})
}

// WithoutPolicySwitches returns a copy of s in which the initial policy applies for the entire run.
func (s *Scenario) WithoutPolicySwitches() *Scenario {
	return s.filterEvents(func(event Event) bool { return !event.Spec.Has(command.SwitchesPolicy) })
}

// filterEvents returns a copy of s without the events for which isRetained is false, and without their submitted jobs.
func (s *Scenario) filterEvents(isRetained func(Event) bool) *Scenario {
	clonedScenario := *s
	clonedScenario.Events = nil
	var removedJobs []*sim.Job
	for _, event := range s.Events {
		if isRetained(event) {
			clonedScenario.Events = append(clonedScenario.Events, event)
		} else {
			removedJobs = append(removedJobs, event.ListSubmittedJobs()...)
		}
	}
	if len(removedJobs) > 0 {
		clonedScenario.explicitJobByID = maps.Clone(s.explicitJobByID)
	}
	for _, job := range removedJobs {
		delete(clonedScenario.explicitJobByID, job.ID)
	}
	return &clonedScenario
}

// FindFirstJob returns the earliest job that satisfies isMatch and is submitted at or after minSubmit.
func (s *Scenario) FindFirstJob(minSubmit sim.Time, isMatch func(*sim.Job) bool) (job sim.Job, exists bool) {
	for _, event := range s.Events {
		if submittedJob := event.SubmittedJob(); submittedJob != nil && event.At >= minSubmit && isMatch(submittedJob) {
			job, exists = *submittedJob, true
			job.Submit = max(job.Submit, event.At)
			break
		}
	}
	var candidateJob sim.Job
	cursor := s.NewWorkload()
	for cursor.RemainingCount() > 0 && (!exists || cursor.PeekSubmitTime() <= job.Submit) {
		if err := cursor.ReadJob(&candidateJob); err != nil {
			break // A run ends at the invalid job, so later jobs cannot match.
		}
		if candidateJob.Submit >= minSubmit && isMatch(&candidateJob) {
			return candidateJob, true
		}
	}
	return job, exists
}
