package trace_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/sim"
)

func readTestFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	testkit.RequireNoError(t, err)
	return string(content)
}

func TestSchedulesOfTypicalFiles(t *testing.T) {
	const threeJobs = "101 0s 2h|102 2h 2h30m|103 20m 40m"
	for _, testCase := range []struct{ name, settings, expected string }{
		{"timeout.sacct", "policy=recorded", "1 0s 2h"},
		{"timeout.sacct", "policy=recorded trace.overrun=kill", "1 0s 1h"},
		{"timeout.sacct", "", "1 0s 1h"},
		{"dst.sacct", "", "1 0s 3h|2 3h 4h"},
		{"dst.sacct", "trace.timezone=Europe/Paris", "1 0s 3h|2 3h 4h"},
		{"requeued.json", "", "7 0s 8h|8 8h 9h|7#2 9h 10h|8#2 10h 10h10m"},
		{"requeued.sacct", "", "7 0s 8h|8 8h 9h|7#2 9h 10h|8#2 10h 10h10m"},
		{"refused.sacct", "", "1 0s 10m"},
		{"clusters.sacct", "trace.cluster=south", "500 0s 30m"},
		{"bar-refused.sacct", "", "1 0s 1h|2 1h 1h30m"},
		{"linebreak.sacct", "", "1 0s 1h|2 1h 1h30m"},
		{"month-names.sacct", "", threeJobs},
		{"header-words.sacct", "", threeJobs},
		{"zone.sacct", "", "1 0s 40m"},
		{"complex.json", "", "7 0s 10m"},
		{"cancelled.swf", "", "1 0s 1m40s|3 10s 8m30s"},
		{"preceding.swf", "", "1 0s 1h|2 1h1m40s 1h2m40s"},
		{"parts.swf", "", "1 0s 3m20s|2 3m20s 4m10s"},
		{"named.swf", "", "1 0s 1m|2 1m 1m30s"},
		{"nb.json", "", "1 0s 1m20s|2 1m20s 1m30s"},
		{"batsim-edge.json", "", "1 0s 10s|2 10s 11s"},
		{"hash-header.csv", "", "1 0s 1m40s|2 3m20s 4m10s|3 6m40s 7m30s"},
		{"hash-row.csv", "", "A 0s 1m40s|C 1m40s 2m30s"},
		{"sum-row.csv", "", "A 0s 1m40s|B 1m40s 6m40s"},
		{"synonyms.csv", "", "1 0s 5s|2 5s 8s"},
		{"unit-in-header.csv", "", "A 0s 5s|B 5s 8s"},
		{"pandas.csv", "", "1 0s 1h"},
		{"thousands.csv", "", "A 0s 10m|B 10m 35m0.5s|C 1m 6m|D 35m0.5s 55m0.5s"},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
				content := strings.ReplaceAll(readTestFile(t, testCase.name), "\n", lineEnd)
				scenario := openTrace(t, content, strings.Fields(testCase.settings)...)
				assertLines(t, simulateSchedule(t, scenario), strings.Split(testCase.expected, "|")...)
			}
		})
	}
}

func TestSacctRecordDetails(t *testing.T) {
	job, _ := openTrace(t, readTestFile(t, "bar-shift.sacct")).FindJob("1")
	assertLines(t, []string{job.User, job.Name}, "ana", "mesh")
	assertLines(t, listJobs(t, openTrace(t, readTestFile(t, "cut-time.sacct"))), "1 at 0s: 1 for 1h of 14d")
	outcome := openTrace(t, readTestFile(t, "recycled.sacct")).Trace.FindRecordedOutcome("77")
	assertLines(t, []string{outcome.NextRunID}, "")
	assertOpenFails(t, "testdata/clusters.sacct", "trace.cluster=north")
}

func TestSheetSyntaxVariants(t *testing.T) {
	for _, content := range []string{
		"Job ID,Arrival Time (min),Burst [h]\nA,0,1.5\nB,30,1\n",
		"id;submit;runtime (hh:mm)\nA;0;1:30\nB;1 800;1:00\nTotal;;2:30\n",
		"| id | submit | runtime |\n|---|---|---|\n| A | 0 | PT1H30M |\n| B | 30m | 0 days 01:00:00 |\n",
		"id submit runtime\nA 0 5.4e3\nB 1800 3600\n",
		",id,submit,runtime\n0,A,3/13/2024 11:45 AM,5400\n1,B,3/13/2024 12:15 PM,3600\n",
		"id,submit,runtime\nA,Fri Mar  1 09:00:00 2024,5400\nB,1.3.2024 09:30,3600\n",
		"# id, submit and runtime, in seconds\nid,submit,runtime\nA,0,5400\nB,1800,3600\nsum,1800,9000\n",
	} {
		assertLines(t, simulateSchedule(t, openTrace(t, content)), "A 0s 1h30m", "B 1h30m 2h30m")
	}
}

// Each format1-*.toml and its .txt schedule were written by the first release, whose trace parsers differ from the
// current parsers.
func TestFormat1RecordingsKeepTheirSchedules(t *testing.T) {
	paths, _ := filepath.Glob("testdata/format1-*.toml")
	if len(paths) == 0 {
		t.Fatal("testdata has no recordings")
	}
	for _, path := range paths {
		var outcomes sim.Outcomes
		_, err := testkit.OpenScenario(t, path).Simulate(t.Context(), sim.Never, &outcomes)
		testkit.RequireNoError(t, err)
		actualSchedule := ""
		for _, outcome := range outcomes {
			actualSchedule += fmt.Sprintln(outcome.Job.ID, outcome.Start.Seconds(), outcome.End.Seconds())
		}
		assertLines(t, []string{actualSchedule}, readTestFile(t, strings.TrimSuffix(filepath.Base(path), "toml")+"txt"))
		// overrides must not fail the digest check
		testkit.OpenScenario(t, path, "machine.nodes=64", "trace.revision=2")
	}
}

func TestDigestDetectsChangesThatAlterTheRun(t *testing.T) {
	original := readTestFile(t, "preceding.swf")
	recording := fmt.Sprintf("format = 2\nrecording.trace_digest = %q\n", openTrace(t, original).Trace.Digest())
	for _, edit := range []struct {
		oldText, newText string
		altersRun        bool
	}{
		{"Version: 2.2", "Note: a comment", false},
		{"MaxProcs: 4", "MaxProcs: 8", true},
		{"-1 60 1", "-1 61 1", true},
		{" 1 100", " 1 200", true},
	} {
		tracePath := writeTempFile(t, "log", strings.Replace(original, edit.oldText, edit.newText, 1))
		path := writeTempFile(t, "recording.toml", recording+"trace.file = '"+tracePath+"'\n")
		for _, settings := range [][]scenarios.Setting{nil, {{Key: "machine.nodes", Value: "2", Source: "--nodes"}}} {
			if _, err := scenarios.Open(path, policies.Builtin(), settings...); (err != nil) != edit.altersRun {
				t.Errorf("%+v with settings %v: error = %v", edit, settings, err)
			}
		}
	}
}
