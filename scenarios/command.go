package scenarios

import (
	"fmt"

	"schedlab/policies"
	"schedlab/policies/spec"
	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/sim"
)

// ListCommands returns the commands of the scenario's machine. The caller must not modify the result.
func (s *Scenario) ListCommands() command.Set { return s.Model.Commands }

// FindCommand returns the command called commandName, and whether the scenario's machine supports it.
func (s *Scenario) FindCommand(commandName string) (*command.Spec, bool) {
	return s.Model.Commands.Find(commandName)
}

// SplitCommand resolves the command name in commandText, without parsing the arguments.
func (s *Scenario) SplitCommand(commandText string) (command.Command, error) {
	return s.Model.Commands.Split(commandText)
}

// ParseCommand parses commandText, a simulation or presentation command, and validates its job reference.
func (s *Scenario) ParseCommand(commandText string) (command.Command, error) {
	parsedCommand, err := s.Model.Commands.Parse(commandText, config.Position{}, newSilentResolver(s))
	if err != nil {
		return parsedCommand, err
	}
	return parsedCommand, s.validateJobReference(parsedCommand)
}

// BuildPolicy builds policyText for the scenario's machine. File paths are relative to the working directory.
func (s *Scenario) BuildPolicy(policyText string) (policies.ConfiguredPolicy, error) {
	return s.BuildPolicyAt(policyText, config.Position{})
}

// BuildPolicyAt builds policyText, which is written at position. File paths are relative to that position's file.
func (s *Scenario) BuildPolicyAt(policyText string, position config.Position) (policies.ConfiguredPolicy, error) {
	return newSilentResolver(s).BuildPolicy(policyText, position)
}

// validateJobReference returns an error if parsedCommand refers to an unknown job, or to a job for which it is never
// valid.
func (j *JobSet) validateJobReference(parsedCommand command.Command) error {
	jobID := parsedCommand.JobID()
	if jobID == "" || parsedCommand.Spec.Has(command.SubmitsJob) {
		return nil
	}
	job, exists := j.FindJob(jobID)
	if !exists {
		return j.NewUnknownJobError(jobID)
	}
	if effect, ok := parsedCommand.Effect.(command.ModifyMachine); ok && effect.ValidateJob != nil {
		return effect.ValidateJob(&job)
	}
	return nil
}

// A resolver implements command.Environment: it builds jobs and policies in the context of a scenario.
type resolver struct {
	scenario     *Scenario
	reportNotice func(notice string)
}

// newSilentResolver returns a resolver that discards the notices of policies.
func newSilentResolver(scenario *Scenario) resolver {
	return resolver{scenario: scenario, reportNotice: func(string) {}}
}

func (r resolver) ReadJob(fields config.Table) (sim.Job, error) {
	job, err := r.scenario.Model.ReadJob(fields, r.scenario.Classes)
	if err != nil || job.ID == "" {
		return job, err
	}
	if r.scenario.hasJob(job.ID) {
		return job, errDuplicateID
	}
	job.Seed = deriveJobSeed(r.scenario.Seed, job.ID)
	return job, nil
}

func (r resolver) ExpandArray(job *sim.Job) ([]sim.Job, error) {
	tasks := machines.ExpandArray(job)
	for i := range tasks {
		if r.scenario.hasJob(tasks[i].ID) {
			return nil, fmt.Errorf("task %s: %w", tasks[i].ID, errDuplicateID)
		}
	}
	return tasks, nil
}

func (r resolver) AssignJobID(job *sim.Job) string {
	job.ID = r.scenario.FindUnusedJobID()
	job.Seed = deriveJobSeed(r.scenario.Seed, job.ID)
	return job.ID
}

func (r resolver) BuildPolicy(policyText string, position config.Position) (policies.ConfiguredPolicy, error) {
	scenario := r.scenario
	env := r.newFileEnv(position)
	env.Model = scenario.Model.Name
	env.Nodes = scenario.Model.Nodes
	env.Site = scenario.Model.Site
	env.Seed, env.SharesByUser = scenario.Seed, scenario.SharesByUser
	env.LocateFile = func(name string) spec.FileLocation { return r.scenario.files.locatePolicyFile(name, position) }
	if scenario.Trace != nil && scenario.Trace.HasStarts {
		env.LoadRecordedSchedule = r.loadRecordedSchedule
	}
	return scenario.Registry.BuildPolicy(policyText, env)
}

func (r resolver) loadRecordedSchedule() spec.RecordedSchedule {
	log, model := r.scenario.Trace, r.scenario.Model
	return spec.RecordedSchedule{Jobs: log.NewWorkload(), CapacityWarning: log.CheckCapacity(model.Nodes, model.Clock)}
}
