// Package profile implements the availability profile: the number of free nodes in each pool as a step function of
// time. It is the only code that determines whether a job fits.
package profile

import (
	"math"

	"schedlab/internal/container"
	"schedlab/sim"
	"schedlab/sim/batch/internal/slab"
)

// A Profile is the free capacity from the current time on. Reset initializes it.
//
// Its steps are built lazily from lists of deltas. After lastDecrease, free capacity only increases, so no query
// reads beyond that time, and a pass on a large machine reads the deltas of only a few running jobs.
type Profile struct {
	pools *Pools
	// Step i lasts from times[i] to times[i+1], and has totals[i] free nodes. poolTimelines is empty unless
	// there are several pools. Each of its steps begins at one of times.
	times         []sim.Time
	totals        []int32
	poolTimelines PoolTimelines
	// mergedStepCount is the number of steps after AdvanceTo last merged them.
	mergedStepCount int

	// baseReader reads the machine's deltas, and localReader the deltas of Allocate and Deallocate. Both have been read
	// up to the last step.
	baseReader, localReader deltaReader
	// unsortedDeltas are added to localReader only before it is read, which most passes never do after a start.
	unsortedDeltas []delta
	lastDecrease   sim.Time

	// prefixMinima is empty if it is stale. spareMinima is the buffer of its next update.
	prefixMinima, spareMinima PrefixMinima
	minFreeBuffer             Counts
	countsSlab                slab.Allocator[int32]
	bounds                    boundCache
	// searchHints are the step indices at which recent searches ended.
	searchHints [2]int
}

// Reset starts the profile at now with freeCounts, which then change by deltas. lastDecrease is the last time at which
// deltas reduce the capacity. The profile references deltas, and does not modify them.
func (p *Profile) Reset(now sim.Time, pools *Pools, freeCounts Counts, deltas Deltas, lastDecrease sim.Time) {
	p.pools, p.lastDecrease = pools, lastDecrease
	p.baseReader.deltas, p.baseReader.nextIndex = deltas, 0
	p.localReader.deltas, p.localReader.nextIndex = p.localReader.deltas[:0], 0
	p.unsortedDeltas = p.unsortedDeltas[:0]
	p.times = append(p.times[:0], now)
	p.totals = append(p.totals[:0], int32(freeCounts.Sum()))
	p.poolTimelines = p.poolTimelines[:0]
	p.invalidateCaches()
	if lastDecrease <= now {
		p.prefixMinima = append(p.prefixMinima, prefixMinimum{freeCount: p.totals[0]})
	}
	if len(freeCounts) > 1 {
		p.poolTimelines.resetCounts(now, freeCounts)
	}
}

// HasMultiplePools reports whether there are several pools, so that the total of free nodes does not determine whether
// a request fits.
func (p *Profile) HasMultiplePools() bool { return len(p.poolTimelines) > 0 }

// FreeTotal returns the number of nodes that are free now.
func (p *Profile) FreeTotal() int32 { return p.totals[0] }

// FreeCounts returns the number of nodes that are free now in each pool. It is valid until the next query.
func (p *Profile) FreeCounts() Counts { return p.FindMinFree(p.times[0], p.times[0]) }

// NewCounts returns a zero count for each pool, from a slab.
func (p *Profile) NewCounts() Counts { return p.countsSlab.AllocateSlice(len(p.pools.List)) }

// Allocate subtracts counts from the free capacity between startTime and endTime.
func (p *Profile) Allocate(startTime, endTime sim.Time, counts Counts) {
	p.addUsage(startTime, endTime, counts, 1)
}

// Deallocate reverts an Allocate with the same arguments.
func (p *Profile) Deallocate(startTime, endTime sim.Time, counts Counts) {
	p.addUsage(startTime, endTime, counts, -1)
}

// DeallocateRunning is Deallocate for nodes that are occupied from now to endTime. It only cancels an increase of
// capacity at endTime, so it does not change lastDecrease.
func (p *Profile) DeallocateRunning(endTime sim.Time, counts Counts) {
	lastDecrease := p.lastDecrease
	p.Deallocate(p.times[0], endTime, counts)
	p.lastDecrease = lastDecrease
}

