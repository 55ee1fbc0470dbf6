package backfill

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch"
)

// Conservative implements conservative backfilling: every job has a reservation, which persists between passes.
type Conservative struct {
	Placement batch.Strategy
	plan      batch.Plan
}

// Clone implements sim.Policy.
func (c *Conservative) Clone() sim.Policy {
	return &Conservative{Placement: c.Placement, plan: c.plan.Clone()}
}

// Pass implements batch.Policy.
func (c *Conservative) Pass(pass *batch.Pass) error {
	pass.Placer().SetStrategy(c.Placement)
	events := pass.Events()
	unreservedJobs := events.ArrivedJobs()
	if events.IsFirstPass() || events.IsPlanInvalidated() {
		c.plan.Clear()
		unreservedJobs = slices.Collect(pass.Queue())
	}
	c.plan.Restore(pass)
	if events.HasReleasedCapacity() {
		c.plan.Compress(pass)
	}
	if !slices.IsSortedFunc(unreservedJobs, compareByArrival) {
		unreservedJobs = slices.SortedFunc(slices.Values(unreservedJobs), compareByArrival)
	}
	for _, job := range unreservedJobs {
		c.plan.Reserve(pass, pass.Earliest(job))
	}
	nextStart := c.plan.StartDueJobs(pass)
	pass.ScheduleWakeup(nextStart)
	c.plan.Save(pass)
	return nil
}
