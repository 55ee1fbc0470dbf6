package batch

import (
	"fmt"
	"iter"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/format"
)

// A Pass is a policy's view of the machine during one scheduling pass, and records its decisions. The machine applies
// them after the pass, or stops the run if one is invalid. A policy must not retain a Pass.
type Pass struct {
	machine *Machine
	// profile includes the allocations, the advance reservations, and the decisions and reservations of this pass.
	profile profile.Profile
	// committedProfile is built on demand by getCommittedProfile.
	committedProfile    profile.Profile
	hasCommittedProfile bool
	// nodePlan replaces both profiles if the machine has per-node state. Otherwise it is nil.
	nodePlan    *nodePlan
	idleNodes   idleNodeTracker
	lazyPlanner lazyPlanner
	isPreempted map[*Allocation]bool

	decisions []decision
	// reservationLog is recorded only if the pass is observed.
	reservationLog reservationLog
	wakeTime       sim.Time
	err            error

	explainer Explainer
	// trace is set while a sim.PassSink observes the pass.
	trace *decisionTrace
	// auditPass is set once Machine.ListReservations has been called.
	auditPass *Pass
}

func newPass(machine *Machine) *Pass {
	pass := &Pass{machine: machine}
	pass.explainer.pass = pass
	return pass
}

// reset prepares p for a new pass over the current state of its machine.
func (p *Pass) reset() {
	p.wakeTime, p.err = sim.Never, nil
	p.decisions, p.reservationLog = p.decisions[:0], p.reservationLog[:0]
	p.explainer.head.setOrder(nil)
	p.explainer.head.rewindSearch()
	p.machine.cluster.resetProfile(&p.profile, p.Now())
	p.hasCommittedProfile = false
	p.idleNodes.isValid = false
	p.isPreempted = nil
	if p.machine.cluster.nodes != nil {
		if p.nodePlan == nil {
			p.nodePlan = &nodePlan{pass: p}
		}
		p.nodePlan.resetProfiles()
	}
}

// getCommittedProfile returns the profile without the policy's reservations and estimates. Every start and resize
// must fit in it. The first resize or preemption of a pass builds it, so it is built only from start decisions.
func (p *Pass) getCommittedProfile() *profile.Profile {
	if !p.hasCommittedProfile {
		p.buildCommittedProfile()
	}
	return &p.committedProfile
}

func (p *Pass) buildCommittedProfile() {
	p.hasCommittedProfile = true
	now := p.Now()
	p.machine.cluster.resetProfile(&p.committedProfile, now)
	for i := range p.decisions {
		if passDecision := &p.decisions[i]; passDecision.kind == startDecision {
			p.committedProfile.Allocate(now, now+passDecision.job.limit, passDecision.counts)
		}
	}
}

// runPolicy calls the policy. An error that the policy returns takes precedence over the error of an invalid decision.
func (p *Pass) runPolicy() error {
	if err := p.machine.host.policy.Pass(p); err != nil {
		return err
	}
	return p.err
}

// recordError stores err if it is the first error of the pass. err may be nil.
func (p *Pass) recordError(err error) {
	if p.err == nil {
		p.err = err
	}
}

// Err returns the error of the first invalid decision of this pass, or nil.
func (p *Pass) Err() error { return p.err }

// Events returns the events since the previous pass.
func (p *Pass) Events() *PassEvents { return &p.machine.events }

// Explainer returns the interface through which the policy reports reasons and display data.
func (p *Pass) Explainer() *Explainer { return &p.explainer }

// Resizer returns the queries and decisions for elastic jobs.
func (p *Pass) Resizer() Resizer { return Resizer{p} }

// Claimer returns the queries and decisions for a policy that selects specific nodes.
func (p *Pass) Claimer() Claimer { return Claimer{p} }

// Placer returns the queries and decisions that concern specific nodes and their resources.
func (p *Pass) Placer() Placer { return Placer{p} }

// Preemptor returns the queries and decisions that stop running jobs.
func (p *Pass) Preemptor() Preemptor { return Preemptor{p} }

// Now returns the simulation time.
func (p *Pass) Now() sim.Time { return p.machine.Now() }

// Clock returns the clock that formats the run's times.
func (p *Pass) Clock() sim.Clock { return p.machine.Clock }

// NodeCount returns the number of nodes of the machine, including failed nodes.
func (p *Pass) NodeCount() int { return p.machine.config.Nodes }

// CountAvailableNodes returns the number of nodes that have not failed.
func (p *Pass) CountAvailableNodes() int { return p.machine.cluster.pools.Sizes.Sum() }

