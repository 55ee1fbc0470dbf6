package simtest

import (
	"fmt"
	"slices"

	"schedlab/sim"
)

// CheckJobAccounting checks that no job is lost or duplicated. Each job's events must be valid state transitions,
// Totals must agree with the events after every step, snapshots must list each active job once, and every job must have
// ended by the end of the run.
func CheckJobAccounting(subject Subject) (err error) {
	defer reportEscapedPanic(&err)
	referenceRun, err := runReference(&subject)
	if err != nil {
		return err
	}
	testRunner, err := newRunner(&subject, subject.Jobs)
	if err != nil {
		return err
	}
	var tracker jobStateTracker
	err = testRunner.runToEnd(func() error {
		if err := tracker.applyNewEvents(testRunner.events); err != nil {
			return err
		}
		if err := tracker.checkTotals(testRunner.machine.Totals(), len(subject.Jobs)); err != nil {
			return err
		}
		if testRunner.isSnapshotStep(referenceRun) {
			return testRunner.checkSnapshotRows()
		}
		return nil
	})
	if err != nil {
		return err
	}
	if jobIDs, futureCount := testRunner.listActiveJobIDs(), testRunner.machine.Totals().FutureCount; len(jobIDs) > 0 ||
		futureCount > 0 {
		return fmt.Errorf("the run ended at %v with jobs %v unfinished and %d not submitted",
			testRunner.machine.Now(), jobIDs, futureCount)
	}
	return nil
}

// A jobStateTracker derives the state of each job from the events.
type jobStateTracker struct {
	outcomes          sim.Outcomes
	appliedEventCount int
}

// applyNewEvents validates and applies the elements of events, the complete log, from index appliedEventCount.
func (t *jobStateTracker) applyNewEvents(events []sim.Event) error {
	for _, event := range events[t.appliedEventCount:] {
		if event.Job == nil {
			continue
		}
		jobState := sim.Future
		if event.Job.Index < len(t.outcomes) {
			jobState = t.outcomes[event.Job.Index].State
		}
		if event.Job.Index > len(t.outcomes) || !isValidTransition(jobState, event) {
			return fmt.Errorf("job %s, with index %d, has the event %q in state %v",
				event.Job.ID, event.Job.Index, event.Verb(), jobState)
		}
		t.outcomes.RecordEvent(event)
	}
	t.appliedEventCount = len(events)
	return nil
}

// isValidTransition reports whether event is valid for a job in state.
func isValidTransition(jobState sim.State, event sim.Event) bool {
	switch event.Kind {
	case sim.Submitted:
		return jobState == sim.Future
	case sim.Started, sim.Backfilled:
		return jobState == sim.Waiting
	case sim.Resized, sim.Requeued:
		return jobState == sim.Running
	case sim.Ended:
		return (jobState == sim.Waiting || jobState == sim.Running) && event.State.IsFinal()
	default:
		return jobState != sim.Future
	}
}

// checkTotals compares totals with the events. Commands may submit jobs, so workloadSize is a lower bound.
func (t *jobStateTracker) checkTotals(totals sim.Totals, workloadSize int) error {
	expectedCounts := sim.JobCounts{ArrivedCount: len(t.outcomes), FutureCount: totals.FutureCount}
	for _, outcome := range t.outcomes {
		if outcome.State.IsFinal() {
			expectedCounts.CountByState[outcome.State]++
		}
	}
	if totals.JobCounts != expectedCounts {
		return fmt.Errorf("job counts are %+v, but the events imply %+v", totals.JobCounts, expectedCounts)
	}
	if totals.ArrivedCount+totals.FutureCount < workloadSize {
		return fmt.Errorf("%d arrived and %d future jobs are fewer than the workload's %d",
			totals.ArrivedCount, totals.FutureCount, workloadSize)
	}
	return nil
}

// checkSnapshotRows checks that the waiting and running rows of a snapshot are exactly the active jobs.
func (r *runner) checkSnapshotRows() error {
	snapshot := r.subject.BuildSnapshot(r.machine, "")
	var listedIDs []string
	for _, row := range slices.Concat(snapshot.Waiting, snapshot.Running) {
		listedIDs = append(listedIDs, row.Job.ID)
	}
	activeIDs := r.listActiveJobIDs()
	slices.Sort(listedIDs)
	slices.Sort(activeIDs)
	if !slices.Equal(listedIDs, activeIDs) {
		return fmt.Errorf("the snapshot lists jobs %v, but the active jobs are %v", listedIDs, activeIDs)
	}
	if snapshot.QueueLength != len(snapshot.Waiting) {
		return fmt.Errorf("the snapshot has QueueLength=%d and %d waiting rows",
			snapshot.QueueLength, len(snapshot.Waiting))
	}
	return nil
}
