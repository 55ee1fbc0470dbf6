package engine

import (
	"slices"

	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/sim/view"
)

// A decisionReversal reverts a snapshot to the policy's input at now. It is immutable, and refers to no live machine,
// so an export can use it on another goroutine.
type decisionReversal struct {
	now sim.Time
	// changedJobs is the set of the indexes of the jobs that the policy has resized or preempted at now.
	changedJobs map[int]bool
	// previousPlan and previousRows are the plan and the running rows of changedJobs before those decisions.
	previousPlan []sim.Span
	previousRows []view.JobRow
}

func newDecisionReversal(player *replay.Player, now sim.Time) decisionReversal {
	const maxScannedEvents = 1000
	reversal := decisionReversal{now: now, changedJobs: map[int]bool{}}
	for _, event := range player.ListRecentEvents(now, maxScannedEvents) {
		if event.At == now && (event.Kind == sim.Resized || event.IsPreemption() && !event.IsVoluntary) {
			reversal.changedJobs[event.Job.Index] = true
		}
	}
	if len(reversal.changedJobs) == 0 {
		return reversal
	}
	previousSnapshot, plannedJobs := player.CloneRunBefore(now).BuildSnapshot(""), map[int]bool{}
	for _, span := range previousSnapshot.Plan {
		if span.Job != nil && reversal.changedJobs[span.Job.Index] && span.To > now {
			span.From = max(span.From, now)
			reversal.previousPlan = append(reversal.previousPlan, span)
			plannedJobs[span.Job.Index] = true
		}
	}
	// A job with no plan after now may have used up its time slice, so it remains in the queue.
	reversal.previousRows = slices.DeleteFunc(previousSnapshot.Running,
		func(row view.JobRow) bool { return !plannedJobs[row.Job.Index] })
	return reversal
}

// revertSnapshot removes the starts, resizes and preemptions at r.now, the reservations and the reasons from snapshot.
func (r decisionReversal) revertSnapshot(snapshot *view.Snapshot) {
	startedJobs, listedCount := map[int]bool{}, len(snapshot.Waiting)
	for _, row := range snapshot.Running {
		if row.Since == r.now {
			startedJobs[row.Job.Index] = true
			snapshot.Waiting = append(snapshot.Waiting,
				view.JobRow{Job: row.Job, Since: row.Job.Submit, PriorRunTime: row.PriorRunTime})
		}
	}
	wasRunning := func(row view.JobRow) bool {
		return slices.ContainsFunc(r.previousRows,
			func(previousRow view.JobRow) bool { return previousRow.Job.Index == row.Job.Index })
	}
	snapshot.Running = append(slices.DeleteFunc(snapshot.Running,
		func(row view.JobRow) bool { return row.Since == r.now || wasRunning(row) }), r.previousRows...)
	snapshot.Waiting = slices.DeleteFunc(snapshot.Waiting, wasRunning)
	snapshot.QueueLength += len(snapshot.Waiting) - listedCount
	for _, rows := range [][]view.JobRow{snapshot.Waiting, snapshot.Running} {
		slices.SortFunc(rows, func(a, b view.JobRow) int { return a.Job.Index - b.Job.Index })
		for i := range rows {
			rows[i].Reason = nil
		}
	}
	snapshot.Plan = append(slices.DeleteFunc(snapshot.Plan, func(span sim.Span) bool {
		isDecided := span.Job != nil && (startedJobs[span.Job.Index] || r.changedJobs[span.Job.Index])
		return isDecided || span.Activity == sim.Reserved || span.Activity == sim.Window
	}), r.previousPlan...)
	snapshot.Selected, snapshot.Panes, snapshot.Windows = nil, nil, nil
}

// isCurrentDecision reports whether event reveals a decision of the policy at s.now.
func (s *runState) isCurrentDecision(event sim.Event) bool {
	return event.At == s.now && event.Job != nil && event.Kind != sim.Submitted &&
		(event.Kind != sim.Ended || event.IsPreemption())
}

// hideDecisions reverts s to the policy's input at s.now.
func (s *runState) hideDecisions() {
	s.hidesDecisions, s.reversal = true, newDecisionReversal(s.player, s.now)
	s.reversal.revertSnapshot(&s.snapshot)
	s.jobEvents = slices.DeleteFunc(s.jobEvents, s.isCurrentDecision)
}

// getHistoryEnd returns the time up to which the chart draws the history. It excludes the end markers of the hidden
// preemptions at s.now.
func (s *runState) getHistoryEnd() sim.Time {
	if len(s.reversal.changedJobs) > 0 {
		return s.now - sim.Microsecond
	}
	return s.now
}
