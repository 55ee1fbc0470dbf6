package selection

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"schedlab/policies/slurm/internal/nodemask"
	"schedlab/sim"
)

// A Selector selects nodes. It stores only buffers, and a returned Grant is valid until its next call.
type Selector struct {
	inventory           *Inventory
	eligibleNodes, pool nodemask.Mask
	ranges              sim.NodeSet
	offers              []offer
	runs                []run
	// selectedIndexes contains indexes into offers.
	selectedIndexes []int
	amounts         []int32
	// dropOrder contains the size of each offer in the high bits, and its index in the low bits.
	dropOrder []uint64
	// attemptCount counts the calls of selectOffers.
	attemptCount uint64
	// maxOfferCPUs is the size of the largest offer.
	maxOfferCPUs int
	grant        Grant
}

// NewSelector returns a Selector for the nodes of inventory.
func NewSelector(inventory *Inventory) *Selector {
	nodeCount := inventory.NodeCount
	return &Selector{inventory: inventory, eligibleNodes: nodemask.New(nodeCount, nil),
		pool: nodemask.New(nodeCount, nil)}
}

// A run is a sequence of offers from adjacent nodes of equal weight.
type run struct {
	startIndex, endIndex int
	cpuCount, gpuCount   int
	weight               uint64
	// usedInAttempt is the number of the last attempt that selected the run.
	usedInAttempt uint64
	// relevantInAttempt is the number of the last attempt in which the run was sufficient, or was the best run so far.
	// The parts of any other run are neither, so splitting it cannot change the result of that attempt.
	relevantInAttempt uint64
}

// A remainingDemand is the unsatisfied part of a Demand. allowedNodeCount is the number of nodes that may still be
// selected.
type remainingDemand struct{ nodeCount, cpuCount, gpuCount, allowedNodeCount int }

func (n *remainingDemand) isSatisfied() bool {
	return n.nodeCount <= 0 && n.cpuCount <= 0 && n.gpuCount <= 0
}

// MayFit is a fast necessary condition for Select. It is monotonic: reducing candidates or state never changes false to
// true.
func (s *Selector) MayFit(state *State, candidates nodemask.Mask, demand *Demand) bool {
	if demand.IsCountOnly {
		return candidates.CountCommon(state.IdleNodes) >= demand.MinNodes
	}
	return s.collectOffers(state, candidates, demand, true) && s.canCover(demand)
}

// Select returns the nodes and amounts for demand among candidates, which must be a subset of demand.AllowedNodes, or
// nil.
func (s *Selector) Select(state *State, candidates nodemask.Mask, demand *Demand) *Grant {
	s.grant.Nodes, s.grant.Shares = s.grant.Nodes[:0], s.grant.Shares[:0]
	if demand.IsCountOnly {
		return s.selectWholeNodes(state, candidates, demand)
	}
	if !s.collectOffers(state, candidates, demand, false) || !s.canCover(demand) {
		return nil
	}
	if s.inventory.IsLinear {
		s.restrictToWeightClasses(demand)
	}
	s.splitRuns()
	for dropCount := 0; !s.selectOffers(demand) || !s.buildGrant(state, demand); {
		if dropCount == 0 {
			s.sortDropOrder(demand)
		}
		for isRelevant := false; !isRelevant; dropCount++ {
			if len(s.offers)-dropCount <= demand.MinNodes {
				return nil
			}
			isRelevant = s.dropOffer(int(uint32(s.dropOrder[dropCount]))) || s.usesRank(demand)
		}
	}
	return &s.grant
}

