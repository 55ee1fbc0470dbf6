package slurm

import (
	"cmp"
	"math"
	"slices"

	"schedlab/policies/slurm/internal/limits"
	"schedlab/policies/slurm/internal/selection"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/site"
	"schedlab/sim/resource"
)

// unlimitedTime is the duration that Slurm assumes in plans for a job without a time limit.
const unlimitedTime = sim.Year

// emptyRequest is the request of a job that has no Slurm options.
var emptyRequest site.Request

// A controller replicates the machine's jobs and nodes in Slurm's data model.
type controller struct {
	*cluster
	queue       jobQueue
	runningJobs runningSet
	freeState   selection.State
	ledger      limits.Ledger
	priority    priorityState
	// demands is not cloned.
	demands demandCache
}

func newController(siteCluster *cluster) *controller {
	return &controller{cluster: siteCluster, freeState: selection.NewState(&siteCluster.inventory),
		runningJobs: newRunningSet(), priority: newPriorityState(siteCluster)}
}

func (c *controller) Clone() *controller {
	controllerCopy := &controller{
		cluster: c.cluster, queue: c.queue.Clone(), runningJobs: c.runningJobs.Clone(),
		ledger: c.ledger.Clone(), priority: c.priority.Clone(),
	}
	controllerCopy.freeState.CopyFrom(&c.freeState)
	return controllerCopy
}

// applyEvents updates c with the events since the previous pass.
func (c *controller) applyEvents(pass *batch.Pass) {
	events := pass.Events()
	for _, allocation := range events.StartedAllocations() {
		c.adoptAllocation(allocation)
	}
	var departedJobs map[*batch.Job]bool
	for _, departure := range events.Departures() {
		if departure.Allocation == nil {
			if departedJobs == nil {
				departedJobs = map[*batch.Job]bool{}
			}
			departedJobs[departure.Job] = true
		} else if c.runningJobs.getAllocation(departure.Job.Index()) != nil {
			c.endRun(departure.Job.Index(), pass.Now())
		}
	}
	if departedJobs != nil {
		c.dequeueJobs(func(job *batch.Job) bool { return departedJobs[job] })
	}
	for _, job := range events.ArrivedJobs() {
		if job.PreemptionCount() == 0 || !c.isQueued(job) {
			c.enqueueJob(job, pass.Now(), pass.Now())
		}
	}
	if events.IsFirstPass() || len(events.ResizedAllocations()) > 0 {
		c.rebuildRunningJobs(pass)
	}
	suspendedCount := len(pass.Preemptor().ListSuspendedJobs())
	if c.queue.jobCount != pass.QueueLength()+suspendedCount || c.queue.suspendedCount != suspendedCount {
		c.rebuildQueue(pass)
	}
}

func (c *controller) isQueued(job *batch.Job) bool {
	return slices.ContainsFunc(c.queue.entries, func(queueEntry entry) bool { return queueEntry.job == job })
}

// rebuildRunningJobs replaces the runs that differ from the machine's allocations.
func (c *controller) rebuildRunningJobs(pass *batch.Pass) {
	isCurrent := map[*batch.Allocation]bool{}
	for allocation := range pass.Allocations() {
		isCurrent[allocation] = true
	}
	for _, run := range slices.Backward(slices.Clone(c.runningJobs.listJobs())) {
		if !isCurrent[c.runningJobs.getAllocation(run.jobIndex)] {
			c.endRun(run.jobIndex, pass.Now())
		}
	}
	for allocation := range pass.Allocations() {
		c.adoptAllocation(allocation)
	}
}

// rebuildQueue adds and removes entries until they match the machine's queue.
func (c *controller) rebuildQueue(pass *batch.Pass) {
	isKnown, suspendedJobs := map[*batch.Job]bool{}, pass.Preemptor().ListSuspendedJobs()
	c.dequeueJobs(func(job *batch.Job) bool {
		isKnown[job] = true
		return !pass.IsWaiting(job) && !slices.Contains(suspendedJobs, job)
	})
	for _, job := range slices.AppendSeq(slices.Clone(suspendedJobs), pass.Queue()) {
		if !isKnown[job] {
			c.enqueueJob(job, job.Submit(), pass.Now())
		}
	}
}

