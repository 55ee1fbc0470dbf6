package batch

import (
	"fmt"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/reason"
)

// A blockCause is the reason that a waiting job is ineligible. Such a job retains its queue position, has no
// reservation, and blocks no other job.
type blockCause uint8

// The block causes, in order of precedence.
const (
	notBlocked blockCause = iota
	blockedBySuspension
	blockedByHold
	blockedByDependency
	blockedByCondition
	blockedByPeriod
	blockedByOutage
	blockedByReservation
	blockedByNamedReservation
)

// admissionController admits arriving jobs, and moves waiting jobs between the queue and the ineligible set.
type admissionController struct{ machine *Machine }

func (c admissionController) findBlockCause(job *Job) blockCause {
	machine := c.machine
	switch {
	case job.IsSuspended():
		return blockedBySuspension
	case machine.jobs.isHeld(job):
		return blockedByHold
	case machine.jobs.dependencies.hasUnmetDependencies(job):
		return blockedByDependency
	case machine.jobs.conditions.findCause(job) != nil:
		return blockedByCondition
	case len(machine.config.Periods) > 0 && c.exceedsPeriodLimit(job):
		return blockedByPeriod
	case len(machine.cluster.downNodes) > 0 && c.exceedsAvailableNodes(job):
		return blockedByOutage
	case !machine.reservations.isEmpty() && machine.reservations.findByJobID(job.spec.ID) != nil:
		return blockedByReservation
	case job.getReservationID() != "" && reservationController(c).isAwaitingNamedReservation(job):
		return blockedByNamedReservation
	}
	return notBlocked
}

func (c admissionController) exceedsPeriodLimit(job *Job) bool {
	return job.limit > c.machine.config.findMaxLimit(c.machine.Clock, c.machine.Now())
}

func (c admissionController) exceedsAvailableNodes(job *Job) bool {
	machine := c.machine
	if machine.cluster.nodes != nil {
		return !machine.fitsEmptyMachine(machine.host.sizeToMinimum(job, machine.config), machine.cluster.downNodes)
	}
	request := machine.host.sizeToMinimum(job, machine.config).getRequest()
	if !machine.cluster.pools.CanSatisfy(request, machine.cluster.pools.Sizes) {
		return true
	}
	if machine.jobs.outageBound > 0 {
		machine.jobs.outageBound = max(machine.jobs.outageBound, request.Nodes)
	}
	return false
}

// isPeriodBoundaryRelevant reports whether a change of period could change the eligibility of a waiting job. If not,
// the boundary is not an event, so a run with no other event ends. It calls no policy hook.
func (c admissionController) isPeriodBoundaryRelevant() bool {
	machine := c.machine
	if machine.jobs.queue.Len() > 0 || len(machine.jobs.ineligibleByID) > 0 && machine.hasRunningOrFutureJobs() {
		return true
	}
	for _, job := range machine.jobs.ineligibleByID {
		if !machine.jobs.isHeld(job) && !machine.jobs.dependencies.hasUnmetDependencies(job) &&
			c.exceedsPeriodLimit(job) {
			return true
		}
	}
	return false
}

// admitNextJob reads the next arrival, and rejects, cancels, starts or enqueues it.
func (c admissionController) admitNextJob() error {
	machine := c.machine
	job := machine.jobs.jobSlab.AllocateValue()
	if err := machine.PopArrival(&job.spec); err != nil {
		return err
	}
	job.initialize(machine.config)
	rejection := c.validateRequest(job)
	if rejection == nil && (job.requiresSpecificNodes() || job.beginsOnRecordedNodes()) {
		if !machine.host.requiresWholeNodes() {
			if err := machine.enableNodeTracking(); err != nil {
				return fmt.Errorf("job %s: %w", job.ID(), err)
			}
		}
		rejection = c.validateResources(job)
	}
	if rejection == nil && job.detail.Submission != nil {
		rejection = conditionController(c).registerJob(job)
	}
	if rejection != nil {
		executor(c).endJob(job, sim.Termination{State: sim.Rejected, Reason: rejection})
		return nil
	}
	if failure := machine.jobs.dependencies.registerJob(job); failure != nil {
		executor(c).endJob(job, sim.Termination{State: sim.Cancelled, Reason: failure})
		return nil
	}
	if machine.jobs.conditions != nil {
		machine.jobs.conditions.singletons.addJob(job)
	}
	machine.jobs.dependencies.startThinkTimer(job, machine.Now())
	if job.spec.TraceRecord.InitialState != sim.Running || !c.startInitiallyRunning(job) {
		c.enqueueJob(job)
	}
	return nil
}

