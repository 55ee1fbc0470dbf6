package tui

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

var shouldUpdateGolden = flag.Bool("update", false, "rewrite the golden frames in testdata/frames")

const (
	goldenBatchScenario = labScenario + `
[[event]]
at = 300
do = ["submit id=late nodes=8 runtime=10", "ask Does the late job start?", "say It does."]
`
	goldenElasticScenario = `
title = "Elastic"
policy = "elastic:gap=2m"
machine.nodes = 8
job = [
  { id = "A", priority = 1, runtimes = { 2 = "40m", 4 = "21m", 8 = "12m" }, rebalance = "30s" },
  { id = "B", submit = "3m", priority = 5, nodes = 4, runtime = "4m" },
  { id = "C", submit = "4m", priority = 5, nodes = 2, runtime = "4m" },
]
`
	goldenTasksScenario = `
title = "Tasks"
policy = "sparrow"
machine = { model = "tasks", nodes = 40 }
generate = [{ count = 60, every = 1, tasks = 9, runtime = 5 }]
`
	goldenTimeshareScenario = `
title = "Timeshare"
machine = { model = "timeshare", nodes = 4 }
generate = [{ id = "job", count = 2, nodes = 4, pattern = "all", work = "100ms", grain = "2ms" }]
`
)

// A goldenStep is a named key sequence. Every step starts from a newly opened workbench.
type goldenStep struct {
	name string
	keys []string
}

var commonGoldenSteps = []goldenStep{
	{"initial frame", nil},
	{"selected job", []string{"down", "down"}},
	{"results", []string{"r"}},
	{"submit form", []string{"n"}},
	{"enlarged inspector", []string{"down", "J", ":view why", "enter", "z"}},
	{"machine pane", []string{":view machine", "enter"}},
}

var batchGoldenSteps = []goldenStep{
	{"events pane", []string{"down", "m"}},
	{"utilization pane", []string{":view use", "enter"}},
	{"help", []string{"?"}},
	{"help, last page", []string{"?", "pgdown", "pgdown", "pgdown", "pgdown", "pgdown", "pgdown"}},
	{"prompt", []string{":policy e"}},
	{"policy picker", []string{"p"}},
	{"breakpoint picker", []string{"!"}},
	{"lock form", []string{"L"}},
	{"pass trace", []string{"i", "right", "right"}},
	{"comparison", []string{":compare fcfs", "enter", "down"}},
	{"comparison results", []string{":compare fcfs", "enter", "r"}},
	{"invalid command", []string{":cancl B", "enter"}},
	{"zoomed and panned", []string{"+", ".", "}"}},
	{"question", []string{":goto 299", "enter", "right"}},
	{"caption", []string{":goto 299", "enter", "right", "enter"}},
}

func TestGoldenFrames(t *testing.T) {
	goldenDirectory, err := filepath.Abs(filepath.Join("testdata", "frames"))
	testkit.RequireNoError(t, err)
	t.Chdir(t.TempDir()) // The prompt lists files as completions.
	testCases := []struct {
		name       string
		scenario   string
		at         sim.Time
		extraSteps []goldenStep
		// commonStepCount, if not 0, limits the common steps of a large scenario.
		commonStepCount int
	}{
		{name: "batch", scenario: goldenBatchScenario, at: 40 * sim.Second, extraSteps: batchGoldenSteps},
		{name: "shared", scenario: sharedScenario, at: 2 * sim.Minute, extraSteps: sharedGoldenSteps},
		{name: "shared-16", scenario: formatLoadedSharedScenario(16), at: 45 * sim.Minute, commonStepCount: 2},
		{name: "shared-1000", scenario: formatLoadedSharedScenario(1000), at: 35 * sim.Minute, commonStepCount: 2},
		{name: "elastic", scenario: goldenElasticScenario, at: 5 * sim.Minute},
		{name: "tasks", scenario: goldenTasksScenario, at: 40 * sim.Second},
		{name: "timeshare", scenario: goldenTimeshareScenario, at: 50 * sim.Millisecond},
	}
	for _, testCase := range testCases {
		for _, size := range []tea.WindowSizeMsg{{Width: 80, Height: 24}, {Width: 132, Height: 40}} {
			name := fmt.Sprintf("%s-%dx%d", testCase.name, size.Width, size.Height)
			t.Run(name, func(t *testing.T) {
				options := Options{At: testCase.at, Width: size.Width, Height: size.Height, Profile: colorprofile.NoTTY}
				var frames strings.Builder
				commonSteps := commonGoldenSteps[:cmp.Or(testCase.commonStepCount, len(commonGoldenSteps))]
				for _, step := range slices.Concat(commonSteps, testCase.extraSteps) {
					model, err := New(t.Context(), testkit.ParseScenario(t, testCase.scenario), options)
					testkit.RequireNoError(t, err)
					screenText := driver{t, model}.pressKeys(step.keys...).getScreen()
					fmt.Fprintf(&frames, "-- %s --\n%s\n", step.name, screenText)
				}
				assertGolden(t, filepath.Join(goldenDirectory, name+".txt"), frames.String())
			})
		}
	}
}

// assertGolden compares actual with the file at path. With -update, it rewrites the file instead.
func assertGolden(t *testing.T, path, actual string) {
	t.Helper()
	if *shouldUpdateGolden {
		testkit.RequireNoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testkit.RequireNoError(t, os.WriteFile(path, []byte(actual), 0o644))
	}
	expected, err := os.ReadFile(path)
	testkit.RequireNoError(t, err)
	expectedLines, actualLines := strings.Split(string(expected), "\n"), strings.Split(actual, "\n")
	for i := range min(len(expectedLines), len(actualLines)) {
		if expectedLines[i] != actualLines[i] {
			t.Fatalf("%s:%d differs; run with -update and review the diff\nexpected: %s\nactual:   %s",
				path, i+1, expectedLines[i], actualLines[i])
		}
	}
	if len(expectedLines) != len(actualLines) {
		t.Fatalf("%s: expected %d lines, actual %d", path, len(expectedLines), len(actualLines))
	}
}
