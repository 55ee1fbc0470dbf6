package training_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

type referenceJob struct {
	submitTime, runtime, gpuCount                      int
	attainedTime, queueIndex, endTime, preemptionCount int
	isRunning                                          bool
}

// simulateReference is a direct implementation of docs/models/cluster.md, in steps of one second.
func simulateReference(policy string, thresholds []int, gpuCount int, jobs []*referenceJob) {
	var activeJobs []*referenceJob
	computeKey := func(job *referenceJob) int {
		remainingTime := job.runtime - job.attainedTime
		return map[string]int{"srtf": remainingTime, "srsf": remainingTime * job.gpuCount,
			"tiresias": job.queueIndex}[policy]
	}
	for now := 0; len(activeJobs) > 0 || now <= jobs[len(jobs)-1].submitTime; now++ {
		hasEvent := slices.ContainsFunc(jobs, func(job *referenceJob) bool {
			return job.submitTime == now || job.endTime == now
		})
		activeJobs = slices.DeleteFunc(activeJobs, func(job *referenceJob) bool { return job.endTime == now })
		for _, job := range jobs {
			if job.submitTime == now {
				activeJobs = append(activeJobs, job)
			}
		}
		for _, job := range jobs {
			activeIndex := slices.Index(activeJobs, job)
			if policy == "tiresias" && activeIndex >= 0 && job.isRunning && job.queueIndex < len(thresholds) &&
				job.attainedTime*job.gpuCount >= thresholds[job.queueIndex] {
				job.queueIndex++
				activeJobs, hasEvent = append(slices.Delete(activeJobs, activeIndex, activeIndex+1), job), true
			}
		}
		if hasEvent {
			slices.SortStableFunc(activeJobs, func(a, b *referenceJob) int { return computeKey(a) - computeKey(b) })
			refillPool(activeJobs, gpuCount)
		}
		isWaiting := func(job *referenceJob) bool { return !job.isRunning }
		runningJobs := slices.DeleteFunc(slices.Clone(activeJobs), isWaiting)
		if policy == "tiresias" {
			waitingJobs := slices.DeleteFunc(activeJobs, func(job *referenceJob) bool { return job.isRunning })
			activeJobs = append(runningJobs, waitingJobs...)
		}
		for _, job := range runningJobs {
			job.attainedTime++
			if job.attainedTime == job.runtime {
				job.endTime = now + 1
			}
		}
	}
}

func refillPool(activeJobs []*referenceJob, freeCount int) {
	for _, job := range activeJobs {
		isFeasible := job.gpuCount <= freeCount
		if isFeasible {
			freeCount -= job.gpuCount
		} else if job.isRunning {
			job.preemptionCount++
		}
		job.isRunning = isFeasible
	}
}

func TestRandomWorkloadsMatchReference(t *testing.T) {
	for seed := range uint64(150) {
		rng := sim.NewRandStream(seed, "training")
		policy := []string{"srtf", "srsf", "tiresias"}[seed%3]
		thresholds := []int{1 + rng.IntN(30), 31 + rng.IntN(50)}
		parameters := map[string]string{"tiresias": fmt.Sprintf(":thresholds=%d/%d", thresholds[0], thresholds[1])}
		var scenarioBuilder strings.Builder
		fmt.Fprintf(&scenarioBuilder, "policy = %q\nmachine = { nodes = 3, gpus = 4 }\n", policy+parameters[policy])
		var jobs []*referenceJob
		for submitTime := 0; len(jobs) < 40; submitTime += rng.IntN(7) {
			job := &referenceJob{submitTime: submitTime, runtime: 1 + rng.IntN(25), gpuCount: 1 + rng.IntN(12),
				endTime: -1}
			jobs = append(jobs, job)
			fmt.Fprintf(&scenarioBuilder, "[[job]]\nsubmit = %d\nruntime = %d\ntasks = %d\ngpus = 1\n",
				submitTime, job.runtime, job.gpuCount)
		}
		simulateReference(policy, thresholds, 12, jobs)
		var outcomes sim.Outcomes
		_, err := testkit.ParseScenario(t, scenarioBuilder.String()).Simulate(t.Context(), sim.Never, &outcomes)
		testkit.RequireNoError(t, err)
		for i, expected := range jobs {
			actual := outcomes[i]
			if actual.End.Seconds() != float64(expected.endTime) ||
				int(actual.InterruptionCount) != expected.preemptionCount {
				t.Fatalf("seed %d, %s: job %s ends at %v after %d preemptions; expected %+v",
					seed, policy, actual.Job.ID, actual.End, actual.InterruptionCount, *expected)
			}
		}
	}
}

func TestMeanResponsesMatchAuthorsSimulator(t *testing.T) {
	for _, testCase := range []struct {
		traceName string
		nodeCount int
		expected  [4]float64
	}{
		{"itp-cluster06", 16, [...]float64{81210.79, 29500.92, 29251.87, 37687.85}},
		{"itp-cluster01", 8, [...]float64{144176.15, 22593.96, 22159.13, 29717.24}},
	} {
		tracePath := testkit.RequireSharedFile(t, "traces/gpu/"+testCase.traceName+".csv.gz")
		for i, policy := range []string{"fcfs", "srtf", "srsf", "tiresias"} {
			scenario := testkit.OpenScenario(t, tracePath, fmt.Sprint("machine.nodes=", testCase.nodeCount),
				"policy="+policy)
			if actual := testkit.MeasureMetric(t, scenario,
				"mean_response"); math.Abs(actual-testCase.expected[i]) > 0.005 {
				t.Errorf("%s under %s: mean response %.3f; expected %.2f",
					testCase.traceName, policy, actual, testCase.expected[i])
			}
		}
	}
}
