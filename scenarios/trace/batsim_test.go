package trace_test

import (
	"strings"
	"testing"

	"schedlab/bench/inputs"
)

func TestBatsimSequenceProfiles(t *testing.T) {
	scenario := openTrace(t, `{"profiles": {
		"a": {"type": "delay", "delay": 1.5}, "unused": {"type": "parallel", "cpu": [1]},
		"both": {"type": "composed", "seq": ["a", "b", "a"], "repeat": 2}, "b": {"type": "DelayProfile", "delay": 4}},
		"jobs": [
			{"id": 1, "subtime": 2, "res": 2, "walltime": -1, "profile": "both"},
			{"id": "\u0078", "subtime": 0, "res": 1, "walltime": 9, "profile": "b"}],
		"nb_res": 3}`)
	assertLines(t, listJobs(t, scenario), "x at 0s: 1 for 4s of 9s", "1 at 2s: 2 for 14s of 0s")
}

func TestBatsimProfileNameMayBeInvalidUTF8(t *testing.T) {
	traceText := strings.ReplaceAll(formatWorkload("1", "0"), `"p"`, "\"caf\xe9\"")
	assertLines(t, listJobs(t, openTrace(t, traceText)), "1 at 0s: 1 for 1s of 0s")
}

func TestJobTable(t *testing.T) {
	const header = "allocated_resources,job_id,workload_name,submission_time,waiting_time,execution_time,final_state"
	scenario := openTrace(t, header+`
3 0-1 1,1,w0,0,5,10,COMPLETED_SUCCESSFULLY
,2,w0,1,,,REJECTED
2,1,w1,2,0,,RUNNING
`)
	assertLines(t, listJobs(t, scenario),
		"1 at 0s: 3 for 10s of 0s", "w1!1 at 2s: 1 for 13s of 0s", "1 never ran (rejected)")
}

func TestBatsimErrors(t *testing.T) {
	const (
		prefix = "{\"nb_res\": 4,\n\"jobs\": [\n"
		job    = `{"id": 1, "subtime": 0, "res": 1, "profile": "p"}`
	)
	largeWorkload := generateTrace(t, inputs.WriteBatsim, 5000)
	assertErrors(t, "log", []errorCase{
		{prefix + job + ",\n" + job + "]}", `log:4: job "1": duplicate job id`},
		{prefix + job + `], "profiles": {}}`, `log:3: job "1": there is no profile "p"`},
		{prefix + job + `], "profiles": {"p": {"type": "composed", "seq": ["p"]}}}`, "contains itself"},
		{prefix + job + `], "profiles": {"p": {"type": "parallel"}}}`, "depends on Batsim's platform"},
		{prefix + `{"id": 1,` + "\n" + `"res": "two"}]}`, "log:4: res: expected a number"},
		{prefix + `{"id": 1, "res": 1, "profile": "p"}]}`, `log:3: job "1": subtime, a res above 0 and profile are`},
		{prefix + job + "\n\n" + job + "]}", "log:5: profile: invalid character '{'"},
		{prefix + job + "]}\n\n{}", "log:5: unexpected text after the end"},
		// These errors are located beyond the decoder's first buffer.
		{strings.Replace(largeWorkload, `{"id":4000,`, `{"id":4000;`, 1), "log:4001: id: invalid character ';'"},
		{strings.Replace(largeWorkload, `{"id":4000,`, `{"id":3999,`, 1), `log:4001: job "3999": duplicate job id`},
		{"job_id,submission_time\n1,0\n", "log:1: the job table is missing the columns starting_time"},
	})
}
