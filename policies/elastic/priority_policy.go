package elastic

import (
	"math"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch"
)

// A startSizing restricts the sizes at which a policy starts a job.
type startSizing uint8

const (
	anySize startSizing = iota
	minSizeOnly
	maxSizeOnly
)

// priorityPolicy is the published elastic scheduler, which allocates nodes by priority only. With infiniteCooldown it
// implements moldable, and with a fixed startSizing in addition, rigid-min or rigid-max.
type priorityPolicy struct {
	sizing         startSizing
	machineSize    int
	queue          waitQueue
	runningTracker runningJobTracker[resizeRange]
}

// A resizeRange is the number of nodes by which a resizable job can shrink and grow. A resize sets both to 0.
type resizeRange struct{ maxShrink, maxGrowth int }

// A shrinkAction reduces allocation to newSize.
type shrinkAction struct {
	allocation *batch.Allocation
	newSize    int
}

func newResizeRange(allocation *batch.Allocation) resizeRange {
	return resizeRange{
		maxShrink: allocation.Size() - allocation.Job.MinNodes(),
		maxGrowth: allocation.Job.MaxNodes() - allocation.Size(),
	}
}

func newPriorityPolicy(sizing startSizing, resizeCooldown cooldown, machineSize int) *priorityPolicy {
	return &priorityPolicy{
		sizing:         sizing,
		machineSize:    machineSize,
		runningTracker: runningJobTracker[resizeRange]{cooldown: resizeCooldown},
	}
}

// Clone implements sim.Policy.
func (s *priorityPolicy) Clone() sim.Policy {
	policyCopy := *s
	policyCopy.queue = s.queue.Clone()
	policyCopy.runningTracker = s.runningTracker.Clone()
	return &policyCopy
}

// Order implements batch.Orderer.
func (s *priorityPolicy) Order() batch.Order { return newQueueOrder(s) }

func (s *priorityPolicy) computeQueuePriority(job *batch.Job) float64 { return job.Priority() }

// ComputeMinSize implements batch.Sizer.
func (s *priorityPolicy) ComputeMinSize(job *batch.Job) int {
	if s.sizing == maxSizeOnly {
		return s.computeMaxSize(job)
	}
	return job.MinNodes()
}

func (s *priorityPolicy) computeMaxSize(job *batch.Job) int {
	if s.sizing == minSizeOnly {
		return job.MinNodes()
	}
	return max(job.MinNodes(), min(job.MaxNodes(), s.machineSize))
}

// Pass implements batch.Policy.
func (s *priorityPolicy) Pass(pass *batch.Pass) error {
	shouldAdmitQueue := s.runningTracker.applyEvents(pass, newResizeRange)
	s.queue.applyEvents(pass, s)
	arrivedJobs := pass.Events().ArrivedJobs()
	// A released or requeued job is enqueued in priority order, and triggers an admission round.
	for _, job := range arrivedJobs {
		if job.Submit() < pass.Now() {
			s.queue.addEntry(newQueueEntry(job, s))
			shouldAdmitQueue = true
		}
	}
	if pass.Explainer().IsDryRun() {
		s.explainState(pass)
	}
	s.distributeFreeNodes(pass)
	if shouldAdmitQueue || pass.Events().IsFirstPass() {
		s.admitWaitingJobs(pass)
	}
	for _, job := range arrivedJobs {
		if job.Submit() != pass.Now() {
			continue
		}
		entry := newQueueEntry(job, s)
		if !s.admitJob(pass, entry) {
			s.queue.addEntry(entry)
		}
	}
	if pass.CountFreeNodes() > 0 || !s.queue.isEmpty() {
		s.runningTracker.scheduleWakeup(pass)
	}
	return nil
}

// distributeFreeNodes allocates free nodes by priority. At equal priority, waiting jobs precede running jobs.
func (s *priorityPolicy) distributeFreeNodes(pass *batch.Pass) {
	for resizableJobs := s.runningTracker.resizableJobs; pass.CountFreeNodes() > 0; {
		for len(resizableJobs) > 0 && resizableJobs[0].state.maxGrowth == 0 {
			resizableJobs = resizableJobs[1:]
		}
		entry, hasEntry := s.queue.findFirstEntry(pass.CountFreeNodes())
		switch {
		case hasEntry && (len(resizableJobs) == 0 || entry.priority >= resizableJobs[0].priority):
			s.queue.removeEntry(entry)
			if !s.startJob(pass, entry, nil) {
				s.queue.deferEntry(entry)
			}
		case len(resizableJobs) > 0:
			s.growJob(pass, &resizableJobs[0])
			resizableJobs = resizableJobs[1:]
		default:
			return
		}
	}
}

