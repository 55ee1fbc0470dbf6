package elastic

import (
	"math"
	"sort"

	"schedlab/sim/batch"
)

const (
	// transferGainRatio is the minimum ratio of the receiver's gain to the donor's loss. It accounts for the two
	// pauses and the two cooldowns that a transfer causes.
	transferGainRatio = 2
	// startBidFactor multiplies a waiting job's bid, because a start causes no resize pause and ends the job's wait.
	startBidFactor = 2
	// minSavingFraction is the fraction of a cooldown that growth must save, in addition to its pause.
	minSavingFraction = 0.2
)

// A bid is the value of a node to a job: its priority, times the change in 1 / (remaining time) per node.
// Times are in microseconds.
type bid struct {
	// growGain and shrinkLoss are the marginal values of adding and of removing one node, multiplied by the time until
	// endTime, so they remain valid while the job's size is unchanged.
	growGain, shrinkLoss float64
	endTime              float64
	// growSize and shrinkSize are the target sizes of the optimal steps from size. shrinkSize is at least minSize.
	size, growSize, shrinkSize, minSize int
	// totalRuntime is the runtime of the whole job at its size when the bid was created.
	totalRuntime float64
	job          *batch.Job
	// isModified is true if the bidder is in auction.modifiedBidders.
	isModified bool
}

// A bidder is a resizable job or, if its allocation is nil, a job that is about to start.
type bidder = trackedJob[bid]

// An auction transfers nodes, one step at a time, from the job with the lowest loss to the job with the highest gain.
type auction struct {
	errorModel curveErrorModel
	// timeOffset, one cooldown, is added to every remaining time, so that the bid of a job near its end is bounded.
	timeOffset float64
	pass       *batch.Pass
	now        float64
	// freeCount is negative while the starting jobs require more nodes than are free.
	freeCount        int
	resizableBidders []bidder
	startingBidders  []bidder
	// modifiedBidders lists the elements of resizableBidders whose bids changed in this round.
	modifiedBidders []*bidder
}

func (a *auction) beginRound(pass *batch.Pass) {
	a.pass = pass
	a.now = float64(pass.Now())
	a.freeCount = pass.CountFreeNodes()
	a.startingBidders = a.startingBidders[:0]
	a.modifiedBidders = a.modifiedBidders[:0]
}

func (a *auction) computeBid(allocation *batch.Allocation) bid {
	job := allocation.Job
	resumeTime := max(a.pass.Now(), allocation.ResumeTime())
	jobBid := bid{
		job:          job,
		minSize:      a.findMinSizeWithinLimit(allocation),
		totalRuntime: computePositiveRuntime(job.Curve(), allocation.Size()),
	}
	jobBid.endTime = float64(resumeTime) + allocation.RemainingFraction(resumeTime)*jobBid.totalRuntime + a.timeOffset
	a.setBidSize(&jobBid, allocation.Size())
	return jobBid
}

// findMinSizeWithinLimit returns the smallest size at which allocation would end within its time limit.
func (a *auction) findMinSizeWithinLimit(allocation *batch.Allocation) int {
	job := allocation.Job
	if job.FixedLimit() == 0 || allocation.Size() == job.MinNodes() {
		return job.MinNodes()
	}
	curve := a.errorModel.estimateCurve(job)
	availableTime := float64(allocation.PlannedEnd() - a.pass.Resizer().ComputeResumeTime(allocation))
	remainingFraction := allocation.RemainingFraction(a.pass.Now())
	return job.MinNodes() + sort.Search(allocation.Size()-job.MinNodes(), func(i int) bool {
		return remainingFraction*curve.computeRuntime(job.MinNodes()+i) < availableTime
	})
}

