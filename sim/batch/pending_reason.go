package batch

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/reason"
)

// A pendingReason is the lazily computed reason of a waiting job. It is derived from a finished dry run when it is
// read. The derivation can call the policy's code; a panic there is converted to the reason.
type pendingReason struct {
	dryRun *DryRun
	job    *Job
}

// Words implements sim.Reason.
func (r pendingReason) Words(clock sim.Clock) (formattedReason sim.Words) {
	err := catchPanic(func() error {
		formattedReason = r.resolveReason().Words(clock)
		return nil
	})
	if err != nil {
		return reason.NewPolicyFailure(err)
	}
	return formattedReason
}

// Fields implements sim.StructuredReason.
func (r pendingReason) Fields() (fields sim.ReasonFields) {
	// Words reports a panic, and that reason has no fields.
	_ = catchPanic(func() error {
		fields = sim.GetReasonFields(r.resolveReason())
		return nil
	})
	return fields
}

// resolveReason returns the typed reason, followed by the job's reservation or by the reason that it has no
// reservation.
func (r pendingReason) resolveReason() sim.Reason {
	if decorateReason := r.dryRun.pass.Explainer().decorateReason; decorateReason != nil {
		return decorateReason(r.job, r.deriveReason())
	}
	return r.deriveReason()
}

// deriveReason is resolveReason without the policy's decoration.
func (r pendingReason) deriveReason() sim.Reason {
	machine, explainer := r.dryRun.machine, r.dryRun.pass.Explainer()
	if cause := (admissionController{machine}).findBlockCause(r.job); cause != notBlocked {
		return r.buildIneligibleReason(cause)
	}
	reportedReason := explainer.reasonByJob[r.job]
	if reportedReason.precedence == overridePrecedence {
		return reportedReason.reason
	}
	primaryReason := r.selectPrimaryReason(reportedReason)
	if slot, isReserved := r.dryRun.slots.findSlot(r.job); isReserved {
		reservation := reason.Reservation{At: slot.At, Release: r.dryRun.findRelease(slot.At)}
		if slot.Job.limit > machine.config.findMaxLimit(machine.Clock, slot.At) {
			reservation.ExcludingPeriod = machine.config.FindPeriod(machine.Clock, slot.At).Name
		}
		return reason.Reserved{Cause: primaryReason, Reservation: reservation}
	}
	if unreservedReason := explainer.unreservedReasonByJob[r.job]; unreservedReason != nil {
		return reason.Joined{Primary: primaryReason, Secondary: unreservedReason}
	}
	return primaryReason
}

// selectPrimaryReason returns the first reason that applies to an eligible job. reportedReason is the policy's reason.
func (r pendingReason) selectPrimaryReason(reportedReason policyReason) sim.Reason {
	machine, explainer := r.dryRun.machine, r.dryRun.pass.Explainer()
	minimalJob := machine.host.sizeToMinimum(r.job, machine.config)
	isTracked := machine.cluster.nodes != nil
	findShortageReason, findLockReason := r.findShortageReason, r.findLockReason
	if isTracked {
		findShortageReason, findLockReason = r.findResourceShortage, r.findLockedResources
	}
	capacityReason := findShortageReason(minimalJob)
	if capacityReason != nil && explainer.extendShortage != nil {
		return explainer.extendShortage(r.job, capacityReason)
	}
	if capacityReason == nil {
		capacityReason = findLockReason(minimalJob)
	}
	switch {
	case capacityReason != nil && reportedReason.precedence == appendPrecedence:
		return reason.Joined{Primary: capacityReason, Secondary: reportedReason.reason}
	case capacityReason != nil:
		return capacityReason
	case reportedReason.reason != nil:
		return reportedReason.reason
	case r.dryRun.isStarted[r.job]:
		return reason.StartsNextPass
	case explainer.reasonByPartition[r.job.partition] != nil:
		return explainer.reasonByPartition[r.job.partition]
	case explainer.defaultReason != nil:
		return explainer.defaultReason
	case isTracked:
		return r.deriveFromNodes()
	}
	return r.deriveFromProfile()
}

func (r pendingReason) buildIneligibleReason(cause blockCause) sim.Reason {
	machine, job := r.dryRun.machine, r.job
	switch cause {
	case blockedBySuspension:
		placement, retainedPlacement := job.SuspendedPlacement()
		return reason.Suspended{Nodes: machine.config.labelNodes(profile.ListPlacementNodes(placement)),
			RetainedAmount: retainedPlacement.Sum()}
	case blockedByHold:
		return reason.Held
	case blockedByDependency:
		jobIDs := machine.jobs.dependencies.listUnmetDependencies(job)
		if len(jobIDs) == 0 {
			return reason.ThinkTime{Duration: job.detail.ThinkTime,
				EligibleAt: machine.jobs.dependencies.computeThinkEnd(job)}
		}
		// The ids of After are listed first, so all ids are in After if the last id is.
		requiresCompletion := slices.Contains(job.detail.After, jobIDs[len(jobIDs)-1])
		return reason.Dependency{JobIDs: jobIDs, RequiresCompletion: requiresCompletion}
	case blockedByCondition:
		return machine.jobs.conditions.findCause(job)
	case blockedByNamedReservation:
		return reservationController{machine}.explainNamedReservation(job)
	case blockedByPeriod:
		period := machine.config.FindPeriod(machine.Clock, machine.Now())
		return reason.OutsidePeriod{
			PeriodName: period.Name, Limit: job.limit, MaxLimit: period.MaxLimit,
			EligibleAt: machine.config.findAdmittingTime(machine.Clock, machine.Now(), job.limit),
		}
	case blockedByOutage:
		if job.requiresSpecificNodes() {
			return reason.AwaitingNodes{DownNodes: machine.config.labelNodes(machine.cluster.downNodes)}
		}
		request := machine.host.sizeToMinimum(job, machine.config).getRequest()
		shortage, _ := machine.cluster.pools.FindShortage(request, machine.cluster.pools.Sizes)
		return reason.AwaitingRepair{Shortage: machine.config.labelShortage(shortage)}
	default:
		entry := machine.reservations.findByJobID(job.spec.ID)
		return reason.AwaitingOwnLock{LockID: entry.ID, From: entry.From, Until: entry.Until, IsActive: entry.isActive}
	}
}

