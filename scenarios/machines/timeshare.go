package machines

import (
	"fmt"

	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/runqueue"
	"schedlab/sim/timeshare"
	"schedlab/sim/timeshare/explain"
	"schedlab/sim/view"
)

var timeshareMachineKeys = config.Keys[timeshare.Config]{
	config.BindKey(config.KeyInfo{Name: "nodes", Type: "integer",
		Help: "the node count; a node has one processor; required"},
		config.NewIntParser(1, timeshare.MaxNodes), func(c *timeshare.Config) *int { return &c.NodeCount }),
	config.BindKey(config.KeyInfo{Name: "mpl", Type: "integer",
		Help: "the multiprogramming level: maximum jobs per node; default 4"},
		config.NewIntParser(1, timeshare.MaxMultiprogrammingLevel),
		func(c *timeshare.Config) *int { return &c.MultiprogrammingLevel }),
	config.BindKey(config.KeyInfo{Name: "os", Type: "text",
		Help: "a preset for the keys below: linux or solaris; default linux"},
		readCostPreset, func(c *timeshare.Config) *timeshare.Costs { return &c.Costs }),
	config.BindKey(config.KeyInfo{Name: "quantum", Type: "duration", Help: "the length of a time slice; default by os"},
		config.Value.ParsePositiveDuration, func(c *timeshare.Config) *sim.Time { return &c.Quantum }),
	config.BindKey(config.KeyInfo{Name: "switch", Type: "duration",
		Help: "processor time for a context switch; default by os"},
		config.Value.ParseDuration, func(c *timeshare.Config) *sim.Time { return &c.SwitchTime }),
	config.BindKey(config.KeyInfo{Name: "interrupt", Type: "duration",
		Help: "processor time to handle an interrupt; default by os"},
		config.Value.ParseDuration, func(c *timeshare.Config) *sim.Time { return &c.InterruptTime }),
	config.BindKey(config.KeyInfo{Name: "latency", Type: "duration",
		Help: "the time from the end of a send to the arrival; default by os"},
		config.Value.ParseDuration, func(c *timeshare.Config) *sim.Time { return &c.Latency }),
	config.BindKey(config.KeyInfo{Name: "message", Type: "duration",
		Help: "processor time to send one message, and to receive one; default by os"},
		config.Value.ParseDuration, func(c *timeshare.Config) *sim.Time { return &c.MessageTime }),
	config.BindKey(config.KeyInfo{Name: "boost", Type: "text",
		Help: "a boosted process runs next (front) or immediately (preempt); default by os"},
		readBoostMode, func(c *timeshare.Config) *bool { return &c.BoostPreempts }),
	config.BindKey(config.KeyInfo{
		Name: "scheduler", Type: "text",
		Help: "each node's CPU policy, such as mlfq:quanta=20ms/200ms; default round robin",
	}, readScheduler, func(c *timeshare.Config) *func(uint64) runqueue.Queue { return &c.NewScheduler }),
}

func readCostPreset(rawValue config.Value) (timeshare.Costs, error) {
	enumIndex, err := config.NewEnumParser("os", "linux", "solaris")(rawValue)
	return []timeshare.Costs{timeshare.NewLinuxCosts(), timeshare.NewSolarisCosts()}[enumIndex], err
}

func readBoostMode(rawValue config.Value) (isPreemptive bool, err error) {
	enumIndex, err := config.NewEnumParser("boost", "front", "preempt")(rawValue)
	return enumIndex == 1, err
}

type timeshareKind struct{}

func (timeshareKind) Name() string { return "timeshare" }

func (timeshareKind) ListMachineKeys() config.KeyInfos { return timeshareMachineKeys.ListKeyInfos() }

func (timeshareKind) ReadAdapter(table config.Table) (Adapter, error) {
	machineConfig := timeshare.Config{MultiprogrammingLevel: 4, Costs: timeshare.NewLinuxCosts()}
	// The second pass applies explicit costs over the os preset, regardless of the order of the keys.
	for _, keyTable := range []config.Table{table, table.Without("os")} {
		if err := timeshareMachineKeys.ReadTable(&machineConfig, keyTable); err != nil {
			return nil, err
		}
	}
	if machineConfig.Quantum <= machineConfig.SwitchTime {
		return nil, fmt.Errorf("quantum=%v must be longer than switch=%v", machineConfig.Quantum,
			machineConfig.SwitchTime)
	}
	adapter := &timeshareAdapter{config: machineConfig}
	adapter.jobSchema = jobSchema[timeshare.Program]{
		keys:        prependCommonKeys(sim.Clock{}, timeshareJobKeys),
		defaults:    timeshare.Program{Granularity: 10 * sim.Millisecond, Skew: 0.2},
		completeJob: adapter.completeJob,
	}
	return adapter, nil
}

type timeshareAdapter struct {
	rigidJobs
	jobSchema[timeshare.Program]
	config timeshare.Config
}

func (a *timeshareAdapter) getProperties() Properties {
	return Properties{
		DefaultPolicy: "sb",
		Nodes:         a.config.NodeCount,
		Capacity:      float64(a.config.NodeCount),
		DependsOnSeed: true,
	}
}

func (a *timeshareAdapter) NewMachine(setup sim.Setup) sim.Machine {
	return timeshare.New(a.config, setup)
}

func (*timeshareAdapter) BuildSnapshot(machine sim.Machine, selectedID string) view.Snapshot {
	return buildSnapshot(machine, selectedID, explain.BuildSnapshot)
}

func (*timeshareAdapter) listCommands() []command.Spec {
	return []command.Spec{{
		Name: "os", Usage: "NAME", Help: "set all costs to the linux or solaris preset",
		Traits: command.ChangesMachine, Parse: command.NewMachineParser(parseOSCommand),
	}}
}

func parseOSCommand(args config.Args) (command.ModifyMachine, error) {
	if !hasPositionalCount(args, 1) {
		return command.ModifyMachine{}, command.ErrUsage
	}
	presetName := args.Positional[0]
	costs, err := readCostPreset(config.NewString(presetName))
	setCosts := func(machine *timeshare.Machine) error { return machine.SetCosts(presetName, costs) }
	return command.ModifyMachine{Apply: adaptAction(setCosts)}, err
}
