package placement

import "math"

// A BoundedScan finds the highest-scoring node under kube-scheduler's default scores without scoring every node. It
// computes an upper bound of each total, with no division, and scores a node only if the bound exceeds the current
// maximum.
type BoundedScan struct {
	cluster   *Cluster
	isPacking bool
	// summaries is indexed by node. It reflects the cluster's changeList at version.
	summaries []nodeSummary
	version   int64
}

// A nodeSummary contains the inputs of the bound. Percentages are relative to the node's capacity.
type nodeSummary struct {
	freeCPUs, freeMemory          int64
	percentPerCPU, percentPerMiB  float64
	cpuPercent, memoryPercent     float64
	imbalancePercent, balanceBase float64
}

// NewBoundedScan returns nil unless profile has the default scorers and weights, and every node has CPUs and memory.
func NewBoundedScan(profile *Profile, cluster *Cluster) *BoundedScan {
	if len(profile.Scorers) != 2 {
		return nil
	}
	leastAllocated, isSpreading := profile.Scorers[0].(*LeastAllocated)
	mostAllocated, isPacking := profile.Scorers[0].(*MostAllocated)
	balancedScorer, isBalanced := profile.Scorers[1].(*BalancedAllocation)
	hasDefaultScore := isSpreading && leastAllocated.Weights == DefaultWeights || isPacking &&
		mostAllocated.Weights == DefaultWeights
	if !hasDefaultScore || !isBalanced || balancedScorer.Weights != DefaultWeights {
		return nil
	}
	for i := range cluster.Nodes {
		if capacity := cluster.Nodes[i].Capacity; capacity.CPUs == 0 || capacity.Memory == 0 {
			return nil
		}
	}
	return &BoundedScan{cluster: cluster, isPacking: isPacking, summaries: make([]nodeSummary, len(cluster.Nodes))}
}

func summarizeNode(node *Node) nodeSummary {
	allocatedAmount := node.Capacity.Subtract(node.Free)
	percentPerCPU, percentPerMiB := MaxScore/float64(node.Capacity.CPUs), MaxScore/float64(node.Capacity.Memory)
	return nodeSummary{
		freeCPUs: node.Free.CPUs, freeMemory: node.Free.Memory,
		percentPerCPU: percentPerCPU, percentPerMiB: percentPerMiB,
		cpuPercent:       float64(node.defaultedAmount.CPUs) * percentPerCPU,
		memoryPercent:    float64(node.defaultedAmount.Memory) * percentPerMiB,
		imbalancePercent: float64(allocatedAmount.CPUs)*percentPerCPU - float64(allocatedAmount.Memory)*percentPerMiB,
		// balanceBase is twice the balanced score, minus the balance after placing the pod.
		balanceBase: 3*MaxScore/2 - computeBalance(allocatedAmount, node.Capacity, DefaultWeights),
	}
}

// FindBestNode returns the same node as the function FindBestNode. scoreNode must be the profile's ScoreNode for pod.
func (s *BoundedScan) FindBestNode(pod *Pod, scoreNode func(*Node) Score) *Node {
	// margin exceeds every rounding error, so that no truncated bound is less than the exact value.
	const margin = 1e-9
	for nodeIndex := range s.cluster.changes.listChangedSince(s.version) {
		s.summaries[nodeIndex] = summarizeNode(&s.cluster.Nodes[nodeIndex])
	}
	s.version = s.cluster.changes.version
	amount, defaultedAmount := pod.Amount, computeDefaultedAmount(pod.Amount)
	cpus, memory := float64(amount.CPUs), float64(amount.Memory)
	defaultedCPUs, defaultedMemory := float64(defaultedAmount.CPUs), float64(defaultedAmount.Memory)
	offset, sign := MaxScore+margin, -1.0
	if s.isPacking {
		offset, sign = margin, 1
	}
	var bestNode *Node
	bestScore := -1
	for i := range s.summaries {
		summary := &s.summaries[i]
		if summary.freeCPUs < amount.CPUs || summary.freeMemory < amount.Memory {
			continue
		}
		cpuScore := int(offset + sign*(summary.cpuPercent+defaultedCPUs*summary.percentPerCPU))
		memoryScore := int(offset + sign*(summary.memoryPercent+defaultedMemory*summary.percentPerMiB))
		imbalance := math.Abs(summary.imbalancePercent + cpus*summary.percentPerCPU - memory*summary.percentPerMiB)
		doubledBalanced := int(summary.balanceBase + MaxScore + margin - imbalance/2)
		if (max(cpuScore, 0)+max(memoryScore, 0))>>1+doubledBalanced>>1 <= bestScore {
			continue
		}
		if score := scoreNode(&s.cluster.Nodes[i]); score > Score(bestScore) {
			bestNode, bestScore = &s.cluster.Nodes[i], int(score)
		}
	}
	return bestNode
}
