// Package occupancy reconstructs the per-node allocation of one resource for each job of a log. A log records only a
// job's total, so the package searches for a distribution that never exceeds a node's capacity.
package occupancy

import (
	"cmp"
	"slices"

	"schedlab/sim"
)

// An Interval is the half-open time range [From, Until).
type Interval struct{ From, Until sim.Time }

// A Job is allocated Amounts on Nodes during Intervals.
type Job struct {
	Nodes []int32
	// Intervals is sorted and not empty.
	Intervals []Interval
	// Amounts has one element per node. Table.Balance modifies the elements but preserves their sum.
	Amounts []int64
	// MinAmount is the minimum allocation on each node. It is ignored if IsExact is true.
	MinAmount int64
	// IsExact is true if Amounts is recorded in the log, not estimated.
	IsExact bool

	// isLocked excludes the job from the search while one of its moves is tentative.
	isLocked bool
}

func (j *Job) isRebalanceable() bool { return len(j.Nodes) > 1 && !j.IsExact }

func (j *Job) getSpan() Interval {
	return Interval{j.Intervals[0].From, j.Intervals[len(j.Intervals)-1].Until}
}

// A share is the allocation of job on job.Nodes[nodeIndex].
type share struct {
	job       *Job
	nodeIndex int
}

type timeline struct {
	// usage[i] is the amount in use from times[i] to times[i+1].
	times []sim.Time
	usage []int64
	// rebalanceableShares is sorted by start. latestEnds[i] is the latest end among its first i+1 elements.
	rebalanceableShares []share
	latestEnds          []sim.Time
}

func (t *timeline) selectUsage(interval Interval) []int64 {
	startIndex, _ := slices.BinarySearch(t.times, interval.From)
	length, _ := slices.BinarySearch(t.times[startIndex:], interval.Until)
	return t.usage[startIndex : startIndex+length]
}

// A Table stores the usage of each node over time.
type Table struct {
	jobs       []Job
	timelines  []timeline
	capacities []int64
	// remainingSteps bounds the search, so that its time is linear in the size of the log.
	remainingSteps int
}

// NewTable builds the timelines of nodeCount nodes from jobs. The Table retains the slice.
func NewTable(nodeCount int, jobs []Job) *Table {
	table := &Table{jobs: jobs, timelines: make([]timeline, nodeCount)}
	for i := range jobs {
		job := &jobs[i]
		for nodeIndex, node := range job.Nodes {
			nodeTimeline := &table.timelines[node]
			for _, interval := range job.Intervals {
				nodeTimeline.times = append(nodeTimeline.times, interval.From, interval.Until)
			}
			if job.isRebalanceable() {
				nodeTimeline.rebalanceableShares = append(nodeTimeline.rebalanceableShares, share{job, nodeIndex})
			}
		}
	}
	for i := range table.timelines {
		nodeTimeline := &table.timelines[i]
		slices.Sort(nodeTimeline.times)
		nodeTimeline.times = slices.Compact(nodeTimeline.times)
		nodeTimeline.usage = make([]int64, len(nodeTimeline.times))
		slices.SortStableFunc(nodeTimeline.rebalanceableShares, func(a, b share) int {
			return cmp.Compare(a.job.getSpan().From, b.job.getSpan().From)
		})
		latestEnd := -sim.Never
		for _, jobShare := range nodeTimeline.rebalanceableShares {
			latestEnd = max(latestEnd, jobShare.job.getSpan().Until)
			nodeTimeline.latestEnds = append(nodeTimeline.latestEnds, latestEnd)
		}
	}
	return table
}

// computePeaks recomputes the usage with the amounts from getAmount, and returns the peak usage of each node.
func (t *Table) computePeaks(getAmount func(job *Job, nodeIndex int) int64) []int64 {
	for i := range t.timelines {
		clear(t.timelines[i].usage)
	}
	for i := range t.jobs {
		job := &t.jobs[i]
		for nodeIndex, node := range job.Nodes {
			nodeTimeline, amount := &t.timelines[node], getAmount(job, nodeIndex)
			for _, interval := range job.Intervals {
				if usage := nodeTimeline.selectUsage(interval); len(usage) > 0 {
					usage[0] += amount
					usage[:len(usage)+1][len(usage)] -= amount
				}
			}
		}
	}
	peaks := make([]int64, len(t.timelines))
	for node := range t.timelines {
		var runningTotal int64
		for i, delta := range t.timelines[node].usage {
			runningTotal += delta
			t.timelines[node].usage[i], peaks[node] = runningTotal, max(peaks[node], runningTotal)
		}
	}
	return peaks
}

// ComputePeaks returns the peak usage of each node with the current amounts.
func (t *Table) ComputePeaks() []int64 {
	return t.computePeaks(func(job *Job, nodeIndex int) int64 { return job.Amounts[nodeIndex] })
}

