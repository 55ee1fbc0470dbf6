package binding

import (
	"fmt"

	"go.starlark.net/starlark"

	"schedlab/internal/sandbox"
	"schedlab/sim"
	"schedlab/sim/tasks"
)

var workerSchedulerType = newObjectType("s", []attribute[*workerScheduler]{
	{
		name: "now", valueType: "seconds", volatility: Live, help: "the simulation time",
		getValue: func(s *workerScheduler) starlark.Value { return sandbox.ConvertToSeconds(s.ctx.Now()) },
	},
	{
		name: "nodes", valueType: "int", volatility: Live, help: "the number of workers",
		getValue: func(s *workerScheduler) starlark.Value { return starlark.MakeInt(s.ctx.WorkerCount()) },
	},
	declareMemory[*workerScheduler](),
},
	method[*workerScheduler]{
		name: "get_load", params: []string{"worker"},
		help:   "returns the number of its tasks that have been sent and have not ended. It has no message delay.",
		invoke: (*workerScheduler).invokeGetLoad,
	},
	declareRandom(func(s *workerScheduler) *sim.Rand { return s.ctx.Rand() }),
)

var taskType = newObjectType("task", []attribute[*taskValue]{
	{
		name: "job", valueType: "string", help: "the id of its job",
		getValue: func(task *taskValue) starlark.Value { return starlark.String(task.jobID) },
	},
	{
		name: "index", valueType: "int", help: "its index in the job, from 0",
		getValue: func(task *taskValue) starlark.Value { return starlark.MakeInt(task.index) },
	},
	{
		name: "tasks", valueType: "int", help: "the task count of its job",
		getValue: func(task *taskValue) starlark.Value { return starlark.MakeInt(task.taskCount) },
	},
	{
		name: "estimate", valueType: "seconds", help: "its estimated runtime",
		getValue: func(task *taskValue) starlark.Value { return sandbox.ConvertToSeconds(task.estimate) },
	},
})

// A workerScheduler is the value of s on the tasks machine.
type workerScheduler struct {
	schedulerBase
	policy *workerPolicy
	ctx    tasks.PolicyContext
	// job is the job whose tasks have become ready.
	job tasks.JobHandle
}

func newWorkerScheduler(function Function) *workerScheduler {
	scheduler := &workerScheduler{}
	methods := workerSchedulerType.bindMethods(scheduler, func() error { return nil })
	scheduler.initializeBase(function, methods, func(content sim.Words) {
		if scheduler.ctx.IsLogging() {
			scheduler.ctx.EmitNote(scheduler.job, content)
		}
	})
	return scheduler
}

func (s *workerScheduler) Attr(name string) (starlark.Value, error) {
	if builtin := s.findMethod(name); builtin != nil {
		return builtin, nil
	}
	return workerSchedulerType.getAttribute(s, name)
}

func (s *workerScheduler) AttrNames() []string { return workerSchedulerType.listNames(s) }

func (s *workerScheduler) VisitAttributes(volatility Volatility, visitAttribute func(string, starlark.Value)) {
	workerSchedulerType.visitAttributes(s, volatility, visitAttribute)
}

// attachJob prepares s for the ready tasks of job, which share one limit of printed lines.
func (s *workerScheduler) attachJob(policy *workerPolicy, ctx tasks.PolicyContext, job tasks.JobHandle) {
	s.policy, s.ctx = policy, ctx
	s.job = job
	s.beginPass(policy.state)
}

// selectWorker calls select_worker for task, with a full step budget, and returns the index of the worker.
func (s *workerScheduler) selectWorker(task tasks.TaskHandle) (int, error) {
	s.function.BeginPass(s.handlePrint)
	jobInfo := s.ctx.GetJobInfo(task.Job)
	taskArg := &taskValue{
		OpaqueValue: "task", jobID: jobInfo.ID, index: int(task.Index), taskCount: jobInfo.TaskCount,
		estimate: s.ctx.GetTaskEstimate(task),
	}
	returnValue, err := s.function.Call(starlark.Tuple{s, taskArg})
	if err != nil {
		return 0, err
	}
	workerIndex, err := convertToIndex(returnValue, s.ctx.WorkerCount())
	if err != nil {
		return 0, sandbox.NewErrorAt(s.function.Position(), "the result of select_worker: %v", err)
	}
	return workerIndex, s.validateMemory()
}

func (s *workerScheduler) invokeGetLoad(args []starlark.Value) (starlark.Value, error) {
	workerIndex, err := convertToIndex(args[0], s.ctx.WorkerCount())
	if err != nil {
		return nil, fmt.Errorf("get_load: %w", err)
	}
	return starlark.MakeInt(int(s.policy.loadByWorker[workerIndex])), nil
}

// A taskValue is the parameter task of select_worker.
type taskValue struct {
	sandbox.OpaqueValue
	jobID            string
	index, taskCount int
	estimate         sim.Time
}

func (t *taskValue) String() string {
	return fmt.Sprintf("<task %d of %s>", t.index, t.jobID)
}
func (t *taskValue) Attr(name string) (starlark.Value, error) { return taskType.getAttribute(t, name) }
func (t *taskValue) AttrNames() []string                      { return taskType.listNames(t) }

func (t *taskValue) VisitAttributes(volatility Volatility, visitAttribute func(string, starlark.Value)) {
	taskType.visitAttributes(t, volatility, visitAttribute)
}