// admitJob allocates entry.minSize nodes to entry, shrinking other jobs if necessary, and adds it to startingBidders.
func (a *auction) admitJob(entry queueEntry) {
	jobBid := bid{job: entry.job, size: entry.minSize, minSize: entry.minSize, shrinkLoss: math.Inf(1)}
	if entry.minSize < entry.job.MaxNodes() {
		jobBid.totalRuntime = computePositiveRuntime(entry.job.Curve(), entry.minSize)
		jobBid.endTime = a.now + jobBid.totalRuntime + a.timeOffset
		a.setBidSize(&jobBid, entry.minSize)
	}
	a.startingBidders = append(a.startingBidders, bidder{priorityKey: entry.priorityKey, state: jobBid})
	a.freeCount -= entry.minSize
	for a.freeCount < 0 {
		donor := a.findMinLossDonor(math.Inf(1), nil)
		a.resizeBidder(donor, -min(donor.state.size-donor.state.shrinkSize, -a.freeCount))
	}
}

// computeWeight returns the priority of job, with a positive minimum so that unused nodes are allocated to a job of
// priority 0.
func computeWeight(job *batch.Job) float64 { return max(job.Priority(), 1e-9) }

// setBidSize sets jobBid.size to size, and recomputes the optimal growth and shrink steps.
func (a *auction) setBidSize(jobBid *bid, size int) {
	scale := computeWeight(jobBid.job) * jobBid.totalRuntime
	growStep, shrinkStep := a.errorModel.estimateCurve(jobBid.job).findBestSteps(size, jobBid.minSize)
	jobBid.size = size
	jobBid.growSize, jobBid.growGain = growStep.size, scale*growStep.slope
	jobBid.shrinkSize, jobBid.shrinkLoss = shrinkStep.size, scale*shrinkStep.slope
}

// countReclaimableNodes returns the number of nodes that the resizable jobs with a loss below maxLoss can release.
func (a *auction) countReclaimableNodes(maxLoss float64) (nodeCount int) {
	for i := range a.resizableBidders {
		if jobBid := &a.resizableBidders[i].state; jobBid.shrinkLoss < maxLoss*(jobBid.endTime-a.now) {
			nodeCount += jobBid.size - jobBid.minSize
		}
	}
	return nodeCount
}

// computeStartBoost returns the multiplier of the waiting jobs' bids. It increases with the backlog, because growth
// uses nodes less efficiently than a start, and the queue would otherwise grow without bound.
func (a *auction) computeStartBoost(queue *waitQueue) float64 {
	return startBidFactor * (1 + float64(queue.totalMinSize)/float64(a.pass.NodeCount()))
}

// allocateNodes repeatedly grants the highest bid, of a waiting or a running job, until no bid can be granted.
func (a *auction) allocateNodes(queue *waitQueue) {
	startBoost := a.computeStartBoost(queue)
	receiver, gain := a.findHighestBidder()
	for maxNodes := math.MaxInt; ; {
		entry, hasEntry := queue.findFirstEntry(maxNodes)
		if hasEntry && startBoost*entry.priority >= gain {
			if entry.minSize > a.freeCount {
				// Later entries have no higher bid, so maxNodes is also an upper bound for their sizes.
				maxNodes = a.freeCount + a.countReclaimableNodes(startBoost*entry.priority/transferGainRatio)
				if entry.minSize > maxNodes {
					continue
				}
			}
			queue.removeEntry(entry)
			a.admitJob(entry)
		} else if receiver == nil || !a.grantBid(receiver, gain) {
			return
		}
		receiver, gain = a.findHighestBidder()
	}
}

