package warehouse

import (
	"fmt"

	"schedlab/policies/warehouse/internal/flow"
	"schedlab/sim"
	"schedlab/sim/format"
)

// The reason codes of the locality policies.
const (
	CodeFairShare   sim.ReasonCode = "fair-share"
	CodeDelayed     sim.ReasonCode = "awaiting-local"
	CodeSkipLimit   sim.ReasonCode = "skip-limit"
	CodeUnscheduled sim.ReasonCode = "unscheduled"
	CodeRestart     sim.ReasonCode = "restart"
)

// fairReason explains a job that has waiting tasks under fair.
type fairReason struct {
	waitingCount, runningCount, freeCount, skipCount, maxSkipCount int
	nextOffer                                                      sim.Time
}

func (r fairReason) Words(clock sim.Clock) sim.Words {
	waitingText := format.FormatCount(r.waitingCount, "waiting task")
	if r.freeCount == 0 {
		return newWords(CodeFairShare, "no free slot",
			"it has %s and %d running; no slot is free, and the job with the fewest running gets the next offer",
			waitingText, r.runningCount)
	}
	return newWords(CodeDelayed, fmt.Sprintf("skipped %d of %d", r.skipCount, r.maxSkipCount),
		"the input of its %s is not at the %s; it has skipped %d of at most %d offers, and the next heartbeat is at %s",
		waitingText, format.FormatCount(r.freeCount, "free slot"), r.skipCount, r.maxSkipCount,
		clock.Format(r.nextOffer))
}

func (r fairReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("waiting_tasks", r.waitingCount), sim.NewIntField("running_tasks", r.runningCount),
		sim.NewIntField("free_slots", r.freeCount), sim.NewIntField("skips", r.skipCount),
		sim.NewIntField("max_skips", r.maxSkipCount), sim.NewTimeField("next_heartbeat", r.nextOffer),
	}
}

// skipLimitReason is the note of a non-local launch under delay scheduling.
type skipLimitReason struct {
	task, worker int32
	skipCount    int
}

func (r skipLimitReason) Words(sim.Clock) sim.Words {
	return newWords(CodeSkipLimit, "skip limit", "task %d goes to worker %d, which does not hold its input, after %s",
		r.task, r.worker, format.FormatCount(r.skipCount, "skipped offer"))
}

func (r skipLimitReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("task", int(r.task)), sim.NewIntField("worker", int(r.worker)),
		sim.NewIntField("skips", r.skipCount),
	}
}

// unscheduledReason explains a task that the flow sends to the unscheduled node.
type unscheduledReason struct {
	task  int32
	costs flow.Costs
}

func (r unscheduledReason) Words(sim.Clock) sim.Words {
	return newWords(CodeUnscheduled, "wait costs "+r.costs.Unscheduled.FormatApproximate(),
		"all slots are busy, and the cheapest flow leaves task %d unscheduled; its wait costs %s, "+
			"and its arcs cost 0s to its input, %s to a rack with its input and %s to the cluster",
		r.task, r.costs.Unscheduled.FormatApproximate(), r.costs.Rack.FormatApproximate(),
		r.costs.Cluster.FormatApproximate())
}

func (r unscheduledReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("task", int(r.task)), sim.NewTimeField("unscheduled_cost", r.costs.Unscheduled),
		sim.NewTimeField("rack_cost", r.costs.Rack), sim.NewTimeField("cluster_cost", r.costs.Cluster),
	}
}

// restartReason is the note of a task that the flow kills. newWorker may be flow.Unscheduled.
type restartReason struct {
	task, oldWorker, newWorker int32
	lostTime                   sim.Time
}

func (r restartReason) Words(sim.Clock) sim.Words {
	destinationText := "leaves it unscheduled"
	if r.newWorker != flow.Unscheduled {
		destinationText = fmt.Sprintf("restarts it on worker %d", r.newWorker)
	}
	return newWords(CodeRestart, "restart", "task %d is killed on worker %d after %s; a cheaper flow %s",
		r.task, r.oldWorker, r.lostTime.FormatApproximate(), destinationText)
}

func (r restartReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("task", int(r.task)), sim.NewIntField("worker", int(r.oldWorker)),
		sim.NewIntField("new_worker", int(r.newWorker)), sim.NewTimeField("lost_time", r.lostTime),
	}
}
