package warehouse

import (
	"cmp"
	"math"
	"slices"

	"schedlab/sim"
	"schedlab/sim/tasks"
)

// The rules in this file allocate slots to copies proactively, without straggler detection.

// dollyRule clones all tasks of a job at its start, if the clones fit in a budget.
type dollyRule struct {
	stragglerProbability, maxCloneFraction, maxUtilization float64
	// decisions contains the cloning decision for each started job.
	decisions jobMap[cloneReason]
}

// minSuccessProbability is the required probability that every task of a job has a copy that is not a straggler.
const minSuccessProbability = 0.95

func (r *dollyRule) Clone() copyRule {
	ruleCopy := *r
	ruleCopy.decisions = r.decisions.Clone()
	return &ruleCopy
}

func (r *dollyRule) onJobChange(policy *speculator, job tasks.JobHandle) {
	if jobState := policy.jobs.findJob(job); jobState != nil && !jobState.hasStarted {
		r.decisions.addJob(job, cloneReason{})
	}
}

func (r *dollyRule) runPass(ctx tasks.PolicyContext, policy *speculator) {
	for policy.slots.totalFreeCount > 0 {
		job, ok := policy.queue.peekJob()
		if !ok {
			return
		}
		if policy.jobs.findJob(job).hasStarted {
			policy.launchTask(ctx, job)
		} else {
			r.startJob(ctx, policy, job)
		}
	}
}

func (r *dollyRule) startJob(ctx tasks.PolicyContext, policy *speculator, job tasks.JobHandle) {
	taskCount, slotCount := len(policy.jobs.findJob(job).waitingTasks), float64(policy.slots.totalCount)
	failureProbability := 1 - math.Pow(minSuccessProbability, 1/float64(taskCount))
	copyCount := max(int(math.Ceil(math.Log(failureProbability)/math.Log(r.stragglerProbability)-tolerance)), 1)
	cloneDecision := cloneReason{
		taskCount: taskCount,
		copyCount: copyCount,
		cloneFraction: float64(
			policy.counts.extraCopyCount+policy.counts.copiedTaskCount+copyCount*taskCount) / slotCount,
		utilization:    float64(policy.slots.totalCount-policy.slots.totalFreeCount+copyCount*taskCount) / slotCount,
		maxFraction:    r.maxCloneFraction,
		maxUtilization: r.maxUtilization,
	}
	cloneDecision.isGranted = copyCount > 1 &&
		cloneDecision.cloneFraction <= r.maxCloneFraction+tolerance &&
		cloneDecision.utilization < r.maxUtilization-tolerance
	*r.decisions.findJob(job) = cloneDecision
	if ctx.IsLogging() {
		ctx.EmitNote(job, cloneDecision)
	}
	if !cloneDecision.isGranted {
		policy.launchTask(ctx, job)
		return
	}
	for range taskCount {
		task := policy.launchTask(ctx, job)
		for range min(copyCount, tasks.MaxCopies) - 1 {
			policy.sendCopy(ctx, task, nil)
		}
	}
}

func (r *dollyRule) explainJob(_ tasks.PolicyContext, policy *speculator, job tasks.JobHandle) sim.Reason {
	if cloneDecision := r.decisions.findJob(job); cloneDecision.taskCount > 0 &&
		len(policy.jobs.findJob(job).waitingTasks) == 0 {
		return *cloneDecision
	}
	return nil
}

// hopperRule allocates slots to jobs by their virtual sizes. A job uses its surplus slots for copies.
type hopperRule struct {
	// sizeFactor is 2/β: the virtual size of one unfinished task.
	sizeFactor float64
	// jobsBySize holds all active jobs.
	jobsBySize sizeTree
}

func (r *hopperRule) Clone() copyRule { return &hopperRule{r.sizeFactor, r.jobsBySize.Clone()} }

func (r *hopperRule) onJobChange(policy *speculator, job tasks.JobHandle) {
	if jobState := policy.jobs.findJob(job); jobState != nil {
		r.jobsBySize.setJob(job, jobState)
	} else {
		r.jobsBySize.removeJob(job)
	}
}

