package sacct

import (
	"time"

	"schedlab/scenarios/trace/record"
	"schedlab/sim"
)

// candidateZoneNames contains one zone for each common daylight saving rule.
var candidateZoneNames = []string{
	"Europe/Berlin", "America/New_York", "Europe/London", "Europe/Helsinki", "Australia/Sydney", "Pacific/Auckland",
	"Asia/Jerusalem", "America/Santiago", "America/Sao_Paulo", "America/Mexico_City", "Africa/Cairo", "Asia/Tehran",
}

// runTimes contains the times of one run. Timestamps are relative to the Unix epoch. A missing value is sim.Never.
type runTimes struct{ submit, eligible, start, end, elapsed, suspended sim.Time }

func (t runTimes) hasElapsedMismatch() bool {
	return max(t.start, t.end, t.elapsed) != sim.Never && t.end-t.start != t.elapsed+t.suspended
}

// countInconsistencies returns the number of violated ordering and elapsed-time constraints.
func (t runTimes) countInconsistencies() int {
	violationCount := 0
	for _, isViolated := range [...]bool{
		t.hasElapsedMismatch(), t.start < t.submit, t.eligible < t.submit,
		t.start < t.eligible && t.eligible != sim.Never, t.end < t.start && t.start != sim.Never,
	} {
		if isViolated {
			violationCount++
		}
	}
	return violationCount
}

// A zoneConverter converts the local times of a log to UTC.
type zoneConverter struct {
	zone *time.Location
	// previousSubmit is the UTC submit time of the previous record.
	previousSubmit sim.Time
}

// listUTCCandidates returns the earliest and latest UTC time that correspond to localTime. They differ only in the
// ambiguous hour at the end of daylight saving time.
func (c *zoneConverter) listUTCCandidates(localTime sim.Time) [2]sim.Time {
	if localTime == sim.Never {
		return [2]sim.Time{sim.Never, sim.Never}
	}
	offsetBefore := record.GetUTCOffset(c.zone, localTime-sim.Day)
	offsetAfter := record.GetUTCOffset(c.zone, localTime+sim.Day)
	earliestTime, latestTime := localTime-offsetBefore, localTime-offsetAfter
	switch {
	case earliestTime == latestTime || record.GetUTCOffset(c.zone, latestTime) != offsetAfter:
		latestTime = earliestTime
	case record.GetUTCOffset(c.zone, earliestTime) != offsetBefore:
		earliestTime = latestTime
	}
	return [2]sim.Time{earliestTime, latestTime}
}

// convertTimes converts localTimes to UTC. In an ambiguous hour, it selects the earliest combination with the fewest
// inconsistencies, and penalizes a submit time before previousSubmit.
func (c *zoneConverter) convertTimes(localTimes runTimes) runTimes {
	const combinationCount = 1 << 4 // two candidates for each of four timestamps
	submitTimes, eligibleTimes := c.listUTCCandidates(localTimes.submit), c.listUTCCandidates(localTimes.eligible)
	startTimes, endTimes := c.listUTCCandidates(localTimes.start), c.listUTCCandidates(localTimes.end)
	bestTimes, minCost := localTimes, combinationCount
	for combination := 0; combination < combinationCount && minCost > 0; combination++ {
		candidateTimes := runTimes{
			submit: submitTimes[combination>>3&1], eligible: eligibleTimes[combination>>2&1],
			start: startTimes[combination>>1&1],
			end:   endTimes[combination&1], elapsed: localTimes.elapsed, suspended: localTimes.suspended,
		}
		cost := 2 * candidateTimes.countInconsistencies()
		if candidateTimes.submit < c.previousSubmit && c.previousSubmit <= submitTimes[1] {
			cost++
		}
		if cost < minCost {
			bestTimes, minCost = candidateTimes, cost
		}
	}
	c.previousSubmit = bestTimes.submit
	return bestTimes
}

// getLocalTimes returns the times of the row at rowIndex, as recorded in the log.
func (m *recordMerger) getLocalTimes(rowIndex int) runTimes {
	if times, exists := m.contradictoryTimes[rowIndex]; exists {
		return times
	}
	row := &m.Set.Rows[rowIndex]
	end := min(row.Start+row.Runtime, sim.Never)
	return runTimes{submit: row.Submit, eligible: sim.Never, start: row.Start, end: end, elapsed: row.Runtime}
}

// countResolvedMismatches returns the net reduction in the number of runs with elapsed != end - start if times are
// interpreted in zone.
func (m *recordMerger) countResolvedMismatches(zone *time.Location) int {
	converter, resolvedCount := zoneConverter{zone: zone}, 0
	for _, times := range m.contradictoryTimes {
		converter.previousSubmit = 0 // map iteration order is random
		if times.hasElapsedMismatch() && !converter.convertTimes(times).hasElapsedMismatch() {
			resolvedCount++
		}
	}
	for i := 0; i < len(m.Set.Rows) && resolvedCount > 0; i++ {
		times := m.getLocalTimes(i)
		if !times.hasElapsedMismatch() && converter.convertTimes(times).hasElapsedMismatch() {
			resolvedCount--
		}
	}
	return resolvedCount
}

// inferTimeZone converts the rows to UTC if their elapsed times indicate a daylight saving transition.
func (m *recordMerger) inferTimeZone() {
	if len(m.contradictoryTimes) == 0 {
		return
	}
	maxResolvedCount := 0
	for _, zoneName := range candidateZoneNames {
		zone, err := time.LoadLocation(zoneName)
		if err != nil {
			continue
		}
		if resolvedCount := m.countResolvedMismatches(zone); resolvedCount > maxResolvedCount {
			m.Set.TimeZone, maxResolvedCount = zone, resolvedCount
		}
	}
	if m.Set.TimeZone != nil {
		m.convertRows(&zoneConverter{zone: m.Set.TimeZone})
		m.Set.AddNotice("the elapsed times match the daylight saving transitions of %s, "+
			"so local times are read in that zone; trace.timezone sets another", m.Set.TimeZone)
	}
}

func (m *recordMerger) convertRows(converter *zoneConverter) {
	convertTime := func(localTime sim.Time) sim.Time { return converter.listUTCCandidates(localTime)[0] }
	for i := range m.Set.Rows {
		row, times := &m.Set.Rows[i], converter.convertTimes(m.getLocalTimes(i))
		row.Submit, row.Start = times.computeArrivalAndStart()
		if times.start >= times.submit {
			m.Set.Extras[row.ExtraID-1].Flags &^= record.StartsBeforeSubmit
		}
	}
	for i := range m.Set.Omissions {
		m.Set.Omissions[i].Submit = convertTime(m.Set.Omissions[i].Submit)
	}
	m.firstSubmit = convertTime(m.firstSubmit)
	m.ConvertEndTime(convertTime)
}
