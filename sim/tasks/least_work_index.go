package tasks

import (
	"math"
	"slices"

	"schedlab/sim"
)

// A leastWorkIndex finds the workers with the least remaining work, which decreases continuously. Workers with equal
// numbers of busy slots retain their relative order over time, so there is one priority queue for each drain rate. The
// queues are updated lazily, when a query requires more workers than are idle.
type leastWorkIndex struct {
	backlogs                  []workerBacklog
	slotsPerWorker            int32
	idleWorkers, dirtyWorkers []int32
	queueByDrainRate          []timerQueue[backlogEntry]
}

type workerBacklog struct {
	// remainingWork is in microseconds, at updateTime. It decreases at drainRate, the number of busy slots.
	remainingWork float64
	updateTime    sim.Time
	// estimateSum is the sum of the estimates of the worker's tasks, under EstimatedLongWork.
	estimateSum          float64
	drainRate, taskCount int32
	// idleIndex is the worker's index in idleWorkers, while taskCount is 0.
	idleIndex int32
	// version is odd while the worker is in dirtyWorkers. A backlogEntry with another version is stale.
	version uint32
}

type backlogEntry struct {
	worker  int32
	version uint32
}

func (b *workerBacklog) computeRemainingWork(now sim.Time) float64 {
	return max(b.remainingWork-float64(b.drainRate)*float64(now-b.updateTime), 0)
}

// newLeastWorkIndex returns an index in which all workers are idle. It excludes worker indexes below firstWorker.
func newLeastWorkIndex(config *Config, firstWorker int) leastWorkIndex {
	workIndex := leastWorkIndex{
		backlogs:         make([]workerBacklog, config.WorkerCount),
		slotsPerWorker:   int32(config.SlotsPerWorker),
		queueByDrainRate: make([]timerQueue[backlogEntry], config.SlotsPerWorker+1),
	}
	for worker := firstWorker; worker < config.WorkerCount; worker++ {
		workIndex.markIdle(int32(worker))
	}
	return workIndex
}

func (x *leastWorkIndex) Clone() leastWorkIndex {
	indexCopy := *x
	indexCopy.backlogs = slices.Clone(x.backlogs)
	indexCopy.idleWorkers = slices.Clone(x.idleWorkers)
	indexCopy.dirtyWorkers = slices.Clone(x.dirtyWorkers)
	indexCopy.queueByDrainRate = slices.Clone(x.queueByDrainRate)
	for drainRate := range indexCopy.queueByDrainRate {
		indexCopy.queueByDrainRate[drainRate] = x.queueByDrainRate[drainRate].Clone()
	}
	return indexCopy
}

func (x *leastWorkIndex) markIdle(worker int32) {
	x.backlogs[worker].idleIndex = int32(len(x.idleWorkers))
	x.idleWorkers = append(x.idleWorkers, worker)
}

func (x *leastWorkIndex) swapIdleWorkers(i, j int32) {
	x.idleWorkers[i], x.idleWorkers[j] = x.idleWorkers[j], x.idleWorkers[i]
	x.backlogs[x.idleWorkers[i]].idleIndex = i
	x.backlogs[x.idleWorkers[j]].idleIndex = j
}

// beginUpdate advances worker's backlog to now, and marks the worker as dirty.
func (x *leastWorkIndex) beginUpdate(worker int32, now sim.Time) *workerBacklog {
	backlog := &x.backlogs[worker]
	backlog.remainingWork = backlog.computeRemainingWork(now)
	backlog.updateTime = now
	if backlog.version%2 == 0 {
		backlog.version++
		x.dirtyWorkers = append(x.dirtyWorkers, worker)
	}
	return backlog
}

// setLoad sets the drain rate of worker from its load.
func (x *leastWorkIndex) setLoad(worker, load int32, now sim.Time) {
	x.beginUpdate(worker, now).drainRate = min(load, x.slotsPerWorker)
}

func (x *leastWorkIndex) addTask(worker int32, remainingWork, now sim.Time) *workerBacklog {
	backlog := x.beginUpdate(worker, now)
	if backlog.taskCount == 0 {
		lastIndex := int32(len(x.idleWorkers) - 1)
		x.swapIdleWorkers(backlog.idleIndex, lastIndex)
		x.idleWorkers = x.idleWorkers[:lastIndex]
	}
	backlog.taskCount++
	backlog.remainingWork += float64(remainingWork)
	return backlog
}