// CountFreeNodes returns the number of nodes that are free after the starts and resizes of this pass so far.
func (p *Pass) CountFreeNodes() int {
	if p.nodePlan != nil {
		return p.nodePlan.getCommittedProfile().CountIdleNodes()
	}
	return int(p.getCommittedProfile().FreeTotal())
}

// QueueLength returns the number of eligible jobs at the start of the pass.
func (p *Pass) QueueLength() int { return p.machine.jobs.queue.Len() }

// Queue yields the eligible jobs that this pass has not started, in the policy's Order. A job is ineligible while it
// is held, exceeds the current period's limit, or waits for a dependency, a repair or its own advance reservation.
func (p *Pass) Queue() iter.Seq[*Job] { return p.machine.jobs.queue.All() }

// IsWaiting reports whether Queue yields job.
func (p *Pass) IsWaiting(job *Job) bool {
	queueEntry := p.machine.jobs.queue.Find(job.origin)
	return queueEntry != nil && !queueEntry.IsStarted
}

// Allocations yields the jobs that were running at the start of the pass, excluding jobs that the pass has preempted,
// in an unspecified but deterministic order.
func (p *Pass) Allocations() iter.Seq[*Allocation] {
	return func(yield func(*Allocation) bool) {
		for _, allocation := range p.machine.cluster.allocations.All() {
			if (p.isPreempted == nil || !p.isPreempted[allocation]) && !yield(allocation) {
				return
			}
		}
	}
}

// IsDrained reports whether there is no waiting, running or future job.
func (p *Pass) IsDrained() bool {
	return p.machine.jobs.countWaitingJobs() == 0 && !p.machine.hasRunningOrFutureJobs()
}

// Fits reports whether job could start now without delaying a reservation or overlapping an advance reservation.
func (p *Pass) Fits(job *Job) bool {
	fits := p.fitsNow(job)
	if !fits && p.explainer.isDryRun {
		p.explainer.recordConflict(job)
	}
	if p.trace != nil {
		p.trace.recordFitTest(job, fits)
	}
	return fits
}

func (p *Pass) fitsNow(job *Job) bool {
	if p.nodePlan != nil {
		return p.nodePlan.fitsNow(job)
	}
	return p.profile.FitsNow(job.getRequest(), job.estimate) &&
		(job.estimate >= job.limit || p.getCommittedProfile().FitsNow(job.getRequest(), job.limit))
}

// Earliest returns the earliest slot in which job fits.
func (p *Pass) Earliest(job *Job) Slot {
	if p.nodePlan != nil {
		return p.nodePlan.findEarliestSlot(job)
	}
	startTime, counts := p.profile.FindEarliestStart(p.Now(), job.getRequest(), job.estimate)
	return p.newSlot(job, startTime, counts)
}

// FindSlotAt returns the slot of job that starts at startTime. fits is false if job does not fit at that time, or if
// startTime is in the past.
func (p *Pass) FindSlotAt(job *Job, startTime sim.Time) (slot Slot, fits bool) {
	if startTime < p.Now() || startTime > sim.MaxSimulationTime {
		return Slot{}, false
	}
	if p.nodePlan != nil {
		return p.nodePlan.findSlotAt(job, startTime)
	}
	counts, fits := p.profile.AssignAt(startTime, job.getRequest(), job.estimate)
	return p.newSlot(job, startTime, counts), fits
}

// Reserve reserves slot for the rest of this pass. The slot may be from an earlier pass, unless
// PassEvents.IsPlanInvalidated is true.
func (p *Pass) Reserve(slot Slot) {
	if slot.At == sim.Never {
		return
	}
	if p.nodePlan != nil {
		p.nodePlan.profile.Allocate(slot.At, slot.computeEnd(), slot.placement)
	} else {
		p.profile.Allocate(slot.At, slot.computeEnd(), slot.convertCounts(p.machine.cluster.pools))
	}
	if p.explainer.IsObserved() {
		p.logReservation(slot)
	}
}

func (p *Pass) logReservation(slot Slot) {
	if p.trace != nil {
		p.trace.recordStep(traceStep{kind: reserveStep, job: slot.Job})
	}
	p.reservationLog.appendSlot(slot)
}

// Unreserve reverts a Reserve of this pass.
func (p *Pass) Unreserve(slot Slot) {
	if slot.At == sim.Never {
		return
	}
	if p.nodePlan != nil {
		p.nodePlan.profile.Deallocate(slot.At, slot.computeEnd(), slot.placement)
	} else {
		p.profile.Deallocate(slot.At, slot.computeEnd(), slot.convertCounts(p.machine.cluster.pools))
	}
	if p.explainer.IsObserved() {
		if p.trace != nil {
			p.trace.recordNewDecisions()
		}
		p.reservationLog.appendRemoval(slot.Job)
	}
}