// collectOffers sets s.offers, and reports whether there are at least demand.MinNodes offers.
func (s *Selector) collectOffers(state *State, candidates nodemask.Mask, demand *Demand, stopsWhenCovered bool) bool {
	offeringNodes := state.OfferingNodes
	if demand.IsExclusive {
		offeringNodes = state.IdleNodes
	}
	s.eligibleNodes.SetIntersection(candidates, offeringNodes)
	if demand.MinNodes > 1 && s.eligibleNodes.Len() < demand.MinNodes ||
		demand.NeedsIdleNodes && s.eligibleNodes.CountCommon(state.IdleNodes) < demand.MinNodes {
		return false
	}
	s.offers, s.maxOfferCPUs = s.offers[:0], 0
	cpuCount, gpuCount := 0, 0
	for nodeIndex := range s.eligibleNodes.All() {
		if state.freeByNode[nodeIndex].CPUs < demand.MinNodeCPUs {
			continue
		}
		node := &s.inventory.Nodes[nodeIndex]
		if cpus, gpus := demand.computeOffer(node, state.freeByNode[nodeIndex]); cpus > 0 {
			weight := uint64(node.Weight)<<32 | uint64(max(demand.TotalGPUs-int(gpus), 0))
			s.offers = append(s.offers, offer{nodeIndex: nodeIndex, cpuCount: cpus, gpuCount: gpus, weight: weight})
			s.maxOfferCPUs = max(s.maxOfferCPUs, int(cpus))
			cpuCount, gpuCount = cpuCount+int(cpus), gpuCount+int(gpus)
			isCovered := len(s.offers) >= demand.MinNodes && cpuCount >= demand.CountCPUs() &&
				gpuCount >= demand.TotalGPUs
			if stopsWhenCovered && isCovered && len(s.offers) <= demand.MaxNodes {
				break
			}
		}
	}
	return len(s.offers) >= demand.MinNodes
}

// canCover reports whether the demand.MaxNodes largest offers have the CPUs of demand, and likewise its GPUs.
func (s *Selector) canCover(demand *Demand) bool {
	return (demand.CountCPUs() <= demand.MinNodes*int(demand.MinNodeCPUs) ||
		s.sumLargestAmounts(demand.MaxNodes,
			func(nodeOffer *offer) int32 { return nodeOffer.cpuCount }) >= demand.CountCPUs()) &&
		(demand.TotalGPUs == 0 || s.sumLargestAmounts(demand.MaxNodes,
			func(nodeOffer *offer) int32 { return nodeOffer.gpuCount }) >= demand.TotalGPUs)
}

// sumLargestAmounts returns the sum of the offerCount largest amounts. Offers have few distinct amounts, so it iterates
// over the distinct amounts in descending order instead of sorting.
func (s *Selector) sumLargestAmounts(offerCount int, getAmount func(*offer) int32) (amountSum int) {
	s.amounts = s.amounts[:0]
	for i := range s.offers {
		s.amounts = append(s.amounts, getAmount(&s.offers[i]))
		amountSum += int(s.amounts[i])
	}
	if offerCount >= len(s.amounts) {
		return amountSum
	}
	amountSum = 0
	for bound := int32(math.MaxInt32); offerCount > 0; {
		maxAmount, maxAmountCount := int32(0), 0
		for _, amount := range s.amounts {
			if amount == maxAmount {
				maxAmountCount++
			} else if amount > maxAmount && amount < bound {
				maxAmount, maxAmountCount = amount, 1
			}
		}
		amountSum += int(maxAmount) * min(maxAmountCount, offerCount)
		offerCount, bound = offerCount-maxAmountCount, maxAmount
	}
	return amountSum
}

// restrictToWeightClasses retains the fewest Weight classes in which demand fits, and then ignores Weight, like
// select/linear.
func (s *Selector) restrictToWeightClasses(demand *Demand) {
	var weightClasses []uint64
	for i := range s.offers {
		if weightClass := s.offers[i].weight >> 32; !slices.Contains(weightClasses, weightClass) {
			weightClasses = append(weightClasses, weightClass)
		}
	}
	if len(weightClasses) == 1 {
		return
	}
	slices.Sort(weightClasses)
	allOffers := slices.Clone(s.offers)
	for _, maxClass := range weightClasses {
		s.offers = s.offers[:0]
		for _, candidate := range allOffers {
			if candidate.weight>>32 <= maxClass {
				candidate.weight = uint64(uint32(candidate.weight))
				s.offers = append(s.offers, candidate)
			}
		}
		if len(s.offers) >= demand.MinNodes && s.canCover(demand) {
			return
		}
	}
}

// sortDropOrder orders the offers for removal after failed attempts: by ascending size, then by index.
func (s *Selector) sortDropOrder(demand *Demand) {
	s.dropOrder = s.dropOrder[:0]
	for i := range s.offers {
		size := uint64(s.offers[i].cpuCount)
		if demand.CountGPUs() > 0 {
			size *= uint64(s.offers[i].gpuCount)
		}
		s.dropOrder = append(s.dropOrder, size<<32|uint64(i))
	}
	slices.Sort(s.dropOrder)
}

