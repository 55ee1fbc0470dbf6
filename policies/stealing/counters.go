package stealing

import "schedlab/sim"

// protocolCounters accumulates the metrics of the protocol.
type protocolCounters struct {
	lookupCount      int
	emptyLookupCount int
	conflictCount    int
	// rollbackCount is the number of aborts that released at least one node.
	rollbackCount int
	heldNodeCount int
	// heldNodeSeconds is the integral of heldNodeCount up to updateTime.
	heldNodeSeconds float64
	updateTime      sim.Time
}

func (c *protocolCounters) advanceTo(now sim.Time) {
	c.heldNodeSeconds += float64(c.heldNodeCount) * (now - c.updateTime).Seconds()
	c.updateTime = now
}

func (c *protocolCounters) buildMetrics(messageCount int) sim.Metrics {
	return sim.Metrics{
		{Name: "lookups", Value: float64(c.lookupCount)},
		{Name: "empty_lookups", Value: float64(c.emptyLookupCount)},
		{Name: "conflicts", Value: float64(c.conflictCount)},
		{Name: "give_backs", Value: float64(c.rollbackCount)},
		{Name: "messages", Value: float64(messageCount)},
		{Name: "held_node_seconds", Value: c.heldNodeSeconds},
	}
}
