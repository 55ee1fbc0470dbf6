package stealing

import (
	"slices"

	"schedlab/sim"
)

// This file implements the state transitions of an acquisition.

// admitJobs begins acquisitions for the pending jobs of controllerIndex, up to config.maxAcquisitions.
func (c *cluster) admitJobs(controllerIndex int32) {
	homeController := &c.controllers[controllerIndex]
	for homeController.acquisitionCount < c.config.maxAcquisitions && len(homeController.queues.pendingJobs) > 0 {
		headJob := homeController.queues.pendingJobs[0]
		if headJob.intakeEnd > c.network.now {
			if homeController.intakeTimer != headJob.intakeEnd {
				homeController.intakeTimer = headJob.intakeEnd
				timer := event{kind: intakeFinished, message: message{route: route{controllerIndex: controllerIndex}}}
				c.network.events.Add(headJob.intakeEnd, timer)
			}
			return
		}
		homeController.queues.pendingJobs = homeController.queues.pendingJobs[1:]
		homeController.acquisitionCount++
		jobAcquisition := c.acquisitions.addJob(headJob.job, c.network.now)
		c.parking.addAcquisition(jobAcquisition)
		c.adjustActivityCount(1)
		c.beginAttempt(jobAcquisition)
	}
}

func (c *cluster) beginAttempt(jobAcquisition *acquisition) {
	homeIndex := c.findHomeController(jobAcquisition.job)
	missingCount := int32(jobAcquisition.job.Nodes() - jobAcquisition.heldCount)
	switch {
	case c.config.strategy == strategyStrict:
		jobAcquisition.currentAttempt = attempt{}
	case !jobAcquisition.isRetrying():
		jobAcquisition.currentAttempt = attempt{recordIndex: homeIndex}
	case c.config.strategy == strategyRandom:
		jobAcquisition.currentAttempt = attempt{recordIndex: int32(c.network.rng.IntN(c.config.partitionCount))}
	default:
		jobAcquisition.currentAttempt = c.monitor.views[homeIndex].selectPartition(missingCount, c.network.now,
			&c.network.rng)
	}
	jobAcquisition.phase = phaseRequesting
	if jobAcquisition.currentAttempt.recordIndex == noRecord {
		c.finishAttempt(jobAcquisition, 0, 0)
		return
	}
	c.counters.lookupCount++
	c.logAttempt(jobAcquisition)
	loopRoute := route{controllerIndex: homeIndex, recordIndex: jobAcquisition.currentAttempt.recordIndex}
	c.enqueueLoop(loopRoute, casLoop{acquisitionID: jobAcquisition.acquisitionID, requestedCount: missingCount})
}

func (c *cluster) claimNodes(jobAcquisition *acquisition, nodes sim.NodeSet) {
	nodes = slices.Clone(nodes) // A subslice would retain the record's whole backing array.
	jobAcquisition.heldNodes = &acquiredNodes{nodes: nodes, previousElement: jobAcquisition.heldNodes}
	jobAcquisition.heldCount += nodes.Len()
	c.counters.heldNodeCount += nodes.Len()
	c.pass.Claimer().ClaimNodes(jobAcquisition.job, nodes)
}

// detachHeldNodes removes all held nodes from jobAcquisition, and returns them.
func (c *cluster) detachHeldNodes(jobAcquisition *acquisition) sim.NodeSet {
	var ranges []sim.Range
	for element := jobAcquisition.heldNodes; element != nil; element = element.previousElement {
		ranges = append(ranges, element.nodes...)
	}
	c.counters.heldNodeCount -= jobAcquisition.heldCount
	jobAcquisition.heldNodes, jobAcquisition.heldCount = nil, 0
	return sim.MergeRanges(ranges)
}

// finishAttempt records that the current attempt acquired acquiredCount nodes, and that remainingCount nodes remain in
// the record.
func (c *cluster) finishAttempt(jobAcquisition *acquisition, acquiredCount, remainingCount int32) {
	wasHomeAttempt := !jobAcquisition.isRetrying() && c.config.strategy != strategyStrict
	jobAcquisition.currentAttempt.acquiredCount = acquiredCount
	jobAcquisition.currentAttempt.remainingCount = remainingCount
	jobAcquisition.currentAttempt.isFinished = true
	jobAcquisition.previousAttempt = jobAcquisition.currentAttempt
	if acquiredCount > 0 {
		jobAcquisition.failureCount = 0
	} else if jobAcquisition.previousAttempt.recordIndex != noRecord {
		c.counters.emptyLookupCount++
	}
	switch {
	case jobAcquisition.heldCount == jobAcquisition.job.Nodes():
		c.beginLaunch(jobAcquisition)
	case acquiredCount > 0 || wasHomeAttempt:
		c.beginAttempt(jobAcquisition)
	default:
		c.handleFailure(jobAcquisition)
	}
}

