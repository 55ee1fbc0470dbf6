package replay_test

import (
	"encoding/json/v2"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/sim/view/raster"
)

// A testWorkload contains a scenario that is long enough for several checkpoints, and commands that are valid for that
// scenario.
type testWorkload struct {
	scenario string
	duration sim.Time
	commands []string
}

var workloads = map[string]testWorkload{
	"batch": {
		scenario: `
			machine = { nodes = 16 }
			[[generate]]
			count = 4000
			load = 0.85
			nodes = "choice(1,2,4,8)"
			runtime = "exp(60)"
			overestimate = "uniform(0.9,3)"`,
		duration: 18 * sim.Hour,
		commands: []string{
			"submit nodes=3 runtime=90", "submit runtimes={2=200,8=70} priority=5",
			"policy conservative", "policy slurm", "policy elastic", "policy steal-monitored", "policy easy",
			"fail 2-3", "repair 0-15", "lock id=L until=20h nodes=2", "unlock L",
		},
	},
	"timeshare": {
		scenario: `
			machine = { model = "timeshare", nodes = 4 }
			generate = [{ count = 6, every = "100ms", nodes = 4, pattern = "ring", grain = "1ms", work = "150ms" }]`,
		duration: sim.Second,
		commands: []string{"submit nodes=2 work=20ms grain=1ms pattern=all", "policy pb", "policy gang", "policy sb"},
	},
	"tasks": {
		scenario: `
			machine = { model = "tasks", nodes = 10, slots = 2, delay = "1ms" }
			generate = [{ count = 1500, load = 0.8, tasks = 4, runtime = "exp(1s)" }]`,
		duration: 6 * sim.Minute,
		commands: []string{"submit tasks=5 runtime=2", "policy sparrow", "policy random:serve=ps", "policy central"},
	},
}

// formatRunState returns the observable state of run as comparable text.
func formatRunState(t *testing.T, run *scenarios.Run) string {
	t.Helper()
	snapshot := run.BuildSnapshot("")
	resultJSON, err := json.Marshal(run.Result()) // fmt would print the addresses of its pointers
	testkit.RequireNoError(t, err)
	var stateText strings.Builder
	fmt.Fprintln(&stateText, run.Now(), run.Policy, run.NextEventTime(), run.Machine.Occupancy(), string(resultJSON))
	for _, row := range slices.Concat(snapshot.Waiting, snapshot.Running) {
		fmt.Fprintln(&stateText, row.Job.ID, row.Since, sim.Clock{}.FormatReason(row.Reason))
	}
	for span := range run.Machine.ListOpenSpans() {
		fmt.Fprintln(&stateText, span.Lanes, span.From, span.Activity)
	}
	return stateText.String()
}

// simulateReference runs scenario through endTime without a Player, and returns its formatted state.
func simulateReference(t *testing.T, scenario *scenarios.Scenario, endTime sim.Time) string {
	t.Helper()
	run, err := scenario.Simulate(t.Context(), endTime, sim.EventFunc(func(sim.Event) {}))
	testkit.RequireNoError(t, err)
	return formatRunState(t, run)
}

func TestSessionAndRecordingEqualReferenceRun(t *testing.T) {
	for workloadName, workload := range workloads {
		for seed := range uint64(3) {
			t.Run(fmt.Sprint(workloadName, seed), func(t *testing.T) {
				t.Parallel()
				session, err := replay.NewSession(testkit.ParseScenario(t, workload.scenario), 0)
				testkit.RequireNoError(t, err)
				// with seed 0, only the first and last checkpoints are retained
				session.Main.MaxCheckpointSize *= int(seed)
				random := sim.NewRandStream(seed, workloadName)
				for range 5 {
					for range 5 {
						applyRandomOperation(session, &random, workload)
					}
					assertSessionEqualsReference(t, session)
				}
			})
		}
	}
}

func assertSessionEqualsReference(t *testing.T, session *replay.Session) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved.toml")
	testkit.RequireNoError(t, session.SaveRecording(path, session.Now()))
	savedScenario, actualState := testkit.OpenScenario(t, path), formatRunState(t, session.Main.CurrentRun())
	for _, scenario := range []*scenarios.Scenario{session.Scenario(), savedScenario} {
		if expectedState := simulateReference(t, scenario, savedScenario.Recording.At); actualState != expectedState {
			t.Fatalf("session state:\n%s\nexpected, from a reference run of %s:\n%s", actualState, scenario.Name,
				expectedState)
		}
	}
}

