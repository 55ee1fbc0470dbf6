package engine

import (
	"slices"

	"schedlab/scenarios/replay"
	"schedlab/sim"
)

// chooseClockResolution returns the resolution of the displayed times, for a chart of the duration span. It returns 0,
// for exact times, if the event times of session have few decimals.
func chooseClockResolution(session *replay.Session, span sim.Time) sim.Time {
	// The resolution is a fraction of span, and finer by at most maxRefinement if that separates typical events.
	const ticksPerSpan, maxRefinement, maxSampleCount = 500, 100, 200
	resolution := computeResolution(span.Seconds() / ticksPerSpan)
	var intervals []sim.Time
	isRoundingNeeded := false
	for eventTime := session.Main.LastEventTime(); len(intervals) < maxSampleCount; {
		isRoundingNeeded = isRoundingNeeded || eventTime%max(resolution/maxRefinement, 1) != 0
		previousTime, isFound := session.Main.FindPreviousEventTime(eventTime)
		if !isFound {
			break
		}
		intervals = append(intervals, eventTime-previousTime)
		eventTime = previousTime
	}
	if !isRoundingNeeded {
		return 0
	}
	slices.Sort(intervals)
	if len(intervals) > 0 {
		medianInterval := intervals[len(intervals)/2]
		return max(min(resolution, computeResolution(medianInterval.Seconds())), resolution/maxRefinement)
	}
	return resolution
}

// computeClockResolution refines v.clockResolution if the user has zoomed in, so that the axis labels remain exact.
func (v *viewport) computeClockResolution() sim.Time {
	const minTicksPerSpan = 200
	return min(v.clockResolution, computeResolution(v.span.Seconds()/minTicksPerSpan))
}
