package network

import (
	"schedlab/sim"
	"schedlab/sim/format"
)

// A Flow is a transfer between two ports.
type Flow struct {
	Source, Destination int32
	Megabytes           float64
}

// Detail is the sim.Detail of a coflow: explicit Flows, or else a shuffle between random ports.
type Detail struct {
	Flows []Flow
	// In a shuffle, Megabytes is divided equally among the flows from MapperCount ports to ReducerCount ports.
	MapperCount, ReducerCount int
	Megabytes                 float64
}

// FormatSize implements sim.Detail.
func (d *Detail) FormatSize(*sim.Job) string { return format.FormatCount(d.CountFlows(), "flow") }

// RuntimeName implements view.RuntimeLabeler. The runtime of a coflow is its bottleneck.
func (*Detail) RuntimeName() string { return "bottleneck" }

// IsRandom reports whether the ports depend on the job's seed.
func (d *Detail) IsRandom() bool { return d.Flows == nil }

// CountFlows returns the number of flows.
func (d *Detail) CountFlows() int { return len(d.Flows) + d.MapperCount*d.ReducerCount }

// SumMegabytes returns the total size of the flows.
func (d *Detail) SumMegabytes() float64 {
	totalMegabytes := d.Megabytes
	for _, flow := range d.Flows {
		totalMegabytes += flow.Megabytes
	}
	return totalMegabytes
}

// ComputeBottleneck returns the transfer time of the most loaded link at bandwidth: a lower bound on the completion
// time.
func (d *Detail) ComputeBottleneck(bandwidth float64) sim.Time {
	if d.IsRandom() {
		return sim.Seconds(d.Megabytes / float64(min(d.MapperCount, d.ReducerCount)) / bandwidth)
	}
	egressMegabytes, ingressMegabytes := map[int32]float64{}, map[int32]float64{}
	maxMegabytes := 0.0
	for _, flow := range d.Flows {
		egressMegabytes[flow.Source] += flow.Megabytes
		ingressMegabytes[flow.Destination] += flow.Megabytes
		maxMegabytes = max(maxMegabytes, egressMegabytes[flow.Source], ingressMegabytes[flow.Destination])
	}
	return sim.Seconds(maxMegabytes / bandwidth)
}

// CountRequiredPorts returns the size of the smallest fabric that can run the coflow.
func (d *Detail) CountRequiredPorts() int {
	portCount := max(d.MapperCount, d.ReducerCount)
	for _, flow := range d.Flows {
		portCount = max(portCount, int(flow.Source)+1, int(flow.Destination)+1)
	}
	return portCount
}

// ListFlows returns the flows of a job with the given seed, on a fabric of portCount ports.
func (d *Detail) ListFlows(seed uint64, portCount int) []Flow {
	if !d.IsRandom() {
		return d.Flows
	}
	rng := sim.NewRandStream(seed, "ports")
	mappers := samplePorts(&rng, d.MapperCount, portCount)
	megabytes := d.Megabytes / float64(d.CountFlows())
	flows := make([]Flow, 0, d.CountFlows())
	for _, reducer := range samplePorts(&rng, d.ReducerCount, portCount) {
		for _, mapper := range mappers {
			flows = append(flows, Flow{Source: mapper, Destination: reducer, Megabytes: megabytes})
		}
	}
	return flows
}

// samplePorts samples sampleCount distinct ports by Floyd's algorithm.
func samplePorts(rng *sim.Rand, sampleCount, portCount int) []int32 {
	ports := make([]int32, 0, sampleCount)
	isSampled := map[int]bool{}
	for upperBound := portCount - sampleCount; upperBound < portCount; upperBound++ {
		port := rng.IntN(upperBound + 1)
		if isSampled[port] {
			port = upperBound
		}
		isSampled[port] = true
		ports = append(ports, int32(port))
	}
	return ports
}