// grantBid grows receiver by one step, or withdraws its bid if growth is not profitable.
// It returns false if no nodes are available at a loss below gain / transferGainRatio.
func (a *auction) grantBid(receiver *bidder, gain float64) bool {
	requestedCount := receiver.state.growSize - receiver.state.size
	maxGrowth := receiver.state.job.MaxNodes() - receiver.state.size
	var donor *bidder
	donatedCount := 0
	if requestedCount > a.freeCount {
		donor = a.findMinLossDonor(gain/transferGainRatio, receiver)
	}
	if donor != nil {
		donatedCount = min(donor.state.size-donor.state.shrinkSize, requestedCount-a.freeCount)
	}
	stepCount := min(requestedCount, a.freeCount+donatedCount)
	usableFreeCount := min(a.freeCount, maxGrowth)
	switch {
	case stepCount == 0:
		return false
	case a.isGrowthProfitable(receiver, stepCount):
		if donatedCount > 0 {
			a.resizeBidder(donor, -donatedCount)
		}
		a.resizeBidder(receiver, stepCount)
	case usableFreeCount > stepCount && a.isGrowthProfitable(receiver, usableFreeCount):
		a.resizeBidder(receiver, usableFreeCount)
	default:
		// The remaining work only decreases, so a bid for which no growth is profitable is not reset after the round.
		if a.isGrowthProfitable(receiver, requestedCount) || a.isGrowthProfitable(receiver, maxGrowth) {
			a.markModified(receiver)
		}
		receiver.state.growGain = 0
	}
	return true
}

// findHighestBidder returns the bidder with the highest positive gain per node, or nil.
func (a *auction) findHighestBidder() (highestBidder *bidder, maxGain float64) {
	for _, bidders := range [...][]bidder{a.startingBidders, a.resizableBidders} {
		for i := range bidders {
			if jobBid := &bidders[i].state; jobBid.growGain > maxGain*(jobBid.endTime-a.now) && jobBid.growGain > 0 {
				highestBidder, maxGain = &bidders[i], jobBid.growGain/(jobBid.endTime-a.now)
			}
		}
	}
	return highestBidder, maxGain
}

// findMinLossDonor returns the resizable job, other than excludedBidder, with the lowest loss below maxLoss, or nil.
func (a *auction) findMinLossDonor(maxLoss float64, excludedBidder *bidder) (minLossDonor *bidder) {
	for i := range a.resizableBidders {
		if jobBid := &a.resizableBidders[i].state; jobBid.shrinkLoss < maxLoss*(jobBid.endTime-a.now) &&
			&a.resizableBidders[i] != excludedBidder {
			minLossDonor, maxLoss = &a.resizableBidders[i], jobBid.shrinkLoss/(jobBid.endTime-a.now)
		}
	}
	return minLossDonor
}

// isGrowthProfitable reports whether the job of receiver would end earlier with extraCount more nodes, including the
// cost of pauses.
func (a *auction) isGrowthProfitable(receiver *bidder, extraCount int) bool {
	resizer, now, size := a.pass.Resizer(), a.pass.Now(), receiver.state.size
	curve := a.errorModel.estimateCurve(receiver.state.job)
	savedTime := curve.computeRuntime(size) - curve.computeRuntime(size+extraCount)
	switch {
	case receiver.allocation == nil:
		return savedTime > float64(resizer.ComputeStartupTime(size+extraCount)-resizer.ComputeStartupTime(size))
	case size > receiver.allocation.Size():
		return savedTime > 0
	}
	pauseDuration := resizer.ComputeResumeTime(receiver.allocation) - max(now, receiver.allocation.ResumeTime())
	return savedTime*receiver.allocation.RemainingFraction(now) > float64(pauseDuration)+minSavingFraction*a.timeOffset
}

// resizeBidder changes the size of jobBidder by sizeDelta, and disables the opposite direction, so that the round
// terminates.
func (a *auction) resizeBidder(jobBidder *bidder, sizeDelta int) {
	a.markModified(jobBidder)
	a.setBidSize(&jobBidder.state, jobBidder.state.size+sizeDelta)
	a.freeCount -= sizeDelta
	if sizeDelta > 0 {
		jobBidder.state.shrinkLoss = math.Inf(1)
	} else {
		jobBidder.state.growGain = 0
	}
}

func (a *auction) markModified(jobBidder *bidder) {
	if jobBidder.allocation != nil && !jobBidder.state.isModified {
		jobBidder.state.isModified = true
		a.modifiedBidders = append(a.modifiedBidders, jobBidder)
	}
}
