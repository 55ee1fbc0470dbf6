package trace_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schedlab/internal/hostlist"
	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/sim"
)

// recordingsDirectory contains exports from a real Slurm installation.
const recordingsDirectory = "../../policies/slurm/testdata/recordings"

// startRecorder is a sim.Sink that stores the first start event of each job.
type startRecorder map[string]sim.Event

func (startRecorder) RecordSpan(sim.Span) {}

func (r startRecorder) RecordEvent(event sim.Event) {
	if event.Job != nil && event.IsStart() && r[event.Job.ID].Job == nil {
		r[event.Job.ID] = event
	}
}

// assertReplaysExactly checks that each job of log, which is in the format of sacct -P, starts at its recorded time
// on its recorded nodes.
func assertReplaysExactly(t *testing.T, scenario *scenarios.Scenario, log string) {
	t.Helper()
	startEvents := startRecorder{}
	run, err := scenario.StartRun(startEvents)
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, run.RunUntil(t.Context(), sim.Never))
	runCounts := map[string]int{}
	for _, line := range strings.Split(strings.TrimSpace(log), "\n")[1:] {
		cells := strings.Split(line, "|")
		id, expectedHosts := cells[0], cells[len(cells)-2]
		runCounts[id]++
		if runCounts[id] > 1 {
			id += fmt.Sprint("#", runCounts[id])
		}
		startEvent := startEvents[id]
		var hosts []string
		for node := range startEvent.Lanes.All() {
			hosts = append(hosts, scenario.Model.Site.Nodes[node].Name)
		}
		if startEvent.Job == nil || startEvent.At != startEvent.Job.TraceRecord.Start ||
			hostlist.Compress(hosts) != expectedHosts {
			t.Errorf("job %s starts at %v on %v, expected its recorded start on %s", id, startEvent.At, hosts,
				expectedHosts)
		}
	}
}

func TestRecordedReplaysRealExportsOnTheirNodes(t *testing.T) {
	paths, _ := filepath.Glob(recordingsDirectory + "/*/sacct.txt")
	if len(paths) == 0 {
		t.Fatal("no exports in " + recordingsDirectory)
	}
	for _, textPath := range paths {
		log, err := os.ReadFile(textPath)
		testkit.RequireNoError(t, err)
		directory := filepath.Dir(textPath)
		exportPaths, _ := filepath.Glob(directory + "/sacct.*")
		for _, path := range exportPaths {
			t.Run(filepath.Base(directory)+"/"+filepath.Base(path), func(t *testing.T) {
				inferredScenario := testkit.OpenScenario(t, path, "policy=recorded")
				assertNoticeContains(t, inferredScenario, "inferred from the log's NodeList")
				assertReplaysExactly(t, inferredScenario, string(log))
				declaredScenario := testkit.OpenScenario(t, path, "policy=recorded",
					"machine.slurm_conf="+directory+"/slurm.conf")
				assertReplaysExactly(t, declaredScenario, string(log))
			})
		}
	}
}

func TestSuspensionIsReplayedWithoutNodeList(t *testing.T) {
	log := expandTimestamps(`JobID|Submit|Start|End|Elapsed|Suspended|NNodes|State
1|@00:00|@00:00|@30:00|00:20:00|00:10:00|4|COMPLETED
2|@05:00|@05:00|@15:00|00:10:00|00:00:00|4|COMPLETED
`)
	scenario := openTrace(t, log, "policy=recorded")
	assertNoticeContains(t, scenario, "its peak usage, 4 nodes")
	assertLines(t, simulateSchedule(t, scenario), "1 0s 30m", "2 5m 15m")
	assertNoticeContains(t, openTrace(t, log, "trace.revision=1"), "its peak usage, 8 nodes")
}

