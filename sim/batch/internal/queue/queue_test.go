package queue_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"schedlab/sim"
	"schedlab/sim/batch/internal/queue"
	"schedlab/sim/resource"
)

type testJob struct {
	index int
	key   float64
}

func (j *testJob) Index() int { return j.index }

func (*testJob) CountByType() []int { return nil }

func (*testJob) Resources() resource.Request { return resource.Request{} }

// The queue grows to several chunks and then shrinks to zero, so that chunks are split, merged and deleted.
func TestQueueMatchesSortedSlice(t *testing.T) {
	const growthStepCount = 1000
	random := rand.New(rand.NewPCG(1, 1))
	var waitQueue queue.Queue[*testJob]
	waitQueue.SetOrder(func(job *testJob) float64 { return job.key })
	var expectedJobs []*testJob
	for step := 0; step < growthStepCount || len(expectedJobs) > 0; step++ {
		clonedQueue, expectedInClone := waitQueue.Clone(), slices.Clone(expectedJobs)
		if step < growthStepCount && (len(expectedJobs) == 0 || random.IntN(4) > 0) {
			job := &testJob{index: step, key: float64(random.IntN(10))}
			waitQueue.Add(job, 1, sim.Second, 0)
			expectedJobs = append(expectedJobs, job)
			slices.SortStableFunc(expectedJobs, func(a, b *testJob) int { return cmp.Compare(a.key, b.key) })
		} else {
			i := random.IntN(len(expectedJobs))
			waitQueue.Remove(expectedJobs[i])
			if waitQueue.Find(expectedJobs[i]) != nil {
				t.Fatalf("step %d: Find returns a removed job", step)
			}
			expectedJobs = slices.Delete(expectedJobs, i, i+1)
		}
		if waitQueue.Len() != len(expectedJobs) || !slices.Equal(slices.Collect(waitQueue.All()), expectedJobs) {
			t.Fatalf("step %d: the queue differs from the sorted slice", step)
		}
		if !slices.Equal(slices.Collect(clonedQueue.All()), expectedInClone) {
			t.Fatalf("step %d: a change of the queue is visible in its clone", step)
		}
	}
}
