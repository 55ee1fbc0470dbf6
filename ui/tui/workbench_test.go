package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"schedlab/internal/testkit"
	"schedlab/sim"
	"schedlab/ui/tui/engine"
)

func TestInspectorExplainsWaitingJob(t *testing.T) {
	openWorkbench(t, labScenario, 40*sim.Second).
		assertContains("paused at 0:40", "B reserved", "3 nodes for 1m", "1 node, any length", "would delay B", "«C").
		pressKeys("down", "down").assertContains("Why D waits", "would run 30s past B", "╳", "limit of 1m")
}

func TestNavigationKeysMoveInTime(t *testing.T) {
	openWorkbench(t, labScenario, 0).
		pressKeys("right").assertContains("at 0:05").
		pressKeys("b").assertContains("at 0:10", "Job C").
		pressKeys("e").assertContains("at 1:10", "C: completed").
		pressKeys("left").assertContains("at 0:20").
		pressKeys("S").assertContains("at 0:10").
		pressKeys("B").assertContains("no earlier backfill").
		pressKeys("end").assertContains("ended 4:10").
		pressKeys("home").assertContains("at 0:00").
		runCommand("goto +1m").assertContains("at 1:00").
		pressKeys("home").runCommand("find bio").assertContains("at 0:05", "Why B waits")
}

func TestFormPreviewsAndSubmitsJob(t *testing.T) {
	openWorkbench(t, labScenario, 40*sim.Second).
		pressKeys("n", "3", "tab", "30").assertContains("It would start now").
		pressKeys("0").assertContains("It would start at 2:40").
		pressKeys("x").assertContains("is not a time").
		pressKeys("enter").assertContains("tab next field").
		pressKeys("backspace", "backspace", "enter").assertContains("submit nodes=3 runtime=30 id=E", "Job E: running").
		pressKeys("u").assertContains("Undone", "running 2").
		pressKeys("U").assertContains("running 3")
}

func TestJobActionsRequireSelection(t *testing.T) {
	d := openWorkbench(t, labScenario, 40*sim.Second)
	for _, key := range []string{"x", "H", "R", "e"} {
		d.pressKeys(key).assertContains(engine.NoSelectionMessage)
	}
	d.pressKeys("down", "H").assertContains("hold B").
		pressKeys("H").assertContains("release B").
		pressKeys("R").assertContains("the new size").
		pressKeys("esc", "x").assertContains("B cancelled")
}

func TestActionReportsUnavailableCommand(t *testing.T) {
	d := openWorkbench(t, goldenTasksScenario, 0)
	d.pressKeys("L").assertContains("has no lock command").pressKeys("H").assertContains("has no hold command")
}

func TestCommandInThePastStartsBranch(t *testing.T) {
	openWorkbench(t, labScenario, 40*sim.Second).runCommand("cancel D").runCommand("goto 30").
		pressKeys("p", "fcfs", "enter").assertContains("new branch", "behind B").
		runCommand("goto 50").assertContains("behind B").
		pressKeys("u").runCommand("goto 50").assertContains("D cancelled")
}

func TestInvalidCommandChangesNothing(t *testing.T) {
	d := openWorkbench(t, labScenario, 40*sim.Second)
	expectedScreen := d.getScreen()
	for commandText, expectedError := range map[string]string{
		"cancl B":                    `did you mean "cancel"`,
		"cancel Z":                   `unknown job "Z"`,
		"policy eazy":                `did you mean "easy"`,
		"submit id=A runtime=1":      "another job has this id",
		"hold A":                     "already running",
		"goto soon":                  "not a time",
		"lock id=M from=50 until=60": "1:40",
		"restart":                    "usage: restart",
	} {
		d.runCommand(commandText).assertContains(expectedError).pressKeys("esc")
		if d.getScreen() != expectedScreen {
			t.Errorf("%s changed the screen to:\n%s", commandText, d.getScreen())
		}
	}
}

func TestComparisonShowsBothRuns(t *testing.T) {
	openWorkbench(t, labScenario, 40*sim.Second).
		pressKeys("c", "fcfs", "enter").assertContains("easy · mean wait", "fcfs · mean wait", "C≠").
		runCommand("submit id=E runtime=5").assertContains("Under easy it started at 0:40", "Under fcfs it is waiting").
		pressKeys("r").assertContains("Longest waits", "mean_wait", "fcfs").
		pressKeys("enter").assertContains("Why D waits").
		pressKeys("c").assertOmits("fcfs · mean")
}

