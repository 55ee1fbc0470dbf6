package binding

import (
	"slices"

	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/tasks"
	"schedlab/sim/tasks/reason"
)

// A workerPolicy sends each ready task to the worker that a script's select_worker returns.
type workerPolicy struct {
	tasks.NoopPolicy
	pool  *instancePool[*workerScheduler]
	state *runState
	// loadByWorker counts the task copies that have been sent to each worker, and have not ended.
	loadByWorker []int32
}

func newWorkerPolicy(loadedScript *script, function Function, args *spec.Args) sim.Policy {
	return &workerPolicy{pool: newInstancePool(loadedScript, function, newWorkerScheduler),
		state: newRunState(args.Seed)}
}

func (p *workerPolicy) Clone() sim.Policy {
	return &workerPolicy{pool: p.pool, state: p.state.cloneState(), loadByWorker: slices.Clone(p.loadByWorker)}
}

func (*workerPolicy) Rules() tasks.Rules                                { return tasks.Rules{} }
func (*workerPolicy) OnJobArrival(tasks.PolicyContext, tasks.JobHandle) {}
func (*workerPolicy) OnJobEnd(tasks.JobHandle)                          {}
func (p *workerPolicy) OnCopyEnd(copyEnd tasks.CopyEnd)                 { p.loadByWorker[copyEnd.Worker]-- }

func (p *workerPolicy) OnAttach(ctx tasks.PolicyContext) {
	p.loadByWorker = make([]int32, ctx.WorkerCount())
	for _, workerIndex := range ctx.IterateCopies() {
		p.loadByWorker[workerIndex]++
	}
}

func (p *workerPolicy) OnTasksReady(ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	if err := p.sendTasks(ctx, job, readyTasks); err != nil {
		ctx.Failf("%v", err)
	}
}

func (p *workerPolicy) sendTasks(ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) error {
	scheduler, err := p.pool.acquireInstance(ctx.Sink())
	if err != nil {
		return err
	}
	defer p.pool.releaseInstance(scheduler)
	scheduler.attachJob(p, ctx, job)
	for _, taskIndex := range readyTasks {
		task := tasks.TaskHandle{Job: job, Index: taskIndex}
		workerIndex, err := scheduler.selectWorker(task)
		if err != nil {
			return err
		}
		p.loadByWorker[workerIndex]++
		ctx.SendTask(task, int32(workerIndex), reason.Scripted)
		ctx.TraceSelection(task, int32(workerIndex))
	}
	return nil
}
