package slurm

import (
	"cmp"
	"slices"

	"schedlab/policies/slurm/internal/limits"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/reason"
	"schedlab/sim/batch/site"
)

// maxExplainedEntries is the maximum number of entries for which a dry run derives a policy-specific reason.
const maxExplainedEntries = 20_000

// A diagnosis contains the results of a dry run's schedulers for one job.
type diagnosis struct {
	reasonName slurmReason
	// cause applies regardless of whether the job fits. fallback applies only if the machine reports no resource
	// shortage.
	cause, fallback sim.Reason
	// unreservedReason explains why the job has no reservation.
	unreservedReason sim.Reason
	isTested         bool
}

// A plannedJob is a reservation of the backfill cycle. Its nodes are reserved from reservationStart.
type plannedJob struct {
	record                      *jobRecord
	nodes                       sim.NodeSet
	reservationStart, startTime sim.Time
}

// A report collects the reasons of a dry run. Its methods have no effect on a nil receiver.
type report struct {
	scheduler      *scheduler
	diagnosisByJob map[*batch.Job]*diagnosis
	// blockers contains the jobs that have blocked a partition, in order.
	blockers    []*jobRecord
	plannedJobs []plannedJob
	// nameByArray contains the reason of the first queued task of each array. Slurm has one record for all queued tasks
	// of an array.
	nameByArray map[string]slurmReason
}

// explainQueue runs both schedulers, and reports the reasons and the panes.
func (s *scheduler) explainQueue(pass *batch.Pass) {
	s.beginPass(pass)
	dryRunReport := &report{scheduler: s, diagnosisByJob: map[*batch.Job]*diagnosis{},
		nameByArray: map[string]slurmReason{}}
	s.report = dryRunReport
	explainer, entries := pass.Explainer(), slices.Clone(s.queue.entries)
	s.addPanes(explainer)
	orderedJobs := make([]*batch.Job, 0, len(entries))
	for _, queueEntry := range entries {
		if queueEntry.suspendedGrant == nil {
			orderedJobs = append(orderedJobs, queueEntry.job)
		}
		dryRunReport.addIneligible(queueEntry.jobRecord)
	}
	s.runMainScheduler(true)
	if backfillSettings := &s.settings.Backfill; backfillSettings.IsEnabled() {
		explainer.SetStatus("backfill in " +
			(findNextTick(s.now, s.now, backfillSettings.Interval) - s.now).FormatApproximate())
		s.runBackfillScheduler()
	}
	if len(entries) > 0 {
		explainer.DisableWindows()
	}
	explainer.SetQueueOrder(orderedJobs)
	for _, queueEntry := range entries[:min(len(entries), maxExplainedEntries)] {
		dryRunReport.publishDiagnosis(queueEntry.jobRecord, explainer)
	}
	explainer.DecorateReasons(dryRunReport.addSlurmName)
}

func (r *report) getDiagnosis(record *jobRecord) *diagnosis {
	jobDiagnosis := r.diagnosisByJob[record.job]
	if jobDiagnosis == nil {
		jobDiagnosis = &diagnosis{}
		r.diagnosisByJob[record.job] = jobDiagnosis
	}
	return jobDiagnosis
}

func (r *report) publishDiagnosis(record *jobRecord, explainer *batch.Explainer) {
	jobDiagnosis := r.getDiagnosis(record)
	if arrayID := record.request.ArrayID; arrayID != "" && r.nameByArray[arrayID] == "" &&
		record.job.PreemptionCount() == 0 {
		r.nameByArray[arrayID] = jobDiagnosis.reasonName
	}
	switch {
	case jobDiagnosis.cause != nil:
		explainer.SetReason(record.job, jobDiagnosis.cause)
	case jobDiagnosis.fallback != nil:
		explainer.SetFallbackReason(record.job, jobDiagnosis.fallback)
	}
	if jobDiagnosis.unreservedReason != nil {
		explainer.SetUnreservedReason(record.job, jobDiagnosis.unreservedReason)
	}
}

// slurmReasonByCode contains Slurm's reason names for the jobs that the machine excludes from the queue.
var slurmReasonByCode = map[sim.ReasonCode]slurmReason{
	reason.CodeHeld: "JobHeldUser", reason.CodeDependency: "Dependency", reason.CodeLock: "Reservation",
	reason.CodeNodes: reasonNodesUnavailable, reason.CodePeriod: "BeginTime",
}

