package training

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/resource"
)

// The reason codes of the package.
const (
	CodeOutranked sim.ReasonCode = "outranked"
	CodeSelected  sim.ReasonCode = "selected"
	CodePreempted sim.ReasonCode = "preempted"
	CodeDemoted   sim.ReasonCode = "demoted"
)

// A Rank is the values by which a policy orders a job.
type Rank struct {
	// Queue is one-based. It is 0 under a policy that orders by remaining time or service.
	Queue         int
	RemainingTime sim.Time
	// Service is the attained service if Queue is positive, and otherwise the remaining service. It is in
	// SizeUnit-seconds, unless SizeUnit is empty.
	Service  float64
	SizeUnit string
}

func (r Rank) String() string {
	serviceText := format.FormatNumber(r.Service) + " " + r.SizeUnit + "-seconds"
	switch {
	case r.Queue > 0:
		return fmt.Sprintf("%s attained, in queue %d", serviceText, r.Queue)
	case r.SizeUnit != "":
		return serviceText + " remaining"
	case r.RemainingTime >= sim.MaxSimulationTime:
		return "no time limit"
	}
	return r.RemainingTime.FormatApproximate() + " remaining"
}

// Fields implements sim.StructuredReason.
func (r Rank) Fields() sim.ReasonFields {
	if r.Queue > 0 {
		return sim.ReasonFields{sim.NewIntField("queue", r.Queue), sim.NewFloatField("attained_service", r.Service)}
	}
	fields := sim.ReasonFields{sim.NewTimeField("remaining", r.RemainingTime)}
	if r.SizeUnit != "" {
		fields = append(fields, sim.NewFloatField("remaining_service", r.Service))
	}
	return fields
}

// Selected is the reason of a start.
type Selected struct{ Rank }

// Words implements sim.Reason.
func (r Selected) Words(sim.Clock) sim.Words {
	return sim.NewVerbWords(CodeSelected, r.String(), "started", " with "+r.String())
}

// Demoted is the note for a job that has moved to the next queue.
type Demoted struct{ Rank }

// Words implements sim.Reason.
func (r Demoted) Words(sim.Clock) sim.Words {
	return sim.Words{Code: CodeDemoted, Summary: "demoted", Text: "demoted with " + r.String()}
}

// Preempted is the reason of a running job that a pass does not select.
type Preempted struct {
	Rank
	PreemptorID   string
	PreemptorRank Rank
}

// Words implements sim.Reason.
func (r Preempted) Words(sim.Clock) sim.Words {
	return sim.Words{
		Code: CodePreempted, Summary: "preempted by " + r.PreemptorID,
		Text: fmt.Sprintf("%s (%v) ranks ahead of it (%v)", r.PreemptorID, r.PreemptorRank, r.Rank),
	}
}

// Fields implements sim.StructuredReason.
func (r Preempted) Fields() sim.ReasonFields {
	return append(r.Rank.Fields(), sim.NewTextField("preemptor", r.PreemptorID))
}

// Outranked is the pending reason of a job that does not fit after the higher-ranked running jobs.
type Outranked struct {
	Rank
	AheadCount int
	// Required and Free are formatted amounts of the insufficient resource.
	Required, Free string
}

func newOutranked(rank Rank, aheadCount int, requiredDemand, freeCapacity *demand) Outranked {
	pendingReason := Outranked{
		Rank: rank, AheadCount: aheadCount,
		Required: format.FormatCount(requiredDemand.nodeCount, "node"),
		Free:     format.GroupThousands(max(freeCapacity.nodeCount, 0)),
	}
	for _, kind := range resource.Kinds {
		if requiredDemand.GetAmount(kind) > freeCapacity.GetAmount(kind) {
			pendingReason.Required = kind.FormatAmount(requiredDemand.GetAmount(kind))
			pendingReason.Free = kind.FormatQuantity(max(freeCapacity.GetAmount(kind), 0))
		}
	}
	return pendingReason
}

// Words implements sim.Reason.
func (r Outranked) Words(sim.Clock) sim.Words {
	return sim.Words{
		Code: CodeOutranked, Summary: "behind " + format.FormatCount(r.AheadCount, "running job"),
		Text: fmt.Sprintf("with %v, it ranks behind %s: it needs %s, and that leaves %s",
			r.Rank, format.FormatCount(r.AheadCount, "running job"), r.Required, r.Free),
	}
}

// Fields implements sim.StructuredReason.
func (r Outranked) Fields() sim.ReasonFields {
	return append(r.Rank.Fields(), sim.NewIntField("running_ahead", r.AheadCount))
}
