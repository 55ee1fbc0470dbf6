package profile

import (
	"math"
	"slices"

	"schedlab/sim"
)

// A Compressor builds a gapIndex, instead of scanning the steps, from minStepsForGapIndex steps. An update of the index
// scans the steps around a reservation, so the plan must also last minHorizonRatio mean reservations.
const (
	minStepsForGapIndex = 256
	minHorizonRatio     = 64
)

func isIndexProfitable(targetProfile *Profile, groups []Group) bool {
	if len(targetProfile.times) < minStepsForGapIndex {
		return false
	}
	var durationSum float64
	maxStart := targetProfile.times[0]
	for i := range groups {
		durationSum += float64(groups[i].Shape.Duration)
		maxStart = max(maxStart, groups[i].Start)
	}
	return float64(maxStart-targetProfile.times[0])*float64(len(groups)) > minHorizonRatio*durationSum
}

// A gap is a rectangle under the profile: nodeCount nodes are free between startTime and endTime.
type gap struct {
	startTime, endTime sim.Time
	startStep          link
	nodeCount          int32
	// moveCount is the gapIndex's moveCount when the gap was found. A later move may have filled a part of the gap.
	moveCount int
}

// A gapIndex lists the gaps into which a later reservation might move. A compressed plan has very few gaps, so the
// common case, a reservation that can only shift into the adjacent free interval, requires no scan of the profile.
// Every interval in which a reservation fits, and that ends by its start, is contained in a listed gap.
type gapIndex struct {
	list *stepList
	// gaps is sorted by startTime.
	gaps      []gap
	moveCount int
	filter    gapFilter
	// openGaps is the stack of addGaps.
	openGaps []gap
}

// rebuildIndex indexes the gaps of list for the reservations of groups.
func (x *gapIndex) rebuildIndex(list *stepList, groups []Group) {
	now := list.times[0]
	maxStart := x.filter.rebuildFilter(now, groups)
	x.list, x.gaps = list, x.gaps[:0]
	x.addGaps(gap{startTime: now, endTime: maxStart, nodeCount: math.MaxInt32}, now, maxStart)
}

// recordMove updates the index after a move that has freed nodes in the steps from firstStep up to endStep.
func (x *gapIndex) recordMove(firstStep, endStep link) {
	x.moveCount++
	steps := x.list.steps
	freedStart, freedEnd := steps[firstStep].startTime, steps[endStep].startTime
	minNodeCount := x.filter.getMinNodeCount(freedStart)
	if minNodeCount == math.MaxInt32 {
		return
	}
	if steps[firstStep].freeCount >= minNodeCount {
		firstStep = x.list.findRunStart(firstStep, minNodeCount)
	}
	if steps[steps[endStep].previous].freeCount >= minNodeCount {
		for steps[endStep].freeCount >= minNodeCount {
			endStep = steps[endStep].next
		}
	}
	x.addGaps(gap{startTime: steps[firstStep].startTime, endTime: steps[endStep].startTime, startStep: firstStep,
		nodeCount: math.MaxInt32}, freedStart, freedEnd)
}

// addGaps lists the maximal gaps within bounds that overlap the interval from startTime to endTime.
func (x *gapIndex) addGaps(bounds gap, startTime, endTime sim.Time) {
	steps, openGaps := x.list.steps, x.openGaps[:0]
	minNodeCount := x.filter.getMinNodeCount(bounds.startTime)
	for step := bounds.startStep; ; step = steps[step].next {
		simTime := min(steps[step].startTime, bounds.endTime)
		freeCount, gapStart, gapStep := int32(0), simTime, step
		if simTime < bounds.endTime && steps[step].freeCount >= minNodeCount {
			freeCount = min(steps[step].freeCount, bounds.nodeCount)
		}
		for len(openGaps) > 0 && openGaps[len(openGaps)-1].nodeCount > freeCount {
			closedGap := &openGaps[len(openGaps)-1]
			openGaps = openGaps[:len(openGaps)-1]
			gapStart, gapStep = closedGap.startTime, closedGap.startStep
			if simTime-gapStart >= x.filter.getMinDuration(gapStart, closedGap.nodeCount) &&
				gapStart < endTime && simTime > startTime {
				x.insertGap(gap{startTime: gapStart, endTime: simTime, startStep: gapStep,
					nodeCount: closedGap.nodeCount, moveCount: x.moveCount})
			}
		}
		if simTime >= bounds.endTime {
			break
		}
		if freeCount > 0 && (len(openGaps) == 0 || openGaps[len(openGaps)-1].nodeCount < freeCount) {
			openGaps = append(openGaps, gap{startTime: gapStart, startStep: gapStep, nodeCount: freeCount})
		}
	}
	x.openGaps = openGaps
}

// insertGap adds newGap to the list, and replaces a gap with the same start time that newGap contains.
func (x *gapIndex) insertGap(newGap gap) {
	insertionIndex := len(x.gaps)
	for insertionIndex > 0 && x.gaps[insertionIndex-1].startTime > newGap.startTime {
		insertionIndex--
	}
	for i := insertionIndex - 1; i >= 0 && x.gaps[i].startTime == newGap.startTime; i-- {
		if listedGap := &x.gaps[i]; listedGap.endTime <= newGap.endTime && listedGap.nodeCount <= newGap.nodeCount {
			*listedGap = newGap
			return
		}
	}
	x.gaps = slices.Insert(x.gaps, insertionIndex, newGap)
}

// findGapBefore is stepList.findGapBefore from the first step.
func (x *gapIndex) findGapBefore(shape Shape, deadlineStep link) link {
	maxStart := x.list.steps[deadlineStep].startTime - shape.Duration
	for {
		i := x.findListedGap(shape, maxStart)
		if i < 0 {
			return deadlineStep
		}
		listedGap := x.gaps[i]
		if listedGap.moveCount == x.moveCount {
			return listedGap.startStep
		}
		x.gaps = slices.Delete(x.gaps, i, i+1)
		x.addGaps(listedGap, listedGap.startTime, listedGap.endTime)
	}
}

// findListedGap returns the index of the first listed gap that begins by maxStart and can contain shape, or -1.
func (x *gapIndex) findListedGap(shape Shape, maxStart sim.Time) int {
	gaps := x.gaps
	for i := 0; i < len(gaps) && gaps[i].startTime <= maxStart; i++ {
		// One branch for both differences is predictable, unlike a branch for each.
		if sim.Time(gaps[i].nodeCount-shape.NodeCount)|(gaps[i].endTime-gaps[i].startTime-shape.Duration) >= 0 {
			return i
		}
	}
	return -1
}