// validateRequest returns the rejection reason if job can never run on the machine, or nil.
func (c admissionController) validateRequest(job *Job) sim.Reason {
	config, clock := c.machine.config, c.machine.Clock
	if job.detail.Rejection != "" {
		return reason.NewRejection(job.detail.Rejection)
	}
	if job.getReservationID() != "" && c.machine.reservations.findRequestedReservation(job) == nil {
		return newMissingReservationReason(job)
	}
	for nodeType, requiredCount := range job.detail.CountByType {
		if availableCount := config.Types[nodeType].Nodes; requiredCount > availableCount {
			return reason.RequestTooLarge{Required: config.labelCount(requiredCount, nodeType),
				AvailableCount: availableCount}
		}
	}
	if job.nodeCount > config.Nodes {
		requiredCount := config.labelCount(job.MinNodes(), profile.AnyType)
		return reason.RequestTooLarge{Required: requiredCount, AvailableCount: config.Nodes}
	}
	if len(config.Periods) > 0 && config.findAdmittingTime(clock, c.machine.Now(), job.limit) == sim.Never {
		return reason.LimitTooLong{Limit: job.limit}
	}
	return nil
}

// validateResources returns the rejection reason if job does not fit on the empty machine, or nil. Under a policy that
// rejects SharedNodes, it converts job to whole nodes.
func (c admissionController) validateResources(job *Job) sim.Reason {
	machine := c.machine
	emptyProfile := machine.resetEmptyProfile()
	if machine.host.requiresWholeNodes() && job.convertToWholeNodes(emptyProfile, machine.config) ||
		machine.fitsEmptyMachine(job, nil) {
		return nil
	}
	return reason.ResourcesTooLarge{ResourceShortage: machine.config.diagnoseShortage(emptyProfile, job, 0, sim.Never)}
}

// startInitiallyRunning starts a job that was running when the trace's time window began, without a pass.
// It returns false if the job does not fit.
func (c admissionController) startInitiallyRunning(job *Job) bool {
	machine := c.machine
	machine.pass.reset()
	jobStartInfo := startInfo{reason: reason.InitiallyRunning}
	if machine.pass.nodePlan != nil {
		placement := machine.pass.nodePlan.findRecordedPlacement(job)
		if placement == nil {
			placement = machine.pass.nodePlan.assignNow(job)
		}
		if placement != nil {
			executor(c).startJob(job, profile.ListPlacementNodes(placement), placement, jobStartInfo)
		}
		return placement != nil
	}
	counts, fits := machine.pass.profile.AssignNow(job.getRequest(), job.limit)
	if fits {
		machine.cluster.profileVersion++
		executor(c).startJob(job, machine.cluster.idleNodes.Allocate(counts), nil, jobStartInfo)
	}
	return fits
}

// enqueueJob adds a waiting job to the queue, or to the ineligible set if it has a blockCause.
func (c admissionController) enqueueJob(job *Job) {
	machine := c.machine
	if c.findBlockCause(job) != notBlocked {
		machine.jobs.ineligibleByID[job.spec.ID] = job
		return
	}
	machine.jobs.addToQueue(job)
	machine.stranding.addWaitingJob(job)
	machine.events.arrivedJobs = append(machine.events.arrivedJobs, job)
}

// dequeueJob reverts enqueueJob. If job was eligible, a Departure with jobState is reported to the policy.
func (c admissionController) dequeueJob(job *Job, jobState sim.State) {
	machine := c.machine
	if job.IsSuspended() {
		executor(c).endSuspension(job)
		return
	}
	if machine.jobs.isIneligible(job) {
		delete(machine.jobs.ineligibleByID, job.spec.ID)
		return
	}
	machine.jobs.removeFromQueue(job)
	machine.stranding.removeWaitingJob(job)
	machine.cluster.releaseClaim(&machine.Core, job)
	machine.events.arrivedJobs = slices.DeleteFunc(machine.events.arrivedJobs,
		func(otherJob *Job) bool { return otherJob == job })
	machine.events.departures = append(machine.events.departures, Departure{Job: job, State: jobState})
}

func (c admissionController) cancelWaitingJob(job *Job, cause sim.Reason) {
	c.dequeueJob(job, sim.Cancelled)
	delete(c.machine.jobs.heldIDs, job.spec.ID)
	c.machine.jobs.dependencies.unregisterJob(job)
	executor(c).endJob(job, sim.Termination{State: sim.Cancelled, Reason: cause})
}

