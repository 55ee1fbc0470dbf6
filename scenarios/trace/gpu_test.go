package trace_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/sim/batch"
)

const (
	podHeader = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,creation_time,deletion_time\n"
	podList   = podHeader + "a,1500,1024,1,460,T4|P100,10,70\nb,4000,2048,2,1000,,20,\nc,500,0,0,0,,5,6\n"

	trainingHeader = "job_id,submission_time,duration,num_gpu\n"
	trainingList   = trainingHeader + "x,0,100,12\ny,5,10.5,1\nz,6,1,0\nTotal,11,111.5,13\n"
)

const gpuMachine = `machine={nodes=4,cpus=16,memory="64G",gpus=2,gpu_model="T4"}`

// listRequests returns a line for each job of scenario, with its resources.
func listRequests(t *testing.T, scenario *scenarios.Scenario) (lines []string) {
	t.Helper()
	var job sim.Job
	for workload := scenario.NewWorkload(); workload.PeekSubmitTime() != sim.Never; {
		testkit.RequireNoError(t, workload.ReadJob(&job))
		request := job.Detail.(*batch.Detail).Resources
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s at %v for %v: %d × %v %s",
			job.ID, job.Submit, job.Runtime, request.CountTasks(job.Nodes), request.PerTask, request.GPUModels)))
	}
	return lines
}

func TestPodListParsesRequestsAndTimes(t *testing.T) {
	assertLines(t, listRequests(t, openTrace(t, podList, gpuMachine)),
		"c at 5s for 1s: 1 × 0.5 CPUs",
		"a at 10s for 1m: 1 × 1.5 CPUs, 1G, 0.46 GPUs T4|P100",
		"b at 20s for never: 1 × 4 CPUs, 2G, 2 GPUs")
	listWithoutTimes := "Name;CPU_milli;memory_mib;num_gpu;gpu_milli\r\np;1000;512;1;1000\r\n"
	assertLines(t, listRequests(t, openTrace(t, listWithoutTimes, gpuMachine)),
		"p at 0s for never: 1 × 1 CPU, 512M, 1 GPU")
}

func TestOversizedPodIsRejected(t *testing.T) {
	content := podHeader + "large,1000,1,4,1000,,0,1\nmodel,1000,1,1,1000,A100,0,1\nsmall,1000,1,1,1000,,0,1\n"
	run, err := openTrace(t, content, gpuMachine, "policy=kube").Simulate(t.Context(), sim.Never, nil)
	testkit.RequireNoError(t, err)
	if counts := run.Result().Jobs; counts.Rejected != 2 || counts.Completed != 1 {
		t.Errorf("counts = %v, expected 2 rejected and 1 completed", counts)
	}
}

func TestTrainingJobsHaveOneTaskForEachGPU(t *testing.T) {
	scenario := openTrace(t, trainingList)
	assertLines(t, listRequests(t, scenario), "x at 0s for 1m40s: 12 × 1 GPU", "y at 5s for 10.5s: 1 × 1 GPU")
	assertNoticeContains(t, scenario, "that of the largest job, 2 nodes")
	assertLines(t, listJobs(t, scenario)[2:], "1 requests no GPU", "1 a summary row")
}

func TestGPUTraceErrorsIncludeLineAndCause(t *testing.T) {
	assertErrors(t, "gpu.csv", []errorCase{
		{podHeader + "a,x,1,1,1000,,0,1\n", `gpu.csv:2: cpu_milli: "x" is not a number`},
		{podHeader + "a,1,,1,1000,,0,1\n", "gpu.csv:2: memory_mib: the cell is blank"},
		{podHeader + "a,1,1,2,500,,0,1\n", "gpu.csv:2: gpu_milli: must be 1000 if num_gpu is above 1"},
		{podHeader + "a,1,1,1,1500,,0,1\n", "gpu.csv:2: gpu_milli: 1500 is not an integer from 0 to 1,000"},
		{podHeader + "a,1,1,1,1000,,9,3\n", "gpu.csv:2: deletion_time: 3 is before creation_time, 9"},
		{podHeader + "a,1,1,0,0,,0,1\na,1,1,0,0,,0,1\n", `gpu.csv:3: duplicate job id "a"`},
		{"name,cpu_milli,num_gpu\na,1,1\n", "is missing the columns memory_mib, gpu_milli"},
		{"sn,cpu_milli,memory_mib,gpu,model\nn,1,1,1,T4\n", "this is a list of nodes"},
		{podList, "set machine.file"},
		{trainingHeader + "x,0,-5,1\n", `gpu.csv:2: duration: "-5" is negative`},
		{trainingHeader + "x,0,5,1.5\n", "gpu.csv:2: num_gpu: 1.5 is not an integer"},
		{"job_id,num_gpu\nx,1\n", "is missing the columns submission_time (or submit_time), duration"},
	})
}

func TestInflationReachesDemandAndDependsOnSeed(t *testing.T) {
	listInflatedJobs := func(factor, seed string) []string {
		scenario := openTrace(t, podList, gpuMachine, "trace.inflate="+factor, "seed="+seed)
		if !scenario.DependsOnSeed() {
			t.Errorf("an inflated trace must depend on the seed")
		}
		return listRequests(t, scenario)
	}
	jobs := listInflatedJobs("10", "1")
	joinedJobs := strings.Join(jobs, "\n")
	demand := 2*float64(strings.Count(joinedJobs, "2 GPUs")) + 0.46*float64(strings.Count(joinedJobs, "0.46 GPUs"))
	if demand > 80 || demand <= 78 || strings.Count(joinedJobs, "for never") != len(jobs) {
		t.Errorf("demand = %g GPUs, expected 78 to 80, from jobs that never end:\n%s", demand, joinedJobs)
	}
	lowDemandJobs := listInflatedJobs("5", "1")
	assertLines(t, lowDemandJobs, jobs[:len(lowDemandJobs)]...)
	if slices.Equal(jobs, listInflatedJobs("10", "2")) {
		t.Errorf("seeds 1 and 2 produce the same jobs")
	}
}

func FuzzGPUTraces(f *testing.F) {
	f.Add(podList)
	f.Add(trainingList)
	f.Fuzz(func(t *testing.T, content string) {
		machine, err := scenarios.ParseSetting(gpuMachine, "--set")
		testkit.RequireNoError(t, err)
		scenario, err := scenarios.Open(writeTempFile(t, "input", content), policies.Builtin(),
			machine, scenarios.Setting{Key: "policy", Value: "kube"})
		if err != nil {
			return
		}
		_, err = scenario.Simulate(t.Context(), sim.Never, nil)
		testkit.RequireNoError(t, err)
	})
}
