package binding

import (
	"math"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"schedlab/internal/sandbox"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/site"
)

// A batchJob is a job of the batch machine, in one state. In a script, two values are equal if they are the same job,
// and are ordered by arrival.
type batchJob interface {
	getJob() *batch.Job
	getState() sim.State
	// getAllocation returns nil for a job that has no batch.Allocation. observedAt is the time of the observation.
	getAllocation() (allocation *batch.Allocation, observedAt sim.Time)
	// getStartTime returns sim.Never for a waiting job.
	getStartTime() sim.Time
}

var batchJobType = newObjectType("job", []attribute[batchJob]{
	{
		name: "id", valueType: "string", help: "its id",
		getValue: func(job batchJob) starlark.Value { return starlark.String(job.getJob().ID()) },
	},
	{
		name: "user", valueType: "string", help: "the user who submitted it",
		getValue: func(job batchJob) starlark.Value { return starlark.String(job.getJob().User()) },
	},
	{
		name: "submit", valueType: "seconds", help: "its submit time",
		getValue: func(job batchJob) starlark.Value { return sandbox.ConvertToSeconds(job.getJob().Submit()) },
	},
	{name: "nodes", valueType: "int", help: "its node count", getValue: getJobNodeCount},
	{
		name: "limit", valueType: "seconds", help: "its time limit, or its runtime if it has none",
		getValue: getJobLimit,
	},
	{
		name: "priority", valueType: "number", help: "a greater value is a higher priority",
		getValue: func(job batchJob) starlark.Value { return convertPriority(job.getJob().Priority()) },
	},
	{
		name: "min_nodes", valueType: "int", help: "the minimum node count of an elastic job, or else `nodes`",
		getValue: func(job batchJob) starlark.Value { return starlark.MakeInt(job.getJob().MinNodes()) },
	},
	{
		name: "max_nodes", valueType: "int", help: "the maximum node count of an elastic job, or else `nodes`",
		getValue: func(job batchJob) starlark.Value { return starlark.MakeInt(job.getJob().MaxNodes()) },
	},
	{
		name: "state", valueType: "string", help: "`waiting`, `running`, or a final state such as `completed`",
		getValue: func(job batchJob) starlark.Value { return starlark.String(job.getState().String()) },
	},
	{name: "start", valueType: "seconds", help: "its start time, or `None` while it waits", getValue: getJobStart},
	{
		name: "time_run", valueType: "seconds", help: "its attained runtime, excluding lost work",
		getValue: getJobAttainedTime,
	},
	{
		name: "runtime", valueType: "seconds", help: "its actual runtime. Only a job of `s.finished` has one.",
		getValue: getJobRuntime,
		unavailableErr: starlark.NoSuchAttrError(
			"a policy cannot read a job's runtime until it is in s.finished; plan with its limit"),
	},
	{
		name: "tasks", valueType: "int", help: "its task count",
		getValue: func(job batchJob) starlark.Value { return starlark.MakeInt(job.getJob().TaskCount()) },
	},
	{
		name: "cpus", valueType: "number", help: "the CPUs of each task, or 0 if it uses whole nodes",
		getValue: func(job batchJob) starlark.Value {
			return convertThousandths(job.getJob().Resources().PerTask.CPUs)
		},
	},
	{
		name: "memory", valueType: "MiB", help: "the memory of each task",
		getValue: func(job batchJob) starlark.Value {
			return starlark.MakeInt64(job.getJob().Resources().PerTask.Memory)
		},
	},
	{
		name: "gpus", valueType: "number", help: "the GPUs of each task",
		getValue: func(job batchJob) starlark.Value {
			return convertThousandths(job.getJob().Resources().PerTask.GPUs)
		},
	},
	{
		name: "partition", valueType: "string", help: "the Slurm partitions that it requests, separated by commas",
		getValue: func(job batchJob) starlark.Value {
			return starlark.String(strings.Join(getSubmission(job).Partitions, ","))
		},
	},
	{
		name: "qos", valueType: "string", help: "the QOS that it requests, or an empty string",
		getValue: func(job batchJob) starlark.Value { return starlark.String(getSubmission(job).QOS) },
	},
	{
		name: "account", valueType: "string", help: "the account that it requests, or an empty string",
		getValue: func(job batchJob) starlark.Value { return starlark.String(getSubmission(job).Account) },
	},
})

// runningJobType differs from batchJobType because the time_run of a running job changes in every pass.
var runningJobType = batchJobType.withVolatility("time_run", OnDemand)

func getJobNodeCount(job batchJob) starlark.Value {
	if allocation, _ := job.getAllocation(); allocation != nil {
		return starlark.MakeInt(allocation.Size())
	}
	return starlark.MakeInt(job.getJob().Nodes())
}

func getJobLimit(job batchJob) starlark.Value {
	if allocation, _ := job.getAllocation(); allocation != nil {
		// With this value, start + limit is the planned end, even for an elastic job that has no time limit.
		return sandbox.ConvertToSeconds(allocation.PlannedEnd() - allocation.StartTime())
	}
	return sandbox.ConvertToSeconds(job.getJob().Estimate())
}

