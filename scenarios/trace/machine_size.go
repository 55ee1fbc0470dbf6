package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/sim"
	"schedlab/sim/format"
)

// convertToCPUs applies trace.cpus_per_node: it converts the sizes of the jobs and the machine from nodes to CPUs.
func (t *transformer) convertToCPUs() error {
	if t.cpusPerNode == 0 {
		return nil
	}
	log, rows := t.log, t.detachRows()
	for i := range rows {
		row := &rows[i]
		if row.CPUs == 0 {
			return fmt.Errorf("cpus_per_node requires each job's CPU count (NCPUS in sacct), "+
				"and the log has none for job %q", log.ID(row))
		}
		row.Nodes = row.CPUs
	}
	if !log.Machine.Has("unit") {
		log.Machine = log.Machine.With("unit", config.NewString("CPU"))
	}
	machineTable, err := t.scaleNodeCount(log.Machine)
	if nodeTypes := machineTable.Get("type"); nodeTypes.Kind == config.List {
		nodeTypes.Items = slices.Clone(nodeTypes.Items)
		for i := 0; i < len(nodeTypes.Items) && err == nil; i++ {
			nodeTypes.Items[i].Table, err = t.scaleNodeCount(nodeTypes.Items[i].Table)
		}
		machineTable = machineTable.With("type", nodeTypes)
	}
	log.Machine = machineTable
	return err
}

// scaleNodeCount returns a copy of table in which the key nodes, if present, is multiplied by cpusPerNode.
func (t *transformer) scaleNodeCount(table config.Table) (config.Table, error) {
	nodesValue := table.Get("nodes")
	if nodesValue.Kind == config.Missing {
		return table, nil
	}
	nodeCount, err := nodesValue.ParseInt(1, sim.MaxNodes/t.cpusPerNode)
	nodesValue.Text = strconv.Itoa(nodeCount * t.cpusPerNode)
	return table.With("nodes", nodesValue), nodesValue.Position.WrapError("machine: nodes", err)
}

// warnAboutSharedNodes adds a notice if a job has fewer CPUs per node than the maximum of its partition.
func (t *transformer) warnAboutSharedNodes() error {
	log := t.log
	if log.Format != Sacct || t.cpusPerNode > 0 || log.usesSite {
		return nil
	}
	maxCPUsByPartition := make([]int32, len(log.PartitionNames)+1)
	for i := range log.originalSet.Rows {
		row := &log.originalSet.Rows[i]
		maxCPUsByPartition[row.PartitionID] = max(maxCPUsByPartition[row.PartitionID], row.CPUs/row.Nodes)
	}
	partialJobCount, cpusPerNode := 0, int32(0)
	for i := range log.Rows {
		row := &log.Rows[i]
		cpusPerNode = max(cpusPerNode, maxCPUsByPartition[row.PartitionID])
		if row.CPUs > 0 && row.CPUs/row.Nodes < maxCPUsByPartition[row.PartitionID] {
			partialJobCount++
		}
	}
	if partialJobCount > 0 && t.usesLatestRevision() && t.partitionMode == partitionModeUnset &&
		!t.target.Machine.Has("nodes") && !t.target.Machine.Has("type") {
		return fmt.Errorf("the log has %s on part of a node, but not the nodes that they shared; %s\n"+
			"Or --set trace.cpus_per_node=%d counts CPUs in one pool, and --nodes gives each job whole nodes",
			format.FormatCount(partialJobCount, "job"), exportHint, cpusPerNode)
	}
	if partialJobCount > 0 {
		log.AddNotice("the log has %s on part of a node, and the simulation allocates whole nodes, which overstates "+
			"the load if jobs shared them; --set trace.cpus_per_node=%d counts CPUs instead, and "+
			"--slurm-conf shares the nodes",
			format.FormatCount(partialJobCount, "job"), cpusPerNode)
	}
	return nil
}

// formatSize formats size in the machine's unit, as in "4 nodes".
func (l *Log) formatSize(size int) string {
	return format.FormatCount(size, cmp.Or(l.Machine.Get("unit").Text, "node"))
}

// setMachineSize derives the machine size from the trace, unless the scenario specifies it.
func (t *transformer) setMachineSize() error {
	log := t.log
	if t.siteMode != siteUnused {
		return t.configureSite()
	}
	if t.partitionMode == partitionsAsTypes {
		return t.mapPartitionsToTypes()
	}
	if log.Machine.Has("nodes") || log.Machine.Has("type") || log.Machine.Has("file") ||
		machines.DeclaresSite(log.Machine) {
		return nil
	}
	nodeCount := log.NodeCount
	if nodeCount == 0 {
		var sizeSource string
		if log.HasStarts && log.Format != SWF {
			nodeCount, sizeSource = t.computeRequiredSize(includeAllRows), "its peak usage"
		} else {
			nodeCount, sizeSource = log.findMaxJobSize(includeAllRows), "that of the largest job"
		}
		log.AddNotice("the log states no machine size, so it is %s, %s; --nodes sets another",
			sizeSource, log.formatSize(nodeCount))
	}
	log.Machine = log.Machine.With("nodes", config.NewString(strconv.Itoa(nodeCount)))
	return nil
}

// computeRequiredSize returns the minimum machine size, rounded up to a multiple of cpusPerNode, for the recorded
// schedule of the rows that match filter.
func (t *transformer) computeRequiredSize(filter rowFilter) int {
	unitsPerNode := max(t.cpusPerNode, 1)
	requiredSize := max(t.log.measureUsage(filter, sim.MaxNodes).peakNodeCount, t.log.findMaxJobSize(filter))
	return (requiredSize + unitsPerNode - 1) / unitsPerNode * unitsPerNode
}
