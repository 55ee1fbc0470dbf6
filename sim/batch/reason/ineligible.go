package reason

import (
	"fmt"
	"slices"
	"strings"

	"schedlab/sim"
)

// formatJobIDs lists the first maxListedCount elements of jobIDs, followed by the count of the remaining elements.
func formatJobIDs(jobIDs []string) string {
	const maxListedCount = 5
	idList := strings.Join(jobIDs[:min(len(jobIDs), maxListedCount)], ", ")
	if len(jobIDs) > maxListedCount {
		idList += fmt.Sprintf(" and %d more", len(jobIDs)-maxListedCount)
	}
	return idList
}

// Held is the pending reason of a job that is ineligible because of the hold command.
var Held = sim.Words{Code: CodeHeld, Summary: "held", Text: "it is held until it is released, and blocks no other job"}

// Dependency is the pending reason of a job with unfinished dependencies.
type Dependency struct {
	JobIDs []string
	// RequiresCompletion is true if every job in JobIDs must complete, and false if some may end in any state.
	RequiresCompletion bool
}

// Words implements sim.Reason.
func (r Dependency) Words(sim.Clock) sim.Words {
	idList := formatJobIDs(r.JobIDs)
	verb := "end"
	if r.RequiresCompletion {
		verb = "complete"
	}
	return sim.Words{Code: CodeDependency, Summary: "after " + idList, Text: "it waits for " + idList + " to " + verb}
}

// Fields implements sim.StructuredReason.
func (r Dependency) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTextField("dependencies", strings.Join(r.JobIDs, " ")),
		sim.NewIntField("dependency_count", len(r.JobIDs)),
	}
}

// OutsidePeriod is the reason of a job whose Limit exceeds the MaxLimit of the current period.
type OutsidePeriod struct {
	PeriodName      string
	Limit, MaxLimit sim.Time
	// EligibleAt is the start of the next period that allows Limit.
	EligibleAt sim.Time
}

// Words implements sim.Reason.
func (r OutsidePeriod) Words(clock sim.Clock) sim.Words {
	explanation := fmt.Sprintf(
		"its limit is %v, and the %s period admits at most %v; a period that admits it begins at %s",
		r.Limit, r.PeriodName, r.MaxLimit, clock.Format(r.EligibleAt))
	return sim.Words{Code: CodePeriod, Summary: "too long for " + r.PeriodName, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r OutsidePeriod) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTimeField("limit", r.Limit), sim.NewTextField("period", r.PeriodName),
		sim.NewTimeField("max_limit", r.MaxLimit), sim.NewTimeField("eligible_at", r.EligibleAt),
	}
}

// AwaitingRepair is the pending reason of a job whose node count exceeds the number of operational nodes.
type AwaitingRepair struct{ Shortage }

// Words implements sim.Reason.
func (r AwaitingRepair) Words(sim.Clock) sim.Words {
	explanation := fmt.Sprintf("needs %s, and only %s up; it blocks no other job until a repair",
		r.Required, r.formatAvailableCount())
	return sim.Words{Code: CodeNodes, Summary: "needs a repair", Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r AwaitingRepair) Fields() sim.ReasonFields { return r.listFields("up_nodes") }

// AwaitingOwnLock is the pending reason of a job that is assigned to an advance reservation.
type AwaitingOwnLock struct {
	LockID      string
	From, Until sim.Time
	// IsActive is true if the advance reservation has begun, and the job does not fit in it.
	IsActive bool
}

// Words implements sim.Reason.
func (r AwaitingOwnLock) Words(clock sim.Clock) sim.Words {
	explanation := fmt.Sprintf("it waits for its lock %s, which begins at %s", r.LockID, clock.Format(r.From))
	if r.IsActive {
		explanation = fmt.Sprintf("it does not fit in its lock %s, so it joins the queue when the lock ends at %s",
			r.LockID, clock.Format(r.Until))
	}
	return sim.Words{Code: CodeLock, Summary: "its lock " + r.LockID, Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r AwaitingOwnLock) Fields() sim.ReasonFields { return listLockFields(r.LockID, r.From, r.Until) }

func listLockFields(lockID string, startTime, endTime sim.Time, extraFields ...sim.ReasonField) sim.ReasonFields {
	return slices.Concat(sim.ReasonFields{
		sim.NewTextField("lock", lockID), sim.NewTimeField("lock_start", startTime),
		sim.NewTimeField("lock_end", endTime),
	}, extraFields)
}
