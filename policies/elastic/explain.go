package elastic

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/format"
	"schedlab/sim/view"
)

// The names of the job properties. They are released JSON keys of why --json.
const (
	cooldownProperty   = "gap"
	growGainProperty   = "a node more"
	shrinkLossProperty = "a node less"
)

// shrinkRules describes which running jobs a policy may shrink for a waiting job.
type shrinkRules struct {
	cooldown cooldown
	sizer    batch.Sizer
	// computeMinSize returns the smallest size to which allocation may shrink.
	computeMinSize func(allocation *batch.Allocation) int
	// isProtected reports whether allocation has precedence over waitingJob.
	isProtected func(allocation *batch.Allocation, waitingJob *batch.Job) bool
	// formatProtection returns the singular and the plural predicate of the clause about protected jobs.
	formatProtection func(waitingJob *batch.Job) (singular, plural string)
}

func (r *shrinkRules) countSurplusNodes(allocation *batch.Allocation) int {
	return allocation.Size() - r.computeMinSize(allocation)
}

// dryRunState is the state at the beginning of a dry run, which is shared by all its shortageReasons.
type dryRunState struct {
	rules                 shrinkRules
	now                   sim.Time
	freeCount             int
	hasAdvanceReservation bool
	// allocations is sorted by the end of the cooldown.
	allocations []*batch.Allocation
}

// explainCooldowns extends the reasons of the jobs with insufficient nodes, and adds the selected job's cooldown
// property.
func explainCooldowns(pass *batch.Pass, rules shrinkRules) {
	if rules.cooldown == infiniteCooldown {
		return
	}
	sharedState := &dryRunState{
		rules:                 rules,
		now:                   pass.Now(),
		freeCount:             pass.CountFreeNodes(),
		hasAdvanceReservation: pass.Resizer().HasPendingAdvanceReservation(),
		allocations: slices.SortedFunc(pass.Allocations(), func(a, b *batch.Allocation) int {
			return cmp.Or(
				cmp.Compare(rules.cooldown.computeResizableTime(a), rules.cooldown.computeResizableTime(b)),
				a.Job.Index()-b.Job.Index())
		}),
	}
	explainer := pass.Explainer()
	if slices.ContainsFunc(sharedState.allocations, isElastic) {
		explainer.ExtendShortageReason(func(job *batch.Job, shortage sim.Reason) sim.Reason {
			return shortageReason{shortage: shortage, job: job, state: sharedState}
		})
	}
	for _, allocation := range sharedState.allocations {
		if allocation.Job.ID() == explainer.SelectedID() && isElastic(allocation) {
			cooldownText := sharedState.formatCooldown(allocation, pass.Clock())
			explainer.AddDetails([]view.Property{{Name: cooldownProperty, Value: cooldownText}})
		}
	}
}

func (s *dryRunState) isInCooldown(allocation *batch.Allocation) bool {
	return s.rules.cooldown.computeResizableTime(allocation) > s.now
}

// computeCooldownEnd returns the displayed end of the cooldown, which omits the 1 µs minimum of cooldown.computeEnd.
func (s *dryRunState) computeCooldownEnd(allocation *batch.Allocation) sim.Time {
	return getCooldownStart(allocation) + sim.Time(s.rules.cooldown)
}

func (s *dryRunState) formatCooldown(allocation *batch.Allocation, clock sim.Clock) string {
	endText := clock.Format(s.computeCooldownEnd(allocation))
	if s.isInCooldown(allocation) {
		remainingTime := s.rules.cooldown.computeResizableTime(allocation) - s.now
		return "ends " + endText + ", in " + remainingTime.FormatApproximate()
	}
	return "ended " + endText
}

func (s *priorityPolicy) explainState(pass *batch.Pass) {
	explainCooldowns(pass, shrinkRules{
		cooldown:       s.runningTracker.cooldown,
		sizer:          s,
		computeMinSize: func(allocation *batch.Allocation) int { return allocation.Job.MinNodes() },
		isProtected: func(allocation *batch.Allocation, waitingJob *batch.Job) bool {
			return allocation.Job.Priority() >= waitingJob.Priority()
		},
		formatProtection: func(waitingJob *batch.Job) (singular, plural string) {
			comparisonText := " no lower priority than its " + format.FormatNumber(waitingJob.Priority())
			return "has" + comparisonText, "have" + comparisonText
		},
	})
}

func (g *marginalGainPolicy) explainState(pass *batch.Pass) {
	now, startBoost := g.auction.now, g.auction.computeStartBoost(&g.queue)
	bidByAllocation := map[*batch.Allocation]bid{}
	for allocation := range pass.Allocations() {
		if isElastic(allocation) {
			bidByAllocation[allocation] = g.auction.computeBid(allocation)
		}
	}
	explainCooldowns(pass, shrinkRules{
		cooldown: g.runningTracker.cooldown,
		sizer:    g,
		computeMinSize: func(allocation *batch.Allocation) int {
			return max(bidByAllocation[allocation].minSize, allocation.Job.MinNodes())
		},
		isProtected: func(allocation *batch.Allocation, waitingJob *batch.Job) bool {
			jobBid := bidByAllocation[allocation]
			startGain := startBoost * g.computeQueuePriority(waitingJob)
			return transferGainRatio*jobBid.shrinkLoss >= startGain*(jobBid.endTime-now)
		},
		formatProtection: func(*batch.Job) (singular, plural string) {
			return "gains more from its nodes than this job would", "gain more from their nodes than this job would"
		},
	})
	for allocation, jobBid := range bidByAllocation {
		if allocation.Job.ID() == pass.Explainer().SelectedID() {
			pass.Explainer().AddDetails(jobBid.listProperties(now))
		}
	}
}

// listProperties returns the gain and the loss per node at now, as rates per hour.
func (b *bid) listProperties(now float64) (properties []view.Property) {
	formatRate := func(marginalValue float64) string {
		return format.FormatNumber(marginalValue/(b.endTime-now)*float64(sim.Hour)) + "/h"
	}
	if b.growSize > b.size {
		properties = append(properties, view.Property{Name: growGainProperty, Value: "gains " + formatRate(b.growGain)})
	}
	if b.shrinkSize < b.size {
		lossText := "loses " + formatRate(b.shrinkLoss)
		properties = append(properties, view.Property{Name: shrinkLossProperty, Value: lossText})
	}
	return properties
}