// handleFailure schedules a retry or, at config.maxFailures consecutive failures, aborts.
func (c *cluster) handleFailure(jobAcquisition *acquisition) {
	jobAcquisition.failureCount++
	if jobAcquisition.failureCount < c.config.maxFailures || jobAcquisition.abortCount >= c.config.maxAborts &&
		c.parking.isEligible(jobAcquisition) {
		c.scheduleRetry(jobAcquisition)
		return
	}
	jobAcquisition.phase = phaseReleasing
	jobAcquisition.abortCount++
	c.logStatus(jobAcquisition)
	if jobAcquisition.heldCount == 0 {
		c.finishAbort(jobAcquisition)
		return
	}
	c.counters.rollbackCount++
	c.pass.Claimer().ReleaseClaim(jobAcquisition.job)
	jobAcquisition.pendingReleaseCount = c.releaseToStore(jobAcquisition.acquisitionID,
		c.detachHeldNodes(jobAcquisition))
}

// finishAbort parks jobAcquisition or schedules its retry, after all its nodes have been released to the store.
func (c *cluster) finishAbort(jobAcquisition *acquisition) {
	jobAcquisition.failureCount = 0
	jobAcquisition.previousAttempt = attempt{}
	if jobAcquisition.abortCount < c.config.maxAborts || c.parking.isEligible(jobAcquisition) {
		c.scheduleRetry(jobAcquisition)
		return
	}
	jobAcquisition.phase = phaseParked
	c.parking.parkedCount++
	c.adjustActivityCount(-1)
	c.logStatus(jobAcquisition)
}

// unparkEligible schedules a retry for each parked acquisition that has become eligible.
func (c *cluster) unparkEligible() {
	parking := &c.parking
	if parking.parkedCount == 0 || parking.isUnparkComplete {
		return
	}
	parking.isUnparkComplete = true
	for _, jobAcquisition := range parking.acquisitions {
		if jobAcquisition.phase == phaseParked && parking.isEligible(jobAcquisition) {
			parking.parkedCount--
			c.adjustActivityCount(1)
			c.scheduleRetry(jobAcquisition)
		}
	}
}

func (c *cluster) scheduleRetry(jobAcquisition *acquisition) {
	jobAcquisition.phase = phaseSleeping
	jobAcquisition.retryTime = c.network.sampleWakeupTime(c.config.retryDelay)
	c.logStatus(jobAcquisition)
	c.network.events.Add(jobAcquisition.retryTime,
		event{kind: retryTimerExpired, acquisitionID: jobAcquisition.acquisitionID})
}

func (c *cluster) beginLaunch(jobAcquisition *acquisition) {
	c.parking.addCapacity(-jobAcquisition.heldCount)
	c.releaseAcquisitionSlot(jobAcquisition)
	jobAcquisition.phase = phaseLaunching
	jobAcquisition.launch = c.controllers[c.findHomeController(jobAcquisition.job)].queues.enqueueLaunch(
		jobAcquisition.job, c.network.now, c.config.costs)
	c.logStatus(jobAcquisition)
	c.network.events.Add(jobAcquisition.launch.endTime,
		event{kind: launchFinished, acquisitionID: jobAcquisition.acquisitionID})
}

// releaseAcquisitionSlot stops counting jobAcquisition against config.maxAcquisitions, and admits the next pending job.
func (c *cluster) releaseAcquisitionSlot(jobAcquisition *acquisition) {
	if jobAcquisition.phase == phaseParked {
		c.parking.parkedCount--
	} else {
		c.adjustActivityCount(-1)
	}
	c.parking.removeAcquisition(jobAcquisition)
	homeIndex := c.findHomeController(jobAcquisition.job)
	c.controllers[homeIndex].acquisitionCount--
	c.admitJobs(homeIndex)
}

func (c *cluster) startJob(jobAcquisition *acquisition) {
	delete(c.acquisitions.acquisitionByJob, jobAcquisition.job)
	nodes := c.detachHeldNodes(jobAcquisition)
	var stolenNodes sim.NodeSet
	var reason sim.Reason
	if c.pass.Explainer().IsObserved() {
		homeIndex := c.findHomeController(jobAcquisition.job)
		if c.config.strategy != strategyStrict {
			stolenNodes = nodes.Subtract(sim.NodeSet{c.store.computeNodeRange(homeIndex)})
		}
		reason = acquiredStartReason{
			controllerIndex: homeIndex,
			nodeCount:       jobAcquisition.job.Nodes(),
			stolenCount:     stolenNodes.Len(),
			abortCount:      jobAcquisition.abortCount,
			launchDuration:  jobAcquisition.launch.duration(),
			totalDuration:   c.network.now - jobAcquisition.beginTime,
		}
	}
	c.pass.Claimer().StartOnClaimedNodes(jobAcquisition.job, stolenNodes, reason)
}

// cancelAcquisition ends the acquisition of a job that was removed from the queue. The machine has already released its
// claim.
func (c *cluster) cancelAcquisition(jobAcquisition *acquisition) {
	delete(c.acquisitions.acquisitionByJob, jobAcquisition.job)
	if jobAcquisition.phase == phaseLaunching {
		c.parking.addCapacity(jobAcquisition.heldCount)
	} else {
		c.releaseAcquisitionSlot(jobAcquisition)
	}
	c.releaseToStore(jobAcquisition.acquisitionID, c.detachHeldNodes(jobAcquisition))
}
