package selection

import (
	"slices"

	"schedlab/policies/slurm/internal/nodemask"
	"schedlab/sim"
)

// buildGrant distributes the tasks and GPUs of demand over the selected offers. It returns false if the tasks do not
// fit.
func (s *Selector) buildGrant(state *State, demand *Demand) bool {
	slices.Sort(s.selectedIndexes)
	shares := s.grant.Shares[:0]
	for _, offerIndex := range s.selectedIndexes {
		shares = append(shares, Share{Node: s.offers[offerIndex].nodeIndex, Tasks: 1})
	}
	s.grant.Shares = shares
	// assignedCPUs may not be a multiple of the CPUs per task. The remaining tasks then use the full offers.
	remainingTasks := s.distributeTasks(demand.Tasks-len(shares), demand,
		func(nodeOffer *offer) int32 { return nodeOffer.assignedCPUs })
	if s.distributeTasks(remainingTasks, demand, func(nodeOffer *offer) int32 { return nodeOffer.cpuCount }) > 0 {
		return false
	}
	if demand.TotalGPUs > 0 {
		s.splitTotalGPUs(demand)
	}
	s.grant.Nodes = s.grant.Nodes[:0]
	for i := range shares {
		nodeIndex := shares[i].Node
		gpuCount := s.offers[s.selectedIndexes[i]].assignedGPUs
		shares[i].Amounts = demand.computeAmounts(&s.inventory.Nodes[nodeIndex], state.freeByNode[nodeIndex],
			shares[i].Tasks, gpuCount)
		if lastIndex := len(s.grant.Nodes) - 1; lastIndex >= 0 && s.grant.Nodes[lastIndex].Hi == nodeIndex {
			s.grant.Nodes[lastIndex].Hi++
		} else {
			s.grant.Nodes = append(s.grant.Nodes, sim.Range{Lo: nodeIndex, Hi: nodeIndex + 1})
		}
	}
	return true
}

// distributeTasks adds taskCount tasks round-robin, within getCPUs of each offer. It returns the number of tasks that
// did not fit.
func (s *Selector) distributeTasks(taskCount int, demand *Demand, getCPUs func(*offer) int32) int {
	for hasCapacity := true; taskCount > 0 && hasCapacity; {
		hasCapacity = false
		// Several rounds are applied at once.
		roundCount := int32(max(taskCount/len(s.selectedIndexes), 1))
		for i := 0; i < len(s.selectedIndexes) && taskCount > 0; i++ {
			share := &s.grant.Shares[i]
			if addedCount := min(getCPUs(&s.offers[s.selectedIndexes[i]])/int32(demand.CPUsPerTask)-share.Tasks,
				roundCount); addedCount > 0 {
				share.Tasks += addedCount
				taskCount -= int(addedCount)
				hasCapacity = true
			}
		}
	}
	return taskCount
}

// splitTotalGPUs redistributes --gpus by node index. Slurm retains the selection's distribution only for typed GPUs.
func (s *Selector) splitTotalGPUs(demand *Demand) {
	assignedCount, areAllTyped := 0, true
	for _, offerIndex := range s.selectedIndexes {
		assignedCount += int(s.offers[offerIndex].assignedGPUs)
		areAllTyped = areAllTyped && s.inventory.Nodes[s.offers[offerIndex].nodeIndex].HasTypedGPUs
	}
	if areAllTyped && assignedCount == demand.TotalGPUs {
		return
	}
	remainingCount := demand.TotalGPUs
	for i, offerIndex := range s.selectedIndexes {
		selectedOffer := &s.offers[offerIndex]
		selectedOffer.assignedGPUs = int32(min(int(selectedOffer.gpuCount),
			remainingCount-(len(s.selectedIndexes)-1-i)))
		remainingCount -= int(selectedOffer.assignedGPUs)
	}
}

// selectWholeNodes selects among interchangeable nodes, for which a run is a range of the mask.
func (s *Selector) selectWholeNodes(state *State, candidates nodemask.Mask, demand *Demand) *Grant {
	s.eligibleNodes.SetIntersection(candidates, state.IdleNodes)
	remainingCount := demand.MinNodes
	for _, quota := range demand.Quotas {
		s.pool.SetIntersection(s.eligibleNodes, quota.Nodes)
		if !s.allocateRanges(s.pool, quota.Count) {
			return nil
		}
		s.eligibleNodes.RemoveNodes(s.grant.Nodes)
		remainingCount -= quota.Count
	}
	if !s.allocateRanges(s.eligibleNodes, remainingCount) {
		return nil
	}
	if len(s.grant.Nodes) > 1 {
		clear(s.pool)
		s.pool.AddNodes(s.grant.Nodes)
		s.grant.Nodes = s.pool.AppendRanges(s.grant.Nodes[:0])
	}
	return &s.grant
}

// allocateRanges appends nodeCount nodes of pool to the grant: from the smallest sufficient range, else from the
// largest range.
func (s *Selector) allocateRanges(pool nodemask.Mask, nodeCount int) bool {
	if pool.Len() < nodeCount {
		return false
	}
	s.ranges = pool.AppendRanges(s.ranges[:0])
	for nodeCount > 0 {
		bestIndex, bestLength := 0, 0
		for i, nodeRange := range s.ranges {
			length := nodeRange.Len()
			if length >= nodeCount && length < bestLength || bestLength < nodeCount && length > bestLength {
				bestIndex, bestLength = i, length
			}
		}
		selectedRange := &s.ranges[bestIndex]
		allocatedCount := min(bestLength, nodeCount)
		s.grant.Nodes = append(s.grant.Nodes,
			sim.Range{Lo: selectedRange.Lo, Hi: selectedRange.Lo + int32(allocatedCount)})
		selectedRange.Hi = selectedRange.Lo
		nodeCount -= allocatedCount
	}
	return true
}
