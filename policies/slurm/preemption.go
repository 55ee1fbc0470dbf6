package slurm

import (
	"cmp"
	"math"
	"slices"

	"schedlab/policies/slurm/internal/selection"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/site"
)

// reorderCount is the number of times that Slurm repeats the search for victims in a different order.
const reorderCount = 2

// A victim is a preempted job that returns to the queue.
type victim struct {
	job          *batch.Job
	eligibleTime sim.Time
	// suspendedGrant is the grant of a suspended job, whose memory remains allocated.
	suspendedGrant *selection.Grant
}

func (c *cluster) isPreemptionEnabled() bool { return c.settings.Preemption.Type != site.PreemptNone }

// getPreemptSettings returns the preemption mode and the grace time of record.
func (c *cluster) getPreemptSettings(record *jobRecord) (site.PreemptMode, sim.Time) {
	mode, graceTime := record.partition.PreemptMode, record.partition.GraceTime
	if c.settings.Preemption.Type == site.PreemptByQOS && record.qosIndex >= 0 {
		mode, graceTime = c.site.QOS[record.qosIndex].PreemptMode, c.site.QOS[record.qosIndex].GraceTime
	}
	mode = cmp.Or(mode, c.settings.Preemption.Mode, site.PreemptOff)
	if mode == site.PreemptSuspend {
		graceTime = 0
	}
	return mode, graceTime
}

func (c *cluster) mayPreempt(preemptor, victimRecord *jobRecord) bool {
	switch c.settings.Preemption.Type {
	case site.PreemptByPartition:
		if preemptor.partition.Tier <= victimRecord.partition.Tier {
			return false
		}
	case site.PreemptByQOS:
		if preemptor.qosIndex < 0 || victimRecord.qosIndex < 0 ||
			!c.canPreempt[preemptor.qosIndex][victimRecord.qosIndex] {
			return false
		}
	default:
		return false
	}
	mode, _ := c.getPreemptSettings(victimRecord)
	return mode != site.PreemptOff
}

func (s *scheduler) hasVictim(record *jobRecord) bool {
	return slices.ContainsFunc(s.runningJobs.listJobs(),
		func(run runningJob) bool { return s.mayPreempt(record, run.record) })
}

// releaseVictim releases in state the resources that the preemption of run would release.
func (c *cluster) releaseVictim(state *selection.State, run *jobRun) {
	if mode, _ := c.getPreemptSettings(run.record); mode == site.PreemptSuspend {
		state.Suspend(&run.grant)
	} else {
		state.Release(&run.grant)
	}
}

// listVictimCandidates returns the jobs on s.candidates that record may preempt, in Slurm's order.
func (s *scheduler) listVictimCandidates(record *jobRecord) (candidates []runningJob) {
	for _, run := range s.runningJobs.listJobs() {
		if s.mayPreempt(record, run.record) && run.overlapsNodes(s.candidates) &&
			s.runningJobs.getAllocation(run.jobIndex) != nil {
			candidates = append(candidates, run)
		}
	}
	getRank := func(run runningJob) int {
		if s.settings.Preemption.Type == site.PreemptByQOS {
			return s.site.QOS[run.record.qosIndex].Priority
		}
		return run.record.partition.Tier
	}
	slices.SortFunc(candidates, func(a, b runningJob) int {
		return cmp.Or(getRank(a)-getRank(b), cmp.Compare(a.tres[site.TRESNode], b.tres[site.TRESNode]),
			a.jobIndex-b.jobIndex)
	})
	return candidates
}

