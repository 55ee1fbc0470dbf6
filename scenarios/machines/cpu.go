package machines

import (
	"cmp"
	"errors"
	"sync/atomic"

	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/cpu"
	"schedlab/sim/cpu/explain"
	"schedlab/sim/view"
)

var cpuMachineKeys = config.Keys[cpu.Config]{
	config.BindKey(config.KeyInfo{Name: "cpus", Type: "integer", Help: "the CPU count; default 1"},
		config.NewIntParser(1, cpu.MaxCPUs), func(c *cpu.Config) *int { return &c.CPUCount }),
	config.BindKey(config.KeyInfo{Name: "nodes", Type: "integer", Help: "overrides cpus; --nodes sets it"},
		config.NewIntParser(1, cpu.MaxCPUs), func(c *cpu.Config) *int { return &c.CPUCount }),
	config.BindKey(config.KeyInfo{Name: "context_switch", Type: "duration",
		Help: "the time to switch to another process; default 0"},
		config.Value.ParseDuration, func(c *cpu.Config) *sim.Time { return &c.ContextSwitchTime }),
	config.BindKey(config.KeyInfo{Name: "io", Type: "text", Help: "parallel, or fifo for one device; default parallel"},
		readIOMode, func(c *cpu.Config) *bool { return &c.HasOneDevice }),
	config.BindKey(config.KeyInfo{Name: "horizon", Type: "time",
		Help: "periodic tasks release before this; default the hyperperiod"},
		config.Value.ParsePositiveDuration, func(c *cpu.Config) *sim.Time { return &c.Horizon }),
}

func readIOMode(rawValue config.Value) (hasOneDevice bool, err error) {
	modeIndex, err := config.NewEnumParser("io", "parallel", "fifo")(rawValue)
	return modeIndex == 1, err
}

type cpuKind struct{}

func (cpuKind) Name() string { return "cpu" }

func (cpuKind) ListMachineKeys() config.KeyInfos { return cpuMachineKeys.ListKeyInfos() }

func (cpuKind) ReadAdapter(table config.Table) (Adapter, error) {
	adapter := &cpuAdapter{config: cpu.Config{CPUCount: 1}}
	if table.Has("nodes") {
		table = table.Without("cpus")
	}
	if err := cpuMachineKeys.ReadTable(&adapter.config, table); err != nil {
		return nil, err
	}
	adapter.jobSchema = jobSchema[cpu.Program]{
		keys: adapter.buildJobKeys(), defaults: cpu.Program{Tickets: defaultTickets}, completeJob: completeProcess,
	}
	return adapter, nil
}

const defaultTickets = 100

type cpuAdapter struct {
	rigidJobs
	jobSchema[cpu.Program]
	config cpu.Config
	// hasSeenUnit is true once any job's time value has had an explicit unit.
	hasSeenUnit atomic.Bool
}

func (a *cpuAdapter) getProperties() Properties {
	return Properties{
		DefaultPolicy: "fcfs", Nodes: a.config.CPUCount, Capacity: float64(a.config.CPUCount),
		DefaultMetrics: []string{"mean_waiting_time", "mean_turnaround_time", "mean_response_time", "context_switches"},
	}
}

func (a *cpuAdapter) NewMachine(setup sim.Setup) sim.Machine { return cpu.New(a.config, setup) }

func (*cpuAdapter) BuildSnapshot(machine sim.Machine, selectedID string) view.Snapshot {
	return buildSnapshot(machine, selectedID, explain.BuildSnapshot)
}

// BuildRunSummary implements RunSummarizer.
func (*cpuAdapter) BuildRunSummary(machine sim.Machine) view.RunSummary {
	return explain.BuildSummary(machine.(*cpu.Machine))
}

func (*cpuAdapter) listCommands() []command.Spec { return nil }

// IsTemplate implements JobExpander.
func (*cpuAdapter) IsTemplate(job *sim.Job) bool { return cpu.GetProgram(job).IsPeriodicTask() }

// ExpandJobs implements JobExpander.
func (a *cpuAdapter) ExpandJobs(jobs []sim.Job) ([]sim.Job, error) {
	for i := range jobs {
		program := *cpu.GetProgram(&jobs[i])
		program.InputIndex = i + 1
		jobs[i].Detail = &program
	}
	return cpu.ExpandPeriodicTasks(jobs, a.config.Horizon)
}

// HasUnitlessTimes implements UnitDetector.
func (a *cpuAdapter) HasUnitlessTimes() bool { return !a.hasSeenUnit.Load() }

// trackUnit wraps parseTime so that a value with an explicit unit sets hasSeenUnit.
func (a *cpuAdapter) trackUnit(parseTime func(config.Value) (sim.Time, error)) func(config.Value) (sim.Time, error) {
	return func(rawValue config.Value) (sim.Time, error) {
		if rawValue.Kind == config.String && HasTimeUnit(rawValue.Text) {
			a.hasSeenUnit.Store(true)
		}
		return parseTime(rawValue)
	}
}

