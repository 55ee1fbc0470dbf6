package slurm

import (
	"maps"
	"slices"

	"schedlab/policies/slurm/internal/nodemask"
	"schedlab/policies/slurm/internal/selection"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/site"
)

// A runningJob is an element of a runningList.
type runningJob struct {
	// endTime is the time at which the time limit expires.
	endTime  sim.Time
	jobIndex int
	*jobRun
	// soleNode is the node of a grant that has one share, or -1, and soleAmounts is that share. A forecast reads
	// thousands of jobs in sequence, and these copies save it two cache misses for each.
	soleNode    int32
	soleAmounts selection.Amounts
}

func newRunningJob(jobIndex int, state runState) runningJob {
	job := runningJob{endTime: state.endTime, jobIndex: jobIndex, jobRun: state.jobRun, soleNode: -1}
	if shares := state.grant.Shares; len(shares) == 1 {
		job.soleNode, job.soleAmounts = shares[0].Node, shares[0].Amounts
	}
	return job
}

func (j *runningJob) releaseGrant(state *selection.State) {
	if j.soleNode >= 0 {
		state.ReleaseAmounts(j.soleNode, j.soleAmounts)
	} else {
		state.Release(&j.grant)
	}
}

func (j *runningJob) overlapsNodes(nodes nodemask.Mask) bool {
	if j.soleNode >= 0 {
		return nodes.Contains(j.soleNode)
	}
	return nodes.CountNodes(j.grant.Nodes) > 0
}

// A runState is the part of a running job that is accessed by job.
type runState struct {
	*jobRun
	endTime sim.Time
	// allocation is nil until the pass after the start.
	allocation *batch.Allocation
}

// A jobRun is the immutable part of a runningJob.
type jobRun struct {
	record    *jobRecord
	grant     selection.Grant
	startTime sim.Time
	tres      site.TRES
	billing   float64
}

// A runningList is sorted by endTime and then by job index.
type runningList []runningJob

// findIndex returns the index of the first element that does not precede the job with endTime and jobIndex.
func (l runningList) findIndex(endTime sim.Time, jobIndex int) int {
	lo, hi := 0, len(l)
	for lo < hi {
		if mid := (lo + hi) / 2; l[mid].endTime < endTime || l[mid].endTime == endTime && l[mid].jobIndex < jobIndex {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// A runningSet is the running jobs. Most passes do not need their order, so it applies changes to the sorted list in
// batches.
type runningSet struct {
	stateByJob map[int]runState
	// graceEndByJob contains the end of the grace time of each victim that still runs.
	graceEndByJob map[int]sim.Time
	// mergedJobs contains the jobs of the last merge, of which those at removedIndexes have ended.
	mergedJobs     runningList
	removedIndexes []int
	// addedJobs contains the jobs that have started since the last merge.
	addedJobs runningList
	// version counts the insertions and removals.
	version int
}

func newRunningSet() runningSet {
	return runningSet{stateByJob: map[int]runState{}, graceEndByJob: map[int]sim.Time{}}
}

func (s *runningSet) Clone() runningSet {
	return runningSet{
		maps.Clone(s.stateByJob), maps.Clone(s.graceEndByJob), slices.Clone(s.mergedJobs),
		slices.Clone(s.removedIndexes), slices.Clone(s.addedJobs), s.version,
	}
}

func (s *runningSet) Len() int { return len(s.stateByJob) }

// getAllocation returns the allocation of the job at jobIndex. It is nil unless that job started in an earlier pass.
func (s *runningSet) getAllocation(jobIndex int) *batch.Allocation {
	return s.stateByJob[jobIndex].allocation
}

func (s *runningSet) insertJob(jobIndex int, state runState) {
	// The square root balances the cost of an insertion against the amortized cost of a merge.
	if changeCount := len(s.addedJobs) + len(s.removedIndexes); changeCount*changeCount > 16*len(s.mergedJobs) {
		s.mergeChanges()
	}
	newJob := newRunningJob(jobIndex, state)
	s.stateByJob[newJob.jobIndex] = state
	s.addedJobs = slices.Insert(s.addedJobs, s.addedJobs.findIndex(newJob.endTime, newJob.jobIndex), newJob)
	s.version++
}

// removeJob removes and returns the run of the job at jobIndex, which must be running.
func (s *runningSet) removeJob(jobIndex int) *jobRun {
	state := s.stateByJob[jobIndex]
	runIndex := s.addedJobs.findIndex(state.endTime, jobIndex)
	if runIndex < len(s.addedJobs) && s.addedJobs[runIndex].jobIndex == jobIndex {
		s.addedJobs = slices.Delete(s.addedJobs, runIndex, runIndex+1)
	} else {
		s.removedIndexes = append(s.removedIndexes, s.mergedJobs.findIndex(state.endTime, jobIndex))
	}
	delete(s.stateByJob, jobIndex)
	delete(s.graceEndByJob, jobIndex)
	s.version++
	return state.jobRun
}

// listJobs returns the running jobs. The result is valid until s changes.
func (s *runningSet) listJobs() runningList {
	if len(s.addedJobs)+len(s.removedIndexes) > 0 {
		s.mergeChanges()
	}
	return s.mergedJobs
}

// mergeChanges closes the gaps of the removed jobs from the front, and then inserts the added jobs from the back.
func (s *runningSet) mergeChanges() {
	jobs := s.mergedJobs
	slices.Sort(s.removedIndexes)
	for i, runIndex := range s.removedIndexes {
		endIndex := len(jobs)
		if i+1 < len(s.removedIndexes) {
			endIndex = s.removedIndexes[i+1]
		}
		copy(jobs[runIndex-i:], jobs[runIndex+1:endIndex])
	}
	endIndex := len(jobs) - len(s.removedIndexes)
	clear(jobs[endIndex:])
	jobs = append(jobs[:endIndex], s.addedJobs...)
	for i, addedJob := range slices.Backward(s.addedJobs) {
		runIndex := jobs[:endIndex].findIndex(addedJob.endTime, addedJob.jobIndex)
		copy(jobs[runIndex+i+1:], jobs[runIndex:endIndex])
		jobs[runIndex+i], endIndex = addedJob, runIndex
	}
	clear(s.addedJobs)
	s.mergedJobs, s.addedJobs, s.removedIndexes = jobs, s.addedJobs[:0], s.removedIndexes[:0]
}
