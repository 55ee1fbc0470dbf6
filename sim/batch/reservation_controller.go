package batch

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/freelist"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/reason"
	"schedlab/sim/resource"
)

// reservationController adds, activates and removes advance reservations, and starts their jobs.
type reservationController struct{ machine *Machine }

func (c reservationController) newPlanner() reservationPlanner {
	machine := c.machine
	return reservationPlanner{config: machine.config, now: machine.Now(), cluster: &machine.cluster,
		table: &machine.reservations}
}

// rebuildProfile updates the pools and the deltas after a change that does not invalidate the policy's slots.
func (c reservationController) rebuildProfile() {
	c.newPlanner().replanReservations(c.machine.cluster.idleNodes.ListNodes(), keepAssignments)
}

// invalidatePlan sets the idle nodes, and rebuilds the profile after a change that invalidates the policy's slots.
func (c reservationController) invalidatePlan(idleNodes sim.NodeSet) {
	c.newPlanner().replanReservations(idleNodes, reassignPools)
	c.machine.events.isPlanInvalidated = true
	admissionController(c).reevaluateAfterCapacityChange()
}

func (c reservationController) addReservation(reservation AdvanceReservation) error {
	machine := c.machine
	if reservation.Nodes == nil && reservation.Request.Nodes == 0 {
		reservation.Nodes = sim.NewNodeRange(0, machine.config.Nodes)
	}
	if err := c.validateReservation(reservation); err != nil {
		return err
	}
	if err := c.checkCapacity(reservation); err != nil {
		return err
	}
	if err := c.prepareNodeState(reservation.Users); err != nil {
		return err
	}
	machine.reservations.entries = append(machine.reservations.entries,
		reservationEntry{AdvanceReservation: reservation})
	c.invalidatePlan(machine.cluster.idleNodes.ListNodes())
	machine.emitNote(nil, reason.LockAdded{
		LockID: reservation.ID, Size: reservation.formatSize(machine.config),
		From: reservation.From, Until: reservation.Until,
	})
	return nil
}

func (c reservationController) validateReservation(reservation AdvanceReservation) error {
	machine := c.machine
	lockID, jobID := reservation.ID, reservation.JobID
	switch {
	case reservation.Until <= reservation.From:
		return sim.RejectCommand("lock %s: until must be later than from", lockID)
	case reservation.From < machine.Now():
		return sim.RejectCommand("lock %s begins at %s, which is in the past", lockID,
			machine.Clock.Format(reservation.From))
	case slices.ContainsFunc(machine.reservations.entries,
		func(entry reservationEntry) bool { return entry.ID == lockID }):
		return sim.RejectCommand("there is already a lock %s", lockID)
	case len(machine.reservations.entries) == MaxAdvanceReservations:
		return sim.RejectCommand("lock %s: there are already %d locks, which is the maximum",
			lockID, MaxAdvanceReservations)
	case jobID == "":
	case machine.reservations.findByJobID(jobID) != nil:
		return sim.RejectCommand("lock %s: job %s already has lock %s",
			lockID, jobID, machine.reservations.findByJobID(jobID).ID)
	case machine.cluster.findAllocation(jobID) != nil || machine.jobs.findFinalState(jobID).IsFinal():
		return sim.RejectCommand("lock %s: job %s has already started or ended", lockID, jobID)
	}
	return validateFeatures(&machine.Core, machine.PolicyName(), machine.host.policy, AdvanceReservations)
}

// checkCapacity returns an error if the nodes of reservation are not available. The error includes the earliest
// feasible start time.
func (c reservationController) checkCapacity(reservation AdvanceReservation) error {
	planner, clock := c.newPlanner(), c.machine.Clock
	if planner.canAddReservation(reservation) {
		return nil
	}
	formattedSize, feasibleStart := reservation.formatSize(c.machine.config), planner.findFeasibleStart(reservation)
	if feasibleStart == sim.Never {
		return sim.RejectCommand("lock %s cannot have %s at any time: too few are up", reservation.ID, formattedSize)
	}
	return sim.RejectCommand("lock %s cannot have %s from %s, because of %s; its earliest feasible start is %s",
		reservation.ID, formattedSize, clock.Format(reservation.From), planner.formatConflict(reservation),
		clock.Format(feasibleStart))
}

