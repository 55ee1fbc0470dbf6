package timeshare

import (
	"cmp"
	"maps"
	"slices"

	"schedlab/internal/container"
	"schedlab/sim"
)

// A Job is a policy's view of a job. It does not expose the actual runtime. It is immutable, so clones share it.
type Job struct {
	spec    sim.Job
	program *Program
}

// ID returns the job's identifier in commands and reasons.
func (j *Job) ID() string { return j.spec.ID }

// User returns the user who submitted the job.
func (j *Job) User() string { return j.spec.User }

// Index returns the job's position in arrival order, from 0.
func (j *Job) Index() int { return j.spec.Index }

// Submit returns the job's arrival time.
func (j *Job) Submit() sim.Time { return j.spec.Submit }

// Priority returns the job's priority. A higher value is more important.
func (j *Job) Priority() float64 { return j.spec.Priority }

// Nodes returns the job's node count, which is also its process count.
func (j *Job) Nodes() int { return j.spec.Nodes }

// Program returns a copy of the job's round parameters.
func (j *Job) Program() Program { return *j.program }

// IsBackground reports whether the job runs until all foreground jobs have ended.
func (j *Job) IsBackground() bool { return j.program.Background }

// An Allocation is a started job and its nodes. Ranks are assigned to the nodes in ascending order.
type Allocation struct {
	Job   *Job
	Nodes sim.NodeSet
}

// A runningJob is the mutable state of a started job.
type runningJob struct {
	Allocation
	*Program
	startTime sim.Time
	processes []process
	// unreadCounts contains the number of delivered, unread messages per channel: channelCount entries for each rank.
	unreadCounts []uint8
	channelCount int
	// unfinishedCount is the number of processes that have not reached phaseDone.
	unfinishedCount int
	isSuspended     bool
}

func newRunningJob(allocation Allocation, startTime sim.Time) *runningJob {
	rankCount, program := allocation.Job.Nodes(), allocation.Job.program
	channelCount := program.Pattern.countChannels(rankCount)
	job := &runningJob{
		Allocation:      allocation,
		Program:         program,
		startTime:       startTime,
		processes:       make([]process, 0, rankCount),
		unreadCounts:    make([]uint8, rankCount*channelCount),
		channelCount:    channelCount,
		unfinishedCount: rankCount,
	}
	// Each rank forks the job's own random stream, so round lengths do not depend on the policy.
	rng := sim.NewRandStream(allocation.Job.spec.Seed, "rounds")
	for nodeID := range allocation.Nodes.All() {
		rank := len(job.processes)
		job.processes = append(job.processes,
			process{job: job, rank: rank, nodeID: nodeID, rng: rng.Fork(uint64(rank))})
		job.processes[rank].beginRound()
	}
	return job
}

func (j *runningJob) Clone() *runningJob {
	jobCopy := *j
	jobCopy.processes = slices.Clone(j.processes)
	jobCopy.unreadCounts = slices.Clone(j.unreadCounts)
	for i := range jobCopy.processes {
		jobCopy.processes[i].job = &jobCopy
	}
	return &jobCopy
}

// findMailboxIndex returns the index in unreadCounts for messages from sender to rank.
func (j *runningJob) findMailboxIndex(rank, senderRank int) int {
	return rank*j.channelCount + j.Pattern.findChannel(len(j.processes), rank, senderRank)
}

// A jobTable stores the waiting and running jobs.
type jobTable struct {
	// waitingJobs is in arrival order.
	waitingJobs []*Job
	runningJobs map[*Job]*runningJob
	jobByID     container.LazyIndex[*Job]
}

func (t *jobTable) Clone() jobTable {
	runningCopies := make(map[*Job]*runningJob, len(t.runningJobs))
	for job, jobState := range t.runningJobs {
		runningCopies[job] = jobState.Clone()
	}
	return jobTable{waitingJobs: slices.Clone(t.waitingJobs), runningJobs: runningCopies}
}

// listRunningJobs returns the running jobs in arrival order.
func (t *jobTable) listRunningJobs() []*runningJob {
	return slices.SortedFunc(maps.Values(t.runningJobs), func(a, b *runningJob) int {
		return cmp.Compare(a.Job.Index(), b.Job.Index())
	})
}

// findJob returns the waiting or running job with ID jobID, or nil.
func (t *jobTable) findJob(jobID string) *Job {
	job, _ := t.jobByID.FindElement(jobID, t.iterateJobIDs)
	return job
}

func (t *jobTable) iterateJobIDs(yield func(string, *Job) bool) {
	for _, job := range slices.AppendSeq(slices.Clip(t.waitingJobs), maps.Keys(t.runningJobs)) {
		if !yield(job.ID(), job) {
			return
		}
	}
}

// findRunningJob returns the running job with ID jobID, or nil.
func (t *jobTable) findRunningJob(jobID string) *runningJob { return t.runningJobs[t.findJob(jobID)] }

// findWaitingIndex returns the index in waitingJobs of the job with ID jobID, or -1.
func (t *jobTable) findWaitingIndex(jobID string) int {
	job := t.findJob(jobID)
	if job == nil || t.runningJobs[job] != nil {
		return -1
	}
	queueIndex, _ := slices.BinarySearchFunc(t.waitingJobs, job,
		func(left, right *Job) int { return cmp.Compare(left.Index(), right.Index()) })
	return queueIndex
}

// removeWaitingJob removes and returns the job at queueIndex. It moves the shorter side of waitingJobs.
func (t *jobTable) removeWaitingJob(queueIndex int) *Job {
	job := t.waitingJobs[queueIndex]
	if queueIndex < len(t.waitingJobs)/2 {
		copy(t.waitingJobs[1:], t.waitingJobs[:queueIndex])
		t.waitingJobs = t.waitingJobs[1:]
	} else {
		t.waitingJobs = slices.Delete(t.waitingJobs, queueIndex, queueIndex+1)
	}
	return job
}

// mapProcess returns t's copy of sourceProcess, which belongs to the table that t was cloned from. It returns nil if
// sourceProcess is nil.
func (t *jobTable) mapProcess(sourceProcess *process) *process {
	if sourceProcess == nil {
		return nil
	}
	return &t.runningJobs[sourceProcess.job.Job].processes[sourceProcess.rank]
}

// mapProcesses returns a new slice with the result of mapProcess for each of sourceProcesses.
func (t *jobTable) mapProcesses(sourceProcesses []*process) []*process {
	mappedProcesses := make([]*process, len(sourceProcesses))
	for i, sourceProcess := range sourceProcesses {
		mappedProcesses[i] = t.mapProcess(sourceProcess)
	}
	return mappedProcesses
}
