package trace_test

import (
	"fmt"
	"strings"
	"testing"

	"schedlab/internal/testkit"
)

var partitionedExport = expandTimestamps(`JobID|Partition|Submit|Start|End|Timelimit|NNodes|NCPUS
1|cpu|@00:00|@00:00|@10:00|20:00|1|8
2|cpu|@00:00|@00:00|@10:00|20:00|1|2
3|gpu|@00:00|@00:00|@05:00|20:00|1|8
4|gpu|@01:00|@05:00|@10:00|20:00|1|8
5|cpu|@06:00|@10:00|@11:00|20:00|2|16
`)

var qosExport = expandTimestamps(`JobID|Partition|QOS|Submit|Start|End|Timelimit|NNodes|NCPUS|State|Priority
1|cpu|normal|@00:00|@00:00|@10:00|20:00|1|8|COMPLETED|1000
2|cpu|high|@01:00|@10:00|@20:00|20:00|1|8|NODE_FAIL|2000
2|cpu|high|@20:00|@20:00|Unknown|20:00|1|2|RUNNING|9000
3_0|gpu|low|@30:00|@29:00|@40:00|20:00|1|8|COMPLETED|
3_1|gpu|low|@30:00|@40:00|@50:00|20:00|1|8|COMPLETED|5
`)

func TestPartitionFilterAndPool(t *testing.T) {
	assertLines(t, listJobs(t, openTrace(t, partitionedExport, "trace.partition=gpu")),
		"3 at 0s: 1 for 5m of 20m", "4 at 1m: 1 for 5m of 20m", "3 in another partition")
	assertLines(t, simulateSchedule(t, openTrace(t, partitionedExport, "trace.partitions=pool", "machine.nodes=4")),
		"1 0s 10m", "2 0s 10m", "3 0s 5m", "4 1m 6m", "5 6m 7m")
}

func TestPartitionsAsNodeTypes(t *testing.T) {
	const typesSetting = "trace.partitions=types"
	assertNoticeContains(t, openTrace(t, partitionedExport, typesSetting), "cpu 2 nodes, gpu 1 node")

	scenario := openTrace(t, partitionedExport, typesSetting,
		`machine.type=[{name="gpu",nodes=1},{name="cpu",nodes=3}]`)
	assertLines(t, simulateSchedule(t, scenario), "1 0s 10m", "2 0s 10m", "3 0s 5m", "4 5m 10m", "5 10m 11m")

	scenario = openTrace(t, partitionedExport, typesSetting, "policy=recorded",
		`machine.type=[{name="gpu",nodes=3},{name="cpu",nodes=1}]`)
	assertNoticeContains(t, scenario, "1 more than cpu has")
}

func TestCPUsPerNodeChangesTheUnit(t *testing.T) {
	assertNoticeContains(t, openTrace(t, partitionedExport, "trace.partition=cpu", "machine.nodes=4"),
		"trace.cpus_per_node=8")
	scenario := openTrace(t, partitionedExport, "trace.partitions=pool", "trace.cpus_per_node=8", "machine.nodes=3")
	assertLines(t, simulateSchedule(t, scenario), "1 0s 10m", "2 0s 10m", "3 0s 5m", "4 5m 10m", "5 10m 11m")
	run, err := scenario.StartRun(nil)
	testkit.RequireNoError(t, err)
	if layout := run.Machine.Layout(); layout.Lanes != 24 || layout.Unit != "CPU" {
		t.Errorf("layout = %+v, expected 24 CPUs", layout)
	}
}

