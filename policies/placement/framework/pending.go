package framework

import (
	"math"

	"schedlab/policies/placement"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
)

// A groupKey contains all properties on which the schedulability of a job depends.
type groupKey struct {
	placement.Shape
	priority             float64
	taskCount, nodeCount int
	allowedNodes         string
	// uniqueIndex is 0, unless the job must be the only member of its group.
	uniqueIndex int
}

type pendingJob struct {
	job   *batch.Job
	group *group
	// gpuDemand is the total GPU request of the active jobs after this job was enqueued, in thousandths of a GPU.
	gpuDemand int64
}

// A pendingQueue stores the pending jobs in groups of equal requests. If the first job of a group is unschedulable, the
// whole group is unschedulable until a job releases resources.
type pendingQueue struct {
	root       *group
	groupByKey map[groupKey]*group
	jobByIndex map[int]*pendingJob
	// gpuDemand is the total GPU request of the pending jobs, in thousandths of a GPU.
	gpuDemand int64
	// canSkipJobs is false if a filter may depend on more than the request and the free resources.
	canSkipJobs bool
}

func newPendingQueue(canSkipJobs bool) pendingQueue {
	return pendingQueue{groupByKey: map[groupKey]*group{}, jobByIndex: map[int]*pendingJob{}, canSkipJobs: canSkipJobs}
}

// countRequiredNodes returns the exact number of nodes that job must use, or 0 if any number is valid.
func countRequiredNodes(job *batch.Job) int {
	if request := job.Resources(); request.Tasks > 0 && !request.HasNodeCount {
		return 0
	}
	return job.Nodes()
}

func computeGPURequest(job *batch.Job) int64 {
	return job.Resources().PerTask.GPUs * int64(job.TaskCount())
}

// addJob adds job, or replaces the entry with the same index. allocatedGPUs is the total GPU amount of the running
// jobs.
func (q *pendingQueue) addJob(job *batch.Job, hasNodeTypes bool, allocatedGPUs int64) {
	q.removeJob(job.Index())
	request := job.Resources()
	key := groupKey{
		Shape: placement.NewShape(&request), priority: job.Priority(),
		taskCount: job.TaskCount(), nodeCount: countRequiredNodes(job), allowedNodes: job.AllowedNodes().String(),
	}
	// Greedy assignment is not monotonic, so another job's start can also make such a job schedulable.
	isGreedy := hasNodeTypes || key.nodeCount > 0 && key.nodeCount < key.taskCount
	if isGreedy || !q.canSkipJobs {
		key.uniqueIndex = job.Index() + 1
	}
	targetGroup := q.groupByKey[key]
	if targetGroup == nil {
		targetGroup = newGroup(key, job.Index())
		q.groupByKey[key] = targetGroup
	}
	q.gpuDemand += computeGPURequest(job)
	pendingEntry := &pendingJob{job: job, group: targetGroup, gpuDemand: allocatedGPUs + q.gpuDemand}
	q.jobByIndex[job.Index()] = pendingEntry
	wasEmpty := targetGroup.jobs.Len() == 0
	targetGroup.jobs.Add(sim.Time(job.Index()), pendingEntry)
	if targetGroup.jobs.Peek() == pendingEntry {
		if !wasEmpty {
			q.root = q.root.removeGroup(targetGroup)
		}
		q.insertGroup(targetGroup)
	}
}

// removeJob removes the job with jobIndex, if it is pending.
func (q *pendingQueue) removeJob(jobIndex int) {
	pendingEntry := q.jobByIndex[jobIndex]
	if pendingEntry == nil {
		return
	}
	delete(q.jobByIndex, jobIndex)
	q.gpuDemand -= computeGPURequest(pendingEntry.job)
	sourceGroup := pendingEntry.group
	q.root = q.root.removeGroup(sourceGroup)
	sourceGroup.jobs.Remove(pendingEntry)
	if sourceGroup.jobs.Len() > 0 {
		q.insertGroup(sourceGroup)
	} else {
		delete(q.groupByKey, sourceGroup.key)
	}
}

func (q *pendingQueue) insertGroup(insertedGroup *group) {
	insertedGroup.position = position{priority: insertedGroup.key.priority,
		jobIndex: insertedGroup.jobs.Peek().job.Index()}
	insertedGroup.left, insertedGroup.right = nil, nil
	q.root = q.root.insertGroup(insertedGroup)
}

// markUnschedulable excludes failedGroup from later passes until one of its tasks fits on a released node.
func (q *pendingQueue) markUnschedulable(failedGroup *group) {
	if !failedGroup.isUnschedulable && failedGroup.key.uniqueIndex == 0 {
		q.root = q.root.removeGroup(failedGroup)
		failedGroup.isUnschedulable = true
		q.insertGroup(failedGroup)
	}
}