// addUsage subtracts sign times counts from the free capacity between startTime and endTime. sign is 1 or -1.
func (p *Profile) addUsage(startTime, endTime sim.Time, counts Counts, sign int32) {
	if sign < 0 {
		p.invalidateCaches()
	}
	firstStep := p.splitStep(startTime)
	endStep, endsAfterLastStep := len(p.times), endTime > p.times[len(p.times)-1]
	if !endsAfterLastStep {
		p.searchHints[1] = firstStep
		endStep = p.splitStepNear(endTime, &p.searchHints[1])
	} else if sign < 0 {
		p.lastDecrease = max(p.lastDecrease, endTime)
	}
	nodeCount := int32(counts.Sum())
	p.addToTotals(firstStep, endStep, -sign*nodeCount)
	for pool, poolCount := range counts {
		if poolCount == 0 {
			continue
		}
		if p.HasMultiplePools() {
			p.poolTimelines.AddNodes(pool, startTime, p.getStepStart(endStep), -sign*poolCount)
		}
		if endsAfterLastStep {
			p.unsortedDeltas = append(p.unsortedDeltas, delta{endTime, int32(pool), sign * poolCount})
		}
	}
	switch {
	case len(p.prefixMinima) == 0 || firstStep == endStep:
	case firstStep == 0:
		p.prefixMinima = p.prefixMinima.subtractFromNow(nodeCount, endTime-p.times[0])
	default:
		p.updatePrefixMinima(firstStep, endStep)
	}
}

// ReadAllDeltas builds every remaining step.
func (p *Profile) ReadAllDeltas() {
	p.readDeltas(sim.Never)
}

// CopyFrom reads all deltas of source, and overwrites p with an independent copy of its steps. It does not modify a
// source that is itself such a copy.
func (p *Profile) CopyFrom(source *Profile) {
	source.ReadAllDeltas()
	p.invalidateCaches()
	p.pools, p.baseReader = source.pools, deltaReader{}
	p.localReader, p.unsortedDeltas = deltaReader{deltas: p.localReader.deltas[:0]}, p.unsortedDeltas[:0]
	p.times = append(p.times[:0], source.times...)
	p.totals = append(p.totals[:0], source.totals...)
	p.poolTimelines.copyFrom(source.poolTimelines)
}

// MoveFrom is CopyFrom for a source that is not used again before its Reset. It runs in constant time once all deltas
// of source have been read.
func (p *Profile) MoveFrom(source *Profile) {
	source.ReadAllDeltas()
	p.invalidateCaches()
	p.pools = source.pools
	p.baseReader = deltaReader{}
	p.mergedStepCount = source.mergedStepCount
	p.localReader, p.unsortedDeltas = deltaReader{deltas: p.localReader.deltas[:0]}, p.unsortedDeltas[:0]
	p.times, source.times = source.times, p.times
	p.totals, source.totals = source.totals, p.totals
	p.poolTimelines, source.poolTimelines = source.poolTimelines, p.poolTimelines
}

// AdvanceTo removes the steps that end by now. All deltas must have been read.
func (p *Profile) AdvanceTo(now sim.Time) {
	currentStep := findContainingStep(p.times, now, new(0))
	p.times, p.totals = p.times[currentStep:], p.totals[currentStep:]
	p.times[0] = now
	p.prefixMinima = p.prefixMinima[:0]
	for pool := range p.poolTimelines {
		p.poolTimelines[pool].advanceTo(now)
	}
	// A redundant step changes no result, so they are merged only when they could be an eighth of all steps.
	p.mergedStepCount = min(p.mergedStepCount-currentStep, len(p.times))
	if len(p.times) > p.mergedStepCount+p.mergedStepCount/8 {
		p.mergeEqualSteps()
	}
}

// mergeEqualSteps removes the steps at which no pool changes.
func (p *Profile) mergeEqualSteps() {
	var hasPoolChange []bool
	if p.HasMultiplePools() {
		hasPoolChange = make([]bool, len(p.times))
	}
	for _, timeline := range p.poolTimelines {
		hint := 0
		for _, step := range timeline {
			hasPoolChange[findContainingStep(p.times, step.startTime, &hint)] = true
		}
	}
	retainedCount := 1
	for step := 1; step < len(p.times); step++ {
		if p.totals[step] != p.totals[retainedCount-1] || hasPoolChange != nil && hasPoolChange[step] {
			p.times[retainedCount], p.totals[retainedCount] = p.times[step], p.totals[step]
			retainedCount++
		}
	}
	p.times, p.totals = p.times[:retainedCount], p.totals[:retainedCount]
	p.mergedStepCount = retainedCount
}

