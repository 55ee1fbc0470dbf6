package network

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/network/reason"
)

// A CoflowInfo is the state of an active coflow at the current time. It is for display, and not for policies.
type CoflowInfo struct {
	Job       *sim.Job
	IsSending bool
	// Since is the time at which IsSending last changed, and PriorRunTime is the total sending time before Since.
	Since, PriorRunTime sim.Time
	Reason              reason.Allocation
	SentMegabytes       float64
	// Links contains the loads of the unfinished flows, in order of link index.
	Links []LinkLoad
}

// Config returns the machine's configuration.
func (m *Machine) Config() Config { return m.config }

// InspectCoflows returns the active coflows in arrival order.
func (m *Machine) InspectCoflows() []CoflowInfo {
	elapsedTime := m.Now() - m.passTime
	coflowInfos := make([]CoflowInfo, len(m.coflows))
	for i, coflow := range m.coflows {
		links := slices.Clone(coflow.links)
		for j := range links {
			links[j].RemainingMegabytes = max(links[j].RemainingMegabytes-links[j].Rate*elapsedTime.Seconds(), 0)
		}
		coflowInfos[i] = CoflowInfo{
			Job: coflow.job, IsSending: coflow.isSending, Since: coflow.stateChangeTime, Reason: coflow.diagnosis,
			Links:         links,
			PriorRunTime:  max(coflow.stateChangeTime-coflow.startTime-coflow.preemptedTime, 0),
			SentMegabytes: coflow.sentMegabytes + coflow.computePendingMegabytes(elapsedTime),
		}
	}
	return coflowInfos
}

// computePendingMegabytes returns the megabytes that the flows send in elapsedTime since the last pass.
func (c *Coflow) computePendingMegabytes(elapsedTime sim.Time) float64 {
	megabytes := 0.0
	for i := 0; i < len(c.flows) && c.rate > 0; i++ {
		megabytes += min(c.flows[i].remainingMegabytes, c.flows[i].rate*elapsedTime.Seconds())
	}
	return megabytes
}

// listLanes returns the links of the unfinished flows.
func (c *Coflow) listLanes() sim.NodeSet {
	ranges := make([]sim.Range, len(c.links))
	for i, load := range c.links {
		ranges[i] = sim.Range{Lo: load.Link, Hi: load.Link + 1}
	}
	return sim.MergeRanges(ranges)
}
