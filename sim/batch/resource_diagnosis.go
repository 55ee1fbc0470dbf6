package batch

import (
	"math"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/reason"
	"schedlab/sim/resource"
)

// This file derives the reasons of a machine with per-node state.

// diagnoseShortage compares the request of job with the free capacity of its allowed nodes in availability between
// startTime and endTime.
func (c *Config) diagnoseShortage(
	availability *profile.NodeProfile, job *Job, startTime, endTime sim.Time,
) reason.ResourceShortage {
	demand := job.getDemand()
	shortage := reason.ResourceShortage{Request: job.Resources(), TaskCount: job.TaskCount()}
	if demand.HasNodeCount() {
		shortage.NodeCount = job.nodeCount
	}
	taskAmount := shortage.Request.PerTask
	var totalFree, maxTaskAmount resource.Vector
	closestFraction := -1.0
	for node := range c.Nodes {
		if !availability.IsAllowed(&demand, node) {
			continue
		}
		nodeState := availability.FindMinState(node, startTime, endTime)
		freeAmount := nodeState.FindMaxTask()
		shortage.AllowedCount++
		totalFree, maxTaskAmount = totalFree.Add(nodeState.Free.Max(resource.Vector{})), maxTaskAmount.Max(freeAmount)
		if taskCount := nodeState.CountTasks(demand.Resources, demand.CountMaxTasksPerNode()); taskCount > 0 {
			shortage.FittingNodeCount++
			shortage.FittingTaskCount += taskCount
		} else if resourceKind, fraction := findScarcestResource(taskAmount, freeAmount); fraction > closestFraction {
			closestFraction, shortage.Binding = fraction, resourceKind
			shortage.ClosestNode, shortage.ClosestFree = c.NodeName(node), freeAmount
		}
	}
	if resourceKind, fraction := findScarcestResource(taskAmount, maxTaskAmount); fraction < 1 {
		shortage.Binding = resourceKind
	}
	shortage.TotalAmount, shortage.MaxAmount = totalFree.GetAmount(shortage.Binding),
		maxTaskAmount.GetAmount(shortage.Binding)
	return shortage
}

// findScarcestResource returns the resource with the smallest ratio of freeAmount to requiredAmount, and that ratio.
func findScarcestResource(
	requiredAmount, freeAmount resource.Vector,
) (scarcestKind resource.Kind, minFraction float64) {
	minFraction = math.Inf(1)
	for _, resourceKind := range resource.Kinds {
		fraction := float64(freeAmount.GetAmount(resourceKind)) / float64(requiredAmount.GetAmount(resourceKind))
		if fraction < minFraction {
			scarcestKind, minFraction = resourceKind, fraction
		}
	}
	return scarcestKind, minFraction
}

func (c *Config) labelPlacement(placement *resource.Placement) reason.Placement {
	nodes := profile.ListPlacementNodes(placement)
	labelledPlacement := reason.Placement{Nodes: c.NodeName(int(nodes[0].Lo))}
	if nodes.Len() > 1 {
		labelledPlacement.Nodes = c.labelNodes(nodes).String()
	}
	if !placement.IsExclusive {
		labelledPlacement.Amount = placement.Sum()
	}
	return labelledPlacement
}

// explainMisfit returns the reason why job cannot start after the pass's current decisions.
func (n *nodePlan) explainMisfit(job *Job) sim.Reason {
	availability := n.getCommittedProfile()
	if conflict := n.findLockConflict(availability, job); conflict != nil && !conflict.IsActive {
		return reason.LockedResources{Conflict: *conflict}
	}
	return n.pass.machine.explainShortage(availability, job)
}

// explainShortage returns the reason why job does not fit now in availability.
func (m *Machine) explainShortage(availability *profile.NodeProfile, job *Job) sim.Reason {
	demand, now := job.getDemand(), m.Now()
	demand.Priority = math.Inf(1)
	if len(m.cluster.nodes.suspendedJobs) > 0 {
		if placement := availability.Assign(&demand, now, now); placement != nil {
			for _, share := range placement.Shares {
				suspendedJob := m.cluster.nodes.findSuspendedJob(int(share.Node))
				if suspendedJob != nil && suspendedJob.Priority() >= job.Priority() {
					return reason.BehindSuspendedJob{JobID: suspendedJob.ID(),
						NodeName: m.config.NodeName(int(share.Node))}
				}
			}
		}
	}
	if !job.requiresSpecificNodes() {
		idleCounts := m.cluster.pools.CountNodes(availability.ListIdleNodes(now, now))
		shortage, _ := m.cluster.pools.FindShortage(job.getRequest(), idleCounts)
		return reason.InsufficientNodes{Shortage: m.config.labelShortage(shortage)}
	}
	unrestrictedJob := *job
	unrestrictedJob.spec.Priority = demand.Priority
	shortage := m.config.diagnoseShortage(availability, &unrestrictedJob, now, now)
	return reason.InsufficientResources{ResourceShortage: shortage}
}

