package training

import (
	"slices"

	"schedlab/policies/preemption"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
	"schedlab/sim/view"
)

// A Scheduler runs the jobs that fit in the cluster, as one pool of resources, in the sequence of its order.
type Scheduler struct {
	order order
	pool  pool
	jobs  jobList
	// selectedEntries and skippedEntries are the results of refillPool. Their storage is reused between passes.
	selectedEntries, skippedEntries []*entry
}

// Clone implements sim.Policy.
func (s *Scheduler) Clone() sim.Policy {
	return &Scheduler{order: s.order, pool: s.pool, jobs: s.jobs.Clone()}
}

// Pass implements batch.Policy.
func (s *Scheduler) Pass(pass *batch.Pass) error {
	if pass.Events().IsFirstPass() {
		s.pool = newPool(pass)
		s.jobs.addActiveJobs(pass, &s.pool)
	} else {
		s.jobs.applyEvents(pass, &s.pool)
	}
	s.order.sortEntries(pass, s.jobs.entries, s.pool.getSizeUnit())
	s.refillPool(pass)
	isPoolExact := true
	for i, jobEntry := range s.selectedEntries {
		if !jobEntry.isRunning && !s.startJob(pass, jobEntry, s.selectedEntries[i+1:]) {
			isPoolExact = false
		}
	}
	if !isPoolExact {
		s.startRemainingJobs(pass)
	}
	s.order.finishPass(pass, s.jobs.entries)
	if pass.Explainer().IsDryRun() {
		s.explainPass(pass)
	}
	return nil
}

// startRemainingJobs starts, in order, each waiting job that fits without preemption. It uses the resources of a
// selected job that fits in the pool, but not on the nodes.
func (s *Scheduler) startRemainingJobs(pass *batch.Pass) {
	freeAmount := s.pool.computeAvailableCapacity(pass)
	for _, activeEntry := range slices.Concat(s.selectedEntries, s.skippedEntries) {
		if activeEntry.isRunning {
			freeAmount.subtractDemand(&activeEntry.demand)
		}
	}
	// In a dry run, Fits also records the pending reason.
	testsEveryJob := pass.Explainer().IsDryRun()
	// Without advance reservations and suspended jobs, whether a job fits depends only on its request. A decision
	// trace lists each test.
	comparesRequests := !testsEveryJob && !pass.Explainer().IsTraced() &&
		len(pass.Placer().ListAdvanceReservations()) == 0 && len(pass.Preemptor().ListSuspendedJobs()) == 0
	failedRequests := map[nodeRequest]bool{}
	for _, waitingEntry := range s.jobs.entries {
		mayFit := !waitingEntry.isRunning && (testsEveryJob || freeAmount.coversDemand(&waitingEntry.demand))
		if !mayFit {
			continue
		}
		job := waitingEntry.job
		request := nodeRequest{job.Resources(), job.Nodes()}
		isComparable := comparesRequests && job.AllowedNodes() == nil && job.CountByType() == nil
		if isComparable && failedRequests[request] || !pass.IsWaiting(job) {
			continue
		}
		if pass.Fits(job) && s.startJob(pass, waitingEntry, nil) {
			freeAmount.subtractDemand(&waitingEntry.demand)
			clear(failedRequests) // The assignment of tasks is greedy, so a start may make another request fit.
		} else if isComparable {
			failedRequests[request] = true
		}
	}
}

// A nodeRequest is the request of a job that may use any node.
type nodeRequest struct {
	resources resource.Request
	nodeCount int
}

// refillPool selects, in order, each job that fits in an initially empty pool. It lists the other running jobs as
// skipped.
func (s *Scheduler) refillPool(pass *batch.Pass) {
	s.selectedEntries, s.skippedEntries = s.selectedEntries[:0], s.skippedEntries[:0]
	freeCapacity := s.pool.computeAvailableCapacity(pass)
	for _, jobEntry := range s.jobs.entries {
		if freeCapacity.coversDemand(&jobEntry.demand) {
			freeCapacity.subtractDemand(&jobEntry.demand)
			s.selectedEntries = append(s.selectedEntries, jobEntry)
		} else if jobEntry.isRunning {
			s.skippedEntries = append(s.skippedEntries, jobEntry)
		}
	}
}

