package profile

import (
	"math"

	"schedlab/sim"
)

// A prefixMinimum records that fewer nodes than at any earlier time are free, duration after the start of the profile.
type prefixMinimum struct {
	duration  sim.Time
	freeCount int32
}

// PrefixMinima is the running minimum of the free nodes, summed over all pools, from now on. It determines which shapes
// fit now. Its first entry has a duration of 0.
type PrefixMinima []prefixMinimum

// FindMaxFreeDuration returns the duration for which nodeCount nodes remain free. It returns 0 if fewer are free now.
func (m PrefixMinima) FindMaxFreeDuration(nodeCount int32) sim.Time {
	for _, minimum := range m {
		if minimum.freeCount < nodeCount {
			return minimum.duration
		}
	}
	return sim.Never
}

// GetPrefixMinima returns the prefix minima, which are valid until the profile changes.
func (p *Profile) GetPrefixMinima() PrefixMinima {
	if len(p.prefixMinima) == 0 {
		p.buildPrefixMinima()
	}
	return p.prefixMinima
}

func (p *Profile) buildPrefixMinima() {
	minFree := int32(math.MaxInt32)
	for step := 0; minFree > 0 && (step < len(p.times) || p.appendSteps(p.lastDecrease, 0)); step++ {
		if p.totals[step] < minFree {
			minFree = p.totals[step]
			p.prefixMinima = append(p.prefixMinima, prefixMinimum{p.times[step] - p.times[0], minFree})
		}
	}
}

// subtractFromNow updates m in place for an allocation of nodeCount nodes from now for duration, which is positive.
// The minimum at its end bounds all later ones, so no step of the profile is read.
func (m PrefixMinima) subtractFromNow(nodeCount int32, duration sim.Time) PrefixMinima {
	retainedCount := 0
	for _, minimum := range m {
		if minimum.duration < duration {
			minimum.freeCount -= nodeCount
		} else if minimum.freeCount >= m[retainedCount-1].freeCount {
			continue
		}
		m[retainedCount] = minimum
		retainedCount++
	}
	return m[:retainedCount]
}

// updatePrefixMinima updates the prefix minima after a decrease of the steps from firstStep up to endStep.
func (p *Profile) updatePrefixMinima(firstStep, endStep int) {
	oldMinima, now := p.prefixMinima, p.times[0]
	minima, minFree := p.spareMinima[:0], int32(math.MaxInt32)
	for len(minima) < len(oldMinima) && oldMinima[len(minima)].duration < p.times[firstStep]-now {
		minFree = oldMinima[len(minima)].freeCount
		minima = append(minima, oldMinima[len(minima)])
	}
	oldMinima = oldMinima[len(minima):]
	for step := firstStep; step < endStep && minFree > 0; step++ {
		if p.totals[step] < minFree {
			minFree = p.totals[step]
			minima = append(minima, prefixMinimum{p.times[step] - now, minFree})
		}
	}
	for _, minimum := range oldMinima {
		if minimum.freeCount < minFree && minFree > 0 {
			minima = append(minima, minimum)
		}
	}
	p.prefixMinima, p.spareMinima = minima, p.prefixMinima
}
