package scenarios_test

import (
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios/command"
	"schedlab/sim"
)

func TestSubmittedJobsAreAssignedUnusedIDs(t *testing.T) {
	submitCommands := strings.Repeat("'submit runtime=1',", 100)
	scenario := testkit.ParseScenario(t, jobTOML+"id = 'A'\n[[event]]\ndo = ["+submitCommands+"]")
	firstID, lastID := scenario.Events[0].JobID(), scenario.Events[99].JobID()
	if firstID != "B" || lastID != "new101" {
		t.Errorf("ids range from %s to %s, expected B to new101", firstID, lastID)
	}
	run, err := scenario.Simulate(t.Context(), sim.Never, nil)
	testkit.RequireNoError(t, err)
	if counts := run.Result().Jobs; counts.Completed != 101 {
		t.Errorf("job counts = %+v, expected 101 completed", counts)
	}
}

func TestPresentationCommandsParseToTypedEffects(t *testing.T) {
	scenario := testkit.ParseScenario(t, jobTOML)
	for commandText, expectedEffect := range map[string]command.Effect{
		"pause":      command.Pause{},
		"say hello":  command.ShowCaption{Text: "hello"},
		"ask why?":   command.AskQuestion{Text: "why?"},
		"select 1":   command.SelectJob{JobID: "1"},
		"view QUEUE": command.ShowView{Name: "queue"},
		"speed 2m":   command.SetSpeed{Factor: 120},
		"speed auto": command.SetSpeed{},
		"zoom 5":     command.SetZoom{Span: 5 * sim.Second},
		"zoom all":   command.SetZoom{Span: sim.Never},
		"zoom auto":  command.SetZoom{},
	} {
		parsedCommand, err := scenario.ParseCommand(commandText)
		if err != nil || parsedCommand.Effect != expectedEffect {
			t.Errorf("%s: effect = %#v, error = %v; expected %#v", commandText, parsedCommand.Effect, err,
				expectedEffect)
		}
	}
}

func TestOnlyCommandsWithAllowsFutureJobAcceptUnknownJob(t *testing.T) {
	scenario := testkit.ParseScenario(t, jobTOML)
	_, _, err := scenario.WithCommand(0, "lock id=L until=9 job=Z")
	testkit.RequireNoError(t, err)
	if _, _, err := scenario.WithCommand(0, "hold Z"); err == nil {
		t.Error("hold accepted the unknown job Z")
	}
}

func TestRejectedEventIndexesExcludeSingleJobCommands(t *testing.T) {
	scenario := testkit.ParseScenario(t,
		jobTOML+"[[event]]\nat = 5\ndo = ['cancel 1', 'lock id=L from=1 until=2 job=1', 'unlock M']")
	run, err := scenario.Simulate(t.Context(), sim.Never, nil)
	testkit.RequireNoError(t, err)
	if len(run.Notices) != 3 || !slices.Equal(run.RejectedEventIndexes, []int{1, 2}) {
		t.Errorf("notices = %q, indexes = %v; expected 3 notices and [1 2]", run.Notices, run.RejectedEventIndexes)
	}
}

func TestDerivedScenariosDoNotModifyOriginal(t *testing.T) {
	originalScenario := testkit.ParseScenario(t, buildEventTOML("policy fcfs"))
	extendedScenario, _, err := originalScenario.WithCommand(sim.Second, "submit id=F runtime=1")
	testkit.RequireNoError(t, err)
	truncatedScenario, scenarioWithoutSwitches := extendedScenario.WithoutInteractiveEventsAfter(0),
		extendedScenario.WithoutPolicySwitches()

	_, isInOriginal := originalScenario.FindJob("F")
	_, isInExtended := extendedScenario.FindJob("F")
	_, isInTruncated := truncatedScenario.FindJob("F")
	if isInOriginal || !isInExtended || isInTruncated {
		t.Errorf("job F found: original %t, extended %t, truncated %t", isInOriginal, isInExtended, isInTruncated)
	}
	eventCounts := []int{len(originalScenario.Events), len(extendedScenario.Events), len(truncatedScenario.Events),
		len(scenarioWithoutSwitches.Events)}
	if expectedCounts := []int{1, 2, 1, 1}; !slices.Equal(eventCounts, expectedCounts) {
		t.Errorf("event counts = %v, expected %v", eventCounts, expectedCounts)
	}
}
