package profile

import (
	"slices"

	"schedlab/sim"
)

// The minimum step counts at which a profile caches the bounds of its recent searches, and of all its searches.
const (
	minStepsForRecentBounds = 48
	minStepsForAllBounds    = 1024
)

// A startBound records that no request of at least nodeCount nodes and at least duration fits before minStart. It
// remains valid while the capacity only decreases, so a search can resume from the result of an earlier search.
type startBound struct {
	nodeCount          int32
	duration, minStart sim.Time
}

// A boundCache stores the bounds of the searches since the capacity last increased.
type boundCache struct {
	// recentBounds has FIFO replacement.
	recentBounds             [12]startBound
	recentCount, oldestIndex int
	// boundsByNodeCount contains lists that ascend in both duration and minStart.
	boundsByNodeCount map[int32][]startBound
}

func (c *boundCache) clearBounds() { c.recentCount, c.boundsByNodeCount = 0, nil }

// findBound returns the cached bound with the latest minStart that applies to nodeCount and duration, or the zero
// startBound.
func (c *boundCache) findBound(nodeCount int32, duration sim.Time) (latestBound startBound) {
	if c.boundsByNodeCount != nil {
		bounds := c.boundsByNodeCount[nodeCount]
		if boundIndex := searchDuration(bounds, duration+1); boundIndex > 0 {
			latestBound = bounds[boundIndex-1]
		}
	}
	for _, bound := range c.recentBounds[:c.recentCount] {
		if bound.nodeCount <= nodeCount && bound.duration <= duration && bound.minStart > latestBound.minStart {
			latestBound = bound
		}
	}
	return latestBound
}

// searchDuration returns the index of the first of bounds that has at least duration.
func searchDuration(bounds []startBound, duration sim.Time) int {
	boundIndex := 0
	for remainingCount := len(bounds); remainingCount > 0; remainingCount /= 2 {
		// all ones if the midpoint is shorter than duration, else 0. A branch would be unpredictable.
		shorterMask := int((bounds[boundIndex+remainingCount/2].duration - duration) >> 63)
		boundIndex += (remainingCount - remainingCount/2) & shorterMask
	}
	return boundIndex
}

func (c *boundCache) addRecentBound(bound startBound) {
	for i := range c.recentBounds[:c.recentCount] {
		if recentBound := &c.recentBounds[i]; recentBound.nodeCount == bound.nodeCount &&
			recentBound.duration == bound.duration {
			recentBound.minStart = bound.minStart
			return
		}
	}
	if c.recentCount < len(c.recentBounds) {
		c.recentBounds[c.recentCount] = bound
		c.recentCount++
		return
	}
	c.recentBounds[c.oldestIndex] = bound
	c.oldestIndex = (c.oldestIndex + 1) % len(c.recentBounds)
}

// addPermanentBound adds bound to the list of its node count, and removes the bounds that it implies.
func (c *boundCache) addPermanentBound(bound startBound) {
	if c.boundsByNodeCount == nil {
		c.boundsByNodeCount = map[int32][]startBound{}
	}
	bounds := c.boundsByNodeCount[bound.nodeCount]
	if boundIndex := searchDuration(bounds, bound.duration+1); boundIndex > 0 &&
		bounds[boundIndex-1].minStart >= bound.minStart {
		return
	}
	firstIndex := searchDuration(bounds, bound.duration)
	endIndex := firstIndex
	for endIndex < len(bounds) && bounds[endIndex].minStart <= bound.minStart {
		endIndex++
	}
	c.boundsByNodeCount[bound.nodeCount] = slices.Replace(bounds, firstIndex, endIndex, bound)
}
