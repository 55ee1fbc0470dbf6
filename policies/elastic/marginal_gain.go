package elastic

import (
	"math"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch"
)

// marginalGainPolicy implements elastic-gain. It allocates nodes to the waiting or resizable jobs with the highest
// gain.
type marginalGainPolicy struct {
	queue          waitQueue
	runningTracker runningJobTracker[bid]
	auction        auction
	// pinnedBidders lists the resizable jobs that an advance reservation prevents from resizing in this pass.
	pinnedBidders []*bidder
}

func newMarginalGainPolicy(resizeCooldown cooldown, errorModel curveErrorModel) *marginalGainPolicy {
	return &marginalGainPolicy{
		runningTracker: runningJobTracker[bid]{cooldown: resizeCooldown},
		auction:        auction{errorModel: errorModel, timeOffset: float64(resizeCooldown.computeEnd(0))},
	}
}

// Clone implements sim.Policy.
func (g *marginalGainPolicy) Clone() sim.Policy {
	return &marginalGainPolicy{
		queue:          g.queue.Clone(),
		runningTracker: g.runningTracker.Clone(),
		auction:        auction{errorModel: g.auction.errorModel, timeOffset: g.auction.timeOffset},
	}
}

// Order implements batch.Orderer.
func (g *marginalGainPolicy) Order() batch.Order { return newQueueOrder(g) }

// computeQueuePriority returns the gain per node of starting job at its minimum size.
func (g *marginalGainPolicy) computeQueuePriority(job *batch.Job) float64 {
	size, runtime := g.ComputeMinSize(job), float64(job.Estimate())
	if job.Curve() != nil {
		runtime = g.auction.errorModel.estimateCurve(job).computeRuntime(size)
	}
	return computeWeight(job) / (float64(size) * (runtime + g.auction.timeOffset))
}

// ComputeMinSize implements batch.Sizer. A fixed time limit applies to the requested size, and may be too short for a
// smaller size.
func (g *marginalGainPolicy) ComputeMinSize(job *batch.Job) int {
	if job.FixedLimit() > 0 {
		return job.Nodes()
	}
	return job.MinNodes()
}

// Pass implements batch.Policy.
func (g *marginalGainPolicy) Pass(pass *batch.Pass) error {
	nodeAuction := &g.auction
	nodeAuction.beginRound(pass)
	g.runningTracker.applyEvents(pass, nodeAuction.computeBid)
	g.queue.applyEvents(pass, g)
	for _, job := range pass.Events().ArrivedJobs() {
		g.queue.addEntry(newQueueEntry(job, g))
	}
	nodeAuction.resizableBidders = g.runningTracker.resizableJobs
	if pass.Explainer().IsDryRun() {
		g.explainState(pass)
	}
	// Only an advance reservation can fail a round. The next round excludes the job that conflicts with it.
	for !pass.Resizer().RunTransaction(func() bool { return g.executeRound(pass) }) {
		g.rollBackRound()
		nodeAuction.beginRound(pass)
	}
	// The next pass removes the resized jobs from resizableJobs, so their bids require no reset.
	g.resetBids(slices.DeleteFunc(nodeAuction.modifiedBidders,
		func(jobBidder *bidder) bool { return jobBidder.state.size != jobBidder.allocation.Size() }))
	g.resetBids(g.pinnedBidders)
	g.pinnedBidders = g.pinnedBidders[:0]
	g.runningTracker.scheduleWakeup(pass)
	return nil
}

// rollBackRound requeues the starting jobs, restores the modified bids, and withdraws the bids of pinnedBidders.
func (g *marginalGainPolicy) rollBackRound() {
	for _, startingBidder := range g.auction.startingBidders {
		if startingBidder.state.job != nil {
			g.queue.addEntry(newQueueEntry(startingBidder.state.job, g))
		}
	}
	g.resetBids(g.auction.modifiedBidders)
	for _, pinnedBidder := range g.pinnedBidders {
		pinnedBidder.state.growGain = 0
		pinnedBidder.state.shrinkLoss = math.Inf(1)
		pinnedBidder.state.minSize = pinnedBidder.state.size
	}
}

func (g *marginalGainPolicy) resetBids(bidders []*bidder) {
	for _, jobBidder := range bidders {
		jobBidder.state = g.auction.computeBid(jobBidder.allocation)
	}
}

// executeRound runs the auction and applies its result. It returns false if the machine rejects a decision.
func (g *marginalGainPolicy) executeRound(pass *batch.Pass) bool {
	g.auction.allocateNodes(&g.queue)
	return g.applyShrinks(pass) && g.applyStarts(pass) && g.applyGrowth(pass)
}

func (g *marginalGainPolicy) applyShrinks(pass *batch.Pass) bool {
	for _, jobBidder := range g.auction.modifiedBidders {
		if jobBidder.state.size >= jobBidder.allocation.Size() {
			continue
		}
		if !pass.Resizer().CanResize(jobBidder.allocation, jobBidder.state.size) {
			g.pinnedBidders = append(g.pinnedBidders, jobBidder)
			return false
		}
		g.runningTracker.resizeJob(pass, jobBidder.allocation, jobBidder.state.size, g.auction.buildShrinkReason())
	}
	return true
}

func (g *marginalGainPolicy) applyStarts(pass *batch.Pass) bool {
	for i := range g.auction.startingBidders {
		jobBidder := &g.auction.startingBidders[i]
		sizedJob := pass.Resizer().FindLargestFit(jobBidder.state.job, jobBidder.state.minSize, jobBidder.state.size)
		if sizedJob == nil {
			g.queue.deferEntry(newQueueEntry(jobBidder.state.job, g))
			jobBidder.state.job = nil
			return false
		}
		startReason := buildStartReason(pass, &g.queue, sizedJob, jobBidder.priorityKey,
			g.auction.listObservedShrinks())
		g.runningTracker.startJob(pass, sizedJob, startReason)
	}
	return true
}

func (g *marginalGainPolicy) applyGrowth(pass *batch.Pass) bool {
	for _, jobBidder := range g.auction.modifiedBidders {
		if jobBidder.state.size <= jobBidder.allocation.Size() {
			continue
		}
		size := pass.Resizer().FindMaxGrowth(jobBidder.allocation, jobBidder.state.size)
		if size == jobBidder.allocation.Size() {
			g.pinnedBidders = append(g.pinnedBidders, jobBidder)
			return false
		}
		g.runningTracker.resizeJob(pass, jobBidder.allocation, size, g.auction.buildGrowthReason())
	}
	return true
}
