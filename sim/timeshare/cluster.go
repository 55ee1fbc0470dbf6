package timeshare

import (
	"slices"

	"schedlab/sim"
)

// A cluster executes the processes of the running jobs: it contains the nodes, their timers and the network. A node
// remains in one CPUState between two of its events, so spinning generates no events. Code that modifies a node first
// calls markDirty, which advances the node to the current time. After all changes at that time, dispatchNode selects
// the node's next state and sets its timer.
type cluster struct {
	// core points to the sim.Core of the enclosing Machine.
	core  *sim.Core
	costs Costs
	hooks Hooks

	nodes     []node
	occupancy NodeOccupancy
	timers    timerTree
	network   network
	// laneRanges contains a one-node range for each node. Spans share it, so emitting a span does not allocate.
	laneRanges sim.NodeSet
	accounting cpuAccounting
	footprint  footprint

	// dirtyNodeIDs, finishedJobs and policyErr are empty between steps.
	dirtyNodeIDs []int
	finishedJobs []*runningJob
	// policyErr is a *sim.PolicyError, caused by starvation or a panic in a tick hook, that stops the run.
	policyErr error
}

func newCluster(core *sim.Core, config Config) cluster {
	emptyCluster := cluster{
		core:       core,
		costs:      config.Costs,
		nodes:      make([]node, config.NodeCount),
		occupancy:  newNodeOccupancy(config),
		timers:     newTimerTree(config.NodeCount),
		laneRanges: make(sim.NodeSet, config.NodeCount),
	}
	emptyCluster.accounting.nodeCountByState[CPUIdle] = config.NodeCount
	rng := sim.NewRandStream(core.Seed, "nodes")
	for nodeID := range emptyCluster.nodes {
		newNode := &emptyCluster.nodes[nodeID]
		newNode.id = nodeID
		newNode.rng = rng.Fork(uint64(nodeID))
		newNode.tick.phase = newNode.rng.Float()
		if config.NewScheduler != nil {
			seedStream := sim.NewRandStream(core.Seed, "scheduler")
			seedStream = seedStream.Fork(uint64(nodeID))
			newNode.scheduler = &localScheduler{queue: config.NewScheduler(seedStream.Uint64())}
		}
		emptyCluster.laneRanges[nodeID] = sim.Range{Lo: int32(nodeID), Hi: int32(nodeID) + 1}
	}
	return emptyCluster
}

// Clone returns an independent copy for the machine clone that owns core and jobs.
func (c *cluster) Clone(core *sim.Core, jobs *jobTable) cluster {
	clusterCopy := *c
	clusterCopy.core = core
	clusterCopy.nodes = slices.Clone(c.nodes)
	clusterCopy.occupancy = c.occupancy.Clone()
	clusterCopy.timers = slices.Clone(c.timers)
	clusterCopy.network = c.network.Clone(jobs)
	clusterCopy.dirtyNodeIDs = nil
	clusterCopy.finishedJobs = nil
	for i := range clusterCopy.nodes {
		node := &clusterCopy.nodes[i]
		node.runningProcess = jobs.mapProcess(node.runningProcess)
		node.loadedProcess = jobs.mapProcess(node.loadedProcess)
		node.runQueue = jobs.mapProcesses(node.runQueue)
		node.ioQueue = jobs.mapProcesses(node.ioQueue)
		node.scheduler = node.scheduler.Clone(jobs)
	}
	return clusterCopy
}

func (c *cluster) getNextEventTime() sim.Time {
	return min(c.timers.earliestDeadline(), c.network.getNextDeliveryTime())
}

// processDueEvents handles the node timers and message deliveries that are due at now.
func (c *cluster) processDueEvents(now sim.Time) {
	for c.timers.earliestDeadline() <= now {
		nodeID := c.timers.findEarliestNode()
		c.timers.setDeadline(nodeID, sim.Never)
		c.markDirty(&c.nodes[nodeID])
	}
	for c.network.getNextDeliveryTime() <= now {
		c.deliverMessage(c.network.popMessage())
	}
}

func (c *cluster) dispatchDirtyNodes() {
	for _, nodeID := range c.dirtyNodeIDs {
		c.dispatchNode(&c.nodes[nodeID])
	}
	c.dirtyNodeIDs = c.dirtyNodeIDs[:0]
}

func (c *cluster) markAllDirty() {
	for i := range c.nodes {
		c.markDirty(&c.nodes[i])
	}
}

// addJob enqueues each process of job on its node.
func (c *cluster) addJob(job *runningJob) {
	c.footprint.addJob(job.Job, +1)
	for i := range job.processes {
		process := &job.processes[i]
		node := &c.nodes[process.nodeID]
		c.markDirty(node)
		node.enqueueAtRandomIndex(process)
		load := c.occupancy.adjustLoad(node.id, +1)
		if load == 1 {
			node.timeSlice.initialLength = 1 + sim.Time(node.rng.Float()*float64(c.costs.Quantum))
		}
	}
}

// removeJob removes the processes and messages of job. isInterrupted marks the job's open spans as interrupted.
func (c *cluster) removeJob(job *runningJob, isInterrupted bool) {
	c.footprint.addJob(job.Job, -1)
	for i := range job.processes {
		process := &job.processes[i]
		node := &c.nodes[process.nodeID]
		c.markDirty(node)
		node.descheduleProcess(process)
		node.ioQueue = removeElement(node.ioQueue, process)
		if node.loadedProcess == process {
			node.loadedProcess = nil
		}
		load := c.occupancy.adjustLoad(node.id, -1)
		if load == 0 {
			node.pendingInterruptTime = 0
			node.pendingSwitchTime = 0
		}
		if node.openSpan.job == &job.Job.spec {
			c.closeSpan(node, isInterrupted)
		}
	}
	if job.unfinishedCount > 0 {
		c.network.dropJobMessages(job)
	}
}

// setRunnable resumes or suspends all processes of job.
func (c *cluster) setRunnable(job *runningJob, isRunnable bool) {
	if job.isSuspended != isRunnable {
		return
	}
	for i := range job.processes {
		c.markDirty(&c.nodes[job.processes[i].nodeID])
	}
	job.isSuspended = !isRunnable
	for i := range job.processes {
		if process := &job.processes[i]; process.isRunnable() {
			c.nodes[process.nodeID].enqueueAtRandomIndex(process)
		} else {
			c.nodes[process.nodeID].descheduleProcess(process)
		}
	}
}

// restartSpinTimeouts resets the remainingTime of every spinning process to hooks.Wait.SpinTimeout.
func (c *cluster) restartSpinTimeouts() {
	for i := range c.nodes {
		if process := c.nodes[i].runningProcess; process != nil && process.phase == phaseAwaitMessage {
			process.remainingTime = c.hooks.Wait.SpinTimeout
		}
	}
}
