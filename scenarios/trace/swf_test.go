package trace_test

import (
	"strings"
	"testing"

	"schedlab/internal/testkit"
)

func TestSWFFieldSemantics(t *testing.T) {
	scenario := openTrace(t, `; MaxNodes: 2
; MaxProcs: 8 (batch partition; 12 total)
1 9 -1 2.5 4 -1 -1 -1 -1 -1 1 1 1 -1 -1 -1 -1 -1 ; allocated, not requested
2 3 -1 0   4 -1 -1  2 -1 -1 1 1 1 -1 -1 -1 -1 -1
3 3 -1 50  1 -1 -1  1 40 -1 1 1 1 -1 -1 -1 -1 -1
3 3 -1 20  1 -1 -1  1 40 -1 2 1 1 -1 -1 -1 -1 -1
4 4 -1 -1  1 -1 -1  1 40 -1 5 1 1 -1 -1 -1 -1 -1
5 4 -1 10 -1 -1 -1 -1 40 -1 1 1 1 -1 -1 -1 -1 -1
6 -1 -1 10 1 -1 -1  1 40 -1 1 1 1 -1 -1 -1 -1 -1`)
	assertLines(t, listJobs(t, scenario),
		"2 at 3s: 2 for 0s of 1s", "3 at 3s: 1 for 50s of 40s", "1 at 9s: 4 for 2.5s of 2.5s",
		"1 a negative runtime", "1 no nodes", "1 a negative submit time", "1 a part of a job")
	assertNoticeContains(t, scenario, "limits kill 1 job")
	if scenario.Model.Nodes != 8 {
		t.Errorf("nodes = %d, expected 8 from MaxProcs", scenario.Model.Nodes)
	}
}

func TestSWFNumberAndSeparatorVariants(t *testing.T) {
	line := strings.TrimSpace(formatSWFLine(1, 5, 0, 10, 2, 20))
	for _, variant := range []string{
		"  " + strings.ReplaceAll(line, " ", "   ") + "  ",
		strings.ReplaceAll(line, " ", "\t"),
		strings.ReplaceAll(line, "-1", "-1.00"),
		"+" + strings.Replace(line, " 10 ", " 1e1 ", 1),
		line + ";comment",
		line + " ;comment",
	} {
		scenario := testkit.OpenScenario(t, writeTempFile(t, "a.swf", variant), "trace.format=swf")
		assertLines(t, listJobs(t, scenario), "1 at 5s: 2 for 10s of 20s")
	}
}

func TestSWFTruncatedAtLineEndHasNotice(t *testing.T) {
	const header = "; MaxJobs: 3\n; MaxProcs: 4\n"
	assertNoticeContains(t, openTrace(t, header+formatSWFLine(1, 0, 0, 1, 1, 1)), "3 jobs, and the file ends after 1")
	assertLines(t, openTrace(t, header+formatSWFLine(3, 0, 0, 1, 1, 1)).Notices)
}

func TestDuplicateIDsAreDetectedInAnyOrder(t *testing.T) {
	var traceText strings.Builder
	for id := 1000; id > 0; id-- {
		traceText.WriteString(formatSWFLine(id, 0, 0, 1, 1, 1))
	}
	if jobCount := openTrace(t, traceText.String()).NewWorkload().RemainingCount(); jobCount != 1000 {
		t.Errorf("%d jobs, expected 1000", jobCount)
	}
	for _, id := range []int{1000, 500, 1} {
		path := writeTempFile(t, "a.swf", traceText.String()+formatSWFLine(id, 0, 0, 1, 1, 1))
		assertOpenFails(t, path, "a.swf:1001: duplicate job id")
	}
}

func TestSWFErrors(t *testing.T) {
	line := formatSWFLine(1, 0, 0, 10, 1, 20)
	assertErrors(t, "a.swf", []errorCase{
		{"; MaxProcs: 4\n", "a.swf: there are no jobs"},
		{"; MaxProcs: 1e30\n" + line, "a.swf:1: MaxProcs is 1e+30"},
		{line + formatSWFLine(2, 0, 0, 1, 1, 1) + line, `a.swf:3: duplicate job id "1"`},
		{line + line[:11], "a.swf:2: 5 fields, but SWF has 18"},
		{strings.Replace(line, "\n", " 5\n", 1), "a.swf:1: the line has more than the 18 fields"},
		{line + strings.Replace(line, "10", "NaN", 1), `a.swf:2: field 4: "NaN" is not a number`},
		{strings.Replace(line, "10", "99999999999999999999999", 1), "a.swf:1: the runtime is 1e+23"},
		{formatSWFLine(1, 0, 0, 1, 1<<32+1, 1), "a.swf:1: the number of processors is"},
	})
}
