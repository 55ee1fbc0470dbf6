package queue_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/internal/queue"
)

// The queue is deep enough for two levels of summaries, and few jobs fit, so that searches skip most of it.
func TestFindNextFittingMatchesLinearSearch(t *testing.T) {
	const (
		nodeCount     = 64
		growthCount   = 6000
		partitionMask = 1
	)
	randomSource := rand.New(rand.NewPCG(2, 1))
	pools := profile.PartitionNodes([]sim.NodeSet{sim.NewNodeRange(0, nodeCount)}, nil)
	var waitQueue queue.Queue[*testJob]
	waitQueue.SetOrder(func(job *testJob) float64 { return job.key })
	type queuedJob struct {
		job       *testJob
		shape     profile.Shape
		partition uint8
	}
	var queuedJobs []queuedJob
	for step := 0; step < growthCount || len(queuedJobs) > 0; step++ {
		if step < growthCount {
			newJob := queuedJob{
				job: &testJob{index: step, key: float64(randomSource.IntN(50))},
				shape: profile.Shape{NodeCount: 1 + randomSource.Int32N(nodeCount),
					Duration: sim.Time(1 + randomSource.IntN(999))},
				partition: uint8(randomSource.IntN(2)),
			}
			waitQueue.Add(newJob.job, newJob.shape.NodeCount, newJob.shape.Duration, newJob.partition)
			index, _ := slices.BinarySearchFunc(queuedJobs, newJob.job.key, func(queued queuedJob, key float64) int {
				return cmp.Or(cmp.Compare(queued.job.key, key), -1)
			})
			queuedJobs = slices.Insert(queuedJobs, index, newJob)
		}
		freeCount, maxLimit := 1+randomSource.Int32N(16), sim.Time(randomSource.IntN(200))
		var availability profile.Profile
		availability.Reset(0, pools, profile.Counts{freeCount}, nil, 0)
		expectedIndex := slices.IndexFunc(queuedJobs, func(queued queuedJob) bool {
			return queued.shape.NodeCount <= freeCount && queued.shape.Duration <= maxLimit && queued.partition == 0
		})
		actualJob := waitQueue.FindNextFitting(new(queue.Cursor), partitionMask, &availability, maxLimit, nil)
		if (actualJob == nil) != (expectedIndex < 0) || actualJob != nil && actualJob != queuedJobs[expectedIndex].job {
			t.Fatalf("step %d: FindNextFitting = %v, expected the job at index %d", step, actualJob, expectedIndex)
		}
		if expectedIndex < 0 && step >= growthCount {
			expectedIndex = randomSource.IntN(len(queuedJobs))
		}
		if expectedIndex >= 0 {
			waitQueue.Remove(queuedJobs[expectedIndex].job)
			queuedJobs = slices.Delete(queuedJobs, expectedIndex, expectedIndex+1)
		}
	}
}