func (p *Profile) invalidateCaches() {
	p.prefixMinima = p.prefixMinima[:0]
	p.bounds.clearBounds()
}

// getStepStart returns the time at which step begins, or Never if step is the number of steps.
func (p *Profile) getStepStart(step int) sim.Time {
	if step < len(p.times) {
		return p.times[step]
	}
	return sim.Never
}

// appendSteps reads the deltas up to maxTime into new steps, and stops after a step that has at least nodeCount free
// nodes. It reports whether it has appended a step.
func (p *Profile) appendSteps(maxTime sim.Time, nodeCount int32) (hasAppended bool) {
	base, local := &p.baseReader, &p.localReader
	for _, unsorted := range p.unsortedDeltas {
		local.deltas.Add(unsorted.time, int(unsorted.pool), unsorted.nodeCount)
	}
	p.unsortedDeltas = p.unsortedDeltas[:0]
	for freeCount := p.totals[len(p.totals)-1]; ; {
		reader := base
		if local.peekTime() < base.peekTime() {
			reader = local
		}
		if reader.nextIndex >= len(reader.deltas) {
			return hasAppended
		}
		next := &reader.deltas[reader.nextIndex]
		isNewStep := !hasAppended || next.time > p.times[len(p.times)-1]
		if next.time > maxTime || isNewStep && hasAppended && freeCount >= nodeCount {
			return hasAppended
		}
		reader.nextIndex++
		freeCount += next.nodeCount
		if isNewStep {
			p.times = append(p.times, next.time)
			p.totals = append(p.totals, freeCount)
			hasAppended = true
		} else {
			p.totals[len(p.totals)-1] = freeCount
		}
		if p.HasMultiplePools() {
			p.poolTimelines[next.pool].appendDelta(next.time, next.nodeCount)
		}
	}
}

// readDeltas appends the steps that begin by maxTime.
func (p *Profile) readDeltas(maxTime sim.Time) {
	if maxTime > p.times[len(p.times)-1] {
		p.appendSteps(maxTime, math.MaxInt32)
	}
}

// readDecreases appends steps until they include every decrease of capacity before endTime.
func (p *Profile) readDecreases(endTime sim.Time) {
	p.readDeltas(min(endTime-1, p.lastDecrease))
}

// addToTotals adds nodeCount to the free nodes in the steps from firstStep up to, but excluding, endStep.
func (p *Profile) addToTotals(firstStep, endStep int, nodeCount int32) {
	totals := p.totals[firstStep:endStep]
	for i := range totals {
		totals[i] += nodeCount
	}
}

// splitStep inserts a step boundary at simTime, and returns the step's index.
func (p *Profile) splitStep(simTime sim.Time) int {
	if simTime == p.times[0] {
		return 0
	}
	return p.splitStepNear(simTime, &p.searchHints[0])
}

// splitStepNear is splitStep with a search hint, which it updates.
func (p *Profile) splitStepNear(simTime sim.Time, hint *int) int {
	p.readDeltas(simTime)
	step := findContainingStep(p.times, simTime, hint)
	if p.times[step] >= simTime {
		return step
	}
	p.times = container.Insert(p.times, step+1, simTime)
	p.totals = container.Insert(p.totals, step+1, p.totals[step])
	return step + 1
}

// findContainingStep returns the index of the last element of times that is at or before simTime, or 0, and stores it
// in *hint. It is an exponential search from *hint, followed by a branchless binary search.
func findContainingStep(times []sim.Time, simTime sim.Time, hint *int) int {
	step, width := min(*hint, len(times)-1), 1
	if times[step] <= simTime {
		for ; step+width < len(times) && times[step+width] <= simTime; width *= 4 {
			step += width
		}
		width = min(width, len(times)-step)
	} else {
		for ; step > width && times[step-width] > simTime; width *= 4 {
			step -= width
		}
		width = min(width, step)
		step -= width
	}
	for ; width > 1; width -= width / 2 {
		laterMask := int((simTime - times[step+width/2]) >> 63) // all ones if the midpoint is after simTime, else 0
		step += (width / 2) &^ laterMask
	}
	*hint = step
	return step
}
