package trace

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"schedlab/internal/hostlist"
	"schedlab/scenarios/config"
	"schedlab/scenarios/trace/internal/occupancy"
	"schedlab/scenarios/trace/record"
	"schedlab/sim/format"
	"schedlab/sim/resource"
)

// minRepresentativeJobs is the minimum job count for which a host's own peak usage is used as its capacity.
const minRepresentativeJobs = 100

// confNamePattern matches a name that needs no quoting in a slurm.conf.
var confNamePattern = regexp.MustCompile(`^[\pL\pN_.+@-]+$`)

// An inferredHost contains the properties of one host that are inferred from the log.
type inferredHost struct {
	jobCount int
	// partitionIDs is sorted.
	partitionIDs []uint16
	hasGPUs      bool
	gpuType      string
	capacity     resource.Vector
	// groupIndex identifies the set of hosts with the same name prefix, partitions and GPU type.
	groupIndex int
}

// inferSite generates a slurm.conf from placements, adds it to the machine, and balances placements against its
// capacities.
func (t *transformer) inferSite(placements *placementTable) error {
	log := t.log
	hosts, err := t.summarizeHosts(placements)
	if err != nil {
		return err
	}
	for _, resourceKind := range resource.Kinds {
		capacities, trimmedWork := inferCapacities(hosts, placements.jobsByKind[resourceKind])
		placements.trimmedWork[resourceKind] = trimmedWork
		for i, capacity := range capacities {
			hosts[i].capacity = hosts[i].capacity.WithAmount(resourceKind, capacity)
		}
	}
	lacksCPUs := slices.ContainsFunc(log.Rows, func(row record.Row) bool { return log.getAllocation(&row).CPUs == 0 })
	if lacksCPUs && slices.ContainsFunc(hosts, func(host inferredHost) bool { return host.capacity.CPUs > 1 }) {
		return errors.New("jobs of the log share nodes, but it does not record their CPUs; " + exportHint)
	}
	lines := formatSelectSettings(hosts, placements)
	lines = append(lines, formatNodeLines(hosts, placements.hosts)...)
	partitions := log.summarizePartitions()
	for i, partition := range partitions {
		var hostNames []string
		for host := range hosts {
			if slices.Contains(hosts[host].partitionIDs, partition.id) {
				hostNames = append(hostNames, placements.hosts[host])
			}
		}
		lines = append(lines, "PartitionName="+partition.name+" Nodes="+hostlist.Compress(hostNames))
		if i == 0 {
			lines[len(lines)-1] += " Default=YES"
		}
	}
	if len(partitions) == 0 {
		lines = append(lines, "PartitionName=all Nodes=ALL Default=YES")
	}
	log.Machine = log.Machine.With("slurm_conf_text", config.NewString(strings.Join(lines, "\n")+"\n"))
	log.AddNotice("%s and %s are inferred from the log's NodeList and allocations; unused nodes, tiers and "+
		"priorities are unknown, and --slurm-conf gives the real ones",
		format.FormatCount(len(hosts), "node"), format.FormatCount(max(len(partitions), 1), "partition"))
	return nil
}

func (t *transformer) summarizeHosts(placements *placementTable) ([]inferredHost, error) {
	log, hosts := t.log, make([]inferredHost, len(placements.hosts))
	isValidName := map[string]bool{"": true}
	for i := range log.Rows {
		row := &log.Rows[i]
		allocation := log.getAllocation(row)
		for _, name := range [...]string{log.Partition(row), allocation.GPUType} {
			if !isValidName[name] && !confNamePattern.MatchString(name) {
				return nil, t.wrapRowError(row, fmt.Errorf("%.40q is not the name of a partition or GPU type", name))
			}
			isValidName[name] = true
		}
		for _, hostIndex := range placements.jobsByKind[resource.CPU][i].Nodes {
			host := &hosts[hostIndex]
			host.jobCount++
			if insertIndex, exists := slices.BinarySearch(host.partitionIDs, row.PartitionID); !exists {
				host.partitionIDs = slices.Insert(host.partitionIDs, insertIndex, row.PartitionID)
			}
			host.hasGPUs = host.hasGPUs || allocation.GPUs > 0
			if allocation.GPUType != "" {
				host.gpuType = allocation.GPUType
			}
		}
	}
	groupByKey := map[string]int{}
	for i, name := range placements.hosts {
		host := &hosts[i]
		if !confNamePattern.MatchString(name) {
			return nil, fmt.Errorf("NodeList: %.40q is not a host name", name)
		}
		groupKey := fmt.Sprint(strings.TrimRight(name, "0123456789"), host.partitionIDs, host.hasGPUs, host.gpuType)
		if _, exists := groupByKey[groupKey]; !exists {
			groupByKey[groupKey] = len(groupByKey)
		}
		host.groupIndex = groupByKey[groupKey]
	}
	return hosts, nil
}

