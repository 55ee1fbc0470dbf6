package machines

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/tasks"
)

type tasksJobBuilder = jobBuilder[tasks.Detail]

var tasksJobKeys = config.Keys[tasksJobBuilder]{
	config.BindKey(config.KeyInfo{
		Name: "tasks", Type: "integer", Help: "the task count; default 1, or the length of the job's lists",
		IsInteger: true, FormDefault: "4",
	}, config.NewIntParser(1, tasks.MaxTasks), func(b *tasksJobBuilder) *int { return &b.params.TaskCount }),
	{KeyInfo: config.KeyInfo{
		Name: "runtime", Type: "duration, list or distribution",
		Help:                "the task runtime: one value, a list with one per task, or a distribution; required",
		AcceptsDistribution: true, FormDefault: "10s",
	}, Set: setTaskRuntimes},
	config.BindKey(config.KeyInfo{Name: "same", Type: "boolean",
		Help: "whether all tasks share one runtime sample; default false"},
		config.Value.ParseBool, func(b *tasksJobBuilder) *bool { return &b.params.SharesSample }),
	config.BindKey(config.KeyInfo{Name: "needs", Type: "list of lists",
		Help: "a list with each task's predecessors, by index from 0"},
		readTaskGraph, func(b *tasksJobBuilder) **tasks.Graph { return &b.params.Graph }),
	config.BindKey(config.KeyInfo{
		Name: "enough", Type: "integer",
		Help:      "the number of completed tasks that ends the job and cancels the rest; default all",
		IsInteger: true,
	}, config.NewIntParser(1, tasks.MaxTasks), func(b *tasksJobBuilder) *int { return &b.params.RequiredCount }),
	config.BindKey(config.KeyInfo{
		Name: "estimate", Type: "duration or list",
		Help: "the task runtime that policies assume: one value, or a list; " +
			"default the mean of the job's actual runtimes, which is exact for one task",
	}, readTaskDurations, func(b *tasksJobBuilder) *[]sim.Time { return &b.params.Estimates }),
	config.BindKey(config.KeyInfo{Name: "scheduler", Type: "text",
		Help: `the name of the job's scheduler; default "default"`},
		readSchedulerName, func(b *tasksJobBuilder) *string { return &b.params.Scheduler }),
	config.BindKey(config.KeyInfo{
		Name: "decision_time", Type: "duration",
		Help: "the fixed time of each attempt under monolithic, mesos and omega; default 0",
	}, config.Value.ParseDuration, func(b *tasksJobBuilder) *sim.Time { return &b.params.DecisionTime }),
}

func readTaskDurations(rawValue config.Value) ([]sim.Time, error) {
	if durationCount := len(rawValue.ListItems()); durationCount == 0 || durationCount > tasks.MaxTasks {
		return nil, fmt.Errorf("expected a duration, or a list of 1 to %s", format.GroupThousands(tasks.MaxTasks))
	}
	return rawValue.ParseItems(config.Value.ParseDuration)
}

func setTaskRuntimes(builder *tasksJobBuilder, rawValue config.Value) error {
	distributionKind, _, err := rawValue.ParseDistributionCall()
	if err != nil {
		return err
	}
	if distributionKind == sim.Fixed {
		builder.params.Runtimes, err = readTaskDurations(rawValue)
		return err
	}
	builder.params.Runtimes = nil
	builder.params.Distribution, err = rawValue.ParseDistribution()
	return err
}

func readTaskGraph(rawValue config.Value) (*tasks.Graph, error) {
	isNotList := func(element config.Value) bool { return element.Kind != config.List }
	taskCount := len(rawValue.Items)
	if isNotList(rawValue) || taskCount == 0 || taskCount > tasks.MaxTasks ||
		slices.ContainsFunc(rawValue.Items, isNotList) {
		return nil, errors.New("expected a list of predecessors for each task, like [[], [0], [0, 1]]")
	}
	predecessors, err := rawValue.ParseItems(func(element config.Value) ([]int, error) {
		return element.ParseItems(config.NewIntParser(0, tasks.MaxTasks))
	})
	if err != nil {
		return nil, err
	}
	return tasks.NewGraph(predecessors)
}

func (a *tasksAdapter) completeJob(job *sim.Job, params *tasks.Detail) error {
	detail := new(*params)
	graphSize := 0
	if detail.Graph != nil {
		graphSize = detail.Graph.Len()
	}
	listLength := max(len(detail.Runtimes), len(detail.Estimates), len(detail.Input.WorkersByTask), graphSize)
	detail.TaskCount = cmp.Or(detail.TaskCount, listLength, 1)
	detail.RequiredCount = cmp.Or(detail.RequiredCount, detail.TaskCount)
	if err := validateTasksJob(detail, graphSize); err != nil {
		return err
	}
	job.Detail = detail
	job.Nodes = detail.TaskCount
	if detail.Runtimes != nil {
		job.Runtime = slices.Max(detail.Runtimes)
	}
	return a.workload.addJob(detail)
}

func validateTasksJob(detail *tasks.Detail, graphSize int) error {
	newLengthError := func(key string, listLength int) error {
		return fmt.Errorf("the job has %s, but %s lists %d", format.FormatCount(detail.TaskCount, "task"), key,
			listLength)
	}
	switch {
	case detail.Runtimes == nil && detail.Distribution.Args == nil:
		return errors.New(`runtime is required (example: runtime = "10s", or a list with one per task)`)
	case len(detail.Runtimes) > 1 && len(detail.Runtimes) != detail.TaskCount:
		return newLengthError("runtime", len(detail.Runtimes))
	case len(detail.Estimates) > 1 && len(detail.Estimates) != detail.TaskCount:
		return newLengthError("estimate", len(detail.Estimates))
	case graphSize > 0 && graphSize != detail.TaskCount:
		return newLengthError("needs", graphSize)
	case detail.Input.WorkersByTask != nil && len(detail.Input.WorkersByTask) != detail.TaskCount:
		return newLengthError("data", len(detail.Input.WorkersByTask))
	case detail.Input.WorkersByTask != nil && detail.Input.ReplicaCount > 0:
		return errors.New("replicas cannot be combined with data, which lists the replicas explicitly")
	case detail.RequiredCount > detail.TaskCount:
		return fmt.Errorf("enough=%d exceeds tasks=%d", detail.RequiredCount, detail.TaskCount)
	case detail.SharesSample && len(detail.Runtimes) > 1:
		return errors.New("same cannot be combined with a list of runtimes; it makes the tasks share one sample")
	}
	return nil
}
