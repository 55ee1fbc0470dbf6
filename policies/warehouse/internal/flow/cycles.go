package flow

import (
	"slices"

	"schedlab/sim"
)

// A cycleSearch is the working state of a queue-based Bellman-Ford search. The flow has minimum cost when no residual
// arc lowers a label.
type cycleSearch struct {
	nodes []searchNode
	queue []int32
	// epoch is incremented whenever the flow changes, which invalidates all parents.
	epoch uint64
	// hasCycle is set if the arc to cycleNode has closed a cycle of parents.
	hasCycle  bool
	cycleNode int32
}

type searchNode struct {
	label sim.Time
	// parent is the tail of the arc that last lowered label, and taskID the task that the arc moves, or NoTask.
	parent   int32
	taskID   TaskID
	epoch    uint64
	isQueued bool
}

func (c *cycleSearch) enqueueNode(node int32) {
	if !c.nodes[node].isQueued {
		c.nodes[node].isQueued = true
		c.queue = append(c.queue, node)
	}
}

// relaxArc processes the residual arc from tail to head.
func (c *cycleSearch) relaxArc(tail, head int32, cost sim.Time, taskID TaskID) {
	if c.nodes[tail].label+cost < c.nodes[head].label && !c.hasCycle {
		c.setParent(tail, head, cost, taskID)
	}
}

func (c *cycleSearch) setParent(tail, head int32, cost sim.Time, taskID TaskID) {
	ancestor := tail
	for ancestor != head && c.nodes[ancestor].epoch == c.epoch {
		ancestor = c.nodes[ancestor].parent
	}
	node := &c.nodes[head]
	node.parent = tail
	node.taskID = taskID
	node.epoch = c.epoch
	if ancestor == head {
		c.hasCycle, c.cycleNode = true, head
		return
	}
	node.label = c.nodes[tail].label + cost
	c.enqueueNode(head)
}

// cancelNegativeCycles minimizes the cost without changing the number of scheduled tasks.
func (s *Solver[T]) cancelNegativeCycles() {
	if len(s.movedIDs) == 0 && !s.options.AllowsPreemption {
		return
	}
	search := &s.search
	search.nodes = slices.Grow(search.nodes[:0], int(s.sinkNode())+1)[:s.sinkNode()+1]
	clear(search.nodes)
	search.epoch = 1
	search.queue = search.queue[:0]
	// All labels are 0, so only the nodes with a negative arc must be visited. This order finalizes most labels in one
	// pass.
	search.enqueueNode(s.unscheduledNode())
	if s.waitingCount > 0 {
		for node := s.clusterNode(); int(node) >= s.config.WorkerCount; node-- {
			search.enqueueNode(node)
		}
	}
	for worker, taskIDs := range s.movableByWorker {
		if len(taskIDs) > 0 {
			search.enqueueNode(int32(worker))
		}
	}
	for i := 0; i < len(search.queue); i++ {
		node := search.queue[i]
		search.nodes[node].isQueued = false
		s.relaxArcsFrom(node)
		if search.hasCycle {
			s.cancelCycle()
			search.enqueueNode(node)
		}
		if i > 4*len(search.nodes) {
			search.queue = slices.Delete(search.queue, 0, i+1)
			i = -1
		}
	}
}

func (s *Solver[T]) relaxArcsFrom(node int32) {
	search, workerCount := &s.search, int32(s.config.WorkerCount)
	relaxRange := func(firstNode, endNode int32) {
		for head := firstNode; head < endNode; head++ {
			search.relaxArc(node, head, 0, NoTask)
		}
	}
	switch {
	case node < workerCount:
		s.relaxWorkerArcs(node)
	case node < s.clusterNode():
		rack := int(node - workerCount)
		relaxRange(int32(s.config.GetFirstWorker(rack)), int32(s.config.GetFirstWorker(rack+1)))
	case node == s.unscheduledNode():
		for head := s.clusterNode(); head >= 0 && s.waitingCount > 0; head-- {
			if taskID, costChange := s.findCheapestWaiting(head); taskID != NoTask {
				search.relaxArc(node, head, costChange, taskID)
			}
		}
	case node == s.clusterNode():
		relaxRange(0, workerCount)
	default: // A cycle through the sink fills one slot, and frees another.
		for worker, taskIDs := range s.movableByWorker {
			if len(taskIDs) > 0 {
				search.relaxArc(node, int32(worker), 0, NoTask)
			}
		}
	}
}

func (s *Solver[T]) relaxWorkerArcs(worker int32) {
	search := &s.search
	if s.freeCounts[worker] > 0 {
		search.relaxArc(worker, s.sinkNode(), 0, NoTask)
	}
	for _, taskID := range s.movableByWorker[worker] {
		task := &s.tasks[taskID]
		currentCost := s.computeCost(task, worker)
		// No label is positive, and only the arc to the worker on which a task runs has a negative cost.
		if isDisplaced := task.worker != worker && task.worker != Unscheduled; !isDisplaced &&
			search.nodes[worker].label >= currentCost {
			continue
		}
		s.visitArcs(task, func(head int32, cost sim.Time) { search.relaxArc(worker, head, cost-currentCost, taskID) })
		search.relaxArc(worker, s.unscheduledNode(), s.computeWaitCost(task)-currentCost, taskID)
	}
}

// cancelCycle moves each task of the cycle of parents to the next worker on it, or to the unscheduled node.
func (s *Solver[T]) cancelCycle() {
	search := &s.search
	isPosition := func(node int32) bool { return int(node) < s.config.WorkerCount || node == s.unscheduledNode() }
	firstNode := search.cycleNode
	for !isPosition(firstNode) {
		firstNode = search.nodes[firstNode].parent
	}
	var destination int32
	for node := firstNode; ; {
		if node == s.unscheduledNode() {
			destination = Unscheduled
		} else if isPosition(node) {
			destination = node
		}
		if taskID := search.nodes[node].taskID; taskID != NoTask {
			s.moveTask(taskID, destination)
		}
		search.enqueueNode(node)
		node = search.nodes[node].parent
		if node == firstNode {
			break
		}
	}
	search.enqueueNode(s.sinkNode())
	search.hasCycle = false
	search.epoch++
}
