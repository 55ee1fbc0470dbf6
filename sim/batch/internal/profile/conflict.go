package profile

import (
	"cmp"
	"iter"
	"slices"

	"schedlab/sim"
)

// A Usage is the capacity that a job or a reservation occupies between From and Until.
type Usage struct {
	From, Until sim.Time
	Counts      Counts
}

// listMinima yields now, and each later time at which a pool reaches a new minimum, with the minimum of each pool
// since now. It covers the pools for which isIncluded is true, and counts ignoredUsage, which may be zero, as free.
func (p *Profile) listMinima(ignoredUsage Usage, isIncluded func(pool int) bool) iter.Seq2[sim.Time, Counts] {
	if ignoredUsage.Counts != nil {
		ignoredUsage.From = max(ignoredUsage.From, p.times[0])
		p.splitStep(ignoredUsage.From)
		p.splitStep(min(ignoredUsage.Until, sim.Never-1))
	}
	p.readDecreases(sim.Never)
	minFree := p.pools.NewCounts()
	var decreases Deltas
	for pool := range minFree {
		if !isIncluded(pool) {
			continue
		}
		poolMinimum := int32(0)
		for simTime, freeCount := range p.listPoolSteps(pool, ignoredUsage) {
			if simTime == p.times[0] {
				minFree[pool], poolMinimum = freeCount, freeCount
			} else if freeCount < poolMinimum {
				decreases = append(decreases,
					delta{time: simTime, pool: int32(pool), nodeCount: freeCount - poolMinimum})
				poolMinimum = freeCount
			}
			if poolMinimum <= 0 {
				break
			}
		}
	}
	slices.SortFunc(decreases, func(a, b delta) int { return cmp.Compare(a.time, b.time) })
	return func(yield func(sim.Time, Counts) bool) {
		for simTime := p.times[0]; yield(simTime, minFree) && len(decreases) > 0; {
			simTime = decreases[0].time
			for len(decreases) > 0 && decreases[0].time == simTime {
				minFree[decreases[0].pool] += decreases[0].nodeCount
				decreases = decreases[1:]
			}
		}
	}
}

// listPoolSteps yields the start and the free nodes of each step of pool, with ignoredUsage counted as free.
func (p *Profile) listPoolSteps(pool int, ignoredUsage Usage) iter.Seq2[sim.Time, int32] {
	return func(yield func(sim.Time, int32) bool) {
		if !p.HasMultiplePools() {
			for step, simTime := range p.times {
				freeCount := p.totals[step]
				if simTime >= ignoredUsage.From && simTime < ignoredUsage.Until {
					freeCount += ignoredUsage.Counts[0]
				}
				if !yield(simTime, freeCount) {
					return
				}
			}
			return
		}
		timeline := p.poolTimelines[pool]
		if ignoredUsage.Counts != nil && ignoredUsage.Counts[pool] > 0 {
			adjustedTimelines := PoolTimelines{slices.Clone(timeline)}
			adjustedTimelines.AddNodes(0, ignoredUsage.From, ignoredUsage.Until, ignoredUsage.Counts[pool])
			timeline = adjustedTimelines[0]
		}
		for _, step := range timeline {
			if !yield(step.startTime, step.freeCount) {
				return
			}
		}
	}
}

// FindConflict returns the first time at which a request that started now would exceed the capacity, or Never.
// ignoredUsage, which may be zero, is an allocated usage that counts as free, such as the job's own reservation.
func (p *Profile) FindConflict(request Request, ignoredUsage Usage) (sim.Time, Shortage) {
	for simTime, minFree := range p.listMinima(ignoredUsage, func(int) bool { return true }) {
		if shortage, hasShortage := p.pools.FindShortage(request, minFree); hasShortage {
			return simTime, shortage
		}
	}
	return sim.Never, Shortage{}
}

// A Window is a backfill window: NodeCount nodes remain free from now for Duration.
type Window struct {
	NodeCount int
	Duration  sim.Time
}

// ListWindows returns the backfill windows of the pools for which isIncluded is true, in descending order of
// node count. No window is longer than maxDuration.
func (p *Profile) ListWindows(maxDuration sim.Time, isIncluded func(pool int) bool) []Window {
	var windows []Window
	for simTime, minFree := range p.listMinima(Usage{}, isIncluded) {
		elapsedTime, nodeCount := simTime-p.times[0], p.pools.SumByType(minFree, AnyType)
		if elapsedTime >= maxDuration {
			break
		}
		if len(windows) > 0 {
			windows[len(windows)-1].Duration = elapsedTime
		}
		if nodeCount == 0 {
			break
		}
		windows = append(windows, Window{nodeCount, maxDuration})
	}
	return windows
}
