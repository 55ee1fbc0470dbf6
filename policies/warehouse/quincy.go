package warehouse

import (
	"slices"

	"schedlab/policies/warehouse/internal/flow"
	"schedlab/sim"
	"schedlab/sim/tasks"
	"schedlab/sim/tasks/reason"
)

// flowPolicy implements Quincy: at each arrival and end, it assigns the tasks to the slots by a min-cost flow. The
// tasks that an earlier policy has sent are not in the flow, and only reduce the capacity.
type flowPolicy struct {
	policyBase
	options flow.Options
	solver  flow.Solver[tasks.TaskHandle]
	jobs    jobMap[flowJob]
	isDirty bool
}

type flowJob struct {
	// taskIDs contains the solver's id of each task, or flow.NoTask.
	taskIDs []flow.TaskID
}

func (j flowJob) Clone() flowJob { return flowJob{slices.Clone(j.taskIDs)} }

// Clone implements sim.Policy.
func (p *flowPolicy) Clone() sim.Policy {
	return &flowPolicy{policyBase: p.policyBase, options: p.options, solver: p.solver.Clone(), jobs: p.jobs.Clone()}
}

// OnAttach implements tasks.Observer.
func (p *flowPolicy) OnAttach(ctx tasks.PolicyContext) {
	p.solver = flow.NewSolver[tasks.TaskHandle](*ctx.Config(), p.options)
	for _, worker := range ctx.IterateCopies() {
		p.solver.ChangeCapacity(worker, -1)
	}
}

// OnJobArrival implements tasks.Observer.
func (p *flowPolicy) OnJobArrival(ctx tasks.PolicyContext, job tasks.JobHandle) {
	p.jobs.addJob(job, flowJob{make([]flow.TaskID, ctx.GetJobInfo(job).TaskCount)})
}

// OnCopyEnd implements tasks.Observer.
func (p *flowPolicy) OnCopyEnd(copyEnd tasks.CopyEnd) {
	p.isDirty = true
	switch taskID := &p.jobs.findJob(copyEnd.Task.Job).taskIDs[copyEnd.Task.Index]; {
	case *taskID == flow.NoTask:
		p.solver.ChangeCapacity(copyEnd.Worker, +1)
	case copyEnd.IsFinished:
		p.solver.RemoveTask(*taskID)
		*taskID = flow.NoTask
	}
}

// OnJobEnd implements tasks.Observer.
func (p *flowPolicy) OnJobEnd(job tasks.JobHandle) {
	for _, taskID := range p.jobs.findJob(job).taskIDs {
		if taskID != flow.NoTask {
			p.solver.RemoveTask(taskID)
		}
	}
	p.jobs.removeJob(job)
}

// OnTasksReady implements tasks.Policy.
func (p *flowPolicy) OnTasksReady(ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	p.isDirty = true
	for _, taskIndex := range readyTasks {
		task := tasks.TaskHandle{Job: job, Index: taskIndex}
		inputWorkers := ctx.ListInputWorkers(task, nil)
		p.jobs.findJob(job).taskIDs[taskIndex] = p.solver.AddTask(task, inputWorkers, ctx.GetTaskEstimate(task),
			ctx.Now())
	}
}

// RunPass implements tasks.Policy.
func (p *flowPolicy) RunPass(ctx tasks.PolicyContext) {
	if !p.isDirty {
		return
	}
	moves := p.solver.Solve(ctx.Now())
	for _, move := range moves {
		if move.From != flow.Unscheduled {
			ctx.EmitNote(move.Task.Job, restartReason{move.Task.Index, move.From, move.To, move.LostTime})
			ctx.KillTask(move.Task)
		}
	}
	for _, move := range moves {
		if move.To != flow.Unscheduled {
			ctx.SendTask(move.Task, move.To, reason.MinCost)
		}
	}
	p.isDirty = false
}

// ExplainJob implements tasks.JobExplainer.
func (p *flowPolicy) ExplainJob(ctx tasks.PolicyContext, job tasks.JobHandle) sim.Reason {
	for taskIndex, taskID := range p.jobs.findJob(job).taskIDs {
		if taskID == flow.NoTask {
			continue
		}
		if costs, isWaiting := p.solver.GetCosts(taskID, ctx.Now()); isWaiting {
			return unscheduledReason{int32(taskIndex), costs}
		}
	}
	return nil
}
