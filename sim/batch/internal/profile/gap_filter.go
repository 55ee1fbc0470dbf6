package profile

import (
	"math"
	"math/bits"
	"slices"

	"schedlab/sim"
)

const (
	// maxBucketBits is the base-2 logarithm of the maximum number of time buckets of a gapFilter.
	maxBucketBits = 6
	// sizeClassBits is the base-2 logarithm of the number of size classes between two powers of 2.
	sizeClassBits = 3
)

// A gapFilter rejects, in constant time, most of the gaps into which no reservation can move. It rounds times to
// buckets, and node counts to size classes.
type gapFilter struct {
	// Bucket i covers the times from origin + i<<bucketBits.
	origin     sim.Time
	bucketBits int
	classCount int
	// minDurations has a row for each bucket, and a column for each size class. An entry is the minimum duration of the
	// reservations of at most that class that could start in the bucket, and still end before their current start.
	minDurations []sim.Time
	// minNodeCounts has the minimum node count of the reservations that start in or after each bucket.
	minNodeCounts [1 << maxBucketBits]int32
}

// computeSizeClass returns the exponent and the first sizeClassBits of the mantissa of the positive nodeCount.
func computeSizeClass(nodeCount int32) int {
	const mantissaBits = 23
	return int((math.Float32bits(float32(nodeCount)) - math.Float32bits(1)) >> (mantissaBits - sizeClassBits))
}

// computeBucket returns the bucket of simTime, which must not be before origin.
func (f *gapFilter) computeBucket(simTime sim.Time) int {
	return min(int((simTime-f.origin)>>f.bucketBits), len(f.minNodeCounts)-1)
}

// rebuildFilter sets the reservations to groups, and the current time to now. It returns their latest start.
func (f *gapFilter) rebuildFilter(now sim.Time, groups []Group) (maxStart sim.Time) {
	maxStart, maxNodeCount := now, int32(1)
	for i := range groups {
		maxStart, maxNodeCount = max(maxStart, groups[i].Start), max(maxNodeCount, groups[i].Shape.NodeCount)
	}
	f.origin, f.bucketBits = now, max(bits.Len64(uint64(maxStart-now))-maxBucketBits, 0)
	f.classCount = computeSizeClass(maxNodeCount) + 1
	entryCount := len(f.minNodeCounts) * f.classCount
	f.minDurations = slices.Grow(f.minDurations[:0], entryCount)[:entryCount]
	for i := range f.minDurations {
		f.minDurations[i] = sim.Never
	}
	for bucket := range f.minNodeCounts {
		f.minNodeCounts[bucket] = math.MaxInt32
	}
	for i := range groups {
		if startTime, shape := groups[i].Start, groups[i].Shape; startTime-shape.Duration > now {
			minNodeCount := &f.minNodeCounts[f.computeBucket(startTime)]
			minDuration := &f.getRow(f.computeBucket(startTime - shape.Duration))[computeSizeClass(shape.NodeCount)]
			*minNodeCount, *minDuration = min(*minNodeCount, shape.NodeCount), min(*minDuration, shape.Duration)
		}
	}
	lastBucket := f.computeBucket(maxStart)
	for bucket := lastBucket; bucket >= 0; bucket-- {
		nextBucket := min(bucket+1, lastBucket)
		f.minNodeCounts[bucket] = min(f.minNodeCounts[bucket], f.minNodeCounts[nextBucket])
		row, minDuration := f.getRow(bucket), sim.Never
		for class, laterDuration := range f.getRow(nextBucket) {
			minDuration = min(minDuration, row[class], laterDuration)
			row[class] = minDuration
		}
	}
	return maxStart
}

func (f *gapFilter) getRow(bucket int) []sim.Time {
	return f.minDurations[bucket*f.classCount:][:f.classCount]
}

// getMinNodeCount returns a lower bound of the node count of the reservations that could move to a gap at simTime.
func (f *gapFilter) getMinNodeCount(simTime sim.Time) int32 {
	return f.minNodeCounts[f.computeBucket(simTime)]
}

// getMinDuration returns a lower bound of the duration of the reservations that could move to a gap of nodeCount nodes
// that begins at startTime.
func (f *gapFilter) getMinDuration(startTime sim.Time, nodeCount int32) sim.Time {
	return f.minDurations[f.computeBucket(startTime)*f.classCount+min(computeSizeClass(nodeCount), f.classCount-1)]
}
