package slurm

import (
	"cmp"

	"schedlab/policies/slurm/internal/nodemask"
	"schedlab/policies/slurm/internal/timetable"
	"schedlab/sim"
	"schedlab/sim/batch/site"
)

// A backfillCycle is one run of the backfill scheduler.
type backfillCycle struct {
	*scheduler
	options   *site.BackfillSettings
	table     timetable.Table
	windowEnd sim.Time
	// clockOffset converts a simulation time to wall-clock time, to which Slurm aligns its rounding.
	clockOffset sim.Time
	// expiryTime is the earliest time at which a comparison with the current time would have a different result.
	expiryTime sim.Time
	testCount  int
	isFull     bool
	// forecastVersion is the version of the running jobs on which forecast is based.
	forecast        forecast
	forecastVersion int
	// startableIndex is the first entry that might start now. It was found at startableVersion of the running jobs, and
	// the reservations since then begin at or after changeTime.
	startableIndex, startableVersion int
	changeTime                       sim.Time
	// selectedNodes contains the nodes of the current prediction.
	selectedNodes nodemask.Mask
	// These maps count the tests for bf_max_job_user and bf_max_job_part, and the reservations of each array.
	testsByUser, reservationsByArray map[string]int
	testsByPartition                 map[int]int
}

// runBackfillScheduler plans the queue in order, and starts the jobs that delay no reservation. It returns dueTime, the
// earliest time at which the plan for the same queue could change.
func (s *scheduler) runBackfillScheduler() (dueTime sim.Time) {
	// Later entries cannot affect earlier entries, so outside a dry run the cycle ends at the last startable entry.
	startableIndex := s.findStartableEntry(0, nil)
	if startableIndex < 0 && s.report == nil {
		return sim.Never
	}
	cycle := &s.backfill
	cycle.beginCycle()
	cycle.startableIndex, cycle.changeTime = startableIndex, s.now
	maxStartCount := s.startCount + cmp.Or(cycle.options.MaxStarts, len(s.queue.entries))
	for queueIndex := 0; queueIndex < len(s.queue.entries) && s.startCount < maxStartCount; queueIndex++ {
		record := s.queue.entries[queueIndex].jobRecord
		if !s.isEligible(record) || record.suspendedGrant != nil {
			continue
		}
		if cycle.testCount >= cycle.options.MaxTests || cycle.isFull {
			s.report.setUntested(queueIndex, cycle)
			break
		}
		if !cycle.admitTest(record) {
			continue
		}
		if s.report == nil && !cycle.hasStartableEntry(queueIndex) {
			break
		}
		cycle.planJob(queueIndex, record)
	}
	s.finishRun()
	return cycle.expiryTime
}

func (b *backfillCycle) beginCycle() {
	b.options, b.clockOffset = &b.settings.Backfill, 0
	if clock := b.pass.Clock(); clock.HasDates() {
		// Only the offset modulo alignment is significant. This normalizes it to a positive value for dates before
		// 1970.
		const alignment = 1000 * sim.Day
		b.clockOffset = sim.Time(clock.Epoch.UnixMicro())
		if b.clockOffset < 0 {
			b.clockOffset = b.clockOffset%alignment + alignment
		}
	}
	b.windowEnd = min(b.now+b.options.Window, sim.Never)
	b.expiryTime = sim.Never
	b.testCount = 0
	b.isFull = false
	if len(b.reservations) > 0 {
		b.expiryTime = b.findReservationConflictTime()
	}
	b.table.Reset(b.roundDown(b.now, b.options.Resolution), b.windowEnd, b.upNodes)
	b.testsByUser = nil
	b.testsByPartition = nil
	b.reservationsByArray = nil
	b.forecast.isValid = false
}

// hasStartableEntry reports whether an entry from queueIndex might start now.
func (b *backfillCycle) hasStartableEntry(queueIndex int) bool {
	if b.startableIndex < queueIndex || b.startableVersion != b.runningJobs.version ||
		b.changeTime <= b.now+b.queue.entries[b.startableIndex].timeLimit {
		b.startableIndex = b.findStartableEntry(max(b.startableIndex, queueIndex), &b.table)
		b.startableVersion, b.changeTime = b.runningJobs.version, sim.Never
	}
	return b.startableIndex >= 0
}

func (b *backfillCycle) roundDown(simTime, resolution sim.Time) sim.Time {
	return simTime - (simTime+b.clockOffset)%resolution
}

// lowerExpiryTime records that the result of the cycle could change at changeTime.
func (b *backfillCycle) lowerExpiryTime(changeTime sim.Time) {
	if changeTime > b.now {
		b.expiryTime = min(b.expiryTime, changeTime)
	}
}

// incrementIfBelow increments counts[key] unless it has reached maxCount, and reports whether it was incremented.
func incrementIfBelow[K comparable](counts *map[K]int, key K, maxCount int) bool {
	if *counts == nil {
		*counts = map[K]int{}
	}
	if (*counts)[key] >= maxCount {
		return false
	}
	(*counts)[key]++
	return true
}

// admitTest reports whether record is within the test limits of its array, partition and user, and counts the test.
func (b *backfillCycle) admitTest(record *jobRecord) bool {
	options, arrayID := b.options, record.request.ArrayID
	switch {
	case arrayID != "" && b.reservationsByArray[arrayID] >= max(options.MaxArrayReservations, 1):
		b.report.addSkipped(record, "bf_max_job_array_resv", options.MaxArrayReservations)
	case options.MaxTestsPerPartition > 0 &&
		!incrementIfBelow(&b.testsByPartition, record.partition.index, options.MaxTestsPerPartition):
		b.report.addSkipped(record, "bf_max_job_part", options.MaxTestsPerPartition)
	case options.MaxTestsPerUser > 0 && !incrementIfBelow(&b.testsByUser, record.job.User(), options.MaxTestsPerUser):
		b.report.addSkipped(record, "bf_max_job_user", options.MaxTestsPerUser)
	default:
		return true
	}
	return false
}