// reevaluateJob moves job between the queue and the ineligible set if its eligibility has changed.
func (c admissionController) reevaluateJob(job *Job) {
	if isBlocked := c.findBlockCause(job) != notBlocked; isBlocked != c.machine.jobs.isIneligible(job) {
		c.dequeueJob(job, sim.Waiting)
		c.enqueueJob(job)
	}
}

// reevaluateAllJobs calls reevaluateJob for the queued jobs in queue order, and then for the ineligible jobs in arrival
// order.
func (c admissionController) reevaluateAllJobs() {
	c.machine.jobs.outageBound = min(len(c.machine.cluster.downNodes), 1)
	var blockedJobs []*Job
	for job := range c.machine.jobs.queue.All() {
		if c.findBlockCause(job) != notBlocked {
			blockedJobs = append(blockedJobs, job)
		}
	}
	c.reevaluateIneligibleJobs(blockedJobs)
}

// reevaluateAfterCapacityChange is reevaluateAllJobs after a change of the available nodes or the advance reservations.
// It skips the queued jobs if only their size could block them, and the largest one still fits.
func (c admissionController) reevaluateAfterCapacityChange() {
	machine := c.machine
	cluster, outageBound := &machine.cluster, machine.jobs.outageBound
	isOnlySizeRelevant := cluster.nodes == nil && len(cluster.pools.List) == 1 && machine.reservations.isEmpty() &&
		len(machine.config.Periods) == 0 && machine.jobs.conditions == nil
	if isOnlySizeRelevant && len(cluster.downNodes) > 0 && outageBound > 0 && outageBound <= cluster.pools.Sizes.Sum() {
		c.reevaluateIneligibleJobs(nil)
	} else {
		c.reevaluateAllJobs()
	}
}

// reevaluateIneligibleJobs calls reevaluateJob for blockedJobs, and then for the ineligible jobs in arrival order.
func (c admissionController) reevaluateIneligibleJobs(blockedJobs []*Job) {
	var unblockedJobs []*Job
	for _, job := range c.machine.jobs.ineligibleByID {
		if c.findBlockCause(job) == notBlocked {
			unblockedJobs = append(unblockedJobs, job)
		}
	}
	slices.SortFunc(unblockedJobs, compareArrival)
	for _, job := range append(blockedJobs, unblockedJobs...) {
		c.reevaluateJob(job)
	}
}

// resolveDependency updates dependents after their dependency jobID has ended in jobState.
func (c admissionController) resolveDependency(dependents []*Job, jobID string, jobState sim.State) {
	dependencies := &c.machine.jobs.dependencies
	for _, job := range dependents {
		switch {
		case !dependencies.hasUnmetDependencies(job): // the dependent has been cancelled
		case jobState != sim.Completed && slices.Contains(job.detail.After, jobID):
			c.cancelWaitingJob(job, reason.DependencyFailed{JobID: jobID, State: jobState})
		default:
			dependencies.satisfyDependency(job)
			dependencies.startThinkTimer(job, c.machine.Now())
			if !dependencies.hasUnmetDependencies(job) {
				c.reevaluateJob(job)
			}
		}
	}
}

// setHeld sets or clears the user hold of the waiting job jobID.
func (c admissionController) setHeld(jobID string, isHeld bool) error {
	machine := c.machine
	machine.jobs.indexQueue()
	job := machine.jobs.findWaitingJob(jobID)
	switch {
	case job == nil && machine.cluster.findAllocation(jobID) != nil:
		return sim.RejectCommand("job %s is already running", jobID)
	case job == nil:
		return machine.jobs.rejectInactiveJob(jobID)
	case job.IsSuspended():
		return sim.RejectCommand("job %s is suspended, and only a queued job can be held or released", jobID)
	case isHeld && machine.jobs.isHeld(job):
		return sim.RejectCommand("job %s is already held", jobID)
	case !isHeld && !machine.jobs.isHeld(job):
		return sim.RejectCommand("job %s is not held", jobID)
	case isHeld:
		machine.jobs.heldIDs[jobID] = true
		machine.emitNote(job, reason.JobHeld)
	default:
		delete(machine.jobs.heldIDs, jobID)
		machine.emitNote(job, reason.JobReleased)
	}
	c.reevaluateJob(job)
	return nil
}
