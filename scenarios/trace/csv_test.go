package trace_test

import (
	"testing"

	"schedlab/internal/testkit"
)

func TestSheetRowsAreJobs(t *testing.T) {
	path := writeTempFile(t, "week 3.csv", `Week 3;;;;;;
;;;;;;
ID; Submit ;Class;Nodes;Runtime;After;Notes
A;;big;;2,5;;"goes first; alone"
B;1;;1W;1m;;
C;1;big;1;;A, B;
;;;;;;
`)
	scenario := testkit.ParseScenario(t, `
machine.type = [{name = "T", nodes = 2}, {name = "W", nodes = 1}]
class.big = {nodes = 3, runtime = 7}
trace.file = '`+path+`'`)
	assertLines(t, simulateSchedule(t, scenario), "A 0s 2.5s", "B 2.5s 1m2.5s", "C 1m2.5s 1m9.5s")
}

func TestSheetIDSynonymsAndTwoPartTimes(t *testing.T) {
	for _, idName := range []string{"Job ID", "JobID", "job", "Job #"} {
		sheetText := idName + ",Submit,Runtime,Limit\nA,0:00,0:25,1:00:00\nB,0,1:30,0:02:00\n"
		scenario := openTrace(t, sheetText, "machine.nodes=1")
		assertLines(t, listJobs(t, scenario), "A at 0s: 1 for 25s of 1h", "B at 0s: 1 for 1m30s of 2m")
		assertLines(t, scenario.Notices,
			"the column Runtime is read as minutes and seconds, so 0:25 is 25s; "+
				"for hours and minutes, name it \"Runtime (hh:mm)\"")
	}
}

func TestSheetErrors(t *testing.T) {
	assertErrors(t, "log", []errorCase{
		{"id,runtime,limt\nA,1,2\n", `log:1: unknown key "limt" (did you mean "limit"?)`},
		{"title\n\nid,runtime\nA,1\n\nB,soon\n", `log:6: runtime: "soon" is not a time`},
		{"id,runtime,limit\nA,1,2\nB,1", "log:3: 2 cells, but the header has 3"},
		{"id,runtime\n\"A,1\nB,2\n", "log:2: extraneous or missing"},
		{"id;runtime\nA;1.500\n", `log:2: runtime: "1.500" could be 1500 or a fraction`},
		{"id,runtime,after\nA,1,B\nB,1,A\n", "dependency cycle"},
		{"id,runtime\nA,1:30\nB,26:00:00\n", `log:3: runtime: 1:30 is ambiguous next to 26:00:00`},
		{"id,runtime,limit\nA,1:30,26:00:00\n", `log:2: runtime: 1:30 is ambiguous next to 26:00:00`},
		{"id,runtime,duration\nA,1,2\n", `log:1: runtime is specified twice, by the columns "runtime" and "duration"`},
		{"submit,runtime\n1/2/2024 9:00,5\n", `log:2: submit: "1/2/2024 9:00" is ambiguous`},
		{"submit,runtime\n2024-03-01,5\n7,5\n", `log:3: some submit times are dates and others are not`},
		{"id,runtime,after\nA,1,Z\n", `there is no job "Z"`},
	})
}