// dropOffer removes the offer at offerIndex, which splits its run. It reports whether that run was relevant to the
// last attempt.
func (s *Selector) dropOffer(offerIndex int) (isRelevant bool) {
	runIndex := sort.Search(len(s.runs), func(i int) bool { return s.runs[i].endIndex > offerIndex })
	rightRun := &s.runs[runIndex]
	isRelevant = rightRun.relevantInAttempt == s.attemptCount
	leftRun := run{startIndex: rightRun.startIndex, endIndex: offerIndex, weight: rightRun.weight}
	for i := leftRun.startIndex; i < offerIndex; i++ {
		leftRun.cpuCount += int(s.offers[i].cpuCount)
		leftRun.gpuCount += int(s.offers[i].gpuCount)
	}
	rightRun.startIndex = offerIndex + 1
	rightRun.cpuCount -= leftRun.cpuCount + int(s.offers[offerIndex].cpuCount)
	rightRun.gpuCount -= leftRun.gpuCount + int(s.offers[offerIndex].gpuCount)
	s.offers[offerIndex].cpuCount = 0
	switch hasLeft, hasRight := leftRun.startIndex < leftRun.endIndex, rightRun.startIndex < rightRun.endIndex; {
	case hasLeft && hasRight:
		s.runs = slices.Insert(s.runs, runIndex, leftRun)
	case hasLeft:
		*rightRun = leftRun
	case !hasRight:
		s.runs = slices.Delete(s.runs, runIndex, runIndex+1)
	}
	return isRelevant
}

// usesRank reports whether the nodes of demand are selected individually, instead of by runs.
func (s *Selector) usesRank(demand *Demand) bool {
	return s.inventory.PrefersLeastLoaded || s.inventory.UsesFirstNode && demand.MaxNodes == 1
}

// selectOffers sets s.selectedIndexes, and reports whether those offers satisfy demand.
func (s *Selector) selectOffers(demand *Demand) bool {
	s.selectedIndexes = s.selectedIndexes[:0]
	remainder := remainingDemand{nodeCount: demand.MinNodes, cpuCount: demand.CountCPUs(), gpuCount: demand.TotalGPUs,
		allowedNodeCount: demand.MaxNodes}
	if s.usesRank(demand) {
		return s.selectByRank(demand, &remainder)
	}
	s.attemptCount++
	for !remainder.isSatisfied() && remainder.allowedNodeCount > 0 {
		bestRun := s.findBestRun(&remainder)
		if bestRun == nil {
			return false
		}
		bestRun.usedInAttempt = s.attemptCount
		if offerIndex := s.findSufficientNode(bestRun, &remainder); offerIndex >= 0 {
			s.selectOffer(offerIndex, demand, &remainder)
			continue
		}
		for offerIndex := bestRun.startIndex; offerIndex < bestRun.endIndex; offerIndex++ {
			if remainder.isSatisfied() || remainder.allowedNodeCount <= 0 {
				break
			}
			s.selectOffer(offerIndex, demand, &remainder)
			if remainder.cpuCount > remainder.allowedNodeCount*s.maxOfferCPUs {
				return false // No choice of the remaining nodes can succeed.
			}
		}
	}
	return remainder.isSatisfied()
}

// selectByRank selects nodes by ascending weight and, under CR_LLN, by descending fraction of offered CPUs.
func (s *Selector) selectByRank(demand *Demand, remainder *remainingDemand) bool {
	var offerIndexes []int
	for i := range s.offers {
		if s.offers[i].cpuCount > 0 {
			offerIndexes = append(offerIndexes, i)
		}
	}
	slices.SortStableFunc(offerIndexes, func(a, b int) int {
		offerA, offerB := &s.offers[a], &s.offers[b]
		if offerA.weight != offerB.weight || !s.inventory.PrefersLeastLoaded {
			return cmp.Compare(offerA.weight, offerB.weight)
		}
		nodes := s.inventory.Nodes
		return cmp.Compare(int64(offerB.cpuCount)*int64(nodes[offerA.nodeIndex].Capacity.CPUs),
			int64(offerA.cpuCount)*int64(nodes[offerB.nodeIndex].Capacity.CPUs))
	})
	for _, offerIndex := range offerIndexes {
		if remainder.isSatisfied() || remainder.allowedNodeCount == 0 {
			break
		}
		s.selectOffer(offerIndex, demand, remainder)
	}
	return remainder.isSatisfied()
}