func TestInvalidSiteColumns(t *testing.T) {
	const header = "JobID|Submit|Start|End|NNodes|NodeList|AllocTRES\n"
	assertErrors(t, "log", []errorCase{
		{expandTimestamps(header + "1|@00:00|@00:00|@01:00|2|n[1-|cpu=2\n"), "log:2: job 1: NodeList"},
		{expandTimestamps(header + "1|@00:00|@00:00|@01:00|1|n1|cpu=many\n"), `"cpu=many" is not a resource`},
		{expandTimestamps(header + "1|@00:00|@00:00|@01:00|1|n1|node=1\n2|@00:00|@00:00|@01:00|1|n1|node=1\n"),
			"share nodes, but it does not record their CPUs; export NodeList, NCPUS"},
		{expandTimestamps("JobID|Submit|Start|End|NNodes|NCPUS\n" +
			"1|@00:00|@00:00|@01:00|1|8\n2|@00:00|@00:00|@01:00|1|2\n"),
			"but not the nodes that they shared; export NodeList"},
		{`{"jobs": [{"job_id": 1, "job_state": ["PENDING"]}]}`, "--slurm-conf"},
	})
}

func TestQueuePlanEqualsSqueueStart(t *testing.T) {
	directory := recordingsDirectory + "/mix-shared-2/"
	scenario := testkit.OpenScenario(t, directory+"squeue.json.gz", "machine.slurm_conf="+directory+"slurm.conf")
	run, err := scenario.StartRun(nil)
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, run.RunUntil(t.Context(), 0))
	table, err := os.ReadFile(directory + "squeue-start.txt")
	testkit.RequireNoError(t, err)
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		cells := strings.Fields(line)
		clock := scenario.Model.Clock
		expectedStart, err := clock.Parse(cells[5])
		testkit.RequireNoError(t, err)
		reasonText := clock.FormatReason(run.BuildSnapshot(cells[0]).Selected.Reason)
		if !strings.Contains(reasonText.Text, "reserved for "+clock.Format(expectedStart)+",") ||
			reasonText.SlurmName != strings.Trim(cells[8], "(),") {
			t.Errorf("job %s: %s (%s), expected %s", cells[0], reasonText.Text, reasonText.SlurmName, line)
		}
	}
}

func TestQueueExpandsArraysAndPreservesDependencies(t *testing.T) {
	const queue = `{"last_update": 1700000600, "jobs": [
{"job_id": 1, "job_state": "RUNNING", "start_time": 1700000000, "time_limit": 20, "nodes": "n1", "cpus": 1},
{"job_id": 2, "job_state": "PENDING", "time_limit": 5,
 "dependency": "afterok:1(unfulfilled),afterok:99(unfulfilled)"},
{"job_id": 3, "job_state": "PENDING", "time_limit": 1, "array_job_id": 3, "array_task_string": "4-5%1"},
{"job_id": 4, "job_state": ["COMPLETED"]}]}`
	confPath := writeTempFile(t, "slurm.conf", "NodeName=n[1-4]\nPartitionName=all Nodes=ALL Default=YES\n")
	scenario := openTrace(t, queue, "machine.slurm_conf="+confPath, "policy=easy")
	assertLines(t, simulateSchedule(t, scenario), "1 0s 10m", "2 10m 15m", "3_4 0s 1m", "3_5 1m 2m")
}

func FuzzSlurmExports(f *testing.F) {
	f.Add(expandTimestamps("JobID|Partition|Submit|Start|End|Suspended|NNodes|AllocTRES|NodeList\n" +
		"1|a|@00:00|@00:00|@09:00|1:00|2|cpu=3,mem=1G,gres/gpu:t=1|n[1-2]\n2|b|@00:00|@01:00|@02:00||1|cpu=1|n1\n"))
	f.Add(`{"jobs": [{"job_id": 1, "job_state": "RUNNING", "nodes": "n1", "cpus": 2, "time_limit": 5},
{"job_id": 2, "job_state": "PENDING", "array_job_id": 2, "array_task_string": "1-3",
 "dependency": "afterok:1"}]}`)
	const site = "NodeName=n[1-2] CPUs=4 RealMemory=4000\n" +
		"PartitionName=a Nodes=ALL Default=YES\nPartitionName=b Nodes=n1"
	f.Fuzz(func(t *testing.T, content string) {
		path := writeTempFile(t, "log", content)
		for _, settings := range [][]scenarios.Setting{nil, {{Key: "machine.slurm_conf_text", Value: site}}} {
			if scenario, err := scenarios.Open(path, policies.Builtin(), settings...); err == nil {
				_, err = scenario.Simulate(t.Context(), sim.Hour, nil)
				testkit.RequireNoError(t, err)
			}
		}
	})
}
