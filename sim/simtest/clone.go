package simtest

import (
	"fmt"
	"slices"
)

// CheckCloneIsolation checks that a machine and its clone share no mutable state, including the policy's state. At
// several times it clones a run, applies extra commands to one copy and runs it to completion, and then requires the
// other copy to reproduce the reference run. It tests both the original and the clone as the modified copy.
func CheckCloneIsolation(subject Subject) (err error) {
	defer reportEscapedPanic(&err)
	referenceRun, err := runReference(&subject)
	if err != nil {
		return err
	}
	for _, checkpointTime := range referenceRun.listCheckpointTimes() {
		for _, modifiedRole := range []string{"clone", "original"} {
			originalRun, err := newRunner(&subject, subject.Jobs)
			if err != nil {
				return err
			}
			if err := originalRun.runUntil(checkpointTime, nil); err != nil {
				return err
			}
			modifiedRun, unmodifiedRun := originalRun.Clone(), originalRun
			if modifiedRole == "original" {
				modifiedRun, unmodifiedRun = unmodifiedRun, modifiedRun
			}
			description := fmt.Sprintf("after cloning at %v, running the %s affected the other copy",
				checkpointTime, modifiedRole)
			if err := modifiedRun.runWithExtraCommands(); err != nil {
				return fmt.Errorf("after cloning at %v, the %s failed: %w", checkpointTime, modifiedRole, err)
			}
			if err := unmodifiedRun.runToEnd(nil); err != nil {
				return fmt.Errorf("%s: %w", description, err)
			}
			if err := compareRuns(description, unmodifiedRun, referenceRun); err != nil {
				return err
			}
		}
	}
	return nil
}

// runWithExtraCommands submits a copy of the first job, cancels the oldest and the newest active jobs, and finishes
// the run.
func (r *runner) runWithExtraCommands() error {
	activeJobIDs := r.listActiveJobIDs()
	extraJob := r.subject.Jobs[0]
	extraJob.ID = "simtest-extra"
	if err := ignoreRejection(r.machine.Submit(extraJob)); err != nil {
		return err
	}
	for i, jobID := range activeJobIDs {
		if i > 0 && i < len(activeJobIDs)-1 {
			continue
		}
		if err := ignoreRejection(r.machine.Cancel(jobID)); err != nil {
			return err
		}
	}
	return r.runToEnd(nil)
}

// CheckRewindEqualsReplay checks that restoring a checkpoint is equivalent to replaying from time 0. It saves clones
// during a run, and afterwards restores each clone, latest first. It compares the observable state at that checkpoint
// and the next, and the remaining history, with a new run.
func CheckRewindEqualsReplay(subject Subject) (err error) {
	defer reportEscapedPanic(&err)
	referenceRun, err := runReference(&subject)
	if err != nil {
		return err
	}
	recordedRun, err := newRunner(&subject, subject.Jobs)
	if err != nil {
		return err
	}
	checkpointTimes := referenceRun.listCheckpointTimes()
	var checkpoints []*runner
	for _, checkpointTime := range checkpointTimes {
		if err := recordedRun.runUntil(checkpointTime, nil); err != nil {
			return err
		}
		checkpoints = append(checkpoints, recordedRun.Clone())
	}
	if err := recordedRun.runToEnd(nil); err != nil {
		return err
	}
	for i, checkpoint := range slices.Backward(checkpoints) {
		description := fmt.Sprintf("the run restored from the checkpoint at %v differs from a replay",
			checkpointTimes[i])
		restoredRun := checkpoint.Clone()
		replayedRun, err := newRunner(&subject, subject.Jobs)
		if err != nil {
			return err
		}
		for _, targetTime := range checkpointTimes[i:min(i+2, len(checkpointTimes))] {
			if err := restoredRun.runUntil(targetTime, nil); err != nil {
				return fmt.Errorf("%s: %w", description, err)
			}
			if err := replayedRun.runUntil(targetTime, nil); err != nil {
				return err
			}
			if err := compareLines(description, restoredRun.formatState(), replayedRun.formatState()); err != nil {
				return err
			}
		}
		if err := restoredRun.runToEnd(nil); err != nil {
			return fmt.Errorf("%s: %w", description, err)
		}
		if err := compareRuns(description, restoredRun, referenceRun); err != nil {
			return err
		}
	}
	return nil
}
