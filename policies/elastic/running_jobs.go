package elastic

import (
	"slices"
	"sort"

	"schedlab/sim"
	"schedlab/sim/batch"
)

// A cooldown is the minimum time between a job's start or resize pause and its next resize (parameter gap).
type cooldown sim.Time

// infiniteCooldown disables resizing.
const infiniteCooldown = cooldown(sim.Never)

// computeEnd returns the end of a cooldown that begins at startTime. The result is later than startTime even if c is 0.
func (c cooldown) computeEnd(startTime sim.Time) sim.Time {
	return min(startTime+max(sim.Time(c), sim.Microsecond), sim.Never)
}

// computeResizableTime returns the earliest time at which allocation may be resized.
func (c cooldown) computeResizableTime(allocation *batch.Allocation) sim.Time {
	return c.computeEnd(getCooldownStart(allocation))
}

func getCooldownStart(allocation *batch.Allocation) sim.Time {
	if allocation.IsResized() {
		return allocation.ResumeTime()
	}
	return allocation.StartTime()
}

func isElastic(allocation *batch.Allocation) bool {
	return allocation.Job.MinNodes() < allocation.Job.MaxNodes()
}

// A runningJobTracker tracks the cooldowns of the running jobs. State is a policy's per-job state.
type runningJobTracker[State any] struct {
	cooldown cooldown
	// cooldownQueue contains the allocations in cooldown, keyed by the end of the cooldown.
	cooldownQueue sim.EventQueue[*batch.Allocation]
	// resizableJobs contains the elastic jobs whose cooldown has ended, sorted by priorityKey.
	resizableJobs []trackedJob[State]
	// firstNewCooldownEnd is the earliest end among the cooldowns that began in the current pass.
	firstNewCooldownEnd sim.Time
}

type trackedJob[State any] struct {
	priorityKey
	allocation *batch.Allocation
	state      State
}

func (t *runningJobTracker[State]) Clone() runningJobTracker[State] {
	return runningJobTracker[State]{
		cooldown:      t.cooldown,
		cooldownQueue: t.cooldownQueue.Clone(),
		resizableJobs: slices.Clone(t.resizableJobs),
	}
}

// applyEvents synchronizes t with the machine, and calls newState for each job that becomes resizable.
// It reports whether a cooldown ended exactly at the current time.
func (t *runningJobTracker[State]) applyEvents(
	pass *batch.Pass, newState func(*batch.Allocation) State,
) (hasCooldownEnded bool) {
	t.firstNewCooldownEnd = sim.Never
	if t.cooldown == infiniteCooldown {
		return false
	}
	if pass.Events().IsFirstPass() || pass.Events().IsPlanInvalidated() {
		t.cooldownQueue = sim.EventQueue[*batch.Allocation]{}
		t.resizableJobs = t.resizableJobs[:0]
		for allocation := range pass.Allocations() {
			t.beginCooldown(allocation)
		}
	} else {
		t.applyAllocationChanges(pass)
	}
	for t.cooldownQueue.NextTime() <= pass.Now() {
		hasCooldownEnded = hasCooldownEnded || t.cooldownQueue.NextTime() == pass.Now()
		allocation := t.cooldownQueue.Pop()
		if isElastic(allocation) {
			resizableIndex, _ := t.findResizableJob(allocation.Job)
			t.resizableJobs = slices.Insert(t.resizableJobs, resizableIndex, trackedJob[State]{
				priorityKey: newPriorityKey(allocation.Job),
				allocation:  allocation,
				state:       newState(allocation),
			})
		}
	}
	return hasCooldownEnded
}

func (t *runningJobTracker[State]) beginCooldown(allocation *batch.Allocation) {
	t.cooldownQueue.Add(t.cooldown.computeResizableTime(allocation), allocation)
}

func (t *runningJobTracker[State]) applyAllocationChanges(pass *batch.Pass) {
	events := pass.Events()
	for _, allocation := range events.StartedAllocations() {
		t.beginCooldown(allocation)
	}
	for _, allocation := range events.ResizedAllocations() {
		t.removeResizableJob(allocation.Job)
		t.beginCooldown(allocation)
	}
	for _, departure := range events.Departures() {
		if departure.Allocation == nil {
			continue
		}
		if wasResizable := t.removeResizableJob(departure.Job); !wasResizable {
			t.cooldownQueue.Remove(departure.Allocation)
		}
	}
}

// findResizableJob returns the index of job in resizableJobs or, if it is absent, its insertion index.
func (t *runningJobTracker[State]) findResizableJob(job *batch.Job) (resizableIndex int, isFound bool) {
	jobKey := newPriorityKey(job)
	resizableIndex = sort.Search(len(t.resizableJobs), func(i int) bool { return !t.resizableJobs[i].isBefore(jobKey) })
	return resizableIndex, resizableIndex < len(t.resizableJobs) &&
		t.resizableJobs[resizableIndex].priorityKey == jobKey
}

func (t *runningJobTracker[State]) removeResizableJob(job *batch.Job) (isFound bool) {
	resizableIndex, isFound := t.findResizableJob(job)
	if isFound {
		t.resizableJobs = slices.Delete(t.resizableJobs, resizableIndex, resizableIndex+1)
	}
	return isFound
}

func (t *runningJobTracker[State]) startJob(pass *batch.Pass, job *batch.Job, reason sim.Reason) {
	pass.StartBecause(job, reason)
	t.firstNewCooldownEnd = min(t.firstNewCooldownEnd, t.cooldown.computeEnd(pass.Now()))
}

func (t *runningJobTracker[State]) resizeJob(
	pass *batch.Pass, allocation *batch.Allocation, size int, reason sim.Reason,
) {
	pass.Resizer().Resize(allocation, size, reason)
	cooldownEnd := t.cooldown.computeEnd(pass.Resizer().ComputeResumeTime(allocation))
	t.firstNewCooldownEnd = min(t.firstNewCooldownEnd, cooldownEnd)
}

// scheduleWakeup requests a pass at the next end of a cooldown.
func (t *runningJobTracker[State]) scheduleWakeup(pass *batch.Pass) {
	pass.ScheduleWakeup(min(t.firstNewCooldownEnd, t.cooldownQueue.NextTime()))
}
