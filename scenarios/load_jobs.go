package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/scenarios/workload"
	"schedlab/sim"
	"schedlab/sim/format"
)

const maxGeneratorCount = 1000

// ensureUsedJobIDs indexes the ids of the trace. Indexing is expensive, so it is called only if there are other jobs.
func (l *loader) ensureUsedJobIDs() {
	if l.usedJobIDs != nil {
		return
	}
	l.usedJobIDs = map[string]bool{}
	if log := l.scenario.Trace; log != nil {
		for i := range log.Rows {
			l.usedJobIDs[log.ID(&log.Rows[i])] = true
		}
	}
}

func (l *loader) readJobs() error {
	entryValues, err := l.listEntries("job")
	if err != nil || len(entryValues) == 0 {
		return err
	}
	l.ensureUsedJobIDs()
	scenario := l.scenario
	scenario.Jobs = make([]sim.Job, 0, len(entryValues))
	for entryIndex, entryValue := range entryValues {
		job, err := scenario.Model.ReadJob(entryValue.Table, scenario.Classes)
		if job.ID == "" {
			job.ID = scenario.resolveEntryID(entryValue, entryIndex)
		}
		if err == nil && l.usedJobIDs[job.ID] {
			err = errDuplicateID
		}
		if err != nil {
			return entryValue.Position.WrapError(fmt.Sprintf("job %.60q", job.ID), err)
		}
		if err := l.addJob(job); err != nil {
			return entryValue.Position.WrapError(fmt.Sprintf("job %.60q", job.ID), err)
		}
	}
	return nil
}

// addJob adds job or, if it is an array, its tasks.
func (l *loader) addJob(job sim.Job) error {
	scenario, jobs := l.scenario, machines.ExpandArray(&job)
	if jobs == nil {
		jobs = []sim.Job{job}
	}
	if len(scenario.Jobs)+len(jobs) > machines.MaxArrayTasks {
		return machines.ErrTooManyTasks
	}
	for _, newJob := range jobs {
		if l.usedJobIDs[newJob.ID] {
			return fmt.Errorf("task %s: %w", newJob.ID, errDuplicateID)
		}
		newJob.Seed = deriveJobSeed(scenario.Seed, newJob.ID)
		scenario.Jobs = append(scenario.Jobs, newJob)
		l.usedJobIDs[newJob.ID] = true
	}
	l.usedJobIDs[job.ID] = true
	return nil
}

// resolveEntryID returns the explicit or default id of entryValue, the [[job]] entry at entryIndex.
func (j *JobSet) resolveEntryID(entryValue config.Value, entryIndex int) string {
	return cmp.Or(entryValue.Table.Get("id").Text, j.selectDefaultIDPrefix("j")+strconv.Itoa(entryIndex+1))
}

// selectDefaultIDPrefix returns prefix if there is a trace, whose numeric ids could collide with default ids.
func (j *JobSet) selectDefaultIDPrefix(prefix string) string {
	if j.Trace == nil {
		return ""
	}
	return prefix
}

func (l *loader) readGenerators() error {
	entryValues, err := l.listEntries("generate")
	if err != nil || len(entryValues) == 0 {
		return err
	}
	if len(entryValues) > maxGeneratorCount {
		position := entryValues[maxGeneratorCount].Position
		return position.Errorf("more than %s generators", format.GroupThousands(maxGeneratorCount))
	}
	l.ensureUsedJobIDs()
	scenario := l.scenario
	nextIDNumber, totalJobCount := l.findFirstGeneratedIDNumber(), 0
	for entryIndex, entryValue := range entryValues {
		entryName := "generate." + strconv.Itoa(entryIndex)
		stream := sim.NewRandStream(scenario.Seed, "generate").Fork(uint64(entryIndex))
		generator, err := workload.ReadGenerator(entryValue, scenario.Model, scenario.Classes, stream)
		if err != nil {
			return entryValue.Position.WrapError(entryName, err)
		}
		if generator.IDPrefix == "" {
			generator.IDPrefix = scenario.selectDefaultIDPrefix("g")
			generator.FirstIDNumber = nextIDNumber
			nextIDNumber += generator.JobCount
		}
		if err := l.validateGeneratedIDs(generator); err != nil {
			return entryValue.Position.WrapError(entryName, err)
		}
		totalJobCount += generator.JobCount
		if totalJobCount > workload.MaxJobCount {
			return entryValue.Position.Errorf("the generators produce more than %s jobs in total",
				format.GroupThousands(workload.MaxJobCount))
		}
		scenario.Generators = append(scenario.Generators, generator)
	}
	return nil
}

// findFirstGeneratedIDNumber returns the smallest number above both the count and the numeric ids of [[job]] entries.
func (l *loader) findFirstGeneratedIDNumber() int {
	maxNumber := len(l.scenario.Jobs)
	for id := range l.scenario.explicitJobByID {
		if idNumber, err := strconv.ParseInt(id, 10, 48); err == nil {
			maxNumber = max(maxNumber, int(idNumber))
		}
	}
	return maxNumber + 1
}

func (l *loader) validateGeneratedIDs(generator *workload.Generator) error {
	duplicateIDs := generator.IntersectIDs(l.usedJobIDs)
	for _, otherGenerator := range l.scenario.Generators {
		if id, hasCommonID := generator.FindCommonID(otherGenerator); hasCommonID {
			duplicateIDs = append(duplicateIDs, id)
		}
	}
	if len(duplicateIDs) > 0 {
		return fmt.Errorf("generated id %q duplicates another job's; set another id prefix", slices.Min(duplicateIDs))
	}
	return nil
}
