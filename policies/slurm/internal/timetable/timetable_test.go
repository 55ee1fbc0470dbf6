package timetable

import (
	"math/rand/v2"
	"slices"
	"testing"

	"schedlab/policies/slurm/internal/nodemask"
	"schedlab/sim"
)

func TestFindFirstFitEqualsSequenceOfRetries(t *testing.T) {
	const nodeCount, windowEnd = 70, 200
	rng := rand.New(rand.NewPCG(1, 0))
	sampleNodes := func(maxCount int) nodemask.Mask {
		firstIndex := rng.IntN(nodeCount)
		return nodemask.New(nodeCount, sim.NewNodeRange(firstIndex, min(firstIndex+1+rng.IntN(maxCount), nodeCount)))
	}
	allNodes := nodemask.New(nodeCount, sim.NewNodeRange(0, nodeCount))
	var table Table
	for i := range 5000 {
		if i%100 == 0 {
			table.Reset(0, windowEnd, allNodes)
		}
		startTime, duration := sim.Time(rng.IntN(windowEnd)), sim.Time(1+rng.IntN(40))
		if nodes := sampleNodes(30); table.IsUnreserved(nodes, startTime, startTime+duration) {
			table.Reserve(nodes, startTime, startTime+duration)
		}
		allowedNodes := sampleNodes(nodeCount)
		minCount, expected := 1+rng.IntN(allowedNodes.Len()), startTime
		for expected < sim.Never {
			candidates := slices.Clone(allowedNodes)
			retryTime := table.FindCandidates(candidates, allNodes, expected, expected+duration, minCount)
			if candidates.Len() >= minCount {
				break
			}
			expected = retryTime
		}
		actual := table.FindFirstFit(slices.Clone(allNodes), allowedNodes, startTime, duration, minCount)
		if actual != expected {
			t.Fatalf("query %d: actual %d, expected %d", i, actual, expected)
		}
	}
}
