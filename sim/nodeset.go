package sim

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// MaxNodes is the maximum node count of a machine.
const MaxNodes = 10_000_000

// A Range is the half-open interval [Lo, Hi) of node indexes.
type Range struct{ Lo, Hi int32 }

// Len returns the number of nodes in r.
func (r Range) Len() int { return int(r.Hi - r.Lo) }

// A NodeSet is a sorted list of ranges that neither overlap nor are adjacent.
// Its methods do not modify it, so sets can be shared.
type NodeSet []Range

// NewNodeRange returns the set of the nodes in [lo, hi).
func NewNodeRange(lo, hi int) NodeSet {
	if hi <= lo {
		return nil
	}
	return NodeSet{{int32(lo), int32(hi)}}
}

// Len returns the number of nodes in s.
func (s NodeSet) Len() int {
	nodeCount := 0
	for _, nodeRange := range s {
		nodeCount += nodeRange.Len()
	}
	return nodeCount
}

// All yields each node index in ascending order.
func (s NodeSet) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, nodeRange := range s {
			for node := nodeRange.Lo; node < nodeRange.Hi; node++ {
				if !yield(int(node)) {
					return
				}
			}
		}
	}
}

// Contains reports whether node is in s.
func (s NodeSet) Contains(node int) bool {
	i := s.Search(int32(node) + 1)
	return i < len(s) && int(s[i].Lo) <= node
}

// Search returns the index of the first range with Hi >= boundary.
func (s NodeSet) Search(boundary int32) int {
	lo, hi := 0, len(s)
	for lo < hi {
		if middleIndex := (lo + hi) / 2; s[middleIndex].Hi < boundary {
			lo = middleIndex + 1
		} else {
			hi = middleIndex
		}
	}
	return lo
}

// Union returns the nodes that are in s or in otherSet.
func (s NodeSet) Union(otherSet NodeSet) NodeSet {
	return s.AppendUnion(make(NodeSet, 0, len(s)+len(otherSet)), otherSet)
}

// AppendUnion writes the union of s and otherSet into buffer, which must be empty and must not alias either set.
func (s NodeSet) AppendUnion(buffer, otherSet NodeSet) NodeSet {
	for len(s) > 0 || len(otherSet) > 0 {
		if len(s) == 0 || len(otherSet) > 0 && otherSet[0].Lo < s[0].Lo {
			s, otherSet = otherSet, s
		}
		buffer = buffer.appendRange(s[0])
		s = s[1:]
	}
	return buffer
}

// appendRange appends nodeRange, or merges it into the last range. nodeRange.Lo must not be below that range's Lo.
func (s NodeSet) appendRange(nodeRange Range) NodeSet {
	if lastIndex := len(s) - 1; lastIndex >= 0 && s[lastIndex].Hi >= nodeRange.Lo {
		s[lastIndex].Hi = max(s[lastIndex].Hi, nodeRange.Hi)
		return s
	}
	return append(s, nodeRange)
}

// Intersect returns the nodes that are in both s and otherSet.
func (s NodeSet) Intersect(otherSet NodeSet) NodeSet {
	var intersection NodeSet
	for len(s) > 0 && len(otherSet) > 0 {
		if lo, hi := max(s[0].Lo, otherSet[0].Lo), min(s[0].Hi, otherSet[0].Hi); lo < hi {
			intersection = append(intersection, Range{lo, hi})
		}
		if otherSet[0].Hi < s[0].Hi {
			s, otherSet = otherSet, s
		}
		s = s[1:]
	}
	return intersection
}

// Subtract returns the nodes of s that are not in otherSet.
func (s NodeSet) Subtract(otherSet NodeSet) NodeSet {
	var difference NodeSet
	for _, nodeRange := range s {
		for len(otherSet) > 0 && otherSet[0].Lo < nodeRange.Hi {
			if otherSet[0].Lo > nodeRange.Lo {
				difference = append(difference, Range{nodeRange.Lo, otherSet[0].Lo})
			}
			nodeRange.Lo = max(nodeRange.Lo, otherSet[0].Hi)
			if nodeRange.Lo >= nodeRange.Hi {
				break
			}
			otherSet = otherSet[1:]
		}
		if nodeRange.Lo < nodeRange.Hi {
			difference = append(difference, nodeRange)
		}
	}
	return difference
}

// Split returns the first nodeCount nodes of s, and the remaining nodes.
func (s NodeSet) Split(nodeCount int) (prefix, suffix NodeSet) {
	for i, nodeRange := range s {
		if nodeCount <= 0 {
			return s[:i:i], s[i:]
		}
		if nodeCount < nodeRange.Len() {
			boundary := nodeRange.Lo + int32(nodeCount)
			return append(s[:i:i], Range{nodeRange.Lo, boundary}), append(NodeSet{{boundary, nodeRange.Hi}}, s[i+1:]...)
		}
		nodeCount -= nodeRange.Len()
	}
	return s, nil
}

// MergeRanges returns the union of ranges. It sorts its argument in place.
func MergeRanges(ranges []Range) NodeSet {
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Lo, b.Lo) })
	return NodeSet(ranges).AppendUnion(nil, nil)
}

// String returns inclusive ranges: "0-3,8".
func (s NodeSet) String() string { return s.Join(",") }

// Join is like String, with the given separator between ranges.
func (s NodeSet) Join(separator string) string {
	var buffer []byte
	for i, nodeRange := range s {
		if i > 0 {
			buffer = append(buffer, separator...)
		}
		buffer = strconv.AppendInt(buffer, int64(nodeRange.Lo), 10)
		if nodeRange.Len() > 1 {
			buffer = strconv.AppendInt(append(buffer, '-'), int64(nodeRange.Hi-1), 10)
		}
	}
	return string(buffer)
}

// ParseNodes parses inclusive ranges in any order, separated by commas or spaces: "0-3,8".
func ParseNodes(text string) (NodeSet, error) {
	var ranges []Range
	for token := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		firstNodeText, lastNodeText, isRange := strings.Cut(token, "-")
		if !isRange {
			lastNodeText = firstNodeText
		}
		lo, loErr := strconv.ParseUint(firstNodeText, 10, 31)
		hi, hiErr := strconv.ParseUint(lastNodeText, 10, 31)
		switch {
		case loErr != nil || hiErr != nil || hi >= MaxNodes:
			return nil, fmt.Errorf("%q is not a node index or a range of nodes (example: 0-3,8)", token)
		case hi < lo:
			return nil, fmt.Errorf("the range %q is descending (did you mean %d-%d?)", token, hi, lo)
		}
		ranges = append(ranges, Range{int32(lo), int32(hi) + 1})
	}
	if len(ranges) == 0 {
		return nil, fmt.Errorf("%q contains no node index (example: 0-3,8)", text)
	}
	return MergeRanges(ranges), nil
}
