package profile

import "schedlab/sim"

// FitsNow reports whether request can be satisfied from now for duration.
func (p *Profile) FitsNow(request Request, duration sim.Time) bool {
	if duration > p.FindMaxFreeDuration(int32(request.Nodes)) {
		return false
	}
	return !p.HasMultiplePools() || p.pools.CanSatisfy(request, p.FindMinFree(p.times[0], p.times[0]+duration))
}

// CountFreeByType returns the number of nodes of nodeType that remain free from now for duration.
func (p *Profile) CountFreeByType(nodeType int, duration sim.Time) int {
	return p.pools.SumByType(p.FindMinFree(p.times[0], p.times[0]+duration), nodeType)
}

// AssignNow selects the pools for a request that runs from now for duration. It does not allocate them.
func (p *Profile) AssignNow(request Request, duration sim.Time) (counts Counts, fits bool) {
	if duration > p.FindMaxFreeDuration(int32(request.Nodes)) {
		return nil, false
	}
	return p.assignPools(p.times[0], p.times[0]+duration, request)
}

// AssignAt selects the pools for a request that runs from startTime for duration. It does not allocate them. If the
// request does not fit, counts is a partial assignment.
func (p *Profile) AssignAt(startTime sim.Time, request Request, duration sim.Time) (counts Counts, fits bool) {
	counts = p.NewCounts()
	return counts, p.pools.AssignRequest(request, p.FindMinFree(startTime, startTime+duration), counts) == 0
}

// assignPools selects the pools for request between startTime and endTime. The total of free nodes must be sufficient.
func (p *Profile) assignPools(startTime, endTime sim.Time, request Request) (counts Counts, fits bool) {
	if !p.HasMultiplePools() {
		counts = p.NewCounts()
		counts[0] = int32(request.Nodes)
		return counts, true
	}
	freeCounts := p.FindMinFree(startTime, endTime)
	if !p.pools.CanSatisfy(request, freeCounts) {
		return nil, false
	}
	counts = p.NewCounts()
	p.pools.AssignRequest(request, freeCounts, counts)
	return counts, true
}

// FindMinFree returns each pool's minimum number of free nodes between startTime and endTime. The result is valid until
// the next query.
func (p *Profile) FindMinFree(startTime, endTime sim.Time) Counts {
	step := p.splitStep(startTime)
	p.readDecreases(endTime)
	if p.HasMultiplePools() {
		p.minFreeBuffer = p.poolTimelines.AppendMinFree(p.minFreeBuffer[:0], startTime, endTime)
		return p.minFreeBuffer
	}
	minFree := p.totals[step]
	for step++; step < len(p.times) && p.times[step] < endTime; step++ {
		minFree = min(minFree, p.totals[step])
	}
	p.minFreeBuffer = append(p.minFreeBuffer[:0], minFree)
	return p.minFreeBuffer
}

// FindMaxFreeDuration returns the duration for which nodeCount nodes, summed over all pools, remain free. It returns 0
// if fewer are free now.
func (p *Profile) FindMaxFreeDuration(nodeCount int32) sim.Time {
	return p.GetPrefixMinima().FindMaxFreeDuration(nodeCount)
}

// AllocateCopies allocates request from startTime for duration, as many times as it fits, up to maxCount. It must fit
// at least once, and maxCount must be 1 if there are several pools. counts contains the nodes of one copy.
func (p *Profile) AllocateCopies(
	startTime sim.Time, request Request, duration sim.Time, maxCount int,
) (counts Counts, copyCount int) {
	endTime := min(startTime+duration, sim.Never)
	counts, _ = p.assignPools(startTime, endTime, request)
	if maxCount == 1 {
		p.Allocate(startTime, endTime, counts)
		return counts, 1
	}
	copyCount = min(maxCount, int(p.FindMinFree(startTime, endTime)[0])/request.Nodes)
	p.Allocate(startTime, endTime, Counts{int32(copyCount * request.Nodes)})
	return counts, copyCount
}
