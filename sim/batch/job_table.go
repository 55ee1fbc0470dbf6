package batch

import (
	"maps"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/queue"
	"schedlab/sim/batch/internal/slab"
)

// minIndexedJobCount is the minimum number of queued or of running jobs at which they are looked up in a map.
const minIndexedJobCount = 256

// jobTable stores the waiting jobs, and the final states of the ended jobs.
type jobTable struct {
	// queue contains the eligible jobs, which the policy may start.
	queue queue.Queue[*Job]
	// queuedByID indexes a long queue once a command refers to a job. Otherwise it is nil.
	queuedByID map[string]*Job
	// ineligibleByID contains the waiting jobs that have a blockCause.
	ineligibleByID map[string]*Job
	heldIDs        map[string]bool
	dependencies   dependencyTracker
	conditions     *conditionTracker
	jobSlab        slab.Allocator[Job]
	// outageBound is an upper bound of the minimum sizes of the queued jobs, or 0. It is maintained only while nodes
	// are down, as each job is then compared with the available nodes before it is queued.
	outageBound int
}

func newJobTable() jobTable {
	return jobTable{ineligibleByID: map[string]*Job{}, heldIDs: map[string]bool{}}
}

func (t *jobTable) cloneTable() jobTable {
	return jobTable{
		queue:          t.queue.Clone(),
		ineligibleByID: maps.Clone(t.ineligibleByID),
		heldIDs:        maps.Clone(t.heldIDs),
		dependencies:   t.dependencies.cloneTracker(),
		conditions:     t.conditions.cloneTracker(),
	}
}

func (t *jobTable) addToQueue(job *Job) {
	t.queue.Add(job, int32(job.nodeCount), job.limit, job.partition)
	if t.queuedByID != nil {
		t.queuedByID[job.spec.ID] = job
	}
}

func (t *jobTable) removeFromQueue(job *Job) {
	t.queue.Remove(job)
	if t.queuedByID == nil {
		return
	}
	if t.queuedByID[job.spec.ID] == job {
		delete(t.queuedByID, job.spec.ID)
	}
	if t.queue.Len() == 0 {
		t.queuedByID = nil
	}
}

// indexQueue builds queuedByID, for a constant-time findWaitingJob, if the queue has at least minIndexedJobCount
// jobs.
func (t *jobTable) indexQueue() {
	if t.queuedByID != nil || t.queue.Len() < minIndexedJobCount {
		return
	}
	t.queuedByID = make(map[string]*Job, t.queue.Len())
	for job := range t.queue.All() {
		t.queuedByID[job.spec.ID] = job
	}
}

// hasQueuedJobAbove reports whether an eligible job has a higher priority than priority.
func (t *jobTable) hasQueuedJobAbove(priority float64) bool {
	for job := range t.queue.All() {
		if job.Priority() > priority {
			return true
		}
	}
	return false
}

func (t *jobTable) countWaitingJobs() int { return t.queue.Len() + len(t.ineligibleByID) }

func (t *jobTable) isIneligible(job *Job) bool { return t.ineligibleByID[job.spec.ID] == job }

func (t *jobTable) isHeld(job *Job) bool { return len(t.heldIDs) > 0 && t.heldIDs[job.spec.ID] }

// listIneligibleJobs returns the ineligible jobs in arrival order.
func (t *jobTable) listIneligibleJobs() []*Job {
	// Reading the key through the pointer would cause a cache miss in each comparison.
	type indexedJob struct {
		index int
		job   *Job
	}
	indexedJobs := make([]indexedJob, 0, len(t.ineligibleByID))
	for _, job := range t.ineligibleByID {
		indexedJobs = append(indexedJobs, indexedJob{job.Index(), job})
	}
	slices.SortFunc(indexedJobs, func(a, b indexedJob) int { return a.index - b.index })
	jobs := make([]*Job, len(indexedJobs))
	for i := range indexedJobs {
		jobs[i] = indexedJobs[i].job
	}
	return jobs
}

// findWaitingJob returns the eligible or ineligible job that has jobID, or nil.
func (t *jobTable) findWaitingJob(jobID string) *Job {
	if job := t.ineligibleByID[jobID]; job != nil || jobID == "" {
		return job
	}
	if t.queuedByID != nil {
		return t.queuedByID[jobID]
	}
	for job := range t.queue.All() {
		if job.spec.ID == jobID {
			return job
		}
	}
	return nil
}

// findFinalState returns the state in which the job ended, or sim.Future if it has not ended.
func (t *jobTable) findFinalState(jobID string) sim.State {
	return t.dependencies.finalStates.findState(jobID)
}

// rejectInactiveJob returns the error for a command on a job that is neither waiting nor running.
func (t *jobTable) rejectInactiveJob(jobID string) error {
	if finalState := t.findFinalState(jobID); finalState.IsFinal() {
		return sim.RejectCommand("job %s has ended: %s", jobID, finalState)
	}
	return sim.RejectCommand("job %s has not arrived", jobID)
}
