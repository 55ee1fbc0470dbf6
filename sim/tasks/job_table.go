package tasks

import (
	"slices"

	"schedlab/internal/container"
	"schedlab/sim"
)

// A jobRecord is the mutable state of a job. It remains allocated after the job ends, until referenceCount is 0.
type jobRecord struct {
	job    *sim.Job
	detail *Detail
	seed   uint64
	tasks  []taskRecord
	// referenceCount counts the entries and messages that refer to the record, plus 1 while the job is active.
	referenceCount int32
	// generation is the job's Index plus 1, so a reused record does not match the handles of its previous jobs.
	generation uint32
	// remainingTaskCount is the number of tasks that must still finish for the job to complete.
	remainingTaskCount int32
	state              sim.State
	isLong             bool
	// hasAttempt is true if a scheduler has attempted to place the job.
	hasAttempt bool

	readyTasks readyTaskList

	activity jobActivity
	// usedTime is the slot time of all withdrawn copies, and wastedTime the slot time of the cancelled copies, in
	// microseconds.
	usedTime, wastedTime float64
	cache                estimateCache
	// history is nil until the job has a probe or a reservation.
	history *probeHistory
}

// A readyTaskList contains a job's tasks in the order in which their ready reports reached the scheduler.
type readyTaskList struct {
	tasks []int32
	// The first dispatchedCount tasks require no more copies, and the first announcedCount have been announced.
	dispatchedCount, announcedCount int32
}

// An estimateCache stores lazily computed estimates.
type estimateCache struct {
	// meanEstimate is noEstimate until it is computed.
	meanEstimate sim.Time
	// criticalPaths is immutable once computed, so clones share it.
	criticalPaths *[]sim.Time
}

// A probeHistory records a job's probes and reservations. Only the Inspector reads it.
type probeHistory struct {
	// pendingProbeID is the id of the job's most recent probe while the probe is in flight, and otherwise 0.
	pendingProbeID int32
	// lastSamples contains at most MaxRetainedSamples samples of the last probe reply.
	lastSamples []LoadSample
	// reservationIDs may contain entry ids that have since been reused.
	reservationIDs []int32
}

type taskRecord struct {
	// newestCopyID is the head of the task's copies, which are linked by entry.olderCopyID.
	newestCopyID               int32
	unfinishedPredecessorCount int32
	copyCount                  uint8
	stage                      TaskStage
	// isHedged is true if the task's hedge timer has expired.
	isHedged bool
}

// TaskStage is the lifecycle state of a task.
type TaskStage uint8

// Values of TaskStage.
const (
	TaskBlocked TaskStage = iota // a predecessor is unfinished, or the ready report is in flight
	TaskReady                    // waiting, in flight or running
	TaskDone                     // finished or cancelled
)

// maxReusedTaskCount is the maximum task count for which a released record retains its slices for reuse.
const maxReusedTaskCount = 256

const noEstimate sim.Time = -1

func (r *jobRecord) isActive() bool { return r.state == sim.Waiting || r.state == sim.Running }

func (r *jobRecord) isUsed() bool { return r.referenceCount > 0 }

func (r *jobRecord) unshareSlices() {
	if !r.isUsed() {
		*r = jobRecord{}
		return
	}
	r.tasks = slices.Clone(r.tasks)
	r.readyTasks.tasks = slices.Clone(r.readyTasks.tasks)
	if r.history != nil {
		r.history = &probeHistory{
			pendingProbeID: r.history.pendingProbeID,
			lastSamples:    slices.Clone(r.history.lastSamples),
			reservationIDs: slices.Clone(r.history.reservationIDs),
		}
	}
}

// getHistory returns the mutable history, and allocates it on the first call.
func (r *jobRecord) getHistory() *probeHistory {
	if r.history == nil {
		r.history = &probeHistory{}
	}
	return r.history
}

// readHistory returns a shallow copy of the history.
func (r *jobRecord) readHistory() probeHistory {
	if r.history == nil {
		return probeHistory{}
	}
	return *r.history
}

func (r *jobRecord) getMeanEstimate() sim.Time {
	if r.cache.meanEstimate == noEstimate {
		r.cache.meanEstimate = r.detail.ComputeMeanEstimate(r.seed)
	}
	return r.cache.meanEstimate
}

