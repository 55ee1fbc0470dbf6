package batch

import (
	"maps"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/reason"
	"schedlab/sim/batch/site"
)

// Submission is the job's Slurm request, or nil. The caller must not modify it.
func (j *Job) Submission() *site.Request { return j.detail.Submission }

// CountByType is the number of nodes that the job requires of each of Config.Types, or nil.
func (j *Job) CountByType() []int { return j.detail.CountByType }

// CanRequeue reports whether the job may return to the queue after it has lost its work.
func (j *Job) CanRequeue() bool { return !j.detail.NoRequeue }

// A conditionTracker stores the waiting jobs whose sbatch options delay their start: --dependency, --begin, and the
// throttle of an array. It is nil until the first job that has such an option, or is part of an array.
type conditionTracker struct {
	// blockedByID contains the jobs that have an unmet condition.
	blockedByID map[string]blockedJob
	// dependentsByID contains the IDs of the jobs to reevaluate when a job or an array starts or ends.
	dependentsByID map[string][]string
	// startByID contains the start times of the jobs that have dependents.
	startByID  map[string]sim.Time
	arrayByID  map[string]arrayState
	singletons singletonIndex
	timers     sim.EventQueue[string]
	// staleIDs lists the jobs to evaluate before the next pass.
	staleIDs []string
}

type blockedJob struct {
	job   *Job
	cause sim.Reason
	// predecessorID is the job whose end a singleton dependency awaits next, or "".
	predecessorID string
}

// cloneTracker returns an independent copy. t may be nil.
func (t *conditionTracker) cloneTracker() *conditionTracker {
	if t == nil {
		return nil
	}
	clonedTracker := &conditionTracker{
		blockedByID: maps.Clone(t.blockedByID), dependentsByID: maps.Clone(t.dependentsByID),
		startByID: maps.Clone(t.startByID), arrayByID: maps.Clone(t.arrayByID),
		singletons: t.singletons.cloneIndex(), timers: t.timers.Clone(), staleIDs: slices.Clone(t.staleIDs),
	}
	for jobID, dependentIDs := range clonedTracker.dependentsByID {
		clonedTracker.dependentsByID[jobID] = slices.Clip(dependentIDs)
	}
	for jobID, array := range clonedTracker.arrayByID {
		array.throttledIDs = slices.Clip(array.throttledIDs)
		clonedTracker.arrayByID[jobID] = array
	}
	return clonedTracker
}

// findCause returns the unmet condition of job, or nil. t may be nil.
func (t *conditionTracker) findCause(job *Job) sim.Reason {
	if t == nil || job.detail.Submission == nil {
		return nil
	}
	return t.blockedByID[job.spec.ID].cause
}

// findNextTime returns the expiry time of the next timer, or sim.Never. t may be nil.
func (t *conditionTracker) findNextTime() sim.Time {
	if t == nil {
		return sim.Never
	}
	return t.timers.NextTime()
}

// conditionController evaluates the conditions of a machine's jobs.
type conditionController struct{ machine *Machine }

// registerJob records the conditions of an arriving job that has a Submission. It returns the reason why Slurm
// would reject the job, or nil.
func (c conditionController) registerJob(job *Job) sim.Reason {
	machine, request := c.machine, job.detail.Submission
	if request.Array != nil && request.ArrayID == "" {
		return reason.NewRejection("a generator cannot produce arrays; use its count instead of --array")
	}
	if request.IsHeld {
		machine.jobs.heldIDs[job.spec.ID] = true
	}
	if request.ArrayID == "" && request.BeginDelay == 0 && len(request.Dependencies.List) == 0 {
		return nil
	}
	if machine.jobs.conditions == nil {
		machine.jobs.conditions = &conditionTracker{
			blockedByID: map[string]blockedJob{}, dependentsByID: map[string][]string{},
			startByID: map[string]sim.Time{}, arrayByID: map[string]arrayState{},
		}
	}
	tracker, blockedEntry := machine.jobs.conditions, blockedJob{job: job}
	if request.ArrayID != "" {
		array := tracker.arrayByID[request.ArrayID]
		array.taskCount++
		tracker.arrayByID[request.ArrayID] = array
	}
	tracker.blockedByID[job.spec.ID] = blockedEntry
	for _, dependency := range request.Dependencies.List {
		if dependency.Type == site.Singleton {
			if tracker.singletons == nil {
				tracker.singletons = newSingletonIndex(machine)
			}
		} else if !c.addDependent(c.resolveTargetID(job, dependency), job.spec.ID) {
			return reason.NewRejection("it depends on job " + dependency.JobID + ", which has not been submitted")
		}
	}
	c.evaluateJob(blockedEntry)
	if unmetDependency, ok := tracker.findCause(job).(reason.UnmetDependency); ok && unmetDependency.IsImpossible {
		tracker.staleIDs = append(tracker.staleIDs, job.spec.ID) // The site's settings may cancel the job.
	}
	return nil
}