// Start starts job now. The start may delay a reservation, but the nodes must be free, and the job's time limit must
// not overlap an advance reservation that requires those nodes.
func (p *Pass) Start(job *Job) { p.StartBecause(job, nil) }

// StartBecause is Start with an explicit startReason. If startReason is nil, the machine derives the reason.
func (p *Pass) StartBecause(job *Job, startReason sim.Reason) {
	if p.nodePlan != nil {
		p.nodePlan.startJob(job, startReason)
		return
	}
	counts, fits := p.profile.AssignNow(job.getRequest(), job.limit)
	if !fits {
		counts, fits = p.getCommittedProfile().AssignNow(job.getRequest(), job.limit)
	}
	if !fits && p.IsWaiting(job) {
		p.recordError(p.newInsufficientNodesError(job))
		return
	}
	p.recordStart(job, counts, startReason)
}

// StartReserved starts the job of a reserved slot that is due, in the slot's pools or on its nodes if they are free.
func (p *Pass) StartReserved(slot Slot) {
	p.Unreserve(slot)
	if p.nodePlan != nil {
		if slot.At != p.Now() || !p.Placer().startPlaced(slot.Job, slot.placement, nil) {
			p.Start(slot.Job)
		}
		return
	}
	counts := slot.convertCounts(p.machine.cluster.pools)
	for pool, freeCount := range p.getCommittedProfile().FindMinFree(p.Now(), p.Now()+slot.Job.limit) {
		if slot.At != p.Now() || freeCount < counts[pool] {
			p.Start(slot.Job)
			return
		}
	}
	p.recordStart(slot.Job, counts, nil)
}

// recordStart records the decision to start job on counts nodes of each pool, and allocates them in the profiles.
func (p *Pass) recordStart(job *Job, counts profile.Counts, startReason sim.Reason) {
	jobStartInfo := startInfo{reason: startReason}
	if startReason == nil && p.explainer.IsObserved() {
		jobStartInfo = p.explainer.classifyStart(job)
	}
	if !p.markStarted(job) {
		return
	}
	now := p.Now()
	p.profile.Allocate(now, now+job.estimate, counts)
	if p.hasCommittedProfile {
		p.committedProfile.Allocate(now, now+job.limit, counts)
	}
	// Filling the element in place avoids copying a large struct on the hot path.
	p.decisions = append(p.decisions, decision{})
	passDecision := &p.decisions[len(p.decisions)-1]
	passDecision.kind, passDecision.job = startDecision, job
	passDecision.counts, passDecision.startInfo = counts, jobStartInfo
	passDecision.queueHint = p.machine.jobs.queue.Hint
}

// markStarted marks the queue entry of job as started. It records an error and returns false if job is not waiting.
func (p *Pass) markStarted(job *Job) bool {
	queueEntry := p.machine.jobs.queue.Find(job.origin)
	switch {
	case queueEntry == nil:
		p.recordError(fmt.Errorf("job %s cannot start: it is not in the queue", job.ID()))
	case queueEntry.IsStarted:
		p.recordError(fmt.Errorf("job %s is started twice", job.ID()))
	default:
		queueEntry.IsStarted = true
		return true
	}
	return false
}

func (p *Pass) newInsufficientNodesError(job *Job) error {
	conflictTime, shortage := p.getCommittedProfile().FindConflict(job.getRequest(), profile.Usage{})
	if conflictTime > p.Now() {
		return fmt.Errorf("job %s cannot start: it would overlap a lock at %s",
			job.ID(), p.Clock().Format(conflictTime))
	}
	requiredCount := p.machine.config.labelCount(shortage.Required, shortage.NodeType)
	return fmt.Errorf("job %s cannot start: it needs %s, and %d %s free",
		job.ID(), requiredCount, shortage.Available, format.PluralizeVerb(shortage.Available))
}

// ScheduleWakeup requests a pass at wakeupTime, which must be later than now. The earliest request of a pass
// applies, and the next pass cancels it.
func (p *Pass) ScheduleWakeup(wakeupTime sim.Time) {
	if wakeupTime <= p.Now() {
		p.recordError(fmt.Errorf("a wake-up must be later than now, and %s is not", p.Clock().Format(wakeupTime)))
	}
	p.wakeTime = min(p.wakeTime, wakeupTime)
}