func (r *jobRecord) getTaskEstimate(task int32) sim.Time {
	if len(r.detail.Estimates) > 1 {
		return r.detail.Estimates[task]
	}
	return r.getMeanEstimate()
}

// getActualRuntime returns the runtime of the first copy of task at speed 1.
func (r *jobRecord) getActualRuntime(task int) sim.Time {
	return r.detail.SampleRuntime(r.seed, task, 0)
}

// getOracleRuntime returns the estimate of task if the job specifies estimates, and otherwise its actual runtime.
func (r *jobRecord) getOracleRuntime(task int) sim.Time {
	if r.detail.Estimates != nil {
		return r.getTaskEstimate(int32(task))
	}
	return r.getActualRuntime(task)
}

// getOracleCriticalPath returns the sum of getOracleRuntime along the longest path that starts with task.
func (r *jobRecord) getOracleCriticalPath(task int) sim.Time {
	if r.detail.Graph == nil {
		return r.getOracleRuntime(task)
	}
	if r.cache.criticalPaths == nil {
		r.cache.criticalPaths = new(r.detail.Graph.ComputeCriticalPaths(r.getOracleRuntime))
	}
	return (*r.cache.criticalPaths)[task]
}

// needsCopy reports whether task is ready and has fewer than requiredCopyCount copies, plus 1 if it is hedged.
func (r *jobRecord) needsCopy(task int32, requiredCopyCount int) bool {
	if r.tasks[task].isHedged {
		requiredCopyCount++
	}
	return r.tasks[task].stage == TaskReady && int(r.tasks[task].copyCount) < requiredCopyCount
}

// A jobTable stores the job records, and the lists of the waiting and the running jobs.
type jobTable struct {
	slab[jobRecord]
	waitingList, runningList linkedList
	// unassignedTaskCount is the number of ready tasks that have no copy.
	unassignedTaskCount int
	// unannouncedJobs have ready tasks that the policy has not received. It is empty between steps.
	unannouncedJobs []JobHandle
	// stalledIDs are the records whose last executing task has stopped at the current time. It is empty between steps.
	stalledIDs []int32
	// activeTaskCount is the sum of the task counts of the active jobs.
	activeTaskCount int
	recordIDByJobID container.LazyIndex[int32]
}

func (t *jobTable) Clone() jobTable {
	tableCopy := *t
	tableCopy.slab = t.slab.Clone()
	tableCopy.unannouncedJobs = nil
	tableCopy.stalledIDs = nil
	tableCopy.recordIDByJobID = container.LazyIndex[int32]{}
	return tableCopy
}

func (t *jobTable) getHandle(recordID int32) JobHandle {
	return JobHandle{recordID: recordID, generation: t.readByID(recordID).generation}
}

// findActiveRecord returns the record of job, or nil if the job has ended.
func (t *jobTable) findActiveRecord(job JobHandle) *jobRecord {
	if t.readActiveRecord(job) == nil {
		return nil
	}
	return t.getByID(job.recordID)
}

// readActiveRecord is findActiveRecord for a caller that does not modify the record.
func (t *jobTable) readActiveRecord(job JobHandle) *jobRecord {
	if record := t.readByID(job.recordID); record.generation == job.generation && record.isActive() {
		return record
	}
	return nil
}

// findByJobID returns the record id of the active job jobID, or 0.
func (t *jobTable) findByJobID(jobID string) int32 {
	if jobID == "" {
		return 0
	}
	recordID, _ := t.recordIDByJobID.FindElement(jobID, t.iterateJobIDs)
	return recordID
}

func (t *jobTable) iterateJobIDs(yield func(string, int32) bool) {
	for recordID := range t.getIDLimit() {
		if record := t.readByID(recordID); record.isActive() && !yield(record.job.ID, recordID) {
			return
		}
	}
}