// applyRandomOperation seeks, undoes, redoes or executes a command. It ignores errors, because a rejected operation
// must leave session unchanged.
func applyRandomOperation(session *replay.Session, random *sim.Rand, workload testWorkload) {
	switch random.IntN(10) {
	case 0, 1, 2, 3:
		session.SeekTo(sim.Time(random.IntN(int(workload.duration))), replay.NeverStop)
	case 4:
		previousTime, _ := session.FindPreviousEventTime(session.Now())
		session.SeekTo(previousTime, replay.NeverStop)
	case 5:
		applyEdit := session.Undo
		if random.IntN(3) == 2 {
			applyEdit = session.Redo
		}
		_, editTime, _ := applyEdit()
		session.SeekTo(editTime, replay.NeverStop)
	case 6:
		if rows := session.Main.CurrentRun().BuildSnapshot("").Running; len(rows) > 0 {
			_, _ = session.ExecuteCommand("cancel " + rows[0].Job.ID)
		}
	default:
		_, _ = session.ExecuteCommand(workload.commands[random.IntN(len(workload.commands))])
	}
}

// The run is long enough that segment logs are evicted, and DrawHistory uses thumbnails.
func TestThumbnailCoverageMatchesMeanLoad(t *testing.T) {
	const columnCount = 150
	scenario := testkit.ParseScenario(t, workloads["batch"].scenario, "generate.0.count=200000")
	session, err := replay.NewSession(scenario, 0)
	testkit.RequireNoError(t, err)
	session.SeekTo(sim.Never, replay.NeverStop)
	for _, divisor := range []sim.Time{1, 10, 100} {
		endTime := session.Now() / divisor
		target := raster.New(raster.Viewport{To: endTime, ColumnCount: columnCount, EndLane: 16, RowCount: 16})
		session.Main.DrawHistory(target, endTime)
		actual := 0.0
		for _, cell := range target.Cells {
			actual += float64(cell.WorkCoverage) / columnCount
		}
		expected := session.Main.ComputeMeanLoad(0, endTime).BusyLanes
		if math.Abs(actual-expected) > 0.01*expected || expected < 12 {
			t.Errorf("until %v, the raster has %.2f busy nodes, expected %.2f", endTime, actual, expected)
		}
	}
	session.SeekTo(sim.Hour, replay.NeverStop)
	actual, expected := formatRunState(t, session.Main.CurrentRun()), simulateReference(t, scenario, sim.Hour)
	if actual != expected {
		t.Errorf("state after rewinding to 1h:\n%s\nexpected:\n%s", actual, expected)
	}
}

func TestMovedRecordingFindsAndVerifiesTrace(t *testing.T) {
	const swfTrace = "; MaxProcs: 4\n" +
		"1 0 0 10 2 -1 -1 2 20 -1 1 1 1 1 1 1 -1 -1\n" +
		"2 1 0 10 4 -1 -1 4 20 -1 1 1 1 1 1 1 -1 -1\n"
	traceDirectory, originalDirectory, newDirectory := t.TempDir(), t.TempDir(), t.TempDir()
	writeFile := func(directory, fileName, content string) string {
		testkit.RequireNoError(t, os.WriteFile(filepath.Join(directory, fileName), []byte(content), 0o644))
		return filepath.Join(directory, fileName)
	}
	session, err := replay.NewSession(testkit.OpenScenario(t, writeFile(traceDirectory, "log.swf", swfTrace)), 0)
	testkit.RequireNoError(t, err)
	_, err = session.ExecuteCommand("submit runtime=3")
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, session.SaveRecording(filepath.Join(originalDirectory, "saved.toml"), 0))
	recording, err := os.ReadFile(filepath.Join(originalDirectory, "saved.toml"))
	testkit.RequireNoError(t, err)
	expectedState := simulateReference(t, session.Scenario(), sim.Never)
	testkit.RequireNoError(t, os.RemoveAll(traceDirectory))

	assertOpenFails := func(path, expectedText string) {
		t.Helper()
		_, err := scenarios.Open(path, policies.Builtin())
		if err == nil || !strings.Contains(err.Error(), expectedText) {
			t.Errorf("error = %v, expected it to contain %q", err, expectedText)
		}
	}
	path := writeFile(newDirectory, "saved.toml", string(recording))
	assertOpenFails(path, "is missing")
	writeFile(newDirectory, "log.swf", strings.Replace(swfTrace, "10 4", "11 4", 1))
	assertOpenFails(path, "have changed")
	writeFile(newDirectory, "log.swf", swfTrace)
	if actualState := simulateReference(t, testkit.OpenScenario(t, path), sim.Never); actualState != expectedState {
		t.Errorf("state of the moved recording:\n%s\nexpected:\n%s", actualState, expectedState)
	}
	newerRecording := strings.Replace(string(recording), fmt.Sprint("format = ", scenarios.Format),
		fmt.Sprint("format = ", scenarios.Format+1, "\nunknown_key = true"), 1)
	assertOpenFails(writeFile(newDirectory, "newer.toml", newerRecording), "newer schedlab")
}

// Every released version of the recording format must remain readable.
func TestReleasedRecordingFormatsOpen(t *testing.T) {
	expectationResults, err := testkit.OpenScenario(t, "testdata/format-1.toml").CheckExpectations(t.Context())
	testkit.RequireNoError(t, err)
	for _, expectationResult := range expectationResults {
		if !expectationResult.Passed {
			t.Errorf("expectation failed: %+v", expectationResult)
		}
	}
}
