package framework

import (
	"cmp"
	"math"
	"slices"

	"schedlab/policies/placement"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
)

// A rankKey contains all pod properties on which a cached rank depends.
type rankKey struct {
	placement.Shape
	allowedNodes string
	// victimLimit is 0 for a score.
	victimLimit float64
}

// A cycle places the tasks of one job on the cache's cluster, and then commits the result or reverts it.
type cycle struct {
	cache  *cache
	config *Config
	// profile is config.Profile, with an additional filter while there are advance reservations.
	profile      *placement.Profile
	reservations *reservationFilter
	isCacheable  bool
	scores       placement.RankCache[rankKey, placement.Score]
	costs        placement.RankCache[rankKey, preemptionCost]
	// boundedScan is nil unless the profile uses the default score plugins.
	boundedScan *placement.BoundedScan
	selector    victimSelector
	attempt     attempt
}

// An attempt contains the uncommitted changes of a cycle.
type attempt struct {
	pod    placement.Pod
	shares []resource.Share
	// usedNodes lists the nodes of shares, if the job requires an exact node count.
	usedNodes    []int
	victims      []*batch.Allocation
	removedTasks []boundTask
	// scoreTable contains the node scores of the first task. It is built only if the pass is observed.
	scoreTable *scoreTable
}

type boundTask struct {
	nodeIndex int
	task      placement.Task
}

func newCycle(ownerCache *cache, config *Config, reservations []batch.AdvanceReservation) cycle {
	emptyCycle := cycle{cache: ownerCache, config: config, profile: new(config.Profile)}
	if len(reservations) > 0 {
		emptyCycle.reservations = &reservationFilter{reservations}
		emptyCycle.profile.Filters = append(slices.Clip(emptyCycle.profile.Filters), emptyCycle.reservations)
	}
	emptyCycle.isCacheable = emptyCycle.profile.IsCacheable()
	emptyCycle.boundedScan = placement.NewBoundedScan(emptyCycle.profile, ownerCache.cluster)
	emptyCycle.selector.profile = emptyCycle.profile
	return emptyCycle
}

// updateReservations replaces the advance reservations. It returns false if the reservation filter must be added to or
// removed from the profile.
func (c *cycle) updateReservations(reservations []batch.AdvanceReservation) bool {
	if c.reservations != nil {
		c.reservations.reservations = reservations
	}
	return (c.reservations != nil) == (len(reservations) > 0)
}

// A reservationFilter excludes the nodes of each advance reservation that a job's time limit overlaps.
type reservationFilter struct{ reservations []batch.AdvanceReservation }

func (*reservationFilter) Name() string { return "locked" }

func (f *reservationFilter) Accepts(pod *placement.Pod, node *placement.Node) bool {
	for i := range f.reservations {
		reservation := &f.reservations[i]
		if reservation.From-pod.Now < pod.Job.Estimate() && reservation.Nodes.Contains(node.Index) {
			return false
		}
	}
	return true
}

// scheduleJob starts job if all its tasks can be placed, and reports whether job started.
func (c *cycle) scheduleJob(pass *batch.Pass, job *batch.Job) bool {
	for c.placeTasks(pass, job) == job.TaskCount() {
		if c.commitAttempt(pass, job) {
			return true
		}
	}
	c.revertAttempt()
	return false
}

// placeTasks begins an attempt, places the tasks of job sequentially, and returns the number of placed tasks.
func (c *cycle) placeTasks(pass *batch.Pass, job *batch.Job) int {
	attemptState, request := &c.attempt, job.Resources()
	*attemptState = attempt{
		pod:    placement.Pod{Shape: placement.NewShape(&request), Job: job, Now: pass.Now()},
		shares: attemptState.shares[:0], usedNodes: attemptState.usedNodes[:0], victims: attemptState.victims[:0],
		removedTasks: attemptState.removedTasks[:0],
	}
	typeRequests, requiredNodeCount := pass.Placer().ListTypeRequests(job), countRequiredNodes(job)
	for taskCount := job.TaskCount(); attemptState.pod.TaskIndex < taskCount; attemptState.pod.TaskIndex++ {
		attemptState.pod.AllowedNodes = selectAllowedNodes(job, typeRequests, len(attemptState.usedNodes))
		// With an exact node count, the first tasks are placed on distinct nodes, and the remaining tasks on those
		// nodes.
		needsNewNode := len(attemptState.usedNodes) < requiredNodeCount
		if requiredNodeCount > 0 && !needsNewNode {
			attemptState.pod.AllowedNodes = c.reopenUsedNodes()
		}
		node := c.selectNode(pass.Explainer().IsObserved() && attemptState.pod.TaskIndex == 0)
		if node == nil {
			break
		}
		c.bindPod(node)
		if needsNewNode && taskCount > 1 {
			attemptState.usedNodes = append(attemptState.usedNodes, node.Index)
			c.cache.cluster.SetUnavailable(node.Index, true)
		}
	}
	for _, nodeIndex := range attemptState.usedNodes {
		c.cache.cluster.SetUnavailable(nodeIndex, false)
	}
	return attemptState.pod.TaskIndex
}

