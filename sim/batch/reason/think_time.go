package reason

import "schedlab/sim"

// ThinkTime is the reason of a job whose dependencies have ended, but whose think time has not elapsed.
type ThinkTime struct{ Duration, EligibleAt sim.Time }

// Words implements sim.Reason.
func (r ThinkTime) Words(clock sim.Clock) sim.Words {
	return sim.Words{
		Code:    CodeDependency,
		Summary: "think time",
		Text: "its dependencies have ended, and its think time of " + r.Duration.String() + " lasts until " +
			clock.Format(r.EligibleAt),
	}
}

// Fields implements sim.StructuredReason.
func (r ThinkTime) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTimeField("eligible_at", r.EligibleAt)}
}