func (c *controller) dequeueJobs(isRemoved func(*batch.Job) bool) {
	for queueIndex := range c.queue.entries {
		if record := c.queue.entries[queueIndex].jobRecord; record != nil && isRemoved(record.job) {
			c.dequeueJobAt(queueIndex)
		}
	}
	c.queue.compactEntries()
}

func (c *controller) dequeueJobAt(queueIndex int) {
	if grant := c.queue.entries[queueIndex].suspendedGrant; grant != nil {
		c.freeState.ReleaseSuspended(grant)
	}
	c.queue.removeJobAt(queueIndex)
}

// enqueueJob adds an entry for each partition of job, which may start at or after eligibleTime.
func (c *controller) enqueueJob(job *batch.Job, eligibleTime, now sim.Time) {
	var partitionBuffer [4]*partition
	partitions := c.listPartitions(partitionBuffer[:0], job)
	var suspendedGrant *selection.Grant
	if placement, _ := job.SuspendedPlacement(); placement != nil {
		var ranges []sim.Range
		for _, share := range placement.Shares {
			ranges = append(ranges, sim.Range{Lo: share.Node, Hi: share.Node + 1})
		}
		nodes := sim.MergeRanges(ranges)
		suspendedGrant = new(c.convertPlacement(nodes, placement))
		c.freeState.RetainSuspended(suspendedGrant)
		partitions = []*partition{findContainingPartition(partitions, nodes)}
		c.queue.suspendedCount++
	}
	c.queue.compactEntries()
	for _, jobPartition := range partitions {
		record := c.buildRecord(job, jobPartition)
		record.eligibleTime, record.suspendedGrant = eligibleTime, suspendedGrant
		if eligibleTime > now {
			record.queueTime = now // A requeue counts as a new submission.
		}
		c.queue.insertEntry(entry{jobRecord: record, priority: c.priority.computePriority(record, now)}, c.cluster)
	}
	c.queue.jobCount++
}

func (c *controller) listPartitions(partitionBuffer []*partition, job *batch.Job) []*partition {
	return c.appendPartitions(partitionBuffer, cmp.Or(job.Submission(), &emptyRequest), job.CountByType(), job.Nodes())
}

// findContainingPartition returns the first of partitions that contains all of nodes, or else partitions[0].
func findContainingPartition(partitions []*partition, nodes sim.NodeSet) *partition {
	hasNodes := func(jobPartition *partition) bool { return jobPartition.mask.CountNodes(nodes) == nodes.Len() }
	return partitions[max(slices.IndexFunc(partitions, hasNodes), 0)]
}

func (c *controller) buildRecord(job *batch.Job, jobPartition *partition) *jobRecord {
	request := cmp.Or(job.Submission(), &emptyRequest)
	record := &jobRecord{job: job, request: request, timeLimit: job.Estimate(), queueTime: job.Submit()}
	filter := nodeFilter{request.Constraint, request.RequiredNodes, request.ExcludedNodes, job.CountByType()}
	if request == &emptyRequest {
		filter.allowedNodes = job.AllowedNodes()
	}
	shape := jobShape{Shape: request.Shape}
	if request.Shape == (site.Shape{}) {
		shape = convertResources(job.Resources(), job.Nodes())
	} else if job.FixedLimit() == 0 {
		record.timeLimit = max(record.timeLimit, unlimitedTime)
	}
	record.demand = c.demands.getDemand(c.cluster, &shape, &filter, jobPartition)
	record.associationIndex, record.qosIndex = c.priority.resolveAssociation(job, request)
	if c.settings.Enforce.Limits && len(c.site.QOS)+len(c.site.Associations) > 0 {
		record.rules = c.buildRules(jobPartition, record.qosIndex, c.priority.tree.Associations,
			record.associationIndex)
	}
	record.partitionBlock = c.findPartitionBlock(record)
	return record
}

