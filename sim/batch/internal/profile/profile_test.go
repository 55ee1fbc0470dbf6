package profile_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
)

const (
	nodeCount = 8
	maxTime   = 40_000
)

// A referenceProfile stores the number of free nodes at each microsecond.
type referenceProfile []int32

func (r referenceProfile) addUsage(startTime, duration sim.Time, usedCount int32) {
	for simTime := startTime; simTime < startTime+duration; simTime++ {
		r[simTime] -= usedCount
	}
}

func (r referenceProfile) findEarliestStart(usedCount int32, duration sim.Time) (startTime sim.Time) {
	for endTime := startTime; endTime < startTime+duration; endTime++ {
		if r[endTime] < usedCount {
			startTime = endTime + 1
		}
	}
	return startTime
}

// The profiles exceed the step counts at which searches use cached bounds and a gap index.
func TestSearchesMatchReference(t *testing.T) {
	pools := profile.PartitionNodes([]sim.NodeSet{sim.NewNodeRange(0, nodeCount)}, nil)
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 1))
		reference := referenceProfile(slices.Repeat([]int32{nodeCount}, maxTime))
		var availability profile.Profile
		availability.Reset(0, pools, pools.Sizes, nil, 0)

		var usages []profile.Usage
		request, duration := profile.Request{Nodes: 1}, sim.Time(1)
		for range []int{120, 120, 120, 500, 120, 500, 120, 120, 120, 1800}[seed] {
			if seed%2 == 1 || random.IntN(4) == 0 { // The even seeds have groups of identical usages.
				request, duration = profile.Request{Nodes: 1 + random.IntN(nodeCount)}, sim.Time(1+random.IntN(30))
			}
			expected := reference.findEarliestStart(int32(request.Nodes), duration)
			if fits := availability.FitsNow(request, duration); fits != (expected == 0) {
				t.Fatalf("seed %d: FitsNow = %v, but the earliest start is %d", seed, fits, expected)
			}
			actual, counts := availability.FindEarliestStart(0, request, duration)
			if actual != expected {
				t.Fatalf("seed %d: FindEarliestStart = %d, expected %d", seed, actual, expected)
			}
			availability.Allocate(actual, actual+duration, counts)
			reference.addUsage(actual, duration, counts[0])
			usages = append(usages, profile.Usage{From: actual, Until: actual + duration, Counts: counts})
		}

		for range 3 {
			usages = slices.DeleteFunc(usages, func(usage profile.Usage) bool {
				isRemoved := random.IntN(10) == 0
				if isRemoved {
					availability.Deallocate(usage.From, usage.Until, usage.Counts)
					reference.addUsage(usage.From, usage.Until-usage.From, -usage.Counts[0])
				}
				return isRemoved
			})
			assertCompressionMatches(t, &availability, reference, usages)
		}
	}
}

// assertCompressionMatches moves each of usages earlier, in place, in both availability and reference.
func assertCompressionMatches(
	t *testing.T, availability *profile.Profile, reference referenceProfile, usages []profile.Usage,
) {
	t.Helper()
	var groups []profile.Group
	for _, usage := range usages {
		shape := profile.Shape{NodeCount: usage.Counts[0], Duration: usage.Until - usage.From}
		groups = profile.AppendGroup(groups, profile.Group{Start: usage.From, Shape: shape, Count: 1})
	}
	usageIndex := 0
	for _, group := range new(profile.Compressor).Compress(availability, groups) {
		for range group.Count {
			usage, shape := &usages[usageIndex], group.Shape
			reference.addUsage(usage.From, shape.Duration, -shape.NodeCount)
			expected := reference.findEarliestStart(shape.NodeCount, shape.Duration)
			if group.Start != expected {
				t.Fatalf("usage %d of %d: start = %d, expected %d", usageIndex, len(usages), group.Start, expected)
			}
			reference.addUsage(expected, shape.Duration, shape.NodeCount)
			usage.From, usage.Until = expected, expected+shape.Duration
			usageIndex++
		}
	}
	if usageIndex != len(usages) {
		t.Fatalf("the groups have %d usages, expected %d", usageIndex, len(usages))
	}
}

func TestTypedRequestWaitsForItsOwnPool(t *testing.T) {
	pools := profile.PartitionNodes([]sim.NodeSet{sim.NewNodeRange(0, 4), sim.NewNodeRange(4, 6)}, nil)
	var deltas profile.Deltas
	deltas.AddRelease(sim.Minute, pools, sim.NewNodeRange(4, 5))
	var availability profile.Profile
	availability.Reset(0, pools, profile.Counts{4, 1}, deltas, 0)

	request := profile.Request{Nodes: 3, CountByType: []int{0, 2}}
	if availability.FitsNow(request, sim.Second) {
		t.Error("FitsNow is true for 2 nodes of a type that has 1 free")
	}
	startTime, counts := availability.FindEarliestStart(0, request, sim.Second)
	if expected := (profile.Counts{1, 2}); startTime != sim.Minute || !slices.Equal(counts, expected) {
		t.Errorf("FindEarliestStart = %v, %v; expected 1m, %v", startTime, counts, expected)
	}
}