// planJob starts, reserves nodes for, or skips record, the entry at queueIndex.
func (b *backfillCycle) planJob(queueIndex int, record *jobRecord) {
	b.report.addTest(record, b)
	b.lowerExpiryTime(b.table.FindBoundaryAfter(b.now+record.timeLimit) - record.timeLimit)
	isCounted := false
	for earliestTime := b.now; earliestTime < sim.Never; {
		if earliestTime >= b.windowEnd {
			b.lowerExpiryTime(earliestTime - b.options.Window + 1)
			break
		}
		retryTime := b.findCandidates(record, earliestTime)
		if b.candidates.Len() < record.MinNodes {
			earliestTime = b.skipInfeasibleTimes(record, earliestTime, retryTime)
			continue
		}
		if !isCounted {
			isCounted = true
			b.testCount++
		}
		if earliestTime == b.now && b.tryStartJob(queueIndex, true) != resultDoesNotFit {
			return
		}
		startTime, nodes := b.predictStart(record, earliestTime, retryTime)
		if nodes == nil {
			earliestTime = retryTime
			continue
		}
		var isFinal bool
		if earliestTime, isFinal = b.reserveNodes(record, nodes, earliestTime, startTime, retryTime); isFinal {
			return
		}
	}
	b.skipArray(record)
}

// skipArray excludes the later tasks of the array of record, which could not be planned, from this cycle.
func (b *backfillCycle) skipArray(record *jobRecord) {
	if arrayID := record.request.ArrayID; arrayID != "" {
		incrementIfBelow(&b.reservationsByArray, arrayID, 1)
		b.reservationsByArray[arrayID] = b.options.MaxArrayReservations + 1
	}
}

// findCandidates sets b.candidates to the nodes that are unreserved for the time limit of record from startTime. It
// returns the next time at which the candidates may change. If fewer than record.MinNodes remain, b.candidates may be a
// superset.
func (b *backfillCycle) findCandidates(record *jobRecord, startTime sim.Time) (retryTime sim.Time) {
	b.setCandidates(b.candidates, b.upNodes, record, startTime)
	endTime := startTime + record.timeLimit
	retryTime = b.table.FindCandidates(b.candidates, record.partition.mask, startTime, endTime, record.MinNodes)
	return min(retryTime, b.findReservationEnd(startTime))
}

// skipInfeasibleTimes returns the next time to test after record has too few candidates at failedTime. Following the
// retry times one by one reaches the same time, because they omit only boundaries at which no candidate is gained.
func (b *backfillCycle) skipInfeasibleTimes(record *jobRecord, failedTime, retryTime sim.Time) sim.Time {
	return min(b.findReservationEnd(failedTime),
		b.table.FindFirstFit(b.candidates, record.AllowedNodes, retryTime, record.timeLimit, record.MinNodes))
}

// findReservationEnd returns the first end of an advance reservation after simTime, or sim.Never.
func (b *backfillCycle) findReservationEnd(simTime sim.Time) sim.Time {
	endTime := sim.Never
	for i := range b.reservations {
		if b.reservations[i].Until > simTime {
			endTime = min(endTime, b.reservations[i].Until)
		}
	}
	return endTime
}

// reserveNodes reserves nodes from startTime, which was predicted from earliestTime. If isFinal is false, the caller
// must plan again from nextTime.
func (b *backfillCycle) reserveNodes(
	record *jobRecord, nodes sim.NodeSet, earliestTime, startTime, retryTime sim.Time,
) (nextTime sim.Time, isFinal bool) {
	resolution := b.options.Resolution
	reservationStart, reservationEnd := b.roundDown(startTime, resolution),
		b.roundDown(startTime+record.timeLimit+resolution-1, resolution)
	clear(b.selectedNodes)
	b.selectedNodes.AddNodes(nodes)
	isFree := b.table.IsUnreserved(b.selectedNodes, reservationStart, reservationEnd)
	if len(b.reservations) > 0 && isFree {
		b.applyReservations(b.selectedNodes, record, startTime)
		isFree = b.selectedNodes.Len() == nodes.Len()
	}
	b.lowerExpiryTime(startTime - b.options.Window)
	switch {
	case !isFree && startTime == earliestTime:
		return earliestTime + resolution, false
	case !isFree:
		return startTime, false
	case startTime > retryTime:
		return retryTime, false
	case startTime > b.windowEnd:
		b.report.addBeyondWindow(record, startTime)
		b.skipArray(record)
	case b.table.CreatedCount >= cmp.Or(b.options.MaxSlices, b.options.MaxTests):
		b.isFull = true
	case record.request.ArrayID != "" &&
		!incrementIfBelow(&b.reservationsByArray, record.request.ArrayID, b.options.MaxArrayReservations):
		b.skipArray(record)
	default:
		b.table.Reserve(b.selectedNodes, reservationStart, reservationEnd)
		b.changeTime = min(b.changeTime, reservationStart)
		b.lowerExpiryTime(reservationStart)
		b.lowerExpiryTime(startTime)
		b.lowerExpiryTime(reservationEnd - b.options.Window + 1)
		b.report.addReservation(record, nodes, reservationStart, startTime)
		if b.pass.Explainer().IsObserved() {
			b.pass.Placer().ReserveNodes(record.job, startTime, startTime+record.timeLimit,
				append(sim.NodeSet{}, nodes...))
		}
	}
	return 0, true
}
