package framework

import (
	"math"
	"slices"

	"schedlab/policies/placement"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
)

// A cache replicates the machine's nodes and queue, so that the cost of a pass is proportional to the changes.
type cache struct {
	cluster       *placement.Cluster
	pendingQueue  pendingQueue
	releasedNodes *releasedNodes
	cycle         cycle
	// allocationByJob maps the index of each running job to its allocation, which is nil if this pass started the job.
	allocationByJob map[int]*batch.Allocation
	// minPriority is a lower bound of the priorities of the running jobs.
	minPriority float64
	// isStale is true if the cache may differ from the machine, or depends on the time. The next pass rebuilds it.
	isStale bool
}

func newCache(pass *batch.Pass, config *Config, typicalShapes *placement.TypicalShapes) *cache {
	placer := pass.Placer()
	nodeSpecs := make([]resource.NodeSpec, pass.NodeCount())
	for nodeIndex := range nodeSpecs {
		node := placer.Node(nodeIndex)
		nodeSpecs[nodeIndex] = resource.NodeSpec{Name: node.Name(), Capacity: node.Capacity(),
			GPUModel: node.GPUModel()}
	}
	nodeCache := &cache{cluster: placement.NewCluster(nodeSpecs, typicalShapes),
		allocationByJob: map[int]*batch.Allocation{}}
	nodeCache.minPriority = math.Inf(1)
	nodeCache.releasedNodes = newReleasedNodes(nodeCache.cluster, config)
	nodeCache.cycle = newCycle(nodeCache, config, placer.ListAdvanceReservations())
	nodeCache.pendingQueue = newPendingQueue(len(nodeCache.cycle.profile.Filters) == 0)
	for allocation := range pass.Allocations() {
		nodeCache.addAllocation(allocation)
	}
	for nodeIndex := range nodeSpecs {
		node := placer.Node(nodeIndex)
		nodeCache.cluster.SetUnavailable(nodeIndex, node.IsDown())
		if node.IsAvailable() && node.Free() != nodeCache.cluster.Nodes[nodeIndex].Free {
			// The difference is allocated to a suspended job.
			nodeCache.cluster.SetFree(nodeIndex, node.Free(), node.FreeDevices())
			nodeCache.isStale = true
		}
	}
	for job := range pass.Queue() {
		nodeCache.addPendingJob(pass, job)
	}
	return nodeCache
}

// applyEvents updates c with the events since the previous pass. It returns false if c must be rebuilt instead.
func (c *cache) applyEvents(pass *batch.Pass) bool {
	events := pass.Events()
	if c.isStale || events.IsPlanInvalidated() || len(events.ResizedAllocations()) > 0 ||
		!c.cycle.updateReservations(pass.Placer().ListAdvanceReservations()) {
		return false
	}
	for _, allocation := range events.StartedAllocations() {
		if cachedAllocation, isRunning := c.allocationByJob[allocation.Job.Index()]; !isRunning ||
			cachedAllocation != nil {
			return false // The job was started by the machine, not by the policy.
		}
		c.allocationByJob[allocation.Job.Index()] = allocation
	}
	for _, departure := range events.Departures() {
		jobIndex := departure.Job.Index()
		if departure.Allocation == nil {
			c.pendingQueue.removeJob(jobIndex)
		} else if c.allocationByJob[jobIndex] == departure.Allocation {
			c.removeAllocation(departure.Allocation)
		}
	}
	for _, job := range events.ArrivedJobs() {
		if pass.IsWaiting(job) {
			c.addPendingJob(pass, job)
		}
	}
	// A job that a command has suspended retains part of its resources.
	return !slices.ContainsFunc(c.releasedNodes.nodes, func(node *placement.Node) bool {
		machineNode := pass.Placer().Node(node.Index)
		return machineNode.Free() != node.Free && machineNode.IsAvailable()
	})
}

func (c *cache) addPendingJob(pass *batch.Pass, job *batch.Job) {
	c.pendingQueue.addJob(job, len(pass.Placer().ListTypeRequests(job)) > 0,
		c.cluster.Capacity.GPUs-c.cluster.Free.GPUs)
}

// computeGPUDemand returns the GPU thousandths that the running and the pending jobs request.
func (c *cache) computeGPUDemand() int64 {
	return c.cluster.Capacity.GPUs - c.cluster.Free.GPUs + c.pendingQueue.gpuDemand
}

func newTask(job *batch.Job, startTime sim.Time) placement.Task {
	return placement.Task{Job: job, Priority: job.Priority(), Start: startTime, JobIndex: job.Index()}
}

// addAllocation binds the tasks of a running job to their nodes.
func (c *cache) addAllocation(allocation *batch.Allocation) {
	c.allocationByJob[allocation.Job.Index()] = allocation
	c.minPriority = min(c.minPriority, allocation.Job.Priority())
	task, jobPlacement := newTask(allocation.Job, allocation.StartTime()), allocation.Placement()
	if jobPlacement == nil {
		for nodeIndex := range allocation.Nodes().All() {
			c.cluster.AddTask(nodeIndex, occupyNode(task, &c.cluster.Nodes[nodeIndex]))
		}
		return
	}
	for _, share := range jobPlacement.Shares {
		taskCount, remainingDevices := int64(max(share.Tasks, 1)), share.Devices
		for _, kind := range resource.Kinds {
			task.Amount = task.Amount.WithAmount(kind, share.Amount.GetAmount(kind)/taskCount)
		}
		for range taskCount {
			task.Devices, remainingDevices = splitDevices(remainingDevices, share.Devices.Len()/int(taskCount))
			c.cluster.AddTask(int(share.Node), task)
		}
	}
}

// occupyNode returns task with its Amount and Devices set to the capacity of node.
func occupyNode(task placement.Task, node *placement.Node) placement.Task {
	task.Amount = node.Capacity
	task.Devices = resource.NewDeviceRange(node.CountDevices())
	task.IsExclusive = true
	return task
}

// splitDevices returns the first deviceCount elements of devices, and the remaining devices.
func splitDevices(devices resource.DeviceSet, deviceCount int) (leadingDevices, remainingDevices resource.DeviceSet) {
	remainingDevices = devices
	for range deviceCount {
		remainingDevices &= remainingDevices - 1
	}
	return devices &^ remainingDevices, remainingDevices
}

func (c *cache) removeAllocation(allocation *batch.Allocation) {
	delete(c.allocationByJob, allocation.Job.Index())
	for nodeIndex := range allocation.Nodes().All() {
		c.cluster.RemoveJob(nodeIndex, allocation.Job.Index())
		c.releasedNodes.addNode(nodeIndex)
	}
}