func (s *priorityPolicy) growJob(pass *batch.Pass, job *trackedJob[resizeRange]) {
	if size := pass.Resizer().FindMaxGrowth(job.allocation, math.MaxInt); size > job.allocation.Size() {
		s.runningTracker.resizeJob(pass, job.allocation, size, freeNodesReason)
		job.state = resizeRange{}
	}
}

// startJob starts entry at the largest size that fits or, if shrinks is not nil, at its minimum size.
// It returns false if no size fits.
func (s *priorityPolicy) startJob(pass *batch.Pass, entry queueEntry, shrinks []shrinkAction) bool {
	maxSize := s.computeMaxSize(entry.job)
	if shrinks != nil {
		maxSize = entry.minSize
	}
	sizedJob := pass.Resizer().FindLargestFit(entry.job, entry.minSize, maxSize)
	if sizedJob == nil {
		return false
	}
	s.runningTracker.startJob(pass, sizedJob, buildStartReason(pass, &s.queue, sizedJob, entry.priorityKey, shrinks))
	return true
}

func (s *priorityPolicy) admitWaitingJobs(pass *batch.Pass) {
	s.queue.restoreDeferredEntries()
	for maxNodes := math.MaxInt; ; {
		entry, hasEntry := s.queue.findFirstEntry(maxNodes)
		if !hasEntry {
			return
		}
		// Later entries have no higher priority, so maxNodes is also an upper bound for their sizes.
		maxNodes = pass.CountFreeNodes() + s.countReclaimableNodes(entry.priority)
		if entry.minSize > maxNodes {
			continue
		}
		s.queue.removeEntry(entry)
		if !s.admitJob(pass, entry) {
			s.queue.deferEntry(entry)
		}
	}
}

// countReclaimableNodes returns the number of nodes that the resizable jobs below priority can release.
func (s *priorityPolicy) countReclaimableNodes(priority float64) (nodeCount int) {
	resizableJobs := s.runningTracker.resizableJobs
	for i := len(resizableJobs) - 1; i >= 0 && resizableJobs[i].priority < priority; i-- {
		nodeCount += resizableJobs[i].state.maxShrink
	}
	return nodeCount
}

// admitJob starts entry on free nodes or, at its minimum size, by shrinking jobs of lower priority. If neither is
// possible, it returns false and has no effect.
func (s *priorityPolicy) admitJob(pass *batch.Pass, entry queueEntry) bool {
	if entry.minSize <= pass.CountFreeNodes() {
		return s.startJob(pass, entry, nil)
	}
	if entry.minSize > pass.CountFreeNodes()+s.countReclaimableNodes(entry.priority) {
		return false
	}
	var shrinks []shrinkAction
	isAdmitted := pass.Resizer().RunTransaction(func() bool {
		shrinks = s.shrinkVictims(pass, entry)
		return s.startJob(pass, entry, shrinks)
	})
	if !isAdmitted {
		return false
	}
	for _, shrink := range shrinks {
		resizableIndex, _ := s.runningTracker.findResizableJob(shrink.allocation.Job)
		s.runningTracker.resizableJobs[resizableIndex].state = resizeRange{}
	}
	return true
}

// shrinkVictims shrinks jobs of lower priority than entry, lowest first, until entry.minSize nodes are free.
func (s *priorityPolicy) shrinkVictims(pass *batch.Pass, entry queueEntry) (shrinks []shrinkAction) {
	for _, victim := range slices.Backward(s.runningTracker.resizableJobs) {
		missingCount := entry.minSize - pass.CountFreeNodes()
		if victim.priority >= entry.priority || missingCount <= 0 {
			break
		}
		releasedCount := min(victim.state.maxShrink, missingCount)
		newSize := victim.allocation.Size() - releasedCount
		if releasedCount > 0 && pass.Resizer().CanResize(victim.allocation, newSize) {
			shrinks = append(shrinks, shrinkAction{victim.allocation, newSize})
			s.runningTracker.resizeJob(pass, victim.allocation, newSize, priorityShrinkReason{entry.job})
		}
	}
	return shrinks
}
