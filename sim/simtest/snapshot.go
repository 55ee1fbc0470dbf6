package simtest

import "schedlab/sim"

// maxSnapshotSteps is the approximate maximum number of steps per run after which a check builds a snapshot.
const maxSnapshotSteps = 100

// isSnapshotStep reports whether the last step is one of about maxSnapshotSteps evenly spaced steps of referenceRun.
func (r *runner) isSnapshotStep(referenceRun *runner) bool {
	return r.stepCount%(referenceRun.stepCount/maxSnapshotSteps+1) == 0
}

// CheckSnapshotPurity checks that observing a machine has no side effects. Two consecutive snapshots must be equal.
// Snapshots, metrics, open spans and AdvanceTo must not change the history, and the absence of a sink must not change
// the result.
func CheckSnapshotPurity(subject Subject) (err error) {
	defer reportEscapedPanic(&err)
	referenceRun, err := runReference(&subject)
	if err != nil {
		return err
	}
	observedRun, err := newRunner(&subject, subject.Jobs)
	if err != nil {
		return err
	}
	err = observedRun.runToEnd(func() error {
		if !observedRun.isSnapshotStep(referenceRun) {
			return nil
		}
		firstState, secondState := observedRun.formatState(), observedRun.formatState()
		if err := compareLines("a second snapshot differs from the first", secondState, firstState); err != nil {
			return err
		}
		if nextStepTime := observedRun.getNextStepTime(); nextStepTime != sim.Never {
			observedRun.machine.AdvanceTo((observedRun.machine.Now() + nextStepTime) / 2)
			observedRun.formatState()
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := compareRuns("taking snapshots changed the run", observedRun, referenceRun); err != nil {
		return err
	}

	sinklessRun, err := newRunner(&subject, subject.Jobs)
	if err != nil {
		return err
	}
	sinklessRun.machine.SetSink(nil)
	if err := sinklessRun.runToEnd(nil); err != nil {
		return err
	}
	return compareLines("removing the sink changed the result",
		formatResult(sinklessRun.machine), formatResult(referenceRun.machine))
}
