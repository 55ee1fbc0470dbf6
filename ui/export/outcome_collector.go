package export

import (
	"slices"

	"schedlab/sim"
)

// An outcomeCollector is a sim.Sink that tracks the jobs of a run. It emits their outcomes in order of arrival, each as
// soon as that job and all earlier jobs have ended.
type outcomeCollector struct {
	// emitOutcome may be nil. Entries of ended jobs are then released immediately, so that a long job does not retain
	// later entries.
	emitOutcome func(sim.Outcome)
	// entries[i] is the job whose Index is firstIndex+i. entries[0] is the oldest job that has not ended.
	entries    []*outcomeEntry
	firstIndex int
	jobCounts  activeJobCounts
}

type activeJobCounts struct{ waitingCount, runningCount int }

// addJobs adds delta to the count for state, if state is sim.Waiting or sim.Running.
func (c *activeJobCounts) addJobs(state sim.State, delta int) {
	switch state {
	case sim.Waiting:
		c.waitingCount += delta
	case sim.Running:
		c.runningCount += delta
	default:
	}
}

// An outcomeEntry extends Outcome.Lanes to every lane that the job used before its first resize, because a start event
// may list only the lanes of the first task.
type outcomeEntry struct {
	outcome   sim.Outcome
	isResized bool
	// pendingLanes are merged into outcome.Lanes in batches, to avoid one set union for each task.
	pendingLanes []sim.Range
}

func (e *outcomeEntry) mergePendingLanes() {
	if len(e.pendingLanes) > 0 {
		e.outcome.Lanes = e.outcome.Lanes.Union(sim.MergeRanges(e.pendingLanes))
		e.pendingLanes = nil
	}
}

func (e *outcomeEntry) buildOutcome() sim.Outcome {
	e.mergePendingLanes()
	return e.outcome
}

// findEntry returns the entry of job, or nil if job is nil or its entry has been released.
func (c *outcomeCollector) findEntry(job *sim.Job) *outcomeEntry {
	if job == nil || job.Index < c.firstIndex || job.Index >= c.firstIndex+len(c.entries) {
		return nil
	}
	return c.entries[job.Index-c.firstIndex]
}

func (c *outcomeCollector) RecordSpan(span sim.Span) {
	const minBatchSize = 64
	jobEntry := c.findEntry(span.Job)
	if jobEntry == nil || jobEntry.outcome.State != sim.Running || jobEntry.isResized {
		return
	}
	if !span.Activity.IsProductive() || slices.Equal(span.Lanes, jobEntry.outcome.Lanes) {
		return
	}
	jobEntry.pendingLanes = append(jobEntry.pendingLanes, span.Lanes...)
	if len(jobEntry.pendingLanes) > minBatchSize+len(jobEntry.outcome.Lanes) {
		jobEntry.mergePendingLanes()
	}
}

func (c *outcomeCollector) RecordEvent(event sim.Event) {
	if event.Kind == sim.Submitted {
		c.entries = append(c.entries, &outcomeEntry{})
	}
	jobEntry := c.findEntry(event.Job)
	if jobEntry == nil {
		return
	}
	c.jobCounts.addJobs(jobEntry.outcome.State, -1)
	jobEntry.outcome.ApplyEvent(event)
	c.jobCounts.addJobs(jobEntry.outcome.State, 1)
	switch event.Kind {
	case sim.Resized:
		jobEntry.isResized = true
	case sim.Requeued:
		jobEntry.isResized, jobEntry.pendingLanes = false, nil
	case sim.Resumed:
		if len(event.Lanes) > 0 {
			jobEntry.pendingLanes = nil
		}
	case sim.Ended:
		if c.emitOutcome == nil {
			c.entries[event.Job.Index-c.firstIndex] = nil
		}
	default:
	}
	c.releaseEndedEntries()
}

// releaseEndedEntries emits and removes the leading entries whose jobs have ended.
func (c *outcomeCollector) releaseEndedEntries() {
	for len(c.entries) > 0 && (c.entries[0] == nil || c.entries[0].outcome.State.IsFinal()) {
		if c.emitOutcome != nil {
			c.emitOutcome(c.entries[0].buildOutcome())
		}
		c.entries[0] = nil
		c.entries = c.entries[1:]
		c.firstIndex++
	}
}

// flushOutcomes emits the remaining outcomes, including the outcomes of active jobs. c.emitOutcome must not be nil.
func (c *outcomeCollector) flushOutcomes() {
	for _, jobEntry := range c.entries {
		c.emitOutcome(jobEntry.buildOutcome())
	}
	c.entries = nil
}

// countJobLanes returns the number of lanes in outcome or, if that is 0, the job's requested node count.
func countJobLanes(outcome sim.Outcome) int {
	if len(outcome.Lanes) > 0 {
		return outcome.Lanes.Len()
	}
	return outcome.Job.Nodes
}
