package sim

import (
	"math/bits"
	"strconv"
)

// A SizeClass groups jobs by node count, in powers of 2: class 0 is 1 node, then 2, 3-4, 5-8 and so on.
type SizeClass int

// ClassifySize returns the class of a job with nodeCount nodes.
func ClassifySize(nodeCount int) SizeClass { return SizeClass(bits.Len(uint(max(nodeCount, 1) - 1))) }

// MinNodes returns the smallest node count in the class.
func (c SizeClass) MinNodes() int { return c.MaxNodes()/2 + 1 }

// MaxNodes returns the largest node count in the class.
func (c SizeClass) MaxNodes() int { return 1 << c }

func (c SizeClass) String() string {
	if c.MinNodes() == c.MaxNodes() {
		return strconv.Itoa(c.MaxNodes())
	}
	return strconv.Itoa(c.MinNodes()) + "-" + strconv.Itoa(c.MaxNodes())
}
