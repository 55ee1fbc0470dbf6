package batch

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/reason"
	"schedlab/sim/view"
)

// maxListedJobs is the maximum number of eligible jobs that a dry run lists.
const maxListedJobs = 20_000

// A DryRun is the result of a pass on a clone of a machine, whose decisions are not applied. It is the source of
// pending reasons, reservations and backfill windows, and remains valid when the machine advances.
type DryRun struct {
	// Selected is nil unless the selected job is waiting or running.
	Selected *JobDiagnosis

	machine *Machine
	pass    *Pass
	// initialProfile is the profile before the pass.
	initialProfile *profile.Profile
	// initialNodes replaces initialProfile if the machine has per-node state. unlockedNodes is initialNodes without
	// the active advance reservations.
	initialNodes, unlockedNodes *profile.NodeProfile
	// idleOrReservedCounts counts the idle nodes and the nodes of active advance reservations.
	idleOrReservedCounts profile.Counts
	// allocations is sorted by planned end.
	allocations []*Allocation
	// queuedJobs is the queue before the pass, in the policy's order.
	queuedJobs []*Job
	// slots indexes the reservations at the end of the pass.
	slots     *slotIndex
	isStarted map[*Job]bool
}

// RunDryPass runs the policy on a clone of m, and diagnoses the job selectedID. It does not modify the run. If the
// policy fails or panics, the error is the reason of each job that has no other reason.
func (m *Machine) RunDryPass(selectedID string) *DryRun {
	dryRun := newDryRun(m, selectedID)
	if allocation := m.cluster.scanForAllocation(selectedID); allocation != nil {
		dryRun.Selected = dryRun.diagnoseRunningJob(allocation)
	} else if job := m.jobs.findWaitingJob(selectedID); job != nil {
		dryRun.Selected = dryRun.diagnoseWaitingJob(job, m)
	}
	return dryRun
}

func newDryRun(sourceMachine *Machine, selectedID string) *DryRun {
	machine := sourceMachine.cloneMachine()
	dryRun := &DryRun{
		machine:        machine,
		pass:           machine.pass,
		initialProfile: machine.cluster.buildProfile(machine.Now()),
		allocations:    machine.cluster.listAllocationsByPlannedEnd(),
		queuedJobs:     make([]*Job, 0, min(machine.jobs.queue.Len(), maxListedJobs)),
		isStarted:      map[*Job]bool{},
	}
	for job := range machine.jobs.queue.All() {
		dryRun.queuedJobs = append(dryRun.queuedJobs, job)
		if len(dryRun.queuedJobs) == maxListedJobs {
			break
		}
	}
	idleOrReservedNodes := machine.cluster.idleNodes.ListNodes()
	for _, entry := range machine.reservations.entries {
		idleOrReservedNodes = idleOrReservedNodes.Union(entry.occupiedInterval.nodes)
	}
	dryRun.idleOrReservedCounts = machine.cluster.pools.CountNodes(idleOrReservedNodes)
	if machine.cluster.nodes != nil {
		dryRun.buildNodeProfiles()
	}

	dryRun.pass.reset()
	dryRun.pass.explainer.beginDryRun(selectedID)
	dryRun.pass.recordError(catchPanic(dryRun.pass.runPolicy))
	if dryRun.pass.err != nil {
		dryRun.pass.explainer.SetDefaultReason(reason.NewPolicyFailure(dryRun.pass.err))
	}
	dryRun.indexResults()
	return dryRun
}

// indexResults collects the reservations, the starts and the queue order of the finished pass.
func (d *DryRun) indexResults() {
	d.slots = d.pass.reservationLog.buildIndex()
	for _, decision := range d.pass.decisions {
		if decision.kind == startDecision {
			d.isStarted[decision.job.origin] = true
		}
	}
	orderedJobs := d.pass.explainer.head.orderedJobs
	if len(orderedJobs) == 0 {
		return
	}
	// The order may include the dry run's victims, which are still running.
	isListed := map[int]bool{}
	for _, allocation := range d.allocations {
		isListed[allocation.Job.Index()] = true
	}
	var queuedJobs []*Job
	for _, job := range slices.Concat(orderedJobs, d.queuedJobs) {
		if !isListed[job.Index()] {
			isListed[job.Index()] = true
			queuedJobs = append(queuedJobs, job.origin)
		}
	}
	d.queuedJobs = queuedJobs
}

