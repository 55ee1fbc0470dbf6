package stealing

import (
	"iter"
	"slices"

	"schedlab/sim"
)

// A record contains the free nodes of one partition or, under steal-strict, of the whole machine.
type record struct {
	nodes sim.NodeSet
	recordHeader
}

// A recordHeader is the part of a record that a reply contains. In a compare-and-swap request, version is the expected
// version.
type recordHeader struct {
	freeCount int32
	version   uint32
}

func (r *record) setNodes(nodes sim.NodeSet) {
	r.nodes = nodes
	r.freeCount = int32(nodes.Len())
	r.version++
}

// A store is the distributed key-value store of free nodes.
type store struct {
	nodeCount   int32
	serviceTime sim.Time
	records     []record
	// busyUntil is, for each server, the time at which it finishes its queued requests.
	busyUntil []sim.Time
}

func newStore(config *clusterConfig, nodeCount int, freeNodes sim.NodeSet) store {
	recordCount := config.partitionCount
	if config.strategy == strategyStrict {
		recordCount = 1
	}
	nodeStore := store{
		nodeCount:   int32(nodeCount),
		serviceTime: config.serviceTime,
		records:     make([]record, recordCount),
		busyUntil:   make([]sim.Time, recordCount),
	}
	for recordIndex, nodes := range nodeStore.splitByRecord(freeNodes) {
		nodeStore.records[recordIndex].setNodes(nodes)
	}
	return nodeStore
}

func (s *store) Clone() store {
	storeCopy := *s
	storeCopy.records = slices.Clone(s.records)
	storeCopy.busyUntil = slices.Clone(s.busyUntil)
	return storeCopy
}

// enqueueRequest queues a request at the server of recordIndex, and returns its completion time.
func (s *store) enqueueRequest(recordIndex int32, now sim.Time) sim.Time {
	s.busyUntil[recordIndex] = max(s.busyUntil[recordIndex], now) + s.serviceTime
	return s.busyUntil[recordIndex]
}

// computeNodeRange returns the nodes of the record recordIndex. The remainder of the division is distributed over the
// first records.
func (s *store) computeNodeRange(recordIndex int32) sim.Range {
	recordCount := int32(len(s.records))
	nodesPerRecord, remainder := s.nodeCount/recordCount, s.nodeCount%recordCount
	return sim.Range{
		Lo: recordIndex*nodesPerRecord + min(recordIndex, remainder),
		Hi: (recordIndex+1)*nodesPerRecord + min(recordIndex+1, remainder),
	}
}

func (s *store) findRecordIndex(nodeIndex int32) int32 {
	recordCount := int32(len(s.records))
	nodesPerRecord, remainder := s.nodeCount/recordCount, s.nodeCount%recordCount
	return max(nodeIndex/(nodesPerRecord+1), (nodeIndex-remainder)/nodesPerRecord)
}

// splitByRecord yields the index of each record that intersects nodes, with the intersection.
func (s *store) splitByRecord(nodes sim.NodeSet) iter.Seq2[int32, sim.NodeSet] {
	return func(yield func(int32, sim.NodeSet) bool) {
		for nextNode := int32(0); len(nodes) > 0; nodes = nodes[nodes.Search(nextNode+1):] {
			recordIndex := s.findRecordIndex(max(nextNode, nodes[0].Lo))
			nodeRange := s.computeNodeRange(recordIndex)
			nextNode = nodeRange.Hi
			if !yield(recordIndex, nodes.Intersect(sim.NodeSet{nodeRange})) {
				return
			}
		}
	}
}

// countFreeNodes returns the exact count of each record, with the timestamp now.
func (s *store) countFreeNodes(now sim.Time) *freeNodeCounts {
	freeCounts := make([]int32, len(s.records))
	for i := range s.records {
		freeCounts[i] = s.records[i].freeCount
	}
	return &freeNodeCounts{byPartition: freeCounts, timestamp: now}
}
