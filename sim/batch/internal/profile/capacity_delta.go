package profile

import (
	"schedlab/internal/container"
	"schedlab/sim"
)

// A delta is a change in the number of free nodes of one pool.
type delta struct {
	time            sim.Time
	pool, nodeCount int32
}

// Deltas lists future changes of free capacity, sorted by time and then by pool, with one entry for each pair.
type Deltas []delta

// searchTime returns the index of the first delta at or after simTime. The binary search is branchless, because its
// branches would be unpredictable.
func (d Deltas) searchTime(simTime sim.Time) int {
	index := 0
	for remainingCount := len(d); remainingCount > 0; remainingCount /= 2 {
		// all ones if the midpoint is before simTime, else 0
		earlierMask := int((d[index+remainingCount/2].time - simTime) >> 63)
		index += (remainingCount - remainingCount/2) & earlierMask
	}
	return index
}

// Add records that nodeCount nodes of pool become free at simTime, or become occupied if nodeCount is negative.
func (d *Deltas) Add(simTime sim.Time, pool int, nodeCount int32) {
	if nodeCount == 0 || simTime >= sim.Never {
		return
	}
	deltas := *d
	i := deltas.searchTime(simTime)
	for i < len(deltas) && deltas[i].time == simTime && int(deltas[i].pool) < pool {
		i++
	}
	switch {
	case i == len(deltas) || deltas[i].time != simTime || int(deltas[i].pool) != pool:
		deltas = container.Insert(deltas, i, delta{time: simTime, pool: int32(pool), nodeCount: nodeCount})
	case deltas[i].nodeCount == -nodeCount:
		deltas = container.Delete(deltas, i)
	default:
		deltas[i].nodeCount += nodeCount
	}
	*d = deltas
}

// AddRelease records that nodes become free at simTime.
func (d *Deltas) AddRelease(simTime sim.Time, pools *Pools, nodes sim.NodeSet) {
	d.addNodes(simTime, pools, nodes, 1)
}

// RemoveRelease reverts an AddRelease with the same arguments.
func (d *Deltas) RemoveRelease(simTime sim.Time, pools *Pools, nodes sim.NodeSet) {
	d.addNodes(simTime, pools, nodes, -1)
}

func (d *Deltas) addNodes(simTime sim.Time, pools *Pools, nodes sim.NodeSet, sign int32) {
	if len(pools.List) == 1 { // fast path
		d.Add(simTime, 0, sign*int32(nodes.Len()))
		return
	}
	for pool, nodeRange := range pools.SplitNodes(nodes) {
		d.Add(simTime, pool, sign*int32(nodeRange.Len()))
	}
}

// A deltaReader is a position in a list of deltas.
type deltaReader struct {
	deltas    Deltas
	nextIndex int
}

// peekTime returns the time of the next unread delta, or Never.
func (r *deltaReader) peekTime() sim.Time {
	if r.nextIndex < len(r.deltas) {
		return r.deltas[r.nextIndex].time
	}
	return sim.Never
}
