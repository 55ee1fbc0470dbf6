package profile

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/resource"
)

// A sweep searches for the earliest start of one demand. It stores each node's offer at the time of the search, and the
// time at which the offer next increases. Every pass repeats the search for a blocked job, so the values are cached,
// and are recomputed only for stale nodes.
type sweep struct {
	resources       resource.Request
	demand          Demand
	maxTasksPerNode int

	taskCounts    []int32
	increaseTimes []sim.Time
	// minTimeByWord is the minimum of increaseTimes over the nodes of each word of a bitset.
	minTimeByWord []sim.Time
	offeringNodes bitset
	totalCount    int
	// staleNodes have values that depend on the time or the duration of the last search, or on its pass.
	staleNodes  bitset
	changeCount int
}

// sweepCacheSize is the number of demands whose sweeps are cached.
const sweepCacheSize = 8

// A sweepCache stores sweeps, most recently used first.
type sweepCache []*sweep

func (s *sweep) matchesDemand(demand *Demand) bool {
	return s.resources.PerTask == demand.Resources.PerTask && s.resources.IsShared == demand.Resources.IsShared &&
		s.resources.GPUModels == demand.Resources.GPUModels && s.maxTasksPerNode == demand.CountMaxTasksPerNode() &&
		s.demand.Priority == demand.Priority && slices.Equal(s.demand.AllowedNodes, demand.AllowedNodes) &&
		s.demand.CountByType == nil && demand.CountByType == nil &&
		(s.demand.AllowedNodes == nil) == (demand.AllowedNodes == nil)
}

// findSweep returns the cached sweep of demand, or a sweep in which every node is stale.
func (c *sweepCache) findSweep(demand *Demand, nodeCount int) *sweep {
	sweepIndex := slices.IndexFunc(*c, func(cachedSweep *sweep) bool { return cachedSweep.matchesDemand(demand) })
	if sweepIndex < 0 {
		if len(*c) < sweepCacheSize {
			*c = append(*c, &sweep{
				taskCounts: make([]int32, nodeCount), increaseTimes: make([]sim.Time, nodeCount),
				minTimeByWord: make([]sim.Time, len(newBitset(nodeCount))),
				offeringNodes: newBitset(nodeCount), staleNodes: newBitset(nodeCount),
			})
		}
		sweepIndex = len(*c) - 1
		(*c)[sweepIndex].changeCount = 0
	}
	demandSweep := (*c)[sweepIndex]
	copy((*c)[1:sweepIndex+1], *c)
	(*c)[0] = demandSweep
	demandSweep.resources, demandSweep.maxTasksPerNode = *demand.Resources, demand.CountMaxTasksPerNode()
	demandSweep.demand = Demand{Request: demand.Request, AllowedNodes: demand.AllowedNodes, Priority: demand.Priority}
	demandSweep.demand.Resources = &demandSweep.resources
	return demandSweep
}

// FindEarliestStart returns the first time at which demand fits for duration, and the placement that it would have.
// It returns Never if there is no such time.
func (p *NodeProfile) FindEarliestStart(demand *Demand, duration sim.Time) (sim.Time, *resource.Placement) {
	demandSweep := p.sweeps.findSweep(demand, len(p.copyNumbers))
	for node := range p.table.ListChangedNodes(demandSweep.changeCount) {
		demandSweep.staleNodes.setBit(node, true)
	}
	for _, node := range p.copiedNodes {
		demandSweep.staleNodes.setBit(int(node), true)
	}
	demandSweep.changeCount = p.table.changeCount
	for wordIndex, word := range demandSweep.staleNodes {
		p.updateOffers(demandSweep, wordIndex, word, p.now, duration)
	}
	for startTime := p.now; startTime < sim.Never; startTime = p.advanceSweep(demandSweep, duration) {
		if demandSweep.totalCount < demand.CountTasks() {
			continue
		}
		// The offer of a node with a later reservation may have decreased since it was computed.
		for wordIndex, word := range demandSweep.offeringNodes {
			p.updateOffers(demandSweep, wordIndex, word&demandSweep.staleNodes[wordIndex], startTime, duration)
		}
		copy(p.candidates, demandSweep.offeringNodes)
		if demandSweep.totalCount >= demand.CountTasks() &&
			p.selectOffers(demand, startTime, startTime+duration, p.Strategy) {
			return startTime, p.buildPlacement(demand, startTime, startTime+duration)
		}
	}
	return sim.Never, nil
}

