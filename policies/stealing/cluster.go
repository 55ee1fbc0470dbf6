package stealing

import (
	"schedlab/sim"
	"schedlab/sim/batch"
)

// A cluster implements steal-random, steal-monitored and steal-strict. Its methods implement the protocol, and its
// state consists of components that each have a Clone method.
type cluster struct {
	config       clusterConfig
	counters     protocolCounters
	network      network
	store        store
	casQueues    casQueues
	controllers  []controller
	acquisitions acquisitionTable
	parking      parkingList
	monitor      monitor
	// pass is non-nil only during Pass.
	pass *batch.Pass
}

// A controller schedules the jobs of one partition.
type controller struct {
	queues           controllerQueues
	acquisitionCount int
	// intakeTimer is the time of the last intakeFinished event that was scheduled for the controller.
	intakeTimer sim.Time
}

// Clone implements sim.Policy.
func (c *cluster) Clone() sim.Policy {
	clusterCopy := &cluster{
		config:       c.config,
		counters:     c.counters,
		network:      c.network.Clone(),
		store:        c.store.Clone(),
		casQueues:    c.casQueues.Clone(),
		controllers:  make([]controller, len(c.controllers)),
		acquisitions: c.acquisitions.Clone(),
		monitor:      c.monitor.Clone(),
	}
	for i, sourceController := range c.controllers {
		clusterCopy.controllers[i] = sourceController
		clusterCopy.controllers[i].queues = sourceController.queues.Clone()
	}
	clusterCopy.parking = c.parking.Clone(&clusterCopy.acquisitions)
	return clusterCopy
}

// ValidateFeature implements batch.FeatureValidator.
func (*cluster) ValidateFeature(feature batch.Feature) error { return validateFeature(feature) }

// Metrics implements batch.MetricsProvider.
func (c *cluster) Metrics() sim.Metrics { return c.counters.buildMetrics(c.network.messageCount) }

// Pass implements batch.Policy.
func (c *cluster) Pass(pass *batch.Pass) error {
	now := pass.Now()
	c.pass = pass
	c.network.now = now
	c.counters.advanceTo(now)
	if requiresReset(pass) {
		c.resetState()
	} else {
		c.handleDepartures()
	}
	for _, job := range listIntakeJobs(pass) {
		homeIndex := c.findHomeController(job)
		c.controllers[homeIndex].queues.enqueueIntake(job, now, c.config.costs)
		c.admitJobs(homeIndex)
	}
	events := &c.network.events
	c.unparkEligible()
	for events.NextTime() <= now {
		c.handleEvent(events.Pop())
		c.unparkEligible()
	}
	if events.Len() > 0 {
		pass.ScheduleWakeup(events.NextTime())
	}
	// Parking guarantees that the oldest job starts after a finite number of passes, so no idle pass limit applies.
	pass.Claimer().ResetIdlePassCount()
	if pass.Explainer().IsDryRun() {
		newClusterExplainer(c, pass).explainState()
	}
	c.pass = nil
	return nil
}

// resetState discards all acquisitions and messages, and initializes the store with the idle nodes.
func (c *cluster) resetState() {
	pass := c.pass
	if !pass.Events().IsFirstPass() {
		pass.Explainer().LogNote(nil, resetNote)
	}
	c.counters.heldNodeCount = 0
	c.network.events = sim.EventQueue[event]{}
	c.store = newStore(&c.config, pass.NodeCount(), pass.Claimer().ListIdleNodes())
	c.casQueues = casQueues{}
	c.controllers = make([]controller, c.config.partitionCount)
	c.acquisitions.acquisitionByJob = map[*batch.Job]*acquisition{}
	c.parking = parkingList{capacity: pass.CountFreeNodes()}
	c.monitor = newMonitor(&c.config)
}

// handleDepartures releases the nodes of the jobs that have ended or were removed from the queue.
func (c *cluster) handleDepartures() {
	if withdrawnJobs := collectWithdrawnJobs(c.pass); withdrawnJobs != nil {
		for i := range c.controllers {
			c.controllers[i].queues.removeJobs(withdrawnJobs)
		}
	}
	for _, departure := range c.pass.Events().Departures() {
		if allocation := departure.Allocation; allocation != nil {
			c.parking.addCapacity(allocation.Size())
			c.releaseToStore(acquisitionID{job: departure.Job}, allocation.Nodes())
		} else if jobAcquisition := c.acquisitions.acquisitionByJob[departure.Job]; jobAcquisition != nil {
			c.cancelAcquisition(jobAcquisition)
		}
	}
}

func (c *cluster) handleEvent(dueEvent event) {
	if dueEvent.message.isMonitoring() && !c.monitor.isEpochActive(dueEvent.message.epoch, c.network.now) {
		return
	}
	switch dueEvent.kind {
	case intakeFinished:
		c.admitJobs(dueEvent.message.controllerIndex)
	case retryTimerExpired:
		if jobAcquisition := c.acquisitions.findByID(dueEvent.acquisitionID); jobAcquisition != nil {
			c.beginAttempt(jobAcquisition)
		}
	case launchFinished:
		if jobAcquisition := c.acquisitions.findByID(dueEvent.acquisitionID); jobAcquisition != nil {
			c.startJob(jobAcquisition)
		}
	case monitorTimerExpired:
		c.monitor.requestCounts(&c.network)
	case pollTimerExpired:
		c.network.sendRequest(dueEvent.message)
	case requestArrived:
		completionTime := c.store.enqueueRequest(dueEvent.message.recordIndex, c.network.now)
		c.network.events.Add(completionTime, event{kind: requestServed, message: dueEvent.message})
	case requestServed:
		c.network.sendReply(c.serveRequest(dueEvent.message))
	case replyArrived:
		if dueEvent.message.isMonitoring() {
			c.monitor.handleReply(dueEvent.message, &c.network)
		} else {
			c.handleCASReply(dueEvent.message)
		}
	}
}

// findHomeController returns the controller of job. Jobs are assigned round-robin.
func (c *cluster) findHomeController(job *batch.Job) int32 {
	return int32(job.Index() % c.config.partitionCount)
}

// adjustActivityCount adds countDelta to the number of releases and unparked acquisitions. The monitor is active while
// that number is positive.
func (c *cluster) adjustActivityCount(countDelta int) {
	if c.config.strategy == strategyMonitored {
		c.monitor.adjustActivityCount(countDelta, &c.network, &c.store)
	}
}