// addDependent registers dependentID as a dependent of targetID. It returns false if that job or array has not arrived.
func (c conditionController) addDependent(targetID, dependentID string) bool {
	machine, tracker := c.machine, c.machine.jobs.conditions
	machine.jobs.indexQueue()
	_, isArray := tracker.arrayByID[targetID]
	if !isArray && machine.jobs.findFinalState(targetID).IsFinal() {
		return true
	}
	if !isArray && len(tracker.dependentsByID[targetID]) == 0 && machine.jobs.findWaitingJob(targetID) == nil {
		allocation := machine.cluster.findAllocation(targetID)
		if allocation == nil {
			return false
		}
		tracker.startByID[targetID] = allocation.startTime
	}
	tracker.dependentsByID[targetID] = append(tracker.dependentsByID[targetID], dependentID)
	return true
}

// resolveTargetID returns the ID of the job or array that dependency refers to. For aftercorr, it is the ID of one
// task.
func (c conditionController) resolveTargetID(job *Job, dependency site.Dependency) string {
	arrayID := job.detail.Submission.ArrayID
	_, isArray := c.machine.jobs.conditions.arrayByID[dependency.JobID]
	if dependency.Type == site.AfterCorresponding && isArray && arrayID != "" {
		return dependency.JobID + job.spec.ID[len(arrayID):]
	}
	return dependency.JobID
}

// findSatisfactionTime returns the time at which dependency is met, or sim.Never if that time is unknown, and the
// reason that describes the dependency.
func (c conditionController) findSatisfactionTime(
	blockedEntry *blockedJob, dependency site.Dependency,
) (sim.Time, reason.UnmetDependency) {
	machine, tracker := c.machine, c.machine.jobs.conditions
	unmetDependency := reason.UnmetDependency{Condition: site.DependencyTypeNames[dependency.Type]}
	if dependency.Type == site.Singleton {
		predecessorID := tracker.singletons.findPredecessor(blockedEntry.job, &machine.jobs)
		if predecessorID == "" {
			return 0, unmetDependency
		}
		if predecessorID != blockedEntry.predecessorID {
			c.addDependent(predecessorID, blockedEntry.job.spec.ID)
		}
		blockedEntry.predecessorID, unmetDependency.JobID = predecessorID, predecessorID
		return sim.Never, unmetDependency
	}
	unmetDependency.JobID = c.resolveTargetID(blockedEntry.job, dependency)
	unmetDependency.Condition += ":" + dependency.JobID
	targetState, isArray := tracker.arrayByID[unmetDependency.JobID]
	if !isArray {
		targetState = c.summarizeJob(unmetDependency.JobID)
	}
	hasEnded := targetState.endedCount == targetState.taskCount
	switch {
	case dependency.Type == site.After && targetState.startedCount >= targetState.taskCount:
		return targetState.lastStart + dependency.Delay, unmetDependency
	case dependency.Type == site.After || !hasEnded:
		return sim.Never, unmetDependency
	case dependency.Type == site.AfterAny || (dependency.Type == site.AfterNotOK) == (targetState.failedCount > 0):
		return 0, unmetDependency
	}
	unmetDependency.IsImpossible = true
	return sim.Never, unmetDependency
}

// summarizeJob returns the state of the job jobID as an arrayState with one task.
func (c conditionController) summarizeJob(jobID string) arrayState {
	summary, state := arrayState{taskCount: 1}, c.machine.jobs.findFinalState(jobID)
	startTime, hasStarted := c.machine.jobs.conditions.startByID[jobID]
	if hasStarted || state.IsFinal() {
		summary.startedCount, summary.lastStart = 1, startTime
	}
	if state.IsFinal() {
		summary.endedCount = 1
	}
	if state.IsFinal() && state != sim.Completed {
		summary.failedCount = 1
	}
	return summary
}

