// Package nodemask implements sets of nodes as bit masks. The operands of an operation have the same length.
package nodemask

import (
	"iter"
	"math/bits"

	"schedlab/sim"
)

const wordBits = 64

// A Mask has one bit for each node of a machine.
type Mask []uint64

// New returns the mask of nodes on a machine of nodeCount nodes.
func New(nodeCount int, nodes sim.NodeSet) Mask {
	mask := make(Mask, (nodeCount+wordBits-1)/wordBits)
	mask.AddNodes(nodes)
	return mask
}

// Contains reports whether nodeIndex is in m.
func (m Mask) Contains(nodeIndex int32) bool { return m[nodeIndex>>6]>>(nodeIndex&63)&1 != 0 }

// SetNode adds nodeIndex to m if isMember is true, and removes it otherwise.
func (m Mask) SetNode(nodeIndex int32, isMember bool) {
	if isMember {
		m[nodeIndex>>6] |= 1 << (nodeIndex & 63)
	} else {
		m[nodeIndex>>6] &^= 1 << (nodeIndex & 63)
	}
}

// sliceRange returns the bits of nodeRange that are in the word of nodeRange.Lo, and the remaining range.
func sliceRange(nodeRange sim.Range) (wordIndex int32, word uint64, remainingRange sim.Range) {
	endIndex := min(nodeRange.Hi, nodeRange.Lo|63+1)
	return nodeRange.Lo >> 6, ^uint64(0) >> (uint32(wordBits-(endIndex-nodeRange.Lo)) & 63) << (nodeRange.Lo & 63),
		sim.Range{Lo: endIndex, Hi: nodeRange.Hi}
}

// AddNodes adds nodes to m.
func (m Mask) AddNodes(nodes sim.NodeSet) {
	for _, nodeRange := range nodes {
		for nodeRange.Lo < nodeRange.Hi {
			wordIndex, word, remainingRange := sliceRange(nodeRange)
			m[wordIndex] |= word
			nodeRange = remainingRange
		}
	}
}

// RemoveNodes removes nodes from m.
func (m Mask) RemoveNodes(nodes sim.NodeSet) {
	for _, nodeRange := range nodes {
		for nodeRange.Lo < nodeRange.Hi {
			wordIndex, word, remainingRange := sliceRange(nodeRange)
			m[wordIndex] &^= word
			nodeRange = remainingRange
		}
	}
}

// CountNodes returns how many of nodes are in m.
func (m Mask) CountNodes(nodes sim.NodeSet) (nodeCount int) {
	for _, nodeRange := range nodes {
		for nodeRange.Lo < nodeRange.Hi {
			wordIndex, word, remainingRange := sliceRange(nodeRange)
			nodeCount += bits.OnesCount64(m[wordIndex] & word)
			nodeRange = remainingRange
		}
	}
	return nodeCount
}

// Len returns the number of nodes in m.
func (m Mask) Len() (nodeCount int) {
	for _, word := range m {
		nodeCount += bits.OnesCount64(word)
	}
	return nodeCount
}

// CountCommon returns the number of nodes that are in both m and otherMask.
func (m Mask) CountCommon(otherMask Mask) (nodeCount int) {
	otherMask = otherMask[:len(m)]
	for i, word := range m {
		nodeCount += bits.OnesCount64(word & otherMask[i])
	}
	return nodeCount
}

// SetIntersection sets m to the nodes that are in both leftMask and rightMask. m may alias either operand.
func (m Mask) SetIntersection(leftMask, rightMask Mask) {
	leftMask, rightMask = leftMask[:len(m)], rightMask[:len(m)]
	for i := range m {
		m[i] = leftMask[i] & rightMask[i]
	}
}

// Intersect removes from m the nodes that are not in otherMask, and returns the number of remaining nodes.
func (m Mask) Intersect(otherMask Mask) (nodeCount int) {
	otherMask = otherMask[:len(m)]
	for i := range m {
		m[i] &= otherMask[i]
		nodeCount += bits.OnesCount64(m[i])
	}
	return nodeCount
}

// RemoveMask removes the nodes of otherMask from m.
func (m Mask) RemoveMask(otherMask Mask) {
	otherMask = otherMask[:len(m)]
	for i := range m {
		m[i] &^= otherMask[i]
	}
}

// All yields the nodes of m in ascending order.
func (m Mask) All() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i, word := range m {
			for ; word != 0; word &= word - 1 {
				if !yield(int32(i*wordBits + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// AppendRanges appends the maximal ranges of m to ranges, which must be empty.
func (m Mask) AppendRanges(ranges sim.NodeSet) sim.NodeSet {
	for i, word := range m {
		for word != 0 {
			offset := bits.TrailingZeros64(word)
			lo := int32(i*wordBits + offset)
			hi := lo + int32(bits.TrailingZeros64(^(word >> offset)))
			if lastIndex := len(ranges) - 1; lastIndex >= 0 && ranges[lastIndex].Hi == lo {
				ranges[lastIndex].Hi = hi
			} else {
				ranges = append(ranges, sim.Range{Lo: lo, Hi: hi})
			}
			word &= word + word&-word // This clears the lowest run of ones.
		}
	}
	return ranges
}
