package main

import (
	"schedlab/sim"
	"schedlab/sim/timeshare"
)

type lowestNodes struct{}

func (l lowestNodes) Clone() sim.Policy { return l }

func (lowestNodes) Hooks() timeshare.Hooks {
	return timeshare.Hooks{Wait: timeshare.WaitStrategy{SpinTimeout: sim.Millisecond, IsBlocking: true}}
}

func (lowestNodes) Pass(pass *timeshare.Pass) {
	// Every job includes node 0, so no node has a higher load.
	for pass.Head() != nil && pass.Occupancy().NodeLoad(0) < pass.Occupancy().MaxLoad() {
		nodes := sim.NewNodeRange(0, pass.Head().Nodes())
		pass.StartHead(nodes, sim.Words{Code: "lowest-nodes", Text: "these are the lowest nodes"})
	}
}
