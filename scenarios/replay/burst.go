package replay

// minBurstSize is the minimum size of a burst.
const minBurstSize = 4096

// A burst is a single step that at least doubles a long queue. It is more expensive to replay than a clone of its
// result, so it ends its segment, and the next segment has a checkpoint.
//
// The log and the checkpoint of the largest burst are never released: a replay would allocate all of its jobs again.
type burst struct {
	// size is the increase of sim.Occupancy.QueuedCount. It is 0 if there is no burst.
	size         int
	segmentIndex int
}

// detectBurst reports whether the last step, before which the queue length was previousCount, is a burst.
func (p *Player) detectBurst(previousCount int) bool {
	size := p.getOpenSegment().getLastSample().occupancy.QueuedCount - previousCount
	if size < max(minBurstSize, previousCount) {
		return false
	}
	if size > p.largestBurst.size {
		p.largestBurst = burst{size: size, segmentIndex: len(p.segments) - 1}
	}
	return true
}

// endsSegment reports whether b is the last step of the segment at segmentIndex.
func (b burst) endsSegment(segmentIndex int) bool {
	return b.size > 0 && b.segmentIndex == segmentIndex
}
