package profile

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/resource"
)

// A Strategy orders the nodes on which a job fits. Ties are broken by the lowest node index.
type Strategy uint8

// The strategies. The free share of a node is the mean, over its resources, of the fraction that is free.
const (
	FirstFit Strategy = iota // the lowest index
	BestFit                  // the minimum free share after the start
	Spread                   // the maximum free share after the start
)

// An offer is the number of tasks that fit on a node. The offer with the lowest cost is preferred.
type offer struct {
	node, taskCount int32
	cost            float64
}

// selectOffers sets p.offers to the nodes among p.candidates that demand uses, each with its number of tasks.
// It returns false if demand does not fit.
func (p *NodeProfile) selectOffers(demand *Demand, startTime, endTime sim.Time, strategy Strategy) bool {
	if !p.collectOffers(demand, startTime, endTime, strategy) {
		return false
	}
	if strategy != FirstFit {
		p.sortOffers(demand)
	}
	if demand.HasNodeCount() && !p.truncateOffers(demand) {
		return false
	}
	remainingCount := int32(demand.CountTasks())
	for i := range p.offers {
		maxCount := remainingCount
		if demand.HasNodeCount() {
			maxCount -= int32(len(p.offers) - 1 - i) // reserve one task for each later node
		}
		p.offers[i].taskCount = min(p.offers[i].taskCount, maxCount)
		remainingCount -= p.offers[i].taskCount
		if remainingCount == 0 {
			p.offers = p.offers[:i+1]
			return true
		}
	}
	return false
}

// collectOffers sets p.offers to the candidates on which a task fits, by index, and reports whether all tasks of demand
// fit. It stops as soon as later nodes cannot be selected.
func (p *NodeProfile) collectOffers(demand *Demand, startTime, endTime sim.Time, strategy Strategy) bool {
	p.offers = p.offers[:0]
	missingCount := demand.CountTasks()
	canStopEarly := strategy == FirstFit && demand.CountByType == nil && !demand.Resources.HasNodeCount
	for wordIndex, word := range p.candidates {
		for bit := range listBits(word) {
			node := wordIndex*wordSize + bit
			taskCount := p.CountFittingTasks(demand, node, startTime, endTime)
			if taskCount == 0 {
				continue
			}
			p.offers = append(p.offers, offer{node: int32(node), taskCount: int32(taskCount)})
			if strategy != FirstFit {
				p.offers[len(p.offers)-1].cost = p.computeCost(demand, node, taskCount, startTime, strategy)
			}
			missingCount -= taskCount
			if missingCount <= 0 && canStopEarly {
				return true
			}
		}
	}
	return missingCount <= 0
}

// computeCost returns the free share of node at startTime with taskCount more tasks, negated for Spread.
func (p *NodeProfile) computeCost(demand *Demand, node, taskCount int, startTime sim.Time, strategy Strategy) float64 {
	if !demand.Resources.IsShared {
		return 0
	}
	nodeTimeline, capacity := p.getTimeline(node), p.table.Specs[node].Capacity
	freeAmount := nodeTimeline.steps[nodeTimeline.findStep(startTime)].freeAmount.Subtract(
		demand.Resources.PerTask.Scale(taskCount))
	var shareSum, kindCount float64
	for _, kind := range resource.Kinds {
		if amount := capacity.GetAmount(kind); amount > 0 {
			shareSum += float64(freeAmount.GetAmount(kind)) / float64(amount)
			kindCount++
		}
	}
	// Round so that equal shares compare equal, although their floating-point sums may differ.
	const precision = 1 << 40
	share := float64(int64(sim.DivideOrZero(shareSum, kindCount)*precision + 0.5))
	if strategy == Spread {
		return -share
	}
	return share
}

func compareOffers(a, b offer) int { return cmp.Or(cmp.Compare(a.cost, b.cost), int(a.node-b.node)) }