func (r *report) addSlurmName(job *batch.Job, cause sim.Reason) sim.Reason {
	var reasonName slurmReason
	reasonWords := cause.Words(r.scheduler.pass.Clock())
	jobDiagnosis := r.diagnosisByJob[job]
	if jobDiagnosis != nil {
		reasonName = jobDiagnosis.reasonName
	}
	if request := job.Submission(); request != nil && job.PreemptionCount() == 0 &&
		(jobDiagnosis != nil || reasonWords.Code == reason.CodeArrayLimit) {
		reasonName = cmp.Or(r.nameByArray[request.ArrayID], reasonName)
	}
	return namedReason{cause,
		cmp.Or(reasonName, slurmReason(reasonWords.SlurmName), slurmReasonByCode[reasonWords.Code])}
}

// addIneligible records the reason of record if it is ineligible for testing.
func (r *report) addIneligible(record *jobRecord) {
	passScheduler := r.scheduler
	switch violation, isViolated := passScheduler.findViolation(record); {
	case record.suspendedGrant != nil:
	case record.partitionBlock != "":
		r.setIneligible(record, record.partitionBlock, partitionReason{record})
	case record.eligibleTime > passScheduler.now:
		r.setIneligible(record, "BeginTime", requeueDelayReason{record.eligibleTime})
	case isViolated:
		r.addViolation(record, violation)
	}
}

func (r *report) setIneligible(record *jobRecord, reasonName slurmReason, cause sim.Reason) {
	jobDiagnosis := r.getDiagnosis(record)
	jobDiagnosis.reasonName, jobDiagnosis.cause = reasonName, cause
}

func (r *report) addViolation(record *jobRecord, violation limits.Violation) {
	if r != nil {
		passScheduler := r.scheduler
		r.setIneligible(record, slurmReason(violation.FormatSlurmReason()),
			newLimitReason(violation, passScheduler.site, passScheduler.priority.tree.Associations))
	}
}

// addMainResult records the main scheduler's result. As in Slurm, the result in a job's last partition overrides
// earlier results.
func (r *report) addMainResult(record *jobRecord, reasonName slurmReason) {
	jobDiagnosis := r.getDiagnosis(record)
	jobDiagnosis.reasonName, jobDiagnosis.cause = reasonName, nil
	passScheduler := r.scheduler
	passScheduler.setCandidates(passScheduler.probeNodes, passScheduler.upNodes, record, passScheduler.now)
	blockerIndex := slices.IndexFunc(r.blockers, func(blocker *jobRecord) bool {
		return blocker.partition.mask.CountCommon(record.AllowedNodes) > 0 && blocker.job != record.job
	})
	switch {
	case len(r.diagnosisByJob) > maxExplainedEntries:
	case !passScheduler.selector.MayFit(&passScheduler.freeState, passScheduler.probeNodes, &record.Demand):
		jobDiagnosis.fallback = cmp.Or(jobDiagnosis.fallback, sim.Reason(newShortageReason(passScheduler, record)))
	case blockerIndex >= 0:
		jobDiagnosis.fallback = blockedReason{blocker: r.blockers[blockerIndex], partition: record.partition}
	}
}

// addClosedPartition records a job that the main scheduler does not test. Slurm then retains a previous ReqNodeNotAvail
// reason.
func (r *report) addClosedPartition(queueEntry entry) {
	switch {
	case r == nil:
	case queueEntry.isUnavailable:
		r.addMainResult(queueEntry.jobRecord, reasonNodesUnavailable)
	default:
		r.addMainResult(queueEntry.jobRecord, reasonPriority)
	}
}

func (r *report) addUnavailable(record *jobRecord) {
	if r != nil {
		r.addMainResult(record, reasonNodesUnavailable)
	}
}

func (r *report) addBlocked(record *jobRecord) {
	if r != nil {
		r.addMainResult(record, reasonResources)
		r.blockers = append(r.blockers, record)
	}
}

