package coflow

import (
	"fmt"
	"math"

	"schedlab/sim"
	"schedlab/sim/format"
)

// A rank is a coflow's one-based position in the policy's order. As a reason, it describes arrival order.
type rank struct{ position, coflowCount int }

func (r rank) formatPosition() string {
	return fmt.Sprintf("it is %s of %s", format.FormatOrdinal(r.position), format.GroupThousands(r.coflowCount))
}

func (r rank) Words(sim.Clock) sim.Words { return sim.Words{Text: r.formatPosition() + " by arrival"} }

func (r rank) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewIntField("rank", r.position), sim.NewIntField("coflows", r.coflowCount)}
}

type bottleneckRanking struct {
	rank
	bottleneck sim.Time
}

func (r bottleneckRanking) Words(sim.Clock) sim.Words {
	return sim.Words{Text: r.formatPosition() + " by bottleneck, with " + r.bottleneck.FormatApproximate()}
}

func (r bottleneckRanking) Fields() sim.ReasonFields {
	return append(r.rank.Fields(), sim.NewTimeField("bottleneck", r.bottleneck))
}

type queueRanking struct {
	rank
	queueNumber int
	// threshold is +Inf in the last queue.
	threshold float64
}

func (r queueRanking) Words(sim.Clock) sim.Words {
	reasonText := fmt.Sprintf("%s, in queue %d", r.formatPosition(), r.queueNumber)
	if !math.IsInf(r.threshold, 1) {
		reasonText += " until it has sent " + format.FormatNumber(r.threshold) + " MB"
	}
	return sim.Words{Text: reasonText}
}

func (r queueRanking) Fields() sim.ReasonFields {
	return append(r.rank.Fields(), sim.NewIntField("queue", r.queueNumber), sim.NewFloatField("threshold", r.threshold))
}
