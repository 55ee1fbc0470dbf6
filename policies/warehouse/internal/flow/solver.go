// Package flow maintains a min-cost maximum flow of tasks to the slots of workers.
//
// A task has arcs to the workers that hold its input, to their racks, to the cluster, and to the unscheduled node.
// Its arc to a rack or to the cluster costs the time by which the slowdown extends its estimate, and the unscheduled
// arc costs Options.WaitCost times its wait. Its arc to the worker on which it runs is cheaper by its run time.
//
// Each solution starts from the previous one: Solve fills the free slots greedily, and then cancels the negative
// cycles of the residual graph. Tasks are contracted into arcs, so the cost is independent of the queue length.
package flow

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/tasks"
)

// Unscheduled is the position of a task that has no worker.
const Unscheduled int32 = -1

// maxArcCost bounds each cost, so that sums of costs do not overflow sim.Time.
const maxArcCost = 30 * sim.Year

// A TaskID identifies a task in a Solver.
type TaskID int32

// NoTask is the zero TaskID.
const NoTask TaskID = 0

// Options are the parameters of the costs.
type Options struct {
	// WaitCost is the cost of the unscheduled arc for each second of wait.
	WaitCost float64
	// AllowsPreemption is true if a running task retains its arcs to other nodes.
	AllowsPreemption bool
}

// A Move is a change of a task's position. From and To are workers, or Unscheduled.
type Move[T any] struct {
	Task     T
	From, To int32
	// LostTime is the time for which the task had run on From.
	LostTime sim.Time
}

type flowTask[T any] struct {
	handle T
	// inputWorkers is immutable, so clones share it.
	inputWorkers []int32
	// costs is indexed by tasks.Locality.
	costs [tasks.Remote + 1]sim.Time
	// waitCost is the cost of the unscheduled arc at sinceTime, when the task last began to wait or to run.
	waitCost, sinceTime sim.Time
	// worker is the worker that runs the task, and position is its assignment in the flow. They differ only during
	// Solve.
	worker, position int32
	// version invalidates the task's elements in Solver.waitingByNode.
	version uint32
}

type waitingTask struct {
	id      TaskID
	version uint32
}

// A Solver stores the tasks and their flow. Its nodes are numbered in this order: the workers, the racks, the cluster,
// the unscheduled node and the sink.
type Solver[T any] struct {
	config  tasks.Config
	options Options
	now     sim.Time

	tasks   []flowTask[T]
	freeIDs []TaskID
	// freeCounts contains each worker's unused capacity, and movableByWorker the tasks that the flow may move from each
	// worker.
	freeCounts      []int32
	movableByWorker [][]TaskID
	// waitingByNode contains, for each node up to the cluster, the unscheduled tasks with an arc to that node, in
	// ascending order of cost.
	waitingByNode []sim.EventQueue[waitingTask]
	waitingCount  int

	// movedIDs are the tasks whose position the current Solve has changed.
	movedIDs []TaskID
	search   cycleSearch
}

// NewSolver returns a Solver without tasks.
func NewSolver[T any](config tasks.Config, options Options) Solver[T] {
	return Solver[T]{
		config:          config,
		options:         options,
		tasks:           make([]flowTask[T], 1),
		freeCounts:      slices.Repeat([]int32{int32(config.SlotsPerWorker)}, config.WorkerCount),
		movableByWorker: make([][]TaskID, config.WorkerCount),
		waitingByNode:   make([]sim.EventQueue[waitingTask], config.WorkerCount+config.RackCount+1),
	}
}

// Clone returns an independent copy.
func (s *Solver[T]) Clone() Solver[T] {
	solverCopy := *s
	solverCopy.tasks = slices.Clone(s.tasks)
	solverCopy.freeIDs = slices.Clone(s.freeIDs)
	solverCopy.freeCounts = slices.Clone(s.freeCounts)
	solverCopy.movableByWorker = slices.Clone(s.movableByWorker)
	for worker, taskIDs := range s.movableByWorker {
		solverCopy.movableByWorker[worker] = slices.Clone(taskIDs)
	}
	solverCopy.waitingByNode = slices.Clone(s.waitingByNode)
	for node := range s.waitingByNode {
		solverCopy.waitingByNode[node] = s.waitingByNode[node].Clone()
	}
	solverCopy.movedIDs = nil
	solverCopy.search = cycleSearch{}
	return solverCopy
}

