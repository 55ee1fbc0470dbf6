package batch

import (
	"cmp"

	"schedlab/sim"
	"schedlab/sim/batch/reason"
	"schedlab/sim/batch/site"
)

// An arrayState counts the tasks of one job array.
type arrayState struct {
	taskCount, startedCount, endedCount, failedCount int
	lastStart                                        sim.Time
	// admittedCount is the number of active tasks that have passed the throttle, and throttledIDs lists the remaining
	// tasks.
	admittedCount int
	throttledIDs  []string
}

// admitArrayTask counts job, a task of an array, as admitted and returns nil. If the array's throttle is reached, it
// returns the pending reason instead. wasThrottled is set if job is already in throttledIDs.
func (t *conditionTracker) admitArrayTask(job *Job, wasThrottled bool) (cause sim.Reason) {
	request := job.detail.Submission
	array := t.arrayByID[request.ArrayID]
	maxRunning := cmp.Or(request.Array, &site.Array{}).MaxRunning
	if maxRunning == 0 || array.admittedCount < maxRunning {
		array.admittedCount++
	} else {
		cause = reason.ArrayThrottled{ArrayID: request.ArrayID, MaxRunning: maxRunning}
		if !wasThrottled {
			array.throttledIDs = append(array.throttledIDs, job.spec.ID)
		}
	}
	t.arrayByID[request.ArrayID] = array
	return cause
}

// recordTaskStart counts the first start of a task of arrayID. After the last one, it marks the dependents as stale.
func (t *conditionTracker) recordTaskStart(arrayID string, now sim.Time) {
	array := t.arrayByID[arrayID]
	array.startedCount++
	array.lastStart = now
	t.arrayByID[arrayID] = array
	if array.startedCount == array.taskCount {
		t.staleIDs = append(t.staleIDs, t.dependentsByID[arrayID]...)
	}
}

// recordTaskEnd counts the end of a task of arrayID. After the last one, it marks the dependents as stale.
func (t *conditionTracker) recordTaskEnd(arrayID string, state sim.State, wasAdmitted bool, now sim.Time) {
	array := t.arrayByID[arrayID]
	array.endedCount++
	array.startedCount = max(array.startedCount, array.endedCount)
	if state != sim.Completed {
		array.failedCount++
	}
	if wasAdmitted {
		array.admittedCount--
		t.releaseThrottledTask(&array, now)
	}
	t.arrayByID[arrayID] = array
	if array.endedCount == array.taskCount {
		t.staleIDs = append(t.staleIDs, t.dependentsByID[arrayID]...)
		delete(t.dependentsByID, arrayID)
	}
}

// releaseThrottledTask marks the first throttled task of array that is still waiting as stale.
func (t *conditionTracker) releaseThrottledTask(array *arrayState, now sim.Time) {
	for len(array.throttledIDs) > 0 {
		taskID := array.throttledIDs[0]
		array.throttledIDs = array.throttledIDs[1:]
		if blockedEntry, isWaiting := t.blockedByID[taskID]; isWaiting {
			blockedEntry.cause = reason.BeforeBeginTime{At: now} // The task is no longer in throttledIDs.
			t.blockedByID[taskID] = blockedEntry
			t.staleIDs = append(t.staleIDs, taskID)
			return
		}
	}
}