func TestComparisonMarksJobsThatDifferOnlyInEndTime(t *testing.T) {
	openWorkbench(t, goldenTimeshareScenario, 200*sim.Millisecond).runCommand("compare gang").
		pressKeys("r").assertContains("Longest responses", "Mean response by size").
		pressKeys("esc").assertContains("job1≠", "job2≠")
}

func TestRestartPreservesCurrentTime(t *testing.T) {
	openWorkbench(t, labScenario, 40*sim.Second).runCommand("restart fcfs").
		assertContains("at 0:40", "The first is C: was 0:10", "behind B")
}

func TestPromptCompletesAndStoresHistory(t *testing.T) {
	openWorkbench(t, labScenario, 40*sim.Second).
		pressKeys(":pol", "tab", "eas", "tab", ":dep", "tab", "tab").assertContains(":policy easy:depth=all").
		pressKeys("enter", ":", "up").assertContains(":policy easy:depth=all").
		pressKeys("esc", ":hold ", "tab").assertContains(":hold B")
}

func TestPasteReachesOnlyTextDialogs(t *testing.T) {
	openWorkbench(t, labScenario, 40*sim.Second).
		pasteText("?").assertOmits("Help").
		pressKeys(":").pasteText("goto\n30").assertContains(":goto 30").
		pressKeys("esc", "?").pasteText("q").assertContains("Help").
		pressKeys("esc", "r", "/").pasteText("user=bio").pressKeys("enter").assertContains("/user=bio", "jobs 2")
}

func TestPastedKeyNameIsText(t *testing.T) {
	openWorkbench(t, labScenario, 0).pressKeys("g").pasteText("end").assertContains(":goto end")
}

func TestHistoryKeysPreserveUnsubmittedLine(t *testing.T) {
	openWorkbench(t, labScenario, 0).
		pressKeys(":goto 3", "up", "down", "0").assertContains(":goto 30").
		pressKeys("enter", ":hold", "up").assertContains(":goto 30").
		pressKeys("down").assertContains(":hold")
}

func TestPickerCursorIgnoresKeysThatDoNotEditSearch(t *testing.T) {
	openWorkbench(t, labScenario, 0).pressKeys("p", "left", "home", "enter").assertOmits("fcfs")
}

func TestKeyNamesAcceptModifiers(t *testing.T) {
	keys, err := ParseKeys("ctrl+f shift+tab space a+")
	testkit.RequireNoError(t, err)
	if actual, expected := fmt.Sprint(keys), "[ctrl+f shift+tab space a +]"; actual != expected {
		t.Errorf("keys = %s, expected %s", actual, expected)
	}
}

func TestQuestionHidesDecisions(t *testing.T) {
	const events = "[[event]]\nat = 10\ndo = ['ask Does C start?', 'say It does.']"
	openWorkbench(t, labScenario+events, 5*sim.Second).
		pressKeys("right").assertContains("Does C start?", "Queue 2").
		assertOmits("backfilled", "reserved", "could start").
		pressKeys("down", "down", "enter").assertContains("It does.", "You selected C, which is running", "backfilled")
}

func TestBreakpointAndPassTrace(t *testing.T) {
	openWorkbench(t, labScenario, 0).
		runCommand("break queued > 1").assertContains("at 0:20", "Stopped").
		pressKeys("end", "<").assertContains("at 0:20").
		pressKeys("i").assertContains("decision 1 of", "B: needs 7 nodes").
		pressKeys("right", "right").assertContains("D: 3 nodes are free").
		pressKeys("esc").assertContains("Queue 2")
}

func TestProcessSelectionCyclesThroughLanes(t *testing.T) {
	// Both processes send from 1020us to 1025us, and spin until the messages arrive at 1075us.
	const scenarioText = `
machine = { model = "timeshare", nodes = 2 }
job = [{ id = "A", nodes = 2, pattern = "butterfly", work = "1ms", skew = 0 }]`
	openWorkbench(t, scenarioText, 1040*sim.Microsecond).
		pressKeys("J").assertContains("Select a running job").
		pressKeys("down").assertContains("Job A: running", "2/2 spinning").
		pressKeys("J", "J").assertContains("Job A on processor 1", "1▸", "Rank 1 is spinning").
		assertContains("0  1 due in 35us  1 due in 35us  spinning").
		pressKeys("right").assertContains("Rank 1 is sending or receiving").
		pressKeys("J").assertContains("Job A: running").assertOmits("1▸").
		pressKeys("K", "end").assertContains("Job A: completed")
	openWorkbench(t, labScenario, 40*sim.Second).pressKeys("down", "J").assertContains("Select a running job")
}

