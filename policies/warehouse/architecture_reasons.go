package warehouse

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/format"
)

// The reason codes of the architectures.
const (
	CodeSchedulerQueue sim.ReasonCode = "scheduler-queue"
	CodeDeciding       sim.ReasonCode = "deciding"
	CodeRetry          sim.ReasonCode = "retry"
	CodeConflict       sim.ReasonCode = "conflict"
	CodeAwaitingOffer  sim.ReasonCode = "awaiting-offer"
	CodeOffer          sim.ReasonCode = "offer"
)

func newWords(code sim.ReasonCode, summary, formatString string, args ...any) sim.Words {
	return sim.Words{Code: code, Summary: summary, Text: fmt.Sprintf(formatString, args...)}
}

// schedulerQueueReason explains a job whose scheduler is busy with another job.
type schedulerQueueReason struct {
	// scheduler is empty if the policy has only one scheduler.
	scheduler, currentJobID string
	// position is one-based, or 0 if it is unknown.
	position  int
	busyUntil sim.Time
}

func (r schedulerQueueReason) Words(clock sim.Clock) sim.Words {
	positionText, schedulerText := "at an unknown position", "the only scheduler"
	if r.position > 0 {
		positionText = format.FormatOrdinal(r.position)
	}
	if r.scheduler != "" {
		schedulerText = "scheduler " + r.scheduler
	}
	return newWords(CodeSchedulerQueue, "scheduler busy with "+r.currentJobID,
		"it is %s in the queue of %s, which is deciding on %s until %s",
		positionText, schedulerText, r.currentJobID, clock.Format(r.busyUntil))
}

func (r schedulerQueueReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTextField("scheduler", r.scheduler), sim.NewTextField("current_job", r.currentJobID),
		sim.NewIntField("queue_position", r.position), sim.NewTimeField("busy_until", r.busyUntil),
	}
}

// decidingReason explains a job that is in a decision.
type decidingReason struct {
	scheduler               string
	attemptCount, taskCount int
	endTime                 sim.Time
}

func (r decidingReason) Words(clock sim.Clock) sim.Words {
	return newWords(CodeDeciding, "deciding until "+clock.Format(r.endTime),
		"scheduler %s is placing %s in its %s attempt, which ends at %s",
		r.scheduler, format.FormatCount(r.taskCount, "task"), format.FormatOrdinal(r.attemptCount),
		clock.Format(r.endTime))
}

func (r decidingReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTextField("scheduler", r.scheduler), sim.NewIntField("attempt", r.attemptCount),
		sim.NewIntField("tasks", r.taskCount), sim.NewTimeField("until", r.endTime),
	}
}

// retryReason explains a job that waits for the retry delay.
type retryReason struct {
	attemptCount, taskCount, conflictCount int
	retryTime                              sim.Time
}

func (r retryReason) Words(clock sim.Clock) sim.Words {
	causeText := "too few slots were free"
	if r.conflictCount > 0 {
		causeText = format.FormatCount(r.conflictCount, "claim") + " conflicted"
	}
	return newWords(CodeRetry, "retry at "+clock.Format(r.retryTime),
		"its %s attempt left %s unplaced, because %s; it rejoins the queue at %s",
		format.FormatOrdinal(r.attemptCount), format.FormatCount(r.taskCount, "task"), causeText,
		clock.Format(r.retryTime))
}

func (r retryReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("attempt", r.attemptCount), sim.NewIntField("tasks", r.taskCount),
		sim.NewIntField("conflicts", r.conflictCount), sim.NewTimeField("retry_time", r.retryTime),
	}
}

// conflictReason is the note of a failed transaction. worker is the worker of its first conflict.
type conflictReason struct {
	scheduler                      string
	worker                         int32
	claimCount, conflictCount      int
	usesSequenceNumbers, isAborted bool
}

func (r conflictReason) Words(sim.Clock) sim.Words {
	causeText, committedCount := "is full", r.claimCount-r.conflictCount
	if r.usesSequenceNumbers {
		causeText = "has had another claim"
	}
	if r.isAborted {
		committedCount = 0
	}
	return newWords(CodeConflict, "conflict", "conflict in %d of %s by scheduler %s (worker %d %s); it keeps %d",
		r.conflictCount, format.FormatCount(r.claimCount, "claim"), r.scheduler, r.worker, causeText, committedCount)
}

func (r conflictReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTextField("scheduler", r.scheduler), sim.NewIntField("worker", int(r.worker)),
		sim.NewIntField("claims", r.claimCount), sim.NewIntField("conflicts", r.conflictCount),
	}
}

// offerWaitReason explains a job whose scheduler has no offer for it.
type offerWaitReason struct {
	scheduler                            string
	freeCount, lockedCount, minOfferSize int
	// offerTime is sim.Never if the offer timer is not running.
	offerTime sim.Time
}

func (r offerWaitReason) Words(clock sim.Clock) sim.Words {
	reasonWords := newWords(CodeAwaitingOffer, "no offer",
		"scheduler %s waits for an offer: %s free, and %d locked in offers",
		r.scheduler, format.FormatCount(r.freeCount, "slot")+" "+format.PluralizeVerb(r.freeCount), r.lockedCount)
	if r.freeCount < r.minOfferSize {
		reasonWords.Text += fmt.Sprintf("; an offer needs %d", r.minOfferSize)
	}
	if r.offerTime != sim.Never {
		reasonWords.Text += "; the offer timer expires at " + clock.Format(r.offerTime)
	}
	return reasonWords
}

func (r offerWaitReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTextField("scheduler", r.scheduler), sim.NewIntField("free_slots", r.freeCount),
		sim.NewIntField("locked_slots", r.lockedCount), sim.NewIntField("min_offer", r.minOfferSize),
		sim.NewTimeField("offer_time", r.offerTime),
	}
}

// offerReason is the note of an offer.
type offerReason struct {
	scheduler                           string
	slotCount, claimCount, runningCount int
	replyTime                           sim.Time
}

func (r offerReason) Words(clock sim.Clock) sim.Words {
	return newWords(CodeOffer, "offer", "offer of %s to scheduler %s, whose share is %s; it will accept %d at %s",
		format.FormatCount(r.slotCount, "slot"), r.scheduler, format.FormatCount(r.runningCount, "slot"),
		r.claimCount, clock.Format(r.replyTime))
}

func (r offerReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTextField("scheduler", r.scheduler), sim.NewIntField("slots", r.slotCount),
		sim.NewIntField("claims", r.claimCount), sim.NewIntField("share", r.runningCount),
		sim.NewTimeField("reply_time", r.replyTime),
	}
}
