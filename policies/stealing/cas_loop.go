package stealing

import (
	"slices"

	"schedlab/sim"
)

// A casLoop acquires nodes from a record or releases nodes to it: one lookup, then compare-and-swap requests until a
// request commits.
type casLoop struct {
	acquisitionID
	// requestedCount is the number of nodes that the job still requires, or 0 for a release.
	requestedCount int32
	// transferCount is the number of nodes in the pending compare-and-swap.
	transferCount int32
	// releasedNodes contains the nodes of a release until it commits.
	releasedNodes sim.NodeSet
}

func (l *casLoop) isRelease() bool { return l.requestedCount == 0 }

// casQueues contains the FIFO queue of loops on each route. Only the first loop of a queue sends messages.
type casQueues map[route][]casLoop

func (q casQueues) Clone() casQueues {
	queuesCopy := make(casQueues, len(q))
	for loopRoute, loops := range q {
		queuesCopy[loopRoute] = slices.Clone(loops)
	}
	return queuesCopy
}

func (c *cluster) enqueueLoop(loopRoute route, loop casLoop) {
	loops := append(c.casQueues[loopRoute], loop)
	c.casQueues[loopRoute] = loops
	if len(loops) == 1 {
		c.sendLoopRequest(&loop, message{operation: opLookup, route: loopRoute})
	}
}

// releaseToStore enqueues one release for each record that intersects nodes, and returns the number of releases.
func (c *cluster) releaseToStore(id acquisitionID, nodes sim.NodeSet) (loopCount int) {
	for recordIndex, recordNodes := range c.store.splitByRecord(nodes) {
		c.adjustActivityCount(1)
		loopRoute := route{controllerIndex: c.findHomeController(id.job), recordIndex: recordIndex}
		c.enqueueLoop(loopRoute,
			casLoop{acquisitionID: id, releasedNodes: recordNodes, transferCount: int32(recordNodes.Len())})
		loopCount++
	}
	return loopCount
}

func (c *cluster) sendLoopRequest(loop *casLoop, request message) {
	c.logMessage(loop, request, directionRequest)
	c.network.sendRequest(request)
}

// serveRequest executes request at its store server, and returns the reply.
func (c *cluster) serveRequest(request message) message {
	targetRecord := &c.store.records[request.recordIndex]
	switch {
	case request.operation == opPublishCounts:
		c.monitor.publishedCounts = request.counts
	case request.operation == opReadCounts:
		request.counts = c.monitor.publishedCounts
	case request.operation == opCompareAndSwap && request.version == targetRecord.version:
		request.isCommitted = true
		c.commitTransfer(targetRecord, &c.casQueues[request.route][0])
	}
	request.recordHeader = targetRecord.recordHeader
	return request
}

func (c *cluster) commitTransfer(targetRecord *record, loop *casLoop) {
	if loop.isRelease() {
		targetRecord.setNodes(targetRecord.nodes.Union(loop.releasedNodes))
		loop.releasedNodes = nil
		return
	}
	acquiredSet, remainingNodes := targetRecord.nodes.Split(int(loop.transferCount))
	targetRecord.setNodes(remainingNodes)
	if jobAcquisition := c.acquisitions.findByID(loop.acquisitionID); jobAcquisition != nil {
		c.claimNodes(jobAcquisition, acquiredSet)
	} else {
		c.releaseToStore(loop.acquisitionID, acquiredSet)
	}
}

// handleCASReply advances the first loop on the route of reply.
func (c *cluster) handleCASReply(reply message) {
	loops := c.casQueues[reply.route]
	loop := &loops[0]
	c.logMessage(loop, reply, directionReply)
	if !reply.isCommitted {
		if reply.operation == opCompareAndSwap {
			c.counters.conflictCount++
		}
		if !loop.isRelease() {
			loop.transferCount = c.computeTransferCount(loop, reply.freeCount)
		}
		if loop.transferCount > 0 {
			request := message{operation: opCompareAndSwap, route: reply.route, recordHeader: reply.recordHeader}
			c.sendLoopRequest(loop, request)
			return
		}
	}
	if len(loops) == 1 {
		delete(c.casQueues, reply.route)
	} else {
		c.casQueues[reply.route] = loops[1:]
		c.sendLoopRequest(&loops[1], message{operation: opLookup, route: reply.route})
	}
	if c.config.strategy == strategyMonitored {
		latestObservation := observation{freeCount: reply.freeCount, timestamp: c.network.now}
		c.monitor.views[reply.controllerIndex].updatePartition(reply.recordIndex, latestObservation)
	}
	c.finishLoop(loop, reply.freeCount)
}

// computeTransferCount returns the number of nodes that loop acquires from a record with freeCount free nodes.
func (c *cluster) computeTransferCount(loop *casLoop, freeCount int32) int32 {
	requiresAll := c.config.strategy == strategyStrict
	if requiresAll && freeCount < loop.requestedCount || c.acquisitions.findByID(loop.acquisitionID) == nil {
		return 0
	}
	return min(loop.requestedCount, freeCount)
}

// finishLoop reports the completion of loop to its acquisition, unless the acquisition has ended.
func (c *cluster) finishLoop(loop *casLoop, freeCount int32) {
	if loop.isRelease() {
		c.adjustActivityCount(-1)
	}
	jobAcquisition := c.acquisitions.findByID(loop.acquisitionID)
	if jobAcquisition == nil {
		return
	}
	if !loop.isRelease() {
		c.finishAttempt(jobAcquisition, loop.transferCount, freeCount)
		return
	}
	jobAcquisition.pendingReleaseCount--
	if jobAcquisition.pendingReleaseCount == 0 {
		c.finishAbort(jobAcquisition)
	}
}
