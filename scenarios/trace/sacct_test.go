package trace_test

import (
	"fmt"
	"strings"
	"testing"

	"schedlab/bench/inputs"
)

var edgeCaseExport = expandTimestamps(`JobID|JobName|Submit|Eligible|Start|End|Elapsed|TimelimitRaw|NNodes|State
7|a|b|@00:00|@00:00|@01:00|@11:00|00:10:00|30|1.50K|CANCELLED by 1000
7.batch|batch|@01:00|@01:00|@01:00|@11:00|00:10:00||1|CANCELLED
8_1|array|@01:00|@05:00|@06:00|@07:00|01:00|UNLIMITED|1|COMPLETED
8_[2-9%2]|array|@01:00|Unknown|Unknown|Unknown|00:00:00|5|1|PENDING
9+1|part|@02:00|@02:00|@02:00|@02:00|00:00:00|Partition_Limit|2|COMPLETED
10|again|@03:00|@03:00|@03:00|@04:00|00:01:00|5|1|NODE_FAIL
10|again|@06:00|@06:00|@08:00|@10:00|00:02:00|5|1|COMPLETED
10|again|@06:00|@06:00|@08:00|@10:00|00:02:00|5|1|COMPLETED
11|gone|@07:00|@07:00|None|@08:00|00:00:00|5|1|CANCELLED by 0
12|gone|@07:00|@07:00|@08:00|@08:00|00:00:00|5|1|CANCELLED
13|open|@09:00|@09:00|@10:00|Unknown|1-00:00:00|2880|1|RUNNING
`)

func TestSacctDelimitedText(t *testing.T) {
	for _, replacer := range []*strings.Replacer{
		strings.NewReplacer(), strings.NewReplacer("\n", "|\n"), strings.NewReplacer("a|b", "a|b", "|", "^~^"),
	} {
		scenario := openTrace(t, replacer.Replace(edgeCaseExport))
		assertLines(t, listJobs(t, scenario),
			"7 at 0s: 1536 for 10m of 30m a|b", "9+1 at 2m: 2 for 0s of 0s part", "10 at 3m: 1 for 1m of 5m again",
			"8_1 at 5m: 1 for 1m of 0s array", "10#2 at 6m: 1 for 2m of 5m again", "13 at 9m: 1 for 1d of 2d open",
			"1 never ran (pending)", "1 a repeat of an earlier record", "2 never ran (cancelled)")
		const expectedSuffix = `skipped as "never ran (cancelled)"`
		if err := scenario.NewUnknownJobError("11"); !strings.HasSuffix(err.Error(), expectedSuffix) {
			t.Errorf("error = %v, expected the suffix %s", err, expectedSuffix)
		}
		assertNoticeContains(t, scenario, "1 job still running")
		assertNoticeContains(t, scenario, "no limit for 2 jobs")
		if formattedEpoch := scenario.Model.Clock.Format(0); formattedEpoch != "Fri 1 Mar 10:00" {
			t.Errorf("time 0 is %s, expected Fri 1 Mar 10:00", formattedEpoch)
		}
	}
}

func TestSacctOrdersEqualSubmitTimesByJobNumber(t *testing.T) {
	exportText := "JobID|Submit|Start|Elapsed|Timelimit|NNodes|State\n"
	for _, id := range []string{"11", "10_11", "9", "10_2"} {
		exportText += id + "|@00:00|@00:00|01:00|01:00|1|COMPLETED\n"
	}
	assertLines(t, listJobs(t, openTrace(t, expandTimestamps(exportText))),
		"9 at 0s: 1 for 1m of 1m", "10_2 at 0s: 1 for 1m of 1m",
		"10_11 at 0s: 1 for 1m of 1m", "11 at 0s: 1 for 1m of 1m")
}

func TestSacctFixedWidthTable(t *testing.T) {
	scenario := openTrace(t, expandTimestamps(`sacct: warning: something
JobID           JobName              Submit               Start ElapsedRaw TimelimitR AllocNodes      State 
------------ ---------- ------------------- ------------------- ---------- ---------- ---------- ---------- 
1             two words @00:00 @01:00         90          2         1K CANCELLED+ 
1.extern         extern @01:00 @01:00         90                    1K  COMPLETED 
2                       @00:30 @01:00          5 Partition+          3 OUT_OF_ME+
`))
	assertLines(t, listJobs(t, scenario), "1 at 0s: 1024 for 1m30s of 2m two words", "2 at 30s: 3 for 5s of 0s")
}

