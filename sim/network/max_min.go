package network

import (
	"container/heap"
	"math"
)

// A maxMinSolver computes max-min fair rates by progressive filling: the link with the smallest fair share
// saturates first, which fixes the rates of its flows. Its slices are reused between calls.
type maxMinSolver struct {
	// links is indexed by link index. Only the elements for the links of the current coflows are valid.
	links []fillState
	// peerLinks lists the opposite link of each flow, grouped by link.
	peerLinks    []int32
	pendingLinks shareHeap
}

type fillState struct {
	freeRate float64
	// fairShare is the rate of the flows whose bottleneck is this link, or +Inf until the link saturates.
	fairShare float64
	// unfixedCount is the number of the link's flows whose rate is not yet fixed.
	unfixedCount int32
	// peerStart and peerEnd delimit the link's elements of peerLinks.
	peerStart, peerEnd int32
}

type linkShare struct {
	fairShare float64
	linkIndex int32
}

// A shareHeap is a min-heap whose keys may be stale. A link's fair share never decreases, so the root is the minimum
// once its key is up to date.
type shareHeap []linkShare

func (h shareHeap) Len() int           { return len(h) }
func (h shareHeap) Less(i, j int) bool { return h[i].fairShare < h[j].fairShare }
func (h shareHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *shareHeap) Push(element any)  { *h = append(*h, element.(linkShare)) }

// Pop returns nil to avoid an allocation. Callers read the root before they call heap.Pop.
func (h *shareHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

// getRate returns the rate of flow, which belongs to a coflow of the last computeFairShares call.
func (s *maxMinSolver) getRate(flow *flowState) float64 {
	egressShare, ingressShare := s.links[flow.egressLink].fairShare, s.links[flow.ingressLink].fairShare
	if egressShare < ingressShare {
		return egressShare
	}
	return ingressShare
}

func (s *maxMinSolver) computeFairShares(coflows []*Coflow, freeRate []float64) {
	s.indexFlows(coflows, freeRate)
	heap.Init(&s.pendingLinks)
	for len(s.pendingLinks) > 0 {
		heapRoot := &s.pendingLinks[0]
		linkState := &s.links[heapRoot.linkIndex]
		if linkState.unfixedCount == 0 {
			heap.Pop(&s.pendingLinks)
			continue
		}
		fairShare := max(linkState.freeRate, 0) / float64(linkState.unfixedCount)
		if fairShare > heapRoot.fairShare {
			heapRoot.fairShare = fairShare
			heap.Fix(&s.pendingLinks, 0)
			continue
		}
		linkState.fairShare = fairShare
		linkState.unfixedCount = 0
		for _, linkIndex := range s.peerLinks[linkState.peerStart:linkState.peerEnd] {
			if peerState := &s.links[linkIndex]; peerState.unfixedCount > 0 {
				peerState.unfixedCount--
				peerState.freeRate -= fairShare
			}
		}
	}
}

// indexFlows populates links, peerLinks and pendingLinks by a counting sort of the flows of coflows.
func (s *maxMinSolver) indexFlows(coflows []*Coflow, freeRate []float64) {
	if s.links == nil {
		s.links = make([]fillState, len(freeRate))
	}
	links := s.links
	for _, coflow := range coflows {
		for _, load := range coflow.links {
			// computeFairShares resets every unfixedCount to 0, so a positive count marks a link that is already in
			// pendingLinks.
			if links[load.Link].unfixedCount == 0 {
				links[load.Link] = fillState{freeRate: freeRate[load.Link], fairShare: math.Inf(1)}
				s.pendingLinks = append(s.pendingLinks, linkShare{linkIndex: load.Link})
			}
		}
		for i := range coflow.flows {
			links[coflow.flows[i].egressLink].unfixedCount++
			links[coflow.flows[i].ingressLink].unfixedCount++
		}
	}
	peerCount := int32(0)
	for i, pendingLink := range s.pendingLinks {
		linkState := &links[pendingLink.linkIndex]
		linkState.peerStart, linkState.peerEnd = peerCount, peerCount
		peerCount += linkState.unfixedCount
		s.pendingLinks[i].fairShare = linkState.freeRate / float64(linkState.unfixedCount)
	}
	if len(s.peerLinks) < int(peerCount) {
		s.peerLinks = make([]int32, 2*peerCount)
	}
	for _, coflow := range coflows {
		for _, flow := range coflow.flows {
			s.peerLinks[links[flow.egressLink].peerEnd] = flow.ingressLink
			links[flow.egressLink].peerEnd++
			s.peerLinks[links[flow.ingressLink].peerEnd] = flow.egressLink
			links[flow.ingressLink].peerEnd++
		}
	}
}