func getJobStart(job batchJob) starlark.Value {
	if startTime := job.getStartTime(); startTime != sim.Never {
		return sandbox.ConvertToSeconds(startTime)
	}
	return starlark.None
}

func getJobAttainedTime(job batchJob) starlark.Value {
	if allocation, observedAt := job.getAllocation(); allocation != nil {
		return sandbox.ConvertToSeconds(allocation.AttainedTime(observedAt))
	}
	return sandbox.ConvertToSeconds(job.getJob().AttainedTime())
}

func getJobRuntime(job batchJob) starlark.Value {
	if !job.getState().IsFinal() {
		return nil
	}
	allocation, endTime := job.getAllocation()
	return sandbox.ConvertToSeconds(endTime - allocation.StartTime())
}

// emptySubmission is the Slurm request of every job without a submission.
var emptySubmission site.Request

func getSubmission(job batchJob) *site.Request {
	if submission := job.getJob().Submission(); submission != nil {
		return submission
	}
	return &emptySubmission
}

func convertPriority(priority float64) starlark.Value {
	if priority != math.Trunc(priority) {
		return starlark.Float(priority)
	}
	return starlark.MakeInt64(int64(priority))
}

// A waitingJob consists of one pointer, so converting it to an interface does not allocate.
// The jobs in other states embed it for the methods that do not depend on the state.
type waitingJob struct{ job *batch.Job }

func (j waitingJob) getJob() *batch.Job                         { return j.job }
func (waitingJob) getState() sim.State                          { return sim.Waiting }
func (waitingJob) getAllocation() (*batch.Allocation, sim.Time) { return nil, 0 }
func (waitingJob) getStartTime() sim.Time                       { return sim.Never }

func (j waitingJob) String() string        { return "<job " + j.job.ID() + ">" }
func (waitingJob) Type() string            { return "job" }
func (waitingJob) Freeze()                 {}
func (waitingJob) Truth() starlark.Bool    { return true }
func (j waitingJob) Hash() (uint32, error) { return uint32(j.job.Index()), nil }

func (j waitingJob) CompareSameType(op syntax.Token, operand starlark.Value, depth int) (bool, error) {
	return compareIndexes(op, j.job.Index(), operand.(batchJob).getJob().Index(), depth)
}

func (j waitingJob) Attr(name string) (starlark.Value, error) {
	return batchJobType.getAttribute(j, name)
}
func (j waitingJob) AttrNames() []string { return batchJobType.listNames(j) }

func (j waitingJob) VisitAttributes(volatility Volatility, visitAttribute func(string, starlark.Value)) {
	batchJobType.visitAttributes(j, volatility, visitAttribute)
}

type runningJob struct {
	waitingJob
	allocation *batch.Allocation
	// now points to the time of the current pass, so that the values of one allocation are equal in all passes.
	now *sim.Time
}

func (runningJob) getState() sim.State                            { return sim.Running }
func (j runningJob) getAllocation() (*batch.Allocation, sim.Time) { return j.allocation, *j.now }
func (j runningJob) getStartTime() sim.Time                       { return j.allocation.StartTime() }
func (j runningJob) Attr(name string) (starlark.Value, error) {
	return runningJobType.getAttribute(j, name)
}

func (j runningJob) VisitAttributes(volatility Volatility, visitAttribute func(string, starlark.Value)) {
	runningJobType.visitAttributes(j, volatility, visitAttribute)
}

type finishedJob struct {
	waitingJob
	allocation *batch.Allocation
	endTime    sim.Time
	finalState sim.State
}

func (j finishedJob) getState() sim.State                          { return j.finalState }
func (j finishedJob) getAllocation() (*batch.Allocation, sim.Time) { return j.allocation, j.endTime }
func (j finishedJob) getStartTime() sim.Time                       { return j.allocation.StartTime() }
func (j finishedJob) Attr(name string) (starlark.Value, error) {
	return batchJobType.getAttribute(j, name)
}
func (j finishedJob) AttrNames() []string { return batchJobType.listNames(j) }

func (j finishedJob) VisitAttributes(volatility Volatility, visitAttribute func(string, starlark.Value)) {
	batchJobType.visitAttributes(j, volatility, visitAttribute)
}

// A boundJob is a job that has a task on the node that score_node receives.
type boundJob struct {
	waitingJob
	startTime sim.Time
}

func (boundJob) getState() sim.State      { return sim.Running }
func (j boundJob) getStartTime() sim.Time { return j.startTime }
func (j boundJob) Attr(name string) (starlark.Value, error) {
	return batchJobType.getAttribute(j, name)
}

func (j boundJob) VisitAttributes(volatility Volatility, visitAttribute func(string, starlark.Value)) {
	batchJobType.visitAttributes(j, volatility, visitAttribute)
}
