package fairshare_test

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

const nodeCount = 3

// nodeCapacity contains the CPUs, memory and GPUs of each node.
var nodeCapacity = [3]int64{10, 30, 4}

type referenceJob struct {
	userIndex, submitTime, runtime int
	request                        [3]int64
	startTime, nodeIndex           int
}

// referenceState is a direct implementation of docs/models/cluster.md, with exact shares.
type referenceState struct {
	jobs       []*referenceJob
	weights    []int64
	sumsShares bool
	now        int
}

func (r *referenceState) sumRunningRequests(isIncluded func(*referenceJob) bool) (totalAmounts [3]int64) {
	for _, job := range r.jobs {
		if job.startTime >= 0 && job.startTime+job.runtime > r.now && isIncluded(job) {
			for resourceIndex, amount := range job.request {
				totalAmounts[resourceIndex] += amount
			}
		}
	}
	return totalAmounts
}

func (r *referenceState) findFirstFit(job *referenceJob) int {
	for nodeIndex := range nodeCount {
		isFeasible := true
		for resourceIndex, usedAmount := range r.sumRunningRequests(
			func(otherJob *referenceJob) bool { return otherJob.nodeIndex == nodeIndex }) {
			isFeasible = isFeasible && usedAmount+job.request[resourceIndex] <= nodeCapacity[resourceIndex]
		}
		if isFeasible {
			return nodeIndex
		}
	}
	return -1
}

func (r *referenceState) computeShare(userIndex int) *big.Rat {
	userShare := new(big.Rat)
	for resourceIndex, usedAmount := range r.sumRunningRequests(
		func(job *referenceJob) bool { return job.userIndex == userIndex }) {
		if share := big.NewRat(usedAmount, nodeCount*nodeCapacity[resourceIndex]*r.weights[userIndex]); r.sumsShares {
			userShare.Add(userShare, share)
		} else if share.Cmp(userShare) > 0 {
			userShare = share
		}
	}
	return userShare
}

// findNextJob returns the job to start now, or nil.
func (r *referenceState) findNextJob() (nextJob *referenceJob) {
	var userIndexes []int
	for _, job := range r.jobs {
		if !slices.Contains(userIndexes, job.userIndex) {
			userIndexes = append(userIndexes, job.userIndex)
		}
	}
	for _, userIndex := range userIndexes {
		jobIndex := slices.IndexFunc(r.jobs, func(job *referenceJob) bool {
			return job.userIndex == userIndex && job.startTime < 0 && job.submitTime <= r.now
		})
		if jobIndex >= 0 && r.findFirstFit(r.jobs[jobIndex]) >= 0 &&
			(nextJob == nil || r.computeShare(userIndex).Cmp(r.computeShare(nextJob.userIndex)) < 0) {
			nextJob = r.jobs[jobIndex]
		}
	}
	return nextJob
}

func TestRandomWorkloadsMatchReference(t *testing.T) {
	for seed := range uint64(60) {
		rng := sim.NewRandStream(seed, "drf")
		reference := &referenceState{sumsShares: seed%2 == 1}
		var scenarioBuilder strings.Builder
		fmt.Fprintf(&scenarioBuilder, "policy = \"drf:share=%s\"\n", []string{"dominant", "sum"}[seed%2])
		fmt.Fprintf(&scenarioBuilder, "machine = { nodes = %d, cpus = 10, memory = 30, gpus = 4 }\n", nodeCount)
		for userIndex := range 4 {
			reference.weights = append(reference.weights, int64(1+rng.IntN(3)))
			fmt.Fprintf(&scenarioBuilder, "[user.u%d]\nshares = %d\n", userIndex, reference.weights[userIndex])
		}
		for jobIndex := range 60 {
			job := &referenceJob{userIndex: rng.IntN(4), submitTime: jobIndex / 4, runtime: 1 + rng.IntN(12),
				startTime: -1}
			job.request = [...]int64{int64(1 + rng.IntN(4)), int64(3 * rng.IntN(5)), int64(rng.IntN(3))}
			reference.jobs = append(reference.jobs, job)
			fmt.Fprintf(&scenarioBuilder,
				"[[job]]\nuser = \"u%d\"\nsubmit = %d\nruntime = %d\ncpus = %d\nmemory = %d\ngpus = %d\n",
				job.userIndex, job.submitTime, job.runtime, job.request[0], job.request[1], job.request[2])
		}
		isPending := func(job *referenceJob) bool { return job.startTime < 0 }
		for ; slices.ContainsFunc(reference.jobs, isPending); reference.now++ {
			for job := reference.findNextJob(); job != nil; job = reference.findNextJob() {
				job.startTime, job.nodeIndex = reference.now, reference.findFirstFit(job)
			}
		}
		var outcomes sim.Outcomes
		_, err := testkit.ParseScenario(t, scenarioBuilder.String()).Simulate(t.Context(), sim.Never, &outcomes)
		testkit.RequireNoError(t, err)
		for i, expected := range reference.jobs {
			if actual := outcomes[i]; actual.Start.Seconds() != float64(expected.startTime) {
				t.Fatalf("seed %d: job %s starts at %v; expected %+v", seed, actual.Job.ID, actual.Start, *expected)
			}
		}
	}
}
