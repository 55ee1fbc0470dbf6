package scenarios

import (
	"fmt"

	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/sim"
)

// ExpandJobs returns the jobs of NewWorkload, each as it would be loaded from its own [[job]] entry.
func (s *Scenario) ExpandJobs() ([]sim.Job, error) {
	_, hasExactEncoder := s.Model.Adapter.(machines.JobEncoder)
	if s.Trace != nil && !hasExactEncoder {
		return nil, fmt.Errorf("the jobs of a CSV trace cannot be written as [[job]] entries of the %s machine",
			s.Model.Name)
	}
	cursor, encodeJob := s.NewWorkload(), s.NewJobEncoder()
	jobs := make([]sim.Job, cursor.RemainingCount())
	for i := range jobs {
		job := &jobs[i]
		if err := cursor.ReadJob(job); err != nil {
			return nil, err
		}
		// Without a JobEncoder the round trip may change the job, so the decoded job replaces it.
		if !hasExactEncoder {
			decodedJob, err := s.Model.ReadJob(encodeJob(job), nil)
			if err != nil {
				return nil, fmt.Errorf("job %s cannot be written as a [[job]] entry: %w", job.ID, err)
			}
			*job = decodedJob
		}
		job.Seed = deriveJobSeed(s.Seed, job.ID)
		job.TraceRecord = sim.TraceRecord{}
	}
	return jobs, nil
}

// NewJobEncoder returns a function that converts a job of NewWorkload to the keys of a [[job]] entry.
func (s *Scenario) NewJobEncoder() func(*sim.Job) config.Table {
	encoder, ok := s.Model.Adapter.(machines.JobEncoder)
	if !ok {
		encoder = newSourceEncoder(s)
	}
	return func(job *sim.Job) config.Table {
		jobEntry := config.Table{
			{Key: "id", Value: config.NewString(job.ID)},
			{Key: "submit", Value: config.NewNumber(job.Submit.Seconds())},
		}
		return append(jobEntry, encoder.EncodeJob(job).Without("id", "submit")...)
	}
}

// A sourceEncoder is the fallback machines.JobEncoder: it returns the keys from which each job was built.
type sourceEncoder struct {
	jobs      *JobSet
	entryByID map[string]config.Table
}

func newSourceEncoder(scenario *Scenario) sourceEncoder {
	entryByID := map[string]config.Table{}
	for entryIndex, jobEntry := range scenario.Document.Table.Get("job").ListItems() {
		fields, _ := scenario.Classes.ExpandJob(jobEntry.Table) // The loader has validated the class.
		entryByID[scenario.resolveEntryID(jobEntry, entryIndex)] = fields
	}
	return sourceEncoder{jobs: &scenario.JobSet, entryByID: entryByID}
}

func (e sourceEncoder) EncodeJob(job *sim.Job) config.Table {
	for _, generator := range e.jobs.Generators {
		if jobIndex, exists := generator.FindJobIndex(job.ID); exists {
			return generator.EncodeJob(jobIndex)
		}
	}
	return e.entryByID[job.ID]
}