// buildRules returns the limits of a job in jobPartition. The partition's QOS has precedence, unless the job's QOS
// overrides it.
func (c *cluster) buildRules(
	jobPartition *partition, qosIndex int, associations []site.Association, associationIndex int,
) limits.Rules {
	qosIndexes := slices.DeleteFunc(slices.Compact([]int{jobPartition.qosIndex, qosIndex}),
		func(candidateIndex int) bool { return candidateIndex < 0 })
	if qosIndex >= 0 && c.site.QOS[qosIndex].OverridesPartitionQOS {
		slices.Reverse(qosIndexes)
	}
	return limits.BuildRules(c.site.QOS, qosIndexes, associations, associationIndex)
}

func (c *controller) findPartitionBlock(record *jobRecord) slurmReason {
	jobPartition := record.partition
	ignoresMaxTime := record.qosIndex >= 0 && c.site.QOS[record.qosIndex].OverridesPartitionTime
	switch {
	case jobPartition.IsDown:
		return reasonPartitionDown
	case record.MinNodes > min(cmp.Or(jobPartition.MaxNodes, math.MaxInt), record.allowedCount) ||
		record.MaxNodes < jobPartition.MinNodes:
		return reasonPartitionNodeLimit
	case jobPartition.MaxTime > 0 && record.timeLimit > jobPartition.MaxTime && !ignoresMaxTime:
		return reasonPartitionTimeLimit
	}
	return ""
}

// convertPlacement returns the grant of a job on nodes with placement, which is nil for exclusive nodes.
func (c *cluster) convertPlacement(nodes sim.NodeSet, placement *resource.Placement) selection.Grant {
	grant := selection.Grant{Nodes: nodes}
	for i := 0; placement != nil && !placement.IsExclusive && c.hasCPUs && i < len(placement.Shares); i++ {
		share := &placement.Shares[i]
		grant.Shares = append(grant.Shares,
			selection.Share{Node: share.Node, Tasks: share.Tasks, Amounts: convertToAmounts(share.Amount)})
	}
	return grant
}

// adoptAllocation attaches allocation to its run, and adds the run if the policy did not start the job.
func (c *controller) adoptAllocation(allocation *batch.Allocation) {
	job := allocation.Job
	if state, isRunning := c.runningJobs.stateByJob[job.Index()]; isRunning {
		state.allocation = allocation
		c.runningJobs.stateByJob[job.Index()] = state
		return
	}
	record := c.buildRecord(job, findContainingPartition(c.listPartitions(nil, job), allocation.Nodes()))
	run := c.beginRun(record, c.convertPlacement(allocation.Nodes(), allocation.Placement()), allocation.StartTime())
	run.endTime, run.allocation = allocation.PlannedEnd(), allocation
	c.runningJobs.insertJob(job.Index(), run)
}

// beginRun allocates and charges grant. The caller inserts the result into c.runningJobs.
func (c *controller) beginRun(record *jobRecord, grant selection.Grant, startTime sim.Time) runState {
	run := &jobRun{record: record, grant: grant, startTime: startTime, tres: c.sumGrant(&grant)}
	run.billing = c.computeBilling(run)
	c.freeState.Allocate(&run.grant)
	c.ledger.AddJobs(record.rules, run.tres, 1)
	c.priority.tree.BeginCharge(record.associationIndex, run.billing, startTime)
	return runState{jobRun: run, endTime: startTime + record.timeLimit}
}

func (c *controller) endRun(jobIndex int, now sim.Time) {
	run := c.runningJobs.removeJob(jobIndex)
	c.freeState.Release(&run.grant)
	c.ledger.AddJobs(run.record.rules, run.tres, -1)
	chargeEnd := now
	if !c.settings.Enforce.Limits { // Slurm then does not charge the last, partial period.
		chargeEnd = run.startTime
	}
	c.priority.tree.EndCharge(run.record.associationIndex, run.billing, chargeEnd)
}

func (c *cluster) computeBilling(run *jobRun) float64 {
	billing := float64(run.tres[site.TRESCPU])
	if weights := run.record.partition.BillingWeights; weights != (site.TRESWeights{}) {
		billing = 0
		for resourceType, weight := range weights {
			billing += float64(weight * float64(run.tres[resourceType]))
		}
	}
	if qosIndex := run.record.qosIndex; qosIndex >= 0 {
		billing *= c.site.QOS[qosIndex].UsageFactor
	}
	return billing
}
