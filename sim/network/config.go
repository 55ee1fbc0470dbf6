// Package network simulates coflows on a non-blocking fabric. Each port has an egress and an ingress link, and a
// policy divides the bandwidth of the links among the flows. A coflow is a job that ends with its last flow.
package network

import (
	"strconv"

	"schedlab/sim"
	"schedlab/sim/format"
)

// Size limits of the machine.
const (
	MaxPorts = 100_000
	// MaxFlowsPerJob is the maximum number of flows of one coflow.
	MaxFlowsPerJob = 1_000_000
	// MaxActiveFlows is the maximum number of unfinished flows of all coflows.
	MaxActiveFlows = 10_000_000
	// MaxMegabytes is the maximum size of one flow.
	MaxMegabytes = 1e12
)

// Config contains the parameters of the fabric.
type Config struct {
	PortCount int
	// Bandwidth is the capacity of each link, in megabytes per second.
	Bandwidth float64
	// Tick, if positive, delays the pass for a flow's end or a threshold to the next multiple of Tick.
	Tick sim.Time
}

// LinkCount returns the number of links. Link p is the egress of port p, and link PortCount+p is its ingress.
func (c Config) LinkCount() int { return 2 * c.PortCount }

// FormatLink returns "out3" for the egress link of port 3, and "in3" for its ingress link.
func (c Config) FormatLink(linkIndex int) string {
	if linkIndex < c.PortCount {
		return "out" + strconv.Itoa(linkIndex)
	}
	return "in" + strconv.Itoa(linkIndex-c.PortCount)
}

// amountPerLink is the resolution of the rates in spans.
const amountPerLink = 1000

// rateResource formats span amounts as rates.
type rateResource struct{ bandwidth float64 }

func (rateResource) String() string { return "rate" }

func (r rateResource) FormatQuantity(amount int64) string {
	return format.FormatNumber(float64(amount) * r.bandwidth / amountPerLink)
}

func (r rateResource) Key() string { return "rate" }

func (r rateResource) ToNumber(amount int64) float64 {
	return float64(amount) * r.bandwidth / amountPerLink
}

func (r rateResource) FormatAmount(amount int64) string { return r.FormatQuantity(amount) + " MB/s" }

func (c Config) buildLayout() sim.Layout {
	portCount, linkCount := int32(c.PortCount), int32(c.LinkCount())
	laneNames := make([]string, linkCount)
	for linkIndex := range laneNames {
		laneNames[linkIndex] = c.FormatLink(linkIndex)
	}
	return sim.Layout{
		Lanes: c.LinkCount(), Unit: "link", LaneNames: laneNames,
		Bands: []sim.Band{
			{Name: "out", Lanes: sim.Range{Hi: portCount}},
			{Name: "in", Lanes: sim.Range{Lo: portCount, Hi: linkCount}},
		},
		Resources: []sim.Resource{{
			ResourceKind: rateResource{c.Bandwidth},
			Capacities:   []sim.LaneCapacity{{Lanes: sim.Range{Hi: linkCount}, Amount: amountPerLink}},
		}},
	}
}