// advanceSweep applies the next increases of the offers, and returns their time, or Never.
func (p *NodeProfile) advanceSweep(demandSweep *sweep, duration sim.Time) sim.Time {
	startTime := slices.Min(demandSweep.minTimeByWord)
	for wordIndex := 0; wordIndex < len(demandSweep.minTimeByWord) && startTime < sim.Never; wordIndex++ {
		if demandSweep.minTimeByWord[wordIndex] > startTime {
			continue
		}
		var word uint64
		for bit, increaseTime := range demandSweep.getIncreaseTimes(wordIndex) {
			if increaseTime <= startTime {
				word |= 1 << bit
			}
		}
		p.updateOffers(demandSweep, wordIndex, word, startTime, duration)
	}
	return startTime
}

func (s *sweep) getIncreaseTimes(wordIndex int) []sim.Time {
	return s.increaseTimes[wordIndex*wordSize : min((wordIndex+1)*wordSize, len(s.increaseTimes))]
}

// updateOffers computes the offers of the nodes in word for a start at startTime.
func (p *NodeProfile) updateOffers(demandSweep *sweep, wordIndex int, word uint64, startTime, duration sim.Time) {
	if word == 0 {
		return
	}
	for bit := range listBits(word) {
		node := wordIndex*wordSize + bit
		nodeTimeline := p.getTimeline(node)
		taskCount, increaseTime := 0, sim.Never
		if p.IsAllowed(&demandSweep.demand, node) {
			taskCount, increaseTime = p.computeOffer(demandSweep, nodeTimeline, startTime, duration)
		}
		demandSweep.totalCount += taskCount - int(demandSweep.taskCounts[node])
		demandSweep.taskCounts[node], demandSweep.increaseTimes[node] = int32(taskCount), increaseTime
		demandSweep.offeringNodes.setBit(node, taskCount > 0)
		demandSweep.staleNodes.setBit(node, startTime > p.now || nodeTimeline.lastDecrease > 0 ||
			p.copyNumbers[node] > 0)
	}
	demandSweep.minTimeByWord[wordIndex] = slices.Min(demandSweep.getIncreaseTimes(wordIndex))
}

// computeOffer returns the number of tasks that fit in nodeTimeline from startTime for duration, and the first later
// start at which more tasks fit, or Never.
func (p *NodeProfile) computeOffer(
	demandSweep *sweep, nodeTimeline *timeline, startTime, duration sim.Time,
) (int, sim.Time) {
	step := nodeTimeline.findStep(startTime)
	state := nodeTimeline.findMinState(step, startTime+duration, &p.deviceBuffer)
	taskCount := state.CountTasks(&demandSweep.resources, demandSweep.maxTasksPerNode)
	if taskCount == demandSweep.maxTasksPerNode {
		return taskCount, sim.Never
	}
	requiredAmount := demandSweep.resources.PerTask.Scale(taskCount + 1)
	for step++; step < len(nodeTimeline.steps); step++ {
		candidateStep := &nodeTimeline.steps[step]
		if !candidateStep.freeAmount.Covers(requiredAmount) ||
			!demandSweep.resources.IsShared && candidateStep.allocationWeight > 0 {
			continue
		}
		state = nodeTimeline.findMinState(step, candidateStep.startTime+duration, &p.deviceBuffer)
		if state.CountTasks(&demandSweep.resources, taskCount+1) > taskCount {
			return taskCount, candidateStep.startTime
		}
	}
	return taskCount, sim.Never
}
