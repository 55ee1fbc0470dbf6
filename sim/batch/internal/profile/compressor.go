package profile

import "schedlab/sim"

// A Group is a sequence of Count reservations that have the same start and shape.
type Group struct {
	Start sim.Time
	Shape Shape
	Count int
	// startStep and endStep are links during a compression, and are then hints for the next one.
	startStep, endStep link
}

// AppendGroup appends group to groups, or adds it to the last group if that has the same start and shape.
func AppendGroup(groups []Group, group Group) []Group {
	if len(groups) > 0 {
		if lastGroup := &groups[len(groups)-1]; lastGroup.Start == group.Start && lastGroup.Shape == group.Shape {
			lastGroup.Count += group.Count
			return groups
		}
	}
	return append(groups, group)
}

// A Compressor moves the allocated reservations of a profile with one pool to earlier times. Almost every move is a
// shift into the free nodes just before the reservation, which changes only the few steps around its two ends.
type Compressor struct {
	list     stepList
	gapIndex gapIndex
	// isIndexed is true if gapIndex is in use.
	isIndexed bool
	// movedGroups is the result of the current compression, and otherwise the memory for the next one.
	movedGroups []Group
}

// Compress moves each reservation of groups, in order, to the earliest time at which it fits in targetProfile, and
// returns the new groups. The next call overwrites groups.
func (c *Compressor) Compress(targetProfile *Profile, groups []Group) []Group {
	targetProfile.ReadAllDeltas()
	targetProfile.invalidateCaches()
	c.list.loadSteps(targetProfile)
	if c.isIndexed = isIndexProfitable(targetProfile, groups); c.isIndexed {
		c.gapIndex.rebuildIndex(&c.list, groups)
	}
	for i := range groups {
		c.moveGroup(&groups[i])
	}
	movedGroups, stepIndexByLink := c.movedGroups, c.list.storeSteps(targetProfile)
	for i := range movedGroups {
		group := &movedGroups[i]
		group.startStep, group.endStep = stepIndexByLink[group.startStep], stepIndexByLink[group.endStep]
	}
	c.movedGroups = groups[:0]
	return movedGroups
}

// moveGroup moves the reservations of group, and appends them to movedGroups.
func (c *Compressor) moveGroup(group *Group) {
	list, shape := &c.list, group.Shape
	startStep := list.findBoundary(group.Start, group.startStep)
	endStep := list.findBoundary(min(group.Start+shape.Duration, sim.Never), group.endStep)
	for remainingCount := group.Count; remainingCount > 0; {
		newStartStep := c.findGapBefore(shape, list.findRunStart(startStep, shape.NodeCount))
		newStart, newEndStep, movedCount := list.steps[newStartStep].startTime, endStep, remainingCount
		if newStartStep != startStep {
			newEnd := min(newStart+shape.Duration, sim.Never)
			if movedCount > 1 {
				minFree := list.findMinFree(newStartStep, min(newEnd, group.Start))
				movedCount = min(movedCount, int(minFree/shape.NodeCount))
			}
			newEndStep = c.moveNodes(int32(movedCount)*shape.NodeCount, startStep, endStep, newStartStep, newEnd)
		}
		list.steps[newStartStep].isPinned, list.steps[newEndStep].isPinned = true, true
		c.movedGroups = AppendGroup(c.movedGroups, Group{newStart, shape, movedCount, newStartStep, newEndStep})
		remainingCount -= movedCount
	}
}

// findGapBefore returns the first step from which shape fits before deadlineStep, or else deadlineStep. The nodes of
// shape must not be free just before deadlineStep.
func (c *Compressor) findGapBefore(shape Shape, deadlineStep link) link {
	// The previous reservation is at its earliest start, so a shape that is at least as large fits no earlier.
	var firstStep link
	if len(c.movedGroups) > 0 {
		if previous := &c.movedGroups[len(c.movedGroups)-1]; previous.Shape.fitsWithin(shape) {
			firstStep = previous.startStep
		}
	}
	switch steps := c.list.steps; {
	case steps[firstStep].startTime+shape.Duration >= steps[deadlineStep].startTime:
		return deadlineStep
	case c.isIndexed:
		return c.gapIndex.findGapBefore(shape, deadlineStep)
	}
	return c.list.findGapBefore(firstStep, shape, deadlineStep)
}

// moveNodes moves the usage of nodeCount nodes from the interval between startStep and endStep to the earlier one
// between newStartStep and newEnd. It returns the step at newEnd.
func (c *Compressor) moveNodes(nodeCount int32, startStep, endStep, newStartStep link, newEnd sim.Time) link {
	list := &c.list
	var newEndStep, firstFreedStep link
	if newEnd > list.steps[startStep].startTime { // The overlap of the intervals does not change.
		list.addNodes(newStartStep, startStep, -nodeCount)
		newEndStep = list.addNodesSince(newEnd, endStep, nodeCount)
		firstFreedStep = newEndStep
	} else {
		newEndStep, firstFreedStep = list.splitStep(newEnd, newStartStep), startStep
		list.addNodes(newStartStep, newEndStep, -nodeCount)
		list.addNodes(startStep, endStep, nodeCount)
	}
	if c.isIndexed {
		c.gapIndex.recordMove(firstFreedStep, endStep)
	}
	return newEndStep
}
