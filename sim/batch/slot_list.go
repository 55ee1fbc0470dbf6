package batch

import (
	"iter"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
)

// A slotList is a list of slots in order of their jobs' arrival. Its start times are run-length encoded, because a deep
// queue consists mostly of identical jobs that start together, and each compression updates their starts.
type slotList struct {
	// slots point to immutable values, whose At is not maintained.
	slots []*Slot
	// groups partitions slots, and has their starts.
	groups []profile.Group
	// minStart is the earliest start, or 0 if it is not known.
	minStart sim.Time
}

func (l *slotList) cloneList() slotList {
	return slotList{slots: slices.Clone(l.slots), groups: slices.Clone(l.groups), minStart: l.minStart}
}

func (l *slotList) isEmpty() bool { return len(l.slots) == 0 }

// hasUnscheduledSlot reports whether a slot is at Never.
func (l *slotList) hasUnscheduledSlot() bool {
	return slices.ContainsFunc(l.groups, func(group profile.Group) bool { return group.Start == sim.Never })
}

// getSlot returns the slot at slotIndex, which belongs to a group that starts at startTime.
func (l *slotList) getSlot(slotIndex int, startTime sim.Time) Slot {
	slot := *l.slots[slotIndex]
	slot.At = startTime
	return slot
}

func (l *slotList) listSlots() iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		for slotIndex, startTime := range listStarts(l.groups) {
			if !yield(l.getSlot(slotIndex, startTime)) {
				return
			}
		}
	}
}

// listStarts yields the index and the start of each slot of groups.
func listStarts(groups []profile.Group) iter.Seq2[int, sim.Time] {
	return func(yield func(int, sim.Time) bool) {
		slotIndex := 0
		for _, group := range groups {
			for endIndex := slotIndex + group.Count; slotIndex < endIndex; slotIndex++ {
				if !yield(slotIndex, group.Start) {
					return
				}
			}
		}
	}
}

// listMovedSlots yields the slots whose start differs from their start in previousGroups.
func (l *slotList) listMovedSlots(previousGroups []profile.Group) iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		groupIndex, endIndex := 0, previousGroups[0].Count
		for slotIndex, startTime := range listStarts(l.groups) {
			if slotIndex == endIndex {
				groupIndex++
				endIndex += previousGroups[groupIndex].Count
			}
			if startTime != previousGroups[groupIndex].Start && !yield(l.getSlot(slotIndex, startTime)) {
				return
			}
		}
	}
}

// setGroups sets the starts of the slots.
func (l *slotList) setGroups(groups []profile.Group) { l.groups, l.minStart = groups, 0 }

// updateSlots replaces each slot, in order, with the result of updateSlot.
func (l *slotList) updateSlots(updateSlot func(Slot) Slot) {
	groups := make([]profile.Group, 0, len(l.groups))
	for slotIndex, startTime := range listStarts(l.groups) {
		slot := updateSlot(l.getSlot(slotIndex, startTime))
		if !slot.hasSameNodes(l.slots[slotIndex]) {
			l.slots[slotIndex] = new(slot)
		}
		groups = profile.AppendGroup(groups, slot.newGroup())
	}
	l.setGroups(groups)
}

// findJob returns the index of the slot of job or, if it has none, its insertion index.
func (l *slotList) findJob(job *Job) (slotIndex int, isFound bool) {
	if l.isEmpty() || l.slots[len(l.slots)-1].Job.Index() < job.Index() {
		return len(l.slots), false
	}
	return slices.BinarySearchFunc(l.slots, job.Index(), func(slot *Slot, jobIndex int) int {
		return slot.Job.Index() - jobIndex
	})
}

// findGroup returns the index of the group that contains slotIndex, and the slot's offset within the group.
func (l *slotList) findGroup(slotIndex int) (groupIndex, offset int) {
	for offset = slotIndex; offset >= l.groups[groupIndex].Count; groupIndex++ {
		offset -= l.groups[groupIndex].Count
	}
	return groupIndex, offset
}

func (l *slotList) insertSlot(slot Slot) {
	slotIndex, _ := l.findJob(slot.Job)
	if slotIndex == len(l.slots) {
		l.groups = profile.AppendGroup(l.groups, slot.newGroup())
	} else if groupIndex, offset := l.findGroup(slotIndex); offset == 0 {
		l.groups = slices.Insert(l.groups, groupIndex, slot.newGroup())
	} else {
		suffixGroup := l.groups[groupIndex]
		l.groups[groupIndex].Count, suffixGroup.Count = offset, suffixGroup.Count-offset
		l.groups = slices.Insert(l.groups, groupIndex+1, slot.newGroup(), suffixGroup)
	}
	l.slots, l.minStart = slices.Insert(l.slots, slotIndex, &slot), min(l.minStart, slot.At)
}

// removeJob removes and returns the slot of job, if it has one.
func (l *slotList) removeJob(job *Job) (slot Slot, isFound bool) {
	slotIndex, isFound := l.findJob(job)
	if !isFound {
		return Slot{}, false
	}
	groupIndex, _ := l.findGroup(slotIndex)
	slot = l.getSlot(slotIndex, l.groups[groupIndex].Start)
	l.slots, l.minStart = deleteRange(l.slots, slotIndex, slotIndex+1), 0
	if l.groups[groupIndex].Count--; l.groups[groupIndex].Count == 0 {
		l.groups = deleteRange(l.groups, groupIndex, groupIndex+1)
	}
	return slot, true
}

// removeDueSlots removes the slots that start at now, and calls visitSlot with each, in order. It returns the earliest
// remaining start, or Never.
func (l *slotList) removeDueSlots(now sim.Time, visitSlot func(Slot)) (nextStart sim.Time) {
	if l.minStart > now {
		return l.minStart
	}
	nextStart = sim.Never
	for groupIndex, slotIndex := 0, 0; groupIndex < len(l.groups); {
		group := &l.groups[groupIndex]
		if group.Start != now {
			nextStart = min(nextStart, group.Start)
			groupIndex, slotIndex = groupIndex+1, slotIndex+group.Count
			continue
		}
		for offset := range group.Count {
			visitSlot(l.getSlot(slotIndex+offset, now))
		}
		l.slots = deleteRange(l.slots, slotIndex, slotIndex+group.Count)
		l.groups = deleteRange(l.groups, groupIndex, groupIndex+1)
	}
	l.minStart = nextStart
	return nextStart
}

// deleteRange is slices.Delete, but shifts the prefix instead of the suffix if it is shorter. Most due slots are near
// the head.
func deleteRange[T any](values []T, firstIndex, endIndex int) []T {
	if firstIndex >= len(values)-endIndex {
		return slices.Delete(values, firstIndex, endIndex)
	}
	deletedCount := endIndex - firstIndex
	copy(values[deletedCount:], values[:firstIndex])
	return values[deletedCount:]
}
