package replay

import "schedlab/scenarios"

// A recentCheckpoint is a temporary checkpoint for a segment without one. A Player caches the most recently used, so
// that further seeks in that segment, or in later segments, do not replay the preceding segments again.
type recentCheckpoint struct {
	// run is nil if there is no such checkpoint.
	run          *scenarios.Run
	segmentIndex int
}

// pruneCheckpoints releases checkpoints until their total size is at most p.MaxCheckpointSize. Each iteration releases
// the checkpoint whose neighbors are the fewest segments apart. It retains the first and the last checkpoint, and the
// one after the largest burst.
func (p *Player) pruneCheckpoints() {
	for {
		var segmentIndexes []int
		totalSize := 0
		for i, historySegment := range p.segments {
			if historySegment.checkpoint != nil {
				segmentIndexes = append(segmentIndexes, i)
				totalSize += historySegment.checkpoint.Machine.EstimateCloneSize()
			}
		}
		var victim *segment
		minDistance := len(p.segments)
		for i := 1; i < len(segmentIndexes)-1; i++ {
			distance := segmentIndexes[i+1] - segmentIndexes[i-1]
			if distance < minDistance && !p.largestBurst.endsSegment(segmentIndexes[i]-1) {
				victim, minDistance = p.segments[segmentIndexes[i]], distance
			}
		}
		if totalSize <= p.MaxCheckpointSize || victim == nil {
			return
		}
		victim.checkpoint = nil
	}
}

// findCheckpoint returns the last checkpoint at or before the segment at segmentIndex, and the index of its segment.
func (p *Player) findCheckpoint(segmentIndex int) (checkpoint *scenarios.Run, checkpointIndex int) {
	for ; p.segments[segmentIndex].checkpoint == nil; segmentIndex-- {
		if p.recent.run != nil && p.recent.segmentIndex == segmentIndex {
			return p.recent.run, segmentIndex
		}
	}
	return p.segments[segmentIndex].checkpoint, segmentIndex
}

// restoreRun returns an independent run, with no sink, at the start of the segment at segmentIndex.
func (p *Player) restoreRun(segmentIndex int) *scenarios.Run {
	checkpoint, checkpointIndex := p.findCheckpoint(segmentIndex)
	if checkpointIndex < segmentIndex {
		if checkpoint != p.recent.run {
			p.recent.run = nil // The garbage collector can then reuse its memory for the clone.
			checkpoint = checkpoint.Clone()
		}
		checkpoint.Scenario = p.scenario
		simulateUntil(enableReasons(checkpoint), p.segments[segmentIndex].startTime)
		p.recent = recentCheckpoint{run: checkpoint, segmentIndex: segmentIndex}
	}
	run := checkpoint.Clone()
	run.Scenario = p.scenario
	return run
}