func (s *Solver[T]) getRackNode(worker int32) int32 {
	return int32(s.config.WorkerCount + s.config.GetRack(worker))
}
func (s *Solver[T]) clusterNode() int32     { return int32(s.config.WorkerCount + s.config.RackCount) }
func (s *Solver[T]) unscheduledNode() int32 { return s.clusterNode() + 1 }
func (s *Solver[T]) sinkNode() int32        { return s.clusterNode() + 2 }

// ChangeCapacity adds slotDelta slots to worker.
func (s *Solver[T]) ChangeCapacity(worker, slotDelta int32) { s.freeCounts[worker] += slotDelta }

// AddTask adds a task that begins to wait at now. The Solver retains inputWorkers.
func (s *Solver[T]) AddTask(handle T, inputWorkers []int32, estimate, now sim.Time) TaskID {
	if len(s.freeIDs) == 0 {
		s.freeIDs = append(s.freeIDs, TaskID(len(s.tasks)))
		s.tasks = append(s.tasks, flowTask[T]{})
	}
	taskID := s.freeIDs[len(s.freeIDs)-1]
	s.freeIDs = s.freeIDs[:len(s.freeIDs)-1]
	task := &s.tasks[taskID]
	*task = flowTask[T]{
		handle: handle, inputWorkers: inputWorkers, sinceTime: now, worker: Unscheduled, version: task.version,
	}
	for locality := tasks.RackLocal; locality <= tasks.Remote && len(inputWorkers) > 0; locality++ {
		extraTime := sim.Seconds(estimate.Seconds() * (s.config.GetSlowdown(locality) - 1))
		task.costs[locality] = min(extraTime, maxArcCost) + sim.Time(locality) // The microseconds break ties.
	}
	s.now = now
	s.attachTask(taskID, Unscheduled)
	return taskID
}

// RemoveTask removes a waiting or running task.
func (s *Solver[T]) RemoveTask(taskID TaskID) {
	s.detachTask(taskID)
	s.freeIDs = append(s.freeIDs, taskID)
}

// detachTask removes a task from its position.
func (s *Solver[T]) detachTask(taskID TaskID) {
	task := &s.tasks[taskID]
	task.version++
	if task.position == Unscheduled {
		s.waitingCount--
		return
	}
	s.freeCounts[task.position]++
	s.markImmovable(taskID)
}

func (s *Solver[T]) markImmovable(taskID TaskID) {
	movableIDs := &s.movableByWorker[s.tasks[taskID].position]
	if movableIndex := slices.Index(*movableIDs, taskID); movableIndex >= 0 {
		*movableIDs = slices.Delete(*movableIDs, movableIndex, movableIndex+1)
	}
}

// attachTask sets the position of a new or detached task.
func (s *Solver[T]) attachTask(taskID TaskID, position int32) {
	task := &s.tasks[taskID]
	task.position = position
	if position != Unscheduled {
		s.freeCounts[position]--
		s.movableByWorker[position] = append(s.movableByWorker[position], taskID)
		return
	}
	s.waitingCount++
	// All unscheduled arcs grow at one rate, so this offset does not depend on the time.
	offset := s.scaleWait(s.now) - s.computeWaitCost(task)
	s.visitArcs(task, func(node int32, cost sim.Time) {
		s.waitingByNode[node].Add(cost+offset, waitingTask{taskID, task.version})
	})
}

func (s *Solver[T]) moveTask(taskID TaskID, position int32) {
	s.detachTask(taskID)
	s.attachTask(taskID, position)
	s.movedIDs = append(s.movedIDs, taskID)
}

// scaleWait returns the cost of a wait from time 0 to endTime.
func (s *Solver[T]) scaleWait(endTime sim.Time) sim.Time {
	return sim.Time(min(s.options.WaitCost*float64(endTime), float64(sim.MaxInputTime)))
}

// computeWaitCost returns the cost of the task's unscheduled arc.
func (s *Solver[T]) computeWaitCost(task *flowTask[T]) sim.Time {
	if task.worker != Unscheduled {
		return task.waitCost
	}
	return task.waitCost + s.scaleWait(s.now) - s.scaleWait(task.sinceTime)
}