// findShortageReason returns a reason if job has a node shortage even without advance reservations, or nil.
func (r pendingReason) findShortageReason(job *Job) sim.Reason {
	machine := r.dryRun.machine
	if machine.cluster.pools.CanSatisfy(job.getRequest(), r.dryRun.idleOrReservedCounts) {
		return nil
	}
	shortage, _ := machine.cluster.pools.FindShortage(job.getRequest(), machine.cluster.idleNodes.Counts())
	shortageReason := reason.InsufficientNodes{Shortage: machine.config.labelShortage(shortage)}
	if machine.CountIdleNodes() > shortage.Available {
		for nodeType := range machine.config.Types {
			if idleCount := machine.cluster.countIdleNodes(nodeType); nodeType != shortage.NodeType && idleCount > 0 {
				shortageReason.OtherIdleNodes = append(shortageReason.OtherIdleNodes,
					machine.config.labelCount(idleCount, nodeType))
			}
		}
	}
	return shortageReason
}

// findLockReason returns a reason if an advance reservation blocks job, which has no shortage reason, or nil.
func (r pendingReason) findLockReason(job *Job) sim.Reason {
	machine := r.dryRun.machine
	plannedEnd := machine.Now() + job.limit
	conflictTime, shortage := r.dryRun.initialProfile.FindConflict(job.getRequest(), profile.Usage{})
	if conflictTime >= plannedEnd {
		return nil
	}
	entry := machine.reservations.findLargestAt(conflictTime, machine.Now(), machine.cluster.pools, shortage.NodeType)
	if entry.isActive {
		lockedCount := entry.countOccupiedNodes(machine.cluster.pools, shortage.NodeType)
		return reason.ActiveLock{
			Shortage: machine.config.labelShortage(shortage), LockID: entry.ID, Until: entry.Until,
			LockedNodes: machine.config.labelCount(lockedCount, shortage.NodeType),
		}
	}
	return reason.PendingLock{
		Shortage: machine.config.labelShortage(shortage), LockID: entry.ID, At: conflictTime,
		Overlap: plannedEnd - conflictTime, FreeNodes: r.dryRun.pass.explainer.labelIdleNodes(shortage.NodeType),
	}
}

// deriveFromProfile returns the reason of a job that has enough free nodes and no reason from the policy.
func (r pendingReason) deriveFromProfile() sim.Reason {
	pass := r.dryRun.pass
	var ownReservation profile.Usage
	slot, isReserved := r.dryRun.slots.findSlot(r.job)
	if isReserved {
		counts := slot.convertCounts(pass.machine.cluster.pools)
		ownReservation = profile.Usage{From: slot.At, Until: slot.computeEnd(), Counts: counts}
	}
	if conflict := newProfileConflict(pass, r.job, ownReservation); conflict.conflictTime < pass.Now()+r.job.estimate {
		return conflict
	}
	if isReserved {
		return reason.NotReplanned
	}
	return reason.NotSelected{FreeNodes: pass.explainer.labelIdleNodes(profile.AnyType)}
}

// findRelease returns the event that frees nodes at reservedStart.
func (d *DryRun) findRelease(reservedStart sim.Time) reason.Release {
	endedCount, _ := slices.BinarySearchFunc(d.allocations, reservedStart+1,
		func(a *Allocation, plannedEnd sim.Time) int { return cmp.Compare(a.plannedEnd, plannedEnd) })
	if endedCount > 0 && d.allocations[endedCount-1].plannedEnd == reservedStart {
		allocation := d.allocations[endedCount-1]
		release := reason.Release{Kind: reason.JobReachesLimit, ID: allocation.Job.ID()}
		if allocation.Job.spec.Limit == 0 {
			release.Kind = reason.JobEnds
		}
		return release
	}
	for _, entry := range d.machine.reservations.entries {
		if entry.Until == reservedStart {
			return reason.Release{Kind: reason.LockEnds, ID: entry.ID}
		}
	}
	if job := d.slots.findFirstEndingAt(reservedStart); job != nil {
		return reason.Release{Kind: reason.ReservationEnds, ID: job.ID()}
	}
	return reason.Release{}
}
