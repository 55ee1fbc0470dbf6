//go:build unix

package main

import (
	"slices"
	"strings"
)

const fairShareSlurm = "slurm:PriorityWeightFairshare=10000"

// The causes of growth that the manual explains.
const (
	causeRankAll       = "each pass ranks all active jobs"
	causeDistinct      = "each pass tests the distinct requests or users"
	causeAllCPUs       = "each event changes the time slices of all running processes"
	causeCompression   = "each early end moves all reservations"
	causeBackfillCycle = "each backfill cycle plans the queue, up to bf_max_job_test jobs"
	causeReleases      = "each start and end shifts the sorted list of planned ends"
	causePeriods       = "each change of period tests all waiting jobs"
	causeSuspended     = "each pass tests all suspended jobs, and the jobs that they exclude"
	causeScript        = "the script visits all queued jobs in each pass"
	causeLocks         = "each start and end of a lock rebuilds the pools of all locks"
	causeFairTree      = "Fair Tree ranks all users in each period"
	causeAllFlows      = "each pass sets the rate of all flows"
	causeFlowNetwork   = "each pass solves a flow over all tasks and workers"
)

func listGrowthCases() []growthCase {
	return slices.Concat(listBatchGrowthCases(), listModelGrowthCases(), listReaderGrowthCases(), toolGrowthCases)
}

func listBatchGrowthCases() []growthCase {
	sharedNodePolicies := strings.Fields("fcfs easy kube borg kube:score=fgd drf")
	slurm := []string{"slurm"}
	trainingPolicies := strings.Fields("srtf srsf tiresias")
	otherPolicies := strings.Fields("sjf elastic elastic-gain steal-random steal-strict one-controller")
	return []growthCase{
		{command: "run ^batch-stream:N", size: 3000, policies: listPolicyNames("batch")},
		{command: "run ^batch-stream:N", size: 2000, policies: []string{"examples/policies/easy.star"}},
		{command: "run #jobs.swf:N", size: 20_000, policies: []string{"recorded"}},
		{command: "run ^batch-overloaded:N", size: 100_000, policies: []string{"fcfs"}},
		{command: "run ^batch-burst:N", size: 10_000, policies: []string{"easy"}},
		{command: "run ^batch-burst:N", size: 2000, policies: []string{"pdc", "examples/policies/easy.star"}},
		{command: "run ^batch-burst:N", size: 200, policies: []string{"conservative"}, knownCause: causeCompression},
		{command: "run ^batch-burst:N", size: 1000, policies: otherPolicies},
		{command: "run ^batch-burst:N", size: 300, policies: slurm, knownCause: causeBackfillCycle},
		{command: "run ^shared-burst:N", size: 300, policies: slurm, knownCause: causeBackfillCycle},
		{command: "run ^shared-unique:N", size: 300, policies: slurm, knownCause: causeBackfillCycle},
		{command: "run ^shared-wide:N", size: 2000, policies: slurm},
		{
			command: "run ^batch-wide:N", size: 5000, knownCause: causeReleases,
			policies: append(strings.Fields("easy conservative slurm"), otherPolicies...),
		},
		{command: "run ^batch-locks:N", size: 90, knownCause: causeLocks},
		{command: "run ^batch-holds:N", size: 5000},
		{command: "run ^batch-cancels:N", size: 5000},
		{command: "run ^batch-submits:N", size: 5000},
		{command: "run ^batch-failures:N", size: 5000},
		{command: "run ^batch-entries:N", size: 5000},
		{command: "run ^batch-think:N", size: 4000},
		{command: "run ^batch-resizes:N", size: 4000},
		{command: "run ^batch-singletons:N", size: 4000, policies: strings.Fields("easy slurm")},
		{command: "run ^batch-arrays:N", size: 4000, policies: strings.Fields("easy slurm")},
		{command: "run ^batch-types:N", size: 5000, policies: strings.Fields("easy pdc")},
		{command: "run ^batch-periods:N", size: 2000, knownCause: causePeriods},
		{command: "run ^batch-priorities:N", size: 5000, policies: []string{"easy:order=priority,preempt=requeue"}},
		{
			command: "run ^batch-priorities:N", size: 500, policies: []string{"easy:order=priority,preempt=suspend"},
			knownCause: causeSuspended,
		},
		{
			command: "run ^batch-burst:N", size: 200, policies: []string{"examples/policies/priority.star"},
			knownCause: causeScript,
		},
		{command: "run ^shared-models:N", size: 2000, policies: strings.Fields("easy kube")},
		{command: "run ^batch-users:N", size: 5000, policies: []string{fairShareSlurm}, knownCause: causeFairTree},
		{command: "run ^batch-users:N", size: 20_000, policies: []string{"drf"}},
		{command: "run ^shared-burst:N", size: 500, policies: sharedNodePolicies},
		{command: "run ^shared-burst:N", size: 200, policies: trainingPolicies, knownCause: causeRankAll},
		{command: "run ^shared-wide:N", size: 1000, policies: trainingPolicies, knownCause: causeRankAll},
		{command: "run ^shared-wide:N", size: 2000, policies: sharedNodePolicies},
		{command: "run ^shared-unique:N", size: 300, policies: sharedNodePolicies, knownCause: causeDistinct},
	}
}