// computeCost returns the cost of the task's cheapest path to worker.
func (s *Solver[T]) computeCost(task *flowTask[T], worker int32) sim.Time {
	cost := task.costs[s.config.ComputeLocality(task.inputWorkers, worker)]
	if worker == task.worker {
		cost -= min(s.now-task.sinceTime, sim.MaxInputTime)
	}
	return cost
}

// visitArcs calls visitArc for each arc of task, except the arc to the unscheduled node.
func (s *Solver[T]) visitArcs(task *flowTask[T], visitArc func(node int32, cost sim.Time)) {
	if task.worker != Unscheduled {
		visitArc(task.worker, s.computeCost(task, task.worker))
	}
	for _, worker := range task.inputWorkers {
		visitArc(worker, task.costs[tasks.Local])
		if s.config.RackCount > 0 {
			visitArc(s.getRackNode(worker), task.costs[tasks.RackLocal])
		}
	}
	visitArc(s.clusterNode(), task.costs[tasks.Remote])
}

// findCheapestWaiting returns the unscheduled task with the lowest costChange for node, or NoTask. costChange is the
// cost of the task's arc to node minus the cost of its unscheduled arc.
func (s *Solver[T]) findCheapestWaiting(node int32) (taskID TaskID, costChange sim.Time) {
	for queue := &s.waitingByNode[node]; queue.Len() > 0; queue.Pop() {
		if headEntry := queue.Peek(); headEntry.version == s.tasks[headEntry.id].version {
			return headEntry.id, queue.NextTime() - s.scaleWait(s.now)
		}
	}
	return NoTask, sim.Never
}

// Solve updates the flow at now, and returns the tasks whose positions have changed.
func (s *Solver[T]) Solve(now sim.Time) (moves []Move[T]) {
	s.now = now
	s.fillFreeSlots()
	s.cancelNegativeCycles()
	for _, taskID := range s.movedIDs {
		task := &s.tasks[taskID]
		if task.position != task.worker {
			move := Move[T]{Task: task.handle, From: task.worker, To: task.position}
			if task.worker != Unscheduled {
				move.LostTime = now - task.sinceTime
			}
			moves = append(moves, move)
			s.commitPosition(taskID)
		}
	}
	s.movedIDs = s.movedIDs[:0]
	return moves
}

// commitPosition starts the task taskID at its position, or returns it to the waiting state.
func (s *Solver[T]) commitPosition(taskID TaskID) {
	task := &s.tasks[taskID]
	task.waitCost = s.computeWaitCost(task)
	task.sinceTime = s.now
	task.worker = task.position
	switch {
	case task.position == Unscheduled: // Its arc to its previous worker is no longer cheaper.
		s.detachTask(taskID)
		s.attachTask(taskID, Unscheduled)
	case !s.options.AllowsPreemption:
		s.markImmovable(taskID)
	}
}

// fillFreeSlots maximizes the flow. It assigns local tasks first, which reduces the number of negative cycles.
func (s *Solver[T]) fillFreeSlots() {
	for _, isLocalOnly := range []bool{true, false} {
		for worker := int32(0); int(worker) < len(s.freeCounts) && s.waitingCount > 0; worker++ {
			for s.freeCounts[worker] > 0 {
				taskID, _ := s.findCheapestWaiting(worker)
				if taskID == NoTask && !isLocalOnly {
					taskID, _ = s.findCheapestWaiting(s.clusterNode())
				}
				if taskID == NoTask {
					break
				}
				s.moveTask(taskID, worker)
			}
		}
	}
}

// Costs contains the arc costs of a waiting task. The cost of an arc to a worker with the task's input is 0.
type Costs struct{ Rack, Cluster, Unscheduled sim.Time }

// GetCosts returns the costs of a task at now, and whether it is waiting.
func (s *Solver[T]) GetCosts(taskID TaskID, now sim.Time) (costs Costs, isWaiting bool) {
	task := &s.tasks[taskID]
	return Costs{
		Rack:        max(task.costs[tasks.RackLocal]-sim.Time(tasks.RackLocal), 0),
		Cluster:     max(task.costs[tasks.Remote]-sim.Time(tasks.Remote), 0),
		Unscheduled: task.waitCost + s.scaleWait(now) - s.scaleWait(task.sinceTime),
	}, task.worker == Unscheduled
}
