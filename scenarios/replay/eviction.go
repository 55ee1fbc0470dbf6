package replay

import "slices"

// The limits on the total number of samples, spans and events in the logs of closed segments. Each limit exempts
// the given number of most recently used logs. The soft limit exempts only those that have been read.
const (
	softLogEntryLimit, softLimitExemptCount = 200_000, 8
	hardLogEntryLimit, hardLimitExemptCount = 600_000, 2
)

// loadLog returns the log of historySegment. If the log was evicted, it replays the segment to rebuild the log.
func (p *Player) loadLog(historySegment *segment) *segmentLog {
	p.markAccessed(historySegment)
	historySegment.isLogRead = true
	if historySegment.log == nil {
		historySegment.rebuildLog(p.restoreRun(slices.Index(p.segments, historySegment)))
		p.evictLogs()
	}
	return historySegment.log
}

// loadEventLog is loadLog for a caller that reads only events. It does not replay a segment that has few events.
func (p *Player) loadEventLog(historySegment *segment) *segmentLog {
	if historySegment.sparseEventLog != nil {
		return historySegment.sparseEventLog
	}
	return p.loadLog(historySegment)
}

func (p *Player) markAccessed(historySegment *segment) {
	p.accessCount++
	historySegment.lastAccess = p.accessCount
}

// evictLogs releases the least recently used logs of closed segments that exceed the entry limits.
func (p *Player) evictLogs() {
	var residentSegments []*segment
	for i, historySegment := range p.segments[:len(p.segments)-1] {
		if historySegment.log != nil && !p.largestBurst.endsSegment(i) {
			residentSegments = append(residentSegments, historySegment)
		}
	}
	slices.SortFunc(residentSegments, func(a, b *segment) int { return b.lastAccess - a.lastAccess })
	entryCount := 0
	for i, historySegment := range residentSegments {
		entryCount += historySegment.log.countEntries()
		exceedsSoftLimit := entryCount > softLogEntryLimit &&
			(i >= softLimitExemptCount || i >= hardLimitExemptCount && !historySegment.isLogRead)
		exceedsHardLimit := entryCount > hardLogEntryLimit && i >= hardLimitExemptCount
		if exceedsSoftLimit || exceedsHardLimit {
			historySegment.log = nil
		}
	}
}
