package replay_test

import (
	"path/filepath"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/scenarios/replay"
)

const sampleRecording = `format = 1
title = "A \"lab\""
policy = "easy:depth=2"
machine = { nodes = 4 }
job = [{ id = "A", nodes = 3, runtime = 60 }, { id = "B", nodes = 2, runtime = "1m", limit = 90 }]
event = [{ at = 5, do = "submit id=C runtime=9 name='a b'", live = true }, { at = "7s", do = "hold B", live = true }]
recording = { at = "30s", compare = "fcfs", folder = "/lab", opened = ["lab.toml", "seed=2"] }
`

// FuzzRecording checks that each recording that opens is saved as one that has the same state.
func FuzzRecording(f *testing.F) {
	const maxNodeCount = 1000
	directory := f.TempDir()
	testkit.FuzzText(f, []string{sampleRecording}, 150, func(t *testing.T, recordingText string) {
		source := config.Source{Name: "lab.toml", Dir: directory}
		scenario, err := scenarios.Parse(recordingText, source, policies.Builtin())
		if err != nil || scenario.Model.Nodes > maxNodeCount {
			return
		}
		session, err := replay.NewSession(scenario, 0)
		testkit.RequireNoError(t, err)
		session.SeekTo(min(scenario.Recording.At, 1<<30), replay.NeverStop)
		if session.Main.Err() != nil {
			return
		}
		path := filepath.Join(directory, "saved.toml")
		testkit.RequireNoError(t, session.SaveRecording(path, session.Now()))
		savedScenario := testkit.OpenScenario(t, path)
		expected := formatRunState(t, session.Main.CurrentRun())
		if actual := simulateReference(t, savedScenario, savedScenario.Recording.At); actual != expected {
			t.Fatalf("%q is saved as a recording with the state:\n%s\nexpected:\n%s", recordingText, actual, expected)
		}
	})
}
