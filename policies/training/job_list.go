package training

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
)

// An entry is a waiting or running job.
type entry struct {
	job *batch.Job
	// allocation is nil while the job waits, and in the pass that starts it.
	allocation *batch.Allocation
	isRunning  bool
	isRemoved  bool
	demand     demand
	// size is the number of GPUs or, on a machine that has none, of CPUs or nodes.
	size float64
	// key is the remaining time or service at the last pass, or the index of the job's queue.
	key float64
	// demotionTime is the time at which the job last changed its queue.
	demotionTime sim.Time
	// minDemotionTime is a lower bound of the time of the next demotion, or 0.
	minDemotionTime float64
}

func (e *entry) computeAttainedTime(now sim.Time) sim.Time {
	if e.allocation != nil {
		return e.allocation.AttainedTime(now)
	}
	return e.job.AttainedTime()
}

func (e *entry) computeRemainingTime(now sim.Time) sim.Time {
	if e.allocation != nil {
		return e.allocation.RemainingTime(now)
	}
	return e.job.Estimate()
}

// A demand is an amount of the pool: summed resources, and exclusively allocated nodes.
type demand struct {
	resource.Vector
	nodeCount int
}

func (d *demand) coversDemand(otherDemand *demand) bool {
	return d.nodeCount >= otherDemand.nodeCount && d.Covers(otherDemand.Vector)
}

func (d *demand) subtractDemand(otherDemand *demand) {
	d.Vector = d.Subtract(otherDemand.Vector)
	d.nodeCount -= otherDemand.nodeCount
}

// A pool models the machine as one sum of resources.
type pool struct {
	totalCapacity demand
	// minNodeCapacity is the element-wise minimum node capacity. A job on whole nodes uses at least this amount per
	// node.
	minNodeCapacity resource.Vector
}

func newPool(pass *batch.Pass) pool {
	config := pass.Placer().Config()
	machinePool := pool{totalCapacity: demand{Vector: config.SumCapacity(), nodeCount: pass.NodeCount()}}
	if machinePool.totalCapacity.IsZero() {
		return machinePool
	}
	machinePool.minNodeCapacity = machinePool.totalCapacity.Vector
	for nodeIndex := range pass.NodeCount() {
		machinePool.minNodeCapacity = machinePool.minNodeCapacity.Min(config.NodeSpec(nodeIndex).Capacity)
	}
	return machinePool
}

// computeAvailableCapacity returns the total capacity minus the capacity of the failed nodes.
func (p *pool) computeAvailableCapacity(pass *batch.Pass) demand {
	availableCapacity := p.totalCapacity
	availableCapacity.nodeCount = pass.CountAvailableNodes()
	if availableCapacity.nodeCount < p.totalCapacity.nodeCount && !availableCapacity.IsZero() {
		for nodeIndex := range pass.Placer().ListDownNodes().All() {
			availableCapacity.Vector = availableCapacity.Subtract(pass.Placer().Config().NodeSpec(nodeIndex).Capacity)
		}
	}
	return availableCapacity
}

// getSizeUnit returns the name of the unit of entry.size.
func (p *pool) getSizeUnit() string {
	switch {
	case p.totalCapacity.GPUs > 0:
		return "GPU"
	case p.totalCapacity.CPUs > 0:
		return "CPU"
	}
	return "node"
}

// measureJob returns the demand and the size of job on nodeCount nodes.
func (p *pool) measureJob(job *batch.Job, nodeCount int) (jobDemand demand, size float64) {
	request := job.Resources()
	jobDemand = demand{Vector: request.PerTask.Scale(job.TaskCount())}
	sizeKind := resource.CPU
	if p.totalCapacity.GPUs > 0 {
		sizeKind = resource.GPU
	}
	amount := float64(jobDemand.GetAmount(sizeKind))
	if !request.IsShared {
		jobDemand = demand{Vector: p.minNodeCapacity.Scale(nodeCount), nodeCount: nodeCount}
		amount = float64(p.totalCapacity.GetAmount(sizeKind)) / float64(p.totalCapacity.nodeCount) * float64(nodeCount)
	}
	if p.totalCapacity.GetAmount(sizeKind) == 0 {
		return jobDemand, float64(job.TaskCount())
	}
	return jobDemand, amount / resource.Unit
}

// A jobList is the active jobs in the policy's order.
type jobList struct {
	entries    []*entry
	entryByJob map[int]*entry
}

func (l *jobList) Clone() jobList {
	listCopy := jobList{entries: make([]*entry, len(l.entries)), entryByJob: make(map[int]*entry, len(l.entries))}
	for i, sourceEntry := range l.entries {
		listCopy.entries[i] = new(*sourceEntry)
		listCopy.entryByJob[sourceEntry.job.Index()] = listCopy.entries[i]
	}
	return listCopy
}

// addActiveJobs populates the list in the first pass, in order of arrival.
func (l *jobList) addActiveJobs(pass *batch.Pass, machinePool *pool) {
	for allocation := range pass.Allocations() {
		l.updateEntry(allocation.Job, allocation, machinePool)
	}
	for job := range pass.Queue() {
		l.updateEntry(job, nil, machinePool)
	}
	slices.SortFunc(l.entries, func(a, b *entry) int { return cmp.Compare(a.job.Index(), b.job.Index()) })
}

// applyEvents removes the jobs that have ended or become ineligible, and appends the jobs that have arrived.
func (l *jobList) applyEvents(pass *batch.Pass, machinePool *pool) {
	events := pass.Events()
	for _, allocations := range [...][]*batch.Allocation{events.StartedAllocations(), events.ResizedAllocations()} {
		for _, allocation := range allocations {
			l.updateEntry(allocation.Job, allocation, machinePool)
		}
	}
	hasRemovals := false
	for _, departure := range events.Departures() {
		if jobEntry := l.entryByJob[departure.Job.Index()]; jobEntry != nil &&
			jobEntry.allocation == departure.Allocation {
			// A job that has returned to the queue retains its position.
			jobEntry.isRemoved = departure.Allocation != nil || !pass.IsWaiting(jobEntry.job)
			hasRemovals = true
		}
	}
	for _, job := range events.ArrivedJobs() {
		if pass.IsWaiting(job) {
			l.updateEntry(job, nil, machinePool)
		}
	}
	if hasRemovals {
		l.entries = slices.DeleteFunc(l.entries, func(jobEntry *entry) bool {
			if jobEntry.isRemoved {
				delete(l.entryByJob, jobEntry.job.Index())
			}
			return jobEntry.isRemoved
		})
	}
}

// updateEntry sets the state of job, and appends an entry if job is new. allocation is nil for a waiting job.
func (l *jobList) updateEntry(job *batch.Job, allocation *batch.Allocation, machinePool *pool) {
	jobEntry := l.entryByJob[job.Index()]
	if jobEntry == nil {
		jobEntry = &entry{demotionTime: -1}
		l.entries = append(l.entries, jobEntry)
		l.entryByJob[job.Index()] = jobEntry
	}
	nodeCount := job.Nodes()
	if allocation != nil {
		nodeCount = allocation.Size()
	}
	jobEntry.job, jobEntry.allocation, jobEntry.minDemotionTime = job, allocation, 0
	jobEntry.isRunning, jobEntry.isRemoved = allocation != nil, false
	jobEntry.demand, jobEntry.size = machinePool.measureJob(job, nodeCount)
}
