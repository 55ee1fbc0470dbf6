package cosched

import (
	"iter"

	"schedlab/sim"
	"schedlab/sim/timeshare"
)

// A Placement is the order in which the nodes below the maximum load are allocated to a job.
type Placement uint8

// Placements. Spread and Pack break ties by the lowest node ID.
const (
	Spread Placement = iota // lowest load first
	Pack                    // highest load first
	Random
)

var placementNames = []string{"spread", "pack", "random"}

// A Placer selects the nodes for jobs.
type Placer struct {
	Placement Placement
	// RandomStream is used by the Random placement.
	RandomStream sim.Rand
}

// startFittingJobs starts jobs in arrival order, on nodes that have fewer than maxLoad jobs, until a job does not fit.
func (p *Placer) startFittingJobs(pass *timeshare.Pass, maxLoad int) {
	for pass.Head() != nil && checkHeadFits(pass, maxLoad) {
		p.placeHeadJob(pass, pass.Occupancy().AllNodes(), maxLoad)
	}
}

// checkHeadFits reports whether enough nodes have fewer than maxLoad jobs for the head of the queue. If not, it
// records the wait reason.
func checkHeadFits(pass *timeshare.Pass, maxLoad int) bool {
	requiredCount, availableCount := pass.Head().Nodes(), pass.Occupancy().CountNodesBelowLoad(maxLoad)
	if availableCount >= requiredCount {
		return true
	}
	pass.ExplainHead(insufficientNodesReason{
		requiredCount: requiredCount, availableCount: availableCount, maxLoad: maxLoad,
	})
	return false
}

// placeHeadJob starts the head of the queue on nodes from candidateNodes, enough of which must be below maxLoad.
func (p *Placer) placeHeadJob(pass *timeshare.Pass, candidateNodes sim.NodeSet, maxLoad int) timeshare.Allocation {
	job, occupancy := pass.Head(), pass.Occupancy()
	iterateNodes := p.iterateNodesByLoad
	if p.Placement == Random {
		iterateNodes = p.iterateRandomNodes
	}
	startReason := placementReason{placement: p.Placement}
	nodeRanges := make([]sim.Range, 0, job.Nodes())
	for nodeID := range iterateNodes(occupancy, candidateNodes, maxLoad) {
		startReason.maxOtherJobCount = max(startReason.maxOtherJobCount, occupancy.NodeLoad(nodeID))
		nodeRanges = append(nodeRanges, sim.Range{Lo: int32(nodeID), Hi: int32(nodeID) + 1})
		if len(nodeRanges) == job.Nodes() {
			break
		}
	}
	startReason.nodes = sim.MergeRanges(nodeRanges)
	pass.StartHead(startReason.nodes, startReason)
	return timeshare.Allocation{Job: job, Nodes: startReason.nodes}
}

// iterateNodesByLoad yields the candidateNodes below maxLoad, by ascending load for Spread and descending load for
// Pack.
func (p *Placer) iterateNodesByLoad(
	occupancy *timeshare.NodeOccupancy, candidateNodes sim.NodeSet, maxLoad int,
) iter.Seq[int] {
	return func(yield func(int) bool) {
		for load := range maxLoad {
			if p.Placement == Pack {
				load = maxLoad - 1 - load
			}
			if occupancy.CountNodesAtLoad(load) == 0 {
				continue
			}
			for _, nodeRange := range candidateNodes {
				for nodeID := range occupancy.IterateNodesAtLoad(load, nodeRange) {
					if !yield(nodeID) {
						return
					}
				}
			}
		}
	}
}

// iterateRandomNodes yields distinct candidateNodes below maxLoad, by rejection sampling. The caller must stop before
// all such nodes have been yielded.
func (p *Placer) iterateRandomNodes(
	occupancy *timeshare.NodeOccupancy, candidateNodes sim.NodeSet, maxLoad int,
) iter.Seq[int] {
	return func(yield func(int) bool) {
		isSampled := map[int]bool{}
		for {
			nodeID := p.RandomStream.IntN(occupancy.NodeCount())
			if occupancy.NodeLoad(nodeID) >= maxLoad || !candidateNodes.Contains(nodeID) || isSampled[nodeID] {
				continue
			}
			isSampled[nodeID] = true
			if !yield(nodeID) {
				return
			}
		}
	}
}