func TestTimesAcceptDisplayedFormats(t *testing.T) {
	openWorkbench(t, labScenario+"epoch = 2024-03-01T06:00:00", 0).
		runCommand("goto 12:00").assertContains("Fri 1 Mar 12:00").
		runCommand("goto Sat 2 Mar 08:00").assertContains("Sat 2 Mar 08:00").
		runCommand("lock id=L from=+1h until=15:00").
		assertContains("from=2024-03-02T09:00:00 until=2024-03-02T15:00:00").
		runCommand("goto Mon 31 Feb").assertContains("like 2024-03-01T06:00")
}

func TestCaptionIsMarkedAfterUserChanges(t *testing.T) {
	openWorkbench(t, labScenario+"[[event]]\nat = 40\ndo = 'say D waits.'", 40*sim.Second).
		assertContains("D waits.").assertOmits("without your").
		runCommand("goto 30").runCommand("cancel B").runCommand("goto 40").
		assertContains("D waits. (Written without your changes.)").
		pressKeys("u").runCommand("goto 40").assertOmits("without your")
}

func TestRejectedJobIsReportedAndUndoDeselectsIt(t *testing.T) {
	openWorkbench(t, labScenario, 0).
		runCommand("submit id=huge nodes=9 runtime=1").assertContains("It is rejected: ").
		pressKeys("u").assertOmits("Job huge")
}

func TestViewportMayStartAfterCurrentTime(t *testing.T) {
	openWorkbench(t, "machine.nodes = 4\ngenerate = [{ count = 5000, every = 10, runtime = 20 }]", 0).
		pressKeys("a", "+", strings.Repeat(".", 6)).assertContains("← now 0:00")
}

func TestResultsScrollOnSmallScreen(t *testing.T) {
	openWorkbench(t, labScenario, 0).resizeScreen(80, 24).
		pressKeys("r").assertContains("pgdn: ").assertOmits("weighted_mean_response").
		pressKeys("pgdown", "pgdown").assertContains("weighted_mean_response").assertOmits("pgdn: ")
}

func TestMouseSelectsAndSeeks(t *testing.T) {
	openWorkbench(t, labScenario, 40*sim.Second).
		clickAt(8, 3).assertContains("Job A: running").
		clickAt(1, 1).assertContains("at 0:00")
}

func TestPlaybackStopsAtEnd(t *testing.T) {
	const tickInterval, maxTickCount = time.Second / 10, 600
	d := openWorkbench(t, labScenario, 0).pressKeys("space")
	for tickCount := 0; d.model.frame.Status.IsPlaying; tickCount++ {
		if tickCount > maxTickCount {
			t.Fatalf("playback of four jobs has not ended after %v", maxTickCount*tickInterval)
		}
		d.applyRequest(engine.AdvancePlayback{Elapsed: tickInterval})
	}
	d.assertContains("ended 4:10")
}

func TestSpeedIsShownAsFactor(t *testing.T) {
	openWorkbench(t, labScenario, 0).
		runCommand("speed 2m").assertContains("speed 120×").
		runCommand("speed 1h").assertContains("speed 3,600×").
		runCommand("speed 0.005").assertContains("speed 0.005×")
}

func TestControlCharactersAreSanitized(t *testing.T) {
	const scenarioText = `
title = "\u001b[2J日本語"
machine.nodes = 1
job = [{ id = "a\u0007\u009b", runtime = 5 }]`
	d := openWorkbench(t, scenarioText, 0).pressKeys("down").assertContains("日本語")
	if strings.ContainsAny(d.getScreen(), "\x1b\a\u009b") {
		t.Fatalf("the screen contains a control character: %q", d.getScreen())
	}
}

func TestEachKeyHasOneAction(t *testing.T) {
	helpByKey := map[string]string{}
	for _, keyAction := range listActions() {
		for _, key := range keyAction.keys {
			if helpByKey[key] != "" {
				t.Errorf("%s is bound to both %q and %q", key, helpByKey[key], keyAction.help)
			}
			helpByKey[key] = keyAction.help
		}
	}
}
