package batch

import (
	"errors"
	"fmt"

	"schedlab/sim"
	"schedlab/sim/batch/internal/freelist"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/internal/queue"
	"schedlab/sim/batch/reason"
	"schedlab/sim/resource"
)

type decisionKind uint8

const (
	startDecision decisionKind = iota
	resizeDecision
	preemptDecision
	claimDecision
	releaseClaimDecision
	startClaimedDecision
)

// A decision is an action that a pass has recorded, and that the executor applies after the pass.
type decision struct {
	kind decisionKind
	job  *Job
	// allocation is the subject of a resizeDecision or a preemptDecision, which also has an eviction.
	allocation *Allocation
	eviction   *eviction
	// counts is the size in each pool after a startDecision or a resizeDecision.
	counts profile.Counts
	// placement replaces counts on a machine with per-node state.
	placement *resource.Placement
	// nodes is the subject of a claimDecision, or the nodes that the policy has selected for counts.
	nodes sim.NodeSet
	// startInfo also contains the reason of a resizeDecision.
	startInfo startInfo
	// queueHint is the position of job in the queue during the pass.
	queueHint queue.Cursor
}

// allocateNodes removes the nodes of a count-based startDecision from idleNodes, and returns them.
func (d *decision) allocateNodes(idleNodes *freelist.List) sim.NodeSet {
	if d.nodes == nil {
		return idleNodes.Allocate(d.counts)
	}
	idleNodes.AllocateExact(d.nodes)
	return d.nodes
}

// executor starts, resizes, evicts and ends jobs.
type executor struct{ machine *Machine }

// applyDecision returns an error only for an invalid node claim. The pass has validated the other decisions.
func (e executor) applyDecision(passDecision *decision) error {
	machine := e.machine
	switch passDecision.kind {
	case startDecision:
		e.applyStart(passDecision)
	case resizeDecision:
		e.resizeJob(passDecision)
	case preemptDecision:
		e.evictJob(passDecision.allocation, passDecision.eviction)
	case releaseClaimDecision:
		machine.cluster.releaseClaim(&machine.Core, passDecision.job.origin)
	default:
		return e.applyClaimDecision(passDecision)
	}
	return nil
}

func (e executor) applyStart(passDecision *decision) {
	machine := e.machine
	if passDecision.job.IsSuspended() {
		e.endSuspension(passDecision.job.origin)
	} else {
		machine.jobs.queue.Hint = passDecision.queueHint
		machine.jobs.removeFromQueue(passDecision.job.origin)
		machine.stranding.removeWaitingJob(passDecision.job.origin)
	}
	if passDecision.placement != nil {
		e.startJob(passDecision.job, profile.ListPlacementNodes(passDecision.placement), passDecision.placement,
			passDecision.startInfo)
	} else {
		e.startJob(passDecision.job, passDecision.allocateNodes(&machine.cluster.idleNodes), nil,
			passDecision.startInfo)
	}
}

// applyClaimDecision applies a claimDecision or a startClaimedDecision.
func (e executor) applyClaimDecision(passDecision *decision) error {
	machine, job := e.machine, passDecision.job.origin
	if !machine.reservations.isEmpty() || len(machine.cluster.pools.List) > 1 || machine.cluster.nodes != nil {
		return errors.New("nodes cannot be claimed on a machine with locks, node types or shared nodes")
	}
	if passDecision.kind == startClaimedDecision {
		nodes := machine.cluster.removeClaim(&machine.Core, job)
		if nodes.Len() != passDecision.job.nodeCount {
			return fmt.Errorf("job %s cannot start: it needs %d nodes, and has claimed %d",
				job.ID(), passDecision.job.nodeCount, nodes.Len())
		}
		machine.jobs.removeFromQueue(job)
		e.startJob(passDecision.job, nodes, nil, passDecision.startInfo)
		return nil
	}
	if machine.jobs.queue.Find(job) == nil {
		return fmt.Errorf("job %s cannot claim nodes: it is not in the queue", job.ID())
	}
	if !machine.cluster.addClaim(job, passDecision.nodes, machine.Now()) {
		return fmt.Errorf("job %s cannot claim nodes %v: not all are idle", job.ID(), passDecision.nodes)
	}
	return nil
}