// selectVictims returns the jobs to preempt so that record fits on s.candidates, and the resulting grant, or nil.
func (s *scheduler) selectVictims(record *jobRecord) (victims []runningJob, grant *selection.Grant) {
	candidates := s.listVictimCandidates(record)
	for attemptIndex := 0; ; attemptIndex++ {
		s.trialState.CopyFrom(&s.freeState)
		removedCount := 0
		for grant = nil; grant == nil; removedCount++ {
			if removedCount == len(candidates) {
				return nil, nil
			}
			s.releaseVictim(&s.trialState, candidates[removedCount].jobRun)
			grant = s.selector.Select(&s.trialState, s.candidates, &record.Demand)
		}
		removedJobs, lastRun := candidates[:removedCount], candidates[removedCount-1].jobRun
		countSelectedNodes := func(run runningJob) int { return run.grant.Nodes.Intersect(grant.Nodes).Len() }
		if attemptIndex == reorderCount || len(candidates) <= attemptIndex+1 {
			return slices.DeleteFunc(removedJobs, func(run runningJob) bool { return countSelectedNodes(run) == 0 }),
				grant
		}
		getScore := func(run runningJob) int {
			if run.jobRun == lastRun {
				return math.MaxInt32
			}
			return countSelectedNodes(run)
		}
		slices.SortStableFunc(removedJobs, func(a, b runningJob) int { return getScore(b) - getScore(a) })
	}
}

// preemptForJob preempts jobs so that record fits on s.candidates, and returns its grant. It returns nil if that is
// impossible, or if a victim's grace time must elapse first.
func (s *scheduler) preemptForJob(record *jobRecord) *selection.Grant {
	victims, grant := s.selectVictims(record)
	if grant == nil {
		return nil
	}
	if _, isViolated := s.ledger.FindViolation(record.rules, s.sumGrant(grant), 0); isViolated {
		return grant // startJob rejects this grant.
	}
	for _, run := range victims {
		if _, graceTime := s.getPreemptSettings(run.record); graceTime > 0 {
			s.runningJobs.graceEndByJob[run.jobIndex] = cmp.Or(s.runningJobs.graceEndByJob[run.jobIndex],
				s.now+graceTime)
			grant = nil
		} else {
			s.preemptJob(run, preemptedReason{preemptor: record, rule: s.settings.Preemption.Type, victim: run.record})
		}
	}
	return grant
}

func (s *scheduler) preemptJob(run runningJob, cause sim.Reason) {
	mode, _ := s.getPreemptSettings(run.record)
	machineMode, preemptedJob := batch.Cancel, victim{eligibleTime: s.now}
	allocation := s.runningJobs.getAllocation(run.jobIndex)
	s.endRun(run.jobIndex, s.now)
	switch {
	case mode == site.PreemptSuspend:
		machineMode, preemptedJob.suspendedGrant = batch.Suspend, &run.grant
		s.freeState.RetainSuspended(&run.grant)
	case mode == site.PreemptRequeue && run.record.job.CanRequeue():
		machineMode = batch.Requeue
		preemptedJob.eligibleTime += s.settings.Preemption.RequeueDelay + sim.Second
	}
	preemptedJob.job = s.pass.Preemptor().Preempt(allocation, machineMode, cause)
	if preemptedJob.job != nil {
		s.victims = append(s.victims, preemptedJob)
	}
}

func (s *scheduler) hasGraceTimes() bool { return len(s.runningJobs.graceEndByJob) > 0 }

// findNextGraceEnd returns the earliest end of a victim's grace time, or sim.Never.
func (s *scheduler) findNextGraceEnd() sim.Time {
	nextTime := sim.Never
	for _, graceEnd := range s.runningJobs.graceEndByJob {
		nextTime = min(nextTime, graceEnd)
	}
	return nextTime
}

// preemptAfterGraceTime preempts the victims whose grace time has ended, and reports whether there were any.
func (s *scheduler) preemptAfterGraceTime() bool {
	if s.findNextGraceEnd() > s.now {
		return false
	}
	for _, run := range slices.Backward(slices.Clone(s.runningJobs.listJobs())) {
		if graceEnd, isVictim := s.runningJobs.graceEndByJob[run.jobIndex]; isVictim && graceEnd <= s.now {
			s.preemptJob(run, graceTimeEnded)
		}
	}
	s.finishRun()
	return true
}
