package profile

import (
	"iter"
	"math/bits"
	"slices"

	"schedlab/sim"
	"schedlab/sim/resource"
)

// wordSize is the number of nodes in one word of a bitset.
const wordSize = 64

// A bitset is a set of node indices.
type bitset []uint64

func newBitset(nodeCount int) bitset { return make(bitset, (nodeCount+wordSize-1)/wordSize) }

func (b bitset) setBit(node int, isSet bool) {
	if isSet {
		b[node/wordSize] |= 1 << (node % wordSize)
	} else {
		b[node/wordSize] &^= 1 << (node % wordSize)
	}
}

// listBits yields the indices of the set bits of word, in ascending order.
func listBits(word uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; word != 0 && yield(bits.TrailingZeros64(word)); word &= word - 1 {
		}
	}
}

// AppendNode appends node to nodes, in place. node must not be less than the last member of nodes.
func AppendNode(nodes sim.NodeSet, node int32) sim.NodeSet {
	if lastIndex := len(nodes) - 1; lastIndex >= 0 && nodes[lastIndex].Hi >= node {
		nodes[lastIndex].Hi = node + 1
		return nodes
	}
	return append(nodes, sim.Range{Lo: node, Hi: node + 1})
}

// ListPlacementNodes returns the nodes of placement.
func ListPlacementNodes(placement *resource.Placement) (nodes sim.NodeSet) {
	for i := range placement.Shares {
		nodes = AppendNode(nodes, placement.Shares[i].Node)
	}
	return nodes
}

// maxLevel is the level of the largest capacity of a resource. Level 0 is an amount of 0.
const maxLevel = 64

// levels is a resource.Vector, quantized. A larger amount never has a lower level.
type levels [len(resource.Kinds)]uint8

// A nodeIndex finds the nodes on which a task may fit now, with three bitwise operations for each 64 nodes.
type nodeIndex struct {
	levelsPerUnit [len(resource.Kinds)]float64
	levelsByNode  []levels
	// nodesAtLevel[kind][level] contains the nodes that have at least that level free.
	nodesAtLevel [len(resource.Kinds)][maxLevel + 1]bitset
	idleNodes    bitset
	idleCount    int
}

// newNodeIndex returns an index in which every node is at level 0, and none is idle.
func newNodeIndex(nodeCount int, maxCapacity resource.Vector) nodeIndex {
	index := nodeIndex{levelsByNode: make([]levels, nodeCount), idleNodes: newBitset(nodeCount)}
	for _, kind := range resource.Kinds {
		index.levelsPerUnit[kind] = sim.DivideOrZero(maxLevel-1, float64(maxCapacity.GetAmount(kind)))
		for level := range index.nodesAtLevel[kind] {
			index.nodesAtLevel[kind][level] = newBitset(nodeCount)
		}
		for node := range nodeCount {
			index.nodesAtLevel[kind][0].setBit(node, true)
		}
	}
	return index
}

func (x *nodeIndex) cloneIndex() nodeIndex {
	clonedIndex := *x
	clonedIndex.levelsByNode, clonedIndex.idleNodes = slices.Clone(x.levelsByNode), slices.Clone(x.idleNodes)
	for kind := range x.nodesAtLevel {
		for level, nodes := range &x.nodesAtLevel[kind] {
			clonedIndex.nodesAtLevel[kind][level] = slices.Clone(nodes)
		}
	}
	return clonedIndex
}

func (x *nodeIndex) computeLevels(amount resource.Vector) levels {
	computeLevel := func(kind resource.Kind, amount int64) uint8 {
		if amount <= 0 {
			return 0
		}
		return uint8(min(float64(amount)*x.levelsPerUnit[kind]+1, maxLevel))
	}
	return levels{
		computeLevel(resource.CPU, amount.CPUs), computeLevel(resource.Memory, amount.Memory),
		computeLevel(resource.GPU, amount.GPUs),
	}
}

// updateNode records that node is in state now.
func (x *nodeIndex) updateNode(node int, state *NodeState) {
	word, bit := node/wordSize, uint64(1)<<(node%wordSize)
	previousLevels, currentLevels := x.levelsByNode[node], x.computeLevels(state.FindMaxTask())
	for kind := range currentLevels {
		previousLevel, currentLevel := previousLevels[kind], currentLevels[kind]
		for level := min(previousLevel, currentLevel) + 1; level <= max(previousLevel, currentLevel); level++ {
			x.nodesAtLevel[kind][level][word] ^= bit
		}
	}
	x.levelsByNode[node] = currentLevels
	if wasIdle := x.idleNodes[word]&bit != 0; wasIdle != state.IsIdle() {
		x.idleNodes[word] ^= bit
		if wasIdle {
			x.idleCount--
		} else {
			x.idleCount++
		}
	}
}

// findCandidates stores in candidates a superset of the nodes on which a task of request fits now, and extraNodes. It
// returns the number of nodes stored.
func (x *nodeIndex) findCandidates(request *resource.Request, extraNodes, candidates bitset) (candidateCount int) {
	cpuNodes, memoryNodes, gpuNodes := x.idleNodes, x.idleNodes, x.idleNodes
	if request.IsShared {
		requiredLevels := x.computeLevels(request.PerTask)
		cpuNodes = x.nodesAtLevel[resource.CPU][requiredLevels[resource.CPU]]
		memoryNodes = x.nodesAtLevel[resource.Memory][requiredLevels[resource.Memory]]
		gpuNodes = x.nodesAtLevel[resource.GPU][requiredLevels[resource.GPU]]
	}
	for i := range candidates {
		candidates[i] = cpuNodes[i]&memoryNodes[i]&gpuNodes[i] | extraNodes[i]
		candidateCount += bits.OnesCount64(candidates[i])
	}
	return candidateCount
}
