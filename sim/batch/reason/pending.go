package reason

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/format"
)

// The constant pending reasons.
var (
	// StartsNextPass is the reason of a job that starts in the dry run.
	StartsNextPass = sim.Words{
		Code: CodeNextPass, Summary: "starts next pass", Text: "it fits now, and starts at the policy's next pass",
	}
	// NotReplanned is the reason of a job that fits now, but still has a later reservation.
	NotReplanned = sim.Words{
		Code: CodeNextPass, Text: "it fits now, but the policy has not replanned it since nodes were released",
	}
)

// NewPolicyFailure returns the reason of the waiting jobs after a dry run that ended with err.
func NewPolicyFailure(err error) sim.Words {
	return sim.Words{Code: CodeError, Summary: "policy error", Text: "the policy fails here: " + err.Error()}
}

// InsufficientNodes is the reason of a job that requires more nodes than are free.
type InsufficientNodes struct {
	Shortage
	// OtherIdleNodes lists the idle nodes of the other types.
	OtherIdleNodes []NodeCount
}

// Words implements sim.Reason.
func (r InsufficientNodes) Words(sim.Clock) sim.Words {
	explanation := fmt.Sprintf("needs %s, %s free", r.Required, r.formatAvailableCount())
	if len(r.OtherIdleNodes) > 0 {
		var countTexts []string
		for _, idleNodes := range r.OtherIdleNodes {
			countTexts = append(countTexts, idleNodes.String())
		}
		explanation += fmt.Sprintf("; %s %s idle but of the wrong type",
			format.JoinList(countTexts), format.PluralizeVerb(r.countOtherIdleNodes()))
	}
	summary := fmt.Sprintf("needs %s, %d free", r.Required, r.AvailableCount)
	return sim.Words{Code: CodeNodes, Summary: summary, Text: explanation}
}

func (r InsufficientNodes) countOtherIdleNodes() (idleCount int) {
	for _, idleNodes := range r.OtherIdleNodes {
		idleCount += idleNodes.Count
	}
	return idleCount
}

// Fields implements sim.StructuredReason.
func (r InsufficientNodes) Fields() sim.ReasonFields {
	fields := r.listFields("free_nodes")
	if len(r.OtherIdleNodes) > 0 {
		fields = append(fields, sim.NewIntField("other_idle_nodes", r.countOtherIdleNodes()))
	}
	return fields
}

// ActiveLock is the reason of a job that is blocked only by an active advance reservation.
type ActiveLock struct {
	Shortage
	LockID      string
	LockedNodes NodeCount
	Until       sim.Time
}