func TestTimeWindowCarriesOverActiveJobs(t *testing.T) {
	traceText := formatSWFLine(1, 0, 0, 10, 1, 10) + formatSWFLine(2, 1, 0, 99, 3, 200) +
		formatSWFLine(3, 2, 98, 5, 2, 5) +
		formatSWFLine(4, 60, 45, 5, 4, 5) + formatSWFLine(5, 70, 40, 1, 1, 1)
	// If job 2 were not already running, sjf would start job 3 first.
	scenario := openTrace(t, traceText, "machine.nodes=4", "policy=sjf", "trace.from=50", "trace.first=1")
	assertLines(t, listJobs(t, scenario),
		"2 at 50s: 3 for 50s of 2m31s", "3 at 50s: 2 for 5s of 5s", "4 at 1m: 4 for 5s of 5s")
	assertLines(t, simulateSchedule(t, scenario), "2 50s 1m40s", "3 1m40s 1m45s", "4 1m45s 1m50s")
	if meanWait := testkit.MeasureMetric(t, scenario, "mean_wait"); meanWait != 45 {
		t.Errorf("mean_wait = %g, expected 45, the wait of job 4 alone", meanWait)
	}
	if utilization := testkit.MeasureMetric(t, scenario, "utilization"); utilization != 0.75 {
		t.Errorf("utilization = %g, expected 0.75, from all three jobs", utilization)
	}
	assertLines(t, listJobs(t, openTrace(t, traceText, "trace.from=50", "trace.until=70", "trace.compress=10")),
		"2 at 5s: 3 for 50s of 2m31s", "3 at 5s: 2 for 5s of 5s", "4 at 6s: 4 for 5s of 5s")
}

func TestDatesAreRelativeToTheMachineEpoch(t *testing.T) {
	scenario := openTrace(t, partitionedExport,
		"trace.partition=gpu", "machine.epoch=2024-03-01", expandTimestamps("trace.from=@00:30"))
	assertLines(t, listJobs(t, scenario),
		"3 at 10h30s: 1 for 4m30s of 19m30s", "4 at 10h1m: 1 for 5m of 20m", "1 in another partition")
}

func TestTimeWindowMayStartBeforeTheFirstJob(t *testing.T) {
	assertLines(t, listJobs(t, openTrace(t, partitionedExport, "trace.partition=gpu", "trace.from=2024-03-01")),
		"3 at 0s: 1 for 5m of 20m", "4 at 1m: 1 for 5m of 20m", "3 in another partition")
}

func TestPriorityOption(t *testing.T) {
	for setting, expectedPriorities := range map[string]string{
		"seed=1":                         "1 1 1 1 1",
		"trace.priority=logged":          "1000 2000 9000 1 5",
		"trace.priority={high=10,low=0}": "1 10 10 0 0",
	} {
		scenario := openTrace(t, qosExport, "trace.partitions=types", setting)
		var actualPriorities []string
		for _, id := range []string{"1", "2", "2#2", "3_0", "3_1"} {
			job, _ := scenario.FindJob(id)
			actualPriorities = append(actualPriorities, fmt.Sprint(job.Priority))
		}
		assertLines(t, actualPriorities, strings.Fields(expectedPriorities)...)
	}
	assertNoticeContains(t, openTrace(t, qosExport, "trace.partition=cpu", "machine.nodes=4"),
		"the jobs of normal, high have priority 1")
	assertNoticeContains(t, openTrace(t, qosExport, "trace.partition=cpu", "machine.nodes=4", "trace.priority.high=5"),
		"the jobs of normal have priority 1")
}

func TestNoticesCountOnlySelectedJobs(t *testing.T) {
	scenario := openTrace(t, qosExport, "trace.partition=cpu", "machine.nodes=4")
	assertNoticeContains(t, scenario, "1 job still running")
	assertNoticeContains(t, scenario, "1 job on part of a node")
	assertLines(t, openTrace(t, qosExport, "trace.partition=gpu", "machine.nodes=1").Notices,
		"the log has 1 job starting before being submitted, as when daylight saving time ends; "+
			"that counts as no wait, unless trace.timezone resolves it")
	assertLines(t, openTrace(t, qosExport, "trace.partitions=pool", "machine.nodes=1", "trace.first=1").Notices)
}