// startJob starts the job of jobEntry, and reports whether it started. If necessary it preempts skipped jobs and then
// the jobs of laterEntries, each in reverse order.
func (s *Scheduler) startJob(pass *batch.Pass, jobEntry *entry, laterEntries []*entry) bool {
	if !pass.IsWaiting(jobEntry.job) || !pass.Fits(jobEntry.job) && !s.preemptForJob(pass, jobEntry, laterEntries) {
		return false
	}
	var startReason sim.Reason
	if pass.Explainer().IsObserved() {
		startReason = Selected{s.describeEntry(pass, jobEntry)}
	}
	pass.StartBecause(jobEntry.job, startReason)
	jobEntry.isRunning = true
	return true
}

func (s *Scheduler) preemptForJob(pass *batch.Pass, preemptor *entry, laterEntries []*entry) bool {
	var candidates []*batch.Allocation
	for _, entries := range [...][]*entry{s.skippedEntries, laterEntries} {
		for _, jobEntry := range slices.Backward(entries) {
			if jobEntry.allocation != nil {
				candidates = append(candidates, jobEntry.allocation)
			}
		}
	}
	victims, isFeasible := preemption.SelectVictims(pass, batch.Checkpoint, candidates,
		func() bool { return pass.Fits(preemptor.job) })
	if !isFeasible {
		return false
	}
	for _, victim := range victims {
		jobEntry := s.jobs.entryByJob[victim.Job.Index()]
		var cause sim.Reason
		if pass.Explainer().IsObserved() {
			cause = Preempted{
				Rank:        s.describeEntry(pass, jobEntry),
				PreemptorID: preemptor.job.ID(), PreemptorRank: s.describeEntry(pass, preemptor),
			}
		}
		if job := pass.Preemptor().Preempt(victim, batch.Checkpoint, cause); job != nil {
			s.jobs.updateEntry(job, nil, &s.pool)
		} else {
			jobEntry.isRunning = false // The departure of its allocation removes the entry in the next pass.
		}
	}
	return true
}

func (s *Scheduler) describeEntry(pass *batch.Pass, jobEntry *entry) Rank {
	return s.order.describeEntry(jobEntry, pass.Now(), s.pool.getSizeUnit())
}

// explainPass reports the order of the waiting jobs, and the capacity that remains after the jobs ahead of each.
func (s *Scheduler) explainPass(pass *batch.Pass) {
	const maxExplainedJobs = 20_000
	explainer, freeCapacity := pass.Explainer(), s.pool.computeAvailableCapacity(pass)
	explainer.DisableWindows()
	var waitingJobs []*batch.Job
	runningCount := 0
	for _, jobEntry := range s.jobs.entries {
		isSelected := jobEntry.job.ID() == explainer.SelectedID()
		if isSelected {
			explainer.AddDetails([]view.Property{{Name: "rank", Value: s.describeEntry(pass, jobEntry).String()}})
		}
		if jobEntry.isRunning {
			freeCapacity.subtractDemand(&jobEntry.demand)
			runningCount++
		} else if len(waitingJobs) < maxExplainedJobs || isSelected {
			waitingJobs = append(waitingJobs, jobEntry.job)
			if !freeCapacity.coversDemand(&jobEntry.demand) && runningCount > 0 {
				explainer.SetReason(jobEntry.job,
					newOutranked(s.describeEntry(pass, jobEntry), runningCount, &jobEntry.demand, &freeCapacity))
			}
		}
	}
	explainer.SetQueueOrder(waitingJobs)
	for _, pane := range s.order.buildPanes(s.jobs.entries, pass.Now(), s.pool.getSizeUnit()) {
		explainer.AddPane(pane)
	}
}