// selectAllowedNodes returns the candidates for the next node of job after usedNodeCount nodes, or nil for all nodes.
func selectAllowedNodes(job *batch.Job, typeRequests []batch.TypeRequest, usedNodeCount int) sim.NodeSet {
	for _, request := range typeRequests {
		if usedNodeCount < request.NodeCount {
			if job.AllowedNodes() == nil {
				return request.Nodes
			}
			return append(sim.NodeSet{}, request.Nodes.Intersect(job.AllowedNodes())...)
		}
		usedNodeCount -= request.NodeCount
	}
	return job.AllowedNodes()
}

// reopenUsedNodes marks the nodes of the attempt as available, and returns them.
func (c *cycle) reopenUsedNodes() sim.NodeSet {
	for _, nodeIndex := range c.attempt.usedNodes {
		c.cache.cluster.SetUnavailable(nodeIndex, false)
	}
	return listShareNodes(c.attempt.shares[:len(c.attempt.usedNodes)])
}

func listShareNodes(shares []resource.Share) sim.NodeSet {
	ranges := make([]sim.Range, len(shares))
	for i, share := range shares {
		ranges[i] = sim.Range{Lo: share.Node, Hi: share.Node + 1}
	}
	return sim.MergeRanges(ranges)
}

// selectNode returns the highest-ranked node for the attempt's pod, or nil. It removes any victims from that node.
func (c *cycle) selectNode(recordsScores bool) *placement.Node {
	pod, cluster := &c.attempt.pod, c.cache.cluster
	if pod.AllowedNodes != nil && len(pod.AllowedNodes) == 0 {
		return nil
	}
	cacheKey := rankKey{Shape: pod.Shape, allowedNodes: pod.AllowedNodes.String()}
	if node := c.findBestScoredNode(cacheKey); node != nil {
		if recordsScores {
			c.attempt.scoreTable = newScoreTable(c.profile, pod, cluster, c.scores.GetRanks(cluster, cacheKey))
		}
		return node
	}
	cacheKey.victimLimit = c.config.computeVictimLimit(pod.Job.Priority())
	if cacheKey.victimLimit <= c.cache.minPriority {
		return nil
	}
	computeCost := func(node *placement.Node) preemptionCost {
		return c.selector.selectVictims(pod, node, cacheKey.victimLimit)
	}
	var node *placement.Node
	isCached := false
	if c.isCacheable {
		node, isCached = c.costs.FindBestNode(cluster, cacheKey, math.MaxInt64, computeCost)
	}
	if !isCached {
		node = placement.FindBestNode(cluster, computeCost)
	}
	if node != nil {
		computeCost(node)
		c.removeVictims(node)
	}
	return node
}

// findBestScoredNode returns the feasible node with the highest score for the attempt's pod, whose key is key, or nil.
func (c *cycle) findBestScoredNode(cacheKey rankKey) *placement.Node {
	pod, cluster := &c.attempt.pod, c.cache.cluster
	scoreNode := func(node *placement.Node) placement.Score { return c.profile.ScoreNode(pod, node) }
	if c.isCacheable {
		// boundsPerScore is the approximate cost of updating one cached score, in node bound computations.
		const boundsPerScore = 12
		maxInterval := int64(math.MaxInt64)
		if c.boundedScan != nil {
			maxInterval = int64(len(cluster.Nodes) / boundsPerScore)
		}
		if node, isCached := c.scores.FindBestNode(cluster, cacheKey, maxInterval, scoreNode); isCached {
			return node
		}
	}
	if c.boundedScan != nil {
		return c.boundedScan.FindBestNode(pod, scoreNode)
	}
	return placement.FindBestNode(cluster, scoreNode)
}

