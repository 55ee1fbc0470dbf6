package scenarios

import (
	"fmt"
	"slices"
	"strings"

	"schedlab/scenarios/config"
	"schedlab/sim"
)

const (
	// validatedJobsPerGenerator is the number of generated jobs whose sampled dependencies are validated.
	validatedJobsPerGenerator = 32
	// maxReportedCycleLength is the maximum number of job ids in the error for a cycle.
	maxReportedCycleLength = 10
)

// validateDependencies detects unknown job ids and cycles, by depth-first search.
func validateDependencies(scenario *Scenario) error {
	if !scenario.Model.SupportsDependencies {
		return nil
	}
	var rootIDs []string
	for id, job := range scenario.explicitJobByID {
		if len(scenario.adapter.ListDependencies(job)) > 0 {
			rootIDs = append(rootIDs, id)
		}
	}
	slices.Sort(rootIDs)
	rootIDs = slices.AppendSeq(rootIDs, scenario.Trace.IterateIDsWithDetail())
	for _, generator := range scenario.Generators {
		for jobIndex := range min(generator.JobCount, validatedJobsPerGenerator) {
			rootIDs = append(rootIDs, generator.FormatJobID(jobIndex))
		}
	}
	search := newDependencySearch(&scenario.JobSet)
	for _, id := range rootIDs {
		job, exists := scenario.FindJob(id)
		if !exists {
			continue
		}
		if err := search.visitJob(&job); err != nil {
			return findJobPosition(scenario, search.path[len(search.path)-1]).WrapError("", err)
		}
	}
	return nil
}

// findJobPosition returns the position of the entry that defines the job with id, or else the position of the document.
func findJobPosition(scenario *Scenario, id string) config.Position {
	for entryIndex, jobEntry := range scenario.Document.Table.Get("job").ListItems() {
		if scenario.resolveEntryID(jobEntry, entryIndex) == id {
			return jobEntry.Position
		}
	}
	for _, generator := range scenario.Generators {
		if _, exists := generator.FindJobIndex(id); exists {
			return generator.Position
		}
	}
	for _, event := range scenario.Events {
		if job := event.SubmittedJob(); job != nil && job.ID == id {
			return event.Position
		}
	}
	return scenario.Document.Position
}

type visitState uint8

const (
	unvisited visitState = iota
	onPath
	visited
)

type dependencySearch struct {
	jobs      *JobSet
	stateByID map[string]visitState
	// path contains the job ids from the root to the current job.
	path []string
}

func newDependencySearch(jobs *JobSet) *dependencySearch {
	return &dependencySearch{jobs: jobs, stateByID: map[string]visitState{}}
}

func (d *dependencySearch) visitJob(job *sim.Job) error {
	dependencyIDs := d.jobs.adapter.ListDependencies(job)
	if len(dependencyIDs) == 0 {
		return nil
	}
	switch d.stateByID[job.ID] {
	case visited:
		return nil
	case onPath:
		return d.newCycleError(job.ID)
	case unvisited:
	}
	d.stateByID[job.ID] = onPath
	d.path = append(d.path, job.ID)
	for _, id := range dependencyIDs {
		dependency, exists := d.jobs.FindJob(id)
		if !exists {
			return fmt.Errorf("job %q: after: %w", job.ID, d.jobs.NewUnknownJobError(id))
		}
		if err := d.visitJob(&dependency); err != nil {
			return err
		}
	}
	d.stateByID[job.ID] = visited
	d.path = d.path[:len(d.path)-1]
	return nil
}

func (d *dependencySearch) newCycleError(jobID string) error {
	cycle := d.path[slices.Index(d.path, jobID):]
	if len(cycle) > maxReportedCycleLength {
		cycle = append(slices.Clone(cycle[:maxReportedCycleLength]), "…")
	}
	return fmt.Errorf("job %q: dependency cycle: %s waits for %s", jobID, strings.Join(cycle, " waits for "), jobID)
}
