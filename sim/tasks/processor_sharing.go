package tasks

import (
	"math"
	"slices"
	"sort"

	"schedlab/sim"
)

// A sharingPool stores the state of the workers under PS and LAS. It is empty under the other disciplines.
type sharingPool struct {
	workers        []sharingWorker
	slotsPerWorker int
	isLAS          bool
	// taskCountByLane contains the number of tasks whose spans are assigned to each slot.
	taskCountByLane []int32
	busySlotCount   int
}

// A sharingWorker partitions its tasks into groups that each receive service at one rate, so that the cost of an event
// is independent of the task count. Under PS there is one group. Under LAS an arriving task starts a new group, which
// merges with the previous group when their attained service is equal.
type sharingWorker struct {
	// groups is in descending order of attained service. Slots are assigned from the last group.
	groups []serviceGroup
	// updateTime is the time to which attainedService has been advanced.
	updateTime sim.Time
	// timerTime is the expiry of the worker's valid timer.
	timerTime sim.Time
	taskCount int
}

type serviceGroup struct {
	// attainedService is the service that each member has received since the group was created, in microseconds.
	attainedService       float64
	heapRootID, taskCount int32
	// firstSequence is the sequenceNumber of the group's first member. Entries with a higher sequenceNumber are in this
	// group or a later group.
	firstSequence uint32
}

// A sharingEvent is the completion of a group's first task or, if isMerge, its merge with the previous group.
type sharingEvent struct {
	delay      sim.Time
	groupIndex int
	isMerge    bool
}

// visitServedGroups calls visitGroup for each group that receives service from slotCount slots, in descending index
// order. serviceRate is the fraction of a slot that each member receives.
func (w *sharingWorker) visitServedGroups(slotCount int, visitGroup func(groupIndex int, serviceRate float64)) {
	for i := len(w.groups) - 1; i >= 0 && slotCount > 0; i-- {
		taskCount := int(w.groups[i].taskCount)
		visitGroup(i, min(1, float64(slotCount)/float64(taskCount)))
		slotCount -= taskCount
	}
}

// peekEntryID returns the entry of the last group that has the least remaining time, or 0.
func (w *sharingWorker) peekEntryID() int32 {
	if len(w.groups) == 0 {
		return 0
	}
	return w.groups[len(w.groups)-1].heapRootID
}

func (w *sharingWorker) findGroupIndex(entry *entry) int {
	isLaterGroup := func(i int) bool { return compareSequences(w.groups[i].firstSequence, entry.sequenceNumber) > 0 }
	return sort.Search(len(w.groups), isLaterGroup) - 1
}

// mergeWithPreviousGroup sets the merged group's attained service to the weighted mean, which conserves work.
func (w *sharingWorker) mergeWithPreviousGroup(entries *entryTable, groupIndex int) {
	group, previousGroup := w.groups[groupIndex], &w.groups[groupIndex-1]
	previousGroup.heapRootID = entries.meldHeaps(previousGroup.heapRootID, group.heapRootID)
	previousGroup.taskCount += group.taskCount
	serviceDifference := group.attainedService - previousGroup.attainedService
	previousGroup.attainedService += serviceDifference * float64(group.taskCount) / float64(previousGroup.taskCount)
	w.groups = slices.Delete(w.groups, groupIndex, groupIndex+1)
}

func newSharingPool(config *Config, discipline QueueDiscipline) sharingPool {
	if !discipline.IsSharing() {
		return sharingPool{}
	}
	return sharingPool{
		workers:         slices.Repeat([]sharingWorker{{timerTime: sim.Never}}, config.WorkerCount),
		slotsPerWorker:  config.SlotsPerWorker,
		isLAS:           discipline == LAS,
		taskCountByLane: make([]int32, config.SlotCount()),
	}
}

func (p *sharingPool) Clone() sharingPool {
	poolCopy := *p
	poolCopy.taskCountByLane = slices.Clone(p.taskCountByLane)
	poolCopy.workers = slices.Clone(p.workers)
	for worker := range poolCopy.workers {
		poolCopy.workers[worker].groups = slices.Clone(p.workers[worker].groups)
	}
	return poolCopy
}

func (p *sharingPool) getSlotTaskCounts(worker int32) []int32 {
	return p.taskCountByLane[int(worker)*p.slotsPerWorker:][:p.slotsPerWorker]
}

// advanceWorker advances the attained service of worker's groups to now.
func (p *sharingPool) advanceWorker(worker int32, now sim.Time) *sharingWorker {
	sharingState := &p.workers[worker]
	if elapsedTime := float64(now - sharingState.updateTime); elapsedTime > 0 {
		sharingState.visitServedGroups(p.slotsPerWorker, func(groupIndex int, serviceRate float64) {
			sharingState.groups[groupIndex].attainedService += elapsedTime * serviceRate
		})
		sharingState.updateTime = now
	}
	return sharingState
}

