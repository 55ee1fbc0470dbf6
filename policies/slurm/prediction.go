package slurm

import (
	"schedlab/policies/slurm/internal/selection"
	"schedlab/sim"
)

// batchSpan is the initial span of the batches in which cons_tres removes running jobs.
const batchSpan = 30 * sim.Second

// predictStart returns a start time at or after earliestTime, and nodes among b.candidates. nodes is nil if the job
// does not fit, and is valid until the next selection.
func (b *backfillCycle) predictStart(
	record *jobRecord, earliestTime, retryTime sim.Time,
) (startTime sim.Time, nodes sim.NodeSet) {
	var grant *selection.Grant
	b.prepareForecast(record)
	if b.inventory.IsLinear {
		startTime, grant = b.predictLinear(record)
	} else {
		startTime, grant = b.predictShared(record, earliestTime, retryTime)
	}
	if grant == nil {
		return 0, nil
	}
	// A job that could not start now is waiting for a victim's grace time.
	if startTime <= b.now && earliestTime == b.now {
		startTime = b.now + sim.Second
	}
	return max(startTime, earliestTime), grant.Nodes
}

// prepareForecast makes b.forecast valid for record, by removing the jobs that record may preempt.
func (b *backfillCycle) prepareForecast(record *jobRecord) {
	if b.forecastVersion != b.runningJobs.version {
		b.forecastVersion, b.forecast.isValid = b.runningJobs.version, false
	}
	if b.forecast.isValid && b.forecast.preemptor == record {
		return
	}
	if !b.isPreemptionEnabled() || !b.hasVictim(record) {
		if !b.forecast.isValid || b.forecast.preemptor != nil {
			b.forecast.reset(&b.freeState, b.runningJobs.listJobs(), nil)
		}
		return
	}
	b.trialState.CopyFrom(&b.freeState)
	var remainingJobs runningList
	for _, run := range b.runningJobs.listJobs() {
		if b.mayPreempt(record, run.record) {
			b.releaseVictim(&b.trialState, run.jobRun)
		} else {
			remainingJobs = append(remainingJobs, run)
		}
	}
	b.forecast.reset(&b.trialState, remainingJobs, record)
}

// predictLinear attempts a selection on the currently idle nodes, and again after the removal of each running job.
func (b *backfillCycle) predictLinear(record *jobRecord) (sim.Time, *selection.Grant) {
	runningJobs := b.forecast.runningJobs
	removedCount := b.forecast.loadLastShortage(&b.trialState, b.candidates, record.MinNodes)
	var lastEndTime sim.Time
	idleCount := b.candidates.CountCommon(b.trialState.IdleNodes)
	for runIndex := removedCount; ; runIndex++ {
		if idleCount >= record.MinNodes {
			if grant := b.selector.Select(&b.trialState, b.candidates, &record.Demand); grant != nil {
				return lastEndTime, grant
			}
		}
		for ; runIndex < len(runningJobs); runIndex++ {
			if overlapCount := b.candidates.CountNodes(runningJobs[runIndex].grant.Nodes); overlapCount > 0 {
				idleCount += overlapCount
				break
			}
		}
		if runIndex == len(runningJobs) {
			return 0, nil
		}
		b.trialState.Release(&runningJobs[runIndex].grant)
		lastEndTime = runningJobs[runIndex].endTime
	}
}

// predictShared removes the jobs that end by earliestTime, and then the remaining jobs in batches of doubling span.
func (b *backfillCycle) predictShared(
	record *jobRecord, earliestTime, retryTime sim.Time,
) (sim.Time, *selection.Grant) {
	// Most attempts fail even after every permitted removal, and this test costs far less than the batches.
	finalState := &b.emptyState
	if retryTime != sim.Never {
		finalState = b.forecast.getState(b.forecast.countEndedJobs(retryTime))
	}
	if !b.selector.MayFit(finalState, b.candidates, &record.Demand) {
		return 0, nil
	}
	runningJobs, removedCount := b.forecast.runningJobs, b.forecast.countEndedJobs(earliestTime)
	state := b.forecast.getState(removedCount)
	if grant := b.selector.Select(state, b.candidates, &record.Demand); grant != nil {
		return earliestTime, grant
	}
	removableJobs := runningJobs[:b.forecast.countEndedJobs(retryTime)]
	batchOrigin, batchDuration := sim.Never, batchSpan
	for {
		firstIndex := b.findCandidateJob(removableJobs, removedCount)
		if firstIndex >= len(removableJobs) {
			return 0, nil
		}
		if batchOrigin == sim.Never {
			batchOrigin = b.roundDown(runningJobs[firstIndex].endTime, batchSpan) + batchSpan
		}
		// A batch ends with the first job on the candidates whose successor in runningJobs ends after the span.
		lastIndex := max(firstIndex, b.forecast.countEndedJobs(batchOrigin+batchDuration)-1)
		removedCount = min(b.findCandidateJob(removableJobs, lastIndex)+1, len(removableJobs))
		if grant := b.selector.Select(b.forecast.getState(removedCount), b.candidates, &record.Demand); grant != nil {
			return b.findLastEnd(runningJobs[:removedCount], grant.Nodes), grant
		}
		for batchDuration = min(2*batchDuration, sim.MaxSimulationTime); removedCount < len(removableJobs) &&
			runningJobs[removedCount].endTime-batchOrigin > batchDuration; {
			batchDuration *= 2
		}
	}
}

// findCandidateJob returns the index of the first of jobs, from runIndex, that runs on any of b.candidates. The result
// is at least len(jobs) if there is none.
func (b *backfillCycle) findCandidateJob(jobs runningList, runIndex int) int {
	for runIndex < len(jobs) && !jobs[runIndex].overlapsNodes(b.candidates) {
		runIndex++
	}
	return runIndex
}

// findLastEnd returns the end time of the last of removedJobs that runs on any of nodes, or 0.
func (b *backfillCycle) findLastEnd(removedJobs runningList, nodes sim.NodeSet) sim.Time {
	clear(b.selectedNodes)
	b.selectedNodes.AddNodes(nodes)
	for runIndex := len(removedJobs) - 1; runIndex >= 0; runIndex-- {
		if removedJobs[runIndex].overlapsNodes(b.selectedNodes) {
			return removedJobs[runIndex].endTime
		}
	}
	return 0
}