// cancelReservations removes the reservations for which isMatch is true before their end, and reports whether any
// matched.
func (c reservationController) cancelReservations(isMatch func(reservationEntry) bool) bool {
	if !slices.ContainsFunc(c.machine.reservations.entries, isMatch) {
		return false
	}
	c.removeEntries(isMatch)
	c.rebuildProfile()
	c.machine.events.isReservationCancelled = true
	return true
}

func (c reservationController) cancelJobReservation(jobID string) {
	c.cancelReservations(func(entry reservationEntry) bool { return entry.JobID == jobID })
}

// removeEntries removes the matching reservations and releases their nodes. The caller must rebuild the profile.
func (c reservationController) removeEntries(isMatch func(reservationEntry) bool) {
	machine := c.machine
	for _, entry := range machine.reservations.entries {
		if isMatch(entry) {
			machine.cluster.idleNodes.Release(entry.occupiedInterval.nodes)
			machine.EmitSpan(entry.buildSpan(machine.Now()))
			machine.emitNote(nil, reason.LockBoundary{LockID: entry.ID, IsEnd: true})
		}
	}
	machine.reservations.entries = slices.DeleteFunc(machine.reservations.entries, isMatch)
}

// processBoundary removes the reservations that end now, and activates the reservations that begin now.
func (c reservationController) processBoundary() {
	machine := c.machine
	c.removeEntries(func(entry reservationEntry) bool { return entry.Until <= machine.Now() })
	for i := range machine.reservations.entries {
		if entry := &machine.reservations.entries[i]; !entry.isActive && entry.From <= machine.Now() {
			entry.isActive = true
			entry.setOccupiedNodes(&machine.Core, c.allocatePlannedNodes(entry))
			machine.emitNote(nil, reason.LockBoundary{LockID: entry.ID})
		}
	}
	c.rebuildProfile()
	admissionController(c).reevaluateAllJobs()
}

// allocatePlannedNodes allocates and returns the nodes of the pending entry, which begins now.
func (c reservationController) allocatePlannedNodes(entry *reservationEntry) sim.NodeSet {
	cluster := &c.machine.cluster
	if cluster.nodes != nil {
		return entry.plannedNodes.Subtract(cluster.nodes.listOccupiedNodes())
	}
	return cluster.idleNodes.Allocate(entry.counts.ConvertToDense(cluster.pools))
}

// startReservedJobs starts each job whose reservation is active. A job that does not fit in its reservation remains
// ineligible until the reservation ends.
func (c reservationController) startReservedJobs() {
	machine := c.machine
	for i := range machine.reservations.entries {
		entry := &machine.reservations.entries[i]
		if !entry.isActive || entry.JobID == "" {
			continue
		}
		job := machine.jobs.ineligibleByID[entry.JobID]
		if job == nil || admissionController(c).findBlockCause(job) != blockedByReservation {
			continue
		}
		nodes, placement := c.selectReservedNodes(entry, job)
		if nodes == nil {
			continue
		}
		delete(machine.jobs.ineligibleByID, entry.JobID)
		entry.hasStartedJob = true
		entry.setOccupiedNodes(&machine.Core, entry.occupiedInterval.nodes.Subtract(nodes))
		executor(c).startJob(job, nodes, placement, startInfo{reason: reason.InOwnLock{LockID: entry.ID}})
		c.rebuildProfile()
		if machine.Now()+job.limit > entry.Until || placement != nil {
			machine.events.isPlanInvalidated = true
		}
	}
}