// inferCapacities balances the amounts of jobs, and returns host capacities sufficient for them and the work removed by
// Trim.
func inferCapacities(hosts []inferredHost, jobs []occupancy.Job) (capacities []int64, trimmedWork float64) {
	table := occupancy.NewTable(len(hosts), jobs)
	capacities = table.ComputeLowerBounds()
	isConfirmed := findConfirmedBounds(hosts, capacities)
	for i := range jobs {
		for hostIndex, host := range jobs[i].Nodes {
			// An even distribution must fit, because a policy may select other nodes.
			capacities[host] = max(capacities[host], jobs[i].Amounts[hostIndex])
		}
	}
	raiseToGroupMax(hosts, capacities)
	table.Balance(capacities)
	for host, peak := range table.ComputePeaks() {
		if !isConfirmed[hosts[host].groupIndex] {
			capacities[host] = max(capacities[host], peak)
		}
	}
	raiseToGroupMax(hosts, capacities)
	return capacities, table.Trim(capacities)
}

// findConfirmedBounds reports, for each group, whether at least minHostCount hosts and a quarter of the group reach its
// maximum lower bound. That bound is then the actual capacity, and a higher peak is an error in the estimated
// distribution.
func findConfirmedBounds(hosts []inferredHost, lowerBounds []int64) []bool {
	const minHostCount, minBound = 4, 2 // a bound of 1 is only the MinAmount of a multi-node job
	maxByGroup, isConfirmed := computeGroupMaxima(hosts, lowerBounds), make([]bool, len(hosts))
	hostCounts, reachedCounts := make([]int, len(hosts)), make([]int, len(hosts))
	for i, host := range hosts {
		hostCounts[host.groupIndex]++
		if lowerBounds[i] == maxByGroup[host.groupIndex] && lowerBounds[i] >= minBound {
			reachedCounts[host.groupIndex]++
		}
	}
	for groupIndex, reachedCount := range reachedCounts {
		isConfirmed[groupIndex] = reachedCount >= max(minHostCount, hostCounts[groupIndex]/4)
	}
	return isConfirmed
}

func computeGroupMaxima(hosts []inferredHost, hostValues []int64) []int64 {
	maxByGroup := make([]int64, len(hosts))
	for i, host := range hosts {
		maxByGroup[host.groupIndex] = max(maxByGroup[host.groupIndex], hostValues[i])
	}
	return maxByGroup
}

// raiseToGroupMax sets the capacity of each host with fewer than minRepresentativeJobs jobs to the maximum of its
// group.
func raiseToGroupMax(hosts []inferredHost, capacities []int64) {
	maxByGroup := computeGroupMaxima(hosts, capacities)
	for i, host := range hosts {
		if host.jobCount < minRepresentativeJobs {
			capacities[i] = maxByGroup[host.groupIndex]
		}
	}
}

// formatSelectSettings returns the SelectType lines: select/linear if every job was allocated all CPUs of its hosts,
// and otherwise select/cons_tres.
func formatSelectSettings(hosts []inferredHost, placements *placementTable) []string {
	isPartial := func(job occupancy.Job) bool {
		for hostIndex, host := range job.Nodes {
			if job.Amounts[hostIndex] < hosts[host].capacity.CPUs {
				return true
			}
		}
		return false
	}
	lacksAmounts := func(job occupancy.Job) bool { return job.Amounts == nil }
	switch {
	case !slices.ContainsFunc(placements.jobsByKind[resource.CPU], isPartial):
		return []string{"SelectType=select/linear"}
	case slices.ContainsFunc(placements.jobsByKind[resource.Memory], lacksAmounts):
		return []string{"SelectType=select/cons_tres", "SelectTypeParameters=CR_Core"}
	}
	return []string{"SelectType=select/cons_tres", "SelectTypeParameters=CR_Core_Memory"}
}

// formatNodeLines returns a NodeName line for each sequence of consecutive identical hosts.
func formatNodeLines(hosts []inferredHost, hostNames []string) (lines []string) {
	for startIndex, endIndex := 0, 0; startIndex < len(hosts); startIndex = endIndex {
		host := &hosts[startIndex]
		for endIndex < len(hosts) && hosts[endIndex].capacity == host.capacity &&
			hosts[endIndex].gpuType == host.gpuType {
			endIndex++
		}
		line := fmt.Sprintf("NodeName=%s CPUs=%d RealMemory=%d",
			hostlist.Compress(hostNames[startIndex:endIndex]), host.capacity.CPUs, max(host.capacity.Memory, 1))
		if host.capacity.GPUs > 0 {
			line += fmt.Sprintf(" Gres=%s:%d", strings.TrimSuffix("gpu:"+host.gpuType, ":"), host.capacity.GPUs)
		}
		lines = append(lines, line)
	}
	return lines
}
