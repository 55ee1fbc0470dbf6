package trace_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"schedlab/bench/inputs"
	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/sim"
)

// writeTempFile writes content to a temporary file called fileName, and returns its path.
func writeTempFile(t testing.TB, fileName, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), fileName)
	testkit.RequireNoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// openTrace loads content as a trace whose file name does not indicate a format.
func openTrace(t testing.TB, content string, settings ...string) *scenarios.Scenario {
	t.Helper()
	return testkit.OpenScenario(t, writeTempFile(t, "log", content), settings...)
}

func generateTrace(t testing.TB, writeTrace inputs.WriteFunc, jobCount int) string {
	t.Helper()
	var builder strings.Builder
	testkit.RequireNoError(t, writeTrace(&builder, jobCount))
	return builder.String()
}

func gzipText(t testing.TB, content string) string {
	t.Helper()
	var gzipBuffer bytes.Buffer
	writer := gzip.NewWriter(&gzipBuffer)
	_, err := writer.Write([]byte(content))
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, writer.Close())
	return gzipBuffer.String()
}

func formatSWFLine(id, submit, wait, runtime, nodeCount, limit int) string {
	return fmt.Sprintf("%d %d %d %d %d -1 -1 %[5]d %d -1 1 7 -1 -1 -1 -1 -1 -1\n",
		id, submit, wait, runtime, nodeCount, limit)
}

// expandTimestamps replaces each @ in text with a date and an hour, so that @05:00 becomes a full timestamp.
func expandTimestamps(text string) string { return strings.ReplaceAll(text, "@", "2024-03-01T10:") }

// simulateSchedule runs scenario, and returns the id, start and end of each job.
func simulateSchedule(t testing.TB, scenario *scenarios.Scenario) []string {
	t.Helper()
	var outcomes sim.Outcomes
	_, err := scenario.Simulate(t.Context(), sim.Never, &outcomes)
	testkit.RequireNoError(t, err)
	var lines []string
	for _, outcome := range outcomes {
		lines = append(lines, fmt.Sprint(outcome.Job.ID, " ", outcome.Start, " ", outcome.End))
	}
	return lines
}

// listJobs returns a line for each job of scenario, followed by a line for each skip count.
func listJobs(t testing.TB, scenario *scenarios.Scenario) []string {
	t.Helper()
	var lines []string
	var job sim.Job
	for workload := scenario.NewWorkload(); workload.PeekSubmitTime() != sim.Never; {
		testkit.RequireNoError(t, workload.ReadJob(&job))
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s at %v: %s for %v of %v %s",
			job.ID, job.Submit, job.FormatSize(), job.Runtime, job.Limit, job.Name)))
	}
	for _, skipGroup := range scenario.Trace.Skipped {
		lines = append(lines, fmt.Sprint(skipGroup.Count, " ", skipGroup.Cause))
	}
	return lines
}

func assertLines(t testing.TB, actualLines []string, expectedLines ...string) {
	t.Helper()
	if !slices.Equal(actualLines, expectedLines) {
		t.Errorf("actual:\n\t%s\nexpected:\n\t%s", strings.Join(actualLines, "\n\t"),
			strings.Join(expectedLines, "\n\t"))
	}
}

func assertNoticeContains(t testing.TB, scenario *scenarios.Scenario, expectedNotice string) {
	t.Helper()
	if !strings.Contains(strings.Join(scenario.Notices, "\n"), expectedNotice) {
		t.Errorf("notices = %q, expected one that contains %q", scenario.Notices, expectedNotice)
	}
}

func assertOpenFails(t testing.TB, path, expectedError string) {
	t.Helper()
	if _, err := scenarios.Open(path, policies.Builtin()); err == nil || !strings.Contains(err.Error(), expectedError) {
		t.Errorf("error = %.200v, expected %q", err, expectedError)
	}
}

// assertErrors opens the content of each test case as a file called fileName, and asserts the expected error.
func assertErrors(t *testing.T, fileName string, testCases []errorCase) {
	t.Helper()
	for _, testCase := range testCases {
		assertOpenFails(t, writeTempFile(t, fileName, testCase.content), testCase.expected)
	}
}

// An errorCase contains an invalid trace and a substring of the expected error.
type errorCase struct{ content, expected string }
