package placement

import (
	"math"

	"schedlab/sim"
	"schedlab/sim/resource"
)

// The scorers of this file are the baselines of Weng et al. 2023. They ignore memory.

// BestFit assigns the highest score to the node with the least remaining CPUs and GPUs, each as a fraction of Scale.
type BestFit struct{ Scale resource.Vector }

// Name implements Scorer.
func (*BestFit) Name() string { return "best-fit" }

// Cacheable implements Cacheable.
func (*BestFit) Cacheable() {}

// Score implements Scorer.
func (s *BestFit) Score(pod *Pod, node *Node) float64 {
	// With a common denominator, only the final division rounds.
	remainingAmount, denominator := node.Free.Subtract(pod.Amount), 2*s.Scale.CPUs*s.Scale.GPUs
	numerator := denominator - remainingAmount.CPUs*s.Scale.GPUs - remainingAmount.GPUs*s.Scale.CPUs
	return divideTruncated(float64(MaxScore*numerator), denominator)
}

// DotProduct assigns the highest score to the node with the smallest dot product of its free resources and the request.
type DotProduct struct{ Scale resource.Vector }

// Name implements Scorer.
func (*DotProduct) Name() string { return "dot-product" }

// Cacheable implements Cacheable.
func (*DotProduct) Cacheable() {}

// Score implements Scorer.
func (s *DotProduct) Score(pod *Pod, node *Node) float64 {
	dotProduct := float64(node.Free.CPUs*pod.Amount.CPUs)/float64(s.Scale.CPUs*s.Scale.CPUs) +
		float64(node.Free.GPUs*pod.Amount.GPUs)/float64(s.Scale.GPUs*s.Scale.GPUs)
	return math.Floor(MaxScore * (1 - dotProduct/2))
}

// GPUPacking ranks a partly allocated GPU highest, then an idle GPU of a non-idle node, and then the smallest idle
// node.
type GPUPacking struct{}

// Name implements Scorer.
func (GPUPacking) Name() string { return "gpu-packing" }

// Cacheable implements Cacheable.
func (GPUPacking) Cacheable() {}

// Score implements Scorer.
func (GPUPacking) Score(pod *Pod, node *Node) float64 {
	switch {
	case pod.Amount.GPUs == 0:
		return 0
	case node.Free.GPUs == node.Capacity.GPUs:
		return float64(MaxScore/3 - len(node.FreeByDevice))
	case pod.IsGPUShared():
		if freeAmount := node.FreeByDevice[node.FindBestFitDevice(pod.Amount.GPUs)]; freeAmount < resource.Unit {
			return float64(MaxScore - freeAmount/100)
		}
	}
	return float64(MaxScore/2 - pod.CountDevices())
}

// GPUClustering assigns the highest score to a node whose GPU pods are in the pod's class: fractional, or the same
// number of whole GPUs.
type GPUClustering struct{ Scale resource.Vector }

// Name implements Scorer.
func (*GPUClustering) Name() string { return "gpu-clustering" }

// Cacheable implements Cacheable.
func (*GPUClustering) Cacheable() {}

// Score implements Scorer.
func (s *GPUClustering) Score(pod *Pod, node *Node) float64 {
	if pod.Amount.GPUs == 0 {
		return 0
	}
	var hasSameClass, hasOtherClass bool
	for i := range node.Tasks {
		if amount := node.Tasks[i].Amount.GPUs; amount > 0 {
			isSameClass := amount/resource.Unit == pod.Amount.GPUs/resource.Unit
			hasSameClass = hasSameClass || isSameClass
			hasOtherClass = hasOtherClass || !isSameClass
		}
	}
	const scoreStep = MaxScore / 4
	score := divideTruncated(float64(scoreStep*(s.Scale.GPUs-node.Free.GPUs)), s.Scale.GPUs)
	switch {
	case hasSameClass && !hasOtherClass:
		return score + 3*scoreStep
	case hasSameClass:
		return score + 2*scoreStep
	case !hasOtherClass:
		return score + scoreStep
	}
	return score
}

// Random selects a node uniformly at random, and likewise a GPU for a pod that requests a GPU fraction.
type Random struct{ Stream sim.Rand }

// Name implements Scorer.
func (*Random) Name() string { return "random" }

// forkStream returns an independent random stream for each pod, time and node, so that the scorer is stateless.
func (s *Random) forkStream(pod *Pod, node *Node) sim.Rand {
	taskStream := s.Stream.Fork(uint64(pod.Job.Index())<<32 | uint64(pod.TaskIndex))
	return taskStream.Fork(uint64(pod.Now)*sim.MaxNodes + uint64(node.Index))
}

// Score implements Scorer.
func (s *Random) Score(pod *Pod, node *Node) float64 {
	randStream := s.forkStream(pod, node)
	return MaxScore * randStream.Float()
}

// SelectDevice implements DeviceSelector.
func (s *Random) SelectDevice(pod *Pod, node *Node) int {
	var devices []int
	for deviceIndex, freeAmount := range node.FreeByDevice {
		if freeAmount >= pod.Amount.GPUs {
			devices = append(devices, deviceIndex)
		}
	}
	randStream := s.forkStream(pod, node).Fork(0)
	return devices[randStream.IntN(len(devices))]
}

// ShuffledTies adds a constant below 1 to each node's score, so that ties between integer scores are broken by a random
// permutation of the nodes.
type ShuffledTies struct{ Stream sim.Rand }

// Name implements Scorer.
func (*ShuffledTies) Name() string { return "tie-break" }

// Cacheable implements Cacheable.
func (*ShuffledTies) Cacheable() {}

// Score implements Scorer.
func (s *ShuffledTies) Score(_ *Pod, node *Node) float64 {
	randStream := s.Stream.Fork(uint64(node.Index))
	return randStream.Float()
}
