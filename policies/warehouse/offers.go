package warehouse

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/tasks"
)

// This file implements the allocator of the two-level architecture.

// ValidateConfig implements tasks.ConfigValidator.
func (a *architecture) ValidateConfig(config *tasks.Config) error {
	if a.params.minOfferSize > config.SlotCount() {
		return fmt.Errorf("min_offer=%d exceeds the machine's %s, so no offer would be made",
			a.params.minOfferSize, format.FormatCount(config.SlotCount(), "slot"))
	}
	return nil
}

// startOfferTimer sets offerTime to now plus offerInterval, unless the timer is running.
func (a *architecture) startOfferTimer(now sim.Time) {
	if a.offerTime < now {
		a.offerTime = now + a.params.offerInterval
	}
}

// runAllocator issues an offer if the timer expires now. It requests a wake-up only while a scheduler has queued jobs.
func (a *architecture) runAllocator(ctx tasks.PolicyContext) {
	recipientIndex := -1
	for i := range a.schedulers {
		candidate := &a.schedulers[i]
		if a.hasQueuedJob(candidate) &&
			(recipientIndex < 0 || candidate.runningCount < a.schedulers[recipientIndex].runningCount) {
			recipientIndex = i
		}
	}
	switch now := ctx.Now(); {
	case a.offerTime == now:
		a.offerTime = -1
		if recipientIndex >= 0 && a.slots.totalFreeCount >= a.params.minOfferSize {
			a.makeOffer(ctx, recipientIndex)
		}
	case a.offerTime > now && recipientIndex >= 0:
		ctx.ScheduleWakeup(a.offerTime)
	}
}

// makeOffer locks all free slots for the scheduler recipientIndex, which assigns its queued jobs to them until no slot
// remains.
func (a *architecture) makeOffer(ctx tasks.PolicyContext, recipientIndex int) {
	server, offerSize := &a.schedulers[recipientIndex], a.slots.totalFreeCount
	reply := &decision{schedulerIndex: recipientIndex, offer: make([]tasks.SlotCount, 0, len(a.slots.freeWorkers))}
	for worker := range a.slots.iterateFreeWorkers() {
		reply.offer = append(reply.offer, tasks.SlotCount{Worker: worker, Count: a.slots.freeCounts[worker]})
	}
	var totalDuration sim.Time
	for a.slots.totalFreeCount > 0 && a.hasQueuedJob(server) {
		plannedAttempt, duration := a.beginAttempt(ctx, server)
		plannedAttempt.workers = a.sampleWorkers(ctx, len(plannedAttempt.taskIndexes))
		a.finishAttempt(ctx, plannedAttempt.job, plannedAttempt.taskIndexes[len(plannedAttempt.workers):])
		plannedAttempt.taskIndexes = plannedAttempt.taskIndexes[:len(plannedAttempt.workers)]
		reply.attempts = append(reply.attempts, plannedAttempt)
		totalDuration = min(totalDuration+duration, sim.MaxSimulationTime)
	}
	if ctx.IsLogging() {
		ctx.EmitNote(tasks.JobHandle{}, offerReason{
			scheduler: ctx.Schedulers().GetName(recipientIndex), slotCount: offerSize,
			claimCount:   offerSize - a.slots.totalFreeCount,
			runningCount: server.runningCount, replyTime: ctx.Now() + totalDuration,
		})
	}
	for _, offeredSlots := range reply.offer {
		a.slots.changeFreeCount(offeredSlots.Worker, -a.slots.freeCounts[offeredSlots.Worker])
	}
	label := format.FormatCount(len(reply.attempts), "job")
	if len(reply.attempts) == 1 {
		label = ctx.GetJobInfo(reply.attempts[0].job).ID
	}
	a.addDecision(ctx, reply, label, totalDuration)
}

func (a *architecture) explainOfferWait(ctx tasks.PolicyContext, schedulerName string) sim.Reason {
	waitReason := offerWaitReason{
		scheduler: schedulerName, freeCount: a.slots.totalFreeCount, minOfferSize: a.params.minOfferSize,
		offerTime: sim.Never,
	}
	if a.offerTime >= ctx.Now() {
		waitReason.offerTime = a.offerTime
	}
	for _, openDecision := range a.decisions.All() {
		for _, offeredSlots := range openDecision.offer {
			waitReason.lockedCount += int(offeredSlots.Count)
		}
	}
	return waitReason
}
