package command

import (
	"errors"
	"fmt"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/policies"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/format"
)

// ErrUsage is returned by a ParseFunc if the arguments do not match Spec.Usage.
var ErrUsage = errors.New("invalid arguments")

// An Environment resolves the arguments that depend on the scenario.
type Environment interface {
	// ReadJob builds a job from fields. A duplicate id is an error. If fields has no id, the job's ID is empty.
	ReadJob(fields config.Table) (sim.Job, error)
	// AssignJobID sets job.ID to an unused id and job.Seed to the derived seed, and returns the id.
	AssignJobID(job *sim.Job) string
	// BuildPolicy builds the policy specified by policyText. File paths are relative to position.
	BuildPolicy(policyText string, position config.Position) (policies.ConfiguredPolicy, error)
	// ExpandArray returns the tasks of job, or nil if job is not an array.
	ExpandArray(job *sim.Job) ([]sim.Job, error)
}

// A Command is one invocation of a Spec.
type Command struct {
	Spec *Spec
	// Arguments is the text after the name.
	Arguments string
	Position  config.Position
	// Effect is nil until the arguments are parsed.
	Effect Effect
}

// String returns text that parses to the same command.
func (c Command) String() string { return strings.TrimSpace(c.Spec.Name + " " + c.Arguments) }

// JobID returns the id of the job that the command submits or refers to, or "".
func (c Command) JobID() string {
	switch effect := c.Effect.(type) {
	case SubmitJob:
		return effect.Job.ID
	case ModifyMachine:
		return effect.JobID
	case SelectJob:
		return effect.JobID
	}
	return ""
}

// GetNarrationText returns the text of a caption or a question, or "".
func (c Command) GetNarrationText() string {
	switch effect := c.Effect.(type) {
	case ShowCaption:
		return effect.Text
	case AskQuestion:
		return effect.Text
	}
	return ""
}

// SubmittedJob returns the job that the command submits, or nil.
func (c Command) SubmittedJob() *sim.Job {
	effect, _ := c.Effect.(SubmitJob)
	return effect.Job
}

// ListSubmittedJobs returns SubmittedJob, followed by its tasks if it is an array.
func (c Command) ListSubmittedJobs() (jobs []*sim.Job) {
	if effect, ok := c.Effect.(SubmitJob); ok {
		jobs = append(jobs, effect.Job)
		for i := range effect.Tasks {
			jobs = append(jobs, &effect.Tasks[i])
		}
	}
	return jobs
}

// CheckUsage returns an error if required arguments are missing, or if a command without parameters has arguments.
func (c Command) CheckUsage() error {
	if (c.Arguments == "") != (c.Spec.Usage == "") && !strings.HasPrefix(c.Spec.Usage, "[") {
		return c.newUsageError()
	}
	return nil
}

func (c Command) newUsageError() error {
	return errors.New(strings.TrimSpace("usage: " + c.Spec.Name + " " + c.Spec.Usage))
}

// A Set lists the commands that are available on one machine.
type Set []Spec

// Find returns the Spec whose Name equals commandName, and whether it exists.
func (s Set) Find(commandName string) (*Spec, bool) {
	for i := range s {
		if s[i].Name == commandName {
			return &s[i], true
		}
	}
	return nil, false
}

// Split resolves the command name in commandText, without parsing the arguments. Spec is not nil, even after an error.
func (s Set) Split(commandText string) (Command, error) {
	commandName, arguments, _ := strings.Cut(strings.TrimSpace(format.SanitizeText(commandText)), " ")
	commandNames := make([]string, len(s))
	for i := range s {
		commandNames[i] = s[i].Name
	}
	specIndex, err := suggest.MatchName("command", commandName, commandNames)
	if commandName == "" {
		err = errors.New(`the command is empty (example: do = "policy fcfs")`)
	}
	if s[specIndex].Has(Narrates) {
		arguments = strings.TrimPrefix(sanitizeLines(commandText), commandName)
	}
	return Command{Spec: &s[specIndex], Arguments: strings.TrimSpace(arguments)}, err
}

// Parse parses commandText, a simulation or presentation command at position.
func (s Set) Parse(commandText string, position config.Position, env Environment) (Command, error) {
	parsedCommand, err := s.Split(commandText)
	if err != nil {
		return parsedCommand, err
	}
	parsedCommand.Position = position
	if parsedCommand.Spec.Scope == ScopePrompt {
		return parsedCommand, fmt.Errorf("%s is allowed only at the workbench's prompt, not in a scenario",
			parsedCommand.Spec.Name)
	}
	effect, err := parsedCommand.Spec.Parse(env, &parsedCommand)
	switch {
	case err == nil:
		parsedCommand.Effect = effect
		return parsedCommand, nil
	case errors.Is(err, ErrUsage):
		return parsedCommand, parsedCommand.newUsageError()
	case parsedCommand.Spec.Operand == OperandPolicy:
		return parsedCommand, err // The registry's errors already include the policy name.
	}
	return parsedCommand, position.WrapError(parsedCommand.Spec.Name, err)
}