// sortOffers sorts p.offers by cost. If demand has one task, it retains only the offer with the lowest cost.
func (p *NodeProfile) sortOffers(demand *Demand) {
	if demand.CountTasks() == 1 {
		p.offers = append(p.offers[:0], slices.MinFunc(p.offers, compareOffers))
		return
	}
	slices.SortFunc(p.offers, compareOffers)
}

// truncateOffers retains the first demand.Nodes offers that have the requested types. While the retained offers have
// too few tasks, it replaces one with a larger offer. It returns false if there are too few nodes.
func (p *NodeProfile) truncateOffers(demand *Demand) bool {
	if demand.CountByType != nil && !p.moveTypedOffersFirst(demand) || len(p.offers) < demand.Nodes {
		return false
	}
	retainedOffers, otherOffers := p.offers[:demand.Nodes], p.offers[demand.Nodes:]
	p.offers = retainedOffers
	missingCount := demand.CountTasks()
	for _, retainedOffer := range retainedOffers {
		missingCount -= int(retainedOffer.taskCount)
	}
	for i := 0; missingCount > 0 && i < len(otherOffers); i++ {
		if smallestIndex := p.findExchangeableOffer(demand, otherOffers[i]); smallestIndex >= 0 {
			missingCount -= int(otherOffers[i].taskCount - retainedOffers[smallestIndex].taskCount)
			copy(retainedOffers[smallestIndex:], retainedOffers[smallestIndex+1:])
			retainedOffers[len(retainedOffers)-1] = otherOffers[i]
		}
	}
	return missingCount <= 0
}

// findExchangeableOffer returns the index of the last minimum element of p.offers that is smaller than replacement, and
// whose replacement causes no shortage of a node type. It returns -1 if there is none.
func (p *NodeProfile) findExchangeableOffer(demand *Demand, replacement offer) int {
	var countByType [256]int
	typeByNode, smallestIndex := p.table.TypeByNode, -1
	for _, retainedOffer := range p.offers {
		countByType[typeByNode[retainedOffer.node]]++
	}
	countByType[typeByNode[replacement.node]]++
	for i, retainedOffer := range p.offers {
		nodeType := typeByNode[retainedOffer.node]
		isRequired := demand.CountByType != nil && countByType[nodeType] <= demand.CountByType[nodeType]
		isSmallest := smallestIndex < 0 || retainedOffer.taskCount <= p.offers[smallestIndex].taskCount
		if !isRequired && isSmallest && retainedOffer.taskCount < replacement.taskCount {
			smallestIndex = i
		}
	}
	return smallestIndex
}

// moveTypedOffersFirst moves the offers that match demand.CountByType to the front, and reports whether CountByType is
// satisfied.
func (p *NodeProfile) moveTypedOffersFirst(demand *Demand) bool {
	missingByType := slices.Clone(demand.CountByType)
	var otherOffers []offer
	typedOffers := p.offers[:0]
	for _, candidateOffer := range p.offers {
		if nodeType := p.table.TypeByNode[candidateOffer.node]; missingByType[nodeType] > 0 {
			missingByType[nodeType]--
			typedOffers = append(typedOffers, candidateOffer)
		} else {
			otherOffers = append(otherOffers, candidateOffer)
		}
	}
	copy(p.offers[len(typedOffers):], otherOffers)
	return slices.Max(missingByType) == 0
}

// A singleShare is a placement with inline storage for its first share, so that most jobs require one heap allocation.
type singleShare struct {
	placement resource.Placement
	shares    [1]resource.Share
}

// buildPlacement converts the selected offers to shares.
func (p *NodeProfile) buildPlacement(demand *Demand, startTime, endTime sim.Time) *resource.Placement {
	storage := new(singleShare)
	shares := storage.shares[:0]
	if len(p.offers) > 1 {
		shares = make([]resource.Share, 0, len(p.offers))
		slices.SortFunc(p.offers, func(a, b offer) int { return int(a.node - b.node) })
	}
	for _, selectedOffer := range p.offers {
		shares = p.AppendShares(shares, demand.Resources, int(selectedOffer.node), int(selectedOffer.taskCount),
			startTime, endTime)
	}
	storage.placement = resource.Placement{Shares: shares, IsExclusive: !demand.Resources.IsShared}
	return &storage.placement
}

