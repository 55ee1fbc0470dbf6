package batch

import (
	"maps"
	"slices"
	"sort"
)

// A jobName is the scope of a singleton dependency.
type jobName struct{ user, name string }

// A singletonIndex lists the active jobs of each jobName in arrival order. A list may also contain ended jobs, except
// at its start. The index is nil until the first job that has a singleton dependency.
type singletonIndex map[jobName][]namedJob

// A namedJob does not refer to its Job, which may be recycled after it has ended.
type namedJob struct {
	id           string
	arrivalIndex int
}

func getJobName(job *Job) jobName { return jobName{job.spec.User, job.spec.Name} }

// newSingletonIndex returns the index of the waiting and running jobs of machine.
func newSingletonIndex(machine *Machine) singletonIndex {
	activeJobs := slices.AppendSeq(machine.jobs.listIneligibleJobs(), machine.jobs.queue.All())
	for _, allocation := range machine.cluster.allocations.All() {
		activeJobs = append(activeJobs, allocation.Job)
	}
	slices.SortFunc(activeJobs, compareArrival)
	index := singletonIndex{}
	for _, job := range activeJobs {
		index.addJob(job)
	}
	return index
}

func (x singletonIndex) cloneIndex() singletonIndex {
	clonedIndex := maps.Clone(x)
	for name, namedJobs := range clonedIndex {
		clonedIndex[name] = slices.Clip(namedJobs)
	}
	return clonedIndex
}

// addJob appends job, the latest arrival. x may be nil.
func (x singletonIndex) addJob(job *Job) {
	if name := getJobName(job); x != nil {
		x[name] = append(x[name], namedJob{job.spec.ID, job.spec.Index})
	}
}

// removeJob discards the ended jobs at the start of the list of endedJob, whose final state jobs does not have yet.
func (x singletonIndex) removeJob(endedJob *Job, jobs *jobTable) {
	name := getJobName(endedJob)
	namedJobs := x[name]
	for len(namedJobs) > 0 && (namedJobs[0].id == endedJob.spec.ID || jobs.findFinalState(namedJobs[0].id).IsFinal()) {
		namedJobs = namedJobs[1:]
	}
	if len(namedJobs) == 0 {
		delete(x, name)
	} else {
		x[name] = namedJobs
	}
}

// findPredecessor returns the ID of the last active job that has the name of job and has arrived before it, or "".
func (x singletonIndex) findPredecessor(job *Job, jobs *jobTable) string {
	namedJobs := x[getJobName(job)]
	earlierCount := sort.Search(len(namedJobs), func(i int) bool { return namedJobs[i].arrivalIndex >= job.spec.Index })
	for _, earlierJob := range slices.Backward(namedJobs[:earlierCount]) {
		if !jobs.findFinalState(earlierJob.id).IsFinal() {
			return earlierJob.id
		}
	}
	return ""
}