// findNextGroup returns the first group after previousPosition that may be schedulable, or nil.
func (q *pendingQueue) findNextGroup(previousPosition position, releasedSet *releasedNodes) *group {
	return q.root.findNextGroup(previousPosition, releasedSet)
}

// A position is the rank of a job in a pass.
type position struct {
	priority float64
	jobIndex int
}

var startPosition = position{priority: math.Inf(1)}

func (p position) isBefore(otherPosition position) bool {
	return p.priority > otherPosition.priority || p.priority == otherPosition.priority &&
		p.jobIndex < otherPosition.jobIndex
}

// A group is the pending jobs with one key. It is also a node of a treap, ordered by the position of its first job.
type group struct {
	key groupKey
	// jobs is ordered by job index.
	jobs            sim.EventQueue[*pendingJob]
	position        position
	isUnschedulable bool

	left, right *group
	heapKey     uint64
	// minRequest is the element-wise minimum request in the subtree. It is negative if any group is not marked as
	// unschedulable.
	minRequest  resource.Vector
	maxPriority float64
}

func newGroup(key groupKey, firstJobIndex int) *group {
	rng := sim.Rand{}.Fork(uint64(firstJobIndex))
	return &group{key: key, heapKey: rng.Uint64()}
}

// updateSummary recomputes minRequest and maxPriority from the children, and returns g.
func (g *group) updateSummary() *group {
	g.minRequest, g.maxPriority = g.key.Amount, g.key.priority
	if !g.isUnschedulable {
		g.minRequest = resource.Vector{CPUs: -1, Memory: -1, GPUs: -1}
	}
	if g.left != nil {
		g.minRequest = g.minRequest.Min(g.left.minRequest)
		g.maxPriority = g.left.maxPriority
	}
	if g.right != nil {
		g.minRequest = g.minRequest.Min(g.right.minRequest)
	}
	return g
}

// insertGroup inserts insertedGroup, which has no children, into the subtree g, and returns the new root.
func (g *group) insertGroup(insertedGroup *group) *group {
	switch {
	case g == nil || insertedGroup.heapKey > g.heapKey:
		insertedGroup.left, insertedGroup.right = g.splitAtPosition(insertedGroup.position)
		return insertedGroup.updateSummary()
	case insertedGroup.position.isBefore(g.position):
		g.left = g.left.insertGroup(insertedGroup)
	default:
		g.right = g.right.insertGroup(insertedGroup)
	}
	return g.updateSummary()
}

func (g *group) splitAtPosition(boundary position) (leftTree, rightTree *group) {
	switch {
	case g == nil:
		return nil, nil
	case g.position.isBefore(boundary):
		g.right, rightTree = g.right.splitAtPosition(boundary)
		return g.updateSummary(), rightTree
	}
	leftTree, g.left = g.left.splitAtPosition(boundary)
	return leftTree, g.updateSummary()
}

// removeGroup removes removedGroup, which must be in the subtree g, and returns the new root.
func (g *group) removeGroup(removedGroup *group) *group {
	switch {
	case g == removedGroup:
		return mergeGroups(g.left, g.right)
	case removedGroup.position.isBefore(g.position):
		g.left = g.left.removeGroup(removedGroup)
	default:
		g.right = g.right.removeGroup(removedGroup)
	}
	return g.updateSummary()
}

func mergeGroups(leftTree, rightTree *group) *group {
	switch {
	case leftTree == nil:
		return rightTree
	case rightTree == nil:
		return leftTree
	case leftTree.heapKey > rightTree.heapKey:
		leftTree.right = mergeGroups(leftTree.right, rightTree)
		return leftTree.updateSummary()
	}
	rightTree.left = mergeGroups(leftTree, rightTree.left)
	return rightTree.updateSummary()
}

func (g *group) findNextGroup(previousPosition position, releasedSet *releasedNodes) *group {
	if g == nil ||
		g.minRequest.CPUs >= 0 &&
			!releasedSet.computeBound(min(g.maxPriority, previousPosition.priority)).Covers(g.minRequest) {
		return nil
	}
	if previousPosition.isBefore(g.position) {
		if foundGroup := g.left.findNextGroup(previousPosition, releasedSet); foundGroup != nil {
			return foundGroup
		}
		if !g.isUnschedulable || releasedSet.canFitShape(&g.key.Shape, g.key.priority) {
			return g
		}
	}
	return g.right.findNextGroup(previousPosition, releasedSet)
}
