package placement

import (
	"cmp"
	"math"

	"schedlab/sim/resource"
)

// MaxScore is the highest score of a built-in Scorer.
const MaxScore = 100

// DefaultWeights are kube-scheduler's weights of the resources.
var DefaultWeights = resource.Vector{CPUs: 1, Memory: 1}

// computeDefaultedAmount returns amount with a CPU request of 0 replaced by 100 millicores, and a memory request of 0
// by 200 MiB.
func computeDefaultedAmount(amount resource.Vector) resource.Vector {
	amount.CPUs = cmp.Or(amount.CPUs, 100)
	amount.Memory = cmp.Or(amount.Memory, 200)
	return amount
}

// selectWeights returns weights, with 0 for each resource whose capacity on node is 0, and for GPUs unless pod requests
// GPUs.
func selectWeights(weights resource.Vector, pod *Pod, node *Node) resource.Vector {
	if node.Capacity.CPUs == 0 {
		weights.CPUs = 0
	}
	if node.Capacity.Memory == 0 {
		weights.Memory = 0
	}
	if node.Capacity.GPUs == 0 || pod.Amount.GPUs == 0 {
		weights.GPUs = 0
	}
	return weights
}

// computeMeanPercent returns the weighted mean of amount as a percentage of capacity. Both divisions truncate.
func computeMeanPercent(amount, capacity, weights resource.Vector) float64 {
	weightSum := weights.CPUs + weights.Memory + weights.GPUs
	if weightSum == 0 {
		return 0
	}
	computeWeightedPercent := func(amount, capacity, weight int64) float64 {
		if weight == 0 {
			return 0
		}
		return float64(weight) * divideTruncated(float64(MaxScore*amount), capacity)
	}
	weightedSum := computeWeightedPercent(amount.CPUs, capacity.CPUs, weights.CPUs) +
		computeWeightedPercent(amount.Memory, capacity.Memory, weights.Memory) +
		computeWeightedPercent(amount.GPUs, capacity.GPUs, weights.GPUs)
	return divideTruncated(weightedSum, weightSum)
}

// divideTruncated is integer division, which is exact in floating point below 2⁵³, and several times faster.
func divideTruncated(dividend float64, divisor int64) float64 {
	return math.Floor(dividend / float64(divisor))
}

// computeDefaultedUsage returns the requests on node with pod added, up to its capacity.
func computeDefaultedUsage(pod *Pod, node *Node) resource.Vector {
	return node.defaultedAmount.Add(computeDefaultedAmount(pod.Amount)).Min(node.Capacity)
}

// LeastAllocated spreads pods: the node with the largest free fraction of its resources has the highest score.
type LeastAllocated struct{ Weights resource.Vector }

// Name implements Scorer.
func (*LeastAllocated) Name() string { return "least-allocated" }

// Cacheable implements Cacheable.
func (*LeastAllocated) Cacheable() {}

// Score implements Scorer.
func (s *LeastAllocated) Score(pod *Pod, node *Node) float64 {
	freeAmount := node.Capacity.Subtract(computeDefaultedUsage(pod, node))
	return computeMeanPercent(freeAmount, node.Capacity, selectWeights(s.Weights, pod, node))
}

// MostAllocated packs pods: the node with the largest allocated fraction of its resources has the highest score.
type MostAllocated struct{ Weights resource.Vector }

// Name implements Scorer.
func (*MostAllocated) Name() string { return "most-allocated" }

// Cacheable implements Cacheable.
func (*MostAllocated) Cacheable() {}

// Score implements Scorer.
func (s *MostAllocated) Score(pod *Pod, node *Node) float64 {
	return computeMeanPercent(computeDefaultedUsage(pod, node), node.Capacity, selectWeights(s.Weights, pod, node))
}

// BalancedAllocation scores a node by how much the pod equalizes the allocated fractions of its resources. It compares
// the resources with a positive weight.
type BalancedAllocation struct{ Weights resource.Vector }

// Name implements Scorer.
func (*BalancedAllocation) Name() string { return "balanced" }

// Cacheable implements Cacheable.
func (*BalancedAllocation) Cacheable() {}

// Score implements Scorer.
func (s *BalancedAllocation) Score(pod *Pod, node *Node) float64 {
	if pod.Amount.IsZero() {
		return 0
	}
	weights, allocatedAmount := selectWeights(s.Weights, pod, node), node.Capacity.Subtract(node.Free)
	improvement := computeBalance(allocatedAmount.Add(pod.Amount), node.Capacity, weights) -
		computeBalance(allocatedAmount, node.Capacity, weights)
	return MaxScore/2 + math.Floor((MaxScore/2+improvement)/2)
}

// computeBalance returns ⌊100(1 − σ)⌋, where σ is the population standard deviation of the allocated shares.
func computeBalance(allocatedAmount, capacity, weights resource.Vector) float64 {
	var shares [len(resource.Kinds)]float64
	shareCount := 0
	appendShare := func(allocatedAmount, capacity, weight int64) {
		if weight > 0 {
			shares[shareCount] = float64(min(allocatedAmount, capacity)) / float64(capacity)
			shareCount++
		}
	}
	appendShare(allocatedAmount.CPUs, capacity.CPUs, weights.CPUs)
	appendShare(allocatedAmount.Memory, capacity.Memory, weights.Memory)
	appendShare(allocatedAmount.GPUs, capacity.GPUs, weights.GPUs)
	deviation := 0.0
	switch shareCount {
	case 2:
		deviation = math.Abs(shares[0]-shares[1]) / 2
	case 3:
		mean, squareSum := (shares[0]+shares[1]+shares[2])/3, 0.0
		for _, share := range shares {
			squareSum += float64((share - mean) * (share - mean)) // The conversion prevents a fused multiply-add.
		}
		deviation = math.Sqrt(squareSum / 3)
	}
	return math.Floor((1 - deviation) * MaxScore)
}
