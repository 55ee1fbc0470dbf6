package replay

import (
	"sort"

	"schedlab/sim"
)

// A matchIndex holds the times at which a matching job is active. A segment outside them need not be replayed for a
// filter, which makes the search for a few jobs much faster than a run.
type matchIndex struct {
	isMatch func(*sim.Job) bool
	cursor  *jobCursor
	// indexedUntil is the submit time of the last job that has been read.
	indexedUntil sim.Time
	// intervals is disjoint, and in ascending order.
	intervals []timeInterval
}

// A timeInterval includes both of its bounds.
type timeInterval struct{ from, to sim.Time }

// extendTo indexes the jobs that were submitted up to until. It returns false if shouldStop interrupts it.
func (m *matchIndex) extendTo(until sim.Time, shouldStop StopFunc) bool {
	const jobsPerStopCheck = 1024
	for m.indexedUntil <= until {
		job, times := m.cursor.readJob()
		if job == nil {
			break
		}
		m.indexedUntil = times.Submit
		if m.isMatch(job) {
			m.addInterval(timeInterval{times.Submit, times.End})
		}
		if job.Index%jobsPerStopCheck == jobsPerStopCheck-1 && shouldStop() {
			return false
		}
	}
	return true
}

// addInterval requires that no earlier interval begins after added.
func (m *matchIndex) addInterval(added timeInterval) {
	if lastIndex := len(m.intervals) - 1; lastIndex >= 0 && added.from <= m.intervals[lastIndex].to {
		m.intervals[lastIndex].to = max(m.intervals[lastIndex].to, added.to)
	} else {
		m.intervals = append(m.intervals, added)
	}
}

// canSkipSegment reports whether the log of candidate is evicted, and has no matching job. If shouldStop interrupts
// the indexing, it returns false.
func (m *matchIndex) canSkipSegment(candidate *segment, shouldStop StopFunc) bool {
	if candidate.log != nil || !m.extendTo(candidate.endTime, shouldStop) {
		return false
	}
	position := sort.Search(len(m.intervals), func(i int) bool { return m.intervals[i].to > candidate.startTime })
	return position == len(m.intervals) || m.intervals[position].from > candidate.endTime
}
