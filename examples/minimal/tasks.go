package main

import (
	"schedlab/sim"
	"schedlab/sim/tasks"
	"schedlab/sim/tasks/reason"
)

type striped struct{ tasks.NoopPolicy }

func (s striped) Clone() sim.Policy { return s }

func (striped) Rules() tasks.Rules { return tasks.Rules{Discipline: tasks.FIFO} }

func (striped) OnTasksReady(ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	for _, index := range readyTasks {
		worker := (ctx.GetArrivalIndex(job) + int(index)) % ctx.WorkerCount()
		ctx.SendTask(tasks.TaskHandle{Job: job, Index: index}, int32(worker), reason.RoundRobin)
	}
}
