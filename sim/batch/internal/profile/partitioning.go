package profile

import (
	"cmp"
	"slices"

	"schedlab/sim"
)

// A NamedReservation is a pending advance reservation of specific nodes.
type NamedReservation struct {
	Nodes sim.NodeSet
	From  sim.Time
}

// A nodeClass is a pool under construction.
type nodeClass struct {
	Pool
	// sequenceNumber orders the classes of one type that have the same reservedFrom.
	sequenceNumber int
	segmentCount   int
	// coveredCount and subclass describe the split by the current reservation.
	coveredCount int
	subclass     *nodeClass
	poolIndex    int
}

// A partitioner implements partition refinement on segments: the ranges of nodes between consecutive boundaries.
type partitioner struct {
	boundaries []int32
	// classBySegment is nil for a segment of failed nodes.
	classBySegment []*nodeClass
	classes        []*nodeClass
	// coveredSegments and coveredClasses are the buffers of splitClasses.
	coveredSegments []int
	coveredClasses  []*nodeClass
}

// PartitionNodes partitions nodesByType, the available nodes of each type, at the boundaries of reservations. Within a
// type, the pool that is reserved earliest is sorted first, because only short jobs can use it.
func PartitionNodes(nodesByType []sim.NodeSet, reservations []NamedReservation) *Pools {
	var nodePartitioner partitioner
	for _, nodes := range nodesByType {
		nodePartitioner.addBoundaries(nodes)
	}
	for _, reservation := range reservations {
		nodePartitioner.addBoundaries(reservation.Nodes)
	}
	slices.Sort(nodePartitioner.boundaries)
	nodePartitioner.boundaries = slices.Compact(nodePartitioner.boundaries)
	nodePartitioner.classBySegment = make([]*nodeClass, len(nodePartitioner.boundaries))
	for nodeType, nodes := range nodesByType {
		class := &nodeClass{Pool: Pool{NodeType: nodeType, reservedFrom: sim.Never}, sequenceNumber: nodeType}
		nodePartitioner.classes = append(nodePartitioner.classes, class)
		for _, segment := range nodePartitioner.listSegments(nodes) {
			nodePartitioner.classBySegment[segment] = class
			class.segmentCount++
		}
	}
	for _, reservation := range reservations {
		nodePartitioner.splitClasses(reservation)
	}
	return nodePartitioner.buildPools()
}

func (p *partitioner) addBoundaries(nodes sim.NodeSet) {
	for _, nodeRange := range nodes {
		p.boundaries = append(p.boundaries, nodeRange.Lo, nodeRange.Hi)
	}
}

// listSegments returns the indexes of the segments of nodes. The result is valid until the next call.
func (p *partitioner) listSegments(nodes sim.NodeSet) []int {
	p.coveredSegments = p.coveredSegments[:0]
	for _, nodeRange := range nodes {
		firstSegment, _ := slices.BinarySearch(p.boundaries, nodeRange.Lo)
		for segment := firstSegment; p.boundaries[segment] < nodeRange.Hi; segment++ {
			p.coveredSegments = append(p.coveredSegments, segment)
		}
	}
	return p.coveredSegments
}

// splitClasses separates the nodes of reservation from the other nodes of their classes.
func (p *partitioner) splitClasses(reservation NamedReservation) {
	segments := slices.DeleteFunc(p.listSegments(reservation.Nodes), func(segment int) bool {
		return p.classBySegment[segment] == nil
	})
	p.coveredClasses = p.coveredClasses[:0]
	for _, segment := range segments {
		class := p.classBySegment[segment]
		if class.coveredCount == 0 {
			p.coveredClasses = append(p.coveredClasses, class)
		}
		class.coveredCount++
	}
	slices.SortFunc(p.coveredClasses, func(a, b *nodeClass) int { return a.sequenceNumber - b.sequenceNumber })
	for _, class := range p.coveredClasses {
		class.subclass = class
		if class.coveredCount < class.segmentCount {
			class.subclass = &nodeClass{
				Pool: class.Pool, sequenceNumber: class.sequenceNumber, segmentCount: class.coveredCount,
			}
			class.sequenceNumber = len(p.classes)
			class.segmentCount -= class.coveredCount
			p.classes = append(p.classes, class.subclass)
		}
		class.subclass.reservedFrom, class.coveredCount = min(class.reservedFrom, reservation.From), 0
	}
	for _, segment := range segments {
		p.classBySegment[segment] = p.classBySegment[segment].subclass
	}
}

func (p *partitioner) buildPools() *Pools {
	slices.SortFunc(p.classes, func(a, b *nodeClass) int {
		return cmp.Or(a.NodeType-b.NodeType, cmp.Compare(a.reservedFrom, b.reservedFrom),
			a.sequenceNumber-b.sequenceNumber)
	})
	pools := &Pools{
		List: make([]Pool, len(p.classes)), Sizes: make(Counts, len(p.classes)),
		ranges: make([]poolRange, 0, len(p.boundaries)),
	}
	rangeBuffer := make(sim.NodeSet, len(p.boundaries))
	for i, class := range p.classes {
		class.poolIndex, pools.List[i] = i, class.Pool
		pools.List[i].Nodes, rangeBuffer = rangeBuffer[:0:class.segmentCount], rangeBuffer[class.segmentCount:]
	}
	for segment, class := range p.classBySegment {
		if class == nil {
			continue
		}
		// A boundary between two segments of available nodes separates types or reservations, and so pools.
		nodeRange, pool := sim.Range{Lo: p.boundaries[segment], Hi: p.boundaries[segment+1]}, class.poolIndex
		pools.List[pool].Nodes = append(pools.List[pool].Nodes, nodeRange)
		pools.Sizes[pool] += int32(nodeRange.Len())
		pools.ranges = append(pools.ranges, poolRange{nodeRange, pool})
	}
	return pools
}