func (a *cpuAdapter) buildJobKeys() config.Keys[jobBuilder[cpu.Program]] {
	type builder = jobBuilder[cpu.Program]
	readPositiveDuration := a.trackUnit(config.Value.ParsePositiveDuration)
	bindTime := func(keyInfo config.KeyInfo, selectField func(*builder) *sim.Time) config.Key[builder] {
		return config.BindKey(keyInfo, readPositiveDuration, selectField)
	}
	selectRuntime := func(b *builder) *sim.Time { return &b.job.Runtime }
	keys := prependCommonKeys(sim.Clock{}, config.Keys[builder]{
		bindTime(config.KeyInfo{Name: "runtime", Type: "duration", Help: "the CPU time; required", FormDefault: "4",
			Synonyms: "bt cpu_time cpu_burst_time wcet"},
			selectRuntime),
		bindTime(config.KeyInfo{Name: "burst", Type: "duration", Help: "the same as runtime"}, selectRuntime),
		config.BindKey(config.KeyInfo{Name: "arrival", Type: "time", Help: "the same as submit"},
			a.trackUnit(config.Value.ParseDuration), func(b *builder) *sim.Time { return &b.job.Submit }),
		config.BindKey(config.KeyInfo{Name: "bursts", Type: "list of durations",
			Help: "instead of runtime: a list of CPU, I/O, CPU, … times"},
			func(rawValue config.Value) ([]sim.Time, error) { return rawValue.ParseItems(readPositiveDuration) },
			func(b *builder) *[]sim.Time { return &b.params.Bursts }),
		bindTime(config.KeyInfo{Name: "io_every", Type: "duration", Help: "the CPU time between I/O requests"},
			func(b *builder) *sim.Time { return &b.params.IOInterval }),
		bindTime(config.KeyInfo{Name: "io_time", Type: "duration", Help: "the duration of each of those requests"},
			func(b *builder) *sim.Time { return &b.params.IOTime }),
		config.BindKey(config.KeyInfo{Name: "nice", Type: "integer", Help: "-20 to 19, for cfs and eevdf; default 0",
			IsInteger: true},
			config.NewIntParser(-20, 19), func(b *builder) *int { return &b.params.Nice }),
		config.BindKey(config.KeyInfo{Name: "tickets", Type: "integer", Help: "for lottery and stride; default 100",
			IsInteger: true},
			config.NewIntParser(1, cpu.MaxTickets), func(b *builder) *int { return &b.params.Tickets }),
		bindTime(config.KeyInfo{Name: "time_slice", Type: "duration",
			Help: "the slice that it requests from eevdf; default the policy's"},
			func(b *builder) *sim.Time { return &b.params.TimeSlice }),
		bindTime(config.KeyInfo{Name: "period", Type: "duration",
			Help: "makes it a task that releases ID.0, ID.1, … at this interval"},
			func(b *builder) *sim.Time { return &b.params.Period }),
		bindTime(config.KeyInfo{Name: "deadline", Type: "duration",
			Help: "relative to each release; default the period"},
			func(b *builder) *sim.Time { return &b.params.Deadline }),
		config.BindKey(config.KeyInfo{Name: "releases", Type: "integer",
			Help: "a task's release count; default until the horizon"},
			config.NewIntParser(1, cpu.MaxReleases), func(b *builder) *int { return &b.params.ReleaseCount }),
	})
	for i := range keys {
		if keys[i].Name == "priority" {
			keys[i].Help = "for the priority policy: lower is more urgent; default 1"
			keys[i].FormDefault = "1"
		}
		if keys[i].Name == "submit" {
			keys[i].Synonyms = "at"
		}
	}
	return keys
}

func completeProcess(job *sim.Job, params *cpu.Program) error {
	switch {
	case params.Bursts == nil && job.Runtime == 0:
		return errors.New("runtime is required (example: runtime = 5, or bursts = [3, 5, 3])")
	case params.Bursts != nil && (job.Runtime > 0 || params.IOInterval > 0):
		return errors.New("set bursts, or runtime with io_every and io_time, but not both")
	case params.Bursts != nil && len(params.Bursts)%2 == 0:
		return errors.New("bursts has an even number of times; it must start and end with CPU, as in [3, 5, 3]")
	case (params.IOInterval > 0) != (params.IOTime > 0):
		return errors.New("io_every and io_time must be set together")
	case params.ReleaseCount > 0 && params.Period == 0:
		return errors.New("releases requires period")
	}
	for i := 0; i < len(params.Bursts); i += 2 {
		job.Runtime += params.Bursts[i]
		if job.Runtime > sim.MaxInputTime {
			return errors.New("the sum of bursts exceeds the maximum time, 1000 years")
		}
	}
	job.Detail = new(*params)
	return nil
}

// EncodeJob implements JobEncoder.
func (*cpuAdapter) EncodeJob(job *sim.Job) config.Table {
	program := cpu.GetProgram(job)
	var jobTable config.Table
	addNumber := func(key string, number, defaultValue float64) {
		if number != defaultValue {
			jobTable = jobTable.With(key, config.NewNumber(number))
		}
	}
	if program.Bursts == nil {
		addNumber("runtime", job.Runtime.Seconds(), 0)
	} else {
		bursts := config.Value{Kind: config.List}
		for _, burst := range program.Bursts {
			bursts.Items = append(bursts.Items, config.NewNumber(burst.Seconds()))
		}
		jobTable = jobTable.With("bursts", bursts)
	}
	addNumber("priority", job.Priority, 1)
	addNumber("io_every", program.IOInterval.Seconds(), 0)
	addNumber("io_time", program.IOTime.Seconds(), 0)
	addNumber("nice", float64(program.Nice), 0)
	addNumber("tickets", float64(cmp.Or(program.Tickets, defaultTickets)), defaultTickets)
	addNumber("time_slice", program.TimeSlice.Seconds(), 0)
	addNumber("period", program.Period.Seconds(), 0)
	addNumber("deadline", program.Deadline.Seconds(), 0)
	addNumber("releases", float64(program.ReleaseCount), 0)
	if job.User != "" {
		jobTable = jobTable.With("user", config.NewString(job.User))
	}
	return jobTable
}
