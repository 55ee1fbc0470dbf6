// Package dispatch implements the policies of the tasks machine. Each is a placement strategy, combined with common
// options: the workers' queue discipline, redundant copies and speculative execution.
package dispatch

import (
	"schedlab/sim"
	"schedlab/sim/tasks"
	"schedlab/sim/tasks/reason"
)

// A policy implements tasks.Policy with a placer, its rules and its traits.
type policy struct {
	placer
	rules  tasks.Rules
	traits tasks.Traits
}

// A placer is a placement strategy that can be cloned.
type placer interface {
	tasks.Placer
	clonePlacer() placer
}

// Clone implements sim.Policy.
func (p *policy) Clone() sim.Policy {
	return &policy{placer: p.clonePlacer(), rules: p.rules, traits: p.traits}
}

// Rules implements tasks.Policy.
func (p *policy) Rules() tasks.Rules { return p.rules }

// Traits implements tasks.TraitProvider.
func (p *policy) Traits() tasks.Traits { return p.traits }

// OnTimeStepEnd implements tasks.Policy. Under speculative execution, it sends copies of the stragglers to free slots.
func (p *policy) OnTimeStepEnd(ctx tasks.PolicyContext) {
	if p.rules.TracksStragglers && ctx.HasFreeSlot() {
		copyStragglers(ctx)
	}
}

func copyStragglers(ctx tasks.PolicyContext) {
	for task := range ctx.IterateStragglers() {
		if worker, ok := ctx.SelectFreeWorker(task); ok {
			ctx.SendTask(task, worker, reason.Speculative)
		}
		if !ctx.HasFreeSlot() {
			return
		}
	}
}

// placerBase contains the fields that are common to all placers.
type placerBase struct {
	tasks.NoopPolicy
	copyCount int
	isHedging bool
}

// sendCopy sends a copy of task to worker. A hedged task is skipped if it has finished since its announcement. If its
// first copy is on worker, the second copy is sent to a different random worker.
func (p *placerBase) sendCopy(
	ctx tasks.PolicyContext, task tasks.TaskHandle, worker int32, placement reason.Placement,
) {
	if p.isHedging {
		if !ctx.NeedsCopy(task) {
			return
		}
		for ctx.HasCopyOnWorker(task, worker) {
			worker, placement = int32(ctx.Rand().IntN(ctx.WorkerCount())), reason.Random
		}
	}
	ctx.SendTask(task, worker, placement)
}

// sendCopies sends one copy of task to each of workers.
func (p *placerBase) sendCopies(
	ctx tasks.PolicyContext, task tasks.TaskHandle, workers []int32, placement reason.Placement,
) {
	for _, worker := range workers {
		p.sendCopy(ctx, task, worker, placement)
	}
}
