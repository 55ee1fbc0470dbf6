package occupancy

import (
	"math/rand/v2"
	"slices"
	"testing"

	"schedlab/sim"
)

func newJob(startTime, endTime sim.Time, nodes []int32, amounts ...int64) Job {
	return Job{Nodes: nodes, Intervals: []Interval{{startTime, endTime}}, Amounts: amounts, MinAmount: 1}
}

func TestBalanceMovesAmountsThroughAChainOfJobs(t *testing.T) {
	jobs := []Job{newJob(0, 10, []int32{0}, 7), newJob(0, 10, []int32{0, 1}, 4, 4), newJob(5, 20, []int32{1, 2}, 4, 4)}
	table := NewTable(3, jobs)
	table.Balance([]int64{8, 8, 8})
	if peaks := table.ComputePeaks(); !slices.Equal(peaks, []int64{8, 8, 7}) {
		t.Errorf("peaks = %v, expected [8 8 7]", peaks)
	}
}

func TestBalancePreservesTotalsAndAddsNoExcess(t *testing.T) {
	const nodeCount, capacity = 6, 20
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var jobs []Job
		for range 30 {
			startTime, node := sim.Time(random.IntN(100)), random.Int32N(nodeCount-1)
			jobs = append(jobs, newJob(startTime, startTime+sim.Time(random.IntN(30)), []int32{node, node + 1}, 5, 5))
		}
		table := NewTable(nodeCount, jobs)
		originalPeaks := table.ComputePeaks()
		table.Balance(slices.Repeat([]int64{capacity}, nodeCount))
		for node, peak := range table.ComputePeaks() {
			if peak > max(originalPeaks[node], capacity) {
				t.Errorf("seed %d: node %d has peak %d, and had %d", seed, node, peak, originalPeaks[node])
			}
		}
		for _, job := range jobs {
			if job.Amounts[0]+job.Amounts[1] != 10 || slices.Min(job.Amounts) < 1 {
				t.Errorf("seed %d: amounts = %v, expected two positive parts of 10", seed, job.Amounts)
			}
		}
	}
}
