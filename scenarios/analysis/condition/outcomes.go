package condition

import (
	"sort"

	"schedlab/sim"
)

// A jobOutcome is the history of one job. Its Reason and Lanes are released to save memory.
type jobOutcome struct {
	sim.Outcome
	// waitEndTime is the end of the job's most recent waiting interval, or sim.Never while it waits.
	waitEndTime sim.Time
	// firstLane is the lowest lane of the job's last run. It is valid if hasFirstLane is set.
	firstLane    int
	hasFirstLane bool
}

// findWaitEnd returns the end of the job's last waiting interval, or now if the job is still waiting.
func (o *jobOutcome) findWaitEnd(now sim.Time) sim.Time { return min(o.waitEndTime, now) }

// hasWaitCrossed reports whether the job's total wait crossed threshold between fromTime and now.
func (o *jobOutcome) hasWaitCrossed(threshold, fromTime, now sim.Time) bool {
	excessWait := o.ComputeWaitAt(now) - threshold
	return excessWait > 0 && o.findWaitEnd(now)-excessWait >= fromTime
}

// An outcomeTable stores the outcome of each submitted job.
type outcomeTable struct {
	// outcomesByIndex is indexed by sim.Job.Index, so it is in order of submit time.
	outcomesByIndex []jobOutcome
	// indexByID is built lazily, and covers the first indexedCount outcomes.
	indexByID    map[string]int
	indexedCount int
	// interruptedIndexes lists the requeued or preempted jobs. findOverdueJob removes the jobs that have ended.
	interruptedIndexes []int
}

func (t *outcomeTable) applyEvent(event sim.Event) {
	if event.Kind == sim.Submitted {
		t.outcomesByIndex = append(t.outcomesByIndex, jobOutcome{})
	}
	if event.Job == nil {
		return
	}
	outcome := &t.outcomesByIndex[event.Job.Index]
	wasWaiting, previousCount := outcome.State == sim.Waiting, outcome.InterruptionCount
	outcome.ApplyEvent(event)
	if len(outcome.Lanes) > 0 {
		outcome.firstLane, outcome.hasFirstLane = int(outcome.Lanes[0].Lo), true
	}
	outcome.Reason, outcome.Lanes = nil, nil
	if outcome.State == sim.Waiting {
		outcome.waitEndTime = sim.Never
	} else if wasWaiting {
		outcome.waitEndTime = event.At
	}
	if previousCount == 0 && outcome.InterruptionCount > 0 {
		t.interruptedIndexes = append(t.interruptedIndexes, event.Job.Index)
	}
}

// findOutcome returns the outcome of the job jobID. Its state is sim.Future if the job has not arrived.
func (t *outcomeTable) findOutcome(jobID string) *jobOutcome {
	for ; t.indexedCount < len(t.outcomesByIndex); t.indexedCount++ {
		t.indexByID[t.outcomesByIndex[t.indexedCount].Job.ID] = t.indexedCount
	}
	if jobIndex, hasArrived := t.indexByID[jobID]; hasArrived {
		return &t.outcomesByIndex[jobIndex]
	}
	return &jobOutcome{Outcome: sim.Outcome{Start: sim.Never, End: sim.Never}}
}

// findOverdueJob returns a job whose total wait crossed threshold between fromTime and now, or nil.
func (t *outcomeTable) findOverdueJob(threshold, fromTime, now sim.Time) *sim.Job {
	// Without an interruption, a wait can exceed threshold only at the submit time plus threshold.
	firstIndex := sort.Search(len(t.outcomesByIndex),
		func(i int) bool { return t.outcomesByIndex[i].Job.Submit+threshold >= fromTime })
	for i := firstIndex; i < len(t.outcomesByIndex) && t.outcomesByIndex[i].Job.Submit+threshold < now; i++ {
		if outcome := &t.outcomesByIndex[i]; outcome.hasWaitCrossed(threshold, fromTime, now) {
			return outcome.Job
		}
	}
	var overdueJob *sim.Job
	activeIndexes := t.interruptedIndexes[:0]
	for _, jobIndex := range t.interruptedIndexes {
		outcome := &t.outcomesByIndex[jobIndex]
		if overdueJob == nil && outcome.hasWaitCrossed(threshold, fromTime, now) {
			overdueJob = outcome.Job
		}
		if outcome.End >= now {
			activeIndexes = append(activeIndexes, jobIndex)
		}
	}
	t.interruptedIndexes = activeIndexes
	return overdueJob
}
