package profile

import "schedlab/sim"

// FindEarliestStart returns the first time at or after minStart at which request fits for duration, and the pools that
// it would use. It returns Never if there is no such time.
func (p *Profile) FindEarliestStart(minStart sim.Time, request Request, duration sim.Time) (sim.Time, Counts) {
	startTime := p.findStart(p.splitStep(minStart), request, duration, sim.Never)
	if startTime == sim.Never {
		return startTime, nil
	}
	counts, _ := p.assignPools(startTime, startTime+duration, request)
	return startTime, counts
}

// FindStartBefore returns the first time before deadline at which request fits for duration, or Never.
func (p *Profile) FindStartBefore(request Request, duration, deadline sim.Time) sim.Time {
	return p.findStart(0, request, duration, deadline)
}

// findStart is FindStartBefore for a start at or after the start of step.
func (p *Profile) findStart(step int, request Request, duration, deadline sim.Time) sim.Time {
	nodeCount := int32(request.Nodes)
	if step == 0 {
		step, _ = p.findFirstGap(nodeCount, duration, deadline)
	} else {
		step, _ = p.findGap(step, nodeCount, duration, deadline)
	}
	for ; step < len(p.times); step, _ = p.findGap(step+1, nodeCount, duration, deadline) {
		p.searchHints[0] = step
		startTime := p.times[step]
		if !p.HasMultiplePools() || p.pools.CanSatisfy(request, p.FindMinFree(startTime, startTime+duration)) {
			return startTime
		}
	}
	return sim.Never
}

// CanStartBefore reports whether nodeCount nodes, summed over all pools, are free for duration from a time
// before deadline. If not, the same is true of rejectedDuration, which is at most duration.
func (p *Profile) CanStartBefore(
	nodeCount int32, duration, deadline sim.Time,
) (canStart bool, rejectedDuration sim.Time) {
	step, rejectedDuration := p.findFirstGap(nodeCount, duration, deadline)
	return step < len(p.times), rejectedDuration
}

// findGap returns the first step, from step on and before deadline, from which nodeCount nodes, summed over all pools,
// remain free for duration. It returns the number of steps if there is none. maxSkippedDuration is the length of the
// longest gap that was too short.
func (p *Profile) findGap(
	step int, nodeCount int32, duration, deadline sim.Time,
) (gapStep int, maxSkippedDuration sim.Time) {
	for step < len(p.times) || p.appendSteps(sim.Never, nodeCount) {
		totals := p.totals
		for step < len(totals)-1 && totals[step] < nodeCount {
			step++
		}
		if p.times[step] >= deadline {
			break
		}
		if totals[step] < nodeCount {
			step++
			continue
		}
		endTime := p.times[step] + duration
		p.readDecreases(endTime)
		times, endStep := p.times, step+1
		totals = p.totals[:len(times)]
		for endStep < len(times) && totals[endStep] >= nodeCount && times[endStep] < endTime {
			endStep++
		}
		if endStep == len(times) || times[endStep] >= endTime {
			return step, maxSkippedDuration
		}
		maxSkippedDuration = max(maxSkippedDuration, times[endStep]-times[step])
		step = endStep + 1
	}
	return len(p.times), maxSkippedDuration
}

// findFirstGap is findGap from step 0, accelerated by the cached bounds. All earlier gaps are shorter than
// rejectedDuration.
func (p *Profile) findFirstGap(nodeCount int32, duration, deadline sim.Time) (gapStep int, rejectedDuration sim.Time) {
	if len(p.times) < minStepsForRecentBounds {
		step, maxSkippedDuration := p.findGap(0, nodeCount, duration, deadline)
		return step, maxSkippedDuration + 1
	}
	cachedBound := p.bounds.findBound(nodeCount, duration)
	if cachedBound.minStart >= deadline {
		return len(p.times), cachedBound.duration
	}
	firstStep := 0
	if cachedBound.minStart > p.times[0] {
		firstStep = findContainingStep(p.times, cachedBound.minStart-1, &p.searchHints[0]) + 1
	}
	step, maxSkippedDuration := p.findGap(firstStep, nodeCount, duration, deadline)
	rejectedDuration = max(cachedBound.duration, maxSkippedDuration+1)
	bound := startBound{nodeCount: nodeCount, duration: duration, minStart: min(p.getStepStart(step), deadline)}
	if step > firstStep {
		p.bounds.addRecentBound(bound)
	}
	if step > firstStep && len(p.times) >= minStepsForAllBounds {
		bound.duration = rejectedDuration
		p.bounds.addPermanentBound(bound)
	}
	return step, rejectedDuration
}