// ComputeLowerBounds returns a lower bound of each node's peak usage over all distributions.
func (t *Table) ComputeLowerBounds() []int64 {
	return t.computePeaks(func(job *Job, nodeIndex int) int64 {
		if job.isRebalanceable() {
			return min(job.MinAmount, job.Amounts[nodeIndex])
		}
		return job.Amounts[nodeIndex]
	})
}

// Balance redistributes each job's amounts away from the nodes whose usage exceeds capacities, without overcommitting
// another node. The search is bounded, so an excess may remain.
func (t *Table) Balance(capacities []int64) {
	const maxDepth, stepsPerShare, minSteps = 4, 20, 1_000_000
	t.capacities, t.remainingSteps = capacities, minSteps
	for i := range t.timelines {
		t.remainingSteps += stepsPerShare * len(t.timelines[i].rebalanceableShares)
	}
	peaks := t.ComputePeaks()
	for depth := range maxDepth + 1 {
		for node, peak := range peaks {
			if peak > capacities[node] {
				for _, source := range t.timelines[node].rebalanceableShares {
					t.migrateExcess(source, depth)
				}
			}
		}
	}
}

// computeExcess returns the peak usage minus the capacity of the node of jobShare during the job's intervals. A
// negative value is free capacity.
func (t *Table) computeExcess(jobShare share) int64 {
	t.remainingSteps--
	node, peak := jobShare.job.Nodes[jobShare.nodeIndex], int64(0)
	for _, interval := range jobShare.job.Intervals {
		for _, amount := range t.timelines[node].selectUsage(interval) {
			peak = max(peak, amount)
		}
	}
	return peak - t.capacities[node]
}

func (t *Table) addAmount(jobShare share, amount int64) {
	jobShare.job.Amounts[jobShare.nodeIndex] += amount
	for _, interval := range jobShare.job.Intervals {
		usage := t.timelines[jobShare.job.Nodes[jobShare.nodeIndex]].selectUsage(interval)
		for i := range usage {
			usage[i] += amount
		}
	}
}

// migrateExcess moves the excess of source to the other nodes of its job. If depth is positive, it recursively migrates
// other jobs' amounts to free capacity on those nodes.
func (t *Table) migrateExcess(source share, depth int) {
	job := source.job
	if job.isLocked || t.remainingSteps <= 0 {
		return
	}
	job.isLocked = true
	amount := min(t.computeExcess(source), job.Amounts[source.nodeIndex]-job.MinAmount)
	for offset := 1; offset < len(job.Nodes) && amount > 0 && t.remainingSteps > 0; offset++ {
		target := share{job, (source.nodeIndex + offset) % len(job.Nodes)}
		movedAmount := min(amount, t.capacities[job.Nodes[target.nodeIndex]]-job.Amounts[target.nodeIndex])
		if movedAmount <= 0 {
			continue
		}
		// The amount is subtracted from source only after the move is committed, so that no other job uses that
		// capacity.
		t.addAmount(target, movedAmount)
		if depth > 0 {
			t.migrateOverlappingShares(target, depth-1)
		}
		revertedAmount := min(max(t.computeExcess(target), 0), movedAmount)
		t.addAmount(target, -revertedAmount)
		t.addAmount(source, revertedAmount-movedAmount)
		amount -= movedAmount - revertedAmount
	}
	job.isLocked = false
}

// migrateOverlappingShares calls migrateExcess for each share that overlaps jobShare in time on the same node.
func (t *Table) migrateOverlappingShares(jobShare share, depth int) {
	nodeTimeline, span := &t.timelines[jobShare.job.Nodes[jobShare.nodeIndex]], jobShare.job.getSpan()
	firstIndex, _ := slices.BinarySearch(nodeTimeline.latestEnds, span.From+1)
	for _, neighbor := range nodeTimeline.rebalanceableShares[firstIndex:] {
		neighborSpan := neighbor.job.getSpan()
		t.remainingSteps--
		if neighborSpan.From >= span.Until || t.remainingSteps <= 0 {
			return
		}
		if neighborSpan.Until > span.From {
			t.migrateExcess(neighbor, depth)
		}
	}
}

// Trim subtracts the excess that remains after Balance from the jobs with estimated amounts, down to their MinAmount.
// It returns the sum of each removed amount times the job's duration in seconds.
func (t *Table) Trim(capacities []int64) (removedTotal float64) {
	t.capacities = capacities
	for node, peak := range t.ComputePeaks() {
		if peak <= capacities[node] {
			continue
		}
		for _, jobShare := range t.timelines[node].rebalanceableShares {
			if amount := min(t.computeExcess(jobShare),
				jobShare.job.Amounts[jobShare.nodeIndex]-jobShare.job.MinAmount); amount > 0 {
				t.addAmount(jobShare, -amount)
				removedTotal += float64(amount) * (jobShare.job.getSpan().Until - jobShare.job.getSpan().From).Seconds()
			}
		}
	}
	return removedTotal
}