func TestSacctTruncatedNamesHaveNotice(t *testing.T) {
	exportText := strings.Replace(generateTrace(t, inputs.WriteSacctTable, 1), "     u109", "astrophy+", 1)
	assertNoticeContains(t, openTrace(t, exportText), "truncates partition or user names")
}

func TestSacctJSON(t *testing.T) {
	scenario := openTrace(t, `{"meta": {}, "jobs": [
{"job_id": 21, "array": {"job_id": 20, "task_id": {"set": true, "infinite": false, "number": 0}}, "allocation_nodes": 2,
 "state": {"current": ["TIMEOUT", "REQUEUED"]}, "steps": [{"time": {"elapsed": 1}}],
 "tres": {"allocated": [{"type": "mem", "count": 64000}, {"type": "gres", "name": "gpu", "count": 4}]},
 "time": {"submission": 1700000000, "eligible": 1700000010, "start": 1700000020, "end": 1700000080, "elapsed": 60,
          "limit": {"set": true, "infinite": false, "number": 1}}},
{"job_id": 23, "array": {"job_id": 0, "task_id": null}, "het": {"job_id": 22, "job_offset": 1}, "allocation_nodes": 1,
 "state": {"current": "RUNNING"},
 "time": {"submission": 1700000030, "eligible": 0, "start": 1700000040, "end": 0,
          "limit": {"set": false, "infinite": true, "number": 0}}},
{"job_id": 24, "allocation_nodes": 0, "state": {"current": ["PENDING"]},
 "time": {"submission": 1700000100, "start": 0, "end": 0, "limit": 5}}
], "errors": []}`)
	assertLines(t, listJobs(t, scenario),
		"20_0 at 10s: 2 for 1m of 1m", "22+1 at 30s: 1 for 1m of 0s", "1 never ran (pending)")
	assertNoticeContains(t, scenario, "memory, GPUs")
}

func TestLaterExportSuppliesTheOutcomeOfARunningJob(t *testing.T) {
	laterRecord := expandTimestamps("2|cpu|high|@20:00|@20:00|@35:00|20:00|1|2|FAILED|9000\n")
	log := openTrace(t, qosExport+laterRecord, "trace.partition=cpu", "machine.nodes=4").Trace
	actualOutcomes := []string{fmt.Sprint(log.FindRecordedOutcome("2")), fmt.Sprint(log.FindRecordedOutcome("2#2"))}
	assertLines(t, actualOutcomes, "{NODE_FAIL 2#2}", "{FAILED }")
}

func TestSacctErrors(t *testing.T) {
	const (
		header = "JobID|Submit|Start|End|NNodes|State\n"
		times  = "|2024-03-01T10:00:00|2024-03-01T10:00:00|2024-03-01T11:00:00|"
	)
	fixedWidthTable := generateTrace(t, inputs.WriteSacctTable, 2)
	jsonExport := generateTrace(t, inputs.WriteSacctJSON, 3)
	assertErrors(t, "log", []errorCase{
		{
			"JobID|JobName|State\n1|a|FAILED\n",
			"log:1: the header of this sacct export is missing the columns Submit, Start, End (or ElapsedRaw), NNodes",
		},
		{header + "1" + times + "1|COMPLETED\n2" + times[:30], "log:3: 3 cells, but the header has 6"},
		{header + "1" + times + "1|COMPL", `log:2: State: "COMPL" is not a state`},
		{header + "1" + times + "many|FAILED\n", `log:2: NNodes: "many" is not a count`},
		{header + "1|Ystday 10:00" + times[20:] + "1|FAILED\n", "log:2: Submit: "},
		{header + "1" + strings.Replace(times, "T11", "T09", 1) + "1|FAILED\n", "log:2: the job ends before it starts"},
		{header + "1" + strings.Replace(times, "T11", "T24", 1) + "1|FAILED\n", "log:2: End: "},
		{header + "1" + strings.Replace(times, "03-01", "02-30", 1) + "1|FAILED\n", "log:2: Submit: "},
		{header + "1.0" + times + "1|COMPLETED\n", "log: every JobID has a dot"},
		{"1" + times + "1|COMPLETED\n", "Export the log, with its header"},
		{strings.TrimSuffix(fixedWidthTable, "TED \n"), "log:4: the line ends within cell 9"},
		{strings.TrimSuffix(jsonExport, "\n],\"errors\":[],\"warnings\":[]}\n"), "log:4: the JSON ends unexpectedly"},
		{strings.Replace(jsonExport, `"errors":[]`, "\"errors\":[\n{}]", 1), "log:6: sacct reports an error"},
	})
}
