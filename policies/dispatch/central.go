package dispatch

import (
	"math/bits"

	"schedlab/sim"
	"schedlab/sim/tasks"
	"schedlab/sim/tasks/reason"
)

// centralPlacer implements list scheduling: it maintains one priority queue, and sends a task only to a free slot.
type centralPlacer struct {
	placerBase
	order tasks.CentralQueueOrder
	// queue is keyed by the ComputeRank of each range's first task.
	queue sim.EventQueue[taskRange]
}

// A taskRange is firstTask and the tasks of its job up to endIndex, which have consecutive ranks. It keeps the queue,
// which each checkpoint copies, small when a job has a million tasks.
type taskRange struct {
	firstTask tasks.TaskHandle
	endIndex  int32
}

func (p *centralPlacer) clonePlacer() placer {
	return &centralPlacer{placerBase: p.placerBase, order: p.order, queue: p.queue.Clone()}
}

func (p *centralPlacer) ComputeRank(ctx tasks.PolicyContext, task tasks.TaskHandle) sim.Time {
	switch p.order {
	case tasks.ShortestFirst:
		return ctx.GetTaskEstimate(task)
	case tasks.LongestFirst:
		return -ctx.GetOracleRuntime(task)
	case tasks.CriticalPathFirst:
		return -ctx.GetOracleCriticalPath(task)
	default:
		return sim.Time(ctx.GetArrivalIndex(task.Job))<<bits.Len(tasks.MaxTasks) + sim.Time(task.Index)
	}
}

func (p *centralPlacer) OnTasksReady(ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	for len(readyTasks) > 0 {
		taskCount := 1
		for p.order == tasks.ArrivalOrder && taskCount < len(readyTasks) &&
			readyTasks[taskCount] == readyTasks[taskCount-1]+1 {
			taskCount++
		}
		p.enqueueTasks(ctx, tasks.TaskHandle{Job: job, Index: readyTasks[0]}, taskCount)
		readyTasks = readyTasks[taskCount:]
	}
}

func (p *centralPlacer) enqueueTasks(ctx tasks.PolicyContext, firstTask tasks.TaskHandle, taskCount int) {
	p.queue.Add(p.ComputeRank(ctx, firstTask), taskRange{firstTask, firstTask.Index + int32(taskCount)})
}

// popTask removes the first task of the queue.
func (p *centralPlacer) popTask() {
	rank := p.queue.NextTime()
	remaining := p.queue.Pop()
	remaining.firstTask.Index++
	if remaining.firstTask.Index < remaining.endIndex {
		p.queue.Add(rank+1, remaining)
	}
}

func (p *centralPlacer) RunPass(ctx tasks.PolicyContext) {
	// A task is skipped if it requires another copy, and every worker with a free slot already has a copy.
	var skippedTasks []tasks.TaskHandle
	for p.queue.Len() > 0 && ctx.HasFreeSlot() {
		task := p.queue.Peek().firstTask
		if ctx.NeedsCopy(task) {
			worker, ok := ctx.SelectFreeWorker(task)
			if !ok {
				skippedTasks = append(skippedTasks, task)
				p.popTask()
				continue
			}
			ctx.SendTask(task, worker, reason.FreeSlot)
		}
		if !ctx.NeedsCopy(task) {
			p.popTask()
		}
	}
	for _, task := range skippedTasks {
		p.enqueueTasks(ctx, task, 1)
	}
}