func (x *leastWorkIndex) removeTask(worker int32, remainingWork, now sim.Time) *workerBacklog {
	backlog := x.beginUpdate(worker, now)
	backlog.taskCount--
	backlog.remainingWork -= float64(remainingWork)
	if backlog.taskCount == 0 {
		backlog.remainingWork = 0
		x.markIdle(worker)
	}
	return backlog
}

// addEstimatedTask adds a task to the backlog of worker, with estimate as its runtime.
func (x *leastWorkIndex) addEstimatedTask(worker int32, estimate, now sim.Time) {
	backlog := x.addTask(worker, estimate, now)
	backlog.estimateSum += float64(estimate)
	backlog.drainRate = min(backlog.taskCount, x.slotsPerWorker)
}

// removeEstimatedTask removes a task that addEstimatedTask added, and recomputes the work from the other estimates.
// It assumes that the next task starts now, and that the tasks in the other slots are half complete.
func (x *leastWorkIndex) removeEstimatedTask(worker int32, estimate, now sim.Time) {
	backlog := x.removeTask(worker, 0, now)
	backlog.estimateSum -= float64(estimate)
	backlog.drainRate = min(backlog.taskCount, x.slotsPerWorker)
	if backlog.taskCount > 0 {
		startedCount := min(backlog.taskCount, x.slotsPerWorker-1)
		backlog.remainingWork = backlog.estimateSum * (1 - float64(startedCount)/float64(2*backlog.taskCount))
	}
}

// selectWorkers appends the workerCount workers with the least work to the empty slice selectedWorkers. Ties are broken
// at random.
func (x *leastWorkIndex) selectWorkers(selectedWorkers []int32, workerCount int, now sim.Time, rng *sim.Rand) []int32 {
	for idleCount := len(x.idleWorkers); idleCount > 0 && len(selectedWorkers) < workerCount; idleCount-- {
		x.swapIdleWorkers(int32(rng.IntN(idleCount)), int32(idleCount-1))
		selectedWorkers = append(selectedWorkers, x.idleWorkers[idleCount-1])
	}
	if len(selectedWorkers) == workerCount {
		return selectedWorkers
	}
	x.flushDirtyWorkers(rng)
	for len(selectedWorkers) < workerCount {
		queue := x.findLeastWorkQueue(now)
		if queue == nil {
			break
		}
		worker := queue.popTimer().worker
		selectedWorkers = append(selectedWorkers, worker)
		x.beginUpdate(worker, now) // The next flushDirtyWorkers call reinserts worker.
	}
	return selectedWorkers
}

// flushDirtyWorkers inserts the dirty workers that have tasks into the queues, in random order to break ties.
func (x *leastWorkIndex) flushDirtyWorkers(rng *sim.Rand) {
	for dirtyCount := len(x.dirtyWorkers); dirtyCount > 0; dirtyCount-- {
		i := rng.IntN(dirtyCount)
		worker := x.dirtyWorkers[i]
		x.dirtyWorkers[i] = x.dirtyWorkers[dirtyCount-1]
		backlog := &x.backlogs[worker]
		backlog.version++
		if backlog.taskCount == 0 {
			continue
		}
		sortKey := sim.Seconds(backlog.remainingWork / 1e6)
		if backlog.drainRate > 0 {
			sortKey = backlog.updateTime + sortKey/sim.Time(backlog.drainRate)
		}
		x.queueByDrainRate[backlog.drainRate].addTimer(sortKey, backlogEntry{worker, backlog.version})
	}
	x.dirtyWorkers = x.dirtyWorkers[:0]
}

// findLeastWorkQueue returns the queue whose first worker has the least work at now, or nil if all are empty.
func (x *leastWorkIndex) findLeastWorkQueue(now sim.Time) (leastWorkQueue *timerQueue[backlogEntry]) {
	minWork := math.Inf(1)
	for drainRate := range x.queueByDrainRate {
		queue := &x.queueByDrainRate[drainRate]
		for !queue.isEmpty() && x.backlogs[queue.peekTimer().worker].version != queue.peekTimer().version {
			queue.popTimer()
		}
		if queue.isEmpty() {
			continue
		}
		if remainingWork := x.backlogs[queue.peekTimer().worker].computeRemainingWork(now); remainingWork < minWork {
			leastWorkQueue, minWork = queue, remainingWork
		}
	}
	return leastWorkQueue
}
