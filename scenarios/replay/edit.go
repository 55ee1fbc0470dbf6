package replay

import (
	"errors"
	"fmt"
	"slices"

	"schedlab/scenarios"
	"schedlab/scenarios/command"
	"schedlab/sim"
)

// A scenarioEdit is an entry of the undo or redo stack.
type scenarioEdit struct {
	// scenario is the version that is restored when the entry is applied.
	scenario    *scenarios.Scenario
	description string
	// editTime is the session's time when the edit was made. The runs of both versions are equal before divergenceTime.
	editTime, divergenceTime sim.Time
}

// DryRunCommand parses commandText and applies it to a clone of the current run, whose history is written to sink. It
// returns the clone, and does not modify s.
func (s *Session) DryRunCommand(commandText string, sink sim.Sink) (*scenarios.Run, scenarios.Event, error) {
	baseScenario := s.Scenario()
	if parsedCommand, err := baseScenario.SplitCommand(commandText); err == nil &&
		parsedCommand.Spec.Scope == command.ScopeSimulation {
		baseScenario = baseScenario.WithoutInteractiveEventsAfter(s.now)
	}
	editedScenario, event, err := baseScenario.WithCommand(s.now, commandText)
	if err != nil {
		return nil, event, err
	}
	if s.isStoppedByError(s.Main) {
		return nil, event, errors.New("the run has stopped with an error at this time: step back, undo or restart")
	}
	clonedRun := s.Main.currentRun.Clone()
	clonedRun.Machine.SetSink(sink)
	return clonedRun, event, clonedRun.AdoptScenario(editedScenario)
}

// ExecuteCommand applies commandText at Now. A command that changes the simulation removes the later interactive
// commands; Undo restores them. A policy error is not returned: it stops the run, and sets Player.Err.
func (s *Session) ExecuteCommand(commandText string) (scenarios.Event, error) {
	clonedRun, event, err := s.DryRunCommand(commandText, nil)
	if _, isPolicyError := errors.AsType[*sim.PolicyError](err); err != nil && !isPolicyError {
		return event, err
	}
	now := s.now
	if err := s.ReplaceScenario(clonedRun.Scenario, now, event.String()); err != nil {
		return event, err
	}
	s.SeekTo(now, NeverStop)
	return event, nil
}

// ReplaceScenario switches to scenario, whose run must equal the current run before divergenceTime, and pushes an undo
// entry with description. Now may decrease, because re-simulating up to it can be slow.
func (s *Session) ReplaceScenario(scenario *scenarios.Scenario, divergenceTime sim.Time, description string) error {
	edit := scenarioEdit{scenario: s.Scenario(), description: description, editTime: s.now,
		divergenceTime: divergenceTime}
	if err := s.rebasePlayers(scenario, divergenceTime); err != nil {
		return err
	}
	s.undoStack, s.redoStack = append(s.undoStack, edit), nil
	return nil
}

// rebasePlayers switches both players to scenario. It removes a comparison whose policy is invalid for scenario.
func (s *Session) rebasePlayers(scenario *scenarios.Scenario, divergenceTime sim.Time) error {
	if err := s.Main.RebaseScenario(scenario, divergenceTime); err != nil {
		return err
	}
	if s.Comparison != nil {
		comparisonScenario, err := buildComparisonScenario(scenario, s.Comparison.scenario.Policy.String())
		if err == nil {
			err = s.Comparison.RebaseScenario(comparisonScenario, divergenceTime)
		}
		if err != nil {
			s.Comparison = nil
		}
	}
	s.Revision++
	s.SeekTo(min(s.now, s.SimulatedUntil()), NeverStop)
	return nil
}

// Undo reverts the last edit, and returns its description and the time at which it was made. When the undo stack is
// empty, it reverts the last interactive command of the opened recording.
func (s *Session) Undo() (description string, editTime sim.Time, err error) {
	if events := s.Scenario().ListInteractiveEvents(); len(s.undoStack) == 0 && len(events) > 0 {
		lastEvent := events[len(events)-1]
		s.undoStack = []scenarioEdit{{
			scenario:       s.Scenario().WithFirstInteractiveEvents(len(events) - 1),
			description:    lastEvent.String(),
			editTime:       lastEvent.At,
			divergenceTime: lastEvent.At,
		}}
	}
	return s.applyTopEdit(&s.undoStack, &s.redoStack, "undo")
}

// Redo reapplies the last undone edit, and returns its description and the time at which it was made.
func (s *Session) Redo() (description string, editTime sim.Time, err error) {
	return s.applyTopEdit(&s.redoStack, &s.undoStack, "redo")
}

// applyTopEdit pops an edit from sourceStack, applies it, and pushes its inverse on destinationStack. operation is used
// in the error message.
func (s *Session) applyTopEdit(
	sourceStack, destinationStack *[]scenarioEdit, operation string,
) (string, sim.Time, error) {
	if len(*sourceStack) == 0 {
		return "", 0, errors.New("there is nothing to " + operation)
	}
	edit := (*sourceStack)[len(*sourceStack)-1]
	inverseEdit := edit
	inverseEdit.scenario = s.Scenario()
	if err := s.rebasePlayers(edit.scenario, edit.divergenceTime); err != nil {
		return "", 0, err
	}
	*sourceStack = (*sourceStack)[:len(*sourceStack)-1]
	*destinationStack = append(*destinationStack, inverseEdit)
	return edit.description, edit.editTime, nil
}

// RestartWithPolicy simulates the same jobs and commands from time 0, with policy as the initial policy.
func (s *Session) RestartWithPolicy(policy string) error {
	configuredPolicy, err := s.Scenario().BuildPolicy(policy)
	if err != nil {
		return err
	}
	return s.ReplaceScenario(s.Scenario().WithPolicy(configuredPolicy), 0, "restart "+configuredPolicy.String())
}

// ReloadScenario switches to reloadedScenario, and reapplies this session's interactive commands that reloadedScenario
// does not contain. If a command is invalid for reloadedScenario, it returns an error and does not modify s.
func (s *Session) ReloadScenario(reloadedScenario *scenarios.Scenario) error {
	unsavedEvents := slices.DeleteFunc(s.Scenario().ListInteractiveEvents(), func(event scenarios.Event) bool {
		return event.Position.Source != nil ||
			slices.ContainsFunc(reloadedScenario.Events, func(savedEvent scenarios.Event) bool {
				return savedEvent.IsInteractive && savedEvent.At == event.At && savedEvent.String() == event.String()
			})
	})
	mergedScenario, err := reapplyCommands(reloadedScenario, unsavedEvents)
	if err != nil {
		return err
	}
	return s.ReplaceScenario(mergedScenario, 0, "reload")
}

// reapplyCommands returns a copy of scenario with each of events parsed again and added as an interactive command.
func reapplyCommands(scenario *scenarios.Scenario, events []scenarios.Event) (*scenarios.Scenario, error) {
	for _, event := range events {
		editedScenario, _, err := scenario.WithCommand(event.At, event.String())
		if err != nil {
			return nil, fmt.Errorf("command `%s` is invalid for the reloaded scenario: %w", event, err)
		}
		scenario = editedScenario
	}
	return scenario, nil
}