// AppendShares appends the shares of taskCount tasks of request on node, between startTime and endTime. If the GPUs do
// not fit, a share has no devices.
func (p *NodeProfile) AppendShares(
	shares []resource.Share, request *resource.Request, node, taskCount int, startTime, endTime sim.Time,
) []resource.Share {
	if !request.IsShared {
		return append(shares, p.table.BuildExclusiveShare(node))
	}
	share := resource.Share{Node: int32(node), Tasks: int32(taskCount), Amount: request.PerTask.Scale(taskCount)}
	if request.PerTask.GPUs == 0 {
		return append(shares, share)
	}
	state := p.copyMinState(node, startTime, endTime)
	if request.PerTask.GPUs >= resource.Unit {
		share.Devices = selectDevices(state.Devices, share.Amount.GPUs)
		return append(shares, share)
	}
	share.Tasks, share.Amount = 1, request.PerTask
	for range taskCount {
		share.Devices = selectDevices(state.Devices, share.Amount.GPUs)
		state.subtractShare(&share)
		shares = append(shares, share)
	}
	return shares
}

// copyMinState is FindMinState with a result that the caller may modify.
func (p *NodeProfile) copyMinState(node int, startTime, endTime sim.Time) NodeState {
	state := p.FindMinState(node, startTime, endTime)
	state.Devices = append(p.deviceBuffer[:0], state.Devices...)
	return state
}

// selectDevices returns the lowest idle devices for whole GPUs, or the most utilized device on which a fraction fits.
// It returns the empty set if gpuAmount does not fit in freeByDevice.
func selectDevices(freeByDevice []int16, gpuAmount int64) (selectedDevices resource.DeviceSet) {
	minFree := int16(resource.Unit + 1)
	for device, amount := range freeByDevice {
		switch {
		case gpuAmount < resource.Unit && int64(amount) >= gpuAmount && amount < minFree:
			selectedDevices, minFree = 1<<device, amount
		case gpuAmount >= resource.Unit && amount == resource.Unit:
			selectedDevices |= 1 << device
			if int64(selectedDevices.Len())*resource.Unit == gpuAmount {
				return selectedDevices
			}
		}
	}
	if gpuAmount >= resource.Unit {
		return 0
	}
	return selectedDevices
}

// subtractShare removes share from s, and reports whether it was free.
func (s *NodeState) subtractShare(share *resource.Share) bool {
	isFree := !s.IsExclusive() && s.Free.Covers(share.Amount) && (share.Amount.GPUs > 0) == (share.Devices != 0)
	s.Free = s.Free.Subtract(share.Amount)
	for device := range listBits(uint64(share.Devices)) {
		if device >= len(s.Devices) || share.Amount.GPUs > resource.MaxDevices*resource.Unit {
			return false
		}
		amount := share.Amount.GPUs / int64(share.Devices.Len())
		isFree = isFree && amount <= int64(s.Devices[device])
		s.Devices[device] -= int16(amount)
	}
	return isFree
}

// CanAllocate reports whether placement is free between startTime and endTime. It first selects the devices of each
// share that has GPUs and no devices.
func (p *NodeProfile) CanAllocate(placement *resource.Placement, startTime, endTime sim.Time) bool {
	var state NodeState
	for i := range placement.Shares {
		share := &placement.Shares[i]
		if i == 0 || share.Node != placement.Shares[i-1].Node {
			state = p.copyMinState(int(share.Node), startTime, endTime)
		}
		if share.Amount.GPUs > 0 && share.Devices == 0 {
			share.Devices = selectDevices(state.Devices, share.Amount.GPUs)
		}
		if placement.IsExclusive && !state.IsIdle() || !state.subtractShare(share) {
			return false
		}
	}
	return true
}