// addStart records that the next run of a scheduler would start record.
func (r *report) addStart(record *jobRecord, isBackfill bool) {
	if r == nil || record.suspendedGrant != nil {
		return
	}
	passScheduler, jobDiagnosis := r.scheduler, r.getDiagnosis(record)
	nextPass := nextPassReason{optionName: "sched_interval", interval: passScheduler.settings.Main.Interval}
	if backfillSettings := &passScheduler.settings.Backfill; isBackfill || backfillSettings.IsEnabled() &&
		backfillSettings.Interval < nextPass.interval {
		nextPass = nextPassReason{optionName: "bf_interval", interval: backfillSettings.Interval}
	}
	nextPass.passTime = findNextTick(passScheduler.now, passScheduler.now, nextPass.interval)
	jobDiagnosis.reasonName = cmp.Or(jobDiagnosis.reasonName, "None")
	jobDiagnosis.cause = nextPass
	jobDiagnosis.unreservedReason = nil
}

// addTest records the reservation that excludes record from the free nodes on which it would fit.
func (r *report) addTest(record *jobRecord, cycle *backfillCycle) {
	if r == nil {
		return
	}
	jobDiagnosis := r.getDiagnosis(record)
	jobDiagnosis.isTested = true
	cycle.setCandidates(cycle.probeNodes, cycle.upNodes, record, cycle.now)
	grant := cycle.selector.Select(&cycle.freeState, cycle.probeNodes, &record.Demand)
	if _, isConflict := jobDiagnosis.fallback.(conflictReason); grant == nil || isConflict {
		return
	}
	var earliestConflict *plannedJob
	for i := range r.plannedJobs {
		plannedEntry := &r.plannedJobs[i]
		if plannedEntry.reservationStart <= cycle.now+record.timeLimit && plannedEntry.record.job != record.job &&
			(earliestConflict == nil || plannedEntry.reservationStart < earliestConflict.reservationStart) &&
			len(plannedEntry.nodes.Intersect(grant.Nodes)) > 0 {
			earliestConflict = plannedEntry
		}
	}
	if earliestConflict != nil {
		jobDiagnosis.fallback = conflictReason{
			reservedJob: *earliestConflict, nodeNames: cycle.formatNodes(
				earliestConflict.nodes.Intersect(grant.Nodes)), endTime: cycle.now + record.timeLimit,
		}
	}
}

func (r *report) addReservation(record *jobRecord, nodes sim.NodeSet, reservationStart, startTime sim.Time) {
	if r != nil {
		r.plannedJobs = append(r.plannedJobs, plannedJob{record, slices.Clone(nodes), reservationStart, startTime})
	}
}

func (r *report) addBeyondWindow(record *jobRecord, startTime sim.Time) {
	if r != nil {
		r.getDiagnosis(record).unreservedReason = beyondWindowReason{startTime, r.scheduler.settings.Backfill.Window}
	}
}

// addSkipped records that the backfill cycle has not tested record, because optionName is optionValue.
func (r *report) addSkipped(record *jobRecord, optionName string, optionValue int) {
	if r == nil {
		return
	}
	jobDiagnosis := r.getDiagnosis(record)
	if _, isBlocked := jobDiagnosis.fallback.(blockedReason); isBlocked && !jobDiagnosis.isTested {
		jobDiagnosis.fallback = scanDepthReason{optionName: optionName, optionValue: optionValue,
			queueLength: r.scheduler.pass.QueueLength()}
	}
}

// setUntested records that the cycle has ended before the entry at firstIndex.
func (r *report) setUntested(firstIndex int, cycle *backfillCycle) {
	if r == nil {
		return
	}
	optionName, optionValue := "bf_max_job_test", cycle.options.MaxTests
	if cycle.testCount < optionValue {
		optionName, optionValue = "bf_node_space_size", cmp.Or(cycle.options.MaxSlices, optionValue)
	}
	for _, queueEntry := range cycle.queue.entries[firstIndex:] {
		if queueEntry.jobRecord != nil {
			r.addSkipped(queueEntry.jobRecord, optionName, optionValue)
		}
	}
}

// formatPreemptRule formats the rule by which preemptor may preempt victim.
func formatPreemptRule(rule site.PreemptType, preemptor, victim *jobRecord) string {
	if rule == site.PreemptByQOS {
		return "whose QOS may preempt this job's"
	}
	return "whose partition " + preemptor.partition.Name + " has a higher PriorityTier than " + victim.partition.Name
}
