// Package machines binds each machine model to the scenario format: the keys of [machine], the keys of a job, and the
// model's commands. The packages that load and run scenarios access a concrete machine only through this package.
package machines

import (
	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/batch/site"
	"schedlab/sim/view"
)

// A Model is the validated, immutable [machine] table of a scenario.
type Model struct {
	// Name is the name of the Kind, such as "batch".
	Name string
	Properties
	Adapter

	MachineKeys, JobKeys config.KeyInfos
	// Commands lists the common commands and the model-specific commands.
	Commands command.Set
}

// Properties contains the constants of a configured machine.
type Properties struct {
	DefaultPolicy string
	Nodes         int
	Clock         sim.Clock
	// Capacity is the work that the machine completes per second, in the unit of ComputeMeanWork.
	Capacity float64
	// DependsOnSeed is true if the machine itself uses random numbers.
	DependsOnSeed bool
	// SupportsTraces is true if the machine runs jobs that have only a node count, a runtime and a limit.
	SupportsTraces bool
	// SupportsDependencies is true if ListDependencies can return an id.
	SupportsDependencies bool
	// DefaultMetrics, if not empty, replaces the metrics that a comparison shows by default.
	DefaultMetrics []string
	// Site is the Slurm configuration of a batch machine, or nil.
	Site *site.Site
}

// An Adapter implements the model-specific operations of a configured machine. It is safe for concurrent use.
type Adapter interface {
	// NewMachine returns a machine at time 0, without a policy.
	NewMachine(setup sim.Setup) sim.Machine
	// BuildSnapshot returns the state of a machine from NewMachine, with the details of the job selectedID.
	BuildSnapshot(machine sim.Machine, selectedID string) view.Snapshot

	// NewJobBuilder returns a builder in which every key has its default.
	NewJobBuilder() JobBuilder
	// FinishGeneratedJob completes job, whose Seed is set. jobIndex is its index in the generator, and resolution is
	// the generator's time resolution.
	FinishGeneratedJob(job *sim.Job, jobIndex int, resolution sim.Time)

	// ComputeMeanWork returns the expected work of job, which does not depend on its seed.
	ComputeMeanWork(job *sim.Job) float64
	// ComputeSampledWork returns the work and the runtime of job under its seed.
	ComputeSampledWork(job *sim.Job) (work float64, runtime sim.Time)
	// IsJobRandom reports whether job samples values from its seed.
	IsJobRandom(job *sim.Job) bool
	// ListDependencies returns the ids of the jobs that must end before job starts.
	ListDependencies(job *sim.Job) []string

	getProperties() Properties
	listJobKeys() config.KeyInfos
	listCommands() []command.Spec
}

// A JobEncoder is an Adapter that can convert any of its jobs back to keys.
type JobEncoder interface {
	// EncodeJob returns the keys that build job, except id and submit.
	EncodeJob(job *sim.Job) config.Table
}

// An ElasticConverter is an Adapter whose jobs can be resized.
type ElasticConverter interface {
	// MakeJobElastic assigns a default speedup curve to a rigid job. A job that cannot be elastic is unchanged.
	MakeJobElastic(job *sim.Job)
}

// rigidJobs implements the job methods of Adapter for independent jobs with a fixed node count and runtime.
type rigidJobs struct{}

func (rigidJobs) FinishGeneratedJob(*sim.Job, int, sim.Time) {}

func (rigidJobs) ComputeMeanWork(job *sim.Job) float64 {
	return float64(job.Nodes) * job.Runtime.Seconds()
}

func (r rigidJobs) ComputeSampledWork(job *sim.Job) (work float64, runtime sim.Time) {
	return r.ComputeMeanWork(job), job.Runtime
}

func (rigidJobs) IsJobRandom(*sim.Job) bool { return false }

func (rigidJobs) ListDependencies(*sim.Job) []string { return nil }

// adaptAction wraps applyAction in a function of any machine, which returns an error if the machine is not an M.
func adaptAction[M sim.Machine](applyAction func(M) error) func(sim.Machine) error {
	return func(machine sim.Machine) error {
		concreteMachine, ok := machine.(M)
		if !ok {
			return sim.RejectCommand("this machine does not support the command")
		}
		return applyAction(concreteMachine)
	}
}

// buildSnapshot calls buildModelSnapshot if machine is an M, and otherwise returns an empty snapshot.
func buildSnapshot[M sim.Machine](
	machine sim.Machine, selectedID string, buildModelSnapshot func(M, string) view.Snapshot,
) view.Snapshot {
	if concreteMachine, ok := machine.(M); ok {
		return buildModelSnapshot(concreteMachine, selectedID)
	}
	return view.Snapshot{}
}
