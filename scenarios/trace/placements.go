package trace

import (
	"maps"
	"math"
	"slices"

	"schedlab/internal/hostlist"
	"schedlab/scenarios/trace/internal/occupancy"
	"schedlab/scenarios/trace/record"
	"schedlab/sim/batch/site"
	"schedlab/sim/resource"
)

// A placementTable stores the per-host allocation of each row of a log: CPUs, MiB of memory and GPUs.
type placementTable struct {
	// hosts is sorted in Slurm's order. occupancy.Job.Nodes contains indexes into hosts.
	hosts []string
	// jobsByKind is indexed by resource.Kind and by row. A row without a host list has no nodes.
	jobsByKind [len(resource.Kinds)][]occupancy.Job
	// trimmedWork is the resource-seconds that could not be assigned to any host, by resource.Kind.
	trimmedWork [len(resource.Kinds)]float64
}

func getAmount(tres record.TRES, resourceKind resource.Kind) int64 {
	return resource.Vector{CPUs: tres.CPUs, Memory: tres.MemoryMiB, GPUs: tres.GPUs}.GetAmount(resourceKind)
}

func getCapacity(node *site.Node) record.TRES {
	return record.TRES{CPUs: int64(node.CPUs), MemoryMiB: node.MemoryMiB, GPUs: int64(node.GPUs)}
}

// getAllocation returns the total resources of row.
func (l *Log) getAllocation(row *record.Row) record.TRES {
	var allocation record.TRES
	if run := l.SlurmRun(row); run != nil {
		allocation = run.Allocated
	}
	allocation.Nodes = int64(row.Nodes)
	if allocation.CPUs == 0 {
		allocation.CPUs = int64(row.CPUs)
	}
	return allocation
}

// collectPlacements builds the placementTable. Each job's total is distributed evenly over its hosts, unless the log
// records per-host amounts.
func (t *transformer) collectPlacements() (*placementTable, error) {
	log, indexByHost, hostCount := t.log, map[string]int32{}, 0
	for i := range log.Rows {
		hosts, err := t.listHosts(&log.Rows[i])
		hostCount += len(hosts)
		if err == nil && hostCount > maxHostCount {
			err = errTooManyHosts
		}
		if err != nil {
			return nil, err
		}
		for _, host := range hosts {
			indexByHost[host] = 0
		}
	}
	table := &placementTable{hosts: slices.SortedFunc(maps.Keys(indexByHost), hostlist.Compare)}
	for i, host := range table.hosts {
		indexByHost[host] = int32(i)
	}
	for resourceKind := range table.jobsByKind {
		table.jobsByKind[resourceKind] = make([]occupancy.Job, len(log.Rows))
	}
	for i := range log.Rows {
		hosts, _ := t.listHosts(&log.Rows[i]) // the list is cached
		nodes := make([]int32, len(hosts))
		for hostIndex, host := range hosts {
			nodes[hostIndex] = indexByHost[host]
		}
		if len(nodes) > 0 {
			table.setRow(log, i, nodes)
		}
	}
	return table, nil
}

func (p *placementTable) setRow(log *Log, rowIndex int, nodes []int32) {
	row := &log.Rows[rowIndex]
	allocation, allocationByHost := log.getAllocation(row), log.SlurmRun(row).AllocatedByHost
	allocation.CPUs = max(allocation.CPUs, int64(len(nodes)))
	runIntervals := []occupancy.Interval{{From: row.Start, Until: log.ComputeEnd(row)}}
	for _, resourceKind := range resource.Kinds {
		totalAmount := getAmount(allocation, resourceKind)
		if totalAmount == 0 {
			continue
		}
		job := occupancy.Job{Nodes: nodes, Intervals: runIntervals, Amounts: make([]int64, len(nodes))}
		var knownTotal int64
		for hostIndex := 0; hostIndex < len(nodes) && len(allocationByHost) == len(nodes); hostIndex++ {
			job.Amounts[hostIndex] = getAmount(allocationByHost[hostIndex], resourceKind)
			knownTotal += job.Amounts[hostIndex]
		}
		job.IsExact = knownTotal == totalAmount
		if !job.IsExact {
			job.MinAmount = min(totalAmount/int64(len(nodes)), 1)
			splitEvenly(job.Amounts, totalAmount)
		}
		// A suspended job retains its memory and GPUs.
		if suspensions := log.listSuspensions(row); resourceKind == resource.CPU && suspensions != nil {
			job.Intervals = slices.Clone(runIntervals)
			for i, suspension := range suspensions {
				job.Intervals[i].Until = row.Start + suspension.From
				job.Intervals = append(job.Intervals,
					occupancy.Interval{From: row.Start + suspension.Until, Until: runIntervals[0].Until})
			}
		}
		p.jobsByKind[resourceKind][rowIndex] = job
	}
}

func splitEvenly(amounts []int64, totalAmount int64) {
	for i := range amounts {
		remainingCount := int64(len(amounts) - i)
		amounts[i] = (totalAmount + remainingCount - 1) / remainingCount
		totalAmount -= amounts[i]
	}
}

// mapHostsToNodes returns the index in nodes of each host, or -1 for an undeclared host.
func (p *placementTable) mapHostsToNodes(nodes []site.Node) []int32 {
	nodeIndexes := slices.Repeat([]int32{-1}, len(p.hosts))
	for i := range nodes {
		if hostIndex, exists := slices.BinarySearchFunc(p.hosts, nodes[i].Name, hostlist.Compare); exists {
			nodeIndexes[hostIndex] = int32(i)
		}
	}
	return nodeIndexes
}

// balanceAmounts redistributes the per-host amounts to fit the node capacities of declaredSite, which may be nil.
func (p *placementTable) balanceAmounts(declaredSite *site.Site) {
	if declaredSite == nil || declaredSite.Nodes == nil {
		return
	}
	nodeByHost := p.mapHostsToNodes(declaredSite.Nodes)
	for _, resourceKind := range resource.Kinds {
		capacities := make([]int64, len(p.hosts))
		for host, node := range nodeByHost {
			capacities[host] = math.MaxInt32
			if node >= 0 {
				capacities[host] = getAmount(getCapacity(&declaredSite.Nodes[node]), resourceKind)
			}
		}
		table := occupancy.NewTable(len(p.hosts), p.jobsByKind[resourceKind])
		table.Balance(capacities)
		p.trimmedWork[resourceKind] = table.Trim(capacities)
	}
}

// buildShares returns the placement of the row at rowIndex, or nil if the row has no placement or its placement does
// not fit nodes.
func (p *placementTable) buildShares(rowIndex int, nodeByHost []int32, nodes []site.Node) []resource.Share {
	hosts := p.jobsByKind[resource.CPU][rowIndex].Nodes
	if len(hosts) == 0 {
		return nil
	}
	shares := make([]resource.Share, len(hosts))
	for hostIndex, host := range hosts {
		if nodeByHost[host] < 0 {
			return nil
		}
		share := resource.Share{Node: nodeByHost[host], Tasks: 1}
		for _, resourceKind := range resource.Kinds {
			if amounts := p.jobsByKind[resourceKind][rowIndex].Amounts; amounts != nil {
				if amounts[hostIndex] > getAmount(getCapacity(&nodes[share.Node]), resourceKind) {
					return nil
				}
				share.Amount = share.Amount.WithAmount(resourceKind, amounts[hostIndex])
			}
		}
		share.Amount.CPUs *= resource.Unit
		share.Amount.GPUs *= resource.Unit
		shares[hostIndex] = share
	}
	return shares
}