// findLockConflict returns the advance reservation that prevents job from starting now in availability, or nil.
func (n *nodePlan) findLockConflict(availability *profile.NodeProfile, job *Job) *reason.LockConflict {
	machine, demand := n.pass.machine, job.getDemand()
	if machine.reservations.isEmpty() {
		return nil
	}
	conflictTime := availability.FindConflict(&demand)
	if conflictTime >= machine.Now()+job.limit {
		return nil
	}
	entry := machine.reservations.findLargestAt(conflictTime, machine.Now(), machine.cluster.pools, profile.AnyType)
	switch {
	case conflictTime > machine.Now():
		return &reason.LockConflict{LockID: entry.ID, At: conflictTime, Clock: machine.Clock}
	case len(entry.occupiedInterval.nodes) == 0:
		return nil
	}
	lockedNodes := machine.config.labelCount(entry.occupiedInterval.nodes.Len(), profile.AnyType)
	return &reason.LockConflict{LockID: entry.ID, IsActive: true, LockedNodes: lockedNodes, At: entry.Until,
		Clock: machine.Clock}
}

// findOverlappingSlot returns the earliest reservation of another job that begins before endTime on a node of
// placement.
func (p *Pass) findOverlappingSlot(job *Job, placement *resource.Placement, endTime sim.Time) (Slot, bool) {
	for _, slot := range p.reservationLog.listCurrent() {
		if slot.Job.origin != job.origin && slot.At < endTime && placement.SharesNodeWith(slot.placement) {
			return slot, true
		}
	}
	return Slot{}, false
}

// findResourceShortage is findShortageReason for specific nodes.
func (r pendingReason) findResourceShortage(job *Job) sim.Reason {
	machine := r.dryRun.machine
	if demand := job.getDemand(); r.dryRun.unlockedNodes.Fits(&demand, machine.Now(), machine.Now()) {
		return nil
	}
	return machine.explainShortage(r.dryRun.initialNodes, job)
}

// findLockedResources is findLockReason for specific nodes.
func (r pendingReason) findLockedResources(job *Job) sim.Reason {
	if conflict := r.dryRun.pass.nodePlan.findLockConflict(r.dryRun.initialNodes, job); conflict != nil {
		return reason.LockedResources{Conflict: *conflict}
	}
	return nil
}

// deriveFromNodes is deriveFromProfile for specific nodes.
func (r pendingReason) deriveFromNodes() sim.Reason {
	dryRun, job, now := r.dryRun, r.job, r.dryRun.machine.Now()
	conflictTime := dryRun.findNodeConflict(job)
	if _, isReserved := dryRun.slots.findSlot(job); conflictTime >= now+job.estimate {
		if isReserved {
			return reason.NotReplanned
		}
		return reason.FitsUnselected
	}
	defer dryRun.releaseOwnSlot(job)()
	availability, demand := &dryRun.pass.nodePlan.profile, job.getDemand()
	for node := 0; node < dryRun.machine.config.Nodes && conflictTime > now; node++ {
		countBefore := availability.CountFittingTasks(&demand, node, now, conflictTime)
		if availability.CountFittingTasks(&demand, node, now, conflictTime+1) == countBefore {
			continue
		}
		delayedSlot := dryRun.slots.findFirst(func(slot *Slot) bool {
			return slot.Job.origin != job && slot.At == conflictTime && slot.placement.ContainsNode(node)
		})
		if delayedSlot == nil {
			continue
		}
		nodeState, taskAmount := availability.FindMinState(node, now, conflictTime+1), job.Resources().PerTask
		delayReason := reason.WouldDelayOnNode{NodeName: dryRun.machine.config.NodeName(node), Overlap: reason.Overlap{
			ReservedJobID: delayedSlot.Job.ID(), ReservedStart: conflictTime, Until: now + job.estimate,
		}}
		if resourceKind, fraction := findScarcestResource(taskAmount, nodeState.FindMaxTask()); fraction < 1 {
			delayReason.Binding = resourceKind
			delayReason.Required = taskAmount.GetAmount(resourceKind)
			delayReason.Spare = nodeState.FindMaxTask().GetAmount(resourceKind)
		}
		return delayReason
	}
	return reason.FitsBehindStarts
}

// releaseOwnSlot removes the reservation of job, if it has one, from the profile until restore is called.
func (d *DryRun) releaseOwnSlot(job *Job) (restore func()) {
	slot, isReserved := d.slots.findSlot(job)
	if !isReserved || slot.isDisplayOnly() {
		return func() {}
	}
	d.pass.nodePlan.profile.Deallocate(slot.At, slot.computeEnd(), slot.placement)
	return func() { d.pass.nodePlan.profile.Allocate(slot.At, slot.computeEnd(), slot.placement) }
}

// findNodeConflict returns the first time at which job, if it started now, would lack resources after the pass.
func (d *DryRun) findNodeConflict(job *Job) sim.Time {
	defer d.releaseOwnSlot(job)()
	demand := job.getDemand()
	return d.pass.nodePlan.profile.FindConflict(&demand)
}