func (s *Selector) splitRuns() {
	s.runs = s.runs[:0]
	for i := range s.offers {
		nodeOffer := &s.offers[i]
		if i == 0 || s.offers[i-1].nodeIndex+1 != nodeOffer.nodeIndex || s.offers[i-1].weight != nodeOffer.weight {
			s.runs = append(s.runs, run{startIndex: i, weight: nodeOffer.weight})
		}
		lastRun := &s.runs[len(s.runs)-1]
		lastRun.endIndex = i + 1
		lastRun.cpuCount += int(nodeOffer.cpuCount)
		lastRun.gpuCount += int(nodeOffer.gpuCount)
	}
}

// findBestRun returns the unused run that Slurm selects next, or nil. As in Slurm, a larger insufficient run replaces
// even a sufficient run.
func (s *Selector) findBestRun(remainder *remainingDemand) (bestRun *run) {
	isBestSufficient := false
	for i := range s.runs {
		candidateRun := &s.runs[i]
		if candidateRun.usedInAttempt == s.attemptCount || bestRun != nil && candidateRun.weight > bestRun.weight {
			continue
		}
		isSufficient := candidateRun.endIndex-candidateRun.startIndex >= remainder.nodeCount &&
			candidateRun.cpuCount >= remainder.cpuCount && candidateRun.gpuCount >= remainder.gpuCount
		if bestRun == nil || candidateRun.weight < bestRun.weight || !isSufficient &&
			candidateRun.cpuCount > bestRun.cpuCount ||
			isSufficient && (!isBestSufficient || candidateRun.cpuCount < bestRun.cpuCount) {
			bestRun, isBestSufficient = candidateRun, isSufficient
		}
		if isSufficient || bestRun == candidateRun {
			candidateRun.relevantInAttempt = s.attemptCount
		}
	}
	return bestRun
}

// findSufficientNode returns the index of the smallest offer of offerRun that alone satisfies remainder, or -1.
func (s *Selector) findSufficientNode(offerRun *run, remainder *remainingDemand) int {
	bestIndex := -1
	for i := offerRun.startIndex; i < offerRun.endIndex && remainder.nodeCount <= 1; i++ {
		nodeOffer := &s.offers[i]
		isSufficient := int(nodeOffer.cpuCount) >= remainder.cpuCount && int(nodeOffer.gpuCount) >= remainder.gpuCount
		if isSufficient && (bestIndex < 0 || nodeOffer.cpuCount < s.offers[bestIndex].cpuCount) {
			bestIndex = i
		}
	}
	return bestIndex
}

// selectOffer selects the offer at offerIndex, unless it is the last allowed node and has fewer CPUs than remainder
// requires.
func (s *Selector) selectOffer(offerIndex int, demand *Demand, remainder *remainingDemand) {
	selectedOffer := &s.offers[offerIndex]
	if remainder.allowedNodeCount == 1 && int(selectedOffer.cpuCount) < remainder.cpuCount {
		return
	}
	laterNodeCount := max(remainder.nodeCount-1, 0)
	selectedOffer.assignedCPUs = max(int32(min(int(selectedOffer.cpuCount), remainder.cpuCount-laterNodeCount)),
		demand.MinNodeCPUs)
	selectedOffer.assignedGPUs = demand.GPUsPerNode
	if demand.TotalGPUs > 0 {
		selectedOffer.assignedGPUs = max(int32(min(int(selectedOffer.gpuCount), remainder.gpuCount-laterNodeCount)), 1)
	}
	remainder.cpuCount -= int(selectedOffer.assignedCPUs)
	remainder.gpuCount -= int(selectedOffer.assignedGPUs)
	remainder.nodeCount--
	remainder.allowedNodeCount--
	s.selectedIndexes = append(s.selectedIndexes, offerIndex)
}