// Words implements sim.Reason.
func (r ActiveLock) Words(clock sim.Clock) sim.Words {
	explanation := fmt.Sprintf("needs %s, %s free; lock %s has %s until %s",
		r.Required, r.formatAvailableCount(), r.LockID, r.LockedNodes, clock.Format(r.Until))
	return sim.Words{Code: CodeLock, Summary: "lock " + r.LockID, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r ActiveLock) Fields() sim.ReasonFields {
	return append(r.listFields("free_nodes"), sim.NewTextField("lock", r.LockID),
		sim.NewIntField("locked_nodes", r.LockedNodes.Count), sim.NewTimeField("lock_end", r.Until))
}

// PendingLock is the reason of a job whose time limit would overlap a future advance reservation.
type PendingLock struct {
	// Shortage contains the nodes that remain available at time At.
	Shortage
	FreeNodes   NodeCount
	LockID      string
	At, Overlap sim.Time
}

// Words implements sim.Reason.
func (r PendingLock) Words(clock sim.Clock) sim.Words {
	explanation := fmt.Sprintf("%s free, but it would run %s into lock %s at %s, %s then",
		r.FreeNodes.formatWithVerb(), r.Overlap.FormatApproximate(), r.LockID, clock.Format(r.At), r.formatSpareNodes())
	return sim.Words{Code: CodeLock, Summary: "lock " + r.LockID, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r PendingLock) Fields() sim.ReasonFields {
	return append(r.listFields("spare_nodes"),
		sim.NewIntField("free_nodes", r.FreeNodes.Count), sim.NewTextField("lock", r.LockID),
		sim.NewTimeField("lock_start", r.At), sim.NewTimeField("overlap", r.Overlap))
}

// A ReservationConflict is the overlap between a job that starts now and the reservation of another job.
type ReservationConflict struct {
	// Shortage contains the nodes that remain available during the reservation.
	Shortage
	ReservedJobID          string
	ReservedStart, Overlap sim.Time
}

// formatOverlap returns "22s past B's reservation at 1:40".
func (c ReservationConflict) formatOverlap(clock sim.Clock) string {
	return fmt.Sprintf("%s past %s's reservation at %s",
		c.Overlap.FormatApproximate(), c.ReservedJobID, clock.Format(c.ReservedStart))
}

// Fields returns the node counts, and the id, the start and the overlap of the reservation.
func (c ReservationConflict) Fields() sim.ReasonFields {
	return append(c.listFields("spare_nodes"), sim.NewTextField("delayed_job", c.ReservedJobID),
		sim.NewTimeField("shadow_time", c.ReservedStart), sim.NewTimeField("overlap", c.Overlap))
}

// WouldDelay is the reason of a job that has enough free nodes, but would delay the reservation of another job.
type WouldDelay struct {
	ReservationConflict
	FreeNodes NodeCount
	// ShortageAt is later than ReservedStart if the shortage arises only when an advance reservation begins.
	ShortageAt sim.Time
}

// Words implements sim.Reason.
func (r WouldDelay) Words(clock sim.Clock) sim.Words {
	shortageTime := "then"
	if r.ShortageAt != r.ReservedStart {
		shortageTime = "once a lock begins at " + clock.Format(r.ShortageAt)
	}
	explanation := fmt.Sprintf("%s free, but it would run %s, %s %s",
		r.FreeNodes.formatWithVerb(), r.formatOverlap(clock), r.formatSpareNodes(), shortageTime)
	return sim.Words{Code: CodeWouldDelay, Summary: "would delay " + r.ReservedJobID, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r WouldDelay) Fields() sim.ReasonFields {
	fields := append(r.ReservationConflict.Fields(), sim.NewIntField("free_nodes", r.FreeNodes.Count))
	if r.ShortageAt != r.ReservedStart {
		fields = append(fields, sim.NewTimeField("lock_start", r.ShortageAt))
	}
	return fields
}

// BehindStartingJobs is the reason of a job that fits, if the next pass allocates the free nodes to jobs earlier in the
// queue.
type BehindStartingJobs struct{ FreeNodes NodeCount }

// Words implements sim.Reason.
func (r BehindStartingJobs) Words(sim.Clock) sim.Words {
	explanation := r.FreeNodes.formatWithVerb() + " free, but jobs ahead of it start first at the next pass"
	return sim.Words{Code: CodeBehind, Summary: "others start first", Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r BehindStartingJobs) Fields() sim.ReasonFields { return r.FreeNodes.listFields("free_nodes") }

// HeadOfLineBlocking is the reason of a job that fits, under a policy that does not start jobs out of queue order.
type HeadOfLineBlocking struct {
	FreeNodes                 NodeCount
	PolicyName, BlockingJobID string
	// IsShared omits FreeNodes from the text, because a job may fit on nodes that are not idle.
	IsShared bool
}

// Words implements sim.Reason.
func (r HeadOfLineBlocking) Words(sim.Clock) sim.Words {
	explanation := fmt.Sprintf("%s free and it fits, but %s starts nothing ahead of %s",
		r.FreeNodes.formatWithVerb(), r.PolicyName, r.BlockingJobID)
	if r.IsShared {
		explanation = fmt.Sprintf("it fits, but %s starts nothing ahead of %s", r.PolicyName, r.BlockingJobID)
	}
	return sim.Words{Code: CodeBehind, Summary: "behind " + r.BlockingJobID, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r HeadOfLineBlocking) Fields() sim.ReasonFields {
	return append(r.FreeNodes.listFields("free_nodes"), sim.NewTextField("blocking_job", r.BlockingJobID))
}

// NotSelected is the reason of a job that fits, if the policy neither starts the job nor records a reason.
type NotSelected struct{ FreeNodes NodeCount }

// Words implements sim.Reason.
func (r NotSelected) Words(sim.Clock) sim.Words {
	explanation := r.FreeNodes.formatWithVerb() + " free and it fits, but the policy does not start it"
	return sim.Words{Code: CodePolicy, Summary: "not selected", Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r NotSelected) Fields() sim.ReasonFields { return r.FreeNodes.listFields("free_nodes") }