// findUnmetDependency returns the dependency that blocks blockedEntry.job, or nil, and the time at which it is met.
func (c conditionController) findUnmetDependency(blockedEntry *blockedJob) (cause sim.Reason, metTime sim.Time) {
	dependencies := &blockedEntry.job.detail.Submission.Dependencies
	var blockingDependency reason.UnmetDependency
	for i, dependency := range dependencies.List {
		satisfactionTime, unmetDependency := c.findSatisfactionTime(blockedEntry, dependency)
		isLater := satisfactionTime > metTime || satisfactionTime == metTime && unmetDependency.IsImpossible
		isEarlier := satisfactionTime < metTime || satisfactionTime == metTime && blockingDependency.IsImpossible
		if i == 0 || dependencies.IsAnySufficient && isEarlier || !dependencies.IsAnySufficient && isLater {
			blockingDependency, metTime = unmetDependency, satisfactionTime
		}
	}
	if metTime <= c.machine.Now() {
		return nil, metTime
	}
	return blockingDependency, metTime
}

// evaluateJob updates or removes the entry of a job in blockedByID.
func (c conditionController) evaluateJob(blockedEntry blockedJob) {
	tracker, job := c.machine.jobs.conditions, blockedEntry.job
	request := job.detail.Submission
	_, wasThrottled := blockedEntry.cause.(reason.ArrayThrottled)
	var metTime sim.Time
	blockedEntry.cause, metTime = c.findUnmetDependency(&blockedEntry)
	if beginTime := job.spec.Submit + request.BeginDelay; blockedEntry.cause == nil && beginTime > c.machine.Now() {
		blockedEntry.cause, metTime = reason.BeforeBeginTime{At: beginTime}, beginTime
	}
	if blockedEntry.cause != nil && metTime != sim.Never {
		tracker.timers.Add(metTime, job.spec.ID)
	}
	if blockedEntry.cause == nil && request.ArrayID != "" {
		blockedEntry.cause = tracker.admitArrayTask(job, wasThrottled)
	}
	if blockedEntry.cause == nil {
		delete(tracker.blockedByID, job.spec.ID)
	} else {
		tracker.blockedByID[job.spec.ID] = blockedEntry
	}
}

// recordStart notifies the dependents of job, which starts for the first time.
func (c conditionController) recordStart(job *Job) {
	tracker, now := c.machine.jobs.conditions, c.machine.Now()
	if dependentIDs := tracker.dependentsByID[job.spec.ID]; len(dependentIDs) > 0 {
		tracker.startByID[job.spec.ID] = now
		tracker.staleIDs = append(tracker.staleIDs, dependentIDs...)
	}
	if request := job.detail.Submission; request != nil && request.ArrayID != "" {
		tracker.recordTaskStart(request.ArrayID, now)
	}
}

// recordEnd notifies the dependents of job, and admits the next task of its array.
func (c conditionController) recordEnd(job *Job, state sim.State) {
	tracker, jobID := c.machine.jobs.conditions, job.spec.ID
	_, wasBlocked := tracker.blockedByID[jobID]
	tracker.staleIDs = append(tracker.staleIDs, tracker.dependentsByID[jobID]...)
	delete(tracker.blockedByID, jobID)
	delete(tracker.dependentsByID, jobID)
	tracker.singletons.removeJob(job, &c.machine.jobs)
	request := job.detail.Submission
	if request == nil || tracker.arrayByID[request.ArrayID].taskCount == 0 || state == sim.Rejected && !wasBlocked {
		return
	}
	tracker.recordTaskEnd(request.ArrayID, state, !wasBlocked, c.machine.Now())
}

// releaseJobs evaluates the jobs whose conditions may have changed, and reports whether any has become eligible.
func (c conditionController) releaseJobs() (isAnyReleased bool) {
	machine, tracker := c.machine, c.machine.jobs.conditions
	for tracker.timers.NextTime() <= machine.Now() {
		tracker.staleIDs = append(tracker.staleIDs, tracker.timers.Pop())
	}
	for i := 0; i < len(tracker.staleIDs); i++ { //nolint:intrange // A cancellation appends to staleIDs.
		blockedEntry, isBlocked := tracker.blockedByID[tracker.staleIDs[i]]
		if !isBlocked {
			continue
		}
		c.evaluateJob(blockedEntry)
		cause := tracker.findCause(blockedEntry.job)
		unmetDependency, _ := cause.(reason.UnmetDependency)
		if unmetDependency.IsImpossible && machine.config.Site.ResolveSettings().KillsInvalidDependents {
			admissionController(c).cancelWaitingJob(blockedEntry.job, cause)
		} else if cause == nil {
			admissionController(c).reevaluateJob(blockedEntry.job)
			isAnyReleased = true
		}
	}
	tracker.staleIDs = tracker.staleIDs[:0]
	return isAnyReleased
}
