// Package testkit contains the test helpers that several packages share.
package testkit

import (
	"os"
	"path/filepath"
	"testing"

	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/sim"
)

// moduleRoot is computed at initialization, before a test can change the working directory.
var moduleRoot = searchModuleRoot()

func searchModuleRoot() string {
	directory, _ := os.Getwd()
	for directory != filepath.Dir(directory) {
		if _, err := os.Stat(filepath.Join(directory, "go.mod")); err == nil {
			break
		}
		directory = filepath.Dir(directory)
	}
	return directory
}

// FindModuleRoot returns the directory that contains go.mod.
func FindModuleRoot() string { return moduleRoot }

// RequireSharedFile returns the path of fileName in ../shared, which contains public data sets. It skips the test if
// the file does not exist.
func RequireSharedFile(t testing.TB, fileName string) string {
	t.Helper()
	path := filepath.Join(moduleRoot, "..", "shared", fileName)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("requires %s", path)
	}
	return path
}

// A FailureReporter is the subset of testing.TB that property tests also implement.
type FailureReporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

// RequireNoError stops the test if err is not nil.
func RequireNoError(t FailureReporter, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func parseSettings(t FailureReporter, settingTexts []string) []scenarios.Setting {
	t.Helper()
	settings := make([]scenarios.Setting, len(settingTexts))
	for i, settingText := range settingTexts {
		setting, err := scenarios.ParseSetting(settingText, "--set")
		RequireNoError(t, err)
		settings[i] = setting
	}
	return settings
}

// ParseScenario loads a scenario from scenarioText, with settings such as "policy=fcfs".
func ParseScenario(t FailureReporter, scenarioText string, settings ...string) *scenarios.Scenario {
	t.Helper()
	source := config.Source{Name: "test.toml"}
	scenario, err := scenarios.Parse(scenarioText, source, policies.Builtin(), parseSettings(t, settings)...)
	RequireNoError(t, err)
	return scenario
}

// OpenScenario loads the file or lesson scenarioName, with settings such as "policy=fcfs".
func OpenScenario(t FailureReporter, scenarioName string, settings ...string) *scenarios.Scenario {
	t.Helper()
	scenario, err := scenarios.Open(scenarioName, policies.Builtin(), parseSettings(t, settings)...)
	RequireNoError(t, err)
	return scenario
}

// MeasureMetric simulates scenario and returns the value of metricName. It fails the test if a job is unfinished.
func MeasureMetric(t testing.TB, scenario *scenarios.Scenario, metricName string) float64 {
	t.Helper()
	run, err := scenario.Simulate(t.Context(), sim.Never, nil)
	RequireNoError(t, err)
	runResult := run.Result()
	metric, hasMetric := runResult.Metrics.Find(metricName)
	if !hasMetric || runResult.Jobs.Unfinished > 0 {
		t.Fatalf("%s under %s: no metric %s, or unfinished jobs: %+v",
			scenario.Name, scenario.Policy, metricName, runResult.Jobs)
	}
	return metric.Value
}
