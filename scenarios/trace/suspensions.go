package trace

import (
	"cmp"
	"slices"

	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/format"
)

// suspensionTolerance is the maximum gap between two preemptors, and the maximum duration error, within one suspension.
const suspensionTolerance = 5 * sim.Second

// getBatchDetail returns the Detail of row, or nil.
func (l *Log) getBatchDetail(row *record.Row) *batch.Detail {
	detail, _ := l.Extra(row).Detail.(*batch.Detail)
	return detail
}

// listSuspensions returns the recorded suspensions of row.
func (l *Log) listSuspensions(row *record.Row) []batch.Suspension {
	if detail := l.getBatchDetail(row); detail != nil {
		return detail.Recorded.Suspensions
	}
	return nil
}

// computeAttainedTime returns the runtime that row has accumulated by now, which must be after row.Start.
func (l *Log) computeAttainedTime(row *record.Row, now sim.Time) sim.Time {
	attainedTime := now - row.Start
	for _, suspension := range l.listSuspensions(row) {
		attainedTime -= max(min(now-row.Start, suspension.Until)-suspension.From, 0)
	}
	return attainedTime
}

// locateSuspensions infers the suspension intervals of each job. sacct records only the total suspended time, so the
// intervals are derived from the jobs that started on the same nodes while the job was active.
func (t *transformer) locateSuspensions() error {
	log := t.log
	if !slices.ContainsFunc(log.SlurmRuns, func(run record.SlurmRun) bool { return run.SuspendedTime > 0 }) {
		return nil
	}
	var rowsByStart []*record.Row
	for i := range log.Rows {
		rowsByStart = append(rowsByStart, &log.Rows[i])
	}
	slices.SortStableFunc(rowsByStart, func(a, b *record.Row) int { return cmp.Compare(a.Start, b.Start) })
	listHostGroups := t.groupRowsByHost(rowsByStart)
	log.Extras = slices.Clone(log.Extras)
	suspendedCount := 0
	for _, row := range rowsByStart {
		if run := log.SlurmRun(row); run != nil && run.SuspendedTime > 0 && row.Runtime > 0 {
			candidates := log.listPreemptorIntervals(row, listHostGroups(row))
			suspensions := selectSuspensions(candidates, run.SuspendedTime, row.Runtime)
			log.Extras[row.ExtraID-1].Detail = &batch.Detail{Recorded: batch.RecordedRun{Suspensions: suspensions}}
			suspendedCount++
		}
	}
	log.AddNotice("the log records how long %s had been suspended, but not when; the recorded policy takes "+
		"the times from the jobs that started meanwhile", format.FormatCount(suspendedCount, "job"))
	return nil
}

// groupRowsByHost returns a function that lists, for each host of a row, the elements of rows that ran on that host, in
// order. If the hosts are unknown, the function returns rows as the only group.
func (t *transformer) groupRowsByHost(rows []*record.Row) func(*record.Row) [][]*record.Row {
	rowsByHost := map[string][]*record.Row{}
	for _, row := range rows {
		hosts, _ := t.listHosts(row) // an invalid list is reported by configureSite
		for _, host := range hosts {
			rowsByHost[host] = append(rowsByHost[host], row)
		}
	}
	return func(row *record.Row) (groups [][]*record.Row) {
		hosts, _ := t.listHosts(row)
		for _, host := range hosts {
			groups = append(groups, rowsByHost[host])
		}
		if groups == nil {
			return [][]*record.Row{rows}
		}
		return groups
	}
}

// listPreemptorIntervals returns the intervals, relative to victim.Start, of the runs in groups that start while victim
// is active. Slurm preempts by partition or QOS, so runs with a different partition or QOS take precedence.
func (l *Log) listPreemptorIntervals(victim *record.Row, groups [][]*record.Row) []batch.Suspension {
	const maxCandidates = 1000
	var peerIntervals, preemptorIntervals []batch.Suspension
	endTime := l.ComputeEnd(victim)
	for _, rows := range groups {
		firstIndex, _ := slices.BinarySearchFunc(rows, victim.Start+1, func(row *record.Row, start sim.Time) int {
			return cmp.Compare(row.Start, start)
		})
		for _, row := range rows[firstIndex:min(firstIndex+maxCandidates, len(rows))] {
			if row.Start >= endTime {
				break
			}
			interval := batch.Suspension{From: row.Start - victim.Start, Until: l.ComputeEnd(row) - victim.Start}
			switch {
			case row == victim || l.ComputeEnd(row) > endTime:
			case row.PartitionID != victim.PartitionID || l.Extra(row).QOSID != l.Extra(victim).QOSID:
				preemptorIntervals = append(preemptorIntervals, interval)
			default:
				peerIntervals = append(peerIntervals, interval)
			}
		}
	}
	if preemptorIntervals == nil {
		return peerIntervals
	}
	return preemptorIntervals
}

// selectSuspensions returns disjoint intervals, derived from candidates, whose durations sum to totalDuration, for a
// job with the given runtime.
func selectSuspensions(candidates []batch.Suspension, totalDuration, runtime sim.Time) []batch.Suspension {
	slices.SortFunc(candidates, func(a, b batch.Suspension) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Until, b.Until))
	})
	var mergedIntervals []batch.Suspension
	for _, candidate := range candidates {
		if lastIndex := len(mergedIntervals) - 1; lastIndex >= 0 &&
			candidate.From <= mergedIntervals[lastIndex].Until+suspensionTolerance {
			mergedIntervals[lastIndex].Until = max(mergedIntervals[lastIndex].Until, candidate.Until)
		} else {
			mergedIntervals = append(mergedIntervals, candidate)
		}
	}
	for _, candidate := range slices.Concat(mergedIntervals, candidates) {
		difference := candidate.Until - candidate.From - totalDuration
		if max(difference, -difference) <= suspensionTolerance && candidate.From < runtime {
			return []batch.Suspension{{From: candidate.From, Until: candidate.From + totalDuration}}
		}
	}
	var selectedIntervals []batch.Suspension
	remainingDuration := totalDuration
	for _, interval := range mergedIntervals {
		if remainingDuration == 0 || interval.From-(totalDuration-remainingDuration) >= runtime {
			break
		}
		interval.Until = min(interval.Until, interval.From+remainingDuration)
		remainingDuration -= interval.Until - interval.From
		selectedIntervals = append(selectedIntervals, interval)
	}
	if selectedIntervals == nil {
		return []batch.Suspension{{From: runtime / 2, Until: runtime/2 + totalDuration}}
	}
	selectedIntervals[len(selectedIntervals)-1].Until += remainingDuration
	return selectedIntervals
}
