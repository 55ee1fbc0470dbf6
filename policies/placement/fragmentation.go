package placement

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"schedlab/sim/resource"
)

// typicalPercent is the percentage of the pods that the typical shapes cover.
const typicalPercent = 95

// TypicalShapes are the most frequent shapes of a workload, against which fragmentation is measured. It is immutable.
type TypicalShapes struct {
	// shapes is in descending order of deviceAmount.
	shapes   []typicalShape
	podCount int64
}

type typicalShape struct {
	Shape
	podCount, deviceAmount int64
	deviceCount            int
}

// NewTypicalShapes selects the most frequent shapes that cover 95% of the pods. It ignores memory.
func NewTypicalShapes(podCountByShape map[Shape]int64) *TypicalShapes {
	countWithoutMemory, totalCount := map[Shape]int64{}, int64(0)
	for shape, podCount := range podCountByShape {
		shape.Amount.Memory, shape.IsExclusive = 0, false
		countWithoutMemory[shape] += podCount
		totalCount += podCount
	}
	shapes := slices.SortedFunc(maps.Keys(countWithoutMemory), func(a, b Shape) int {
		return -cmp.Or(
			cmp.Compare(countWithoutMemory[a], countWithoutMemory[b]), cmp.Compare(a.Amount.CPUs, b.Amount.CPUs),
			cmp.Compare(a.Amount.GPUs, b.Amount.GPUs), cmp.Compare(a.GPUModels, b.GPUModels))
	})
	typicalShapes := &TypicalShapes{}
	for _, shape := range shapes {
		if 100*typicalShapes.podCount >= typicalPercent*totalCount {
			break
		}
		typicalShapes.podCount += countWithoutMemory[shape]
		typicalShapes.shapes = append(typicalShapes.shapes, typicalShape{
			Shape: shape, podCount: countWithoutMemory[shape],
			deviceAmount: shape.ComputeDeviceAmount(), deviceCount: shape.CountDevices(),
		})
	}
	slices.SortStableFunc(typicalShapes.shapes, func(a, b typicalShape) int {
		return cmp.Compare(b.deviceAmount, a.deviceAmount)
	})
	return typicalShapes
}

// Len returns the number of typical shapes.
func (t *TypicalShapes) Len() int { return len(t.shapes) }

// selectModel returns t without the shapes that cannot use a GPU of model. podCount is unchanged.
func (t *TypicalShapes) selectModel(model string) *TypicalShapes {
	isExcluded := func(shape typicalShape) bool { return shape.deviceCount == 0 || !shape.allowsModel(model) }
	return &TypicalShapes{shapes: slices.DeleteFunc(slices.Clone(t.shapes), isExcluded), podCount: t.podCount}
}

// computeWeightedFragmentation returns podCount times the fragmentation of a node, which is an integer. ascendingFree
// contains the free thousandths of each GPU, in ascending order.
func (t *TypicalShapes) computeWeightedFragmentation(freeCPUs int64, ascendingFree []int64) int64 {
	// The GPUs that can fit a shape are a suffix of ascendingFree, which grows as deviceAmount decreases.
	var usableFree, weightedUsableFree int64
	suffixStart := len(ascendingFree)
	for i := range t.shapes {
		shape := &t.shapes[i]
		for suffixStart > 0 && ascendingFree[suffixStart-1] >= shape.deviceAmount {
			suffixStart--
			usableFree += ascendingFree[suffixStart]
		}
		if shape.Amount.CPUs <= freeCPUs && shape.deviceCount <= len(ascendingFree)-suffixStart {
			weightedUsableFree += shape.podCount * usableFree
		}
	}
	totalFree := usableFree
	for _, freeAmount := range ascendingFree[:suffixStart] {
		totalFree += freeAmount
	}
	return t.podCount*totalFree - weightedUsableFree
}

// nodeFragmentation caches the weighted fragmentation of a node until the node changes.
type nodeFragmentation struct {
	shapes        *TypicalShapes
	weightedValue int64
	isValid       bool
}

func (n *Node) getWeightedFragmentation() int64 {
	if !n.fragmentation.isValid {
		n.fragmentation.weightedValue = n.computeWeightedFragmentationAfter(resource.Vector{}, 0)
		n.fragmentation.isValid = true
	}
	return n.fragmentation.weightedValue
}

// computeWeightedFragmentationAfter returns the weighted fragmentation after allocating amount on devices.
func (n *Node) computeWeightedFragmentationAfter(amount resource.Vector, devices resource.DeviceSet) int64 {
	// A constant capacity avoids a heap allocation for nodes with up to 8 GPUs.
	ascendingFree := make([]int64, 0, 8)
	for deviceIndex, freeAmount := range n.FreeByDevice {
		if devices.Contains(deviceIndex) {
			freeAmount -= min(amount.GPUs, resource.Unit)
		}
		if freeAmount > 0 {
			ascendingFree = append(ascendingFree, freeAmount)
		}
	}
	slices.Sort(ascendingFree)
	return n.fragmentation.shapes.computeWeightedFragmentation(n.Free.CPUs-amount.CPUs, ascendingFree)
}

// ComputeFragmentation returns the free GPU, in thousandths, that a random typical pod could not use on the node.
func (n *Node) ComputeFragmentation() float64 {
	return float64(n.getWeightedFragmentation()) / float64(max(n.fragmentation.shapes.podCount, 1))
}

// FGD is fragmentation gradient descent (Weng et al. 2023): it selects the node and the GPU whose fragmentation the pod
// increases least.
type FGD struct{}

// Name implements Scorer.
func (FGD) Name() string { return "fgd" }

// Cacheable implements Cacheable.
func (FGD) Cacheable() {}

// Score implements Scorer.
func (s FGD) Score(pod *Pod, node *Node) float64 {
	if !pod.IsGPUShared() {
		return s.scoreDevices(pod, node, node.findIdleDevices(pod.CountDevices()))
	}
	_, score := s.findBestDevice(pod, node)
	return score
}

// SelectDevice implements DeviceSelector.
func (s FGD) SelectDevice(pod *Pod, node *Node) int {
	deviceIndex, _ := s.findBestDevice(pod, node)
	return deviceIndex
}

func (s FGD) findBestDevice(pod *Pod, node *Node) (bestDevice int, bestScore float64) {
	bestScore = -1
	for deviceIndex, freeAmount := range node.FreeByDevice {
		if freeAmount < pod.Amount.GPUs || slices.Contains(node.FreeByDevice[:deviceIndex], freeAmount) {
			continue
		}
		if score := s.scoreDevices(pod, node, 1<<deviceIndex); score > bestScore {
			bestDevice, bestScore = deviceIndex, score
		}
	}
	return bestDevice, bestScore
}

func (FGD) scoreDevices(pod *Pod, node *Node, devices resource.DeviceSet) float64 {
	weightedDecrease := node.getWeightedFragmentation() - node.computeWeightedFragmentationAfter(pod.Amount, devices)
	decreaseInGPUs := float64(weightedDecrease) / float64(resource.Unit*max(node.fragmentation.shapes.podCount, 1))
	return math.Floor(MaxScore / (1 + math.Exp(-decreaseInGPUs)))
}