// listModelGrowthCases returns the cases of the machines other than batch.
func listModelGrowthCases() []growthCase {
	tasksPolicies := listPolicyNames("tasks", "quincy", "hopper")
	quincy, hopper := []string{"quincy"}, []string{"hopper"}
	timesharePolicies := listPolicyNames("timeshare")
	cpuPolicies := append(listPolicyNames("cpu"),
		"priority:aging=5", "priority:aging=5,preemptive=true", "mlfq:boost=50")
	networkPolicies := listPolicyNames("network")
	return []growthCase{
		{command: "run ^tasks-stream:N", size: 3000, policies: tasksPolicies},
		{command: "run ^tasks-burst:N", size: 2000, policies: tasksPolicies},
		{command: "run ^tasks-wide:N", size: 2000, policies: tasksPolicies},
		{command: "run ^tasks-large-jobs:N", size: 2000, policies: tasksPolicies},
		{command: "run ^tasks-stream:N", size: 300, policies: slices.Concat(quincy, hopper)},
		{command: "run ^tasks-burst:N", size: 1000, policies: hopper},
		{command: "run ^tasks-wide:N", size: 500, policies: hopper},
		{command: "run ^tasks-wide:N", size: 200, policies: quincy, knownCause: causeFlowNetwork},
		{command: "run ^tasks-cancels:N", size: 2000, policies: strings.Fields("central sparrow omega fair hopper")},
		{command: "run ^timeshare-stream:N", size: 500, policies: timesharePolicies},
		{command: "run ^timeshare-burst:N", size: 1000, policies: timesharePolicies},
		{command: "run ^timeshare-wide:N", size: 1000, policies: timesharePolicies},
		{command: "run ^timeshare-cancels:N", size: 4000},
		{command: "run ^cpu-stream:N", size: 10_000, policies: cpuPolicies},
		{command: "run ^cpu-burst:N", size: 5000, policies: cpuPolicies},
		{command: "run ^cpu-wide:N", size: 2000, policies: strings.Fields("fcfs rr")},
		{command: "run ^cpu-wide:N", size: 2000, policies: []string{"cfs"}, knownCause: causeAllCPUs},
		{command: "run ^cpu-cancels:N", size: 5000, policies: strings.Fields("rr sjf mlfq lottery cfs eevdf")},
		{command: "run ^network-stream:N", size: 500, policies: networkPolicies},
		{command: "run ^network-burst:N", size: 50, policies: networkPolicies, knownCause: causeAllFlows},
		{command: "run ^network-wide:N", size: 100, policies: networkPolicies, knownCause: causeAllFlows},
	}
}

// toolGrowthCases are the cases of the commands other than run, and of the exports.
var toolGrowthCases = []growthCase{
	{command: "check ^batch-expectations:N", size: 5000},
	{command: "why ^batch-chain:N last", size: 5000},
	{command: "describe ^batch-users:N", size: 20_000},
	{command: "diff ^batch-users:N --policy fcfs --policy easy", size: 10_000},
	{command: "compare ^batch-stream:N --policy fcfs --policy easy --seeds 2", size: 5000},
	{command: "shrink ^batch-stream:N --policy fcfs --while idle", size: 5000},
	{command: "run ^batch-users:N --jobs /dev/null", size: 10_000},
	{command: "run ^batch-users:N --swf /dev/null", size: 10_000},
	{command: "run ^batch-users:N --gantt /dev/null", size: 10_000},
	{command: "run ^batch-users:N --trace /dev/null", size: 10_000},
	{command: "run ^batch-users:N --report /dev/null", size: 10_000},
	{command: "run ^tasks-burst:N --report /dev/null", size: 3000},
	{command: "run ^cpu-burst:N --policy rr --report /dev/null", size: 3000},
	{command: "run ^shared-wide:N --policy kube --gantt /dev/null", size: 2000},
	{command: "why ^tasks-burst:N 1000", size: 3000},
	{command: "why ^cpu-burst:N 1000 --policy sjf", size: 3000},
	{command: "frame ^batch-holds:N --at 100000d", size: 3000},
	{command: "frame ^tasks-large-jobs:N --at 100000d", size: 5000},
	{command: "frame ^batch-burst:N --policy pdc", size: 10_000},
	{command: "frame ^batch-stream:N --at 100000d", size: 10_000},
	{command: "frame ^shared-wide:N --policy kube --at 2h", size: 5000},
	{command: "frame ^tasks-burst:N --at 100000d", size: 5000},
	{command: "frame ^timeshare-burst:N --at 100000d", size: 1000},
	{command: "frame ^cpu-burst:N --policy rr --at 100000d", size: 5000},
	{command: "frame ^network-stream:N --at 100000d", size: 500},
}