// selectReservedNodes selects the nodes of job from the nodes of entry. If the job's limit extends past the end of
// entry, the nodes must not be required by a later reservation. It returns no nodes if job does not fit.
func (c reservationController) selectReservedNodes(
	entry *reservationEntry, job *Job,
) (sim.NodeSet, *resource.Placement) {
	cluster, now := &c.machine.cluster, c.machine.Now()
	if cluster.nodes != nil {
		if placement := c.placeInReservation(entry, job); placement != nil {
			return profile.ListPlacementNodes(placement), placement
		}
		return nil, nil
	}
	reservedNodes := freelist.New(cluster.pools, entry.occupiedInterval.nodes)
	freeCounts := reservedNodes.Counts()
	if plannedEnd := now + job.limit; plannedEnd > entry.Until {
		freeCounts = freeCounts.ClampTo(cluster.buildProfile(now).FindMinFree(entry.Until, plannedEnd))
	}
	counts := cluster.pools.NewCounts()
	if cluster.pools.AssignRequest(job.getRequest(), freeCounts, counts) > 0 {
		return nil, nil
	}
	return reservedNodes.Allocate(counts), nil
}

// removeFailedNodes removes failedNodes from the active reservations.
func (c reservationController) removeFailedNodes(failedNodes sim.NodeSet) {
	machine := c.machine
	for i := range machine.reservations.entries {
		if entry := &machine.reservations.entries[i]; entry.isActive {
			entry.setOccupiedNodes(&machine.Core, entry.occupiedInterval.nodes.Subtract(failedNodes))
		}
	}
	machine.reservations.mayLackNodes = true
}

// restoreRepairedNodes adds repairedNodes to the active reservations that specify them, and returns the remaining
// nodes.
func (c reservationController) restoreRepairedNodes(repairedNodes sim.NodeSet) sim.NodeSet {
	machine := c.machine
	for i := range machine.reservations.entries {
		if entry := &machine.reservations.entries[i]; entry.isActive && entry.Nodes != nil {
			entry.setOccupiedNodes(&machine.Core,
				entry.occupiedInterval.nodes.Union(repairedNodes.Intersect(entry.Nodes)))
			repairedNodes = repairedNodes.Subtract(entry.Nodes)
		}
	}
	return repairedNodes
}

// replaceFailedNodes assigns free nodes to the reservations that lack nodes because of a failure.
func (c reservationController) replaceFailedNodes() {
	table := &c.machine.reservations
	table.mayLackNodes = false
	for i := range table.entries {
		entry := &table.entries[i]
		if entry.isActive && !entry.hasStartedJob && entry.occupiedInterval.nodes.Len() < entry.Request.Nodes {
			c.growActiveReservation(entry)
			table.mayLackNodes = true
		}
	}
	planner := c.newPlanner()
	if missingCount := planner.countMissingNodes(); missingCount > 0 {
		table.mayLackNodes = true
		if planner.planTrial().countMissingNodes() < missingCount {
			c.invalidatePlan(c.machine.cluster.idleNodes.ListNodes())
		}
	}
}

// growActiveReservation adds to entry as many of its missing nodes as are free until its end.
func (c reservationController) growActiveReservation(entry *reservationEntry) {
	machine, pools := c.machine, c.machine.cluster.pools
	missingRequest, untypedRequest := pools.SubtractAssigned(profile.Request(entry.Request),
		pools.CountNodes(entry.occupiedInterval.nodes))
	missingRequest.Nodes += untypedRequest.Nodes
	var addedNodes sim.NodeSet
	if nodes := machine.cluster.nodes; nodes != nil {
		addedNodes = selectIdleNodes(pools, missingRequest,
			nodes.buildProfile(machine.Now()).ListIdleNodes(machine.Now(), entry.Until))
	} else {
		counts := pools.NewCounts()
		pools.AssignRequest(missingRequest,
			machine.cluster.buildProfile(machine.Now()).FindMinFree(machine.Now(), entry.Until), counts)
		addedNodes = machine.cluster.idleNodes.Allocate(counts)
	}
	if len(addedNodes) > 0 {
		entry.setOccupiedNodes(&machine.Core, entry.occupiedInterval.nodes.Union(addedNodes))
		c.invalidatePlan(machine.cluster.idleNodes.ListNodes())
	}
}