// addEntry starts the entry entryID on its worker, and assigns its span to the slot with the fewest tasks.
func (p *sharingPool) addEntry(entries *entryTable, entryID int32, now sim.Time) {
	entry := entries.getByID(entryID)
	sharingState := p.advanceWorker(entry.worker, now)
	if len(sharingState.groups) == 0 || p.isLAS && sharingState.groups[len(sharingState.groups)-1].attainedService > 0 {
		sharingState.groups = append(sharingState.groups, serviceGroup{firstSequence: entry.sequenceNumber})
	}
	group := &sharingState.groups[len(sharingState.groups)-1]
	entry.remainingTime += sim.Time(math.Round(group.attainedService))
	entry.slotStartTime = now
	group.heapRootID = entries.insertIntoHeap(group.heapRootID, entryID)
	group.taskCount++

	slotTaskCounts := p.getSlotTaskCounts(entry.worker)
	entry.slotIndex = int16(slices.Index(slotTaskCounts, slices.Min(slotTaskCounts)))
	slotTaskCounts[entry.slotIndex]++
	sharingState.taskCount++
	if sharingState.taskCount <= p.slotsPerWorker {
		p.busySlotCount++
	}
}

// removeEntry stops the entry entryID, and converts its remainingTime back to a duration.
func (p *sharingPool) removeEntry(entries *entryTable, entryID int32, now sim.Time) {
	entry := entries.getByID(entryID)
	sharingState := p.advanceWorker(entry.worker, now)
	groupIndex := sharingState.findGroupIndex(entry)
	group := &sharingState.groups[groupIndex]
	group.heapRootID = entries.removeFromHeap(group.heapRootID, entryID)
	group.taskCount--
	entry.remainingTime = max(entry.remainingTime-sim.Time(math.Round(group.attainedService)), 0)
	if group.taskCount == 0 {
		sharingState.groups = slices.Delete(sharingState.groups, groupIndex, groupIndex+1)
	}

	p.getSlotTaskCounts(entry.worker)[entry.slotIndex]--
	sharingState.taskCount--
	if sharingState.taskCount < p.slotsPerWorker {
		p.busySlotCount--
	}
}

// findNextEvent returns the earliest event of sharingState, with its delay from updateTime rounded to a microsecond.
// The delay is sim.Never if the worker has no tasks.
func (p *sharingPool) findNextEvent(entries *entryTable, sharingState *sharingWorker) sharingEvent {
	nextEvent, minDelay := sharingEvent{delay: sim.Never}, math.Inf(1)
	addCandidate := func(delay float64, groupIndex int, isMerge bool) {
		if delay < minDelay {
			minDelay = delay
			nextEvent = sharingEvent{delay: sim.Seconds(max(delay, 0) / 1e6), groupIndex: groupIndex, isMerge: isMerge}
		}
	}
	freeSlotCount := p.slotsPerWorker
	sharingState.visitServedGroups(p.slotsPerWorker, func(groupIndex int, serviceRate float64) {
		group := &sharingState.groups[groupIndex]
		remainingService := float64(entries.readByID(group.heapRootID).remainingTime) - group.attainedService
		addCandidate(remainingService/serviceRate, groupIndex, false)
		freeSlotCount -= int(group.taskCount)
		if groupIndex == 0 {
			return
		}
		previousGroup := &sharingState.groups[groupIndex-1]
		previousRate := min(1, float64(max(freeSlotCount, 0))/float64(previousGroup.taskCount))
		if relativeRate := serviceRate - previousRate; relativeRate > 0 {
			addCandidate((previousGroup.attainedService-group.attainedService)/relativeRate, groupIndex, true)
		}
	})
	return nextEvent
}

// computeRemainingTime returns the remaining runtime of entry in a dedicated slot. It does not modify the pool.
func (p *sharingPool) computeRemainingTime(entry *entry, now sim.Time) sim.Time {
	sharingState := &p.workers[entry.worker]
	entryGroupIndex := sharingState.findGroupIndex(entry)
	attainedService := sharingState.groups[entryGroupIndex].attainedService
	sharingState.visitServedGroups(p.slotsPerWorker, func(groupIndex int, serviceRate float64) {
		if groupIndex == entryGroupIndex {
			attainedService += float64(now-sharingState.updateTime) * serviceRate
		}
	})
	return max(entry.remainingTime-sim.Time(math.Round(attainedService)), 0)
}
