package machines

import (
	"errors"
	"fmt"
	"slices"

	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/tasks"
	"schedlab/sim/tasks/explain"
	"schedlab/sim/view"
)

var tasksMachineKeys = config.Keys[tasks.Config]{
	config.BindKey(config.KeyInfo{Name: "nodes", Type: "integer", Help: "the worker count; required"},
		config.NewIntParser(1, tasks.MaxWorkers), func(c *tasks.Config) *int { return &c.WorkerCount }),
	config.BindKey(config.KeyInfo{Name: "slots", Type: "integer",
		Help: "the number of concurrent tasks per worker; default 1"},
		config.NewIntParser(1, tasks.MaxSlots), func(c *tasks.Config) *int { return &c.SlotsPerWorker }),
	config.BindKey(config.KeyInfo{Name: "delay", Type: "duration", Help: "the one-way message latency; default 0"},
		config.Value.ParseDuration, func(c *tasks.Config) *sim.Time { return &c.MessageDelay }),
	config.BindKey(config.KeyInfo{Name: "speeds", Type: "list of factors",
		Help: "a list of speeds, repeated over the workers; default 1"},
		readSpeeds, func(c *tasks.Config) *[]float64 { return &c.Speeds }),
	config.BindKey(config.KeyInfo{
		Name: "long", Type: "duration",
		Help: "adds separate metrics for the jobs whose estimate exceeds this cutoff, and for the rest",
	}, config.Value.ParsePositiveDuration, func(c *tasks.Config) *sim.Time { return &c.LongJobCutoff }),
	config.BindKey(config.KeyInfo{Name: "racks", Type: "integer",
		Help: "the number of racks, each of consecutive workers; default none"},
		config.NewIntParser(1, tasks.MaxWorkers), func(c *tasks.Config) *int { return &c.RackCount }),
	config.BindKey(config.KeyInfo{
		Name: "rack_slowdown", Type: "factor",
		Help: "the runtime factor of a task whose input is elsewhere in its rack; default 1",
	}, config.NewFloatParser(1, 1000), func(c *tasks.Config) *float64 { return &c.RackSlowdown }),
	config.BindKey(config.KeyInfo{
		Name: "remote_slowdown", Type: "factor",
		Help: "the runtime factor of a task whose input is in another rack; default rack_slowdown",
	}, config.NewFloatParser(1, 1000), func(c *tasks.Config) *float64 { return &c.RemoteSlowdown }),
}

func readSpeeds(rawValue config.Value) ([]float64, error) {
	if len(rawValue.ListItems()) == 0 {
		return nil, errors.New("expected at least one speed, like [1, 1, 0.5]")
	}
	return rawValue.ParseItems(config.NewFloatParser(0.001, 1000))
}

type tasksKind struct{}

func (tasksKind) Name() string { return "tasks" }

func (tasksKind) ListMachineKeys() config.KeyInfos { return tasksMachineKeys.ListKeyInfos() }

func (tasksKind) ReadAdapter(table config.Table) (Adapter, error) {
	adapter := &tasksAdapter{config: tasks.Config{SlotsPerWorker: 1}}
	if err := tasksMachineKeys.ReadTable(&adapter.config, table); err != nil {
		return nil, err
	}
	if slotCount := adapter.config.SlotCount(); slotCount > sim.MaxNodes {
		return nil, fmt.Errorf("nodes × slots is %s, which exceeds the maximum of %s",
			format.GroupThousands(slotCount), format.GroupThousands(sim.MaxNodes))
	}
	if err := completeTopology(&adapter.config, table); err != nil {
		return nil, err
	}
	adapter.jobSchema = jobSchema[tasks.Detail]{
		keys: prependCommonKeys(sim.Clock{},
			slices.Concat(tasksJobKeys, listInputKeys(adapter.config.WorkerCount))),
		completeJob: adapter.completeJob,
	}
	return adapter, nil
}

type tasksAdapter struct {
	jobSchema[tasks.Detail]
	config   tasks.Config
	workload tasksWorkloadSummary
	details  tasks.DetailCache
}

func (a *tasksAdapter) getProperties() Properties {
	return Properties{DefaultPolicy: "central", Nodes: a.config.WorkerCount, Capacity: a.config.ComputeCapacity()}
}

func (*tasksAdapter) listCommands() []command.Spec { return nil }

func (a *tasksAdapter) NewMachine(setup sim.Setup) sim.Machine {
	return tasks.New(a.workload.completeConfig(a.config), setup)
}

func (*tasksAdapter) BuildSnapshot(machine sim.Machine, selectedID string) view.Snapshot {
	return buildSnapshot(machine, selectedID, explain.BuildSnapshot)
}

// FinishGeneratedJob sets job.Runtime to the runtime of the longest task. Its Detail may then be shared.
func (a *tasksAdapter) FinishGeneratedJob(job *sim.Job, jobIndex int, resolution sim.Time) {
	detail := tasks.GetDetail(job)
	detail.GeneratorIndex = jobIndex
	detail.Resolution = resolution
	_, job.Runtime = detail.ComputeWork(job.Seed)
	job.Detail = a.details.InternDetail(detail)
}

func (*tasksAdapter) ComputeMeanWork(job *sim.Job) float64 {
	return tasks.GetDetail(job).ComputeMeanWork()
}

func (*tasksAdapter) ComputeSampledWork(job *sim.Job) (work float64, runtime sim.Time) {
	return tasks.GetDetail(job).ComputeWork(job.Seed)
}

func (*tasksAdapter) IsJobRandom(job *sim.Job) bool { return tasks.GetDetail(job).DependsOnSeed() }

func (*tasksAdapter) ListDependencies(*sim.Job) []string { return nil }