// computeAllocation returns the slot allocation of a job with unfinishedCount tasks, assuming that enough slots remain
// after the smaller jobs.
func (r *hopperRule) computeAllocation(policy *speculator, unfinishedCount int) int {
	slotCount, totalTaskCount := policy.slots.totalCount, policy.counts.unfinishedTaskCount
	if float64(slotCount) > r.sizeFactor*float64(totalTaskCount) {
		return slotCount * unfinishedCount / totalTaskCount
	}
	return int(float64(r.sizeFactor*float64(unfinishedCount)) + tolerance)
}

// runPass allocates the slots in order of size. It visits only the jobs that occupy less than their allocation.
func (r *hopperRule) runPass(ctx tasks.PolicyContext, policy *speculator) {
	unallocatedCount := policy.slots.totalCount
	r.jobsBySize.scanJobs(&sizeScan{
		skipGroup: func(jobCount, unfinishedCount, minSlotCount int) bool {
			allocation := r.computeAllocation(policy, unfinishedCount)
			if minSlotCount < allocation || jobCount*allocation >= unallocatedCount {
				return false
			}
			unallocatedCount -= jobCount * allocation
			return true
		},
		visitJob: func(job tasks.JobHandle) (int, bool) {
			jobState := policy.jobs.findJob(job)
			allocation := min(r.computeAllocation(policy, jobState.unfinishedCount), unallocatedCount)
			unallocatedCount -= allocation
			r.fillAllocation(ctx, policy, job, allocation)
			return jobState.slotCount, unallocatedCount > 0 && policy.slots.totalFreeCount > 0
		},
	})
}

// fillAllocation launches the waiting tasks of job, and then copies of the tasks with the fewest copies and the longest
// remaining time, until job occupies allocation slots.
func (r *hopperRule) fillAllocation(ctx tasks.PolicyContext, policy *speculator, job tasks.JobHandle, allocation int) {
	jobState := policy.jobs.findJob(job)
	canGrow := func() bool { return jobState.slotCount < allocation && policy.slots.totalFreeCount > 0 }
	for canGrow() && len(jobState.waitingTasks) > 0 {
		policy.launchTask(ctx, job)
	}
	if !canGrow() {
		return
	}
	runningTasks := policy.listRunningTasks(ctx, job, nil)
	for canGrow() && len(runningTasks) > 0 {
		slices.SortStableFunc(runningTasks, func(a, b runningTask) int {
			return cmp.Or(cmp.Compare(a.copyCount, b.copyCount), compareRemainingTimeDescending(a, b))
		})
		minCopyCount := runningTasks[0].copyCount
		for i := 0; i < len(runningTasks) && runningTasks[i].copyCount == minCopyCount && canGrow(); i++ {
			runningTasks[i].copyCount++
			if _, ok := policy.sendCopy(ctx, runningTasks[i].TaskHandle, nil); !ok {
				runningTasks[i].copyCount = 0
			}
		}
		runningTasks = slices.DeleteFunc(runningTasks, func(task runningTask) bool { return task.copyCount == 0 })
	}
}

func (r *hopperRule) explainJob(_ tasks.PolicyContext, policy *speculator, job tasks.JobHandle) sim.Reason {
	jobState, unallocatedCount := policy.jobs.findJob(job), policy.slots.totalCount
	for unfinishedCount := range r.jobsBySize.iterateSizesBefore(job) {
		if unallocatedCount <= 0 {
			break
		}
		unallocatedCount -= r.computeAllocation(policy, unfinishedCount)
	}
	return allocationReason{
		virtualSize: r.sizeFactor * float64(jobState.unfinishedCount),
		totalSize:   r.sizeFactor * float64(policy.counts.unfinishedTaskCount),
		slotCount:   policy.slots.totalCount,
		heldCount:   jobState.slotCount,
		allocation:  max(min(r.computeAllocation(policy, jobState.unfinishedCount), unallocatedCount), 0),
	}
}
