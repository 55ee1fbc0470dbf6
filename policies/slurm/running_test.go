package slurm

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"schedlab/sim"
)

func TestRunningSetListsJobsByEndTime(t *testing.T) {
	rng, jobs := rand.New(rand.NewPCG(1, 0)), newRunningSet()
	var expected runningList
	for step := range 5000 {
		newJob := runState{jobRun: &jobRun{}, endTime: sim.Time(rng.IntN(5))}
		jobIndex := rng.IntN(200)
		if i := slices.IndexFunc(expected, func(job runningJob) bool { return job.jobIndex == jobIndex }); i >= 0 {
			jobs.removeJob(jobIndex)
			expected = slices.Delete(expected, i, i+1)
		} else {
			jobs.insertJob(jobIndex, newJob)
			expected = append(expected, newRunningJob(jobIndex, newJob))
		}
		if rng.IntN(50) == 0 {
			slices.SortFunc(expected, func(a, b runningJob) int {
				return cmp.Or(cmp.Compare(a.endTime, b.endTime), a.jobIndex-b.jobIndex)
			})
			if jobs = jobs.Clone(); !slices.Equal(jobs.listJobs(), expected) {
				t.Fatalf("step %d: actual %v, expected %v", step, jobs.listJobs(), expected)
			}
		}
	}
}
