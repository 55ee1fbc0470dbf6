package scenarios

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strconv"

	"schedlab/internal/suggest"
	"schedlab/scenarios/machines"
	"schedlab/scenarios/trace"
	"schedlab/scenarios/workload"
	"schedlab/sim"
	"schedlab/sim/format"
)

var errDuplicateID = errors.New("another job has this id; ids must be unique")

// A JobSet contains the sources of a scenario's jobs, and looks up jobs by id.
type JobSet struct {
	// Jobs contains the [[job]] entries, sorted by submit time.
	Jobs []sim.Job
	// Trace is nil if the scenario has no [trace].
	Trace      *trace.Log
	Generators []*workload.Generator
	Classes    machines.Classes

	// explicitJobByID indexes the [[job]] entries and the jobs that events submit.
	explicitJobByID map[string]*sim.Job
	elasticity      traceElasticity
	adapter         machines.Adapter
	// hasExpandedTrace is true if Jobs includes the jobs of Trace, because the trace contains templates.
	hasExpandedTrace bool
}

// FindJob returns the job with the given id, from any source. The submit time of a generated job is not set.
func (j *JobSet) FindJob(id string) (sim.Job, bool) {
	if job := j.explicitJobByID[id]; job != nil {
		return *job, true
	}
	for _, generator := range j.Generators {
		if jobIndex, exists := generator.FindJobIndex(id); exists {
			job, _ := generator.GenerateJob(jobIndex) // A run reports an invalid sample when it reads the job.
			return job, true
		}
	}
	if j.Trace == nil {
		return sim.Job{}, false
	}
	job, exists := j.Trace.FindJob(id)
	j.elasticity.convertJob(&job)
	return job, exists
}

func (j *JobSet) hasJob(id string) bool {
	_, exists := j.FindJob(id)
	return exists
}

// NewWorkload returns a cursor over all jobs, except those that events submit.
func (j *JobSet) NewWorkload() sim.Workload {
	var sources mergedWorkload
	if len(j.Jobs) > 0 {
		sources = append(sources, &sim.JobList{Jobs: j.Jobs})
	}
	if j.Trace != nil && !j.hasExpandedTrace {
		sources = append(sources, j.elasticity.wrapWorkload(j.Trace.NewWorkload()))
	}
	for _, generator := range j.Generators {
		sources = append(sources, generator.NewWorkload())
	}
	if len(sources) == 1 {
		return sources[0]
	}
	return sources
}

// hasRandomJobs reports whether another seed could change a job.
func (j *JobSet) hasRandomJobs() bool {
	for _, job := range j.explicitJobByID {
		if j.adapter.IsJobRandom(job) {
			return true
		}
	}
	return j.Trace != nil && j.Trace.DependsOnSeed || j.elasticity.isRandom() ||
		slices.ContainsFunc(j.Generators, (*workload.Generator).DependsOnSeed)
}

// FindUnusedJobID returns an unused job id: the next unused letter if there is a job A, or else new1, new2…
func (j *JobSet) FindUnusedJobID() string {
	const letterCount = 26
	formatID := func(idIndex int) string {
		if j.explicitJobByID["A"] != nil && idIndex < letterCount {
			return string(rune('A' + idIndex))
		}
		return "new" + strconv.Itoa(idIndex+1)
	}
	for idIndex := range letterCount {
		if id := formatID(idIndex); !j.hasJob(id) {
			return id
		}
	}
	// Events may submit thousands of jobs, so the remaining ids are probed by exponential search.
	lowIndex, highIndex := letterCount, letterCount
	for j.hasJob(formatID(highIndex)) {
		lowIndex, highIndex = highIndex, 2*highIndex
	}
	return formatID(lowIndex +
		sort.Search(highIndex-lowIndex, func(offset int) bool { return !j.hasJob(formatID(lowIndex + offset)) }))
}

// NewUnknownJobError returns the error for an id that matches no job.
func (j *JobSet) NewUnknownJobError(id string) error {
	if componentIDs := j.Trace.ListComponentIDs(id); len(componentIDs) > 0 {
		return fmt.Errorf("job %.60q is in the trace as an array or as components; name one of them: %s",
			id, format.TruncateList(componentIDs))
	}
	if cause := j.Trace.ExplainAbsence(id); cause != "" {
		return fmt.Errorf("job %.60q is in the trace, but not in this run: %s", id, cause)
	}
	if len(j.Generators) > 0 || j.Trace != nil {
		return fmt.Errorf("there is no job %.60q", id)
	}
	return suggest.NewUnknownNameError("job", id, slices.Sorted(maps.Keys(j.explicitJobByID)))
}

// deriveJobSeed returns the seed of the job id in a scenario whose seed is scenarioSeed.
func deriveJobSeed(scenarioSeed uint64, id string) uint64 {
	stream := sim.NewRandStream(scenarioSeed, "job "+id)
	return stream.Uint64()
}
