package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/format"
)

// A rowFilter reports whether a row is included.
type rowFilter func(*record.Row) bool

func includeAllRows(*record.Row) bool { return true }

func newPartitionFilter(partitionID uint16) rowFilter {
	return func(row *record.Row) bool { return row.PartitionID == partitionID }
}

func (l *Log) findMaxJobSize(filter rowFilter) int {
	var maxSize int32
	for i := range l.Rows {
		if row := &l.Rows[i]; filter(row) {
			maxSize = max(maxSize, row.Nodes)
		}
	}
	return int(maxSize)
}

// nodeUsage summarizes the number of nodes in use over the recorded schedule.
type nodeUsage struct {
	peakNodeCount int
	// peakTime is the first time at which usage reaches peakNodeCount.
	peakTime sim.Time
	// overloadDuration is the total time in which usage exceeds the capacity.
	overloadDuration sim.Time
}

// measureUsage computes the usage of the rows that match filter against capacity, by a sweep over their recorded start
// and end times.
func (l *Log) measureUsage(filter rowFilter, capacity int) nodeUsage {
	type usageChange struct {
		time  sim.Time
		delta int
	}
	usageChanges := make([]usageChange, 0, 2*len(l.Rows))
	for i := range l.Rows {
		if row := &l.Rows[i]; row.Start != sim.Never && filter(row) {
			usageChanges = append(usageChanges,
				usageChange{time: max(row.Start, l.windowStart), delta: int(row.Nodes)},
				usageChange{time: l.ComputeEnd(row), delta: -int(row.Nodes)})
			for _, suspension := range l.listSuspensions(row) {
				usageChanges = append(usageChanges,
					usageChange{time: max(row.Start+suspension.From, l.windowStart), delta: -int(row.Nodes)},
					usageChange{time: max(row.Start+suspension.Until, l.windowStart), delta: int(row.Nodes)})
			}
		}
	}
	slices.SortFunc(usageChanges, func(a, b usageChange) int { return cmp.Compare(a.time, b.time) })
	var usage nodeUsage
	busyCount := 0
	for i := range len(usageChanges) - 1 {
		busyCount += usageChanges[i].delta
		duration := usageChanges[i+1].time - usageChanges[i].time
		if duration == 0 {
			continue
		}
		if busyCount > usage.peakNodeCount {
			usage.peakNodeCount = busyCount
			usage.peakTime = usageChanges[i].time
		}
		if busyCount > capacity {
			usage.overloadDuration += duration
		}
	}
	return usage
}

// CheckCapacity returns a message about the amount by which the recorded schedule exceeds nodeCount nodes or, if
// partitions are node types, the size of each type. It returns "" if the schedule fits.
func (l *Log) CheckCapacity(nodeCount int, clock sim.Clock) string {
	var overloads []string
	checkPool := func(poolName string, filter rowFilter, capacity int) {
		if usage := l.measureUsage(filter, capacity); usage.peakNodeCount > capacity {
			overloads = append(overloads, fmt.Sprintf(
				"it has %s in use at %s, %s more than %s has, and exceeds that size for %s in total",
				l.formatSize(usage.peakNodeCount), clock.Format(usage.peakTime),
				format.GroupThousands(usage.peakNodeCount-capacity), poolName,
				usage.overloadDuration.FormatApproximate()))
		}
	}
	if l.partitionSizes == nil && !l.usesSite {
		checkPool("the machine", includeAllRows, nodeCount)
	}
	for partitionID, partitionSize := range l.partitionSizes {
		if partitionSize > 0 {
			checkPool(l.PartitionNames[partitionID-1], newPartitionFilter(uint16(partitionID)), partitionSize)
		}
	}
	return strings.Join(overloads, "; ")
}