// removeVictims removes the jobs that the selector has selected on node from all their nodes.
func (c *cycle) removeVictims(node *placement.Node) {
	attemptState := &c.attempt
	// The selector's victims point into node.Tasks, which each removal modifies.
	jobIndexes := make([]int, len(c.selector.victims))
	for i, task := range c.selector.victims {
		jobIndexes[i] = task.JobIndex
	}
	for _, jobIndex := range jobIndexes {
		// Only the diagnosis after a dry run can select a job that the same pass has started, and it commits nothing.
		nodes := sim.NewNodeRange(node.Index, node.Index+1)
		if victim := c.cache.allocationByJob[jobIndex]; victim != nil {
			attemptState.victims, nodes = append(attemptState.victims, victim), victim.Nodes()
		}
		for nodeIndex := range nodes.All() {
			for _, task := range c.cache.cluster.RemoveJob(nodeIndex, jobIndex) {
				attemptState.removedTasks = append(attemptState.removedTasks, boundTask{nodeIndex, task})
			}
		}
	}
}

func (c *cycle) bindPod(node *placement.Node) {
	pod := &c.attempt.pod
	task := newTask(pod.Job, pod.Now)
	if pod.IsExclusive {
		task = occupyNode(task, node)
	} else {
		task.Amount, task.Devices = pod.Amount, c.profile.SelectDevices(pod, node)
	}
	c.cache.cluster.AddTask(node.Index, task)
	c.cache.minPriority = min(c.cache.minPriority, task.Priority)
	share := resource.Share{Node: int32(node.Index), Tasks: 1, Amount: task.Amount, Devices: task.Devices}
	c.attempt.shares = append(c.attempt.shares, share)
}

func (c *cycle) revertAttempt() {
	for _, share := range c.attempt.shares {
		c.cache.cluster.RemoveJob(int(share.Node), c.attempt.pod.Job.Index())
	}
	for _, removedTask := range c.attempt.removedTasks {
		c.cache.cluster.AddTask(removedTask.nodeIndex, removedTask.task)
	}
}

// commitAttempt preempts the victims, and starts job. If the machine rejects the nodes, for example because a suspended
// job will resume there, it marks them as unavailable for the rest of the pass, and returns false.
func (c *cycle) commitAttempt(pass *batch.Pass, job *batch.Job) bool {
	attemptState, cache := &c.attempt, c.cache
	var startReason, victimReason sim.Reason
	if pass.Explainer().IsObserved() {
		startReason, victimReason = newScheduled(attemptState, cache.cluster), newPreempted(job)
	}
	for _, victim := range attemptState.victims {
		delete(cache.allocationByJob, victim.Job.Index())
		if requeuedJob := pass.Preemptor().Preempt(victim, c.config.PreemptMode, victimReason); requeuedJob != nil {
			cache.addPendingJob(pass, requeuedJob)
		}
	}
	for _, removedTask := range attemptState.removedTasks {
		cache.releasedNodes.addNode(removedTask.nodeIndex)
	}
	if c.startJob(pass.Placer(), job, startReason) {
		cache.pendingQueue.removeJob(job.Index())
		cache.allocationByJob[job.Index()] = nil
		return true
	}
	attemptState.removedTasks = nil
	c.revertAttempt()
	for _, share := range attemptState.shares {
		cache.cluster.SetUnavailable(int(share.Node), true)
	}
	cache.isStale = true
	return false
}

func (c *cycle) startJob(placer batch.Placer, job *batch.Job, startReason sim.Reason) bool {
	a := &c.attempt
	if a.pod.IsExclusive {
		return placer.StartOnNodes(job, listShareNodes(a.shares), startReason)
	}
	slices.SortStableFunc(a.shares, func(a, b resource.Share) int { return cmp.Compare(a.Node, b.Node) })
	var mergedShares []resource.Share
	for _, share := range a.shares {
		if lastIndex := len(mergedShares) - 1; lastIndex >= 0 && mergedShares[lastIndex].Node == share.Node &&
			!a.pod.IsGPUShared() {
			mergedShares[lastIndex].Tasks++
			mergedShares[lastIndex].Amount = mergedShares[lastIndex].Amount.Add(share.Amount)
			mergedShares[lastIndex].Devices |= share.Devices
		} else {
			mergedShares = append(mergedShares, share)
		}
	}
	return placer.StartOn(job, mergedShares, startReason)
}
