package machines

import (
	"errors"
	"fmt"

	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/timeshare"
)

type timeshareJobBuilder = jobBuilder[timeshare.Program]

var timeshareJobKeys = config.Keys[timeshareJobBuilder]{
	config.BindKey(config.KeyInfo{
		Name: "nodes", Type: "integer", Help: "the node count, with one process per node; default 1", IsInteger: true,
		FormDefault: "2",
	}, config.NewIntParser(1, sim.MaxNodes), func(b *timeshareJobBuilder) *int { return &b.job.Nodes }),
	config.BindKey(config.KeyInfo{Name: "work", Type: "duration", Help: "the compute time of each process; required",
		FormDefault: "200ms"},
		config.Value.ParsePositiveDuration, func(b *timeshareJobBuilder) *sim.Time { return &b.job.Runtime }),
	config.BindKey(config.KeyInfo{
		Name: "pattern", Type: "text", FormDefault: "ring",
		Help: "the communication pattern after each round: none, ring, all, tree or butterfly; default none",
	}, readPattern, func(b *timeshareJobBuilder) *timeshare.Pattern { return &b.params.Pattern }),
	config.BindKey(config.KeyInfo{
		Name: "grain", Type: "duration", Help: "the compute time of a process per round; default 10ms",
		FormDefault: "5ms",
	}, config.Value.ParsePositiveDuration, func(b *timeshareJobBuilder) *sim.Time { return &b.params.Granularity }),
	config.BindKey(config.KeyInfo{Name: "skew", Type: "fraction",
		Help: "each round takes grain × a sample from 1 ± skew; default 0.2"},
		config.NewFloatParser(0, 1), func(b *timeshareJobBuilder) *float64 { return &b.params.Skew }),
	config.BindKey(config.KeyInfo{Name: "io", Type: "duration",
		Help: "the time that a process is blocked in each round; default 0"},
		config.Value.ParseDuration, func(b *timeshareJobBuilder) *sim.Time { return &b.params.IOTime }),
	config.BindKey(config.KeyInfo{
		Name: "background", Type: "boolean",
		Help: "whether the job runs until the other jobs end, regardless of work; default false",
	}, config.Value.ParseBool, func(b *timeshareJobBuilder) *bool { return &b.params.Background }),
}

func readPattern(rawValue config.Value) (timeshare.Pattern, error) {
	patternIndex, err := config.NewEnumParser("pattern", timeshare.PatternNames...)(rawValue)
	return timeshare.Pattern(patternIndex), err
}

func (a *timeshareAdapter) completeJob(job *sim.Job, params *timeshare.Program) error {
	program := new(*params)
	job.Detail = program
	if program.Background {
		job.Runtime = 0
	}
	stepsPerRound := float64(1 + program.Pattern.CountSteps(job.Nodes))
	stepCount := float64(program.CountRounds(job.Runtime)) * float64(job.Nodes) * stepsPerRound
	switch {
	case job.Runtime == 0 && !program.Background:
		return errors.New(`work is required (example: work = "1s", or set background = true)`)
	case job.Nodes > a.config.NodeCount:
		return fmt.Errorf("nodes=%d exceeds machine.nodes=%d", job.Nodes, a.config.NodeCount)
	case program.Pattern == timeshare.AllToAll && job.Nodes > timeshare.MaxAllToAllNodes:
		return fmt.Errorf("pattern=all supports at most %s", format.FormatCount(timeshare.MaxAllToAllNodes, "node"))
	case stepCount > timeshare.MaxJobSteps:
		return fmt.Errorf("the job has %.3g rounds, sends and receives, and the maximum is %.0g; "+
			"decrease work or increase grain", stepCount, float64(timeshare.MaxJobSteps))
	}
	return nil
}