// Annotations returns the display data that the policy has reported.
func (d *DryRun) Annotations() Annotations { return d.pass.explainer.annotations }

// ListWaitingJobs returns the eligible jobs in the policy's order, truncated at 20,000, and then the ineligible jobs.
// Their reasons are computed when they are read, which is not safe for concurrent use.
func (d *DryRun) ListWaitingJobs() []view.JobRow {
	return d.buildWaitingRows(slices.Concat(d.queuedJobs, d.machine.jobs.listIneligibleJobs()))
}

// ListAllWaitingJobs is ListWaitingJobs without the truncation.
func (d *DryRun) ListAllWaitingJobs() []view.JobRow {
	jobs := slices.Clip(d.queuedJobs)
	if len(jobs) < d.machine.jobs.queue.Len() {
		isListed := make(map[int]bool, len(jobs))
		for _, job := range jobs {
			isListed[job.Index()] = true
		}
		for job := range d.machine.jobs.queue.All() {
			if !isListed[job.Index()] {
				jobs = append(jobs, job)
			}
		}
	}
	return d.buildWaitingRows(slices.Concat(jobs, d.machine.jobs.listIneligibleJobs()))
}

func (d *DryRun) buildWaitingRows(jobs []*Job) []view.JobRow {
	rows, reasons := make([]view.JobRow, len(jobs)), make([]pendingReason, len(jobs))
	for i, job := range jobs {
		reasons[i] = pendingReason{d, job}
		rows[i] = view.JobRow{
			Job: job.getSpec(), Since: job.getWaitingSince(), Reason: &reasons[i],
			PriorRunTime: job.computePriorRunTime(),
		}
	}
	return rows
}

// ListRunningJobs returns the running jobs by planned end, with their start reasons.
func (d *DryRun) ListRunningJobs() []view.JobRow {
	rows := make([]view.JobRow, len(d.allocations))
	for i, allocation := range d.allocations {
		rows[i] = view.JobRow{
			Job: allocation.Job.getSpec(), Since: allocation.startTime, Reason: allocation.startInfo.reason,
			PriorRunTime: allocation.Job.computePriorRunTime(),
		}
	}
	return rows
}

// ListWindows returns the backfill windows of each node type, in descending order of node count.
func (d *DryRun) ListWindows() []view.BackfillWindow {
	var windows []view.BackfillWindow
	for nodeType, band := range d.machine.config.listBands() {
		hasNodeType := func(pool int) bool { return d.machine.cluster.pools.List[pool].NodeType == nodeType }
		windows = append(windows, d.computeWindows(band.Name, hasNodeType)...)
	}
	return windows
}

// PoolWindows contains the backfill windows of one set of interchangeable idle nodes, in descending order of node
// count.
type PoolWindows struct {
	IdleNodes sim.NodeSet
	Windows   []view.BackfillWindow
}

// ListPoolWindows returns the backfill windows of each pool.
func (d *DryRun) ListPoolWindows() []PoolWindows {
	cluster, bands := &d.machine.cluster, d.machine.config.listBands()
	var poolWindows []PoolWindows
	for pool, idleNodes := range cluster.idleNodes.NodesByPool() {
		typeName := bands[cluster.pools.List[pool].NodeType].Name
		windows := d.computeWindows(typeName, func(otherPool int) bool { return otherPool == pool })
		poolWindows = append(poolWindows, PoolWindows{idleNodes, windows})
	}
	return poolWindows
}

// computeWindows returns the backfill windows of the pools for which isIncluded is true, labelled with typeName.
func (d *DryRun) computeWindows(typeName string, isIncluded func(pool int) bool) []view.BackfillWindow {
	machine := d.machine
	var windows []view.BackfillWindow
	for _, window := range d.pass.profile.ListWindows(machine.config.findMaxLimit(machine.Clock, machine.Now()),
		isIncluded) {
		windows = append(windows,
			view.BackfillWindow{Nodes: window.NodeCount, Duration: window.Duration, NodeType: typeName})
	}
	return windows
}
