package replay_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/scenarios/replay"
)

// demoRecordingPath is an autosave that the first release wrote. Its generator has both load and round.
const demoRecordingPath = "testdata/format-1-demo.toml"

// assertReleasedSchedule compares scenario with the metrics that the first release printed for demoRecordingPath.
func assertReleasedSchedule(t *testing.T, scenario *scenarios.Scenario) {
	t.Helper()
	expectedByName := map[string]float64{"makespan": 21930, "max_wait": 4140, "mean_wait": 981.111111}
	for metricName, expectedValue := range expectedByName {
		if actualValue := testkit.MeasureMetric(t, scenario, metricName); math.Abs(actualValue-expectedValue) > 1e-5 {
			t.Errorf("%s: %s = %v, expected %v", scenario.Name, metricName, actualValue, expectedValue)
		}
	}
}

func TestFormat1RecordingPreservesScheduleWhenResaved(t *testing.T) {
	scenario := testkit.OpenScenario(t, demoRecordingPath)
	assertReleasedSchedule(t, scenario)
	session, err := replay.NewSession(scenario, 0)
	testkit.RequireNoError(t, err)
	path := filepath.Join(t.TempDir(), "saved.toml")
	testkit.RequireNoError(t, session.SaveRecording(path, 0))
	savedScenario := testkit.OpenScenario(t, path)
	if savedScenario.Recording.Format != scenarios.Format {
		t.Errorf("saved format = %d, expected %d", savedScenario.Recording.Format, scenarios.Format)
	}
	assertReleasedSchedule(t, savedScenario)
}

func TestFormat1SessionPreservesScheduleWhenResumed(t *testing.T) {
	content, err := os.ReadFile(demoRecordingPath)
	testkit.RequireNoError(t, err)
	sourceText, _, _ := strings.Cut(strings.TrimPrefix(string(content), "format = 1"), "[[event]]")
	for _, sourceName := range []string{"demo", "source.toml"} {
		directory := t.TempDir()
		t.Chdir(directory)
		t.Setenv("XDG_STATE_HOME", directory)
		sessionText := strings.NewReplacer("/home/user", filepath.ToSlash(directory), "demo", sourceName).
			Replace(string(content))
		testkit.RequireNoError(t, os.WriteFile("source.toml", []byte(sourceText), 0o600))
		testkit.RequireNoError(t, os.Mkdir("schedlab", 0o700))
		testkit.RequireNoError(t, os.WriteFile("schedlab/first.toml", []byte(sessionText), 0o600))
		path := filepath.Join(directory, "schedlab", "first.toml")
		// The second iteration resumes the autosave of the first.
		for range 2 {
			resumedScenario, settings := replay.ResumeSession(testkit.OpenScenario(t, path), nil)
			assertReleasedSchedule(t, resumedScenario)
			session, err := replay.NewSession(resumedScenario, 0)
			testkit.RequireNoError(t, err)
			testkit.RequireNoError(t, new(replay.Autosave).SaveSession(session, 0, settings, config.Value{}))
			paths, _ := filepath.Glob(filepath.Join(directory, "schedlab", "viewed-*"))
			path = paths[0]
		}
	}
}
