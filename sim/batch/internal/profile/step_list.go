package profile

import (
	"math"
	"slices"

	"schedlab/sim"
)

// A link is the index of a step in a stepList.
type link = int32

type linkedStep struct {
	startTime      sim.Time
	freeCount      int32
	previous, next link
	// isPinned is true if the step is stored even if it equals its predecessor.
	isPinned bool
}

// A stepList holds the steps of a profile with one pool as a circular, doubly linked list, in which an insertion takes
// constant time and invalidates no link. Link i is step i of the profile. They are followed by a sentinel, which starts
// at Never and has no free nodes, and then by the inserted steps.
type stepList struct {
	steps []linkedStep
	// times is the profile's, which does not change until storeSteps.
	times []sim.Time
	// hintError is the distance from the last inexact hint to its step. The steps that the profile has dropped and
	// inserted between two compressions shift most hints by the same distance.
	hintError int32
	// stepIndexByLink is the result of storeSteps.
	stepIndexByLink []int32
}

// loadSteps overwrites l with the steps of source, whose deltas must have been read.
func (l *stepList) loadSteps(source *Profile) {
	stepCount := len(source.times)
	steps, totals := slices.Grow(l.steps[:0], stepCount+1)[:stepCount+1], source.totals[:stepCount]
	for i, startTime := range source.times {
		steps[i] = linkedStep{startTime: startTime, freeCount: totals[i], previous: link(i - 1), next: link(i + 1)}
	}
	steps[stepCount] = linkedStep{startTime: sim.Never, freeCount: math.MinInt32, previous: link(stepCount - 1)}
	steps[0].previous = link(stepCount)
	l.steps, l.times, l.hintError = steps, source.times, 0
}

// storeSteps overwrites the steps of target, and returns the index in target of each link. It omits the steps that
// equal their predecessors, unless they are pinned.
func (l *stepList) storeSteps(target *Profile) (stepIndexByLink []int32) {
	steps := l.steps
	times := slices.Grow(target.times[:0], len(steps))[:len(steps)]
	totals := slices.Grow(target.totals[:0], len(steps))[:len(steps)]
	stepIndexByLink = slices.Grow(l.stepIndexByLink[:0], len(steps))[:len(steps)]
	stepCount, previousFreeCount := 0, int32(math.MinInt32)
	for current, sentinel := link(0), steps[0].previous; current != sentinel; current = steps[current].next {
		step := &steps[current]
		times[stepCount], totals[stepCount], stepIndexByLink[current] = step.startTime, step.freeCount, int32(stepCount)
		// The branch would be unpredictable.
		stepCount += convertBool(step.isPinned) | convertBool(step.freeCount != previousFreeCount)
		previousFreeCount = step.freeCount
	}
	target.times, target.totals, target.mergedStepCount = times[:stepCount], totals[:stepCount], stepCount
	l.stepIndexByLink = stepIndexByLink
	return stepIndexByLink
}

func convertBool(value bool) int {
	if value {
		return 1
	}
	return 0
}

// findBoundary returns the step that begins at simTime, which it inserts if necessary. hint is the index of a nearby
// step of the profile.
func (l *stepList) findBoundary(simTime sim.Time, hint int32) link {
	if step := hint + l.hintError; uint(step) < uint(len(l.times)) && l.times[step] == simTime {
		return step
	}
	return l.searchBoundary(simTime, hint)
}

func (l *stepList) searchBoundary(simTime sim.Time, hint int32) link {
	step := link(findContainingStep(l.times, simTime, new(int(max(hint+l.hintError, 0)))))
	l.hintError = step - hint
	return l.splitStep(simTime, step)
}

// splitStep returns the step that begins at simTime, which it inserts if necessary. It searches forward from step.
func (l *stepList) splitStep(simTime sim.Time, step link) link {
	for l.steps[step].startTime < simTime {
		step = l.steps[step].next
	}
	if l.steps[step].startTime == simTime {
		return step
	}
	return l.insertBefore(step, simTime, 0)
}

// insertBefore splits the predecessor of next at simTime, adds nodeCount to its second part, and returns that part.
func (l *stepList) insertBefore(next link, simTime sim.Time, nodeCount int32) link {
	step, previous := link(len(l.steps)), l.steps[next].previous
	l.steps[previous].next, l.steps[next].previous = step, step
	l.steps = append(l.steps, linkedStep{
		startTime: simTime, freeCount: l.steps[previous].freeCount + nodeCount, previous: previous, next: next,
	})
	return step
}

// findRunStart returns the earliest step from which nodeCount nodes are free up to the start of step.
func (l *stepList) findRunStart(step link, nodeCount int32) link {
	steps := l.steps
	for previous := steps[step].previous; steps[previous].freeCount >= nodeCount; previous = steps[step].previous {
		step = previous
	}
	return step
}

// findGapBefore returns the first step, from gapStep on, from which shape fits before deadlineStep, or else
// deadlineStep. The nodes of shape must not be free just before deadlineStep. Each candidate interval is tested from
// its end, as in a Boyer-Moore search, so a conflict usually skips the entire duration of shape.
func (l *stepList) findGapBefore(gapStep link, shape Shape, deadlineStep link) link {
	steps, hint := l.steps, 0
	for maxStart := steps[deadlineStep].startTime - shape.Duration; steps[gapStep].startTime < maxStart; {
		endTime := steps[gapStep].startTime + shape.Duration
		step := link(findContainingStep(l.times, endTime-1, &hint))
		for next := steps[step].next; steps[next].startTime < endTime; next = steps[step].next {
			step = next
		}
		for ; steps[step].freeCount >= shape.NodeCount; step = steps[step].previous {
			if step == gapStep {
				return gapStep
			}
		}
		gapStep = steps[step].next
	}
	return deadlineStep
}

// findMinFree returns the minimum number of free nodes from step to endTime.
func (l *stepList) findMinFree(step link, endTime sim.Time) int32 {
	minFree := int32(math.MaxInt32)
	for steps := l.steps; steps[step].startTime < endTime; step = steps[step].next {
		minFree = min(minFree, steps[step].freeCount)
	}
	return minFree
}

// addNodes adds nodeCount to the free nodes from step up to, but excluding, endStep.
func (l *stepList) addNodes(step, endStep link, nodeCount int32) {
	for steps := l.steps; step != endStep; step = steps[step].next {
		steps[step].freeCount += nodeCount
	}
}

// addNodesSince adds nodeCount to the free nodes from startTime up to endStep, and returns the step at startTime.
// startTime must be after the start of the first step.
func (l *stepList) addNodesSince(startTime sim.Time, endStep link, nodeCount int32) link {
	steps, step := l.steps, endStep
	for previous := steps[step].previous; steps[previous].startTime >= startTime; previous = steps[step].previous {
		step = previous
		steps[step].freeCount += nodeCount
	}
	if steps[step].startTime == startTime {
		return step
	}
	return l.insertBefore(step, startTime, nodeCount)
}
