package command

import (
	"fmt"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/scenarios/config"
	"schedlab/sim"
)

// NewMachineParser returns the ParseFunc of a machine's command. It splits the arguments and passes them to parseArgs.
func NewMachineParser(parseArgs func(args config.Args) (ModifyMachine, error)) ParseFunc {
	return func(_ Environment, cmd *Command) (Effect, error) {
		args, err := config.ParseArgs(cmd.Arguments, cmd.Position)
		if err != nil {
			return nil, err
		}
		return parseArgs(args)
	}
}

func requireArguments(parseArgs ParseFunc) ParseFunc {
	return func(env Environment, cmd *Command) (Effect, error) {
		if cmd.Arguments == "" {
			return nil, ErrUsage
		}
		return parseArgs(env, cmd)
	}
}

func parseSubmit(env Environment, cmd *Command) (Effect, error) {
	args, err := config.ParseArgs(cmd.Arguments, cmd.Position)
	if err != nil {
		return nil, err
	}
	if len(args.Positional) > 0 {
		return nil, fmt.Errorf("%q is not key=value (example: submit nodes=2 runtime=10m)", args.Positional[0])
	}
	return BuildSubmission(env, cmd, args.Fields)
}

// BuildSubmission returns the SubmitJob effect of cmd for the job keys in fields. If fields has no id, it prepends id=
// to cmd.Arguments.
func BuildSubmission(env Environment, cmd *Command, fields config.Table) (Effect, error) {
	explicitID := fields.Get("id").Text
	job, err := env.ReadJob(fields)
	switch {
	case err != nil && explicitID != "":
		return nil, cmd.Position.WrapError(fmt.Sprintf("job %.60q", explicitID), err)
	case err != nil:
		return nil, err
	case job.ID == "":
		// The assigned id becomes part of the command, so that a recording replays with the same id.
		cmd.Arguments = "id=" + env.AssignJobID(&job) + " " + cmd.Arguments
	}
	tasks, err := env.ExpandArray(&job)
	return SubmitJob{Job: &job, Tasks: tasks}, err
}

func parseJobID(cmd *Command) (string, error) {
	idValue, err := config.ParseInlineValue(cmd.Arguments, cmd.Position)
	if err == nil && idValue.Text == "" {
		return "", ErrUsage
	}
	return idValue.Text, err
}

func parseCancel(_ Environment, cmd *Command) (Effect, error) {
	jobID, err := parseJobID(cmd)
	cancelJob := func(machine sim.Machine) error { return machine.Cancel(jobID) }
	return ModifyMachine{JobID: jobID, Apply: cancelJob}, err
}

func parsePolicy(env Environment, cmd *Command) (Effect, error) {
	policy, err := env.BuildPolicy(cmd.Arguments, cmd.Position)
	if err != nil {
		return nil, err
	}
	cmd.Arguments = policy.String()
	return SwitchPolicy{Policy: policy}, nil
}

func parsePause(_ Environment, cmd *Command) (Effect, error) {
	if cmd.Arguments != "" {
		return nil, ErrUsage
	}
	return Pause{}, nil
}

func parseCaption(_ Environment, cmd *Command) (Effect, error) {
	return ShowCaption{Text: cmd.Arguments}, nil
}

func parseQuestion(_ Environment, cmd *Command) (Effect, error) {
	return AskQuestion{Text: cmd.Arguments}, nil
}

func parseComparison(env Environment, cmd *Command) (Effect, error) {
	if strings.EqualFold(cmd.Arguments, "off") {
		return SetComparison{}, nil
	}
	policy, err := env.BuildPolicy(cmd.Arguments, cmd.Position)
	if err != nil {
		return nil, err
	}
	return SetComparison{Policy: policy.String()}, nil
}

func parseSelect(_ Environment, cmd *Command) (Effect, error) {
	jobID, err := parseJobID(cmd)
	return SelectJob{JobID: jobID}, err
}

func parseNode(_ Environment, cmd *Command) (Effect, error) {
	return SelectNode{Name: cmd.Arguments}, nil
}

func parseResource(_ Environment, cmd *Command) (Effect, error) {
	return SelectResource{Name: cmd.Arguments}, nil
}

func parseView(_ Environment, cmd *Command) (Effect, error) {
	viewIndex, err := suggest.MatchName("view", cmd.Arguments, ViewNames)
	cmd.Arguments = ViewNames[viewIndex]
	return ShowView{Name: cmd.Arguments}, err
}

// parseSpeed parses "auto", or simulated seconds per second: "10", "10x", "0.5", "1h".
func parseSpeed(_ Environment, cmd *Command) (Effect, error) {
	if strings.EqualFold(cmd.Arguments, "auto") {
		return SetSpeed{}, nil
	}
	duration, err := sim.ParseTime(strings.TrimRight(strings.TrimSuffix(cmd.Arguments, "/s"), "xX×"))
	if err != nil || duration == 0 {
		return nil, fmt.Errorf("%q is not a speed (examples: 10, 0.001, 1h, auto)", cmd.Arguments)
	}
	return SetSpeed{Factor: duration.Seconds()}, nil
}

// parseZoom parses "auto", "all" or a positive duration.
func parseZoom(_ Environment, cmd *Command) (Effect, error) {
	switch strings.ToLower(cmd.Arguments) {
	case "auto":
		return SetZoom{}, nil
	case "all":
		return SetZoom{Span: sim.Never}, nil
	}
	span, err := config.NewString(cmd.Arguments).ParsePositiveDuration()
	return SetZoom{Span: span}, err
}
