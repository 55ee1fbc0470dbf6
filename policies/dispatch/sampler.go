package dispatch

import (
	"slices"

	"schedlab/sim/tasks"
)

// A workerSampler samples workers without replacement, by an incremental Fisher-Yates shuffle. It restarts when every
// worker has been sampled.
type workerSampler struct {
	// The first sampledCount elements of permutation have been sampled.
	permutation  []int32
	sampledCount int
	resultBuffer []int32
}

// resetSamples marks every worker as not sampled. It is called for each batch of ready tasks, before sampleGroups.
func (s *workerSampler) resetSamples(ctx tasks.PolicyContext) {
	s.sampledCount = 0
	if s.permutation == nil {
		s.permutation = make([]int32, ctx.WorkerCount())
		for i := range s.permutation {
			s.permutation[i] = int32(i)
		}
	}
}

// sampleGroups returns groupCount consecutive groups of groupSize workers. The workers of one group are distinct.
// The result is valid until the next call.
func (s *workerSampler) sampleGroups(ctx tasks.PolicyContext, groupCount, groupSize int) []int32 {
	s.resultBuffer = s.resultBuffer[:0]
	for range groupCount {
		endIndex := len(s.permutation)
		for memberCount := range groupSize {
			if s.sampledCount == len(s.permutation) {
				// The members already in the group are at the end of permutation, so exclude them.
				s.sampledCount = 0
				endIndex -= memberCount
			}
			nextIndex := s.sampledCount
			randomIndex := nextIndex + ctx.Rand().IntN(endIndex-nextIndex)
			s.permutation[nextIndex], s.permutation[randomIndex] = s.permutation[randomIndex], s.permutation[nextIndex]
			s.resultBuffer = append(s.resultBuffer, s.permutation[nextIndex])
			s.sampledCount++
		}
	}
	return s.resultBuffer
}

func (s *workerSampler) Clone() workerSampler {
	return workerSampler{permutation: slices.Clone(s.permutation)}
}