// addJob adds job to the waiting list, marks its tasks without predecessors as ready, and returns its record id.
func (t *jobTable) addJob(job *sim.Job) int32 {
	recordID, detail := t.allocateID(), GetDetail(job)
	record := t.getByID(recordID)
	*record = jobRecord{
		job:                job,
		detail:             detail,
		seed:               job.Seed,
		tasks:              slices.Grow(record.tasks[:0], detail.TaskCount)[:detail.TaskCount],
		referenceCount:     1,
		generation:         uint32(job.Index + 1),
		remainingTaskCount: int32(detail.RequiredCount),
		state:              sim.Waiting,
		readyTasks:         readyTaskList{tasks: slices.Grow(record.readyTasks.tasks[:0], detail.TaskCount)},
		activity:           jobActivity{startTime: sim.Never, stateTime: job.Submit},
		cache:              estimateCache{meanEstimate: noEstimate},
		history:            record.history,
	}
	if history := record.history; history != nil {
		*history = probeHistory{lastSamples: history.lastSamples[:0], reservationIDs: history.reservationIDs[:0]}
	}
	t.appendToList(&t.waitingList, recordID)
	t.recordIDByJobID.AddElement(job.ID, recordID)
	t.activeTaskCount += detail.TaskCount
	for task := range record.tasks {
		predecessorCount := int32(len(detail.Graph.Predecessors(task)))
		record.tasks[task] = taskRecord{unfinishedPredecessorCount: predecessorCount}
		if predecessorCount == 0 {
			t.markTaskReady(recordID, int32(task))
		}
	}
	return recordID
}

// markTaskReady queues task for announcement to the policy. It has no effect if the job has ended.
func (t *jobTable) markTaskReady(recordID, task int32) {
	record := t.getByID(recordID)
	if !record.isActive() {
		return
	}
	record.tasks[task].stage = TaskReady
	t.unassignedTaskCount++
	t.queueAnnouncement(recordID, task)
}

func (t *jobTable) queueAnnouncement(recordID, task int32) {
	readyList := &t.getByID(recordID).readyTasks
	if int(readyList.announcedCount) == len(readyList.tasks) {
		t.unannouncedJobs = append(t.unannouncedJobs, t.getHandle(recordID))
	}
	readyList.tasks = append(readyList.tasks, task)
}

// resetAnnouncements queues the job's ready tasks that have no copy for announcement to a new policy.
func (t *jobTable) resetAnnouncements(recordID int32) {
	record := t.getByID(recordID)
	hasCopy := func(task int32) bool { return record.tasks[task].copyCount > 0 }
	record.readyTasks = readyTaskList{tasks: slices.DeleteFunc(record.readyTasks.tasks, hasCopy)}
	if record.history != nil {
		*record.history = probeHistory{lastSamples: record.history.lastSamples}
	}
	if len(record.readyTasks.tasks) > 0 {
		t.unannouncedJobs = append(t.unannouncedJobs, t.getHandle(recordID))
	}
}

func (t *jobTable) getList(state sim.State) *linkedList {
	if state == sim.Waiting {
		return &t.waitingList
	}
	return &t.runningList
}

// setActiveState moves the active job recordID to the list for newState, which is sim.Waiting or sim.Running.
func (t *jobTable) setActiveState(recordID int32, newState sim.State, now sim.Time) {
	record := t.getByID(recordID)
	t.removeFromList(t.getList(record.state), recordID)
	t.appendToList(t.getList(newState), recordID)
	record.state = newState
	record.activity.stateTime = now
}

// markEnded removes the active job recordID from its list, and sets its state to finalState.
func (t *jobTable) markEnded(recordID int32, finalState sim.State) {
	record := t.getByID(recordID)
	t.removeFromList(t.getList(record.state), recordID)
	record.state = finalState
	t.recordIDByJobID.RemoveElement(record.job.ID)
	t.activeTaskCount -= len(record.tasks)
}

// releaseReference decrements the record's referenceCount, and frees the record at 0.
func (t *jobTable) releaseReference(recordID int32) {
	record := t.getByID(recordID)
	record.referenceCount--
	if record.referenceCount == 0 {
		record.job = nil
		record.detail = nil
		record.cache.criticalPaths = nil
		if cap(record.tasks) > maxReusedTaskCount {
			*record = jobRecord{generation: record.generation, state: record.state}
		}
		t.releaseID(recordID)
	}
}