// startJob starts job on nodes, which have already been removed from the idle nodes. placement is nil unless the
// machine has per-node state.
func (e executor) startJob(job *Job, nodes sim.NodeSet, placement *resource.Placement, jobStartInfo startInfo) {
	machine, now, progress := e.machine, e.machine.Now(), job.getProgress()
	allocation := machine.cluster.allocationSlab.AllocateValue()
	allocation.Job, allocation.startInfo = job, jobStartInfo
	allocation.nodes, allocation.size = nodes, job.nodeCount
	if placement != nil {
		allocation.placement, allocation.size = placement, nodes.Len()
	}
	allocation.startTime, allocation.allocationStart = now, now
	allocation.resumeTime = now + job.computeStartupTime(job.nodeCount, machine.config)
	allocation.remainingFraction, allocation.priorNodeSeconds = progress.remainingFraction, progress.nodeSeconds
	allocation.mayOverrun = machine.host.allowsOverrun(job)
	allocation.computeEndTimes()
	machine.cluster.addAllocation(allocation, machine.config)
	machine.events.startedAllocations = append(machine.events.startedAllocations, allocation)
	if machine.jobs.conditions != nil && job.history == nil {
		conditionController(e).recordStart(job)
	}
	if machine.Sink() != nil {
		event := sim.Event{
			Kind: sim.Started, Job: job.getSpec(), Reason: jobStartInfo.reason, Lanes: nodes,
			Placement: allocation.Placement(),
		}
		if job.hasProgress() {
			event.Kind = sim.Resumed
		} else if jobStartInfo.isBackfilled {
			event.Kind = sim.Backfilled
		}
		machine.EmitEvent(event)
	}
}

// resizeJob applies passDecision, a resizeDecision.
func (e executor) resizeJob(passDecision *decision) {
	machine, allocation := e.machine, passDecision.allocation
	machine.cluster.allocations.Remove(allocation)
	machine.cluster.subtractAllocation(allocation, machine.config)
	machine.accounting.recordAllocation(allocation, machine.config, &machine.Core)
	newAllocation := machine.cluster.allocationSlab.AllocateValue()
	*newAllocation = allocation.buildResized(passDecision.counts.Sum(), machine.Now(), machine.config)
	if passDecision.placement != nil {
		newAllocation.nodes, newAllocation.placement = profile.ListPlacementNodes(passDecision.placement),
			passDecision.placement
	} else {
		newAllocation.nodes = machine.cluster.idleNodes.Reallocate(allocation.nodes, passDecision.counts)
	}
	machine.cluster.addAllocation(newAllocation, machine.config)
	machine.events.resizedAllocations = append(machine.events.resizedAllocations, newAllocation)
	machine.accounting.recordResize(allocation, newAllocation, machine.Now())
	if machine.Sink() != nil {
		e.emitSpans(allocation, spanEnd{})
		machine.EmitEvent(sim.Event{
			Kind: sim.Resized, Job: allocation.Job.getSpec(), Lanes: newAllocation.nodes,
			Reason: reason.Resized{OldSize: allocation.size, NewSize: newAllocation.size,
				Cause: passDecision.startInfo.reason},
		})
	}
}

// finishNextJob ends the running job that has the earliest actual end, as completed or as killed.
func (e executor) finishNextJob() {
	machine := e.machine
	allocation := machine.cluster.allocations.Pop()
	termination := allocation.buildTermination(sim.Completed)
	if allocation.exceedsLimit {
		termination.State = sim.Killed
		if machine.Sink() != nil {
			termination.Reason = reason.LimitReached{Limit: allocation.Job.computeTotalLimit(allocation.size)}
		}
	} else if exitCode := allocation.Job.detail.ExitCode; exitCode != 0 {
		termination.State, termination.Reason = sim.Failed, reason.NonzeroExit{ExitCode: exitCode}
	}
	e.releaseAllocation(allocation, termination.State, spanEnd{isInterrupted: allocation.exceedsLimit})
	e.endJob(allocation.Job, termination)
}

// releaseAllocation frees the nodes of an allocation that has been removed from the cluster's allocations. A Departure
// with jobState is reported to the policy.
func (e executor) releaseAllocation(allocation *Allocation, jobState sim.State, endFlags spanEnd) {
	machine := e.machine
	if machine.Sink() != nil {
		e.emitSpans(allocation, endFlags)
	}
	machine.accounting.recordAllocation(allocation, machine.config, &machine.Core)
	machine.cluster.subtractAllocation(allocation, machine.config)
	if machine.cluster.nodes == nil {
		machine.cluster.idleNodes.Release(allocation.nodes)
	}
	departure := Departure{Job: allocation.Job.origin, Allocation: allocation, State: jobState}
	machine.events.departures = append(machine.events.departures, departure)
}

func (e executor) emitSpans(allocation *Allocation, endFlags spanEnd) {
	var buffer [2]sim.Span
	for _, span := range allocation.appendSpans(buffer[:0], e.machine.Now(), endFlags) {
		e.machine.EmitSpan(span)
	}
}

// endJob records the final state of a job that is neither enqueued nor allocated. It is called for every job.
func (e executor) endJob(job *Job, termination sim.Termination) {
	machine, jobID := e.machine, job.spec.ID
	machine.EndJob(job.getSpec(), termination)
	if machine.jobs.conditions != nil {
		conditionController(e).recordEnd(job, termination.State)
	}
	if !machine.reservations.isEmpty() {
		reservationController(e).cancelJobReservation(jobID)
	}
	if dependents := machine.jobs.dependencies.recordEnd(jobID, termination.State, machine.Now()); len(dependents) > 0 {
		admissionController(e).resolveDependency(dependents, jobID, termination.State)
	}
}
