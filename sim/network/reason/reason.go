// Package reason defines the typed reasons of the network machine.
package reason

import (
	"fmt"
	"strconv"

	"schedlab/sim"
	"schedlab/sim/format"
)

// The reason codes.
const (
	CodeSending   sim.ReasonCode = "sending"
	CodeLinkFull  sim.ReasonCode = "link-full"
	CodeNoRate    sim.ReasonCode = "no-rate"
	CodeCompleted sim.ReasonCode = "completed"
	CodeNeverFits sim.ReasonCode = "never-fits"
)

// An Allocation explains the rate of a coflow after a pass.
type Allocation struct {
	// Rate is the total rate of the coflow's flows, in megabytes per second.
	Rate float64
	// Link is the link with the longest remaining transfer time.
	Link Link
	// Ranking is the policy's criterion. It may be nil.
	Ranking sim.StructuredReason
}

// A Link describes one coflow's use of one link.
type Link struct {
	Port              int
	IsIngress, IsFull bool
	// Rate is the coflow's rate on the link, and Bandwidth is the link's capacity.
	Rate, Bandwidth float64
	// OtherJobID is another coflow with a rate on the link, or "".
	OtherJobID string
}

func (l Link) formatName() string {
	if l.IsIngress {
		return "in" + strconv.Itoa(l.Port)
	}
	return "out" + strconv.Itoa(l.Port)
}

// Words implements sim.Reason.
func (a Allocation) Words(clock sim.Clock) sim.Words {
	link := a.Link
	rateText := format.FormatNumber(a.Rate) + " MB/s"
	reasonWords := sim.Words{Code: CodeSending, Summary: rateText}
	switch {
	case a.Rate == 0 && !link.IsFull:
		reasonWords = sim.Words{Code: CodeNoRate, Summary: "no rate", Text: "the policy gives it no rate"}
	case a.Rate == 0:
		reasonWords = sim.Words{
			Code: CodeLinkFull, Summary: link.formatName() + " used by " + link.OtherJobID,
			Text: fmt.Sprintf("its link %s is full, used by %s", link.formatName(), link.OtherJobID),
		}
	default:
		reasonWords.Text = fmt.Sprintf("it was allocated %s in total, and %s of %s MB/s on its slowest link, %s",
			rateText, format.FormatNumber(link.Rate), format.FormatNumber(link.Bandwidth), link.formatName())
	}
	if a.Ranking != nil {
		reasonWords.Text += "; " + a.Ranking.Words(clock).Text
	}
	return reasonWords
}

// Fields implements sim.StructuredReason.
func (a Allocation) Fields() sim.ReasonFields {
	fields := sim.ReasonFields{
		sim.NewFloatField("rate", a.Rate), sim.NewTextField("link", a.Link.formatName()),
		sim.NewFloatField("link_rate", a.Link.Rate), sim.NewFloatField("bandwidth", a.Link.Bandwidth),
	}
	if a.Link.OtherJobID != "" {
		fields = append(fields, sim.NewTextField("other_job", a.Link.OtherJobID))
	}
	if a.Ranking != nil {
		fields = append(fields, a.Ranking.Fields()...)
	}
	return fields
}

// Completed is the reason for the end of a coflow's last flow.
type Completed struct{ CompletionTime, Bottleneck sim.Time }

// Words implements sim.Reason.
func (c Completed) Words(sim.Clock) sim.Words {
	return sim.NewVerbWords(CodeCompleted, "", "completed",
		fmt.Sprintf(" after %s; its bottleneck, a lower bound, is %s",
			c.CompletionTime.FormatApproximate(), c.Bottleneck.FormatApproximate()))
}

// Fields implements sim.StructuredReason.
func (c Completed) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTimeField("completion_time", c.CompletionTime), sim.NewTimeField("bottleneck", c.Bottleneck),
	}
}

// NeverFits is the reason for rejecting a coflow that uses a port that the machine does not have.
type NeverFits struct{ RequiredPortCount, MachinePortCount int }

// Words implements sim.Reason.
func (n NeverFits) Words(sim.Clock) sim.Words {
	return sim.Words{Code: CodeNeverFits, Summary: "too few ports", Text: fmt.Sprintf(
		"it requires %s, and the machine has %d", format.FormatCount(n.RequiredPortCount, "port"), n.MachinePortCount)}
}

// Fields implements sim.StructuredReason.
func (n NeverFits) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("required_ports", n.RequiredPortCount), sim.NewIntField("machine_ports", n.MachinePortCount),
	}
}
